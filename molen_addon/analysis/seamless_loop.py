"""The shortest time after which a mechanism looks the same, and fitting that to whole frames.

That is a whole fraction of its period, since a gear may turn by one tooth and planets may change
places. Figures that look alike form a class. A class's period is divided by one prime after another
for as long as its points, taken together, are where they were. The loop is the least common
multiple of what is left.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ..geometry.arrays import Array, vector
from ..model.errors import InputError
from ..model.keys import GROUND
from ..solver.continuation.periods import common_multiple
from ..solver.trajectory.poses import PoseSampler
from .symmetry import Figure, PointCloud, figures_of

SLIP = 0.03  # by how much a flat belt's marks may run fast or slow, to be back in place
_MOMENTS = np.arange(1, 129) * (5**0.5 - 1) / 2 % 1  # shares of a period, in step with no motion
# Equal sets of points have equal projections on any line. These lines suit no usual axis.
_LINES = vector([[0.83, 0.47, 0.31, 0.71], [-0.41, 0.79, -0.53, 0.37], [0.29, -0.59, 0.77, 0.91]])
_MOST_REPEATS = 20_000
_USUAL_FRAMES = 2000  # a loop this long is not worth a change of speed
_FEWEST_FRAMES = 50  # of a loop whose speed is changed, which keeps the change under 1%


@dataclass(frozen=True)
class LoopCandidate:
    """A belt or chain that must also look the same at the end of a loop."""

    name: str
    spacing: float  # the travel after which it looks the same
    slips: bool = False


def visible_period(
    poses: PoseSampler, shapes: Iterable[PointCloud], runs: Sequence[LoopCandidate] = ()
) -> Fraction:
    """Return the seconds after which it looks the same. Raises InputError if it never repeats."""
    whole = poses.trajectory.period
    if whole is None:
        raise InputError("this motion never repeats, so it cannot loop")
    classes: dict[Hashable, list[Figure]] = {}
    for shape in (each for each in shapes if each.body != GROUND and len(each.vertices)):
        if not (period := poses.body_period(shape.body)):
            continue
        axis = poses.axis(shape.body)
        matrices = poses.matrices(shape.body, float(period) * _MOMENTS)
        for figure in figures_of(shape, vector([0, 0, 1]) if axis is None else axis):
            poles = _shadows(matrices, figure.rim[-2:])
            stays = np.ptp(poles, axis=0).max() <= shape.slack * figure.size
            if figure.order or not stays:  # what stays on its axle can stand in for no other
                kind = figure if stays else (shape.look, len(figure.points), figure.order)
                classes.setdefault(kind, []).append(figure)
    counts = {figure.order for figures in classes.values() for figure in figures}
    primes = {prime for count in (6, *counts) for prime in _primes_in(count)}
    least = common_multiple(_least_period(poses, each, primes) for each in classes.values())
    return _with_runs(poses, least or poses.trajectory.drivers_period() or whole, runs)


def _least_period(poses: PoseSampler, figures: Sequence[Figure], known: set[int]) -> Fraction:
    bodies = {figure.shape.body: poses.body_period(figure.shape.body) for figure in figures}
    period = common_multiple(bodies.values())
    primes = known | {prime for n in range(len(figures) + 1) for prime in _primes_in(n)}
    if not figures[0].order:  # its spin lengthens its period, and is not seen
        for periodicity in (poses.trajectory.periodicities or {}).values():
            for part in filter(
                None, (periodicity.period, periodicity.drift and 1 / abs(periodicity.drift))
            ):
                primes |= set(_primes_in((period / part).numerator))
    slack = 4 * max(figure.shape.slack * figure.size for figure in figures)
    riding = {body: [each for each in figures if each.shape.body == body] for body in bodies}
    rims = {body: np.concatenate([each.rim for each in own]) for body, own in riding.items()}
    points = {body: np.concatenate([each.points for each in own]) for body, own in riding.items()}

    def seen(cloud: dict[str, Array], times: Array) -> Array:
        shadows = [_shadows(poses.matrices(body, times), each) for body, each in cloud.items()]
        return np.sort(np.concatenate(shadows, axis=-1))

    times = float(period) * _MOMENTS
    rim_now, all_now = seen(rims, times), seen(points, times[:3])

    def repeats_after(shift: float) -> bool:
        if np.abs(seen(rims, times + shift) - rim_now).max() > slack:
            return False
        # Any shift would pass that is too short for anything to happen in.
        if np.abs(seen(rims, times + _MOMENTS[0] * shift) - rim_now).max() <= 4 * slack:
            return False
        return bool(np.abs(seen(points, times[:3] + shift) - all_now).max() <= slack)

    for prime in sorted(primes):
        while repeats_after(float(period / prime)):
            period /= prime
    return period


def _shadows(matrices: Array, points: Array) -> Array:
    """Move the points by each matrix and project them on `_LINES`: (times, lines, points)."""
    rows = _LINES[:, :3] @ matrices[:, :3]
    return np.asarray(
        rows[..., :3] @ points[:, :3].T + rows[..., 3:] + _LINES[:, 3:] * points[:, 3]
    )


def _primes_in(number: int) -> Iterator[int]:
    """Yield the prime factors of a number, except those too large to come from tooth counts."""
    for factor in range(2, 10_000):
        if number < 2:
            return
        if number % factor == 0:
            yield factor
            while number % factor == 0:
                number //= factor


def _with_runs(poses: PoseSampler, period: Fraction, runs: Sequence[LoopCandidate]) -> Fraction:
    """The least multiple of the period after which belts and chains look the same too."""

    def gains(run: LoopCandidate) -> Array:
        travel, times = poses.belt_travel(run.name), float(period) * 7 * _MOMENTS
        rise = travel.sample(times + float(period))[0] - travel.sample(times)[0]
        return np.asarray(rise / run.spacing)

    if any(np.ptp(gains(run)) > 1e-6 for run in runs):
        period = common_multiple([period, poses.trajectory.period or period])
    counts = np.arange(1, _MOST_REPEATS + 1)
    fits = np.ones(len(counts), dtype=bool)
    for run in runs:
        steps = counts * abs(float(gains(run).mean()))
        fits &= np.abs(steps - np.rint(steps)) <= 1e-5 + run.slips * 0.99 * SLIP * steps
        if not fits.any():
            raise InputError(f"{run.name!r} is never back in place with the rest", [run.name])
    return period * int(counts[fits.argmax()])


@dataclass(frozen=True)
class LoopFit:
    """A loop in which `repeats` periods fill `frames` frames, at `speed` times the speed."""

    frames: int
    repeats: int
    speed: Fraction


def shortest_fit(seconds: Fraction, fps: Fraction) -> LoopFit:
    """Return the fewest repeats that fill whole frames; if too many, change the speed instead."""
    one = seconds * fps
    lengths = float(one) * np.arange(1, min(max(4, int(_USUAL_FRAMES / one)), 10**6) + 1)
    whole = np.flatnonzero((np.abs(lengths - np.rint(lengths)) < 1e-6) & (lengths > 0.5))
    if len(whole):
        return LoopFit(round(lengths[whole[0]]), int(whole[0]) + 1, Fraction(1))
    return nearest_fit(seconds, fps, round(one * math.ceil(_FEWEST_FRAMES / one)))


def nearest_fit(seconds: Fraction, fps: Fraction, frames: int) -> LoopFit:
    """The speed nearest to the present one at which these frames loop."""
    held = frames / (seconds * fps)
    repeats = max(1, round(held))
    return LoopFit(
        frames, repeats, Fraction(1) if abs(repeats / held - 1) < 1e-11 else repeats / held
    )
