"""Starting a job for each changed declaration, and writing its results to the objects.

`solve_if_changed` notices a change, the timer `pump` starts the job (`work.solve`) and collects its
results, and `_apply` writes them. Without a window there is no timer, so the job runs at once, in
Blender.

Nothing here is saved or undone, and no Blender data is held: a root is known by its `session_uid`,
which survives undo and renaming, and which a duplicate does not share.
"""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import bpy

from ..build import building
from ..data import storage
from ..data.settings import settings_of
from ..data.storage import scene_of
from ..data.window import must_wait, redraw, windows
from ..render import framing
from ..workers import pool, work
from ..workers.jobs import Failed, Job, Work, failure
from . import history

Root = bpy.types.Object

# A job this young may finish though a newer edit waits, or a drag would never show anything.
_GRACE = 0.4
_DRAG = 0.2  # seconds: an edit this soon after a build belongs to a drag
_CALM = 0.5  # seconds without an edit before collisions are looked for
_MARKING = 0.05  # seconds between looks for a new undo step; most show sooner, by their updates
_TICK, _SLOW_TICK = 0.004, 0.1
QUICK = 0.04  # seconds: a pose or a build that took less is waited for, in its edit's undo step

# Whether jobs run in worker processes. Without an event loop, nothing would collect their results.
uses_workers = not bpy.app.background


@dataclass(eq=False)
class State:
    """The jobs and the latest results of one mechanism."""

    asked: str | None = None  # the declaration that was last seen, as text
    record: storage.Record | None = None  # the record that held it
    wanted: bool = False  # a job is to start when it can
    rebake: bool = False  # that job is to bake, even if the record says that it is baked
    order: work.Order | None = None  # the input of the latest job
    job: Job | None = None
    took: float = 0.0  # seconds that the last job needed
    took_to_pose: float = 0.0  # seconds that the last edit needed until its pose
    ended: float = 0.0  # when results were last applied
    held: bool = False  # its build waits, since writing it would end Redo
    check: Job | None = None  # the search for collisions
    check_at: float | None = None  # when that search is to start
    solved: work.Solved | None = None
    failed: Failed | None = None
    collisions: tuple[str, ...] = ()
    losses: tuple[float, str] = 0.0, ""  # when deleted objects were looked for, and the finding
    then: list[Callable[[Root], None]] = field(default_factory=list)  # called after the next build
    chosen: list[str] = field(default_factory=list)  # the names that were selected, in order

    def halt(self) -> None:
        """Cancel its jobs, and any that was about to start."""
        for job in (self.job, self.check):
            if job is not None:
                job.cancel()
        self.job = self.check = self.check_at = None
        self.wanted = self.held = False


states: dict[int, State] = {}
_marked = [0.0]  # when the timer last looked for a new undo step


def state_of(root: Root) -> State:
    return states.setdefault(root.session_uid, State())


def solve_if_changed(root: Root, again: bool = False) -> State:
    """Start solving if the declaration is new, or in any case with `again`. Safe in a panel."""
    state, record = state_of(root), storage.record_of(root)
    if record is not state.record or state.asked is None:
        text = json.dumps(record.mechanism)
        again |= text != state.asked
        state.asked, state.record = text, record
    if again:
        state.wanted, _marked[0] = True, 0.0
        if state.check is not None:
            state.check.cancel()
        state.check = state.check_at = None
        if uses_workers:
            wake()
        else:
            _advance(root, state)
    return state


def follow_edit(root: Root) -> None:
    """Start solving a change that has just been stored, and whose undo step is still to come."""
    solve_if_changed(root, again=True)
    history.mark(awaited())


def finish_quick() -> None:
    """Wait for the results that are known to be quick, so that the edit's undo step holds them.

    That is the whole build, or else the pose. In a drag, edits come too fast to wait for either,
    and the timer shows what it can.
    """
    now = time.monotonic()
    for root in awaited():
        state = state_of(root)
        whole, pose = state.took < QUICK, state.took_to_pose < QUICK
        if state.wanted and not state.job and (whole or pose) and now - state.ended > _DRAG:
            _advance(root, state)
            if state.job and state.order and (whole or state.order.time is not None):
                state.job.wait(1.5 * QUICK, any_result=not whole)
                _collect(root, state)


