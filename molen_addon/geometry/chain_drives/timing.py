"""Timing belts with round teeth, and the pulleys whose grooves those teeth generate."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...model.parts.chain_sizes import BeltSize
from ..arrays import Array, vector
from ..gears.body import arc
from ..gears.form import Faults
from ..gears.teeth import thinned
from ..piece import Loop, Repeat, Slab, Solid, Stroke
from ..solids import Skin, circle, extrude, lifted
from .base import ChainDrive, Cogwheel

# As shares of a tooth's height: the radii of its tip, its flanks and the fillets at its foot.
# A GT tooth's flanks are arcs about points of the land; an HTD tooth is one circle.
SHAPES = {"GT": (0.555 / 0.75, 1 / 0.75, 0.15 / 0.75), "HTD": (1.49 / 2.06, None, 0.43 / 2.06)}
# In pitches: the play all round a tooth in its groove, and a flange's thickness.
PLAY, FLANGE = 0.01, 0.35


@lru_cache(maxsize=16)
def half_tooth(shape: str, step: float) -> Array:
    """Return half a tooth of height 1, foot to tip, as (distance along the belt, depth)."""
    tip, flank, fillet = SHAPES[shape]
    center = vector([0, 1 - tip])
    far = center if flank is None else vector([-math.sqrt((flank - tip) ** 2 - center[1] ** 2), 0])
    radius = flank or tip
    foot = math.asin((fillet - far[1]) / (radius + fillet))
    shoulder = foot if flank is None else math.atan2(center[1], -far[0])
    hollow = far + (radius + fillet) * vector([math.cos(foot), math.sin(foot)])
    return np.vstack(
        [
            arc(fillet, -math.pi / 2, foot - math.pi, 1.5 * step)[:-1] + hollow,
            arc(radius, foot, shoulder, step)[:-1] + far,
            arc(tip, shoulder, math.pi / 2, step) + center,
        ]
    )


class TimingBelt(ChainDrive[BeltSize]):
    """A GT or HTD timing belt of a standard size."""

    noun, counted, sag = "belt", "teeth", 0.02

    @property
    def width(self) -> float:
        return self.chosen_width or self.size.width * self.mm

    @property
    def mesh_width(self) -> float:
        return self.width

    @property
    def backing(self) -> tuple[float, float]:
        size = self.size
        return size.cord * self.mm, (size.height - size.tooth - size.cord) * self.mm

    @property
    def depths(self) -> tuple[float, float]:
        return self.backing[0] + self.size.tooth * self.mm, self.backing[1]

    def flank(self, step: float) -> Array:
        """Return `half_tooth` scaled to this belt, with depths measured from the pitch line."""
        tooth = half_tooth(self.size.shape, step) * self.size.tooth * self.mm
        return tooth + vector([0, self.backing[0]])

    def wheel(self, teeth: int, width: float | None, flanges: bool) -> Cogwheel:
        kind = FlangedPulley if flanges else TimingPulley
        return kind(teeth=teeth, drive=self, width=width or self.width + self.pitch / 2)

    def repeats(self, seats: Array) -> tuple[Repeat, ...]:
        # Each tooth is rooted in the backing, and a little narrower, so that no two faces coincide.
        half = np.vstack([self.flank(0.3)[:1] * [1, 0], self.flank(0.3)])
        outline = Loop(np.vstack([half, half[-2::-1] * [-1, 1]]))
        tooth = extrude([Slab((outline,), -0.498 * self.width, 0.498 * self.width)])
        return (Repeat(tooth, seats - self.pitch / 16, self.pitch / 8),)

    def strokes(self, seat: float) -> tuple[Stroke, ...]:
        (land, back), tip = self.backing, SHAPES[self.size.shape][0] * self.size.tooth * self.mm
        return (
            Stroke(2 * tip, seat, 0, self.pitch, aside=tip - self.depths[0]),
            Stroke(land + back, aside=(back - land) / 2),
        )


@dataclass(frozen=True, kw_only=True)
class TimingPulley(Cogwheel):
    """A pulley for a timing belt, without flanges."""

    drive: TimingBelt

    fewest, laminated = 10, True

    @property
    def pitch_radius(self) -> float:
        return self.pace

    @property
    def tip_radius(self) -> float:
        return self.pitch_radius - self.drive.backing[0]

    @property
    def root_radius(self) -> float:
        return self.pitch_radius - self.drive.depths[0] - PLAY * self.drive.pitch

    @property
    def core(self) -> float:
        return self.root_radius

    def gap(self, tolerance: float) -> tuple[Array, Array]:
        """Return the groove: the envelope of a belt tooth as the pitch line rolls on the pulley.

        Take a point x from the tooth's middle and y from the axle. When it has run t past the line
        of contact, it stands at the radius hypot(t, y), and the pulley has turned by (t - x) / R.
        """
        pitch_radius, tip, root = self.pitch_radius, self.tip_radius, self.root_radius
        x, down = self.drive.flank(0.01).T
        x = x + PLAY * self.drive.pitch
        y = np.interp(down, down[[0, -1]], [tip, root])
        radii = root + (tip - root) * (1 - np.cos(np.linspace(0.01, math.pi, 160))) / 2
        square = radii[:, None] ** 2 - y**2
        run = np.sqrt(square.clip(0))
        swept = np.abs(np.arctan2(run, y) - run / pitch_radius) + x / pitch_radius
        angles = np.where(square >= -1e-12 * tip**2, swept, 0).max(axis=1)
        kept = thinned(radii, angles, tolerance)
        return radii[kept], angles[kept]

    def faults(self) -> Faults:
        yield from super().faults()
        if self.width < self.drive.width * (1 - 1e-9):
            text = f"its belt is {self.drive.width:.4g} wide; give as much, or the belt a `width`"
            yield "width", text


@dataclass(frozen=True, kw_only=True)
class FlangedPulley(TimingPulley):
    """A timing pulley with flanges. Its `width` is measured between them."""

    @property
    def radius(self) -> float:
        return self.pitch_radius + 1.5 * self.drive.depths[1]

    @property
    def span(self) -> tuple[float, float]:
        half = self.width / 2 + FLANGE * self.drive.pitch
        return -half, half

    def profile(self, tolerance: float) -> None:
        return None

    def slabs(self) -> tuple[Slab, ...]:
        (low, high), (teeth, *hub) = self.span, super().slabs()
        disc = circle(self.radius, segments=96), *self.holes()
        return Slab(disc, low, teeth.bottom), teeth, Slab(disc, teeth.top, high), *hub

    def solid(self) -> Solid:
        skin, rim = Skin(), circle(self.radius, segments=96).points
        teeth = self.flanks(self.tolerance).sew(skin, self.teeth, self.tolerance)
        skin.wall(*teeth)
        levels = self.span[0], -self.width / 2, self.width / 2, self.span[1]
        rings = [skin.ring(lifted(rim, level)) for level in levels]
        skin.wall(*rings[:2])
        skin.wall(*rings[2:])
        skin.cap([rings[1], teeth[0][::-1]], up=True)
        skin.cap([rings[2], teeth[1][::-1]], up=False)
        self.fill(skin, rings[:1], rings[-1:])
        return skin.solid()
