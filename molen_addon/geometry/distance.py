"""Distances between points, line segments and polygons, in the plane and in space.

Points of the plane are complex numbers; points in space are arrays (..., 3). Arguments broadcast.
All rest on one projection: the point of the segment ab nearest to p is a + s (b - a), with

    s = clamp((p - a) . (b - a) / |b - a|², 0, 1)

A segment of no length counts as a point.
"""

from __future__ import annotations

import numpy as np

from .arrays import Array
from .outlines import Points, heading

_BATCH = 100_000  # point-to-segment distances held in memory at once


def _clamped_ratio(numerator: Array, denominator: Array) -> Array:
    return np.asarray((numerator / np.where(denominator > 0, denominator, 1)).clip(0, 1))


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("...i,...i->...", a, b))


def nearest_on(start: complex, end: complex, point: complex) -> complex:
    """Return the point of one segment that is nearest to `point`, without NumPy's overhead."""
    along = heading(start, end)
    return start + along * min(max(((point - start) / along).real, 0.0), abs(end - start))


def point_to_segment(points: Points, starts: Points, ends: Points) -> Array:
    """Return the distances from points to segments in the plane, element by element."""
    steps, offsets = ends - starts, points - starts
    squares = np.asarray(steps.real**2 + steps.imag**2, dtype=np.float64)
    share = _clamped_ratio((offsets * steps.conj()).real, squares)
    return np.asarray(np.abs(offsets - share * steps))


def point_to_edges(points: Points, starts: Points, ends: Points) -> Array:
    """Return the distance from each of the points (n,) to the nearest of the segments (m,)."""
    gaps, size = np.empty(len(points)), max(1, _BATCH // len(starts))
    for first in range(0, len(points), size):
        batch = slice(first, first + size)
        gaps[batch] = point_to_segment(points[batch, None], starts, ends).min(axis=1)
    return gaps


def point_to_polygon(points: Points, polygon: Points) -> Array:
    """Return the distance from each of the points (n,) to a closed polygon's boundary."""
    return point_to_edges(points, polygon, np.roll(polygon, -1))


def gaps_between(a: Points, b: Points, c: Points, d: Points) -> Array:
    """Return the distances between the segments ab and cd in the plane; 0 where they cross."""
    gaps = np.minimum(
        np.minimum(point_to_segment(a, c, d), point_to_segment(b, c, d)),
        np.minimum(point_to_segment(c, a, b), point_to_segment(d, a, b)),
    )
    first, second = (b - a).conj(), (d - c).conj()
    straddles = (first * (c - a)).imag * (first * (d - a)).imag < 0
    straddles &= (second * (a - c)).imag * (second * (b - c)).imag < 0
    return np.where(straddles, 0.0, gaps)


def point_to_segment_3d(points: Array, starts: Array, ends: Array) -> Array:
    """Return the distances from points to segments in space, element by element."""
    steps, offsets = ends - starts, points - starts
    share = _clamped_ratio(_dot(offsets, steps), _dot(steps, steps))
    return np.asarray(np.linalg.norm(offsets - share[..., None] * steps, axis=-1))


def gaps_between_3d(a: Array, b: Array, c: Array, d: Array) -> Array:
    """Return the distances between the segments ab and cd in space, element by element."""
    u, v, w = b - a, d - c, a - c
    uu, uv, vv, uw, vw = ((p * q).sum(axis=-1) for p, q in ((u, u), (u, v), (v, v), (u, w), (v, w)))
    # Clamp to ab the point where the two lines come closest, then project that point onto cd.
    s = _clamped_ratio(uv * vw - vv * uw, uu * vv - uv**2)
    t = _clamped_ratio(uv * s + vw, vv)
    s = _clamped_ratio(uv * t - uw, uu)  # and project back onto ab
    return np.asarray(np.linalg.norm(w + s[..., None] * u - t[..., None] * v, axis=-1))
