"""The base class and helpers of the operators that need a solved mechanism, such as exports."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import bpy

from ..export.atomic import spare
from ..model.errors import InputError
from ..scene import live
from ..scene.data import storage, waypoint_copies
from ..scene.data.timing import timing_of
from ..scene.live import scheduler, tasks
from ..scene.workers import pool
from ..scene.workers.jobs import Job
from .base import Edit


class Outcome(NamedTuple):
    """How an export ended: the files that it wrote and its warnings, or its error."""

    files: Sequence[Path] = ()
    warnings: Sequence[str] = ()
    error: str = ""


Work = Callable[[Job], Outcome]

# For each root's session_uid: its last export's operator, and how that ended. It is never saved.
outcomes: dict[int, tuple[str, Outcome | None]] = {}


def built_state(root: bpy.types.Object) -> live.Solved:
    """Wait for the solve, and return it. Raises InputError if the mechanism is not finished."""
    live.solved(root)
    scheduler.settle()
    solved, state = live.solved(root), live.status_of(root)
    if fault := state.error or state.wanting:
        raise InputError(f"mend the mechanism first: {fault}")
    if solved is None or state.stale:
        live.rebuild(root)
        scheduler.settle()
        solved = live.solved(root)
    if solved is None:
        raise InputError(live.status_of(root).error or "the mechanism is not solved")
    return solved


def document_for(root: bpy.types.Object) -> dict[str, Any]:
    """Return the declaration to solve, with the stored copies of its path files filled in."""
    record = storage.record_of(root)
    return waypoint_copies.filled_in(record.mechanism, record.copies)


class Export(Edit):
    """Base class of operators that ask for a file name and write the file in a worker process.

    A subclass defines `suffixes` and `work`.
    """

    bl_options: ClassVar[Any] = set()  # type: ignore[misc]
    suffixes: ClassVar[tuple[str, ...]]
    ending: ClassVar[str] = ""  # added to the mechanism's name, in the file name that is offered
    purpose: ClassVar[pool.Purpose] = "task"  # "scene" if it needs a copy of the scene

    if TYPE_CHECKING:
        filepath: str
    else:
        filepath: bpy.props.StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"})
        check_existing: bpy.props.BoolProperty(default=True, options={"HIDDEN"})

    def suffix(self) -> str:
        """Return the suffix to add to a file name that has none."""
        return self.suffixes[0]

    def work(self, context: Any, root: bpy.types.Object, path: Path) -> Work:
        """Read here what is needed of Blender, and return what a worker process is to do."""
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Any) -> bool:
        root = storage.current_root(context)
        if root and tasks.job_of(root) and outcomes.get(root.session_uid, ("", True))[1] is None:
            cls.poll_message_set("Wait for the export in hand, or cancel it")
            return False
        return super().poll(context)

    def invoke(self, context: Any, event: Any) -> Any:
        root = storage.current_root(context)
        assert root is not None
        self.filepath = f"{bpy.path.clean_name(root.name)}{self.ending}{self.suffix()}"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Any) -> bool:
        """Add the suffix, so that the file browser warns of the file that would be replaced."""
        typed = self.filepath
        if bpy.path.basename(typed) and Path(typed).suffix.lower() not in self.suffixes:
            self.filepath += self.suffix()
        return self.filepath != typed

    def change(self, context: Any, root: bpy.types.Object) -> None:
        path = Path(bpy.path.abspath(self.filepath)).absolute()
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the file a name")
        path = path if path.suffix else path.with_name(path.name + self.suffix())
        if path.suffix.lower() not in self.suffixes:
            raise InputError(
                f"cannot write {path}: its name must end in {' or '.join(self.suffixes)}"
            )
        spare(storage.record_of(root).source, [path], "it is the mechanism's own file")
        kind = type(self).bl_idname.removeprefix("molen.")

        def done(root: bpy.types.Object, written: Outcome, error: str) -> None:
            if error:
                written = Outcome(error=error)
            timing = timing_of(storage.scene_of(root), live.options_of(root))
            warnings = [timing.in_frames(each) for each in written.warnings]
            outcomes[root.session_uid] = kind, written._replace(warnings=warnings)

        work = self.work(context, root, path)
        outcomes[root.session_uid] = kind, None
        live.run(root, f"Writing {path.name}", work, done, self.purpose)
        outcome = outcomes[root.session_uid][1] or Outcome()  # with no event loop, it is there
        if outcome.error:
            raise InputError(outcome.error)
        for warning in outcome.warnings:
            self.report({"WARNING"}, warning)
