"""Migrating the objects of a mechanism that Molen 0.1 built (record version 1).

That release baked onto Location and Rotation, among any keys of the user's, and kept no checksum of
its meshes. To tell the user's work from Molen's, the stored mechanism is solved again.
"""

from __future__ import annotations

import math
from contextlib import suppress
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Quaternion

from ...editing.drafts import draft_of
from ...embodiment.build import Embodiment
from ...geometry.detail import detailed
from ...geometry.piece import Piece
from ...model.errors import MolenError
from ...model.keys import GROUND
from ...solver.autodiff.backends import choose_backend
from ...solver.trajectory.poses import PoseSampler
from ..animation import deltas, fcurves, tilting
from ..animation.deltas import DELTAS, EULER, LOCATION, QUATERNION, REST
from ..data import storage
from ..data.settings import Settings, settings_of
from ..data.timing import Timing
from ..data.waypoint_copies import filled_in
from . import baking, ownership
from .meshes import MeshArrays, bare_surface, mesh_of, stamp_of, surface_of
from .solid_cache import solid_of

_DETAILS = ("normal", "coarse", "fine")
_SAME = 1e-4  # of a value, or of 0.1 if that is more: two bakes agree far better


class _FormerBuild:
    """What the objects were built from. It is solved only if that is needed."""

    def __init__(self, root: bpy.types.Object) -> None:
        self.record = storage.record_of(root)
        self.settings = settings_of(storage.scene_of(root), self.record.options)
        self._embodiments: dict[str, Embodiment | None] = {}

    def embodiment(self, detail: str = "normal") -> Embodiment | None:
        if detail not in self._embodiments:
            record, self._embodiments[detail] = self.record, None
            shown = record.mechanism if record.shown is None else record.shown
            with suppress(MolenError), detailed(detail):
                backend = choose_backend(self.settings.backend)
                self._embodiments[detail] = draft_of(
                    filled_in(shown, record.copies), backend
                ).embodiment()
        return self._embodiments[detail]

    def piece(self, name: str | None, detail: str = "normal") -> Piece | None:
        pieces = embodiment.pieces if (embodiment := self.embodiment(detail)) else ()
        return next((piece for piece in pieces if piece.name == name), None)

    @cached_property
    def timing(self) -> Timing:
        try:
            return Timing(**self.record.timing)
        except TypeError:
            return self.settings.timing

    def rebake(self, item: Any, scratch: bpy.types.Object) -> bool:
        """Give `scratch` the pose and the motion that the object had. False if they are unknown."""
        embodiment, piece = self.embodiment(), self.piece(item[storage.NAME])
        if embodiment is None or piece is None:
            return False
        leader = self.piece(item.parent.get(storage.NAME))
        baking.pose(scratch, piece, leader, embodiment.poses.assembly.design.metres)
        if leader is None and piece.body != GROUND:
            with suppress(MolenError):
                # The run's length decides where an angle sheds whole turns.
                poses = PoseSampler(
                    embodiment.poses.trajectory, self.record.duration or embodiment.poses.duration
                )
                baking.bake(scratch, piece, baking.motion_of(piece, poses, self.timing))
        return True


def upgrade(root: bpy.types.Object, meshes: bool = True) -> None:
    """Bring the objects up to date, if they are of Molen 0.1. They look and move as before.

    Checking `meshes` always takes a solve, so it can wait until a build is about to replace them.
    """
    made: dict[str, Any] = storage.made_under(root)
    if all(REST in item and (ownership.CHECKSUM in item or not meshes) for item in made.values()):
        return
    former = _FormerBuild(root)
    if old := [item for item in made.values() if REST not in item and item.is_editable]:
        for item in old:
            _move_to_deltas(item, former)
        tilting.notice(old)
        _retarget_drivers(set(old))
    for name, item in made.items() if meshes else ():
        if ownership.CHECKSUM not in item and item.type in ("MESH", "CURVE"):
            _check_mesh(name, item, former)


