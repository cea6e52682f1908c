"""Finds which leg (piece) of a piecewise function a time falls in."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ....geometry.arrays import Array

# A sample's time and a leg's start are both rounded. Within this share they are one instant, so
# that a sample on a corner gets the later side in every lap.
_ROUNDING = 4 * np.finfo(float).eps


class Timetable:
    """Legs that begin at the rising `starts`. With a `period` they come round again, before and
    after; without, the first and the last have no end."""

    def __init__(self, starts: Sequence[Fraction], period: Fraction | None = None) -> None:
        self.starts: Array = np.array([float(start) for start in starts])
        self.last_start, self.period = starts[-1], period

    def locate(self, times: Array) -> tuple[Array | float, NDArray[np.intp] | int, Array]:
        """For each time: the whole laps before it, its leg, and the time since that leg began."""
        first = self.starts[0]
        slack = _ROUNDING * (np.abs(times) + abs(first))
        laps: Array | float = 0.0
        if self.period:
            laps = np.floor((times - first + slack) / float(self.period))
            times = times - laps * float(self.period)
        if len(self.starts) == 1:
            return laps, 0, times - first
        legs = np.searchsorted(self.starts[1:], times + slack, side="right")
        return laps, legs, times - self.starts[legs]
