# ruff: noqa: F811 (fixtures are imported)
import copy
import json

import numpy as np
import pytest

import molen_addon as molen
from tests.support.editing import FOURBAR, PAIR, either, studio  # noqa: F401
from tests.support.pace import every

pytestmark = pytest.mark.blender


def places(s, frame):
    s.bpy.context.scene.frame_set(frame)
    made = s.storage.made_under(s.root)
    return np.array([np.array(made[name].matrix_world) for name in sorted(made)])


def test_an_edit_is_stored_at_once_and_then_shown(either):
    root = either.create()
    either.teeth(24)
    assert either.live.document_of(root)["gears"]["pinion"]["teeth"] == 24
    assert either.shown_teeth() == 24
    assert either.status() == either.live.Status()
    report = either.live.solved(root).report
    assert (report["mobility"], report["period"], report["ratios"]["pinion"]) == (1, 4, "-3/2")


def test_a_bad_edit_keeps_the_pose_and_all_the_input(either):
    root = either.create()
    either.teeth(-3)
    either.type(("drivers", "wheel", "rpm"), 45)
    status = either.status()
    assert "gears.pinion.teeth" in status.error
    assert (status.faults, bool(status.stale)) == (("pinion",), True)
    assert either.shown_teeth() == 18
    assert either.live.solved(root).document == PAIR
    assert either.live.document_of(root)["drivers"]["wheel"]["rpm"] == 45
    either.teeth(20)
    assert either.status() == either.live.Status()
    assert either.live.solved(root).report["period"] == pytest.approx(20 / 3)


def test_only_what_changed_gets_a_new_mesh(either):
    either.create()
    before = {name: either.part(name).data.session_uid for name in ("wheel", "pinion")}
    either.type(("gears", "pinion", "bore"), 5)
    either.live.settle()
    assert either.part("wheel").data.session_uid == before["wheel"]
    assert either.part("pinion").data.session_uid != before["pinion"]
    assert len(either.part("pinion").data.uv_layers) == 1
    assert all(mesh.users for mesh in either.bpy.data.meshes)


def test_edits_end_where_a_fresh_build_does(either):
    root = either.create(molen.load("geared_fourbar").to_dict())
    for path, value in ((("gears", "pinion", "teeth"), 27), (("links", "coupler", "length"), 95)):
        either.type(path, value)
    either.live.settle()
    edited, document = places(either, 9), either.live.document_of(root)
    sizes = {name: item.dimensions[:] for name, item in either.storage.made_under(root).items()}
    either.bpy.ops.wm.read_homefile(use_empty=True)
    root = either.create(document)
    np.testing.assert_allclose(places(either, 9), edited, atol=1e-6)
    for name, item in either.storage.made_under(root).items():
        assert item.dimensions[:] == pytest.approx(sizes[name], abs=1e-7)


@pytest.mark.parametrize(
    ("document", "said", "objects"),
    [
        ({}, "no parts", []),
        ({"joints": {"A": {"at": [5, 7]}}}, "no parts", ["A"]),
        ({"gears": PAIR["gears"]}, "lacks a driver", ["wheel", "pinion"]),
        (FOURBAR | {"drivers": {}}, "lacks a driver", ["crank", "coupler", "P"]),
    ],
)
def test_a_half_built_mechanism_stands_still(either, document, said, objects):
    root = either.create(document)
    status = either.status()
    assert said in status.wanting
    assert (status.error, status.stale) == ("", "")
    assert set(objects) <= either.storage.made_under(root).keys()
    assert (places(either, 1) == places(either, 17)).all()


def test_one_that_jams_moves_up_to_the_jam(studio):
    root = studio.create(FOURBAR)
    studio.type(("links", "crank", "length"), 70)
    status = studio.status()
    assert "jams" in status.error
    assert {"coupler", "rocker"} <= set(status.faults)
    assert not status.stale
    studio.bpy.context.scene.frame_set(200)
    far = studio.part("B").matrix_world.translation - studio.part("D").matrix_world.translation
    assert np.hypot(far.x, far.z) == pytest.approx(0.160, abs=1e-5)  # coupler and rocker in line
    assert studio.storage.record_of(root).duration < 0.5


