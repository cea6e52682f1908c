"""Min-max decimation: the extremes in each time slice of a run, for a plot of bounded size."""

from __future__ import annotations

import math
from collections.abc import Generator

import numpy as np

from ..geometry.arrays import Array
from ..solver.trajectory.base import Sampling
from ..solver.trajectory.extremes import search
from ..solver.trajectory.poses import PoseSampler
from ..solver.trajectory.time_grid import jittered, time_grid

SLICES = 400
BATCH = 1024  # samples between two pauses
_MOST_ON_GRID = 200 * BATCH
_SUMMITS = 24  # of each row, upward and downward


class Envelope:
    """The least and the greatest sample of each row, in each slice from `start` to `end`.

    `times` and `values` have the shape (2, rows, slices): the least, then the greatest.
    """

    def __init__(self, start: float, end: float, rows: int) -> None:
        self.start, self.end = start, end
        self.times = np.zeros((2, rows, SLICES))
        self.values = np.stack([np.full((rows, SLICES), bound) for bound in (np.inf, -np.inf)])

    def take(self, sample: Sampling, times: Array) -> Array:
        """Sample at these times, note what is extreme, and return the samples."""
        times = np.clip(times, self.start, self.end)
        shares = (times - self.start) / (self.end - self.start)
        slices = np.minimum(shares * SLICES, SLICES - 1).astype(np.intp)
        met, counts = np.unique(slices, return_counts=True)
        firsts, samples = np.cumsum(counts) - counts, sample(times)
        for row, values in enumerate(samples):
            for side, sign in enumerate((1, -1)):
                best = np.lexsort((sign * values, slices))[firsts]  # NaN sorts last
                better = sign * values[best] < sign * self.values[side, row, met]
                self.values[side, row, met[better]] = values[best[better]]
                self.times[side, row, met[better]] = times[best[better]]
        return samples

    def summits(self) -> Array:
        """The times of each row's highest peaks and deepest troughs."""
        heights = self.values * np.array([-1, 1])[:, None, None]
        beside = np.pad(heights, ((0, 0), (0, 0), (1, 1)), constant_values=-np.inf)
        peaks = (heights > beside[..., :-2]) & (heights >= beside[..., 2:])
        order = np.argsort(np.where(peaks, -heights, np.inf), axis=2)[..., :_SUMMITS]
        times: Array = np.take_along_axis(self.times, order, 2)
        return np.asarray(np.unique(times[np.take_along_axis(peaks, order, 2)]))

    def line(self, row: int) -> tuple[Array, Array]:
        """Times and values, all of them true samples, through which to draw one row."""
        known = np.isfinite(self.values[:, row])
        times, first = np.unique(self.times[:, row][known], return_index=True)
        return times, self.values[:, row][known][first]


def find_envelope(
    poses: PoseSampler, sample: Sampling, rows: int, start: float, end: float
) -> Generator[None, None, Envelope]:
    """Find the envelope of `sample` from `start` to `end`, as the generator's return value.

    It yields after each batch of samples, so that a caller can keep its window responsive.
    """
    found, period = Envelope(start, end, rows), poses.period or math.inf
    if end - start <= 4 * period:
        last = end if poses.period else min(end, poses.duration)
        grid = time_grid(poses.trajectory, start, last, 4, 3 * SLICES, _MOST_ON_GRID)
        for _ in search(grid, lambda times: found.take(sample, times), BATCH):
            yield
        times = np.array([end])
    else:  # each slice gets the peaks of one period
        lap = yield from find_envelope(poses, sample, rows, 0.0, period)
        laps = np.unique(np.ceil(np.linspace(start - period, end, 2 * SLICES) / period))
        peaks = (np.maximum(laps, 0)[:, None] * period + lap.summits()).ravel()
        times = np.append(peaks, jittered(start, end, 3 * SLICES))
    for first in range(0, len(times), BATCH):
        found.take(sample, times[first : first + BATCH])
        yield
    return found
