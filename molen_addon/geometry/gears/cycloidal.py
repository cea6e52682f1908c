"""Cycloidal teeth, as in clocks.

One circle rolls outside a gear's pitch circle to trace its faces, and inside its mate's to trace
that one's flanks, which makes the two conjugate. One of half a gear's size traces radial flanks.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, vector
from ..detail import slack
from ..piece import Loop, Slab, Solid
from .form import TOLERANCE, Faults, Toothed
from .involute import boundary
from .teeth import Flanks, dense, flat_slabs, flat_solid, helix_slices, thinned

FEWEST = 6
TOPPED = 0.95  # the share of a pointed tooth's height that is kept, as in BS 978-2
# In modules: the tallest tooth, the room under a mate's tips, and the thinnest tooth.
TALLEST, CLEARANCE, THINNEST = 2.0, 0.4, 0.6


def pinion_addendum(leaves: int) -> float:
    """In modules: that of the tallest of the three profiles of BS 978-2."""
    return 0.855 if leaves <= 10 else 1.05


@dataclass(frozen=True, kw_only=True)
class Cycloidal(Toothed):
    """A gear with epicycloidal faces and hypocycloidal or radial flanks."""

    # The radii of the rolling circles, outside and inside.
    face_circle: float
    flank_circle: float
    tallest: float = TALLEST  # in modules
    # The greatest addendum and `face_arc` of its mates.
    mate_addendum: float = 0.0
    mate_arc: float = 0.0

    def _rolled(self, circle: float, arcs: Array | float) -> tuple[Array, Array]:
        """Return a tooth's radius and half angle where a circle has rolled `arcs` from its side.

        A circle that rolls inside the pitch circle has a negative radius.
        """
        radius, arcs = self.pitch_radius, vector(arcs)
        point = radius + circle * (1 - np.exp(1j * arcs / circle))
        half = (self.pitch - 2 * self.backlash) / (4 * radius)
        return np.abs(point), half - math.copysign(1, circle) * (arcs / radius + np.angle(point))

    @cached_property
    def addendum(self) -> float:
        def blunt(arc: float) -> bool:
            return bool(self._rolled(self.face_circle, arc)[1] > 0)

        pointed = boundary(blunt, 0, math.pi * self.face_circle)
        height = float(self._rolled(self.face_circle, pointed)[0]) - self.pitch_radius
        return min(TOPPED * height, self.tallest * self.module)

    @property
    def face_arc(self) -> float:
        """How far the pitch circles roll while a face is in contact."""
        circle, rise = self.face_circle, self.addendum * (self.pitch_radius + self.tip_radius)
        return 2 * circle * math.asin(math.sqrt(rise / (4 * circle * (self.pitch_radius + circle))))

    @property
    def tip_radius(self) -> float:
        return self.pitch_radius + self.addendum

    @property
    def root_radius(self) -> float:
        return self.pitch_radius - (self.mate_addendum or self.addendum) - CLEARANCE * self.module

    def flank(self, tolerance: float) -> tuple[Array, Array]:
        """Radii from the root to the tip, and half the tooth's angle at each."""
        shares = np.linspace(0, 1, dense(self.module, tolerance))
        radii, half = self._rolled(self.face_circle, shares * self.face_arc)
        kept = thinned(radii, half, tolerance)
        radii, half = radii[kept], half[kept]
        if self.mate_arc and self.flank_circle < 0.4999 * self.pitch_radius:
            low = self._rolled(-self.flank_circle, shares[::-1] * self.mate_arc)
            kept = thinned(*low, tolerance)[:-1]
            radii, half = np.append(low[0][kept], radii), np.append(low[1][kept], half)
        # Below the last contact every flank is radial.
        return np.append(self.root_radius, radii), np.append(half[0], half)

    def _flanks(self, tolerance: float) -> Flanks:
        return Flanks.even(*self.flank(tolerance), vector(self.span)[:, None])

    def outline(self, tolerance: float) -> Loop:
        return self._flanks(tolerance).loops(self.teeth, tolerance)[0]

    def profile(self, tolerance: float) -> tuple[Loop, ...]:
        return (self.outline(tolerance), *self.holes(tolerance))

    def slabs(self) -> tuple[Slab, ...]:
        return flat_slabs(self, [self.outline(TOLERANCE * self.module)], helix_slices(self))

    def solid(self) -> Solid:
        tolerance = TOLERANCE * self.module * slack()
        return flat_solid(self, self._flanks(tolerance), tolerance)

    def engagement(self, mate: Toothed) -> tuple[float, float]:
        """Return the greatest pressure angle (0 on the line of centres) and the contact ratio."""
        assert isinstance(mate, Cycloidal)
        pressure = max(each.face_arc / (2 * each.face_circle) for each in (self, mate))
        return pressure, (self.face_arc + mate.face_arc) / self.pitch

    def faults(self) -> Faults:
        most = self.pitch / 2 - THINNEST * self.module
        if self.teeth < FEWEST:
            yield "teeth", f"so few leaves cannot turn evenly; give {FEWEST} or more"
        elif self.backlash > most:
            yield "backlash", f"this leaves too little tooth; give {0.995 * most:.3g} at most"

    def note(self, mm: float) -> str:
        return f"{self.teeth} cycloidal teeth of module {self.module * mm:.6g}"
