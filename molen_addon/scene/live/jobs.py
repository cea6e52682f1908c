"""Work on plain data, in a thread of its own. Nothing here touches Blender."""

from __future__ import annotations

import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ...model.errors import MolenError
from ...model.stopping import listener, stopper


class Cancelled(BaseException):
    """Raised inside a job. It is no Exception, so that no fallback of the solver's catches it."""


@dataclass(frozen=True)
class Failed:
    error: str
    faults: tuple[str, ...] = ()


_STEP = 0.2  # of the bar: what a step covers that tells how far it is
_running: set[Job] = set()


class Job:
    """`work` yields finished states, which wait in `results` for the main thread."""

    def __init__(self, work: Callable[[Job], Iterator[object]], threaded: bool) -> None:
        self.results: deque[object] = deque()
        self.doing, self.progress = "Solving", 0.0
        self.began = time.monotonic()
        self.news = threading.Event()  # set at each result, and at the end
        self.taken = threading.Event()
        self.done = False
        self._stop, self._step_from = False, 0.0
        self._thread = None
        if threaded:
            self._thread = threading.Thread(target=self._run, args=(work,), name="Molen")
            self._thread.daemon = True  # quitting Blender does not wait for it
            _running.add(self)
            self._thread.start()
        else:
            self._run(work)

    def _run(self, work: Callable[[Job], Iterator[object]]) -> None:
        before, heard = stopper.set(self.check), listener.set(self._advance)
        try:
            for result in work(self):
                self.results.append(result)
                self.news.set()
                self.check()
        except Cancelled:
            pass
        except MolenError as error:
            self.results.append(Failed(str(error), error.parts))
        except Exception as error:
            self.results.append(failure(error))
        finally:
            stopper.reset(before)
            listener.reset(heard)
            self.done = True
            self.news.set()
            _running.discard(self)

    def check(self) -> None:
        if self._stop and not self.done:
            raise Cancelled

    def step(self, doing: str, progress: float) -> None:
        """For the work to say how far it is, and to learn that it may stop."""
        self.doing, self.progress, self._step_from = doing, progress, progress
        self.check()

    def _advance(self, share: float) -> None:
        self.progress = min(self._step_from + _STEP * share, 1.0)

    def hand_over(self) -> None:
        """Wait a moment for the last result to be taken: two threads would slow each other."""
        if self._thread is not None:
            self.taken.wait(0.5)
        self.check()

    def cancel(self) -> None:
        self._stop = True
        self.taken.set()

    def join(self) -> None:
        if self._thread is not None:
            self._thread.join()


def failure(error: Exception) -> Failed:
    """For an error that was not foreseen. The console gets its traceback."""
    traceback.print_exception(error)
    return Failed(f"Molen failed on this mechanism: {type(error).__name__}: {error}")


def end_all() -> None:
    """Cancel every job, and wait until its thread is gone."""
    jobs = list(_running)
    for job in jobs:
        job.cancel()
    for job in jobs:
        job.join()
