"""Showing the user a mechanism that was just built."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy
from mathutils import Matrix

from ...geometry.arrays import Array, norm


def select(layer: bpy.types.ViewLayer, root: bpy.types.Object) -> None:
    layer.update()
    if root.name in layer.objects:
        for item in list(layer.objects.selected):
            item.select_set(False)
        root.select_set(True)
        layer.objects.active = root


def look_at(screens: Iterable[bpy.types.Screen], points: Array, axes: Array) -> None:
    """Turn each 3D viewport to the points, however small or large they are."""
    look_in((area for screen in screens for area in screen.areas), points, axes)


def look_in(areas: Iterable[bpy.types.Area], points: Array, axes: Array) -> None:
    """The same, for those of these areas that are 3D viewports."""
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
