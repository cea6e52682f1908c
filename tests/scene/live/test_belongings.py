"""What the user has made of Molen's objects outlasts edits."""

# ruff: noqa: F811 (fixtures are imported)
import subprocess
import sys

import pytest

from tests.support.editing import PAIR, deferred, either, studio  # noqa: F401

pytestmark = pytest.mark.blender


def duplicate(s, *items, linked=False):
    for item in s.bpy.context.scene.objects:
        item.select_set(item in items)
    s.bpy.context.view_layer.objects.active = items[0]
    s.bpy.ops.object.duplicate(linked=linked)
    return s.bpy.context.active_object


def paint(s, root, color):
    s.live.edit(root, lambda document: document["gears"]["pinion"].update(color=color))
    s.live.settle()


def test_a_copy_of_molens_material_is_the_users(either):
    """It is what the New button beside a material makes."""
    root = either.create()
    usual = either.part("pinion").active_material
    either.part("pinion").data.materials[0] = own = usual.copy()
    own.name = "Aluminium"
    either.teeth(24)
    assert either.shown_teeth() == 24
    assert either.part("pinion").active_material == own
    assert either.part("pinion", either.create()).active_material == usual
    assert either.part("pinion", root).active_material == own


def test_another_of_molens_materials_may_be_chosen(either):
    either.create()
    either.part("pinion").data.materials[0] = brass = either.part("wheel").active_material
    for path, value in ((("drivers", "wheel", "rpm"), 20), (("gears", "pinion", "teeth"), 24)):
        either.type(path, value)
        either.live.settle()
        assert either.part("pinion").active_material == brass


def test_a_colour_is_not_given_to_a_linked_duplicate(either):
    root = either.create()
    usual = either.part("pinion").active_material
    twin = duplicate(either, root, *root.children_recursive, linked=True)
    for color in ("#ff0000", "#00ff00"):
        paint(either, twin, color)
        assert either.part("pinion", twin).active_material.name == f"Molen {color}"
        assert either.part("pinion", root).active_material == usual


_FIRST_BLENDER = """
import sys, bpy, molen_addon
bpy.ops.wm.read_homefile(use_empty=True)
molen_addon.register()
bpy.ops.molen.example(example="geared_fourbar")
bpy.data.objects["wheel"].data.uv_layers.new(name="Mine")
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[1])
"""


def test_a_mesh_that_was_unwrapped_is_kept_by_another_blender(deferred, tmp_path):
    subprocess.run([sys.executable, "-c", _FIRST_BLENDER, path := tmp_path / "a.blend"], check=True)
    deferred.bpy.ops.wm.open_mainfile(filepath=str(path))
    deferred.type(("drivers", "pinion", "rpm"), 20)
    assert deferred.status() == deferred.live.Status()
    assert "Mine" in deferred.part("wheel").data.uv_layers


@pytest.mark.parametrize("elsewhere", [False, True], ids=["unparented", "on another mechanism"])
def test_a_copy_of_a_part_outlives_the_part(studio, elsewhere):
    spare = {"spare": {"teeth": 20, "meshes": "pinion"}}
    root, other = studio.create(PAIR | {"gears": PAIR["gears"] | spare}), studio.create()
    copy = duplicate(studio, studio.part("spare", root))
    copy.name, copy.parent = "Mine", studio.part("wheel", other) if elsewhere else None
    studio.live.edit(root, lambda document: document["gears"].pop("spare"))
    for each in (root, other):
        studio.teeth(24, each)
    assert "Mine" in studio.bpy.data.objects


def test_an_entry_may_take_the_name_of_one_that_still_shows(studio):
    root = studio.create(PAIR | {"gears": {"old": {"teeth": 9, "on": "wheel"}} | PAIR["gears"]})
    count, pinion = len(studio.bpy.data.objects), studio.part("pinion")
    studio.teeth(0)
    studio.live.edit(root, lambda document: document["gears"].pop("old"))
    studio.live.rename(root, "pinion", "old")
    studio.type(("gears", "old", "teeth"), 18)
    assert not studio.status().error
    assert studio.part("old") == pinion
    assert len(studio.bpy.data.objects) < count
    assert {root, *studio.storage.made_under(root).values()} == set(studio.bpy.data.objects)


def test_a_part_in_edit_mode_beside_the_active_object_is_not_replaced(deferred):
    root, context = deferred.create(), deferred.bpy.context
    deferred.bpy.ops.mesh.primitive_cube_add()
    deferred.part("pinion").select_set(True)
    deferred.bpy.ops.object.mode_set(mode="EDIT")
    assert context.active_object.name == "Cube"
    deferred.teeth(24)
    assert deferred.status(root).busy
    deferred.bpy.ops.object.mode_set(mode="OBJECT")
    assert deferred.shown_teeth() == 24


def test_edits_leave_nothing_behind(either):
    root, data = either.create(), either.bpy.data
    for step in range(6):
        either.teeth(20 + step)
        paint(either, root, f"#00000{step}")
    assert [each.name for each in data.materials if "#" in each.name] == ["Molen #000005"]
    assert all(each.users for each in (*data.meshes, *data.actions, *data.curves))
