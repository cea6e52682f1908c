"""Dragging a joint, a target or a waypoint in the viewport."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import bpy
import numpy as np
from bpy_extras import view3d_utils

from ..editing import dragging
from ..editing.waypoints import points_of
from ..export.overlay.shapes import figure
from ..geometry.arrays import Array, norm, round_number, unit, vector
from ..model.documents import Document
from ..model.errors import InputError, MolenError
from ..model.values import BadValueError
from ..scene import live
from ..scene.data import storage
from ..scene.ui.drag_preview import DragPreview, can_preview
from ..scene.ui.overlay.choices import redraw, view_of
from ..scene.ui.overlay.sight import Handle, Sight, pointer, sight_of
from ..scene.ui.overlay.viewport import ui_scale
from .base import Edit

_KEYS = "X, Y, Z: along an axis    Ctrl: snap    Shift: precise    Esc, right click: cancel"
_MODIFIERS = {"LEFT_CTRL", "RIGHT_CTRL", "LEFT_SHIFT", "RIGHT_SHIFT"}
_SNAP = 12  # pixels: the least step


def mover(sight: Sight, handle: Handle) -> Callable[[Array], Document]:
    """Return a function from a shift of the handle to the changed document.

    The function holds no Blender data.
    """
    original, name = live.document_of(sight.root), handle.name
    poses, time, size, joint = sight.poses, sight.time, sight.size, sight.design.joints.get(name)
    shown = sight.solved.document.get("targets", {}).get(name)

    def moved(shift: Array) -> Document:
        document = copy.deepcopy(original)
        if handle.kind == "JOINT":
            if joint and joint.ground == bool(document["joints"][name].get("ground")):
                dragging.move_joint(document, poses, time, name, shift)
            else:
                dragging.move_sketched(document, name, shift, size)
            return document
        document["targets"][name] = copy.deepcopy(shown)  # a drag starts from what is seen
        points = points_of(document, name) if shown.get("motion") == "waypoints" else []
        if handle.kind == "TARGET":
            dragging.move_target(document, name, shift, size)
        else:
            at = dragging.point_of(points[handle.point]["at"])
            points[handle.point]["at"] = dragging.tidy_point(at + shift, size)
        return document

    def checked(shift: Array) -> Document:
        try:
            return moved(shift)
        except (BadValueError, KeyError, TypeError):
            raise InputError(f"mend the error in {name!r} or its links first") from None

    return checked


class MOLEN_OT_drag(Edit):
    """Drag to move this joint, target or waypoint. Click to select it"""

    bl_idname = "molen.drag"
    bl_label = "Drag"
    bl_options: ClassVar[Any] = {"UNDO", "BLOCKING", "INTERNAL"}  # type: ignore[misc]

    if TYPE_CHECKING:
        kind: str
        name: str
        point: int
        to: Any
    else:
        kind: bpy.props.EnumProperty(
            name="Handle",
            items=[(each, each.title(), "") for each in ("JOINT", "TARGET", "WAYPOINT")],
        )
        name: bpy.props.StringProperty(name="Joint")
        point: bpy.props.IntProperty(name="Waypoint", min=0)
        to: bpy.props.FloatVectorProperty(
            name="To", description="Where its handle goes, in the world", subtype="TRANSLATION"
        )

    def change(self, context: Any, root: bpy.types.Object) -> None:
        handle = Handle(self.kind, self.name, self.point * (self.kind == "WAYPOINT"))
        sight = sight_of(context.scene, root)
        if sight is None or handle not in (handles := sight.handles()):
            raise InputError(f"{self.name!r} has no such handle")
        shift = sight.from_world(self.to) - handles[handle]
        if not sight.poses.is_spatial:
            shift[2] = 0  # a flat mechanism stays in its plane
        document = mover(sight, handle)(shift)
        live.edit(root, lambda declared: declared.update(document))

    def invoke(self, context: Any, event: Any) -> Any:
        root, region = storage.current_root(context), context.region
        sight = sight_of(context.scene, root)
        # A gizmo passes on the pointer's latest state, which after a flick is past the press.
        self._pressed = vector(pointer.pixel or (event.mouse_region_x, event.mouse_region_y))
        x, y = self._pressed
        handle = sight.handle_at(context, x, y, ui_scale(context)) if sight else None
        if root is None or sight is None or handle is None:
            return {"CANCELLED", "PASS_THROUGH"}
        self._uid, self._before = root.session_uid, storage.record_of(root)
        self._handle, self._move = handle, mover(sight, handle)
        self._start, self._lift = sight.handles()[handle], sight.lift(handle.name)
        self._inward, self._units = np.linalg.pinv(sight.to_world), sight.design.units
        self._normal = self._plane(sight, region)
        self._mouse, self._last = self._pressed.copy(), self._pressed.copy()
        self._axis: int | None = None
        self._dragged, self._document = False, self._before.mechanism
        quick = handle.kind != "JOINT" and not context.screen.is_animation_playing
        self._preview = DragPreview(sight, handle.name) if quick and can_preview(sight) else None
        pointer.over = handle
        if handle.kind == "WAYPOINT":
            view_of(context.scene).waypoint = handle.point
        context.window_manager.modal_handler_add(self)
        self._track(context, root, event)
        return {"RUNNING_MODAL"}

    def _plane(self, sight: Sight, region: Any) -> Array:
        """Return the normal of the plane to drag in: the mechanism's if any, or the view's."""
        if not sight.poses.is_spatial:
            return vector([0, 0, 1])
        axes = vector([pivot.axis for pivot in sight.poses.assembly.pivots.values()])
        pins = all(joint.is_hinge for joint in sight.design.joints.values())
        if pins and len(axes) and np.allclose(np.abs(axes @ axes[0]), 1):
            return unit(axes[0])
        return unit(vector(region.data.view_matrix)[2, :3] @ sight.to_world[:3, :3])

    def _under(self, region: Any, pixel: Array) -> Array:
        """Return the point of the drag plane that is under a pixel."""
        rays: Any = view3d_utils
        where = region, region.data, pixel.tolist()
        eye = (self._inward @ [*rays.region_2d_to_origin_3d(*where), 1])[:3]
        ray = unit(self._inward[:3, :3] @ vector(rays.region_2d_to_vector_3d(*where)))
        normal = self._normal
        if self._axis is not None:
            normal = ray - ray[self._axis] * np.eye(3)[self._axis]
        if abs(normal @ ray) < 0.05:  # seen edge on, so move across the view
            normal = ray
        return vector(eye + ray * ((self._start - eye) @ normal) / (ray @ normal))

    def _shift(self, context: Any, snap: bool) -> Array:
        region = context.region
        first = self._under(region, self._pressed)
        shift = self._under(region, self._mouse) - first
        if snap:
            across = (self._under(region, self._pressed + each) - first for each in np.eye(2))
            step = round_number(2 * _SNAP * ui_scale(context) * max(map(norm, across)))
            at = self._start - self._lift
            shift = np.round((at + shift) / step) * step - at
        if self._axis is not None:
            return vector(shift * np.eye(3)[self._axis])
        return vector(shift - (shift @ self._normal) * self._normal)

    def modal(self, context: Any, event: Any) -> Any:
        root = next((o for o in context.scene.objects if o.session_uid == self._uid), None)
        if root is None or (event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS"):
            self.cancel(context)
            return {"CANCELLED"}
        if (event.type, event.value) in (("LEFTMOUSE", "RELEASE"), ("RET", "PRESS")):
            if self._preview is not None and self._document == self._before.mechanism:
                self._preview.abandon(root)
            live.edit(root, lambda declared: declared.update(self._document))
            self._end(context)
            self._select(context, root, event.shift and not self._dragged)
            return {"FINISHED"}
        if event.type in ("X", "Y", "Z") and event.value == "PRESS":
            axis = "XYZ".index(event.type)
            self._axis = None if axis == self._axis else axis
        elif event.type != "MOUSEMOVE" and event.type not in _MODIFIERS:
            return {"RUNNING_MODAL"}
        self._track(context, root, event)
        return {"RUNNING_MODAL"}

    def _track(self, context: Any, root: bpy.types.Object, event: Any) -> None:
        here = vector([event.mouse_region_x, event.mouse_region_y])
        self._mouse += (here - self._last) * (0.1 if event.shift else 1)
        self._last, pointer.pixel = here, (event.mouse_region_x, event.mouse_region_y)
        threshold = context.preferences.inputs.drag_threshold_mouse * ui_scale(context)
        self._dragged |= norm(here - self._pressed) > threshold
        if self._dragged:
            self._follow(context, root, self._shift(context, event.ctrl))

    def _follow(self, context: Any, root: bpy.types.Object, shift: Array) -> None:
        pointer.held_at = self._start + shift
        at = pointer.held_at - self._lift
        words = "   ".join(f"{k} {figure(round(v, 9), 5)}" for k, v in zip("XYZ", at, strict=True))
        words += f" {self._units}" + ("" if self._axis is None else f"   along {'XYZ'[self._axis]}")
        try:
            document = self._move(shift)
            if self._preview is None:
                live.edit(root, lambda declared: declared.update(document))
            else:
                self._preview.show(root, document)
            self._document = document
        except MolenError as error:
            words += f"   ({str(error).partition(';')[0]})"
        context.area.header_text_set(f"{self._handle.name}:   {words}")
        context.workspace.status_text_set(_KEYS)
        redraw()

    def _select(self, context: Any, root: bpy.types.Object, toggle: bool) -> None:
        name, names = self._handle.name, live.selected(context)[1] if toggle else []
        live.select(context, root, [n for n in names if n != name] + [name] * (name not in names))

    def cancel(self, context: Any) -> None:
        for root in (item for item in bpy.data.objects if item.session_uid == self._uid):
            before = self._before
            if self._preview is not None:
                self._preview.abandon(root)
            live.edit(root, lambda declared, was=before: declared.update(was.mechanism))  # type: ignore[misc]
            storage.store(root, replace(storage.record_of(root), edited=before.edited))
        self._end(context)

    def _end(self, context: Any) -> None:
        pointer.clear()
        if context.area is not None:
            context.area.header_text_set(None)
        if context.workspace is not None:
            context.workspace.status_text_set(None)
        redraw()


CLASSES = (MOLEN_OT_drag,)
