"""Keyframe fitting: choose few keys whose interpolation stays within a tolerance of a motion.

Between two keys the curve is a cubic Hermite spline. With u from 0 to 1 over the step, its rise
d = y1 - y0, and the end slopes m0 and m1 (each a rate times the step's duration):

    y(u) = y0 + u (m0 + u (b + u c)),    c = m0 + m1 - 2 d,    b = d - m0 - c

`choose_keys` fits a function that can be sampled at any time. It has two ways to place keys:

- Error equidistribution (`smooth_keys`) places all keys at once. It is many times as fast, but
  needs a smooth motion and a cubic curve.
- Greedy search gives fewer keys, and also handles jumps, corners, straight lines and SVG's
  restricted splines. A survey bisects its steps until they are far finer than the tolerance needs.
  Each key is then the farthest of those samples that one step from the previous key can reach.

`Keyframes.thinned` serves a motion that is known only on given frames.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..geometry.arrays import Array
from ..model.cancellation import checkpoint

Sampler = Callable[[Array], tuple[Array, Array]]  # n times -> values and rates, each (k, n)

# "cubic": a Hermite spline, which is a Bezier curve with its handles a third of the way along.
# "eased": the same, but no handle leaves the range of its two keys, as SMIL's keySplines demand.
Curve = Literal["cubic", "eased", "linear"]

_FIRST_STEPS = 192  # a briefer excursion, from rest and back, is only sure to be seen by `marks`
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
_POWERS = np.array([[1], [2], [3]])
_MOST_SAMPLES = 3_000_000  # of a survey, which then takes some hundreds of MB
_FINEST = 1e-9  # of the span: where the halving stops, as it must at a jump

# For `smooth_keys`. Shares of the tolerance: the error aimed at, and the most a probe may find.
_AIM, _LIMIT = 0.55, 0.9
_ROUNDS = 7
_RESOLVED = 3  # a step that needs more parts than this is too long for its error to be trusted
# Where a step is probed, as shares of it. They are irregular, so no periodic motion can hide.
_SURVEY, _PROBES = np.array([0.468]), np.array([0.236, 0.486, 0.764])


class TooManyKeys(Exception):
    """The motion needs more keys than the caller can use."""


@dataclass(frozen=True, eq=False)
class Keyframes:
    """The keys of k curves that share their n key times, and how to interpolate between them."""

    times: Array  # (n,), rising, from the start to the end
    values: Array  # (k, n)
    rates: Array  # (k, n); at a corner, the later side's
    curve: Curve

    def handles(self) -> tuple[Array, Array]:
        """Return the values of each step's two Bezier handles, each (k, n - 1)."""
        steps = np.arange(len(self.times) - 1)
        _, first, last = _slopes(self, steps, steps + 1)
        before, after = self.values[:, :-1], self.values[:, 1:]
        handles = np.array([before + first / 3, after - last / 3])
        if self.curve == "eased":  # rounding must not take a handle past its key
            handles = handles.clip(np.minimum(before, after), np.maximum(before, after))
        return handles[0], handles[1]

    def at(self, times: Array) -> Array:
        """Return the interpolated values, (k, len(times))."""
        step = np.clip(np.searchsorted(self.times, times, "right") - 1, 0, len(self.times) - 2)
        return _between(self, step, step + 1, times)

    def thinned(self, tolerance: float, kept: Iterable[int] = ()) -> NDArray[np.intp]:
        """Return the indices of a few keys whose curve passes within `tolerance` of all the keys.

        Starting from the two ends and the indices `kept`, this adds the worst-fitted key of each
        step that misses (as Douglas-Peucker does), then drops keys that later ones made needless.
        """

        def misses(at: NDArray[np.intp], first: NDArray[np.intp], last: NDArray[np.intp]) -> Array:
            error = _between(self, first, last, self.times[at]) - self.values[:, at]
            return np.asarray(np.abs(error).max(axis=0))

        every = np.arange(count := len(self.times))
        fixed = {0, count - 1, *(k for k in kept if 0 <= k < count)}
        chosen = np.array(sorted(fixed))
        while len(chosen) > 1:
            stretch = np.searchsorted(chosen[1:-1], every, side="right")
            missed = misses(every, chosen[stretch], chosen[stretch + 1])
            worst = np.lexsort((-missed, stretch))[chosen[:-1]]
            if not len(worst := worst[missed[worst] > tolerance]):
                break
            chosen = np.union1d(chosen, worst)
        needed = [0]
        for key, following in pairwise(chosen[1:].tolist()):
            ends = np.array([[needed[-1]], [following]])
            if key in fixed or misses(every[needed[-1] : following], *ends).max() > tolerance:
                needed.append(key)
        return np.union1d(needed, chosen[-1:])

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
    fast: bool = False,
    marks: ArrayLike = (),
) -> Keyframes:
    """Return keys from `start` to `end` whose `curve` keeps each row of `sample` within tolerance.

    The tolerance is one number, or one for each row, and `relative` times a value's size adds to
    it. A corner or a jump gets keys close to either side. An empty span gets one key. Raises
    TooManyKeys if it would take more than `most`. With `fast`, a smooth motion is fitted by
    error equidistribution, which costs up to a tenth more keys. `marks` are times that the
    survey must look at, as within a move that is very brief for the span.
    """
    if end <= start:
        times = np.array([start], dtype=np.float64)
        return Keyframes(times, *sample(times), curve)
    absolute = np.asarray(tolerance, dtype=np.float64).reshape(-1, 1)
    if fast and curve == "cubic" and absolute.size == 1 and not relative:
        smooth = smooth_keys(sample, start, end, absolute.item(), most, marks)
        if smooth is not None:
            return smooth

    def allowed(values: Array) -> Array:
        return np.asarray(absolute + relative * np.abs(values))

    first = _first_steps(start, end, marks)
    fine = _survey(sample, first, allowed, curve, min(80 * most + 4096, _MOST_SAMPLES))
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
    """Return a sampler that adds finite-difference rates to `values`, staying within the span."""
    step = 1e-8 * (end - start) or 1.0  # the square root of the rounding error is the best step

    def sample(times: Array) -> tuple[Array, Array]:
        beside = np.clip(np.where(times + step <= end, times + step, times - step), start, end)
        here, there = np.split(values(np.concatenate([times, beside])), 2, axis=1)
        return here, (there - here) / np.where(beside == times, 1.0, beside - times)

    return sample


