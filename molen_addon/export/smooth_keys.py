"""Cubic keys for a smooth motion, all placed at once.

A Hermite step h errs by h^4 times a fourth derivative. So the fourth root of a step's error, over
the tolerance, is how many steps it should have been, and keys are spread evenly by that count.
"""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import Array
from .keyframes import Keyframes, Sampler, first_steps

_AIM, _LIMIT = 0.55, 0.9  # of the tolerance: for a step's error, and for what a probe may find
_ROUNDS = 7
_RESOLVED = 3  # a step that should have been more than this many is too long to judge by
# Shares of a step, with which no periodic motion keeps time.
_SURVEY, _PROBES = np.array([0.468]), np.array([0.236, 0.486, 0.764])


def smooth_keys(
    sample: Sampler, start: float, end: float, tolerance: float, most: int
) -> Keyframes | None:
    """As `choose_keys`, and many times as fast. None for a jump, a sharp corner or too many."""
    if end <= start:
        return None
    times = first_steps(start, end)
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
    # Where the fourth derivative passes through zero, the next one counts.
    steps = times[1:] - times[:-1]
    density = (wanted / steps)[np.clip(np.arange(-1, len(steps) + 1), 0, len(steps) - 1)]
    wanted = np.maximum(wanted, steps * (density[:-2] + density[2:]) / 2)
    marks = np.append(0, np.cumsum(wanted + 1e-9))
    times = np.interp(np.linspace(0, marks[-1], int(marks[-1]) + 2), marks, times)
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
    marks = np.append(0, np.cumsum(np.maximum(parts, 1)))
    return np.asarray(np.interp(np.arange(marks[-1] + 1), marks, times))


def _tried(sample: Sampler, times: Array, shares: Array) -> tuple[Keyframes, Array]:
    """Keys at these times, and each step's greatest error at these shares of it."""
    count, steps, u = len(times), times[1:] - times[:-1], shares[:, None]
    values, rates = sample(np.concatenate([times, (times[:-1] + u * steps).ravel()]))
    keys = Keyframes(times, values[:, :count], rates[:, :count], "cubic")
    # Over a step from 0 to 1, the cubic rises by u (a + u (b + u c)).
    before = keys.values[:, None, :-1]
    rise = keys.values[:, None, 1:] - before
    a, last = keys.rates[:, None, :-1] * steps, keys.rates[:, None, 1:] * steps
    c = a + last - 2 * rise
    b = rise - a - c
    shape = (len(values), len(shares), count - 1)
    miss = u * (a + u * (b + u * c)) - (values[:, count:].reshape(shape) - before)
    # The rate exposes a corner between the probes, and a probe that agrees by chance.
    slip = a + u * (2 * b + 3 * u * c) - rates[:, count:].reshape(shape) * steps
    return keys, np.maximum(np.abs(miss), np.abs(slip) / 3.5).max(axis=(0, 1))
