"""The profile of a disc cam: the envelope of its follower as the follower obeys the motion laws.

A contact point p, found in the fixed frame at the cam angle t, lies at p exp(-i t) on the cam.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..outlines import Points, loop_of
from ..piece import Loop
from ..plate_wheel import PlateWheel
from .followers import Follower, Touch
from .laws import Stretch

_SHARES = np.linspace(0, 1, 129)  # of each segment; both ends count, as the curvature jumps there


@dataclass(frozen=True)
class CamCurve:
    """The profile of a cam that turns counter-clockwise, from its follower and its segments."""

    follower: Follower
    stretches: tuple[Stretch, ...]

    @cached_property
    def touches(self) -> Touch:
        """The contact, sampled along each segment. Each array is (segments, samples)."""
        return self.follower.touch(np.stack([s.jets(_SHARES) for s in self.stretches], axis=1))

    def least(self, measure: Callable[[Touch], Array]) -> tuple[float, int, float]:
        """Return the least value of a measure, with the segment and cam angle where it occurs."""
        values = np.nan_to_num(measure(self.touches), nan=-np.inf, posinf=np.inf, neginf=-np.inf)
        index = int(values.min(axis=1).argmin())
        stretch, shares, found = self.stretches[index], _SHARES, values[index]
        for _ in range(2 if math.isfinite(found.min()) and stretch.lift else 0):
            near = shares[np.clip(found.argmin() + np.array([-1, 1]), 0, len(shares) - 1)]
            shares = np.linspace(near[0], near[1], 65)
            found = measure(self.follower.touch(stretch.jets(shares)))
        turn = stretch.start + stretch.width * float(shares[found.argmin()])
        return float(found.min()), index, turn

    @cached_property
    def _unturned(self) -> Points:
        """The factors exp(-i angle) that take the points of `touches` to the cam's own frame."""
        turns = np.array([each.start + each.width * _SHARES for each in self.stretches])
        factors: Points = np.exp(-1j * turns)
        return factors

    def gouged(self) -> int | None:
        """Return a segment that the roller cuts into from elsewhere (a lobe's neck), or None."""
        roller, touches = self.follower.roller, self.touches
        if not roller or touches.pressure.max() < math.radians(45):
            return None
        every = slice(None, None, 1 + len(self.stretches) // 4)
        points = (touches.point * self._unturned)[:, every]
        centres = points + roller * (touches.normal * self._unturned)[:, every]
        gaps = np.array([np.abs(row[:, None] - centres.ravel()).min() for row in points])
        return int(gaps.argmin()) if gaps.min() < roller * (1 - 1e-6) else None

    def outline(self, tolerance: float) -> Points:
        """Return the counter-clockwise profile, with chords within `tolerance` of the curve.

        A chord of length l, over which the curve turns through t, sags by l t / 8.
        """
        points, normals = (each * self._unturned for each in self.touches[:2])
        turns = np.abs(np.angle(normals[:, 1:] / normals[:, :-1]))
        needs = np.sqrt(np.abs(np.diff(points)) * turns / (8 * tolerance))
        # A chord across an inflection, or round a sharp nose, sags more than its share.
        needs = 1.15 * np.maximum(needs, 0.5 * needs.mean(axis=1, keepdims=True)) + turns / 0.4
        runs = []
        for stretch, need in zip(self.stretches, needs, strict=True):
            marks = np.concatenate([[0], need.cumsum()])
            even = np.linspace(0, marks[-1], math.ceil(marks[-1]) + 1)[:-1]
            shares = np.interp(even, marks, _SHARES)
            touch = self.follower.touch(stretch.jets(shares))
            runs.append(touch.point * np.exp(-1j * (stretch.start + stretch.width * shares)))
        outline: Points = np.concatenate(runs)[::-1]
        return outline


@dataclass(frozen=True, kw_only=True)
class CamDisc(PlateWheel):
    """A cam as a plate. Its frame is that of its holder, as its first segment begins."""

    curve: CamCurve
    clockwise: bool  # if so, the disc is the mirror image of `curve`

    @cached_property
    def radius(self) -> float:
        return -self.curve.least(lambda touch: -np.abs(touch.point))[0]

    @property
    def core(self) -> float:
        return self.curve.follower.base_radius

    def edge(self, tolerance: float) -> Loop:
        points = self.curve.outline(tolerance)
        return loop_of(points[::-1].conj() if self.clockwise else points)
