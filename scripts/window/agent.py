"""The part that runs inside Blender: it answers questions, which come down a pipe as Python.

Every public name here can be used in a question. Pixels count from the screen's top left.
"""

from __future__ import annotations

import ast
import importlib
import json
import os
import select
import sys
import traceback
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from bpy_extras import view3d_utils
from mathutils import Matrix, Vector

PACKAGE = "bl_ext.user_default.molen"
C: Any = bpy.context


def module(name: str) -> Any:
    """One of the installed extension's, such as "scene.live"."""
    return importlib.import_module(f"{PACKAGE}.{name}")


def area(kind: str = "VIEW_3D") -> Any:
    return next(each for each in C.window_manager.windows[0].screen.areas if each.type == kind)


def region(kind: str = "WINDOW") -> Any:
    return next(each for each in area().regions if each.type == kind)


def box(part: Any) -> list[int]:
    """Left, top, right and bottom of an area or a region."""
    window = C.window_manager.windows[0]
    top = window.height - part.y - part.height
    return [part.x, top, part.x + part.width, top + part.height]


def pixel(point: Any) -> list[int]:
    """Where the viewport shows a point of the world."""
    view = region()
    x, y = view3d_utils.location_3d_to_region_2d(view, view.data, Vector(point))  # type: ignore[misc]
    left, _, _, bottom = box(view)
    return [round(left + x), round(bottom - 1 - y)]


def root() -> Any:
    return module("scene.data.storage").current_root(C)


def document() -> Any:
    return module("scene.live").document_of(root())


def problems() -> str:
    status = module("scene.live").status_of(root())
    return str(status.error or status.wanting or status.stale)


def idle() -> bool:
    roots = module("scene.data.storage").roots_in(C.scene)
    return not any(module("scene.live").status_of(each).busy for each in roots)


def part(name: str) -> Any:
    return module("scene.data.storage").made_under(root())[name]


def place(name: str) -> list[float]:
    """Where a part's object is: x and y in its mechanism, in millimetres."""
    at = root().matrix_world.inverted() @ part(name).matrix_world.translation
    return [1000 * at.x, 1000 * at.y]


def spot(x: float, y: float) -> list[int]:
    """The pixel of such a place."""
    return pixel(root().matrix_world @ Vector((x / 1000, y / 1000, 0)))


def turn(name: str) -> float:
    """How far a part's object turns from frame 1 to frame 2, in degrees about Z."""
    now, poses = C.scene.frame_current, []
    for frame in (1, 2, now):
        C.scene.frame_set(frame)
        poses.append(part(name).matrix_world.to_3x3())
    return float(np.degrees((poses[0].inverted() @ poses[1]).to_euler().z))


def handle(kind: str, name: str) -> list[int]:
    """The pixel of something to drag."""
    sights = module("scene.ui.overlay.sight")
    sight = sights.sight_of(C.scene, root())
    return pixel((sight.to_world @ [*sight.handles()[sights.Handle(kind, name)], 1])[:3])


def watch_panels() -> set[str]:
    """The names of the sidebar's panels, each of which is taken out once it has been drawn."""

    def watched(name: str, draw: Any) -> Any:
        def drawing(panel: Any, context: Any) -> None:
            draw(panel, context)
            undrawn.discard(name)

        return drawing

    types = {name: getattr(bpy.types, name) for name in dir(bpy.types) if "MOLEN_PT_" in name}
    undrawn = {name for name, panel in types.items() if panel.bl_region_type == "UI"}
    for name in undrawn:
        types[name].draw = watched(name, types[name].draw)
    return undrawn


def lettering(text: str) -> list[list[int]]:
    """The text as the interface draws it: rows of brightness, from the top."""
    blf.size(0, C.preferences.ui_styles[0].widget.points * C.preferences.system.ui_scale)
    width, height = int(blf.dimensions(0, text)[0]) + 12, 14
    graphics: Any = gpu
    canvas, matrices = graphics.types.GPUOffScreen(width, height), graphics.matrix
    with canvas.bind(), matrices.push_pop(), matrices.push_pop_projection():
        buffer = graphics.state.active_framebuffer_get()
        buffer.clear(color=(0, 0, 0, 1))
        matrices.load_identity()
        to_clip = Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal((2 / width, 2 / height, 1, 1))
        matrices.load_projection_matrix(to_clip)
        blf.color(0, 1, 1, 1, 1)
        blf.position(0, 6, 3, 0)
        blf.draw(0, text)
        rows = buffer.read_color(0, 0, width, height, 4, 0, "UBYTE").to_list()
    canvas.free()
    found: list[list[int]] = np.array(rows)[::-1, :, 0].tolist()
    return found


def _evaluate(source: str) -> Any:
    """Run statements in the viewport's context. The value is that of a last expression."""
    body = ast.parse(source).body
    last = body.pop() if isinstance(body[-1], ast.Expr) else None
    window = C.window_manager.windows[0]
    where = {"window": window}
    if any(each.type == "VIEW_3D" for each in window.screen.areas):
        where |= {"area": area(), "region": region()}
    with C.temp_override(**where):
        exec(compile(ast.Module(body, []), "<question>", "exec"), globals())
        if isinstance(last, ast.Expr):
            return eval(compile(ast.Expression(last.value), "<question>", "eval"), globals())
    return None


def _plain(value: Any) -> Any:
    try:
        return value.item() if isinstance(value, np.generic) else list(value)
    except TypeError:
        return repr(value)


def _serve() -> float:
    if select.select([_questions], [], [], 0)[0]:
        if not (line := _questions.readline()):
            os._exit(1)  # whoever asked has gone
        try:
            answer = json.dumps({"value": _evaluate(json.loads(line))}, default=_plain)
        except Exception:
            answer = json.dumps({"error": traceback.format_exc()})
        sys.stdout.flush()
        print(answer, file=_answers, flush=True)
    return 0.02


if __name__ == "__main__":
    _questions, _answers = os.fdopen(int(sys.argv[-2])), os.fdopen(int(sys.argv[-1]), "w")
    C.preferences.view.show_splash = False
    C.preferences.view.show_tooltips = False  # they would cover what is looked for
    C.preferences.view.smooth_view = 0
    C.preferences.view.filebrowser_display_type = "SCREEN"  # there is no window manager
    C.preferences.view.use_save_prompt = False
    C.preferences.system.viewport_aa = "OFF"  # the processor draws
    bpy.app.timers.register(_serve, persistent=True)
