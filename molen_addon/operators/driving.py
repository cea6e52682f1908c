"""Adding and removing drivers and targets, choosing their motions, and following keyframes."""

import math
from functools import cache
from typing import TYPE_CHECKING, Any

import bpy

from ..editing import motion_defaults
from ..editing.dragging import is_flat, point_of
from ..editing.motors import fit_motors, free_links
from ..geometry.arrays import Array, vector
from ..model.documents import Document, declared_names
from ..model.errors import InputError
from ..model.unused import pruning
from ..model.values import BadValueError
from ..scene import live
from ..scene.data import viewport
from ..scene.live import following
from ..scene.ui.overlay.sight import Sight, sight_of
from .base import Edit

Root = bpy.types.Object

_CHANNELS = [
    (f"{path}[{index}]", f"{title} {axis}", "")
    for path, title in (("rotation_euler", "Rotation"), ("location", "Location"))
    for index, axis in enumerate("XYZ")
] + [("OTHER", "Other Property", "Any number of the object's, by its data path")]


def needed_sight(context: Any, root: Root) -> Sight:
    """Return the mechanism as the viewport shows it. Raises if it is not assembled yet."""
    if (sight := sight_of(context.scene, root)) is None:
        raise InputError("the mechanism is not put together yet; see its status")
    return sight


def _named(context: Any, name: str) -> str:
    if not (name or (names := live.selected(context)[1])):
        raise InputError("select a joint or a part")
    return name or names[-1]


def _section_of(root: Root, name: str) -> str:
    document = live.document_of(root)
    for section in motion_defaults.SECTIONS:
        if name in document.get(section, ()):
            return section
    raise InputError(f"{name!r} has no driver or target")


def _quantity(sight: Sight, name: str) -> Any:
    if name not in sight.poses.quantities:
        raise InputError(
            f"{name!r} has no angle or travel to drive; select a link, a wheel or a pivot"
        )
    return sight.poses.quantities[name]


def _place(sight: Sight, name: str) -> Array:
    """Return the present position of a joint's target if it has one, or else of the joint."""
    if name not in sight.now.joints or sight.design.joints[name].ground:
        raise InputError(f"a target leads a joint that can move, and {name!r} is none")
    return sight.now.targets.get(name, sight.now.joints[name])


def _table(sight: Sight, section: str, name: str, motion: str) -> Document:
    document = live.document_of(sight.root)
    earlier = document.get(section, {}).get(name)
    if section == "drivers":
        moved = _quantity(sight, name)
        slides = moved.kind == "travel"
        motion = motion or ("sine" if slides or moved.limits else "constant")
        return motion_defaults.driver_table(
            motion, moved.zero, slides, sight.size, moved.limits, earlier
        )
    at = _place(sight, name)
    if motion and motion != "point":
        at = sight.poses.assembly.pivots[name].at  # which it can surely reach
    try:
        base = motion_defaults.base_of(document)
    except (BadValueError, KeyError):
        base = point_of([0, 0])
    return motion_defaults.target_table(motion or "point", at, base, sight.size, earlier)


def _declare(context: Any, root: Root, section: str, name: str, motion: str = "") -> list[str]:
    """Add a driver or a target, or change its `motion`.

    A new one replaces the plain driver that Molen added. Return sentences that say so.
    """
    table, said = _table(needed_sight(context, root), section, name, motion), list[str]()

    def declare(document: Document) -> None:
        document.setdefault(section, {})[name] = table
        if not motion and section == "drivers":
            said.extend(fit_motors(document, [name], add=False))
        elif not motion:
            said.extend(free_links(document))

    following.release(root, name)
    live.edit(root, declare)
    return said


class Named(Edit):
    """Base class of operators on one joint or part: the one `name`d, or else the selected one."""

    if TYPE_CHECKING:
        name: str
    else:
        name: bpy.props.StringProperty(
            name="Name", description="Default: the selected one", options={"HIDDEN", "SKIP_SAVE"}
        )


def _fresh(context: Any, root: Root, name: str) -> str:
    """Return the name to give a driver or a target. Raises if it is unknown, or has one already."""
    name, document = _named(context, name), live.document_of(root)
    if name not in declared_names(document):
        raise InputError(f"there is no joint or part {name!r}")
    wheels = needed_sight(context, root).poses.assembly.gearing.wheels.values()
    name = next((wheel.name for wheel in wheels if wheel.entry == name), name)  # a first copy
    for section in motion_defaults.SECTIONS:
        if name in document.get(section, ()):
            raise InputError(f"{name!r} already has a {section[:-1]}")
    return name


class MOLEN_OT_add_driver(Named):
    """Turn or slide the selected part or joint with a motion of its own"""

    bl_idname = "molen.add_driver"
    bl_label = "Add Driver"

    def change(self, context: Any, root: Root) -> None:
        for sentence in _declare(context, root, "drivers", _fresh(context, root, self.name)):
            self.report({"INFO"}, sentence)


class MOLEN_OT_add_target(Named):
    """Lead the selected joint to a point by inverse kinematics, with what no driver moves"""

    bl_idname = "molen.add_target"
    bl_label = "Add Target"

    def change(self, context: Any, root: Root) -> None:
        for sentence in _declare(context, root, "targets", _fresh(context, root, self.name)):
            self.report({"INFO"}, sentence)


class MOLEN_OT_remove_drive(Named):
    """Remove this driver or target"""

    bl_idname = "molen.remove_drive"
    bl_label = "Remove Driver or Target"

    def change(self, context: Any, root: Root) -> None:
        name = _named(context, self.name)
        section = _section_of(root, name)

        def remove(document: Document) -> None:
            with pruning(document):
                del document[section][name]
                if not document[section]:
                    del document[section]

        following.release(root, name)
        live.edit(root, remove)


