"""Making chain links and belt teeth separate objects, for glTF, which has no Geometry Nodes."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...geometry.arrays import Array
from ...geometry.piece import Band, Repeat, Solid
from ...model.errors import MolenWarning
from ..animation import fcurves
from ..animation.channels import ChannelKeys
from ..build.meshes import mesh_of
from ..build.repeats import LOCAL, MODIFIER, SPAN, START, input_of, travel_path

MOST_POSES = 250_000  # copies times frames, for each band; glTF takes 28 bytes for each


@contextmanager
def unrolled(scene: bpy.types.Scene) -> Iterator[None]:
    """Inside the block, make each moving link or tooth an object with a key on every frame."""
    frames = np.arange(scene.frame_start, scene.frame_end + 1, dtype=np.float64)
    made: list[Any] = []
    changed = []
    try:
        for item in [each for each in scene.objects if MODIFIER in each.modifiers]:
            if (rest := _unroll(item, frames, made)) is not None:
                changed.append((item, item.data))
                item.data = rest
        yield
    finally:
        for item, mesh in changed:
            item.data = mesh
        animated = (getattr(each, "animation_data", None) for each in made)
        bpy.data.batch_remove([*made, *(data.action for data in animated if data and data.action)])


def _read(items: Any, field: str, width: int = 1) -> Array:
    values = np.empty(len(items) * width, dtype=np.float32)
    items.foreach_get(field, values)
    return values.astype(np.float64).reshape(-1, width).squeeze()


def _unroll(item: Any, frames: Array, made: list[Any]) -> Any:
    """Make one band's link objects, and add all new data to `made`.

    Returns the mesh of the rest of the band, or None if the band is left as it is.
    """
    modifier, mesh = item.modifiers[MODIFIER], item.data
    curves = (c for c in fcurves.fcurves_of(item) if c.data_path == travel_path(modifier))
    curve, path = next(curves, None), input_of(modifier, "Path")
    if curve is None or path is None or item.hide_render or SPAN not in mesh.attributes:
        return None
    spans, starts = (_read(mesh.attributes[name].data, "value") for name in (SPAN, START))
    local = _read(mesh.attributes[LOCAL].data, "vector", 3)
    carried = np.flatnonzero(spans > 0)
    copies = np.split(carried, np.flatnonzero(np.diff(starts[carried])) + 1)
    if len(copies) * len(frames) > MOST_POSES:
        message = (
            f"{item.name!r} stands still in the export, which would need too many keys for it; "
            f"export {MOST_POSES // len(copies)} frames at most"
        )
        warnings.warn(message, MolenWarning, stacklevel=2)
        return None

    points, length = _read(path.data.vertices, "co", 3)[:-1, :2], input_of(modifier, "Length")
    steps = np.linspace(0, length, len(points), endpoint=False)
    band = Band(points, length, 0, 0, travels=steps)
    travel = np.array([curve.evaluate(frame) for frame in frames])
    mesh.calc_loop_triangles()
    corners = np.empty(3 * len(mesh.loop_triangles), dtype=np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners)
    triangles = corners.reshape(-1, 3)

    def part(vertices: Any, places: Array) -> tuple[Solid, Any]:
        own = triangles[np.isin(triangles, vertices).all(axis=1)]
        solid = Solid(places[vertices], np.searchsorted(vertices, own).astype(np.int32))
        made.append(data := mesh_of(item.name, solid) if len(own) else bpy.data.meshes.new("none"))
        for material in mesh.materials:
            data.materials.append(material)
        return solid, data

    shapes: dict[bytes, tuple[Solid, Any]] = {}
    for number, vertices in enumerate(copies):
        if (key := local[vertices].tobytes()) not in shapes:
            shapes[key] = part(vertices, local)
        solid, data = shapes[key]
        repeat = Repeat(solid, starts[vertices[:1]], float(spans[vertices[0]]))
        origins, directions = band.places(repeat, travel)
        made.append(copy := bpy.data.objects.new(f"{item.name}.{number + 1}", data))
        item.users_collection[0].objects.link(copy)
        copy.parent = item
        angles = np.unwrap(np.angle(directions), period=math.tau)
        copy.location, copy.rotation_euler.z = (origins[0].real, origins[0].imag, 0), angles[0]
        fcurves.write(copy, "location", ChannelKeys(frames, np.array([origins.real, origins.imag])))
        fcurves.write(copy, "rotation_euler", ChannelKeys(frames, angles[None]), first=2)
    return part(np.flatnonzero(spans <= 0), _read(mesh.vertices, "co", 3))[1]
