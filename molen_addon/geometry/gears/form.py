"""Base classes of wheel shapes: `Form` for any wheel, and `Toothed` for gears.

A form has its own frame. The origin is the centre of its pitch circle, Z is its axis (pointing to
the apex if it has one), and the middle of a tooth lies on +X.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ..arrays import Array, vector
from ..piece import Loop, Slab, Solid
from ..solids import Indices, Skin, circle, lifted
from .body import Body

Faults = Iterator[tuple[str, str]]  # each a key of the file, and a message

# In modules: the basic rack of ISO 53, and the least land that a pointed tooth is cut back to.
ADDENDUM, DEDENDUM, CLEARANCE, LAND = 1.0, 1.25, 0.25, 0.05
# In modules: how far an outline's chords may lie from the true curve.
TOLERANCE = 0.001
# In modules: how far helical teeth may wind along the pitch circle. It bounds the size of a solid.
LONGEST_WINDING = 100


@dataclass(frozen=True, kw_only=True)
class Form(ABC):
    """A wheel's shape. It holds only numbers, and builds outlines and meshes on demand."""

    width: float
    body: Body = Body()

    hub_side: ClassVar[int] = 1
    laminated: ClassVar[bool] = False  # whether cut files stack layers of sheet to make its width

    @property
    @abstractmethod
    def pitch_radius(self) -> float: ...

    @property
    @abstractmethod
    def radius(self) -> float:
        """The outermost radius."""

    @property
    @abstractmethod
    def core(self) -> float:
        """The radius of the flat faces that hold the bore and the hub; 0 if there are none."""

    @property
    @abstractmethod
    def rim(self) -> float:
        """The radius at which spokes end."""

    @abstractmethod
    def slabs(self) -> tuple[Slab, ...]: ...

    @abstractmethod
    def solid(self) -> Solid: ...

    def drilled(self, holes: Sequence[Loop]) -> Solid:
        """Return the solid with holes for studs. Only forms without a `core` stand on studs."""
        return self.solid()

    def _bores(self, skin: Skin, holes: Sequence[Loop]) -> tuple[list[Indices], list[Indices]]:
        """Add the walls of straight holes. Returns their rings on the bottom and the top face."""
        bottom, top = ([skin.ring(lifted(hole.points, z)) for hole in holes] for z in self.span)
        for rings in zip(bottom, top, strict=True):
            skin.wall(*rings)
        return bottom, top

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and highest Z, without the hub."""
        return -self.width / 2, self.width / 2

    @property
    def extent(self) -> tuple[float, float]:
        """The lowest and highest Z, with the hub."""
        (low, high), hub = self.span, self.body.hub_length
        return (low, high + hub) if self.hub_side > 0 else (low - hub, high)

    @property
    def berth(self) -> tuple[float, float, float]:
        """The bounding cylinder that other wheels must avoid: radius, lowest Z, highest Z."""
        return (self.radius, *self.extent)

    def note(self, mm: float) -> str:
        """Return the wheel's description for the parts list. `mm` is millimetres per unit."""
        return ""

    def faults(self) -> Faults:
        """Yield (file key, message) for each reason why this wheel cannot be made."""
        return iter(())

    def holes(self, tolerance: float | None = None) -> tuple[Loop, ...]:
        return (*self.body.hole(tolerance), *self.body.windows(self.rim, tolerance))

    def profile(self, tolerance: float) -> tuple[Loop, ...] | None:
        """Return the loops that cut the wheel from a sheet, without its hub; None if not flat.

        A form with curves of its own overrides this, to keep within `tolerance` of them.
        """
        slabs = replace(self, body=Body()).slabs()
        return (*slabs[0].loops, *self.holes(tolerance)) if len(slabs) == 1 else None

    def hub_slabs(self) -> tuple[Slab, ...]:
        if not self.body.hub_length:
            return ()
        side = self.hub_side > 0
        loops = (circle(self.body.hub / 2), *self.body.hole())
        return (Slab(loops, *sorted((self.span[side], self.extent[side]))),)

    def fill(
        self, skin: Skin, bottom: Sequence[Indices], top: Sequence[Indices], hub: bool = True
    ) -> None:
        """Close a rim with two flat faces, and the bore, spokes and hub between them.

        `bottom` and `top` are the rings that bound each face already, the outermost first.
        """
        faces = [list(bottom), list(top)]
        heights = [float(skin.points()[face[0][0], 2]) for face in faces]

        def pierce(loop: Loop, ends: Sequence[list[Indices]], levels: Sequence[float]) -> None:
            rings = [skin.ring(lifted(loop.points, level)) for level in levels]
            skin.wall(*rings)
            for end, ring in zip(ends, rings, strict=True):
                end.append(ring)

        for window in self.body.windows(self.rim):
            pierce(window, faces, heights)
        ends, side = faces.copy(), self.hub_side > 0
        if hub and self.body.hub_length:
            boss = circle(self.body.hub / 2).points
            foot = skin.ring(lifted(boss, heights[side]))
            heights[side] += self.hub_side * self.body.hub_length
            head = skin.ring(lifted(boss, heights[side]))
            skin.wall(*(foot, head)[:: self.hub_side])
            faces[side].append(foot[::-1])
            ends[side] = [head]
        for hole in self.body.hole():
            pierce(hole, ends, heights)
        skin.cap(faces[0], up=False)
        skin.cap(faces[1], up=True)
        if ends[side] is not faces[side]:
            skin.cap(ends[side], up=side)


