"""Posing a piece's object, and baking the motion of its rigid body onto it as keyframes.

`motion_of` and `travel_of` compute the keys, and touch no Blender data. `pose` and `bake` write.
"""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...analysis.seamless_loop import SLIP
from ...export.keyframes import TooManyKeys
from ...geometry.arrays import Array, parallel
from ...geometry.piece import Piece
from ...model.errors import InputError
from ...model.keys import GROUND
from ...solver.trajectory.poses import PoseSampler, Signal
from ..animation import deltas, fcurves
from ..animation.channels import ChannelKeys, channel_keys_of, mapped
from ..data.timing import Timing
from .attaching import blur_at_least
from .belts import spacing_of

# A fifth of the 0.005 degrees promised on a frame. The rest is left for float32 and for drift.
ANGLE_TOLERANCE = math.radians(0.001)
PLACE_TOLERANCE = 5e-6  # of the mechanism's size
# Cycles blurs the short way between poses that it takes while the shutter is open: 2^n steps.
_BLUR_STEP, _MOST_BLUR = math.radians(45), 7


class BakedMotion(NamedTuple):
    """The keys that make an object follow its piece's body."""

    place: ChannelKeys  # x, y, z in metres
    turn: ChannelKeys  # one angle about the piece's Z, or else a quaternion

    @property
    def pace(self) -> float:
        """The top angular speed in radians a frame, for motion blur.

        It is the greater of the object's own spin and the speed of its origin, taken as moving on a
        circle as wide as its path.
        """
        turning = self.turn.speed * (1 if len(self.turn.values) == 1 else 2)
        radius = float(np.ptp(self.place.values, axis=1).max()) / 2
        return max(turning, self.place.speed / radius if self.place.moves.any() and radius else 0)


def motion_of(piece: Piece, poses: PoseSampler, timing: Timing | float) -> BakedMotion:
    """Return the keys of a piece's position and rotation.

    The rotation is one angle if the piece turns about its own Z in a fixed direction, and else a
    quaternion.
    """
    body, metres = piece.body, poses.assembly.design.metres
    size = (poses.assembly.size or 1.0) * metres
    point = mapped(poses.point(body, piece.origin), metres * np.eye(3))
    place = _keys(piece, point, poses, timing, PLACE_TOLERANCE * size)

    axis = poses.axis(body) if poses.base(body) == GROUND else None
    if axis is not None and (sense := parallel(axis, piece.rotation[:, 2])):
        # An angle that counts its turns is what an animator can read, and drive things with.
        angle = mapped(poses.turn(body), sense * np.eye(1), _euler(piece.rotation)[2])
        return BakedMotion(place, _keys(piece, angle, poses, timing, ANGLE_TOLERANCE, math.tau))
    # A quaternion holds half the angle, and all its parts may err at once.
    quaternion = mapped(poses.orientation(body), _times(piece.rotation))
    return BakedMotion(place, _keys(piece, quaternion, poses, timing, ANGLE_TOLERANCE / 3))


def travel_of(belt: Piece, poses: PoseSampler, timing: Timing | float) -> ChannelKeys:
    """Return the keys of the distance that a belt has run, in metres."""
    assert belt.band is not None
    metres = poses.assembly.design.metres
    travel = mapped(poses.belt_travel(belt.name), metres * np.eye(1))
    length, timing = belt.band.length * metres, Timing.of(timing)
    if timing.loop and not belt.band.repeats:
        # A flat belt's marks do not repeat with its pulleys, so let it slip to close the loop.
        ends = travel.sample(np.array([0, timing.loop / timing.fps]))[0][0]
        steps = abs(ends[1] - ends[0]) / (spacing_of(belt) * metres)
        if steps > 0.5 and abs(round(steps) / steps - 1) <= SLIP:
            travel = mapped(travel, round(steps) / steps * np.eye(1))
    return _keys(belt, travel, poses, timing, PLACE_TOLERANCE * length, length)


