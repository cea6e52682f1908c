"""Every export's file is read back."""

import json
import struct
from xml.etree import ElementTree

import numpy as np
import pytest

import molen_addon as molen

pytestmark = [pytest.mark.blender, pytest.mark.usefixtures("registered")]


def read_glb(path):
    """Its JSON, and each turning node's times and quaternions by name."""
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    header, blob = json.loads(data[20 : 20 + length]), data[28 + length :]

    def values(index, width):
        accessor = header["accessors"][index]
        start = header["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
        return np.frombuffer(blob, "<f4", width * accessor["count"], start).reshape(-1, width)

    (clip,) = header["animations"]
    turns = {}
    for channel in (each for each in clip["channels"] if each["target"]["path"] == "rotation"):
        sampler, node = clip["samplers"][channel["sampler"]], channel["target"]["node"]
        name = header["nodes"][node]["name"]
        turns[name] = values(sampler["input"], 1)[:, 0], values(sampler["output"], 4)
    return header, turns


def test_gltf_turns_a_fast_gear_the_right_way_and_leaves_the_scene_alone(bpy, tmp_path):
    from molen_addon.scene import live

    gears = {"big": {"teeth": 40}, "small": {"teeth": 20, "meshes": "big"}}
    root = live.create(bpy.context, {"gears": gears, "drivers": {"small": {"rpm": 1000}}})
    scene, root.molen_start_frame = bpy.context.scene, 101
    scene.frame_start, scene.frame_end = 101, 124
    bpy.ops.mesh.primitive_ico_sphere_add()
    bpy.ops.mesh.primitive_cube_add(size=0.01)
    bpy.ops.molen.attach(part="small", hide=True)
    assert bpy.ops.molen.export_gltf(filepath=str(tmp_path / "a")) == {"FINISHED"}
    assert (scene.render.fps, scene.frame_start, scene.frame_end) == (24, 101, 124)
    assert not bpy.data.filepath

    header, turns = read_glb(tmp_path / "a.glb")
    nodes = {node["name"]: node for node in header["nodes"]}
    assert "Icosphere" not in nodes
    assert "mesh" not in nodes["small"]
    assert "Cube" in [header["nodes"][child]["name"] for child in nodes["small"]["children"]]
    assert "TEXCOORD_0" in header["meshes"][nodes["big"]["mesh"]]["primitives"][0]["attributes"]
    for name, rpm in (("small", 1000), ("big", -500)):
        times, quaternions = turns[name]
        assert (times[0], times[-1]) == pytest.approx((0, 1))
        # A player turns the short way from each sample to the next. Blender's Z is glTF's Y.
        angles = np.unwrap(2 * np.arctan2(quaternions[:, 1], quaternions[:, 3], dtype=float))
        assert np.degrees(angles - angles[0]) == pytest.approx(6 * rpm * times, abs=0.01)


@pytest.mark.parametrize("suffix", ["csv", "npz", "json"])
def test_a_series_is_what_python_writes(bpy, tmp_path, suffix):
    bpy.ops.molen.example(example="fourbar")
    options = {"format": suffix.upper(), "duration": 0.1, "rate": 50}
    assert bpy.ops.molen.export_series(filepath=str(tmp_path / "a"), **options) == {"FINISHED"}
    result = molen.load("fourbar").simulate(0.1, 50)
    result.save(tmp_path / f"b.{suffix}")
    if suffix == "npz":
        assert (np.load(tmp_path / "a.npz")["C.x"] == result["C.x"]).all()
    else:
        assert (tmp_path / f"a.{suffix}").read_bytes() == (tmp_path / f"b.{suffix}").read_bytes()


def test_the_svg_is_what_python_draws(bpy, tmp_path):
    bpy.ops.molen.example(example="fourbar")
    bpy.ops.molen.export_svg(filepath=str(tmp_path / "a.svg"))
    molen.load("fourbar").simulate().save(tmp_path / "b.svg")
    assert (tmp_path / "a.svg").read_text() == (tmp_path / "b.svg").read_text()


def test_the_chart_shows_the_selection_or_else_what_is_driven(bpy, tmp_path):
    from molen_addon.scene import live

    def words(**options):
        bpy.ops.molen.export_chart(filepath=str(tmp_path / "a.svg"), **options)
        return set(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())

    bpy.ops.molen.example(example="fourbar")
    assert "crank.speed" in words()
    live.select(bpy.context, bpy.context.active_object, ["C", "rocker"])
    assert {"C.x", "rocker.accel"} <= words()
    assert {"B.vx", "C.x"} & words(columns="B.vx, B.vy") == {"B.vx"}
    with pytest.raises(RuntimeError, match="no column"):
        words(columns="B.vq")


def test_no_export_replaces_the_mechanisms_file_or_shows_an_older_state(bpy, tmp_path):
    from molen_addon.scene import live

    molen.load("fourbar").save(file := tmp_path / "mine.json")
    bpy.ops.molen.open(filepath=str(file))
    with pytest.raises(RuntimeError, match="own file"):
        bpy.ops.molen.export_series(filepath=str(file))
    live.edit(bpy.context.active_object, lambda doc: doc["links"]["coupler"].update(length=900))
    for export in (bpy.ops.molen.export_gltf, bpy.ops.molen.export_svg):
        with pytest.raises(RuntimeError, match="coupler"):
            export(filepath=str(tmp_path / "a"))
    assert list(tmp_path.iterdir()) == [file]


def users_scene(bpy):
    bpy.ops.object.camera_add(location=(5, 5, 5))
    bpy.context.scene.camera = bpy.context.active_object
    bpy.ops.object.light_add()
    bpy.context.scene.world = bpy.data.worlds.new("Mine")
    bpy.ops.molen.example(example="fourbar")
    return bpy.context.scene


def test_setting_up_keeps_the_users_own_and_replaces_only_its_own(bpy):
    from bpy_extras.object_utils import world_to_camera_view

    def census():
        kinds = ("objects", "cameras", "lights", "meshes", "materials", "worlds", "collections")
        return {kind: len(getattr(bpy.data, kind)) for kind in kinds}

    scene = users_scene(bpy)
    engine, mine = scene.render.engine, scene.camera
    bpy.ops.molen.set_up_render()
    first = census()
    bpy.ops.molen.set_up_render(view="TOP")
    assert census() == first
    assert (scene.render.engine, mine.location[:]) == (engine, (5, 5, 5))
    assert bpy.data.worlds["Mine"].use_fake_user
    assert "Point" in scene.objects
    for frame in range(1, 48, 6):
        scene.frame_set(frame)
        place = world_to_camera_view(
            scene, scene.camera, bpy.data.objects["C"].matrix_world.translation
        )
        assert 0 < place.x < 1
        assert 0 < place.y < 1

    flown = scene.camera
    flown.keyframe_insert("location")
    bpy.ops.ed.undo_push()
    bpy.ops.molen.set_up_render("EXEC_DEFAULT", True)
    assert len(bpy.data.cameras) == 3
    bpy.ops.ed.undo()
    assert len(bpy.data.cameras) == 2


def small_render(bpy):
    scene = users_scene(bpy)
    bpy.ops.molen.set_up_render(settings=True)
    scene.render.resolution_x, scene.render.resolution_y = 64, 48
    scene.cycles.samples, scene.cycles.use_denoising = 2, False
    return scene


def test_a_still_and_a_video(bpy, tmp_path):
    scene = small_render(bpy)
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.frame_start, scene.frame_end, output = 5, 7, scene.render.filepath
    bpy.ops.molen.render_still(filepath=str(tmp_path / "a#.png"))
    image = bpy.data.images.load(str(tmp_path / "a#.png"))
    assert (image.file_format, image.size[:]) == ("PNG", (64, 48))
    red, _, blue, _ = np.array(image.pixels).reshape(-1, 4).T
    assert (blue - red > 0.25).any()  # a blue link
    bpy.ops.molen.render_video(filepath=str(tmp_path / "a.mp4"))
    assert bpy.data.movieclips.load(str(tmp_path / "a.mp4")).frame_duration == 3
    assert (scene.render.filepath, scene.render.image_settings.file_format) == (output, "OPEN_EXR")
    scene.render.resolution_x = 65
    with pytest.raises(RuntimeError, match="even width"):
        bpy.ops.molen.render_video(filepath=str(tmp_path / "b.mp4"))


def test_a_video_reports_progress_and_can_be_cancelled(bpy, tmp_path, monkeypatch):
    from molen_addon.scene import live
    from molen_addon.scene.live import scheduler, tasks

    small_render(bpy).frame_end = 1000
    root = bpy.context.active_object
    bpy.ops.molen.rebuild()
    (tmp_path / "a.mp4").write_text("earlier")
    monkeypatch.setattr(scheduler, "uses_workers", True)
    bpy.ops.molen.render_video(filepath=str(tmp_path / "a.mp4"))
    job = tasks.job_of(root)
    while not (job.done or live.status_of(root).progress):
        job.wait(0.05)
    assert live.status_of(root).doing == "Writing a.mp4"
    assert not bpy.ops.molen.render_video.poll()
    bpy.ops.molen.cancel()
    job.wait()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.mp4", "earlier")]
    assert bpy.ops.molen.render_video.poll()
