"""Projects a mechanism into the picture, and makes the transforms that move things in it.

X runs to the right, Y down and Z away from the eye. The drawing has a fixed size near the origin,
whatever the mechanism's size and place, because browsers transform in single precision.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...embodiment.build import Embodiment
from ...geometry.arrays import Array, norm, parallel, vector
from ...geometry.piece import Piece, Slab
from ...solver.trajectory.poses import Signal
from .markup import Definitions, element, numbers
from .palette import colors_of
from .paths import outline_data
from .timeline import TOLERANCE, Timeline, TransformStep, common_period, many_beats
from .view import face_on, view_from
from .viewpoint import keeps_plane, three_quarters

MARGIN = 36
_HEADER, _FOOTER = 28, 26
_LONGEST, _NARROWEST = 728, 360

_GOLDEN = (5**0.5 - 1) / 2
_COMPASS = np.exp(2j * np.pi * np.arange(24) / 24)


def mapped(signal: Signal, matrix: Array, shift: Array | float = 0.0) -> Signal:
    """The signal `matrix @ signal + shift`."""

    def sample(times: Array) -> tuple[Array, Array]:
        values, rates = signal.sample(times)
        return matrix @ values + np.reshape(shift, (-1, 1)), matrix @ rates

    return replace(signal, sample=sample)


def signals_of(embodiment: Embodiment) -> list[Signal]:
    """Return the signals of all that moves, except belts."""
    poses = embodiment.poses
    found = [trace.path for trace in embodiment.traces]
    found += [poses.point(piece.body, piece.origin) for piece in embodiment.pieces]
    for body in {piece.body for piece in embodiment.pieces}:
        if poses.axis(body) is None:
            found.append(poses.orientation(body))
        else:
            found += [poses.turn(body), poses.orientation(poses.base(body))]
    return [signal for signal in found if not signal.still]


class Projection:
    """One picture's view, scale, colours, timeline and shared definitions.

    `view` is (azimuth, elevation). If None, a planar mechanism is seen face-on, and any other from
    its best three-quarter view.
    """

    def __init__(
        self, embodiment: Embodiment, view: tuple[float, float] | None, timeline: Timeline
    ) -> None:
        self.embodiment, self.poses, self.timeline = embodiment, embodiment.poses, timeline
        self.pieces = [piece for piece in embodiment.pieces if piece.slabs or piece.band]
        self.definitions = Definitions()
        self._carried: dict[tuple[str, tuple[float, ...]], list[TransformStep]] = {}
        self._outlines: dict[Slab, str] = {}
        self._turning_times: dict[str, Array] = {}

        changes: dict[str, list[Signal]] = {}
        for piece in self.pieces:
            if piece.body not in changes:
                pose = (
                    self.poses.point(piece.body, piece.origin),
                    self.poses.orientation(piece.body),
                )
                changes[piece.body] = [signal for signal in pose if not signal.still]
        self.moving = {body for body, signals in changes.items() if signals}
        self.periods = {body: common_period(s.period for s in changes[body]) for body in changes}
        self.colors = colors_of(self.pieces, self.moving)

        samples = {body: self.poses.matrices(body, self._spread(changes[body])) for body in changes}
        cloud = np.concatenate(
            [_swept(piece, samples[piece.body]) for piece in self.pieces]
            + [trace.path.sample(self._spread([trace.path]))[0].T for trace in embodiment.traces]
            or [np.zeros((1, 3))]
        )
        size = norm(np.ptp(cloud, axis=0)) or 1.0

        def planar(normal: Array) -> bool:
            return all(keeps_plane(each, normal, size, cloud[0]) for each in samples.values())

        up = self.poses.assembly.design.up
        if view is not None:
            self.axes = view_from(*view, up)
        elif planar(normal := self._main_axis()):
            self.axes = face_on(normal, up)
        else:
            self.axes = three_quarters(self.pieces, samples, size, up)
        self.face_on = planar(self.axes[2])
        self.flat = self.face_on and all(
            parallel(piece.rotation[:, 2], self.axes[2]) for piece in self.pieces
        )

        seen = cloud @ self.axes.T
        low, high = seen.min(axis=0), seen.max(axis=0)
        self.scale = float(_LONGEST / ((high - low)[:2].max() or size))
        across, down = (high - low)[:2] * self.scale
        self.width = round(max(across, _NARROWEST)) + 2 * MARGIN
        top = MARGIN + (_HEADER if self.poses.assembly.design.name else 0)
        self.height = top + round(down) + MARGIN + _FOOTER
        middle = vector([self.width / 2, top + down / 2, 0])
        self._shift = middle - self.scale * (low + high) / 2

    def placed(self, points: Array) -> Array:
        """Points of the mechanism, (..., 3), in the picture."""
        return np.asarray(self.scale * points @ self.axes.T + self._shift)

    def projected(self, path: Signal, lift: Array | None = None) -> Signal:
        """A moving point's X and Y in the picture."""
        shift = self._shift if lift is None else self.placed(lift)
        return mapped(path, self.scale * self.axes[:2], shift[:2])

    def rigid_motions(self, body: str, times: Array) -> tuple[Array, Array]:
        """The rotations and shifts that take a body from its assembled pose in the picture."""
        matrices = self.poses.matrices(body, times)
        turned = self.axes @ matrices[:, :3, :3] @ self.axes.T
        return turned, self.placed(matrices[:, :3, 3]) - turned @ self._shift

    def follow(self, path: Signal) -> list[TransformStep]:
        """The steps that carry the origin along a projected path."""
        return [
            self.timeline.transform("translate", form, mapped(path, row[None]), TOLERANCE)
            for form, row in zip(("{}", "0 {}"), np.eye(2), strict=True)
        ]

    def carry(self, body: str, at: Array) -> list[TransformStep]:
        """The steps that keep the origin on a point of a body."""
        if (key := (body, tuple(at))) not in self._carried:
            path = self.projected(self.poses.point(body, at))
            self._carried[key] = self._swung(body, at, path) or self.follow(path)
        return self._carried[key]

    def _swung(self, body: str, at: Array, path: Signal) -> list[TransformStep]:
        """Like `carry`, but as a rotation about a fixed axle and back; empty if that does not suit.

        This is for the tip of a clock's hand: its path would store every tick, and its rotation
        only one.
        """
        axis, own = self.poses.axis(body), (each for each in self.pieces if each.body == body)
        if not many_beats(path) or axis is None or not parallel(axis, self.axes[2]):
            return []
        pivot = next((p.origin for p in own if self.poses.point(body, p.origin).still), None)
        if pivot is None or not self.timeline.accumulates(self.poses.turn(body)):
            return []
        center, arm = self.placed(pivot)[:2], self.scale * self.axes[:2] @ (at - pivot)
        there, back = (self.spin(body, way * self.axes[2], norm(arm)) for way in (1, -1))
        first, second = (TransformStep(f"translate({numbers(shift)})") for shift in (center, arm))
        return [first, there, second, back]

    def turning_times(self, body: str) -> Array:
        """Return times that cover the shown part of a body's rotation, about two degrees apart."""
        if body not in self._turning_times:
            turn, times = self.poses.orientation(body), np.zeros(1)
            if not turn.still:
                times = self.timeline.keys(turn.sample, turn.period, 1e-3, "linear").times
                times = np.interp(np.arange(5 * len(times) - 4) / 5, np.arange(len(times)), times)
            self._turning_times[body] = times
        return self._turning_times[body]

    def spin(self, body: str, about: Array, reach: float) -> TransformStep:
        """Return a body's rotation about its axis, precise enough for a shape of radius `reach`."""
        axis = self.poses.axis(body)
        if axis is None:
            return TransformStep("")
        degrees = mapped(
            self.poses.turn(body), vector([[math.degrees(round(float(axis @ about)))]])
        )
        return self.timeline.transform("rotate", "{}", degrees, angle_tolerance(reach))

    def outline(self, slab: Slab) -> str:
        """The reference to a slab's outline, in its own plane."""
        if slab not in self._outlines:
            path = element("path", d=outline_data(slab.loops, self.scale))
            self._outlines[slab] = self.definitions.add(path)
        return self._outlines[slab]

    def pivot(self, piece: Piece) -> Array:
        """The point of a piece's body whose motion is likely to be simplest."""
        fellows = [each for each in self.pieces if each.body == piece.body]
        for each in (piece, *fellows):
            if self.poses.point(each.body, each.origin).still:
                return each.origin
        return next((each for each in fellows if each.name == piece.body), piece).origin

    def _spread(self, signals: list[Signal]) -> Array:
        """Return sample times over the shown part of some signals, aliasing with no period."""
        if not signals:
            return np.zeros(1)
        periods = [signal.period for signal in signals]
        span = self.timeline.span(common_period(periods))
        if self.timeline.loops:
            span = max(span, *filter(None, periods), 0)
        marks = self.poses.marks(span)
        return np.append(
            np.arange(400) * _GOLDEN % 1 * span, [*marks[:: len(marks) // 400 + 1], span]
        )

    def _main_axis(self) -> Array:
        for piece in self.pieces:
            axis = self.poses.axis(piece.body)
            if axis is not None and not self.poses.turn(piece.body).still:
                return axis
        parts = [piece for piece in self.pieces if piece.role in ("link", "gear", "pulley")]
        return parts[0].rotation[:, 2] if parts else vector([0, 0, 1])


def angle_tolerance(reach: float) -> float:
    """Return the angle, in degrees, that moves a point at radius `reach` by the tolerance."""
    return math.degrees(TOLERANCE / max(reach, 50))


def corners_of(piece: Piece) -> Array:
    """Return points (n, 3) whose hull nearly encloses a piece, in the assembled pose."""
    layers = [
        (np.concatenate([loop.whole() for loop in slab.loops]), slab.bottom, slab.top)
        for slab in piece.slabs
    ]
    if piece.band is not None:
        layers.append((piece.band.path, -piece.band.width / 2, piece.band.width / 2))
    found = []
    for points, bottom, top in layers:
        outmost = points[np.unique((points @ [_COMPASS.real, _COMPASS.imag]).argmax(axis=0))]
        found += [np.column_stack([outmost, np.full(len(outmost), z)]) for z in (bottom, top)]
    return np.asarray(np.concatenate(found) @ piece.rotation.T + piece.origin)


def _swept(piece: Piece, matrices: Array) -> Array:
    turned = corners_of(piece) @ matrices[:, :3, :3].transpose(0, 2, 1)
    return np.asarray(turned + matrices[:, None, :3, 3]).reshape(-1, 3)
