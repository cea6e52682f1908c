"""Solves for the plates' heights, so that no two that cross share one and none cuts a pin.

Putting the plate u below the plate v is a difference constraint:

    height[v] - height[u] >= (thickness[u] + thickness[v]) / 2 + gap

A plate that sweeps over a pin must lie below all the plates on that pin, or above them all. Choices
that concern the same two plates depend on each other, and form a group with just two solutions.
Groups are settled one at a time in a table of the least rise from each plate to each other, which
shows at once whether a solution is still possible (a simple temporal network: Dechter, Meiri and
Pearl, 1991). A group that finds neither possible goes first in the next attempt.
"""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...geometry.arrays import Array

Pair = tuple[int, int]
Group = dict[Pair, bool]  # for each (plate, pin): whether the plate is below, in solution one

ATTEMPTS = 12
MOST_WORK = 2_000_000  # attempts times plates squared


@dataclass(frozen=True)
class StackingProblem:
    """The input of `stack`. Plates and pins are numbered; the first four fields are by plate."""

    thickness: Sequence[float]
    wish: Sequence[float]  # the height at which each plate's middle was drawn
    fixed: Sequence[bool]  # whether it must stay at that height
    rear: Sequence[bool]  # whether it should preferably lie behind the others
    gap: float
    pins: Sequence[Sequence[int]]  # the plates on each pin
    grounded: Sequence[int]  # the pins that should reach down past everything
    crossings: Sequence[Pair]  # plates that overlap at some time
    sweeps: Sequence[Pair]  # a plate, and a pin not its own that it overlaps at some time


@dataclass
class Stacking:
    """The result of `stack`: each plate's height, and the conflicts that remain."""

    heights: list[float] = field(default_factory=list)
    cut: list[Pair] = field(default_factory=list)  # sweeps that could not be cleared
    crowded: list[Pair] = field(default_factory=list)  # crossings that could not be separated
    stranded: list[int] = field(default_factory=list)  # grounded pins that cannot reach down
    tangled: set[int] = field(default_factory=set)  # the plates involved in `cut`


class _Table:
    """The transitive closure of the height constraints so far.

    rise[u, v] is the least that v's middle can be above u's. The last node stands for height 0.
    """

    def __init__(self, problem: StackingProblem) -> None:
        self.problem = problem
        count = len(problem.wish)
        self.rise = np.full((count + 1, count + 1), -np.inf)
        held = np.append(np.flatnonzero(problem.fixed), count)
        heights = np.append(problem.wish, 0.0)[held]
        self.rise[np.ix_(held, held)] = heights - heights[:, None]
        np.fill_diagonal(self.rise, 0.0)
        self.free = np.flatnonzero(np.logical_not(problem.fixed))
        self.slack = 1e-6 * problem.gap

    def need(self, low: int, high: int) -> float:
        problem = self.problem
        both = problem.fixed[low] and problem.fixed[high]
        return 0.0 if both else (problem.thickness[low] + problem.thickness[high]) / 2 + problem.gap

    def holds(self, low: int, high: int) -> bool:
        return bool(self.rise[low, high] >= self.need(low, high) - self.slack)

    def put(self, low: int, high: int) -> bool:
        """Put one plate below another, if that is still possible."""
        rise, need = self.rise, self.need(low, high)
        if rise[low, high] >= need - self.slack:
            return True
        if rise[high, low] + need > self.slack:
            return False
        rows = np.flatnonzero(rise[:, low] + need > rise[:, high])
        rise[rows] = np.maximum(rise[rows], rise[rows, low, None] + need + rise[high])
        return True

    def put_all(self, orders: Sequence[Pair]) -> bool:
        """Put each (lower, upper) pair in order; if any is impossible, change nothing."""
        if all(self.holds(*order) for order in orders):
            return True
        if any(self.holds(high, low) for low, high in orders):
            return False
        before = self.rise.copy()
        if all(self.put(*order) for order in orders):
            return True
        self.rise = before
        return False

    def leaning(self, low: int, high: int) -> float:
        """Return how much this order is preferred; negative if the reverse is.

        Plates keep the order in which they were drawn, and links go in front of wheels.
        """
        problem = self.problem
        drawn = problem.wish[high] - problem.wish[low]
        if problem.rear[low] != problem.rear[high] and abs(drawn) < 2 * self.need(low, high):
            return 3.0 if problem.rear[low] else -3.0
        if problem.fixed[low] != problem.fixed[high]:
            link, wheel, sense = (high, low, 1) if problem.fixed[low] else (low, high, -1)
            behind = problem.wish[wheel] - problem.wish[link] > 2 * self.need(low, high)
            return -2.0 * sense if behind else 2.0 * sense
        if abs(drawn) > self.slack:
            return 4.0 if drawn > 0 else -4.0
        return 0.0


