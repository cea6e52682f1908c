"""The pose of one rigid body as traced formulas: its attitude, and where one of its points is."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ...geometry.arrays import Array, parallel
from ...model.keys import GROUND
from ..autodiff import algebra
from ..autodiff.algebra import IDENTITY, Matrix, Vector
from ..autodiff.expr import Value, cos, is_zero, sin


@dataclass(frozen=True, eq=False)
class Attitude:
    """A rotation: that of `base`, then `angle` about `axis`; with no base, the quaternion `free`.

    `body` is the body whose pair introduced the rotation. Bodies that slide on it share it.
    """

    body: str
    base: Attitude | None = None
    axis: Array | None = None
    angle: Value = 0.0
    free: Vector = (1.0, 0.0, 0.0, 0.0)

    @cached_property
    def matrix(self) -> Matrix:
        if self.base is None or self.axis is None:
            return IDENTITY if self.body == GROUND else algebra.quaternion_matrix(self.free)
        return algebra.compose(self.base.matrix, algebra.rotation(self.axis.tolist(), self.angle))

    @cached_property
    def quaternion(self) -> Vector:
        if self.base is None or self.axis is None:
            return self.free
        turn = [cos(0.5 * self.angle), *algebra.times(sin(0.5 * self.angle), self.axis.tolist())]
        return algebra.quaternion_product(self.base.quaternion, turn)

    def about(self, axis: Array) -> tuple[Attitude, Value]:
        """Return the same rotation as a base and an angle about the given axis."""
        if self.base is not None and self.axis is not None and (sign := parallel(self.axis, axis)):
            return self.base, sign * self.angle
        return self, 0.0


@dataclass(frozen=True, eq=False)
class Frame:
    """A body's pose: its attitude, and the `position` of its point `anchor`."""

    attitude: Attitude
    anchor: Array  # in the body's own coordinates
    position: Vector

    def direction(self, direction: Array) -> Vector:
        """Return where a vector, given in the body's own coordinates, now points."""
        return algebra.apply(self.attitude.matrix, direction.tolist())

    def point(self, at: Array) -> Vector:
        """Return where a point, given in the body's own coordinates, now is."""
        offset = at - self.anchor
        if all(map(is_zero, offset.tolist())):
            return self.position
        return algebra.plus(self.position, self.direction(offset))

    def planar_turn(self, reference: Frame, axis: Array) -> Value | None:
        """Return the angle from `reference`, if the two can only differ by a turn about `axis`."""
        base, angle = self.attitude.about(axis)
        other_base, other_angle = reference.attitude.about(axis)
        return angle - other_angle if base is other_base else None
