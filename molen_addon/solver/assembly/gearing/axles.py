"""Keeps the wheels of a train on parallel shafts out of the way of one another's axles.

The layout places one wheel at a time, and cannot know what will be stacked later. Where the result
has an axle running through a wheel, the free choices that led there are changed one by one, for as
long as that leaves fewer such faults (hill climbing).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress

from ....geometry.arrays import parallel
from ....model.errors import MechanismError
from ....model.keys import GROUND
from .lanes import clashes
from .placement import Choices, Placement

MOST_WORK = 1000  # layouts that are tried, times their wheels
_TURNS = (180, 90, 270)  # degrees round its mate, from where a wheel would be tried first


def clear_axles(lay_out: Callable[[Choices], Placement]) -> Placement:
    """Return the default layout, or one with fewer blocked axles if the default has any."""
    best = lay_out(Choices())
    train, blocked = best.train, _blocked(best)
    plain = len(train.gears) + len(train.design.pulleys) == len(train.names)
    if not (blocked and plain) or any(map(best.angled_mates, train.gears)):
        return best
    tries, faults = MOST_WORK // len(train.names), len(blocked) + len(clashes(best))
    waiting = list(_changes(best, blocked))
    while waiting and (tries := tries - 1) >= 0:
        with suppress(MechanismError):
            placement = lay_out(waiting.pop(0))
            blocked = _blocked(placement)
            if (count := len(blocked) + len(clashes(placement))) < faults:
                best, faults, waiting = placement, count, list(_changes(placement, blocked))
    return best


def _blocked(placement: Placement) -> list[list[str]]:
    """List, for each fixed axle that cannot be built, the wheels that cover it and its own.

    An axle cannot be built if it runs through a wheel that lies between two of its own, or if
    wheels cover both its ends, so that it can be held from neither.
    """
    train = placement.train
    if len({tier[0] for tier in placement.tiers.values()}) < 2:
        return []
    solid = {
        n for n in train.names if placement.forms[n].core and train.mounts[n].carrier == GROUND
    }
    covers: dict[str, set[str]] = defaultdict(set)  # by the first wheel of each axle
    for name in solid:
        pin = placement.forms[name].body.bore / 2
        for other in placement.settled.near(placement.cylinder(name, placement.centers[name])):
            level = other.name in solid and parallel(other.axis, placement.axes[name])
            if (
                level
                and pin
                < placement.apart(name, other.name)
                < placement.forms[other.name].radius + pin
            ):
                covers[train.axles[name][0]].add(other.name)
    found = []
    for first, others in sorted(covers.items()):
        own, over = (
            [float(placement.centers[name] @ placement.axes[first]) for name in names]
            for names in (train.axles[first], others)
        )
        if max(over) > min(own) and min(over) < max(own):
            found.append([*sorted(others), *train.axles[first]])
    return found


def _changes(placement: Placement, blocked: list[list[str]]) -> Iterator[Choices]:
    """Yield the layout's choices with one changed: for the wheels at fault, then their mates."""
    train, choices = placement.train, placement.choices
    names = [name for each in blocked for name in each]
    names += [mate for name in names for mate in train.level_with(name)]
    for tier in dict.fromkeys(placement.tiers[name][0] for name in names):
        yield Choices(choices.lowered ^ {tier}, choices.turns)
    for turn in _TURNS:
        for axle in dict.fromkeys(train.axles[name][0] for name in names):
            yield Choices(choices.lowered, {**choices.turns, axle: turn})
