"""The user's keys on a part last through every build, and act on top of Molen's motion."""

# ruff: noqa: F811 (fixtures are imported)
import math

import numpy as np
import pytest

import molen_addon as molen
from tests.support.blender import played, pose_of, press_i
from tests.support.editing import PAIR, either, studio  # noqa: F401

pytestmark = pytest.mark.blender

FRAMES = (1, 7, 30, 77, 200)


def poses(bpy, item):
    return np.array([pose_of(bpy, item, frame) for frame in FRAMES])


def explode(bpy, item, shift=(0.01, -0.02, 0.05), turn=0.0, scale=1.0):
    """Key it where it is at frame 1, and moved by hand at frame 30."""
    press_i(bpy, item, 1)
    press_i(bpy, item, 30, shift, turn, scale)


def expected(plain, shift=(0.01, -0.02, 0.05), turn=0.0, scale=1.0):
    """From frame 30 on."""
    own = np.diag([scale, scale, scale, 1.0])
    own[:2, :2] = scale * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    moved = plain[2:] @ own
    moved[:, :3, 3] += shift
    return moved


@pytest.mark.parametrize("name", ["pinion", "coupler", "frame"])
def test_keys_act_on_top_through_bakes_edits_and_renaming(either, name):
    """A part that turns, one that also travels, and one that stands still."""
    bpy, document = either.bpy, molen.load("geared_fourbar").to_dict()
    keyed, plain = either.create(document), either.create(document)
    made = either.storage.made_under(keyed)
    name = name if name in made else next(each for each in made if name in each or "base" in each)
    item, twin = made[name], either.part(name, plain)
    explode(bpy, item, turn=0.5, scale=2)

    def check():
        either.live.settle()
        found, usual = poses(bpy, item), poses(bpy, twin)
        assert found[0] == pytest.approx(usual[0], abs=1e-5)
        assert found[2:] == pytest.approx(expected(usual, turn=0.5, scale=2), abs=1e-4)

    check()
    bpy.context.scene.frame_end = 3000
    for root in (keyed, plain):
        either.live.rebuild(root)
    check()
    for root in (keyed, plain):
        either.teeth(24, root)
        either.live.settle()
        either.live.rename(root, "pinion", "small")
    check()


def test_the_file_plays_and_exports_with_the_users_keys(studio, tmp_path):
    from molen_addon.scene.render import output

    bpy, root = studio.bpy, studio.create()
    explode(bpy, studio.part("pinion"))
    studio.live.rebuild(root)
    wanted = poses(bpy, studio.part("pinion"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    (found,) = played([(tmp_path / "a.blend", FRAMES)], tmp_path)
    assert found["pinion"] == pytest.approx(wanted, abs=1e-6)
    output.save_glb(bpy.context.scene, tmp_path / "a.glb")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "a.glb"))
    assert pose_of(bpy, bpy.data.objects["pinion"], 29) == pytest.approx(wanted[2], abs=1e-4)


def test_drivers_constraints_and_other_keys_last(studio):
    from molen_addon.scene.animation.fcurves import fcurves_of

    bpy, root, pinion = studio.bpy, studio.create(), studio.part("pinion")
    pinion["glow"] = 1.0
    pinion.modifiers.new("Mine", "DISPLACE")
    paths = {"hide_render", '["glow"]', "color", 'modifiers["Mine"].strength'}
    for path in paths:
        pinion.keyframe_insert(path, frame=5)
    pinion.driver_add("location", 0).driver.expression = "frame / 1000"
    limit = pinion.constraints.new("LIMIT_LOCATION")
    limit.use_min_z, limit.min_z = True, 0.5
    studio.teeth(24)
    studio.live.rebuild(root)
    assert paths < {curve.data_path for curve in fcurves_of(pinion)}
    assert pose_of(bpy, pinion, 10)[:3, 3] == pytest.approx([0.070, 0, 0.5], abs=1e-6)


def test_keys_that_are_pushed_down_to_the_nla_last(studio):
    bpy, root, pinion = studio.bpy, studio.create(), studio.part("pinion")
    explode(bpy, pinion)
    data = pinion.animation_data
    data.nla_tracks.new().strips.new("Explode", 1, data.action)
    data.action = None
    plain = studio.create()
    for rpm in (20, 0):  # at rest, no curve of the former bake may go on acting
        for each in (root, plain):
            studio.type(("drivers", "wheel", "rpm"), rpm, each)
        usual = poses(bpy, studio.part("pinion", plain))
        assert poses(bpy, pinion)[2:] == pytest.approx(expected(usual), abs=1e-5)