@cache  # Blender needs the texts of a menu kept alive
def _motion_items(motions: tuple[Any, ...]) -> list[tuple[str, str, str]]:
    return [(word, word.title(), cls.summary) for word, cls in motions]


def _motions(section: str) -> Any:
    variants = motion_defaults.SECTIONS[section]

    def items(self: Any, context: Any) -> list[tuple[str, str, str]]:
        motions = sorted(variants.classes.items(), key=lambda each: each[0] != variants.default)
        known: Any = tuple(motions)
        return _motion_items(known)

    props: Any = bpy.props
    return props.EnumProperty(name="Motion", items=items)


class MOLEN_OT_driver_motion(Named):
    """Choose how this driver moves"""

    bl_idname = "molen.driver_motion"
    bl_label = "Change Motion"

    if TYPE_CHECKING:
        motion: str
    else:
        motion: _motions("drivers")

    def change(self, context: Any, root: Root) -> None:
        _switch(context, root, "drivers", _named(context, self.name), self.motion)


class MOLEN_OT_target_motion(Named):
    """Choose how this target moves"""

    bl_idname = "molen.target_motion"
    bl_label = "Change Motion"

    if TYPE_CHECKING:
        motion: str
    else:
        motion: _motions("targets")

    def change(self, context: Any, root: Root) -> None:
        _switch(context, root, "targets", _named(context, self.name), self.motion)


def _switch(context: Any, root: Root, section: str, name: str, motion: str) -> None:
    if _section_of(root, name) != section:
        raise InputError(f"{name!r} has no {section[:-1]}")
    if motion_defaults.motion_of(section, live.document_of(root)[section][name]) != motion:
        _declare(context, root, section, name, motion)


class MOLEN_OT_follow(Named):
    """Have it follow an object that you animate yourself. Changing its keyframes solves it again"""

    bl_idname = "molen.follow"
    bl_label = "Follow Keyframes"

    if TYPE_CHECKING:
        item: str
        channel: str
        data_path: str
    else:
        item: bpy.props.StringProperty(
            name="Object",
            description="What it follows. Leave this empty for a new control",
            options={"SKIP_SAVE"},
        )
        channel: bpy.props.EnumProperty(name="Property", items=_CHANNELS, default=_CHANNELS[2][0])
        data_path: bpy.props.StringProperty(
            name="Data Path", description='As "Copy Data Path" gives it, such as ["throttle"]'
        )

    def invoke(self, context: Any, event: Any) -> Any:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Follow")

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop_search(self, "item", context.scene, "objects")
        root = live.selected(context)[0]
        if not self.item:
            layout.label(text="With no object, you get a new control to animate.", icon="INFO")
        elif root is not None and self.name not in live.document_of(root).get("targets", ()):
            layout.prop(self, "channel")
            if self.channel == "OTHER":
                layout.prop(self, "data_path")

    def change(self, context: Any, root: Root) -> None:
        name = _named(context, self.name)
        section = _section_of(root, name)
        if not self.item:
            item, path = _control(needed_sight(context, root), section, name)
            try:
                following.follow(root, section, name, item, path)
            except InputError:
                bpy.data.objects.remove(item)
                raise
            viewport.select(context.view_layer, item)
            return
        path = self.data_path if self.channel == "OTHER" else self.channel
        if self.item not in context.scene.objects:
            raise InputError(f"there is no object {self.item!r}")
        if section == "drivers" and not path:
            raise InputError("give the property's data path")
        item = context.scene.objects[self.item]
        following.follow(root, section, name, item, path * (section == "drivers"))


def _control(sight: Sight, section: str, name: str) -> tuple[bpy.types.Object, str]:
    """Make an Empty for the user to animate, placed like the driven part or the target.

    Return it with the data path to follow, which is empty for a target.
    """
    metres, assembly = sight.design.metres, sight.poses.assembly
    moved = _quantity(sight, name) if section == "drivers" else None
    at = (
        _place(sight, name) + sight.lift(name) * is_flat(sight.solved.document)
        if moved is None
        else vector([0, 0, 0])
    )
    item: Any = bpy.data.objects.new(f"{name} control", None)
    sight.root.users_collection[0].objects.link(item)
    item.parent, item.show_in_front = sight.root, True
    item.empty_display_size = 0.12 * sight.size * metres
    item.empty_display_type = "SPHERE" if moved is None else "ARROWS"
    item.location = (at * metres).tolist()
    if moved is None:
        return item, ""
    if moved.kind == "travel":
        item.location.x, item.lock_location = moved.zero * metres, (False, True, True)
        return item, "location[0]"
    pieces = (piece.origin for piece in sight.solved.embodiment.pieces if piece.name == name)
    item.location = (next(pieces, assembly.body_graph.origin) * metres).tolist()
    item.rotation_euler.z, item.lock_rotation = math.radians(moved.zero), (True, True, False)
    return item, "rotation_euler[2]"


class MOLEN_OT_unfollow(Named):
    """Stop following the object. Its motion stays, as keys that you can edit here"""

    bl_idname = "molen.unfollow"
    bl_label = "Stop Following"

    def change(self, context: Any, root: Root) -> None:
        following.release(root, _named(context, self.name))


CLASSES = (
    MOLEN_OT_add_driver,
    MOLEN_OT_add_target,
    MOLEN_OT_remove_drive,
    MOLEN_OT_driver_motion,
    MOLEN_OT_target_motion,
    MOLEN_OT_follow,
    MOLEN_OT_unfollow,
)
