"""Keyed motion: a cubic Hermite spline through a table of times and values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ....geometry.arrays import Array
from ....model.keys import REQUIRED, key
from ....model.values import SMALLEST, Flag, ListOf, Number, Rate
from ..time_function import SteadyState
from .base import DriverContext, Jet, Law, Motion
from .constant import Steady
from .timetable import Timetable


def _slopes(widths: Array, chords: Array) -> Array:
    """Return the slope at the start of each interval, taking the last as before the first.

    It is the weighted harmonic mean of the chords on either side, or 0 where they disagree. That
    keeps each cubic monotone (Fritsch and Butland, 1984).
    """
    before, after = np.roll(chords, 1), chords
    left, right = 2 * widths + np.roll(widths, 1), widths + 2 * np.roll(widths, 1)
    slopes, agree = np.zeros(len(chords)), before * after > 0
    np.divide((left + right) * before * after, left * after + right * before, slopes, where=agree)
    return slopes


def cubics(widths: Array, rises: Array, speeds: Array | None, loop: bool) -> Array:
    """(3, stretches): the factors of t, t^2 and t^3, with t the time since a stretch began."""
    chords = rises / widths
    if speeds is None:
        first = _slopes(widths, chords)
        first[0] *= loop  # played once, it leaves and arrives at rest
        last = np.roll(first, -1)
    else:
        first, last = speeds[:-1], speeds[1:]
    square, cube = (3 * chords - 2 * first - last) / widths, (first + last - 2 * chords)
    return np.array([first, square, cube / widths**2])


def table_faults(
    times: Sequence[Fraction], columns: Mapping[str, Sized | None]
) -> Iterator[tuple[str, str]]:
    for name, column in columns.items():
        if column is not None and len(column) != len(times):
            yield name, f"there are {len(column)} {name} for {len(times)} times; give one for each"
    for earlier, later in pairwise(times):
        if later - earlier < SMALLEST:
            yield "times", f"{float(later):g} follows {float(earlier):g}; the times must rise"
            break


def _overshoots(widths: Array, factors: Array) -> tuple[NDArray[np.intp], Array]:
    """Where a cubic turns back between two keys: the stretches, and the times since they began."""
    b, c, d = factors
    with np.errstate(all="ignore"):
        q = -(c + np.copysign(np.sqrt(c * c - 3 * b * d), c))
        roots = np.array([q / (3 * d), b / q])
    inside = (roots > 1e-9 * widths) & (roots < (1 - 1e-9) * widths)
    return np.nonzero(inside)[1], roots[inside]


class Spline(Law):
    """The law through keys: a cubic Hermite spline, which is monotone unless given `speeds`."""

    def __init__(
        self,
        times: Sequence[Fraction],
        values: Sequence[Fraction],
        loop: bool,
        speeds: Sequence[float] | None = None,
    ) -> None:
        widths = np.array([float(b - a) for a, b in pairwise(times)])
        rises = np.array([float(b - a) for a, b in pairwise(values)])
        factors = cubics(widths, rises, None if speeds is None else np.array(speeds), loop)
        self._cubics = np.array([[float(v) for v in values[:-1]], *factors])
        self._turns = np.array([float(time) for time in times])
        if speeds is not None:
            stretches, since = _overshoots(widths, factors)
            self._turns = np.sort(np.append(self._turns, self._turns[stretches] + since))
        elif loop:
            self._turns = self._turns[:-1][factors[0] == 0]
        self._gain = float(values[-1] - values[0]) if loop else 0.0  # in a lap
        self.stride = float(widths.min()) / 4
        self._end = times[-1]
        self._widths = widths if loop else np.concatenate([[0], widths, [np.inf]])
        if loop:
            self.period = times[-1] - times[0]
            self.drift = (values[-1] - values[0]) / self.period
            self._timetable = Timetable(times[:-1], self.period)
        else:
            self._cubics = np.pad(self._cubics, ((0, 0), (1, 1)))
            self._cubics[0, [0, -1]] = float(values[0]), float(values[-1])
            self._timetable = Timetable([times[0], *times])

    @property
    def steady_state(self) -> SteadyState | None:
        return super().steady_state or SteadyState(self._end, Fraction(0))

    def stride_times(self, start: float, end: float) -> Array:
        """Every key, and the quarters between."""
        keys, period = self._timetable.starts, float(self.period or 0)
        if period:
            laps = np.arange((start - keys[0]) // period, (end - keys[0]) // period + 2)
            keys = (period * laps[:, None] + keys).ravel()
        times = np.unique(np.interp(np.arange(4 * len(keys) - 3) / 4, np.arange(len(keys)), keys))
        return np.concatenate([[start], times[(times > start) & (times < end)], [end]])

    def sample(self, times: Array) -> Jet:
        laps, stretch, t = self._timetable.locate(times)
        a, b, c, d = self._cubics.take(np.atleast_1d(stretch), axis=1)
        d = d * t
        return a + t * (b + t * (c + d)) + laps * self._gain, b + t * (2 * c + 3 * d), 2 * c + 6 * d

    def stride_at(self, time: float) -> float:
        """A quarter of the stretch, but hardly past its end. After the last key nothing comes."""
        _, stretch, since = self._timetable.locate(np.array([max(time, 0.0)]))
        width = float(self._widths[stretch].item())
        left = width - float(since[0])  # before the first key, `since` is negative
        return max(self.stride, min(width / 4, left) if width else left)

    def turning_times(self, duration: float) -> Array:
        if not self.period:
            return self._turns
        period = float(self.period)
        rests = np.unique(self._turns % period)
        laps = int(duration / period) + 1 if self.drift and len(rests) else 1
        # Each lap reaches a little farther than the one before. Of very many, the last tell all.
        chosen = np.arange(laps) if laps <= 1000 else np.array([0, laps - 3, laps - 2, laps - 1.0])
        times: Array = period * chosen[:, None] + rests
        return times.ravel()


@dataclass(frozen=True)
class Keys(Motion, motion="keys"):
    """A driver with `motion = "keys"`."""

    summary = "A smooth curve through a table of times and values"

    times: tuple[Fraction, ...] = key(
        ListOf(Rate("s", least=0)), "When each key is reached, rising.", REQUIRED
    )
    values: tuple[Fraction, ...] = key(ListOf(Rate()), "The angle or travel at each.", REQUIRED)
    speeds: tuple[float, ...] | None = key(
        ListOf(Number()), "The speed at each. Default: such that it never overshoots a key."
    )
    loop: bool = key(Flag(), "It repeats, each time from where it ended.", False)
    wait: bool = key(
        Flag(),
        "At a dead point or a limit the part waits for the keys to come back, and does not jam.",
        False,
        excludes=("loop",),
    )

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from table_faults(self.times, {"values": self.values, "speeds": self.speeds})
        if self.start is not None:
            yield "start", "keys start at the first of their `values`; leave this out"

    def law(self, setting: DriverContext) -> Law:
        if len(self.values) == 1 or (len(set(self.values)) == 1 and not any(self.speeds or ())):
            return Steady(float(self.values[0]), Fraction(0))
        return Spline(self.times, self.values, self.loop, self.speeds)
