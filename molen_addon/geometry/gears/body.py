"""What lies inside a wheel's rim: the bore, the hub and the spokes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import Array, vector
from ..detail import slack
from ..piece import Loop
from ..solids import SEGMENTS, chords, circle, polar

# As shares of the bore: parallel keys of 3 x 3 in a 10 mm shaft, and a 5 mm shaft flatted to 4.5.
KEY_WIDTH, KEY_DEPTH, FLAT_DEPTH = 0.3, 0.14, 0.1


def arc(radius: float, start: float, end: float, step: float = math.tau / SEGMENTS) -> Array:
    """Points about the origin, both ends included."""
    return polar(radius, np.linspace(start, end, math.ceil(abs(end - start) / step) + 1))


def turned(points: Array, angle: float) -> Array:
    cos, sin = math.cos(angle), math.sin(angle)
    return points @ vector([[cos, sin], [-sin, cos]])


@dataclass(frozen=True)
class Body:
    """The bore, hub and spokes of a wheel."""

    bore: float = 0.0  # a diameter
    shape: str = "round"  # or "keyed", or "d"
    key_angle: float = 0.0  # where the keyway or the flat is, from the first tooth
    hub: float = 0.0  # a diameter
    hub_length: float = 0.0
    spokes: int = 0

    @property
    def reach(self) -> float:
        """The hole's greatest radius."""
        keyed = self.shape == "keyed"
        return self.bore * (math.hypot(0.5 + KEY_DEPTH, KEY_WIDTH / 2) if keyed else 0.5)

    def hole(self, tolerance: float | None = None) -> tuple[Loop, ...]:
        if not self.bore:
            return ()
        segments = chords(self.bore / 2, tolerance, SEGMENTS)
        if self.shape == "round":
            return (circle(self.bore / 2, hole=True, segments=segments),)
        keyed = self.shape == "keyed"
        corner = math.asin(KEY_WIDTH) if keyed else math.acos(1 - 2 * FLAT_DEPTH)
        points = arc(0.5, -corner, corner - math.tau, math.tau / segments)
        if keyed:
            top, side = 0.5 + KEY_DEPTH, KEY_WIDTH / 2
            points = np.vstack([points, [[top, side], [top, -side]]])
        return (Loop(turned(points * self.bore, self.key_angle)),)

    def boss(self, rim: float) -> float:
        """Return the radius at which the spokes begin."""
        return 1.08 * self.hub / 2 if self.hub else max(1.9 * self.reach, 0.26 * rim)

    def windows(self, rim: float, tolerance: float | None = None) -> tuple[Loop, ...]:
        """The openings between the spokes, which end at the radius `rim`."""
        return self._windows(rim, tolerance, slack()) if self.spokes else ()

    @lru_cache(maxsize=16)  # noqa: B019 (a wheel's slabs, and each of its discs, ask for the same)
    def _windows(self, rim: float, tolerance: float | None, slack: float) -> tuple[Loop, ...]:
        boss, half = self.boss(rim), math.pi / self.spokes
        corner = min(0.16 * (rim - boss), 0.24 * half * rim)
        # The corners' centres lie on a line beside the spoke, which runs along +X.
        beside = corner + min(0.085 * rim, 0.3 * half * rim, 0.7 * boss)
        outer = math.asin(beside / (rim - corner))
        inner = min(math.asin(beside / (boss + corner)), half)
        step = math.tau / chords(corner, tolerance, 20)
        side = np.vstack(
            [
                arc(boss, half, inner, math.tau / chords(boss, tolerance, SEGMENTS))[:-1],
                arc(corner, inner + math.pi, 1.5 * math.pi, step)
                + vector([beside / math.tan(inner), beside]),
                arc(corner, -math.pi / 2, outer, step) + polar(rim - corner, outer),
                arc(rim, outer, half, math.tau / chords(rim, tolerance, 96))[1:],
            ]
        )
        window = np.vstack([side, turned(side[-2:0:-1] * [1, -1], 2 * half)])[::-1]
        return tuple(Loop(turned(window, 2 * half * index)) for index in range(self.spokes))

    def faults(self, core: float, rim: float) -> Iterator[tuple[str, str]]:
        """Yield (key, message) for what cannot fit. Bore and hub must lie within radius `core`."""
        room = 0.95 * core
        if self.reach > room:
            most = self.bore * room / self.reach
            yield "bore", f"this would cut through the wheel; {0.995 * most:.3g} at most would fit"
        elif 0 < self.bore < 1e-5 * core or 0 < self.hub < 1e-5 * core:
            yield "hub" if self.hub else "bore", "this is too fine beside the wheel; leave it out"
        elif self.hub > 2 * room:
            yield "hub", f"this is wider than the wheel's face; {1.99 * room:.3g} at most would fit"
        elif self.hub and self.hub < 2.1 * self.reach:
            yield "hub", f"the bore leaves it no wall; give {2.11 * self.reach:.3g} or more"
        elif self.spokes and not 0 < self.boss(rim) < 0.85 * rim:
            yield "spokes", "there is no room between the hub and the rim; give `spokes = 0`"
