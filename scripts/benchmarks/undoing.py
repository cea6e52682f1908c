"""Undoing the move of an unrelated object in a heavy scene, before Molen's edits and after them.

Each edit's build arrives after its undo step, as it does in the window. The time includes the
evaluation of the scene that follows the undo. The two sides cannot alternate, so each is the
fastest of many, which a change in the machine's speed affects least.
"""

from __future__ import annotations

import time
from typing import Any

import molen_addon as molen

from .timing import Study

GOAL, MESHES, ROUNDS = 1.2, 40, 200


def _undo_move(bpy: Any) -> float:
    """The CPU seconds of one undo."""
    for x in (1, 2):
        bpy.data.objects["Mover"].location.x = x
        bpy.context.view_layer.update()
        bpy.ops.ed.undo_push(message="Move")
    began = time.process_time()
    bpy.ops.ed.undo()
    bpy.context.view_layer.update()
    spent = time.process_time() - began
    assert bpy.data.objects["Mover"].matrix_world.translation.x == 1
    return spent


def run() -> bool:
    import bpy

    from molen_addon.scene import live
    from molen_addon.scene.live import scheduler
    from molen_addon.scene.ui import fields

    def fastest() -> float:
        return min(_undo_move(bpy) for _ in range(ROUNDS))

    context: Any = bpy.context
    quick = scheduler.QUICK
    bpy.ops.wm.read_homefile(use_empty=True)
    for index in range(MESHES):
        bpy.ops.mesh.primitive_monkey_add(location=(3 * index, 5, 0))
        context.object.modifiers.new("Subdivision", "SUBSURF").levels = 3
    bpy.ops.mesh.primitive_cube_add()
    context.object.name = "Mover"
    molen.register()
    try:
        root = live.create(context, molen.load("geared_fourbar").to_dict(), look=False)
        name = root.name
        before = fastest()
        scheduler.uses_workers, scheduler.QUICK = True, 0
        for change in (1, 2, 3):
            root = bpy.data.objects[name]
            driver, table = next(iter(live.document_of(root)["drivers"].items()))
            setattr(
                *fields.field_at(context, root, ("drivers", driver, "rpm")), table["rpm"] + change
            )
            bpy.ops.ed.undo_push(message="Edit")
            live.settle(collisions=True)
            assert not live.status_of(root).stale
        after = fastest()
    finally:
        scheduler.uses_workers, scheduler.QUICK = False, quick
        molen.unregister()
    holds = after <= GOAL * before
    print(f"| Fastest of {ROUNDS} | CPU ms | Ratio | Goal |\n| --- | --- | --- | --- |")
    print(f"| Before any edit | {before * 1e3:.1f} | 1.00 | |")
    goal = f"at most {GOAL}{'' if holds else ', missed'}"
    print(f"| After three edits | {after * 1e3:.1f} | {after / before:.2f} | {goal} |")
    return holds


JOBS = [Study(f"Undoing a move beside {MESHES} subdivided meshes in Blender", run)]
