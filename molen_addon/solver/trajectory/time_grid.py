"""Times at which to sample a trajectory so that no feature of its motion falls between two.

The measure is the stride: a quarter of a radian of any part, a step of the continuation, or the
longest step that misses nothing of a driver's law or a target's curve. A turn has about 25 strides.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ...geometry.arrays import Array
from ..continuation.predictor_corrector import STRIDE
from ..motions.time_function import TimeFunction
from .base import Trajectory

STRIDES_PER_TURN = math.tau / STRIDE
_GOLDEN = (5**0.5 - 1) / 2  # no periodic motion keeps step with multiples of this

USUAL_RATE = Fraction(1000)  # Hz
_PLENTY, _AMPLE = 4, 14  # samples a stride: 100 and 350 a turn
_USUAL_SAMPLES = 200_000  # a default run with more gets a lower rate
_LONG_SAMPLES = 60_000  # and then about so many
_MOST_DEFAULT, _MOST_GIVEN = 500_000, 10_000_000  # to keep up with fast motion, by kind of duration


@dataclass(frozen=True, eq=False)
class TimeGrid:
    """Rising `times`, with both ends of a span.

    If the span has too many strides, they are a quasi-random sample of it instead, and
    `resolution` is a time within which the motion changes little. Otherwise that is infinite.
    """

    times: Array
    resolution: float = math.inf


def time_grid(
    trajectory: Trajectory, start: float, end: float, density: int, fewest: int, most: int
) -> TimeGrid:
    """Return a grid of about `density` times a stride, with `fewest` to `most` times in all.

    The trajectory must have been followed to `end`.
    """
    if end <= start:
        return TimeGrid(np.array([start]))
    found = [_stride_times(each, start, end, most // 2) for each in trajectory.time_functions]
    known = [times for times in found if times is not None]
    features = times = _joined([np.linspace(start, end, 17), *known])
    resolved = len(known) == len(found)
    for _ in range(6 if resolved else 0):  # knots are dense near a singular pose
        strides = np.abs(np.diff(_progress(trajectory, times))).max(axis=0, initial=1.0)
        if strides.max() < 2:
            break
        if not (resolved := strides.sum() <= max(most // 2, 2 * len(features))):
            break
        times = _divided(times, np.ceil(strides - 0.5))
    if resolved:
        count = len(times) - 1
        parts = max(2, min(density, most // count), math.ceil(fewest / count))
        return TimeGrid(_divided(times, np.full(count, parts)))
    # What happens only once is still followed stride by stride.
    pairs = zip(trajectory.time_functions, found, strict=True)
    once = [times for each, times in pairs if times is not None and not each.period]
    once = [_divided(times, np.full(len(times) - 1, 4)) for times in once]
    resolution = 1 / max(fastest_pace(trajectory, end), 1 / (end - start))
    return TimeGrid(_joined([jittered(start, end, most), *once]), resolution)


def brief_moves(trajectory: Trajectory, end: float, step: float, most: int) -> Array:
    """Times that follow those moves of the drivers and targets which `step` could jump over."""
    found = [np.zeros(0)]
    for function in trajectory.time_functions:
        if (times := _stride_times(function, 0.0, end, most)) is not None:
            brief = np.diff(times) < step
            found += [times[:-1][brief], times[1:][brief]]
    times = np.unique(np.concatenate(found))
    return times[(jittered(0, len(times) - 1, most)).astype(int)] if len(times) > most else times


def slow_moves(trajectory: Trajectory, end: float, count: int) -> Array:
    """Return about `count` times, shared out among the moves of the drivers and targets.

    Each move gets as many as any other of its driver, however small a part of the run it takes.
    """
    found = [_stride_times(each, 0.0, end, count) for each in trajectory.time_functions]
    uneven = [times for times in found if times is not None and 2 < len(times) <= count]
    shares = [jittered(0, len(times) - 1, max(count // len(uneven), 1)) for times in uneven]
    spread = (
        np.interp(at, range(len(times)), times) for at, times in zip(shares, uneven, strict=True)
    )
    return np.concatenate([np.zeros(0), *spread])


def jittered(start: float, end: float, count: int) -> Array:
    """Both ends, and times between that are spread about evenly but in step with no period."""
    index = np.arange(count + 1.0)
    index[1:-1] += (index[1:-1] ** 2 * _GOLDEN) % 1 - 0.5
    times: Array = np.minimum(start + (end - start) * index / count, end)
    return times


def _joined(parts: list[Array]) -> Array:
    """Merge times in rising order, dropping those that differ from the next only by rounding."""
    times = np.unique(np.concatenate(parts))
    apart: Array = times[np.append(np.diff(times) > 1e-13 * times[-1], True)]
    return apart


def _divided(times: Array, parts: Array) -> Array:
    """Cut each interval between `times` into its number of equal `parts`."""
    ends = np.concatenate([[0], np.cumsum(parts)])
    return np.interp(np.arange(ends[-1] + 1), ends, times)


def _stride_times(function: TimeFunction, start: float, end: float, most: int) -> Array | None:
    """Return times a stride apart, tiled from one period's. None if there are over `most`."""
    period = float(function.period or 0)
    if not period or period >= end - start:
        return function.stride_times(start, end)
    lap, first, last = function.stride_times(0.0, period), start // period, end // period
    if lap is None or (last - first) * len(lap) > most:
        return None
    times: Array = (period * np.arange(first, last + 1)[:, None] + lap[:-1]).ravel()
    return np.concatenate([[start], times[(times > start) & (times < end)], [end]])


