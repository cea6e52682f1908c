"""Reading an object's animation on every frame, as a table of `motion = "keys"`."""

from __future__ import annotations

import math
import time
from typing import Any

import bpy
import numpy as np

from ...editing.documents import metres_of
from ...editing.dragging import is_flat
from ...editing.key_fitting import keys_table
from ...geometry.arrays import Array, vector
from ...model.design import METRES
from ...model.errors import InputError
from ...model.units import slides
from ..animation.evaluated import channel_of, continuous, is_own
from ..animation.fcurves import fcurves_of
from ..data import storage
from ..data.timing import Timing, timing_of

MOST_FRAMES = 20_000
_BESIDE = 1 / 16  # of a frame: how far either side the speed is measured
_FEWEST = 8  # readings between two pauses, so that slow scenes get done too

Root = bpy.types.Object

stepping = [False]  # a temporary scene is being sampled, so updates are not the user's
sources: dict[int, set[int]] = {}  # by root: the objects that move what it follows, by their ids
# What a scene has given so far, by root, and then by object and path. Empty it on any change.
readings: dict[int, dict[tuple[int, str], list[Any]]] = {}
deadline = [math.inf]  # by the monotonic clock: when stepping through a scene must pause


class SamplingPaused(Exception):
    """The deadline has passed. The next call goes on from where this one stopped."""


def frames_of(root: Root) -> tuple[Timing, int]:
    """Return how a mechanism's time maps to frames, and the scene's last frame."""
    scene = storage.scene_of(root)
    return timing_of(scene, storage.record_of(root).options), scene.frame_end


def table_of(
    root: Root, item: bpy.types.Object, path: str, name: str, units: str
) -> dict[str, Any]:
    """Sample an object's animation into the table of the driver or target `name`.

    A driver follows the property at `path`. A target has no `path`, and follows the object's place.
    The property is read in `units`, which need not be the mechanism's present ones.
    """
    if item == root or (storage.root_of(item) == root and _rides(item)):
        raise _circular(item)
    document, (timing, end) = storage.record_of(root).mechanism, frames_of(root)
    keyed = {point.co.x for curve in fcurves_of(item) for point in curve.keyframe_points}
    count = max(0, math.ceil(max([end, *keyed])) - timing.start) + 1
    if count > MOST_FRAMES:
        raise InputError(f"keyframes are followed for {MOST_FRAMES:,} frames, not for {count:,}")
    metres = metres_of(document)
    factor = _factor(item, path, METRES[units]) if path else 1 / metres
    if path and slides(document, name):
        factor *= METRES[units] / metres
    frames = (timing.start + np.arange(count) + _BESIDE * np.array([[-1], [0], [1]])).ravel()
    read = _from_curves if _is_plain(root, item, path) else _from_scene
    found = factor * read(root, item, path, frames.tolist())
    samples = found.reshape(-1, 3, count).transpose(1, 0, 2)
    if not np.isfinite(samples).all():
        raise InputError(f"{item.name!r} has a value that is no number")
    if not path and is_flat(document):
        samples[:, 2] = 0  # it can reach only its own plane
    return keys_table(samples, timing.fps, _BESIDE, [round(k) - timing.start for k in keyed])


def _circular(item: bpy.types.Object) -> InputError:
    return InputError(f"{item.name!r} moves with this mechanism, so it cannot lead it")


def _rides(item: bpy.types.Object | None) -> bool:
    """Return whether an object is a part, or is parented to one."""
    return item is not None and (storage.has(item, storage.NAME) or _rides(item.parent))


def _split(path: str) -> tuple[str, int]:
    """Split a data path into the path and the array index by which an F-curve names it."""
    stem, _, index = path.removesuffix("]").rpartition("[")
    return (stem, int(index)) if index.isdecimal() else (path, 0)


def _factor(item: bpy.types.Object, path: str, metres: float) -> float:
    """Return the factor from a property's unit in Blender to the file's; 1 for a plain number."""
    try:
        value = item.path_resolve(path)
    except ValueError:
        raise InputError(f"{item.name!r} has no property {path!r}") from None
    if not isinstance(value, int | float):
        raise InputError(f"{path!r} of {item.name!r} is not one number")
    owner, _, word = _split(path)[0].rpartition(".")
    try:
        unit = (item.path_resolve(owner) if owner else item).bl_rna.properties[word].unit
    except (ValueError, KeyError, AttributeError):  # a custom property
        unit = "NONE"
    return {"ROTATION": 180 / math.pi, "LENGTH": 1 / metres}.get(unit, 1.0)


