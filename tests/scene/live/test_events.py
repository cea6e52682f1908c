"""What users do to a .blend loses nothing and raises nothing."""

# ruff: noqa: F811 (fixtures are imported)
import os
import shutil

import pytest

import molen_addon as molen
from tests.support.editing import PAIR, deferred, either, studio  # noqa: F401

pytestmark = pytest.mark.blender


@pytest.fixture(autouse=True)
def _nothing_raised_in_a_callback(capfd):
    yield
    assert "Traceback" not in "".join(capfd.readouterr())


def reopen(s, path):
    s.bpy.ops.wm.save_as_mainfile(filepath=str(path))
    s.bpy.ops.wm.open_mainfile(filepath=str(path))


def handlers_of(bpy):
    lists = (getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers))
    handlers = (handler for each in lists if isinstance(each, list) for handler in each)
    return {each.__name__ for each in handlers if each.__module__.startswith("molen_addon")}


def only(s, *items):
    for item in s.bpy.context.scene.objects:
        item.select_set(item in items)
    s.bpy.context.view_layer.objects.active = items[0]


def test_undo_and_redo_though_each_result_came_after_its_step(either):
    either.create()
    either.push()
    for count in (24, -1, 30):
        either.teeth(count)
        either.push()
        either.live.settle()
    undo, redo = either.bpy.ops.ed.undo, either.bpy.ops.ed.redo
    for step, declared, shown in (
        *((undo, -1, 24), (undo, 24, 24), (undo, 18, 18)),
        *((redo, 24, 24), (redo, -1, 24), (redo, 30, 30)),
    ):
        step()
        assert either.live.document_of(either.root)["gears"]["pinion"]["teeth"] == declared
        assert either.shown_teeth() == shown
        assert bool(either.status().error) == (declared < 0)
        assert either.live.solved(either.root).document["gears"]["pinion"]["teeth"] == shown
    preferences = either.bpy.context.preferences
    assert not preferences.experimental.use_undo_legacy
    assert not preferences.view.show_developer_ui


def test_undo_in_the_middle_of_a_solve(deferred):
    deferred.create()
    deferred.push()
    deferred.teeth(24)
    deferred.push()
    deferred.live.scheduler.pump()
    deferred.bpy.ops.ed.undo()
    assert deferred.shown_teeth() == 18
    assert deferred.status() == deferred.live.Status()


def test_undo_back_to_an_opening_builds_it_beside_the_others(deferred):
    deferred.create()
    deferred.bpy.ops.molen.example(example="fourbar")
    deferred.push()
    deferred.live.settle()
    place = deferred.bpy.data.objects["Four-bar"].location.x
    deferred.push()
    deferred.bpy.ops.ed.undo()
    deferred.live.settle()
    assert deferred.bpy.data.objects["Four-bar"].location.x == pytest.approx(place)
    assert place > 0.07


def test_a_file_saved_in_the_middle_of_a_solve_catches_up(deferred, tmp_path):
    deferred.create()
    deferred.teeth(24)
    reopen(deferred, tmp_path / "a.blend")
    assert deferred.shown_teeth() == 24


def test_a_bad_edit_and_the_last_good_state_survive_saving(either, tmp_path):
    either.create()
    either.teeth(0)
    either.live.settle()
    reopen(either, tmp_path / "a.blend")
    assert "gears.pinion.teeth" in either.status().error
    assert either.live.solved(either.root).document == PAIR
    assert either.shown_teeth() == 18


def test_reopening_changes_nothing(either, tmp_path):
    either.create()
    reopen(either, tmp_path / "a.blend")
    stored, mesh = either.root["molen"], either.part("pinion").data.session_uid
    assert either.status() == either.live.Status()
    assert either.live.solved(either.root).report["mobility"] == 1
    assert (either.root["molen"], either.part("pinion").data.session_uid) == (stored, mesh)


