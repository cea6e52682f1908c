"""Drivers and targets that follow the user's own keyframes.

What is followed is sampled into a table of `motion = "keys"`, so the declaration stays plain data.
The root points to each followed object with a custom property, which survives renaming, and the
table is sampled again whenever that object, what moves it or the scene's timing changes.
"""

from __future__ import annotations

import json
import math
import time
import zlib
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import bpy

from ...model.errors import MolenError
from ...model.units import units_of
from ...model.values import BadValueError, Rate
from .. import live
from ..data import storage
from ..data.window import redraw, windows
from . import sampling

LINKS = "molen_follows"
KEPT = ("response", "damping_ratio")  # the keys of a table that sampling leaves alone
_CALM = 0.1  # seconds from a change until it is sampled
_SLICE = 0.1  # seconds for which a slow control is sampled, before Blender handles its events again
_OTHER_DURATION = 10  # seconds: of a run that declares no duration, and does not repeat

Root = bpy.types.Object


class ControlLink(NamedTuple):
    """The link from a driver or target to the user's object that it follows."""

    section: str  # "drivers" or "targets"
    name: str
    item: bpy.types.Object | None  # None once it is deleted
    path: str  # of a driver's property; a target follows its object's place
    digest: int = 0  # of the table that it last gave
    units: str | None = None  # the mechanism's when it began, which its numbers are still read in


_faults: dict[tuple[int, str], str] = {}  # by root and entry: why it could not be sampled
_timings: dict[int, object] = {}  # by root: its frames and units when it was last sampled
_due: set[int] = set()
_heavy: set[int] = set()  # the roots whose sampling has taken more than a slice


def _digest(table: Any) -> int:
    sampled = [table.get(key) for key in ("times", "values", "positions")]
    return zlib.crc32(json.dumps(sampled).encode()) >> 1


def _stored(root: Root) -> Iterator[ControlLink]:
    """Yield the links on a root. Anyone can edit a custom property, so bad ones are skipped."""
    tables: Any = root.get(LINKS)
    for each in tables.values() if hasattr(tables, "values") else ():
        link = ControlLink(*map(each.get, ControlLink._fields)) if hasattr(each, "get") else None
        if link and all(isinstance(text, str) for text in (link.section, link.name, link.path)):
            yield link if isinstance(link.item, bpy.types.Object) else link._replace(item=None)


def links_of(root: Root) -> list[ControlLink]:
    """Return the links whose entries still have keys. A renamed entry is found by its table."""
    found, document = [], storage.record_of(root).mechanism
    for link in _stored(root):
        if not isinstance(entries := document.get(link.section), dict):
            continue
        keyed = [k for k, v in entries.items() if isinstance(v, dict) and v.get("motion") == "keys"]
        renamed = (name for name in keyed if _digest(entries[name]) == link.digest)
        if name := link.name if link.name in keyed else next(renamed, None):
            found.append(link._replace(name=name))
    return found


def link_of(root: Root, name: str) -> ControlLink | None:
    return next((link for link in links_of(root) if link.name == name), None)


def fault_of(root: Root, link: ControlLink) -> str:
    """Return why an entry's keys no longer follow its object, or "" if they do."""
    if link.item is None or not link.item.users_scene:
        return "The object that it followed is gone. It keeps the last keys."
    return _faults.get((root.session_uid, link.name), "")


def _store(root: Root, links: list[ControlLink]) -> None:
    tables = ({k: v for k, v in link._asdict().items() if v is not None} for link in links)
    root[LINKS] = {str(index): table for index, table in enumerate(tables)}
    if not links:
        del root[LINKS]


def follow(root: Root, section: str, name: str, item: bpy.types.Object, path: str = "") -> None:
    """Make an entry follow an object. Raises InputError, and changes nothing, if it cannot."""
    link = ControlLink(section, name, item, path)
    try:
        _take(root, [*(each for each in links_of(root) if each.name != name), link], [link])
    finally:
        sampling.readings.pop(root.session_uid, None)


def release(root: Root, name: str) -> None:
    """Stop an entry from following its object. It keeps its keys, which can then be edited."""
    if storage.has(root, LINKS):
        _store(root, [link for link in links_of(root) if link.name != name])


def _take(root: Root, links: list[ControlLink], sampled: list[ControlLink]) -> bool:
    """Sample some of the links into the declaration. Returns whether it changed."""
    document = live.document_of(root)
    links = [link._replace(units=_units_of(link, document)) for link in links]
    for link in sampled:
        entries = document.setdefault(link.section, {})
        glide = {k: v for k, v in entries.get(link.name, {}).items() if k in KEPT}
        assert link.item is not None
        table = sampling.table_of(root, link.item, link.path, link.name, _units_of(link, document))
        entries[link.name] = table | glide | ({"wait": True} if link.path else {})
        if _outlasts(table, document):
            document.setdefault("run", {})["duration"] = table["times"][-1]
    links = [link._replace(digest=_digest(document[link.section][link.name])) for link in links]
    if document == storage.record_of(root).mechanism and links == links_of(root):
        return False
    _store(root, links)
    live.edit(root, lambda declared: declared.update(document))
    return True


