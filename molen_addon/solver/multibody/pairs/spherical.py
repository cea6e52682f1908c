"""The spherical pair, or ball joint, and the equations of the bodies that hang on one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....geometry.arrays import Array, basis, norm
from ...autodiff.algebra import dot, minus, normalized, times
from ...autodiff.expr import Value
from ..frames import Attitude, Frame
from .base import Closure, KinematicPair, NewCoordinate, half_tangent


class SphericalPair(KinematicPair):
    """The bodies share a point, and turn freely about it.

    A body that hangs on it has four coordinates, a quaternion, which `quaternion_rows` constrains.
    Its loop-closure equation, in the notation of `base`, is p1 - p0 = 0.
    """

    freedoms = 3
    swivels = True

    def hang(self, body: str, locked: Frame, coordinate: NewCoordinate) -> tuple[Frame, Value]:
        w, x, y, z = (coordinate("quaternion") for _ in range(4))
        return replace(locked, attitude=Attitude(body, free=(1 + w, x, y, z))), 0.0

    def closing_move(self, reference: Frame, body: Frame, coordinate: NewCoordinate) -> Value:
        return 0.0

    def placing_rows(self, closure: Closure) -> Sequence[Value]:
        return closure.gap()

    def turning_rows(self, closure: Closure) -> Sequence[Value]:
        return []


def quaternion_rows(attitude: Attitude, idle: Array | None, size: float) -> Sequence[Value]:
    """Return the row (|q|^2 - 1) / 2, times `size`, that keeps a body's quaternion q a unit.

    A rod that could spin about the direction `idle` to no effect gets a second row, which forbids
    that: (qx, qy, qz) . idle.
    """
    quaternion = attitude.free
    rows = [0.5 * (dot(quaternion, quaternion) - 1)]
    if idle is not None:
        rows.append(dot(quaternion[1:], idle.tolist()))
    return times(size, rows)


def rod_rows(closure: Closure, rod: str) -> Iterator[Sequence[Value]]:
    """Yield the two groups of rows that replace p1 - p0 = 0, where `rod` merely joins two balls.

    With d the vector between the balls and l the rod's length, the first is (|d|^2 - l^2) / 2l.
    The second aims the rod along d. It is a block of its own, which nothing else waits for.
    """
    frames = dict(zip((closure.reference, closure.body), closure.frames, strict=True))
    frame, points = frames.pop(rod), closure.pair.points
    ((other, other_frame),) = frames.items()
    way, own = minus(other_frame.point(points[other]), frame.position), points[rod] - frame.anchor
    length = norm(own)
    yield [(dot(way, way) - length**2) * (0.5 / length)]
    *sides, along = (frame.direction(e) for e in basis(own / length).T)
    yield [length * half_tangent(side, along, normalized(way)) for side in sides]
