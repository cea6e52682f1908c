"""Straight bevel gears, with spherical involutes that taper to the apex.

A direction from the apex is given by its polar angle, from the axis that runs back through the
gear. Past 90 degrees the cone is hollow, and the gear is an internal bevel.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np

from ..arrays import Array, vector
from ..piece import Slab, Solid
from ..solids import circle, polar
from .form import ADDENDUM, DEDENDUM, LAND, Faults, Toothed
from .involute import boundary, undercut_warning
from .teeth import Flanks, crested_solid, ring_of

# In modules: the root is cut as if the mate's tips were this much longer.
RELIEF = 0.06
FLAT = math.radians(72)  # a wider cone than this is drawn as a flat wheel


def pitch_cone(teeth: float, mate_teeth: float, shaft_angle: float) -> float:
    return math.atan2(math.sin(shaft_angle), mate_teeth / teeth + math.cos(shaft_angle))


@dataclass(frozen=True, kw_only=True)
class Bevel(Toothed):
    """A straight bevel gear. Its module and pitch radius are those of the teeth's outer end."""

    cone: float = math.pi / 4  # the polar angle of the pitch cone
    mates: tuple[Bevel, ...] = ()  # the paths of their tips shape this gear's roots

    hub_side: ClassVar[int] = -1

    @property
    def cone_distance(self) -> float:
        return self.pitch_radius / math.sin(self.cone)

    def _polar(self, rise: Array | float) -> Array:
        """Return the polar angle of a point `rise` above the pitch cone, at the outer end."""
        return vector(self.cone + np.arctan(rise / self.cone_distance))

    def _point(self, rise: float, scale: float = 1.0) -> tuple[float, float]:
        """Return that point's radius and height, scaled toward the apex by `scale`."""
        sin, cos = math.sin(self.cone), math.cos(self.cone)
        apex = self.cone_distance * cos
        return scale * (self.pitch_radius + rise * cos), apex + scale * (rise * sin - apex)

    @property
    def _toe(self) -> float:
        """The size of the teeth's inner end (the toe), as a share of the outer end's."""
        return 1 - self.width / self.cone_distance

    @property
    def _root(self) -> float:
        return self.module * (self.shift - DEDENDUM)

    @cached_property
    def addendum(self) -> float:
        def has_land(rise: float) -> bool:
            return bool(2 * self._involute(rise) * self._point(rise)[0] >= LAND * self.module)

        return boundary(has_land, self._root, self.module * (ADDENDUM + self.shift))

    def _involute(self, rise: Array | float) -> Array:
        """Return half a tooth's angle, from a great circle unwound off the base cone."""
        sin = math.sin(self.cone) * math.cos(self.pressure)

        def unwound(angle: Array) -> Array:
            arc = np.arccos(np.clip(np.cos(angle) / math.sqrt(1 - sin**2), -1, 1))
            return vector(arc / sin - np.arctan2(np.sin(arc), np.cos(arc) * sin))

        half = (math.pi / 2 + 2 * self.shift * math.tan(self.pressure)) / self.teeth
        half -= self.backlash / (2 * self.pitch_radius)
        return half + unwound(vector(self.cone)) - unwound(self._polar(rise))

    def _spared(self, mate: Bevel, rise: Array) -> Array:
        """Return the half tooth angle that clears a mate's tip; NaN where the tip never comes."""
        reach = mate.addendum + RELIEF * self.module
        shaft, tip, own = self.cone + mate.cone, float(mate._polar(reach)), self._polar(rise)
        cos = (np.cos(own) - math.cos(shaft) * math.cos(tip)) / (math.sin(shaft) * math.sin(tip))
        turn = np.arccos(np.where(np.abs(cos) <= 1, cos, np.nan))
        longitude = np.arctan2(
            math.sin(tip) * np.sin(turn),
            math.sin(shaft) * math.cos(tip) - math.cos(shaft) * math.sin(tip) * cos,
        )
        ratio = mate.teeth / self.teeth
        corner = max(float(mate._involute(reach)) + mate.backlash / (2 * mate.pitch_radius), 0)
        gap = np.abs(longitude - turn * ratio) + corner * ratio
        return vector(math.pi / self.teeth - gap - self.backlash / (2 * self.pitch_radius))

    @cached_property
    def _flank(self) -> tuple[Array, Array]:
        """Heights above the pitch cone from root to tip, and half the tooth's angle at each."""
        m = self.module
        corner = self._root + m * vector([0, 0.04, 0.12])
        rise = np.append(corner, np.linspace(self._root + 0.22 * m, self.addendum, 22))
        half = self._involute(rise)
        for mate in self.mates:
            half = np.fmin(half, self._spared(mate, rise))
        half[:3] = half[3] + vector([0.18, 0.08, 0.025]) * m / self.pitch_radius
        half = np.minimum(half, math.pi / self.teeth - 0.03 * m / self.pitch_radius)
        count = int(np.argmin(np.append(half * self.pitch_radius > 0.01 * m, False)))
        return rise[:count], half[:count]

    @property
    def tip_radius(self) -> float:
        return self._point(self.addendum)[0]

    @property
    def root_radius(self) -> float:
        return self._point(self._root)[0]

    @property
    def radius(self) -> float:
        return max(self.tip_radius, self.root_radius)

    @property
    def core(self) -> float:
        return self._point(self._root, self._toe)[0] * math.cos(math.pi / self.teeth)

    @property
    def rim(self) -> float:
        return 0.95 * self.core - self.module

    @property
    def span(self) -> tuple[float, float]:
        back = min(self._point(self._root, scale)[1] for scale in (1, self._toe))
        front = max(self._point(self.addendum, scale)[1] for scale in (1, self._toe))
        return back - self.module * (0.3 + 1.2 * math.sin(self.cone) ** 2), front

    def solid(self) -> Solid:
        rise, half = self._flank
        points = vector([[self._point(each, scale) for each in rise] for scale in (1, self._toe)])
        flanks = Flanks.even(points[..., 0], half, points[..., 1])
        radius, height = self._point(self._root, self._toe)
        # A shallow recess sets the teeth off from the front face.
        front = [(radius, height - 0.2 * self.module)]
        return crested_solid(self, flanks, [(self.root_radius, self.span[0])], front)

    def slabs(self) -> tuple[Slab, ...]:
        """Return the back and horizontal sections of the teeth; a flat wheel's teeth are bars."""
        rise, half = (each[np.linspace(3, len(each) - 1, 5).astype(int)] for each in self._flank)
        rise[0] = self._root
        heel, toe = (vector([self._point(each, s) for each in rise]) for s in (1, self._toe))
        floor, holes = min(heel[0, 1], toe[0, 1]), self.holes()
        slabs = [Slab((circle(self.root_radius), *holes), self.span[0], floor)]
        if self.cone > FLAT:
            top = (heel[-1, 1] + toe[-1, 1]) / 2
            for row, low, high in ((1, floor, (floor + top) / 2), (3, (floor + top) / 2, top)):
                ends = [toe[row, 0], heel[row, 0], heel[row, 0], toe[row, 0]]
                bar = polar(ends, half[row] * vector([-1, -1, 1, 1]))
                slabs.append(Slab(ring_of(bar, self.teeth), low, high))
            return (*self.hub_slabs(), *slabs)
        apex = self.cone_distance * math.cos(self.cone)
        for low, high in pairwise(np.linspace(floor, toe[-2, 1], 6).tolist()):
            scale = (apex - (low + high) / 2) / np.maximum(apex - heel[:, 1], 1e-9 * self.module)
            radii = np.maximum.accumulate(heel[:, 0] * np.clip(scale, self._toe, 1))
            tooth = Flanks.even(radii, half, vector([[0]]))
            slabs.append(Slab((*tooth.loops(self.teeth, self.module), *holes), low, high))
        return (*self.hub_slabs(), *slabs)

    def facts(self) -> dict[str, float | None]:
        more = {"pitch_cone": math.degrees(self.cone), "cone_distance": self.cone_distance}
        return super().facts() | more

    def faults(self) -> Faults:
        if self.teeth < 3 or min(self.root_radius, self.tip_radius) < 0.2 * self.module:
            yield "teeth", "the teeth would reach the axis; give more teeth"
        elif self.width > 0.7 * self.cone_distance:
            yield "width", f"the teeth would dwindle; {self.cone_distance / 3:.3g} is usual here"
        elif self.addendum < self._root + 0.7 * self.module:
            blame = "backlash" if self.backlash else "shift"
            yield blame, f"this leaves next to nothing of the teeth; bring `{blame}` nearer 0"
        elif len(self._flank[0]) < 18:
            yield "teeth", "its mate would cut its teeth away; give more teeth, or more `shift`"

    def warnings(self) -> Iterator[str]:
        if self.addendum < self.module * (ADDENDUM + self.shift):
            yield f"has pointed teeth, cut short to a diameter of {2 * self.tip_radius:.5g}"
        if math.cos(self.cone) > 0:
            yield from undercut_warning(self.shift, self.teeth / math.cos(self.cone), self.pressure)