def test_objects_may_be_renamed_even_during_a_solve(either):
    root = either.create()
    either.teeth(24)
    root.name, either.part("pinion").name = "Mine", "wheel"
    assert either.shown_teeth() == 24
    only(either, either.part("pinion"))
    assert either.live.selected(either.bpy.context) == (root, ["pinion"])
    assert root.name == "Mine"


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicated_mechanism_is_one_of_its_own(either, linked):
    root = either.create()
    only(either, root, *root.children_recursive)
    either.bpy.ops.object.duplicate(linked=linked)
    twin = either.bpy.context.active_object
    either.teeth(30, twin)
    assert (either.shown_teeth(twin), either.shown_teeth(root)) == (30, 18)
    either.teeth(12, root)
    assert (either.shown_teeth(twin), either.shown_teeth(root)) == (30, 12)
    assert len(twin.children_recursive) == len(root.children_recursive)


def test_a_root_duplicated_alone_can_be_built(either):
    root = either.create()
    only(either, root)
    either.bpy.ops.object.duplicate()
    twin = either.bpy.context.active_object
    assert "no object" in either.status(twin).stale
    either.bpy.ops.molen.rebuild()
    assert (either.shown_teeth(twin), either.shown_teeth(root)) == (18, 18)


def test_a_duplicated_part_is_the_users_whatever_its_name(either, tmp_path):
    either.create()
    only(either, either.part("pinion"))
    either.bpy.ops.object.duplicate()
    either.bpy.context.active_object.name = "a"
    reopen(either, tmp_path / "a.blend")
    either.teeth(30)
    assert either.shown_teeth() == 30
    assert either.part("pinion").name == "pinion"
    assert either.bpy.data.objects["a"].delta_location.x == pytest.approx(0.054)


def test_a_deleted_part_comes_back_and_takes_its_riders_again(either):
    root = either.create(molen.load("geared_fourbar").to_dict())
    names = sorted(either.bpy.data.objects.keys())
    only(either, either.part("crank"))
    either.bpy.ops.object.delete()
    either.teeth(20, root)
    either.live.settle()
    assert sorted(either.bpy.data.objects.keys()) == names
    assert either.part("wheel").parent == either.part("crank")


def test_a_root_may_be_deleted_during_a_solve(deferred):
    root = deferred.create()
    field = deferred.field("gears", "pinion", "teeth")
    deferred.teeth(24)
    deferred.live.scheduler.pump()
    deferred.bpy.data.objects.remove(root)
    deferred.live.settle()
    setattr(*field, 30)
    assert not deferred.live.scheduler.states
    assert deferred.bpy.data.objects["pinion"].delta_location.x == pytest.approx(0.054)


@pytest.mark.parametrize("link", [False, True])
def test_a_mechanism_goes_into_another_file(either, tmp_path, link):
    either.create()
    either.teeth(24)
    either.live.settle()
    either.bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "a.blend"))
    either.bpy.ops.wm.read_homefile(use_empty=True)
    own = either.create()
    bring = either.bpy.ops.wm.link if link else either.bpy.ops.wm.append
    bring(directory=f"{path}/Collection/", filename="Pair", instance_collections=False)
    (guest,) = (each for each in either.storage.roots_in(either.bpy.context.scene) if each != own)
    assert either.status(guest) == either.live.Status()
    either.teeth(30, guest)
    assert (either.shown_teeth(guest), either.shown_teeth(own)) == (24 if link else 30, 18)
    assert ("linked" in either.bpy.context.window_manager.molen_error) == link


def test_disabling_leaves_nothing_behind_and_keeps_the_edit(deferred):
    deferred.create()
    deferred.teeth(24)
    deferred.live.scheduler.pump()
    molen.unregister()
    assert not deferred.bpy.app.timers.is_registered(deferred.live.scheduler.pump)
    assert not handlers_of(deferred.bpy)
    molen.register()
    assert not deferred.status().stale
    assert deferred.shown_teeth() == 24


