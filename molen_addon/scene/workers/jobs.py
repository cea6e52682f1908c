"""A job is long work on plain data, which reports progress and can be cancelled.

A `Job` runs in the process that holds it. `pool.RemoteJob` runs in a worker process instead.
"""

from __future__ import annotations

import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ...model.cancellation import listener, stopper
from ...model.errors import MolenError

_STEP = 0.2  # the share of the progress bar that the solver's own reports cover after a `step`


class Cancelled(BaseException):
    """Raised inside a job. It is no Exception, so that no fallback of the solver's catches it."""


@dataclass(frozen=True)
class Failed:
    """The last result of a job that raised an error. `faults` names the parts to blame."""

    error: str
    faults: tuple[str, ...] = ()
    trace: str = ""  # the traceback of an error that was not foreseen


class Job:
    """One run of a `Work` function. What it yields waits in `results` until it is taken."""

    def __init__(self, doing: str = "Solving") -> None:
        self.results: deque[object] = deque()
        self.doing, self.progress = doing, 0.0
        self.began = time.monotonic()
        self.done = False
        self._step_from = 0.0

    def run(self, work: Work) -> Job:
        """Do the work now. An error becomes the last result, as a `Failed`."""
        before, heard = stopper.set(self.check), listener.set(self._advance)
        try:
            for result in work(self):
                self.deliver(result)
                self.check()
        except Cancelled:
            pass
        except Exception as error:
            self.deliver(failure(error))
        finally:
            stopper.reset(before)
            listener.reset(heard)
            self.done = True
        return self

    def deliver(self, result: object) -> None:
        """Pass one result on to whoever waits for it."""
        if isinstance(result, Failed):
            print(result.trace, end="")
        self.results.append(result)

    def check(self) -> None:
        """Raise `Cancelled` if the work is no longer wanted."""

    def step(self, doing: str, progress: float) -> None:
        """Report what the work is doing and how far it is, from 0 to 1. May raise `Cancelled`."""
        self.doing, self.progress, self._step_from = doing, progress, progress
        self.check()

    def _advance(self, share: float) -> None:
        self.progress = min(self._step_from + _STEP * share, 1.0)

    def cancel(self) -> None:
        """Stop the work, if it is still going on."""

    def wait(self, seconds: float | None = None, any_result: bool = False) -> None:
        """Block until the job is done or, with `any_result`, has a result; at most `seconds`."""


Work = Callable[[Job], Iterator[object]]  # it is given its job, and yields the results


def failure(error: Exception) -> Failed:
    """Turn an error into a result. An unforeseen one keeps its traceback."""
    if isinstance(error, MolenError):
        return Failed(str(error), error.parts)
    trace = "".join(traceback.format_exception(error))
    return Failed(f"Molen failed on this mechanism: {type(error).__name__}: {error}", (), trace)
