"""An animator's own work on a mechanism, in a scene that is already in use."""

from __future__ import annotations

import math

from .driver import Window
from .tour import keys, press, view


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


def stand_in(window: Window) -> None:
    """A mesh attached in place of a solid; the mechanism copied by Shift-D; a gear tilted by R."""
    window.ask("bpy.ops.molen.example(example='planetary')")
    window.settle()
    window.ask(
        "at, size = part('sun').matrix_world.translation, part('sun').dimensions.x\n"
        "bpy.ops.mesh.primitive_monkey_add(size=0.7 * size, location=at - Vector((0, size, 0)))\n"
        "bpy.ops.molen.attach(part='sun'); bpy.ops.ed.undo_push()"
    )
    toggled = "Start", "Mechanism", "Build", "Parts", "Animate", "Export and Render"
    press(window, *toggled)
    window.find("Make Loop")
    window.shot("animate", view(window))
    press(window, "Hide Molen's Solid", *reversed(toggled))

    keys(window, "a", "shift+d", "x", "period", "3", "Return")
    heads = "bpy.data.objects['Suzanne'], bpy.data.objects['Suzanne.001']"
    window.ask(f"C.scene.frame_set(9); first, second = {heads}")
    shift = "[x for row in second.matrix_world - first.matrix_world for x in row]"
    window.expect(shift, [0, 0, 0, 0.3, *[0] * 12], 1e-5)
    window.expect("[second.parent.name, second.parent.visible_get()]", ["sun.001", False])
    window.shot("duplicate")
    keys(window, "ctrl+z", "ctrl+shift+z")
    window.expect("bpy.data.objects['Suzanne.001'].parent.name", "sun.001")

    window.ask("module('scene.live').select(C, root(), ['carrier']); bpy.ops.ed.undo_push()")
    window.ask("C.scene.frame_set(60); upright = C.object.matrix_world.col[2].xyz")
    keys(window, "r", "x", "3", "0", "Return")
    window.ask("tilted = C.object.matrix_world.col[2].xyz; C.scene.frame_set(100)")
    window.expect("[upright.angle(tilted), tilted.x]", [math.radians(30), 0], 1e-3)
    window.expect("tilted.angle(C.object.matrix_world.col[2].xyz)", 0, 1e-3)
    keys(window, "r", "x", "minus", "3", "0", "Return")
    window.expect("upright.angle(C.object.matrix_world.col[2].xyz)", 0, 1e-3)
