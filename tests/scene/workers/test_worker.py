"""Long work runs in worker processes, and Blender's own Python has no second thread."""

# ruff: noqa: F811 (fixtures are imported)
import os
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import molen_addon as molen
from tests.support.editing import cold, deferred  # noqa: F401

pytestmark = pytest.mark.blender


@pytest.fixture(autouse=True)
def _no_thread_starts(monkeypatch):
    started = []
    monkeypatch.setattr(threading.Thread, "start", lambda thread: started.append(thread))
    yield
    assert not started


def workers(s):
    return [each.process for each in s.pool._workers]


def under_way(job):
    while not (job.progress or job.done):
        job.wait(0.02)
    assert not job.done


def endless(s):
    """A target that is followed for far longer than any test waits."""
    document = molen.load("arm_waypoints").to_dict() | {"run": {"duration": 40_000}}
    orbit = {"motion": "orbit", "center": [120, 60], "radius": 30, "period": 1}
    document["targets"] = {"tip": orbit}
    root = s.live.create(s.bpy.context, document, look=False)
    s.live.scheduler.pump()
    return root, s.live.scheduler.state_of(root).job


def test_an_edit_returns_before_the_objects_change(deferred):
    root = deferred.create()
    deferred.teeth(24)
    assert deferred.live.status_of(root).busy
    assert deferred.part("pinion").delta_location.x == pytest.approx(0.054)
    assert deferred.shown_teeth() == 24


def test_the_pose_comes_first_and_is_where_the_bake_puts_it(deferred):
    root = deferred.create()
    deferred.bpy.context.scene.frame_set(10)
    deferred.teeth(24)
    deferred.pose()
    pinion = deferred.part("pinion")
    deferred.bpy.context.view_layer.update()
    posed = pinion.matrix_world.copy()
    assert max(vertex.co.xy.length for vertex in pinion.data.vertices) == pytest.approx(0.026)
    assert deferred.live.status_of(root).busy
    deferred.live.settle()
    deferred.bpy.context.scene.frame_set(10)
    assert [x for row in posed for x in row] == pytest.approx(
        [x for row in pinion.matrix_world for x in row], abs=1e-5
    )


def test_a_bad_edit_after_a_pose_still_gets_that_pose_baked(deferred):
    deferred.create()
    deferred.teeth(24)
    deferred.pose()
    deferred.teeth(0)
    assert deferred.shown_teeth() == 24
    assert deferred.status().error


def test_of_many_quick_edits_the_last_wins(deferred):
    root = deferred.create()
    for count in (*range(19, 40), 18):
        deferred.teeth(count)
        deferred.live.scheduler.pump()
    assert deferred.shown_teeth() == 18
    assert deferred.live.status_of(root) == deferred.live.Status()


def test_a_newer_edit_replaces_a_long_solve(deferred):
    root, job = endless(deferred)
    deferred.type(("run", "duration"), 1)
    deferred.live.settle()
    job.wait()
    assert not job.results
    assert deferred.storage.record_of(root).duration == 1


def test_a_long_solve_shows_progress_and_can_be_cancelled(cold):
    root, job = endless(cold)
    under_way(job)
    status = cold.live.status_of(root)
    assert status.busy and status.doing and 0 < status.progress < 1
    (worker,) = workers(cold)
    cold.bpy.ops.molen.cancel()
    job.wait()
    assert workers(cold) == [worker]
    status = cold.status()
    assert (status.busy, status.stale) == (False, "the last change has not been built")
    assert not root.children


def test_a_new_frame_rate_is_baked_by_itself(deferred):
    deferred.create()
    deferred.bpy.context.view_layer.update()
    deferred.bpy.context.scene.render.fps = 60
    deferred.bpy.context.view_layer.update()
    assert not deferred.status().stale
    assert deferred.shown_teeth() == 18


def test_a_part_in_edit_mode_is_not_replaced(deferred):
    root = deferred.create()
    deferred.live.select(deferred.bpy.context, root, ["pinion"])
    deferred.bpy.ops.object.mode_set(mode="EDIT")
    deferred.teeth(24)
    assert deferred.status().busy
    assert deferred.part("pinion").delta_location.x == pytest.approx(0.054)
    deferred.bpy.ops.object.mode_set(mode="OBJECT")
    assert deferred.shown_teeth() == 24


