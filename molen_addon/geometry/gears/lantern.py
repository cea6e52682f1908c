"""Lantern pinions: round staves between two discs, or pegs that stand on one."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array, vector
from ..piece import Loop, Slab, Solid
from ..solids import Indices, Skin, circle, lifted, polar
from .form import Faults, Toothed

# In modules: a stave's diameter, how far a disc reaches past the pitch circle, and its thickness.
STAVE, OVERHANG, DISC = 0.45 * math.pi, 1.4, 1.4


@dataclass(frozen=True, kw_only=True)
class Lantern(Toothed):
    """A lantern pinion. Its `width` is the free length of the staves."""

    pegs: float = 0.0  # if not 0, there is no upper disc, and the staves end at this height

    hub_side: ClassVar[int] = -1

    @property
    def stave(self) -> float:
        """A stave's radius."""
        return (STAVE * self.module - self.backlash) / 2

    @property
    def tip_radius(self) -> float:
        return self.pitch_radius + self.stave

    @property
    def root_radius(self) -> float:
        return self.pitch_radius - self.stave

    @property
    def radius(self) -> float:
        return self.pitch_radius + OVERHANG * self.module

    @property
    def core(self) -> float:
        return self.pitch_radius - self.module

    @property
    def rim(self) -> float:
        return self.pitch_radius - 2 * self.module

    @property
    def span(self) -> tuple[float, float]:
        end = self.width / 2 + DISC * self.module
        return -end, self.pegs or end

    def half_thickness(self, radii: Array) -> Array:
        pitch = self.pitch_radius
        cos = (radii**2 + pitch**2 - self.stave**2) / (2 * pitch * np.maximum(radii, 1e-9 * pitch))
        return vector(np.arccos(np.where(cos <= 1, cos, np.nan)))

    def _centers(self) -> Array:
        return polar(self.pitch_radius, np.arange(self.teeth) * math.tau / self.teeth)

    def _disc(self) -> Loop:
        # No chord cuts more than a twentieth of a module into the rim, however large it is.
        sides = math.pi * math.sqrt(10 * self.radius / self.module)
        return circle(self.radius, segments=max(96, math.ceil(sides)))

    def slabs(self) -> tuple[Slab, ...]:
        (low, high), end = self.span, self.width / 2
        disc = (self._disc(), *self.holes())
        staves = tuple(map(Loop, circle(self.stave, segments=12).points + self._centers()[:, None]))
        upper = () if self.pegs else (Slab(disc, end, high),)
        return (
            *self.hub_slabs(),
            Slab(disc, low, -end),
            Slab(staves, -end, self.pegs or end),
            *upper,
        )

    def solid(self) -> Solid:
        skin, (low, high), end = Skin(), self.span, self.width / 2
        profile = [(1.0, -end), (1.0, end)]
        if self.pegs:
            dome = np.linspace(0, math.pi / 2, 5)[:-1].tolist()
            profile[1:] = [(math.cos(t), high + (math.sin(t) - 1) * self.stave / 2) for t in dome]
        around = circle(self.stave, segments=24).points
        stave = Skin()
        rings = [stave.ring(lifted(scale * around, z)) for scale, z in profile]
        if self.pegs:
            rings.append(stave.ring(vector([[0, 0, high]])).repeat(len(around)))
        stave.wall(*rings)
        one = stave.solid()
        places = lifted(self._centers(), 0.0)[:, None] + one.vertices
        staves = skin.ring(places.reshape(-1, 3)).reshape(self.teeth, -1)
        skin.add(staves[:, one.triangles])
        feet, heads = staves[:, rings[0][::-1]], staves[:, rings[-1][::-1]]

        def edge(*heights: float) -> list[Indices]:
            rings = [skin.ring(lifted(self._disc().points, height)) for height in heights]
            skin.wall(*rings)
            return rings

        bottom, top = edge(low, -end)
        self.fill(skin, [bottom], [top, *feet])
        if not self.pegs:
            bottom, top = edge(end, high)
            self.fill(skin, [bottom, *heads], [top], hub=False)
        return skin.solid()

    def faults(self) -> Faults:
        if self.teeth < 4:
            yield "teeth", "the cogs would reach its axle; give 4 staves or more"
        elif self.stave < 0.1 * self.module:
            yield "backlash", f"this leaves no staves; give {self.module:.3g} at most"
