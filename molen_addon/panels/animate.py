"""The "Animate" panel: timing, the loop, and the user's own meshes."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from ..analysis.seamless_loop import nearest_fit, shortest_fit
from ..model.values import Rate
from ..operators.animate import own_selection, selected_part
from ..operators.loops import frames_of, known_loop
from ..scene import live
from ..scene.build import attaching, ownership
from ..scene.data import storage
from ..scene.data.timing import timing_of
from ..scene.live.looping import exact_fps
from .base import Closed, InTab, OfMechanism, Root, can_edit
from .text import paragraph, sentence

_MOST_LISTED = 8


class MOLEN_PT_animate(Closed, InTab):
    bl_label = "Animate"
    bl_order = 60

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(storage.roots_in(context.scene))

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        root: Any = storage.current_root(context)
        if root is None or (solved := live.solved(root)) is None:
            return
        layout.use_property_split, layout.use_property_decorate = True, False
        column = layout.column()
        column.enabled = can_edit(context, root)
        column.prop(root, "molen_start_frame")
        if root.molen_start_frame > 1:
            column.prop(root, "molen_wait", text="Still Before")
        column.prop(root, "molen_bevel")
        poses, timing = solved.embodiment.poses, timing_of(context.scene, live.options_of(root))
        end = timing.frame_at(poses.duration)
        if not poses.period and not solved.draft.is_resting and end < context.scene.frame_end:
            paragraph(layout, context, f"The motion stops at frame {end:.0f}.")
            layout.operator("molen.run_to_end", icon="NEXT_KEYFRAME")
        if not solved.draft.is_resting:
            layout.operator("molen.fit_range", icon="PREVIEW_RANGE")


def _speed_text(document: dict[str, Any], factor: Fraction) -> str:
    """Word a change of speed: as the only driver's new rpm, or else as a percentage."""
    drivers = list(document.get("drivers", {}).values())
    if len(drivers) == 1 and "rpm" in drivers[0]:
        return f"{float(Rate().read(drivers[0]['rpm']) * factor):.5g} rpm"
    return f"{float(100 * factor):.4g}% speed"


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


class MOLEN_PT_loop(OfMechanism):
    bl_label = "Seamless Loop"
    bl_parent_id = "MOLEN_PT_animate"

    def fill(self, layout: Any, context: Any, root: Root) -> None:
        solved = live.solved(root)
        if solved is None or solved.draft.is_resting:
            paragraph(layout, context, "Nothing moves yet.")
            return
        seconds = known_loop(root, solved)
        if isinstance(seconds, str):
            paragraph(layout, context, sentence(seconds))
            return
        if seconds is None:  # as many rows as will follow, so that nothing jumps
            lines = ["Looks the same after ...", "...", "..."]
            fits = quick = False
        else:
            fps, frames = exact_fps(context.scene), frames_of(context.scene)
            shortest, nearest = shortest_fit(seconds, fps), nearest_fit(seconds, fps, frames)
            fits, quick = nearest.speed == 1, seconds * fps <= 2
            change = (
                "" if shortest.speed == 1 else f" at {_speed_text(solved.document, shortest.speed)}"
            )
            speed = "already" if fits else f"at {_speed_text(solved.document, nearest.speed)}"
            lines = [
                f"Looks the same after {float(seconds):.5g} s",
                f"{_counted(shortest.frames, 'frame')}{change}",
                f"Your range loops {speed}",
            ]
        paragraph(layout, context, f"{lines[0]}\nShortest: {lines[1]}")
        layout.operator("molen.loop", icon="FILE_REFRESH")
        paragraph(layout, context, lines[2])
        layout.operator("molen.fit_speed", icon="CHECKMARK" if fits else "TIME")
        if quick:
            advice = "At this frame rate it may seem to stand still or run backward."
            paragraph(layout, context, f"{advice} Slow it, or render with motion blur.")


class MOLEN_PT_attach(InTab):
    bl_label = "Your Own Meshes"
    bl_parent_id = "MOLEN_PT_animate"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        mine, part = own_selection(context), selected_part(context)
        carriers = [attaching.carrier_of(item) for item in mine]
        loose = any(carrier is None or part not in (None, carrier) for carrier in carriers)
        if loose:
            text = f"Attach to {part.name}" if part else "Attach to Part..."
            layout.operator("molen.attach", text=text, icon="LINKED", translate=False)
        if part and storage.has(part, ownership.CHECKSUM) and ownership.has_own_geometry(part):
            paragraph(layout, context, f"You have changed the mesh of {part.name}. Edits keep it.")
            layout.operator("molen.replace_mesh", icon="FILE_REFRESH").part = part.name
        part = part or next(filter(None, carriers), None)
        riders = attaching.attached_to(part) if part else []
        if part and (riders or part.hide_render):
            box = layout.box().column()
            box.label(text=f"On {part.name}", translate=False)
            for item in riders[:_MOST_LISTED]:
                row = box.row(align=True)
                row.label(text=item.name, icon="OBJECT_DATA", translate=False)
                row.operator("molen.detach", text="", icon="X", emboss=False).item = item.name
            if len(riders) > _MOST_LISTED:
                box.operator("molen.detach", text="Detach Selected", icon="UNLINKED")
            box.prop(part, "molen_hide_solid")
        elif not loose:
            paragraph(layout, context, "Put your mesh in place, select it, and attach it here.")


CLASSES = (MOLEN_PT_animate, MOLEN_PT_loop, MOLEN_PT_attach)
