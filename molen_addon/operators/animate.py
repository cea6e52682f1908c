"""Attaching the user's objects to parts, and the settings of a mechanism's bake."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import bpy

from ..model.errors import InputError, MolenError, suggestion
from ..model.names import is_derived
from ..scene import live
from ..scene.build import attaching, building, objects, ownership, upgrading
from ..scene.data import storage
from ..scene.data.timing import LAST_FRAME, timing_of
from ..scene.live.editing import writable
from .base import Action, Edit
from .built import built_state


def own_selection(context: Any) -> list[bpy.types.Object]:
    """The user's selected objects, without those that already ride on another of them."""
    mine = set(context.selected_objects) - attaching.made_in(context.scene)
    mine -= {storage.root_of(context.active_object)}
    return [item for item in context.selected_objects if item in mine and item.parent not in mine]


def selected_part(context: Any) -> bpy.types.Object | None:
    """The active object if Molen made it, or else the only selected one that it did."""
    parts = list(attaching.made_in(context.scene).intersection(context.selected_objects))
    if context.active_object in parts:
        return context.active_object  # type: ignore[no-any-return]
    return parts[0] if len(parts) == 1 else None


def _parts(context: Any) -> dict[str, bpy.types.Object]:
    """Return the part objects of every mechanism in the scene, by object name."""
    made = (
        each
        for root in storage.roots_in(context.scene)
        for each in storage.made_under(root).items()
    )
    return {item.name: item for name, item in made if not is_derived(name)}


def _part_names(self: Any, context: Any, typed: str) -> list[str]:
    return sorted(_parts(context))


class MOLEN_OT_attach(Action):
    """Make the selected objects move with a part, from where they are now"""

    bl_idname = "molen.attach"
    bl_label = "Attach to Part"
    bl_property = "part"

    if TYPE_CHECKING:
        part: str
        hide: bool
    else:
        part: bpy.props.StringProperty(
            name="Part",
            description="The part's object. By default, the selected one",
            search=_part_names,
            options={"SKIP_SAVE"},
        )
        hide: bpy.props.BoolProperty(
            name="Hide Molen's Solid",
            description="Show your objects in place of the part",
            options={"SKIP_SAVE"},
        )

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not own_selection(context):
            cls.poll_message_set("Select your own objects")
            return False
        return super().poll(context)

    def invoke(self, context: Any, event: Any) -> Any:
        if self.part or selected_part(context):
            return self.execute(context)
        return context.window_manager.invoke_props_dialog(self, confirm_text="Attach")

    def act(self, context: Any) -> None:
        parts = _parts(context)
        part = parts.get(self.part) if self.part else selected_part(context)
        if part is None and self.part:
            raise InputError(f"there is no part {self.part!r}{suggestion(self.part, parts)}")
        if part is None:
            raise InputError("name the part to attach to, or select it last")
        items = own_selection(context)
        for item in items:
            attaching.check(item, part)
        context.view_layer.update()
        for item in items:
            attaching.attach(item, part)
        if self.hide:
            attaching.show_solid(part, False)
            context.view_layer.objects.active = items[-1]


class MOLEN_OT_detach(Action):
    """Free the object from its part, and leave it where it is now"""

    bl_idname = "molen.detach"
    bl_label = "Detach"

    if TYPE_CHECKING:
        item: str
    else:
        item: bpy.props.StringProperty(
            description="The object's name. By default, all that are selected",
            options={"SKIP_SAVE", "HIDDEN"},
        )

    def act(self, context: Any) -> None:
        chosen = [context.scene.objects.get(self.item)] if self.item else context.selected_objects
        items = [item for item in chosen if item and attaching.carrier_of(item)]
        if not items:
            raise InputError("select an object that is attached to a part")
        context.view_layer.update()
        for item in items:
            attaching.detach(item)


