"""Registering the extension with Blender: operators, sidebar and `blender --command molen`.

A module with new operators or panels is added to `_MODULES`. Unregistering goes in reverse order.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import bpy

# Each may have `CLASSES`, and `register` and `unregister`. A panel comes after its parent.
_MODULES = (
    "scene.data.shutdown",
    "scene.data.preferences",
    "scene.live.housekeeping",
    "scene.live",
    "operators.status",
    "scene.ui.cursor",
    "scene.ui.fields",
    "operators.fields",
    "operators.parts",
    "operators.mechanisms",
    "operators.files",
    "operators.wheels",
    "operators.cams",
    "operators.linkage",
    "operators.drawing",
    "panels.start",
    "panels.build",
    "panels.menus",
    "panels.fields",
    "panels.mechanism",
    "panels.meshes",
    "panels.parts",
    "panels.readout",
    "scene.live.following",
    "scene.ui.overlay",
    "operators.dragging",
    "operators.driving",
    "operators.waypoints",
    "operators.study",
    "panels.handles",
    "panels.drive",
    "panels.study",
    "operators.animate",
    "operators.loops",
    "panels.animate",
    "operators.exporting",
    "operators.rendering",
    "panels.export",
    "operators.ratios",
    "panels.ratios",
    "operators.loads",
    "panels.loads",
    "operators.cutting",
    "panels.cutting",
)
_cleanups: list[Callable[[], object]] = []


def _command(argv: list[str]) -> int:
    from . import cli

    return cli.main(argv)


def register() -> None:
    """Register all of Molen. If any step fails, undo the earlier ones and raise its error."""
    try:
        _register()
    except BaseException:
        unregister()
        raise


def _register() -> None:
    for module in [importlib.import_module(f".{name}", __package__) for name in _MODULES]:
        for each in getattr(module, "CLASSES", ()):
            bpy.utils.register_class(each)
            _cleanups.append(partial(bpy.utils.unregister_class, each))
        if hasattr(module, "register"):
            module.register()
        if hasattr(module, "unregister"):
            _cleanups.append(module.unregister)
    utils: Any = bpy.utils
    command = utils.register_cli_command("molen", _command)
    _cleanups.append(partial(utils.unregister_cli_command, command))


def unregister() -> None:
    while _cleanups:
        _cleanups.pop()()
