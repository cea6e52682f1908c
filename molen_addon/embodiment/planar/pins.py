"""The profile of a pin: a shank in each part that it passes through, and spacers between."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...geometry.forms import Step
from ..proportions import Proportions


def pin_steps(stations: Iterable[Step], reach: float, proportions: Proportions) -> list[Step]:
    """Return a pin's steps (bottom, top, radius), with a head at each end that comes out.

    `stations` are the parts that it passes through, with its radius in each, or 0 for no hole.
    `reach` is the radius of the spacers between them.
    """
    play = 0.02 * proportions.radius  # between a spacer and a link
    ordered = sorted(stations)
    steps: list[Step] = []
    reached, through = ordered[0][0], False
    for bottom, top, radius in ordered:
        if top <= reached:  # within the one before
            continue
        bottom = max(bottom, reached)
        if bottom > reached:
            loose = play if bottom - reached > 3 * play else 0.0
            start, end = reached + loose * through, bottom - loose * (radius > 0)
            if through:
                steps[-1] = (steps[-1][0], start, steps[-1][2])
            steps.append((start, end, reach))
            bottom = end
        if through := radius > 0:
            steps.append((bottom, top, radius))
        reached = top
    low, _, radius = ordered[0]
    if radius:
        steps.insert(0, (low - proportions.head, low, max(reach, 1.25 * radius)))
    if through or not steps:
        steps.append(
            (reached, reached + proportions.head, max(reach, 1.25 * steps[-1][2] if steps else 0))
        )
    return joined(steps)


def joined(steps: Iterable[Step]) -> list[Step]:
    """Return the steps with touching neighbours of equal radius merged."""
    result: list[Step] = []
    for bottom, top, radius in steps:
        if result and result[-1][1] == bottom and abs(result[-1][2] - radius) < 1e-6 * radius:
            bottom = result.pop()[0]
        result.append((bottom, top, radius))
    return result


def shared_out(steps: Sequence[Step], count: int) -> list[list[Step]]:
    """Cut a pin into `count` equal lengths, one for each of the joints that share it."""
    length = sum(top - bottom for bottom, top, _ in steps) / count
    shares: list[list[Step]] = [[] for _ in range(count)]
    before = 0.0
    for bottom, top, radius in steps:
        for index, share in enumerate(shares):
            start = bottom if index == 0 else max(bottom, bottom + index * length - before)
            end = top if index == count - 1 else min(top, bottom + (index + 1) * length - before)
            if end - start > 1e-6 * length:
                share.append((start, end, radius))
        before += top - bottom
    return shares


def lowered(steps: Iterable[Step], by: float) -> list[Step]:
    return [(bottom - by, top - by, radius) for bottom, top, radius in steps]
