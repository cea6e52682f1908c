"""Collision shapes: pieces simplified to prisms, for asking how near points come to them.

A wheel counts as the ring that it sweeps as it turns.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..geometry.arrays import Array, cross, norm, parallel, vector
from ..geometry.distance import point_to_edges
from ..geometry.forms import members_of
from ..geometry.outlines import Points, disc
from ..geometry.piece import Piece, Slab
from ..model.names import owner_of
from ..model.parts.shapes import Ball, Disc, Dome, Shaft
from ..solver.trajectory.poses import PoseSampler


@dataclass(frozen=True, eq=False)
class CollisionPrism:
    """An extruded polygon, or an extruded ring if `ring` gives the inner and outer radius."""

    matrix: Array  # (4, 4), from its own coordinates to the assembled pose
    bottom: float
    top: float
    starts: Points
    ends: Points
    ring: tuple[float, float] | None = None

    @cached_property
    def box(self) -> Array:
        """The bounding box in the prism's own coordinates, (2, 3)."""
        x, y = self.starts.real, self.starts.imag
        return np.array([[x.min(), y.min(), self.bottom], [x.max(), y.max(), self.top]])

    def placed(self, points: Array) -> Array:
        placed: Array = points @ self.matrix[:3, :3].T + self.matrix[:3, 3]
        return placed

    def corners(self) -> Array:
        """Its corners in the assembled pose, (n, 3)."""
        x, y = self.starts.real, self.starts.imag
        levels = [np.column_stack([x, y, np.full(len(x), z)]) for z in (self.bottom, self.top)]
        return self.placed(np.concatenate(levels))

    def across(self, points: Points) -> Array:
        """Return the signed distance of points (n,) from the cross-section; negative inside."""
        if self.ring:
            inner, outer = self.ring
            radii = np.abs(points)
            return vector(np.maximum(radii - outer, inner - radii if inner else -np.inf))
        gaps = point_to_edges(points, self.starts, self.ends)
        return np.where(self.encloses(points), -gaps, gaps)

    def encloses(self, points: Points) -> NDArray[np.bool_]:
        """Return which points (n,) lie in the cross-section, by the even-odd rule."""
        if self.ring:
            return self.across(points) < 0
        inside = np.empty(len(points), dtype=bool)
        size = max(1, 100_000 // len(self.starts))
        for first in range(0, len(points), size):
            batch = slice(first, first + size)
            some = points[batch]
            level = some.imag[:, None]
            point, edge = np.nonzero((self.starts.imag > level) != (self.ends.imag > level))
            a, b = self.starts[edge] - some[point], self.ends[edge] - some[point]
            crossed = point[((a.conj() * b).imag > 0) == (b.imag > 0)]
            inside[batch] = np.bincount(crossed, minlength=len(some)) % 2 == 1
        return inside

    def within(self, points: Array, margins: Array) -> NDArray[np.bool_]:
        """Return which points (n, 3), in the prism's coordinates, are within their margins of it.

        A negative margin is a depth. The prism's edges count as square, not rounded by the margin.
        """
        within = in_box(points, self.box, margins)
        near = np.flatnonzero(within)
        flat, margins = points[near, 0] + 1j * points[near, 1], margins[near]
        inside = self.encloses(flat)
        unsure = np.flatnonzero(inside == (margins < 0))
        inside[unsure] = self.across(flat[unsure]) < margins[unsure]
        within[near] = inside
        return within


def in_box(points: Array, box: Array, margins: Array) -> NDArray[np.bool_]:
    inside = np.ones(len(points), dtype=bool)
    for values, low, high in zip(points.T, *box, strict=True):
        inside &= (values > low - margins) & (values < high + margins)
    return inside


@dataclass(frozen=True, eq=False)
class CollisionShape:
    """The space that a piece takes up. It moves with `body`: for a free wheel, its carrier."""

    piece: Piece
    body: str
    blocks: tuple[CollisionPrism, ...]

    @property
    def rotation(self) -> Array:
        """The axes of its oriented bounding box, as columns."""
        return self.blocks[0].matrix[:3, :3]

    @cached_property
    def corners(self) -> Array:
        """The corners of its oriented bounding box, (8, 3), in the assembled pose."""
        origin, rotation = self.blocks[0].matrix[:3, 3], self.rotation
        local = (np.concatenate([block.corners() for block in self.blocks]) - origin) @ rotation
        limits = np.array([local.min(axis=0), local.max(axis=0)]).T
        corners: Array = np.array(list(itertools.product(*limits))) @ rotation.T + origin
        return corners

    def within(self, points: Array, margins: Array) -> NDArray[np.bool_]:
        """Return which points (n, 3), in the assembled pose, are within their margins of it."""
        own = self.corners @ self.rotation
        near = np.flatnonzero(in_box(points @ self.rotation, own[[0, -1]], margins))
        within = np.zeros(len(points), dtype=bool)
        for block in self.blocks if len(near) else ():
            local = (points[near] - block.matrix[:3, 3]) @ block.matrix[:3, :3]
            within[near] |= block.within(local, margins[near])
        return within

    @cached_property
    def beads(self) -> tuple[Array, float]:
        """A row of equal bounding spheres that covers it: their centres (n, 3), and radius."""
        edges = self.corners[[4, 2, 1]] - self.corners[0]
        lengths = np.linalg.norm(edges, axis=1)
        thin, wide, long = np.sort(lengths)
        count = min(int(2 * long / wide), 64)
        shares = (np.arange(count)[:, None] + 0.5) / count - 0.5
        centres = self.corners.mean(axis=0) + shares * edges[lengths.argmax()]
        return centres, norm([thin, wide, long / count]) / 2


def collision_shape_of(poses: PoseSampler, piece: Piece) -> CollisionShape:
    """Return a piece's collision shape. Wheels and round shapes become rings."""
    wheels = poses.assembly.gearing.wheels
    wheel = wheels.get(owner_of(piece.name)) if piece.role in ("gear", "pulley") else None
    shape = poses.assembly.design.shapes.get(owner_of(piece.name))
    round_ = wheel is not None and not wheel.slides
    round_ |= isinstance(shape, Shaft | Disc | Dome | Ball) and shape.copies == 1
    blocks = []
    for member in members_of(piece):
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = member.rotation, member.origin
        blocks += [_block(matrix, slab, round_) for slab in member.slabs]
    # A free wheel only spins on its carrier, which leaves its ring where it is.
    spins = round_ and piece.body in wheels and on_own_axle(poses, piece)
    return CollisionShape(piece, wheels[piece.body].carrier if spins else piece.body, tuple(blocks))


def on_own_axle(poses: PoseSampler, piece: Piece) -> bool:
    """Whether a piece's Z lies on the axle of the wheel or link that it moves with."""
    assembly = poses.assembly
    if wheel := assembly.gearing.wheels.get(piece.body):
        at, axis = wheel.center, wheel.axis
    elif link := assembly.design.links.get(piece.body):
        at, axis = assembly.pivots[link.joints[0]].at, assembly.pivots[link.joints[0]].axis
    else:
        return False
    apart = piece.origin - at
    aside = norm(cross(apart, axis))
    return bool(parallel(piece.rotation[:, 2], axis)) and aside <= 1e-5 * (
        assembly.size + norm(apart)
    )


def _block(matrix: Array, slab: Slab, round_: bool) -> CollisionPrism:
    """Return a slab as a prism or, if `round_`, as the ring that it sweeps about its Z."""
    polygons = [loop.whole() @ np.array([1, 1j]) for loop in slab.loops]
    starts = np.concatenate(polygons)
    ends = np.concatenate([np.roll(polygon, -1) for polygon in polygons])
    block = CollisionPrism(matrix, slab.bottom, slab.top, starts, ends)
    if not round_:
        return block
    inner = max(float(block.across(np.zeros(1, dtype=np.complex128))[0]), 0.0)
    outer = float(np.abs(starts).max())
    circles = [disc(0, radius, 72) for radius in (outer, inner) if radius]
    ends = np.concatenate([np.roll(points, -1) for points in circles])
    return CollisionPrism(
        matrix, slab.bottom, slab.top, np.concatenate(circles), ends, (inner, outer)
    )