def _units_of(link: ControlLink, document: dict[str, Any]) -> str:
    return units_of({"units": link.units}, units_of(document) or "mm") or "mm"


def _outlasts(table: dict[str, Any], document: dict[str, Any]) -> bool:
    """Return whether a table's keys go on past the end of the declared run."""
    try:
        duration = Rate().read(document.get("run", {}).get("duration", _OTHER_DURATION))
    except BadValueError:
        return False  # a bad edit, which is the user's to mend
    return Rate().read(table["times"][-1]) > duration


def _measures_of(root: Root) -> object:
    return sampling.frames_of(root), storage.record_of(root).mechanism.get("units")


def refresh(root: Root) -> None:
    """Sample all of a mechanism's links again. One that fails keeps its keys and says why."""
    links = links_of(root)
    _timings[root.session_uid] = _measures_of(root)
    if root.session_uid not in sampling.readings:  # else it goes on after a pause
        sampling.sources.pop(root.session_uid, None)
    for link in links:
        _faults.pop((root.session_uid, link.name), None)
        if not fault_of(root, link):
            try:
                with live.derived():
                    _take(root, links_of(root), [link])
            except MolenError as error:
                _faults[root.session_uid, link.name] = f"It keeps the last keys: {error}."
    sampling.readings.pop(root.session_uid, None)


def is_sampling(root: Root) -> bool:
    """Return whether a control that is slow to evaluate has changed, and is still being read."""
    return root.session_uid in _due & _heavy


def _followers() -> Iterator[Root]:
    roots = (root for root, _ in storage.all_records() if storage.has(root, LINKS))
    return (root for root in roots if root.is_editable and root.users_scene)


def catch_up(seconds: float = math.inf, skipped: Collection[int] = ()) -> None:
    """Sample whatever may have changed. What takes longer than `seconds` stays due."""
    roots = {root.session_uid: root for root in _followers()}
    _due.intersection_update(roots)
    sampling.deadline[0] = time.monotonic() + seconds
    try:
        for uid in _due.difference(skipped):
            _due.discard(uid)
            try:
                refresh(roots[uid])
            except sampling.SamplingPaused:
                _due.add(uid)
                _heavy.add(uid)
    finally:
        sampling.deadline[0] = math.inf


def _soon(root: Root) -> None:
    """Have a mechanism's links sampled again: by the timer, or at once if there is none."""
    _due.add(root.session_uid)
    sampling.readings.pop(root.session_uid, None)
    if not live.scheduler.uses_workers:
        catch_up()
    elif not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick, first_interval=_CALM)


def _tick() -> float | None:
    app: Any = bpy.app
    if app.is_job_running("RENDER"):
        return 5 * _CALM
    if bpy.context.view_layer is not None:  # so that any change since the last slice is heard of
        bpy.context.view_layer.update()
    running = (each.bl_idname for window in windows() for each in window.modal_operators if each)
    dragging = any(name.startswith(("TRANSFORM_OT", "GIZMOGROUP_OT")) for name in running)
    catch_up(_SLICE, _heavy if dragging else ())
    if _heavy:
        redraw(progress_only=True)
    return _SLICE / 4 if _due else None


def _updated(scene: Any, graph: Any) -> None:
    """After a dependency graph update, sample again the links that it may have changed."""
    if sampling.stepping[0]:
        return
    changed = {update.id.original for update in graph.updates}
    moved = {update.id.original for update in graph.updates if update.is_updated_transform}
    for root in _followers():
        links = links_of(root)
        items = [link.item for link in links if link.item is not None]
        actions = [item.animation_data.action for item in items if item.animation_data]
        shifted = root in moved and any(not link.path for link in links)
        retimed = _timings.get(root.session_uid) != _measures_of(root)
        sources = sampling.sources.get(root.session_uid, ())
        stirred = any(each.session_uid in sources for each in changed)
        if shifted or retimed or stirred or not changed.isdisjoint([*items, *actions]):
            _soon(root)


def _replaced(*_: Any) -> None:
    for root in _followers():
        _soon(root)


def _saving(*_: Any) -> None:
    catch_up()


_HANDLERS = {
    "depsgraph_update_post": _updated,
    "undo_post": _replaced,
    "redo_post": _replaced,
    "load_post": _replaced,
    "save_pre": _saving,
}


def register() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(bpy.app.handlers.persistent(handler))


def unregister() -> None:
    for event, handler in _HANDLERS.items():
        if handler in getattr(bpy.app.handlers, event):
            getattr(bpy.app.handlers, event).remove(handler)
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    for each in (_faults, _timings, _due, _heavy, sampling.sources, sampling.readings):
        each.clear()