def pose(item: bpy.types.Object, piece: Piece, parent: Piece | None, metres: float) -> None:
    """Remove an object's baked motion, and put it at its piece, relative to the `parent` piece."""
    origin, rotation = piece.origin, piece.rotation
    if parent is not None:
        origin = parent.rotation.T @ (origin - parent.origin)
        rotation = parent.rotation.T @ rotation
    deltas.vacate_deltas(item)
    if item.rotation_mode == "AXIS_ANGLE":  # Blender has no delta for it
        deltas.set_rotation_mode(item, "QUATERNION")
    stand(item, origin * metres, rotation)


def stand(item: bpy.types.Object, origin: Array, rotation: Array) -> None:
    """Set the delta transform: a place in metres and a 3 x 3 rotation, in the parent's space."""
    item.delta_location = origin.tolist()
    mode: Any = item.rotation_mode
    if mode == "QUATERNION":
        item.delta_rotation_quaternion = Matrix(rotation.tolist()).to_quaternion()
    elif mode == "ZYX":
        item.delta_rotation_euler = _euler(rotation)
    else:
        item.delta_rotation_euler = Matrix(rotation.tolist()).to_euler(mode)
    deltas.note_rest(item)


def bake(item: bpy.types.Object, piece: Piece, motion: BakedMotion) -> None:
    """Write a piece's motion as F-curves on its object, which `pose` has already placed."""
    item.delta_location = motion.place.values[:, 0].tolist()
    fcurves.write(item, "delta_location", motion.place)
    if len(motion.turn.values) == 1:
        tilt = _euler(piece.rotation)[:2]
        if item.rotation_mode == "QUATERNION" or any(tilt):  # untilted, any Euler order will do
            deltas.set_rotation_mode(item, "ZYX")
        item.delta_rotation_euler = (*tilt, motion.turn.values[0, 0])
        fcurves.write(item, "delta_rotation_euler", motion.turn, first=2)
    else:
        deltas.set_rotation_mode(item, "QUATERNION")
        item.delta_rotation_quaternion = motion.turn.values[:, 0].tolist()
        fcurves.write(item, "delta_rotation_quaternion", motion.turn)
    deltas.note_rest(item)


def blur(item: bpy.types.Object, motion: BakedMotion) -> None:
    """Give an object and its descendants the Cycles motion steps that its speed needs."""
    steps = math.ceil(math.log2(max(motion.pace / _BLUR_STEP, 1)))
    if steps > 1:
        blur_at_least(item, min(steps, _MOST_BLUR))


def _keys(
    piece: Piece,
    signal: Signal,
    poses: PoseSampler,
    timing: Timing | float,
    tolerance: float,
    whole: float | None = None,
) -> ChannelKeys:
    """Return a signal's keys for the run, or for the scene's longer range if the motion repeats."""
    timing, endless = Timing.of(timing), poses.period is not None
    if not endless:
        signal = replace(signal, period=None)  # so that it stops with the other parts
    if endless and (shown := timing.frames / timing.fps) > poses.duration:
        with suppress(TooManyKeys):
            return channel_keys_of(signal, shown, timing, tolerance, whole)
    try:
        return channel_keys_of(signal, poses.duration, timing, tolerance, whole, endless)
    except TooManyKeys:
        raise InputError(
            f"{piece.name!r} moves too much in {poses.duration:g} s to be baked; "
            "choose a shorter duration",
            [piece.name],
        ) from None


def _euler(rotation: Array) -> tuple[float, float, float]:
    """Return a, b, c with rotation = Rx(a) Ry(b) Rz(c): a and b tilt the axle, c is the spin."""
    x, y, z = rotation[:, 2]
    across = math.hypot(y, z)
    a = math.atan2(-y, z) if across > 1e-9 else 0.0
    # The tilt takes Y to (0, cos a, sin a), whatever b is, so c is well defined along X too.
    sine, cosine, _ = np.array([0, math.cos(a), math.sin(a)]) @ rotation
    return a + 0.0, math.atan2(x, across), math.atan2(sine, cosine)


def _times(rotation: Array) -> Array:
    """Return the matrix that multiplies a quaternion, on the right, by that of `rotation`."""
    w, x, y, z = Matrix(rotation.tolist()).to_quaternion()[:]
    return np.array([[w, -x, -y, -z], [x, w, z, -y], [y, -z, w, x], [z, y, -x, w]])
