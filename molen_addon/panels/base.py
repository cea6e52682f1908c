"""What the panels of the Molen tab share."""

from __future__ import annotations

from typing import Any

import bpy

from ..model.errors import MolenError
from ..scene.data import storage

Root = bpy.types.Object

_LABELS = 0.4  # their share of the width, as in Blender's own panels


def readable_root(context: Any) -> Root | None:
    """Return the current mechanism's root, unless its record is damaged or too new to read."""
    root = storage.current_root(context)
    try:
        return root if root is not None and storage.record_of(root) else None
    except MolenError:
        return None


def can_edit(context: Any, root: Root) -> bool:
    """Return whether fields may be edited. In modes like Edit Mode they get no undo step."""
    return root.is_editable and context.mode in ("OBJECT", "POSE")


class InTab(bpy.types.Panel):
    """Base class of the panels in the sidebar's Molen tab."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Molen"


class OfMechanism(InTab):
    """Base class of panels that show while there is a current mechanism. Define `fill`."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        return readable_root(context) is not None

    def draw(self, context: Any) -> None:
        if (root := readable_root(context)) is not None:
            self.fill(self.layout, context, root)

    def fill(self, layout: Any, context: Any, root: Root) -> None:
        raise NotImplementedError


class Closed:
    """A mixin that makes a seldom used panel start closed."""

    bl_options: Any = {"DEFAULT_CLOSED"}  # noqa: RUF012


def labelled(layout: Any, text: str, active: bool = True) -> Any:
    """Draw a caption on the left, as a split property has, and return the row on its right."""
    split = layout.split(factor=_LABELS, align=True)
    left = split.row()
    left.alignment, left.active = "RIGHT", active
    left.label(text=text, translate=False)
    return split.row(align=True)


def button(layout: Any, operator: str, values: dict[str, Any], **looks: Any) -> None:
    """Draw an operator's button, with these `values` for its properties."""
    properties = layout.operator(operator, translate=False, **looks)
    for name, value in values.items():
        setattr(properties, name, value)


def progress(row: Any, doing: str, share: float, export: bool = False) -> None:
    row.progress(text=doing, factor=share, type="BAR", translate=False)
    row.operator("molen.cancel", text="", icon="X").export = export
