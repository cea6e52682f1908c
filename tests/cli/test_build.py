import json
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import molen_addon as molen
from molen_addon import cli
from molen_addon.api.solving import embodiment_of
from tests.support.blender import CASES

pytestmark = pytest.mark.blender

FOURBAR = str(CASES / "geared_fourbar.toml")
HEADLESS = Path(__file__).parents[2] / "scripts" / "headless.py"


def test_a_blend_is_ready_to_play_and_render(bpy, tmp_path, capfd):
    path = tmp_path / "new #1" / "a #.blend"
    for _ in range(2):
        assert (
            cli.main(["build", FOURBAR, "--duration", "3", "--fps", "30000/1001", "-o", str(path)])
            == 0
        )
    assert capfd.readouterr().out == f"wrote {path}\n" * 2
    assert list(path.parent.iterdir()) == [path]
    bpy.ops.wm.open_mainfile(filepath=str(path))
    scene = bpy.context.scene
    assert (scene.frame_start, scene.frame_current, scene.frame_end) == (1, 1, 90)
    assert scene.render.fps / scene.render.fps_base == pytest.approx(29.97)
    assert scene.camera.type == "CAMERA"
    assert scene.world is not None
    assert any(item.type == "LIGHT" for item in scene.objects)


@pytest.mark.parametrize("case", ["geared_fourbar", "ik_unreachable"])
def test_it_warns_of_all_that_a_run_does(tmp_path, capfd, case):
    file = str(CASES / f"{case}.toml")
    assert cli.main(["build", file, "-o", str(tmp_path / "a.blend")]) == 0
    said, wanted = capfd.readouterr().err, molen.load(file).simulate(rate=1).warnings
    assert wanted
    assert all(f"{file}: {warning}" in said for warning in wanted)


def gltf_of(path):
    """The document, and a reader of its arrays of floats (glTF 2.0, section 4.4)."""
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    document = json.loads(data[20 : 20 + length])

    def floats(index):
        accessor = document["accessors"][index]
        view = document["bufferViews"][accessor["bufferView"]]
        start = 28 + length + view["byteOffset"]
        values = np.frombuffer(data[start : start + view["byteLength"]], "<f4")
        return values.reshape(accessor["count"], -1).astype(float)

    return document, floats


@pytest.mark.parametrize("rpm", [-180, 1000])
def test_a_glb_is_one_clip_that_turns_the_right_way(tmp_path, capfd, rpm):
    path, speed = tmp_path / "a.glb", f"drivers.pinion.rpm={rpm}"
    assert cli.main(["build", FOURBAR, "--set", speed, "--duration", "0.5", "-o", str(path)]) == 0
    assert capfd.readouterr().out == f"wrote {path}\n"
    document, floats = gltf_of(path)
    names = [node["name"] for node in document["nodes"]]
    assert {"crank", "coupler", "rocker", "wheel", "pinion"} <= set(names)
    (clip,) = document["animations"]
    target = {"node": names.index("pinion"), "path": "rotation"}
    (channel,) = (channel for channel in clip["channels"] if channel["target"] == target)
    sampler = clip["samplers"][channel["sampler"]]
    times, quaternions = floats(sampler["input"])[:, 0], floats(sampler["output"])
    assert (times[0], times[-1]) == pytest.approx((0, 0.5))
    # glTF's Y is Blender's Z, and a viewer turns the short way between samples.
    angles = np.degrees(np.unwrap(2 * np.arctan2(quaternions[:, 1], quaternions[:, 3])))
    assert angles - angles[0] == pytest.approx(6 * rpm * times, abs=0.005)


def test_a_run_too_long_for_gltfs_samples_gets_a_warning(bpy):
    from molen_addon.scene.render.output import gltf_rate

    embodiment = embodiment_of(molen.load(FOURBAR, {"drivers.pinion.rpm": 1000}), duration=3600)
    with pytest.warns(molen.MolenWarning, match="250 degrees"):
        assert gltf_rate(embodiment, 24) == 24


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ([str(CASES / "locked_gears.toml")], 3, "locked_gears.toml"),
        ([str(CASES / "jam.toml")], 3, "jam.toml"),
        ([FOURBAR, "--set", "gears.wheel.teeth=x"], 2, "gears.wheel.teeth"),
        ([FOURBAR, "--fps", "0"], 2, "--fps"),
        ([FOURBAR, "--duration", "nan"], 2, "--duration"),
        ([FOURBAR, "--duration", "1e6"], 2, "shorter --duration"),
        ([FOURBAR, "--view", "inside"], 2, "front"),
    ],
)
def test_a_failure_leaves_the_old_file(tmp_path, capfd, arguments, status, said):
    path = tmp_path / "a.blend"
    path.write_text("precious")
    assert cli.main(["build", *arguments, "-o", str(path)]) == status
    assert said in capfd.readouterr().err
    assert [each.read_text() for each in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize("name", ["a.stl", "folder.blend", "file/a.blend"])
def test_a_place_that_cannot_be_written_is_refused(tmp_path, capfd, name):
    (tmp_path / "folder.blend").mkdir()
    (tmp_path / "file").touch()
    assert cli.main(["build", FOURBAR, "-o", str(tmp_path / name)]) == 2
    assert f"cannot write {tmp_path / name}" in capfd.readouterr().err


@pytest.mark.parametrize(("case", "status"), [("fourbar", 0), ("missing", 2), ("locked_gears", 3)])
def test_the_headless_script_returns_the_commands_status(tmp_path, case, status):
    arguments = ["--", "build", CASES / f"{case}.toml", "-o", "a.blend"]
    done = subprocess.run([sys.executable, HEADLESS, *arguments], cwd=tmp_path, check=False)
    assert done.returncode == status
    assert (tmp_path / "a.blend").exists() == (status == 0)
