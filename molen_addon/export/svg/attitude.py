"""The SVG transforms that show a flat outline as it is oriented in space.

In parallel projection a flat outline is only turned and squashed. Let its axis point along
`heading` in the picture, and let s and c be the sine and cosine of that axis's angle to the line of
sight. The outline at height z is then drawn under

    rotate(heading) scale(1, s)   translate(0, z)   scale(1, c / s) rotate(twist)

Only the translation depends on z, so all heights share the animations outside and inside it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ...geometry.arrays import Array, parallel
from ...solver.trajectory.poses import Signal
from ..keyframes import with_rates
from .paths import Points, complex_of
from .projection import Projection, angle_tolerance
from .timeline import TOLERANCE, TransformStep

_LEAST = 0.002  # of s, and of a constant c: a singular transform would hide an outline altogether


class OutlineTransform:
    """The animated transforms of outlines in the frame `rotation`, at a body's point `origin`.

    The outlines reach `across` from the frame's Z axis, and `along` it from the origin.
    """

    def __init__(
        self,
        projection: Projection,
        body: str,
        origin: Array,
        rotation: Array,
        across: float,
        along: float,
    ) -> None:
        self.projection, self.body, self.origin, self.reach = (
            projection,
            body,
            origin,
            max(across, 12),
        )
        self.extent = max(self.reach, along)
        self.axis = rotation[:, 2]
        self.frame = projection.axes @ rotation
        axle = projection.poses.axis(body)
        # A turn about the frame's own axis is a step of its own, with its own period.
        self.spins = axle is not None and parallel(axle, self.axis) != 0
        self.carrier = projection.poses.base(body) if self.spins else body
        self.swing = projection.poses.orientation(self.carrier)
        self.times = projection.turning_times(self.carrier)
        axes = self._frames(self.times)[:, :, 2]
        self.tumbles = bool(np.ptp(axes, axis=0).max() > 1e-6)
        self.cosines, self.sines = axes[:, 2], self._sine(self.times)

    @cached_property
    def outer(self) -> list[TransformStep]:
        # The squash undoes the scale across the axis, so its error counts relative to its size.
        share = TOLERANCE / self.extent
        return [
            *self.projection.carry(self.body, self.origin),
            self._step("rotate", "{}", self.heading, angle_tolerance(self.extent)),
            self._step("scale", "1 {}", self._sine, share * _LEAST, share),
        ]

    @cached_property
    def squash(self) -> TransformStep:
        share = TOLERANCE / self.reach if self.tumbles else 1e-4
        return self._step("scale", "1 {}", self.flatness, share, share)

    @cached_property
    def turning(self) -> list[TransformStep]:
        return self._turning(1)

    @cached_property
    def unturning(self) -> list[TransformStep]:
        return self._turning(-1)[::-1]

    def shown_while(self, content: str, function: Callable[[Array], Array]) -> str:
        """Return `content`, displayed only while a function of c is positive."""
        return self.projection.timeline.while_positive(content, self.times, function(self.cosines))

    def flatness(self, times: Array) -> Array:
        """Return c / s, the factor of the inner squash."""
        cosine = self._frames(times)[:, 2, 2]
        cosine = np.where(self.tumbles | (np.abs(cosine) > _LEAST), cosine, _LEAST)
        return np.asarray(cosine / self._sine(times))

    def heading(self, times: Array) -> Array:
        return self._unwrapped(_headings, times)

    def twists(self, times: Array) -> Points:
        """Return the whole twist, any spin included, as unit complex numbers."""
        return _twists(self.projection.rigid_motions(self.body, times)[0] @ self.frame)

    def _turning(self, sense: float) -> list[TransformStep]:
        def twist(times: Array) -> Array:
            return sense * self._unwrapped(_twists, times)

        steps = [self._step("rotate", "{}", twist, angle_tolerance(self.reach))]
        if self.spins:
            steps.append(self.projection.spin(self.body, sense * self.axis, self.reach))
        return steps

    def _step(
        self, kind: str, form: str, value: Callable[[Array], Array], *errors: float
    ) -> TransformStep:
        sample = with_rates(lambda times: value(times)[None], 0, self.times[-1])
        signal = Signal(sample, self.swing.still, False, self.swing.period)
        return self.projection.timeline.transform(kind, form, signal, *errors)

    def _frames(self, times: Array) -> Array:
        """Return the frame's axes in the picture at each time, leaving out any spin."""
        return np.asarray(self.projection.rigid_motions(self.carrier, times)[0] @ self.frame)

    def _sine(self, times: Array) -> Array:
        return np.asarray(np.maximum(np.hypot(*self._frames(times)[:, :2, 2].T), _LEAST))

    def _unwrapped(self, phasor: Callable[[Array], Points], times: Array) -> Array:
        """A phasor's angle in degrees, without jumps."""
        known, asked = np.split(
            phasor(self._frames(np.append(self.times, times))), [len(self.times)]
        )
        guide = np.interp(times, self.times, np.unwrap(np.angle(known)))
        return np.asarray(np.degrees(guide + np.angle(asked * np.exp(-1j * guide))))


def _headings(frames: Array) -> Points:
    heading = frames[:, 1, 2] - 1j * frames[:, 0, 2]
    return np.asarray(np.exp(1j * np.angle(heading) * (np.abs(heading) > 1e-9)))


def _twists(frames: Array) -> Points:
    across = _headings(frames).conj()
    x, y = ((complex_of(frames[:, :, axis]) * across).real for axis in (0, 1))
    return np.asarray(x - 1j * y)
