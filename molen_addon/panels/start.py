"""The top of the tab: a new mechanism, the examples, and files."""

from pathlib import PurePath
from typing import Any, ClassVar

import bpy
import bpy.utils.previews

from ..api.examples import example_paths
from ..operators.mechanisms import example_items
from ..scene import live
from ..scene.build import occupancy
from ..scene.data import recent, storage
from ..scene.ui import places
from .base import InTab

_COLUMNS, _SIDE = 8, 5  # of the gallery; and a picture's, in rows of buttons
_previews: list[Any] = []
_FEATURED = ("geared_fourbar", "planetary", "jansen", "windmill")


def thumbnail(example: str) -> int:
    """Return the icon id of an example's picture, or 0 if it has none."""
    if not _previews:
        _previews.append(bpy.utils.previews.new())
    if example not in _previews[0]:
        path = example_paths()[example].parent / "thumbnails" / f"{example}.png"
        if not path.is_file():
            return 0
        _previews[0].load(example, str(path), "IMAGE")
    return int(_previews[0][example].icon_id)


def _gallery(layout: Any, names: list[str], columns: int) -> None:
    titles = {name: title for name, title, _ in example_items(None, None)}
    grid = layout.grid_flow(row_major=True, columns=columns, even_columns=True, even_rows=True)
    for name in names:
        cell = grid.column(align=True)
        # A picture cannot be clicked. So it claims no room, and an unseen button lies over it.
        picture, button = cell.column(), cell.column()
        picture.ui_units_y, button.scale_y = 0.01, _SIDE
        picture.template_icon(icon_value=thumbnail(name), scale=_SIDE)
        button.operator("molen.example", text=" ", emboss=False).example = name
        cell.operator("molen.example", text=titles[name], translate=False).example = name
        cell.separator(factor=0.6)


def draw_recent(layout: Any, most: int = recent.MOST) -> None:
    layout.operator_context = "EXEC_DEFAULT"
    for path in recent.files()[:most]:
        name = PurePath(path).name
        layout.operator("molen.open", text=name, icon="FILE", translate=False).filepath = path


class MOLEN_OT_examples(bpy.types.Operator):
    """Choose among Molen's examples by their pictures"""

    bl_idname = "molen.examples"
    bl_label = "Examples"
    bl_options: ClassVar[Any] = {"INTERNAL"}  # type: ignore[misc]

    def invoke(self, context: Any, event: Any) -> Any:
        bpy.ops.wm.call_panel(name="MOLEN_PT_examples", keep_open=False)
        return {"INTERFACE"}


class MOLEN_PT_examples(bpy.types.Panel):
    bl_label = "Examples"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"  # so it shows only as a popover
    bl_ui_units_x = 6 * _COLUMNS

    def draw(self, context: Any) -> None:
        _gallery(self.layout, [name for name, _, _ in example_items(None, None)], _COLUMNS)


class MOLEN_MT_recent(bpy.types.Menu):
    """Mechanism files that were opened or saved lately"""

    bl_label = "Open Recent"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        if not recent.files():
            layout.label(text="No recent files")
            return
        draw_recent(layout)
        layout.separator()
        layout.operator("molen.clear_recent", icon="TRASH")


class MOLEN_PT_start(InTab):
    bl_label = "Start"
    bl_order = 0

    def draw(self, context: Any) -> None:
        live.warm_up()
        if storage.roots_in(context.scene):
            self._compact(context)
        else:
            self._welcome()

    def _welcome(self) -> None:
        layout: Any = self.layout
        column = layout.column(align=True)
        column.scale_y = 1.3
        column.operator("molen.new", icon="FILE_NEW")
        column.operator("molen.open", text="Open File...", icon="FILE_FOLDER")
        if recent.files():
            layout.label(text="Recent Files")
            draw_recent(layout.column(align=True), 4)
        layout.separator(factor=0.5)
        known = {name for name, _, _ in example_items(None, None)}
        _gallery(layout, [name for name in _FEATURED if name in known], 2)
        layout.operator("molen.examples", text="All Examples...", icon="PRESET")

    def _compact(self, context: Any) -> None:
        layout: Any = self.layout
        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("molen.new", text="New")
        row.operator("molen.open", text="Open...")
        row.operator("molen.save", text="Save...")
        row = column.row(align=True)
        row.operator("molen.examples", text="Examples...")
        row.menu("MOLEN_MT_recent", text="Recent")
        root = storage.current_root(context)
        if root and occupancy.has_own_objects(context.scene):  # the view then stays where it is
            layout.operator("molen.view", icon="ZOOM_SELECTED")
        if root and places.covering_cube(context, root):
            layout.operator("molen.hide_cube", icon="HIDE_ON")


def unregister() -> None:
    while _previews:
        bpy.utils.previews.remove(_previews.pop())


CLASSES = (MOLEN_OT_examples, MOLEN_PT_examples, MOLEN_MT_recent, MOLEN_PT_start)
