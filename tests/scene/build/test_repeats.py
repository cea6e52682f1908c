"""Links and teeth travel round in Blender, and in glTF."""

import subprocess
import sys

import numpy as np
import pytest

import molen_addon as molen
from molen_addon import cli
from molen_addon.api.solving import embodiment_of
from tests.support.blender import built, vertices_of
from tests.support.chain_drives import drive

pytestmark = pytest.mark.blender

STEADY, ROCKING = {"rpm": -97}, {"motion": "sine", "amplitude": 300, "period": 1.3}


def loop(size="08B", driver=STEADY, **count):
    data = drive(size, (19, [5, 7]), (11, None, {"toward": 20}), **(count or {"links": 40}))
    return molen.Mechanism(**data, drivers={"p0": driver})


def expected(mechanism, time):
    """The vertices of the links or teeth, in metres and before the root stands them up."""
    embodiment = embodiment_of(mechanism)
    (piece,) = (each for each in embodiment.pieces if each.band)
    travel = embodiment.poses.belt_travel("loop").sample(np.array([time]))[0][0, 0]
    parts = [piece.band.copies(repeat, travel).vertices for repeat in piece.band.repeats]
    return (np.concatenate(parts) @ piece.rotation.T + piece.origin) / 1000


def upright(points):
    return points[:, [0, 2, 1]] * [1, -1, 1]


@pytest.mark.parametrize(
    "mechanism", [loop(), loop(driver=ROCKING), loop("HTD-5M", teeth=50)], ids=range(3)
)
def test_each_copy_follows_the_solver_for_an_hour_on_one_curve(bpy, mechanism):
    from molen_addon.scene.animation.fcurves import fcurves_of

    built(bpy, mechanism, duration=3600)
    item = bpy.data.objects["loop"]
    (curve,) = fcurves_of(item)
    assert len(curve.keyframe_points) < 500
    for frame in (1, 2, 40, 86_000):
        bpy.context.scene.frame_set(frame)
        wanted = upright(expected(mechanism, (frame - 1) / 24))
        assert np.abs(vertices_of(bpy, item)[-len(wanted) :] - wanted).max() < 3e-5


def test_a_saved_chain_runs_without_molen(bpy, tmp_path):
    built(bpy, loop())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    script = """if True:
        import bpy, numpy, sys
        bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
        bpy.context.scene.frame_set(9)
        item = bpy.data.objects["loop"].evaluated_get(bpy.context.evaluated_depsgraph_get())
        numpy.save("a.npy", [item.matrix_world @ each.co for each in item.data.vertices])
        assert "molen_addon" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.blend"], cwd=tmp_path, check=True)
    assert np.abs(np.load(tmp_path / "a.npy") - upright(expected(loop(), 1 / 3))).max() < 3e-5


def test_a_rebuild_follows_a_new_count_and_a_change_to_a_flat_belt(bpy):
    root = built(bpy, loop())
    built(bpy, loop(links=46), root)
    bpy.context.scene.frame_set(5)
    item = bpy.data.objects["loop"]
    assert np.abs(vertices_of(bpy, item) - upright(expected(loop(links=46), 4 / 24))).max() < 3e-5
    assert len(item.modifiers) == len(bpy.data.node_groups) == 1
    flat = drive(None, (None, None, {"diameter": 40}), (None, None, {"diameter": 20}))
    built(bpy, molen.Mechanism(**flat, drivers={"p0": STEADY}), root)
    assert not item.modifiers and "loop.marks" in bpy.data.objects
    built(bpy, loop(), root)
    assert item.modifiers and "loop.marks" not in bpy.data.objects


@pytest.mark.parametrize("mechanism", [loop(), loop("HTD-5M", teeth=40)], ids=["chain", "belt"])
def test_a_glb_plays_the_links_and_teeth(bpy, tmp_path, mechanism):
    mechanism.save(tmp_path / "a.toml")
    path = str(tmp_path / "a.glb")
    assert cli.main(["build", str(tmp_path / "a.toml"), "--duration", "0.25", "-o", path]) == 0
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.gltf(filepath=path)
    bpy.context.scene.frame_set(5)
    copies = [bpy.data.objects[f"loop.{number + 1}"] for number in range(40)]
    assert len({copy.data for copy in copies}) <= 2
    shown = np.concatenate([vertices_of(bpy, copy) for copy in copies])
    for point in upright(expected(mechanism, 5 / 24))[::37]:
        assert np.abs(shown - point).max(axis=1).min() < 3e-5


def test_an_export_leaves_the_scene_as_it_was_and_warns_of_a_run_too_long(bpy):
    from molen_addon.scene.render.unrolling import unrolled

    built(bpy, loop())
    scene, mesh = bpy.context.scene, bpy.data.objects["loop"].data
    kinds = bpy.data.objects, bpy.data.meshes, bpy.data.actions
    before = [len(kind) for kind in kinds]
    with unrolled(scene):
        assert len(bpy.data.objects) == before[0] + 40
    assert [len(kind) for kind in kinds] == before and bpy.data.objects["loop"].data == mesh
    scene.frame_end = 10_000
    with pytest.warns(molen.MolenWarning, match="6250 frames at most"), unrolled(scene):
        assert len(bpy.data.objects) == before[0]
