"""Making it safe to build a mechanism at an undo step that has later steps to redo.

Such a build cannot be added to its step, since that would end Redo. But Blender's undo reloads only
the data that differs between two steps, and keeps the rest as it is, so an object could keep a mesh
that the undo frees. Therefore, while a build is awaited, all the data that it may change holds a
hidden custom property, whose value is new in each step. Leaving such a step, in either direction,
reloads all that data, and so takes the build back whole.
"""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import bpy

from .. import storage
from .steps import UndoStack, UndoStep

KEY = "_molen_pending"
_MOST = 1024  # marks that are remembered; Blender keeps at most 256 steps
_NOT_UNDONE = (bpy.types.WindowManager, bpy.types.Screen, bpy.types.WorkSpace)

Root = bpy.types.Object


@dataclass
class _Mark:
    roots: frozenset[int]
    put_after: UndoStep | None  # the step that was active when it was put on
    taken_after: UndoStep | None = None  # and when it was taken off


_marks: dict[int, _Mark] = {}  # by the property's value
_current: list[_Mark] = []  # the one that is on the data now


def _affected(root: Root) -> set[Any]:
    """A mechanism's objects, what they are made of, and whatever points to them."""
    objects = {root, *root.children_recursive}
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
    for each in bpy.data.bl_rna.properties:
        if each.type == "COLLECTION":
            yield from getattr(bpy.data, each.identifier)


def strip() -> None:
    """Take every mark off the file's data."""
    for block in all_data():
        if KEY in block:
            del block[KEY]
    _current.clear()


def renew(roots: Sequence[Root], stack: UndoStack, built: bool = False) -> None:
    """Mark the mechanisms that await a build, unless that was done since the last step.

    `built` says that there may be new data.
    """
    owners = frozenset(root.session_uid for root in roots)
    if _current:
        if not built and (_current[0].roots, _current[0].put_after) == (owners, stack.active):
            return
        _current[0].taken_after = stack.active
        strip()
    if roots and stack.active is not None:
        value = secrets.randbits(31)
        _marks[value] = _Mark(owners, stack.active)
        _current.append(_marks[value])
        for block in set().union(*map(_affected, roots)):
            block[KEY] = value
        if len(_marks) > _MOST:
            del _marks[next(iter(_marks))]


def are_on() -> bool:
    return bool(_current)


def note_join(before: UndoStack) -> None:
    """The active step is about to be replaced by one that holds the current mark."""
    if _current and before.active is not None and before.active.is_global:
        _current[0].put_after = before.previous


def take_reversible(stack: UndoStack) -> set[int]:
    """After an undo or redo: strip the marks, and return the roots that may be built here."""
    found, marked = set(), bool(_current)
    for root, _ in storage.all_records():
        if (value := root.get(KEY)) is not None:
            mark, marked = _marks.get(value), True
            alone = mark and (mark.put_after, mark.taken_after) == (stack.previous, stack.active)
            if alone and all(block.get(KEY) == value for block in _affected(root)):
                found.add(root.session_uid)
    if marked:
        strip()
    return found


def forget() -> None:
    strip()
    _marks.clear()
