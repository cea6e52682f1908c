"""Dragging, driving and studying. Each step starts from an empty scene, and checks itself."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from .driver import Window
from .tour import keys, view

_SAMPLED = "not module('scene.ui.overlay.studies')._unfinished"


@contextmanager
def example(window: Window, name: str, frame: int, shift: float) -> Iterator[None]:
    """Seen from the front, `shift` metres right of the middle, with the panels above Drive shut."""
    window.ask(f"bpy.ops.molen.example(example={name!r})")
    window.settle()
    window.ask(
        f"C.scene.frame_set({frame}); eye = C.region_data; eye.view_location.x -= {shift}\n"
        "eye.view_rotation = Matrix.Rotation(1.45, 3, 'X').to_quaternion(); bpy.ops.ed.undo_push()"
    )
    headers = []
    for label in ("Start", "Mechanism", "Build", "Parts"):
        headers.append(window.find(label, window.box()))
        window.click(headers[-1])
    yield
    window.scroll(-100)
    for place in reversed(headers):
        window.click(place)


def study(window: Window) -> None:
    """Plots, a trail and arrows; a joint dragged, cancelled and undone; a jam marked."""
    with example(window, "fourbar", 8, 0.02):
        window.click("Plots")
        window.ask(
            "for mark in ('trails', 'velocities', 'accelerations'):\n"
            "    for name in 'PC': bpy.ops.molen.mark(name=name, mark=mark)"
        )
        x, y = window.ask("handle('JOINT', 'C')")
        window.click((x, y))
        window.expect("module('scene.live').selected(C)[1]", ["C"])
        window.until(_SAMPLED)
        window.shot("studio-study", view(window))

        window.ask("before = document()")
        window.move((x, y))
        window.xdotool("mousedown", 1, "mousemove", x + 20, y - 20)
        window.expect("document() == before", False)
        window.xdotool("key", "Escape", "mouseup", 1)
        window.expect("document() == before", True)
        window.drag((x, y), (x - 20, y - 10), steps=2)
        window.expect("handle('JOINT', 'C')", [x - 20, y - 10], 2)
        window.key("ctrl+z")
        window.expect("document() == before", True)

        window.ask("C.scene.molen_view.plots = False")
        x, y = window.ask("handle('JOINT', 'D')")
        window.drag((x, y), window.ask("spot(140, 0)"), steps=1)
        window.expect("'jams' in problems()", True)
        window.shot("jam", view(window))
        keys(window, "ctrl+z")
        window.ask("C.scene.molen_view.plots = False")


def waypoints(window: Window) -> None:
    """A waypoint chosen, timed and dragged, and seen on a taller timeline."""
    with example(window, "arm_waypoints", 1, -0.01):
        left, _, _, edge = window.ask("box(area())")
        window.drag((left + 300, edge + 1), (left + 300, edge - 40), steps=2)
        window.ask("C.scene.frame_set(76)")
        window.click(window.ask("spot(90, 170)"))
        window.expect("C.scene.molen_view.waypoint", 2)
        window.fill("Seconds", 1.5)
        window.expect("document()['targets']['tip']['points'][2]['seconds']", 1.5)
        x, y = window.move(window.ask("handle('TARGET', 'tip')"))
        before = window.ask("place('tip')")
        window.xdotool("mousedown", 1, "mousemove", x - 40, y + 30)
        window.expect("pixel(part('tip').matrix_world.translation)", [x - 40, y + 30], 2)
        window.xdotool("key", "Escape", "mouseup", 1)
        window.expect("place('tip')", before, 0.001)
        x, y = window.ask("handle('WAYPOINT', 'tip')")
        window.drag((x, y), (x - 50, y), steps=1)
        window.expect("handle('WAYPOINT', 'tip')", [x - 50, y], 2)
        window.ask("C.scene.molen_view.waypoint = 2")
        left, top, right, _ = view(window)
        window.move((left + 30, top + 110))
        window.shot(
            "studio-waypoints", (0, top, right, window.ask("box(area('DOPESHEET_EDITOR'))")[3])
        )
        window.drag((left + 300, window.ask("box(area())")[3] + 1), (left + 300, edge + 1), steps=2)


def keyframes(window: Window) -> None:
    """A target led by a new control, which is moved and keyed; then the key undone."""
    with example(window, "arm_waypoints", 1, 0):
        _, y = window.find("Motion")
        window.click((window.box()[2] - 47, y))
        window.shot("follow")
        window.key("Return")
        window.expect("C.active_object.name", "tip control")
        keys(window, "i")
        before = window.ask("place('tip')")
        # A constraint, so that its F-curves alone do not say where it is.
        window.ask("C.active_object.constraints.new('LIMIT_ROTATION'); C.scene.frame_set(90)")
        keys(window, "g", "x", "minus", "0", "period", "0", "4", "Return", "i")
        window.until("len(document()['targets']['tip']['times']) > 1")
        window.expect("place('tip')", [before[0] - 40, before[1]], 0.01)
        window.until("not module('scene.live.following')._due")
        keys(window, "ctrl+z")
        window.until("len(document()['targets']['tip']['times']) == 1")
        window.expect("place('tip')", before, 0.01)
