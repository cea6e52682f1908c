"""Choosing which joints have a trail or an arrow."""

from typing import TYPE_CHECKING, Any

import bpy

from ..model.errors import InputError
from ..scene import live
from ..scene.ui.overlay.choices import MARKS, marked, redraw
from .driving import Named

TITLES = dict(zip(MARKS, ("Trail", "Velocity", "Acceleration"), strict=True))
_ABOUT = (
    "Show the path of this joint",
    "Show this joint's velocity as an arrow",
    "Show this joint's acceleration as an arrow",
)


class MOLEN_OT_mark(Named):
    """Show or hide a joint's trail, velocity or acceleration"""

    bl_idname = "molen.mark"
    bl_label = "Study Joint"

    if TYPE_CHECKING:
        mark: str
    else:
        mark: bpy.props.EnumProperty(name="Show", items=[(k, v, "") for k, v in TITLES.items()])

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return _ABOUT[MARKS.index(properties.mark)]

    def change(self, context: Any, root: bpy.types.Object) -> None:
        joints = live.document_of(root).get("joints", {})
        names = [
            n for n in ([self.name] if self.name else live.selected(context)[1]) if n in joints
        ]
        if not names:
            raise InputError("select a joint")
        shown = [name for name in marked(root, self.mark) if name in joints]
        if set(names) <= set(shown):
            shown = [name for name in shown if name not in names]
        else:
            shown += [name for name in names if name not in shown]
        live.set_options(root, **{self.mark: shown or None})
        redraw()


CLASSES = (MOLEN_OT_mark,)
