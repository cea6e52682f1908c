"""Few keys whose interpolation stays within a tolerance of a motion.

A survey halves its steps until they are far finer than the tolerance needs. The keys are then
chosen among its samples, each as far from the last as the samples between them allow.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..geometry.arrays import Array
from ..model.cancellation import checkpoint

Sampler = Callable[[Array], tuple[Array, Array]]  # n times -> values and rates, each (k, n)

# "cubic": Hermite, which is a Bezier curve with its handles a third of the way along.
# "eased": the same, but no handle leaves the range of its two keys, as SMIL's keySplines demand.
Curve = Literal["cubic", "eased", "linear"]

_FIRST_STEPS = 192  # an excursion briefer than one of these, from rest and back, can be missed
_SURVEY_SHARE = 0.15  # of the tolerance: what may hide between the survey's samples
_GOLDEN = (5**0.5 - 1) / 2  # no periodic motion keeps step with multiples of this
_FIRST_SHARES = np.array(
    [
        0,
        *(
            (step + 0.5 * (step * _GOLDEN % 1 - 0.5)) / _FIRST_STEPS
            for step in range(1, _FIRST_STEPS)
        ),
    ]
)
_MOST_SAMPLES = 3_000_000  # of a survey, which then takes some hundreds of MB
_FINEST = 1e-9  # of the span: where the halving stops, as it must at a jump


class TooManyKeys(Exception):
    """The motion needs more keys than the caller can use."""


@dataclass(frozen=True, eq=False)
class Keyframes:
    times: Array  # (n,), rising, from the start to the end
    values: Array  # (k, n)
    rates: Array  # (k, n); at a corner, the later side's
    curve: Curve

    def handles(self) -> tuple[Array, Array]:
        """The Bezier values a third and two thirds of the way along each step, each (k, n - 1)."""
        steps = np.arange(len(self.times) - 1)
        return _handles(self, steps, steps + 1)

    def at(self, times: Array) -> Array:
        """The interpolated values, (k, len(times))."""
        step = np.clip(np.searchsorted(self.times, times, "right") - 1, 0, len(self.times) - 2)
        return _between(self, step, step + 1, times)

    def _only(self, chosen: ArrayLike) -> Keyframes:
        index = np.asarray(chosen)
        return Keyframes(self.times[index], self.values[:, index], self.rates[:, index], self.curve)


def choose_keys(
    sample: Sampler,
    start: float,
    end: float,
    tolerance: ArrayLike,
    curve: Curve = "cubic",
    most: int = 1_000_000,
    relative: float = 0.0,
) -> Keyframes:
    """Keys from `start` to `end` whose `curve` keeps every row of `sample` within `tolerance`.

    The tolerance is one number, or one for each row, and `relative` times a value's size adds to
    it. A corner or a jump gets keys close to either side. An empty span gets one key. Raises
    TooManyKeys if it would take more than `most`.
    """
    if end <= start:
        times = np.array([start], dtype=np.float64)
        return Keyframes(times, *sample(times), curve)
    absolute = np.asarray(tolerance, dtype=np.float64).reshape(-1, 1)

    def allowed(values: Array) -> Array:
        return np.asarray(absolute + relative * np.abs(values))

    fine = _survey(sample, start, end, allowed, curve, min(80 * most + 4096, _MOST_SAMPLES))
    slack = allowed(fine.values) * (1 - _SURVEY_SHARE)
    chosen, stride = [0], 8
    while chosen[-1] < len(fine.times) - 1:
        checkpoint()
        stride = _reach(fine, chosen[-1], stride, slack)
        chosen.append(chosen[-1] + stride)
        if len(chosen) > most:
            raise TooManyKeys
    return fine._only(chosen)


def with_rates(values: Callable[[Array], Array], start: float, end: float) -> Sampler:
    """A sampler for a function that gives no rates. It is asked only from `start` to `end`."""
    step = 1e-8 * (end - start) or 1.0  # the square root of the rounding error is the best step

    def sample(times: Array) -> tuple[Array, Array]:
        beside = np.clip(np.where(times + step <= end, times + step, times - step), start, end)
        here, there = np.split(values(np.concatenate([times, beside])), 2, axis=1)
        return here, (there - here) / np.where(beside == times, 1.0, beside - times)

    return sample


def first_steps(start: float, end: float) -> Array:
    """The times at which a survey first looks, a little unevenly."""
    return np.append(start + (end - start) * _FIRST_SHARES, end)


def _survey(
    sample: Sampler,
    start: float,
    end: float,
    allowed: Callable[[Array], Array],
    curve: Curve,
    most: int,
) -> Keyframes:
    times = first_steps(start, end)
    finest = max(_FINEST * (end - start), 16 * float(np.spacing(max(abs(start), abs(end)))))
    found = Keyframes(times, *sample(times), curve)
    left = np.arange(_FIRST_STEPS)
    right = left + 1
    while len(left):
        width = found.times[right] - found.times[left]
        probes = found.times[left] + width * (_GOLDEN - 0.15)
        values, rates = sample(probes)
        guess = _between(found, left, right, probes)
        slope = (_between(found, left, right, probes + 1e-3 * width) - guess) * 1e3
        # The rate exposes a probe that agrees by chance, as one whole turn later would.
        error = np.maximum(np.abs(values - guess), np.abs(rates * width - slope) / 4)
        split = (error > _SURVEY_SHARE * allowed(values)).any(axis=0) & (width > finest)
        middle = len(found.times) + np.flatnonzero(split)
        found = Keyframes(
            np.concatenate([found.times, probes]),
            np.hstack([found.values, values]),
            np.hstack([found.rates, rates]),
            curve,
        )
        if len(found.times) > most:
            raise TooManyKeys
        left, right = np.concatenate([left[split], middle]), np.concatenate([middle, right[split]])
    # A key's step errs most between two samples. Samples midway let the choice see that.
    times = np.unique(found.times)
    times = np.unique(np.concatenate([times, (times[1:] + times[:-1]) / 2]))
    return Keyframes(times, *sample(times), curve)


def _reach(fine: Keyframes, first: int, guess: int, allowed: Array) -> int:
    """How many of the survey's steps one step from `first` can span."""
    left, room = np.array([first]), len(fine.times) - 1 - first
    good, bad = 1, room + 1
    stride = min(max(guess, 2), room)
    while bad - good > 1 + good // 16 or (bad > room > good):
        inner = slice(first + 1, first + stride)
        error = _between(fine, left, left + stride, fine.times[inner]) - fine.values[:, inner]
        if (np.abs(error) <= allowed[:, inner]).all():
            good = stride
        else:
            bad = stride
        stride = min(2 * good, room) if bad > room else (good + bad) // 2
    return good


def _handles(
    keys: Keyframes, left: NDArray[np.intp], right: NDArray[np.intp]
) -> tuple[Array, Array]:
    before, after = keys.values[:, left], keys.values[:, right]
    if keys.curve == "linear":
        return (2 * before + after) / 3, (before + 2 * after) / 3
    third = (keys.times[right] - keys.times[left]) / 3
    first, second = before + third * keys.rates[:, left], after - third * keys.rates[:, right]
    if keys.curve == "cubic":
        return first, second
    low, high = np.minimum(before, after), np.maximum(before, after)
    return np.minimum(np.maximum(first, low), high), np.minimum(np.maximum(second, low), high)


def _between(
    keys: Keyframes, left: NDArray[np.intp], right: NDArray[np.intp], times: Array
) -> Array:
    first, second = _handles(keys, left, right)
    u = (times - keys.times[left]) / (keys.times[right] - keys.times[left])
    v = 1 - u
    before, after = keys.values[:, left], keys.values[:, right]
    # Measured from the first key, so that a large constant costs no digits.
    rise = 3 * u * v * (v * (first - before) + u * (second - before)) + u**3 * (after - before)
    return np.asarray(before + rise)
