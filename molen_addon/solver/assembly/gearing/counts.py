"""Spaces the pulleys of a chain or a timing belt so that it takes a whole number of pitches.

The centre distance d solves taut length(d) = count * pitch, by the secant method.
"""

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


def chain_drive_on(forms: Sequence[Form]) -> ChainDrive[Any] | None:
    """Return the chain or timing belt that these pulleys are toothed for; None for a flat belt."""
    return next((form.drive for form in forms if isinstance(form, Cogwheel)), None)


def counts_beside(drive: ChainDrive[Any], length: float) -> list[int]:
    """Return the two possible counts on either side of this length, the nearer first."""
    below = drive.multiple * math.floor(length / drive.pitch / drive.multiple)
    return sorted((below, below + drive.multiple), key=lambda n: abs(n * drive.pitch - length))


def fitting_distance(
    rims: Sequence[Rim], index: int, start: complex, along: complex, length: float, guess: float
) -> float | None:
    """Return how far from `start` a pulley must stand for a taut loop of this `length`.

    The pulley `rims[index]` moves in the direction `along`. Return None if no distance serves.
    """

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


def _placed_rims(placement: Placement, belt: Belt, name: str, point: Array, mate: str) -> list[Rim]:
    """Return the rims of a belt's placed pulleys, with `name` at `point`, relative to `mate`."""
    frame, start = basis(placement.axes[mate])[:, :2], placement.lines[mate]
    places = {each: point if each == name else placement.lines.get(each) for each in belt.around}
    return [
        rim_of(placement.forms[each], complex(*(at - start) @ frame), each in belt.outside)
        for each, at in places.items()
        if at is not None
    ]


def keeps_loops(placement: Placement, name: str, point: Array, mate: str) -> bool:
    """Return whether, with the pulley at `point`, its belts touch all their placed pulleys.

    A chain or a timing belt must also touch each of them only once.
    """
    for belt in placement.train.design.belts.values():
        if name in belt.around and not belt.outside:
            rims = _placed_rims(placement, belt, name, point, mate)
            if len(rims) < 3:
                continue
            touched = [] if overlapping(rims) else [wrap.pulley for wrap in taut(rims) or ()]
            toothed = chain_drive_on([placement.forms[each] for each in belt.around])
            if len(set(touched)) < len(rims) or (toothed and len(touched) > len(rims)):
                return False
    return True


def leader(placement: Placement, name: str, mate: str) -> str:
    """Return the pulley from which `name` is to be spaced.

    In a chain or a timing belt it is the one before, if that is placed. Otherwise it is `mate`.
    """
    for belt in placement.train.design.belts.values():
        if name in belt.around[1:] and chain_drive_on(
            [placement.forms[each] for each in belt.around]
        ):
            before = belt.around[belt.around.index(name) - 1]
            return before if before in placement.lines else mate
    return mate


def belt_spacing(placement: Placement, name: str, mate: str, toward: Array, usual: float) -> float:
    """Return the distance from `mate` at which a pulley pulls its chain or timing belt taut.

    That applies to the last of a loop's pulleys to be placed. Any other gets the `usual` distance.
    """
    frame, start = basis(placement.axes[mate]), placement.lines[mate]
    for title, belt in sorted(placement.train.design.belts.items()):
        unplaced = [each for each in belt.around if each not in placement.lines]
        drive = chain_drive_on([placement.forms[each] for each in belt.around])
        if drive is None or unplaced != [name]:
            continue
        along = complex(*(toward @ frame)[:2])
        rims = _placed_rims(placement, belt, name, start + usual * toward, mate)
        wraps = None if overlapping(rims) else taut(rims)
        near = counts_beside(drive, travel_round(wraps)) if wraps else []
        for count in [belt.count] if belt.count else near:
            length, index = count * drive.pitch, belt.around.index(name)
            if distance := fitting_distance(rims, index, 0j, along, length, usual):
                return distance
        if belt.count:
            raise _no_place(title, belt, drive, rims, name, mate, along)
    return usual


def _no_place(
    title: str,
    belt: Belt,
    drive: ChainDrive[Any],
    rims: list[Rim],
    name: str,
    mate: str,
    along: complex,
) -> MechanismError:
    count, index = belt.count or 0, belt.around.index(name)
    mend = f"give {name!r} another `toward`, or a position"
    if not overlapping(rims) and (wraps := taut(rims)):
        mend = f"try {counts_beside(drive, travel_round(wraps))[0]}, or {mend}"
    if len(rims) == 2:
        rims[index] = replace(rims[index], center=along * sum(rim.reach for rim in rims))
        least = max(counts_beside(drive, travel_round(taut(rims) or ())))
        mend = f"give {least} or more" if count < least <= MOST_TEETH else mend
    text = f"{count} {drive.counted} leave {name!r} no place beside {mate!r}; {mend}"
    return MechanismError(f"belts.{title}.{drive.counted}: {text}", (title, name, mate))
