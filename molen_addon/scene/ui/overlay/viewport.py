"""The shapes over the 3D viewport: trails, arrows, handles, faults and plots."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ....export.overlay import marks, shapes
from ....export.overlay.shapes import Box, Line, Shape, faded
from ....geometry.arrays import vector
from ....model.errors import MolenError
from ...data import storage
from . import faults, pen, studied
from .choices import view_of
from .sight import Handle, Sight, pointer, shows_handles, sight_of

_MARGIN = 10  # pixels


def draw() -> None:
    pen.draw(shapes_of(bpy.context))


def shapes_of(context: Any) -> Iterator[Shape]:
    """Yield the overlay's shapes for every visible mechanism, in drawing order."""
    if not context.space_data.overlay.show_overlays:
        return
    scale, current = ui_scale(context), storage.current_root(context)
    cards: list[Shape] = []
    for root, _ in storage.records_in(context.scene):
        if not root.visible_get():
            continue
        yield from faults.shapes_of(context, root, scale)
        with suppress(MolenError):  # a pose that cannot be solved, which the status tells of
            wanted = root == current or studied.has_marks(root)
            if wanted and (sight := sight_of(context.scene, root)):
                free = free_box(context, scale) if root == current else None
                yield from studied.shapes_of(context, sight, scale, free, cards)
                if root == current and shows_handles(context, root):
                    yield from _handles(context, sight, scale)
    yield from cards


def ui_scale(context: Any) -> float:
    return float(context.preferences.system.ui_scale or 1)  # it is 0 without a window


def free_box(context: Any, scale: float) -> Box:
    """Return the part of the region that no sidebar, toolbar or header covers."""
    view = context.region
    left, bottom, right, top = 0, 0, view.width, view.height
    for other in context.area.regions:
        x, y = other.x - view.x, other.y - view.y
        over = x < view.width and x + other.width > 0 and y < view.height and y + other.height > 0
        if not over or min(other.width, other.height) <= 1 or other.type == "WINDOW":
            continue
        if other.type == "HUD":  # the panel that adjusts the last operation
            bottom = max(bottom, y + other.height)
        elif other.type in ("UI", "TOOLS") and other.alignment == "LEFT":
            left = max(left, x + other.width)
        elif other.type in ("UI", "TOOLS"):
            right = min(right, x)
        elif y > view.height / 2:
            top = min(top, y)
        else:
            bottom = max(bottom, y + other.height)
    margin = _MARGIN * scale
    return Box(left + margin, bottom + margin, right - margin, top - margin)


def _handles(context: Any, sight: Sight, scale: float) -> Iterator[Shape]:
    places, now = sight.handles(), sight.now
    if pointer.held_at is not None and pointer.over in places:
        places[pointer.over] = pointer.held_at
    found = sight.pixels(context, np.reshape(list(places.values()), (-1, 3)))
    pixels = dict(zip(places, found, strict=True))
    joints = storage.record_of(sight.root).mechanism.get("joints", {})
    for handle, at in pixels.items():
        if handle.kind == "JOINT":
            ground = isinstance(joints[handle.name], dict) and joints[handle.name].get("ground")
            yield from marks.joint(at, bool(ground), handle == pointer.over, scale)
    right = free_box(context, scale).right
    for name, state in now.steering.items():
        stops = [each for each in pixels if each.kind == "WAYPOINT" and each.name == name]
        if stops:
            way = stops + stops[:1] * sight.design.targets[name].loop
            yield Line(vector([pixels[each] for each in way]), faded(shapes.TARGET, 0.7), scale)
        aim, reached = sight.pixels(
            context, sight.lift(name) + vector([now.targets[name], now.joints[name]])
        )
        handle = Handle("TARGET", name)
        yield from marks.target(pixels.get(handle, aim), handle == pointer.over, scale)
        chosen = min(view_of(context.scene).waypoint, len(stops) - 1)
        for each in marks.numbered(stops, chosen):
            lit = each == pointer.over
            yield from marks.waypoint(
                pixels[each], each.point + 1, each.point == chosen, lit, scale
            )
        yield from marks.steering(
            pixels.get(handle, aim), reached, state, sight.design.units, right, scale
        )
