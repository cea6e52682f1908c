"""What a user added to a .blend of Molen 0.1 is told from Molen's own, and kept."""

import math
from pathlib import Path

import numpy as np
import pytest

import molen_addon as molen
from tests.support.blender import MESH_WORK, pose_of, press_i

pytestmark = pytest.mark.blender

SCENE = Path(__file__).parents[2] / "released" / "0.1.0" / "scene.blend"


@pytest.fixture
def old(bpy):
    """The released scene, open in a Blender without Molen."""
    bpy.ops.wm.open_mainfile(filepath=str(SCENE))
    yield bpy.data.objects
    molen.unregister()


def edit(bpy, change=None):
    """Enable Molen, and edit or rebuild the geared four-bar."""
    from molen_addon.scene import live
    from molen_addon.scene.data import storage

    molen.register()
    root = storage.root_of(bpy.data.objects["pinion"])
    live.edit(root, change) if change else live.rebuild(root)
    assert not live.status_of(root).error
    return storage.record_of(root)


def more_teeth(document):
    document["gears"]["pinion"]["teeth"] = 33


def test_an_untouched_scene_moves_as_before_and_has_nothing_of_the_users(bpy, old):
    from molen_addon.scene.build import ownership, upgrading
    from molen_addon.scene.data import storage

    def poses():
        return np.array([pose_of(bpy, item, frame) for frame in (1, 20, 300) for item in old])

    before = poses()
    for root in storage.roots_in(bpy.context.scene):
        upgrading.upgrade(root)
        made = storage.made_under(root)
        assert [name for name, item in made.items() if ownership.carries_work(item)] == []
    assert poses() == pytest.approx(before, abs=1e-6)


@pytest.mark.parametrize("name", ["pinion", "coupler", "rocker", "wheel"])
@pytest.mark.parametrize("tilt", [0, 0.4])
def test_keys_among_molens_own_are_kept(bpy, old, name, tilt):
    item = old[name]
    usual = pose_of(bpy, item, 150)
    press_i(bpy, item, 11)
    first = pose_of(bpy, item, 11)
    press_i(bpy, item, 30, (0.01, 0, 0.05), 0.5, 2)
    item.rotation_euler.x += tilt
    item.keyframe_insert("rotation_euler")
    last = pose_of(bpy, item, 30)
    edit(bpy)
    assert pose_of(bpy, item, 11) == pytest.approx(first, abs=1e-4)
    assert pose_of(bpy, item, 30) == pytest.approx(last, abs=1e-4)
    if not tilt:
        found = pose_of(bpy, item, 150)
        turn = np.linalg.solve(usual[:3, :3], found[:3, :3])
        assert math.atan2(turn[1, 0], turn[0, 0]) == pytest.approx(0.5, abs=1e-3)
        assert found[2, 3] - usual[2, 3] == pytest.approx(0.05, abs=1e-5)


def test_an_exploded_gear_follows_the_first_edit(bpy, old):
    pinion, place = old["pinion"], pose_of(bpy, old["pinion"], 1)[:3, 3]
    press_i(bpy, pinion, 30, (0, 0, 0.05))
    edit(bpy, more_teeth)
    found = pose_of(bpy, pinion, 30)[:3, 3]
    assert found[2] - place[2] == pytest.approx(0.05, abs=1e-5)
    assert np.linalg.norm(found[:2] - place[:2]) > 0.002
    assert pinion.location[:] == pytest.approx((0, 0, 0.05), abs=1e-6)


def test_delta_keys_and_drivers_mean_what_they_did(bpy, old):
    pinion, cube = old["pinion"], old["Cube"]
    pinion.delta_location.z = 0.05
    pinion.keyframe_insert("delta_location", frame=30)
    old["rocker"].driver_add("location", 0).driver.expression = "frame / 100"
    for axis, kind in enumerate(("SINGLE_PROP", "TRANSFORMS")):
        driver = cube.driver_add("scale", axis).driver
        driver.type, variable = "SUM", driver.variables.new()
        variable.type = kind
        target = variable.targets[0]
        target.id, target.data_path, target.transform_type = pinion, "rotation_euler.z", "ROT_Z"
    items = pinion, cube, old["rocker"]
    before = np.array([pose_of(bpy, item, 60) for item in items])
    assert min(map(abs, cube.scale[:2])) > 4 * math.pi
    edit(bpy)
    assert np.array([pose_of(bpy, item, 60) for item in items]) == pytest.approx(before, abs=1e-3)


@pytest.mark.parametrize("work", [None, *MESH_WORK])
def test_only_a_changed_mesh_is_kept(bpy, old, work):
    if work:
        MESH_WORK[work](bpy, old["pinion"])
    mesh = old["pinion"].data.session_uid
    assert edit(bpy, more_teeth).outdated == (("pinion",) if work else ())
    assert (old["pinion"].data.session_uid == mesh) == bool(work)


def test_a_new_bevel_as_the_first_edit_replaces_the_meshes(bpy, old):
    molen.register()
    count = len(old["pinion"].data.vertices)
    old["pinion"].parent.molen_bevel = 0
    assert len(old["pinion"].data.vertices) < count


def test_opening_the_scene_frees_the_transform_for_the_users_keys(bpy, old):
    molen.register()
    bpy.ops.wm.open_mainfile(filepath=str(SCENE))
    coupler = bpy.data.objects["coupler"]
    usual = pose_of(bpy, coupler, 77)
    press_i(bpy, coupler, 30, (0.01, 0, 0))
    assert (pose_of(bpy, coupler, 77) - usual)[:3, 3] == pytest.approx([0.01, 0, 0], abs=1e-6)


def test_keys_among_molens_quaternions_are_kept(bpy):
    """The released scene has no such part, so this one is put back as that release baked it."""
    from molen_addon.scene.animation import deltas, fcurves
    from molen_addon.scene.build import upgrading
    from molen_addon.scene.data import storage
    from tests.support.blender import built

    root = built(bpy, molen.load("universal_joint"))
    (cross,) = (each for each in root.children if each.rotation_mode == "QUATERNION")
    usual = pose_of(bpy, cross, 40)
    for curve in fcurves.fcurves_of(cross):
        curve.data_path, curve.lock = deltas.DELTAS[curve.data_path], False
    for delta, path in deltas.DELTAS.items():
        setattr(cross, path, getattr(cross, delta)[:])
        setattr(cross, delta, deltas.neutral(path))
    for curve in fcurves.fcurves_of(cross):
        curve.group.name = "Former"
    del cross[deltas.REST]
    press_i(bpy, cross, 1)
    press_i(bpy, cross, 12, turn=0.3)
    before = np.array([pose_of(bpy, cross, frame) for frame in (1, 12)])
    upgrading.upgrade(storage.root_of(cross))
    after = np.array([pose_of(bpy, cross, frame) for frame in (1, 12)])
    assert after == pytest.approx(before, abs=1e-5)
    turn = np.linalg.solve(usual, pose_of(bpy, cross, 40))
    assert math.atan2(turn[1, 0], turn[0, 0]) == pytest.approx(0.3, abs=1e-4)
