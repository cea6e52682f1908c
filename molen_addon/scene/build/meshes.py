"""Making Blender meshes and curves from arrays, with a cache of chamfered, unwrapped surfaces."""

from __future__ import annotations

import math
from collections import OrderedDict
from dataclasses import dataclass, replace
from typing import Any, cast

import bpy
import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...geometry.chamfer import chamfered, width_for
from ...geometry.piece import Piece, Solid
from ...geometry.unwrap import unwrapped
from .solid_cache import Stamped

# Above the 30 degrees between the facets of the coarsest round thing; below an octagon's corner.
CRISP = math.radians(32)
_MOST_REMEMBERED = 6_000_000  # corners, of some 15 bytes each


@dataclass(frozen=True, eq=False)
class MeshArrays:
    """A mesh's arrays, flat and as Blender takes them."""

    positions: NDArray[np.float32]  # in metres
    corners: NDArray[np.int32]
    uvs: NDArray[np.float32]


_remembered: OrderedDict[str, MeshArrays] = OrderedDict()


def stamp_of(solid: Stamped, metres: float, bevel: float | None = None) -> str:
    """Return a text that identifies a mesh by its solid, scale and chamfer.

    With no `bevel`, return the prefix that the stamps for all bevels share.
    """
    return f"{solid.stamp} {metres} " + ("" if bevel is None else f"{float(bevel)} ")


def surface_of(piece: Piece, stamped: Stamped, metres: float, bevel: float = 1.0) -> MeshArrays:
    """Return a solid's mesh arrays, with UVs and a chamfer of `bevel` times the usual width.

    The result is cached for the next edit. A belt or chain gets no chamfer, since its animation
    relies on the solid's own vertices.
    """
    bevel = 0.0 if piece.band else bevel
    stamp, solid = stamp_of(stamped, metres, bevel), stamped.solid
    if stamp in _remembered:
        _remembered.move_to_end(stamp)
        return _remembered[stamp]
    if bevel > 0:
        solid = chamfered(solid, bevel * width_for(piece, solid))
    surface = _surface(solid, metres)
    _remembered[stamp] = surface
    held = sum(len(each.corners) for each in _remembered.values())
    while held > _MOST_REMEMBERED:
        held -= len(_remembered.popitem(last=False)[1].corners)
    return surface


def forget_surfaces() -> None:
    _remembered.clear()


def _surface(solid: Solid, metres: float) -> MeshArrays:
    return replace(bare_surface(solid, metres), uvs=unwrapped(solid).ravel())


def bare_surface(solid: Solid, metres: float) -> MeshArrays:
    """Return a solid's mesh arrays with no chamfer and no UVs, which is quickest."""
    positions = (solid.vertices * metres).astype(np.float32).ravel()
    corners = np.ascontiguousarray(solid.triangles, dtype=np.int32).ravel()
    return MeshArrays(positions, corners, np.empty(0, dtype=np.float32))


def mesh_of(name: str, form: MeshArrays | Solid, metres: float = 1.0) -> bpy.types.Mesh:
    """Make a smooth-shaded mesh with sharp edges. `metres` scales a `Solid`, but not arrays."""
    surface = form if isinstance(form, MeshArrays) else _surface(form, metres)
    mesh: Any = bpy.data.meshes.new(name)
    corners = surface.corners
    mesh.vertices.add(len(surface.positions) // 3)
    mesh.loops.add(len(corners))
    mesh.polygons.add(len(corners) // 3)
    # Attributes are copied in one go, where a mesh's own collections go item by item.
    mesh.attributes["position"].data.foreach_set("vector", surface.positions)
    mesh.attributes[".corner_vert"].data.foreach_set("value", corners)
    # So is this, but only from unsigned numbers.
    mesh.polygons.foreach_set("loop_start", np.arange(0, len(corners), 3, dtype=np.uint32))
    mesh.update(calc_edges=True)
    if len(surface.uvs):
        mesh.uv_layers.new(name="UVMap", do_init=False).uv.foreach_set("vector", surface.uvs)
    mesh.shade_smooth()
    mesh.set_sharp_from_angle(angle=CRISP)
    return cast(bpy.types.Mesh, mesh)


def curve_of(name: str, points: Array, closed: bool, radius: float = 0.0) -> bpy.types.Curve:
    """Make a polyline through (n, 3) points in metres. With a radius, it shows in renders."""
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions = "3D"
    curve.bevel_depth = radius
    curve.bevel_resolution = 2
    curve.use_fill_caps = True
    spline = curve.splines.new("POLY")
    spline.points.add(len(points) - 1)
    weighted = np.column_stack([points, np.ones(len(points))])
    spline.points.foreach_set("co", weighted.astype(np.float32).ravel())
    spline.use_cyclic_u = closed
    return curve