def _check_mesh(name: str, item: Any, former: _FormerBuild) -> None:
    """Give the object a checksum, which matches only if its mesh is as Molen made it."""
    data, embodiment, bevel = item.data, former.embodiment(), former.settings.bevel
    untouched = storage.NAME in data
    item[storage.STAMP] = stamp = str(data.get(storage.STAMP, ""))
    bevels = [bevel, Settings.bevel]  # the edit in hand may be one of the bevel
    with suppress(ValueError):
        _, _, stamped = stamp.split()
        bevels = [float(stamped)]
    if item.type == "MESH" and not name.endswith((".marks", ".line")):
        untouched, details = False, dict.fromkeys((former.settings.detail, *_DETAILS))
        for index, detail in enumerate(details):
            if embodiment is None or (piece := former.piece(name, detail)) is None:
                break
            solid, metres = solid_of(piece, detail), embodiment.poses.assembly.design.metres
            forms = [surface_of(piece, solid, metres, each) for each in dict.fromkeys(bevels)]
            forms.append(bare_surface(solid.solid, metres))
            untouched = any(_has_surface(data, form) for form in forms)
            if index == 0 and storage.NAME not in data:
                item[storage.STAMP] = stamp_of(solid, metres, bevel)
            if untouched or stamp.startswith(solid.stamp):
                break
    item[ownership.CHECKSUM] = ownership.checksum_of(data) if untouched else ""


def _has_surface(mesh: Any, surface: MeshArrays) -> bool:
    """Whether a mesh is the one that this surface gives, but for another machine's rounding."""
    made = mesh_of("Molen.former", surface)
    pairs = list(zip(ownership.arrays_of(mesh), ownership.arrays_of(made), strict=True))
    bpy.data.meshes.remove(made)
    return all(
        a.shape == b.shape and np.allclose(a, b, 0, 1e-6 * np.abs(b).max(initial=0))
        for a, b in pairs
    )


def _is_untouched(curve: Any) -> bool:
    """Whether a curve is plainly as Molen baked it. Blender gives a new key automatic handles."""
    points = curve.keyframe_points
    steady = len(points) == 2 and curve.extrapolation == "LINEAR"
    return curve.group is None and (steady or all(p.handle_left_type == "FREE" for p in points))


def _move_to_deltas(item: Any, former: _FormerBuild) -> None:
    """Swap the object's transform with its delta transform, and sort the keys between the two."""
    fcurves.make_editable(item)
    data, paths = item.animation_data, DELTAS.values()
    curves = [c for c in fcurves.fcurves_of(item) if c.data_path in paths]
    strips = [strip for track in data.nla_tracks for strip in track.strips] if data else []
    drivers = [each for each in data.drivers if each.data_path in paths] if data else []
    rest = {path: getattr(item, path)[:] for path in paths}
    scratch = bpy.data.objects.new("Molen.former", None)
    scratch.rotation_mode = item.rotation_mode
    try:
        mixed = strips or drivers or not all(map(_is_untouched, curves))
        if mixed and former.rebake(item, scratch):
            baked_path = deltas.rotation_path(scratch.rotation_mode)
            rest |= {path: getattr(scratch, f"delta_{path}")[:] for path in (LOCATION, baked_path)}
        elif mixed:  # with no pose to go by, the user's curves start from their first keys
            for curve in (c for c in curves if not _is_untouched(c) and len(c.keyframe_points)):
                values = list(rest[curve.data_path])
                values[curve.array_index] = curve.keyframe_points[0].co.y
                rest[curve.data_path] = tuple(values)
        _swap(item, scratch, rest)
    finally:
        action = scratch.animation_data and scratch.animation_data.action
        bpy.data.batch_remove([scratch, *filter(None, [action])])
    for strip in (each for each in strips if each.action and each.blend_type == "REPLACE"):
        curves = fcurves.strip_fcurves(strip)
        for curve in [c for c in curves if c.data_path in paths and _is_untouched(c)]:
            curve.data_path = f"delta_{curve.data_path}"
            fcurves.mark(curve, curves)
        for path in paths:
            deltas.rebase(item, curves, path, path, rest[path])
    for driver in drivers:
        if driver.data_path != QUATERNION and (
            amount := rest[driver.data_path][driver.array_index]
        ):
            offset = driver.modifiers.new("GENERATOR")
            offset.use_additive, offset.coefficients = True, (-amount, 0)
    for driver in (each for each in data.drivers if each.data_path in DELTAS) if data else ():
        driver.data_path = DELTAS[driver.data_path]
    deltas.note_rest(item)