def awaited() -> list[Root]:
    """Return the roots that are being solved, or are about to be."""
    busy = {uid for uid, state in states.items() if state.wanted or state.job}
    roots = (root for root, _ in storage.all_records()) if busy else ()
    return [root for root in roots if root.session_uid in busy]


def start_job(root: Root, task: Work, doing: str, purpose: pool.Purpose) -> Job:
    """Run `task` in a worker process, or at once if there is no window to poll from."""
    if not uses_workers and purpose != "scene":
        return Job(doing).run(task)
    record = storage.record_of(root)
    tables = ((each or {}).get("constraints") for each in (record.mechanism, record.shown))
    entries = (entry for table in tables if isinstance(table, dict) for entry in table.values())
    kinds = {str(entry.get("kind")).lower() for entry in entries if isinstance(entry, dict)}
    return pool.RemoteJob(task, doing, purpose, kinds)


def warm_up() -> None:
    """Start the worker process, as an edit may be near. A panel may call this."""
    if uses_workers:
        pool.warm_up()


def wake() -> None:
    """Start the timer, unless it is running."""
    if not bpy.app.timers.is_registered(pump):
        bpy.app.timers.register(pump, persistent=True)


def pump() -> float | None:
    """Start jobs, apply results and join them to undo steps. Return the timer's next interval."""
    working = _step(patient=True)
    joined = history.is_due()
    working |= history.commit()
    if joined or not working or time.monotonic() > _marked[0] + _MARKING:
        _marked[0] = time.monotonic()
        history.mark(awaited())
    young = (s.job for s in states.values() if s.job and not s.held)
    if any(time.monotonic() - job.began < 1 for job in young):
        return _TICK
    return _SLOW_TICK if working else None


def _step(patient: bool) -> bool:
    """Advance every mechanism, and return whether work is left. See `history.must_wait`."""
    working = pool.poll()
    active = {uid for uid, s in states.items() if s.wanted or s.job or s.check or s.check_at}
    if not active:
        return working
    roots = {root.session_uid: root for root, _ in storage.all_records()}
    for uid in active:
        if uid in roots:
            _advance(roots[uid], states[uid], patient)
        else:  # deleted or damaged meanwhile
            states.pop(uid).halt()
    if not all(states[uid].held for uid in active if uid in states):
        redraw(progress_only=True)
    return True


def _advance(root: Root, state: State, patient: bool = False) -> None:
    """Apply one mechanism's results, replace an outdated job, and start what is due."""
    _collect(root, state, patient)
    stale = state.job and (state.job.done or time.monotonic() - state.job.began > _GRACE)
    if state.wanted and state.job and stale:
        state.job.cancel()
        state.job, state.held = None, False
    if state.wanted and state.job is None:
        state.wanted = False
        state.order = _order(root, state)
        state.job = start_job(root, partial(work.solve, state.order), "Solving", "edit")
        _collect(root, state, patient)
    if state.check_at and time.monotonic() >= state.check_at and uses_workers:
        _start_check(root, state)
    if state.check is not None and state.check.done:
        found = state.check.results.pop() if state.check.results else ()
        state.collisions, state.check = found if isinstance(found, tuple) else (), None
        redraw()


def _start_check(root: Root, state: State) -> None:
    state.check_at = None
    if state.solved is not None and state.order is not None:
        search = partial(work.collide, state.solved.document, state.order.settings.backend)
        state.check = start_job(root, search, "Looking for collisions", "task")


def _order(root: Root, state: State) -> work.Order:
    """Gather from Blender all that the next job needs, as plain data."""
    record, scene = storage.record_of(root), scene_of(root)
    settings = settings_of(scene, record.options)
    baked = (record.baked and not state.rebake) or not root.is_editable
    state.rebake = False
    build = root.is_editable and (record.shown is not None or not baked)
    lost = state.solved is None or not baked
    # During playback the old motion goes on until the new one is there.
    screens = (window.screen for window in windows())
    early = uses_workers and not any(screen.is_animation_playing for screen in screens)
    now = settings.timing.time_at(scene.frame_current_final) if early else None
    if now is not None and settings.timing.waits:
        now = max(now, 0.0)
    return work.Order(record, settings, build, baked, lost, now)


