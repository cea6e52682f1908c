"""The space that a mechanism sweeps, and a camera position that shows all of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...export.svg.view import view_from
from ...geometry.arrays import Array

_GOLDEN = (5**0.5 - 1) / 2  # no periodic motion keeps step with multiples of this
_MOMENTS = 64


def _directions(count: int) -> Array:
    """Return directions spread evenly on a Fibonacci spiral, and a ring round the equator."""
    z = np.append(np.linspace(-1, 1, count), np.zeros(count // 3))
    angle = 2 * np.pi * _GOLDEN * np.arange(len(z))
    return np.column_stack(
        [np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z]
    )


def _outermost(item: bpy.types.Object) -> Array:
    """Return a few of an object's points whose convex hull is nearly the object's own."""
    data: Any = item.data
    if item.type == "MESH":
        source, width = data.vertices, 3
    else:
        source, width = data.splines[0].points if data.splines else (), 4
    if not len(source):  # such as a user's Bezier curve
        return np.empty((0, 3))
    points = np.empty((len(source), width), dtype=np.float32)
    source.foreach_get("co", points.ravel())
    chosen = np.unique((_directions(96).astype(np.float32) @ points[:, :3].T).argmax(axis=1))
    return points[chosen, :3].astype(np.float64)


def swept_points(scene: bpy.types.Scene, *roots: bpy.types.Object) -> Array:
    """Return (n, 3) world points that outline the mechanisms over the scene's frames."""
    shapes = [
        (item, _outermost(item))
        for root in roots
        for item in root.children_recursive
        if item.type in ("MESH", "CURVE") and not item.hide_render
        # A belt's marks lie along their Curve modifier's path, not at their vertices.
        if not any(modifier.type == "CURVE" for modifier in item.modifiers)
    ]
    span, found = scene.frame_end + 1 - scene.frame_start, [np.empty((0, 3))]
    # A scene of its own spares the user's frame, unkeyed poses and simulations.
    scratch: Any = bpy.data.scenes.new("Molen.framing")
    try:
        scratch.render.fps, scratch.render.fps_base = scene.render.fps, scene.render.fps_base
        for item in {item for item, _ in shapes}:
            scratch.collection.objects.link(item)
        for share in (1, *(np.arange(_MOMENTS) * _GOLDEN % 1)):
            frame, subframe = divmod(scene.frame_start + share * span, 1)
            scratch.frame_set(int(frame), subframe=float(subframe))
            graph = scratch.view_layers[0].depsgraph
            for item, points in shapes:
                matrix = np.array(item.evaluated_get(graph).matrix_world)
                found.append(points @ matrix[:3, :3].T + matrix[:3, 3])
    finally:
        bpy.data.scenes.remove(scratch)
    points = np.concatenate(found)
    return points if len(points) else np.array([[-0.05] * 3, [0.05] * 3])


def stand_beside(
    scene: bpy.types.Scene, root: bpy.types.Object, others: Sequence[bpy.types.Object]
) -> Array:
    """Move a mechanism along X until it is clear of the others, and return its swept points."""
    points = swept_points(scene, root)
    if others:
        x = points[:, 0]
        shift = max(0, swept_points(scene, *others)[:, 0].max() + 0.2 * np.ptp(x) - x.min())
        root.location.x += shift
        x += shift
    return points


def camera_axes(points: Array, view: tuple[float, float] | None = None) -> Array:
    """Return a camera's right, up and back as columns, for an azimuth and elevation if given."""
    # In the world, where its root has stood the mechanism upright, Z is up.
    return np.asarray(view_from(*(view or _natural_view(points)), "z").T * [1, -1, -1])


def _natural_view(points: Array) -> tuple[float, float]:
    """Return an azimuth and elevation oblique to the broadest side; from above if it is flat."""
    width, depth, height = np.ptp(points, axis=0)
    if height < 0.6 * min(width, depth):
        return (12 if depth < 1.5 * width else 78), 52
    return (26 if depth < 1.5 * width else 64), 18


def eye_for(points: Array, rotation: Array, slopes: tuple[float, float]) -> Array:
    """Return the nearest position from which a camera sees every point, centred.

    The columns of `rotation` are the camera's right, up and back. `slopes` are the tangents of
    half its field of view, across and up.
    """
    seen = points @ rotation
    sideways, depth = seen[:, :2], seen[:, 2:]

    def edges(slope: Array) -> tuple[Array, Array]:
        """A point is in view where |sideways - eye| <= slope (eye's depth - depth)."""
        return (sideways - slope * depth).min(axis=0), (sideways + slope * depth).max(axis=0)

    slope = np.array(slopes)
    low, high = edges(slope)
    back = ((high - low) / (2 * slope)).max()
    back = max(back, depth.max() + 0.2 * np.ptp(depth))  # a long rod seen end on
    eye = (low + high) / 2
    for _ in range(8):  # along the direction with room to spare, even out the margins
        angles = (sideways - eye) / (back - depth)
        eye = eye + (angles.min(axis=0) + angles.max(axis=0)) / 2 * (back - depth.max())
    return np.asarray(rotation @ np.append(eye, back))
