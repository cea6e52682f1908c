"""File paths in a stored `Record`: relative to the .blend on disk, and absolute in use.

A stored path begins with "//", as Blender's own do. In a file that has never been saved it stays
absolute until the first save.
"""

from __future__ import annotations

import copy
import os
import posixpath
from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import bpy

from ...model.documents import Document

saving_in: list[str] = []  # while a save is under way, the folder that it writes to
# Folders that the open file was in before a Save As. Its undo steps are still relative to them.
former_folders: list[str] = []


def folder_of(file: str) -> str:
    return os.path.dirname(os.path.abspath(file)) if file else ""  # noqa: PTH100, PTH120


def blend_folder() -> str:
    """Return the folder that stored paths are relative to; empty for a file never saved."""
    return saving_in[0] if saving_in else folder_of(bpy.data.filepath)


def folders_of(root: Any) -> tuple[str, ...]:
    """Return the folders that a root's paths may be relative to, the most likely first."""
    original = root.override_library.reference if root.override_library else root
    # A file that was appended from stays among the libraries until the next save.
    libraries = filter(None, (original and original.library, *bpy.data.libraries))
    others = [folder_of(bpy.path.abspath(each.filepath)) for each in libraries]
    own = others[:1] if root.library else []
    return tuple(filter(None, (*own, blend_folder(), *reversed(former_folders), *others)))


def _is_absolute(path: str) -> bool:
    """Whether a path is absolute on either POSIX or Windows, whichever system this is."""
    return path.startswith("/") or PureWindowsPath(path).is_absolute()


def relative(path: str, folder: str) -> str:
    """Return a path in the form that is stored in a .blend in `folder`."""
    if not folder or not _is_absolute(path) or path.startswith("//") or "\0" in path:
        return path
    if Path(path).is_absolute():
        real = os.path.realpath(path) if ".." in Path(path).parts else path
        if Path(real).anchor.lower() == Path(folder).anchor.lower():
            return "//" + Path(os.path.relpath(real, folder)).as_posix()
        # No relative path leads to another drive. The file is found until the .blend is closed.
        if (parent := str(Path(real).parent)) not in former_folders:
            former_folders.append(parent)
    return "//" + PureWindowsPath(path).name


def absolute(path: str, folders: Sequence[str], home: str = "") -> str:
    """Resolve a stored path against the first of `folders` that has the file, else the first.

    A record of version 1 holds absolute paths, and `home` is the folder that it was saved in.
    """
    if home and folders and _is_absolute(path):
        old, base = ("/" + each.replace("\\", "/").lstrip("/") for each in (path, home))
        found = [os.path.normpath(f"{folders[0]}/{posixpath.relpath(old, base)}"), path]
    elif folders and path.startswith("//"):
        found = [os.path.normpath(f"{folder}/{path[2:]}") for folder in folders]
    else:
        return path
    return next(filter(os.path.isfile, found), found[0])


def file_targets(document: Document | None) -> list[dict[str, Any]]:
    """Return the declaration's IK targets that name a waypoint file."""
    targets = (document or {}).get("targets")
    tables = targets.values() if isinstance(targets, dict) else ()
    return [each for each in tables if isinstance(each, dict) and isinstance(each.get("file"), str)]


def converted(fields: dict[str, Any], convert: Callable[[str], str]) -> dict[str, Any]:
    """Return a record's fields with `convert` applied to every file path in them."""
    fields = fields | {
        "source": convert(fields["source"]),
        "copies": {convert(file): points for file, points in fields["copies"].items()},
    }
    for key in ("mechanism", "shown"):
        if file_targets(fields[key]):
            fields[key] = copy.deepcopy(fields[key])
            for target in file_targets(fields[key]):
                target["file"] = convert(target["file"])
    return fields
