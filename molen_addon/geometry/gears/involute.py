"""The formulas of involute teeth, in the transverse plane (as in ISO 21771).

With inv a = tan a - a, a tooth's half angle at the radius r is its half angle at the base circle
less inv(acos(base radius / r)). The "roll" at r is sqrt(r² - base radius²).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, vector
from .form import ADDENDUM, LAND, Faults, Toothed


def inv(angle: float) -> float:
    """Return the involute function of an angle."""
    return math.tan(angle) - angle


def boundary(holds: Callable[[float], bool], good: float, bad: float) -> float:
    """Return the value nearest `bad` at which `holds` is true, by bisection from `good`."""
    if holds(bad):
        return bad
    for _ in range(52):
        middle = (good + bad) / 2
        good, bad = (middle, bad) if holds(middle) else (good, middle)
    return good


def path_of_contact(radius: float, addendum: float, pressure: float) -> float:
    """Return the path of contact from the pitch point to a tip. Give a rack a huge radius."""
    rise, along = addendum * (2 * radius + addendum), radius * math.sin(pressure)
    return rise / (math.copysign(math.sqrt(max(along**2 + rise, 0)), radius) + along)


def undercut_warning(shift: float, virtual_teeth: float, pressure: float) -> Iterator[str]:
    """Yield a warning if the teeth are undercut, which is when x < 1 - z sin² a / 2."""
    least = ADDENDUM - virtual_teeth * math.sin(pressure) ** 2 / 2
    # 17 teeth at 20 degrees lack 0.006, and count everywhere as free of undercut.
    if shift < least - 0.01:
        cure = math.ceil(least * 100) / 100
        yield f"is undercut; more teeth, or `shift = {cure:g}`, would cure that"


@dataclass(frozen=True, kw_only=True)
class Involute(Toothed):
    """A cylinder with involute teeth on its outside."""

    tip_limit: float = math.inf  # the radius that its mates leave room for

    @property
    def base_radius(self) -> float:
        return self.pitch_radius * math.cos(self.transverse)

    def roll(self, radius: float) -> float:
        """The involute's radius of curvature: the length of the tangent to the base circle."""
        return math.sqrt(max(radius**2 - self.base_radius**2, 0))

    @property
    def base_angle(self) -> float:
        """Half the angle of a tooth at the base circle."""
        nominal = (math.pi / 2 + 2 * self.shift * math.tan(self.pressure)) / self.teeth
        return nominal + inv(self.transverse) - self.backlash / (2 * self.pitch_radius)

    def half_angle(self, radii: Array | float) -> Array:
        """Half the angle of a tooth whose flanks are involutes, and radial inside their base."""
        tangent = np.sqrt(np.maximum((vector(radii) / self.base_radius) ** 2 - 1, 0))
        return vector(self.base_angle - tangent + np.arctan(tangent))

    @property
    def full_tip(self) -> float:
        """The tip radius before pointed teeth are cut short."""
        return min(self.pitch_radius + self.module * (ADDENDUM + self.shift), self.tip_limit)

    @cached_property
    def tip_radius(self) -> float:
        base, angle = self.base_radius, self.base_angle
        land = LAND * self.module / math.cos(self.helix)

        def has_land(radius: float) -> bool:
            return 2 * radius * (angle - inv(math.acos(base / max(radius, base)))) >= land

        return boundary(has_land, self.root_radius, self.full_tip)

    def faults(self) -> Faults:
        if self.root_radius < 0.2 * self.module:
            yield "teeth", "the gaps would reach the axis; give more teeth, or more `shift`"
        elif self.tip_radius < self.root_radius + 0.7 * self.module:
            blame = "backlash" if self.backlash else "shift"
            yield blame, f"this leaves next to nothing of the teeth; bring `{blame}` nearer 0"

    def warnings(self) -> Iterator[str]:
        if self.tip_radius < self.full_tip:
            yield f"has pointed teeth, cut short to a diameter of {2 * self.tip_radius:.5g}"


def working_angle(first: Toothed, second: Toothed, sign: int) -> float | None:
    """Return the working pressure angle w; `sign` is -1 if `first` is inside `second`, else 1.

    Without backlash, inv w = inv a + 2 tan(an) (x2 ± x1) / (z2 ± z1). Returns None if the teeth are
    too thin to touch.
    """
    shifts, teeth = second.shift + sign * first.shift, second.teeth + sign * first.teeth
    if not shifts:
        return first.transverse
    wanted = inv(first.transverse) + 2 * math.tan(first.pressure) * shifts / teeth
    return boundary(lambda angle: inv(angle) <= wanted, 0, math.pi / 2) if wanted > 0 else None
