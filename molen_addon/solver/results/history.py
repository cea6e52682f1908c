"""The samples of a run. They are computed when first asked for, a whole group in one pass."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction

import numpy as np

from ...geometry.arrays import Array
from ...model.errors import InputError
from ..autodiff.calculus import Substitution
from ..autodiff.expr import Expr, Value, Variable, mask_of
from ..trajectory.base import Sampling
from .columns import Columns

MOST_SAMPLES = 100_000_000
_CELLS = 1 << 18  # numbers in a block of rows that is streamed to a file
_LEAST_ROWS = 1024  # in such a block, so that a wide table costs no more for each number


def sample_count(duration: Fraction, rate: Fraction) -> int:
    # A duration worked out in floats, such as 0.1 * 3, still includes its last sample.
    count = math.floor(duration * rate * (1 + Fraction(1, 10**14))) + 1
    if count > MOST_SAMPLES:
        raise InputError(
            f"{float(duration):g} s at {float(rate):g} Hz is over {MOST_SAMPLES:,} samples; lower"
            " the duration or the rate"
        )
    return count


class History(Mapping[str, Array]):
    """Maps each column's name to `count` samples of it, taken from time 0 at `rate` a second."""

    def __init__(self, columns: Columns, count: int, rate: Fraction) -> None:
        self.trajectory, self.units, self.count, self.rate = (
            columns.trajectory,
            columns.units,
            count,
            rate,
        )
        self._columns = columns
        self._arrays: dict[str, Array] = {}
        self._groups: dict[str, Mapping[str, Value]] = {}  # by their first columns
        self.backend = self.trajectory.plan.backend

    def __iter__(self) -> Iterator[str]:
        return iter(self.units)

    def __len__(self) -> int:
        return len(self.units)

    def __getitem__(self, name: str) -> Array:
        if name == "time" and name not in self._arrays:
            self._arrays[name] = self._times(0, self.count)
        elif name not in self._arrays:
            group = self._group_of(name)
            if isinstance(value := group[name], Expr):
                names, sampler = self._varying(group)
                self._arrays.update(zip(names, sampler(self._times(0, self.count)), strict=True))
            elif value == 0:
                self._arrays[name] = np.zeros(self.count)
            else:  # one block gets large pages from the system, and so far fewer page faults
                level = {k: v for k, v in group.items() if not isinstance(v, Expr) and v != 0}
                block = np.empty((len(level), self.count))
                for row, number in zip(block, level.values(), strict=True):
                    row.fill(number)
                self._arrays.update(zip(level, block, strict=True))
        return self._arrays[name]

    def _group_of(self, name: str) -> Mapping[str, Value]:
        """Return the formulas of a column's group, with the constant ones as plain numbers.

        A gear's speed, for example, is constant if its driver's is.
        """
        group = self._columns.group_of(name)
        if (first := next(iter(group))) not in self._groups:
            rates: dict[Variable, Value] = {}
            for index, u in enumerate(self.trajectory.plan.inputs[: len(self.trajectory.laws)]):
                if not u.mask & self.trajectory.unsteady:
                    speed = np.ravel(self.trajectory.drive(index, np.zeros(1))[1]).item()
                    rates |= {u.jet()[1]: speed, u.jet()[2]: 0.0}
            others = ~mask_of(*rates)
            names = [key for key, value in group.items() if not mask_of(value) & others]
            folded = zip(names, Substitution(rates)([group[key] for key in names]), strict=True)
            numbers = {key: value for key, value in folded if not isinstance(value, Expr)}
            self._groups[first] = group | numbers
        return self._groups[first]

    def _varying(self, group: Mapping[str, Value]) -> tuple[list[str], Sampling]:
        """Return the names of a group's varying columns, and their sampler.

        Arrays and streamed files share this sampler, since another tape could round differently.
        """
        names = [name for name, value in group.items() if isinstance(value, Expr)]
        return names, self.trajectory.sampler([group[name] for name in names])

    def _times(self, start: int, stop: int) -> Array:
        """Return the samples' times, each computed from its index so that no error builds up."""
        times = np.arange(start, stop, dtype=np.float64)
        if self.rate.denominator != 1:
            times *= float(self.rate.denominator)
        times /= float(self.rate.numerator)
        return times

    def blocks(self) -> Iterator[Array]:
        """Every column, some rows at a time, as (columns, rows). Each overwrites the one before."""
        step = max(_LEAST_ROWS, _CELLS // len(self) // _LEAST_ROWS * _LEAST_ROWS)
        # The padding keeps the numbers of one sample out of a single set of the processor's cache.
        block = np.empty((len(self), min(step, self.count) + 8))
        places = {name: place for place, name in enumerate(self)}
        for name in list(self)[1:]:
            if not isinstance(value := self._group_of(name)[name], Expr):
                block[places[name]] = value + 0.0
        samplers = [
            ([places[name] for name in names], sampler)
            for names, sampler in map(self._varying, self._groups.values())
            if names
        ]
        for start in range(0, self.count, step):
            times = self._times(start, min(start + step, self.count))
            rows = block[:, : len(times)]
            rows[0] = times
            for where, sampler in samplers:
                rows[where] = sampler(times)
            yield rows
