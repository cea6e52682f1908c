"""What a chain and a timing belt have in common, and the wheels that they run on.

Travel is measured in whole pitches from seat to seat, where a seat is a roller or a belt's tooth.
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
    mm: float  # a millimetre
    chosen_width: float | None = None

    noun: ClassVar[str]
    counted: ClassVar[str]  # what it is counted in, which is also the key that gives the count
    multiple: ClassVar[int] = 1  # of which that count must be one
    # Limp, and alike on both sides: its slack hangs in one span, and it meshes on its back too.
    jointed: ClassVar[bool] = False
    sag: ClassVar[float]  # how far a span may stand off, for each length, without a warning

    @property
    def pitch(self) -> float:
        return self.size.pitch * self.mm

    @property
    @abstractmethod
    def width(self) -> float:
        """Over all."""

    @property
    @abstractmethod
    def track(self) -> float:
        """The width that a wheel's teeth are matched to."""

    @property
    @abstractmethod
    def depths(self) -> tuple[float, float]:
        """How far it reaches inside its pitch line, and outside."""

    @abstractmethod
    def wheel(self, teeth: int, width: float | None, flanges: bool) -> Cogwheel: ...

    @abstractmethod
    def repeats(self, seats: Array) -> tuple[Repeat, ...]:
        """Its rigid parts, given the travel at each seat."""

    @abstractmethod
    def strokes(self, seat: float) -> tuple[Stroke, ...]:
        """Its likeness, given the travel at the first seat."""

    @property
    def backing(self) -> tuple[float, float] | None:
        """The depths of what runs unbroken all round, if anything does."""
        return None


@dataclass(frozen=True, kw_only=True)
class Cogwheel(Form):
    """A flat wheel with a gap for each of a strand's seats."""

    teeth: int
    strand: ChainDrive[Any]

    fewest: ClassVar[int]

    @property
    def pace(self) -> float:
        """The travel for each radian that it turns."""
        return self.teeth * self.strand.pitch / math.tau

    @property
    @abstractmethod
    def root_radius(self) -> float: ...

    @property
    @abstractmethod
    def tip_radius(self) -> float: ...

    @abstractmethod
    def gap(self, tolerance: float) -> tuple[Array, Array]:
        """Radii from beside the root to the tip, and half the gap's angle at each."""

    @property
    def radius(self) -> float:
        return self.tip_radius

    @property
    def rim(self) -> float:
        return 0.92 * self.core - 0.4 * self.strand.pitch

    @property
    def berth(self) -> tuple[float, float, float]:
        (low, high), half = self.extent, self.strand.width / 2
        radius = max(self.radius, self.pitch_radius + self.strand.depths[1])
        return radius, min(low, -half), max(high, half)

    @property
    def tolerance(self) -> float:
        return TOLERANCE * self.strand.pitch * slack()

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
            yield "teeth", f"a {self.strand.noun} cannot bend so far; give {self.fewest} or more"

    def facts(self) -> dict[str, float]:
        return {
            "teeth": self.teeth,
            "width": self.width,
            "pitch_diameter": 2 * self.pitch_radius,
            "tip_diameter": 2 * self.tip_radius,
            "root_diameter": 2 * self.root_radius,
        }

    def note(self, mm: float) -> str:
        return f"{self.teeth} teeth for {self.strand.name} {self.strand.noun}"


@dataclass(frozen=True, kw_only=True)
class Laid(Strap):
    """A strand in its plane, closed with a whole count of pitches."""

    strand: ChainDrive[Any]
    count: int
    seat: float = 0.0  # the travel from the start of its path to its first seat

    @property
    def length(self) -> float:
        return self.count * self.strand.pitch

    @property
    def metal(self) -> bool:
        return self.strand.jointed

    def stretches(self) -> Iterator[tuple[float, float]]:
        """The travel at the start of each wrap, and along it.

        What rounded positions leave over or short is spread along the straight spans.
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
            repeats=self.strand.repeats(self.seat + self.strand.pitch * np.arange(self.count)),
            strokes=self.strand.strokes(self.seat),
        )

    def band(self) -> Band:
        return self._band

    def solid(self) -> Solid:
        parts = [self._band.copies(repeat) for repeat in self._band.repeats]
        if backing := self.strand.backing:
            back = replace(self, thickness=sum(backing), aside=(backing[1] - backing[0]) / 2)
            parts.insert(0, Strap.solid(back))
        return merge(parts)

    def note(self, mm: float) -> str:
        strand, size = self.strand, f"{self.length * mm:.6g} x {self.width * mm:.3g} mm"
        return f"{strand.name} {strand.noun} of {self.count} {strand.counted}, {size}"
