"""The prismatic pair: a slider on a straight guide."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...autodiff.algebra import minus, plus, times
from ...autodiff.expr import Value
from ..frames import Frame
from .base import Closure, KinematicPair, NewCoordinate


class PrismaticPair(KinematicPair):
    """The bodies keep one attitude, and differ by a travel s along the axis.

    `points` lists the guide, then the slider. Its loop-closure equations, in the notation of
    `base`:

        p1 - p0 - s R0 a = 0
        R1 a = R0 a,  R1 u = R0 u            (three rows)

    Where the bodies can only differ by a turn about some one axis, as in any planar linkage, the
    second line is one linear row: their angles are equal.
    """

    noun = "guide"
    freedoms = 1
    slides = True

    def hang(self, body: str, locked: Frame, coordinate: NewCoordinate) -> tuple[Frame, Value]:
        travel = coordinate("travel")
        shift = times(travel, locked.direction(self.axis))
        return replace(locked, position=plus(locked.position, shift)), travel

    def closing_move(self, reference: Frame, body: Frame, coordinate: NewCoordinate) -> Value:
        return coordinate("travel")

    def placing_rows(self, closure: Closure) -> Sequence[Value]:
        return minus(closure.gap(), times(closure.move, closure.frames[0].direction(self.axis)))

    def turning_rows(self, closure: Closure) -> Sequence[Value]:
        reference, body = closure.frames
        for axis in (body.attitude.axis, reference.attitude.axis, self.axis):
            if axis is not None and (turn := closure.planar_turn(axis)) is not None:
                return [turn]
        return [*closure.lean(), closure.twist(0.0)]
