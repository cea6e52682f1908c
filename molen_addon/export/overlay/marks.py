"""Overlay trails, arrows, handles and warnings. Points are in pixels; `scale` is the UI scale."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, TypeVar

import numpy as np

from ...geometry.arrays import Array, norm, vector
from ...solver.results.probes import Steering
from . import shapes
from .shapes import FAULT, INK, SHADE, TARGET, Box, Color, Dots, Fill, Label, Line, Shape, faded

_TAIL = 0.2  # of a trail's time: the part behind the joint that is bright
_TAIL_STEPS = 6
_MOST_BADGES = 60

T = TypeVar("T")


def trail(
    times: Array, points: Array, now: float, closed: bool, color: Color, scale: float
) -> Iterator[Shape]:
    """Draw a joint's whole path, brighter toward where the joint is `now`."""
    yield Line(points, faded(SHADE, 0.6), 3.4 * scale)
    yield Line(points, faded(color, 0.65), 1.5 * scale)
    span = times[-1] - times[0]
    if closed:
        now = times[0] + (now - times[0]) % span
        times, points = np.append(times - span, times), np.vstack([points, points])
    edges = np.maximum(now - _TAIL * span * np.linspace(1, 0, _TAIL_STEPS + 1), times[0])
    for step in range(_TAIL_STEPS):
        within = slice(*np.searchsorted(times, edges[step : step + 2]))
        at = np.concatenate([edges[step : step + 1], times[within], edges[step + 1 : step + 2]])
        share = (step + 1) / _TAIL_STEPS
        line = np.column_stack([np.interp(at, times, axis) for axis in points.T])
        yield Line(line, faded(color, share), (1.5 + 1.8 * share) * scale)


def scatter(points: Array, color: Color, scale: float) -> Iterator[Shape]:
    yield Dots(points, faded(color, 0.5), 1.5 * scale)


def arrow(tail: Array, tip: Array, words: str, color: Color, scale: float) -> Iterator[Shape]:
    """Draw an arrow whose point is exactly at `tip`, labelled with `words`."""
    length = norm(tip - tail)
    if not length > 2 * scale:
        return
    along = (tip - tail) / length
    across, head = vector([-along[1], along[0]]), min(11 * scale, 0.7 * length)
    neck = tip - head * along
    barbs = np.array([tip, neck + 0.4 * head * across, neck - 0.4 * head * across, tip])
    yield from (Line(np.array([tail, neck]), SHADE, 4.4 * scale), Line(barbs, SHADE, 3 * scale))
    yield Line(np.array([tail, neck + along]), color, 2.2 * scale)
    yield from (Fill(barbs, color), Line(barbs, color, 1))
    if words:
        x, y = tip + scale * along * [7, 12]
        side: Literal["left", "center", "right"]
        side = "left" if along[0] > 0.3 else "right" if along[0] < -0.3 else "center"
        yield Label(words, x, y, 11 * scale, color, side, outlined=True)


def joint(at: Array, ground: bool, lit: bool, scale: float) -> Iterator[Shape]:
    """Draw a joint's handle: a ring, or a square for a joint on the ground."""
    radius = (7.5 if lit else 5.5) * scale
    corners = vector([[1, 1], [-1, 1], [-1, -1], [1, -1], [1, 1]])
    rim = at + 0.9 * radius * corners if ground else shapes.circle(at, radius)
    yield Fill(rim, faded(INK, 0.6) if lit else faded(SHADE, 0.5))
    yield from (Line(rim, SHADE, 3.5 * scale), Line(rim, faded(INK, 0.9), 1.4 * scale))


def target(at: Array, lit: bool, scale: float) -> Iterator[Shape]:
    """Draw a target's handle as cross hairs."""
    radius, gap = (12 if lit else 10) * scale, [np.nan, np.nan]
    ways = vector([[1, 0], [0, 1], [-1, 0], [0, -1]])
    hairs = [p for way in ways for p in (at + 0.55 * radius * way, at + 1.5 * radius * way, gap)]
    lines = np.vstack([*hairs, shapes.circle(at, radius, 32)])
    yield from (Line(lines, SHADE, 4 * scale), Line(lines, INK if lit else TARGET, 2 * scale))


def waypoint(at: Array, number: int, chosen: bool, lit: bool, scale: float) -> Iterator[Shape]:
    radius = (9.5 if lit else 8) * scale
    yield from shapes.disc(at, radius, TARGET if chosen else shapes.PAPER)
    yield Line(shapes.circle(at, radius), INK if lit else TARGET, 1.4 * scale)
    color = (0.0, 0.0, 0.0, 1.0) if chosen else INK
    yield Label(str(number), at[0], at[1], (10 if number < 100 else 8) * scale, color, "center")


