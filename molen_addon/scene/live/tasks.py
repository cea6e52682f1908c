"""Long work on a mechanism other than solving, such as an export, with progress and cancelling."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import bpy

from ..data import storage
from ..data.timing import timing_of
from ..data.window import complain, redraw
from ..workers import pool
from ..workers.jobs import Failed, Job, failure
from . import history, scheduler

Done = Callable[[bpy.types.Object, Any, str], None]  # the root, the result, and the error or ""


@dataclass(frozen=True, eq=False)
class Task:
    """A running job, the `session_uid` of its mechanism's root, and what to call at its end."""

    owner: int
    job: Job
    done: Done


_tasks: list[Task] = []


def run(
    root: bpy.types.Object,
    doing: str,
    work: Callable[[Job], Any],
    done: Done,
    purpose: pool.Purpose = "task",
) -> None:
    """Call `work` in a worker process, and then `done` in Blender, unless it is cancelled.

    `work` and its result are pickled, so they hold no Blender data. It may call
    `job.step(doing, share)`. With no event loop, both have run when this returns.
    """
    job = scheduler.start_job(root, partial(_results, work), doing, purpose)
    _tasks.append(Task(root.session_uid, job, done))
    if not scheduler.uses_workers:
        job.wait()
        _deliver()
    elif not bpy.app.timers.is_registered(_deliver):
        bpy.app.timers.register(_deliver, persistent=True)


def _results(work: Callable[[Job], Any], job: Job) -> Iterator[object]:
    yield work(job)


def _deliver() -> float | None:
    """Call `done` for each finished task. As a timer's function, return the next interval."""
    working = pool.poll()
    for task in [task for task in _tasks if task.job.done]:
        _tasks.remove(task)
        root = next((each for each in bpy.data.objects if each.session_uid == task.owner), None)
        if root is None or not task.job.results:
            continue
        result = task.job.results.pop()
        try:
            if isinstance(result, Failed):
                timing = timing_of(storage.scene_of(root), storage.record_of(root).options)
                task.done(root, None, timing.in_frames(result.error))
            else:
                task.done(root, result, "")
        except Exception as error:
            failed = failure(error)
            print(failed.trace, end="")
            complain(failed.error)
    redraw(progress_only=bool(_tasks))
    return 0.05 if _tasks or working else None


def job_of(root: bpy.types.Object) -> Job | None:
    """Return the job of a mechanism's oldest running task, if it has one."""
    return next((task.job for task in _tasks if task.owner == root.session_uid), None)


def cancel(root: bpy.types.Object | None = None) -> None:
    """Cancel the tasks of one mechanism, or of all."""
    for task in [task for task in _tasks if root is None or task.owner == root.session_uid]:
        task.job.cancel()
        _tasks.remove(task)


def shut_down() -> None:
    cancel()
    if bpy.app.timers.is_registered(_deliver):
        bpy.app.timers.unregister(_deliver)


def settle(collisions: bool = False) -> None:
    """Wait until every mechanism shows its declaration, or says why not, and all tasks are done."""
    scheduler.settle(collisions)
    while _tasks:
        _tasks[0].job.wait()
        _deliver()
        scheduler.settle(collisions)
    history.commit()
