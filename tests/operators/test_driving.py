import numpy as np
import pytest

import molen_addon as molen
from molen_addon.editing.motion_defaults import SECTIONS
from tests.support.driving import in_file, in_world, opened, undoable
from tests.support.motions import arm

pytestmark = pytest.mark.blender

PATH = [{"at": [120, 40], "seconds": 1}, {"at": [60, 110], "seconds": 0.5}]


@pytest.fixture
def live(bpy):
    molen.register()
    from molen_addon.scene import live

    yield live
    molen.unregister()


def bent(**target):
    mechanism = arm({}).set("joints.tip.at", [100, 80]).set("run.duration", 2)
    return (mechanism.target("tip", **target) if target else mechanism).to_dict()


@pytest.mark.parametrize("name", ["B", "C", "D"])
def test_a_joint_is_dragged_at_any_frame_under_any_root(bpy, live, name):
    root = opened(bpy, "fourbar")
    root().location, root().rotation_euler, root().scale = (1, 2, 3), (0.3, 1, -2), (4, 4, 4)
    live.set_options(root(), start_frame=5)
    before, at = live.document_of(root()), in_world(bpy, name, 21)
    others = {each: in_file(bpy, root(), each) for each in "ABCDP"}
    bpy.ops.ed.undo_push()
    to = at + np.array(root().matrix_world)[:3, :3] @ [0.004, -0.003, 0]
    undoable(bpy.ops.molen.drag, kind="JOINT", name=name, to=to)
    for each in "ABD" if name == "D" else "ABCDP":
        wanted = others[each] + np.multiply([4, -3], each == name)
        np.testing.assert_allclose(in_file(bpy, root(), each), wanted, atol=5e-3)
    bpy.ops.ed.undo()
    assert live.document_of(root()) == before
    np.testing.assert_allclose(in_world(bpy, name, 21), at, atol=1e-6)


def test_a_joint_of_an_unfinished_mechanism_is_dragged(bpy, live):
    root = opened(bpy, {"joints": {"A": {"at": [0, 0]}, "B": {"at": [30, 0]}}})
    to = in_world(bpy, "B") + np.array([0, 0.04, 0])
    bpy.ops.molen.drag(kind="JOINT", name="B", to=to)
    assert live.document_of(root())["joints"]["B"] == {"at": [30, 40]}
    with pytest.raises(RuntimeError, match="no such handle"):
        bpy.ops.molen.drag(kind="TARGET", name="B")


def test_a_target_and_a_waypoint_are_dragged(bpy, live):
    root = opened(bpy, bent(motion="waypoints", points=PATH))
    to = in_world(bpy, "tip", 25) + np.array([-0.02, 0.01, 0])
    bpy.ops.molen.drag(kind="WAYPOINT", name="tip", point=0, to=to)
    np.testing.assert_allclose(in_file(bpy, root(), "tip"), [100, 50], atol=5e-3)
    bpy.ops.molen.drag(kind="TARGET", name="tip", to=to + np.array([0.005, 0, 0]))
    points = live.document_of(root())["targets"]["tip"]["points"]
    np.testing.assert_allclose([p["at"] for p in points], [[105, 50], [65, 110]], atol=5e-3)


def test_drivers_are_added_changed_and_removed_a_step_each(bpy, live):
    root, states = opened(bpy, bent()), []

    def step(operator, **properties):
        states.append(live.document_of(root()))
        undoable(operator, **properties)
        assert live.document_of(root()) != states[-1]

    for name in ("upper", "elbow"):
        live.select(bpy.context, root(), [name])
        step(bpy.ops.molen.add_driver)
    np.testing.assert_allclose(in_file(bpy, root(), "elbow", 13), [0, 100], atol=5e-3)
    for motion in sorted(SECTIONS["drivers"].classes, reverse=True):
        step(bpy.ops.molen.driver_motion, name="upper", motion=motion)
        status = live.status_of(root())
        assert not status.error and not status.wanting, motion
    step(bpy.ops.molen.remove_drive, name="upper")
    assert "lacks a driver" in live.status_of(root()).wanting
    while states:
        bpy.ops.ed.undo()
        assert live.document_of(root()) == states.pop()


