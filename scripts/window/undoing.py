"""Undo while builds arrive late. Each step starts from an empty scene, and checks itself."""

from __future__ import annotations

import random

from .driver import StepError, Window
from .tour import keys, press

_POOL = "module('scene.workers.pool')"
_STACK = "module('scene.undo.steps').read_stack()"
_NAMES = f"[{_STACK}.previous.name, {_STACK}.active.name, {_STACK}.can_redo]"
# The teeth that are declared, and those that the second gear's place and its mesh tell of.
_TEETH = (
    "[document()['gears']['gear2']['teeth'], place('gear2')[0] - 18,"
    " 1000 * max(v.co.xy.length for v in part('gear2').data.vertices) - 2]"
)
_CUBE = "bpy.data.objects['Cube'].evaluated_get(C.evaluated_depsgraph_get()).matrix_world[0][3]"


def _hold(window: Window, seconds: float = 1.5) -> None:
    """Stop the workers for a while, so that the next builds are late however quick the machine."""
    window.ask(
        "import signal\n"
        "def signal_workers(number):\n"
        f"    for each in {_POOL}._workers: each.process.send_signal(number)\n"
        "signal_workers(signal.SIGSTOP)\n"
        f"bpy.app.timers.register(lambda: signal_workers(signal.SIGCONT), first_interval={seconds})"
    )


def _release(window: Window) -> None:
    window.ask("signal_workers(signal.SIGCONT)")
    window.settle()


def _pair(window: Window) -> None:
    """Two gears, the second selected, and a small cube of the user's."""
    window.ask("bpy.ops.mesh.primitive_cube_add(size=0.02, location=(0, 0.06, 0))")
    window.ask("bpy.ops.ed.undo_push()")
    press(window, "New Mechanism", "Gear", "Add Meshing Gear")


def _teeth(window: Window, count: int) -> None:
    window.expect(_TEETH, [count] * 3, 0.05)


def redo_panel(window: Window) -> None:
    """The redo panel stays open through late builds, and they all make one step."""
    _pair(window)
    window.click("Add Meshing Gear", within=window.box("HUD"))
    _hold(window, 600)
    for count in (30, 27):
        window.fill("Teeth", count, window.box("HUD"))
    _release(window)
    _teeth(window, 27)
    window.shot("redo-panel")

    # A build arrives while a value is being typed, and others while one is being dragged.
    _hold(window, 600)
    window.fill("Teeth", 33, window.box("HUD"))
    left, _, right, _ = window.box("HUD")
    x, y = window.move(
        (round(0.38 * left + 0.62 * right), window.find("Teeth", window.box("HUD"))[1])
    )
    window.key("Return", "ctrl+a", "2")
    _release(window)
    window.key("5", "Return")
    _teeth(window, 25)
    window.ask("C.preferences.inputs.use_mouse_continuous = False")  # xdotool's moves are absolute
    window.move((x, y))
    window.xdotool("mousedown", 1)
    counts = set()
    for shift in (10, 20, 30, 40):
        window.xdotool("mousemove", x + shift, y)
        window.settle()
        counts.add(window.ask("document()['gears']['gear2']['teeth']"))
    window.xdotool("mouseup", 1)
    window.ask("C.preferences.inputs.use_mouse_continuous = True")
    if len(counts) < 3:
        raise StepError(f"a build ended the drag in the redo panel, which gave only {counts}")
    window.fill("Teeth", 40, window.box("HUD"))
    _teeth(window, 40)
    window.expect(f"{_NAMES}[1:]", ["Add Meshing Gear", False])
    window.click("Add Meshing Gear", within=window.box("HUD"))
    keys(window, "ctrl+z")
    window.expect("[list(document()['gears']), 'gear2' in bpy.data.objects]", [["gear"], False])
    keys(window, "ctrl+shift+z")
    _teeth(window, 40)


