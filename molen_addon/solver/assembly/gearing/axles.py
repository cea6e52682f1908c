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
    """Return the first layout, or one with fewer blocked axles if it has any."""
    best = lay_out(Choices())
    train, blocked = best.train, _blocked(best)
    plain = len(train.gears) + len(train.design.pulleys) == len(train.names)
    if not (blocked and plain) or any(map(best.angled_mates, train.gears)):
        return best
    tries, faults = MOST_WORK // len(train.names), len(blocked) + len(clashes(best))
    waiting = list(_changes(best, blocked))
    while waiting and (tries := tries - 1) >= 0:
        with suppress(MechanismError):
            site = lay_out(waiting.pop(0))
            blocked = _blocked(site)
            if (count := len(blocked) + len(clashes(site))) < faults:
                best, faults, waiting = site, count, list(_changes(site, blocked))
    return best


def _blocked(site: Placement) -> list[list[str]]:
    """For each fixed axle that cannot be built, its wheels and those that cover it.

    It runs through a wheel that lies between two of its own, and it can be held from neither end
    if wheels cover both.
    """
    train = site.train
    if len({tier[0] for tier in site.tiers.values()}) < 2:
        return []
    solid = {n for n in train.names if site.forms[n].core and train.mounts[n].carrier == GROUND}
    covers: dict[str, set[str]] = defaultdict(set)  # by the first wheel of each axle
    for name in solid:
        pin = site.forms[name].body.bore / 2
        for other in site.settled.near(site.room(name, site.centers[name])):
            level = other.name in solid and parallel(other.axis, site.axes[name])
            if level and pin < site.apart(name, other.name) < site.forms[other.name].radius + pin:
                covers[train.axles[name][0]].add(other.name)
    found = []
    for first, others in sorted(covers.items()):
        own, over = (
            [float(site.centers[name] @ site.axes[first]) for name in names]
            for names in (train.axles[first], others)
        )
        if max(over) > min(own) and min(over) < max(own):
            found.append([*sorted(others), *train.axles[first]])
    return found


def _changes(site: Placement, blocked: list[list[str]]) -> Iterator[Choices]:
    """The layout's choices with one changed, for the wheels at fault and then for their mates."""
    train, choices = site.train, site.choices
    names = [name for each in blocked for name in each]
    names += [mate for name in names for mate in train.level_with(name)]
    for tier in dict.fromkeys(site.tiers[name][0] for name in names):
        yield Choices(choices.lowered ^ {tier}, choices.turns)
    for turn in _TURNS:
        for axle in dict.fromkeys(train.axles[name][0] for name in names):
            yield Choices(choices.lowered, {**choices.turns, axle: turn})
