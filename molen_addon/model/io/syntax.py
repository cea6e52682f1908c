"""Parses TOML or JSON text into plain data.

The libraries do the reading: `json`, `tomllib`, and `tomlkit` for TOML 1.1. They stop at the first
fault and seldom say how to mend it, so in a text that they refuse, the usual typos are found and
reported by line. Each is repaired too, so that the rest of the file can be checked.
"""

from __future__ import annotations

import json
import re
import tomllib
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any

from ..errors import Fault, InputError, MolenWarning, input_error
from ..limits import MOST_DEPTH, MOST_FAULTS, MOST_ITEMS, MOST_PARTS, MOST_VALUES
from .source import Source, short
from .typo_hints import doubtful_points, forgive, mend_typos

_DOTTED = re.compile(rf"(?:\.[^.\[\]{{}},=:\n]*+){{{MOST_DEPTH}}}")


def parse(text: str, file: str | None = None) -> Any:
    """Parse text as JSON if it starts as JSON does, and else as TOML. Any fault raises."""
    data, faults = parse_mended(text, file)
    if faults:
        raise input_error(faults)
    return data


def parse_mended(text: str, file: str | None = None) -> tuple[Any, list[Fault]]:
    """The data, and the faults that were mended to get it.

    Raises InputError, with all faults so far, at one that has no likely mend. Given the name of
    the `file`, it warns of valid text that may not mean what it says.
    """
    source = Source(text)
    data = parse_source(source)
    for line, doubt in doubtful_points(source) if file else ():
        warnings.warn(f"{file}: {line}: {doubt}", MolenWarning, stacklevel=3)
    return data, [*source.faults, *(_given_twice(data) if source.is_json else ())]


def parse_source(source: Source) -> Any:
    """Return the data, and leave `source` mended, with its faults in the order of their lines."""
    _check_size(source)
    source.refuse_stray_bytes()
    with suppress(ValueError):
        return _load(source)
    forgive(source)
    mend_typos(source)
    data = _load_mended(source)
    source.faults.sort(key=lambda fault: int(fault[0].split()[1]))
    return data


def parse_value(text: str) -> Any:
    """A value as TOML spells it. What TOML cannot read is text, which then needs no quotes."""
    source = Source(f"value = {text}")
    _check_size(source)
    try:
        return _load(source)["value"]
    except ValueError:
        return text


def _check_size(source: Source) -> None:
    """Refuse a text too large or too deep for the parsers, which recurse into brackets and take
    quadratic memory for a key with many dots.
    """
    if max(map(source.code.count, ",\n[{")) > MOST_VALUES:
        raise InputError(f"it has more than {MOST_VALUES:,} values or lines, the most Molen reads")
    brackets = re.findall(r"[\[\]{}]", source.code)
    if max(accumulate(1 if each in "[{" else -1 for each in brackets), default=0) > MOST_DEPTH:
        _, at = _open_brackets(source.code)[-1]
        source.fault(at, f"brackets are nested too deeply, or left open; the most is {MOST_DEPTH}")
    elif dotted := _DOTTED.search(source.code):
        source.fault(dotted.start(), f"keys are nested too deeply; the most is {MOST_DEPTH}")
    else:
        return
    raise input_error(source.faults)


def _open_brackets(code: str) -> list[tuple[str, int]]:
    """Return the brackets still open at the end, at a mismatched closer, or at the depth limit."""
    stack: list[tuple[str, int]] = []
    for found in re.finditer(r"[\[\]{}]", code):
        if len(stack) > MOST_DEPTH:
            break
        if found[0] in "[{":
            stack.append((found[0], found.start()))
        elif stack and stack[-1][0] + found[0] in ("[]", "{}"):
            stack.pop()
        elif stack:
            break
    return stack


class _Table(dict[str, Any]):
    """A JSON object, which knows the keys that it was given more than once."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__()
        self.twice: dict[str, None] = {}
        for name, value in pairs:
            if name in self:
                self.twice[name] = None
            self.setdefault(name, value)


def _load(source: Source) -> Any:
    """Read JSON or TOML 1.0, as nearly every file is. `tomllib` is ten times as fast as tomlkit."""
    if source.is_json:
        return json.loads(source.text, object_pairs_hook=_Table)
    return tomllib.loads(source.text)


def _given_twice(data: Any, above: str = "") -> Iterator[Fault]:
    for name in getattr(data, "twice", ()):
        yield f"{above}{name}", "this is given twice; remove or rename one"
    for name, value in data.items() if isinstance(data, dict) else enumerate(data):
        if isinstance(value, dict | list):
            yield from _given_twice(value, f"{above}{name}.")


def _load_mended(source: Source) -> Any:
    """Read the mended text, or raise InputError with the parser's complaint and its line."""
    try:
        return _load(source)
    except json.JSONDecodeError as error:
        _explain(source, error.msg.removesuffix(" at"), error.pos)
    except tomllib.TOMLDecodeError:
        return _load_toml_1_1(source)
    except ValueError:  # from Python's `int`
        source.faults.append(("", "a number in it has thousands of digits"))
    raise input_error(source.faults)


