"""Editable fields for any table of a declaration, from the model's keys alone."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import bpy

from ..model.documents import Path, Spot, items_in, keys_in, locate
from ..model.errors import ordinal
from ..model.keys import REQUIRED, Section, Table, Variants
from ..model.parts.loads import INERTIA, Tensor
from ..model.parts.shapes import Color
from ..model.values import Choice, Either, Interval, ListOf, Name, Number, Position, Text
from ..operators.fields import pages
from ..operators.parts import view_of
from ..scene.data import storage
from ..scene.live.hints import unit_of
from ..scene.ui.fields import field_at, lent_to
from ..scene.ui.widgets import title_of
from .base import can_edit, labelled

_FEW, _FIRST = 8, 5  # a table of few keys shows them all; a longer one, its first and those set
_PAGE = 10
_TABLE = "molen_table"


def draw_fields(
    layout: Any,
    context: Any,
    root: bpy.types.Object,
    path: Path,
    only: Collection[str] | None = None,
) -> None:
    """Draw fields for the table at `path`, such as ("drivers", "crank"), or `only` some keys."""
    column = layout.column()
    column.use_property_split = False
    column.enabled = can_edit(context, root)
    spot = locate(storage.record_of(root).mechanism, path)
    _Form(context, root, view_of(context).typed).table(column, tuple(path), spot, only)


def _button(layout: Any, path: Path, action: str, icon: str = "NONE", text: str = "") -> None:
    operator = layout.operator("molen.field", text=text, icon=icon, emboss=bool(text))
    operator.path, operator.action = json.dumps(path), action


@dataclass(frozen=True)
class _Form:
    """Draws the fields of one mechanism. With `typed`, numbers are shown as exact text."""

    context: Any
    root: bpy.types.Object
    typed: bool

    def table(self, layout: Any, path: Path, spot: Spot, only: Collection[str] | None) -> None:
        declared = keys_in(spot.form, spot.raw)
        keys = {name: key for name, key in declared.items() if not isinstance(key.type, Section)}
        unknown = [n for n in spot.raw if n not in declared] if isinstance(spot.raw, dict) else []
        hidden = False
        for index, name in enumerate([*keys, *unknown]):
            child = spot.child(name)
            needed = child.given or (child.key is not None and child.key.default is REQUIRED)
            if name in only if only is not None else needed or len(keys) <= _FEW or index < _FIRST:
                self.key(layout, (*path, name), child)
            else:
                hidden = True
        if hidden and only is None:
            row = labelled(layout, "")
            self.more(row, path)
            row.label(icon="BLANK1")

    def more(self, layout: Any, path: Path) -> None:
        """Draw the "More" menu of a table's unset keys.

        A menu takes no arguments, so it finds its table from a field that is put in its context.
        """
        row = layout.row(align=True)
        row.context_pointer_set(_TABLE, field_at(self.context, self.root, path)[0])
        row.menu("MOLEN_MT_keys")

    def key(self, layout: Any, path: Path, spot: Spot) -> None:
        kind, title = spot.form, title_of(str(path[-1]))
        if isinstance(kind, Interval) and spot.given:  # its fields have no room for the unit
            title += f" ({unit_of(self.root, path)})"
        elif path[-1] == "inertia" and spot.given:
            title += " (kg m\N{SUPERSCRIPT TWO})"
        required = spot.key is not None and spot.key.default is REQUIRED
        is_list = isinstance(kind, ListOf) and (isinstance(spot.raw, list) or kind.bare)
        is_text = isinstance(kind, Text) and not isinstance(kind, Choice | Color)
        below = None
        if isinstance(kind, Table | Variants) and isinstance(spot.raw, dict):
            below = layout.box().column()
        elif is_list and isinstance(kind, ListOf) and isinstance(kind.item, Table | Variants):
            below = layout.column() if spot.raw else None
        if below is None:
            row = labelled(layout, title, spot.given)
            body = row.column(align=True)
        else:
            row = below.row(align=True)
            row.label(text=title, translate=False)
            body = below
        if spot.raw in (None, []) and not is_text:
            body.alert = required
            _button(body, path, "set", "ADD", "Set" if required else "Not Set")
        elif isinstance(kind, Tensor) and is_list and all(isinstance(r, list) for r in spot.raw):
            self.tensor(body, path, spot)
        elif is_list:
            if self.items(body, row, path, spot):
                return
        elif below is not None:
            self.table(below, path, spot, None)
        else:
            unit = unit_of(self.root, path)
            self.value(body, path, spot, "" if unit == path[-1] else unit)
        side = row.column(align=True) if isinstance(kind, Position | ListOf) else row
        if spot.given and not required and not isinstance(kind, Name):  # its field has an X
            _button(side, path, "reset", "X")
        elif not isinstance(spot.type, Either) or spot.raw is None:
            side.label(icon="BLANK1")
        if isinstance(spot.type, Either) and spot.raw is not None:
            _button(side, path, "switch", "ARROW_LEFTRIGHT")

    def value(self, layout: Any, path: Path, spot: Spot, text: str) -> None:
        """Draw one value's field. `text` stands inside a number's field, like Blender's X, Y, Z."""
        if isinstance(spot.form, Position) and isinstance(spot.raw, list) and len(spot.raw) < 4:
            for index, axis in enumerate("XYZ"):
                self.value(layout, (*path, index), spot.child(index), f"{axis} {text}".strip())
            return
        # Blender's number fields would show most inertias as 0.00.
        typed = isinstance(spot.form, Number) and (self.typed or spot.form.unit == INERTIA)
        data, name = field_at(self.context, self.root, path, typed)
        is_number = name.startswith(("number", "fine", "whole"))
        row = layout.row(align=True)
        row.prop(data, name, text=text if is_number else "", translate=False)
        if name.startswith("flag"):
            row.label(text="")

    def tensor(self, layout: Any, path: Path, spot: Spot) -> None:
        """Draw a symmetric tensor's six distinct entries. `assign` mirrors each change."""
        for i, j in ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)):
            row = layout.split(factor=0.25, align=True)
            row.label(text="XYZ"[i] + "XYZ"[j], translate=False)
            self.value(row, (*path, i, j), spot.child(i).child(j), "")

    def items(self, body: Any, row: Any, path: Path, spot: Spot) -> bool:
        """Draw a list, and return whether its items' own buttons replace those of the key."""
        kind = spot.form
        assert isinstance(kind, ListOf)
        count = len(items_in(kind, spot.raw))
        fixed = kind.fewest == kind.most == count
        first = min(pages.get(path, 0), (count - 1) // _PAGE * _PAGE)
        for index in range(max(first, 0), min(first + _PAGE, count)):
            at, item = (*path, index), spot.child(index)
            if isinstance(item.form, Table | Variants) and isinstance(item.raw, dict):
                box = body.box().column()
                head = box.row(align=True)
                head.label(text=ordinal(index), translate=False)
                few = [
                    name
                    for name in keys_in(item.form, item.raw)
                    if item.child(name).raw is not None
                ]
                if len(few) < len(keys_in(item.form, item.raw)):
                    self.more(head, at)
                if index:
                    _button(head, at, "raise", "TRIA_UP")
                _button(head, at, "remove", "X")
                self.table(box, at, item, few)
                continue
            text = unit_of(self.root, at)
            if isinstance(kind, Interval):
                text = "Max" if index else "Min"
            line = body.row(align=True)
            self.value(line.column(align=True), at, item, text)
            if not fixed and isinstance(item.form, Name) and item.raw:
                line.label(icon="BLANK1")
            elif not fixed:
                _button(line, at, "remove", "X")
        if count > _PAGE:
            self.pager(body.row(align=True), path, first, count)
        if not fixed and count < (kind.most or count + 1):
            line = body.row(align=True)
            _button(line, path, "append", "ADD", "Add")
            line.label(icon="BLANK1")
        return not fixed and not isinstance(kind.item, Table | Variants)

    def pager(self, row: Any, path: Path, first: int, count: int) -> None:
        for to, icon in ((first - _PAGE, "TRIA_LEFT"), (first + _PAGE, "TRIA_RIGHT")):
            cell = row.row(align=True)
            cell.enabled = 0 <= to < count
            operator = cell.operator("molen.page", text="", icon=icon)
            operator.path, operator.first = json.dumps(path), max(to, 0)
        row.label(text=f"{first + 1}\N{EN DASH}{min(first + _PAGE, count)} of {count}")


class MOLEN_MT_keys(bpy.types.Menu):
    """Set a key that is left to its default"""

    bl_label = "More"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        field = getattr(context, _TABLE, None)
        if field is None or (found := lent_to(field)) is None:
            return
        _, path, spot = found
        for name, key in keys_in(spot.form, spot.raw).items():
            if not spot.child(name).given and not isinstance(key.type, Section):
                _button(layout, (*path, name), "set", text=title_of(name))


CLASSES = (MOLEN_MT_keys,)
