"""Blender's undo stack: reading its steps, and adding later changes to the newest one."""

from __future__ import annotations

import os
import re
import tempfile
from typing import IO, Any, NamedTuple

import bpy

from ..data.quiet import flush_outputs
from ..data.window import windows

_ROW = re.compile(r"^\[(.)..(.)\] +\d+ \{(\w+)\} type='(.*?)', name='(.*?)'\r?$", re.M | re.S)
_GLOBAL = ("Global Undo", "GLOBAL_UNDO")  # as Blender 4 and 5 call it
_OWN_STEP = "Update Mechanism"
_joiners: dict[str, Any] = {}  # an operator class for each name of a step
_printout: list[IO[bytes]] = []  # the file that catches the list of steps


class UndoStep(NamedTuple):
    """One step of Blender's undo stack, as Blender prints it."""

    address: str  # a step that replaces another may get the same
    name: str
    is_global: bool  # it holds the whole file, unlike a step of Edit Mode or of a text


class UndoStack(NamedTuple):
    """The part of the undo stack round the active step, which is the one the file is at."""

    previous: UndoStep | None = None
    active: UndoStep | None = None  # None if Blender keeps no steps
    can_redo: bool = False


def _in_window() -> Any:
    """Return a context with a window. Undo's operators need one, and a timer has none."""
    context: Any = bpy.context
    return context.temp_override(
        **({} if context.window or not windows() else {"window": windows()[0]})
    )


def read_stack() -> UndoStack:
    """Return the current state of the undo stack.

    Blender lists its steps only by printing them, so standard output is captured meanwhile.
    """
    ed: Any = bpy.ops.ed
    with _in_window():
        if not ed.undo_history.poll():  # there is no stack, and printing it would crash
            return UndoStack()
    flush_outputs()
    try:
        if not _printout:
            _printout.append(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        file, kept = _printout[0], os.dup(1)
        try:
            file.seek(0)
            file.truncate()
            os.dup2(file.fileno(), 1)
            bpy.data.window_managers[0].print_undo_steps()
            flush_outputs()
        finally:
            os.dup2(kept, 1)
            os.close(kept)
        file.seek(0)
        rows = _ROW.findall(file.read().decode(errors="replace"))
    except OSError:
        rows = []
    steps = [UndoStep(address, name, kind in _GLOBAL) for _, _, address, kind, name in rows]
    for index, row in enumerate(rows):
        if row[0] == "*":
            return UndoStack(
                steps[index - 1] if index else None, steps[index], index + 1 < len(rows)
            )
    return UndoStack()


def push() -> None:
    """Add an undo step that holds the file as it is now."""
    with _in_window():
        bpy.ops.ed.undo_push(message=_OWN_STEP)


def join(step: UndoStep) -> None:
    """Replace the active step with the file as it is, under the same name.

    Blender does so after an operator whose undo group is that name. Any steps to redo are lost.
    """
    name = step.name if step.is_global else _OWN_STEP
    if name not in _joiners:  # it stays registered: removing an operator clears the redo panel
        members = {
            "bl_idname": f"molen.join_step_{len(_joiners)}",
            "bl_label": _OWN_STEP,
            "bl_description": "Add a finished build to the last undo step",
            "bl_options": {"UNDO_GROUPED", "INTERNAL"},
            "bl_undo_group": name,
            "execute": lambda self, context: {"FINISHED"},
        }
        _joiners[name] = type(f"MOLEN_OT_join_step_{len(_joiners)}", (bpy.types.Operator,), members)
        bpy.utils.register_class(_joiners[name])
    redo_panels = [  # one that is hidden keeps its width, but not its place
        (window, area)
        for window in windows()
        for area in window.screen.areas
        if any(each.type == "HUD" and each.x > area.x and each.width > 1 for each in area.regions)
    ]
    operators: Any = bpy.ops
    with _in_window():
        getattr(operators.molen, _joiners[name].bl_idname.partition(".")[2])("EXEC_DEFAULT", True)
    for window, area in redo_panels:  # every new step hides them
        with bpy.context.temp_override(window=window, area=area):
            area.spaces.active.show_region_hud = True


def unregister() -> None:
    while _printout:
        _printout.pop().close()
    while _joiners:
        bpy.utils.unregister_class(_joiners.popitem()[1])
