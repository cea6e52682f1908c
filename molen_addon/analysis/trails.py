"""Trails and curves of one stretch of a run. Their size does not grow with its length."""

from __future__ import annotations

import math
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array, round_number
from ..solver.autodiff.expr import Value
from ..solver.results.probes import (
    error_value,
    joint_values,
    quantity_values,
    sampling,
    targeted_joints,
)
from ..solver.trajectory.poses import PoseSampler
from ..solver.trajectory.time_grid import jittered, time_grid
from .envelope import BATCH, find_envelope

MOST_POINTS = 20_000  # of a trail
_TOLERANCE = 5e-4  # of the mechanism's size: how far a trail may stray from the true path
_ROUNDING = 1e-9
_ARROW = 0.35  # of the mechanism's size: about the longest that an arrow gets


class Heading(NamedTuple):
    """The title and unit of one plotted curve."""

    title: str
    unit: str
    noise: float  # a value under this is only rounding


@dataclass(frozen=True, eq=False)
class PlotCurve:
    """One curve of the viewport's plot: its heading, and its samples."""

    title: str
    unit: str
    noise: float
    times: Array
    values: Array


@dataclass(frozen=True, eq=False)
class Trails:
    """The paths of some joints. Too intricate to join with lines, they are scattered points."""

    times: Array  # (n,)
    points: dict[str, Array]  # each (n, 3)
    joined: bool
    closed: bool  # they span a whole period
    # The speed and the acceleration that an arrow one unit long stands for.
    scales: tuple[float, float]


def stretch_at(poses: PoseSampler, time: float) -> tuple[float, float, float]:
    """The start and the end of the stretch that shows a time, and the time within it.

    That is the run. Past it, a motion that repeats comes round again, and any other holds.
    """
    duration = poses.duration or 1.0
    if not poses.period or 0 <= time <= duration:
        return 0.0, duration, min(max(time, 0.0), duration)
    laps = max(1, math.floor(duration / poses.period + 1e-9))
    time %= laps * poses.period
    start = math.floor(time / duration) * duration
    return start, start + duration, time


def plotted(poses: PoseSampler, name: str | None) -> dict[Heading, Value]:
    """The angle or travel of `name`, its velocity and acceleration, and the IK error."""
    units, size = poses.assembly.design.units, poses.assembly.size
    rows = {}
    if name is not None and name in poses.quantities:
        turns = poses.quantities[name].kind == "angle"
        titles = "Angle" if turns else "Travel", "Velocity", "Acceleration"
        for order, value in enumerate(quantity_values(poses, name)):
            unit = ("°" if turns else units) + ("", "/s", "/s²")[order]
            noise = _ROUNDING * (1 if turns else size) / (poses.duration or 1.0) ** order
            rows[Heading(titles[order], unit, noise)] = value
    steered = targeted_joints(poses)
    for joint in [each for each in steered if each == name] or steered[:2]:
        rows[Heading(f"IK error of {joint}", units, _ROUNDING * size)] = error_value(poses, joint)
    return rows


def curves(
    poses: PoseSampler, rows: Mapping[Heading, Value], start: float, end: float
) -> Generator[None, None, list[PlotCurve]]:
    found = yield from find_envelope(
        poses, sampling(poses, list(rows.values())), len(rows), start, end
    )
    return [PlotCurve(*heading, *found.line(row)) for row, heading in enumerate(rows)]


def trails(
    poses: PoseSampler, names: Sequence[str], start: float, end: float
) -> Generator[None, None, Trails]:
    """Sample the joints' paths, halving steps until chords are within tolerance.

    One period of a periodic motion is enough. The generator yields between batches of samples, and
    returns the trails.
    """
    if closed := poses.period is not None and poses.period <= (end - start) * (1 + 1e-9):
        end = start + (poses.period or 0)
    sample, size = sampling(poses, joint_values(poses, names, 3)), poses.assembly.size

    def sampled(times: Array) -> Generator[None, None, Array]:
        parts = []
        for first in range(0, len(times), BATCH):
            parts.append(sample(times[first : first + BATCH]).reshape(3, len(names), 3, -1))
            yield
        return np.concatenate(parts, axis=-1)

    even = jittered(start, end, 256)
    jets = yield from sampled(even)
    # All but the few greatest, which at a dead point would shrink every other arrow to nothing.
    usual = np.percentile(np.linalg.norm(np.nan_to_num(jets[1:]), axis=2).max(axis=1), 98, axis=1)
    floors = _ROUNDING * size / (end - start) ** np.array([1, 2])
    speed, acceleration = (
        round_number(1.7 * each / (_ARROW * size)) if each > floor else 1.0
        for each, floor in zip(usual, floors, strict=True)
    )

    last = end if poses.period else min(end, poses.duration)
    grid = time_grid(poses.trajectory, start, last, 2, 2, MOST_POINTS)
    times, fresh, jets = even, np.setdiff1d(grid.times, even), jets[:2]
    while joined := len(times) + len(fresh) <= MOST_POINTS:
        if len(fresh):
            jets = np.concatenate([jets, (yield from sampled(fresh))[:2]], axis=-1)
            times = np.append(times, fresh)
            order = np.argsort(times)
            times, jets = times[order], jets[..., order]
        # A path strays from a chord by about a quarter of what its tangents miss the chord's ends.
        widths, chords = np.diff(times), np.diff(jets[0])
        misses = [jets[1][..., ends] * widths - chords for ends in (slice(-1), slice(1, None))]
        stray = np.linalg.norm(misses, axis=2).max(axis=(0, 1)) / 4
        coarse = (stray > _TOLERANCE * size) & (widths > 1e-7 * (end - start))
        if not coarse.any():
            break
        fresh = times[:-1][coarse] + widths[coarse] / 2
    if not joined:
        times = jittered(start, end, MOST_POINTS - 1)
        jets = yield from sampled(times)
    points = {name: jets[0, index].T.copy() for index, name in enumerate(names)}
    return Trails(times, points, joined, closed, (speed, acceleration))
