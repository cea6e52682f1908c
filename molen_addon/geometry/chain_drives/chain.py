"""Roller chains, and sprockets with the tooth gaps of ISO 606."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ...model.parts.chain_sizes import ChainSize
from ..arrays import Array, vector
from ..gears.body import arc
from ..gears.form import Faults
from ..gears.involute import boundary
from ..piece import Loop, Repeat, Slab, Solid, Stroke
from ..solids import chords, circle, extrude
from .base import ChainDrive, Cogwheel

# Proportions for display only: an outer plate's height to an inner one's, a plate's waist to its
# height, a pin to its roller, and a plate's thickness and side play to the width outside the
# rollers.
OUTER, WAIST, PIN, PLATE, PLAY = 0.87, 0.72, 0.48, 0.195, 0.015
LAND = 0.04  # in pitches: the least width of a tooth's tip


class RollerChain(ChainDrive[ChainSize]):
    """A roller chain of a standard size, of alternating inner and outer links."""

    noun, counted, multiple, jointed, sag = "chain", "links", 2, True, 0.05

    @property
    def width(self) -> float:
        return self.size.overall * self.mm

    @property
    def mesh_width(self) -> float:
        return self.size.inner * self.mm

    @property
    def roller(self) -> float:
        return self.size.roller * self.mm

    @property
    def depths(self) -> tuple[float, float]:
        return self.size.height * self.mm / 2, self.size.height * self.mm / 2

    def wheel(self, teeth: int, width: float | None, flanges: bool) -> Cogwheel:
        usual = self.mesh_width * (0.93 if self.size.pitch <= 12.7 else 0.95)
        return Sprocket(teeth=teeth, drive=self, width=width or usual)

    def repeats(self, seats: Array) -> tuple[Repeat, ...]:
        inner, outer = _links(ChainSize(*(size * self.mm for size in self.size)))
        return Repeat(inner, seats[::2], self.pitch), Repeat(outer, seats[1::2], self.pitch)

    def strokes(self, seat: float) -> tuple[Stroke, ...]:
        pitch, height = self.pitch, sum(self.depths)
        return (
            Stroke(WAIST * height, seat, pitch, 2 * pitch, light=-0.5),
            Stroke(height, seat, 0, pitch, light=-0.5),
            Stroke(WAIST * OUTER * height, seat + pitch, pitch, 2 * pitch, light=1.4),
            Stroke(OUTER * height, seat, 0, pitch, light=1.4),
            Stroke(PIN * self.roller, seat, 0, pitch, light=-1),
        )


@lru_cache(maxsize=16)
def _links(size: ChainSize) -> tuple[Solid, Solid]:
    """An inner link with its two rollers, and an outer one with its two pins."""
    spare = size.overall - size.inner
    thickness, play = PLATE * spare, PLAY * spare

    def link(height: float, inside: float, diameter: float, reach: float, sides: int) -> Solid:
        plate = (_plate(size.pitch, height / 2),)
        axles = (circle(diameter / 2, (x * size.pitch, 0), segments=sides) for x in (-0.5, 0.5))
        plates = Slab(plate, inside, inside + thickness), Slab(plate, -inside - thickness, -inside)
        return extrude([*plates, *(Slab((axle,), -reach, reach) for axle in axles)])

    half = size.inner / 2
    return (
        link(size.height, half, size.roller, half - play, 20),
        link(OUTER * size.height, half + thickness + play, PIN * size.roller, size.overall / 2, 12),
    )


def _plate(pitch: float, eye: float) -> Loop:
    """Return a link plate's outline: two round ends, and a waist whose arcs touch both."""
    waist = WAIST * eye
    hollow = (pitch**2 / 4 + waist**2 - eye**2) / (2 * (eye - waist))
    lean = math.atan2(pitch / 2, waist + hollow)
    end = arc(eye, -math.pi / 2 - lean, math.pi / 2 + lean, 0.3) + vector([pitch / 2, 0])
    side = arc(hollow, lean - math.pi / 2, -lean - math.pi / 2, 0.2)[1:-1]
    half = np.vstack([end, side + vector([0, waist + hollow])])
    return Loop(np.vstack([half, -half]))


@dataclass(frozen=True, kw_only=True)
class Sprocket(Cogwheel):
    """A sprocket. Each dimension of its tooth gaps lies midway between the limits of ISO 606."""

    drive: RollerChain

    fewest = 6

    @property
    def pitch_radius(self) -> float:
        return self.drive.pitch / (2 * math.sin(math.pi / self.teeth))

    @property
    def root_radius(self) -> float:
        return self.pitch_radius - self.drive.roller / 2

    @property
    def core(self) -> float:
        """A hub must stay inside the chain's plates."""
        return self.pitch_radius * math.cos(math.pi / self.teeth) - self.drive.depths[0]

    @cached_property
    def _arcs(self) -> tuple[float, float, float]:
        """The radius of a roller's seat, half the seat's angle, and the radius of the flank."""
        z, roller = self.teeth, self.drive.size.roller
        seat = 0.505 * roller + 0.0345 * roller ** (1 / 3)  # the formula is in mm
        flank = roller * (0.12 * (z + 2) + 0.008 * (z * z + 180)) / 2
        return seat * self.drive.mm, math.radians(130 - 90 / z) / 2, flank * self.drive.mm

    def _on_seat(self, turn: float) -> complex:
        """Return the point of the roller seat on +X that lies the angle `turn` from its root."""
        return self.root_radius + self._arcs[0] * (1 - cmath.rect(1, -turn))

    def _on_flank(self, turn: float) -> complex:
        _, half, flank = self._arcs
        return self._on_seat(half) + cmath.rect(flank, -half) * (cmath.rect(1, turn) - 1)

    @cached_property
    def _flank_turn(self) -> float:
        """The flank arc's angle. It ends on the tip circle, or where the tooth is near pointed."""
        pitch = self.drive.pitch
        tip = self.root_radius + pitch * (1.125 - 0.8 / self.teeth) / 2

        def within(turn: float) -> bool:
            radius, angle = cmath.polar(self._on_flank(turn))
            return radius <= tip and (math.pi / self.teeth - angle) * radius >= LAND * pitch / 2

        return boundary(within, 0, min(pitch / self._arcs[2], 1))

    @property
    def tip_radius(self) -> float:
        return abs(self._on_flank(self._flank_turn))

    def gap(self, tolerance: float) -> tuple[Array, Array]:
        (seat, half, flank), turn = self._arcs, self._flank_turn
        # One chord spans the root, so that the outline has no point twice.
        low, high = chords(seat, tolerance, 2, half), chords(flank, tolerance, 2, turn)
        points = [self._on_seat(half * (step + 0.5) / (low + 0.5)) for step in range(low)]
        points += [self._on_flank(turn * step / high) for step in range(high + 1)]
        return np.abs(points), np.angle(points)

    def faults(self) -> Faults:
        yield from super().faults()
        if self.width > self.drive.mesh_width * (1 + 1e-9):
            text = (
                f"its teeth must fit between the chain's plates; give {self.drive.mesh_width:.4g}"
            )
            yield "width", f"{text} at most"

    def note(self, mm: float) -> str:
        return f"{super().note(mm)}; at most {self.drive.mesh_width * mm:.3g} mm thick"
