"""What the sidebar says about a mechanism: progress, errors, warnings, and what is out of date."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import PurePath

import bpy

from ...model.errors import MolenError, listing
from ..animation.fcurves import has_baked
from ..data import storage, waypoint_copies
from ..data.timing import Timing, timing_of
from ..data.window import windows
from ..workers.work import Solved
from . import scheduler, tasks


@dataclass(frozen=True)
class Status:
    """A mechanism's condition, as plain text and numbers."""

    busy: bool = False
    doing: str = ""
    progress: float = 0.0  # from 0 to 1
    error: str = ""  # a bad edit, a jam, or a record that cannot be read
    wanting: str = ""  # what a half-built mechanism lacks
    faults: tuple[str, ...] = ()  # the joints and parts that `error` and `wanting` are about
    warnings: tuple[str, ...] = ()  # these include collisions, once they have been looked for
    stale: str = ""  # why the objects or their motion are not what is declared


def solved(root: bpy.types.Object) -> Solved | None:
    """Return the last valid solution. After undo or loading, asking starts the solve for it."""
    try:
        return scheduler.solve_if_changed(root).solved
    except MolenError:
        return None


def status_of(root: bpy.types.Object) -> Status:
    """Return a mechanism's status, and start solving it if that is due. Safe in a panel."""
    try:
        state = scheduler.solve_if_changed(root)
    except MolenError as error:
        return Status(error=str(error))
    record, job, last = storage.record_of(root), tasks.job_of(root), state.solved
    job = job if state.held else state.job or job
    busy = state.wanted or job is not None
    draft = last.draft if last and not state.failed else None
    problem = state.failed or draft
    lost = (
        f"{file} is gone; its copy in this .blend is used"
        for file in waypoint_copies.missing(record)
    )
    in_frames = timing_of(storage.scene_of(root), record.options).in_frames
    return Status(
        busy,
        job.doing if job else "Solving" * busy,
        job.progress if job else 0.0,
        in_frames(problem.error) if problem else "",
        in_frames(draft.wanting) if draft else "",
        problem.faults if problem else (),
        (*record.warnings, *lost, *map(in_frames, state.collisions)),
        "" if busy else _staleness(root, record, state),
    )


def is_timed(record: storage.Record, wanted: Timing) -> bool:
    """Return whether the bake suits this timing. An old record tells only its frame rate."""
    try:
        return Timing(**record.timing).serves(wanted)
    except TypeError:
        return record.fps == wanted.fps


def _staleness(root: bpy.types.Object, record: storage.Record, state: scheduler.State) -> str:
    """Return why the objects do not show what is declared, or "" if they do."""
    if state.held:
        return "it was never built at this undo step, and building it ends Redo"
    if record.shown is not None and state.failed:
        return "the viewport shows the last state that worked" if record.shown else ""
    if record.shown is not None or not record.baked:
        return "the last change has not been built"
    wanted = timing_of(storage.scene_of(root), record.options)
    if record.fps != wanted.fps:
        return f"it was baked at {record.fps:.4g} frames a second, and does not play in true time"
    if not is_timed(record, wanted):
        return "it was baked for a shorter frame range"
    if changed := waypoint_copies.changed(record):
        return f"the file {PurePath(changed[0]).name} has changed"
    # This looks at every object, which playback cannot afford at each frame.
    playing = scheduler.uses_workers and any(each.screen.is_animation_playing for each in windows())
    if not playing or time.monotonic() - state.losses[0] > 1:
        state.losses = time.monotonic(), _losses(root, record, state)
    return state.losses[1]


def _losses(root: bpy.types.Object, record: storage.Record, state: scheduler.State) -> str:
    """Return a message about objects or keys that the user has deleted, or ""."""
    made, pieces = storage.made_under(root), state.solved.embodiment.pieces if state.solved else ()
    if gone := [piece.name for piece in pieces if piece.name not in made]:
        return f"there is no object for {listing(gone, most=3)}"
    if still := [n for n in record.animated if n in made and not has_baked(made[n])]:
        return f"the keys of {listing(still, most=3)} were deleted"
    return ""
