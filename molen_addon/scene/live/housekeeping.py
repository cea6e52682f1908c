"""The handlers for opening, appending and saving: migrate old objects, and keep paths relative."""

from __future__ import annotations

from typing import Any

import bpy

from ..animation import tilting
from ..build import attaching, upgrading
from ..data import paths, storage


def _editable_roots() -> list[bpy.types.Object]:
    return [root for root, _ in storage.all_records() if root.is_editable]


def _before_load(*_: Any) -> None:
    paths.former_folders.clear()


def _after_load(*_: Any) -> None:
    for root in _editable_roots():
        upgrading.upgrade(root, meshes=False)


def _before_save(path: object = None, *_: Any) -> None:
    for root in _editable_roots():
        attaching.collect(root)
        tilting.notice(root.children_recursive)
    if not paths.saving_in:  # else `molen build` has named the folder that its draft will move to
        storage.rebase_paths(paths.folder_of(path if isinstance(path, str) else ""))


def _after_save(*_: Any) -> None:
    storage.rebase_paths(None)


def _after_import(imported: Any, *_: Any) -> None:
    """Hide again the solids that the user's meshes replace. Append and Link lose that state."""
    attaching.hide_replaced(each.id for each in imported.import_items)
    _after_load()


def _before_frame(scene: Any, *_: Any) -> None:
    """A script may tilt a part and change the frame with no update in between."""
    tilting.notice(scene.objects)


_HANDLERS: dict[str, Any] = {
    "load_pre": _before_load,
    "load_post": _after_load,
    "save_pre": _before_save,
    "save_post": _after_save,
    "save_post_fail": _after_save,
}
if bpy.app.background:
    _HANDLERS["frame_change_pre"] = _before_frame
if hasattr(bpy.app.handlers, "blend_import_post"):  # not in Blender 4.2
    _HANDLERS["blend_import_post"] = _after_import


def register() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(bpy.app.handlers.persistent(handler))


def unregister() -> None:
    paths.former_folders.clear()
    for event, handler in _HANDLERS.items():
        if handler in getattr(bpy.app.handlers, event):
            getattr(bpy.app.handlers, event).remove(handler)
