"""Fields, cancelling and undo. Each step starts from an empty scene, and checks itself."""

from __future__ import annotations

from collections.abc import Callable

from .driver import Window
from .driving import example
from .tour import keys, press

_DECLARED = "[each.mechanism for _, each in module('scene.data.storage').records_in(C.scene)]"


def playback(window: Window) -> None:
    """Drive's fields changed during playback; a long solve cancelled, and undone."""
    with example(window, "arm_waypoints", 1, 0):
        window.fill("Duration", 1)
        keys(window, "space")
        window.click("Waypoints")
        window.click("Orbit", within=window.screen.box)
        window.settle()
        window.fill("Radius", 15)
        window.click((window.box()[0] + 160, window.find("Height")[1]))
        window.expect("document()['targets']['tip']['height']", 15)
        window.fill("Height", 25)
        window.expect("C.screen.is_animation_playing", True)
        keys(window, "Escape")
        x, y = window.ask("document()['targets']['tip']['center']")
        window.expect("C.scene.frame_set(1); place('tip')", [x + 15, y], 0.02)
        window.expect("C.scene.frame_set(25); place('tip')", [x, y + 25], 0.02)

        window.click("Mechanism", within=window.box())
        window.fill("Duration", 50_000)
        window.until("not idle()")
        window.shot("progress")
        window.click((window.box()[2] - 68, window.find("Mechanism", window.box())[1] + 31))
        window.expect("problems()", "the last change has not been built")
        keys(window, "ctrl+z")
        window.expect("[document()['run']['duration'], problems()]", [1, ""])
        window.click("Mechanism", within=window.box())


def history(window: Window) -> None:
    """A chain, a cam and its segments, a bad edit and a copy: each undone and redone in turn."""

    def select(*names: str) -> None:
        window.ask(f"module('scene.live').select(C, root(), {names}); bpy.ops.ed.undo_push()")

    def duplicate() -> None:
        window.ask("bpy.ops.object.select_all(action='SELECT'); bpy.ops.object.duplicate()")
        window.ask("bpy.ops.ed.undo_push()")

    actions: list[Callable[[], object]] = [
        lambda: press(window, "New Mechanism"),
        lambda: press(window, "Pulley"),
        lambda: press(window, "Pulley"),
        lambda: select("pulley", "pulley2"),
        lambda: press(window, "Chain"),
        lambda: press(window, "Geneva"),
        lambda: press(window, "Cam"),
        lambda: window.fill("Over", 400),
        lambda: window.fill("Over", 100),
        lambda: window.click("Add", within=window.box()),
        duplicate,
        lambda: window.fill("Rise", 20),
    ]
    states = [window.ask(_DECLARED)]
    for action in actions:
        action()
        window.settle()
        states.append(window.ask(_DECLARED))
    window.expect("[document()['belts']['chain']['size'], problems()]", ["ANSI-25", ""])
    window.expect(f"[each['cams']['cam']['segments'][0]['rise'] for each in {_DECLARED}]", [15, 20])
    window.shot("history")
    for key, passed in (("ctrl+z", states[-2::-1]), ("ctrl+shift+z", states[1:])):
        keys(window)
        for state in passed:
            window.key(key)
            window.expect(_DECLARED, state)
