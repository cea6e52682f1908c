"""The status at the top of the viewport, so that it stays in view when the sidebar is scrolled."""

from __future__ import annotations

from typing import Any

import blf
import bpy

from ..scene import live
from ..scene.data import storage
from ..scene.ui.overlay.viewport import free_box, ui_scale
from .base import readable_root
from .mechanism import figures
from .text import wrapped

_PLAIN, _WARNING, _ERROR = (1.0, 1.0, 1.0), (1.0, 0.8, 0.3), (1.0, 0.45, 0.4)
_LEFT, _RIGHT = 190, 100  # pixels for Blender's own text, and for its gizmo
_handlers: list[Any] = []


def lines_of(root: bpy.types.Object) -> list[tuple[str, tuple[float, float, float]]]:
    """Return the lines and their colours: the figures, the worst problem, and any running job."""
    now, solved, lines = live.status_of(root), live.solved(root), []
    if solved is not None:
        pairs = figures(solved, storage.record_of(root))
        lines.append(("  \N{MIDDLE DOT}  ".join(f"{a} {b}" for a, b in pairs), _PLAIN))
    count = len(now.warnings)
    warned = f"{count} warning{'s' * (count > 1)}" if count else ""
    if now.error:
        lines.append((now.error.partition("\n")[0], _ERROR))
    elif said := now.stale or now.wanting.partition(";")[0] or warned:
        lines.append((said.partition("\n")[0], _WARNING))
    if now.busy:  # the objects may still play the former motion
        lines.append((f"{now.doing}...", _PLAIN))
    return lines


def _draw() -> None:
    context: Any = bpy.context
    space = context.space_data
    tabs = (each.active_panel_category for each in context.area.regions if each.type == "UI")
    if not (space.show_region_ui and space.overlay.show_overlays and "Molen" in tabs):
        return
    if not space.overlay.show_text or (root := readable_root(context)) is None:
        return
    scale = ui_scale(context)
    box, size = free_box(context, scale), context.preferences.ui_styles[0].widget.points * scale
    left, right, y = box.left + _LEFT * scale, box.right - _RIGHT * scale, box.top - 1.6 * size
    if right - left < 10 * size:
        return
    blf.size(0, size)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 6, 0.0, 0.0, 0.0, 0.8)  # an outline
    blf.shadow_offset(0, 0, 0)
    for text, color in lines_of(root):
        blf.color(0, *color, 1.0)
        for line in list(wrapped(text, right - left))[:3]:
            blf.position(0, round((left + right - blf.dimensions(0, line)[0]) / 2), round(y), 0)
            blf.draw(0, line)
            y -= 1.5 * size
    blf.disable(0, blf.SHADOW)


def register() -> None:
    _handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
