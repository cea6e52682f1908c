"""Draws the side walls of slabs seen nearly edge-on, where stacked outlines would be mere lines.

Coordinates are those of `OutlineTransform.outer`: X across the axis, and Y the height along it. c
is the cosine of the axis's angle to the line of sight, as in `attitude`.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...geometry.arrays import Array
from ...geometry.piece import Loop, Slab
from ...geometry.solids import area
from ...solver.trajectory.poses import Signal
from ..keyframes import with_rates
from .attitude import OutlineTransform
from .markup import element, number
from .paths import Points, complex_of, polyline_data
from .timeline import TransformStep, nested

_SOLID = 0.06  # with a smaller c, the copies of even a large outline no longer overlap
_TAPERED = 0.35  # the same for a long cone, whose copies lie farther apart
_THIN = 1.5  # nor do those of an outline that is squashed to this half-height
_MOST_SHADOWS = 40
_STRETCH = 400  # puts a point of the rim far above or below the wall that it is clipped to


class Edgewise:
    """The solid backing of a `Stack`'s wall, shown while its outlines are too flat to overlap."""

    def __init__(self, attitude: OutlineTransform, slabs: Sequence[Slab], center: complex) -> None:
        self.attitude, self.projection, self.slabs, self.center = (
            attitude,
            attitude.projection,
            slabs,
            center,
        )
        self.loops = [loop for loop in slabs[0].loops if area(loop.whole()) > 0]
        self.points = [self._points(loop) for loop in self.loops]
        cosines = attitude.cosines
        self.least = 0.0 if np.ptp(np.sign(cosines)) else float(np.abs(cosines).min())
        # A ring of staves or cogs, each too thin for copies of it to join up.
        self.pegged = False
        if len(self.loops) > 4 and not attitude.tumbles:
            self.radius = float(np.abs(self.points[0] - self.points[0].mean()).mean())
            self.pegged = self.least < _SOLID or self.radius * self.least < _THIN

    def markup(self, low: float, high: float, lit: str, ink: str) -> str:
        """Return the wall between two heights. `lit` paints cylinders, and `ink` paints lines."""
        if self.pegged:
            return self._pegs(low, high, lit)
        turned = len(self.loops) == 1 and np.ptp(np.abs(self.points[0])) < 0.1
        solid = _TAPERED if turned and len(self.slabs[0].loops) == 1 else _SOLID
        if self.least >= solid or len(self.loops) > _MOST_SHADOWS:
            return ""
        if turned or (len(self.loops) == 1 and self.loops[0].repeats > 4):
            wall = self._wheel(low, high, lit, ink)
        else:
            place = f"translate(0 {number(low)})scale(1 {number(high - low)})"
            wall = element("use", href=self._shadows, transform=place)
        return self.attitude.shown_while(wall, lambda cosines: solid - np.abs(cosines))

    def _points(self, loop: Loop) -> Points:
        return (complex_of(loop.whole()) - self.center) * self.projection.scale

    def _upright(self, shape: str, places: Points, stretch: float) -> str:
        """Return copies of a shape that go round with the outline, but do not turn or flatten."""
        inner = [*self.attitude.unturning, TransformStep(f"scale(1 {1 / stretch:.6g})")]
        name = self.projection.definitions.add(nested(inner, shape))
        copies = "".join(element("use", href=name, x=at.real, y=at.imag) for at in places)
        return nested([TransformStep(f"scale(1 {stretch:.6g})"), *self.attitude.turning], copies)

    def _pegs(self, low: float, high: float, lit: str) -> str:
        middles = np.array([points.mean() for points in self.points])
        radius = self.radius
        peg = element("rect", x=-radius, y=low, width=2 * radius, height=high - low, fill=lit)
        return self._upright(peg, middles, float(self.attitude.flatness(np.zeros(1))[0]))

    def _wheel(self, low: float, high: float, lit: str, ink: str) -> str:
        """Return a wheel's silhouette, with a line for each tooth on the near side."""
        middles = (
            np.array([slab.bottom + slab.top for slab in self.slabs]) * self.projection.scale / 2
        )
        radii = [np.abs(self._points(slab.loops[0])).max() for slab in self.slabs]
        heights = np.concatenate([[low], middles[(middles > low) & (middles < high)], [high]])
        side = np.interp(heights, middles, radii) + 1j * heights
        data = polyline_data(np.append(side, -side[::-1].conj())) + "z"
        wall = element("path", d=data, fill=lit)
        loop = self.slabs[len(self.slabs) // 2].loops[0]
        if loop.repeats <= 4 or self.attitude.tumbles:
            return wall
        points = self._points(loop)
        gaps = points[np.abs(points[: len(loop.points)]).argmin() :: len(loop.points)]
        # The near side has Y above 0, so only its lines reach back to the wall.
        reach = 2 * _STRETCH * max(radii)
        line = element("path", d=f"M0 0V{number(-reach, 0)}", stroke=ink, stroke_width=0.8)
        clip = self.projection.definitions.add(element("clipPath", element("path", d=data)))
        return wall + element("g", self._upright(line, gaps, _STRETCH), clip_path=f"url({clip})")

    @cached_property
    def _shadows(self) -> str:
        """For each loop, a strip of unit height from its leftmost point to its rightmost."""
        timeline, body, twists = self.projection.timeline, self.attitude.body, self.attitude.twists
        period = self.projection.periods[body]
        still = self.projection.poses.orientation(body).still
        strips = []
        for points in self.points:

            def left(times: Array, points: Points = points) -> Array:
                return np.asarray(np.outer(twists(times), points).real.min(axis=1)[None])

            def width(times: Array, points: Points = points) -> Array:
                return np.asarray(np.ptp(np.outer(twists(times), points).real, axis=1)[None])

            steps = []
            for kind, form, value in (("translate", "{}", left), ("scale", "{} 1", width)):
                signal = Signal(with_rates(value, 0, timeline.span(period)), still, False, period)
                steps.append(timeline.transform(kind, form, signal, 0.3))
            strips.append(nested(steps, element("rect", width=1, height=1)))
        return self.projection.definitions.add(element("g", "".join(strips)))
