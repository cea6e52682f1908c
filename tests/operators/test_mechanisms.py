import json
from functools import partial

import numpy as np
import pytest

from tests.support.blender import vertices_of

pytestmark = [pytest.mark.blender, pytest.mark.usefixtures("registered")]

PAIR = """
[gears]
wheel = {{ teeth = 36, module = 2 }}
pinion = {{ teeth = {teeth}, meshes = "wheel" }}
[drivers]
wheel = {{ rpm = 30 }}
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "my pair.toml"
    path.write_text(PAIR.format(teeth=18))
    return path


def test_every_example_in_the_menu_builds(bpy):
    from molen_addon.operators.mechanisms import example_items

    items = example_items(None, None)
    assert "geared_fourbar" in [name for name, _, _ in items]
    for name, _, _ in items:
        bpy.data.batch_remove(bpy.data.objects)
        assert bpy.ops.molen.example(example=name) == {"FINISHED"}
        assert json.loads(bpy.context.active_object["molen"])["source"] == name


def test_a_second_mechanism_stands_beside_the_first(bpy, file):
    spans = []
    for add in (
        partial(bpy.ops.molen.open, filepath=str(file)),
        partial(bpy.ops.molen.example, example="fourbar"),
    ):
        add()
        parts = bpy.context.active_object.children_recursive
        spans.append(np.concatenate([vertices_of(bpy, part)[:, 0] for part in parts]))
    assert bpy.data.objects["wheel"].matrix_world.translation.x == 0
    assert 0 < spans[1].min() - spans[0].max() < 0.1


def test_opening_a_file_again_replaces_its_mechanism(bpy, file):
    bpy.ops.molen.open(filepath=str(file))
    names = bpy.data.objects.keys()
    file.write_text(PAIR.format(teeth=24))
    bpy.ops.molen.open(filepath=str(file))
    assert bpy.data.objects.keys() == names
    assert bpy.data.objects["pinion"].delta_location.x == pytest.approx(0.060)


def test_the_frame_range_follows_until_the_user_sets_one(bpy, file):
    scene = bpy.context.scene
    bpy.ops.molen.open(filepath=str(file))
    assert scene.frame_end == 48
    scene.render.fps = 30
    bpy.ops.molen.rebuild()
    assert scene.frame_end == 60
    scene.frame_end = 100
    bpy.ops.molen.rebuild()
    assert scene.frame_end == 100


def test_a_rebuild_bakes_at_the_scenes_frame_rate(bpy, file):
    bpy.ops.molen.open(filepath=str(file))
    scene, wheel = bpy.context.scene, bpy.data.objects["wheel"]
    start, scene.render.fps = wheel.delta_rotation_euler.z, 50
    bpy.ops.molen.rebuild()
    scene.frame_set(51)
    assert wheel.delta_rotation_euler.z - start == pytest.approx(3.14159265)


def test_a_bad_edit_shows_its_message_and_keeps_the_last_build(bpy, file):
    bpy.ops.molen.open(filepath=str(file))
    stored = bpy.context.active_object["molen"]
    file.write_text(PAIR.format(teeth=-3))
    with pytest.raises(RuntimeError, match=r"gears\.pinion\.teeth"):
        bpy.ops.molen.rebuild()
    assert "my pair.toml" in bpy.context.window_manager.molen_error
    assert bpy.context.active_object["molen"] == stored
    assert bpy.data.objects["pinion"].delta_location.x == pytest.approx(0.054)
    file.write_text(PAIR.format(teeth=24))
    bpy.ops.molen.rebuild()
    assert not bpy.context.window_manager.molen_error


def test_a_file_that_is_missing_builds_nothing(bpy, tmp_path):
    with pytest.raises(RuntimeError, match=r"nowhere\.toml"):
        bpy.ops.molen.open(filepath=str(tmp_path / "nowhere.toml"))
    assert not bpy.data.objects
    assert not bpy.data.collections


def test_a_rebuild_without_its_file_brings_back_a_deleted_part(bpy, file):
    bpy.ops.molen.open(filepath=str(file))
    file.unlink()
    bpy.data.objects.remove(bpy.data.objects["pinion"])
    bpy.ops.molen.rebuild()
    assert bpy.data.objects["pinion"].delta_location.x == pytest.approx(0.054)


@pytest.mark.parametrize(
    ("stored", "said"), [('{"version": 3}', "newer Molen"), ("{oops", "damaged"), (3, "damaged")]
)
def test_a_record_that_cannot_be_read_is_left_alone(bpy, file, stored, said):
    bpy.ops.molen.open(filepath=str(file))
    root = bpy.context.active_object
    root["molen"] = stored
    with pytest.raises(RuntimeError, match=said):
        bpy.ops.molen.rebuild()
    assert root["molen"] == stored


def test_there_is_nothing_to_rebuild_in_an_empty_scene(bpy):
    assert not bpy.ops.molen.rebuild.poll()


def test_the_sidebar_has_a_molen_tab(bpy):
    panel = bpy.types.MOLEN_PT_mechanism
    assert (panel.bl_region_type, panel.bl_category) == ("UI", "Molen")


@pytest.mark.parametrize("export", [False, True])
def test_cancel_stops_only_the_work_of_its_own_bar(bpy, monkeypatch, export):
    from molen_addon.scene import live
    from molen_addon.scene.live import scheduler

    bpy.ops.molen.example(example="fourbar")
    root, written = bpy.context.active_object, []
    monkeypatch.setattr(scheduler, "uses_workers", True)
    live.run(root, "Writing", lambda job: "file", lambda _, result, error: written.append(result))
    live.edit(root, lambda document: document["drivers"]["crank"].update(rpm=7))
    bpy.ops.molen.cancel(export=export)
    live.settle()
    assert (written, bool(live.status_of(root).stale)) == (
        ([], False) if export else (["file"], True)
    )
