"""Involute worms, and the throated wheels that they cut for themselves."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, vector
from ..piece import Loop, Slab, Solid
from .envelope import Cutter, cut_flanks
from .form import CLEARANCE, LAND, TOLERANCE, Faults
from .involute import Involute
from .spur import Spur
from .teeth import Flanks, face_levels, flat_slabs, flat_solid, slices

STEP = math.radians(6)  # round a worm, from facet to facet


@dataclass(frozen=True, kw_only=True)
class Worm(Involute):
    """A helical gear of few teeth, whose helix is the complement of its lead angle."""

    @property
    def rim(self) -> float:
        return 0.0

    def half_thickness(self, radii: Array) -> Array:
        reach = self.tip_radius + 1.1 * CLEARANCE * self.module
        return np.where(radii <= reach, np.maximum(self.half_angle(radii), 0), np.nan)

    def _flanks(self, heights: Array, step: float) -> Flanks:
        ends = vector([self.root_radius, self.tip_radius])
        count = max(math.ceil(-np.diff(self.half_angle(ends))[0] / step), 5)
        radii, levels = np.linspace(ends[0], ends[1], count + 1), heights[:, None]
        half = np.minimum(self.half_angle(radii), 0.98 * math.pi / self.teeth)
        return Flanks.even(radii, half, levels, self.winding(levels))

    def slabs(self) -> tuple[Slab, ...]:
        threads = abs(self.twist) * self.width * self.teeth / math.tau
        parts = slices(self, min(math.ceil(5 * threads), 40))
        flanks = self._flanks(vector(parts)[:, 1], 3 * STEP)
        return flat_slabs(self, flanks.loops(self.teeth, self.radius * STEP**2), parts)

    def solid(self) -> Solid:
        flanks = self._flanks(face_levels(self, STEP), STEP)
        return flat_solid(self, flanks, self.radius * STEP**2 / 8)

    def facts(self) -> dict[str, float | None]:
        return super().facts() | {"lead_angle": 90 - abs(math.degrees(self.helix))}

    def faults(self) -> Faults:
        if self.root_radius < 0.5 * self.module or abs(self.helix) < math.pi / 6:
            yield (
                "diameter",
                f"a worm needs a diameter of about {max(8, 2 * self.teeth) * self.module:.3g} or"
                " more; its `helix` is measured from its axis, and is 90 less its lead angle",
            )
        elif abs(self.twist) * self.width > 2000 * STEP:
            yield (
                "width",
                f"this is too many turns; give {1990 * STEP / abs(self.twist):.3g} at most",
            )
        else:
            yield from super().faults()


@dataclass(frozen=True, kw_only=True)
class WormWheel(Spur):
    """A throated worm wheel. Its tip and root radii are those in the middle of the face."""

    worm: Worm

    @property
    def radius(self) -> float:
        return self.tip_radius + self.module / 2

    @property
    def _distance(self) -> float:
        return (
            self.pitch_radius
            + self.worm.pitch_radius
            + (self.shift + self.worm.shift) * self.module
        )

    @property
    def _slant(self) -> float:
        """The factor by which the throat is flattened when the worm slants across the face."""
        shaft, near = self.worm.helix + self.helix, self._distance / self.radius - 1
        return abs(math.sin(shaft)) * math.sqrt(near / (near + math.cos(shaft) ** 2))

    @property
    def _last(self) -> float:
        """The height at which the worm leaves the blank. Past it, the section stays the same."""
        return (
            math.sqrt(self.worm.tip_radius**2 - (self._distance - self.radius) ** 2) / self._slant
        )

    def _cut(self, heights: Array) -> Flanks:
        shaft, distance = self.worm.helix + self.helix, self._distance
        center, axis = vector([distance, 0, 0]), vector([0, math.sin(shaft), math.cos(shaft)])
        cutter = Cutter(replace(self.worm, backlash=0.0), center, axis, vector([-1, 0, 0]))
        levels = np.clip(heights, -self._last, self._last)[:, None]

        def throat(radius: float) -> Array:
            square = (distance - radius) ** 2 - (levels[:, 0] * self._slant) ** 2
            return vector(distance - np.sqrt(np.maximum(square, 0)))

        def surface(radii: Array) -> tuple[Array, Array]:
            return radii, np.broadcast_to(levels, radii.shape)

        tips = np.minimum(throat(self.tip_radius), self.radius)
        roots = np.minimum(throat(self.root_radius), tips - 0.2 * self.module)
        cut = cut_flanks(self, [cutter], surface, roots, tips, LAND * self.module)
        return replace(cut, heights=np.broadcast_to(heights[:, None], cut.radii.shape))

    def profile(self, tolerance: float) -> tuple[Loop, ...] | None:
        return None

    def slabs(self) -> tuple[Slab, ...]:
        parts = slices(self, 3)
        loops = self._cut(vector(parts)[:, 1]).loops(self.teeth, TOLERANCE * self.module)
        return flat_slabs(self, loops, parts)

    def solid(self) -> Solid:
        half = min(self.width / 2, self._last)
        heights = np.linspace(-half, half, min(2 * math.ceil(2 * half / self.module), 80) + 1)
        flanks = self._cut(np.unique(np.append(heights, self.span)))
        return flat_solid(self, flanks, TOLERANCE * self.module)

    def faults(self) -> Faults:
        yield from super().faults()
        if self._distance - self.radius > self.worm.tip_radius - self.module:
            yield "backlash", "its teeth and the worm's would hardly reach each other; give less"
        elif self._distance - self.radius < 0.1 * self.module:
            yield "teeth", "it would reach the worm's axis; give the worm a larger `diameter`"
