"""Racks. The pitch line runs along Y through the origin, and the teeth point to +X."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, vector
from ..piece import Loop, Slab, Solid
from ..solids import Skin, chords, lifted
from .form import ADDENDUM, DEDENDUM, LAND, Faults, Toothed
from .teeth import helix_slices

BACK = 3.0  # in modules, behind the roots


@dataclass(frozen=True, kw_only=True)
class Rack(Toothed):
    """A straight rack of `teeth` teeth."""

    phase: float = 0.0  # the middle of a tooth lies this many pitches along Y

    @property
    def length(self) -> float:
        return self.teeth * self.pitch

    @property
    def pitch_radius(self) -> float:
        """Zero, since a rack's "radii" are all measured from its pitch line."""
        return 0.0

    def _half_width(self, height: float) -> float:
        rise = height - self.shift * self.module
        return self.pitch / 4 - self.backlash / 2 - rise * math.tan(self.transverse)

    def _height(self, half_width: float) -> float:
        return (self._half_width(0) - half_width) / math.tan(self.transverse)

    @property
    def tip_radius(self) -> float:
        return min(self.module * (ADDENDUM + self.shift), self._height(LAND * self.module / 2))

    @property
    def radius(self) -> float:
        """How far its back lies from the pitch line."""
        return BACK * self.module - self.root_radius

    @property
    def core(self) -> float:
        return 0.0

    @property
    def twist(self) -> float:
        """How far the teeth shift along Y per unit length along Z."""
        return math.tan(self.helix)

    def tooth_at(self, point: Array) -> tuple[float, Array]:
        along = float(point[1] - self.winding(point[2]))
        return along / self.pitch - self.phase, vector([0, 1, -self.twist]) / self.pitch

    def _section(self, height: float, steps: int = 2) -> Array:
        """Return the outline at a height. Root fillets have `steps` chords, and shrink to fit."""
        m, root, tip, pitch = self.module, self.root_radius, self.tip_radius, self.pitch
        foot = max(root + 0.15 * m, self._height(pitch / 2 - 0.04 * m))
        wide = self._half_width(foot)
        sin, cos = math.sin(self.transverse), math.cos(self.transverse)
        corner = np.linspace(0, math.pi / 2 - self.transverse, steps + 1)
        rise = (foot - root) / (1 - sin)
        bend = min(rise, 0.8 * (pitch / 2 - wide) / cos)
        x = np.append(root + rise * (1 - np.cos(corner)), tip)
        y = -np.append(wide + bend * (cos - np.sin(corner)), self._half_width(tip))
        middles = (np.arange(-2, self.teeth + 3) - self.teeth // 2 + self.phase % 1) * pitch
        x = np.tile(np.append(x, x[::-1]), len(middles))
        y = (middles[:, None] + np.append(y, -y[::-1])).ravel()
        ends = vector([-self.length / 2, self.length / 2])
        kept = np.abs(y) < self.length / 2 - 1e-6 * m
        first, last = np.interp(ends, y, x)
        x = np.concatenate([[-self.radius, first], x[kept], [last, -self.radius]])
        y = np.concatenate([ends[[0, 0]], y[kept], ends[[1, 1]]])
        return np.column_stack([x, y + self.winding(height)])

    def profile(self, tolerance: float) -> tuple[Loop, ...] | None:
        steps = chords(self.module, tolerance, 2, 1.5)
        return None if self.helix else (Loop(self._section(0.0, steps)),)

    def slabs(self) -> tuple[Slab, ...]:
        return tuple(
            Slab((Loop(self._section(middle)),), low, high)
            for low, middle, high in helix_slices(self)
        )

    def solid(self) -> Solid:
        return self.drilled(())

    def drilled(self, holes: Sequence[Loop]) -> Solid:
        skin, heights = Skin(), np.linspace(*self.span, 3 if self.herringbone else 2)
        rings = [skin.ring(lifted(self._section(height), height)) for height in heights]
        skin.wall(*rings)
        bottom, top = self._bores(skin, holes)
        skin.cap([rings[0], *bottom], up=False)
        skin.cap([rings[-1], *top], up=True)
        return skin.solid()

    def facts(self) -> dict[str, float | None]:
        return dict.fromkeys(super().facts()) | {"length": self.length}

    def faults(self) -> Faults:
        if self.tip_radius < self.root_radius + 0.7 * self.module:
            yield "backlash", "this leaves next to nothing of the teeth; give less"
        if self.shift > DEDENDUM:
            yield "shift", f"this lifts the teeth off the pitch line; give {DEDENDUM} at most"
