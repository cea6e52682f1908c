"""The schema of a mechanism file: tables of keys, each declared once as a dataclass field.

`key` declares one. `Table`, `Variants` and `Section` read and write plain data from those
declarations.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, dataclass
from functools import cache
from typing import Any, ClassVar

from .errors import nearest, suggestion
from .limits import MOST_FAULTS, MOST_NAME
from .values import BadValueError, Choice, Name, Plain, Text, ValueType, expected

GROUND = "ground"
REQUIRED: Any = MISSING


@dataclass(frozen=True)
class Precondition:
    """What must be true of a design for a key to take effect.

    A key that is given without effect gets a warning. If ignoring it would give another mechanism
    than the user asked for, the precondition is marked `refused`, and it is an error instead.
    """

    holds: Callable[[Any, str, Any], object]  # given the design, the entry's name, and the entry
    otherwise: str  # the reason to tell the user
    refused: bool = False


@dataclass(frozen=True)
class Key:
    """The declaration of one key: its name, type, tooltip, default and rules."""

    name: str  # as a file spells it
    attribute: str
    type: ValueType
    doc: str
    default: Any
    excludes: tuple[str, ...] = ()  # the keys of its table that cannot be given with it
    requires: tuple[Precondition, ...] = ()
    first: Any = None  # the value that the sidebar offers when the key is first set


def key(
    value_type: ValueType,
    doc: str,
    default: Any = None,
    *,
    excludes: tuple[str, ...] = (),
    requires: tuple[Precondition, ...] = (),
    first: Any = None,
) -> Any:
    """Declare a field as a key. A trailing underscore in its name is dropped in files."""
    rules = {"excludes": excludes, "requires": requires, "first": first}
    metadata = {"type": value_type, "doc": doc, "rules": rules}
    return dataclasses.field(default=default, metadata=metadata, kw_only=True)


def keys_of(cls: type) -> dict[str, Key]:
    """A dataclass's keys by name. A field that `key` did not declare holds plain data."""
    return _keys_of(cls)


@cache
def _keys_of(cls: type) -> dict[str, Key]:
    keys = (
        Key(
            field.name.removesuffix("_"),
            field.name,
            field.metadata.get("type", Plain()),
            field.metadata.get("doc", ""),
            field.default if field.default_factory is MISSING else field.default_factory(),
            **field.metadata.get("rules", {}),
        )
        for field in dataclasses.fields(cls)
    )
    return {entry.name: entry for entry in keys}


class Entry:
    """The base of every frozen dataclass that a table is read into."""

    summary: ClassVar[str] = ""  # of a variant: the tooltip in the menu that chooses it

    def faults(self) -> Iterator[tuple[str, str]]:
        """What is wrong between this table's own keys, as (key, message)."""
        return iter(())

    def further_names(self, name: str) -> tuple[str, ...]:
        """The names of any further parts that this entry, called `name`, stands for."""
        return ()


@dataclass(frozen=True)
class _Unread(Entry):
    """Stands for an entry of which only the name could be read."""


def given_keys(entry: Any) -> Iterator[tuple[Key, Any]]:
    """The keys whose values are not their defaults, with those values."""
    for declared in keys_of(type(entry)).values():
        value = getattr(entry, declared.attribute)
        if value is not None and value != declared.default:
            yield declared, value


def _clashes(entry: Entry) -> Iterator[tuple[str, str]]:
    """A fault for each pair of given keys that exclude each other."""
    given = {declared.name: declared for declared, _ in given_keys(entry)}
    for name, declared in given.items():
        for other in declared.excludes:
            if other in given:
                yield name, f"give `{other}` or `{name}`, not both"


def as_table(raw: object) -> Mapping[Any, Any]:
    if not isinstance(raw, Mapping):
        raise expected("a table of keys, { key = value }", raw)
    return raw


