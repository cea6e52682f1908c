"""Meshes and belts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...autodiff.expr import Value
from ..placed_wheels import RatioConstraint
from .base import Constraint, Pose


@dataclass(frozen=True)
class Roll(Constraint):
    """z1 a1 = z2 a2, both angles seen from the body that holds the two axles.

    That body may itself move, so planetaries and differentials need nothing more. The factors are
    whole numbers, which floats hold exactly.
    """

    tie: RatioConstraint

    def residual(self, pose: Pose) -> Sequence[Value]:
        _, (first, second) = pose._tree.common_view((self.tie.first, self.tie.second))
        return [self.tie.ratio.denominator * second - self.tie.ratio.numerator * first]
