"""Building a mechanism from a file, from an example, and again."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import bpy

from ..api.examples import examples
from ..api.mechanism import Mechanism, load
from ..model.errors import InputError, MolenError
from ..scene import live
from ..scene.data import recent, storage, viewport
from ..scene.live.editing import writable
from ..scene.render import framing
from . import status
from .base import Action, Edit


class Builder(Action):
    """Base class of operators that build a whole mechanism."""

    def attempt(self, context: Any, work: Callable[[], bpy.types.Object]) -> Any:
        """Call `work` to start a build, and report the errors and warnings known so far."""
        try:
            with self.reporting_warnings():
                root = work()
        except MolenError as error:
            status.set_error(context, str(error))
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        status.set_error(context, "")
        if not (now := live.status_of(root)).busy:
            for warning in filter(None, (now.wanting, *now.warnings)):
                self.report({"WARNING"}, warning)
            if now.error:
                self.report({"ERROR"}, now.error)
        return {"FINISHED"}


def build_in_view(
    context: Any, mechanism: Mechanism, source: str, root: bpy.types.Object | None
) -> bpy.types.Object:
    """Build a mechanism under a new root, or in place of that of `root`, and return the root."""
    if root is None:
        return live.create(context, mechanism.to_dict(), source)
    live.replace_document(root, mechanism.to_dict(), source)
    viewport.select(context.view_layer, root)
    return root


def _open(context: Any, source: str) -> bpy.types.Object:
    """Load and build a file or an example.

    It replaces a mechanism from the same source, unless that was changed in the sidebar.
    """
    records = storage.records_in(context.scene)
    same = (r for r, each in records if each.source == source and r.is_editable and not each.edited)
    return build_in_view(context, load(source), source, next(same, None))


class MOLEN_OT_open(Builder):
    """Build a mechanism from a TOML or JSON file. A file that is already here is built again"""

    bl_idname = "molen.open"
    bl_label = "Open Mechanism"

    if TYPE_CHECKING:
        filepath: str
    else:
        filepath: bpy.props.StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"})
        filter_glob: bpy.props.StringProperty(default="*.toml;*.json", options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> Any:
        if self.properties.is_property_set("filepath"):  # it was dropped on the viewport
            return self.execute(context)
        if latest := recent.files():
            self.filepath = latest[0]
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> Any:
        path = Path(os.path.abspath(bpy.path.abspath(self.filepath)))  # noqa: PTH100
        outcome = self.attempt(context, lambda: _open(context, str(path)))
        if "FINISHED" in outcome:
            recent.remember(str(path))
        return outcome


@cache  # Blender needs the texts of a menu kept alive
def _example_items() -> list[tuple[str, str, str]]:
    return [(name, name.replace("_", " ").title(), about) for name, about in examples().items()]


def example_items(self: Any, context: Any) -> list[tuple[str, str, str]]:
    return _example_items()


class MOLEN_OT_example(Builder):
    """Build one of Molen's examples"""

    bl_idname = "molen.example"
    bl_label = "Examples"

    if TYPE_CHECKING:
        example: str
    else:
        example: bpy.props.EnumProperty(name="Example", items=example_items)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(
            (about for name, _, about in _example_items() if name == properties.example), ""
        )

    def execute(self, context: Any) -> Any:
        return self.attempt(context, lambda: _open(context, self.example))


class MOLEN_OT_rebuild(Builder, Edit):
    """Solve and bake again. Its file is read again first, unless it was changed here"""

    bl_idname = "molen.rebuild"
    bl_label = "Rebuild"

    if TYPE_CHECKING:
        revert: bool
    else:
        revert: bpy.props.BoolProperty(name="Revert", options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Read its file again, and drop the changes made here" if properties.revert else ""

    def execute(self, context: Any) -> Any:
        return self.attempt(context, lambda: self._rebuild(context))

    def _rebuild(self, context: Any) -> bpy.types.Object:
        root = storage.current_root(context)
        assert root is not None
        record = writable(root)
        path = Path(record.source)
        reads = path.is_absolute() and not record.edited
        if (reads and path.is_file()) or (self.revert and record.source):
            live.replace_document(root, load(record.source).to_dict(), record.source)
            return root
        if reads:
            self.report({"WARNING"}, f"{path} is gone; built from the copy in this .blend")
        live.rebuild(root)
        return root


class MOLEN_OT_choose(Action):
    """Select this mechanism's root, to work on it or to move all of it"""

    bl_idname = "molen.choose"
    bl_label = "Select Mechanism"

    if TYPE_CHECKING:
        name: str
    else:
        name: bpy.props.StringProperty(name="Root")

    def act(self, context: Any) -> None:
        if (root := storage.root_of(context.scene.objects.get(self.name))) is None:
            raise InputError(f"there is no mechanism {self.name!r}")
        viewport.select(context.view_layer, root)
        storage.make_current(context, None)


class MOLEN_OT_view(Edit):
    """Turn this viewport to the mechanism, and show all that it sweeps"""

    bl_idname = "molen.view"
    bl_label = "View Mechanism"
    bl_options: ClassVar[Any] = set()  # type: ignore[misc]

    def change(self, context: Any, root: bpy.types.Object) -> None:
        points = framing.swept_points(context.scene, root)
        if not root.children:  # the room that its first parts will need
            points = points * 2 + root.matrix_world.translation[:]
        areas = [context.area] if context.area else context.screen.areas if context.screen else []
        viewport.look_in(areas, points, framing.camera_axes(points))


class MOLEN_OT_cancel(bpy.types.Operator):
    """Stop solving or exporting. Your changes are kept, and Rebuild takes them up again"""

    bl_idname = "molen.cancel"
    bl_label = "Cancel"

    if TYPE_CHECKING:
        export: bool
    else:
        export: bpy.props.BoolProperty(
            description="Stop the export, and let a solve go on", options={"HIDDEN", "SKIP_SAVE"}
        )

    @classmethod
    def poll(cls, context: Any) -> bool:
        return storage.current_root(context) is not None

    def execute(self, context: Any) -> Any:
        if root := storage.current_root(context):
            live.cancel(root, self.export)
        return {"FINISHED"}


CLASSES = (
    MOLEN_OT_open,
    MOLEN_OT_example,
    MOLEN_OT_rebuild,
    MOLEN_OT_choose,
    MOLEN_OT_view,
    MOLEN_OT_cancel,
)
