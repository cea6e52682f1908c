"""Finding the point in a plane that the user meant by placing the 3D cursor.

A click puts the cursor on whatever surface is under the pointer, or else at its former depth. So it
is seldom in a mechanism's plane, and the place meant is where the click's line of sight meets that.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...geometry.arrays import Array, norm, unit, vector

_EDGE_ON = 0.02  # the sine of the least angle between a line of sight and a plane

# By scene: where its cursor was last seen, and the line of sight of the click that put it there.
_clicks: dict[int, tuple[tuple[float, ...], Array | None]] = {}


def _sight_line(view: Any, point: Any) -> Array:
    """Return the vector from a viewport's eye to a point; very long in an orthographic view."""
    back = view.view_rotation @ Vector((0, 0, 1))
    eye = view.view_location + view.view_distance * back
    is_perspective = view.view_perspective == "PERSP"
    if view.view_perspective == "CAMERA":
        camera = view.view_matrix.inverted()
        back, eye, is_perspective = camera.col[2].xyz, camera.translation, view.is_perspective
    return vector(point) - vector(eye) if is_perspective else -1e9 * vector(back)


def _views(scene: Any) -> Iterator[Any]:
    managers: Any = bpy.data.window_managers
    windows = (each for manager in managers for each in manager.windows)
    for window in (each for each in windows if each.scene == scene):
        for space in (each.spaces.active for each in window.screen.areas if each.type == "VIEW_3D"):
            yield from space.region_quadviews or [space.region_3d]


def _note_click(scene: Any, *_: Any) -> None:
    """Keep a click's line of sight, since the user may orbit or zoom before adding anything."""
    scene = scene.original
    cursor, before = scene.cursor, _clicks.get(scene.session_uid)
    if before is None or before[0] != cursor.location[:]:
        # A click also turns the cursor to face its view, which tells that view from others.
        facing = cursor.matrix.to_quaternion()
        views = (v for v in _views(scene) if abs(v.view_rotation.dot(facing)) > 1 - 1e-6)
        lines = (_sight_line(view, cursor.location) for view in views)
        _clicks[scene.session_uid] = cursor.location[:], next(lines, None)


def _line_of_sight(context: Any) -> Array | None:
    """Return the line of sight of the cursor's click, else of the current viewport, or None."""
    location = context.scene.cursor.location
    where, line = _clicks.get(context.scene.session_uid, ((), None))
    if line is not None and where == location[:]:
        return line
    if context.area is not None and context.area.type == "VIEW_3D":
        return _sight_line(context.region_data or context.area.spaces.active.region_3d, location)
    return None


def dropped(at: Array, point: Array, normal: Array) -> Array:
    """Project `at` perpendicularly onto the plane through `point` with this normal."""
    return vector(at - unit(normal) * ((at - point) @ unit(normal)))


def on_plane(context: Any, to_world: Array, point: Array, normal: Array) -> Array:
    """Return where the line of sight through the 3D cursor meets a plane.

    `point`, `normal` and the result are in the space that `to_world` maps from. If the plane is
    seen edge on, or lies behind the eye, return its point nearest to the cursor instead.
    """
    inward = np.linalg.pinv(to_world[:3, :3])
    at = vector(inward @ (vector(context.scene.cursor.location) - to_world[:3, 3]))
    if (line := _line_of_sight(context)) is not None:
        ray = inward @ line
        if abs(ray @ normal) > _EDGE_ON * norm(ray) * norm(normal):
            reach = ((point - at) @ normal) / (ray @ normal)
            at = at + reach * ray if reach > -1 else at
    return dropped(at, point, normal)


def register() -> None:
    handlers: Any = bpy.app.handlers
    handlers.depsgraph_update_post.append(handlers.persistent(_note_click))


def unregister() -> None:
    if _note_click in bpy.app.handlers.depsgraph_update_post:
        bpy.app.handlers.depsgraph_update_post.remove(_note_click)
    _clicks.clear()
