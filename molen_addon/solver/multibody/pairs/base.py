"""The base class of kinematic pairs, and the terms that loop-closure equations are made of.

Notation: R0 and R1 are the rotations of a closure's reference and body, and p0 and p1 the points
at which they hold the pair. a is the pair's axis, and u, v, a are an orthonormal basis. L is the
mechanism's size: a small angle times L is an arc, which compares with a gap.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from ....geometry.arrays import Array, basis
from ...autodiff.algebra import Vector, dot, minus, plus, times
from ...autodiff.expr import Value, cos, sin
from ..frames import Frame

CoordinateKind = Literal["angle", "travel", "quaternion"]
NewCoordinate = Callable[[CoordinateKind], Value]  # adds a joint coordinate, which starts at 0


@dataclass(frozen=True, eq=False)
class KinematicPair(ABC):
    """A joint, guide or axle between bodies. `points` says where each body holds it.

    A pair's *move* is one body's angle about the axis, or travel along it, relative to another.
    """

    name: str
    points: Mapping[str, Array]
    axis: Array

    noun: ClassVar[str] = "joint"  # what messages call it
    freedoms: ClassVar[int]  # the degrees of freedom that it leaves between two bodies
    turns: ClassVar[bool] = False  # its bodies turn about its axis, and keep that axis in common
    slides: ClassVar[bool] = False  # they slide along its axis
    swivels: ClassVar[bool] = False  # they turn about every direction, so its axis means nothing

    @property
    def label(self) -> str:
        return f"{self.noun} {self.name!r}"

    @property
    def only_turns(self) -> bool:
        return self.turns and not self.slides

    @property
    def only_slides(self) -> bool:
        return self.slides and not self.turns

    @abstractmethod
    def hang(self, body: str, locked: Frame, coordinate: NewCoordinate) -> tuple[Frame, Value]:
        """Return the frame and the move of a body that the kinematic tree hangs on this pair.

        `locked` is the frame that the body would have if the pair could not move.
        """

    @abstractmethod
    def closing_move(self, reference: Frame, body: Frame, coordinate: NewCoordinate) -> Value:
        """Return the move between two bodies that are both on the tree already."""

    @abstractmethod
    def placing_rows(self, closure: Closure) -> Sequence[Value]:
        """Return the loop-closure rows that put the pair in one place. x, y and z come first.

        Rows that must be solved together with those, as a pin's axes in space, may follow them.
        """

    @abstractmethod
    def turning_rows(self, closure: Closure) -> Sequence[Value]:
        """Return the other loop-closure rows, which fix the turn between the two bodies.

        A row that is linear in the coordinates is eliminated exactly.
        """


@dataclass(frozen=True, eq=False)
class Closure:
    """A cut joint: the tree does not hang `body` on `pair`, so equations must hold it there."""

    pair: KinematicPair
    reference: str
    body: str
    frames: tuple[Frame, Frame]  # of the reference, and of the body
    move: Value  # from `KinematicPair.closing_move`
    size: float  # L

    def gap(self) -> Vector:
        """Return p1 - p0."""
        (reference, body), points = self.frames, self.pair.points
        return minus(body.point(points[self.body]), reference.point(points[self.reference]))

    def lean(self) -> list[Value]:
        """Return L (R0 e . R1 a) / (1 + R0 a . R1 a) for e = u, v: zero where the axes agree."""
        reference, body = self.frames
        *sides, axis = (reference.direction(e) for e in basis(self.pair.axis).T)
        actual = body.direction(self.pair.axis)
        return [self.size * half_tangent(side, axis, actual) for side in sides]

    def twist(self, angle: Value) -> Value:
        """Return a row that is zero where the body is turned by `angle` about the pair's axis."""
        return self.size * twist(*self.frames, self.pair.axis, angle)

    def planar_turn(self, axis: Array) -> Value | None:
        """Return the angle between the bodies, if they can only differ by a turn about `axis`."""
        reference, body = self.frames
        return body.planar_turn(reference, axis)


def half_tangent(across: Vector, along: Vector, actual: Vector) -> Value:
    """Return tan(t / 2), where `actual` leans by t from `along` toward `across` (unit vectors).

    Unlike sin t, it has no false root at half a turn.
    """
    return dot(across, actual) / (1 + dot(along, actual))


def twist(reference: Frame, body: Frame, axis: Array, angle: Value) -> Value:
    """Return tan((t - angle) / 2), where `body` is turned by t about `axis` from `reference`."""
    sides = basis(axis).T[:2]
    first, second = (reference.direction(side) for side in sides)
    along = plus(times(cos(angle), first), times(sin(angle), second))
    across = minus(times(cos(angle), second), times(sin(angle), first))
    return half_tangent(across, along, body.direction(sides[0]))
