"""Letting the user tilt a part's axle, so that the part spins about it instead of wobbling.

Blender applies the delta rotation outside the user's. With Molen's tilt T, its spin S and the
user's rotation U, that gives T S U. A tilted part is given T S0 U S0^-1 S instead, where S0 is its
spin when it was first tilted, so that its pose at that moment stays as the user made it.

A driver holds the delta rotation at T S0, which keeps Blender's Rotate tool true, and constraints
add the rest. If a driver of the user's reads the delta rotation, that must go on turning, so two
more constraints take the holding driver's place. A turn about Z alone needs none of this.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from ..data import storage
from . import fcurves
from .deltas import EULER, REST

# On a tilted part: S0, in radians.
REFERENCE = "molen_tilted_at"
_UNDO, _AXLE, _BACK, _SPIN = NAMES = "Molen undo", "Molen axle", "Molen back", "Molen spin"
_DELTA = f"delta_{EULER}"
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
    if REFERENCE in item:
        _release(item)
    data, curves = item.animation_data, fcurves.fcurves_of(item)
    if data and (data.nla_tracks or (len(curves) and curves.find(_PATHS[_SPIN]))):
        fcurves.clear(item, _PATHS.values())
    if is_tilted(item):
        _constrain(item)
    elif REFERENCE in item:
        del item[REFERENCE]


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


def _holding(angle: float) -> str:
    """Return the holding driver's expression, which Blender evaluates without Python."""
    return f"{angle:.9f}"


def _spin_driver(item: Any) -> Any:
    return item.animation_data and item.animation_data.drivers.find(_DELTA, index=2)


def _release(item: Any) -> None:
    for constraint in [each for each in item.constraints if each.name in NAMES]:
        item.constraints.remove(constraint)
    if (curve := _spin_driver(item)) and curve.driver.expression == _holding(item[REFERENCE]):
        item.driver_remove(_DELTA, 2)


def _is_read(item: Any) -> bool:
    """Whether any driver in the file reads the object's delta rotation."""
    targets = (variable.targets[0] for variable in fcurves.driver_variables())
    return any(target.id == item and target.data_path.startswith(_DELTA) for target in targets)


def _constrain(item: Any) -> None:
    root, curves = storage.root_of(item), fcurves.fcurves_of(item)
    x, y, z = item.delta_rotation_euler
    spin = curves.find(_DELTA, index=2) if len(curves) else None
    if root is None or not (spin or REFERENCE in item):
        return
    if (x or y) and item.rotation_mode != "ZYX":  # the next build sets that mode
        return
    if REFERENCE not in item:
        item[REFERENCE] = math.remainder(z, math.tau)
    _release(item)
    if _spin_driver(item):  # the user has taken the spin over
        return
    reference, is_read = item[REFERENCE], _is_read(item)
    steps = [(_BACK, "AFTER", "XYZ", (0, 0, -reference)), (_SPIN, "AFTER", "XYZ", (0, 0, z))]
    if is_read:
        steps += [(_UNDO, "BEFORE", "XYZ", (-x, -y, -z))]
        steps += [(_AXLE, "BEFORE", "ZYX", (x, y, reference))]
    else:
        item.driver_add(_DELTA, 2).driver.expression = _holding(reference)
    for index, (name, mix, order, angles) in enumerate(steps):
        # With an empty source range, a Transformation gives its minimum, whatever the target does.
        constraint = item.constraints.new("TRANSFORM")
        constraint.name, constraint.target, constraint.show_expanded = name, root, False
        constraint.owner_space, constraint.map_to = "LOCAL", "ROTATION"
        constraint.mix_mode_rot, constraint.to_euler_order = mix, order
        constraint.to_min_x_rot, constraint.to_min_y_rot, constraint.to_min_z_rot = angles
        item.constraints.move(item.constraints.find(name), index)  # ahead of the user's own
        if spin is not None and name in _PATHS:
            fcurves.copy_to(item, spin, _PATHS[name], sign=-1 if name == _UNDO else 1)
