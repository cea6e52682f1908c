"""The revolute pair: a pin or an axle."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...autodiff.expr import Value
from ..frames import Attitude, Frame
from .base import Closure, KinematicPair, NewCoordinate


class RevolutePair(KinematicPair):
    """The bodies share a point and an axis, and differ by an angle q about that axis.

    Its loop-closure equations, in the notation of `base`:

        p1 - p0 = 0
        R1 a = R0 a                          (two rows)
        R1 u = R0 (u cos q + v sin q)        (one row, which decides q)

    Where the tree already keeps the axes parallel, as in any planar linkage, only the first is
    needed, and q is the difference of the bodies' angles.
    """

    freedoms = 1
    turns = True

    def hang(self, body: str, locked: Frame, coordinate: NewCoordinate) -> tuple[Frame, Value]:
        base, before = locked.attitude.about(self.axis)
        angle = coordinate("angle")
        return replace(locked, attitude=Attitude(body, base, self.axis, angle)), angle - before

    def closing_move(self, reference: Frame, body: Frame, coordinate: NewCoordinate) -> Value:
        turn = body.planar_turn(reference, self.axis)
        return coordinate("angle") if turn is None else turn

    def placing_rows(self, closure: Closure) -> Sequence[Value]:
        gap = closure.gap()
        return [*gap, *closure.lean()] if closure.planar_turn(self.axis) is None else gap

    def turning_rows(self, closure: Closure) -> Sequence[Value]:
        return [closure.twist(closure.move)] if closure.planar_turn(self.axis) is None else []