def _swap(item: Any, scratch: bpy.types.Object, rest: dict[str, Any]) -> None:
    """Move an object's baked curves to the delta transform, and the user's to the ordinary one.

    `scratch` holds the former bake if that was needed and could be computed; else it has no curves.
    """
    curves = fcurves.fcurves_of(item)
    rebaked = {(DELTAS[c.data_path], c.array_index): c for c in fcurves.fcurves_of(scratch)}
    own = [c for c in curves if (c.data_path, c.array_index) not in rebaked]
    untouched = [c for c in own if c.data_path in rest and _is_untouched(c)]
    frames = {key.co.x for c in own if c not in untouched for key in c.keyframe_points}
    for curve in [c for c in curves if c.data_path.startswith('modifiers["Molen ')]:
        fcurves.mark(curve, curves)

    # Everything on the transform is made an offset, and only then are the deltas merged into it.
    for curve in untouched:
        curve.data_path = f"baked_{curve.data_path}"
    for path in rest:
        mixed = [c for c in curves if c.data_path == path and (path, c.array_index) in rebaked]
        if path == QUATERNION and mixed:
            _extract_quaternion(item, rebaked, rest[path], frames)
            continue
        for curve in mixed:
            _extract(curves, curve, rebaked[path, curve.array_index], rest[path], frames)
        deltas.rebase(item, curves, path, path, rest[path])
    for delta, path in DELTAS.items():
        deltas.rebase(item, curves, delta, path, deltas.neutral(path))
        setattr(item, path, getattr(item, delta)[:])
        setattr(item, delta, rest[path])
    for curve in untouched:
        curve.data_path = curve.data_path.replace("baked_", "delta_")
        fcurves.mark(curve, curves)
    for curve in rebaked.values():
        fcurves.copy_to(item, curve)
    _restate_tilt(item)


def _restate_tilt(item: Any) -> None:
    """Restate Euler offsets as the user's rotation that gives the same pose: see `tilting`.

    An offset about Z alone, or from an upright axle, is that already, and keeps its keys.
    """
    curves, mode = fcurves.fcurves_of(item), item.rotation_mode
    found = [c for c in curves if c.data_path == EULER]
    frames = sorted({key.co.x for curve in found for key in curve.keyframe_points})
    offsets = deltas.sampled(found, frames, (0, 0, 0))
    if deltas.rotation_path(mode) != EULER or np.abs(offsets[:, :2]).max(initial=0) < _SAME:
        return
    item[tilting.REFERENCE] = 0.0
    upright = not any(item.delta_rotation_euler[:2])
    if upright and mode == "ZYX":
        return
    baked = [c for c in curves if c.data_path == f"delta_{EULER}"]
    bases, rows = deltas.sampled(baked, frames, item.delta_rotation_euler[:]), []
    for base, offset in zip(bases, offsets, strict=True):
        turn = Euler(base, mode).to_matrix().transposed() @ Euler(base + offset, mode).to_matrix()
        if upright or mode == "ZYX":
            spin = Euler((0, 0, base[2])).to_matrix()
            turn = spin @ turn @ spin.transposed()
        rows.append(turn.to_euler(mode, Euler(offset, mode))[:])
    for index, values in enumerate(np.transpose(rows)):
        deltas.set_keys(fcurves.new_curve(item, EULER, index), frames, values)


