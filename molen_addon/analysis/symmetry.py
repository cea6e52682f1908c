"""Finds the rotational symmetry of a mesh, as points that a symmetric turn maps to themselves.

It knows no kinds of part: a keyway, a spoke or a lobe counts because its vertices do. But where the
corners of a curve's facets happen to lie does not count.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..geometry.arrays import Array, basis
from ..geometry.distance import point_to_segment_3d
from ..geometry.topology import Index, components, normals_of, twins

ROUND = 20  # a regular polygon with this many sides stands for a circle
_MOST_FIGURES = 500  # of one shape; with more, it is taken whole
_MOST_ARMS, _MOST_CORNERS = 12, 2000  # of a plate that is judged by its edges
_FACETS = 0.002  # of its radius: how far those may be off, or one pixel in 1,000 across


@dataclass(frozen=True, eq=False)
class PointCloud:
    """A mesh that is fixed to a body, as it lies in the assembled pose."""

    body: str
    look: Hashable  # equal for shapes that may stand in for each other, as a material is
    vertices: Array  # (n, 3)
    triangles: NDArray[np.int32]  # (m, 3)
    origin: Array  # a point of its axle, if it has one
    slack: float = 1e-6  # of its size: how exact its vertices are


@dataclass(frozen=True, eq=False)
class Figure:
    """A connected part of a shape. A point is x, y, z, and the radius of a circle round it or 0."""

    shape: PointCloud
    points: Array  # (n, 4)
    rim: Array  # those of them that lie farthest from its axis, and two on that axis, last
    size: float

    @property
    def order(self) -> int:
        """A multiple of its order of rotational symmetry; 0 if it is round."""
        return len(self.rim) - 2


def figures_of(shape: PointCloud, axis: Array) -> Iterator[Figure]:
    """Yield a shape's connected parts. `axis` is the direction that its body turns about."""
    vertices, triangles = shape.vertices, shape.triangles.astype(np.intp)
    tails, heads = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    group = np.unique(components(len(vertices), tails, heads), return_inverse=True)[1].ravel()
    if group.max(initial=0) >= _MOST_FIGURES:
        group[:] = 0
    counts = np.bincount(group)
    centres = np.column_stack([np.bincount(group, column) / counts for column in vertices.T])
    arms = _arms(shape, axis) if len(counts) == 1 else 1
    if arms > 1:
        centres[0] = shape.origin + (centres[0] - shape.origin) @ axis * axis
    x, y, z = ((vertices - centres[group]) @ basis(axis)).T
    radii, angles = np.hypot(x, y), np.arctan2(y, x)
    sizes = np.zeros(len(counts))
    np.maximum.at(sizes, group, np.hypot(radii, z))
    slack = shape.slack * sizes[group]

    level = np.hypot(radii[tails] - radii[heads], z[tails] - z[heads]) <= slack[tails]
    circular = _on_circles(components(len(z), tails[level], heads[level]), angles)
    circular |= radii <= slack
    places = np.where(circular[:, None], centres[group] + np.outer(z, axis), vertices)
    points = np.column_stack([places, radii * circular])
    reach = np.where(circular, -np.inf, radii)
    order = np.argsort(group, kind="stable")
    for own, centre, size in zip(
        np.split(order, np.cumsum(counts)[:-1]), centres, sizes, strict=False
    ):
        outermost = own[reach[own] > reach[own].max() - 3 * shape.slack * size]
        poles = np.pad(centre + np.outer([-size, size], axis), ((0, 0), (0, 1)))
        whole, rim = (_round_about(points[each], centre, axis, arms) for each in (own, outermost))
        yield Figure(shape, whole, np.concatenate([rim, poles]), float(size))


def _round_about(points: Array, centre: Array, axis: Array, count: int) -> Array:
    """So many copies of the points, evenly round an axis."""
    if count == 1:
        return points
    frame = basis(axis)
    x, y, z = ((points[:, :3] - centre) @ frame).T
    flat = np.outer(np.exp(1j * math.tau * np.arange(count) / count), x + 1j * y).ravel()
    turned = np.column_stack([flat.real, flat.imag, np.tile(z, count)]) @ frame.T + centre
    return np.column_stack([turned, np.tile(points[:, 3], count)])


def _arms(shape: PointCloud, axis: Array) -> int:
    """Return a plate's order of rotational symmetry, where only its faceting hides that."""
    points, triangles = shape.vertices, shape.triangles.astype(np.intp)
    size = float(np.linalg.norm(points - shape.origin, axis=1).max())
    offset = np.linalg.norm(np.cross(points.mean(axis=0) - shape.origin, axis))
    if len(points) > _MOST_CORNERS or offset > 0.1 * size or (twin := twins(triangles)) is None:
        return 1
    normals, sides = normals_of(points, triangles), np.flatnonzero(np.arange(len(twin)) < twin)
    one, other = normals[sides // 3], normals[twin[sides] // 3]
    sides = sides[(one * other).sum(axis=1) < np.linalg.norm(np.cross(one, other), axis=1)]
    ends = triangles.ravel()[sides], triangles.ravel()[twin[sides]]
    if len(np.union1d(*ends)) < len(points):  # its sharp edges are not all there is to it
        return 1
    starts, stops = points[ends[0]], points[ends[1]]

    def gaps(some: Array, count: int) -> Array:
        """From each point, once it is turned, to each edge."""
        copies = _round_about(np.pad(some, ((0, 0), (0, 1))), shape.origin, axis, count)
        return point_to_segment_3d(copies[len(some) : 2 * len(some), None, :3], starts, stops)

    batches = [points[first :: len(points) // 16 + 1] for first in range(len(points) // 16 + 1)]
    x, y, _ = ((points - shape.origin) @ basis(axis)).T
    far = (x + 1j * y)[np.hypot(x, y) > 0.5 * np.hypot(x, y).max()]
    for count in range(_MOST_ARMS, 1, -1):
        before, after = (np.sort((far * np.exp(1j * a)).real) for a in (1, 1 + math.tau / count))
        if np.abs(after - before).max(initial=0) <= shape.slack * size:
            return 1  # its vertices show it
        if all((gaps(some, count) <= _FACETS * size).any(axis=1).all() for some in batches):
            return count
    return 1


def _on_circles(rings: Index, angles: Array) -> NDArray[np.bool_]:
    """Which vertices belong to a ring that is a regular polygon of many sides."""
    counts = np.bincount(rings, minlength=len(rings))
    # Only if the n angles are evenly spread do n times them all agree, while they sum to nothing.
    agreement, bias = (
        np.hypot(*(np.bincount(rings, f(turned), len(rings)) for f in (np.cos, np.sin)))
        for turned in (angles * counts[rings], angles)
    )
    even = (agreement > math.cos(0.05) * counts) & (bias < 1e-3 * counts)
    return np.asarray((even & (counts >= ROUND))[rings])
