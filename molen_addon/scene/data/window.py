"""Asking whether the user or Blender is busy, showing errors in the sidebar, and redrawing."""

from __future__ import annotations

import time
from typing import Any

import bpy

from . import storage

LAST_ERROR = "molen_error"  # the window manager's property
_PROGRESS = 0.1  # the least time between two redraws of a progress bar, in seconds
_drawn = [0.0]
_notice = [""]  # the last message from `inform`


def must_wait(root: bpy.types.Object) -> bool:
    """Whether a render, a transform or a mode is using data that a build would replace."""
    app: Any = bpy.app
    if app.is_job_running("RENDER"):
        return True
    if (layer := bpy.context.view_layer) is None:
        return False
    running = (each.bl_idname for window in windows() for each in window.modal_operators if each)
    moving = any(name.startswith("TRANSFORM_OT") for name in running)
    chosen = filter(None, (layer.objects.active, *layer.objects.selected))
    busy = (item for item in chosen if moving or item.mode != "OBJECT")
    return any(storage.has(item, storage.NAME) and storage.root_of(item) == root for item in busy)


def user_is_busy() -> bool:
    """Whether the user is in a mode or a tool whose undo steps Molen must keep out of."""
    layer = bpy.context.view_layer
    active = layer.objects.active if layer else None
    if active is not None and active.mode not in ("OBJECT", "POSE"):
        return True
    running = (each for window in windows() for each in window.modal_operators if each)
    return any({"UNDO", "UNDO_GROUPED"} & set(each.bl_options) for each in running)


def complain(message: str) -> None:
    """Show in the sidebar why something was refused where no operator could report it."""
    for manager in bpy.data.window_managers:
        if getattr(manager, LAST_ERROR, message) != message:
            setattr(manager, LAST_ERROR, message)
            redraw()


def inform(message: str) -> None:
    """Show a notice in the sidebar, about a problem that Molen has already worked round."""
    _notice[0] = message
    complain(message)


def is_refusal(message: str) -> bool:
    """Whether the sidebar's message came from `complain`, and not from `inform`."""
    return message != _notice[0]


def windows() -> list[Any]:
    return [window for manager in bpy.data.window_managers for window in manager.windows]


def redraw(progress_only: bool = False) -> None:
    """Redraw the 3D viewports; or with `progress_only`, just their sidebars, and not too often."""
    if progress_only and time.monotonic() - _drawn[0] < _PROGRESS:
        return
    _drawn[0] = time.monotonic()
    areas = (area for window in windows() for area in window.screen.areas)
    for area in (area for area in areas if area.type == "VIEW_3D"):
        for region in area.regions:
            if region.type == "UI" or not progress_only:
                region.tag_redraw()
