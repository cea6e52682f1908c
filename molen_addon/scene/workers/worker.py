"""The worker process: a Blender without a window, which runs one job after another.

It shares a folder with the Blender that started it. Job 3 is the file `3.job`, and one byte on
standard input says that it is there. Its results are `3.0`, `3.1` and so on, each of which appears
whole, and the last is a `JobEnd`. The file `3.stop` cancels it. So neither side needs a thread,
and Blender never waits on a pipe.
"""

from __future__ import annotations

import os
import shutil
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NoReturn

from . import transfer, work  # noqa: F401 (`work` is loaded before the first job needs it)
from .jobs import Cancelled, Job

READY = "ready"  # this file says that the process has started
REPORT_INTERVAL = 0.05  # seconds between reports of progress
_LOOK = 0.005  # seconds between looks for a cancellation
_WATCH = 0.5  # seconds between looks at the parent, where the work passes no checkpoint


@dataclass(frozen=True)
class JobEnd:
    """The last message of every job."""

    portable: bool = True  # False if the job or a result could not pass between the processes


class _NotPortable(BaseException):
    """Raised when a job or a result cannot be pickled or unpickled."""

    pass


class _ServedJob(Job):
    """The worker's side of a job. Results, progress and cancellation all pass through files."""

    def __init__(self, folder: Path, number: int, parent: int, meshes: transfer.SentMeshes) -> None:
        super().__init__()
        self._meshes = meshes
        self._stem, self._parent, self._sent = folder / str(number), parent, 0
        self._looked = self._reported = 0.0
        self._orphaned: float | None = None

    def serve(self) -> None:
        try:
            try:
                with self._stem.with_suffix(".job").open("rb") as file:
                    transfer.load_constraints(file)
                    self.doing, work = transfer.load(file)
            except Exception as error:  # a user's class may need a module that is not here
                raise _NotPortable from error
            self.run(work)
        except _NotPortable:
            self.deliver(JobEnd(portable=False))
        else:
            self.deliver(JobEnd())

    def deliver(self, result: object) -> None:
        draft = self._stem.with_suffix(".draft")
        with draft.open("wb") as file:
            try:
                transfer.dump(result, file, self._meshes)
            except OSError:
                raise
            except Exception as error:
                raise _NotPortable from error
        draft.replace(self._stem.with_suffix(f".{self._sent}"))
        self._sent += 1

    def check(self) -> None:
        if (now := time.monotonic()) - self._looked < _LOOK:
            return
        if self.watch_parent() or os.access(f"{self._stem}.stop", os.F_OK):
            raise Cancelled
        self._looked = now
        if now - self._reported > REPORT_INTERVAL:
            self._reported = now
            with suppress(OSError):
                report = f"{self.progress} {self.doing}\n"
                self._stem.with_suffix(".progress").write_text(report, "utf-8", "replace")

    def watch_parent(self, *_: object) -> bool:
        """Return whether Blender has ended. If so, exit once the work has had time to clean up."""
        if sys.platform != "win32" and self._orphaned is None and os.getppid() != self._parent:
            self._orphaned = time.monotonic()
        if self._orphaned is not None and time.monotonic() - self._orphaned > _WATCH:
            _leave(self._stem.parent)
        return self._orphaned is not None


def _leave(folder: Path) -> NoReturn:
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)  # nothing here is worth shutting down


def main(argv: list[str]) -> int:
    """Serve until standard input closes, as it does however Blender ends."""
    folder, parent, meshes = Path(argv[0]), os.getppid(), transfer.SentMeshes()
    (folder / READY).touch()
    for number in count():
        if not os.read(0, 1):
            break
        job = _ServedJob(folder, number, parent, meshes)
        if sys.platform != "win32":  # there `pool` has the system end this process with Blender
            signal.signal(signal.SIGALRM, job.watch_parent)
            signal.siginterrupt(signal.SIGALRM, False)
            signal.setitimer(signal.ITIMER_REAL, _WATCH, _WATCH)
        job.serve()
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_REAL, 0)
    _leave(folder)
