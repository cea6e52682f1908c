"""Shift-D cannot reach hidden objects, but the copy of a mechanism is whole."""

# ruff: noqa: F811 (fixtures are imported)
import numpy as np
import pytest

import molen_addon as molen
from tests.support.blender import pose_of, press_i, vertices_of
from tests.support.editing import either, studio  # noqa: F401

pytestmark = pytest.mark.blender


def duplicated(bpy, root):
    """Select its hierarchy, duplicate it, and move the copy up by a metre."""
    bpy.context.view_layer.update()
    for item in bpy.context.view_layer.objects:
        item.select_set(item.visible_get() and (item == root or item in root.children_recursive))
    bpy.context.view_layer.objects.active = root
    bpy.ops.object.duplicate()
    bpy.context.object.location.z += 1
    bpy.context.view_layer.update()
    return bpy.context.object


@pytest.mark.parametrize("name", ["pinion", "coupler"])
def test_what_stands_in_for_a_hidden_solid_rides_on_the_copy(either, name):
    bpy, root = either.bpy, either.create(molen.load("geared_fourbar").to_dict())
    press_i(bpy, either.part(name), 9, (0, 0, 0.1))
    bpy.ops.mesh.primitive_cube_add(size=0.01)
    bpy.ops.molen.attach(part=name, hide=True)
    count, copy = len(root.children_recursive), duplicated(bpy, root)
    cubes = bpy.data.objects["Cube"], bpy.data.objects["Cube.001"]
    for _ in range(2):
        assert [len(each.children_recursive) for each in (root, copy)] == [count, count]
        assert cubes[1].parent == either.part(name, copy) and not cubes[1].parent.visible_get()
        assert pose_of(bpy, cubes[1], 9) == pytest.approx(pose_of(bpy, cubes[0], 9), abs=1e-6)
        assert not either.status(copy).stale
        either.live.rebuild(copy)
        either.live.settle()


@pytest.mark.parametrize("example", ["belt_drive", "bicycle"])
def test_a_copied_belt_runs_round_its_own_path(studio, example):
    bpy, root = studio.bpy, studio.create(molen.load(example).to_dict())
    copy = duplicated(bpy, root)
    bpy.context.scene.frame_set(9)
    made, copies = (studio.storage.made_under(each) for each in (root, copy))
    assert made.keys() == copies.keys()
    for name in (name for name, item in made.items() if item.modifiers):
        shift = vertices_of(bpy, copies[name]) - vertices_of(bpy, made[name])
        assert np.abs(shift - [0, 0, 1]).max() < 1e-5
