"""Where a follower touches its cam, by envelope theory. Points are complex, from the cam's axle.

Everything is seen from the body that holds both, for a cam that turns counter-clockwise. s is the
follower's level (its travel or swing); ds and dds are its derivatives by the cam angle. A roller's
contact lies one roller radius inside the pitch curve, along its normal. A flat face at the distance
h, with its normal at the angle a, touches at (h + i dh/da) exp(i a).
"""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..outlines import Points


class Touch(NamedTuple):
    """The contact between a cam and its follower, at each of an array of cam angles."""

    point: Points
    normal: Points  # out of the cam
    pressure: Array  # the pressure angle: between the normal and the follower's motion
    bend: Array  # the cam's radius of curvature: negative if concave or undercut
    margin: Array  # a pure number that is positive unless the cam is undercut


@dataclass(frozen=True)
class Follower:
    """A cam follower at level 0. It slides `along` a unit vector, or swings `sense` s on `pivot`.

    It has a roller of radius `roller` about `at`, or else a flat face through `at`.
    """

    at: complex
    along: complex = 0
    pivot: complex = 0
    sense: int = 0
    roller: float = 0.0
    normal: complex = 0  # of a flat face, away from the axle

    @property
    def base_radius(self) -> float:
        return abs(self.at) - self.roller if self.roller else (self.at / self.normal).real

    def moved(self, level: float) -> Follower:
        turn = cmath.exp(1j * self.sense * level)
        at = self.pivot + (self.at - self.pivot) * turn + self.along * level
        return replace(self, at=at, normal=self.normal * turn)

    def mirrored(self) -> Follower:
        at, along, pivot, normal = (
            complex(z).conjugate() for z in (self.at, self.along, self.pivot, self.normal)
        )
        return Follower(at, along, pivot, -self.sense, self.roller, normal)

    @property
    def gain(self) -> float:
        """The derivative of the base radius by the follower's level."""
        if self.roller:
            way = self.along + 1j * self.sense * (self.at - self.pivot)
            return (way * self.at.conjugate()).real / (abs(self.at) or 1)
        return ((self.along - 1j * self.sense * self.pivot) / self.normal).real

    def level_for(self, base: float) -> float | None:
        """Return the level at which it touches a base circle of this radius, or None.

        Of the two solutions, this is the one where a rising level leads away from the axle.
        """
        if not self.sense:
            if not self.roller:
                return (base - self.base_radius) / self.gain
            seen = self.at / self.along
            square = (base + self.roller) ** 2 - seen.imag**2
            return math.sqrt(square) - seen.real if square > 0 else None
        # Either its arm or its face's normal makes a known angle with the line to the pivot.
        apart, arm = abs(self.pivot), self.at - self.pivot
        if self.roller:
            cos = ((base + self.roller) ** 2 - apart**2 - abs(arm) ** 2) / (2 * apart * abs(arm))
        else:
            cos = (base - (arm / self.normal).real) / apart
        now = cmath.phase((arm if self.roller else self.normal) / self.pivot)
        return -math.acos(cos) - self.sense * now if abs(cos) < 1 else None

    def base_range(self) -> tuple[float, float]:
        """Return the least and greatest base radius that the follower can touch."""
        arm, apart = self.at - self.pivot, abs(self.pivot)
        if not self.sense:
            ends = abs((self.at / self.along).imag) - self.roller if self.roller else 0, math.inf
        elif self.roller:
            ends = abs(apart - abs(arm)) - self.roller, apart + abs(arm) - self.roller
        else:
            ends = (arm / self.normal).real - apart, (arm / self.normal).real + apart
        return max(ends[0], 0.0), ends[1]

    def touch(self, levels: Array) -> Touch:
        """Return the contact, given the level and its first two derivatives, (3, ...)."""
        s, ds, dds = levels
        turn = np.exp(1j * self.sense * s)
        arm = (self.at - self.pivot) * turn
        at = self.pivot + arm + self.along * s
        with np.errstate(all="ignore"):
            if self.roller:
                # Seen from the cam, the roller's centre is at / e^(i turn): the pitch curve.
                way = self.along + 1j * self.sense * arm
                velocity = way * ds - 1j * at
                swerve = way * dds - self.sense**2 * arm * ds**2 - 2j * way * ds - at
                normal = 1j * velocity / np.abs(velocity)
                curvature = -(velocity.conj() * swerve).imag / np.abs(velocity) ** 3
                point, margin = at - self.roller * normal, 1 - self.roller * curvature
                bend = margin / curvature
            else:
                # The face is h from the axle, and the cam sees its normal at an angle a. The
                # envelope is then at h + i dh/da along that normal, with a radius of h + d2h/da2.
                normal = self.normal * turn
                h, seen = (at / normal).real, self.pivot / normal
                gain = (self.along / normal).real + self.sense * seen.imag
                dh, ddh = gain * ds, gain * dds - self.sense**2 * seen.real * ds**2
                da, dda = self.sense * ds - 1, self.sense * dds
                point = normal * (h + 1j * dh / da)
                bend = h + (ddh * da - dh * dda) / da**3
                margin = np.where(da < 0, bend / self.base_radius, -np.inf)
                way = self.along + 1j * self.sense * (point - self.pivot)
            pressure = np.abs(np.angle(way / normal))
        return Touch(point, normal, pressure, bend, margin)
