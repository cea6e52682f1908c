"""A new part counts as selected all along, or Blender would close the redo panel."""

import pytest

from tests.support.editing import deferred  # noqa: F401

pytestmark = pytest.mark.blender


def test_a_new_part_is_selected_before_and_while_it_is_built(deferred):  # noqa: F811
    bpy, live = deferred.bpy, deferred.live
    root = deferred.create()
    live.select(bpy.context, root, ["pinion"])
    bpy.ops.molen.add_meshing_gear()
    assert live.selected(bpy.context)[1] == ["gear"]
    deferred.pose()
    assert live.selected(bpy.context)[1] == ["gear"]
    live.settle()
    assert bpy.context.active_object == deferred.part("gear")


def test_undo_returns_to_a_selection_that_had_no_object_yet(deferred):  # noqa: F811
    bpy, live = deferred.bpy, deferred.live
    deferred.push()
    for operator in (bpy.ops.molen.add_gear, bpy.ops.molen.add_meshing_gear):
        operator("EXEC_DEFAULT", True)
        live.settle()
    bpy.ops.ed.undo()
    assert bpy.ops.molen.add_meshing_gear.poll()
    live.settle()
    assert bpy.context.active_object == deferred.part("gear")
