"""Cam motion laws: a follower's level as a function of the cam angle, in radians."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array


@dataclass(frozen=True)
class CamLaw:
    """A rise from rest at s(0) = 0 to rest at s(1) = 1: polynomial(u) + wave sin(pace u + lead)."""

    powers: tuple[float, ...]  # the constant first
    wave: float = 0.0
    pace: float = 0.0
    lead: float = 0.0

    def jets(self, u: Array) -> Array:
        """The values and their first two derivatives, (3, n)."""
        return np.array(
            [
                np.polyval(np.polyder(self.powers[::-1], order), u)
                + self.wave
                * self.pace**order
                * np.sin(self.pace * u + self.lead + order * math.pi / 2)
                for order in range(3)
            ]
        )


LAWS = {
    "harmonic": CamLaw((0.5,), -0.5, math.pi, math.pi / 2),
    "cycloidal": CamLaw((0.0, 1.0), -1 / math.tau, math.tau),
    "polynomial": CamLaw((0.0, 0.0, 0.0, 10.0, -15.0, 6.0)),
    "polynomial7": CamLaw((0.0, 0.0, 0.0, 0.0, 35.0, -84.0, 70.0, -20.0)),
}


@dataclass(frozen=True)
class Stretch:
    """One segment of a cam: a rise or fall by `lift`, or a dwell if that is 0.

    It spans the cam angles from `start` over `width`, and begins `level` above the lowest level.
    """

    start: float
    width: float
    level: float
    lift: float
    law: CamLaw

    def jets(self, shares: Array) -> Array:
        """Return the level and its two derivatives by the cam angle, at shares of the width."""
        jets: Array = self.lift * self.law.jets(shares) / self.width ** np.arange(3)[:, None]
        jets[0] += self.level
        return jets


def level_at(stretches: tuple[Stretch, ...], turn: float) -> float:
    """Return the follower's level at the cam angle `turn`."""
    turn %= math.tau
    stretch = next(each for each in reversed(stretches) if each.start <= turn)
    return float(stretch.jets(np.array([(turn - stretch.start) / stretch.width]))[0, 0])
