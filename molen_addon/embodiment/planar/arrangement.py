"""The search for a stack in which nothing passes through anything.

One plate per link is tried first. If those cannot be stacked, there are three remedies: hold a
pivot from a bracket, split a link into several plates as in a crankshaft, or slim the links. Each
has a price, and the trial with the fewest faults wins, or among equals the cheapest.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...model.cancellation import checkpoint
from ...model.errors import listing
from ...model.keys import GROUND
from ...model.names import DerivedName, source_of
from ..clearance import CollisionShape
from ..proportions import Proportions
from .brackets import add_brackets
from .footprints import fixed_plate
from .interference import stacking_problem
from .layers import Stacking, StackingProblem, stack
from .layout import lay_out
from .parts import Layout, Plate, Split
from .plane import Plane

# The link scales to try, each with its price. A bracket or a split link costs 1.
SLIMMING = ((1.0, 0.0), (0.75, 0.9), (0.55, 2.5))
ROUNDS = 4  # of adding and turning brackets
FEW = 500  # with this many sweeps or more, only the best failed trial is given heights
MOST_WORK = 300_000  # crossings and sweeps, over all the trials


@dataclass(frozen=True, eq=False)
class _Trial:
    """One candidate layout, with its stacking and the price of its remedies."""

    layout: Layout
    problem: StackingProblem
    stacking: Stacking
    price: float

    @property
    def faults(self) -> int:
        return len(self.stacking.cut) + len(self.stacking.crowded) + len(self.stacking.stranded)


class _Search:
    """The trials made so far, within a budget of work."""

    def __init__(
        self, plane: Plane, fixed: Sequence[tuple[CollisionShape, Plate]], framed: frozenset[str]
    ) -> None:
        self.plane, self.fixed, self.framed = plane, fixed, framed
        self.trials: list[_Trial] = []

    @property
    def best(self) -> _Trial:
        return min(self.trials, key=lambda trial: (trial.faults, trial.price))

    def worth(self, price: float) -> bool:
        """Return whether a trial at this price could be the best, and the budget allows it."""
        if not self.trials:
            return True
        work = sum(len(t.problem.crossings) + len(t.problem.sweeps) for t in self.trials)
        if self.best.faults:
            return work < MOST_WORK
        return work < MOST_WORK / 20 and price < self.best.price

    def attempt(
        self, proportions: Proportions, splits: Mapping[str, Split], price: float
    ) -> _Trial | None:
        """Try these proportions and splits, adding brackets as needed. Returns the last trial."""
        brackets: dict[str, int] = {}
        trial = None
        for _ in range(ROUNDS):
            checkpoint()
            total = price + len(splits) + len(brackets)
            if not self.worth(total):
                break
            layout = lay_out(self.plane, proportions, self.fixed, splits, self.framed)
            add_brackets(self.plane, layout, brackets)
            problem = stacking_problem(self.plane, layout)
            trial = _Trial(layout, problem, stack(problem, len(problem.sweeps) < FEW), total)
            self.trials.append(trial)
            stranded = [layout.posts[pin].name for pin in trial.stacking.stranded]
            tangled = {layout.plates[plate].name for plate in trial.stacking.tangled}
            changed = [source_of(name, "pillar") for name in stranded]
            changed += [
                n for n in brackets if trial.stacking.cut and DerivedName(n, "bracket") in tangled
            ]
            if not changed or (trial.stacking.cut and _knots(trial) - splits.keys()):
                break
            brackets.update({name: brackets.get(name, -1) + 1 for name in changed})
        return trial


def arrange(
    plane: Plane,
    proportions: Proportions,
    colliders: Sequence[CollisionShape],
    framed: frozenset[str],
) -> tuple[Layout, list[str]]:
    """Return the plates at their heights, and warnings about any that still collide."""
    fixed = [
        (collider, fixed_plate(plane, collider))
        for collider in colliders
        if collider.body in plane.bodies
    ]
    search = _Search(plane, fixed, framed)
    for scale, price in SLIMMING:
        slim = Proportions(proportions.radius * scale, proportions.flat)
        plain = search.attempt(slim, {}, price)
        if plain is None or not plain.stacking.cut or not (knots := _knots(plain)):
            continue
        many = sum(len(plane.assembly.design.links[link].joints) > 3 for link in knots)
        ways: tuple[Split, Split] = ("chain", "star") if many else ("star", "chain")
        for way in ways:
            split = search.attempt(slim, dict.fromkeys(knots, way), price)
            if split and split.stacking.cut and (more := _knots(split) - knots):
                search.attempt(slim, dict.fromkeys(knots | more, way), price)
    best = search.best
    if best.layout.plates and not best.stacking.heights:
        best = _Trial(best.layout, best.problem, stack(best.problem), best.price)
    for plate, height in zip(best.layout.plates, best.stacking.heights, strict=True):
        plate.height = height
    return best.layout, _warnings(best)


def _knots(trial: _Trial) -> set[str]:
    """Return the links to split: in a conflict, with two or more pins swept by neighbours."""
    problem, plates = trial.problem, trial.layout.plates
    number = {post: index for index, post in enumerate(trial.layout.posts)}
    sweeps, knots = set(problem.sweeps), set()
    for plate in (plates[index] for index in trial.stacking.tangled):
        pins = [number[post] for post in plate.pierced]
        if len(pins) < 3 or plate.fixed or plate.body == GROUND or plate.name != plate.body:
            continue
        neighbours = {other for pin in pins for other in problem.pins[pin]}
        if sum(any((other, pin) in sweeps for other in neighbours) for pin in pins) > 1:
            knots.add(plate.name)
    return knots


def _warnings(trial: _Trial) -> list[str]:
    plates, posts, stacking = trial.layout.plates, trial.layout.posts, trial.stacking
    warnings = []
    if stacking.cut:
        parts = listing(plates[plate].name for plate, _ in stacking.cut)
        pins = listing(posts[pin].name for _, pin in stacking.cut)
        warnings.append(f"no order of layers was found that lets {parts} pass the pin of {pins}")
    if stacking.crowded:
        parts = listing(plates[plate].name for pair in stacking.crowded for plate in pair)
        warnings.append(f"there is no room to stack {parts} apart; give the wheels an `offset`")
    if stacking.stranded:
        pins = listing(posts[pin].name for pin in stacking.stranded)
        warnings.append(f"no post was found that holds {pins} clear of the moving parts")
    return warnings
