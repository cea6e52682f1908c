"""The best trains, by branch and bound. Floats only rule out; exact fractions decide the order.

Pinions and wheels are drawn from one table of sets, sorted by product. For each product of
pinions, two cursors walk away from the ideal product of wheels, so the error along each only
grows. A cursor is dropped once it cannot beat the last train kept, and when none is left, no
better train exists.
"""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...model.errors import InputError
from .rules import Mask, Rules, Sets, Stages, unevenness

MOST_SETS = 4_000_000  # admits four stages of 8 to 100 teeth
MOST_TRIALS = 30_000_000  # some seconds
MOST_PRODUCT = 10**14  # neighbouring products must differ by far more than a float's rounding
_ROUNDING = 1e-15  # above the relative error of the few operations that give a train's error
_BATCH = 200_000  # trains that are tried at once
_FEW_COAXIAL = 500_000  # up to here it is quicker to try every train whose sums agree
_SMALLER = "use fewer stages, or fewer sizes of gear"

Whole = NDArray[np.int64]


def ratio_of(stages: Stages) -> Fraction:
    return math.prod((Fraction(wheel, pinion) for pinion, wheel in stages), start=Fraction(1))


def best_trains(wanted: Fraction, rules: Rules, count: int) -> list[Stages]:
    """Return the best `count` trains: by error, then fewest teeth, evenness and lowest numbers."""
    if rules.lacks_mates():
        return []
    if (sets := rules.count_sets()) > MOST_SETS:
        raise InputError(
            f"this search is too large: {len(rules.stock):,} sizes of gear in {rules.stages} stages"
            f" make {sets:,} sets of wheels, and the most is {MOST_SETS:,}; {_SMALLER}"
        )
    if max(rules.stock) ** rules.stages > MOST_PRODUCT:
        raise InputError(
            f"this search is too large: {rules.stages} stages of up to {max(rules.stock)} teeth"
            f" multiply to over {MOST_PRODUCT:.0e}; use fewer stages, or smaller gears"
        )
    ranking = _Ranking(wanted, rules, count)
    if rules.coaxial and (totals := _few_totals(rules)) is not None:
        for total in totals:
            pinions = rules.sets_of(rules.mates(total))
            ranking.offer(pinions, total - pinions[::-1])
    else:
        _walk(_Table(rules.sets_of(rules.sizes)), ranking)
    return [entry[-1] for entry in ranking.kept]


def _few_totals(rules: Rules) -> list[int] | None:
    """The sums of teeth that a stage can have, unless they make too many trains to list."""
    present = np.bincount(rules.sizes)
    pairs = np.convolve(present, present)
    trains = sum(math.comb(each + rules.stages - 1, rules.stages) for each in pairs.tolist())
    if trains > _FEW_COAXIAL:
        return None
    return [total for total in np.flatnonzero(pairs).tolist() if len(rules.mates(total))]


class _Ranking:
    """The best trains so far."""

    def __init__(self, wanted: Fraction, rules: Rules, count: int) -> None:
        self.wanted, self.rules, self.count = wanted, rules, count
        self.kept: list[tuple[Fraction, int, Fraction, Stages]] = []

    def errors(self, below: Whole, above: Whole) -> Array:
        return np.asarray(np.abs(above / below - float(self.wanted)))

    def hopeful(self, below: Whole, above: Whole, teeth: Whole) -> Mask:
        """False where trains with these products, and no fewer teeth, cannot earn a place."""
        if len(self.kept) < self.count:
            return np.ones(len(below), np.bool_)
        error, most_teeth = self.kept[-1][:2]
        bound = float(error) + _ROUNDING * float(self.wanted + error)
        hope: Mask = self.errors(below, above) <= bound
        larger = np.flatnonzero(hope & (teeth > most_teeth))
        for tie in {self.wanted - error, self.wanted + error}:
            top, bottom = tie.as_integer_ratio()
            if 0 < top <= MOST_PRODUCT and bottom <= MOST_PRODUCT:
                (a, a_rest), (b, b_rest) = divmod(above[larger], top), divmod(below[larger], bottom)
                hope[larger[(a == b) & (a_rest == 0) & (b_rest == 0)]] = False
        return hope

    def offer(self, pinions: Sets, wheels: Sets) -> None:
        pinions, wheels = self.rules.admitted(pinions, wheels)
        below, above = pinions.prod(axis=0, dtype=np.int64), wheels.prod(axis=0, dtype=np.int64)
        teeth = (pinions + wheels).sum(axis=0, dtype=np.int64)
        queue = np.flatnonzero(self.hopeful(below, above, teeth))
        queue = queue[np.lexsort((teeth[queue], self.errors(below[queue], above[queue])))]
        while len(queue):
            for at in queue[: self.count]:
                stages = self.rules.paired(pinions[:, at].tolist(), wheels[:, at].tolist())
                error = abs(ratio_of(stages) - self.wanted)
                self.kept.append((error, int(teeth[at]), unevenness(stages), stages))
            self.kept = sorted(self.kept)[: self.count]
            queue = queue[self.count :]
            queue = queue[self.hopeful(below[queue], above[queue], teeth[queue])]


