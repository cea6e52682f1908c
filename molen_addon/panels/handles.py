"""The gizmo that gives a press on a handle to the drag operator. The overlay draws the handles."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, ClassVar

import bpy

from ..model.errors import MolenError
from ..scene.data import storage
from ..scene.ui.overlay.sight import pointer, shows_handles, sight_of
from ..scene.ui.overlay.viewport import ui_scale


class MOLEN_GT_handles(bpy.types.Gizmo):
    bl_idname = "MOLEN_GT_handles"

    def draw(self, context: Any) -> None:
        pass

    def test_select(self, context: Any, location: Any) -> int:
        sight, over = sight_of(context.scene, storage.current_root(context)), None
        x, y = pointer.pixel = location[0], location[1]
        with suppress(MolenError):
            over = sight.handle_at(context, x, y, ui_scale(context)) if sight else None
        if over != pointer.over and pointer.held_at is None:
            pointer.over = over
            context.region.tag_redraw()
        return -1 if over is None else 0


class MOLEN_GGT_handles(bpy.types.GizmoGroup):
    bl_idname = "MOLEN_GGT_handles"
    bl_label = "Molen Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options: ClassVar[Any] = {"PERSISTENT"}  # type: ignore[misc]

    @classmethod
    def poll(cls, context: Any) -> bool:
        return shows_handles(context, storage.current_root(context))

    @classmethod
    def setup_keymap(cls, keyconfig: Any) -> Any:
        """Blender's own for gizmos that take a press, so that a mere click reaches the operator."""
        return keyconfig.keymaps.new(name="Generic Gizmo")

    def setup(self, context: Any) -> None:
        self.gizmos.new(MOLEN_GT_handles.bl_idname).target_set_operator("molen.drag")


CLASSES = (MOLEN_GT_handles, MOLEN_GGT_handles)
