import math

import numpy as np
import pytest

import molen_addon as molen
from tests.support.driving import empty, heading, in_world, keyed, opened, undoable
from tests.support.motions import arm

pytestmark = pytest.mark.blender


@pytest.fixture
def live(bpy):
    molen.register()
    from molen_addon.scene import live

    yield live
    molen.unregister()


@pytest.fixture
def root(bpy, live):
    """An arm whose shoulder follows a new control, from 0 degrees on frame 1 to 90 on frame 25."""
    root = opened(bpy, arm({"upper": {"rpm": 10}, "elbow": {"rpm": 0}}).to_dict())
    undoable(bpy.ops.molen.follow, name="upper")
    keyed(bpy.context.active_object, "rotation_euler", 2, {1: 0, 25: math.pi / 2})
    bpy.context.view_layer.update()
    bpy.ops.ed.undo_push()
    return root


def test_a_driver_follows_keyframes_and_then_solves_without_blender(bpy, live, root, tmp_path):
    for frame in (1, 7, 19, 25, 60):
        found = heading(bpy, root(), frame)
        wanted = math.degrees(bpy.data.objects["upper control"].rotation_euler.z)
        assert found == pytest.approx(wanted, abs=0.005)
    live.solved(root()).mechanism.save(tmp_path / "arm.toml")
    result = molen.load(tmp_path / "arm.toml").simulate(0.99, 100)
    t = result["time"]  # Blender's default ease is this cubic
    np.testing.assert_allclose(result["upper.angle"], 90 * t * t * (3 - 2 * t), atol=0.005)
    np.testing.assert_allclose(result["upper.accel"], 540 * (1 - 2 * t), atol=5)


def test_changed_keys_are_followed_through_renaming_undo_and_reopening(bpy, live, root, tmp_path):
    from molen_addon.scene.animation.fcurves import fcurves_of

    def set_last_key(degrees):
        fcurves_of(bpy.data.objects["handle"])[0].keyframe_points[1].co_ui.y = math.radians(degrees)
        bpy.context.view_layer.update()

    bpy.data.objects["upper control"].name = "handle"
    live.rename(root(), "upper", "boom")
    set_last_key(40)
    assert heading(bpy, root(), 25) == pytest.approx(40, abs=0.005)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert heading(bpy, root(), 25) == pytest.approx(90, abs=0.005)
    bpy.ops.ed.redo()
    molen.unregister()
    set_last_key(-30)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "arm.blend"))
    molen.register()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "arm.blend"))
    assert heading(bpy, root(), 25) == pytest.approx(-30, abs=0.005)


def test_keys_stay_on_their_frames_and_lengthen_the_run(bpy, live, root):
    bpy.context.scene.render.fps = 30
    live.set_options(root(), start_frame=13)
    keyed(bpy.data.objects["upper control"], "rotation_euler", 2, {40: 1, 400: -1})
    for frame, degrees in ((25, 90), (400, -math.degrees(1))):
        bpy.context.view_layer.update()
        assert heading(bpy, root(), frame) == pytest.approx(degrees, abs=0.005)


def test_a_deleted_or_released_object_leaves_its_keys(bpy, live, root):
    from molen_addon.scene.live import following

    before = live.document_of(root())
    undoable(bpy.ops.molen.unfollow, name="upper")
    keyed(bpy.data.objects["upper control"], "rotation_euler", 2, {25: 0.1})
    bpy.context.view_layer.update()
    assert live.document_of(root()) == before
    bpy.ops.ed.undo()
    assert not following.fault_of(root(), following.link_of(root(), "upper"))
    bpy.data.objects.remove(bpy.data.objects["upper control"])
    bpy.context.view_layer.update()
    assert "is gone" in following.fault_of(root(), following.link_of(root(), "upper"))
    assert live.document_of(root()) == before


def test_any_number_can_lead_and_bad_ones_are_refused(bpy, live, root):
    leader = empty(bpy)
    leader["throttle"] = 0.0
    keyed(leader, '["throttle"]', -1, {1: 0.0, 11: 35.0})
    follow = {"name": "upper", "item": "leader", "channel": "OTHER"}
    bpy.ops.molen.follow(**follow, data_path='["throttle"]')
    assert heading(bpy, root(), 11) == pytest.approx(35, abs=0.005)
    before = live.document_of(root())
    for changes, words in (
        ({"data_path": "nothing"}, "has no property"),
        ({"data_path": "location"}, "not one number"),
        ({"data_path": "location[0]", "item": "fore"}, "moves with this mechanism"),
        ({"data_path": "location[0]", "item": "nobody"}, "no object"),
    ):
        with pytest.raises(RuntimeError, match=words):
            bpy.ops.molen.follow(**follow | changes)
    assert live.document_of(root()) == before


@pytest.mark.parametrize("carried", [False, True])
def test_a_target_follows_an_object_wherever_the_root_stands(bpy, live, carried):
    root = opened(bpy, arm({}).set("run.duration", 1).target("tip", at=[100, 80]).to_dict())
    leader, scene = empty(bpy), bpy.context.scene
    leader.location.y = 0.06
    if carried:  # by a parent, so that its own F-curves do not tell
        leader.parent = empty(bpy, "carrier")
    keyed(leader.parent or leader, "location", 0, {1: 0.13, 20: 0.05})
    scene.frame_set(9)
    bpy.ops.molen.follow(name="tip", item="leader")
    root().location.y, root().rotation_euler.z = -0.02, 0.3
    keyed(leader.parent or leader, "location", 0, {20: 0.08})
    bpy.context.view_layer.update()
    assert scene.frame_current == 9 and len(bpy.data.scenes) == 1
    for frame in (1, 9, 20):
        found = in_world(bpy, "tip", frame)[:2]
        np.testing.assert_allclose(found, in_world(bpy, "leader")[:2], atol=5e-6)
