"""Detecting the user's changes to Molen's objects, so that a build does not discard them."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..animation import fcurves, tilting
from . import materials

# On each object that Molen made: the checksum of the geometry that Molen last gave it.
CHECKSUM = "molen_checksum"
# And `fingerprint_of` that mesh's vertices.
FINGERPRINT = "molen_fingerprint"
# On an object: the checksum of the user's geometry, which the user has asked to have replaced.
RELEASED = "molen_released"

# The attributes of a mesh that Molen makes: the field to read, its width and its type.
_MADE = {
    "position": ("vector", 3, np.float32),
    ".corner_vert": ("value", 1, np.int32),
    "UVMap": ("vector", 2, np.float32),
    "sharp_edge": ("value", 1, np.bool_),
}
# Those that Blender may add by itself, and which mean nothing while they are all zero.
_OPTIONAL = {
    "sharp_face": np.bool_,
    "material_index": np.int32,
    "uv_seam": np.bool_,
    ".uv_seam": np.bool_,  # before Blender 4.5
    ".sculpt_mask": np.float32,
}


def _values_of(attribute: Any, field: str, width: int, kind: Any) -> Any:
    values = np.empty(len(attribute.data) * width, dtype=kind)
    attribute.data.foreach_get(field, values)
    return values


def has_additions(item: Any) -> bool:
    """Whether an object's geometry holds data of a kind that Molen never makes."""
    data = item.data
    if data.library or data.shape_keys or data.animation_data or len(data.materials) > 1:
        return True
    if _has_own_properties(data):
        return True
    if item.type != "MESH":
        return False
    for attribute in data.attributes:
        name = attribute.name
        if name in _OPTIONAL:
            if _values_of(attribute, "value", 1, _OPTIONAL[name]).any():
                return True
        elif name not in _MADE and not name.startswith((".", "molen_")):
            return True
    return bool(item.vertex_groups or data.has_custom_normals or data.skin_vertices)


def checksum_of(data: Any) -> str:
    """Return a CRC of a mesh's vertices, faces, sharp edges and UVs, or of a curve's points."""
    if isinstance(data, bpy.types.Curve):
        curve: Any = data
        values = [x for spline in curve.splines for point in spline.points for x in point.co]
        values += [curve.bevel_depth, curve.extrude, len(curve.splines)]
        return f"{zlib.crc32(np.array(values, dtype=np.float32).tobytes()):x}"
    total = len(data.edges)
    for array in arrays_of(data):
        total = zlib.crc32(array, total)
    return f"{total:x}"


def fingerprint_of(positions: Any) -> list[float]:
    """Return the count of these flat coordinates, and two weighted sums of them.

    Unlike a checksum, it can be compared within rounding, as after a change of units.
    """
    weights = np.cos(np.arange(len(positions), dtype=np.float32)).astype(float)
    return [len(positions), float(positions @ weights), float(positions @ weights[::-1])]


def note_fingerprint(item: Any) -> None:
    if item.type == "MESH":
        item[FINGERPRINT] = fingerprint_of(next(arrays_of(item.data)))


def was_given(item: bpy.types.Object, positions: Any) -> bool:
    """Whether the mesh that Molen last gave the object had these vertices, within rounding."""
    stored: Any = item.get(FINGERPRINT)
    if not hasattr(stored, "to_list") or len(stored) != 3:
        return False
    slack = 1e-6 * np.abs(positions).max(initial=0)
    return np.allclose(stored.to_list(), fingerprint_of(positions), 0, slack)


def arrays_of(mesh: Any) -> Iterator[Any]:
    """Yield the values of each attribute that Molen makes; empty if missing or all zero."""
    for name, layout in _MADE.items():
        try:
            values = _values_of(mesh.attributes[name], *layout)
        except (KeyError, AttributeError, TypeError, RuntimeError):  # gone, or of another type
            values = np.empty(0)
        yield values if values.any() else values[:0]


def has_own_geometry(item: bpy.types.Object) -> bool:
    """Whether the user has changed or swapped the mesh or the curve that Molen gave the object."""
    if item.type not in ("MESH", "CURVE"):
        return item.data is not None
    checksum = checksum_of(item.data)
    if checksum == item.get(RELEASED):
        return False
    return checksum != item.get(CHECKSUM) or has_additions(item)


def carries_work(item: Any) -> bool:
    """Whether deleting the object would lose something that the user has done to it."""
    animation = item.animation_data
    if animation and (animation.drivers or animation.nla_tracks):
        return True
    if not all(map(fcurves.is_baked, fcurves.fcurves_of(item))):
        return True
    turn = item.rotation_quaternion if item.rotation_mode == "QUATERNION" else item.rotation_euler
    if Matrix.LocRotScale(item.location, turn, item.scale) != Matrix.Identity(4):
        return True
    if item.delta_scale[:] != (1, 1, 1):
        return True
    if any(each.name not in tilting.NAMES for each in item.constraints):
        return True
    if item.rigid_body or _has_own_properties(item):
        return True
    if any(not modifier.name.startswith("Molen ") for modifier in item.modifiers):
        return True
    if any(slot.link == "OBJECT" for slot in item.material_slots):
        return True
    chosen = item.active_material is not None and materials.given_to(item.data) is None
    return chosen or has_own_geometry(item)


def _has_own_properties(block: Any) -> bool:
    """Whether it has custom properties other than Molen's and those that add-ons register."""
    known = block.bl_rna.properties
    return any(not key.startswith(("molen", "_molen")) and key not in known for key in block.keys())  # noqa: SIM118
