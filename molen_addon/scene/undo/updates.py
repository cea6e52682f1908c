"""Remembering which data changed lately, for an undo step that is about to be replaced.

An undo step records what must be evaluated again when it is undone, and that record is lost with
the step. Undoing a move would then restore an object's location, and leave it drawn where it was.
So the same data is tagged again before the new step is made.
"""

from __future__ import annotations

import time
from typing import Any

import bpy

from .marks import all_data

# By session_uid and by what changed, "OBJECT" (its transform) or "DATA": when that was last seen.
_seen: dict[tuple[int, str], float] = {}


def note(graph: Any) -> None:
    """Record which data the dependency graph has just updated."""
    now = time.monotonic()
    for update in graph.updates:
        block = update.id.original
        if isinstance(block, bpy.types.Object):
            parts = {"OBJECT": update.is_updated_transform, "DATA": update.is_updated_geometry}
        elif isinstance(block, bpy.types.Scene | bpy.types.Collection):
            continue  # undo evaluates these anyway, and a tag would reach all that they hold
        else:
            changed = update.is_updated_geometry or update.is_updated_shading
            parts = {"DATA": changed or isinstance(block, bpy.types.Action)}
        _seen.update({(block.session_uid, part): now for part, flag in parts.items() if flag})


def forget_before(moment: float) -> None:
    """Drop the updates that were last seen before this time of the monotonic clock."""
    for key in [key for key, seen in _seen.items() if seen < moment]:
        del _seen[key]


def tag_again() -> None:
    """Tag all the recorded data for evaluation, so that the next undo step records it too."""
    for block in all_data() if _seen else ():
        if parts := {part for part in ("OBJECT", "DATA") if (block.session_uid, part) in _seen}:
            if isinstance(block, bpy.types.Object):
                block.update_tag(refresh=parts)  # type: ignore[arg-type]
            else:
                block.update_tag()