def _first_steps(start: float, end: float, marks: ArrayLike) -> Array:
    """Return a survey's first sample times, spaced unevenly so that no period can alias."""
    even = np.append(start + (end - start) * _FIRST_SHARES, end)
    times = np.union1d(even, np.clip(marks, start, end))
    apart = np.append(np.diff(times) > _FINEST * (end - start), True)  # by more than rounding
    return np.append(start, times[apart][1:])


def _survey(
    sample: Sampler,
    times: Array,
    allowed: Callable[[Array], Array],
    curve: Curve,
    most: int,
) -> Keyframes:
    """Sample the motion adaptively, splitting each step until it errs far less than `allowed`."""
    start, end = times[0], times[-1]
    finest = max(_FINEST * (end - start), 16 * float(np.spacing(max(abs(start), abs(end)))))
    found = Keyframes(times, *sample(times), curve)
    left = np.arange(len(times) - 1)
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
    # Interpolation errs most between samples, so add the midpoints for the search to check.
    times = np.unique(found.times)
    times = np.unique(np.concatenate([times, (times[1:] + times[:-1]) / 2]))
    return Keyframes(times, *sample(times), curve)


def _reach(fine: Keyframes, first: int, guess: int, allowed: Array) -> int:
    """Return how many samples one step from `first` can span, by doubling and bisection."""
    room = len(fine.times) - 1 - first
    good, bad = 1, room + 1
    stride = min(max(guess, 2), room)
    while bad - good > 1 + good // 16 or (bad > room > good):
        inner = slice(first + 1, first + stride)
        if (np.abs(_step_errors(fine, first, first + stride)) <= allowed[:, inner]).all():
            good = stride
        else:
            bad = stride
        stride = min(2 * good, room) if bad > room else (good + bad) // 2
    return good


def _step_errors(fine: Keyframes, left: int, right: int) -> Array:
    """Return by how much one step between two samples misses those between them, (k, n).

    The coefficients are those of `_slopes` and `_cubic`, in floats. For a single step, that is
    several times as fast as arrays are.
    """
    times, rows = fine.times[left : right + 1], []
    width = float(times[-1] - times[0])
    ends = (each[:, at].tolist() for each in (fine.values, fine.rates) for at in (left, right))
    for before, after, leaving, arriving in zip(*ends, strict=True):
        rise, first, last = after - before, width * leaving, width * arriving
        if fine.curve == "linear":
            first = last = rise
        elif fine.curve == "eased":
            low, high = sorted((0, 3 * rise))
            first, last = min(max(first, low), high), min(max(last, low), high)
        rows.append(_cubic(rise, first, last))
    rises = np.array(rows) @ ((times[1:-1] - times[0]) / width) ** _POWERS
    return np.asarray(rises + (fine.values[:, left, None] - fine.values[:, left + 1 : right]))