def _user_frames(curve: Any, baked: Any, keyed: set[float]) -> list[float]:
    """Return the frames of the user's keys among Molen's. `keyed` are those of other curves."""
    usual = {key.co.x for key in baked.keyframe_points}

    def is_users(key: Any) -> bool:
        frame, value = key.co
        moved = abs(value - baked.evaluate(frame)) > _SAME * max(abs(value), 0.1)
        if frame in usual:
            return frame in keyed or moved
        # A key on the motion itself may be Molen's, since another release ends a run elsewhere.
        return frame in keyed or (key.handle_left_type != "FREE" and (moved or not keyed))

    return [key.co.x for key in curve.keyframe_points if is_users(key)]


def _extract(curves: Any, curve: Any, baked: Any, rest: Any, keyed: set[float]) -> None:
    """Reduce a curve of Molen's to the user's keys in it, each as the rest pose plus its offset."""
    frames, values = _user_frames(curve, baked, keyed), dict(k.co for k in curve.keyframe_points)
    if not frames:
        curves.remove(curve)
        return
    offsets = np.array([values[frame] - baked.evaluate(frame) for frame in frames])
    _reset(curve, frames, offsets + rest[curve.array_index])


def _extract_quaternion(item: Any, rebaked: dict[Any, Any], rest: Any, keyed: set[float]) -> None:
    curves = fcurves.fcurves_of(item)
    found = {c.array_index: c for c in curves if c.data_path == QUATERNION}
    baked = {index: curve for (path, index), curve in rebaked.items() if path == QUATERNION}
    frames = sorted(
        {f for i in found.keys() & baked for f in _user_frames(found[i], baked[i], keyed)}
    )

    def at(rows: dict[int, Any], frame: float) -> Quaternion:
        return Quaternion([rows[i].evaluate(frame) if i in rows else rest[i] for i in range(4)])

    turns = [(at(baked, f).inverted() @ at(found, f)).normalized() for f in frames]
    offsets = np.array([[math.copysign(1, turn.w) * x for x in turn[:]] for turn in turns])
    for curve in found.values():
        curves.remove(curve)
    for index in range(4) if frames else ():
        deltas.set_keys(fcurves.new_curve(item, QUATERNION, index), frames, offsets[:, index])


def _reset(curve: Any, frames: list[float], values: Any) -> None:
    for modifier in [each for each in curve.modifiers if each.type == "CYCLES"]:
        curve.modifiers.remove(modifier)
    curve.extrapolation = "CONSTANT"
    deltas.set_keys(curve, frames, values)


def _retarget_drivers(moved: set[bpy.types.Object]) -> None:
    """Point drivers that read a part's place or turns to the channels that now hold them."""
    for variable in fcurves.driver_variables():
        target = variable.targets[0]
        if (item := target.id) not in moved:
            continue
        if variable.type == "SINGLE_PROP":
            if target.data_path.startswith(tuple(DELTAS.values())):
                target.data_path = f"delta_{target.data_path}"
        elif variable.type == "TRANSFORMS" and target.transform_type == "ROT_Z":
            # Such a variable counted whole turns only because Rotation did.
            counted = target.rotation_mode == "AUTO"
            if counted and _reads_own_turn(item, target.transform_space):
                variable.type = "SINGLE_PROP"
                variable.targets[0].data_path = f"delta_{EULER}[2]"


def _reads_own_turn(item: Any, space: str) -> bool:
    """Whether an object's Z rotation in this space is the angle that Molen animates."""
    if item.rotation_mode != "ZYX" or space != "WORLD_SPACE":
        return bool(item.rotation_mode == "ZYX")
    bpy.context.view_layer.update()  # type: ignore[union-attr]
    miss = item.matrix_world.to_euler("ZYX").z - item.delta_rotation_euler.z - item.rotation_euler.z
    return bool(
        abs(math.remainder(miss, math.tau)) < _SAME and item.parent == storage.root_of(item)
    )