def stack(problem: StackingProblem, thorough: bool = True) -> Stacking:
    """Solve for the heights. Unless `thorough`, a plainly unsolvable problem gets none."""
    groups, torn = _groups(problem)
    if torn and not thorough:
        cut = [sweep for group in torn for sweep in group]
        pins = {pin for _, pin in cut}
        tangled = {plate for plate, _ in cut}.union(*(problem.pins[pin] for pin in pins))
        return Stacking(cut=cut, tangled=tangled)
    first: list[tuple[Group, bool]] = []
    chance = random.Random(0)
    best: tuple[_Table, Stacking] | None = None
    for _ in range(max(1, min(ATTEMPTS, MOST_WORK // (1 + len(problem.wish) ** 2 * 8)))):
        table, result, shut = _attempt(problem, groups, torn, first)
        if best is None or _faults(result) < _faults(best[1]):
            best = table, result
        if not shut:
            break
        again = [group for group, _ in first if not any(group is other for other in shut)]
        first = [(group, chance.random() < 0.5) for group in (*shut, *again)]
    assert best is not None
    table, result = best
    result.crowded = _separate(table)
    result.heights = _heights(table)
    return result


def _faults(result: Stacking) -> tuple[int, int]:
    return len(result.cut), len(result.stranded)


def _groups(problem: StackingProblem) -> tuple[list[Group], list[Group]]:
    """Return the consistent groups of choices, largest first, and the contradictory ones."""
    sharing: dict[Pair, list[Pair]] = defaultdict(list)
    for sweep in problem.sweeps:
        plate = sweep[0]
        for other in problem.pins[sweep[1]]:
            sharing[(plate, other) if plate < other else (other, plate)].append(sweep)
    seen: set[Pair] = set()
    sound: list[Group] = []
    torn: list[Group] = []
    for start in problem.sweeps:
        if start in seen:
            continue
        group, queue, agrees = {start: True}, [start], True
        for sweep in queue:
            plate = sweep[0]
            for other in problem.pins[sweep[1]]:
                for bound in sharing.pop((plate, other) if plate < other else (other, plate), ()):
                    lower = group[sweep] == (bound[0] == plate)
                    if bound not in group:
                        group[bound] = lower
                        queue.append(bound)
                    agrees &= group[bound] == lower
        seen.update(group)
        (sound if agrees else torn).append(group)
    return sorted(sound, key=len, reverse=True), torn


def _orders(problem: StackingProblem, group: Group, turned: bool = False) -> list[Pair]:
    """Return a group's solution as (lower, upper) pairs; neighbours first, which imply the rest."""
    orders = {
        (plate, other) if lower != turned else (other, plate)
        for (plate, pin), lower in group.items()
        for other in problem.pins[pin]
    }
    return sorted(orders, key=lambda order: (abs(order[0] - order[1]), order))


def _settle(table: _Table, group: Group, contrary: bool = False) -> bool:
    """Apply a group's preferred solution, else its other one. Returns whether either fitted."""
    orders = _orders(table.problem, group)
    leaning = sum(
        table.leaning(low, high) + 1e-3 * (1 if low < high else -1) for low, high in orders
    )
    ways = [orders, [(high, low) for low, high in orders]]
    return any(table.put_all(way) for way in ways[:: 1 if (leaning > 0) != contrary else -1])


def _attempt(
    problem: StackingProblem,
    groups: list[Group],
    torn: list[Group],
    first: list[tuple[Group, bool]],
) -> tuple[_Table, Stacking, list[Group]]:
    """Settle the groups once, beginning with `first`. Also returns the groups that did not fit."""
    table, result = _Table(problem), Stacking()
    for group, contrary in first:
        _settle(table, group, contrary)
    group_of = {sweep: group for group in groups for sweep in group}
    over: dict[int, list[Pair]] = defaultdict(list)
    for sweep in problem.sweeps:
        over[sweep[1]].append(sweep)
    for pin in problem.grounded:
        # The pin goes on down, so whatever sweeps it must pass above.
        ways = {
            (id(group), group[sweep]): group
            for sweep in over[pin]
            for group in [group_of.get(sweep) or {sweep: True}]
        }
        orders = [o for (_, lower), group in ways.items() for o in _orders(problem, group, lower)]
        if not table.put_all(orders):
            result.stranded.append(pin)
    shut = [group for group in groups if not _settle(table, group)]
    for group in (*shut, *torn):
        result.cut += [sweep for sweep in group if not _settle(table, {sweep: True})]
        result.tangled.update(plate for order in _orders(problem, group) for plate in order)
    return table, result, shut


def _separate(table: _Table) -> list[Pair]:
    """Order the plates that cross and are not yet ordered. Returns those that have no room."""
    crowded = []
    for low, high in sorted(table.problem.crossings, key=lambda pair: (pair[1] - pair[0], pair)):
        if table.holds(low, high) or table.holds(high, low):
            continue
        leaning = table.leaning(low, high)
        if not leaning:
            rise, free = table.rise, table.free
            depth = [
                rise[free, a].max() + rise[b, free].max() for a, b in ((low, high), (high, low))
            ]
            leaning = depth[1] - depth[0] + table.slack
        order = (low, high) if leaning > 0 else (high, low)
        if not (table.put(*order) or table.put(*order[::-1])):
            crowded.append((low, high))
    return crowded


def _heights(table: _Table) -> list[float]:
    """Place each plate as near its wish as allowed, then nearer its neighbours for short pins."""
    problem, rise = table.problem, table.rise
    heights: Array = np.append(problem.wish, 0.0)
    lowest, highest = rise[-1].copy(), -rise[:, -1]
    order = sorted(table.free.tolist(), key=lambda plate: rise[table.free, plate].max())
    for plate in order:
        heights[plate] = min(max(heights[plate], lowest[plate]), highest[plate])
        lowest = np.maximum(lowest, heights[plate] + rise[plate])
        highest = np.minimum(highest, heights[plate] - rise[:, plate])
    neighbours: dict[int, list[int]] = defaultdict(list)
    for plates in problem.pins:
        for plate in plates:
            neighbours[plate] += [
                other
                for other in plates
                if other != plate and abs(problem.wish[other] - problem.wish[plate]) < problem.gap
            ]
    for plate in order[::-1]:
        if near := sorted(heights[neighbours[plate]].tolist()):
            room = np.delete(heights - rise[plate], plate).min()
            heights[plate] = max(heights[plate], min(near[(len(near) - 1) // 2], room))
    return [float(height) for height in heights[:-1]]
