"""The two outlines of a Geneva drive.

The pin enters a slot along it, so the pin and the two axles then make a right triangle. Its sides
are the crank's radius, distance sin(pi / slots), and the slot's mouth, distance cos(pi / slots).
"""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass

import numpy as np

from .outlines import Points, loop_of
from .piece import Loop
from .plate_wheel import PlateWheel
from .solids import chords


@dataclass(frozen=True)
class GenevaDimensions:
    """The proportions of a Geneva drive, from its slot count and its centre distance."""

    slots: int
    distance: float
    pin: float = 0.0  # a radius

    @property
    def half(self) -> float:
        """Half the angle by which the wheel advances in one step."""
        return math.pi / self.slots

    @property
    def crank(self) -> float:
        return self.distance * math.sin(self.half)

    @property
    def mouth(self) -> float:
        return self.distance * math.cos(self.half)

    @property
    def lock(self) -> float:
        """The locking disc's radius. It leaves each slot a wall as thick as the pin's radius."""
        return self.crank - 2 * self.pin

    @property
    def thickest_pin(self) -> float:
        """The largest pin radius that leaves a locking disc and, with few slots, a wheel hub."""
        return min(0.2 * self.crank, 0.55 * (self.distance - self.crank))


def _arc(center: complex, start: complex, turn: float, tolerance: float) -> Points:
    """Return the points of an arc about `center` from `start`, leaving out its end point."""
    count = chords(abs(start - center), tolerance, 2, abs(turn))
    points: Points = center + (start - center) * np.exp(1j * turn * np.arange(count) / count)
    return points


@dataclass(frozen=True, kw_only=True)
class Star(PlateWheel):
    """The slotted wheel of a Geneva drive, with a slot along +X."""

    sizes: GenevaDimensions
    clearance: float

    @property
    def radius(self) -> float:
        return math.hypot(self.sizes.mouth, self.sizes.pin + self.clearance)

    @property
    def core(self) -> float:
        return self.sizes.distance - self.sizes.crank - self.sizes.pin - self.clearance

    def edge(self, tolerance: float) -> Loop:
        sizes, tip = self.sizes, self.radius
        side, hollow = sizes.pin + self.clearance, sizes.lock + self.clearance
        bottom, seat = sizes.distance - sizes.crank, cmath.rect(sizes.distance, sizes.half)
        lip = complex(sizes.mouth, side)
        # The locking disc's seat cuts the wheel's rim this far to either side of its middle.
        beside = math.acos((tip**2 + sizes.distance**2 - hollow**2) / (2 * tip * sizes.distance))
        horn, land = cmath.rect(tip, sizes.half - beside), sizes.half - beside - cmath.phase(lip)
        runs = [
            np.array([lip.conjugate()]),
            _arc(bottom, bottom - 1j * side, -math.pi, tolerance),
            np.array([bottom + 1j * side]),
            _arc(0, lip, land, tolerance),
            _arc(seat, horn, -2 * abs(cmath.phase((horn - seat) / -seat)), tolerance),
            _arc(0, cmath.rect(tip, sizes.half + beside), land, tolerance),
        ]
        return Loop(loop_of(np.concatenate(runs)).points, sizes.slots)

    def note(self, mm: float) -> str:
        return f"{self.sizes.slots} slots, {self.sizes.distance * mm:.6g} mm from its crank"


@dataclass(frozen=True, kw_only=True)
class Lock(PlateWheel):
    """The crank's locking disc, with the drive pin toward +X.

    Each tip of the crescent is on the line of centres as the pin enters or leaves a slot, so the
    disc holds the wheel for exactly the dwell. The hollow between the tips is the wheel's rim,
    scaled by the ratio of the disc's radius to the crank's.
    """

    sizes: GenevaDimensions

    @property
    def radius(self) -> float:
        return self.sizes.lock

    @property
    def core(self) -> float:
        return (self.sizes.distance - self.sizes.mouth) * self.sizes.lock / self.sizes.crank

    def edge(self, tolerance: float) -> Loop:
        sizes, angle = self.sizes, math.pi / 2 - self.sizes.half
        horn, center = cmath.rect(sizes.lock, angle), sizes.distance * sizes.lock / sizes.crank
        rim = _arc(0, horn, math.tau - 2 * angle, tolerance)
        hollow = _arc(center, horn.conjugate(), -2 * sizes.half, tolerance)
        return loop_of(np.concatenate([rim, hollow]))
