"""Listing the mechanisms that a .blend stores, for a command that was given one as its file."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import bpy

from ...model.errors import InputError
from . import storage


def stored_documents() -> dict[str, dict[str, Any] | str]:
    """Return each root's declaration in the open file, or why it cannot be read, by its name."""
    found: dict[str, dict[str, Any] | str] = {}
    for scene in bpy.data.scenes:
        for root in storage.roots_in(scene):
            try:
                found[root.name] = json.loads(json.dumps(storage.record_of(root).mechanism))
            except InputError as error:
                found[root.name] = str(error)
    return dict(sorted(found.items()))


def main(argv: list[str]) -> int:
    """In a new Blender: open a file without running its scripts, and write the answer as JSON."""
    file, answer = argv
    found: object
    try:
        bpy.ops.wm.open_mainfile(filepath=file, load_ui=False, use_scripts=False)
        found = stored_documents()
    except RuntimeError as error:  # how Blender's operators fail
        found = str(error).strip().removeprefix("Error: ")
    Path(answer).write_text(json.dumps(found))
    return 0