def test_a_target_is_added_and_takes_every_motion(bpy, live):
    from molen_addon.scene.ui.overlay.sight import sight_of

    root = opened(bpy, bent())
    undoable(bpy.ops.molen.add_target, name="tip")
    assert live.document_of(root())["targets"] == {"tip": {"at": [100, 80]}}
    bpy.ops.ed.undo()
    assert "targets" not in live.document_of(root())
    bpy.ops.molen.add_target(name="tip")
    for motion in SECTIONS["targets"].classes:
        bpy.ops.molen.target_motion(name="tip", motion=motion)
        at = in_file(bpy, root(), "tip", 20)
        now = sight_of(bpy.context.scene, root()).now
        assert now.steering["tip"].converged, motion
        np.testing.assert_allclose(at, now.targets["tip"][:2], atol=5e-3)


@pytest.mark.parametrize(
    ("operator", "name", "words"),
    [
        ("add_driver", "P", "no angle or travel"),
        ("add_driver", "crank", "already has a driver"),
        ("add_driver", "", "select a joint or a part"),
        ("add_target", "A", "a joint that can move"),
        ("remove_drive", "rocker", "no driver or target"),
        ("add_waypoint", "P", "no target that follows waypoints"),
        ("mark", "crank", "select a joint"),
    ],
)
def test_what_cannot_be_done_is_refused(bpy, live, operator, name, words):
    root = opened(bpy, "fourbar")
    with pytest.raises(RuntimeError, match=words):
        getattr(bpy.ops.molen, operator)(name=name)
    assert live.document_of(root()) == molen.load("fourbar").to_dict()


def test_the_waypoint_editor(bpy, live):
    root, scene = opened(bpy, bent(motion="waypoints", points=PATH)), bpy.context.scene

    def places():
        return [point["at"] for point in live.document_of(root())["targets"]["tip"]["points"]]

    scene.timeline_markers.new("mine", frame=7)
    root().location, root().rotation_euler.z = (1, 0, 0), np.pi / 2
    scene.cursor.location = (1 - 0.03, 0.09, 0.5)
    bpy.context.view_layer.update()
    bpy.ops.ed.undo_push()
    undoable(bpy.ops.molen.add_waypoint)
    assert places() == [[120, 40], [90, 30], [60, 110]]
    undoable(bpy.ops.molen.move_waypoint, step=1)
    assert places() == [[120, 40], [60, 110], [90, 30]]
    undoable(bpy.ops.molen.choose_waypoint, point=1)
    assert scene.frame_current == 37
    np.testing.assert_allclose(in_file(bpy, root(), "tip"), [60, 110], atol=5e-3)
    undoable(bpy.ops.molen.remove_waypoint)
    assert places() == [[120, 40], [90, 30]]
    assert [(each.name, each.frame) for each in scene.timeline_markers] == [("mine", 7)]
    for _ in range(4):
        bpy.ops.ed.undo()
    assert places() == [[120, 40], [60, 110]]
    bpy.ops.molen.remove_waypoint()
    with pytest.raises(RuntimeError, match="needs a waypoint"):
        bpy.ops.molen.remove_waypoint()


@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_a_path_is_saved_and_loaded(bpy, live, tmp_path, suffix):
    root, path = opened(bpy, bent(motion="waypoints", points=PATH)), tmp_path / f"path{suffix}"
    before = live.document_of(root())
    bpy.ops.molen.save_path(filepath=str(path))
    assert molen.load_path(path) == PATH
    molen.save_path(path, PATH[::-1])
    undoable(bpy.ops.molen.load_path, filepath=str(path))
    assert live.document_of(root())["targets"]["tip"]["points"] == PATH[::-1]
    bpy.ops.ed.undo()
    with pytest.raises(RuntimeError, match="gone"):
        bpy.ops.molen.load_path(filepath=str(tmp_path / "gone.csv"))
    assert live.document_of(root()) == before


def test_editing_a_path_from_a_file_leaves_the_file_alone(bpy, live, tmp_path):
    molen.save_path(path := tmp_path / "path.csv", PATH)
    root = opened(bpy, bent(motion="waypoints", file=str(path)))
    bpy.ops.molen.move_waypoint(step=1)
    assert live.document_of(root())["targets"]["tip"] == {
        "motion": "waypoints",
        "points": PATH[::-1],
    }
    assert molen.load_path(path) == PATH
