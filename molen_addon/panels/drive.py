"""The Drive panel: what moves the mechanism, and for how long."""

from __future__ import annotations

from typing import Any

import bpy

from ..editing import motion_defaults
from ..export.overlay.shapes import figure
from ..model.errors import MolenError
from ..model.keys import keys_of
from ..scene import live
from ..scene.data import storage
from ..scene.live import following
from ..scene.ui.overlay.choices import view_of
from ..scene.ui.overlay.sight import Sight, sight_of
from .base import Closed, OfMechanism, Root, button, labelled, readable_root
from .fields import draw_fields
from .text import notice, paragraph

_ICONS = {"drivers": "DRIVER", "targets": "CON_KINEMATIC"}
_ROWS = 6  # of waypoints


class MOLEN_PT_drive(OfMechanism):
    bl_label = "Drive"
    bl_order = 40

    def fill(self, layout: Any, context: Any, root: Root) -> None:
        document, names = storage.record_of(root).mechanism, live.selected(context)[1]
        entries = [(s, name) for s in motion_defaults.SECTIONS for name in document.get(s, ())]
        free = bool(names) and all(name != names[-1] for _, name in entries)
        joint = document.get("joints", {}).get(names[-1]) if names else None
        row = layout.row(align=True)
        for word, possible in (("driver", True), ("target", joint and not joint.get("ground"))):
            cell = row.row(align=True)
            cell.enabled = bool(free and possible)
            cell.operator(f"molen.add_{word}")
        if not entries:
            paragraph(layout, context, "Select a part to drive, or a joint to lead to a target.")
        sight = sight_of(context.scene, root)
        for index, (section, name) in enumerate(entries):
            header, body = layout.panel(f"MOLEN_drive_{index}", default_closed=index > 2)
            header.label(text=name, icon=_ICONS[section], translate=False)
            button(header, "molen.remove_drive", {"name": name}, text="", icon="X", emboss=False)
            if body is not None:
                _entry(body, context, root, section, name, document[section][name])
                if sight is not None and section == "targets":
                    _steering(body, sight, name, context.screen.is_animation_playing)
        layout.separator(type="LINE")
        draw_fields(layout, context, root, ("run",), only=("duration",))


def _entry(layout: Any, context: Any, root: Root, section: str, name: str, table: Any) -> None:
    motion, named = motion_defaults.motion_of(section, table), {"name": name}
    cls = motion_defaults.SECTIONS[section].classes.get(motion)
    keys = [key for key in (keys_of(cls) if cls else ()) if key not in ("points", "file")]
    keys = [key for key in keys if key != "units" or "file" in table or key in table]
    row = labelled(layout, "Motion")
    link = following.link_of(root, name)
    words = "Keyframes" if link else motion.title()
    row.operator_menu_enum(f"molen.{section[:-1]}_motion", "motion", text=words).name = name
    if link is None:
        button(row, "molen.follow", named, text="", icon="KEYFRAME")
    else:
        button(row, "molen.unfollow", named, text="", icon="KEYFRAME_HLT", depress=True)
        if fault := following.fault_of(root, link):
            notice(layout, context, "Not following", fault)
        elif link.item is not None:
            labelled(layout, "Follows").label(text=link.item.name, translate=False)
            if link.path:
                labelled(layout, "Property").label(text=link.path, translate=False)
        if following.is_sampling(root):
            layout.label(text="Reading its motion...", icon="SORTTIME")
        keys = [key for key in keys if key in following.KEPT]
    if motion == "waypoints":
        _waypoints(layout, context, root, name, table)
    draw_fields(layout, context, root, (section, name), only=keys)


def _waypoints(layout: Any, context: Any, root: Root, name: str, table: Any) -> None:
    points, named = table.get("points") or [], {"name": name}
    chosen = min(view_of(context.scene).waypoint, len(points) - 1)
    both = layout.row()
    rows = both.box().column(align=True)
    first = max(0, min(chosen - _ROWS // 2, len(points) - _ROWS))
    for index, point in enumerate(points[first : first + _ROWS], first):
        place = ", ".join(_brief(each) for each in point.get("at", ()))
        words = f"{index + 1}:  {place}  in {_brief(point.get('seconds', 1))} s"
        looks = {"text": words, "emboss": index == chosen, "depress": index == chosen}
        button(rows, "molen.choose_waypoint", named | {"point": index}, **looks)
    if "file" in table:
        rows.label(text=bpy.path.basename(str(table["file"])), icon="FILE", translate=False)
        button(rows, "molen.choose_waypoint", named | {"point": 0}, text="Edit a Copy")
    for _ in range(4 - len(points) - 2 * ("file" in table)):
        rows.label(text="")
    side = both.column(align=True)
    button(side, "molen.add_waypoint", named, text="", icon="ADD")
    button(side, "molen.remove_waypoint", named, text="", icon="REMOVE")
    side.separator()
    button(side, "molen.move_waypoint", named | {"step": -1}, text="", icon="TRIA_UP")
    button(side, "molen.move_waypoint", named | {"step": 1}, text="", icon="TRIA_DOWN")
    if len(points) > _ROWS:
        layout.label(text=f"Waypoint {chosen + 1} of {len(points)}")
    if points:
        draw_fields(layout, context, root, ("targets", name, "points", chosen))
    row = layout.row(align=True)
    button(row, "molen.load_path", named, text="Load...", icon="IMPORT")
    button(row, "molen.save_path", named, text="Save...", icon="EXPORT")


def _brief(value: object) -> str:
    return figure(value, 3) if isinstance(value, int | float) else str(value)


def _steering(layout: Any, sight: Sight, name: str, playing: bool) -> None:
    try:
        state = sight.now.steering.get(name)
    except MolenError:
        return
    if state is not None and playing and sight.poses.trajectory.moving:  # which redraws no sidebar
        layout.box().label(text="The viewport shows its error", icon="INFO")
    elif state is not None:
        column = layout.box().column(align=True)
        verdict = column.row()
        verdict.alert = not state.converged
        icon = "CHECKMARK" if state.converged else "ERROR"
        verdict.label(text="Converged" if state.converged else "Not converged", icon=icon)
        labelled(column, "Iterations").label(text=str(state.iterations))
        error = figure(state.error, 2 if state.converged else 4)
        labelled(column, "Error").label(text=f"{error} {sight.design.units}")


class MOLEN_PT_ik(Closed, OfMechanism):
    bl_label = "Inverse Kinematics"
    bl_parent_id = "MOLEN_PT_drive"

    @classmethod
    def poll(cls, context: Any) -> bool:
        root = readable_root(context)
        return bool(root and storage.record_of(root).mechanism.get("targets"))

    def fill(self, layout: Any, context: Any, root: Root) -> None:
        draw_fields(layout, context, root, ("ik",))


CLASSES = (MOLEN_PT_drive, MOLEN_PT_ik)
