"""The list of joints and parts: choosing, adding, renaming and removing an entry."""

from functools import cache
from typing import TYPE_CHECKING, Any

import bpy

from ..editing import defaults
from ..editing.documents import new_name
from ..model import renaming
from ..model.documents import Document, declared_names, locate, put, sections
from ..model.errors import InputError, MolenError
from ..model.keys import Variants
from ..scene import live
from ..scene.data import storage
from ..scene.live.hints import hints_for
from ..scene.ui.widgets import title_of
from .base import Edit

_VIEW, _CHOICE = "molen_parts", "molen_part"


class MOLEN_PG_entry(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        section: bpy.props.StringProperty()


class MOLEN_PG_parts(bpy.types.PropertyGroup):
    """How the list is shown. It is the window manager's, which a panel may write to."""

    if not TYPE_CHECKING:
        entries: bpy.props.CollectionProperty(type=MOLEN_PG_entry)
        search: bpy.props.StringProperty(
            name="Search",
            description="Show only the entries whose name or kind has this in it",
            options={"TEXTEDIT_UPDATE", "SKIP_SAVE"},
        )
        typed: bpy.props.BoolProperty(
            name="Exact Values",
            description="Show each number as text, which keeps every digit and takes fractions",
        )


def view_of(context: Any) -> Any:
    return getattr(context.window_manager, _VIEW)


def choice_of(context: Any) -> Any:
    return getattr(context.scene, _CHOICE)


def listed(context: Any, root: bpy.types.Object) -> Any:
    """Return the parts list's `MOLEN_PG_parts`, with its entries brought up to date."""
    view, names = view_of(context), declared_names(storage.record_of(root).mechanism)
    if [(each.name, each.section) for each in view.entries] != list(names.items()):
        view.entries.clear()
        for name, title in names.items():
            entry = view.entries.add()
            entry.name, entry.section = name, title
    return view


def matches(search: str, name: str, title: str) -> bool:
    return all(word in f"{name} {title}".casefold() for word in search.casefold().split())


def _names(root: bpy.types.Object) -> list[str]:
    return list(declared_names(storage.record_of(root).mechanism))


def _get_index(self: Any) -> int:
    root, chosen = live.selected(bpy.context)
    return _names(root).index(chosen[-1]) if root and chosen else -1


def _set_index(self: Any, index: int) -> None:
    root = storage.current_root(bpy.context)
    if root is not None and index >= 0 and bpy.context.mode == "OBJECT":
        live.select(bpy.context, root, _names(root)[index : index + 1])


def _get_name(self: Any) -> str:
    return "".join(live.selected(bpy.context)[1][-1:])


def _set_name(self: Any, name: str) -> None:
    root, chosen = live.selected(bpy.context)
    try:
        if root is not None and chosen and name != chosen[-1]:
            live.rename(root, chosen[-1], name)
        live.complain("")
    except MolenError as error:
        live.complain(str(error))


class MOLEN_PG_part(bpy.types.PropertyGroup):
    """The active entry. It is the scene's, so that each change is an undo step."""

    if not TYPE_CHECKING:
        index: bpy.props.IntProperty(name="Select", get=_get_index, set=_set_index, options=set())
        title: bpy.props.StringProperty(
            name="Name",
            description="Its name. All that refers to it follows a change",
            get=_get_name,
            set=_set_name,
            options=set(),
        )


class MOLEN_OT_select(Edit):
    """Select this joint or part. Hold Shift to add it to the selection, or take it out"""

    bl_idname = "molen.select"
    bl_label = "Select"

    if TYPE_CHECKING:
        name: str
        extend: bool
    else:
        name: bpy.props.StringProperty(name="Name")
        extend: bpy.props.BoolProperty(name="Extend", options={"SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> Any:
        self.extend = self.extend or event.shift
        return self.execute(context)

    def change(self, context: Any, root: bpy.types.Object) -> None:
        if self.name not in _names(root):
            raise InputError(f"there is no joint or part {self.name!r}")
        chosen = live.selected(context)[1] if self.extend else []
        others = [name for name in chosen if name != self.name]
        live.select(context, root, others if self.name in chosen else [*others, self.name])


@cache  # Blender needs the texts of a menu kept alive
def _item(title: str, word: str) -> tuple[str, str, str]:
    noun, key = title_of(title.removesuffix("s")), locate({}, (title,)).key
    doc = key.doc.removesuffix(".") if key else ""
    return f"{title}.{word}", f"{noun}: {title_of(word)}" if word else noun, doc


def _kinds(self: Any, context: Any) -> list[tuple[str, str, str]]:
    types = {title: locate({}, (title, "")).type for title in sections()}
    return [
        _item(title, word)
        for title, kind in types.items()
        for word in (kind.classes if isinstance(kind, Variants) else [""])
    ]


class MOLEN_OT_add_entry(Edit):
    """Add an entry with only the keys that it needs, which name the selected joints and parts"""

    bl_idname = "molen.add_entry"
    bl_label = "Add Entry"

    if TYPE_CHECKING:
        kind: str
    else:
        kind: bpy.props.EnumProperty(name="Kind", items=_kinds)

    def change(self, context: Any, root: bpy.types.Object) -> None:
        title, _, word = self.kind.partition(".")
        name = new_name(storage.record_of(root).mechanism, word or title.removesuffix("s"))
        chosen = live.selected(context)[1]
        path, hints = (title, name), hints_for(root, (title, name))

        def add(document: Document) -> None:
            kind = locate(document, path).type
            put(document, path, {kind.tag: word} if isinstance(kind, Variants) else {})
            defaults.complete(document, path, defaults.Hints(hints.length, {}, tuple(chosen)))
            if (
                title == "shapes"
                and chosen
                and chosen[-1] in defaults.choices(document, (*path, "on"))
            ):
                put(document, (*path, "on"), chosen[-1])

        live.edit(root, add)
        live.select(context, root, [name])


class MOLEN_OT_remove(Edit):
    """Remove the selected joints and parts, with their drivers and whatever needs them"""

    bl_idname = "molen.remove"
    bl_label = "Remove"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not super().poll(context):
            return False
        cls.poll_message_set("Select a joint or a part")
        return bool(live.selected(context)[1])

    def change(self, context: Any, root: bpy.types.Object) -> None:
        chosen, before = live.selected(context)[1], _names(root)
        live.select(context, root, [])

        def remove(document: Document) -> None:
            for name in chosen:
                renaming.remove(document, name)

        live.edit(root, remove)
        if more := [name for name in before if name not in (*chosen, *_names(root))]:
            self.report({"INFO"}, f"Also removed: {', '.join(more)}")


CLASSES = (
    *(MOLEN_PG_entry, MOLEN_PG_parts, MOLEN_PG_part),
    *(MOLEN_OT_select, MOLEN_OT_add_entry, MOLEN_OT_remove),
)


def register() -> None:
    props: Any = bpy.props
    setattr(bpy.types.WindowManager, _VIEW, props.PointerProperty(type=MOLEN_PG_parts))
    setattr(bpy.types.Scene, _CHOICE, props.PointerProperty(type=MOLEN_PG_part))


def unregister() -> None:
    delattr(bpy.types.WindowManager, _VIEW)
    delattr(bpy.types.Scene, _CHOICE)
