"""What Molen keeps in a .blend: plain custom properties, which survive without the add-on.

A mechanism's root is the empty that all its objects hang from. It holds a `Record` as JSON text.
Every object, mesh and curve that Molen made also holds the name that it was made under, since both
users and Blender rename things.
"""

from __future__ import annotations

import json
import math
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import bpy

from ...model.documents import declared_names
from ...model.errors import InputError
from ...model.names import parse_name
from . import paths

VERSION = 2
RECORD = "molen"
NAME = "molen_name"
STAMP = "molen_stamp"  # on a mesh, and on its object: a digest of what it was made from
_CHECK = ', "check": '  # ends a record, with the CRC of what stands before it
_FOLDERS = re.compile(r"""(?<![^\s'"(])(?:[A-Za-z]:\\+|/)(?:[^\s/\\:'"][^/\\:'"]*[/\\]+)+""")
_MOST_DEPTH = 48  # far more than a file or a field can give, and far less than Python can copy
# The session_uid of the root that was last started, and that of the object that was active then.
_started: list[tuple[int, int | None]] = []


@dataclass(frozen=True)
class Record:
    """All that a root stores: the declaration, its options, and facts about the last build."""

    mechanism: dict[str, Any]  # as in a mechanism file
    source: str = ""  # the file's absolute path, or the example's name
    # Of the last build:
    warnings: tuple[str, ...] = ()
    duration: float = 0.0
    fps: float = 0.0
    # The rest may be missing from a stored record.
    options: dict[str, Any] = field(default_factory=dict)  # sidebar settings; not in files
    edited: bool = False  # the mechanism differs from its source
    shown: dict[str, Any] | None = None  # what the objects show, if not `mechanism`
    baked: bool = True  # the keyframes are up to date with what is shown and with `options`
    timing: dict[str, Any] = field(default_factory=dict)  # the `Timing` of the last bake
    up: str = "z"  # the declared up axis that the root's rotation was last set for
    copies: dict[str, Any] = field(default_factory=dict)  # the points of each waypoint file
    animated: tuple[str, ...] = ()  # the objects that got keys
    unplaced: bool = False  # it has yet to be moved clear of the scene's other mechanisms
    outdated: tuple[str, ...] = ()  # the parts that have changed under a mesh of the user's


def has(block: Any, key: str) -> bool:
    return key in block


def store(root: bpy.types.Object, record: Record) -> None:
    """Write a record to a root, with its file paths made relative to the .blend."""
    fields = paths.converted(vars(record), partial(paths.relative, folder=paths.blend_folder()))
    # Strip folders from warnings, such as the notice that the C module failed to load.
    fields["warnings"] = [_FOLDERS.sub("", warning) for warning in record.warnings]
    text = _sealed(json.dumps({"version": VERSION, **fields})[:-1])
    if text != root.get(RECORD):
        root[RECORD] = text
        # Blender 5 keeps a second, hidden copy of an older file's custom properties.
        hidden: Any = getattr(root, "bl_system_properties_get", dict)()
        if hidden:
            hidden.pop(RECORD, None)


def rebase_paths(folder: str | None) -> None:
    """Make all paths relative to the folder of a coming save; with None, to the open file's."""
    records, here = all_records(), paths.folder_of(bpy.data.filepath)
    if here and here not in paths.former_folders:
        paths.former_folders.append(here)
    paths.saving_in[:] = [] if folder is None else [folder]
    for root, record in records:
        if root.is_editable:
            store(root, record)


def _sealed(fields: str) -> str:
    """Close an unfinished JSON object with a CRC of its text, which reveals outside edits."""
    return f"{fields}{_CHECK}{zlib.crc32(fields.encode(errors='replace'))}}}"


def record_of(root: bpy.types.Object) -> Record:
    """Read a root's record. Raises InputError if it is damaged, or from a later release."""
    text = str(root[RECORD])
    return _parsed(text, paths.folders_of(root) if '"//' in text or '"home"' in text else ())