class MOLEN_OT_replace_mesh(Edit):
    """Discard your changes to this part's mesh, and give it a new one from Molen"""

    bl_idname = "molen.replace_mesh"
    bl_label = "Replace Mesh"

    if TYPE_CHECKING:
        part: str
    else:
        part: bpy.props.StringProperty(
            description="The part's object. By default, all that are selected",
            options={"SKIP_SAVE", "HIDDEN"},
        )

    def change(self, context: Any, root: bpy.types.Object) -> None:
        writable(root)
        made = {item.name: item for item in storage.made_under(root).values()}
        if self.part and self.part not in made:
            raise InputError(f"there is no part {self.part!r}{suggestion(self.part, made)}")
        names = [self.part] if self.part else [item.name for item in context.selected_objects]
        if not (chosen := [made[name] for name in names if name in made]):
            raise InputError("select the part whose mesh is to be replaced")
        upgrading.upgrade(root)
        for item in filter(ownership.has_own_geometry, chosen):
            objects.release_geometry(item)
        live.rebuild(root)


class MOLEN_OT_fit_range(Edit):
    """Set the scene's frame range to this mechanism's run"""

    bl_idname = "molen.fit_range"
    bl_label = "Fit Range to Run"

    def change(self, context: Any, root: bpy.types.Object) -> None:
        if built_state(root).draft.is_resting:
            raise InputError("nothing moves yet; add a driver first")
        first = max(timing_of(context.scene, live.options_of(root)).start, 0)
        building.set_range(context.scene, first, building.last_frame(storage.record_of(root)))


class MOLEN_OT_run_to_end(Edit):
    """Set the run's duration so that the motion goes on until the scene's last frame"""

    bl_idname = "molen.run_to_end"
    bl_label = "Run to End Frame"

    def change(self, context: Any, root: bpy.types.Object) -> None:
        seconds = timing_of(context.scene, live.options_of(root)).time_at(
            context.scene.frame_end + 1
        )
        if seconds <= 0:
            raise InputError("the mechanism starts after the scene's last frame")
        live.edit(root, lambda document: document.setdefault("run", {}).update(duration=seconds))


def _option(name: str, default: Any, kept: Callable[[Any], Any]) -> dict[str, Any]:
    """Return the arguments for a Blender property that reads and writes one of a root's options.

    The property stores nothing itself. `kept` converts a value to what is stored.
    """

    def get(root: bpy.types.Object) -> Any:
        with suppress(MolenError, KeyError, TypeError, ValueError, OverflowError):
            return kept(storage.record_of(root).options[name])
        return default

    def put(root: bpy.types.Object, value: Any) -> None:
        with suppress(MolenError, KeyError):
            live.set_options(root, **{name: None if value == default else kept(value)})

    return {"get": get, "set": put, "default": default, "options": set()}


def _properties() -> dict[str, Any]:
    props: Any = bpy.props
    return {
        "molen_start_frame": props.IntProperty(
            name="Start Frame",
            description="The frame at which this mechanism's time is 0",
            min=-LAST_FRAME,
            max=LAST_FRAME,
            **_option(
                "start_frame", 1, lambda value: min(max(int(value), -LAST_FRAME), LAST_FRAME)
            ),
        ),
        "molen_wait": props.BoolProperty(
            name="Still Until Then",
            description="Stand still before the start frame. Else a motion that repeats is "
            "already running",
            **_option("wait", True, bool),
        ),
        "molen_bevel": props.FloatProperty(
            name="Bevel",
            description="How wide the chamfer on each part's edges is: 1 suits its thickness and "
            "its teeth, and 0 is none. Cut files and STL never have one",
            min=0,
            max=4,
            step=25,
            **_option("bevel", 1.0, lambda value: round(math.fabs(value), 3)),
        ),
        "molen_hide_solid": props.BoolProperty(
            name="Hide Molen's Solid",
            description="Show only what is attached to this part, here and in renders",
            get=lambda part: part.hide_render,
            set=lambda part, hidden: attaching.show_solid(part, not hidden),
            options=set(),
        ),
    }


def register() -> None:
    for name, declared in _properties().items():
        setattr(bpy.types.Object, name, declared)


def unregister() -> None:
    for name in _properties():
        delattr(bpy.types.Object, name)


CLASSES = (
    MOLEN_OT_attach,
    MOLEN_OT_detach,
    MOLEN_OT_replace_mesh,
    MOLEN_OT_fit_range,
    MOLEN_OT_run_to_end,
)
