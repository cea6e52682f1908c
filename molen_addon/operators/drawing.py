"""Drawing a linkage by clicking in the viewport."""

from typing import TYPE_CHECKING, Any, ClassVar

import bpy
from mathutils import Matrix, Vector

from ..editing.documents import metres_of
from ..editing.linkage import is_ground
from ..editing.strokes import Click, add_strokes
from ..model.documents import Document, declared_names
from ..model.errors import InputError, MolenError
from ..scene import live
from ..scene.data import storage
from ..scene.ui import places
from ..scene.ui.sketching import Board
from .adding import FRESH, Adding, Root, motor_property

_props: Any = bpy.props
_HINTS = (
    (("MOUSE_LMB",), "Joint"),
    (("EVENT_CTRL", "MOUSE_LMB"), "Ground Joint"),
    (("MOUSE_RMB",), "Lift Pen, or Finish"),
    (("EVENT_CTRL", "EVENT_Z"), "Take Back"),
    (("EVENT_RETURN",), "Finish"),
    (("EVENT_ESC",), "Cancel"),
)
_HEADER = "Click joint after joint.   Ctrl-click: on the ground.   Enter: finish.   Esc: cancel."
_LOOKING = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NUMPAD_", "NDOF_", "MOUSEROTATE")
_VIEW = ("view_location", "view_rotation", "view_distance", "view_perspective")
_running: list["MOLEN_OT_draw_linkage"] = []


