"""Showing the user a mechanism that was just built."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy
from mathutils import Matrix

from ...geometry.arrays import Array, norm


def select(layer: bpy.types.ViewLayer, root: bpy.types.Object) -> None:
    """Make a root the active and only selected object, if it is in this view layer."""
    layer.update()
    if root.name in layer.objects:
        for item in list(layer.objects.selected):
            item.select_set(False)
        root.select_set(True)
        layer.objects.active = root


def look_at(screens: Iterable[bpy.types.Screen], points: Array, axes: Array) -> None:
    """Frame the points in every 3D viewport of these screens, as `look_in` does."""
    look_in((area for screen in screens for area in screen.areas), points, axes)


def look_in(areas: Iterable[bpy.types.Area], points: Array, axes: Array) -> None:
    """Frame (n, 3) world points, however small or large, in the 3D viewports among `areas`.

    The columns of `axes` are the view's right, up and back.
    """
    low, high = points.min(axis=0), points.max(axis=0)
    size = norm(high - low)
    for area in (area for area in areas if area.type == "VIEW_3D"):
        space: Any = area.spaces.active
        space.clip_start = min(space.clip_start, size / 20)
        space.clip_end = max(space.clip_end, size * 20)
        space.overlay.show_relationship_lines = False  # every part would have one
        view = space.region_3d
        view.view_location = ((low + high) / 2).tolist()
        view.view_distance = 1.4 * size
        view.view_rotation = Matrix(axes.tolist()).to_quaternion()
        view.view_perspective = "PERSP"