def _collect(root: Root, state: State, patient: bool = False) -> None:
    """Apply the results that have arrived, unless that would disturb the user or end Redo."""
    job = state.job
    if job is None or not (job.results or job.done):
        return
    if writes := any(map(work.is_build, job.results)):
        was_held, state.held = state.held, history.blocks_redo(root)
        if state.held:
            finished = (each.solved for each in job.results if isinstance(each, work.Finished))
            solved = next(finished, state.solved)
            if not was_held or solved is not state.solved:
                state.solved = solved
                redraw()
            return
        if uses_workers and (must_wait(root) or history.must_wait(patient)):
            return
        history.note_build(root)
    while job.results and state.job is job:
        result = job.results.popleft()
        # A first build makes every solid, so its time says nothing of the next edit's.
        if isinstance(result, work.Posed) and state.order and state.order.record.shown:
            state.took_to_pose = result.seconds
        if isinstance(result, work.Posed) and any(
            isinstance(later, work.Finished) for later in job.results
        ):
            continue
        if isinstance(result, work.Finished):  # it is the last
            state.job, state.took = None, result.seconds
        try:
            _apply(root, state, result)
        except Exception as error:
            state.failed = failure(error)
            print(state.failed.trace, end="")
        if isinstance(result, work.Posed) and state.wanted:  # a drag goes on: its bake can wait
            job.cancel()
            state.job = None
    if job.done and state.job is job:
        state.job = None
    state.ended = time.monotonic()
    history.mark(awaited(), built=root if writes else None)
    if uses_workers:
        wake()  # to join the build to its step
    redraw()


def _apply(root: Root, state: State, result: object) -> None:
    """Write one result to the mechanism's state, its record and its objects."""
    order = state.order
    assert order is not None
    if isinstance(result, Failed):
        state.failed = result
        return
    assert isinstance(result, work.Posed | work.Finished)
    record, scene = storage.record_of(root), scene_of(root)
    stored = result.document
    shown = None if json.dumps(stored) == json.dumps(record.mechanism) else stored
    if isinstance(result, work.Posed):
        building.show(result.pose, root)
        storage.store(root, replace(record, shown=shown, baked=False))
        return
    if json.dumps(stored) == json.dumps(order.record.mechanism):
        state.failed = None
    state.solved, state.collisions = result.solved, ()
    state.check_at = None if state.wanted else time.monotonic() + _CALM
    if result.bake_data is not None:
        follows = building.range_follows(scene)
        baked = settings_of(scene, record.options) == order.settings or not state.wanted
        built = replace(record, shown=shown, baked=baked, warnings=result.solved.warnings)
        built = replace(built, copies=result.copies, unplaced=False)
        building.build(result.solved.embodiment, built, scene, root, result.bake_data)
        if follows and scene.is_editable and not result.solved.draft.is_resting:
            building.fit_range(scene, root)
        if record.unplaced and (others := [r for r in storage.roots_in(scene) if r != root]):
            framing.stand_beside(scene, root, others)
    if not state.wanted:
        while state.then:
            state.then.pop(0)(root)


def settle(collisions: bool = False) -> None:
    """Wait until every mechanism shows its declaration, or says why it cannot."""
    while pending := [(s, s.job) for s in states.values() if s.wanted or s.job]:
        for state, job in pending:
            if job is not None and state.wanted:
                job.cancel()
                state.job = None
            elif job is not None:
                job.wait()
        _step(patient=False)
        if all(job is not None and state.job is job for state, job in pending):
            break  # Blender is busy with the objects
    for root, _ in storage.all_records() if collisions else ():
        state = state_of(root)
        if state.check_at:
            _start_check(root, state)
        if state.check is not None:
            state.check.wait()
    _step(patient=False)


def reset() -> None:
    """Stop all work, and forget all that was derived."""
    for state in states.values():
        state.halt()
    states.clear()


def shut_down() -> None:
    reset()
    pool.shut_down()
    if bpy.app.timers.is_registered(pump):
        bpy.app.timers.unregister(pump)
