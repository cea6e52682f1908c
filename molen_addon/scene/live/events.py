"""Handlers that keep live editing in step with undo, redo, loading, saving and the frame rate."""

from __future__ import annotations

import json
from typing import Any

import bpy

from ..animation import tilting
from ..build import attaching, duplicates
from ..build.meshes import forget_surfaces
from ..build.solid_cache import forget_solids
from ..data import storage
from ..data.timing import timing_of
from ..undo import marks
from . import history, scheduler, selection, tasks
from .status import is_timed

_clocks: dict[int, tuple[float, int]] = {}  # each scene's frame rate and last frame, when last seen
_objects = [0, 0]  # how many the file had, and how many of them were roots
_newest = [0]  # the greatest session_uid among the objects seen so far


def catch_up() -> None:
    """Build the mechanisms that were saved, or returned to by undo, in the middle of a solve."""
    for root, record in storage.all_records():
        if root.is_editable and (record.shown is not None or not record.baked):
            selection.resume(root)
            scheduler.solve_if_changed(root, again=True)


def _before_undo(*_: Any) -> None:
    history.before_undo()


def _after_undo(*_: Any) -> None:
    """Drop the jobs and results that no longer fit the records, and solve those again."""
    history.after_undo()
    now = {root.session_uid: record for root, record in storage.all_records()}
    for uid, state in list(scheduler.states.items()):
        record, then = now.get(uid), state.record
        same = record and then and json.dumps(record.mechanism) == state.asked
        if not same or state.wanted or state.job or state.failed:
            scheduler.states.pop(uid).halt()
    catch_up()
    for scene in bpy.data.scenes:  # the step of a new frame rate comes before its bake
        _retime(scene)
    history.mark(scheduler.awaited())


def _before_load(*_: Any) -> None:
    tasks.cancel()
    scheduler.reset()


def _after_load(*_: Any) -> None:
    scheduler.reset()
    _clocks.clear()
    _clocks.update({scene.session_uid: _clock_of(scene) for scene in bpy.data.scenes})
    _objects[0] = -1
    _new_objects()
    history.reset()
    catch_up()


def _before_save(*_: Any) -> None:
    _disown_copies()
    marks.strip()


def _after_update(scene: bpy.types.Scene, graph: Any) -> None:
    if len(bpy.data.objects) != _objects[0]:
        _objects[:] = len(bpy.data.objects), len(storage.all_records())
        if (new := _new_objects()) and _objects[1]:
            duplicates.complete(new)
            if not hasattr(bpy.app.handlers, "blend_import_post"):  # Blender 4.2
                attaching.hide_replaced(new)
        _disown_copies()  # before the user takes one out of its mechanism, or into another
    if _objects[1]:
        tilting.notice([each.id.original for each in graph.updates if each.is_updated_transform])
    if _objects[1] or scheduler.states:
        history.note_update(graph, scheduler.awaited())
    scene = scene.original  # type: ignore[assignment]
    clock = _clock_of(scene)
    before, _clocks[scene.session_uid] = _clocks.get(scene.session_uid, clock), clock
    if clock != before:
        _retime(scene)


def _new_objects() -> list[bpy.types.Object]:
    """Return the objects that have been made or appended since the last call."""
    new = [item for item in bpy.data.objects if item.session_uid > _newest[0]]
    _newest[0] = max([_newest[0], *(item.session_uid for item in new)])
    return new


def _disown_copies() -> None:
    """Make the user's duplicates of parts into ordinary objects."""
    for root, _ in storage.all_records():
        if root.is_editable:
            storage.disown_copies(root)


def _clock_of(scene: bpy.types.Scene) -> tuple[float, int]:
    return scene.render.fps / scene.render.fps_base, scene.frame_end


def _retime(scene: bpy.types.Scene) -> None:
    """Bake again what was baked at another frame rate, or for a shorter range."""
    for root, record in storage.records_in(scene) if scheduler.uses_workers else ():
        if record.fps and not is_timed(record, timing_of(scene, record.options)):
            scheduler.state_of(root).rebake = True
            scheduler.solve_if_changed(root, again=True)


_HANDLERS = {
    "depsgraph_update_post": _after_update,
    "undo_pre": _before_undo,
    "redo_pre": _before_undo,
    "undo_post": _after_undo,
    "redo_post": _after_undo,
    "load_pre": _before_load,
    "load_post": _after_load,
    "save_pre": _before_save,
}


def register() -> None:
    handlers: Any = bpy.app.handlers
    for event, handler in _HANDLERS.items():
        handlers.persistent(handler)
        getattr(handlers, event).insert(0, handler)  # others may ask for the new state


def unregister() -> None:
    for event, handler in _HANDLERS.items():
        if handler in getattr(bpy.app.handlers, event):
            getattr(bpy.app.handlers, event).remove(handler)
    tasks.shut_down()
    scheduler.shut_down()
    history.shut_down()
    forget_solids()
    forget_surfaces()
