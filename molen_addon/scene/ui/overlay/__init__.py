"""The overlay: trails, arrows, plots, handles and faults, drawn over the viewport and timeline.

A solved mechanism and the user's `choices` go in, and GPU drawing comes out; no object is changed.
Start at `viewport.draw`. It gathers shapes from `sight` (handles), `studied` (trails, arrows and
plots) and `faults`, and `pen` draws them. `timeline` draws waypoints. The geometry of the shapes
comes from the top-level `export.overlay`, which needs no Blender.
"""

from __future__ import annotations

from typing import Any

import bpy

from . import choices, sight, studies, timeline, viewport

CLASSES = (choices.MolenView,)
_handlers: list[tuple[Any, Any]] = []


def register() -> None:
    choices.register()
    spaces: Any = bpy.types
    for space, draw in ((spaces.SpaceView3D, viewport), (spaces.SpaceDopeSheetEditor, timeline)):
        _handlers.append((space, space.draw_handler_add(draw.draw, (), "WINDOW", "POST_PIXEL")))


def unregister() -> None:
    while _handlers:
        space, handler = _handlers.pop()
        space.draw_handler_remove(handler, "WINDOW")
    studies.forget()
    sight.pointer.clear()
    choices.unregister()
