"""A follower's level as a function of its cam's turn. Angles are radians."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array


@dataclass(frozen=True)
class CamLaw:
    """From rest at 0 to rest at 1, as u does the same: a polynomial + wave sin(pace u + lead)."""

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
    """One segment. It begins at `level` above the cam's lowest, and a dwell has no `lift`."""

    start: float
    width: float
    level: float
    lift: float
    law: CamLaw

    def jets(self, shares: Array) -> Array:
        """The level and its two derivatives by the cam's turn, at these shares of its width."""
        jets: Array = self.lift * self.law.jets(shares) / self.width ** np.arange(3)[:, None]
        jets[0] += self.level
        return jets


def level_at(stretches: tuple[Stretch, ...], turn: float) -> float:
    turn %= math.tau
    stretch = next(each for each in reversed(stretches) if each.start <= turn)
    return float(stretch.jets(np.array([(turn - stretch.start) / stretch.width]))[0, 0])