def test_a_gltf_of_a_fast_mechanism_keeps_the_time_of_nla_strips(studio):
    from molen_addon.scene.export.worker import _stretch

    bpy, root, pinion = studio.bpy, studio.create(), studio.part("pinion")
    explode(bpy, pinion)
    data = pinion.animation_data
    track = data.nla_tracks.new()
    for start in (11, 311):
        track.strips.new("Explode", start, data.action)
    data.action = None
    studio.live.rebuild(root)
    bpy.context.scene.frame_start = 5
    before = np.array([pose_of(bpy, pinion, frame) for frame in (20, 320)])
    _stretch(bpy.context.scene, 4)
    after = [pose_of(bpy, pinion, (frame - 5) * 4 + 1) for frame in (20, 320)]
    assert np.array(after) == pytest.approx(before, abs=1e-4)


def test_keys_on_the_delta_channels_become_ordinary_keys(studio):
    bpy, _, pinion = studio.bpy, studio.create(), studio.part("pinion")
    pinion.delta_location.z += 0.05
    pinion.keyframe_insert("delta_location", frame=30)
    height = pose_of(bpy, pinion, 30)[2, 3]
    studio.teeth(24)
    assert pose_of(bpy, pinion, 30)[:3, 3] == pytest.approx([0.060, 0, height], abs=1e-6)


def test_keys_go_on_acting_when_a_part_comes_to_need_a_quaternion(studio):
    from molen_addon.scene.animation import deltas
    from molen_addon.scene.build import baking

    bpy, _, pinion = studio.bpy, studio.create(), studio.part("pinion")
    explode(bpy, pinion, turn=3 * math.pi)
    baking.fcurves.clear(pinion, deltas.DELTAS)
    baking.stand(pinion, np.zeros(3), np.eye(3))
    before = poses(bpy, pinion)
    for mode in ("QUATERNION", "ZYX"):
        deltas.set_rotation_mode(pinion, mode)
        assert poses(bpy, pinion) == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION", "AXIS_ANGLE"])
def test_another_rotation_mode_spoils_neither_motion(studio, mode):
    bpy, root, plain = studio.bpy, studio.create(), studio.create()
    pinion = studio.part("pinion", root)
    pinion.rotation_mode = mode
    explode(bpy, pinion, turn=0.5)
    studio.live.rebuild(root)
    usual = poses(bpy, studio.part("pinion", plain))
    assert poses(bpy, pinion)[2:] == pytest.approx(expected(usual, turn=0.5), abs=1e-4)


WORK = {
    "keys": lambda bpy, item: explode(bpy, item),
    "a move": lambda bpy, item: setattr(item, "location", (0, 0, 1)),
    "a delta scale": lambda bpy, item: setattr(item, "delta_scale", (2, 2, 2)),
    "a modifier": lambda bpy, item: item.modifiers.new("Mine", "BEVEL"),
    "a property": lambda bpy, item: item.__setitem__("mine", 1),
    "a UV map": lambda bpy, item: item.data.uv_layers.new(name="Mine"),
    "a material": lambda bpy, item: setattr(item, "active_material", bpy.data.materials.new("M")),
    "a camera's target": lambda bpy, item: setattr(
        bpy.data.objects.new("Eye", None).constraints.new("TRACK_TO"), "target", item
    ),
}


@pytest.mark.parametrize("work", WORK)
def test_an_object_with_the_users_work_waits_for_its_part(studio, work, tmp_path):
    bpy, root = studio.bpy, studio.create()
    WORK[work](bpy, studio.part("pinion"))
    studio.part("pinion").pass_index = 7
    before = poses(bpy, studio.part("pinion"))
    studio.live.edit(root, lambda document: document["gears"].pop("pinion"))
    assert "pinion" not in studio.storage.made_under(root)
    assert not bpy.data.objects["pinion"].visible_get()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    studio.live.edit(studio.root, lambda document: document.update(PAIR))
    pinion = studio.part("pinion")
    assert (pinion.pass_index, pinion.visible_get()) == (7, True)
    assert poses(bpy, pinion) == pytest.approx(before, abs=1e-6)
    assert bpy.data.collections.keys() == ["Pair"]


def test_a_part_stays_on_a_handle_of_the_users(either):
    bpy, root, plain = either.bpy, either.create(), either.create()
    handle, pinion = bpy.data.objects.new("Handle", None), either.part("pinion", root)
    bpy.context.scene.collection.objects.link(handle)
    handle.parent, handle.location = root, (0.1, 0, 0)
    pinion.parent, pinion.matrix_parent_inverse = handle, handle.matrix_basis.inverted()
    explode(bpy, handle)
    for each in (root, plain):
        either.teeth(24, each)
    either.live.settle()
    usual = poses(bpy, either.part("pinion", plain))
    assert poses(bpy, pinion)[2:] == pytest.approx(expected(usual), abs=1e-5)