def fields(window: Window) -> None:
    """A typed value, a dragged one and a cancelled drag: one step, one step and none."""
    _pair(window)
    _hold(window, 600)
    window.fill("Teeth", 20)
    names = window.ask(_NAMES)
    _release(window)
    _teeth(window, 20)
    window.expect(_NAMES, names)

    left, _, right, _ = window.box()
    for cancelled in (False, True):
        x, y = left + round(0.62 * (right - left)), window.find("Teeth")[1]
        before = window.ask(_TEETH)[0]
        window.move((x, y))
        window.xdotool("mousedown", 1)
        for shift in (6, 8, 9, 10):
            window.xdotool("mousemove", x + shift, y)
            window.settle()
        if (dragged := window.ask(_TEETH)[0]) == before:
            raise StepError("dragging the field did not change it")
        _teeth(window, dragged)
        window.key(*["Escape"] * cancelled)
        window.xdotool("mouseup", 1)
        _teeth(window, before if cancelled else dragged)
    for count in (20, 36):
        keys(window, "ctrl+z")
        _teeth(window, count)


def own_step(window: Window) -> None:
    """The user moves a cube between an edit and its build, which waits for the move to end."""
    _pair(window)
    _hold(window, 600)
    window.ask(  # on a slow machine, a spare worker would start and finish before the move
        "def hold_new(): signal_workers(signal.SIGSTOP); return 0.01\n"
        "bpy.app.timers.register(hold_new)"
    )
    window.fill("Teeth", 20)
    window.click(window.ask("pixel((0, 0.06, 0))"))
    window.key("g", "x")
    window.xdotool("type", "--", "0.03")
    window.ask("bpy.app.timers.unregister(hold_new); signal_workers(signal.SIGCONT)")
    window.until("module('scene.live.scheduler').state_of(root()).job.done", 120)
    if window.ask("idle()"):
        raise StepError("the build was written in the middle of the user's move")
    window.key("Return")
    _teeth(window, 20)
    window.expect(_NAMES, ["Select", "Move", False])
    window.find("Move", window.box("HUD"))
    window.shot("own-step")
    undo, redo = "ctrl+z", "ctrl+shift+z"
    for key, count, x in (
        *((undo, 20, 0), (undo, 20, 0), (undo, 36, 0)),
        *((redo, 20, 0), (redo, 20, 0), (redo, 20, 0.03)),
    ):
        keys(window, key)
        _teeth(window, count)
        window.expect(_CUBE, x, 1e-6)


def storm(window: Window) -> None:
    """Edits, moves, undos and redos at random, with builds arriving between any two of them."""
    _pair(window)
    chance, states, at = random.Random(0), [(36, 0.0)], 0
    for turn in range(60):
        count, x = states[at]
        action = chance.choice(["edit", "edit", "move", "undo", "undo", "redo"])
        if turn % 5 == 0:
            _hold(window, chance.uniform(0.5, 4))
        if action in ("edit", "move"):
            if action == "edit":
                count = chance.choice([each for each in range(18, 40) if each != count])
                window.fill("Teeth", count)
            else:
                x += 0.002
                window.ask(f"bpy.data.objects['Cube'].location.x = {x}; bpy.ops.ed.undo_push()")
            states[at + 1 :], at = [(count, x)], at + 1
        else:
            keys(window)
            undoing = action == "undo"
            times = min(chance.randint(1, 3), at if undoing else len(states) - 1 - at)
            window.key(*["ctrl+z" if undoing else "ctrl+shift+z"] * times)
            at += -times if undoing else times
        if turn % 5 == 4:
            _teeth(window, states[at][0])
            window.expect(_CUBE, states[at][1], 1e-6)
            window.expect(f"[{_STACK}.can_redo, problems()]", [at + 1 < len(states), ""])
    window.shot("storm")
    window.expect("len(__import__('threading').enumerate())", 1)
    window.expect("C.preferences.experimental.use_undo_legacy", False)


def lost_worker(window: Window) -> None:
    """The worker is killed in the middle of an edit: the sidebar says so, and the edit is built."""
    _pair(window)
    _hold(window, 600)
    window.fill("Teeth", 20)
    window.ask("signal_workers(signal.SIGKILL)")
    _teeth(window, 20)
    window.expect("'worker process stopped' in C.window_manager.molen_error", True)
    window.scroll(-100)
    window.shot("lost-worker")


STEPS = (redo_panel, fields, own_step, storm, lost_worker)