def test_other_work_runs_in_a_worker_that_stays_warm(cold):
    root, seen = cold.create(), []

    def failing(job):
        raise molen.InputError("no room")

    for work in (lambda job: os.getpid(), failing, lambda job: os.getpid()):
        cold.live.run(root, "Working", work, lambda root, *outcome: seen.append(outcome))
        cold.live.settle()
    assert seen == [(seen[0][0], ""), (None, "no room"), (seen[0][0], "")]
    assert seen[0][0] != os.getpid()


def test_an_edit_that_is_posed_but_cannot_be_baked_is_taken_back(cold):
    from molen_addon.scene.animation import channels

    root = cold.create()
    cold.pool.RemoteJob(
        lambda job: [setattr(channels, "MOST_KEYS", 3)], "Lowering the limit", "edit", ()
    ).wait()

    def rocking(document):
        document["gears"]["pinion"]["teeth"] = 24
        document["gears"]["third"] = {"teeth": 20, "meshes": "pinion"}
        document["drivers"] = {"wheel": {"motion": "sine", "amplitude": 90, "period": 1}}

    cold.live.edit(root, rocking)
    cold.pose()
    assert "moves too much" in cold.status().error
    assert cold.shown_teeth() == 18
    assert "third" not in cold.storage.made_under(root)


def test_blender_solves_nothing_while_it_builds(deferred, monkeypatch):
    from molen_addon.solver.autodiff.backends import Backend

    monkeypatch.setattr(Backend, "fill", None)
    deferred.create(molen.load("fourbar").to_dict())
    assert deferred.part("P.trace")


@pytest.mark.parametrize("backend", ["native", "numpy"])
@pytest.mark.parametrize("example", ["geneva", "bicycle", "universal_joint", "waving_arm", "cam"])
def test_a_film_arrives_whole(bpy, example, backend):
    import io

    from molen_addon.editing.drafts import draft_of
    from molen_addon.scene.workers import transfer
    from molen_addon.solver.autodiff.backends import choose_backend

    embodiment = draft_of(molen.load(example).to_dict(), choose_backend(backend)).embodiment()
    transfer.dump(embodiment, file := io.BytesIO())
    copy, times = transfer.load(io.BytesIO(file.getvalue())), np.linspace(0, 3, 7)
    for piece, twin in zip(embodiment.pieces, copy.pieces, strict=True):
        assert np.array_equal(piece.solid().vertices, twin.solid().vertices)
        assert np.array_equal(*(s.poses.matrices(piece.body, times) for s in (embodiment, copy)))


def test_a_quick_edit_is_built_before_its_step_is_made(deferred, monkeypatch):
    deferred.create()
    monkeypatch.setattr(deferred.live.scheduler, "QUICK", 60)
    monkeypatch.setattr(deferred.live.scheduler, "_DRAG", 0)
    deferred.teeth(24)
    assert deferred.live.status_of(deferred.root) == deferred.live.Status()
    assert deferred.part("pinion").matrix_basis.translation.x == pytest.approx(0.06)


def test_a_quick_pose_is_in_its_step_though_the_bake_is_slow(deferred, monkeypatch):
    scheduler = deferred.live.scheduler
    deferred.create()
    deferred.push()
    monkeypatch.setattr(scheduler, "QUICK", 60)
    monkeypatch.setattr(scheduler, "_DRAG", 0)
    scheduler.state_of(deferred.root).took = 120
    deferred.teeth(24)
    assert deferred.part("pinion").delta_location.x == pytest.approx(0.06)
    assert scheduler.state_of(deferred.root).took_to_pose > 0
    deferred.push()
    assert deferred.shown_teeth() == 24
    deferred.bpy.ops.ed.undo()
    assert deferred.shown_teeth() == 18
    deferred.bpy.ops.ed.redo()
    assert deferred.shown_teeth() == 24


