"""Highlighting in the viewport the joints and parts that a mechanism's error names."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ....editing.dragging import point_of
from ....export.overlay import marks
from ....export.overlay.shapes import Shape
from ....geometry.arrays import Array, vector
from ....model.design import METRES
from ....model.names import is_derived
from ....model.values import BadValueError
from ... import live
from ...data import storage
from ...live.selection import entry_of
from .sight import eye_of, pixels_of

_MOST_OUTLINES = 12  # past which there would be more red than mechanism, and corners must do


def shapes_of(context: Any, root: bpy.types.Object, scale: float) -> Iterator[Shape]:
    """Yield an outline or corner marks for each part at fault. `scale` is the UI scale."""
    names = live.status_of(root).faults
    if not names:
        return

    def pixels(item: bpy.types.Object, points: Array) -> Array:
        return pixels_of(context, item.matrix_world, points)

    solved, unmarked = live.solved(root), set(names)
    pieces = {piece.name: piece for piece in solved.embodiment.pieces} if solved else {}
    for made, item in storage.made_under(root).items():
        if is_derived(made) or not (name := entry_of(item, names)):
            continue
        unmarked.discard(name)
        piece = pieces.get(made)
        if (
            solved
            and piece
            and piece.slabs
            and piece.role != "pin"
            and len(names) <= _MOST_OUTLINES
        ):
            metres = solved.embodiment.poses.assembly.design.metres
            slab = max(piece.slabs, key=lambda each: np.abs(each.loops[0].points).max())
            eye = vector(item.matrix_world.inverted_safe() @ eye_of(context).view_matrix.inverted())
            height = slab.top if eye[2, 2] >= 0 else slab.bottom  # the face that is seen
            rims = (np.insert(loop.whole(), 2, height, axis=1) for loop in slab.loops)
            yield from marks.outline([pixels(item, rim * metres) for rim in rims], made, scale)
        else:
            yield from marks.fault(pixels(item, vector(item.bound_box)), made, scale)
    declared = storage.record_of(root).mechanism
    for name in sorted(unmarked):  # it has never been built, so mark the joints it is drawn at
        with suppress(KeyError, TypeError, BadValueError):
            held = declared.get("links", {}).get(name, {"joints": [name]})["joints"]
            drawn = np.reshape(
                [point_of(declared["joints"][joint]["at"]) for joint in held], (-1, 3)
            )
            yield from marks.fault(
                pixels(root, drawn * METRES[declared.get("units", "mm")]), name, scale
            )
