"""Bringing the text of a TOML file up to date with a mechanism, by the fewest changes."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

from ..design import Design
from ..documents import Document, Path, Spot, items_in, locate
from ..errors import InputError
from ..keys import Section, Table
from ..validation import read_entries
from ..values import BadValueError, ListOf, Position, ValueType
from .files import to_toml
from .source import Source
from .syntax import parse
from .toml_text import TomlText

_CONTROLS = re.compile("[\0-\x08\n-\x1f\x7f]")  # which a TOML comment cannot hold
_ALIKE = 0.5  # the least likeness of two entries that are taken for one with a new name
_NEAR = 8  # how many entries are compared with one that has a new name


def revise(text: str, old: Document, new: Document) -> str:
    """Return `text`, which holds `old`, changed to hold `new`.

    The result is read again. Where it is not exactly `new`, as some rare layouts can cause, the
    file is written anew under its comments.
    """
    edited = TomlText(text)
    _revise_table(edited, (), old, locate(new, ()))
    revised = edited.text()
    try:
        if _meaning(parse(revised)) == _meaning(new):
            return revised
    except InputError:
        pass
    return under_comments(text, new)


def under_comments(text: str, new: Document) -> str:
    """A new text for `new`, below all the comments of `text`."""
    comments = (each for each in Source(text).comments() if each.startswith("#"))
    return "".join(f"{_CONTROLS.sub(' ', each)}\n" for each in comments) + to_toml(new)


def _meaning(data: Document) -> str:
    """Return the data as canonical text, so that comparing it also compares the entries' order."""
    return json.dumps(Table(Design).write(read_entries(data)))


def _normal(kind: ValueType, raw: Any) -> str:
    """The same text for every spelling of a value."""
    try:
        return repr(kind.write(kind.read(raw)))
    except BadValueError:
        return f"not valid: {raw!r}"


def _revise(text: TomlText, path: Path, old: Any, new: Spot) -> bool:
    """Change the value at `path`. Return False if it must be removed and added instead."""
    if _is_same(old, new):
        return True
    inline = text.is_inline(path)
    if isinstance(old, dict) and isinstance(new.raw, dict):
        sections = isinstance(new.type, Section)
        if (old.keys() & new.raw.keys()) or (not inline and (new.raw or len(path) == 1)):
            (_revise_section if sections else _revise_table)(text, path, old, new)
            return True
    elif isinstance(old, list) and old and new.raw and isinstance(new.form, ListOf | Position):
        items = items_in(new.form, new.raw)
        if inline or all(isinstance(each, dict) for each in items):
            _revise_list(text, path, old, new)
            return True
    if inline and new.given:
        text.replace(path, new.raw)
    return inline and new.given


def _revise_table(text: TomlText, path: Path, old: Document, new: Spot) -> None:
    """Update a table's keys. A default value stays if the file spelt it out or commented on it."""
    added = {name: value for name, value in new.raw.items() if name not in old}
    for name, value in old.items():
        child, here = new.child(name), (*path, name)
        emptied = not path and isinstance(child.raw, dict)  # its heading stays, with its comments
        noted = isinstance(child.raw, str | int | float) and text.is_commented(here)
        if child.given or emptied or noted:
            stays = _revise(text, here, value, replace(child, given=child.given or noted))
        else:
            stays = _is_same(value, child)
        if not stays:
            text.remove(here)
            added |= {name: child.raw} if child.given else {}
    text.extend(path, added, list(old))


def _is_same(old: Any, new: Spot) -> bool:
    return new.raw is not None and _normal(new.type, old) == _normal(new.type, new.raw)


def _revise_section(text: TomlText, path: Path, old: Document, new: Spot) -> None:
    """Update a section's entries, in the mechanism's order, which can decide an angle's sign."""
    before, after = list(old), list(new.raw)
    partners: dict[str, str] = {}
    for tag, i, i_end, j, j_end in SequenceMatcher(None, before, after, False).get_opcodes():
        if tag == "equal":
            partners |= zip(after[j:j_end], before[i:i_end], strict=True)
        else:
            gone = [name for name in before[i:i_end] if name not in new.raw]
            fresh = [name for name in after[j:j_end] if name not in old]
            pairs = _alike([old[name] for name in gone], [new.raw[name] for name in fresh])
            partners |= ((fresh[b], gone[a]) for a, b in pairs)
    for name, was in list(partners.items()):
        if name != was:
            text.rename((*path, was), name)
        if not _revise(text, (*path, was), old[was], new.child(name)):
            del partners[name]
    if not old:
        text.extend(path, new.raw, ())
    else:
        _add_and_remove(text, path, before, new.raw, partners)


def _revise_list(text: TomlText, path: Path, old: list[Any], new: Spot) -> None:
    kind = new.form
    items = items_in(kind, new.raw)
    if isinstance(kind, Position):
        items = items[: max(len(old), len(new.raw))]
    item = new.child(0).type
    before, after = ([_normal(item, each) for each in side] for side in (old, items))
    partners: dict[int, int] = {}
    if len(old) == len(items) and not isinstance(items[0], dict | list):
        partners = {index: index for index in range(len(old))}
    else:
        for _, i, i_end, j, j_end in SequenceMatcher(None, before, after).get_opcodes():
            if i_end - i == j_end - j:
                partners |= zip(range(j, j_end), range(i, i_end), strict=True)
            else:
                partners |= ((j + b, i + a) for a, b in _alike(old[i:i_end], items[j:j_end]))
    for j, i in list((partners or {0: 0}).items()):
        spot = Spot(item, items[j], True, new.key)
        if before[i] == after[j] or _revise(text, (*path, i), old[i], spot):
            partners[j] = i
        else:
            partners.pop(j, None)
    _add_and_remove(text, path, range(len(old)), dict(enumerate(items)), partners)


def _alike(old: Sequence[Any], new: Sequence[Any]) -> Iterator[tuple[int, int]]:
    """Pairs of indices, in order, of old values and the new ones that they seem to have become."""

    def likeness(a: int, b: int) -> float:
        texts = (json.dumps(each, sort_keys=True, default=str)[:300] for each in (old[a], new[b]))
        return SequenceMatcher(None, next(texts), next(texts), False).ratio()

    a = b = 0
    while a < len(old) and b < len(new):
        # Only the longer side has values to skip.
        spare = len(old) - a - (len(new) - b)
        skips = range(min(abs(spare), _NEAR) + 1)
        pairs = [(a + n, b) if spare > 0 else (a, b + n) for n in skips]
        a, b = max(pairs, key=lambda pair: likeness(*pair))
        if likeness(a, b) > _ALIKE:
            yield a, b
        a, b = a + 1, b + 1


def _add_and_remove(
    text: TomlText, path: Path, old: Sequence[Any], new: dict[Any, Any], partners: dict[Any, Any]
) -> None:
    """Remove old items and insert new ones. `partners` maps kept items' new keys to their old."""
    kept = set(partners.values())
    for step in old:
        if step not in kept:
            text.remove((*path, step))
    beside, before = old[0], True
    for step, value in new.items():
        if step in partners:
            beside, before = partners[step], False
        else:
            text.insert((*path, step), value, (*path, beside), before)
