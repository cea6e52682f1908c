"""What rides on a mechanism goes with its collection into other files."""

# ruff: noqa: F811 (fixtures are imported)
import pytest

from tests.support.blender import pose_of, press_i
from tests.support.editing import PAIR, studio  # noqa: F401

pytestmark = pytest.mark.blender


def added(bpy, name, parent=None):
    bpy.ops.mesh.primitive_cube_add(size=0.01, location=(0.06, 0, 0))
    item = bpy.context.active_object
    item.name, item.parent = name, parent
    return item


@pytest.mark.parametrize("link", [False, True], ids=["appended", "linked"])
def test_attached_and_parented_objects_come_with_the_collection(studio, tmp_path, link):
    bpy, _ = studio.bpy, studio.create()
    added(bpy, "Parented", studio.part("wheel"))
    hand = added(bpy, "Hand")
    bpy.ops.molen.attach(part="pinion", hide=True)
    added(bpy, "Finger", hand)
    before = pose_of(bpy, hand, 9)
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "a.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bring = bpy.ops.wm.link if link else bpy.ops.wm.append
    bring(directory=f"{path}/Collection/", filename="Pair", instance_collections=False)
    objects = bpy.context.scene.objects
    assert all(objects[name].visible_get() for name in ("Parented", "Hand", "Finger"))
    assert pose_of(bpy, objects["Hand"], 9) == pytest.approx(before, abs=1e-6)
    assert objects["pinion"].hide_render
    assert not objects["pinion"].visible_get()


def test_an_object_stays_in_its_own_collection_and_leaves_molens_when_detached(studio):
    bpy, root = studio.bpy, studio.create()
    own = set(added(bpy, "Hand").users_collection)
    bpy.ops.molen.attach(part="pinion")
    assert set(bpy.data.objects["Hand"].users_collection) == {*own, *root.users_collection}
    bpy.ops.molen.detach()
    assert set(bpy.data.objects["Hand"].users_collection) == own


def test_what_its_collection_hides_stays_hidden(studio, tmp_path):
    bpy, _ = studio.bpy, studio.create()
    cutter, hidden = bpy.data.objects.new("Cutter", None), bpy.data.collections.new("Cutters")
    hidden.objects.link(cutter)
    bpy.context.scene.collection.children.link(hidden)
    cutter.parent, hidden.hide_render = studio.part("wheel"), True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    assert cutter.users_collection == (hidden,)


def test_a_keyed_object_keeps_its_motion_when_its_part_goes_and_returns(studio):
    bpy, root = studio.bpy, studio.create()
    hand = added(bpy, "Hand")
    bpy.ops.molen.attach(part="pinion", hide=True)
    press_i(bpy, hand, 1)
    press_i(bpy, hand, 9, (0, 0, 0.1))
    before = pose_of(bpy, hand, 9)
    studio.live.edit(root, lambda document: document["gears"].pop("pinion"))
    assert pose_of(bpy, hand, 9) == pytest.approx(before, abs=1e-6)
    studio.live.edit(root, lambda document: document.update(PAIR))
    assert pose_of(bpy, hand, 9) == pytest.approx(before, abs=1e-6)
    assert not studio.part("pinion").visible_get()