def _load_toml_1_1(source: Source) -> Any:
    from tomlkit.exceptions import ParseError, TOMLKitError  # here, as few files need it
    from tomlkit.parser import Parser

    _check_counts(source)
    while True:
        parser = Parser(source.text)
        try:
            return parser.parse().unwrap()
        except TOMLKitError as error:
            reason = re.sub(r"\.?(?: at line \d+ col \d+)?$", "", str(error))
            where = error if isinstance(error, ParseError) else parser.parse_error()
        lines = source.text.splitlines(keepends=True)
        at = min(sum(map(len, lines[: where.line - 1])) + where.col, len(source.text.rstrip()))
        # Each try reads the whole text again, so a long one gets few.
        if not _drop_duplicate(source, reason, at) or (
            len(source.faults) > MOST_FAULTS or len(source.faults) * len(source.text) > 1 << 17
        ):
            raise input_error(source.faults)


def _check_counts(source: Source) -> None:
    """Refuse too many entries or items now: tomlkit would take many seconds to read them."""
    entries = Counter(re.findall(r"(?m)^[ \t]*+\[(\w++)\.[^.\]]++\]", source.code))
    title = ""
    commas: list[int] = []  # so far, in each open bracket
    for found in re.finditer(r"(?m)^[ \t]*+\[(\w++)\]|[\[\]{},]", source.code):
        if found[1]:
            title = title if commas else found[1]
        elif found[0] in "[{":
            entries[title] += found[0] == "{" and not commas
            commas.append(0)
        elif commas and found[0] == ",":
            commas[-1] += 1
            if commas[-1] > MOST_ITEMS:
                source.fault(found.start(), f"a list has over {MOST_ITEMS:,} items, the most")
                raise input_error(source.faults)
        elif commas:
            commas.pop()
    for title, count in entries.most_common(1):
        if count > MOST_PARTS:
            message = f"there are {count:,} entries, and the most is {MOST_PARTS:,}"
            raise input_error([*source.faults, (title, message)])


def _drop_duplicate(source: Source, reason: str, end: int) -> bool:
    """Report the parser's fault at `end`. Return whether it was a repeated pair, now removed."""
    twice = re.fullmatch(r'Key "(.*)" already exists', reason)
    key = twice and rf"""(?:^|[{{,.\[])[ \t]*+(["']?{re.escape(twice[1])}["']?)[ \t]*+[=.\]]"""
    found = re.finditer(key, source.text[: end + 1], re.MULTILINE) if key else ()
    last = next((each for each in reversed([*found]) if source.code[each.start(1)] != " "), None)
    if last is None:
        _explain(source, reason, end)
        return False
    source.fault(last.start(1), f"{short(last[1])} is given twice; remove or rename one")
    if last[0][0] == "." or last[0][-1] != "=":
        return False
    start = last.start()
    source.put(source.text[:start] + "\n" * source.text.count("\n", start, end) + source.text[end:])
    return True


def _explain(source: Source, reason: str, at: int) -> None:
    line = source.text[source.line_at(at)].strip()
    unclosed = _open_brackets(source.code)
    if reason.startswith("Redefinition"):
        mend = "; this is given twice, so remove or join the two"
    elif line.startswith("```"):
        mend = "; remove the lines of backticks that were copied with it"
    elif "\\" in line and re.search("scape|hex|in string|unicode", reason):
        mend = "; in quotes, write / or \\\\ for a backslash"
    elif len(re.findall(r'(?<!\\)"', line)) % 2:
        mend = "; a quote is left open"
    elif unclosed and unclosed[-1][1] <= at:
        bracket, at = unclosed[-1]
        line = source.text[source.line_at(at)].strip()
        reason, mend = f"a {bracket} is left open", "; close it"
    else:
        mend = ""
    language = "JSON" if source.is_json else "TOML"
    source.fault(at, f"{short(line)} is not valid {language}: {reason[:200]}{mend}")