def test_undo_after_disabling(deferred):
    deferred.create()
    deferred.push()
    deferred.teeth(24)
    deferred.push()
    deferred.live.settle()
    molen.unregister()
    deferred.bpy.ops.ed.undo()
    assert deferred.shown_teeth() == 18
    assert not deferred.bpy.context.preferences.experimental.use_undo_legacy


@pytest.fixture
def project(studio, tmp_path):
    """A .blend beside a folder with its mechanism's file and that file's waypoints."""
    (parts := tmp_path / "old" / "parts").mkdir(parents=True)
    mechanism = molen.load("arm_waypoints")
    molen.save_path(parts / "path.csv", mechanism.to_dict()["targets"]["tip"]["points"][:2])
    mechanism.set("targets.tip", {"motion": "waypoints", "file": str(parts / "path.csv")})
    mechanism.save(parts / "arm.toml")
    studio.bpy.ops.molen.open(filepath=str(parts / "arm.toml"))
    studio.bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "old" / "a.blend"))
    return tmp_path / "old"


def test_files_that_move_with_the_blend_are_found(studio, project):
    shutil.copytree(project, new := project.with_name("new"))
    studio.bpy.ops.wm.open_mainfile(filepath=str(new / "a.blend"))
    record = studio.storage.record_of(studio.root)
    assert record.source == str(new / "parts" / "arm.toml")
    assert record.mechanism["targets"]["tip"]["file"] == str(new / "parts" / "path.csv")
    assert not studio.status().stale


def test_a_blend_that_travels_alone_has_its_waypoints(studio, project):
    duration = studio.storage.record_of(studio.root).duration
    (project / "a.blend").rename(alone := project.with_name("a.blend"))
    shutil.rmtree(project)
    studio.bpy.ops.wm.open_mainfile(filepath=str(alone))
    studio.bpy.ops.molen.rebuild()
    status = studio.status()
    assert not status.error
    assert any("path.csv is gone" in warning for warning in status.warnings)
    assert studio.live.solved(studio.root).embodiment.poses.duration == duration


def test_a_changed_waypoint_file_makes_the_bake_stale(studio, project):
    molen.save_path(project / "parts" / "path.csv", [{"at": [100, 100], "seconds": 2.5}])
    assert "path.csv has changed" in studio.status().stale
    studio.bpy.ops.molen.rebuild()
    assert not studio.status().stale


def test_undo_to_a_new_frame_rate_bakes_for_it(deferred):
    deferred.create()
    deferred.bpy.context.view_layer.update()
    deferred.push()
    deferred.bpy.context.scene.render.fps = 60
    deferred.bpy.context.view_layer.update()
    deferred.push()
    deferred.live.settle()
    deferred.push()
    deferred.bpy.ops.ed.undo()
    assert not deferred.status().stale
    assert deferred.shown_teeth() == 18


def test_a_deleted_root_that_something_points_to_is_not_built(deferred):
    root = deferred.create()
    deferred.bpy.context.scene["remembered"] = root
    deferred.live.edit(root, lambda d: d["gears"].update(more={"teeth": 20, "meshes": "pinion"}))
    only(deferred, root)
    deferred.bpy.ops.object.delete()
    deferred.live.settle()
    assert "more" not in deferred.bpy.data.meshes


def test_an_export_uses_the_copy_of_a_waypoint_file_that_is_gone(studio, project):
    (project / "parts" / "path.csv").unlink()
    studio.bpy.ops.molen.export_series(filepath=str(project / "run.csv"), duration=1, rate=10)
    assert len((project / "run.csv").read_text().splitlines()) > 10


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no pipes")
def test_a_pipe_for_a_waypoint_file_is_not_waited_for(studio, project):
    os.mkfifo(project / "pipe.csv")
    studio.type(("targets", "tip", "file"), str(project / "pipe.csv"))
    assert "is not a file" in studio.status().error
