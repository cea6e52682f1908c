"""How many links or teeth a loop takes, and where a pulley must stand for a whole count."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ....geometry.arrays import Array, basis
from ....geometry.belt_path import Rim, overlapping, taut, travel_round
from ....geometry.chain_drives.base import ChainDrive, Cogwheel
from ....geometry.gears.form import Form
from ....model.errors import MechanismError
from ....model.parts.wheels import MOST_TEETH, Belt
from .placement import Placement
from .spatial_hash import rim_of


def strand_on(forms: Sequence[Form]) -> ChainDrive[Any] | None:
    return next((form.strand for form in forms if isinstance(form, Cogwheel)), None)


def counts_beside(strand: ChainDrive[Any], travel: float) -> list[int]:
    """The two counts that it can have on either side of a length, the nearer first."""
    below = strand.multiple * math.floor(travel / strand.pitch / strand.multiple)
    return sorted((below, below + strand.multiple), key=lambda n: abs(n * strand.pitch - travel))


def fitting_distance(
    rims: Sequence[Rim], index: int, start: complex, along: complex, length: float, guess: float
) -> float | None:
    """How far from `start` a pulley must stand for a taut loop of this length, if it can."""

    def excess(distance: float) -> float | None:
        moved = list(rims)
        moved[index] = replace(rims[index], center=start + distance * along)
        wraps = None if distance <= 0 or overlapping(moved) else taut(moved)
        if wraps is None or len({wrap.pulley for wrap in wraps}) < len(rims):
            return None
        return travel_round(wraps) - length

    # The secant method. The length is convex in the distance, so from afar it does not overshoot.
    for first in (guess, *(length / 2**halvings for halvings in range(1, 6))):
        before, distance, missed = first, first * (1 - 1e-4), excess(first)
        for _ in range(50):
            if missed is None or (miss := excess(distance)) is None or miss == missed:
                break
            if abs(miss) < 1e-13 * length:
                return distance
            step = miss * (distance - before) / (miss - missed)
            before, distance, missed = distance, distance - step, miss
    return None


def _placed_rims(site: Placement, belt: Belt, name: str, point: Array, mate: str) -> list[Rim]:
    """Those of a loop's pulleys that have a place, and one at `point`, as seen from its `mate`."""
    frame, start = basis(site.axes[mate])[:, :2], site.lines[mate]
    places = {each: point if each == name else site.lines.get(each) for each in belt.around}
    return [
        rim_of(site.forms[each], complex(*(at - start) @ frame), each in belt.outside)
        for each, at in places.items()
        if at is not None
    ]


def keeps_loops(site: Placement, name: str, point: Array, mate: str) -> bool:
    """Whether, with a pulley there, its belts touch all their pulleys so far; teeth only once."""
    for belt in site.train.design.belts.values():
        if name in belt.around and not belt.outside:
            rims = _placed_rims(site, belt, name, point, mate)
            if len(rims) < 3:
                continue
            touched = [] if overlapping(rims) else [wrap.pulley for wrap in taut(rims) or ()]
            toothed = strand_on([site.forms[each] for each in belt.around])
            if len(set(touched)) < len(rims) or (toothed and len(touched) > len(rims)):
                return False
    return True


def leader(site: Placement, name: str, mate: str) -> str:
    """The neighbour to set a toothed loop's pulley off from: the one before it, if that stands."""
    for belt in site.train.design.belts.values():
        if name in belt.around[1:] and strand_on([site.forms[each] for each in belt.around]):
            before = belt.around[belt.around.index(name) - 1]
            return before if before in site.lines else mate
    return mate


def belt_spacing(site: Placement, name: str, mate: str, toward: Array, usual: float) -> float:
    """The distance from its neighbour at which a pulley pulls its chain or timing belt taut.

    That is for the last of a loop's pulleys to be placed; any other stands the `usual` way off.
    """
    frame, start = basis(site.axes[mate]), site.lines[mate]
    for title, belt in sorted(site.train.design.belts.items()):
        unplaced = [each for each in belt.around if each not in site.lines]
        strand = strand_on([site.forms[each] for each in belt.around])
        if strand is None or unplaced != [name]:
            continue
        along = complex(*(toward @ frame)[:2])
        rims = _placed_rims(site, belt, name, start + usual * toward, mate)
        wraps = None if overlapping(rims) else taut(rims)
        near = counts_beside(strand, travel_round(wraps)) if wraps else []
        for count in [belt.count] if belt.count else near:
            length, index = count * strand.pitch, belt.around.index(name)
            if distance := fitting_distance(rims, index, 0j, along, length, usual):
                return distance
        if belt.count:
            raise _no_place(title, belt, strand, rims, name, mate, along)
    return usual


def _no_place(
    title: str,
    belt: Belt,
    strand: ChainDrive[Any],
    rims: list[Rim],
    name: str,
    mate: str,
    along: complex,
) -> MechanismError:
    count, index = belt.count or 0, belt.around.index(name)
    mend = f"give {name!r} another `toward`, or a position"
    if not overlapping(rims) and (wraps := taut(rims)):
        mend = f"try {counts_beside(strand, travel_round(wraps))[0]}, or {mend}"
    if len(rims) == 2:
        rims[index] = replace(rims[index], center=along * sum(rim.reach for rim in rims))
        least = max(counts_beside(strand, travel_round(taut(rims) or ())))
        mend = f"give {least} or more" if count < least <= MOST_TEETH else mend
    text = f"{count} {strand.counted} leave {name!r} no place beside {mate!r}; {mend}"
    return MechanismError(f"belts.{title}.{strand.counted}: {text}", (title, name, mate))
