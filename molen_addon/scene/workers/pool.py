"""The worker processes, and the jobs that run in them. A timer calls `poll`, which never blocks.

Workers stay warm between jobs. Edits have workers of their own, so that no export or search holds
an edit up, and so that the solids of the last edit are kept. `worker` has the protocol.
"""

from __future__ import annotations

import ctypes
import functools
import io
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from ...blender_process import command_for
from ..data.window import inform
from . import transfer
from .jobs import Failed, Job, Work
from .worker import READY, REPORT_INTERVAL, JobEnd

# An "edit" job solves and bakes a mechanism. A "task" is any other work on plain data.
# A "scene" job opens a .blend, so it gets a worker of its own, with the user's preferences.
Purpose = Literal["edit", "task", "scene"]

_MOST = 3  # workers at once for one purpose; one of them stays when they are idle
# The seconds that a job waits for a busy worker before another is started.
_QUEUED = {"edit": 0.25, "task": 3.0, "scene": 0.0}
_STUBBORN = 2.0  # seconds after which a worker is killed if its cancelled job goes on
_NAP = 0.002  # seconds between polls while Blender waits for a job


class RemoteJob(Job):
    """A job that runs in a worker process.

    If it cannot be pickled, or no worker starts, it runs in Blender itself and blocks it.
    """

    def __init__(self, work: Work, doing: str, purpose: Purpose, kinds: Iterable[str]) -> None:
        """Queue the work. The users' constraint classes for `kinds` are sent along with it."""
        super().__init__(doing)
        self.work, self.purpose = work, purpose
        self.cancelled: float | None = None
        self.retried = False
        request = io.BytesIO()
        try:
            transfer.dump_constraints(kinds, request)
            transfer.dump((doing, work), request)
        except Exception:  # pickling runs the user's own code
            self.run_here()
        else:
            self.request = request.getvalue()
            _queue.append(self)
            poll()

    def run_here(self) -> None:
        """Do the work in this process, as a fallback."""
        self.results.clear()
        if self.purpose == "scene":
            self.fail("Molen could not hand this to a second Blender")
        else:
            self.run(self.work)

    def fail(self, message: str) -> None:
        self.deliver(Failed(message))
        self.done = True

    def cancel(self) -> None:
        if self.cancelled is None and not self.done:
            self.cancelled = time.monotonic()
            if self in _queue:
                _queue.remove(self)
                self.done = True
            for worker in [each for each in _workers if each.job is self]:
                worker.stop_job()

    def wait(self, seconds: float | None = None, any_result: bool = False) -> None:
        end = time.monotonic() + (math.inf if seconds is None else seconds)
        poll()
        while not (self.done or (any_result and self.results)) and time.monotonic() < end:
            time.sleep(_NAP)
            poll()


