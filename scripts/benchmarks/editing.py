"""A tooth count changed in the sidebar, beside building the same mechanism afresh.

The edit takes the path that a user's does: the field's property, the stored declaration, the
worker process, and the timer's function, which is called here since `bpy` has no event loop. Every
count is new, so the two wheels that it changes are shaped and meshed each time. CPU time is that
of Blender and the worker together. Afresh, the worker is running but has kept nothing from before,
and collisions are not looked for.
"""

from __future__ import annotations

import functools
import gc
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import cloudpickle

import molen_addon as molen

from .timing import Study

GOAL, FRAME = 10, 1 / 30
PATH = "gears", "stone_nut", "teeth"
COUNTS = (24, 26, 23, 27, 22, 28, 21, 29, 20)  # round the example's 25
GEOMETRY = "molen_addon.geometry", "molen_addon.embodiment", "molen_addon.solver.assembly.gearing"


_POSED = "molen_posed"  # in the worker, `time` holds its CPU time at the last pose under this name


def _in_worker(function: Callable[[], Any]) -> Any:
    from molen_addon.scene.workers import pool

    job = pool.RemoteJob(lambda _: iter([function()]), "", "edit", ())
    job.wait()
    return job.results.pop()


def _time_poses() -> None:
    """The worker bakes on while Blender shows the pose, which must not count toward the pose."""
    from molen_addon.scene.workers import work, worker

    deliver = worker._ServedJob.deliver

    def timed(job: Any, result: object) -> None:
        deliver(job, result)
        if isinstance(result, work.Posed):
            setattr(time, _POSED, time.process_time())

    worker._ServedJob.deliver = timed  # type: ignore[assignment]


def _timed(work: Callable[[], object]) -> tuple[float, float]:
    cpu, wall = time.process_time(), time.perf_counter()
    work()
    return time.process_time() - cpu, time.perf_counter() - wall


def _forget() -> None:
    from molen_addon.scene.build import meshes
    from molen_addon.scene.build.solid_cache import forget_solids

    forget_solids()
    meshes.forget_surfaces()
    cached = type(functools.cache(abs))
    for each in gc.get_objects():
        if type(each) is cached and each.__module__.startswith(GEOMETRY):
            each.cache_clear()


def _check(bpy: Any, teeth: int) -> None:
    """The nut stands at the sum of the pitch radii, and its mesh is as large as its staves ask."""
    bpy.context.view_layer.update()
    nut, wheel = bpy.data.objects["stone_nut"], bpy.data.objects["great_spur_wheel"]
    apart = (nut.matrix_world.translation - wheel.matrix_world.translation).xy.length
    assert abs(apart - 0.06 * (90 + teeth) / 2) < 1e-5
    assert abs(max(v.co.xy.length for v in nut.data.vertices) - 0.06 * (teeth / 2 + 1.4)) < 1e-5


def run() -> bool:
    import bpy

    from molen_addon.scene import live
    from molen_addon.scene.data import storage
    from molen_addon.scene.live import scheduler
    from molen_addon.scene.ui import fields

    def until(finished: Callable[[], bool]) -> None:
        while (pause := scheduler.pump()) and not finished():
            time.sleep(pause)

    def baked() -> None:
        until(lambda: not scheduler.awaited())

    def create() -> None:
        live.create(bpy.context, molen.load("windmill").to_dict(), look=False)
        baked()

    def pose(teeth: int) -> None:
        field, name = fields.field_at(bpy.context, root, PATH)
        setattr(field, name, teeth)
        bpy.ops.ed.undo_push()
        if storage.record_of(root).shown is not None:  # the edit did not wait for its pose
            until(lambda: storage.record_of(root).shown is None)

    cloudpickle.register_pickle_by_value(sys.modules[__name__])  # a worker cannot import it
    molen.register()
    scheduler.uses_workers = True
    rows: dict[str, list[tuple[float, float]]] = {"afresh": [], "posed": [], "baked": []}
    try:
        _in_worker(_time_poses)
        for teeth in COUNTS:
            bpy.ops.wm.read_homefile(use_empty=True)
            bpy.ops.ed.undo_push()
            _in_worker(_forget)
            gc.collect()
            start = _in_worker(time.process_time)
            cpu, wall = _timed(create)
            rows["afresh"].append((cpu + _in_worker(time.process_time) - start, wall))
            bpy.ops.ed.undo_push()
            root = bpy.data.objects["Windmill"]
            _check(bpy, 25)
            time.sleep(scheduler._DRAG)  # or the edit would be taken for part of a drag
            _in_worker(gc.collect)
            gc.collect()
            start = _in_worker(time.process_time)
            cpu, wall = _timed(lambda: pose(teeth))  # noqa: B023
            _check(bpy, teeth)
            more_cpu, more_wall = _timed(baked)
            at_pose, end = _in_worker(lambda: (getattr(time, _POSED), time.process_time()))
            rows["posed"].append((cpu + at_pose - start, wall))
            rows["baked"].append((cpu + more_cpu + end - start, wall + more_wall))
    finally:
        scheduler.uses_workers = False
        molen.unregister()
    (afresh, _), (posed, _), _ = times = [
        [statistics.median(column) for column in zip(*row, strict=True)] for row in rows.values()
    ]
    holds = afresh / posed >= GOAL or posed <= FRAME
    names = ("Built afresh", "An edit, until it is posed", "An edit, until it is baked")
    goals = ("", f"{GOAL}, or {FRAME * 1e3:.1f} ms{'' if holds else ', missed'}", "")
    print(f"| Median of {len(COUNTS)} | CPU (wall) ms | Ratio | Goal |\n| --- | --- | --- | --- |")
    for name, (cpu, wall), goal in zip(names, times, goals, strict=True):
        print(f"| {name} | {cpu * 1e3:.1f} ({wall * 1e3:.1f}) | {afresh / cpu:.1f} | {goal} |")
    return bool(holds)


JOBS = [Study("Editing a tooth count of the windmill in Blender", run)]
