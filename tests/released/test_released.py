"""What each release stored opens whole. These files are never changed; `keep.py` adds a folder."""

import json
import math
from pathlib import Path

import pytest

import molen_addon as molen
from tests.support.blender import operators

HERE = Path(__file__).parent
RELEASES = pytest.mark.parametrize(
    "folder", sorted(HERE.glob("[0-9]*")), ids=lambda each: each.name
)


def test_this_release_has_kept_its_files():
    assert len(list((HERE / molen.__version__).rglob("*.json"))) > 10


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("*/mechanisms/*.json")), ids=lambda p: f"{p.parts[-3]}/{p.stem}"
)
def test_a_saved_mechanism_keeps_every_key_and_moves_as_it_did(path, tmp_path):
    (mechanism := molen.load(path)).save(again := tmp_path / "again.json")
    assert json.loads(again.read_bytes()) == json.loads(path.read_bytes())
    pose = json.loads((path.parents[1] / "poses.json").read_bytes())[path.stem]
    result = mechanism.simulate(0.7, 10)
    assert {column: result[column][-1] for column in pose} == pytest.approx(pose, abs=1e-5)


@RELEASES
@pytest.mark.parametrize("name", ["path.csv", "path.json"])
def test_a_saved_path_keeps_its_points(folder, name):
    assert molen.load_path(folder / name) == [
        {"at": [120.5, -40], "seconds": "1/3"},
        {"at": [60, 110, 2], "seconds": 2},
    ]


@pytest.mark.blender
@RELEASES
def test_a_saved_scene_plays_and_can_still_be_edited(bpy, folder):
    from molen_addon.scene import live
    from molen_addon.scene.data import storage

    def turn_of_the_cube():
        """In degrees, over the frame after the start frame."""
        turns = []
        for frame in (11, 12):
            bpy.context.scene.frame_set(frame)
            turns.append(bpy.data.objects["Cube"].matrix_world.to_quaternion())
        return math.degrees(turns[0].rotation_difference(turns[1]).angle)

    bpy.ops.wm.open_mainfile(filepath=str(folder / "scene.blend"))
    assert turn_of_the_cube() == pytest.approx(22.5, abs=0.01)
    molen.register()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(folder / "scene.blend"))
        good = storage.root_of(bpy.data.objects["Cube"])
        (bad,) = set(storage.roots_in(bpy.context.scene)) - {good}
        assert live.document_of(good)["gears"]["pinion"]["teeth"] == 27
        assert live.options_of(good) == {"start_frame": 11}
        assert (live.status_of(good).error, live.status_of(good).stale) == ("", "")
        assert "furlong" in live.status_of(bad).error

        objects = set(bpy.data.objects.keys())
        live.edit(good, lambda document: document["drivers"]["pinion"].update(rpm=40))
        live.edit(bad, lambda document: document.update(units="mm"))
        assert turn_of_the_cube() == pytest.approx(10, abs=0.01)
        assert live.status_of(bad).error == ""
        assert set(bpy.data.objects.keys()) == objects
    finally:
        molen.unregister()


@pytest.mark.blender
@RELEASES
def test_every_operator_keeps_its_arguments(bpy, folder):
    molen.register()
    try:
        now = operators(bpy)
    finally:
        molen.unregister()
    for name, *arguments in map(str.split, (folder / "operators.txt").read_text().splitlines()):
        assert set(arguments) <= set(now[name]), name
