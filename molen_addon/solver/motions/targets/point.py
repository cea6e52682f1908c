"""A fixed location."""

from __future__ import annotations

from dataclasses import dataclass

from ....model.keys import REQUIRED, key
from ....model.values import Point, Position
from .base import Target, TargetContext
from .curve import Legs, ellipse


@dataclass(frozen=True)
class Fixed(Target, motion="point"):
    """A target with `motion = "point"`."""

    summary = "A fixed location"

    at: Point = key(Position(), "Where it stands, as [x, y] or [x, y, z].", REQUIRED)

    def path(self, setting: TargetContext) -> Legs:
        return ellipse(self.at)
