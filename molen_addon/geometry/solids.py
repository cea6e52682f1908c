"""Mesh building: extrusion, revolution, and lofting from ring to ring."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Array, vector
from .detail import slack
from .piece import Loop, Slab, Solid
from .triangulation import triangulate

Indices = NDArray[np.int32]

SEGMENTS = 64  # round a circle: within 0.12% of its radius


def chords(radius: float, tolerance: float | None, usual: int, turn: float = math.tau) -> int:
    """Return how many chords keep an arc within `tolerance`, and at least `usual`.

    A chord that spans the angle t lies at most r t² / 8 from its arc. Without a tolerance, `usual`
    is scaled by the current level of detail.
    """
    if tolerance is None:
        return math.ceil(usual / math.sqrt(slack()))
    return max(usual, 4 * math.ceil(turn * math.sqrt(radius / (8 * tolerance)) / 4))


def polar(radii: ArrayLike, angles: ArrayLike) -> Array:
    """Points (..., 2) from polar coordinates."""
    r, angle = vector(radii), vector(angles)
    x = r * np.cos(angle)
    points = np.empty((*x.shape, 2))
    points[..., 0], points[..., 1] = x, r * np.sin(angle)
    return points


def lifted(points: Array, height: ArrayLike) -> Array:
    """Return plane points (n, 2) as points in space (n, 3), at one height or each at its own."""
    raised = np.empty((len(points), 3))
    raised[:, :2], raised[:, 2] = points, height
    return raised


def circle(
    radius: float, center: ArrayLike = (0, 0), hole: bool = False, segments: int = SEGMENTS
) -> Loop:
    return Loop(radius * _unit_circle(segments, hole) + vector(center))


@lru_cache(maxsize=64)
def _unit_circle(segments: int, hole: bool) -> Array:
    return polar(1.0, np.arange(segments) * (-math.tau if hole else math.tau) / segments)


def area(polygon: Array) -> float:
    """Return a polygon's signed area, which is positive if it runs counter-clockwise."""
    x, y = (polygon - polygon[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


class Skin:
    """A mesh builder. A "ring" is the vertex indices of one closed polygon."""

    def __init__(self) -> None:
        self._vertices: list[Array] = []
        self._triangles: list[Indices] = []
        self._count = 0

    def ring(self, points: Array) -> Indices:
        """Add the vertices (n, 3), and return their indices."""
        self._vertices.append(points)
        self._count += len(points)
        return np.arange(self._count - len(points), self._count, dtype=np.int32)

    def points(self) -> Array:
        self._vertices = [np.concatenate(self._vertices)]
        return self._vertices[0]

    def add(self, triangles: Indices) -> None:
        self._triangles.append(triangles.reshape(-1, 3))

    def wall(self, *rings: Indices) -> None:
        """Join rings of one length. Counter-clockwise rings, bottom first, face outward."""
        grid = np.array(rings)
        grid = np.concatenate([grid, grid[:, :1]], axis=1)
        a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
        # A warped quadrilateral stays nearest its surface when cut along its shorter diagonal.
        at = self.points().take(grid, axis=0)
        diagonals = at[:-1, :-1] - at[1:, 1:], at[:-1, 1:] - at[1:, :-1]
        rising, falling = (np.einsum("ijk,ijk->ij", each, each) for each in diagonals)
        rises = rising <= falling * (1 + 1e-9)
        corners = np.array([a, b, np.where(rises, c, d), np.where(rises, a, b), c, d])
        triangles = corners.reshape(6, -1).T.reshape(-1, 3)
        # A ring may repeat one vertex, as at a pole.
        p, q, r = triangles.T
        self.add(triangles.compress((p != q) & (q != r) & (r != p), axis=0))

    def cap(self, rings: Sequence[Indices], up: bool) -> None:
        """Fill what the rings enclose as seen from above, facing up or down."""
        flat = self.points()[:, :2]
        triangles = np.concatenate(rings)[triangulate([flat[ring] for ring in rings])]
        self.add(triangles if up else triangles[:, ::-1])

    def solid(self) -> Solid:
        return Solid(self.points(), np.concatenate(self._triangles))


def extrude(slabs: Iterable[Slab]) -> Solid:
    """Extrude each slab into a closed surface of its own. Its loops must not cross or touch."""
    skin = Skin()
    for slab in slabs:
        polygons = [_without_repeats(loop.whole()) for loop in slab.loops]
        bottoms = [skin.ring(lifted(polygon, slab.bottom)) for polygon in polygons]
        tops = [skin.ring(lifted(polygon, slab.top)) for polygon in polygons]
        for bottom, top in zip(bottoms, tops, strict=True):
            skin.wall(bottom, top)
        triangles = triangulate(polygons)
        skin.add(np.concatenate(tops)[triangles])
        skin.add(np.concatenate(bottoms)[triangles[:, ::-1]])
    return skin.solid()


def _without_repeats(polygon: Array) -> Array:
    """Drop each point that repeats the one before up to rounding, as where two arcs meet."""
    steps = np.linalg.norm(polygon - np.roll(polygon, 1, axis=0), axis=1)
    kept: Array = polygon[steps > 1e-10 * steps.sum()]
    return kept


def revolve(profile: ArrayLike, segments: int = SEGMENTS) -> Solid:
    """Revolve a closed (radius, height) polygon about Z. It may run either way, and touch Z."""
    points = _without_repeats(vector(profile))
    points = points if area(points) > 0 else points[::-1]
    skin, rim = Skin(), circle(1.0, segments=segments).points
    rings = [
        skin.ring(lifted(rim * radius, height))
        if radius > 0
        else skin.ring(vector([[0, 0, height]])).repeat(segments)
        for radius, height in points
    ]
    skin.wall(*rings, rings[0])
    return skin.solid()


def merge(solids: Iterable[Solid]) -> Solid:
    """Several solids as one, each still a closed surface of its own."""
    skin = Skin()
    for solid in solids:
        skin.add(skin.ring(solid.vertices)[solid.triangles])
    return skin.solid()


def transformed(solid: Solid, rotation: Array, origin: ArrayLike = (0, 0, 0)) -> Solid:
    """The solid turned, or mirrored, by a 3 x 3 matrix, and then moved."""
    triangles = solid.triangles[:, ::-1] if np.linalg.det(rotation) < 0 else solid.triangles
    return Solid(solid.vertices @ rotation.T + vector(origin), np.ascontiguousarray(triangles))
