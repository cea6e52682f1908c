"""Describing how a mechanism looks, with the user's changes, so as to find its seamless loop."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...analysis.seamless_loop import LoopCandidate, visible_period
from ...analysis.symmetry import PointCloud
from ...embodiment.build import Embodiment
from ...geometry.arrays import Array
from ...geometry.piece import Piece
from ...geometry.solids import transformed
from ...model.keys import GROUND
from ..build.belts import spacing_of
from ..build.ownership import has_own_geometry
from ..build.solid_cache import solid_of
from ..data import storage

_FLOAT32 = 1e-4  # of its size: how exactly a user's mesh can be placed and be regular
_MESHED = ("MESH", "CURVE", "SURFACE", "FONT")
_PAINTED = ("ShaderNodeVertexColor", "ShaderNodeAttribute", "ShaderNodeUVMap")


def exact_fps(scene: bpy.types.Scene) -> Fraction:
    """Return the frame rate as a fraction. Blender keeps the 1.001 of 29.97 in only 32 bits."""
    return scene.render.fps / Fraction(scene.render.fps_base).limit_denominator(10_000)


class Seen(NamedTuple):
    """The moving things that show in a render, as plain data that a worker can take."""

    pieces: dict[str, Hashable]  # those that show as they were built, each with its material's id
    shapes: list[PointCloud]  # the user's own meshes
    runs: list[LoopCandidate]  # the belts and chains


def period_of(embodiment: Embodiment, seen: Seen) -> Fraction:
    """Return the seconds after which the mechanism looks the same. Reads no Blender data."""
    shapes = list(seen.shapes)
    for piece in (piece for piece in embodiment.pieces if piece.name in seen.pieces):
        solid = transformed(solid_of(piece).solid, piece.rotation, piece.origin)
        look = seen.pieces[piece.name]
        shapes.append(PointCloud(piece.body, look, solid.vertices, solid.triangles, piece.origin))
    return visible_period(embodiment.poses, shapes, seen.runs)


def seen_of(root: bpy.types.Object, embodiment: Embodiment) -> Seen:
    """Collect a mechanism's visible moving parts, belts and attached meshes from Blender."""
    made, metres = storage.made_under(root), embodiment.poses.assembly.design.metres
    own, shapes, runs = set(made.values()), list[PointCloud](), []
    pieces: dict[str, Hashable] = {}
    for piece in (piece for piece in embodiment.pieces if piece.name in made):
        item = made[piece.name]
        if piece.band and not made.get(f"{piece.name}.marks", item).hide_render:
            runs.append(LoopCandidate(piece.name, spacing_of(piece), slips=not piece.band.repeats))
        if piece.body == GROUND:
            continue
        riders = list(_riders(item, own))
        if not item.hide_render and (piece.band or _is_as_built(item)):
            pieces[piece.name] = item.active_material and item.active_material.session_uid
        else:
            riders.append(item)
        rest = np.eye(4)
        rest[:3, :3], rest[:3, 3] = piece.rotation / metres, piece.origin
        for rider in (each for each in riders if not each.hide_render):
            shapes += _shapes_of(rider, piece, rest @ _within(rider, item))
    return Seen(pieces, shapes, runs)


def looks_of(root: bpy.types.Object) -> Hashable:
    """Return a cheap summary of the objects, which changes with most changes to their loop."""
    return tuple(
        (
            item.session_uid,
            item.parent and item.parent.session_uid,
            item.hide_render,
            len(item.modifiers),
            len(getattr(item.data, "vertices", ())),
            tuple(_is_textured(slot.material) for slot in item.material_slots),
            None if storage.has(item, storage.NAME) else item.matrix_basis.copy().freeze(),
        )
        for item in root.children_recursive
    )


def _riders(item: bpy.types.Object, own: set[bpy.types.Object]) -> Iterator[bpy.types.Object]:
    """Yield the user's objects that are attached to a part, however indirectly."""
    for child in item.children:
        if child not in own:
            yield child
            yield from _riders(child, own)


def _within(item: Any, ancestor: bpy.types.Object) -> Array:
    """Return the matrix from an object's space to its ancestor's, free of world-space rounding."""
    matrix = np.eye(4)
    while item != ancestor:
        matrix = np.array(item.matrix_parent_inverse) @ np.array(item.matrix_basis) @ matrix
        item = item.parent
    return matrix


def _is_as_built(item: Any) -> bool:
    plain = item.type == "MESH" and not item.modifiers and len(item.material_slots) <= 1
    return plain and not _is_textured(item.active_material) and not has_own_geometry(item)


def _is_textured(owner: Any) -> bool:
    """Return whether a material, or a node group within one, varies over the surface."""
    tree = getattr(owner, "node_tree", None)
    return tree is not None and any(
        node.bl_idname.startswith(("ShaderNodeTex", *_PAINTED)) or _is_textured(node)
        for node in tree.nodes
    )


def _shapes_of(item: Any, piece: Piece, matrix: Array) -> Iterator[PointCloud]:
    """Yield an object's points, as one cloud for each material.

    An object whose vertices do not tell how it looks, such as a textured one, yields a triangle
    with no symmetry instead.
    """

    def shape(look: Hashable, points: Array, triangles: Any) -> PointCloud:
        placed = points @ matrix[:3, :3].T + matrix[:3, 3]
        return PointCloud(piece.body, look, placed, triangles, piece.origin, _FLOAT32)

    if item.type == "EMPTY" and item.instance_type == "NONE":
        return
    materials = [slot.material for slot in item.material_slots] or [None]
    if item.type not in _MESHED or any(map(_is_textured, materials)):
        mark = np.diag([1.0, 0.7, 0.4]) * (max(item.dimensions) or 1)
        yield shape(item.session_uid, mark, np.array([[0, 1, 2]], dtype=np.int32))
        return
    shown = item.evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh = shown.to_mesh()
    if mesh is None:
        return
    points = np.empty((len(mesh.vertices), 3), dtype=np.float32)
    triangles = np.empty((len(mesh.loop_triangles), 3), dtype=np.int32)
    slots = np.empty(len(triangles), dtype=np.int32)
    mesh.vertices.foreach_get("co", points.ravel())
    mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
    mesh.loop_triangles.foreach_get("material_index", slots)
    shown.to_mesh_clear()
    for slot in np.unique(slots):
        # Imported meshes are split along their seams, which do not show.
        corners = points[triangles[slots == slot].ravel()] + np.float32(0)
        welded, index = np.unique(corners, axis=0, return_inverse=True)
        material = materials[min(slot, len(materials) - 1)]
        yield shape(
            material and material.session_uid, welded.astype(np.float64), index.reshape(-1, 3)
        )
