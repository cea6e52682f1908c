"""The overlay's settings: those of the scene, and which joints have trails and arrows."""

from typing import TYPE_CHECKING, Any

import bpy

from ...data import storage

_PROPERTY = "molen_view"
# The options of a mechanism that each list some joints.
MARKS = ("trails", "velocities", "accelerations")


def redraw(*_: Any) -> None:
    windows = (window for manager in bpy.data.window_managers for window in manager.windows)
    for area in (area for window in windows for area in window.screen.areas):
        if area.type in ("VIEW_3D", "DOPESHEET_EDITOR"):
            area.tag_redraw()


def _changed(self: Any, context: Any) -> None:
    redraw()


def _prop(kind: Any, name: str, description: str, **others: Any) -> Any:
    return kind(name=name, description=description, options=set(), update=_changed, **others)


class MolenView(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        handles: bool
        plots: bool
        plot_size: float
        arrow_size: float
        waypoint: int
    else:
        handles: _prop(
            bpy.props.BoolProperty,
            "Handles",
            "Show handles by which joints, targets and waypoints can be dragged",
            default=True,
        )
        plots: _prop(
            bpy.props.BoolProperty,
            "Plots",
            "Plot the selected part's angle or travel, velocity and acceleration, and the IK error",
        )
        plot_size: _prop(
            bpy.props.FloatProperty,
            "Plot Size",
            "How large the plots are",
            default=1,
            min=0.6,
            max=3,
        )
        arrow_size: _prop(
            bpy.props.FloatProperty,
            "Arrow Size",
            "How long the arrows are. The viewport states their scale",
            default=1,
            min=0.001,
            soft_min=0.1,
            soft_max=10,
            max=1000,
        )
        waypoint: _prop(bpy.props.IntProperty, "Waypoint", "The chosen waypoint", min=0)


def view_of(scene: Any) -> MolenView:
    view: MolenView = getattr(scene, _PROPERTY)
    return view


def marked(root: bpy.types.Object, mark: str) -> list[str]:
    """Return the joints for which `mark`, one of MARKS, is switched on."""
    names = storage.record_of(root).options.get(mark)
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []


def register() -> None:
    props: Any = bpy.props
    setattr(bpy.types.Scene, _PROPERTY, props.PointerProperty(type=MolenView))


def unregister() -> None:
    delattr(bpy.types.Scene, _PROPERTY)
