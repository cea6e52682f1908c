"""Finds the keys that are given but cannot take effect, by the preconditions that they declare."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .design import Design
from .documents import Document, put
from .errors import InputError, input_error
from .keys import Precondition, given_keys
from .validation import read_entries


def no_effect(path: str, reason: str) -> str:
    """The warning about the key at this path."""
    return f"{path}: this has no effect: {reason}"


def check_keys(design: Design) -> list[str]:
    """Return a warning for each key without effect; raise InputError for those that are refused."""
    unmet = {".".join(path): first for path, first in _unmet(design)}
    if faults := [(path, each.otherwise) for path, each in unmet.items() if each.refused]:
        raise input_error(faults)
    return [no_effect(path, each.otherwise) for path, each in unmet.items()]


@contextmanager
def pruning(document: Document) -> Iterator[None]:
    """After the edit in the block, remove the keys that it has left without effect."""
    before = _unmet_paths(document)
    yield
    after = _unmet_paths(document)
    if before is not None and after is not None:
        for path in after - before:
            put(document, path, None)
            if path[0] == "loads":  # which is nothing without its one key
                put(document, path[:2], None)


def _unmet_paths(document: Document) -> set[tuple[str, ...]] | None:
    """Return the paths of keys without effect; None if a key is faulty or a part is missing."""
    with suppress(InputError, KeyError):
        return {path for path, _ in _unmet(read_entries(document))}
    return None


def _unmet(design: Design) -> Iterator[tuple[tuple[str, ...], Precondition]]:
    """The path of each key that is given in vain, with the first precondition that fails."""
    entries = (((title, name), name, entry) for title, _, name, entry in design.entries())
    for path, name, entry in (*entries, ((), "", design), (("run",), "", design.run)):
        for declared, _ in given_keys(entry):
            failing = (each for each in declared.requires if not each.holds(design, name, entry))
            if first := next(failing, None):
                yield (*path, declared.name), first
