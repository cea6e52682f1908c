"""Tooth generation by the envelope method: what a mate leaves of a blank as it rolls through.

A point of the blank that is at the angle p when the wheel has turned by t belongs to the angle p -
t. There the mate has the phase c and half the thickness w, and has turned by k t, so its tooth
holds the point while |c - k t| < w. The gap therefore spans p - c / k ± w / |k|, over all p.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, cross, vector
from .form import Toothed
from .teeth import Flanks

ROWS = 15  # from root to tip
# In modules: taken off each flank, since flat facets stand proud of a hollow surface.
FACETS = 0.002

Surface = Callable[[Array], tuple[Array, Array]]  # heights up the tooth -> radii and Z


@dataclass(frozen=True, eq=False)
class Cutter:
    """A mate in the wheel's frame, with the middle of a tooth at the pitch point, on +X."""

    form: Toothed
    center: Array
    axis: Array
    inward: Array  # from its centre to the pitch point

    def seen(self, radii: Array, heights: Array, angles: Array) -> tuple[Array, Array, Array]:
        """Convert cylindrical points of the wheel to radius, height and phase about the mate."""
        points = radii * np.cos(angles), radii * np.sin(angles), heights
        u, v, w = (each - middle for each, middle in zip(points, self.center, strict=True))
        frame = self.inward, cross(self.axis, self.inward), self.axis
        x, y, z = (u * a + v * b + w * c for a, b, c in frame)
        return np.sqrt(x * x + y * y), z, np.arctan2(y, x) - self.form.winding(z)

    def gap(self, wheel: Toothed, radii: Array, heights: Array) -> tuple[Array, Array]:
        """Return the least and greatest angle cut away on each circle; NaN where none is cut."""
        pitch = vector([wheel.pitch_radius])
        sense = np.sign(self.seen(pitch, np.zeros(1), vector([1e-6]))[2][0])
        ratio = sense * wheel.teeth / self.form.teeth
        radii, heights = radii[..., None], heights[..., None]
        scan = np.linspace(-math.pi / 2, math.pi / 2, 1441)
        reach = self.seen(radii[:, -1], heights[:, -1], scan)[0]
        within = np.abs(scan[(reach < self.form.tip_radius + wheel.module / 2).any(axis=0)])
        sides = vector([-1, 1]).reshape(2, 1, 1, 1)  # both at once; they share the first search
        middle, half = np.zeros((1, 1, 1, 1)), within.max(initial=0) + scan[1] - scan[0]
        for count in (161, 17, 17):  # each search closes in on the best of the last
            steps = np.linspace(-half, half, count)
            angles = middle + steps
            across, _, phase = self.seen(radii, heights, angles)
            edge = sides * (angles - phase / ratio) + self.form.half_thickness(across) / abs(ratio)
            best = np.fmax(edge, -np.inf).argmax(axis=-1)[..., None]
            middle, half = middle + steps[best], 2 * half / (count - 1)
        low, high = np.take_along_axis(edge, best, -1)[..., 0]
        return -low, high


def cut_flanks(
    wheel: Toothed,
    cutters: Sequence[Cutter],
    surface: Surface,
    roots: Array,
    tips: Array,
    land: float,
    shank: float = -math.inf,
) -> Flanks:
    """Return the tooth that the cutters leave, with sections that rise from `roots` to `tips`.

    A section ends sooner where it narrows to `land`. Below the height `shank`, it grows no thicker.
    """
    half_pitch = math.pi / wheel.teeth
    thinner = (wheel.backlash / 2 + FACETS * wheel.module) / wheel.pitch_radius

    def cut(tops: Array) -> tuple[Array, Flanks]:
        rise = np.linspace(roots, tops, ROWS, axis=-1)
        radii, heights = surface(rise)
        gaps = [cutter.gap(wheel, radii, heights) for cutter in cutters]
        low, high = np.fmin.reduce([g[0] for g in gaps]), np.fmax.reduce([g[1] for g in gaps])
        held = np.isnan(low[:, :-1]) | (rise[:, 1:] <= shank)
        for row in np.flatnonzero(held.any(axis=0))[::-1].tolist():
            np.fmin(low[:, row], low[:, row + 1], out=low[:, row], where=held[:, row])
            np.fmax(high[:, row], high[:, row + 1], out=high[:, row], where=held[:, row])
        near, far = high + thinner - half_pitch, low - thinner + half_pitch
        return rise, Flanks(radii, heights, near, far)

    rise, flanks = cut(tips)
    spare = (flanks.far - flanks.near) * flanks.radii - land
    if (spare < 0).any():
        tops = tips.copy()
        for section in np.flatnonzero((spare < 0).any(axis=1)):
            row = max(int(np.argmax(spare[section] < 0)), 2)
            rows = [row, row - 1]
            tops[section] = np.interp(0, spare[section, rows], rise[section, rows])
        flanks = cut(tops)[1]
    middle, least = (flanks.near + flanks.far) / 2, 0.005 * wheel.module / flanks.radii
    half = np.clip((flanks.far - flanks.near) / 2, least, half_pitch - least)
    return Flanks.even(flanks.radii, half, flanks.heights, middle)