def _gearing(trajectory: Trajectory) -> tuple[Array, float]:
    """Return the fastest part's strides for a unit move of each driver, and the greatest ratio by
    which gears speed up a loop's output.
    """
    model, plan = trajectory.model, trajectory.plan
    angles = [x for x, each in model.tree.coordinates.items() if each.kind == "angle"]
    drivers = plan.inputs[: len(trajectory.laws)]
    direct = np.abs(model.system.factors(angles, drivers)).max(axis=0, initial=0.0)
    later = np.abs(model.system.factors(angles, plan.unknowns) * plan.scales).max(initial=1.0)
    return np.maximum(
        direct, later * trajectory.branch_builder.gains[: len(drivers)]
    ) / STRIDE, float(later)


def _progress(trajectory: Trajectory, times: Array) -> Array:
    """Count the strides made by each time (rows, n): a row for each driver and each branch."""
    gains, later = _gearing(trajectory)
    return np.vstack(
        [gains[:, None] * trajectory.drives(times)[0], later * trajectory.knot_index(times)]
    )


def fastest_pace(trajectory: Trajectory, duration: float) -> float:
    """The most strides a second that any driver, geared part or target makes within this time."""
    paces, gains = [0.0], _gearing(trajectory)[0]
    for index, function in enumerate(trajectory.time_functions):
        steady = function.steady_state
        # A swing with no end is integrated as far as it is sampled, so its start must serve.
        end = float(steady.start + steady.period) if steady else 1000 * function.stride_at(0.0)
        times = function.stride_times(0.0, min(duration, end))
        if times is None:
            times = np.array([0.0, function.stride_at(0.0)])
        if function.period != 0 and len(times) > 1:
            widths = np.diff(times)
            # The last step was cut short by the end.
            paces.append(1 / min(widths[:-1].min(initial=np.inf), function.stride_at(times[-2])))
        if index < len(gains):
            fine = _divided(times, np.full(len(times) - 1, 2))
            paces.append(gains[index] * float(np.abs(trajectory.drive(index, fine)[1]).max()))
    return float(max(paces))


def default_rate(pace: float, duration: float, given: bool) -> Fraction:
    """Return the default samples a second, for a run whose `fastest_pace` is `pace`.

    A long run gets a rate below the usual one only if its duration was not `given`.
    """
    wanted = USUAL_RATE if _PLENTY * pace <= USUAL_RATE else round_rate(_AMPLE * pace, up=True)
    if wanted * duration <= _USUAL_SAMPLES:
        return wanted
    rate = round_rate(_USUAL_SAMPLES / duration)
    if given:
        plenty = round_rate(max(_PLENTY * pace, 1), up=True)
        return max(USUAL_RATE, rate, min(plenty, round_rate(_MOST_GIVEN / duration)))
    if rate < USUAL_RATE:
        rate = round_rate(_LONG_SAMPLES / duration)
    least = round_rate(max(pace, float(rate)) * (1 - 1e-9), up=True)
    return least if least * duration <= _MOST_DEFAULT else rate


def round_rate(rate: float, up: bool = False) -> Fraction:
    """The nearest of 1, 2, 5, 10 and so on that is no more than this, or with `up` no less."""
    power = Fraction(10) ** math.floor(math.log10(rate))
    rates = [power / 2, power, 2 * power, 5 * power, 10 * power, 20 * power]
    return min(r for r in rates if r >= rate) if up else max(r for r in rates if r <= rate)