def smooth_keys(
    sample: Sampler, start: float, end: float, tolerance: float, most: int, marks: ArrayLike = ()
) -> Keyframes | None:
    """Return cubic keys by error equidistribution; None for a jump, a sharp corner or too many.

    A Hermite step h errs by h⁴ / 384 times the fourth derivative. So (error / tolerance)^(1/4) is
    how many steps a step should have been, and the keys are spread evenly over that count.
    """
    times = _first_steps(start, end, marks)
    for _ in range(_ROUNDS):
        survey, errors = _tried(sample, times, _SURVEY)
        wanted = (errors / (_AIM * tolerance)) ** 0.25
        if not wanted.sum() < most:
            return None
        if wanted.max() <= _RESOLVED:
            break
        times = _divided(times, np.ceil(wanted / 2))
    else:
        return None
    # Where the fourth derivative passes through zero, the fifth counts, so use the neighbours.
    steps = times[1:] - times[:-1]
    density = (wanted / steps)[np.clip(np.arange(-1, len(steps) + 1), 0, len(steps) - 1)]
    # That is bounded, as a neighbour may be so short that its error is only noise.
    wanted = np.maximum(wanted, (steps * (density[:-2] + density[2:]) / 2).clip(max=2 * _RESOLVED))
    counts = np.append(0, np.cumsum(wanted + 1e-9))
    times = np.interp(np.linspace(0, counts[-1], int(counts[-1]) + 2), counts, times)
    for _ in range(_ROUNDS):
        keys, errors = _tried(sample, times, _PROBES)
        # A long step may pass over what the survey saw.
        missed = np.abs(keys.at(survey.times) - survey.values).max(axis=0) > _LIMIT * tolerance
        bad = errors > _LIMIT * tolerance
        bad[np.searchsorted(times[1:-1], survey.times[missed], "right")] = True
        if not bad.any():
            return keys if len(times) <= most else None
        times = _divided(times, 1.0 + bad)
    return None


def _divided(times: Array, parts: Array) -> Array:
    """Return the times with each step cut into its number of equal `parts`."""
    marks = np.append(0, np.cumsum(np.maximum(parts, 1)))
    return np.asarray(np.interp(np.arange(marks[-1] + 1), marks, times))


def _tried(sample: Sampler, times: Array, shares: Array) -> tuple[Keyframes, Array]:
    """Return keys at these times, and each step's greatest error at these shares of it."""
    count, steps, u = len(times), times[1:] - times[:-1], shares[:, None]
    values, rates = sample(np.concatenate([times, (times[:-1] + u * steps).ravel()]))
    keys = Keyframes(times, values[:, :count], rates[:, :count], "cubic")
    before = keys.values[:, None, :-1]
    rise = keys.values[:, None, 1:] - before
    a, b, c = _cubic(rise, keys.rates[:, None, :-1] * steps, keys.rates[:, None, 1:] * steps)
    shape = (len(values), len(shares), count - 1)
    miss = u * (a + u * (b + u * c)) - (values[:, count:].reshape(shape) - before)
    # The rate exposes a corner between the probes, and a probe that agrees by chance.
    slip = a + u * (2 * b + 3 * u * c) - rates[:, count:].reshape(shape) * steps
    return keys, np.maximum(np.abs(miss), np.abs(slip) / 3.5).max(axis=(0, 1))


def _slopes(
    keys: Keyframes, left: NDArray[np.intp], right: NDArray[np.intp]
) -> tuple[Array, Array, Array]:
    """Return d, m0 and m1 of the steps from the keys `left` to the keys `right`."""
    rise = keys.values[:, right] - keys.values[:, left]
    if keys.curve == "linear":
        return rise, rise, rise
    width = keys.times[right] - keys.times[left]
    first, last = width * keys.rates[:, left], width * keys.rates[:, right]
    if keys.curve == "cubic":
        return rise, first, last
    low, high = np.minimum(3 * rise, 0), np.maximum(3 * rise, 0)
    return rise, np.minimum(np.maximum(first, low), high), np.minimum(np.maximum(last, low), high)


def _cubic(rise: Array, first: Array, last: Array) -> tuple[Array, Array, Array]:
    """Return the Hermite coefficients of u, u² and u³, given d, m0 and m1."""
    c = first + last - 2 * rise
    return first, rise - first - c, c


def _between(
    keys: Keyframes, left: NDArray[np.intp], right: NDArray[np.intp], times: Array
) -> Array:
    """Return the values at `times` on the steps from the keys `left` to the keys `right`."""
    a, b, c = _cubic(*_slopes(keys, left, right))
    u = (times - keys.times[left]) / (keys.times[right] - keys.times[left])
    return np.asarray(keys.values[:, left] + u * (a + u * (b + u * c)))
