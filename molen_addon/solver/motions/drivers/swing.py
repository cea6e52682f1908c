"""Solves u'' = -sin u - 2 z u' from rest, in a time that counts radians of the small swing.

It takes steps of its own choosing by Radau collocation, which heavy damping cannot upset (Hairer
and Wanner, Solving Ordinary Differential Equations II, IV.5), and keeps each step's polynomial.
"""

from __future__ import annotations

import math

import numpy as np

from ....geometry.arrays import Array
from ...dynamics.forward import NODES, radau_collocation
from .spring import Spring

_TOLERANCE = 1e-11  # of a step's greatest speed, inside the step; its end is exact to rounding
_LINEAR = 1e-5  # radians; from here on sin u = u, which errs by about the cube of this
_BATCH = 8192  # samples that stay in the processor's cache


class PendulumSolution:
    """The swing of a pendulum released from rest, integrated as far as it is sampled.

    It starts at `from_bottom`, between 0 and pi; `from_top` is pi less that, to full precision.
    Above the level of its pivot, a step counts its angle from the top, so that a pendulum which
    starts a hair's breadth from there falls at the right time.
    """

    def __init__(self, from_bottom: float, from_top: float, ratio: float) -> None:
        self._ratio = ratio
        # The state at the end of the last step: u = pi * top + angle.
        self._top, self._angle = (1, -from_top) if from_top < from_bottom else (0, from_bottom)
        self._time = self._speed = 0.0
        self._half = 0.25 / max(1.0, ratio)  # of the next step
        self._steps: list[Array] = []  # each its middle, half its width, its top, its polynomial
        self._table, self._ends = np.zeros((NODES + 4, 0)), np.zeros(0)

    def sample(self, times: Array) -> Array:
        """u, u' and u'', as (3, n), for times from 0 on."""
        self._extend(float(times.max(initial=0.0)))
        jets = np.empty((3, len(times)))
        for first in range(0, len(times), _BATCH):
            at, into = times[first : first + _BATCH], jets[:, first : first + _BATCH]
            if (late := at >= self._time).any():
                into[:, late] = self._dying(at[late] - self._time)
            if not late.all():
                into[:, ~late] = self._stepped(at[~late])
        return jets

    def _stepped(self, times: Array) -> tuple[Array, Array, Array]:
        steps = np.searchsorted(self._ends, times, side="right")
        middle, half, top, *powers = self._table.take(steps, axis=1)
        x = (times - middle) / half
        angle, speed = powers.pop(), np.zeros(len(times))
        while powers:
            speed *= x
            speed += angle
            angle *= x
            angle += powers.pop()
        speed /= half
        speed[times == 0] = 0.0
        pull = (2 * np.abs(top) - 1) * np.sin(angle)
        return math.pi * top + angle, speed, pull - 2 * self._ratio * speed

    def _dying(self, since: Array) -> tuple[Array, Array, Array]:
        spring = Spring(1.0, self._ratio)
        angle, speed = spring.released(self._angle, self._speed, since)
        return angle, speed, spring.acceleration(angle, speed)

    def _extend(self, to: float) -> None:
        while self._time <= to and (self._top or math.hypot(self._angle, self._speed) > _LINEAR):
            self._advance()
        if len(self._steps) > len(self._ends):
            self._table = np.array(self._steps).T.copy()
            self._ends = self._table[0] + self._table[1]
            self._ends[-1] = np.inf

    def _advance(self) -> None:
        _, series, integrate, powers = radau_collocation()
        while True:
            half, speeds = self._half, self._speeds(self._half)
            if speeds is None:
                self._half /= 2
                continue
            terms = series @ speeds
            error = np.abs(terms[-2:]).max() / np.abs(speeds).max() / _TOLERANCE
            self._half *= min(2.0, 0.9 * max(error, 1e-20) ** (-1 / NODES))
            if error <= 1:
                break
        polynomial = half * (powers @ terms)
        polynomial[0] += self._angle
        self._steps.append(np.concatenate([[self._time + half, half, self._top], polynomial]))
        self._time += 2 * half
        self._angle += half * float(integrate[-1] @ speeds)
        self._speed = float(speeds[-1])
        over = round(self._angle / math.pi)
        self._top, self._angle = self._top + over, self._angle - math.pi * over

    def _speeds(self, half: float) -> Array | None:
        """Solve for the speeds at the next step's nodes by Newton's method; None if it fails."""
        integrate = half * radau_collocation()[2]
        linear = np.eye(NODES) + 2 * self._ratio * integrate
        gravity = -integrate if self._top else integrate
        speeds = np.zeros(NODES)
        for _ in range(10):
            angles = self._angle + integrate @ speeds
            residual = linear @ speeds + gravity @ np.sin(angles) - self._speed
            change = np.linalg.solve(linear + gravity * np.cos(angles) @ integrate, residual)
            speeds -= change
            if np.abs(change).max() <= 1e-9 * np.abs(speeds).max():  # the next would be its square
                return speeds
        return None
