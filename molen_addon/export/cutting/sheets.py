"""Nests bounding boxes on sheets: largest first, each in the lowest free rectangle it fits.

This is the maximal rectangles method (Jylänki, A thousand ways to pack the bin, 2010).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ...model.errors import InputError

Box = tuple[float, float, float, float]  # left, bottom, right, top


@dataclass(frozen=True)
class Place:
    """Where a box goes: onto `sheet`, with its point p at turn * p + shift."""

    sheet: int
    turn: complex
    shift: complex


def arranged(
    names: Sequence[str], sizes: Sequence[complex], sheet: complex | None, gap: float
) -> tuple[list[Place], complex]:
    """Return places `gap` from each other and from the edge, and the sheet's size.

    If `sheet` is None, there is one sheet, as large as the boxes need.
    """
    padded = [size + complex(gap, gap) for size in sizes]
    if sheet is None:
        area = sum(size.real * size.imag for size in padded)
        room = complex(max(1.35 * math.sqrt(area), *(size.real for size in padded)) + gap, math.inf)
    else:
        room = sheet
    sheets: list[list[Box]] = []
    places, reached = {}, 0j
    for index in sorted(range(len(sizes)), key=lambda k: -padded[k].real * padded[k].imag):
        size, fresh = padded[index], [(gap, gap, room.real, room.imag)]
        for number, free in enumerate([*sheets, fresh]):  # noqa: B007
            if found := _spot(free, size):
                break
        else:
            needs = size + complex(gap, gap)
            raise InputError(
                f"sheet: {names[index]!r} does not fit on {room.real:g} x {room.imag:g} mm; "
                f"it needs {math.ceil(needs.real)} x {math.ceil(needs.imag)}",
                [names[index]],
            )
        (left, bottom, right, top), turned = found
        sheets[number : number + 1] = [_without(free, found[0])]
        shift = complex(left + sizes[index].imag * turned, bottom)
        places[index] = Place(number, 1j if turned else 1, shift)
        reached = complex(max(reached.real, math.ceil(right)), max(reached.imag, math.ceil(top)))
    return [places[index] for index in range(len(sizes))], sheet or reached


def _spot(free: Sequence[Box], size: complex) -> tuple[Box, bool] | None:
    """Return the lowest place for a box, and whether it is turned; None if it does not fit."""
    spots = [
        ((left, bottom, left + wide, bottom + high), turned)
        for turned, wide, high in ((False, size.real, size.imag), (True, size.imag, size.real))
        for left, bottom, right, top in free
        if left + wide <= right + 1e-9 and bottom + high <= top + 1e-9
    ]
    return min(spots, key=lambda spot: (round(spot[0][3], 1), spot[0][0], spot[1]), default=None)


def _without(free: Sequence[Box], used: Box) -> list[Box]:
    """Return the maximal free rectangles that remain once `used` is taken."""
    kept, parts = [], []
    for box in free:
        left, bottom, right, top = box
        if used[0] >= right or used[2] <= left or used[1] >= top or used[3] <= bottom:
            kept.append(box)
            continue
        parts += [(left, bottom, used[0], top), (used[2], bottom, right, top)]
        parts += [(left, bottom, right, used[1]), (left, used[3], right, top)]
    for a in sorted(parts, key=lambda box: (box[0], box[1], -box[2], -box[3])):
        within = (b[0] <= a[0] and b[1] <= a[1] and a[2] <= b[2] and a[3] <= b[3] for b in kept)
        if a[0] < a[2] and a[1] < a[3] and not any(within):
            kept.append(a)
    return kept
