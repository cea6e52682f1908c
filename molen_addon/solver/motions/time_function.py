"""What the solver needs to know of the timing of a driver's law or a target's curve."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array

_MOST_STRIDES = 50_000  # that are taken one by one, where a function has no end


class SteadyState(NamedTuple):
    """From the time `start` on, a function repeats after `period`, or rests if that is 0."""

    start: Fraction
    period: Fraction


class TimeFunction(ABC):
    """Base class of drivers' laws and targets' curves: their period, drift and step size."""

    period: Fraction | None = None  # after which it repeats from time 0; 0 if it needs none
    drift: Fraction = Fraction(0)  # a steady rate, which is added to what repeats
    doubts: Sequence[str] = ()  # warnings that hold for a run of any length

    def warnings(self, duration: float) -> list[str]:
        """Say where, up to this time, the function may depart from what was declared."""
        return list(self.doubts)

    @property
    def steady_state(self) -> SteadyState | None:
        """When the transient is over, and what follows it. None if that is never, or not known."""
        return None if self.period is None else SteadyState(Fraction(0), self.period)

    @abstractmethod
    def stride_at(self, time: float) -> float:
        """Seconds: a step this long, forward from this time, cannot jump over any feature."""

    def stride_times(self, start: float, end: float) -> Array | None:
        """Rising times a stride apart at most, from `start` to `end`. None if they are too many."""
        times, steady = [start], self.steady_state
        transient = float(steady.start + steady.period) if steady else 0.0
        while times[-1] < end:
            if len(times) > _MOST_STRIDES and times[-1] > transient:
                return None
            times.append(min(end, times[-1] + max(self.stride_at(times[-1]), 1e-12 * end)))
        return np.array(times)


def rounded_up(seconds: float) -> Fraction:
    """Round a positive time up to two digits, for an end that is itself approximate."""
    unit = Fraction(10) ** (math.floor(math.log10(seconds)) - 1)
    return math.ceil(Fraction(seconds) / unit) * unit
