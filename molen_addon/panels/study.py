"""The Study panel: trails, arrows and plots."""

from __future__ import annotations

from typing import Any

from ..scene import live
from ..scene.data import storage
from ..scene.ui.overlay.choices import MARKS, marked, view_of
from .base import OfMechanism, Root, button
from .text import paragraph

_FEW = 8  # moving joints, which are then all listed
_HEADINGS = ("Trail", "Vel.", "Acc.")


class MOLEN_PT_study(OfMechanism):
    bl_label = "Study"
    bl_order = 50

    def fill(self, layout: Any, context: Any, root: Root) -> None:
        document, view = storage.record_of(root).mechanism, view_of(context.scene)
        layout.use_property_split, layout.use_property_decorate = True, False
        row = layout.row(align=True)
        row.use_property_split = False
        row.prop(view, "plots", icon="GRAPH", toggle=True)
        row.prop(view, "handles", icon="GIZMO", toggle=True)
        if view.plots:
            layout.prop(view, "plot_size")
        shown = {mark: marked(root, mark) for mark in MARKS}
        moving = [
            name for name, joint in document.get("joints", {}).items() if not joint.get("ground")
        ]
        wanted = {*live.selected(context)[1], *(name for each in shown.values() for name in each)}
        listed = [name for name in moving if len(moving) <= _FEW or name in wanted]
        if listed:
            _table(layout.column(align=True), listed, shown)
        if len(moving) > _FEW:
            paragraph(layout, context, "Select joints to list them.")
        elif not moving:
            paragraph(layout, context, "Trails and arrows are for moving joints. It has none.")
        if shown["velocities"] or shown["accelerations"]:
            layout.prop(view, "arrow_size")


def _table(column: Any, names: list[str], shown: dict[str, list[str]]) -> None:
    def cells(caption: str) -> Any:
        row = column.split(factor=0.4, align=True)
        row.label(text=caption, translate=False)
        return row.grid_flow(columns=len(MARKS), even_columns=True, align=True)

    headings = cells("")
    for words in _HEADINGS:
        cell = headings.row()
        cell.alignment = "CENTER"
        cell.label(text=words)
    for name in names:
        row = cells(name)
        for mark in MARKS:
            on = name in shown[mark]
            looks = {"text": "", "icon": "HIDE_OFF" if on else "HIDE_ON", "depress": on}
            button(row, "molen.mark", {"name": name, "mark": mark}, **looks)


CLASSES = (MOLEN_PT_study,)
