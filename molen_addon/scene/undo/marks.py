"""Making Blender's undo reload all the data that a build changes.

Undo reloads only the data whose bytes differ between two steps, and keeps the rest as it is. An
object that it keeps wrongly may point to a mesh that it frees. That can happen in two ways:

- A new mesh lies at the address of one that an earlier build freed, so its object looks the same.
- A build is written at a step that has later steps to redo, and so cannot be added to that step.

So all the data that a build may change holds a hidden custom property, the mark. Its value is new
after each build, and in each step while a build is awaited. Leaving such a step, in either
direction, reloads all that data, and takes the build back whole. Saved files hold no marks.
"""

from __future__ import annotations

import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import bpy

from ..build import shelving
from ..data import storage
from .steps import UndoStack, UndoStep

KEY = "_molen_mark"
_MOST = 1024  # marks that are remembered; Blender keeps at most 256 steps
_NOT_UNDONE = (bpy.types.WindowManager, bpy.types.Screen, bpy.types.WorkSpace)

Root = bpy.types.Object


@dataclass
class _Mark:
    """Which roots one value of the mark was put on, and between which undo steps."""

    roots: frozenset[int]  # by session_uid
    put_after: UndoStep | None  # the step that was active when it was put on
    taken_after: UndoStep | None = None  # the step that was active when it was replaced


_marks: dict[int, _Mark] = {}  # by the property's value
_current: list[_Mark] = []  # the mark of the builds that are awaited now, if any
_used = [False]  # the file may hold marks


def _affected(root: Root) -> set[Any]:
    """Return a mechanism's objects, the data that they use, and the data that points to them."""
    objects = {root, *root.children_recursive, *shelving.shelved_under(root).values()}
    objects |= {
        item
        for collection in root.users_collection
        for item in collection.objects
        if storage.has(item, storage.NAME) and item.parent is None
    }
    found: set[Any] = {*objects, *root.users_scene}
    found.update(*bpy.data.user_map(subset=list(objects)).values())
    for item in objects:
        found |= {item.data, getattr(item.data, "shape_keys", None)}
        found |= {slot.material for slot in item.material_slots}
        found |= {getattr(each, "node_group", None) for each in item.modifiers}
    animated = [each.animation_data for each in found if getattr(each, "animation_data", None)]
    found |= {each.action for each in animated}
    found |= {s.action for each in animated for track in each.nla_tracks for s in track.strips}
    return {
        each
        for each in found
        if each and each.library is None and not isinstance(each, _NOT_UNDONE)
    }


def all_data() -> Iterator[Any]:
    """Yield every data-block of the open file."""
    for each in bpy.data.bl_rna.properties:
        if each.type == "COLLECTION":
            yield from getattr(bpy.data, each.identifier)


def strip() -> None:
    """Take every mark off the file's data."""
    for block in all_data() if _used[0] else ():
        if KEY in block:
            del block[KEY]
    _current.clear()


def _put(roots: Iterable[Root]) -> int:
    """Mark all the data of these mechanisms with a new value, and return that value."""
    value = secrets.randbits(31)
    for block in set().union(*map(_affected, roots)):
        block[KEY], _used[0] = value, True
    return value


def renew(awaited: Sequence[Root], stack: UndoStack, built: Root | None = None) -> None:
    """Give new marks to the mechanisms that need them.

    Those that await a build get one for each undo step. So does, once, a mechanism that was just
    `built` or is no longer awaited.
    """
    owners, last = (
        frozenset(root.session_uid for root in awaited),
        _current[0] if _current else None,
    )
    if stack.active is None or (
        last and not built and (last.roots, last.put_after) == (owners, stack.active)
    ):
        return
    over = {built.session_uid} if built else set()
    if last:
        last.taken_after = stack.active
        over |= last.roots
        _current.clear()
    if over := over - owners:
        _put(root for root, _ in storage.all_records() if root.session_uid in over)
    if awaited:
        _current.append(_marks.setdefault(_put(awaited), _Mark(owners, stack.active)))
        if len(_marks) > _MOST:
            del _marks[next(iter(_marks))]


def are_awaiting() -> bool:
    """Return whether some mechanism is now marked as awaiting a build."""
    return bool(_current)


def note_join(before: UndoStack) -> None:
    """Record that the active step is about to be replaced by one that holds the current mark."""
    if _current and before.active is not None and before.active.is_global:
        _current[0].put_after = before.previous


def awaited_at_step() -> list[Root]:
    """After an undo or redo, return the roots that awaited a build when this step was made."""
    _current.clear()
    roots = (root for root, _ in storage.all_records()) if _marks else ()
    return [root for root in roots if isinstance(value := root.get(KEY), int) and value in _marks]


def is_reversible(root: Root, stack: UndoStack) -> bool:
    """Return whether leaving the active step would take back a build of this root whole.

    That holds if no other step has the root's mark, and all the root's data has it. The root must
    be one that `awaited_at_step` returned.
    """
    mark = _marks[value := root[KEY]]
    alone = (mark.put_after, mark.taken_after) == (stack.previous, stack.active)
    return alone and all(block.get(KEY) == value for block in _affected(root))


def forget() -> None:
    """Strip and forget all marks, including those that came with a recovered autosave."""
    _used[0] |= any(storage.has(scene, KEY) for scene in bpy.data.scenes)
    strip()
    _marks.clear()
    _used[0] = False
