"""What closes a loop at a hub. Every row is a length; an angle counts as its arc at full size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...geometry.arrays import Array, basis, norm
from ..rig import Closure, Rig
from ..trace.algebra import Vector, dot, minus, normalized, plus, times
from ..trace.expr import Value, cos, sin
from .base import Constraint, Pose


def _half_tangent(across: Vector, along: Vector, actual: Vector) -> Value:
    """How far `actual` leans from `along`. Unlike a sine, this is not zero after half a turn."""
    return dot(across, actual) / (1 + dot(along, actual))


def _lean(rig: Rig, closure: Closure) -> list[Value]:
    """The two bodies' axes agree."""
    first, second, axis = (rig.direction(closure.reference, e) for e in basis(closure.hub.axis).T)
    actual = rig.direction(closure.body, closure.hub.axis)
    return [rig.skeleton.size * _half_tangent(side, axis, actual) for side in (first, second)]


def twist(rig: Rig, reference: str, body: str, axis: Array, angle: Value) -> Value:
    """Zero where `body` is turned by `angle` about the axis, as seen from `reference`."""
    sides = basis(axis).T[:2]
    first, second = (rig.direction(reference, side) for side in sides)
    along = plus(times(cos(angle), first), times(sin(angle), second))
    across = minus(times(cos(angle), second), times(sin(angle), first))
    return rig.skeleton.size * _half_tangent(across, along, rig.direction(body, sides[0]))


def _twist(rig: Rig, closure: Closure, angle: Value) -> Value:
    return twist(rig, closure.reference, closure.body, closure.hub.axis, angle)


def _shared_turn(rig: Rig, closure: Closure) -> Value | None:
    """The angle between two bodies that can only differ by a turn about some one axis."""
    axes = (rig.frames[body].attitude.axis for body in (closure.body, closure.reference))
    for axis in (*axes, closure.hub.axis):
        turn = None if axis is None else rig.planar_turn(closure.body, closure.reference, axis)
        if turn is not None:
            return turn
    return None


@dataclass(frozen=True)
class Coincide(Constraint):
    """Both bodies hold the hub at one point, but for a slider's travel; a pin's axes agree."""

    closure: Closure

    def residual(self, pose: Pose) -> Sequence[Value]:
        rig, hub = pose._rig, self.closure.hub
        reference, body = self.closure.reference, self.closure.body
        gap = minus(rig.point(body, hub.points[body]), rig.point(reference, hub.points[reference]))
        if hub.kind == "prismatic":
            return minus(gap, times(rig.moves[hub][body], rig.direction(reference, hub.axis)))
        if hub.kind == "revolute" and rig.planar_turn(body, reference, hub.axis) is None:
            return [*gap, *_lean(rig, self.closure)]
        return gap


@dataclass(frozen=True)
class Span(Constraint):
    """In place of `Coincide`, where `rod` merely joins two balls: they stay its length apart.

    Which way the rod then points is a block of its own (`aiming`), which nothing else waits for.
    """

    closure: Closure
    rod: str
    aiming: bool

    def residual(self, pose: Pose) -> Sequence[Value]:
        rig, hub, frame = pose._rig, self.closure.hub, pose._rig.frames[self.rod]
        other = self.closure.body if self.closure.reference == self.rod else self.closure.reference
        way, own = (
            minus(rig.point(other, hub.points[other]), frame.position),
            hub.points[self.rod] - frame.anchor,
        )
        length = norm(own)
        if not self.aiming:
            return [(dot(way, way) - length**2) * (0.5 / length)]
        *sides, along = (rig.direction(self.rod, e) for e in basis(own / length).T)
        return [length * _half_tangent(side, along, normalized(way)) for side in sides]


@dataclass(frozen=True)
class Align(Constraint):
    """A slider does not turn on its guide; a spatial pin turns by its own coordinate."""

    closure: Closure

    def residual(self, pose: Pose) -> Sequence[Value]:
        rig, closure, hub = pose._rig, self.closure, self.closure.hub
        if hub.kind == "prismatic":
            turn = _shared_turn(rig, closure)
            return [*_lean(rig, closure), _twist(rig, closure, 0.0)] if turn is None else [turn]
        if (
            hub.kind == "ball"
            or rig.planar_turn(closure.body, closure.reference, hub.axis) is not None
        ):
            return []
        return [_twist(rig, closure, rig.moves[hub][closure.body])]


@dataclass(frozen=True, eq=False)
class Swing(Constraint):
    """A body on a ball has a unit quaternion. If it is a rod, it does not spin about `idle`."""

    body: str
    idle: Array | None

    def residual(self, pose: Pose) -> Sequence[Value]:
        quaternion = pose._rig.frames[self.body].attitude.free
        rows = [0.5 * (dot(quaternion, quaternion) - 1)]
        if self.idle is not None:
            rows.append(dot(quaternion[1:], self.idle.tolist()))
        return times(pose._rig.skeleton.size, rows)
