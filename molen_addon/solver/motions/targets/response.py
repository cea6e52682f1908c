"""A point that a damped spring draws after a path: x'' + 2 z w x' + w^2 x = w^2 path."""

from __future__ import annotations

import math

import numpy as np

from ....geometry.arrays import Array
from ..drivers.spring import Spring
from ..time_function import SteadyState, rounded_up
from .curve import Legs, TargetCurve

_ARRIVED = 1e-6  # the share of its way that is left when it counts as there


class Response(TargetCurve):
    """The exact response of a damped spring to a path, starting at rest from `start`.

    It is the sum of three parts: the motion that each leg forces, the free motion that joins it to
    the leg before, and the free motion that the start leaves.
    """

    def __init__(self, path: Legs, start: Array, seconds: float, ratio: float) -> None:
        frequency = math.tau / seconds
        self._spring = Spring(frequency, ratio * frequency)
        self._forced = _forced(path, self._spring)
        self._joins = _joins(self._forced, self._spring)
        first = self._forced.along(0, np.zeros(1))[:2] + self._joins[..., :1]
        self._left = np.array([start, 0 * start])[..., None] - first
        if path.period == 0 and not self._left.any():
            self.period = path.period
        self._seconds, self._path_state = seconds, path.steady_state

    @property
    def steady_state(self) -> SteadyState | None:
        if self.period is not None or self._path_state is None:
            return super().steady_state
        start, period = self._path_state
        return SteadyState(start + rounded_up(self._spring.settling_time(_ARRIVED)), period)

    def stride_at(self, time: float) -> float:
        """The spring's own motion dies away, so steps may grow with the time since a leg began."""
        since = min(time, float(self._forced.timetable.locate(np.array([time]))[2][0]))
        rings = self._spring.decay * since < 30  # beyond that, it is below rounding
        return min(self._forced.stride_at(time), self._seconds / 12 if rings else since)

    def sample(self, times: Array) -> Array:
        _, legs, since = self._forced.timetable.locate(times)
        jets = self._forced.along(legs, since)
        joins = self._joins.take(np.atleast_1d(legs), axis=2)
        for state, elapsed in ((joins, since), (self._left, times)):
            if state.any():
                x, rate = self._spring.released(state[0], state[1], elapsed)
                jets[0] += x
                jets[1] += rate
                jets[2] += self._spring.acceleration(x, rate)
        return jets


def _forced(path: Legs, spring: Spring) -> Legs:
    """Return the forced response: a polynomial lags, and a wave is scaled and shifted."""
    base, slope, cosine, sine = path.terms
    stiffness, w = spring.frequency**2, path.frequencies
    wave = (cosine - 1j * sine) * stiffness / (stiffness - w**2 + 2j * spring.decay * w)
    lag = 2 * spring.decay / stiffness
    # x + lag x' + x'' / stiffness = path, solved for each power of t from the highest down.
    square, cube = 0 * path.terms[:2] if path.bends is None else path.bends
    square = square - 3 * lag * cube
    slope = slope - 2 * lag * square - 6 * cube / stiffness
    base = base - lag * slope - 2 * square / stiffness
    bends = None if path.bends is None else np.array([square, cube])
    return Legs(path.timetable, np.array([base, slope, wave.real, -wave.imag]), w, bends)


def _joins(forced: Legs, spring: Spring) -> Array:
    """(2, xyz, legs): the free motion's x and x' as each leg begins, which keep the sum and its
    rate continuous. In a loop they are those that come round again."""
    starts, period = forced.timetable.starts, forced.timetable.period
    legs = np.arange(len(starts))
    lengths = np.diff(starts, append=float(period) if period else starts[-1])
    begins = forced.along(legs, np.zeros(len(legs)))[:2]
    jumps = forced.along(legs, lengths)[:2] - np.roll(begins, -1, axis=2)
    steps = spring.transition(lengths)
    states = np.zeros((2, 3, len(legs) + 1))
    for leg in range(len(legs)):
        states[..., leg + 1] = steps[..., leg] @ states[..., leg] + jumps[..., leg]
    if not period:
        return states[..., :-1]
    lap = spring.transition(np.array([float(period)]))[..., 0]
    first = np.linalg.lstsq(np.eye(2) - lap, states[..., -1], rcond=1e-300)[0][..., None]
    joins: Array = states[..., :-1] + np.array(spring.released(first[0], first[1], starts))
    return joins
