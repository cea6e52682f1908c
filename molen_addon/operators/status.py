"""The last action's error, which stays in the sidebar until the next. It is never saved."""

from __future__ import annotations

from typing import Any

import bpy

from ..scene.data.window import LAST_ERROR as _PROPERTY


def error_of(context: bpy.types.Context) -> str:
    return str(getattr(context.window_manager, _PROPERTY))


def set_error(context: bpy.types.Context, message: str) -> None:
    setattr(context.window_manager, _PROPERTY, message)
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()


def register() -> None:
    props: Any = bpy.props
    text = props.StringProperty(name="Last Error", options={"HIDDEN", "SKIP_SAVE"})
    setattr(bpy.types.WindowManager, _PROPERTY, text)


def unregister() -> None:
    delattr(bpy.types.WindowManager, _PROPERTY)
