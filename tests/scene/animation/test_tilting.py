"""A part that the user tilts spins about its tilted axle."""

# ruff: noqa: F811 (fixtures are imported)
import numpy as np
import pytest

import molen_addon as molen
from tests.support.blender import played, pose_of, press_i, select_only
from tests.support.editing import either, studio  # noqa: F401

pytestmark = pytest.mark.blender

FRAMES = (30, 37, 77, 200)
TILT = (0.4, -0.3, 0.2)


def tilt(bpy, item):
    """Key it upright on frame 1, and tilted on frame 30."""
    press_i(bpy, item, 1)
    item.rotation_euler = TILT
    item.keyframe_insert("rotation_euler", frame=30)


def expected(bpy, twin, frame):
    """The pose of an untouched twin, with the tilt put between its pose on frame 1 and its spin."""
    from mathutils import Euler

    axle, usual = pose_of(bpy, twin, 1)[:3, :3], pose_of(bpy, twin, frame)
    usual[:3, :3] = axle @ np.array(Euler(TILT, "ZYX").to_matrix()) @ axle.T @ usual[:3, :3]
    return usual


def assert_tilted(bpy, item, twin):
    for frame in FRAMES:
        assert pose_of(bpy, item, frame) == pytest.approx(expected(bpy, twin, frame), abs=1e-4)


@pytest.mark.parametrize(
    ("example", "name"),
    [("geared_fourbar", "pinion"), ("geared_fourbar", "coupler"), ("worm_drive", "worm")],
)
def test_the_axle_stays_tilted_at_once_and_after_a_rebuild(either, example, name):
    bpy, document = either.bpy, molen.load(example).to_dict()
    root, plain = either.create(document), either.create(document)
    item, twin = either.part(name, root), either.part(name, plain)
    tilt(bpy, item)
    assert_tilted(bpy, item, twin)
    for each in (root, plain):
        either.live.set_options(each, bevel=2)
    either.live.settle()
    assert_tilted(bpy, item, twin)


def test_a_saved_file_plays_it_without_molen(studio, tmp_path):
    bpy, root, plain = studio.bpy, studio.create(), studio.create()
    tilt(bpy, studio.part("pinion", root))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    (found,) = played([(tmp_path / "a.blend", FRAMES)], tmp_path)
    wanted = [expected(bpy, studio.part("pinion", plain), frame) for frame in FRAMES]
    assert found["pinion"] == pytest.approx(np.array(wanted), abs=1e-4)


def test_only_a_tilted_part_has_constraints_and_the_users_come_last(studio):
    from molen_addon.scene.animation.fcurves import fcurves_of

    bpy, root, pinion = studio.bpy, studio.create(), studio.part("pinion")
    press_i(bpy, studio.part("wheel"), 1, turn=0.5)
    pinion.constraints.new("LIMIT_LOCATION").name = "Mine"
    pinion.rotation_euler.x = 0.5
    bpy.context.view_layer.update()
    assert pinion.constraints.keys()[2:] == ["Mine"] and not studio.part("wheel").constraints
    pinion.rotation_euler.x = 0
    studio.live.rebuild(root)
    assert (pinion.constraints.keys(), len(fcurves_of(pinion))) == (["Mine"], 1)
    assert not pinion.animation_data.drivers


def test_the_rotate_tool_tilts_about_the_axis_that_it_is_given_on_any_frame(studio):
    from mathutils import Matrix

    bpy, _, pinion = studio.bpy, studio.create(), studio.part("pinion")
    select_only(bpy, pinion)
    for frame, axis in ((4, "X"), (9, "Y"), (30, "X")):
        before = pose_of(bpy, pinion, frame)[:3, :3]
        bpy.ops.transform.rotate(value=0.3, orient_axis=axis)
        bpy.context.view_layer.update()
        turn = pose_of(bpy, pinion, frame)[:3, :3] @ before.T
        wanted = [np.array(Matrix.Rotation(way * 0.3, 3, axis)) for way in (1, -1)]
        assert min(np.abs(turn - each).max() for each in wanted) < 1e-4


def test_a_driver_that_reads_the_angle_goes_on_turning(studio):
    bpy, root, plain = studio.bpy, studio.create(), studio.create()
    item, twin = studio.part("pinion", root), studio.part("pinion", plain)
    driver = bpy.context.scene.driver_add("gravity", 0).driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id, target.data_path = item, "delta_rotation_euler.z"
    tilt(bpy, item)
    assert_tilted(bpy, item, twin)
    assert bpy.context.scene.gravity.x == pytest.approx(twin.delta_rotation_euler.z)


def test_undo_and_redo_of_a_tilt(either):
    bpy, root, plain = either.bpy, either.create(), either.create()
    names = [either.part("pinion", each).name for each in (root, plain)]
    either.push("Start")
    bpy.data.objects[names[0]].rotation_euler = TILT
    either.push("Rotation")
    bpy.context.view_layer.update()
    bpy.ops.ed.undo()
    item, twin = (bpy.data.objects[name] for name in names)
    assert pose_of(bpy, item, 9) == pytest.approx(pose_of(bpy, twin, 9), abs=1e-6)
    bpy.ops.ed.redo()
    assert_tilted(bpy, *(bpy.data.objects[name] for name in names))