class _Table:
    """Sets in groups of one product, in rising order of it."""

    def __init__(self, sets: Sets) -> None:
        products = sets.prod(axis=0, dtype=np.int64)
        order = np.argsort(products)
        self.sets, products = sets.take(order, axis=1), products[order]
        self.starts = np.flatnonzero(np.diff(products, prepend=0))
        self.products = products[self.starts]
        self.sizes = np.diff(self.starts, append=len(products))
        self.fewest_teeth = np.minimum.reduceat(self.sets.sum(axis=0, dtype=np.int64), self.starts)

    def crossed(self, first: Whole, second: Whole) -> tuple[Sets, Sets]:
        """Each set of a first group with each set of the matching second one."""
        counts = self.sizes[first] * self.sizes[second]
        within = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        a, b = np.divmod(within, np.repeat(self.sizes[second], counts))
        return (
            self.sets.take(np.repeat(self.starts[first], counts) + a, axis=1),
            self.sets.take(np.repeat(self.starts[second], counts) + b, axis=1),
        )


def _walk(table: _Table, ranking: _Ranking) -> None:
    products, fewest = table.products, table.fewest_teeth
    ideal = np.searchsorted(products.astype(float), products * float(ranking.wanted))
    # A cursor is a group of pinions, a group of wheels, and the way that the latter moves.
    pinions = np.tile(np.arange(len(products)), 2)
    wheels, steps = np.concatenate([ideal - 1, ideal]), np.repeat([-1, 1], len(products))
    breadth, trials = 256, 0
    while True:
        live = np.flatnonzero((wheels >= 0) & (wheels < len(products)))
        p, w = pinions[live], wheels[live]
        live = live[ranking.hopeful(products[p], products[w], fewest[p] + fewest[w])]
        if not len(live):
            return
        pinions, wheels, steps = pinions[live], wheels[live], steps[live]
        errors = ranking.errors(products[pinions], products[wheels])
        breadth = min(4 * breadth, len(errors))
        # Any choice is right. Among equal errors, small trains first tighten the bound soonest.
        nearest = np.flatnonzero(errors <= np.partition(errors, breadth - 1)[breadth - 1])
        teeth = fewest[pinions[nearest]] + fewest[wheels[nearest]]
        chosen = nearest[np.lexsort((teeth, errors[nearest]))[:breadth]]
        work = (table.sizes[pinions[chosen]] * table.sizes[wheels[chosen]]).cumsum()
        trials += int(work[-1])
        if trials > MOST_TRIALS:
            raise InputError(
                f"this search is too large: so few trains meet its conditions that the best are"
                f" not certain after {MOST_TRIALS:,} trials; {_SMALLER}, or ask for fewer trains"
            )
        for batch in np.split(chosen, np.flatnonzero(np.diff(work // _BATCH)) + 1):
            ranking.offer(*table.crossed(pinions[batch], wheels[batch]))
        wheels[chosen] += steps[chosen]