class MOLEN_PG_click(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        at: _props.FloatVectorProperty(description="As seen, in the mechanism's coordinates")
        joint: _props.StringProperty(description="The existing joint that it is on")
        ground: _props.BoolProperty(description="A new joint stands still")
        starts: _props.BoolProperty(description="No link leads to it from the click before")


def _show_hints(header: Any, context: Any) -> None:
    for icons, text in _HINTS:
        row = header.layout.row(align=True)
        for icon in icons:
            row.label(text="", icon=icon)
            if icon in ("EVENT_CTRL", "EVENT_ESC") and bpy.app.version >= (4, 3):
                row.separator(factor=1.8)  # these keys are drawn wider than their place
        row.label(text=text)
        header.layout.separator(factor=1.5)


def _board(context: Any, root: Root) -> Board:
    if root is None:
        document = places.blank()
        matrix = Matrix.Translation(places.free_spot(context)) @ Matrix.Scale(
            metres_of(document), 4
        )
        return Board(matrix, document["units"], {}, False)
    document, shown = live.document_of(root), places.shown(context, root)
    context.view_layer.update()
    matrix, made, joints = places.to_world(root, document), storage.made_under(root), {}
    for name, at in shown.joints(document).items():
        pins = [made[name].matrix_world.translation] if name in made else []
        click = Click(tuple(at.tolist()), name, is_ground(document, name))
        joints[click] = [Vector(at.tolist()), *(matrix.inverted_safe() @ each for each in pins)]
    return Board(matrix, document.get("units", "mm"), joints, any(each.ground for each in joints))


class MOLEN_OT_draw_linkage(Adding):
    """Click in the viewport, joint after joint: each is linked to the last. Ctrl-click for a \
joint on the ground"""

    bl_idname = "molen.draw_linkage"
    bl_label = "Draw Linkage"
    links: ClassVar[bool] = True

    if TYPE_CHECKING:
        clicks: Any
    else:
        clicks: _props.CollectionProperty(type=MOLEN_PG_click, options={"HIDDEN", *FRESH})
        motor: motor_property()

    def add(self, context: Any, root: Root, document: Document) -> list[str]:
        clicks = [Click(each.at[:], each.joint, each.ground, each.starts) for each in self.clicks]
        if not (names := add_strokes(document, clicks, places.shown(context, root))):
            raise InputError("nothing new was drawn")
        return names[-1:]

    def look(self, context: Any, spot: Any) -> None:
        if not self.options.is_invoke:  # else the user has drawn in the view that there is
            super().look(context, spot)

    def invoke(self, context: Any, event: Any) -> Any:
        if context.area is None or context.area.type != "VIEW_3D" or _running:
            self.report({"ERROR"}, "A linkage is drawn in a 3D viewport, one at a time")
            return {"CANCELLED"}
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        root = storage.current_root(context)
        try:
            self._board = _board(context, root)
        except MolenError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self._area, view = context.area, context.space_data.region_3d
        self._view = {name: getattr(view, name) for name in _VIEW}
        self._view = {k: v.copy() if hasattr(v, "copy") else v for k, v in self._view.items()}
        facing = self._board.to_world.to_quaternion()
        if root is None or not declared_names(live.document_of(root)):
            places.show_room(context, self._board.to_world.translation, tilt=0)
        if abs((facing.inverted() @ view.view_rotation @ Vector((0, 0, 1))).z) < 0.25:
            view.view_rotation = facing  # its plane was seen edge on
        space: Any = bpy.types.SpaceView3D
        self._handler = space.draw_handler_add(self._preview, (), "WINDOW", "POST_PIXEL")
        _running.append(self)
        context.workspace.status_text_set(_show_hints)
        context.area.header_text_set(_HEADER)
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def _preview(self) -> None:
        context: Any = bpy.context
        if context.area == self._area:
            self._board.draw(context.region, context.preferences.system.ui_scale)

    def _aim(self, context: Any, event: Any) -> None:
        def holds(region: Any) -> bool:
            x, y = event.mouse_x - region.x, event.mouse_y - region.y
            return bool(0 <= x < region.width and 0 <= y < region.height)

        self._board.hover = None
        under = [region for region in self._area.regions if holds(region)]
        if under and all(region.type == "WINDOW" for region in under):
            pointer = Vector((event.mouse_x - under[0].x, event.mouse_y - under[0].y))
            scale = context.preferences.system.ui_scale
            self._board.aim(under[0], pointer, event.ctrl or event.oskey, scale)

    def modal(self, context: Any, event: Any) -> Any:
        if self not in _running or context.area is None:
            self.cancel(context)
            return {"CANCELLED"}
        try:
            return self._follow(context, event)
        except Exception:  # Blender ends the operator, and would leave its preview up
            self.cancel(context)
            raise

    def _follow(self, context: Any, event: Any) -> set[str]:
        board, key = self._board, event.type if event.value == "PRESS" else ""
        self._area.tag_redraw()
        self._aim(context, event)
        finishes = key in ("RET", "NUMPAD_ENTER", "SPACE") or (key == "RIGHTMOUSE" and board.lifted)
        if key == "ESC" or (finishes and not board.clicks):
            self.cancel(context)
            for name, value in self._view.items():
                setattr(context.space_data.region_3d, name, value)
            return {"CANCELLED"}
        if finishes:
            self.cancel(context)
            for click in board.clicks:
                item = self.clicks.add()
                item.at, item.joint = click.at, click.joint
                item.ground, item.starts = click.ground, click.starts
            return set(self.execute(context))
        if event.type.startswith(_LOOKING) or (event.type == "LEFTMOUSE" and event.alt):
            return {"PASS_THROUGH"}
        if key == "LEFTMOUSE":
            board.press()
        elif key == "RIGHTMOUSE":
            board.lifted = True
        elif key == "BACK_SPACE" or (key == "Z" and (event.ctrl or event.oskey)):
            board.take_back()
        self._aim(context, event)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        """Put the interface back. Blender calls this too, when it opens another file."""
        if self in _running:
            _running.remove(self)
            bpy.types.SpaceView3D.draw_handler_remove(self._handler, "WINDOW")
            for window in context.window_manager.windows:
                window.cursor_modal_restore()
                with context.temp_override(window=window):
                    window.workspace.status_text_set(None)
                for area in window.screen.areas:
                    if area == self._area:
                        area.header_text_set(None)


def unregister() -> None:
    for operator in list(_running):
        operator.cancel(bpy.context)


CLASSES = (MOLEN_PG_click, MOLEN_OT_draw_linkage)
