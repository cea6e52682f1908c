"""What roller chains and timing belts have in common, and the base class of their wheels.

A "seat" is a chain's roller or a belt's tooth. From one seat to the next is one pitch of travel.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from ...model.parts.chain_sizes import BeltSize, ChainSize
from ..arrays import Array, vector
from ..belts import Strap, spans_of
from ..detail import slack
from ..gears.form import Faults, Form
from ..gears.teeth import Flanks
from ..piece import Band, Loop, Repeat, Slab, Solid, Stroke
from ..solids import Skin, merge

S = TypeVar("S", ChainSize, BeltSize)

TOLERANCE = 0.0004  # in pitches: how far chords may lie from a curve


@dataclass(frozen=True)
class ChainDrive(ABC, Generic[S]):
    """A standard chain or belt. Its properties are in the file's units."""

    name: str
    size: S
    mm: float  # one millimetre, in the file's units
    chosen_width: float | None = None

    noun: ClassVar[str]
    counted: ClassVar[str]  # "links" or "teeth"; also the file key that gives the count
    multiple: ClassVar[int] = 1  # the count must be a multiple of this
    # True for a chain, which is limp and alike on both sides: its slack hangs in one span, and it
    # can mesh on its back.
    jointed: ClassVar[bool] = False
    sag: ClassVar[float]  # the sag that passes without a warning, as a share of the span

    @property
    def pitch(self) -> float:
        return self.size.pitch * self.mm

    @property
    @abstractmethod
    def width(self) -> float:
        """The overall width."""

    @property
    @abstractmethod
    def mesh_width(self) -> float:
        """The width that a wheel's teeth are matched to."""

    @property
    @abstractmethod
    def depths(self) -> tuple[float, float]:
        """How far the chain or belt reaches inside its pitch line, and outside it."""

    @abstractmethod
    def wheel(self, teeth: int, width: float | None, flanges: bool) -> Cogwheel: ...

    @abstractmethod
    def repeats(self, seats: Array) -> tuple[Repeat, ...]:
        """Return the rigid links or teeth, given the travel at each seat."""

    @abstractmethod
    def strokes(self, seat: float) -> tuple[Stroke, ...]:
        """Return the lines that draw it in an SVG, given the travel at the first seat."""

    @property
    def backing(self) -> tuple[float, float] | None:
        """The depths of a belt's continuous back, inside and outside the pitch line; or None."""
        return None


@dataclass(frozen=True, kw_only=True)
class Cogwheel(Form):
    """Base class of sprockets and timing pulleys: a flat wheel with a gap for each seat."""

    teeth: int
    drive: ChainDrive[Any]

    fewest: ClassVar[int]

    @property
    def pace(self) -> float:
        """The travel of the chain or belt per radian of the wheel."""
        return self.teeth * self.drive.pitch / math.tau

    @property
    @abstractmethod
    def root_radius(self) -> float: ...

    @property
    @abstractmethod
    def tip_radius(self) -> float: ...

    @abstractmethod
    def gap(self, tolerance: float) -> tuple[Array, Array]:
        """Return radii from beside the root to the tip, and half the gap's angle at each."""

    @property
    def radius(self) -> float:
        return self.tip_radius

    @property
    def rim(self) -> float:
        return 0.92 * self.core - 0.4 * self.drive.pitch

    @property
    def berth(self) -> tuple[float, float, float]:
        (low, high), half = self.extent, self.drive.width / 2
        radius = max(self.radius, self.pitch_radius + self.drive.depths[1])
        return radius, min(low, -half), max(high, half)

    @property
    def tolerance(self) -> float:
        return TOLERANCE * self.drive.pitch * slack()

    def flanks(self, tolerance: float) -> Flanks:
        radii, angles = self.gap(tolerance)
        faces = vector([[-self.width / 2], [self.width / 2]])
        return Flanks.even(radii, math.pi / self.teeth - angles, faces)

    def outline(self, tolerance: float) -> Loop:
        return self.flanks(tolerance).loops(self.teeth, tolerance)[0]

    def profile(self, tolerance: float) -> tuple[Loop, ...] | None:
        return self.outline(min(tolerance, self.tolerance)), *self.holes(tolerance)

    def slabs(self) -> tuple[Slab, ...]:
        loops = self.outline(self.tolerance), *self.holes()
        return Slab(loops, -self.width / 2, self.width / 2), *self.hub_slabs()

    def solid(self) -> Solid:
        skin = Skin()
        rings = self.flanks(self.tolerance).sew(skin, self.teeth, self.tolerance)
        skin.wall(*rings)
        self.fill(skin, rings[:1], rings[-1:])
        return skin.solid()

    def faults(self) -> Faults:
        if self.teeth < self.fewest:
            yield "teeth", f"a {self.drive.noun} cannot bend so far; give {self.fewest} or more"

    def facts(self) -> dict[str, float]:
        return {
            "teeth": self.teeth,
            "width": self.width,
            "pitch_diameter": 2 * self.pitch_radius,
            "tip_diameter": 2 * self.tip_radius,
            "root_diameter": 2 * self.root_radius,
        }

    def note(self, mm: float) -> str:
        return f"{self.teeth} teeth for {self.drive.name} {self.drive.noun}"


@dataclass(frozen=True, kw_only=True)
class Laid(Strap):
    """A chain or timing belt laid round its wheels, and closed with a whole number of pitches."""

    drive: ChainDrive[Any]
    count: int
    seat: float = 0.0  # the travel from the start of its path to its first seat

    @property
    def length(self) -> float:
        return self.count * self.drive.pitch

    @property
    def metal(self) -> bool:
        return self.drive.jointed

    def stretches(self) -> Iterator[tuple[float, float]]:
        """Yield the travel at the start of each wrap, and the travel along it.

        Rounded wheel positions leave a small error in length, which the straight spans share.
        """
        spans = [abs(end - start) for start, end in spans_of(self.wraps)]
        bowed = any(wrap.pulley is None for wrap in self.wraps)
        stretch = 1 if bowed else (self.length - sum(w.travel for w in self.wraps)) / sum(spans)
        start = 0.0
        for wrap, span in zip(self.wraps, spans, strict=True):
            yield start, wrap.travel
            start += wrap.travel + stretch * span

    @cached_property
    def _band(self) -> Band:
        pairs = zip(self.wraps, self.stretches(), strict=True)
        return Band(
            self.path(),
            self.length,
            self.thickness,
            self.width,
            travels=np.concatenate([start + run * wrap.shares() for wrap, (start, run) in pairs]),
            repeats=self.drive.repeats(self.seat + self.drive.pitch * np.arange(self.count)),
            strokes=self.drive.strokes(self.seat),
        )

    def band(self) -> Band:
        return self._band

    def solid(self) -> Solid:
        parts = [self._band.copies(repeat) for repeat in self._band.repeats]
        if backing := self.drive.backing:
            back = replace(self, thickness=sum(backing), aside=(backing[1] - backing[0]) / 2)
            parts.insert(0, Strap.solid(back))
        return merge(parts)

    def note(self, mm: float) -> str:
        drive, size = self.drive, f"{self.length * mm:.6g} x {self.width * mm:.3g} mm"
        return f"{drive.name} {drive.noun} of {self.count} {drive.counted}, {size}"
