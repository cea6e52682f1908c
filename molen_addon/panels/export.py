"""The "Export and Render" panel."""

from __future__ import annotations

from typing import Any

from ..operators.built import outcomes
from ..scene.live import tasks
from .base import Closed, OfMechanism, Root, progress
from .text import notice, paragraph


def outcome(layout: Any, context: Any, root: Root, kinds: tuple[str, ...]) -> None:
    """Draw the progress of an export by one of the operators `kinds`, or how the last ended."""
    kind, last = outcomes.get(root.session_uid, ("", None))
    if kind not in kinds:
        return
    if last is None:
        if job := tasks.job_of(root):
            progress(layout.row(align=True), job.doing, job.progress, export=True)
    elif last.error:
        notice(layout, context, "Not written", last.error, alert=True)
    else:
        paragraph(layout, context, f"Wrote {', '.join(file.name for file in last.files)}")
        for warning in last.warnings:
            notice(layout, context, "Warning", warning)


class MOLEN_PT_export(Closed, OfMechanism):
    bl_label = "Export and Render"
    bl_order = 70

    def fill(self, layout: Any, context: Any, root: Root) -> None:
        render = context.scene.render
        column = layout.column(align=True)
        column.operator("molen.set_up_render", icon="OUTLINER_OB_CAMERA")
        row = column.row(align=True)
        row.operator("molen.render_still", text="Still...", icon="RENDER_STILL")
        row.operator("molen.render_video", text="Video...", icon="RENDER_ANIMATION")
        layout.prop(render, "use_motion_blur")
        if render.use_motion_blur and "EEVEE" in render.engine:
            layout.prop(context.scene.eevee, "motion_blur_steps", text="Blur Steps")
        outcome(layout, context, root, ("render_still", "render_video"))

        column = layout.column(align=True)
        column.operator("molen.export_gltf", text="glTF...", icon="SCENE_DATA")
        column.operator("molen.export_svg", text="Animated SVG...", icon="CURVE_DATA")
        column.operator("molen.export_chart", text="Chart...", icon="GRAPH")
        row = column.row(align=True)
        for name in ("CSV", "NPZ", "JSON"):
            row.operator("molen.export_series", text=f"{name}...").format = name
        kinds = ("export_gltf", "export_svg", "export_chart", "export_series")
        outcome(layout, context, root, kinds)


CLASSES = (MOLEN_PT_export,)
