"""Which gears may make a train, and how its pinions and wheels pair up.

A set is the teeth of a train's pinions, or of its wheels, in rising order. Arrays of sets have the
shape (stages, sets).
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

Sets = NDArray[np.int16]
Mask = NDArray[np.bool_]
Stages = tuple[tuple[int, int], ...]


def unevenness(stages: Stages) -> Fraction:
    """The sum of r + 1/r. For a given product of the ratios r, it is least when all are equal."""
    return sum((Fraction(p * p + w * w, p * w) for p, w in stages), Fraction())


@dataclass(frozen=True)
class Rules:
    """The gears that a train may use, and the conditions that it must meet.

    `coaxial` asks for one sum of teeth in every stage, and `hunting` for coprime mates.
    """

    stock: Mapping[int, int]  # how many gears there are, by their teeth
    stages: int
    coaxial: bool
    hunting: bool

    @cached_property
    def _supply(self) -> NDArray[np.int8]:
        supply = np.zeros(max(self.stock) + 1, np.int8)
        supply[list(self.stock)] = [min(each, 2 * self.stages) for each in self.stock.values()]
        return supply

    @cached_property
    def sizes(self) -> Sets:
        return np.array(sorted(self.stock), np.int16)

    def mates(self, total: int) -> Sets:
        """The pinions that can make a stage of `total` teeth."""
        found = self.sizes[np.isin(total - self.sizes, self.sizes)]
        return found[np.gcd(found, total) == 1] if self.hunting else found

    def lacks_mates(self) -> bool:
        """Return whether hunting is impossible: each stage needs a gear without the factor p."""
        return self.hunting and any(
            sum(supply for teeth, supply in self.stock.items() if teeth % factor) < self.stages
            for factor in (2, 3, 5, 7)
        )

    def count_sets(self) -> int:
        """The coefficient of x^stages in the product, over the sizes, of 1 + x + ... + x^supply."""
        ways = [1] + [0] * self.stages
        for supply in self.stock.values():
            ways = [sum(ways[max(0, n - supply) : n + 1]) for n in range(len(ways))]
        return ways[-1]

    def sets_of(self, sizes: Sets) -> Sets:
        """Every set that the stock allows of these sizes, which are in rising order."""
        sets = sizes[None]
        for _ in range(self.stages - 1):
            # A size goes before each set that starts no lower, unless that has used it up.
            lead = (sets == sets[0]).sum(axis=0)
            room = lead < self._supply[sets[0]]
            heads, tails = [], []
            for size in sizes:
                low, high = np.searchsorted(sets[0], np.array([size, size + 1], np.int16))
                tails += [sets[:, low:high][:, room[low:high]], sets[:, high:]]
                heads.append(tails[-2].shape[1] + tails[-1].shape[1])
            sets = np.vstack([np.repeat(sizes, heads), np.hstack(tails)])
        return sets

    def admitted(self, pinions: Sets, wheels: Sets) -> tuple[Sets, Sets]:
        """Those pairs of sets that can be made into a train."""
        tests = [self._one_sum] if self.coaxial else []
        tests += [self._in_stock] if min(self.stock.values()) < 2 * self.stages else []
        tests += [self._can_hunt] if self.hunting else []
        for test in tests:
            passed = np.flatnonzero(test(pinions, wheels))
            pinions, wheels = pinions[:, passed], wheels[:, passed]
        return pinions, wheels

    def _one_sum(self, pinions: Sets, wheels: Sets) -> Mask:
        """Test for equal sums, which must pair the smallest pinion with the largest wheel, etc."""
        sums = pinions + wheels[::-1]
        return np.asarray((sums == sums[0]).all(axis=0))

    def _in_stock(self, pinions: Sets, wheels: Sets) -> Mask:
        gears = np.vstack([pinions, wheels])
        enough = [
            (gears == gear).sum(axis=0, dtype=np.int8) <= self._supply[gear] for gear in gears
        ]
        return np.asarray(np.all(enough, axis=0))

    def _can_hunt(self, pinions: Sets, wheels: Sets) -> Mask:
        if self.coaxial:
            return np.asarray((np.gcd(pinions, wheels[::-1]) == 1).all(axis=0))
        # For each choice of wheels, as bits: whether the pinions so far can hunt with just those.
        reached = {0: np.ones(pinions.shape[1], np.bool_)}
        for pinion in pinions:
            coprime, before, reached = np.gcd(pinion, wheels) == 1, reached, {}
            for taken, possible in before.items():
                for wheel in range(self.stages):
                    if (more := taken | 1 << wheel) != taken:
                        reached[more] = reached.get(more, False) | (possible & coprime[wheel])
        return reached.popitem()[1]

    def paired(self, pinions: list[int], wheels: list[int]) -> Stages:
        """The most even train of two admitted sets, with its stages in order of their wheels."""

        def train(mates: list[int] | tuple[int, ...]) -> Stages:
            return tuple((p, w) for w, p in sorted(zip(mates, pinions, strict=True)))

        if self.coaxial:
            return train(wheels[::-1])
        if not self.hunting:
            return train(wheels)  # by the rearrangement inequality
        trains = (
            train(mates)
            for mates in set(permutations(wheels))
            if all(math.gcd(*stage) == 1 for stage in zip(pinions, mates, strict=True))
        )
        return min(trains, key=lambda each: (unevenness(each), each))
