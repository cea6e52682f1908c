"""Sets keys from the sidebar, and chooses valid starting values for new keys and entries."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..model.documents import (
    Document,
    Path,
    Spot,
    faults_at,
    items_in,
    keys_in,
    locate,
    names_for,
    put,
)
from ..model.keys import REQUIRED, Table, Variants
from ..model.parts.loads import Tensor
from ..model.parts.shapes import Color
from ..model.values import (
    BadValueError,
    Choice,
    Direction,
    Either,
    Flag,
    Interval,
    ListOf,
    Name,
    Number,
    Position,
    Text,
    ValueType,
    Whole,
)

_USUAL = {"rpm": 30, "speed": 30, "amplitude": 30, "step": 30, "period": 2, "teeth": 20}
_USUAL |= {"spokes": 5, "density": 1000, "copies": 3}


@dataclass(frozen=True)
class Hints:
    """What the solved mechanism suggests for the entry that is being edited."""

    length: float = 10.0  # a length that suits the mechanism's size
    values: Mapping[str, Any] = field(default_factory=dict)  # by key: its value while unset
    near: tuple[str, ...] = ()  # the names to prefer where a key refers to another entry


def _reads(kind: ValueType, raw: Any) -> bool:
    try:
        kind.read(raw)
    except BadValueError:
        return False
    return True


def seed(document: Document, path: Path, hints: Hints, kind: ValueType | None = None) -> Any:
    """Return a starting value for the key at `path`, of its own type or else of `kind`.

    It is the key's default if it has one, else the value in `hints`, else a usual one for the type.
    """
    spot = locate(document, path)
    kind, name = kind or spot.type, spot.key.name if spot.key else ""
    if not spot.given and spot.raw not in (None, []) and _reads(kind, spot.raw):
        return spot.raw
    if name in hints.values and _reads(kind, hints.values[name]):
        return copy.deepcopy(hints.values[name])
    kind = kind.first if isinstance(kind, Either) else kind
    if isinstance(kind, Table | Variants):
        draft = copy.deepcopy(document)
        first = next(iter(kind.classes), None) if isinstance(kind, Variants) else None
        put(
            draft,
            path,
            {kind.tag: first} if isinstance(kind, Variants) and not kind.default else {},
        )
        complete(draft, path, hints)
        return locate(draft, path).raw or {}
    if isinstance(kind, Tensor):
        return copy.deepcopy(hints.values.get("tensor", [[1, 0, 0], [0, 1, 0], [0, 0, 1]]))
    if isinstance(kind, Interval):
        return [-45, 45]
    if isinstance(kind, ListOf):
        return _list(document, path, hints, kind)
    if isinstance(kind, Name):
        return next(iter(_others(document, path, kind, hints)), "")
    if isinstance(kind, Position):
        return [1, 0] if isinstance(kind, Direction) else [hints.length * (name == "to"), 0]
    return _number(kind, spot, hints) if isinstance(kind, Number) else _plain(kind)


def _plain(kind: ValueType) -> Any:
    if isinstance(kind, Choice):
        return kind.options[0] if kind.options else ""
    if isinstance(kind, Color):
        return "#b98a55"
    return "" if isinstance(kind, Text) else True if isinstance(kind, Flag) else 0


def _number(kind: Number, spot: Spot, hints: Hints) -> float:
    assert spot.key is not None
    length = hints.length if spot.key.name != "offset" else 0
    usual = (
        length if kind.unit == "length" else 0 if kind.unit == "deg" and not kind.positive else 1
    )
    if kind.unit == "deg" and kind.positive:
        usual = 90
    usual = _USUAL.get(spot.key.name, usual) if spot.key.first is None else spot.key.first
    number = min(max(usual, kind.least), kind.most)
    return int(number) if isinstance(kind, Whole) or number == int(number) else number


def choices(document: Document, path: Path) -> list[str]:
    """List the names that the key at `path` may refer to."""
    kind = locate(document, path).form
    return _others(document, path, kind, Hints()) if isinstance(kind, Name) else []


def _others(document: Document, path: Path, kind: Name, hints: Hints) -> list[str]:
    names = [name for name in names_for(document, kind) if name != path[1]]
    return list(dict.fromkeys([*(name for name in hints.near if name in names), *names]))


def _list(document: Document, path: Path, hints: Hints, kind: ListOf) -> Any:
    count = max(kind.fewest, 1 if kind.bare else 2)
    if isinstance(kind.item, Name):
        items: list[Any] = [*_others(document, path, kind.item, hints), *[""] * count][:count]
    elif isinstance(kind.item, Number) and kind.most is None:
        items = list(range(int(kind.item.positive), int(kind.item.positive) + count))
    else:
        draft = copy.deepcopy(document)
        put(draft, path, None)
        items = [seed(draft, (*path, 0), hints, kind.item) for _ in range(count)]
    return items[0] if kind.bare and count == 1 else items


def complete(document: Document, path: Path, hints: Hints) -> None:
    """Give a table the keys that it must have; and one more, if that alone makes it valid."""
    spot = locate(document, path)
    keys = keys_in(spot.form, spot.raw)
    for name, declared in keys.items():
        if declared.default is REQUIRED and not spot.child(name).given:
            put(document, (*path, name), seed(document, (*path, name), hints))
    for name in keys:
        if not faults_at(document, path):
            return
        if not locate(document, (*path, name)).given:
            put(document, (*path, name), seed(document, (*path, name), hints))
            if faults_at(document, path):
                put(document, (*path, name), None)


def assign(document: Document, path: Path, value: Any, hints: Hints) -> None:
    """Set the key at `path`, or remove it if `value` is None.

    Changing a table's variant, such as a driver's `motion`, keeps only the keys that still apply
    and adds the required ones. Setting a new key removes any key that excludes it.
    """
    holder, step = locate(document, path[:-1]), path[-1]
    was_given, kind = holder.child(step).given, holder.form
    put(document, path, value)
    if len(path) > 2 and isinstance(locate(document, path[:-2]).form, Tensor):
        put(document, (*path[:-2], step, path[-2]), value)  # it stays symmetric
    elif isinstance(kind, Variants) and step == kind.tag:
        table = locate(document, path[:-1]).raw
        keys = keys_in(kind, table)
        kept = {k: v for k, v in table.items() if k in keys and _reads(keys[k].type, v)}
        if kind.tag in kept or value is None:
            put(
                document,
                path[:-1],
                dict(sorted(kept.items(), key=lambda item: item[0] != kind.tag)),
            )
            complete(document, path[:-1], hints)
    elif value is not None and not was_given and len(path) > 1:
        keys = keys_in(kind, holder.raw)
        if step not in keys or value == keys[str(step)].default:
            return
        for name, declared in keys.items():
            rivals = step in declared.excludes or name in keys[str(step)].excludes
            if rivals and holder.child(name).given:
                put(document, (*path[:-1], name), None)


def append(document: Document, path: Path, hints: Hints) -> None:
    """Add an item to a list: a name not listed yet, the next number, or else the last again."""
    spot = locate(document, path)
    kind = spot.form
    assert isinstance(kind, ListOf)
    items = items_in(kind, spot.raw)
    if not items:
        put(document, path, seed(document, path, hints))
        return
    item = copy.deepcopy(items[-1])
    if isinstance(kind.item, Name):
        item = next(
            (each for each in _others(document, path, kind.item, hints) if each not in items), ""
        )
    elif kind.most is None and isinstance(item, int | float):
        item += 1
    put(document, (*path, len(items)), item)
