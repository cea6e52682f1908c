"""Starting a mechanism, saving it as a file, and finding files again."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import bpy

from ..api.mechanism import Mechanism
from ..scene import live
from ..scene.data import preferences, recent, storage
from ..scene.ui import places
from .base import Action, Edit

_props: Any = bpy.props
_FRESH = {"SKIP_SAVE"}
SUFFIXES = (".toml", ".json")


class MOLEN_OT_new(Action):
    """Start an empty mechanism at the 3D cursor, to add gears and links to"""

    bl_idname = "molen.new"
    bl_label = "New Mechanism"
    bl_options: ClassVar[Any] = {"REGISTER", "UNDO"}  # type: ignore[misc]

    if TYPE_CHECKING:
        title: str
        units: str
    else:
        title: _props.StringProperty(name="Name", default="Mechanism", options=_FRESH)
        units: _props.EnumProperty(name="Units", items=preferences.UNITS, options=_FRESH)

    def act(self, context: Any) -> None:
        if not self.properties.is_property_set("units"):
            self.units = preferences.units()
        objects = context.view_layer.objects
        selected, active = list(objects.selected), objects.active
        document = {"name": self.title, "units": self.units}
        root = places.start(context, document, places.free_spot(context))
        root.select_set(False)
        for item in selected:
            item.select_set(True)
        objects.active = active or root
        storage.make_current(context, root)


class MOLEN_OT_save(Edit):
    """Write the mechanism as a TOML or JSON file, which the molen command reads too"""

    bl_idname = "molen.save"
    bl_label = "Save Mechanism"

    if TYPE_CHECKING:
        filepath: str
        format: str
    else:
        filepath: _props.StringProperty(subtype="FILE_PATH", options=_FRESH)
        filter_glob: _props.StringProperty(default="*.toml;*.json", options={"HIDDEN"})
        check_existing: _props.BoolProperty(default=True, options={"HIDDEN"})
        format: _props.EnumProperty(
            name="Format",
            items=[
                (".toml", "TOML", "Easy to read and to type in. Comments and layout are kept"),
                (".json", "JSON", "For other programs"),
            ],
        )
        named: _props.StringProperty(options={"HIDDEN", *_FRESH})  # the format when last looked

    def invoke(self, context: Any, event: Any) -> Any:
        root = storage.current_root(context)
        assert root is not None
        sources = (each.source for item, each in storage.records_in(context.scene) if item == root)
        source = Path(next(sources, ""))
        if source.is_absolute() and source.suffix.lower() in SUFFIXES:
            self.filepath, self.format = str(source), source.suffix.lower()
        else:
            self.filepath = bpy.path.clean_name(root.name).lower() + self.format
        self.named = self.format
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Any) -> bool:
        """Keep the file name's suffix and the format in step, whichever was changed."""
        before = self.filepath, self.format
        suffix = Path(self.filepath).suffix.lower()
        if suffix in SUFFIXES and self.format != self.named:
            self.filepath = self.filepath[: -len(suffix)] + self.format
        elif suffix in SUFFIXES:
            self.format = suffix
        elif bpy.path.basename(self.filepath):
            self.filepath += self.format
        self.named = self.format
        return before != (self.filepath, self.format)

    def change(self, context: Any, root: bpy.types.Object) -> None:
        path = Path(bpy.path.abspath(self.filepath)).absolute()
        if not path.suffix and not path.is_dir():
            path = path.with_suffix(self.format)
        document = live.document_of(root)
        source = Path(storage.record_of(root).source)  # or an example's name
        Mechanism(**document).save(path, like=source if source.is_absolute() else None)
        if root.is_editable:
            live.set_source(root, str(path))
        recent.remember(str(path))
        self.report({"INFO"}, f"Saved {path.name}")


class MOLEN_OT_clear_recent(bpy.types.Operator):
    """Empty the list of recent mechanism files. The files stay"""

    bl_idname = "molen.clear_recent"
    bl_label = "Clear Recent Files"

    def execute(self, context: Any) -> Any:
        recent.keep([])
        return {"FINISHED"}


class MOLEN_OT_hide_cube(Edit):
    """Parts are true size, so most mechanisms fit inside Blender's default cube. Hide it, in \
renders too"""

    bl_idname = "molen.hide_cube"
    bl_label = "Hide the Cube Round It"

    def change(self, context: Any, root: bpy.types.Object) -> None:
        if cube := places.covering_cube(context, root):
            cube.hide_set(True)
            cube.hide_render = True


class MOLEN_FH_mechanism(bpy.types.FileHandler):
    bl_idname = "MOLEN_FH_mechanism"
    bl_label = "Molen Mechanism"
    bl_import_operator = "molen.open"
    bl_file_extensions = ";".join(SUFFIXES)

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return context.area is not None and context.area.type == "VIEW_3D"


CLASSES = (
    MOLEN_OT_new,
    MOLEN_OT_save,
    MOLEN_OT_clear_recent,
    MOLEN_OT_hide_cube,
    MOLEN_FH_mechanism,
)
