"""Keeping Blender's undo steps true when a build arrives after its edit.

Blender's undo assumes that nothing has changed since the active step. So each build must end up in
a step, or be one that undo takes back anyway:

- While an edit is open, its step is still to come, and will hold the build.
- Later, the build is joined to the newest step, whoever made that. Its name stays.
- While there are steps to redo, joining would lose them. The build is written only if `marks` makes
  that reversible, and otherwise waits.
"""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy

from ..data import storage
from ..data.window import user_is_busy
from ..undo import marks, steps, updates
from ..undo.steps import UndoStack, UndoStep

Root = bpy.types.Object

_CALM, _PATIENCE = 1.0, 10.0  # seconds to wait for the user's slider to rest, and at the longest


@dataclass
class _Changes:
    """What has happened since the active step was made."""

    step: UndoStep | None = None
    since: float = field(default_factory=time.monotonic)  # when the step was first seen
    # For each root with an open edit: its declaration at the step, or "" after another change.
    edits: dict[int, str] = field(default_factory=dict)
    built: bool = False  # there is a build that the step lacks
    reversible: set[int] = field(default_factory=set)  # see `marks`
    slid: list[float] = field(default_factory=list)  # when the user changed data: first, last
    own_update: bool = True  # the next update of the data is that of the step, or Molen's


_changes = [_Changes()]
_was_busy = [False]  # at the last call of `must_wait`
_deriving, _joining = [False], [False]


def _now() -> tuple[UndoStack, _Changes]:
    """Return the undo stack and the changes since its active step, which a new step resets."""
    stack = steps.read_stack()
    if stack.active != _changes[0].step or stack.active is None:
        if _changes[0].step is not None:  # earlier changes do not belong to the new step
            updates.forget_before(_changes[0].since - _CALM)
        _changes[0] = _Changes(stack.active)
    return stack, _changes[0]


@contextmanager
def derived() -> Iterator[None]:
    """Wrap edits that Molen derives from the user's data in a timer. They get no undo step."""
    before, _deriving[0] = _deriving[0], True
    try:
        yield
    finally:
        _deriving[0] = before
        _changes[0].own_update = True


def open_edit(root: Root, declaration: str = "") -> None:
    """Record an edit whose undo step is to come. Call this before a new `declaration` is stored."""
    if _deriving[0]:
        return
    edits, uid = _now()[1].edits, root.session_uid
    if not declaration:
        edits[uid] = ""
    elif edits.setdefault(uid, json.dumps(storage.record_of(root).mechanism)) == declaration:
        del edits[uid]  # a drag that is cancelled makes no step


def blocks_redo(root: Root) -> bool:
    """Return whether building this mechanism now would cost the user the steps to redo."""
    stack, changes = _now()
    lost_anyway = changes.edits or changes.built
    return stack.can_redo and not lost_anyway and root.session_uid not in changes.reversible


def must_wait(patient: bool) -> bool:
    """Return whether the user is in the middle of a change, which joining would cut in two.

    With `patient`, that includes the drag of a slider, which can only be guessed at.
    """
    changes = _now()[1]
    if changes.edits or changes.step is None:
        return False
    # A slider that is being dragged shows only as updates of the data with no new step.
    first, last = changes.slid or (0.0, 0.0)
    sliding = patient and time.monotonic() < min(last + _CALM, first + _PATIENCE)
    # A tool that has just ended gets its redo panel at the next redraw. An earlier join hides it.
    ended, _was_busy[0] = _was_busy[0] and patient and not bpy.app.background, user_is_busy()
    return sliding or ended or _was_busy[0]


def note_update(graph: Any, awaited: Sequence[Root]) -> None:
    """Watch for new undo steps and slider drags. Call this after each dependency graph update."""
    now = time.monotonic()
    if _joining[0]:  # the marks must stay as they are
        pass
    elif awaited:
        changes = _now()[1]
        if not changes.own_update:
            going_on = changes.slid and now < changes.slid[1] + _CALM
            changes.slid = [changes.slid[0] if going_on else now, now]
        changes.own_update = False
        mark(awaited)
    elif not _changes[0].built:
        updates.forget_before(now - _CALM)
    updates.note(graph)


def note_build(root: Root) -> None:
    """Record that a build is about to be written, which the active step lacks."""
    stack, changes = _now()
    changes.built |= not (stack.can_redo and root.session_uid in changes.reversible)
    changes.own_update = True


def mark(awaited: Sequence[Root], built: Root | None = None) -> None:
    """Renew the marks of the mechanisms that await a build. Call this between any two steps."""
    if awaited or built or marks.are_awaiting():
        marks.renew(awaited, _now()[0], built)


def is_due() -> bool:
    """Return whether there may be a build that no undo step holds."""
    return _changes[0].built


def commit() -> bool:
    """Join the latest builds to the active step. Return whether that must be tried again later."""
    if not is_due():
        return False
    stack, changes = _now()
    if not changes.built or changes.edits or stack.active is None:
        return False
    if user_is_busy():
        return True
    marks.note_join(stack)
    _join(stack.active)
    return False


def _join(step: UndoStep) -> None:
    _joining[0] = True
    try:
        for layer in filter(None, [bpy.context.view_layer]):
            layer.update()  # so that `updates` has heard of every change
        updates.tag_again()
        steps.join(step)
    finally:
        _joining[0], _changes[0] = False, _Changes()


def before_undo() -> None:
    """Give a step to a build that has none, as after a script's edit, for the undo to take back."""
    if _changes[0].built and _now()[1].built:
        steps.push()


def after_undo() -> None:
    """Find the mechanisms that can be built at this step without ending Redo."""
    _changes[0] = _Changes()
    if roots := marks.awaited_at_step():
        stack, changes = _now()
        changes.reversible = {
            root.session_uid for root in roots if marks.is_reversible(root, stack)
        }


def reset() -> None:
    """Forget the undo history, when another file has been loaded."""
    _changes[0] = _Changes()
    marks.forget()


def shut_down() -> None:
    """Put any last build into an undo step, and remove the marks and the joining operators."""
    if _changes[0].built:
        stack, changes = _now()
        if changes.built and stack.active is not None and not changes.edits:
            _join(stack.active)
        elif changes.built:
            steps.push()
    _changes[0] = _Changes()
    marks.forget()
    steps.unregister()
