"""Round an ellipse, parallel to the XY plane."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

from ....model.keys import REQUIRED, key
from ....model.values import Number, Point, Position, Rate
from .base import Target, TargetContext
from .curve import Legs, ellipse

_HALF_AXIS = Number("length", least=0)


@dataclass(frozen=True)
class Orbit(Target, motion="orbit"):
    """A target with `motion = "orbit"`."""

    summary = "Round an ellipse, parallel to the XY plane"

    center: Point = key(Position(), "The middle of the ellipse.", REQUIRED)
    radius: float = key(_HALF_AXIS, "Its half-axis along X.", REQUIRED)
    height: float | None = key(_HALF_AXIS, "Its half-axis along Y. Default: the radius.")
    period: Fraction = key(Rate("s", positive=True), "The time of one round.", REQUIRED)

    def path(self, setting: TargetContext) -> Legs:
        height = self.radius if self.height is None else self.height
        return ellipse(self.center, (self.radius, 0, 0), (0, height, 0), self.period)
