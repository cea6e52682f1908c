"""From the flanks of one tooth to a whole wheel's outline and surface."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array, vector
from ..piece import Loop, Slab, Solid
from ..solids import Indices, Skin, lifted, polar
from .body import turned
from .form import TOLERANCE, Toothed

Profile = Sequence[tuple[float, float]]  # of (radius, height)


def dense(module: float, tolerance: float) -> int:
    """Return how many points of a flank to give `thinned`: many more than it will keep."""
    return max(600, math.ceil(9 * math.sqrt(module / tolerance)))


def thinned(radii: Array, angles: Array, tolerance: float) -> NDArray[np.intp]:
    """Return the indices of enough points of a dense, smooth curve to stay within `tolerance`.

    A chord of length s that spans a turn t lies s t / 8 from its arc.
    """
    steps = np.diff(radii * np.exp(1j * angles))
    turns = np.abs(np.angle(steps[1:] * steps[:-1].conj()))
    need = np.sqrt(np.abs(steps) * np.append(turns, turns[-1]) / (6 * tolerance))
    total = np.append(0, np.cumsum(need))
    marks = np.linspace(0, total[-1], math.ceil(total[-1]) + 1)[1:-1]
    return np.unique(np.array([0, *np.searchsorted(total, marks), len(radii) - 1], dtype=np.intp))


@dataclass(frozen=True, eq=False)
class Flanks:
    """A tooth in cylindrical coordinates. Arrays are (sections, points from root to tip)."""

    radii: Array
    heights: Array
    near: Array  # the angles of the flank that a counter-clockwise walk meets first
    far: Array

    @staticmethod
    def even(radii: Array, half: Array, heights: Array, middle: Array | float = 0.0) -> Flanks:
        """A symmetric tooth from arrays that broadcast to one shape."""
        return Flanks(*np.broadcast_arrays(radii, heights, middle - half, middle + half))

    def sector(self, teeth: int, tolerance: float, land: bool = True) -> Array:
        """Return radius, height and angle along one tooth and one gap, (3, sections, n)."""
        near = np.stack([self.radii, self.heights, self.near])
        far = np.stack([self.radii, self.heights, self.far])

        def between(start: Array, end: Array) -> Array:
            step = math.sqrt(8 * tolerance / start[0].max())
            shares = np.linspace(0, 1, math.ceil((end[2] - start[2]).max() / step) + 1)[1:-1]
            return vector(start[..., None] + (end - start)[..., None] * shares)

        tip = [between(near[..., -1], far[..., -1])] if land else []
        root = between(far[..., 0], near[..., 0] + vector([0, 0, math.tau / teeth])[:, None])
        return np.concatenate([near, *tip, far[..., ::-1], root], axis=-1)

    def loops(self, teeth: int, tolerance: float) -> list[Loop]:
        """Each section as seen along the axis."""
        radii, _, angles = self.sector(teeth, tolerance)
        return [Loop(points, teeth) for points in polar(radii, angles)]

    def sew(self, skin: Skin, teeth: int, tolerance: float, land: bool = True) -> list[Indices]:
        """Add the vertices of all the teeth to `skin`, and return a ring for each section."""
        radii, heights, angles = self.sector(teeth, tolerance, land)
        turns = np.arange(teeth)[:, None] * math.tau / teeth
        return [
            skin.ring(lifted(polar(r, angle + turns).reshape(-1, 2), np.tile(z, teeth)))
            for r, z, angle in zip(radii, heights, angles, strict=True)
        ]


def face_levels(form: Toothed, step: float) -> Array:
    """Heights across the face, between which the teeth wind by at most the angle `step`."""
    count = math.ceil(abs(form.twist) * form.width / step / 2)
    return np.linspace(-form.width / 2, form.width / 2, 2 * count + 1 if count else 2)


def helix_levels(form: Toothed) -> Array:
    return face_levels(form, min(0.04, math.sqrt(40 * TOLERANCE * form.module / form.radius)))


def slices(form: Toothed, count: int) -> list[tuple[float, float, float]]:
    """The face cut into equal parts, as the bottom, middle and top of each."""
    edges = np.linspace(-form.width / 2, form.width / 2, count + 1).tolist()
    return [(low, (low + high) / 2, high) for low, high in pairwise(edges)]


def helix_slices(form: Toothed) -> list[tuple[float, float, float]]:
    return slices(form, 5 if form.herringbone else 3 if form.helix else 1)


def ring_of(outline: Array, count: int) -> tuple[Loop, ...]:
    """Return `count` copies of one tooth's closed outline, evenly round the axis."""
    return tuple(Loop(turned(outline, math.tau * index / count)) for index in range(count))


def flat_slabs(
    form: Toothed, loops: Sequence[Loop], parts: Sequence[tuple[float, float, float]]
) -> tuple[Slab, ...]:
    holes = form.holes()
    slabs = (
        Slab((loop, *holes), low, high) for loop, (low, _, high) in zip(loops, parts, strict=True)
    )
    return (*slabs, *form.hub_slabs())


def flat_solid(form: Toothed, flanks: Flanks, tolerance: float) -> Solid:
    """Return the mesh of a wheel whose teeth end in its two flat faces."""
    skin = Skin()
    rings = flanks.sew(skin, form.teeth, tolerance)
    skin.wall(*rings)
    form.fill(skin, rings[:1], rings[-1:])
    return skin.solid()


def crested_solid(form: Toothed, flanks: Flanks, back: Profile, front: Profile) -> Solid:
    """Return the mesh of a wheel whose teeth stand on a surface of revolution, such as a cone.

    `back` and `front` lead from the roots of the first and last sections to the flat faces.
    """
    skin, count = Skin(), flanks.radii.shape[1]
    rings = flanks.sew(skin, form.teeth, TOLERANCE * form.module, land=False)
    skin.wall(*rings)
    faces = []
    for ring, profile, sense in ((rings[0], back, -1), (rings[-1], front, 1)):
        teeth = ring.reshape(form.teeth, -1)
        near, far = teeth[:, :count], teeth[:, count : 2 * count][:, ::-1]
        a, b, c, d = near[:, :-1], near[:, 1:], far[:, 1:], far[:, :-1]
        skin.add(np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)[:, ::sense])
        roots = np.column_stack([near[:, 0], teeth[:, 2 * count - 1 :]]).ravel()
        x, y, _ = skin.points()[roots].T
        rim = [roots, *(skin.ring(lifted(polar(r, np.arctan2(y, x)), z)) for r, z in profile)]
        skin.wall(*rim[::sense])
        faces.append([rim[-1]])
    form.fill(skin, faces[0], faces[1])
    return skin.solid()
