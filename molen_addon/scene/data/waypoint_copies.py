"""The waypoint files that a mechanism names: copied into the .blend, in case they are lost."""

from __future__ import annotations

import copy
import json
import stat
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...model.documents import Document
from ...model.errors import InputError
from ...model.io.waypoint_files import read_path
from .paths import file_targets
from .storage import Record


def _points(file: str, units: object) -> list[dict[str, Any]] | None:
    """Read a file's waypoints. Return None if it is missing, and [] if it is unreadable."""
    try:
        found = Path(file).stat()
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(found.st_mode):  # reading a pipe or a device may never end
        return []
    return _read(file, str(units), found.st_mtime_ns, found.st_size)


@lru_cache(maxsize=16)  # a panel asks at every redraw
def _read(file: str, units: str, *_state: int) -> list[dict[str, Any]]:
    try:
        return read_path(file, units)
    except (InputError, KeyError):
        return []


def _units_by_file(document: Document) -> dict[str, object]:
    """Return the units that each waypoint file's points are read in."""
    usual = document.get("units", "mm")
    return {each["file"]: each.get("units", usual) for each in file_targets(document)}


def copies_for(document: Document, earlier: dict[str, Any]) -> dict[str, Any]:
    """Return the points of each waypoint file, or its `earlier` copy if it cannot be read."""
    files = _units_by_file(document).items()
    found = {file: _points(file, units) or earlier.get(file) for file, units in files}
    return {file: points for file, points in found.items() if points}


def missing(record: Record) -> list[str]:
    """Return the waypoint files that are gone, and whose stored copies are used instead."""
    files = (target["file"] for target in file_targets(record.mechanism))
    return [file for file in files if file in record.copies and _points(file, "mm") is None]


def changed(record: Record) -> list[str]:
    """Return the waypoint files that have changed since the last build."""
    files, copies = _units_by_file(record.mechanism).items(), record.copies
    return [f for f, units in files if f in copies and _points(f, units) not in (None, copies[f])]


def filled_in(stored: Document, copies: dict[str, Any]) -> Document:
    """Return a copy of a declaration to solve, with stored points for each missing file."""
    document: Document = json.loads(json.dumps(stored))
    for target in file_targets(document):
        with suppress(OSError):
            if (path := Path(target["file"])).exists() and not path.is_file():
                raise InputError(f"{path} is not a file; choose a file of waypoints")
        if target["file"] in copies and _points(target["file"], "mm") is None:
            target["points"] = copy.deepcopy(copies[target.pop("file")])
    return document
