"""A step, then a rest, again and again: a clock's tick, or an indexing table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ....geometry.arrays import Array
from ....model.keys import REQUIRED, key
from ....model.values import Rate
from .base import DriverContext, Jet, Law, Motion
from .constant import Steady
from .timetable import Timetable


class Ticks(Law):
    """The law that moves by `step` in `rise` seconds, once every `period`."""

    def __init__(self, x0: float, step: Fraction, period: Fraction, rise: Fraction) -> None:
        self.period, self.drift, self.stride = period, step / period, float(rise) / 8
        self._x0, self._step = x0, float(step)
        self._period, self._rise = float(period), float(rise)
        self._timetable = Timetable([Fraction(0)], period)

    def sample(self, times: Array) -> Jet:
        """10 s^3 - 15 s^4 + 6 s^5, which starts and ends with neither speed nor acceleration."""
        laps, _, since = self._timetable.locate(times)
        s = np.clip(since / self._rise, 0.0, 1.0)
        bell, speed = s * (1 - s), self._step / self._rise
        value = self._x0 + self._step * (laps + s * s * s * (10 + s * (6 * s - 15)))
        return value, 30 * speed * bell * bell, 60 * speed / self._rise * bell * (1 - 2 * s)

    def stride_at(self, time: float) -> float:
        since = time % self._period
        return max(self.stride, self._period - since if since >= self._rise else 0.0)

    def turning_times(self, duration: float) -> Array:
        return np.zeros(0)


@dataclass(frozen=True)
class Steps(Motion, motion="steps"):
    """A driver with `motion = "steps"`."""

    summary = "A step, then a rest, again and again: a clock's tick, or an indexing table"

    step: Fraction = key(Rate(), "How far each step goes, in degrees or lengths.", REQUIRED)
    period: Fraction = key(Rate("s", positive=True), "From one step to the next.", Fraction(1))
    rise: Fraction | None = key(
        Rate("s", positive=True), "How long a step takes. Default: a fifth of the period."
    )

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.rise is not None and self.rise > self.period:
            message = "a step must end before the next begins; give at most the period"
            yield "rise", f"{message}, {float(self.period):g} s"

    def law(self, setting: DriverContext) -> Law:
        if not self.step:
            return Steady(setting.x0, Fraction(0))
        return Ticks(setting.x0, self.step, self.period, self.rise or self.period / 5)
