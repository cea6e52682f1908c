"""Choosing where new mechanisms and parts go, and keeping them in view.

Points are converted here between Blender's world and a mechanism's own coordinates.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix, Vector
from numpy.typing import ArrayLike

from ...editing.documents import metres_of
from ...editing.linkage import Shown
from ...geometry.arrays import Array, norm, vector
from ...model.documents import Document
from .. import live
from ..build import occupancy
from ..data import preferences, storage
from ..data.timing import timing_of
from ..live import scheduler
from . import cursor

Root = bpy.types.Object
ROOM = 0.2  # metres: the width that a new mechanism is given, and shown with


def blank() -> Document:
    """Return the declaration of a new, empty mechanism."""
    return {"name": "Mechanism", "units": preferences.units()}


def to_world(root: Root, document: Document) -> Matrix:
    """Return the matrix from a mechanism's coordinates, in its own units, to the world."""
    matrix: Matrix = root.matrix_world @ Matrix.Scale(metres_of(document), 4)
    return matrix


def cursor_in(
    context: Any,
    root: Root | None,
    document: Document,
    point: ArrayLike = (0, 0, 0),
    normal: ArrayLike = (0, 0, 1),
) -> Array:
    """Return the point under the 3D cursor in a plane, in the mechanism's coordinates.

    With no root it is the origin, since a new mechanism starts at the cursor.
    """
    if root is None:
        return np.zeros(3)
    context.view_layer.update()
    at = cursor.on_plane(
        context, np.array(to_world(root, document), float), vector(point), vector(normal)
    )
    # The cursor's 32 bits are good for a micrometre, or less far from the origin.
    dust = max(1e-6, 1e-6 * norm(np.array(context.scene.cursor.location))) / metres_of(document)
    at = np.round(at, -math.ceil(math.log10(dust) - 1e-9))
    return cursor.dropped(at, vector(point), vector(normal))


def shown(context: Any, root: Root | None) -> Shown:
    """Wait for any pending solve, and return the mechanism as it stands on the current frame."""
    if root is None:
        return Shown()
    live.solved(root)
    live.settle()
    if (solved := live.solved(root)) is None:
        return Shown()
    timing = timing_of(context.scene, live.options_of(root))
    time, poses = timing.time_at(context.scene.frame_current_final), solved.embodiment.poses
    if timing.waits:
        time = max(time, 0.0)
    return Shown(
        poses, time % poses.period if poses.period else min(max(time, 0.0), poses.duration)
    )


def _corners(objects: Iterable[bpy.types.Object]) -> Array:
    solids: list[Any] = [item for item in objects if item.type == "MESH"]
    found = [item.matrix_world @ Vector(corner) for item in solids for corner in item.bound_box]
    return np.array(found).reshape(-1, 3)


def free_spot(context: Any) -> Vector:
    """Return the place for a new mechanism: the 3D cursor, or beside any that is there."""
    spot: Vector = context.scene.cursor.location.copy()
    spans = [
        np.vstack([_corners(root.children_recursive), np.array(root.matrix_world)[:3, 3]])
        for root in storage.roots_in(context.scene)
    ]
    for points in sorted(spans, key=lambda each: each[:, 0].max()):
        low, high = points.min(axis=0) - ROOM / 2, points.max(axis=0) + ROOM / 2
        if (low <= spot[:]).all() and (high >= spot[:]).all():
            spot.x = high[0] + ROOM / 4
    return spot


def start(context: Any, document: Document, spot: Vector) -> Root:
    """Create a mechanism at `spot`, and move the 3D cursor there, since new parts go under it."""
    root = live.create(context, document, look=False)
    root.location = context.scene.cursor.location = spot
    context.view_layer.update()
    return root


def _viewports(context: Any) -> list[Any]:
    areas = context.screen.areas if context.screen else ()
    return [area.spaces.active for area in areas if area.type == "VIEW_3D"]


def show_room(context: Any, spot: Vector, tilt: float = 30) -> None:
    """Aim the viewports down at a new mechanism's place, from `tilt` degrees toward the front.

    In a scene with objects of the user's, the view stays.
    """
    for space in () if occupancy.has_own_objects(context.scene) else _viewports(context):
        space.clip_start = min(space.clip_start, ROOM / 50)
        space.overlay.show_relationship_lines = False  # every part would have one
        view = space.region_3d
        view.view_location = spot + Vector((0.3 * ROOM, 0, 0))  # the sidebar covers the right
        view.view_distance = 1.4 * ROOM
        view.view_rotation = Euler((math.radians(tilt), 0, 0)).to_quaternion()
        view.view_perspective = "PERSP"


def keep_in_view(root: Root, names: Sequence[str]) -> None:
    """Once these parts are built, zoom out if any of them is out of sight.

    In a scene with objects of the user's, the view stays.
    """

    def draw_back(root: Root) -> None:
        context: Any = bpy.context
        context.view_layer.update()
        made = storage.made_under(root)
        new = _corners(made[name] for name in names if name in made)
        windows = (
            each for each in context.window_manager.windows if each.scene in root.users_scene
        )
        areas = (area for window in windows for area in window.screen.areas)
        for view in (area.spaces.active.region_3d for area in areas if area.type == "VIEW_3D"):
            clip = np.column_stack([new, np.ones(len(new))]) @ np.array(view.perspective_matrix).T
            inside = (np.abs(clip[:, :2]) <= clip[:, 3:]).all() and (
                clip[:, 0] <= 0.6 * clip[:, 3]
            ).all()
            if not inside and view.view_perspective != "CAMERA":
                points = _corners(made.values())
                low, high = points.min(axis=0), points.max(axis=0)
                view.view_location = ((low + high) / 2).tolist()
                view.view_distance = max(view.view_distance, 1.4 * norm(high - low))

    if scheduler.uses_workers and not occupancy.has_own_objects(storage.scene_of(root)):
        scheduler.state_of(root).then.append(draw_back)


def covering_cube(context: Any, root: Root) -> bpy.types.Object | None:
    """Return Blender's default cube, if it is visible and the mechanism's root is inside it."""
    cube = context.view_layer.objects.get("Cube")
    if cube is None or cube.type != "MESH" or len(cube.data.vertices) != 8 or cube.parent:
        return None
    inside = cube.matrix_world.inverted_safe() @ root.matrix_world.translation
    half = max(map(abs, cube.data.vertices[0].co))
    return cube if cube.visible_get() and max(map(abs, inside)) <= half else None
