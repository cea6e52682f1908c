"""Setting the scene up for a render, and rendering it to a file in the background."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import bpy
import numpy as np

from ..export.svg.view import VIEWS
from ..geometry.arrays import Array
from ..model.errors import InputError, MolenError, listing
from ..scene.data import storage
from ..scene.export import client
from ..scene.render import rendering, studio
from .base import Edit
from .built import Export, Outcome, Work, built_state
from .exporting import VIEW_ITEMS

_FURNITURE = {
    "camera": "A camera that sees the whole motion, which becomes the active one",
    "lights": "Three suns",
    "floor": "A floor that takes shadows, and shows only in renders",
    "backdrop": "A plain world. The former one stays in the file",
}


class MOLEN_OT_set_up_render(Edit):
    """Add a camera that sees the whole motion, lights, a floor and a backdrop. Yours are kept"""

    bl_idname = "molen.set_up_render"
    bl_label = "Set Up Render"
    bl_options: ClassVar[Any] = {"REGISTER", "UNDO"}  # type: ignore[misc]

    if TYPE_CHECKING:
        view: str
        everything: bool
        settings: bool
    else:
        view: bpy.props.EnumProperty(name="View", items=VIEW_ITEMS)
        everything: bpy.props.BoolProperty(
            name="All Mechanisms", description="Frame all in the scene, and not only this one"
        )
        camera: bpy.props.BoolProperty(
            name="Camera", description=_FURNITURE["camera"], default=True
        )
        lights: bpy.props.BoolProperty(
            name="Lights", description=_FURNITURE["lights"], default=True
        )
        floor: bpy.props.BoolProperty(name="Floor", description=_FURNITURE["floor"], default=True)
        backdrop: bpy.props.BoolProperty(
            name="Backdrop", description=_FURNITURE["backdrop"], default=True
        )
        settings: bpy.props.BoolProperty(
            name="Render Settings",
            description="Also switch to Cycles, with the samples and colours that Molen's own "
            "renders have",
        )

    def change(self, context: Any, root: bpy.types.Object) -> None:
        scene, render = context.scene, context.scene.render
        if self.settings:
            size, share = (render.resolution_x, render.resolution_y), render.resolution_percentage
            samples = rendering.default_samples("cycles", is_video=False)
            rendering.configure(scene, size, "cycles", samples, render.film_transparent)
            render.resolution_percentage = share
        roots = storage.roots_in(scene) if self.everything else [root]
        wanted = [kind for kind in _FURNITURE if getattr(self, kind)]
        points, _ = studio.furnish(scene, roots, VIEWS.get(self.view.lower()), wanted)
        if around := _enclosing(scene, points):
            self.report(
                {"WARNING"}, f"The mechanism is inside {listing(around)}, which may hide it"
            )


def _enclosing(scene: bpy.types.Scene, points: Array) -> list[str]:
    """The meshes whose boxes hold all these points, as Blender's default cube usually does."""
    names = []
    for item in scene.objects:
        if item.type == "MESH" and not item.hide_render and storage.root_of(item) is None:
            inward, box = np.array(item.matrix_world.inverted_safe()), np.array(item.bound_box)
            local = points @ inward[:3, :3].T + inward[:3, 3]
            if ((box.min(axis=0) < local) & (local < box.max(axis=0))).all():
                names.append(item.name)
    return names


class _Render(Export):
    task: ClassVar[str]
    purpose = "scene"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if context.scene.camera is None:
            cls.poll_message_set("Set up the render first, or add a camera")
            return False
        return super().poll(context)

    def work(self, context: Any, root: bpy.types.Object, path: Path) -> Work:
        built_state(root)
        for other in storage.roots_in(context.scene):
            with suppress(MolenError):  # it shows what it can
                built_state(other)
        render = client.prepare(context, path, self.task)
        return lambda job: Outcome([path], render(job))


class MOLEN_OT_render_still(_Render):
    """Render the current frame to a PNG file, with the scene's camera and settings"""

    bl_idname = "molen.render_still"
    bl_label = "Render Still"
    suffixes, task = (".png",), "still"

    if not TYPE_CHECKING:
        filter_glob: bpy.props.StringProperty(default="*.png", options={"HIDDEN"})


class MOLEN_OT_render_video(_Render):
    """Render the frame range to an MP4 file, with the scene's camera and settings"""

    bl_idname = "molen.render_video"
    bl_label = "Render Video"
    suffixes, task = (".mp4",), "video"

    if not TYPE_CHECKING:
        filter_glob: bpy.props.StringProperty(default="*.mp4", options={"HIDDEN"})

    def work(self, context: Any, root: bpy.types.Object, path: Path) -> Work:
        render = context.scene.render
        sides = (render.resolution_x, render.resolution_y)
        width, height = (side * render.resolution_percentage // 100 for side in sides)
        if width % 2 or height % 2:
            raise InputError(
                f"an .mp4 needs an even width and height, not {width}x{height}; "
                "change the scene's resolution"
            )
        return super().work(context, root, path)


CLASSES = (MOLEN_OT_set_up_render, MOLEN_OT_render_still, MOLEN_OT_render_video)
