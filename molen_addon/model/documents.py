"""A declaration as the plain data of a file, which may be wrong anywhere.

A path is the keys and list indices that lead to a value, as in ("joints", "A", "at", 0).
"""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

from .design import Design
from .keys import GROUND, REQUIRED, Key, Section, Table, Variants, keys_of
from .values import (
    BadValueError,
    Choice,
    Either,
    ListOf,
    Name,
    Number,
    Plain,
    Position,
    Text,
    ValueType,
)

Path = tuple[str | int, ...]
Document = dict[str, Any]


def sections(declaring: bool = True) -> list[str]:
    """Return the titles of the sections that declare names, such as [links].

    With `declaring` false, return those whose entries are named after others, such as [drivers].
    """
    kinds = {title: each.type for title, each in keys_of(Design).items()}
    return [
        title
        for title, kind in kinds.items()
        if isinstance(kind, Section) and kind.declares == declaring
    ]


def declared_names(document: Mapping[str, Any]) -> dict[str, str]:
    """Each joint's and part's name, with the title of its section."""
    tables = ((title, document.get(title)) for title in sections())
    return {name: title for title, table in tables if isinstance(table, dict) for name in table}


def names_for(document: Document, wanted: Name) -> list[str]:
    """Return every name that a reference of the type `wanted` may hold, copies included."""
    found = [GROUND] * (GROUND in wanted.sections)
    for name, title in declared_names(document).items():
        if title in wanted.sections:
            found += [name, *further_names(document, title, name, name)]
    return found


def further_names(document: Document, title: str, name: str, called: str) -> tuple[str, ...]:
    spot = locate(document, (title, name))
    try:
        return tuple(spot.type.salvage(spot.raw).further_names(called))
    except (AttributeError, TypeError):  # too little of it can be read
        return ()


def variant_of(kind: Variants, raw: Any) -> str | None:
    word = (raw.get(kind.tag) if isinstance(raw, dict) else None) or kind.default
    word = str(word).strip().lower()
    return word if word in kind.classes else None


def keys_in(kind: ValueType, raw: Any) -> dict[str, Key]:
    """Return the keys that a table may have: its tag, its own keys, then the inherited ones."""
    found, cls = {}, kind.cls if isinstance(kind, Table) else None
    if isinstance(kind, Variants):
        choice, default = Choice(tuple(kind.classes)), kind.default or REQUIRED
        found[kind.tag] = Key(kind.tag, kind.tag, choice, f"Its {kind.tag}.", default)
        cls = kind.classes.get(variant_of(kind, raw) or "")
    return found if cls is None else found | _own_first(cast(Any, cls))


@cache
def _own_first(cls: type) -> dict[str, Key]:
    owners = [vars(each).get("__annotations__", {}) for each in cls.__mro__]

    def depth(declared: Key) -> int:
        return [declared.attribute in each for each in owners].index(True)

    return {each.name: each for each in sorted(keys_of(cls).values(), key=depth)}


def _has_form(kind: ValueType, raw: Any) -> bool:
    if isinstance(kind, Position | ListOf) and isinstance(raw, list):
        item = kind.item if isinstance(kind, ListOf) else Number()
        return all(_has_form(item, each) for each in raw)
    if isinstance(kind, Table | Variants):
        return isinstance(raw, dict)
    if isinstance(kind, Number):
        return isinstance(raw, int | float)
    return isinstance(kind, Text) and isinstance(raw, str)


def form_of(kind: ValueType, raw: Any) -> ValueType:
    """Resolve an `Either` to the type that the data resembles, even if the data is not valid."""
    if not isinstance(kind, Either):
        return kind
    try:
        return kind.type_of(raw)
    except BadValueError:
        return kind.second if _has_form(kind.second, raw) else kind.first


def items_in(kind: ValueType, raw: Any) -> list[Any]:
    """A list's items, or a position's three numbers."""
    items = raw if isinstance(raw, list) else [] if raw is None else [raw]
    return [*items, 0, 0, 0][:3] if isinstance(kind, Position) else list(items)


@dataclass(frozen=True)
class Spot:
    """The value at a path in a document, with its type and its key."""

    type: ValueType
    raw: Any  # as given; else the default; else None
    given: bool
    key: Key | None  # the last key on the path

    @property
    def form(self) -> ValueType:
        return form_of(self.type, self.raw)

    def child(self, step: str | int) -> Spot:
        kind = self.form
        if isinstance(step, int):
            items = items_in(kind, self.raw)
            item = kind.item if isinstance(kind, ListOf) else Number()
            return Spot(item, items[step] if step < len(items) else None, self.given, self.key)
        raw = self.raw.get(step) if isinstance(self.raw, dict) else None
        if isinstance(kind, Section):
            return Spot(kind.entry, raw, raw is not None, self.key)
        declared = keys_in(kind, self.raw).get(step) or Key(step, step, Plain(), "", None)
        if raw is None and declared.default is not None and declared.default is not REQUIRED:
            return Spot(declared.type, declared.type.write(declared.default), False, declared)
        return Spot(declared.type, raw, raw is not None, declared)


def locate(document: Mapping[str, Any], path: Path) -> Spot:
    spot = Spot(Table(Design), document, True, None)
    for step in path:
        spot = spot.child(step)
    return spot


def put(document: Document, path: Path, value: Any) -> None:
    """Set a value, with whatever must hold it. None removes it. All else stays as it is."""
    holder, step = locate(document, path[:-1]), path[-1]
    kind = holder.form
    if isinstance(step, int):
        items = items_in(kind, holder.raw)
        items[step : step + 1] = [] if value is None else [value]
        flat = isinstance(kind, Position) and len(holder.raw or ()) < 3 and not items[-1]
        alone = isinstance(kind, ListOf) and kind.bare and len(items) == 1
        optional = holder.key is not None and holder.key.default is not REQUIRED
        whole = items[:2] if flat else items[0] if alone else items
        put(document, path[:-1], None if optional and not items else whole)
        return
    table = document if len(path) == 1 else copy.copy(holder.raw)
    table = table if isinstance(table, dict) else {}
    if value is None:
        table.pop(step, None)
    else:
        table[step] = value
    if len(path) > 1:
        put(document, path[:-1], None if len(path) == 2 and not table else table)


def faults_at(document: Document, path: Path) -> list[tuple[str, str]]:
    """Return the faults of the value at `path`, without checking it against other entries."""
    spot = locate(document, path)
    try:
        spot.type.read(spot.raw)
    except BadValueError as error:
        return list(error.faults)
    return []
