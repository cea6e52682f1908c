"""Turning the chosen trails, arrows and plots into shapes. `studies` computes their data."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ....analysis import trails
from ....export.overlay import marks, plots, shapes
from ....export.overlay.shapes import Box, Shape, figure
from ....geometry.arrays import norm, vector
from ....solver.results.probes import joint_values, sampling
from ... import live
from . import studies
from .choices import MARKS, marked, view_of
from .sight import Sight

_ARROWS = (("Velocity", "/s", shapes.VELOCITY), ("Acceleration", "/s²", shapes.ACCELERATION))
_LEGEND_WIDTH = 270  # pixels
# What was last drawn stays until its successor is ready, so that a drag does not flicker.
_last: dict[str, tuple[int, Any]] = {}


def has_marks(root: bpy.types.Object) -> bool:
    return any(marked(root, mark) for mark in MARKS)


def subject_of(context: Any, sight: Sight) -> str | None:
    """Return what to plot: the last selected thing that turns or slides, else the first driven."""
    quantities, design = sight.poses.quantities, sight.design
    wheels = {wheel.entry: name for name, wheel in sight.poses.assembly.gearing.wheels.items()}
    for name in (*reversed(live.selected(context)[1]), *design.drivers, *design.targets):
        # A point that only one link holds has no angle of its own, and a ball has none at all.
        for each in (name, wheels.get(name), *design.holders.get(name, ())):
            if each in quantities:
                return each
    return next(iter(quantities), None)


def shapes_of(
    context: Any, sight: Sight, scale: float, free: Box | None, cards: list[Shape]
) -> Iterator[Shape]:
    """Yield trails and arrows. Given a `free` screen box, add plots and a legend to `cards`."""
    view, joints = view_of(context.scene), sight.design.joints
    trailed, *arrowed = ([n for n in marked(sight.root, mark) if n in joints] for mark in MARKS)
    names = list(dict.fromkeys([*trailed, *arrowed[0], *arrowed[1]]))
    card = None
    if free is not None and view.plots:
        card = _plots(sight, subject_of(context, sight), free, scale, view.plot_size, cards)
    if not names:
        return
    if (drawn := studies.trails_of(sight, names)) is not None:
        _last["trails"] = sight.root.session_uid, drawn
    elif (drawn := _earlier(sight, "trails")) is None or not set(names) <= set(drawn.points):
        return
    poses, units = sight.poses, sight.design.units
    time = trails.stretch_at(poses, sight.time)[2]
    for index, name in enumerate(trailed):
        pixels = sight.pixels(context, drawn.points[name] + sight.lift(name))
        color = shapes.TRAILS[index % len(shapes.TRAILS)]
        if drawn.joined:
            yield from marks.trail(drawn.times, pixels, time, drawn.closed, color, scale)
        else:
            yield from marks.scatter(pixels, color, scale)
    if not any(arrowed):
        return
    jets = _kept(
        sight, "jets", tuple(names), lambda: sampling(poses, joint_values(poses, names, 3))
    )
    at, *rates = jets(np.array([sight.time])).reshape(3, -1, 3)
    lines = []
    for chosen, rate, usual, (title, per, color) in zip(
        arrowed, rates, drawn.scales, _ARROWS, strict=True
    ):
        worth = usual / view.arrow_size
        for name in chosen if sight.moves else ():
            index = names.index(name)
            ends = at[index] + sight.lift(name) + vector([0 * rate[index], rate[index] / worth])
            words = f"{figure(norm(rate[index]), 3)} {units}{per}"
            tail, tip = sight.pixels(context, ends)
            yield from marks.arrow(tail, tip, words, color, scale)
        lines += [(title, f"1 {units} = {figure(worth, 3)} {units}{per}", color)] * bool(chosen)
    if free is not None:
        width = max(card.width if card else 0, _LEGEND_WIDTH * scale)
        bottom = card.top + 6 * scale if card else free.bottom
        cards += marks.legend(lines, free.left, bottom, width, scale)


def _earlier(sight: Sight, slot: str) -> Any:
    owner, drawn = _last.get(slot, (None, None))
    return drawn if owner == sight.root.session_uid else None


def _kept(sight: Sight, slot: str, key: object, make: Any) -> Any:
    kept = sight.derived.kept
    if slot not in kept or kept[slot][0] != key:
        kept[slot] = key, make()
    return kept[slot][1]


def _plots(
    sight: Sight, name: str | None, free: Box, scale: float, size: float, cards: list[Shape]
) -> Box | None:
    poses, curves = sight.poses, studies.curves_of(sight, name)
    start, end, time = trails.stretch_at(poses, sight.time)
    rows = _kept(sight, "rows", name, lambda: trails.plotted(poses, name))
    if not rows or (box := plots.card_box(free, len(rows), scale, size)) is None:
        return None
    if not curves:
        earlier = _earlier(sight, "plot")
        cards += plots.waiting(box, scale, earlier if earlier and earlier.box == box else None)
        return box
    title = name or "Inverse kinematics"
    key = name, start, box, scale
    plot = _kept(sight, "plot", key, lambda: plots.Plot(title, curves, start, end, box, scale))
    _last["plot"] = sight.root.session_uid, plot
    values = sampling(poses, list(rows.values()))(np.array([time]))[:, 0]
    cards += [*plot.backdrop, *plot.cursor(time, values.tolist())]
    return box
