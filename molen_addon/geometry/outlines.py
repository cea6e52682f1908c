"""Plane outlines: convex primitives, their hull and their union. Points are complex numbers.

The union clips each polygon's edges against the others (Cyrus-Beck clipping), and chains the
stretches that are left outside into loops.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from .piece import Loop
from .solids import chords

Points = NDArray[np.complex128]

ROUND = 40  # segments round a circle: within 0.31% of its radius
# Each polygon is grown and nudged by its own multiple of this, of its width, so that no two share
# an edge or a corner. That is far below what shows, and far above rounding.
NUDGE = 1e-6


def disc(center: complex, radius: float, segments: int = ROUND) -> Points:
    points: Points = center + radius * np.exp(2j * np.pi * np.arange(segments) / segments)
    return points


def heading(start: complex, end: complex) -> complex:
    """Return the unit direction from one point to another; +X if they coincide."""
    return (end - start) / abs(end - start) if end != start else 1


def strip(start: complex, end: complex, half: float) -> Points:
    """Return the rectangle that reaches `half` to either side of a segment."""
    side = 1j * half * heading(start, end)
    return np.array([start - side, end - side, end + side, start + side])


def rounded_strip(
    start: complex, end: complex, half: float, corner: float, tolerance: float | None = None
) -> Points:
    """Return the rectangle of `strip`, with its corners rounded to the radius `corner`."""
    along = heading(start, end)
    corner = min(corner, 0.49 * abs(end - start), 0.98 * half)
    centres = strip(start + corner * along, end - corner * along, half - corner)
    shares = np.linspace(0, 1, chords(corner, tolerance, 6, math.pi / 2) + 1)
    quarter = along * corner * np.exp(0.5j * np.pi * shares)
    return np.concatenate([centre + quarter * 1j ** (k + 2) for k, centre in enumerate(centres)])


def convex_hull(points: Iterable[complex]) -> list[complex]:
    """Return the hull's corners, counter-clockwise (Andrew's monotone chain); two if collinear."""
    ordered = sorted({complex(point) for point in points}, key=lambda p: (p.real, p.imag))
    if len(ordered) < 3:
        return ordered
    hull: list[complex] = []
    for sweep in (ordered, ordered[::-1]):
        chain: list[complex] = []
        for point in sweep:
            while len(chain) > 1 and _cross(chain[-1] - chain[-2], point - chain[-2]) <= 0:
                chain.pop()
            chain.append(point)
        hull += chain[:-1]
    return hull


def _cross(a: complex, b: complex) -> float:
    return (a.conjugate() * b).imag


def signed_area(polygon: Points) -> float:
    centred = polygon - polygon[0]
    return float((centred[:-1].conj() * centred[1:]).imag.sum()) / 2


def loop_of(polygon: Points, hole: bool = False) -> Loop:
    points = polygon[::-1] if hole else polygon
    return Loop(np.column_stack([points.real, points.imag]))


def union(
    polygons: Sequence[Points], fillet: float = 0.0, tolerance: float | None = None
) -> list[Points]:
    """Return the boundary of the union of counter-clockwise convex polygons; holes run clockwise.

    Each inner corner is rounded over at most `fillet` of either edge, which adds material no
    farther than 0.3 of that from the polygons (a quarter, between straight edges).
    """
    nudged = [_nudged(polygon, index) for index, polygon in enumerate(polygons)]
    boxes = np.array([[p.real.min(), p.imag.min(), p.real.max(), p.imag.max()] for p in nudged])
    runs: list[Points] = []
    outlines: list[Points] = []
    for index, (polygon, box) in enumerate(zip(nudged, boxes, strict=True)):
        near = np.flatnonzero(((boxes[:, :2] < box[2:]) & (boxes[:, 2:] > box[:2])).all(axis=1))
        exposed = _exposed(polygon, [nudged[other] for other in near if other != index])
        if exposed is None:
            outlines.append(polygon)
        else:
            runs += exposed
    starts = np.array([run[0] for run in runs])
    free = np.ones(len(runs), dtype=bool)
    while free.any():
        first = following = int(free.argmax())
        chain: list[Points] = []
        while not chain or following != first:
            free[following] = False
            chain.append(runs[following])
            gaps = np.abs(starts - chain[-1][-1])
            following = int(np.where(free | (np.arange(len(runs)) == first), gaps, np.inf).argmin())
        outlines.append(_joined(chain, fillet, chords(fillet, tolerance, 7, 2.0)))
    return [outline for outline in outlines if len(outline) > 2]


def _nudged(polygon: Points, index: int) -> Points:
    """Grow and shift a polygon minutely, by amounts that differ for each `index` (see NUDGE)."""
    centre = polygon.mean()
    width = np.abs(polygon + np.roll(polygon, 1) - 2 * centre).min() / 2
    size = NUDGE * (1 + (index * 0.618034) % 1 * 20)
    moved: Points = centre + (polygon - centre) * (
        1 + size * width / np.abs(polygon - centre).max()
    )
    return moved + complex(0.3 * size * width * cmath.exp(2.4j * index + 1j))


def _exposed(polygon: Points, covers: Sequence[Points]) -> list[Points] | None:
    """Return the stretches of a polygon's boundary outside all `covers`; None if none is hidden."""
    count = len(polygon)
    steps = np.roll(polygon, -1) - polygon
    hidden: list[tuple[float, float]] = []  # edge number plus the fraction of the edge
    for cover in covers:
        # Cyrus and Beck: p + t d is inside while height + t * climb > 0 for every side.
        sides = (np.roll(cover, -1) - cover).conj()
        height = (sides * (polygon[:, None] - cover)).imag
        climb = (sides * steps[:, None]).imag
        crossing = -height / np.where(climb == 0, 1e-200, climb)
        enter = np.where(climb >= 0, crossing, 0).max(axis=1).clip(min=0)
        leave = np.where(climb < 0, crossing, 1).min(axis=1).clip(max=1)
        edges = np.flatnonzero(enter < leave)
        hidden += zip((edges + enter[edges]).tolist(), (edges + leave[edges]).tolist(), strict=True)
    if not hidden:
        return None
    hidden.sort()
    runs, reached = [], hidden[0][1]
    for start, end in [*hidden[1:], (hidden[0][0] + count, 0.0)]:
        if start > reached + 1e-12:
            places = np.array([reached, *range(math.floor(reached) + 1, math.ceil(start)), start])
            edges = places.astype(int)
            runs.append(polygon[edges % count] + (places - edges) * steps[edges % count])
        reached = max(reached, end)
    return runs


