"""Lofting: treats a run of slabs as sections of one smooth shape, such as a cone or a helix."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...geometry.piece import Loop, Slab
from .forms import Index
from .paths import Points, complex_of


def runs_of(slabs: Sequence[Slab]) -> list[tuple[Slab, ...]]:
    """Group slabs into runs that touch and whose loops have equal counts of points or teeth."""
    runs: list[list[Slab]] = []
    for slab in slabs:
        run = next((run for run in runs if _continues(run[-1], slab)), None)
        if run is None:
            runs.append([slab])
        else:
            run.append(slab)
    return [tuple(run) for run in runs]


def _continues(below: Slab, above: Slab) -> bool:
    def build(slab: Slab) -> list[tuple[int, int]]:
        return [(loop.repeats, len(loop.points) if loop.repeats < 2 else 0) for loop in slab.loops]

    gap = abs(above.bottom - below.top)
    return build(below) == build(above) and gap < 1e-6 * (above.top - below.bottom)


class Loft:
    """Interpolates sections between slabs, in polar coordinates about `center`.

    Each slab stands for the section at its middle height.
    """

    def __init__(self, slabs: Sequence[Slab], center: complex) -> None:
        self.slabs, self.center = slabs, center
        self.middles = np.array([slab.bottom + slab.top for slab in slabs]) / 2
        self._pairs: dict[int, list[tuple[Points, Points]]] = {}

    def section(self, height: float) -> list[Loop]:
        """Return the loops of the section at a height, with the centre as origin."""
        step = int(np.clip(np.searchsorted(self.middles, height) - 1, 0, len(self.slabs) - 2))
        below, above = self.slabs[step : step + 2]
        if step not in self._pairs:
            self._pairs[step] = [
                _matched(complex_of(a.points) - self.center, complex_of(b.points) - self.center)
                for a, b in zip(below.loops, above.loops, strict=True)
            ]
        share = (height - self.middles[step]) / (self.middles[step + 1] - self.middles[step])
        loops = []
        for index, (a, b) in enumerate(self._pairs[step]):
            # The first loop goes on tapering to the ends; a hole that did so might break out.
            part = float(np.clip(share, 0, 1)) if index else share
            radii = np.maximum(np.abs(a) + part * (np.abs(b) - np.abs(a)), 0.02 * np.abs(a))
            points = radii * np.exp(1j * (np.angle(a) + part * np.angle(b * a.conj())))
            loops.append(
                Loop(np.column_stack([points.real, points.imag]), below.loops[index].repeats)
            )
        return loops


def _matched(a: Points, b: Points) -> tuple[Points, Points]:
    """Return two sectors with points repeated, so that they correspond one to one."""
    if len(a) == len(b):
        return a, b

    def normalized(points: Points) -> Points:
        radii, angles = np.abs(points), np.unwrap(np.angle(points))
        height = (radii - radii.min()) / (np.ptp(radii) or 1)
        return np.asarray(height + 1j * (angles - angles.min()) / np.ptp(angles))

    pairs = _warping(np.abs(normalized(a)[:, None] - normalized(b)).tolist())
    return a[pairs[:, 0]], b[pairs[:, 1]]


def _warping(costs: list[list[float]]) -> Index:
    """Return the cheapest path from corner to corner of a table (dynamic time warping)."""
    totals = {(-1, -1): 0.0}
    before: dict[tuple[int, int], tuple[int, int]] = {}
    for i, row in enumerate(costs):
        for j, cost in enumerate(row):
            choices = [each for each in ((i - 1, j - 1), (i - 1, j), (i, j - 1)) if each in totals]
            before[i, j] = min(choices, key=totals.__getitem__)
            totals[i, j] = totals[before[i, j]] + cost
    way = [(len(costs) - 1, len(costs[0]) - 1)]
    while way[-1] != (0, 0):
        way.append(before[way[-1]])
    return np.array(way[::-1])
