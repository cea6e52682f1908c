"""Renaming and removing an entry, and mending all that names it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .documents import (
    Document,
    declared_names,
    faults_at,
    form_of,
    further_names,
    items_in,
    keys_in,
    locate,
    put,
    sections,
)
from .errors import InputError
from .keys import Section, Table, Variants
from .unused import pruning
from .values import BadValueError, ListOf, Name, Plain, ValueType


def check_name(document: Document, name: str) -> None:
    try:
        Section(Plain()).read({name: 0})
    except BadValueError as error:
        raise InputError(f"{name!r} will not do: {error.faults[0][1]}") from None
    for other, title in declared_names(document).items():
        if name in (other, *further_names(document, title, other, other)):
            raise InputError(f"the name {name!r} is taken; choose another")


def rename(document: Document, old: str, new: str) -> dict[str, str]:
    """Rename an entry everywhere. Return a map from old names to new, with its copies' too."""
    check_name(document, new)
    title = declared_names(document)[old]
    copies = (further_names(document, title, old, each) for each in (old, new))
    names = {old: new} | dict(zip(*copies, strict=True))
    for each in (*sections(), *sections(declaring=False)):
        if isinstance(document.get(each), dict):
            document[each] = {
                names.get(name, name): _renamed(locate(document, (each, name)).type, raw, names)
                for name, raw in document[each].items()
            }
    return names


def _renamed(kind: ValueType, raw: Any, names: Mapping[str, str]) -> Any:
    """Return the data with names replaced. Any text in a user's own constraint may be a name."""
    kind = form_of(kind, raw)
    if isinstance(raw, dict):
        types = {name: each.type for name, each in keys_in(kind, raw).items()}
        return {k: _renamed(types.get(k, Plain()), v, names) for k, v in raw.items()}
    item = kind.item if isinstance(kind, ListOf) else kind
    if isinstance(raw, list):
        return [_renamed(item, each, names) for each in raw]
    return names.get(raw, raw) if isinstance(raw, str) and isinstance(item, Name | Plain) else raw


def remove(document: Document, name: str) -> None:
    """Remove an entry, and what depends on it: its driver, a bar that it ended, a shape on it."""
    with pruning(document):
        _remove(document, name)


def _remove(document: Document, name: str) -> None:
    title = declared_names(document).get(name)
    if title is None:
        return
    gone = {name, *further_names(document, title, name, name)}
    put(document, (title, name), None)
    for each in sections(declaring=False):
        for subject in gone:
            put(document, (each, subject), None)
    orphans = []
    for other, title in declared_names(document).items():
        path = title, other
        spot, sound = locate(document, path), not faults_at(document, path)
        left = _without(spot.type, spot.raw, gone)
        if left is None:
            orphans.append(other)
        elif left != spot.raw:
            if "meshes" in spot.raw and "meshes" not in left:
                left.pop("toward", None)  # it was round the mate that is gone
            put(document, path, left)
            for key, _ in faults_at(document, path) if sound else ():  # such as a third length
                put(document, (*path, key), None)
            orphans += [other] * bool(sound and faults_at(document, path))
    for other in orphans:
        _remove(document, other)


def _without(kind: ValueType, raw: Any, gone: set[str]) -> Any:
    """The value with no mention of those names; None if nothing of use is left."""
    kind = form_of(kind, raw)
    if isinstance(kind, Table | Variants) and isinstance(raw, dict):
        keys, table = keys_in(kind, raw), {}
        for name, value in raw.items():
            declared = keys.get(name)
            left = _without(declared.type, value, gone) if declared else value
            if left is not None:
                table[name] = left
            elif value is not None and declared and declared.default not in (None, ()):
                return None  # it is required, or its default would be another part
        return table
    if isinstance(kind, ListOf):
        items = items_in(kind, raw)
        kept = [each for item in items if (each := _without(kind.item, item, gone)) is not None]
        if kept == items:
            return raw
        fewest = max(kind.fewest, 1 if kind.bare else 2)  # one end of a bar is no bar
        return kept if len(kept) >= fewest else None
    return None if isinstance(kind, Name) and isinstance(raw, str) and raw in gone else raw


def users_of(document: Document, name: str) -> list[str]:
    """The entries that name this one, such as a joint's links."""
    spots = {
        other: locate(document, (title, other))
        for other, title in declared_names(document).items()
        if _mentions(document[title][other], name)
    }
    return [
        other
        for other, spot in spots.items()
        if _renamed(spot.type, spot.raw, {name: ""}) != spot.raw
    ]


def _mentions(raw: Any, name: str) -> bool:
    if isinstance(raw, dict | list):
        return any(
            _mentions(each, name) for each in (raw.values() if isinstance(raw, dict) else raw)
        )
    return bool(raw == name)