def _is_plain(root: Root, item: Any, path: str) -> bool:
    """Return whether the object's own F-curves, which are quick to read, give all its motion."""
    data = item.animation_data
    if data and (data.drivers or data.nla_tracks or data.action_influence != 1):
        return False
    if any(c.mute or (c.group and c.group.mute) for c in fcurves_of(item)):
        return False
    if not is_own(root, item) or any("delta" in c.data_path for c in fcurves_of(item)):
        return False
    if path:
        return _split(path)[0] in ("location", "rotation_euler", "scale")
    still = not (root.animation_data or root.parent or root.constraints or root.rigid_body)
    return still or item.parent == root


def _from_curves(root: Root, item: Any, path: str, frames: list[float]) -> Array:
    """Evaluate the F-curves: shape (1, frames) for a property, or (3, frames) for a place."""
    curves = {(c.data_path, c.array_index): c for c in fcurves_of(item) if not c.is_empty}
    rows = []
    for each in [path] if path else [f"location[{axis}]" for axis in range(3)]:
        curve = curves.get(_split(each))
        steady = [item.path_resolve(each)] * len(frames)
        rows.append(steady if curve is None else [curve.evaluate(frame) for frame in frames])
    if path:
        return vector(rows)
    inward: Any = item.matrix_parent_inverse if item.parent else root.matrix_basis.inverted_safe()
    return vector(vector(inward)[:3, :3] @ vector(rows) + vector(inward)[:3, 3:])


def _from_scene(root: Root, item: Any, path: str, frames: list[float]) -> Array:
    """Evaluate the object with its constraints, parents and drivers; shaped as `_from_curves`.

    This uses a temporary scene of only the root and the object, so that the user's frame, caches
    and unkeyed changes stay. Blender evaluates whatever the two depend on there too.
    """
    found = readings.setdefault(root.session_uid, {}).setdefault((item.session_uid, path), [])
    if len(found) < len(frames):
        _step_through(root, item, path, frames[len(found) :], found)
    return continuous(found, _BESIDE)[None] if channel_of(path) else vector(found).T


def _step_through(root: Root, item: Any, path: str, frames: list[float], found: list[Any]) -> None:
    """Append a reading for each frame. The scene is gone on return, even after a pause."""
    here, channel = storage.scene_of(root), channel_of(path)
    scene: Any = bpy.data.scenes.new("Molen.sampling")
    probe = bpy.data.objects.new("Molen.probe", None)
    probe.parent = item  # Blender evaluates a disabled object only if another depends on it
    stepping[0] = True
    try:
        scene.render.fps, scene.render.fps_base = here.render.fps, here.render.fps_base
        for each in (root, item, probe):
            scene.collection.objects.link(each)
        for number, frame in enumerate(frames):
            if number >= _FEWEST and time.monotonic() > deadline[0]:
                raise SamplingPaused
            scene.frame_set(math.floor(frame), subframe=frame % 1)
            graph = scene.view_layers[0].depsgraph
            if not found:
                _check_sources(root, item, graph)
            shown, base = item.evaluated_get(graph), root.evaluated_get(graph)
            if channel:
                found.append(channel.read(base, shown))
            elif path:
                found.append([shown.path_resolve(path)])
            else:
                found.append(
                    (base.matrix_world.inverted_safe() @ shown.matrix_world.translation)[:]
                )
    finally:
        bpy.data.scenes.remove(scene)
        bpy.data.objects.remove(probe)
        if bpy.context.view_layer is not None:  # or it would tell of these objects as changed
            bpy.context.view_layer.update()
        stepping[0] = False


def _check_sources(root: Root, item: bpy.types.Object, graph: Any) -> None:
    """Note what the object's motion depends on. Raises InputError if that cannot be sampled."""
    for source in (each for each in bpy.data.objects if each.evaluated_get(graph).is_evaluated):
        if source != root:
            sources.setdefault(root.session_uid, set()).add(source.session_uid)
        if storage.root_of(source) == root and _rides(source) and _is_animated(source, root):
            raise _circular(item)
        body = source.rigid_body
        if body and body.type == "ACTIVE" and body.enabled and not body.kinematic:
            message = "is moved by a rigid body simulation; bake that to keyframes first"
            raise InputError(f"{source.name!r} {message}")


def _is_animated(part: Any, root: Root) -> bool:
    return part != root and (len(fcurves_of(part)) > 0 or _is_animated(part.parent, root))
