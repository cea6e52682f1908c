"""Pulleys, and the flat belts that run round them."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Array, vector
from .gears.form import Form
from .piece import Band, Loop, Slab, Solid
from .solids import Skin, circle, lifted, polar

FLANGE = 0.1  # each flange's share of a pulley's width
BELT = 0.72  # a belt's share of the narrowest pulley's width
STEP = math.tau / 96


@dataclass(frozen=True, kw_only=True)
class Sheave(Form):
    """A flanged pulley for a flat belt. `diameter` is measured to the middle of the belt."""

    diameter: float
    thickness: float  # of its belt; under a timing belt, twice the depth of the pitch line
    lip: float | None = None  # the flanges' height above the pitch line; `thickness` if None

    @property
    def pitch_radius(self) -> float:
        return self.diameter / 2

    @property
    def radius(self) -> float:
        return self.pitch_radius + (self.lip or self.thickness)

    @property
    def core(self) -> float:
        return self.pitch_radius - self.thickness / 2

    @property
    def rim(self) -> float:
        return 0.92 * self.core - 2 * self.thickness

    def slabs(self) -> tuple[Slab, ...]:
        (low, high), inner, holes = self.span, self.width * (0.5 - FLANGE), self.holes()
        flange, tread = (circle(radius, segments=96) for radius in (self.radius, self.core))
        return (
            Slab((flange, *holes), low, -inner),
            Slab((tread, *holes), -inner, inner),
            Slab((flange, *holes), inner, high),
            *self.hub_slabs(),
        )

    def solid(self) -> Solid:
        skin, rim = Skin(), circle(1.0, segments=96).points
        upper = [(self.core, 0.5 - FLANGE), (self.radius, 0.5 - FLANGE / 2), (self.radius, 0.5)]
        profile = [(radius, -height) for radius, height in upper[::-1]] + upper
        rings = [skin.ring(lifted(rim * radius, height * self.width)) for radius, height in profile]
        skin.wall(*rings)
        self.fill(skin, rings[:1], rings[-1:])
        return skin.solid()


@dataclass(frozen=True)
class Wrap:
    """An arc of a belt's path. A straight span leads from its end to the next wrap."""

    pulley: int | None  # None for a slack span that bows from one pulley to the next
    center: complex
    radius: float
    start: float  # the angle about the pulley at which the belt arrives
    turn: float  # counter-clockwise if positive
    pace: float | None = None  # belt travel per radian, if that is not the radius
    tolerance: float = math.inf  # how far its chords may lie from it

    @property
    def travel(self) -> float:
        return (self.pace or self.radius) * abs(self.turn)

    def point(self, share: float) -> complex:
        return self.center + cmath.rect(self.radius, self.start + share * self.turn)

    def shares(self) -> Array:
        """Return where to sample the arc, from 0 to 1. A bow leaves its ends to its neighbours."""
        step = min(STEP, math.sqrt(8 * self.tolerance / self.radius))
        count = math.ceil(abs(self.turn) / step) if abs(self.turn) > 1e-6 else 0
        shares = np.linspace(0, 1, count + 1)
        return shares[1:-1] if self.pulley is None else shares

    def points(self) -> Array:
        center = vector([self.center.real, self.center.imag])
        return polar(self.radius, self.start + self.turn * self.shares()) + center


def spans_of(wraps: Sequence[Wrap]) -> list[tuple[complex, complex]]:
    """Return the ends of the straight span that follows each wrap."""
    following = (*wraps[1:], wraps[0])
    return [(a.point(1), b.point(0)) for a, b in zip(wraps, following, strict=True)]


@dataclass(frozen=True)
class Strap:
    """The shape of a flat belt in its own plane: its path and its rectangular section."""

    wraps: tuple[Wrap, ...]
    width: float
    thickness: float
    aside: float = 0.0  # how far the middle of its thickness lies outside its pitch line

    @property
    def metal(self) -> bool:
        return False

    @property
    def crossed(self) -> bool:
        return len(self.wraps) == 2 and self.wraps[1].turn < 0

    @property
    def length(self) -> float:
        wrapped = sum(wrap.radius * abs(wrap.turn) for wrap in self.wraps)
        return wrapped + sum(abs(end - start) for start, end in spans_of(self.wraps))

    def path(self) -> Array:
        return np.concatenate([wrap.points() for wrap in self.wraps])

    def _edges(self, wrap: Wrap) -> tuple[Array, Array]:
        """Return the belt's middle line along a wrap, and the unit normals to its right."""
        points = wrap.points()
        outward = (points - [wrap.center.real, wrap.center.imag]) / wrap.radius
        sides = vector(outward * (-1 if wrap.turn < -1e-6 else 1))
        return points + self.aside * sides, sides

    def slabs(self) -> tuple[Slab, ...]:
        half, edges = self.thickness / 2, [self._edges(wrap) for wrap in self.wraps]
        right = [points + half * side for points, side in edges]
        left = [points - half * side for points, side in edges]
        if self.crossed:  # a loop may not cross itself, so each wrap and its span is one strip
            strips = (
                np.vstack([right[this], right[1 - this][0], left[1 - this][0], left[this][::-1]])
                for this in (0, 1)
            )
            return tuple(Slab((Loop(each),), -self.width / 2, self.width / 2) for each in strips)
        loops = Loop(np.concatenate(right)), Loop(np.concatenate(left)[::-1])
        return (Slab(loops, -self.width / 2, self.width / 2),)

    def _stations(self) -> Array:
        """Return the belt's cross-sections, (n, 6): x, y, z, twist, and the right normal's x, y.

        A crossed belt makes half a twist in each span, so the two spans pass flat side to flat.
        """
        rows = []
        spans = spans_of(self.wraps)
        for index, (wrap, (start, end)) in enumerate(zip(self.wraps, spans, strict=True)):
            points, sides = self._edges(wrap)
            twist = math.pi * index * self.crossed
            rows.append(np.column_stack([lifted(points, 0), np.full(len(points), twist), sides]))
            if self.crossed:
                shares = np.linspace(0, 1, 41)[1:-1]
                crossing = wrap.radius / sum(each.radius for each in self.wraps)
                line = start + (end - start) * np.interp(shares, [0, 0.5, 1], [0, crossing, 1])
                turn = math.pi * np.interp(shares, [0.05, 0.35, 0.65, 0.95], [0, 0.5, 0.5, 1])
                lift = 0.75 * self.thickness * (-1) ** index * np.sin(turn)
                side = np.tile(sides[-1], (len(shares), 1))
                rows.append(np.column_stack([line.real, line.imag, lift, twist + turn, side]))
        return np.concatenate(rows)

    def spine(self) -> Array:
        """Return the solid's middle line, (n, 4): x, y, z, and right-handed twist about it."""
        return self._stations()[:, :4]

    def band(self) -> Band:
        return Band(self.path(), self.length, self.thickness, self.width, self.spine())

    def note(self, mm: float) -> str:
        """Return the belt's description for the parts list. `mm` is millimetres per unit."""
        return f"belt {self.length * mm:.6g} x {self.width * mm:.3g} mm"

    def solid(self) -> Solid:
        across, up = self.thickness / 2, 0.5j * self.width
        corners = np.array([across + up, across - up, -across - up, -across + up])
        skin, rings = Skin(), []
        for station in self._stations():
            section = corners * cmath.rect(1, -station[3])
            offsets = lifted(np.outer(section.real, station[4:]), section.imag)
            rings.append(skin.ring(station[:3] + offsets))
        skin.wall(*rings, rings[0])
        return skin.solid()