def test_an_edit_waits_for_nothing_that_was_slow(deferred, monkeypatch):
    state = deferred.live.scheduler.state_of(deferred.create())
    monkeypatch.setattr(deferred.live.scheduler, "QUICK", 60)
    monkeypatch.setattr(deferred.live.scheduler, "_DRAG", 0)
    state.took = state.took_to_pose = 120
    deferred.teeth(24)
    assert deferred.part("pinion").delta_location.x == pytest.approx(0.054)


def test_arrays_pass_between_processes_unchanged(bpy):
    import io

    from molen_addon.scene.workers import transfer

    grid = np.arange(6.0).reshape(2, 3)
    arrays = [grid, grid.T, grid[:, 1], grid[:0], np.array(2.5), grid > 2, grid * 1j]
    arrays += [grid.astype(kind) for kind in ("f4", "i4", "i8", "u1", ">f8", object)]
    arrays += [np.frombuffer(grid.tobytes())]  # read-only
    transfer.dump((arrays, grid[0, 1], grid), file := io.BytesIO())
    copies, number, again = transfer.load(io.BytesIO(file.getvalue()))
    assert (type(number), number) == (np.float64, 1)
    assert again is copies[0]
    for array, copy in zip(arrays, copies, strict=True):
        assert np.array_equal(array, copy)
        assert (copy.dtype.name, copy.flags.writeable) == (array.dtype.name, array.flags.writeable)


def test_a_long_solve_does_not_hold_up_another_mechanism(deferred):
    root = deferred.create()
    _, job = endless(deferred)
    deferred.teeth(24, root)
    while deferred.live.status_of(root).busy:
        deferred.live.scheduler.pump()
        time.sleep(0.01)
    assert not job.done
    assert deferred.part("pinion", root).matrix_basis.translation.x == pytest.approx(0.06)


def test_a_series_export_stops_while_it_is_still_solving(cold, tmp_path):
    root, _ = endless(cold)
    cold.bpy.ops.molen.cancel()
    cold.bpy.ops.molen.export_series(filepath=str(tmp_path / "a.csv"))
    job = cold.live.tasks.job_of(root)
    under_way(job)
    before = workers(cold)
    cold.bpy.ops.molen.cancel()
    job.wait()
    assert workers(cold) == before  # it stopped by itself, before it would have been killed
    assert not list(tmp_path.iterdir())


def test_work_that_ignores_its_cancellation_is_killed(cold, monkeypatch):
    monkeypatch.setattr(cold.pool, "_STUBBORN", 0.1)
    root = cold.create()
    cold.live.run(root, "Asleep", lambda job: (job.step("", 0.5), time.sleep(600)), print)
    under_way(job := cold.live.tasks.job_of(root))
    process = workers(cold)[-1]
    cold.live.cancel(root)
    job.wait()
    assert process.poll() is not None


@pytest.mark.parametrize("busy", [False, True])
def test_a_worker_that_dies_is_reported_and_replaced(cold, busy):
    from molen_addon.scene.data.window import is_refusal

    cold.create()
    (first,) = workers(cold)
    if busy:
        cold.type(("drivers", "wheel", "rpm"), 30)
        cold.teeth(24)
        cold.live.scheduler.pump()
    first.kill()
    first.wait()
    cold.teeth(24)
    assert cold.shown_teeth() == 24
    assert "worker process stopped" in cold.bpy.context.window_manager.molen_error
    assert not is_refusal(cold.bpy.context.window_manager.molen_error)
    assert first not in workers(cold) != []


def test_work_that_kills_its_worker_twice_fails(cold):
    root, seen = cold.create(), []
    cold.live.run(root, "Dying", lambda job: os._exit(7), lambda *told: seen.append(told[2]))
    cold.live.settle()
    assert "stopped on this (exit status 7)" in seen[0]


@pytest.mark.parametrize("command", [["no-such-program"], [sys.executable, "-c", "exit(3)"]])
def test_with_no_worker_blender_does_the_work(cold, monkeypatch, command):
    monkeypatch.setattr(cold.pool, "command_for", lambda *_: command)
    cold.create()
    assert cold.shown_teeth() == 18
    assert "did not start" in cold.bpy.context.window_manager.molen_error


