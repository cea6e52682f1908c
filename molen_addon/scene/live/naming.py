"""Renaming a joint or part in the declaration, in the options, and on its existing objects."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import bpy

from ...model import renaming
from ...model.errors import InputError
from ...model.names import owner_of
from ..build import attaching
from ..data import storage
from . import scheduler
from .editing import document_of, edit, writable


def rename(root: bpy.types.Object, old: str, new: str) -> None:
    """Rename an entry everywhere. Raises InputError, and changes nothing, if `new` is refused."""
    record, document = writable(root), document_of(root)
    names = renaming.rename(document, old, new)
    for made, item in storage.made_under(root).items():
        stem = owner_of(made)
        if stem in names:
            item[storage.NAME] = names[stem] + made.removeprefix(stem)
            if re.fullmatch(re.escape(made) + r"(\.\d+)?", item.name):  # not the user's choice
                item.name = item[storage.NAME]
        elif stem in names.values():  # of a removed entry, which the last good state still shows
            item[storage.NAME] = f".{made}.{item.session_uid}"
    for item in root.children_recursive:
        note: Any = item.get(attaching.TAG)
        if hasattr(note, "get") and note.get("part") in names:
            note["part"] = names[note["part"]]
    options = {
        k: v if isinstance(v, str) else _swapped(v, names) for k, v in record.options.items()
    }
    shown = copy.deepcopy(record.mechanism if record.shown is None else record.shown)
    with suppress(InputError, KeyError):  # the last good state goes by the objects' names too
        renaming.rename(shown, old, new)
    state = scheduler.state_of(root)
    state.halt()  # what it is solving has the old names
    state.chosen = [names.get(name, name) for name in state.chosen]
    storage.store(root, replace(record, options=options, shown=shown, baked=False))
    edit(root, lambda stored: stored.update(document))


def _swapped(value: Any, names: Mapping[str, str]) -> Any:
    """Return an option's value with the new names. Any text in a list or table counts as a name."""
    if isinstance(value, dict):
        return {names.get(key, key): _swapped(each, names) for key, each in value.items()}
    if isinstance(value, list):
        return [_swapped(each, names) for each in value]
    return names.get(value, value) if isinstance(value, str) else value
