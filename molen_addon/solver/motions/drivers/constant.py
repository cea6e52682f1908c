"""Constant speed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ....geometry.arrays import Array
from ....model.errors import InputError
from ....model.keys import key
from ....model.values import Rate
from .base import DriverContext, Jet, Law, Motion


class Steady(Law):
    """The law x0 + speed t."""

    period = Fraction(0)

    def __init__(self, x0: float, speed: Fraction) -> None:
        self.x0, self.drift, self._speed = x0, speed, float(speed)

    def sample(self, times: Array) -> Jet:
        return self.x0 + self._speed * times, self._speed, 0.0

    def turning_times(self, duration: float) -> Array:
        return np.zeros(0)


@dataclass(frozen=True)
class Constant(Motion, motion="constant"):
    """A driver with `motion = "constant"`."""

    summary = "Constant speed"

    rpm: Fraction | None = key(Rate("rpm"), "Turns a minute.")
    speed: Fraction | None = key(Rate(), "Degrees or lengths a second.", excludes=("rpm",))

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.rpm is None and self.speed is None:
            yield "", "give `rpm`, `speed` or another `motion`"

    def law(self, setting: DriverContext) -> Law:
        if self.rpm is not None and setting.slides:
            message = f"{setting.name!r} slides; give `speed`, in lengths a second"
            raise InputError(f"drivers.{setting.name}.rpm: {message}", [setting.name])
        return Steady(setting.x0, self.speed or 6 * (self.rpm or Fraction(0)))
