"""The least and greatest values of a motion, wherever they fall between the samples of a run.

A grid that resolves the motion brackets every local extreme. Each bracket that could still hold the
global one is then subdivided, which needs no derivative, and so finds corners and jumps too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ..autodiff.expr import Value
from .base import Sampling, Trajectory
from .time_grid import TimeGrid, time_grid

Rows = NDArray[np.intp]

_DENSITY, _FEWEST, _MOST = 8, 512, 1 << 18  # samples: for a stride, and in all
_BATCH = 16384
_MOST_PEAKS = 128  # of one value, either way. Each round of subdivision keeps the better half.
_FAN = np.array([-3, -2, -1, 1, 2, 3]) / 4  # where a round samples, in half-widths of a bracket
_ROUNDS = 18  # a bracket shrinks fourfold in each
_PRECISION = 1e-11  # of a value's size


@dataclass(frozen=True, eq=False)
class Extremes:
    """For each value: its least and its greatest, and times at which it has them."""

    least: Array
    greatest: Array
    least_at: Array
    greatest_at: Array


@dataclass(eq=False)
class Peaks:
    """Bracketed local maxima of some rows of values, each row times its sign, 1 or -1."""

    rows: Rows
    signs: Array
    times: Array  # (3, peaks): the bracket's start, its best sample, and its end
    heights: Array  # (3, peaks): the signed values there

    @classmethod
    def among(cls, times: Array, values: Array) -> Peaks:
        """Find the local extremes of `values` (rows, n). An end sample has one neighbour only."""
        found, last = [], len(times) - 1
        rises = np.diff(values, axis=1)
        for sign, up in ((1.0, rises > 0), (-1.0, rises < 0)):
            top = np.ones(values.shape, bool)
            top[:, 1:] = up
            top[:, :-1] &= ~up
            rows, places = np.divmod(np.flatnonzero(top), len(times))
            around = np.clip(places + np.array([[-1], [0], [1]]), 0, last)
            signs = np.full(len(rows), sign)
            found.append(cls(rows, signs, times[around], sign * values[rows, around]))
        return cls.joined(found)

    @classmethod
    def joined(cls, parts: Sequence[Peaks]) -> Peaks:
        return cls(
            *(np.concatenate([getattr(p, f.name) for p in parts], axis=-1) for f in fields(cls))
        )

    def only(self, chosen: Rows | NDArray[np.bool_]) -> Peaks:
        return Peaks(*(getattr(self, each.name)[..., chosen] for each in fields(self)))

    @property
    def contests(self) -> Rows:
        """An index for each peak's row and sign: 2 row for a minimum, 2 row + 1 for a maximum."""
        return 2 * self.rows + (self.signs > 0)

    def highest(self, count: int) -> Peaks:
        """Keep the `count` highest peaks of each row and sign, by `contests`, highest first."""
        order = np.lexsort((-self.heights[1], self.contests))
        contests = self.contests[order]
        return self.only(order[np.arange(len(order)) - np.searchsorted(contests, contests) < count])


def climb(peaks: Peaks, evaluate: Callable[[Rows, Array, Array], Array]) -> Iterator[Peaks]:
    """Narrow the brackets, and yield the peaks that are left after each round.

    `evaluate` takes rows (k,), times (m, k) and each row's best value so far, by which an angle
    can be unwrapped. It gives each row's values at its times.
    """
    for done in range(_ROUNDS):
        peaks = peaks.highest(max(4, _MOST_PEAKS >> done))
        contests, heights = peaks.contests, peaks.heights
        # Between its samples, a peak rises above the best by less than it falls to the worst.
        drop = heights[1] - heights.min(axis=0)
        best = heights[1, np.searchsorted(contests, contests)]
        hopeful = ~(heights[1] + 2 * drop < best)
        steep = (drop > _PRECISION * np.abs(best))[hopeful]
        # One sample at the top of a level stretch says nothing of what lies between samples.
        peaks, active = peaks.only(hopeful), np.flatnonzero(steep | (done == 0))
        if not len(active):
            break
        (start, middle, end), old = peaks.times[:, active], peaks.heights[:, active]
        new = middle + _FAN[:, None] * np.where(_FAN[:, None] < 0, middle - start, end - middle)
        signs = peaks.signs[active]
        found = signs * evaluate(peaks.rows[active], new, signs * old[1])
        times = np.vstack([start, new[:3], middle, new[3:], end])
        heights = np.vstack([old[0], found[:3], old[1], found[3:], old[2]])
        top = 1 + np.argmax(np.nan_to_num(heights[1:-1], nan=-np.inf), axis=0)
        top = np.where(heights[top, np.arange(len(top))] > old[1], top, 4)
        around = top + np.array([[-1], [0], [1]])
        peaks.times[:, active] = np.take_along_axis(times, around, 0)
        peaks.heights[:, active] = np.take_along_axis(heights, around, 0)
        yield peaks
    yield peaks