def test_disabling_ends_the_workers_and_removes_their_files(cold):
    under_way(endless(cold)[1])
    (worker,) = cold.pool._workers
    molen.unregister()
    assert worker.process.poll() is not None
    assert not worker._folder.exists()


_KILLED = """
import os, sys, time, bpy, molen_addon
from molen_addon.scene.workers import pool
def asleep(job):
    job.step("Asleep", 0.5)
    yield time.sleep(int(sys.argv[1]))
job = pool.RemoteJob(asleep, "", "edit", ())
while not (job.progress or job.done):
    job.wait(0.02)
print("worker", pool._workers[0].process.pid, pool._workers[0]._folder, flush=True)
time.sleep(600)
"""


@pytest.mark.parametrize("seconds", [0, 600], ids=["idle", "busy"])
def test_a_worker_ends_when_blender_is_killed(seconds):
    command = [sys.executable, "-c", _KILLED, str(seconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as blender:
        line = next(each for each in blender.stdout if each.startswith("worker"))
        blender.kill()
    _, pid, folder = line.strip().split(" ", 2)

    def runs():
        found = subprocess.run(["ps", "-o", "stat=", pid], capture_output=True, check=False)
        return found.stdout.strip()[:1] not in (b"", b"Z")

    end = time.monotonic() + 30
    while runs() and time.monotonic() < end:
        time.sleep(0.1)
    assert not runs()
    assert not Path(folder).exists()


@pytest.mark.parametrize("holds", ["numbers", "blender", "a lock"])
def test_a_constraint_of_the_users_own(deferred, monkeypatch, holds):
    """One that cannot go to a worker, or that reads Blender's data, is solved in Blender."""
    from molen_addon.model.design import CONSTRAINTS

    monkeypatch.setattr(CONSTRAINTS, "classes", dict(CONSTRAINTS.classes))
    deferred.bpy.context.scene["height"], solved_in = 40.0, []
    source = {"numbers": 40.0, "blender": deferred.bpy, "a lock": threading.Lock()}[holds]

    @dataclass(frozen=True)
    class Level(molen.Constraint, kind="level"):
        joint: str

        def residual(self, pose):
            solved_in.append(os.getpid())
            height = source.context.scene["height"] if holds == "blender" else 40.0
            return [pose.position(self.joint)[1] - height]

    mechanism = (
        molen.Mechanism()
        .joint("A", [0, 0], ground=True)
        .joint("B", [20, 0])
        .joint("C", [110, 45])
        .link("crank", ["A", "B"])
        .link("rod", ["B", "C"], length=100)
        .constraint("guide", Level("C"))
        .driver("crank", rpm=60)
    )
    root = deferred.create(mechanism.to_dict())
    assert not deferred.status().error
    deferred.bpy.context.scene.frame_set(7)
    place = root.matrix_world.inverted() @ deferred.part("C").matrix_world.translation
    assert place.xy[:] == pytest.approx([(100**2 - 20**2) ** 0.5 / 1000, 0.04], abs=1e-4)
    assert bool(solved_in) == (holds != "numbers")
    assert CONSTRAINTS.classes["level"] is Level


@pytest.mark.parametrize("measure", ["C.x.max", lambda result: result["C.x"].max()])
def test_a_script_in_blender_sweeps_and_saves_with_no_thread(
    registered, monkeypatch, tmp_path, measure
):
    from molen_addon.analysis.sweep import running

    mechanism, vary = molen.load("fourbar"), {"links.crank.length": np.linspace(15, 20, 9)}
    alone = molen.sweep(mechanism, vary, {"x": measure})
    for name in ("WORTH_THREADS", "WORTH_PROCESSES"):
        monkeypatch.setattr(running, name, 0)
    monkeypatch.setattr(running, "_TASK", 0)
    monkeypatch.setattr(running, "core_count", lambda: 2)
    shared = molen.sweep(mechanism, vary, {"x": measure})
    assert np.isfinite(alone["x"]).all()
    assert np.array_equal(shared["x"], alone["x"])
    mechanism.simulate(20, 1000).save(tmp_path / "a.csv")
