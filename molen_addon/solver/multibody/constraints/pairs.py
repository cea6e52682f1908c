"""What closes a loop at a hub. Every row is a length; an angle counts as its arc at full size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ....geometry.arrays import Array, basis, norm
from ...autodiff.algebra import Vector, dot, minus, normalized, plus, times
from ...autodiff.expr import Value, cos, sin
from ..kinematic_tree import Closure, KinematicTree
from .base import Constraint, Pose


def _half_tangent(across: Vector, along: Vector, actual: Vector) -> Value:
    """How far `actual` leans from `along`. Unlike a sine, this is not zero after half a turn."""
    return dot(across, actual) / (1 + dot(along, actual))


def _lean(tree: KinematicTree, closure: Closure) -> list[Value]:
    """The two bodies' axes agree."""
    first, second, axis = (tree.direction(closure.reference, e) for e in basis(closure.pair.axis).T)
    actual = tree.direction(closure.body, closure.pair.axis)
    return [tree.body_graph.size * _half_tangent(side, axis, actual) for side in (first, second)]


def twist(tree: KinematicTree, reference: str, body: str, axis: Array, angle: Value) -> Value:
    """Zero where `body` is turned by `angle` about the axis, as seen from `reference`."""
    sides = basis(axis).T[:2]
    first, second = (tree.direction(reference, side) for side in sides)
    along = plus(times(cos(angle), first), times(sin(angle), second))
    across = minus(times(cos(angle), second), times(sin(angle), first))
    return tree.body_graph.size * _half_tangent(across, along, tree.direction(body, sides[0]))


def _twist(tree: KinematicTree, closure: Closure, angle: Value) -> Value:
    return twist(tree, closure.reference, closure.body, closure.pair.axis, angle)


def _shared_turn(tree: KinematicTree, closure: Closure) -> Value | None:
    """The angle between two bodies that can only differ by a turn about some one axis."""
    axes = (tree.frames[body].attitude.axis for body in (closure.body, closure.reference))
    for axis in (*axes, closure.pair.axis):
        turn = None if axis is None else tree.planar_turn(closure.body, closure.reference, axis)
        if turn is not None:
            return turn
    return None


@dataclass(frozen=True)
class Coincide(Constraint):
    """Both bodies hold the hub at one point, but for a slider's travel; a pin's axes agree."""

    closure: Closure

    def residual(self, pose: Pose) -> Sequence[Value]:
        tree, pair = pose._tree, self.closure.pair
        reference, body = self.closure.reference, self.closure.body
        gap = minus(
            tree.point(body, pair.points[body]), tree.point(reference, pair.points[reference])
        )
        if pair.kind == "prismatic":
            return minus(gap, times(tree.moves[pair][body], tree.direction(reference, pair.axis)))
        if pair.kind == "revolute" and tree.planar_turn(body, reference, pair.axis) is None:
            return [*gap, *_lean(tree, self.closure)]
        return gap


@dataclass(frozen=True)
class FixedDistance(Constraint):
    """In place of `Coincide`, where `rod` merely joins two balls: they stay its length apart.

    Which way the rod then points is a block of its own (`aiming`), which nothing else waits for.
    """

    closure: Closure
    rod: str
    aiming: bool

    def residual(self, pose: Pose) -> Sequence[Value]:
        tree, pair, frame = pose._tree, self.closure.pair, pose._tree.frames[self.rod]
        other = self.closure.body if self.closure.reference == self.rod else self.closure.reference
        way, own = (
            minus(tree.point(other, pair.points[other]), frame.position),
            pair.points[self.rod] - frame.anchor,
        )
        length = norm(own)
        if not self.aiming:
            return [(dot(way, way) - length**2) * (0.5 / length)]
        *sides, along = (tree.direction(self.rod, e) for e in basis(own / length).T)
        return [length * _half_tangent(side, along, normalized(way)) for side in sides]


@dataclass(frozen=True)
class Align(Constraint):
    """A slider does not turn on its guide; a spatial pin turns by its own coordinate."""

    closure: Closure

    def residual(self, pose: Pose) -> Sequence[Value]:
        tree, closure, pair = pose._tree, self.closure, self.closure.pair
        if pair.kind == "prismatic":
            turn = _shared_turn(tree, closure)
            return [*_lean(tree, closure), _twist(tree, closure, 0.0)] if turn is None else [turn]
        if (
            pair.kind == "ball"
            or tree.planar_turn(closure.body, closure.reference, pair.axis) is not None
        ):
            return []
        return [_twist(tree, closure, tree.moves[pair][closure.body])]


@dataclass(frozen=True, eq=False)
class NoTwist(Constraint):
    """A body on a ball has a unit quaternion. If it is a rod, it does not spin about `idle`."""

    body: str
    idle: Array | None

    def residual(self, pose: Pose) -> Sequence[Value]:
        quaternion = pose._tree.frames[self.body].attitude.free
        rows = [0.5 * (dot(quaternion, quaternion) - 1)]
        if self.idle is not None:
            rows.append(dot(quaternion[1:], self.idle.tolist()))
        return times(pose._tree.body_graph.size, rows)
