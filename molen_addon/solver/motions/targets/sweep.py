"""To and fro along a line, slowing to rest at each end as a cosine does."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

from ....geometry.arrays import vector
from ....model.keys import REQUIRED, key
from ....model.values import Point, Position, Rate
from .base import Target, TargetContext
from .curve import Legs, ellipse


@dataclass(frozen=True)
class LineSweep(Target, motion="sweep"):
    """A target with `motion = "sweep"`."""

    summary = "To and fro along a line, slowing to rest at each end"

    from_: Point = key(Position(), "The end where it starts.", REQUIRED)
    to: Point = key(Position(), "The other end.", REQUIRED)
    period: Fraction = key(Rate("s", positive=True), "The time there and back.", REQUIRED)

    def path(self, setting: TargetContext) -> Legs:
        near, far = vector(self.from_), vector(self.to)
        return ellipse((near + far) / 2, (near - far) / 2, period=self.period)
