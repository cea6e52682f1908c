"""Translating between the viewport's selection and the declared names of joints and parts."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import bpy

from ...model.documents import declared_names
from ...model.errors import MolenError
from ...model.names import is_derived, owner_of
from ..data import storage
from . import scheduler

Root = bpy.types.Object

# An undo step may be taken before the objects are built, so the root holds what is to be selected.
_AWAITED = "molen_awaited"


def entry_of(item: bpy.types.Object, names: Iterable[str]) -> str | None:
    """Return the declared name behind an object: "A" for "A.post", "planet" for "planet_2"."""
    made = owner_of(storage.name_of(item))
    stem, _, number = made.rpartition("_")
    if made in names:
        return made
    return stem if number.isdecimal() and stem in names else None


def _entry_behind(item: bpy.types.Object | None, names: Iterable[str]) -> str | None:
    """Return the declared name of an object, or of the part that it is attached to."""
    while item is not None and not (
        storage.has(item, storage.NAME) or storage.has(item, storage.RECORD)
    ):
        item = item.parent
    return entry_of(item, names) if item is not None else None


def _clickable(layer: Any, item: bpy.types.Object) -> list[bpy.types.Object]:
    """Return a part's object or, if that cannot be clicked, the objects attached to it."""
    if item.visible_get(view_layer=layer) and not item.hide_select:
        return [item]
    attached = (child for child in item.children if not storage.has(child, storage.NAME))
    return [each for child in attached for each in _clickable(layer, child)]


def _objects_of(layer: Any, root: Root, names: list[str]) -> dict[str, list[bpy.types.Object]]:
    """Return the objects to select for each of these names that has any."""
    declared, found = declared_names(storage.record_of(root).mechanism), dict[str, list[Any]]()
    for made, item in storage.made_under(root).items():
        name = entry_of(item, declared)
        if name and name in names and not is_derived(made) and (objects := _clickable(layer, item)):
            found.setdefault(name, []).extend(objects)
    return found


def selected(context: Any) -> tuple[Root | None, list[str]]:
    """Return the current mechanism's root and its selected names, with the active one last."""
    root = storage.current_root(context)
    try:
        names = declared_names(storage.record_of(root).mechanism) if root else {}
    except MolenError:
        return root, []
    if root is None:
        return None, []
    objects, chosen = context.view_layer.objects, scheduler.state_of(root).chosen
    mine = [item for item in objects.selected if item and storage.root_of(item) == root]
    found = {_entry_behind(item, names) for item in mine}
    if root in mine and objects.active == root:  # it stands in for entries with no object in sight
        shown = _objects_of(context.view_layer, root, chosen)
        awaited = _again in scheduler.state_of(root).then  # they may be posed, but not yet selected
        found |= {name for name in chosen if name in names and (awaited or name not in shown)}
    active = _entry_behind(objects.active, names) if objects.active in mine else None
    order = [name for name in dict.fromkeys([*chosen, *names]) if name in found]
    return root, sorted(order, key=lambda name: name == active)


def select(context: Any, root: Root, names: Iterable[str]) -> None:
    """Select these names and make the last active. One with no object yet is selected later."""
    state, wanted = scheduler.state_of(root), list(names)
    state.chosen = wanted
    if not _select(context.view_layer, root, wanted) and _again not in state.then:
        state.then += [_again] * (state.wanted or state.job is not None)
    if _again in state.then and root.is_editable:
        root[_AWAITED] = json.dumps(wanted)


def resume(root: Root) -> None:
    """After an undo, select again what was waiting for its object at that step."""
    state = scheduler.state_of(root)
    with suppress(KeyError, TypeError, ValueError):
        state.chosen = [str(name) for name in json.loads(root[_AWAITED])]
        state.then += [_again] * (_again not in state.then)


def _again(root: Root) -> None:
    """After a build, select the names that had no object, unless the user has moved on."""
    if storage.has(root, _AWAITED):
        del root[_AWAITED]
    layer = bpy.context.view_layer
    if layer is not None and layer.objects.active == root:
        _select(layer, root, scheduler.state_of(root).chosen)


def _select(layer: Any, root: Root, wanted: list[str]) -> bool:
    """Select the objects of these names, and return whether every name has one."""
    layer.update()
    shown = _objects_of(layer, root, wanted)
    for item in list(layer.objects.selected):
        item.select_set(False, view_layer=layer)
    complete = bool(wanted) and len(shown) == len(set(wanted))
    objects = [item for name in wanted for item in reversed(shown.get(name, []))]
    objects += [root] * (not complete and root.name in layer.objects)
    for item in objects:
        item.select_set(True, view_layer=layer)
        layer.objects.active = item
    return complete
