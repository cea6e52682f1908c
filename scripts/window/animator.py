"""An animator's own work on a mechanism, in a scene that is already in use."""

from __future__ import annotations

from .driver import Window
from .tour import keys, press


def own_work(window: Window) -> None:
    """The view and the range stay; keys made with G and I, and an edited mesh, outlast edits."""
    window.ask("bpy.ops.mesh.primitive_monkey_add(location=(5, 0, 0)); bpy.ops.ed.undo_push()")
    looking = "[*region().data.view_location, region().data.view_distance]"
    before = window.ask(looking)
    press(window, "New Mechanism")
    window.expect("[each.name for each in C.selected_objects]", ["Suzanne"])
    press(window, "Gear", "Add Meshing Gear")
    window.expect(looking, before, 1e-6)
    press(window, "View Mechanism")
    window.expect("region().data.view_distance < 1", True)

    keys(window, "i")
    window.ask("C.scene.frame_set(20)")
    keys(window, "g", "z", "period", "0", "5", "Return", "i")
    keys(window, "Tab", "a", "s", "z", "3", "Return", "Tab")
    end = window.ask("C.scene.frame_end")
    window.fill("Teeth", 45)
    window.expect("place('gear2')", [63, 0], 0.01)
    window.expect("turn('gear2')", -3.75 * 18 / 45, 0.02)
    window.ask("C.scene.frame_set(20)")
    window.expect("[C.scene.frame_end, C.object.location.z]", [end, 0.05], 1e-6)
    window.find("Replace")
    window.shot("own-work")
    press(window, "Replace")
    window.expect("C.object.dimensions.x", 0.094, 0.001)
    keys(window, "ctrl+z")
    window.expect("C.object.dimensions.x < 0.08", True)
