"""Rings with involute teeth on the inside. A gap has the form of an external gear's tooth."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, vector
from ..detail import slack
from ..piece import Loop, Slab, Solid
from ..solids import Skin, chords, circle, lifted
from .form import ADDENDUM, DEDENDUM, LAND, TOLERANCE, Faults
from .involute import Involute, boundary, inv
from .spur import Spur
from .teeth import Flanks, dense, helix_levels, helix_slices, thinned

WALL = 2.5  # in modules, behind the roots


@dataclass(frozen=True, kw_only=True)
class Internal(Involute):
    """An internal (ring) gear with involute teeth."""

    tip_limit: float = 0.0  # the least radius that its mates leave room for

    @property
    def base_angle(self) -> float:
        """Half the angle of a gap at the base circle: backlash widens it."""
        return super().base_angle + self.backlash / self.pitch_radius

    @property
    def root_radius(self) -> float:
        return self.pitch_radius + self.module * (DEDENDUM + self.shift)

    @property
    def full_tip(self) -> float:
        return self.pitch_radius - self.module * (ADDENDUM - self.shift)

    @cached_property
    def tip_radius(self) -> float:
        def has_land(radius: float) -> bool:
            half = math.pi / self.teeth - float(self.half_angle(radius))
            return 2 * radius * half >= LAND * self.module

        return boundary(has_land, self.root_radius, max(self.full_tip, self.tip_limit))

    @property
    def radius(self) -> float:
        return 1.02 * self.root_radius + WALL * self.module

    @property
    def core(self) -> float:
        return 0.0

    def clear_tip(self, pinion: Spur, distance: float, working: float) -> float:
        """Return the least tip radius free of involute and tip interference with a pinion."""
        tip = pinion.tip_radius
        on_tip = inv(math.acos(pinion.base_radius / tip)) - inv(working)

        def passes(radius: float) -> bool:
            """Where the two tip circles cross, the ring's tooth must be past the pinion's."""
            near = (radius**2 - tip**2 - distance**2) / (2 * distance * tip)
            far = (radius**2 - tip**2 + distance**2) / (2 * distance * radius)
            if abs(near) >= 1:
                return near > 0
            reached = (math.acos(near) + on_tip) * pinion.teeth / self.teeth + inv(working)
            return reached - inv(math.acos(self.base_radius / radius)) >= math.acos(far)

        roll = distance * math.sin(working) + max(pinion.tool_roll, 0)
        least = max(math.hypot(self.base_radius, roll), self.full_tip)
        return boundary(passes, max(tip + distance, least), least)

    def _flanks(self, heights: Array, tolerance: float, steps: int = 3) -> Flanks:
        m, root, tip = self.module, self.root_radius, self.tip_radius
        # The involute ends a little short of the root, or where the gap would close.
        narrowest = 0.04 * m / root
        end = boundary(lambda r: bool(self.half_angle(r) > narrowest), tip, root - 0.15 * m)
        rolls = np.linspace(self.roll(end), self.roll(tip), dense(m, tolerance))
        radii = np.hypot(self.base_radius, rolls)
        if end > self.base_radius:
            radii = radii[thinned(radii, self.half_angle(radii), tolerance / 2)]
        radii = np.append(radii[radii > tip + 1e-6 * m], tip)
        gap = self.half_angle(radii)
        corner = np.linspace(0, math.pi / 2 - self.pressure, steps + 1)[:-1]
        bend = min(0.22 * m / root, 0.8 * gap[0]) / math.cos(self.pressure)
        rise = (1 - np.cos(corner)) / (1 - math.sin(self.pressure))
        radii = np.append(root - (root - radii[0]) * rise, radii)
        gap = np.append(gap[0] - bend * (math.cos(self.pressure) - np.sin(corner)), gap)
        levels = heights[:, None]
        return Flanks.even(radii, math.pi / self.teeth - gap, levels, self.winding(levels))

    def _outside(self) -> Loop:
        return circle(self.radius, segments=128)

    def profile(self, tolerance: float) -> tuple[Loop, ...] | None:
        if self.helix:
            return None
        flanks = self._flanks(np.zeros(1), tolerance, chords(self.module, tolerance, 3, 1.5))
        teeth = flanks.loops(self.teeth, tolerance)[0]
        outside = circle(self.radius, segments=chords(self.radius, tolerance, 128))
        return outside, Loop(teeth.points[::-1], teeth.repeats)

    def slabs(self) -> tuple[Slab, ...]:
        parts, tolerance = helix_slices(self), TOLERANCE * self.module
        loops = self._flanks(vector(parts)[:, 1], tolerance).loops(self.teeth, tolerance)
        return tuple(
            Slab((self._outside(), Loop(loop.points[::-1], loop.repeats)), low, high)
            for loop, (low, _, high) in zip(loops, parts, strict=True)
        )

    def solid(self) -> Solid:
        return self.drilled(())

    def drilled(self, holes: Sequence[Loop]) -> Solid:
        skin, tolerance = Skin(), TOLERANCE * self.module * slack()
        flanks = self._flanks(helix_levels(self), tolerance)
        inside = [ring[::-1] for ring in flanks.sew(skin, self.teeth, tolerance)]
        outside = [skin.ring(lifted(self._outside().points, height)) for height in self.span]
        skin.wall(*inside)
        skin.wall(*outside)
        bottom, top = self._bores(skin, holes)
        skin.cap([outside[0], inside[0], *bottom], up=False)
        skin.cap([outside[1], inside[-1], *top], up=True)
        return skin.solid()

    def faults(self) -> Faults:
        yield from self.winding_faults()
        if self.full_tip < self.module:
            yield "teeth", "the teeth would meet in the middle; give more teeth"
        elif self.tip_radius > self.root_radius - 0.4 * self.module:
            blame = "backlash" if self.backlash else "shift"
            yield blame, f"this leaves next to nothing of the teeth; bring `{blame}` nearer 0"
        elif self.half_angle(self.tip_radius + 0.2 * self.module) * self.teeth < 0.1:
            yield "shift", "this leaves no gaps between the teeth; bring `shift` nearer 0"

    def warnings(self) -> Iterator[str]:
        if self.tip_radius > self.full_tip * (1 + 1e-9):
            pointed = self.tip_radius > self.tip_limit
            why = "has pointed teeth" if pointed else "would foul its mate with its tips"
            yield f"{why}, so they are cut short to a diameter of {2 * self.tip_radius:.5g}"
