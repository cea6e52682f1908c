"""Waypoints on the timeline. They are only drawn, so the scene's markers stay the user's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy

from ....editing.waypoints import arrivals
from ....export.overlay import marks
from ....export.overlay.shapes import Shape
from ...data import storage
from . import pen
from .choices import view_of
from .sight import sight_of
from .viewport import ui_scale

_RULER, _ROW = 31, 17  # pixels: down to the first target's row, and to each next
_MOST = 300  # waypoints in view, past which they would be one smear


def draw() -> None:
    pen.draw(shapes_of(bpy.context))


def shapes_of(context: Any) -> Iterator[Shape]:
    sight, region = sight_of(context.scene, storage.current_root(context)), context.region
    if sight is None:
        return
    first, last = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
    start, end = sight.timing.time_at(first), sight.timing.time_at(last)
    scale = ui_scale(context)
    for row, (name, stops) in enumerate(sight.derived.stops.items()):
        loops, chosen = sight.design.targets[name].loop, view_of(context.scene).waypoint
        played = end if sight.poses.period else min(end, sight.poses.duration)
        y = region.height - (_RULER + _ROW * row) * scale
        for index, time in arrivals(stops, loops, start, played, _MOST):
            x = (time - start) / (end - start) * region.width
            yield from marks.milestone(x, y, index + 1, index == min(chosen, len(stops) - 1), scale)
