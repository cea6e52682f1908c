"""Whether a scene holds work of the user's. If so, Molen leaves its frame range and view alone."""

from __future__ import annotations

from typing import Any

import bpy

from ..animation import fcurves
from ..data import storage

# On a scene: the last frame, as Molen set it by itself.
OWN_END = "molen_frame_end"
_FACTORY_END = 250
_FACTORY_OBJECTS = {"Cube": "MESH", "Camera": "CAMERA", "Light": "LIGHT"}
# Modifiers that may change with time though nothing is keyed.
_TIMED = {
    *("BUILD", "CLOTH", "DYNAMIC_PAINT", "FLUID", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "NODES"),
    *("PARTICLE_SYSTEM", "SOFT_BODY", "WAVE"),
}


def has_own_range(scene: bpy.types.Scene) -> bool:
    """Whether the user has set the frame range, by hand or by one of Molen's buttons."""
    usual = 1, scene.get(OWN_END, _FACTORY_END), 1, False
    return (scene.frame_start, scene.frame_end, scene.frame_step, scene.use_preview_range) != usual


def has_own_animation(scene: Any) -> bool:
    """Whether the user has animated anything.

    That means keys anywhere in the file, or drivers, simulations, markers or strips in this scene.
    """
    editor = scene.sequence_editor
    strips = editor and (editor.sequences if bpy.app.version < (4, 4) else editor.strips)
    if strips or scene.timeline_markers or scene.rigidbody_world or bpy.data.movieclips:
        return True
    curves = (c for action in bpy.data.actions if action.users for c in fcurves.all_fcurves(action))
    return not all(map(fcurves.is_baked, curves)) or any(map(_moves_unkeyed, scene.objects))


def _moves_unkeyed(item: Any) -> bool:
    if item.type in ("GPENCIL", "GREASEPENCIL", "VOLUME"):
        return True
    if item.animation_data and item.animation_data.drivers:
        return True
    return any(
        each.type in _TIMED and not each.name.startswith("Molen ") for each in item.modifiers
    )


def has_own_objects(scene: bpy.types.Scene) -> bool:
    """Whether there is more than Molen's objects, and the cube, camera and light of a new file."""
    return not all(map(_is_given, scene.objects))


def _is_given(item: Any) -> bool:
    """Whether an object is Molen's, or one of the three in Blender's default scene."""
    if any(storage.has(item, key) for key in (storage.NAME, storage.RECORD, "molen_studio")):
        return True
    if _FACTORY_OBJECTS.get(item.name) != item.type or item.animation_data or item.parent:
        return False
    return item.type != "MESH" or (len(item.data.vertices) == 8 and not item.modifiers)