def steering_words(steering: Steering, units: str) -> tuple[str, str, str]:
    """Return the inverse kinematics status as text: verdict, iteration count and error."""
    steps = f"{steering.iterations} iteration{'' if steering.iterations == 1 else 's'}"
    error = f"{shapes.figure(steering.error, 2 if steering.converged else 4)} {units}"
    return "Converged" if steering.converged else "Not converged", steps, f"error {error}"


def steering(
    at: Array, reached: Array, state: Steering, units: str, right: float, scale: float
) -> Iterator[Shape]:
    """Draw the status above a target, left of `right`, and a line to a joint that falls short."""
    verdict, *figures = steering_words(state, units)
    if not state.converged:
        gap = np.array([at, reached])
        yield from (Line(gap, SHADE, 3.5 * scale), Line(gap, FAULT, 1.6 * scale))
    words = ", ".join(figures)
    width, bottom = (14 + 5.6 * max(len(words), 26)) * scale, at[1] + 16 * scale
    left = min(at[0] + 12 * scale, right - width)
    color, x = shapes.VELOCITY if state.converged else FAULT, left + 7 * scale
    if np.isfinite(at).all():
        yield from shapes.card(Box(left, bottom, left + width, bottom + 36 * scale), scale)
        yield Label(verdict, x, bottom + 25 * scale, 11 * scale, color)
        yield Label(words, x, bottom + 10 * scale, 11 * scale, INK)


def fault(points: Array, name: str, scale: float) -> Iterator[Shape]:
    """Mark a faulty part with red corners round these points, and its name."""
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    half = np.maximum(np.ptp(points, axis=0) / 2 + 3 * scale, 12 * scale)
    arm, gap = np.minimum(half * 0.6, 14 * scale), [np.nan, np.nan]
    corners = []
    for side in vector([[1, 1], [-1, 1], [-1, -1], [1, -1]]):
        corner = middle + side * half
        corners += [corner - side * arm * [1, 0], corner, corner - side * arm * [0, 1], gap]
    yield from (
        Line(vector(corners), SHADE, 4.5 * scale),
        Line(vector(corners), FAULT, 2.2 * scale),
    )
    x, y = middle + half * [-1, 1]
    yield Label(shapes.shortened(name, 30), x, y + 10 * scale, 12 * scale, FAULT, outlined=True)


def outline(loops: Sequence[Array], name: str, scale: float) -> Iterator[Shape]:
    """Mark a faulty part with these outlines in red, and its name."""
    rims = np.vstack([row for loop in loops for row in (loop, loop[:1], [[np.nan] * 2])])
    yield from (Line(rims, faded(FAULT, 0.25), 7 * scale), Line(rims, FAULT, 2.2 * scale))
    if np.isfinite(rims).any():
        x, y = (np.nanmin(rims, axis=0) + np.nanmax(rims, axis=0)) / 2
        yield Label(shapes.shortened(name, 30), x, y, 12 * scale, INK, "center", outlined=True)


def legend(
    lines: Sequence[tuple[str, str, Color]], left: float, bottom: float, width: float, scale: float
) -> Iterator[Shape]:
    """A card that gives the scale of each kind of arrow."""
    box = Box(left, bottom, left + width, bottom + (10 + 18 * len(lines)) * scale)
    yield from shapes.card(box, scale)
    for index, (title, words, color) in enumerate(lines):
        y = box.top - (14 + 18 * index) * scale
        tail = vector([box.left + 12 * scale, y])
        yield from arrow(tail, tail + np.array([22 * scale, 0]), "", color, scale)
        yield Label(title, tail[0] + 30 * scale, y, 11 * scale, color)
        yield Label(words, box.right - 14 * scale, y, 11 * scale, INK, "right")


def milestone(x: float, y: float, number: int, chosen: bool, scale: float) -> Iterator[Shape]:
    """A waypoint on the timeline."""
    yield Line(vector([[x, 0], [x, y]]), faded(TARGET, 0.5), scale)
    yield from waypoint(vector([x, y]), number, chosen, False, 0.9 * scale)


def numbered(stops: Sequence[T], chosen: int) -> list[T]:
    """Return the waypoints that get a badge, the chosen one last; of many, only those near it."""
    first = max(0, min(chosen - _MOST_BADGES // 2, len(stops) - _MOST_BADGES))
    shown = [stop for stop in stops[first : first + _MOST_BADGES] if stop is not stops[chosen]]
    return [*shown, stops[chosen]] if stops else []
