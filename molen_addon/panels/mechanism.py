"""The current mechanism's status, and the keys that belong to the whole of it."""

from __future__ import annotations

from pathlib import PurePath
from typing import Any

from ..model.design import Design
from ..model.errors import figure
from ..model.keys import Section, Table, keys_of
from ..operators import status
from ..scene import live
from ..scene.build import building
from ..scene.data import storage
from ..scene.data.window import is_refusal
from .base import Closed, InTab, OfMechanism, Root, button, labelled, progress, readable_root
from .fields import draw_fields
from .text import notice, paragraph, sentence

_MOST_RATIOS, _MOST_WARNINGS = 2, 3


class MOLEN_PT_mechanism(InTab):
    bl_label = "Mechanism"
    bl_order = 10

    def draw_header_preset(self, context: Any) -> None:
        """A closed panel still shows that something is amiss."""
        layout: Any = self.layout
        if root := storage.current_root(context):
            now = live.status_of(root)
            layout.alert = bool(now.error)
            layout.label(icon=_icon(now))

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        root = storage.current_root(context)
        if root is not None and readable_root(context) is None:
            notice(layout, context, root.name, live.status_of(root).error)
        elif root is not None:
            _mechanism(layout, context, root)
        elif roots := storage.roots_in(context.scene):
            paragraph(layout, context, "Select a part, or choose one here.")
            column = layout.column(align=True)
            for each in roots:
                icon = _icon(live.status_of(each))
                button(column, "molen.choose", {"name": each.name}, text=each.name, icon=icon)
        else:
            paragraph(layout, context, "There is none in this scene yet.")
        if error := status.error_of(context):
            refused = is_refusal(error)
            notice(layout, context, "Not done" if refused else "Notice", error, alert=refused)


def _icon(now: live.Status) -> str:
    if now.busy or now.error:
        return "SORTTIME" if now.busy else "CANCEL"
    return "ERROR" if now.warnings or now.stale or now.wanting else "CHECKMARK"


def figures(solved: live.Solved, record: storage.Record, active: str = "") -> list[tuple[str, str]]:
    """Return the status figures, each as a caption and a value.

    The speed ratios shown are the `active` part's, and then those farthest from 1.
    """
    report, drivers = solved.report, list(solved.document.get("drivers", ()))
    found = [("Mobility", str(report["mobility"]))]
    if report["period"]:
        turn = f", {report['period'] * record.fps:.6g} frames" if record.fps else ""
        found.append(("Period", f"{report['period']:.6g} s{turn}"))
    if not solved.draft.is_resting and record.fps and report["period"] != record.duration:
        frames = building.frames_in(record.duration, record.fps)
        found.append(("Run", f"{figure(round(record.duration, 3))} s, {frames} frames"))
    if not report["span"]["whole"] and record.fps:
        frames = building.frames_in(report["span"]["seconds"], record.fps)
        found.append(("Checked", f"only the first {frames} frames"))
    ratios = {
        name: ratio
        for name, ratio in report["ratios"].items()
        if name not in drivers and (ratio not in ("0", "1") or name == active)
    }
    names = sorted(ratios, key=lambda name: (name == active, _size(ratios[name])), reverse=True)
    speeds = {ratios[name]: name for name in reversed(names)}
    shown = [name for name in names if speeds[ratios[name]] == name][:_MOST_RATIOS]
    return found + [(name, f"\N{MULTIPLICATION SIGN} {ratios[name]}") for name in shown]


def _size(ratio: str) -> float:
    top, _, bottom = ratio.partition("/")
    speed = abs(int(top)) / int(bottom or 1)
    return max(speed, 1 / speed) if speed else 0.0


def _mechanism(layout: Any, context: Any, root: Root) -> None:
    record, now, solved = storage.record_of(root), live.status_of(root), live.solved(root)
    # Progress takes the name's place, so that no field moves while it is being dragged.
    row = layout.row(align=True)
    if now.busy:
        progress(row, now.doing, now.progress)
    else:
        row.label(text=root.name, icon="EMPTY_ARROWS", translate=False)
        row.operator("molen.rebuild", text="", icon="FILE_REFRESH")
    playing = context.screen.is_animation_playing
    row.operator("screen.animation_play", text="", icon="PAUSE" if playing else "PLAY")
    if solved is not None:
        column = layout.column(align=True)
        column.scale_y, column.active = 0.85, not (now.error and record.shown is not None)
        for caption, value in figures(solved, record, "".join(live.selected(context)[1][-1:])):
            labelled(column, f"{caption}  ").label(text=value, translate=False)
    if context.mode != "OBJECT":
        layout.label(text="Switch to Object Mode to edit it", icon="INFO")
    if now.error:
        notice(layout, context, "Problem", now.error, alert=True)
        if record.shown and not now.busy:
            paragraph(layout, context, "The last good state is shown.")
    if now.stale and not (now.error and record.shown is not None):
        notice(layout, context, "Out of date", sentence(now.stale))
        layout.operator("molen.rebuild", icon="FILE_REFRESH")
    if now.wanting:
        box = layout.box()
        box.label(text="Unfinished", icon="INFO")
        paragraph(box, context, sentence(now.wanting))
    if now.warnings:
        more = len(now.warnings) - _MOST_WARNINGS
        lines = [*now.warnings[:_MOST_WARNINGS], *[f"{more} more are under Details."] * (more > 0)]
        notice(layout, context, "Warnings" if len(lines) > 1 else "Warning", "\n".join(lines))


class MOLEN_PT_details(Closed, OfMechanism):
    bl_label = "Details"
    bl_parent_id = "MOLEN_PT_mechanism"

    def fill(self, layout: Any, context: Any, root: Root) -> None:
        record, solved = storage.record_of(root), live.solved(root)
        keys = [name for name, key in keys_of(Design).items() if not isinstance(key.type, Section)]
        keys.sort(key=lambda name: isinstance(keys_of(Design)[name].type, Table))
        # The format is Molen's to say, unless it is what is wrong.
        hidden = ["format"] * (record.mechanism.get("format", 1) == 1)
        unknown = [name for name in record.mechanism if name not in keys_of(Design)]
        draw_fields(layout, context, root, (), [k for k in (*keys, *unknown) if k not in hidden])
        if record.source:
            row = labelled(layout, "Source")
            row.label(text=PurePath(record.source).name + " *" * record.edited, translate=False)
            row.operator("molen.rebuild", text="", icon="LOOP_BACK").revert = True
        if solved is not None and solved.report["ratios"]:
            column = layout.box().column(align=True)
            column.label(text="Speed over the driver's")
            for name, ratio in solved.report["ratios"].items():
                labelled(column, f"{name}  ").label(text=ratio, translate=False)
        if rest := live.status_of(root).warnings[_MOST_WARNINGS:]:
            notice(layout, context, "More warnings", "\n".join(rest))


CLASSES = (MOLEN_PT_mechanism, MOLEN_PT_details)
