"""What is drawn over the viewport and the timeline. It moves nothing."""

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
