"""Sharing an object's transform between Molen and the user.

Molen poses and animates a part by its delta transform, and leaves Location, Rotation and Scale to
the user. Blender combines the two: the user's location is added in the parent's space, and the
user's rotation and scale act in the part's own frame.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Quaternion

from ...geometry.arrays import Array
from . import fcurves
from .channels import ChannelKeys

LOCATION, EULER, QUATERNION = "location", "rotation_euler", "rotation_quaternion"
DELTAS = {f"delta_{path}": path for path in (LOCATION, EULER, QUATERNION)}
# On each object that Molen made: the values that it last gave the delta channels.
REST = "molen_rest"


def note_rest(item: bpy.types.Object) -> None:
    """Store the object's present delta transform on it, as its rest pose."""
    item[REST] = {path: getattr(item, path)[:] for path in DELTAS}


def rotation_path(mode: str) -> str:
    """Return the name of the property that holds the rotation in this rotation mode."""
    return {"QUATERNION": QUATERNION, "AXIS_ANGLE": "rotation_axis_angle"}.get(mode, EULER)


def vacate_deltas(item: bpy.types.Object) -> None:
    """Remove the baked curves, and move the user's delta keys to Location and Rotation."""
    fcurves.clear(item, DELTAS)
    if any(curve.data_path in DELTAS for curve in fcurves.fcurves_of(item)):
        stored: Any = item.get(REST)
        for delta, path in DELTAS.items():
            rest = stored.get(delta) if hasattr(stored, "get") else None
            rebase(item, fcurves.fcurves_of(item), delta, path, rest or neutral(path))


def neutral(path: str) -> tuple[float, ...]:
    return (1, 0, 0, 0) if path == QUATERNION else (0, 0, 0)


def rebase(item: Any, curves: Any, source: str, target: str, rest: Sequence[float]) -> None:
    """Turn the user's curves of `source`, which include the pose `rest`, into offsets from it.

    The offsets go on the property `target`. They are added to any curves there, except for a
    quaternion.
    """
    found = [c for c in curves if c.data_path == source and c.array_index < len(rest)]
    if target == QUATERNION and found:
        _premultiply(found, Quaternion(rest).inverted(), getattr(item, source)[:])
    for curve in found:
        if target != QUATERNION:
            shift(curve, -rest[curve.array_index])
        other = curves.find(target, index=curve.array_index) if target != source else None
        if other is not None and target != QUATERNION:
            frames = _frames_of([curve, other])
            total = [curve.evaluate(frame) + other.evaluate(frame) for frame in frames]
            set_keys(other, frames, np.array(total))
            curves.remove(curve)
        elif other is None:
            curve.data_path = target


def shift(curve: Any, amount: float) -> None:
    """Add `amount` to the value of every key and handle of a curve."""
    for key in curve.keyframe_points:
        for point in (key.co, key.handle_left, key.handle_right):
            point.y += amount


def _premultiply(curves: list[Any], factor: Quaternion, steady: Sequence[float]) -> None:
    frames = sorted({key.co.x for curve in curves for key in curve.keyframe_points})
    rows = np.array([(factor @ Quaternion(q))[:] for q in sampled(curves, frames, steady)])
    for curve in curves if frames else ():
        set_keys(curve, frames, rows[:, curve.array_index])


def set_keys(curve: Any, frames: Sequence[float], values: Array) -> None:
    """Replace a curve's keys with ordinary Bezier keys."""
    points = curve.keyframe_points
    points.clear()
    points.add(len(frames))
    points.foreach_set("co", np.column_stack([frames, values]).astype("f4").ravel())
    curve.update()


def _frames_of(curves: list[Any]) -> list[float]:
    """Return every whole frame from the curves' first key to their last."""
    keyed = [key.co.x for curve in curves for key in curve.keyframe_points] or [1]
    return list(range(math.floor(min(keyed)), math.ceil(max(keyed)) + 1))


def sampled(curves: list[Any], frames: Sequence[float], steady: Sequence[float]) -> Array:
    """Evaluate curves as (frames, channels). A channel with no curve has its `steady` value."""
    values = np.tile(np.array(steady, dtype=float), (len(frames), 1))
    for curve in curves:
        values[:, curve.array_index] = [curve.evaluate(frame) for frame in frames]
    return values


def set_rotation_mode(item: Any, mode: str) -> None:
    """Change to ZYX Euler or to quaternion rotation, and keep the user's animation working.

    Keys of the former mode stay, with no effect. They are converted to the new mode, unless it has
    keys already.
    """
    before = item.rotation_mode
    if before == mode:
        return
    old, new, curves = rotation_path(before), rotation_path(mode), fcurves.fcurves_of(item)
    keyed = [curve for curve in curves if curve.data_path == old]
    steady = getattr(item, old)[:]
    item.rotation_mode = mode
    if not keyed or any(curve.data_path == new for curve in curves):
        return
    frames, rows = _frames_of(keyed), list[Any]()
    for value in sampled(keyed, frames, steady).tolist():
        if old == EULER:
            turn = Euler(value, before).to_quaternion()
        else:
            turn = Quaternion(value) if old == QUATERNION else Quaternion(value[1:], value[0])
        if new == EULER:
            rows.append(turn.normalized().to_euler("ZYX", *rows[-1:]))
        else:
            if rows and turn.dot(rows[-1]) < 0:
                turn.negate()
            rows.append(turn)
    keys = ChannelKeys(np.array(frames, dtype=float), np.array([row[:] for row in rows]).T)
    fcurves.write(item, new, keys, baked=False)