def test_collisions_come_after_the_build(either):
    post = {"kind": "beam", "from": [20, 0, -30], "to": [20, 0, 30], "width": 8}
    root = either.create(PAIR | {"shapes": {"post": post}})
    assert not either.status().warnings
    either.live.settle(collisions=True)
    (warning,) = either.live.status_of(root).warnings
    assert "'post'" in warning
    assert "'wheel'" in warning


def test_only_options_that_the_build_reads_cause_one(studio):
    first = studio.live.solved(root := studio.create())
    studio.live.set_options(root, trails=["pinion"])
    assert studio.live.solved(root) is first
    studio.live.set_options(root, start_frame=30)
    assert studio.live.solved(root) is not first
    assert studio.live.options_of(root) == {"trails": ["pinion"], "start_frame": 30}
    assert (places(studio, 1) == places(studio, 30)).all()


def test_several_mechanisms_are_each_moved_and_edited_alone(either):
    first, second = either.create(), either.create()
    second.location.y = 2
    either.teeth(30, second)
    either.teeth(12, first)
    assert (either.shown_teeth(first), either.shown_teeth(second)) == (12, 30)
    assert either.part("pinion", second).matrix_world.translation.y == pytest.approx(2)
    assert either.part("pinion", first).matrix_world.translation.y == pytest.approx(0)


def test_a_stale_bake_says_so(studio):
    from molen_addon.scene.animation.fcurves import fcurves_of

    studio.create()
    scene = studio.bpy.context.scene
    for spoil, said in (
        (lambda: setattr(scene.render, "fps", 60), "24 frames a second"),
        (lambda: setattr(scene, "frame_end", 5000), "shorter frame range"),
        (lambda: studio.bpy.data.objects.remove(studio.part("pinion")), "no object for 'pinion'"),
        (lambda: studio.part("pinion").animation_data_clear(), "keys of 'pinion'"),
    ):
        spoil()
        assert said in studio.status().stale
        studio.bpy.ops.molen.rebuild()
        assert not studio.status().stale
        assert len(fcurves_of(studio.part("pinion")))
    assert studio.shown_teeth() == 18


def test_rebuild_keeps_the_sidebars_changes_and_revert_drops_them(studio, tmp_path):
    molen.Mechanism(**PAIR).save(path := tmp_path / "pair.toml")
    studio.bpy.ops.molen.open(filepath=str(path))
    studio.teeth(25)
    studio.bpy.ops.molen.rebuild()
    assert studio.shown_teeth() == 25
    studio.bpy.ops.molen.rebuild(revert=True)
    assert studio.shown_teeth() == 18
    studio.teeth(25)
    edited = studio.root
    studio.bpy.ops.molen.open(filepath=str(path))
    assert studio.shown_teeth(edited) == 25


def test_a_newer_record_is_left_untouched(either, tmp_path):
    root = either.create()
    root["molen"] = stored = json.dumps(json.loads(root["molen"]) | {"version": 3, "new": [1]})
    with pytest.raises(molen.InputError, match="newer Molen"):
        either.live.edit(root, dict.clear)
    either.bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    either.bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert "newer Molen" in either.status().error
    assert either.live.solved(either.root) is None
    assert either.live.selected(either.bpy.context)[1] == []
    assert either.root["molen"] == stored


def test_a_record_with_only_the_first_fields_is_current(studio):
    root = studio.create(PAIR | {"up": "y"})
    first = ("version", "mechanism", "source", "warnings", "duration", "fps")
    root["molen"] = json.dumps({key: json.loads(root["molen"])[key] for key in first})
    root.rotation_euler.x = 0.5
    assert studio.status() == studio.live.Status()
    studio.teeth(20)
    assert (studio.shown_teeth(), root.rotation_euler.x) == (20, 0.5)


@pytest.mark.parametrize("example", every(6, list(molen.examples())))
def test_file_to_scene_to_file_is_lossless(studio, tmp_path, example):
    mechanism = molen.load(example)
    mechanism.save(before := tmp_path / "before.toml")
    declared = copy.deepcopy(molen.load(before).to_dict())
    studio.bpy.ops.molen.open(filepath=str(before))
    studio.bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    studio.bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert json.dumps(studio.live.document_of(studio.root)) == json.dumps(declared)
    studio.bpy.ops.molen.save(filepath=str(after := tmp_path / "after.toml"))
    assert after.read_text() == before.read_text()
    status = studio.status()
    assert (status.error, status.wanting, status.stale) == ("", "", "")