@dataclass(frozen=True)
class Table(ValueType):
    """A table that is read into the dataclass `cls`."""

    cls: type[Entry]

    def read(self, raw: object) -> Any:
        table = {name: value for name, value in as_table(raw).items() if value is not None}
        keys = keys_of(self.cls)
        values: dict[str, Any] = {}
        faults: list[tuple[str, str]] = []
        meant = set()
        for name, value in table.items():
            if len(faults) > MOST_FAULTS:
                break
            if name not in keys:
                name = str(name)[:MOST_NAME]
                faults.append((name, f"unknown key{suggestion(name, keys)}"))
                meant.add(nearest(name, keys))
                continue
            try:
                values[keys[name].attribute] = keys[name].type.read(value)
            except BadValueError as error:
                faults += error.under(name)
        for name, declared in keys.items():
            if declared.default is REQUIRED and name not in table and name not in meant:
                faults.append((name, f"this key is missing. {declared.doc}".strip()))
        if not faults:
            entry = self.cls(**values)
            faults = [*_clashes(entry), *entry.faults()]
        if faults:
            raise BadValueError(*faults)
        return entry

    def salvage(self, raw: object) -> Any:
        table = raw if isinstance(raw, Mapping) else {}
        entry = object.__new__(self.cls)  # its own checks would trip over the keys that are missing
        for name, declared in keys_of(self.cls).items():
            value = declared.type.salvage(table[name]) if name in table else None
            if value is None and declared.default is not REQUIRED:
                value = declared.default
            object.__setattr__(entry, declared.attribute, value)
        return entry

    def write(self, value: Any) -> dict[str, Any]:
        return {declared.name: declared.type.write(item) for declared, item in given_keys(value)}

    def references(self, value: Any) -> Iterator[tuple[str, Name]]:
        for declared, item in given_keys(value):
            yield from declared.type.references(item)


class Variants(ValueType):
    """A table whose key `tag` chooses its dataclass, among those that were registered."""

    def __init__(self, tag: str, default: str | None = None) -> None:
        self.tag = tag
        self.default = default
        self.classes: dict[str, type[Entry]] = {}

    def read(self, raw: object) -> Any:
        table = dict(as_table(raw))
        word = table.pop(self.tag, None) or self.default
        if word is None:
            raise BadValueError((self.tag, f"this key is missing{suggestion('', self.classes)}"))
        try:
            word = Choice(tuple(self.classes)).read(word)
        except BadValueError as error:
            raise BadValueError(*error.under(self.tag)) from None
        try:
            return Table(self.classes[word]).read(table)
        except BadValueError as error:
            raise BadValueError(*(self._placed(word, *each) for each in error.faults)) from None

    def _placed(self, word: str, name: str, text: str) -> tuple[str, str]:
        """Return the fault, reworded to name the right variant if its key belongs to another."""
        owners = [each for each, cls in self.classes.items() if name in keys_of(cls)]
        if not owners or word in owners:
            return name, text
        choices = " or ".join(f'`{self.tag} = "{owner}"`' for owner in owners)
        return name, f"this key needs {choices}, not {word!r}"

    def salvage(self, raw: object) -> Any:
        word = raw.get(self.tag, self.default) if isinstance(raw, Mapping) else None
        cls = self.classes.get(Choice(tuple(self.classes)).salvage(word))
        return Table(cls).salvage(raw) if cls else _Unread()

    def word_for(self, value: Any) -> str:
        return next(word for word, cls in self.classes.items() if cls is type(value))

    def write(self, value: Any) -> dict[str, Any]:
        word = self.word_for(value)
        tag = {} if word == self.default else {self.tag: word}
        return tag | Table(type(value)).write(value)

    def references(self, value: Any) -> Iterator[tuple[str, Name]]:
        return Table(type(value)).references(value)


@dataclass(frozen=True)
class Section(ValueType):
    """Entries by name, in the file's order.

    `declares` is false where the entries are named after other entries, as in [drivers].
    """

    entry: ValueType
    declares: bool = True

    def read(self, raw: object) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        faults: list[tuple[str, str]] = []
        for name, table in as_table(raw).items():
            if len(faults) > MOST_FAULTS:
                break
            try:
                if not Text().read(name).strip() or "." in name:
                    raise BadValueError("a name is any text without a dot, and cannot be blank")
                if len(name) > MOST_NAME:
                    raise BadValueError(f"a name has at most {MOST_NAME} letters")
                if name == GROUND:
                    raise BadValueError(f"the name {GROUND!r} is reserved")
                entries[name] = self.entry.read(table)
            except BadValueError as error:
                faults += error.under(str(name)[:MOST_NAME])
        if faults:
            raise BadValueError(*faults)
        return entries

    def salvage(self, raw: object) -> dict[str, Any]:
        tables = raw.items() if isinstance(raw, Mapping) else ()
        return {str(name)[:MOST_NAME]: self.entry.salvage(table) for name, table in tables}

    def write(self, value: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.entry.write(entry) for name, entry in value.items()}


def section(entry: ValueType, doc: str, declares: bool = True) -> Any:
    """Declare a field as a section of named entries."""
    metadata = {"type": Section(entry, declares), "doc": doc}
    return dataclasses.field(default_factory=dict, metadata=metadata, kw_only=True)