@dataclass(frozen=True, kw_only=True)
class Toothed(Form):
    """Base class of gears. `shift` is the profile shift coefficient, in modules."""

    teeth: int
    module: float  # the normal module; `pressure` is likewise the normal pressure angle
    pressure: float = math.radians(20)
    helix: float = 0.0
    herringbone: bool = False
    shift: float = 0.0
    backlash: float = 0.0

    @property
    def pitch_radius(self) -> float:
        return self.teeth * self.module / math.cos(self.helix) / 2

    @property
    @abstractmethod
    def tip_radius(self) -> float: ...

    @property
    def root_radius(self) -> float:
        return self.pitch_radius - self.module * (DEDENDUM - self.shift)

    @property
    def radius(self) -> float:
        return self.tip_radius

    @property
    def core(self) -> float:
        return self.root_radius

    @property
    def rim(self) -> float:
        return 0.95 * self.core - 1.5 * self.module

    @property
    def pitch(self) -> float:
        """The transverse circular pitch: from tooth to tooth along the pitch circle."""
        return math.pi * self.module / math.cos(self.helix)

    @property
    def transverse(self) -> float:
        """The transverse pressure angle."""
        return math.atan(math.tan(self.pressure) / math.cos(self.helix))

    @property
    def twist(self) -> float:
        """The angle by which the teeth wind round the axis per unit length along Z."""
        return math.tan(self.helix) / self.pitch_radius

    def winding(self, height: float | Array) -> Array:
        """Return the angle by which helical teeth have wound round at this height."""
        return self.twist * (np.abs(height) if self.herringbone else vector(height))

    def tooth_at(self, point: Array) -> tuple[float, Array]:
        """Return a point's tooth coordinate (an integer at mid-tooth), and its gradient."""
        x, y, z = point.tolist()
        per_radian, square = self.teeth / math.tau, x * x + y * y
        angle = math.atan2(y, x) - float(self.winding(z))
        return angle * per_radian, vector([-y / square, x / square, -self.twist]) * per_radian

    def winding_faults(self) -> Faults:
        most = LONGEST_WINDING * self.module / (abs(math.tan(self.helix)) or 1e-30)
        if self.width > most:
            yield "width", f"its teeth would wind too far; give {0.995 * most:.3g} at most"

    def half_thickness(self, radii: Array) -> Array:
        """Return half a tooth's angle at these radii, for cutting a mate; NaN outside the tooth."""
        raise NotImplementedError

    def engagement(self, mate: Toothed) -> tuple[float, float] | None:
        """Return pressure angle and contact ratio with a parallel mate; None for involute teeth."""
        return None

    def note(self, mm: float) -> str:
        return f"{self.teeth} teeth of module {self.module * mm:.6g}"

    def facts(self) -> dict[str, float | None]:
        """Return the dimensions that reports list for this gear."""
        return {
            "pitch_diameter": 2 * self.pitch_radius,
            "tip_diameter": 2 * self.tip_radius,
            "root_diameter": 2 * self.root_radius,
        }

    def warnings(self) -> Iterator[str]:
        """Yield warnings, each as the rest of a sentence that begins with the gear's name."""
        return iter(())
