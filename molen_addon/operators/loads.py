"""Finds the torque, force and power that the drivers need, for the Loads panel and its chart."""

from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import ref

import bpy

from ..api.mechanism import Mechanism
from ..model.errors import InputError
from ..scene import live
from ..scene.data import preferences
from ..scene.workers.jobs import Job
from .built import Export, Outcome, Work, document_for
from .exporting import charted

_WORDS = ("torque", "force", "power")
Loads = dict[str, dict[str, Any]]

# For each root's session_uid: the state that was last asked about, and the last answer.
_asked: dict[int, ref[live.Solved]] = {}
_answers: dict[int, tuple[Loads, str]] = {}
_waiting: set[int] = set()


def loads_of(root: bpy.types.Object) -> tuple[Loads, str]:
    """Return the "loads" of `check`, and an error text, starting a worker for them if needed.

    Until that worker is done, it returns the previous answer.
    """
    solved, owner = live.solved(root), root.session_uid
    is_new = solved and (owner not in _asked or _asked[owner]() is not solved)
    if solved and is_new and not live.status_of(root).busy:
        _asked[owner] = ref(solved)
        _waiting.add(owner)
        document, backend = solved.document, preferences.backend()

        def done(root: bpy.types.Object, report: Any, error: str) -> None:
            found = ({}, error) if error else (report["loads"], "\n".join(report["errors"]))
            _answers[owner] = found
            _waiting.discard(owner)

        live.run(
            root, "Finding loads", lambda _: Mechanism(**document).check(backend=backend), done
        )
    if owner in _waiting and not live.status_of(root).busy:
        return {}, "This was cancelled. Rebuild finds the loads again."
    return _answers.get(owner, ({}, ""))


class MOLEN_OT_plot_loads(Export):
    """Save an SVG chart of each driver's torque or force, and its power, against time"""

    bl_idname = "molen.plot_loads"
    bl_label = "Save Chart"
    suffixes = (".svg",)
    ending = "-loads"

    if not TYPE_CHECKING:
        filter_glob: bpy.props.StringProperty(default="*.svg", options={"HIDDEN"})

    def work(self, context: Any, root: bpy.types.Object, path: Path) -> Work:
        document, backend = document_for(root), preferences.backend()

        def write(job: Job) -> Outcome:
            result = charted(document, backend)
            names = (f"{name}.{word}" for word in _WORDS for name in document.get("drivers", ()))
            if not (columns := [name for name in names if name in result]):
                raise InputError("this mechanism has no masses or loads")
            job.step(job.doing, 0.5)
            result.plot(path, columns)
            return Outcome([path])

        return write


def unregister() -> None:
    _asked.clear()
    _answers.clear()
    _waiting.clear()


CLASSES = (MOLEN_OT_plot_loads,)
