"""Marks that run round a belt, so that it is seen to move.

They lie in a row along X. One modifier slides the row, and another bends it round the belt's path.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...geometry.piece import Loop, Piece, Slab
from ...geometry.solids import extrude
from ...model.names import DerivedName
from ..animation import fcurves
from ..animation.channels import ChannelKeys
from .materials import MARK
from .meshes import curve_of, mesh_of
from .objects import Workshop
from .repeats import carry_repeats, drop_repeats

MARKS = 9  # few, so that a fast belt does not seem to run backwards
_SLIDE, _BEND = "Molen travel", "Molen path"


def spacing_of(belt: Piece) -> float:
    """Return the travel after which a belt looks the same: two links, a tooth or a mark."""
    assert belt.band is not None
    counts = [len(repeat.starts) for repeat in belt.band.repeats]
    return belt.band.length / (math.gcd(*counts) or MARKS)


def add_marks(shop: Workshop, belt: Piece, travel: ChannelKeys, metres: float) -> None:
    """Animate a belt: move its links or teeth if it has any, and else add moving marks."""
    band = belt.band
    assert band is not None
    if band.repeats:  # they show its motion
        carry_repeats(shop, belt, travel, metres)
        return
    drop_repeats(shop.made[belt.name])
    proud = band.thickness / 8
    along, across, up = band.thickness, band.thickness / 2 + proud, band.width / 2 + proud
    outline = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [along, across]
    places = (np.arange(MARKS) + 0.5) * band.length / MARKS
    row = extrude(Slab((Loop(outline + np.array([x, 0])),), -up, up) for x in places)

    parent = shop.made[belt.name]
    spine = np.pad(band.path, ((0, 0), (0, 2))) if band.spine is None else band.spine
    points, twists = spine[:, :3], spine[:, 3]
    # Blender measures along the polygon, which is a little shorter than the belt's arcs.
    perimeter = np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1).sum()
    centre = points.mean(axis=0)
    points = centre + (points - centre) * band.length / perimeter
    line = curve_of(DerivedName(belt.name, "line"), points * metres, closed=True)
    line.twist_mode = "Z_UP"
    line.splines[0].points.foreach_set("tilt", twists.astype(np.float32))
    path = shop.place(DerivedName(belt.name, "line"), line, None, parent)
    path.hide_viewport = path.hide_render = True

    name = DerivedName(belt.name, "marks")
    marks = shop.place(name, mesh_of(name, row, metres), MARK, parent)
    slide: Any = marks.modifiers.get(_SLIDE) or marks.modifiers.new(_SLIDE, "DISPLACE")
    slide.direction, slide.mid_level, slide.strength = "X", 0, travel.values[0, 0]
    bend: Any = marks.modifiers.get(_BEND) or marks.modifiers.new(_BEND, "CURVE")
    bend.object = path
    strength = slide.path_from_id("strength")
    fcurves.clear(marks, [strength])
    fcurves.write(marks, strength, travel)
