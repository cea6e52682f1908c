"""Letting the user tilt a part's axle, so that the part spins about it instead of wobbling.

Blender applies the delta rotation outside the user's. With Molen's tilt T, its spin S and the
user's rotation U, that gives T S U. Three constraints turn this into T U S: they undo T S, put T
back, and apply S last. A turn about Z alone commutes with S, so only a tilted part has them.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..data import storage
from . import fcurves
from .deltas import EULER, REST

_UNDO, _AXLE, _SPIN = NAMES = "Molen unspin", "Molen axle", "Molen spin"
_PATHS = {name: f'constraints["{name}"].to_min_z_rot' for name in (_UNDO, _SPIN)}


def is_tilted(item: Any) -> bool:
    """Whether the user has set, keyed or driven a rotation about X or Y."""
    if item.rotation_mode in ("QUATERNION", "AXIS_ANGLE"):
        return False
    if item.rotation_euler.x or item.rotation_euler.y:
        return True
    if (data := item.animation_data) is None:
        return False
    if any(data.drivers.find(EULER, index=axis) for axis in (0, 1)):
        return True
    users = data, *(strip for track in data.nla_tracks for strip in track.strips)
    held = (curves for curves in map(fcurves.strip_fcurves, users) if len(curves))
    found = filter(None, (curves.find(EULER, index=axis) for curves in held for axis in (0, 1)))
    return any(curve.modifiers or any(key.co.y for key in curve.keyframe_points) for curve in found)


def renew(item: Any) -> None:
    """Remove a part's constraints, and add them for its present pose and keys if it is tilted."""
    for constraint in [each for each in item.constraints if each.name in NAMES]:
        item.constraints.remove(constraint)
    curves = fcurves.fcurves_of(item)
    if item.animation_data and (item.animation_data.nla_tracks or _has_copy(curves)):
        fcurves.clear(item, _PATHS.values())
    if is_tilted(item):
        _constrain(item)


def _has_copy(curves: Any) -> bool:
    return bool(len(curves) and curves.find(_PATHS[_SPIN]))


def notice(items: Iterable[Any]) -> None:
    """Constrain those of these objects that are parts, and have been tilted since their build.

    This makes no new data-block, so it is safe between two undo steps.
    """
    for item in items:
        if (
            REST in item
            and storage.NAME in item
            and _SPIN not in item.constraints
            and item.is_editable
            and is_tilted(item)
        ):
            action = item.animation_data and item.animation_data.action
            if not action or action.is_editable:
                _constrain(item)


def _constrain(item: Any) -> None:
    root, curves = storage.root_of(item), fcurves.fcurves_of(item)
    x, y, z = item.delta_rotation_euler
    spin = curves.find(f"delta_{EULER}", index=2) if len(curves) else None
    if root is None or not (z or spin) or ((x or y) and item.rotation_mode != "ZYX"):
        return
    steps = (
        (_UNDO, "BEFORE", "XYZ", (-x, -y, -z)),
        (_AXLE, "BEFORE", "ZYX", (x, y, 0)),
        (_SPIN, "AFTER", "XYZ", (0, 0, z)),
    )
    for index, (name, mix, order, angles) in enumerate(steps):
        # With an empty source range, a Transformation gives its minimum, whatever the target does.
        constraint = item.constraints.get(name) or item.constraints.new("TRANSFORM")
        constraint.name, constraint.target, constraint.show_expanded = name, root, False
        constraint.owner_space, constraint.map_to = "LOCAL", "ROTATION"
        constraint.mix_mode_rot, constraint.to_euler_order = mix, order
        constraint.to_min_x_rot, constraint.to_min_y_rot, constraint.to_min_z_rot = angles
        item.constraints.move(item.constraints.find(name), index)  # ahead of the user's own
    if spin is not None:
        fcurves.copy_to(item, spin, _PATHS[_UNDO], sign=-1)
        fcurves.copy_to(item, spin, _PATHS[_SPIN])
