"""Finds which plates cross each other, and which pass over which posts, during the cycle.

Plates and posts are covered by capsules (`Bar`). Two capsules overlap when their segments are
nearer than the sum of their radii. Bounding boxes over a few samples at a time rule out most pairs.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...geometry.distance import gaps_between
from ...geometry.outlines import Points
from ...model.keys import GROUND
from ...model.names import owner_of
from .layers import StackingProblem
from .parts import Bar, Layout
from .plane import Plane

# Kept free round everything, in boss radii. Samples half a radius apart miss less than this.
MARGIN = 0.08
STRETCH = 6  # samples that share one bounding box
BATCH = 20_000  # pairs of bars measured at once


def bar_paths(plane: Plane, bars: Sequence[Bar]) -> tuple[Points, Points, Array]:
    """Return the paths of the bars' starts and ends, each (bars, times), and their radii."""
    turns, shifts = np.array([plane.motion(bar.body) for bar in bars]).transpose(1, 0, 2)
    starts, ends = np.array([(bar.start, bar.end) for bar in bars]).T[:, :, None]
    return turns * starts + shifts, turns * ends + shifts, np.array([bar.radius for bar in bars])


def stacking_problem(plane: Plane, layout: Layout) -> StackingProblem:
    """Return the layout's stacking problem: its plates, its pins and their overlaps."""
    plates, posts = layout.plates, layout.posts
    count, number = len(plates), {plate: index for index, plate in enumerate(plates)}
    pins = [[number[plate] for plate in on] for on in layout.plates_on().values()]
    named = {plate.name: index for plate, index in number.items()}
    touching: dict[int, list[int]] = defaultdict(list)
    for plate, index in number.items():
        for other in (named[name] for name in plate.touches if name in named):
            touching[index].append(other)
            touching[other].append(index)
    # The owners of bars are the plates, and then the posts.
    known = np.zeros((count + len(posts),) * 2, dtype=bool)
    fixed = np.flatnonzero([plate.fixed for plate in plates])
    known[count:, count:] = known[np.ix_(fixed, fixed)] = True
    np.fill_diagonal(known, True)
    for index, on in enumerate(pins):
        known[np.ix_(on, [*on, count + index])] = True
        # A roller covers its pin from the cam that runs against it.
        known[[mate for own in on for mate in touching[own]], count + index] = True
    # Posts may stand in the user's scenery, and a stud in a shape of its own body.
    shapes = plane.assembly.design.shapes
    for index in fixed:
        if owner_of(plates[index].name) in shapes and plates[index].body == GROUND:
            known[index, count:] |= np.array([post.grounded for post in posts], dtype=bool)
    owned = [(index, bar) for index, plate in enumerate(plates) for bar in plate.bars]
    owned += [(count + k, Bar(c.body, c.at, c.at, c.reach)) for k, c in enumerate(posts)]
    found = _overlaps(plane, owned, known, MARGIN * layout.proportions.radius) if owned else []
    crossings = {pair for on in pins for pair in itertools.combinations(on, 2)}
    crossings.update(pair for pair in found if pair[1] < count)
    return StackingProblem(
        thickness=[plate.thickness for plate in plates],
        wish=[plate.height for plate in plates],
        fixed=[plate.fixed for plate in plates],
        rear=[plate.rear for plate in plates],
        gap=layout.proportions.gap,
        pins=pins,
        grounded=[index for index, post in enumerate(posts) if post.grounded],
        crossings=[(a, b) for a, b in crossings if not (plates[a].fixed and plates[b].fixed)],
        sweeps=[(plate, other - count) for plate, other in found if other >= count],
    )


def _overlaps(
    plane: Plane, owned: list[tuple[int, Bar]], known: NDArray[np.bool_], margin: float
) -> list[tuple[int, int]]:
    """Return the pairs of owners, not already `known`, whose bars come within the margin."""
    owners = np.array([owner for owner, _ in owned])
    starts, ends, radii = bar_paths(plane, [bar for _, bar in owned])
    radii += margin / 2

    def boxes(times: slice) -> tuple[Array, ...]:
        points = np.concatenate([starts[:, times], ends[:, times]], axis=1)
        x, y = points.real, points.imag
        return x.min(1) - radii, x.max(1) + radii, y.min(1) - radii, y.max(1) + radii

    left, right, low, high = boxes(slice(None))
    near = (left[:, None] < right) & (low[:, None] < high)
    first, second = np.nonzero(np.triu(near & near.T) & ~known[np.ix_(owners, owners)])
    found = np.zeros_like(known)
    stretches = range(0, starts.shape[1], STRETCH)
    # Far-apart samples first: most pairs that overlap at all are then found early, and dropped.
    looks = [slice(start, start + 1) for start in stretches[:: max(1, len(stretches) // 6)]]
    for times in (*looks, *(slice(start, start + STRETCH) for start in stretches)):
        left, right, low, high = boxes(times)
        close = np.flatnonzero((left[first] < right[second]) & (left[second] < right[first]))
        i, j = first[close], second[close]
        close = (low[i] < high[j]) & (low[j] < high[i])
        i, j, a, b = i[close], j[close], starts[:, times], ends[:, times]
        for at in range(0, len(i), BATCH):
            m, n = i[at : at + BATCH], j[at : at + BATCH]
            hit = gaps_between(a[m], b[m], a[n], b[n]).min(axis=1) < radii[m] + radii[n]
            found[owners[m[hit]], owners[n[hit]]] = True
        waiting = ~found[owners[first], owners[second]]
        first, second = first[waiting], second[waiting]
    return [(a, b) for a, b in np.argwhere(found).tolist()]