def extremes_of(peaks: Peaks, rows: int) -> Extremes:
    best = peaks.highest(1)
    values, times = np.full((2, 2 * rows), np.nan)
    values[best.contests], times[best.contests] = best.signs * best.heights[1], best.times[1]
    return Extremes(values[::2], values[1::2], times[::2], times[1::2])


def search(grid: TimeGrid, sample: Sampling, batch: int = _BATCH) -> Iterator[Peaks]:
    """Yield the peaks found so far after each batch of samples. The last hold the extremes."""
    peaks: list[Peaks] = []
    for first in range(0, max(len(grid.times) - 1, 1), batch):
        times = grid.times[max(first - 1, 0) : first + batch + 1]
        found = Peaks.among(times, sample(times))
        # Batches overlap, so a peak on this batch's edge is left to the neighbouring batch.
        inner = (found.times[1] > times[0]) | (first == 0)
        inner &= (found.times[1] < times[-1]) | (times[-1] == grid.times[-1])
        peaks = [Peaks.joined([*peaks, found.only(inner)]).highest(_MOST_PEAKS)]
        yield peaks[0]
    middles, reach = peaks[0].times[1], grid.resolution
    np.clip(peaks[0].times, middles - reach, middles + reach, out=peaks[0].times)

    def evaluate(rows: Rows, times: Array, _: Array) -> Array:
        values: Array = sample(times.ravel()).reshape(-1, *times.shape)
        return values[rows, :, np.arange(len(rows))].T

    yield from climb(peaks[0], evaluate)


def find_extremes(trajectory: Trajectory, values: Sequence[Value], duration: float) -> Extremes:
    """Return the extremes of reduced values from time 0 to `duration`.

    The trajectory must have been followed that far.
    """
    sample, spans = trajectory.sampler(values), [(0.0, duration)]
    # What repeats but for a steady drift has its extremes in the first period or the last.
    if (
        duration > 4 * (trajectory.drivers_period() or 0)
        and 0 < 2 * (trajectory.period or 0) < duration
    ):
        period = float(trajectory.period or 0)
        spans = [(0.0, period), (duration - period, duration)]
    found = []
    for start, end in spans:
        *_, last = search(time_grid(trajectory, start, end, _DENSITY, _FEWEST, _MOST), sample)
        found.append(last)
    return extremes_of(Peaks.joined(found), len(values))


def root_mean_squares(trajectory: Trajectory, values: Sequence[Value], duration: float) -> Array:
    """Return the root mean square of each value from time 0 to `duration`.

    Two-point Gauss-Legendre quadrature is used, as its nodes never fall on a corner of the grid.
    """
    sample = trajectory.sampler(values)
    edges = time_grid(trajectory, 0.0, duration, 4 * _DENSITY, 8 * _FEWEST, _MOST).times
    if len(edges) == 1:
        return np.asarray(np.abs(sample(edges)[:, 0]))
    total = np.zeros(len(values))
    for first in range(0, len(edges) - 1, _BATCH):
        some = edges[first : first + _BATCH + 1]
        for share in (0.5 - 12**-0.5, 0.5 + 12**-0.5):
            total += sample(some[:-1] + share * np.diff(some)) ** 2 @ np.diff(some)
    return np.asarray(np.sqrt(total / (2 * duration)))
