"""Base class of wheels that are one extruded outline, such as cams and Geneva wheels."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

from .detail import slack
from .gears.form import Form
from .piece import Loop, Slab, Solid
from .solids import Skin, lifted


def shown_chord(radius: float) -> float:
    """Return the chord tolerance of a displayed plate wheel of this radius."""
    return 1e-4 * radius * slack()


@dataclass(frozen=True, kw_only=True)
class PlateWheel(Form):
    """A subclass gives its `edge`, `radius` and `core`; its drawing, solid and cut file follow."""

    @abstractmethod
    def edge(self, tolerance: float) -> Loop:
        """Return the counter-clockwise outline, with chords within `tolerance` of the curve."""

    @property
    def pitch_radius(self) -> float:
        return self.radius

    @property
    def rim(self) -> float:
        return 0.8 * self.core

    def _shown(self) -> Loop:
        return self.edge(shown_chord(self.radius))

    def slabs(self) -> tuple[Slab, ...]:
        return (Slab((self._shown(), *self.holes()), *self.span), *self.hub_slabs())

    def profile(self, tolerance: float) -> tuple[Loop, ...]:
        return (self.edge(tolerance), *self.holes(tolerance))

    def solid(self) -> Solid:
        skin, edge = Skin(), self._shown().whole()
        rings = [skin.ring(lifted(edge, height)) for height in self.span]
        skin.wall(*rings)
        self.fill(skin, rings[:1], rings[1:])
        return skin.solid()
