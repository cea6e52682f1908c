"""Placing by a click, selecting a hidden part, and leading a part by a constraint."""

from __future__ import annotations

from .driver import Window
from .tour import keys, press, view

_LOOK = """eye = C.region_data; eye.view_perspective = {!r}; eye.view_distance = 0.4
eye.view_location = root().matrix_world @ Vector((0.09, 0, 0))
eye.view_rotation = (root().matrix_world @ Matrix.Rotation(0.9, 4, 'X')).to_quaternion()
"""


def _example(window: Window, name: str, projection: str = "PERSP") -> None:
    """Seen aslant."""
    window.ask(f"bpy.ops.molen.example(example={name!r})")
    window.settle()
    window.ask(_LOOK.format(projection) + "C.scene.frame_set(1); bpy.ops.ed.undo_push()")
    window.rest()


def aiming(window: Window) -> None:
    """Shift-right-clicks in tilted views, then a zoom; each new joint lands under its click."""
    _example(window, "fourbar")
    for projection, button, name, at in (
        ("PERSP", "Point on Link", "E", [150, -45]),
        ("ORTHO", "Ground Joint", "F", [20, -110]),
    ):
        window.ask(_LOOK.format(projection) + "C.scene.cursor.location = 0.1, -0.04, 0.03")
        window.ask("bpy.ops.molen.select(name='rocker')")
        window.rest()
        window.move(window.ask(f"spot(*{at})"))
        window.xdotool("keydown", "shift", "click", 3, "keyup", "shift")
        window.until("abs(C.scene.cursor.location.y) > 0.005")  # it is well off the plane
        window.xdotool("click", 5)
        press(window, button)
        window.expect(
            f"module('scene.ui.places').shown(C, root()).joints(document())[{name!r}].tolist()",
            [*at, 0],
            1,
        )
        window.shot(f"aimed-{projection.lower()}", view(window))


def hidden(window: Window) -> None:
    """A mesh in place of a hidden solid; a click on it, and the part's row, select the part."""
    _example(window, "fourbar")
    window.ask(
        "at = root().matrix_world @ Vector((0.1, 0.03, 0.03))\n"
        "bpy.ops.mesh.primitive_monkey_add(size=0.03, location=at)\n"
        "bpy.ops.molen.attach(part='rocker', hide=True)"
    )
    chosen = "module('scene.live').selected(C)[1]"
    keys(window, "alt+a")
    window.expect(chosen, [])
    window.click(window.ask("pixel(bpy.data.objects['Suzanne'].matrix_world.translation)"))
    window.expect(chosen, ["rocker"])
    keys(window, "alt+a")
    window.expect(chosen, [])
    x, y = window.find("Search")
    window.move((x, y + 60))
    window.xdotool("click", "--repeat", 4, "--delay", 100, 5)  # to the end of the list
    window.click("rocker")
    window.expect(f"[{chosen}, C.active_object.name]", [["rocker"], "Suzanne"])
    window.fill("Length", 75)
    window.expect("document()['links']['rocker']['length']", 75)
    window.shot("hidden-part")


def overshoot(window: Window) -> None:
    """A control that copies an Empty, turned by hand past a dead point; then the units changed."""
    _example(window, "fourbar")
    window.ask("bpy.ops.molen.remove_drive(name='crank'); bpy.ops.molen.add_driver(name='rocker')")
    window.settle()
    window.ask(
        "bpy.ops.molen.follow(name='rocker'); control = C.active_object\n"
        "bpy.ops.object.empty_add(radius=0.03); source = C.active_object\n"
        "source.parent, source.rotation_euler = root(), control.rotation_euler\n"
        "control.constraints.new('COPY_ROTATION').target = source\n"
        "for frame in (1, 41): source.keyframe_insert('rotation_euler', frame=frame)\n"
        "C.scene.frame_end = 60; C.scene.frame_set(21); bpy.ops.ed.undo_push()"
    )
    window.settle()
    keys(window, "r", "z", "z", "9", "0", "Return", "i")
    status = "module('scene.live').status_of(root())"
    window.until(f"any('to frame' in each for each in {status}.warnings)", 90)
    window.expect("problems()", "")
    before = window.ask("place('C')")
    window.click("Details")
    _, y = window.find("Units")
    left, _, right, _ = window.box()
    window.click((left + round(0.62 * (right - left)), y))
    window.key("i")
    window.expect("document()['units']", "in")
    window.expect("place('C')", before, 0.05)
    window.shot("overshoot")
    window.click("Details")