class WorkerProcess:
    """Blender's handle on one worker process, and on the temporary folder that they share."""

    def __init__(self, purpose: Purpose) -> None:
        self.purpose, self.ready = purpose, False
        self.job: RemoteJob | None = None
        self._number, self._received = -1, 0
        self._read_at = 0.0  # when the job's progress was last read
        self._meshes = transfer.SentMeshes()
        self._folder = folder = Path(tempfile.mkdtemp(prefix="molen-"))
        # Its own scratch files go where they are cleared away, however it ends.
        places = ["TMPDIR", "TEMP", "TMP", *["BLENDER_USER_RESOURCES"] * (purpose != "scene")]
        with (folder / "log").open("wb") as log:
            try:
                self.process = subprocess.Popen(
                    command_for(None, "scene.workers.worker", [str(folder)], purpose != "scene"),
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    env=os.environ | dict.fromkeys(places, str(folder)),
                    start_new_session=True,  # Ctrl-C in Blender's terminal must not reach it
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            except OSError:
                shutil.rmtree(folder, ignore_errors=True)
                raise
        if sys.platform == "win32":
            handle = ctypes.c_void_p(self.process._handle)  # type: ignore[attr-defined]
            ctypes.WinDLL("kernel32").AssignProcessToJobObject(_job_object(), handle)

    def _file(self, suffix: object) -> str:
        """Return a path as text, since making `Path` objects would be most of a poll's work."""
        return f"{self._folder}{os.sep}{self._number}.{suffix}"

    def start(self, job: RemoteJob) -> None:
        self.job, self._number, self._received = job, self._number + 1, 0
        assert self.process.stdin is not None
        Path(self._file("job")).write_bytes(job.request)
        self.process.stdin.write(b".")

    def stop_job(self) -> None:
        if self.purpose == "scene":  # a render passes no checkpoint
            self.close()
        else:
            with suppress(OSError):
                Path(self._file("stop")).touch()

    def poll(self) -> None:
        """Take the results that have arrived, and notice if the process has ended."""
        ended = self.process.poll() is not None
        self.ready = self.ready or (self._folder / READY).exists()
        if job := self.job:
            self._read_progress(job)
            self._receive(job)
        if job and job.done and self.purpose == "scene":
            self.close()
        elif ended:
            self.report_loss(f"exit status {self.process.returncode}")
        elif self.job and self.job.cancelled and time.monotonic() > self.job.cancelled + _STUBBORN:
            self.close()

    def _read_progress(self, job: RemoteJob) -> None:
        if (now := time.monotonic()) - self._read_at > REPORT_INTERVAL:
            self._read_at = now
            with suppress(OSError, ValueError):  # it may be half written
                report = Path(self._file("progress")).read_text("utf-8")
                share, doing = report[: report.rindex("\n")].split(" ", 1)
                job.progress, job.doing = float(share), doing

    def _receive(self, job: RemoteJob) -> None:
        while self.job is job and os.access(path := self._file(self._received), os.F_OK):
            self._received += 1
            try:
                with Path(path).open("rb") as file:
                    result = transfer.load(file, self._meshes)
            except Exception:  # it names a class that only the worker has
                self.job = None
                self.close()
                result = JobEnd(portable=False)
            if isinstance(result, JobEnd):
                self.job = None
                for each in self._folder.glob(f"{self._number}.*"):
                    with suppress(OSError):
                        each.unlink()
                if not result.portable and not job.cancelled:
                    job.run_here()
                job.done = True
            elif not job.cancelled:
                job.deliver(result)

    def report_loss(self, cause: str) -> None:
        """Report that the process is lost, and give its job one more try in a new worker."""
        job, self.job = self.job, None
        with suppress(OSError):
            log = (self._folder / "log").read_text("utf-8", "replace")
            print(f"Molen's worker process stopped ({cause}):", *log.splitlines()[-20:], sep="\n")
        self.close()
        if not self.ready:
            _give_up(self.purpose, cause)
        elif job is None or job.cancelled or not (job.retried or self.purpose == "scene"):
            inform(f"Molen's worker process stopped ({cause}); another takes over")
            if job is not None:
                job.retried, job.done = True, bool(job.cancelled)
                _queue[:0] = [] if job.done else [job]
        else:
            job.fail(f"Molen's worker process stopped on this ({cause}); the console has more")

    def close(self) -> None:
        """Kill the process and remove its folder."""
        if self in _workers:
            _workers.remove(self)
        with suppress(OSError), self.process:
            self.process.kill()
        shutil.rmtree(self._folder, ignore_errors=True)
        if self.job is not None:
            self.job.done, self.job = True, None


_workers: list[WorkerProcess] = []
_queue: list[RemoteJob] = []
_warmed = [False]


@functools.cache
def _job_object() -> ctypes.c_void_p:
    """Return a Windows job object, whose processes the system kills when Blender ends."""
    kernel = ctypes.WinDLL("kernel32")  # type: ignore[attr-defined]
    kernel.CreateJobObjectW.restype = ctypes.c_void_p
    handle = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
    limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, on 64 bits
    limits[4] = 0x2000  # LimitFlags: JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
    kernel.SetInformationJobObject(handle, 9, limits, ctypes.sizeof(limits))
    return handle


def _give_up(purpose: Purpose, cause: str) -> None:
    """Run the queued jobs in Blender itself, because no worker would start."""
    inform(f"Molen's worker process did not start ({cause}), so Blender waits for Molen")
    for job in [each for each in _queue if each.purpose == purpose]:
        _queue.remove(job)
        job.run_here()


def _launch(purpose: Purpose) -> None:
    try:
        _workers.append(WorkerProcess(purpose))
    except OSError as error:
        _give_up(purpose, str(error))


def warm_up() -> None:
    """Start the worker for edits, so that the first edit need not wait for it."""
    if not _warmed[0] and not any(each.purpose == "edit" for each in _workers):
        _warmed[0] = True
        with suppress(OSError):  # the first job will say so
            _workers.append(WorkerProcess("edit"))


def poll() -> bool:
    """Collect results, hand out queued jobs and end spare workers. Return whether a job is left."""
    for worker in list(_workers):
        worker.poll()
    for job in list(_queue):
        if job in _queue:
            _assign(job)
    idle = [each for each in _workers if each.ready and each.job is None]
    for worker in idle:
        first = next(each for each in _workers if each.purpose == worker.purpose)
        if worker is not first or worker.purpose == "scene":
            worker.close()
    return bool(_queue) or any(each.job for each in _workers)


def _assign(job: RemoteJob) -> None:
    """Give a job to an idle worker, or start a worker if the job has waited long enough."""
    suited = [each for each in _workers if each.purpose == job.purpose]
    if worker := next((each for each in suited if each.ready and each.job is None), None):
        _queue.remove(job)
        try:
            worker.start(job)
        except OSError as error:
            worker.report_loss(str(error))
    elif not suited or (
        time.monotonic() - job.began > _QUEUED[job.purpose]
        and len(suited) < _MOST
        and all(each.job and not each.job.cancelled for each in suited)
    ):
        _launch(job.purpose)


def cancel_all() -> None:
    for job in [*_queue, *(each.job for each in _workers if each.job)]:
        job.cancel()


def shut_down() -> None:
    """End every worker. One that is writing a file first gets a moment to remove it."""
    cancel_all()
    for job in [each.job for each in _workers if each.job and each.purpose == "task"]:
        job.wait()
    while _workers:
        _workers[0].close()
    _warmed[0] = False
