"""Compacts polygons into SVG path data, by fitting lines, arcs and cubic Bezier curves to them.

Between corners, each segment is the longest that stays within a tolerance, found by bisection.
Points are complex numbers in picture units.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...geometry.distance import point_to_segment
from ...geometry.piece import Loop
from .markup import digits_for, number

Points = NDArray[np.complex128]

_TOLERANCE = 0.06
_CORNER = math.radians(28)  # a sharper bend is a corner; a gentler one is part of a curve


@dataclass(frozen=True)
class _Segment:
    command: str  # "l", "c" or "a"
    points: tuple[complex, ...]  # any handles, then the end
    radius: float = 0.0  # of an arc of at most half a turn; negative if it turns from Y to X


def complex_of(points: Array) -> Points:
    return np.asarray(points[..., 0] + 1j * points[..., 1])


def circle_of(loop: Loop) -> tuple[complex, float] | None:
    """The centre and radius of a loop that is a circle."""
    points = complex_of(loop.whole())
    center = complex(points.mean())
    radii = np.abs(points - center)
    steps = np.abs(np.roll(points, -1) - points)
    if np.ptp(radii) < 1e-4 * radii.max() and steps.max() < _CORNER * radii.max():
        return center, float(radii.mean())
    return None


def outline_data(loops: Iterable[Loop], scale: float, rough: bool = False) -> str:
    """Return path data for closed loops. A repeated sector is fitted once; `rough` uses lines."""
    return "".join(_loop_data(loop, scale, rough) for loop in loops)


def curve_data(start: complex, curves: Points) -> str:
    """Path data for cubic curves, (n, 3): two handles and an end each."""
    return _written(start, [_Segment("c", tuple(row)) for row in curves], 2)


def fitted_data(points: Points) -> str:
    """Path data for an open line."""
    points = points[np.append(True, np.abs(np.diff(points)) > 1e-9)]
    return _written(points[0], _fit(points, _TOLERANCE / 2), 2)


def polyline_data(points: Points, digits: int = 1) -> str:
    return _written(points[0], [_Segment("l", (point,)) for point in points[1:]], digits)


def simplified(points: Points, tolerance: float) -> Points:
    """Simplify a polyline to within `tolerance` (Ramer-Douglas-Peucker)."""
    keep = np.zeros(len(points), dtype=bool)
    keep[[0, -1]] = True
    spans = [(0, len(points) - 1)]
    while spans:
        first, last = spans.pop()
        away = _off_chord(points[first : last + 1])
        if away.max() > tolerance:
            worst = first + int(away.argmax())
            keep[worst] = True
            spans += [(first, worst), (worst, last)]
    return np.asarray(points[keep])


def sector_of(loop: Loop) -> tuple[Points, Points]:
    """Return a loop's sector with the next one's first point, and the turns that repeat it."""
    whole = complex_of(loop.whole())
    count = len(loop.points)
    turns = whole[::count] / whole[0] if loop.repeats > 1 else np.ones(1, dtype=np.complex128)
    return np.append(whole[:count], whole[count % len(whole)]), turns


def _loop_data(loop: Loop, scale: float, rough: bool) -> str:
    if circle := circle_of(loop):
        center, radius = circle[0] * scale, circle[1] * scale
        halves = [_Segment("a", (center + side,), radius) for side in (-radius, radius)]
        return _written(center + radius, halves, 2) + "z"
    sector, turns = sector_of(loop)
    sector = sector * scale
    sector = sector[np.append(True, np.abs(np.diff(sector)) > 1e-9)]
    if rough:
        return polyline_data(np.outer(turns, simplified(sector, 0.25)[:-1]).ravel()) + "z"
    # Small teeth get a finer tolerance, so that they are still involutes when enlarged.
    tolerance = float(np.clip(np.abs(np.diff(sector)).sum() / 800, _TOLERANCE / 3, _TOLERANCE))
    fitted = _fit(sector, tolerance)
    segments = [
        _Segment(each.command, tuple(point * turn for point in each.points), each.radius)
        for turn in turns
        for each in fitted
    ]
    return _written(sector[0], segments, digits_for(tolerance)) + "z"


def _fit(points: Points, tolerance: float) -> list[_Segment]:
    steps = np.diff(points)
    bends = np.abs(np.angle(steps[1:] * steps[:-1].conj()))
    corners = [*(np.flatnonzero(bends > _CORNER) + 1), len(points) - 1]
    segments, first = [], 0
    for corner in corners:
        while first < corner:
            good, bad, last = first + 1, corner + 1, corner
            best = _Segment("l", (points[good],))
            while bad - good > 1:
                run = points[first : last + 1]
                if found := _line(run, tolerance) or _arc(run, tolerance) or _cubic(run, tolerance):
                    good, best = last, found
                else:
                    bad = last
                last = (good + bad) // 2
            segments.append(best)
            first = good
    return segments


def _off_chord(run: Points) -> Array:
    return point_to_segment(run, run[0], run[-1])


def _line(run: Points, tolerance: float) -> _Segment | None:
    return _Segment("l", (run[-1],)) if _off_chord(run).max() <= tolerance else None


def _arc(run: Points, tolerance: float) -> _Segment | None:
    a, b = run[len(run) // 2] - run[0], run[-1] - run[0]
    twice_area = (np.conj(a) * b).imag
    if len(run) < 4 or abs(twice_area) < 1e-9:
        return None
    spokes = run - run[0] - (abs(a) ** 2 * b - abs(b) ** 2 * a) / (2j * twice_area)
    radius = float(abs(spokes[0]))
    steps = np.angle(spokes[1:] * spokes[:-1].conj())
    # Near half a turn, a rounded radius would move the centre far.
    if abs(steps.sum()) > 2.2 or np.abs(steps).max() > min(_CORNER, 2 * np.abs(steps).mean()):
        return None
    if np.abs(np.abs(spokes) - radius).max() > tolerance / 2:
        return None
    return _Segment("a", (run[-1],), math.copysign(radius, steps.sum()))


def _cubic(run: Points, tolerance: float) -> _Segment | None:
    """Fit a Bezier curve: least squares for its handles, Newton steps for the parameters."""
    if len(run) < 4:
        return None
    # Further points along the edges keep the curve from swinging wide of a long one.
    along = np.append(0, np.cumsum(np.abs(np.diff(run))))
    u = np.append(along / along[-1], np.linspace(0, 1, 24))
    dense = np.interp(u * along[-1], along, run)
    for _ in range(6):
        v = 1 - u
        weights = np.column_stack([3 * u * v * v, 3 * u * u * v])
        rest = dense - v**3 * run[0] - u**3 * run[-1]
        first, second = np.linalg.solve(weights.T @ weights + 1e-12 * np.eye(2), weights.T @ rest)
        miss = rest - weights @ [first, second]
        if np.abs(miss[: len(run)]).max() <= tolerance and np.abs(miss).max() <= 3 * tolerance:
            return _Segment("c", (first, second, run[-1]))
        if np.abs(miss).max() > 40 * tolerance:
            break
        slope = v * v * (first - run[0]) + 2 * u * v * (second - first) + u * u * (run[-1] - second)
        u = np.clip(u + (miss * slope.conj()).real / (3 * np.abs(slope) ** 2 + 1e-12), 0, 1)
    return None


def _written(start: complex, segments: Iterable[_Segment], digits: int) -> str:
    """Write relative commands between rounded points, so that no error accumulates."""

    def rounded(point: complex) -> complex:
        return complex(round(point.real, digits), round(point.imag, digits))

    def pair(point: complex) -> str:
        return f"{number(point.real, digits)} {number(point.imag, digits)}"

    here, command = rounded(complex(start)), "M"
    words = ["M" + pair(here)]
    for segment in segments:
        points = [rounded(complex(point)) for point in segment.points]
        words.append(" " if segment.command == command else segment.command)
        if segment.command == "a":
            # Rounded down: a radius too small for its chord is enlarged to fit it exactly.
            radius = number(abs(segment.radius) - 10.0**-digits, digits)
            words.append(f"{radius} {radius} 0 0 {int(segment.radius > 0)} ")
        words.append(" ".join(pair(point - here) for point in points))
        here, command = points[-1], segment.command
    return "".join(words).replace(" -", "-")
