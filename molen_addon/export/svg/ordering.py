"""Finds the painting order in which nearer things cover farther ones (painter's algorithm).

The ray hits from `occlusion` say by what area each form covers each other one. A form that is both
in front of and behind another, as a shaft through a wheel is, is cut in two by the plane that best
separates the two cases. SVG cannot animate the order of its elements, so a portion that is in front
only at times is painted again, later in the order, at those times.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from .forms import Cut, Index, PaintedForm
from .occlusion import Occlusion

Pair = tuple[int, int]  # the portion that covers, and the one that is covered
Flags = NDArray[np.bool_]

_ROUNDS = 12
_MOST_CUTS = 400
_NOTICEABLE = 3.0  # the mean wrongly painted area that is worth a cut
_FORCED = 1e6  # the weight of a covering that must hold


@dataclass(frozen=True, eq=False)
class Portion:
    """A form, given by its index, clipped by some cuts."""

    form: int
    cuts: tuple[Cut, ...] = ()


@dataclass(frozen=True, eq=False)
class Coat:
    """One painting of a portion: always, or again at some of the moments."""

    portion: Portion
    moments: Flags | None = None


class Ordering:
    """Cuts the forms into portions until they can be painted in order. See `coats`.

    `tilts` has each form's depth direction at each moment, (forms, moments, 3). `timed` marks the
    forms whose look repeats with the moments; the others keep one order with everything. Of two
    that are timed, one must be `changing` for their order to change. `area` is the area of the
    picture that one ray stands for.
    """

    def __init__(
        self,
        forms: Sequence[PaintedForm],
        occlusion: Occlusion,
        tilts: Array,
        timed: Flags,
        changing: Flags,
        area: float,
    ) -> None:
        self.forms, self.occlusion, self.tilts = forms, occlusion, tilts
        self.timed, self.changing, self.area = timed, changing, area
        self.count = tilts.shape[1]
        self.portions = [Portion(index) for index in range(len(forms))]
        self.owners = occlusion.forms.copy()  # the portion of each hit
        self._tally()
        for _ in range(_ROUNDS):
            if not self._cut_conflicts():
                break
            self._tally()

    def coats(self) -> list[Coat]:
        """Return everything to paint, as one short sequence that holds every moment's order.

        The next coat is the portion that is ready at the largest share of the moments that still
        lack it (the majority merge, for a shortest common supersequence).
        """
        size = len(self.portions)
        pairs, holds = self._coverings()
        waiting = np.zeros((size, self.count), dtype=np.intp)
        np.add.at(waiting, pairs[:, 0], holds)
        lacking = np.ones((size, self.count), dtype=bool)
        coats = []
        while lacking.any():
            ready = lacking & (waiting == 0)
            shares = ready.sum(axis=1) / np.maximum(lacking.sum(axis=1), 1)
            finished = np.flatnonzero(shares == 1)
            for index in finished if len(finished) else [int(ready.sum(axis=1).argmax())]:
                first = lacking[index].all()
                coats.append(Coat(self.portions[index], None if first else ready[index]))
                lacking[index] &= ~ready[index]
                over = pairs[:, 1] == index
                waiting[pairs[over, 0]] -= holds[over] & ready[index]
        return coats

    def _coverings(self) -> tuple[Index, Flags]:
        """Return the pairs (n, 2), and when the first must cover the second, (n, moments)."""
        pairs, size = list(self.areas), len(self.portions)
        usual = _acyclic(size, self._net())[1]
        excess = np.array([self._excess(*pair) for pair in pairs]).reshape(-1, self.count)
        swaps = np.array([self._may_swap(*pair) for pair in pairs], dtype=bool)[:, None]
        held = np.array([usual[pair] for pair in pairs], dtype=bool)[:, None]
        # The neighbouring moments count too, so that an order is in place in good time.
        near = (np.roll(excess, 1, axis=1) + 2 * excess + np.roll(excess, -1, axis=1)) / 4
        wanted = np.where(swaps, near, excess.mean(axis=1, keepdims=True) * held)
        holds = wanted > np.where(held, 0, max(0.8 * self.area, 2 * _NOTICEABLE))
        for moment in np.flatnonzero((holds & ~held).any(axis=0)):
            rows = np.flatnonzero(holds[:, moment])
            kept = _acyclic(size, {pairs[row]: wanted[row, moment] for row in rows})[0]
            holds[rows, moment] = [pairs[row] in kept for row in rows]
        return np.array(pairs, dtype=np.intp).reshape(-1, 2), holds

    def _tally(self) -> None:
        """Record, for each pair of portions, its ray hits and the area covered at each moment."""
        occlusion, size = self.occlusion, len(self.portions)
        keys = self.owners[occlusion.seen] * size + self.owners[occlusion.hidden]
        order = np.argsort(keys, kind="stable")
        self.records: dict[Pair, Index] = {}
        self.areas: dict[Pair, Array] = {}
        for records in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
            a, b = divmod(int(keys[records[0]]), size) if len(records) else (0, 0)
            if a != b:
                self.records[a, b] = records
                counts = np.bincount(occlusion.moments[records], minlength=self.count)
                self.areas[a, b] = counts * self.area
        by_form: dict[int, list[int]] = {}
        for index, portion in enumerate(self.portions):
            if self.forms[portion.form].filled:
                by_form.setdefault(portion.form, []).append(index)
        for form, indices in by_form.items():
            axis = self.forms[form].directions[0]
            indices.sort(key=lambda index: _top(self.portions[index], axis))
            away = self.tilts[form] @ axis > 0
            for low, high in pairwise(indices):
                self.areas[low, high], self.areas[high, low] = _FORCED * away, _FORCED * ~away

    def _may_swap(self, a: int, b: int) -> bool:
        first, second = self.portions[a].form, self.portions[b].form
        timed = self.timed[first] and self.timed[second]
        return bool(timed and (self.changing[first] or self.changing[second]))

    def _excess(self, a: int, b: int) -> Array:
        """Return the area by which `a` covers `b`, less the reverse, at each moment."""
        return self.areas[a, b] - self.areas.get((b, a), 0)

    def _net(self) -> dict[Pair, float]:
        means = {pair: float(self._excess(*pair).sum()) / self.count for pair in self.areas}
        return {pair: mean for pair, mean in means.items() if mean > 0}

    def _cut_conflicts(self) -> bool:
        """Cut the portions that would be painted most wrongly. Returns whether any was cut."""
        net = self._net()
        kept, above = _acyclic(len(self.portions), net)
        conflicts = []
        for (a, b), records in self.records.items():
            areas, reverse = self.areas[a, b], self.areas.get((b, a), np.zeros(self.count))
            if max(areas.max(), reverse.max()) >= _FORCED:
                continue
            if (a, b) in net and (a, b) not in kept:
                wrong = areas.mean()
            elif (a, b) in net:
                continue
            elif self._may_swap(a, b):
                wrong = np.minimum(areas, reverse).mean()
                records = records[reverse[self.occlusion.moments[records]] > 0]
            else:
                wrong = areas.mean()
            if wrong > _NOTICEABLE:
                conflicts.append((wrong, a, b, records))

        done: set[int] = set()
        cuts = Counter(portion.form for portion in self.portions[len(self.forms) :])
        for wrong, a, b, records in sorted(conflicts, key=lambda each: -each[0]):
            if a in done or b in done or len(self.portions) > len(self.forms) + _MOST_CUTS:
                continue
            # The chain of portions that forces b to be painted after a, contrary to these hits.
            chain = np.flatnonzero(above[b] & above[:, a]).tolist() if (a, b) in net else []
            over_a = [self.records[k, a] for k in {b, *chain} if (k, a) in self.records]
            under_b = [self.records[b, k] for k in {a, *chain} if (b, k) in self.records]
            seen, hidden = self.occlusion.seen, self.occlusion.hidden
            offers = []
            for own, other, first, against, second in (
                (a, b, seen[records], over_a, hidden),
                (b, a, hidden[records], under_b, seen),
            ):
                form = self.portions[own].form
                # Each cut of a form must earn more than the last, or meshing teeth would be diced.
                price = self.forms[form].price * (1 + cuts[form] ** 2 / 8)
                if against and wrong > _NOTICEABLE * price:
                    gain, cut = self._best_cut(own, other, first, second[np.concatenate(against)])
                    if cut is not None:
                        offers.append((gain - 0.03 * price**0.5, own, cut))
            if offers:
                _, own, cut = max(offers, key=lambda offer: offer[0])
                self._cut(own, cut)
                done.add(own)
        return bool(done)

    def _best_cut(
        self, own: int, other: int, first: Index, second: Index
    ) -> tuple[float, Cut | None]:
        """Return the score and the plane that best separates two sets of hits, if any does well.

        The score is the largest gap between their cumulative distributions (Kolmogorov-Smirnov).
        """
        form, partner = (self.forms[self.portions[each].form] for each in (own, other))
        directions = form.directions
        if len(directions) and not form.filled and form.piece.body == partner.piece.body:
            normals = partner.directions if partner.filled else partner.surface.normals[:12]
            directions = np.concatenate([directions, normals])
        first, second = (hits[:: 1 + len(hits) // 3000] for hits in (first, second))
        shares = np.repeat([1 / len(first), -1 / len(second)], [len(first), len(second)])
        points = self.occlusion.points[np.concatenate([first, second])]
        best: tuple[float, Cut | None] = (0.25, None)
        for direction in directions:
            order = np.argsort(heights := points @ direction)
            heights = heights[order]
            gaps = np.abs(np.cumsum(shares[order]))[:-1] * (np.diff(heights) > 1e-4)
            if gaps.max() > best[0]:
                at = int(gaps.argmax())
                best = float(gaps[at]), Cut(direction, float(heights[at : at + 2].mean()))
        return best

    def _cut(self, index: int, cut: Cut) -> None:
        whole = self.portions[index]
        hits = np.flatnonzero(self.owners == index)
        self.owners[hits[self.occlusion.points[hits] @ cut.normal > cut.level]] = len(self.portions)
        self.portions[index] = Portion(whole.form, (*whole.cuts, cut))
        self.portions.append(Portion(whole.form, (*whole.cuts, Cut(-cut.normal, -cut.level))))


def _top(portion: Portion, axis: Array) -> float:
    return min((cut.level for cut in portion.cuts if cut.normal @ axis > 0), default=np.inf)


def _acyclic(size: int, weights: Mapping[Pair, float]) -> tuple[set[Pair], Flags]:
    """Return the heaviest acyclic coverings (Tideman's ranked pairs), and their closure."""
    above = np.eye(size, dtype=bool)
    kept = set()
    for a, b in sorted(weights, key=lambda pair: -weights[pair]):
        if not above[b, a]:
            kept.add((a, b))
            if not above[a, b]:
                above[above[:, a]] |= above[b]
    return kept, above
