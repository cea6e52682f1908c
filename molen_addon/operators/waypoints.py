"""The waypoint editor. Each action is on the chosen waypoint of a target."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import bpy

from ..api.paths import save_path
from ..editing.dragging import tidy_point
from ..editing.waypoints import points_of
from ..geometry.arrays import vector
from ..model.errors import InputError, naming
from ..model.io.waypoint_files import read_path
from ..scene import live
from ..scene.ui import cursor
from ..scene.ui.overlay.choices import view_of
from ..scene.ui.overlay.sight import sight_of
from .driving import Named, needed_sight

Root = bpy.types.Object
Points = list[dict[str, Any]]


class OnPath(Named):
    """Base class of operators on a target's waypoints."""

    def target(self, root: Root) -> str:
        """Return the name of the target: as given, or else the first that has waypoints."""
        targets = live.document_of(root).get("targets", {})
        routes = (name for name, table in targets.items() if table.get("motion") == "waypoints")
        return self.name or next(routes, "")

    def rearrange(self, context: Any, root: Root, how: Callable[[Points, int], int]) -> None:
        """`how` changes the points, given the chosen one's index, and returns the next chosen."""
        name, view, document = self.target(root), view_of(context.scene), live.document_of(root)
        points = points_of(document, name)
        chosen = how(points, min(view.waypoint, len(points) - 1))
        live.edit(root, lambda declared: declared.update(document))
        view.waypoint = chosen


class MOLEN_OT_add_waypoint(OnPath):
    """Add a waypoint at the 3D cursor, after the chosen one"""

    bl_idname = "molen.add_waypoint"
    bl_label = "Add Waypoint"

    def change(self, context: Any, root: Root) -> None:
        sight = needed_sight(context, root)
        lift = sight.lift(self.target(root))  # a waypoint shows at the height of its joint's pin
        if sight.poses.is_spatial:
            at = sight.from_world(context.scene.cursor.location) - lift
        else:  # a flat mechanism can reach only its own plane
            at = cursor.on_plane(context, sight.to_world, lift, vector([0, 0, 1])) - lift

        def add(points: Points, chosen: int) -> int:
            points.insert(chosen + 1, {"at": tidy_point(at, sight.size), "seconds": 1})
            return chosen + 1

        self.rearrange(context, root, add)


class MOLEN_OT_remove_waypoint(OnPath):
    """Remove the chosen waypoint"""

    bl_idname = "molen.remove_waypoint"
    bl_label = "Remove Waypoint"

    def change(self, context: Any, root: Root) -> None:
        def remove(points: Points, chosen: int) -> int:
            if len(points) < 2:
                raise InputError("a path needs a waypoint; choose another motion instead")
            del points[chosen]
            return min(chosen, len(points) - 1)

        self.rearrange(context, root, remove)


class MOLEN_OT_move_waypoint(OnPath):
    """Visit the chosen waypoint earlier or later"""

    bl_idname = "molen.move_waypoint"
    bl_label = "Reorder Waypoint"

    if TYPE_CHECKING:
        step: int
    else:
        step: bpy.props.IntProperty(name="Step", default=1)

    def change(self, context: Any, root: Root) -> None:
        def move(points: Points, chosen: int) -> int:
            place = max(0, min(chosen + self.step, len(points) - 1))
            if points:
                points.insert(place, points.pop(chosen))
            return place

        self.rearrange(context, root, move)


class MOLEN_OT_choose_waypoint(OnPath):
    """Choose this waypoint, and go to the frame on which it is reached"""

    bl_idname = "molen.choose_waypoint"
    bl_label = "Choose Waypoint"

    if TYPE_CHECKING:
        point: int
    else:
        point: bpy.props.IntProperty(name="Waypoint", min=0)

    def change(self, context: Any, root: Root) -> None:
        name = self.target(root)
        live.edit(root, lambda document: points_of(document, name))  # so that it has fields
        view_of(context.scene).waypoint = self.point
        sight = sight_of(context.scene, root)
        stops = sight.derived.stops.get(name, []) if sight else []
        playing = context.screen is not None and context.screen.is_animation_playing
        if sight and self.point < len(stops) and not playing:
            time = stops[self.point].time
            if sight.design.targets[name].loop:
                time %= stops[-1].time
            context.scene.frame_current = math.floor(sight.timing.frame_at(time) + 0.5)


class PathFile(OnPath):
    """Base class of operators that ask for a path file."""

    if TYPE_CHECKING:
        filepath: str
    else:
        filepath: bpy.props.StringProperty(subtype="FILE_PATH")
        filter_glob: bpy.props.StringProperty(default="*.csv;*.json", options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> Any:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class MOLEN_OT_load_path(PathFile):
    """Replace the waypoints with those of a CSV or JSON file"""

    bl_idname = "molen.load_path"
    bl_label = "Load Path"

    def change(self, context: Any, root: Root) -> None:
        path, name = bpy.path.abspath(self.filepath), self.target(root)
        with naming(path):
            loaded = read_path(path, live.document_of(root).get("units", "mm"))

        def load(document: dict[str, Any]) -> None:
            for key in ("file", "units"):
                document.get("targets", {}).get(name, {}).pop(key, None)
            points_of(document, name)[:] = loaded

        live.edit(root, load)
        view_of(context.scene).waypoint = 0


class MOLEN_OT_save_path(PathFile):
    """Save the waypoints as a CSV or JSON file"""

    bl_idname = "molen.save_path"
    bl_label = "Save Path"
    bl_options: ClassVar[Any] = set()  # type: ignore[misc]

    if not TYPE_CHECKING:
        check_existing: bpy.props.BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> Any:
        self.filepath = self.filepath or "path.csv"
        return super().invoke(context, event)

    def check(self, context: Any) -> bool:
        """Add the suffix, so that the file browser warns of the file that would be replaced."""
        typed = self.filepath
        if bpy.path.basename(typed) and Path(typed).suffix.lower() != ".json":
            self.filepath = bpy.path.ensure_ext(typed, ".csv")
        return self.filepath != typed

    def change(self, context: Any, root: Root) -> None:
        path = bpy.path.abspath(self.filepath)
        save_path(path, points_of(live.document_of(root), self.target(root)))
        self.report({"INFO"}, f"Wrote {path}")


CLASSES = (
    MOLEN_OT_add_waypoint,
    MOLEN_OT_remove_waypoint,
    MOLEN_OT_move_waypoint,
    MOLEN_OT_choose_waypoint,
    MOLEN_OT_load_path,
    MOLEN_OT_save_path,
)
