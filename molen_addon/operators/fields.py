"""Operators for the buttons beside fields: set or reset a key, and lengthen or reorder a list."""

import json
from typing import TYPE_CHECKING, Any, ClassVar

import bpy

from ..editing import defaults
from ..editing.units import keeping_size
from ..model.documents import Document, Path, items_in, locate, put
from ..model.errors import InputError
from ..model.values import Either
from ..scene import live
from ..scene.data import storage
from ..scene.live.hints import hints_for
from .base import Edit

ACTIONS = {
    "set": "Give it a value of its own",
    "reset": "Leave this out, so that its default holds",
    "switch": "Give it the other way",
    "append": "Add one to the list",
    "remove": "Take this out of the list",
    "raise": "Move this up the list",
}
pages: dict[Path, int] = {}  # of long lists: the first item on show


def path_of(text: str) -> Path:
    try:
        path = tuple(json.loads(text))
    except (ValueError, TypeError):
        path = ()
    if not path or not all(isinstance(step, str | int) for step in path):
        raise InputError(f'expected a path such as ["gears", "wheel", "teeth"], not {text!r}')
    return path


def _act(document: Document, path: Path, action: str, hints: defaults.Hints) -> None:
    spot, step = locate(document, path), path[-1]
    if action in ("reset", "remove"):
        defaults.assign(document, path, None, hints)
    elif action == "append":
        defaults.append(document, path, hints)
    elif action == "raise" and isinstance(step, int) and step > 0:
        holder = locate(document, path[:-1])
        items = items_in(holder.form, holder.raw)
        items[step - 1 : step + 1] = items[step - 1 : step + 1][::-1]
        put(document, path[:-1], items)
    elif action == "switch" and isinstance(kind := spot.type, Either):
        other = kind.second if spot.form is kind.first else kind.first
        put(document, path, defaults.seed(document, path, hints, other))
    elif action == "set" and path[0] == "loads" and len(path) == 2:
        slides = locate(document, ("links", step, "slides")).given
        rack = locate(document, ("gears", step, "kind")).raw == "rack"
        key = "force" if step in document.get("joints", ()) or slides or rack else "torque"
        put(document, (*path, key), defaults.seed(document, (*path, key), hints))
    elif action == "set":
        defaults.assign(document, path, defaults.seed(document, path, hints), hints)


class MOLEN_OT_field(Edit):
    """Change a key of the mechanism"""

    bl_idname = "molen.field"
    bl_label = "Change Key"
    bl_options: ClassVar[Any] = {"UNDO", "INTERNAL"}  # type: ignore[misc]

    if TYPE_CHECKING:
        path: str
        action: str
    else:
        path: bpy.props.StringProperty(description="The keys that lead to it, as a JSON list")
        action: bpy.props.EnumProperty(items=[(k, k.title(), v) for k, v in ACTIONS.items()])

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        action, root = properties.action, storage.current_root(context)
        if root is None or action not in ("set", "switch", "append"):
            return ACTIONS[action]
        spot = locate(storage.record_of(root).mechanism, path_of(properties.path))
        if action == "switch" and isinstance(spot.type, Either):
            return f"Switch the way it is given: {spot.type.what}"
        return f"{spot.key.doc.replace('`', '') if spot.key else ''}\n{ACTIONS[action]}".strip()

    def change(self, context: Any, root: bpy.types.Object) -> None:
        path = path_of(self.path)
        hints = hints_for(root, path)
        live.edit(root, keeping_size(lambda document: _act(document, path, self.action, hints)))


class MOLEN_OT_page(bpy.types.Operator):
    """Show other items of this list"""

    bl_idname = "molen.page"
    bl_label = "Turn Page"
    bl_options: ClassVar[Any] = {"INTERNAL"}  # type: ignore[misc]

    if TYPE_CHECKING:
        path: str
        first: int
    else:
        path: bpy.props.StringProperty()
        first: bpy.props.IntProperty(min=0)

    def execute(self, context: Any) -> Any:
        pages[path_of(self.path)] = self.first
        if context.area:
            context.area.tag_redraw()
        return {"FINISHED"}


CLASSES = (MOLEN_OT_field, MOLEN_OT_page)
