"""A sine wave."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ....geometry.arrays import Array
from ....model.keys import REQUIRED, Precondition, key
from ....model.values import ANGLE, Number, Rate
from .base import DriverContext, Jet, Law, Motion
from .constant import Steady

_SWINGS = Precondition(lambda design, name, sine: sine.amplitude, "its `amplitude` is 0")
_UNCENTERED = Precondition(
    lambda design, name, sine: sine.center is None, "`center` and `phase` say where it starts"
)


class Wave(Law):
    """The law center + amplitude sin(2 pi t / period + phase)."""

    def __init__(self, center: float, amplitude: float, period: Fraction, phase: float) -> None:
        """The phase is in radians."""
        self.center, self.amplitude, self.phase = center, amplitude, phase
        self.period, self.stride = period, float(period) / 24
        self._frequency = math.tau / float(period)

    def sample(self, times: Array) -> Jet:
        angle = self._frequency * times + self.phase
        swing = self.amplitude * np.sin(angle)
        rate = self.amplitude * self._frequency * np.cos(angle)
        return self.center + swing, rate, -(self._frequency**2) * swing

    def turning_times(self, duration: float) -> Array:
        first = (math.pi / 2 - self.phase) % math.pi
        return np.array([first / self._frequency, (first + math.pi) / self._frequency])


@dataclass(frozen=True)
class Sine(Motion, motion="sine"):
    """A driver with `motion = "sine"`."""

    summary = "A sine wave"

    start: float | None = key(
        Number(), "Where the mechanism is moved to before time 0.", requires=(_UNCENTERED,)
    )
    amplitude: float = key(Number(), "How far it swings either way.", REQUIRED)
    period: Fraction = key(Rate("s", positive=True), "The time of one swing and back.", REQUIRED)
    phase: float = key(ANGLE, "The sine's argument at time 0.", 0.0, requires=(_SWINGS,))
    center: float | None = key(Number(), "The middle of the swing. Default: where it starts.")

    def law(self, setting: DriverContext) -> Law:
        center = setting.x0 if self.center is None else self.center
        if self.amplitude == 0:
            return Steady(center, Fraction(0))
        return Wave(center, self.amplitude, self.period, math.radians(self.phase))