@lru_cache(maxsize=64)  # a panel asks at every redraw
def _parsed(text: str, folders: tuple[str, ...]) -> Record:
    with suppress(ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        data = json.loads(text)
        if data["version"] > VERSION:
            raise InputError("this mechanism was built by a newer Molen; update Molen to change it")
        untouched = "check" not in data or text == _sealed(text.rpartition(_CHECK)[0])
        record = Record(
            dict(data["mechanism"]),
            str(data["source"]),
            tuple(map(str, data["warnings"])),
            float(data["duration"]),
            float(data["fps"]),
            dict(data.get("options", {})),
            bool(data.get("edited")),
            None if data.get("shown") is None else dict(data["shown"]),
            bool(data.get("baked", True)) and untouched,
            dict(data.get("timing", {})),
            str(data.get("up", data["mechanism"].get("up", "z"))),
            dict(data.get("copies", {})),
            tuple(map(str, data.get("animated", ()))),
            bool(data.get("unplaced")),
            tuple(map(str, data.get("outdated", ()))),
        )
        frames = record.duration * record.fps + record.timing.get("start", 1)
        if math.isfinite(frames) and not _too_deep(data):
            found = partial(paths.absolute, folders=folders, home=str(data.get("home", "")))
            return Record(**paths.converted(vars(record), found))
    raise InputError(f"this mechanism's custom property {RECORD!r} is damaged; open its file again")


def _too_deep(data: Any) -> bool:
    level = [data]
    for _ in range(_MOST_DEPTH):
        held = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [x for items in held for x in items if type(x) in (dict, list)]):
            return False
    return True


def roots_in(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    return [item for item in scene.objects if has(item, RECORD)]


def all_records() -> list[tuple[bpy.types.Object, Record]]:
    """Return each root in the file with its record, skipping those that cannot be read.

    Roots in no collection are skipped too: a deleted root lingers while anything points to it.
    """
    return _records(
        item for item in bpy.data.objects if has(item, RECORD) and item.users_collection
    )


def root_of(item: bpy.types.Object | None) -> bpy.types.Object | None:
    """Return the root of the mechanism that an object belongs to, or None."""
    while item is not None and not has(item, RECORD):
        item = item.parent
    return item


def scene_of(root: bpy.types.Object) -> bpy.types.Scene:
    """Return the current scene, or the root's first scene if it is only in others."""
    here, scenes = bpy.context.scene, root.users_scene
    assert here is not None
    return here if here in scenes or not scenes else scenes[0]


def make_current(context: bpy.types.Context, root: bpy.types.Object | None) -> None:
    """Have the sidebar work on a new, empty mechanism, although the selection is elsewhere."""
    active = context.active_object
    _started[:] = [(root.session_uid, active.session_uid if active else None)] if root else []


def current_root(context: bpy.types.Context) -> bpy.types.Object | None:
    """Return the root of the mechanism that the sidebar works on, or None.

    That is a mechanism just started and still empty, else the active object's, else the scene's
    only one.
    """
    active: Any = context.active_object
    scene: Any = context.scene
    root = root_of(active)
    for uid, was_active in _started if scene else ():
        if root and root.session_uid == uid:
            break
        if (root or not active) and (active and active.session_uid) != was_active:
            _started.clear()  # the user has turned to another mechanism, or to none
        else:
            new: Iterator[bpy.types.Object] = (
                each for each in scene.objects if each.session_uid == uid
            )
            if (empty := next(new, None)) and not declared_names(_declaration(empty)):
                return empty
    if root:
        return root
    roots = roots_in(scene) if scene else []
    return roots[0] if len(roots) == 1 else None


def _declaration(root: bpy.types.Object) -> dict[str, Any]:
    return next((record.mechanism for _, record in _records([root])), {})


def records_in(scene: bpy.types.Scene) -> list[tuple[bpy.types.Object, Record]]:
    """Return each root in a scene with its record, skipping those that cannot be read."""
    return _records(roots_in(scene))


def _records(roots: Iterable[bpy.types.Object]) -> list[tuple[bpy.types.Object, Record]]:
    found = []
    for root in roots:
        with suppress(InputError):
            found.append((root, record_of(root)))
    return found


def name_of(item: bpy.types.Object) -> str:
    """Return the name of the piece that Molen made an object for, or "" for any other object."""
    return parse_name(str(item.get(NAME, "")))


def made_under(root: bpy.types.Object) -> dict[str, bpy.types.Object]:
    """Return the objects that Molen made for a mechanism, by the names they were made under.

    Where the user has copied one, the oldest counts as Molen's.
    """
    found: dict[str, bpy.types.Object] = {}
    for item in sorted(_members(root), key=lambda each: each.session_uid):
        found.setdefault(name_of(item), item)
    return found


def disown_copies(root: bpy.types.Object) -> dict[str, bpy.types.Object]:
    """Return the same as `made_under`, and remove Molen's name from the user's copies.

    Otherwise a copy could pass for the original, since a saved file does not say which came first.
    """
    members = sorted(_members(root), key=lambda each: each.session_uid)
    found: dict[str, bpy.types.Object] = {}
    for item in members:
        if found.setdefault(name_of(item), item) != item:
            del item[NAME]
    return found


def _members(root: bpy.types.Object) -> Iterator[bpy.types.Object]:
    named = (item for item in root.children_recursive if isinstance(item.get(NAME), str))
    return (item for item in named if root_of(item) == root)
