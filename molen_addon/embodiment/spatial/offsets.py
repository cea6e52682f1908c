"""Offsets the ends of skew links along their pins, so that the links pass each other.

Links between pins that neither meet nor are parallel, as Bennett's are, fold onto one another if
they run straight from joint to joint. Rods, bosses, pins and pillars are modelled as capsules.
Coordinate descent with seeded random restarts then minimizes their overlap, which is the sum over
all pairs of max(0, r1 + r2 - least distance over the cycle).
"""

from __future__ import annotations

import itertools
import random
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...geometry.distance import gaps_between_3d
from ...model.keys import GROUND
from ..planar.plane import Plane

Seat = tuple[str, str]  # a link or the ground, and a joint
LOOKS = 96
ATTEMPTS = 12
STEPS = (0, 1, -1, 2, -2, 3, -3, 5, -5, 7, -7)  # in pitches
MOST_SEATS = 16  # beyond this the search takes too long to be worth it
# Radii, in boss radii, each with something to spare:
ROD, BOSS, PIN, PILLAR = 0.66, 0.78, 0.7, 1.3


def skew_offsets(
    plane: Plane,
    start: Mapping[Seat, float],
    axes: Mapping[str, Array],
    radius: float,
    pitch: float,
) -> dict[Seat, float]:
    """Return offsets for the seats in `start` at which the links overlap least."""
    design, pivots = plane.assembly.design, plane.assembly.pivots
    joints = list(dict.fromkeys(joint for _, joint in start))
    seats = [*start, *((GROUND, joint) for joint in joints if design.joints[joint].ground)]
    if not start or len(seats) > MOST_SEATS:
        return dict(start)
    stride = 1 + len(plane.cycle.times) // LOOKS
    ends = np.array(
        [
            plane.cycle.paths(part, np.array([pivots[j].at, pivots[j].at + axes[j]]))[::stride]
            for part, j in seats
        ]
    )
    centres, directions = ends[:, :, 0], ends[:, :, 1] - ends[:, :, 0]
    # A member runs from one seat to another, and a pillar from one seat far down.
    members = [(k, k, BOSS, 0.0) for k in range(len(seats))]
    members += [(k, k, PILLAR, 1.0) for k, seat in enumerate(seats) if seat[0] == GROUND]
    for (i, a), (j, b) in itertools.combinations(enumerate(seats), 2):
        if a[1] == b[1] or a[0] == b[0] != GROUND:
            members.append((i, j, PIN if a[1] == b[1] else ROD, 0.0))

    def apart(m: tuple[int, int, float, float], n: tuple[int, int, float, float]) -> bool:
        used = [seats[k] for k in (*m[:2], *n[:2])]
        one_body = len({part for part, _ in used}) == 1
        one_pin = PIN in (m[2], n[2]) and len({joint for _, joint in used}) == 1
        return not (one_body or one_pin or {*m[:2]} & {*n[:2]})

    pairs = [pair for pair in itertools.combinations(members, 2) if apart(*pair)]
    if not pairs:
        return dict(start)
    table = np.array(pairs)  # (pairs, 2, 4)
    first, last = table[..., 0].astype(int), table[..., 1].astype(int)
    drop = table[..., 3, None, None] * -plane.axis * 3 * plane.assembly.size
    need = table[..., 2].sum(axis=1) * radius

    def overlap(offsets: Array, rows: NDArray[np.intp]) -> float:
        places = centres + offsets[:, None, None] * directions
        a, b = places[first[rows]], places[last[rows]] + drop[rows]
        gaps = gaps_between_3d(a[:, 0], b[:, 0], a[:, 1], b[:, 1]).min(axis=1)
        return float((need[rows] - gaps).clip(min=0).sum())

    rows_of = [np.flatnonzero(((first == k) | (last == k)).any(axis=1)) for k in range(len(seats))]
    chance, everything = random.Random(0), np.arange(len(pairs))
    offsets = np.array([start.get(seat, -2 * pitch) for seat in seats])
    best = np.inf, offsets
    for _ in range(ATTEMPTS):
        for k in [*range(len(seats))][::-1] * 3:
            if overlap(offsets, rows_of[k]) > 0:
                trials = np.tile(offsets, (len(STEPS), 1))
                trials[:, k] = np.array(STEPS) * pitch
                offsets = min(trials, key=lambda trial: overlap(trial, rows_of[k]))
        if (left := overlap(offsets, everything)) < best[0]:
            best = left, offsets
        if not left:
            break
        offsets = np.array([chance.choice(STEPS[:7]) * pitch for _ in seats])
    return dict(zip(start, best[1].tolist(), strict=False))
