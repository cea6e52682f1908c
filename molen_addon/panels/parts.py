"""The list of joints and parts, and the fields of the active one."""

from __future__ import annotations

import json
from typing import Any

import bpy

from ..model.documents import Document, declared_names, further_names
from ..model.renaming import users_of
from ..model.validation import SUBJECTS
from ..operators.parts import choice_of, listed, matches, view_of
from ..scene import live
from ..scene.data import storage
from ..scene.live.hints import readings
from .base import OfMechanism, Root, labelled
from .fields import draw_fields
from .text import paragraph

ICONS = {
    "joints": "EMPTY_AXIS",
    "links": "BONE_DATA",
    "gears": "PREFERENCES",
    "pulleys": "MESH_CIRCLE",
    "belts": "MESH_CAPSULE",
    "shapes": "MESH_CUBE",
    "constraints": "CONSTRAINT",
}
_OTHER_ICON = "PROP_ON"
_marks: dict[str, Any] = {}  # what the panel found out, for the list's rows


class MOLEN_UL_parts(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, active: Any, name: Any
    ) -> None:
        row = layout.row(align=True)
        row.alert = item.name in _marks["faults"]
        row.label(text=item.name, icon=ICONS.get(item.section, _OTHER_ICON), translate=False)
        if item.name in _marks["moved"]:
            row.label(icon="DRIVER")
        mark = "RESTRICT_SELECT_OFF" if item.name in _marks["chosen"] else "RESTRICT_SELECT_ON"
        toggle = layout.operator("molen.select", text="", icon=mark, emboss=False)
        toggle.name, toggle.extend = item.name, True

    def draw_filter(self, context: Any, layout: Any) -> None:
        layout.prop(self, "use_filter_sort_alpha", text="Sort by Name")

    def filter_items(self, context: Any, data: Any, property: Any) -> Any:
        entries, search = getattr(data, property), view_of(context).search
        flags = [self.bitflag_filter_item * matches(search, e.name, e.section) for e in entries]
        helper: Any = bpy.types.UI_UL_list
        return flags, helper.sort_items_by_name(entries) if self.use_filter_sort_alpha else []


class MOLEN_MT_entries(bpy.types.Menu):
    bl_label = "Add"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.menu_contents("MOLEN_MT_add")
        layout.separator()
        layout.operator_menu_enum("molen.add_entry", "kind", text="Any Entry")


class MOLEN_PT_parts(OfMechanism):
    bl_label = "Parts"
    bl_order = 30

    def fill(self, layout: Any, context: Any, root: Root) -> None:
        chosen = live.selected(context)[1]
        document, view = storage.record_of(root).mechanism, listed(context, root)
        status = live.status_of(root)
        moved = {name for title in ("drivers", "targets") for name in document.get(title) or ()}
        _marks.update(chosen=set(chosen), moved=moved, faults=status.faults if status.error else ())
        row = layout.row(align=True)
        row.prop(view, "search", text="", icon="VIEWZOOM")
        row.separator()
        row.menu("MOLEN_MT_entries", text="", icon="ADD")
        row.operator("molen.remove", text="", icon="REMOVE")
        layout.template_list(
            "MOLEN_UL_parts", "", view, "entries", choice_of(context), "index", rows=4, maxrows=4
        )
        if chosen:
            _entry(layout, context, root, document, chosen[-1])
        elif len(view.entries):
            paragraph(layout, context, "Select a joint or a part, here or in the viewport.")


def _entry(layout: Any, context: Any, root: Root, document: Document, name: str) -> None:
    names = declared_names(document)
    row = layout.row(align=True)
    row.prop(choice_of(context), "title", text="", icon=ICONS.get(names[name], _OTHER_ICON))
    row.prop(view_of(context), "typed", text="", icon="SMALL_CAPS")
    draw_fields(layout, context, root, (names[name], name))
    if names[name] in SUBJECTS["loads"].sections:
        for each in (name, *further_names(document, names[name], name, name)):
            loaded = each in (document.get("loads") or ())
            _load(layout, context, root, each, "Load" if each == name else f"{each} Load", loaded)
    facts, users = readings(root, name), users_of(document, name)
    column = layout.box().column(align=True) if facts or users else None
    for caption, value in facts:
        labelled(column, f"{caption}  ").label(text=value, translate=False)
    for index, user in enumerate(users):
        row = labelled(column, "" if index else "Connected  ")
        row.alignment = "LEFT"
        icon = ICONS.get(names[user], _OTHER_ICON)
        row.operator(
            "molen.select", text=user, icon=icon, emboss=False, translate=False
        ).name = user


def _load(layout: Any, context: Any, root: Root, name: str, title: str, loaded: bool) -> None:
    if loaded:
        box = layout.box()
        row = box.row()
        row.label(text=title, translate=False)
        button = row.operator("molen.field", text="", icon="X", emboss=False)
        draw_fields(box, context, root, ("loads", name))
    else:
        row = labelled(layout, title, active=False)
        button = row.operator("molen.field", text="Not Set", icon="ADD")
        row.label(icon="BLANK1")
    button.path, button.action = json.dumps(["loads", name]), "reset" if loaded else "set"


CLASSES = (MOLEN_UL_parts, MOLEN_MT_entries, MOLEN_PT_parts)
