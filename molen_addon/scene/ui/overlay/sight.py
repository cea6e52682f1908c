"""A solved mechanism as the scene shows it now, and the handles that it can be dragged by."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import bpy
import numpy as np
from numpy.typing import ArrayLike

from ....editing.waypoints import Arrival, stops_of
from ....export.overlay.shapes import projected
from ....geometry.arrays import Array, vector
from ....model.errors import MolenError
from ....solver.results.probes import Tracer
from ... import live
from ...data import storage
from ...data.timing import timing_of
from ...live import following
from .choices import view_of

_REACH = {"WAYPOINT": 10, "JOINT": 10, "TARGET": 17}  # pixels; where they overlap, the first wins


class Handle(NamedTuple):
    """Something that can be dragged in the viewport: a joint, a target or a waypoint."""

    kind: str  # a key of _REACH
    name: str
    point: int = 0  # which waypoint


@dataclass
class Pointer:
    """The handle that is under the pointer, and while it is dragged, where it is held."""

    over: Handle | None = None
    held_at: Array | None = None
    pixel: tuple[float, float] | None = None  # where it last was, in its region

    def clear(self) -> None:
        self.over = self.held_at = None


pointer = Pointer()


@dataclass(eq=False)
class Derived:
    """The overlay's cache for one solved mechanism. It is dropped with that solution."""

    tracer: Tracer
    lifts: dict[str, Array]  # from each joint to where its pin shows
    stops: dict[str, list[Arrival]]  # of each target that has waypoints
    kept: dict[str, Any] = field(default_factory=dict)


_derived: WeakKeyDictionary[live.Solved, Derived] = WeakKeyDictionary()


def _derive(solved: live.Solved) -> Derived:
    assembly = solved.embodiment.poses.assembly
    pins = (piece for piece in solved.embodiment.pieces if piece.name in assembly.pivots)
    lifts = {pin.name: pin.origin - assembly.pivots[pin.name].at for pin in pins}
    stops = {name: stops_of(assembly.design, name) for name in assembly.design.targets}
    return Derived(Tracer(solved.embodiment.poses), lifts, {k: v for k, v in stops.items() if v})


class Sight:
    """A solved mechanism at the scene's current frame, with its mapping to world and pixels.

    Make one afresh for each use, since it holds Blender data.
    """

    def __init__(self, scene: Any, root: bpy.types.Object, solved: live.Solved) -> None:
        record = storage.record_of(root)
        self.root, self.solved, self.poses = root, solved, solved.embodiment.poses
        self.design = self.poses.assembly.design
        timing = timing_of(scene, record.options)
        self.timing = replace(timing, fps=record.fps or timing.fps)
        self.time: float = self.timing.time_at(scene.frame_current_final)
        period = self.poses.period
        self.moves = 0 <= self.time <= self.poses.duration or (
            period is not None and (self.time > 0 or not timing.waits)
        )
        if self.time < 0:
            self.time = self.time % period if period and self.moves else 0.0
        self.to_world = np.array(root.matrix_world, float) * [*[self.design.metres] * 3, 1]
        if solved not in _derived:
            _derived[solved] = _derive(solved)
        self.derived = _derived[solved]

    @property
    def now(self) -> Tracer:
        return self.derived.tracer.at(self.time)

    @property
    def size(self) -> float:
        """The mechanism's size in its own units, including joints that no link holds yet."""
        loose = list(self.solved.draft.loose.values())
        return max(self.poses.assembly.size, float(np.ptp(loose, axis=0).max()) if loose else 0.0)

    def lift(self, joint: str) -> Array:
        """Return the offset from a joint to where its pin is shown."""
        return self.derived.lifts.get(joint, np.zeros(3))

    def from_world(self, point: ArrayLike) -> Array:
        return vector(np.linalg.pinv(self.to_world) @ [*vector(point), 1])[:3]

    def pixels(self, context: Any, points: ArrayLike) -> Array:
        return pixels_of(context, self.to_world, points)

    def handles(self) -> dict[Handle, Array]:
        """Return each handle's position. A target that follows the user's keyframes has none."""
        return dict(self._handles())

    def _handles(self) -> Iterator[tuple[Handle, Array]]:
        now, declared = self.now, storage.record_of(self.root).mechanism
        for name, at in (now.joints | dict(self.solved.draft.loose)).items():
            if name not in now.targets and name in declared.get("joints", ()):
                yield Handle("JOINT", name), at + self.lift(name)
        for name, at in now.targets.items():
            if name in declared.get("targets", ()) and not following.link_of(self.root, name):
                yield Handle("TARGET", name), at + self.lift(name)
                for index, stop in enumerate(self.derived.stops.get(name, ())):
                    yield Handle("WAYPOINT", name, index), stop.at + self.lift(name)

    def handle_at(self, context: Any, x: float, y: float, scale: float) -> Handle | None:
        """Return the handle within reach of the pixel (x, y), or None."""
        handles = self.handles()
        pixels = self.pixels(context, np.reshape(list(handles.values()), (-1, 3)))
        gaps = zip(handles, np.linalg.norm(pixels - [x, y], axis=1).tolist(), strict=True)
        chosen = view_of(context.scene).waypoint
        near = [  # of waypoints on one spot, the one that is drawn on top
            (list(_REACH).index(handle.kind), gap, handle.point != chosen, -handle.point, handle)
            for handle, gap in gaps
            if gap <= _REACH[handle.kind] * scale
        ]
        return min(near)[-1] if near else None


def eye_of(context: Any) -> Any:
    """Return the current region's 3D view, which in a quad view is one of four."""
    return context.region_data or context.space_data.region_3d


def pixels_of(context: Any, to_world: Any, points: ArrayLike) -> Array:
    matrix = vector(eye_of(context).perspective_matrix) @ vector(to_world)
    return projected(matrix, points, context.region.width, context.region.height)


def sight_of(scene: Any, root: bpy.types.Object | None) -> Sight | None:
    """Return a mechanism's `Sight`, or None if it has no solution to show."""
    solved = live.solved(root) if root is not None else None
    try:
        return Sight(scene, root, solved) if root is not None and solved is not None else None
    except MolenError:
        return None


def shows_handles(context: Any, root: bpy.types.Object | None) -> bool:
    """Whether to show handles: they are on, and a part is selected or Molen's tab is open."""
    space, active = context.space_data, context.active_object
    if root is None or not root.is_editable or context.mode != "OBJECT" or not root.visible_get():
        return False
    if not (view_of(context.scene).handles and space.show_gizmo and space.overlay.show_overlays):
        return False
    tabs = (each.active_panel_category for each in context.area.regions if each.type == "UI")
    chosen = storage.root_of(active) == root and active.select_get()
    return bool(chosen or (space.show_region_ui and "Molen" in tabs))
