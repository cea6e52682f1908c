"""Computing trails and plot curves a few milliseconds at a time, so that Blender stays usable."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

import bpy

from ....analysis import trails
from ....model.errors import MolenError
from .choices import redraw
from .sight import Sight

_BUDGET = 0.015  # seconds at a stretch


@dataclass(eq=False)
class _Task:
    """A generator that is run in short slices, and its result once it has finished."""

    key: Hashable
    work: Generator[None, None, Any] | None
    result: Any = None

    def advance(self) -> None:
        end = time.perf_counter() + _BUDGET
        while self.work is not None and (bpy.app.background or time.perf_counter() < end):
            try:
                next(self.work)
            except StopIteration as done:
                self.work, self.result = None, done.value
            except MolenError:  # the status says what is wrong
                self.work = None


_unfinished: WeakSet[_Task] = WeakSet()  # one goes with its solved state


def _tick() -> float | None:
    for task in list(_unfinished):
        task.advance()
        if task.work is None:
            _unfinished.discard(task)
            redraw()
    return 0.001 if _unfinished else None


def _result(sight: Sight, slot: str, key: Hashable, begin: Callable[[], Any]) -> Any:
    """Start or continue a task, and return its result, or None until it has finished.

    A solved mechanism keeps one task in each `slot`, and starts it again when `key` changes.
    """
    tasks = sight.derived.kept
    if slot not in tasks or tasks[slot].key != key:
        tasks[slot] = _Task(key, begin())
        tasks[slot].advance()
    if tasks[slot].work is not None:
        _unfinished.add(tasks[slot])
        if not bpy.app.timers.is_registered(_tick):
            bpy.app.timers.register(_tick)
    return tasks[slot].result


def curves_of(sight: Sight, name: str | None) -> list[trails.PlotCurve] | None:
    """Return the curves to plot for a part, or None while they are being computed."""
    poses, (start, end, _) = sight.poses, trails.stretch_at(sight.poses, sight.time)
    found: list[trails.PlotCurve] | None = _result(
        sight,
        "curves",
        (name, start),
        lambda: trails.curves(poses, trails.plotted(poses, name), start, end),
    )
    return found


def trails_of(sight: Sight, names: list[str]) -> trails.Trails | None:
    """Return these joints' trails, or None while they are being computed."""
    poses, (start, end, _) = sight.poses, trails.stretch_at(sight.poses, sight.time)
    found: trails.Trails | None = _result(
        sight, "trails", (*names, start), lambda: trails.trails(poses, names, start, end)
    )
    return found


def forget() -> None:
    _unfinished.clear()
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
