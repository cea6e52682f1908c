"""Finds the keys that are given but cannot take effect, by the preconditions that they declare."""

from __future__ import annotations

from collections.abc import Iterator

from .design import Design
from .errors import Fault, input_error
from .keys import Entry, given_keys


def no_effect(path: str, reason: str) -> str:
    """The warning about the key at this path."""
    return f"{path}: this has no effect: {reason}"


def check_keys(design: Design) -> list[str]:
    """Return a warning for each key without effect; raise InputError for those that are refused."""
    warnings: list[str] = []
    faults: list[Fault] = []
    for prefix, name, entry in _tables(design):
        for declared, _ in given_keys(entry):
            unmet = (each for each in declared.requires if not each.holds(design, name, entry))
            if (first := next(unmet, None)) is None:
                continue
            if first.refused:
                faults.append((prefix + declared.name, first.otherwise))
            else:
                warnings.append(no_effect(prefix + declared.name, first.otherwise))
    if faults:
        raise input_error(faults)
    return warnings


def _tables(design: Design) -> Iterator[tuple[str, str, Entry]]:
    """Each table of keys, after the start of its keys' paths and its name."""
    for title, _, name, entry in design.entries():
        yield f"{title}.{name}.", name, entry
    yield "", "", design
    yield "run.", "", design.run
