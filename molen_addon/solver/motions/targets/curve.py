"""A target's position as a piecewise function of time. Lengths are in the file's units."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ....geometry.arrays import Array, vector
from ..drivers.timetable import Timetable
from ..time_function import SteadyState, TimeFunction

_STILL = (0.0, 0.0, 0.0)


class TargetCurve(TimeFunction):
    """A point as a function of time, from 0 on."""

    @abstractmethod
    def sample(self, times: Array) -> Array:
        """Positions, velocities and accelerations, (3, xyz, n). At a corner, the later side's."""


@dataclass(eq=False)
class Legs(TargetCurve):
    """A curve in pieces, or legs, each base + slope t + cosine cos(w t) + sine sin(w t).

    t is the time since the leg began. Lines, ellipses and eased moves all have this form, and a
    spline adds `bends`. A spring's response to it is exact.
    """

    timetable: Timetable  # starts at 0
    terms: Array  # (4, xyz, legs): base, slope, cosine and sine
    frequencies: Array  # (legs,): w, in radians a second
    bends: Array | None = None  # (2, xyz, legs): the factors of t^2 and t^3

    def __post_init__(self) -> None:
        table, base = self.timetable, self.terms[0]
        bent = self.bends is not None and self.bends.any()
        if not bent and not self.terms[1:].any() and (base == base[:, :1]).all():
            self.period = Fraction(0)
        else:
            self.period = table.period
        self._lengths = np.diff(table.starts, append=float(table.period or np.inf))

    @property
    def steady_state(self) -> SteadyState | None:
        """Played once, it ends as its last leg begins, if that is a rest."""
        last = self.terms[1:, :, -1].any() or (self.bends is not None and self.bends[..., -1].any())
        if self.period is not None or last:
            return super().steady_state
        return SteadyState(self.timetable.last_start, Fraction(0))

    def stride_at(self, time: float) -> float:
        """Return a step that resolves this leg and goes at most halfway into the next."""
        _, legs, since = self.timetable.locate(np.array([time]))
        leg = int(np.atleast_1d(legs)[0])
        ahead = self._lengths[leg] - since[0] + self._lengths[(leg + 1) % len(self._lengths)] / 2
        frequency = self.frequencies[leg]
        if self.bends is not None:
            ahead = min(ahead, self._lengths[leg] / 4)
        return float(min(ahead, np.pi / 12 / frequency if frequency else np.inf))

    def sample(self, times: Array) -> Array:
        return self.along(*self.timetable.locate(times)[1:])

    def along(self, legs: NDArray[np.intp] | int, since: Array) -> Array:
        """Return what `sample` does, given each sample's leg and the time since that began."""
        legs = np.atleast_1d(legs)
        base, slope = self.terms[:2].take(legs, axis=2)
        jets = np.zeros((3, 3, len(since)))
        jets[0], jets[1] = base + slope * since, slope
        if self.bends is not None:
            square, cube = self.bends.take(legs, axis=2)
            cube = cube * since
            jets[0] += since**2 * (square + cube)
            jets[1] += since * (2 * square + 3 * cube)
            jets[2] += 2 * square + 6 * cube
        if self.frequencies.any():
            cosine, sine = self.terms[2:].take(legs, axis=2)
            w = self.frequencies[legs]
            cos, sin = np.cos(w * since), np.sin(w * since)
            wave = cosine * cos + sine * sin
            jets[0] += wave
            jets[1] += w * (sine * cos - cosine * sin)
            jets[2] -= w**2 * wave
        return jets


def ellipse(
    center: ArrayLike,
    first: ArrayLike = _STILL,
    second: ArrayLike = _STILL,
    period: Fraction | None = None,
) -> Legs:
    """Return an ellipse from `center + first` toward `center + second`, once round a period."""
    terms = np.array([vector(term) for term in (center, _STILL, first, second)])[..., None]
    frequency = 2 * np.pi / float(period) if period else 0.0
    return Legs(Timetable([Fraction(0)], period), terms, np.array([frequency]))
