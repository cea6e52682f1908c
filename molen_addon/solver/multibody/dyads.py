"""Closed-form solutions of dyads: two equations in two unknowns, recognized from their form.

Two links that meet at a pin (an RRR dyad) give A (cos a, sin a) + B (cos b, sin b) + d = 0, where
the matrices A and B only turn and scale. A link that meets a slider (RRP) gives A (cos a, sin a) +
v s + d = 0. Both reduce to

    p cos a + q sin a = r

whose two roots are the dyad's two assembly modes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..autodiff.algebra import Vector, dot, plus, times
from ..autodiff.calculus import affine_form
from ..autodiff.expr import Expr, Value, Variable, cos, divide, is_zero, sin, sqrt

Pair = tuple[Vector, Vector]  # the columns that multiply a cosine and a sine


@dataclass(frozen=True, eq=False)
class Dyad:
    """The coefficients of a dyad's equations, in the unknowns `angle` (a) and `other` (b or s)."""

    angle: Variable
    other: Variable
    arm: Pair  # A
    mate: Pair | None  # B, if `other` is an angle
    guide: Vector  # v, if it is a travel
    rest: Vector  # d

    def _reduced(self) -> tuple[Value, Value, Value]:
        """Return p, q and r."""
        if self.mate is None:  # across the guide, the travel drops out
            across = (-self.guide[1], self.guide[0])
            return dot(across, self.arm[0]), dot(across, self.arm[1]), -dot(across, self.rest)
        lengths = dot(self.mate[0], self.mate[0]) - dot(self.arm[0], self.arm[0])
        r = 0.5 * (lengths - dot(self.rest, self.rest))  # the law of cosines
        return dot(self.rest, self.arm[0]), dot(self.rest, self.arm[1]), r

    def decides(self, tolerance: float) -> bool:
        """Return whether the equations determine the angle. The coefficients must be numbers.

        They do not if both links share their pivot.
        """
        p, q, _ = self._reduced()
        span = self.arm[0] if self.mate is not None else self.guide
        return math.hypot(p, q) > tolerance * math.hypot(*span)

    def opening(self) -> Value:
        """Return |det J| without solving: 0 where the dyad is singular, NaN if it cannot reach."""
        p, q, r = self._reduced()
        return sqrt(p * p + q * q - r * r)

    def side(self) -> Value:
        """Return a value whose sign says which assembly mode a pose is in."""
        p, q, _ = self._reduced()
        return p * sin(self.angle) - q * cos(self.angle)

    def solve(self, sign: Value) -> dict[Variable, Vector]:
        """Return (cos, sin) for each angle, or (travel,), in the assembly mode `sign`, 1 or -1.

        Out of reach, a traced result is NaN, and a numerical one points where the gap is least.
        """
        p, q, r = self._reduced()
        squared = p * p + q * q
        spare = squared - r * r
        if not isinstance(spare, Expr) and spare < 0:
            c, s = times(r / abs(r) / sqrt(squared), (p, q))
        else:
            h, inverse = sign * sqrt(spare), divide(1.0, squared)
            c, s = (p * r - q * h) * inverse, (q * r + p * h) * inverse
        gap = plus(plus(times(c, self.arm[0]), times(s, self.arm[1])), self.rest)
        columns = (self.guide,) if self.mate is None else self.mate
        scale = divide(-1.0, dot(columns[0], columns[0]))
        return {self.angle: (c, s), self.other: [dot(times(scale, e), gap) for e in columns]}


def _columns(rows: Sequence[Value], *atoms: Value) -> list[Vector] | None:
    """Return the rows' coefficients on each atom, then their remainder; None if not linear."""
    nodes = [atom for atom in atoms if isinstance(atom, Expr)]
    forms = [affine_form(row, nodes) for row in rows]
    if None in forms:
        return None
    return [[form.get(atom, 0.0) for form in forms if form is not None] for atom in (*nodes, None)]


def _only_turns(first: Vector, second: Vector) -> bool:
    """Return whether the 2 x 2 matrix of these columns is a scaled rotation or reflection."""
    return not all(map(is_zero, first)) and any(
        is_zero(first[0] - sign * second[1]) and is_zero(first[1] + sign * second[0])
        for sign in (1, -1)
    )


def recognize(rows: Sequence[Value], unknowns: Sequence[Variable]) -> Dyad | None:
    """Return the dyad that these rows form in these unknowns, or None if they form none."""
    if len(rows) != 2 or len(unknowns) != 2:
        return None
    a, b = unknowns
    if columns := _columns(rows, cos(a), sin(a), cos(b), sin(b)):
        ca, sa, cb, sb, rest = columns
        if _only_turns(ca, sa) and _only_turns(cb, sb):
            return Dyad(a, b, (ca, sa), (cb, sb), (), rest)
    for angle, travel in ((a, b), (b, a)):
        if columns := _columns(rows, cos(angle), sin(angle), travel):
            ca, sa, guide, rest = columns
            return Dyad(angle, travel, (ca, sa), None, guide, rest)
    return None