def _joined(chain: Sequence[Points], fillet: float, count: int) -> Points:
    """Join polylines, each ending where the next begins, into a polygon with rounded corners."""
    trimmed = [_trimmed(_trimmed(run, fillet, 0.45)[::-1], fillet, 0.8)[::-1] for run in chain]
    t = np.linspace(0, 1, count + 1)[1:-1] if fillet else np.zeros(0)
    parts = []
    for index, run in enumerate(trimmed):
        corner, onward = chain[index][-1], trimmed[(index + 1) % len(chain)][0]
        parts += [run, (1 - t) ** 2 * run[-1] + 2 * t * (1 - t) * corner + t**2 * onward]
    points = np.concatenate(parts)
    steps = np.abs(points - np.roll(points, 1))
    kept: Points = points[steps > 1e-3 * np.median(steps)]
    return kept


def _trimmed(run: Points, length: float, share: float) -> Points:
    """Cut from a polyline's start at most `length`, a `share` of it, and 15 degrees of bend."""
    steps = np.diff(run)
    along = np.concatenate([[0], np.abs(steps).cumsum()])
    bent = np.flatnonzero(np.abs(np.angle(steps * steps[0].conjugate())) > math.radians(15))
    cut = min(length, share * along[-1], along[bent[0]] if len(bent) else math.inf)
    first = np.interp(cut, along, run.real) + 1j * np.interp(cut, along, run.imag)
    return np.concatenate([[first], run[along > cut]])
