"""The mechanism files that were last opened or saved, listed in the extension's own folder."""

from __future__ import annotations

import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import bpy

from ...export.atomic import replacing
from ...model.errors import MolenError
from ...model.io.files import read_text
from .preferences import ADDON

MOST = 8


@lru_cache(maxsize=1)
def _list() -> Path:
    """Return the path of the list's file, after moving any list that Molen 0.1 left there."""
    settings = Path(bpy.utils.user_resource("CONFIG"))
    try:
        folder = Path(bpy.utils.extension_path_user(ADDON))
    except ValueError:  # as a Python package, Molen is no extension
        folder = settings / ADDON
    with suppress(OSError):
        if (former := settings / "molen-recent.json").exists():  # where Molen 0.1 kept it
            folder.mkdir(parents=True, exist_ok=True)
            former.replace(folder / "recent.json")
    return folder / "recent.json"


def files() -> tuple[str, ...]:
    """Return the recent files' paths, the latest first."""
    try:
        found = _list().stat()
    except OSError:
        return ()
    return _read(_list(), (found.st_mtime_ns, found.st_ino, found.st_size))


@lru_cache(maxsize=1)  # a panel asks at every redraw
def _read(path: Path, version: object) -> tuple[str, ...]:
    try:
        paths = json.loads(read_text(path))
    except (MolenError, ValueError, RecursionError):
        return ()
    return tuple(p for p in paths if isinstance(p, str))[:MOST] if isinstance(paths, list) else ()


def remember(path: str) -> None:
    keep([path, *(each for each in files() if each != path)])


def keep(paths: list[str]) -> None:
    """Save these paths as the list. A failure to write is ignored, so that work can go on."""
    with suppress(MolenError), replacing(_list()) as scratch:
        scratch.write_text(json.dumps(paths[:MOST]), encoding="utf-8")
