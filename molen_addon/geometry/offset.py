"""Polygon offsetting: the path of a round cutter beside an outline. Points are complex numbers.

Every edge moves away from the material, which gives a curve that may cross itself. Switching to the
other branch at every crossing splits it into simple loops (its Seifert circles). The true path is
the loops that keep their distance (after Chen and McMains, Polygon offsetting by computing winding
numbers, 2005).
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from .arrays import Array, vector
from .distance import point_to_polygon
from .outlines import Points, signed_area

Numbers = NDArray[np.intp]


def distinct(polygon: Points, least: float) -> Points:
    """Return the polygon without each point that lies within `least` of the one before."""
    kept: Points = polygon[np.abs(polygon - np.roll(polygon, 1)) > least]
    return kept


def offset(polygon: Points, distance: float, tolerance: float) -> list[Points]:
    """Return simple loops `distance` to the right of a simple polygon, to within `tolerance`.

    A counter-clockwise outline grows, and gives one loop. A clockwise hole shrinks, and may split
    into several loops or vanish.
    """
    if not distance:
        return [polygon]
    # A cutter exactly as wide as a slot would lay two edges on one line.
    raw = _moved(polygon, distance + 0.00137 * tolerance, tolerance)
    loops = [distinct(loop, 0.01 * tolerance) for loop in _untangled(raw)]
    loops = [loop for loop in loops if len(loop) > 2]
    if signed_area(polygon) > 0:
        return [max(loops, key=signed_area)]
    return [
        loop
        for loop in loops
        if signed_area(loop) < -(tolerance**2)
        and point_to_polygon(loop[:: 1 + len(loop) // 16], polygon).min() > distance - tolerance
    ]


def _moved(polygon: Points, distance: float, tolerance: float) -> Points:
    """Return the raw offset curve, which may cross itself.

    Outer corners are rounded by tangents. A sharp inner one is joined through the original corner.
    """
    after = np.roll(polygon, -1) - polygon
    before = np.roll(after, 1)
    turn = np.angle(after / before)
    room = np.minimum(np.abs(before), np.abs(after))
    sharp = distance * np.tan(-turn / 2) > 0.49 * room
    step = 2 * math.acos(distance / (distance + tolerance))
    counts = np.where(sharp, 3, np.ceil(turn / min(step, 1.0)).clip(min=1)).astype(np.intp)
    corner = np.repeat(np.arange(len(polygon)), counts)
    index = np.arange(len(corner)) - (counts.cumsum() - counts)[corner]
    turn, sharp, counts = turn[corner], sharp[corner], counts[corner]
    angle = turn * np.where(sharp, index / 2, (index + 0.5) / counts)
    reach = distance * np.where(sharp, index != 1, 1 / np.cos(turn / counts / 2))
    moved: Points = polygon[corner] - 1j * reach * np.exp(1j * (np.angle(before)[corner] + angle))
    return moved


def _neighbours(starts: Points, ends: Points) -> tuple[Numbers, Numbers]:
    """Return the pairs of non-adjacent segments whose boxes overlap, from a tree of boxes."""
    a, b = (np.column_stack([p.real, p.imag, -p.real, -p.imag]) for p in (starts, ends))
    levels = [np.full((1 << (len(starts) - 1).bit_length(), 4), np.inf)]
    levels[0][: len(starts)] = np.minimum(a, b)  # left, bottom, -right, -top
    while len(levels[-1]) > 2:
        levels.append(np.minimum(levels[-1][::2], levels[-1][1::2]))
    i = j = np.zeros(1, dtype=np.intp)
    for boxes in levels[::-1]:
        i, j = (2 * i[:, None] + [0, 0, 1, 1]).ravel(), (2 * j[:, None] + [0, 1, 0, 1]).ravel()
        meet = (i <= j) & (boxes[i] + boxes[j][:, [2, 3, 0, 1]] <= 0).all(axis=1)
        i, j = i[meet], j[meet]
    apart = (j - i > 1) & (j - i < len(starts) - 1)
    return i[apart], j[apart]


def _untangled(curve: Points) -> list[Points]:
    """Split a closed curve into simple loops at its self-crossings."""
    ends = np.roll(curve, -1)
    i, j = _neighbours(curve, ends)

    def sides(line: Numbers, other: Numbers) -> tuple[Array, Array]:
        start, along = curve[line], (ends[line] - curve[line]).conj()
        first, last = (vector((along * (each[other] - start)).imag) for each in (curve, ends))
        return first, last

    (a, b), (c, d) = sides(j, i), sides(i, j)
    hit = ((a > 0) != (b > 0)) & ((c > 0) != (d > 0))
    if not hit.any():
        return [curve]
    edges = np.concatenate([i[hit], j[hit]])
    shares = np.concatenate([a[hit] / (a - b)[hit], c[hit] / (c - d)[hit]])
    order = np.lexsort((shares, edges))
    # The curve passes each crossing twice. A loop that arrives by one pass leaves by the other.
    twin = np.argsort(order)[(order + hit.sum()) % len(order)]
    edges, shares = edges[order], shares[order]
    places = curve[edges] + shares * (ends - curve)[edges]
    stops, twice = np.append(edges[1:], edges[0] + len(curve)), np.tile(curve, 2)
    following, loops = dict(enumerate(np.roll(twin, -1).tolist())), []
    for run in range(len(edges)):
        runs = []
        while run in following:
            runs += [places[run : run + 1], twice[edges[run] + 1 : stops[run] + 1]]
            run = following.pop(run)
        if runs:
            loops.append(np.concatenate(runs))
    return loops
