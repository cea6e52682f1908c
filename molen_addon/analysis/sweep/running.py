"""Runs the waiting designs of a sweep: on this computer's cores, or on an executor."""

from __future__ import annotations

import pickle
import queue
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from ...blender_process import threads_allowed
from ...geometry.arrays import Array
from ...model.errors import InputError, MolenWarning
from .processes import NoProcessError, Processes, ProcessLostError, core_count
from .rows import Indices, Rows, RowStore

Submit = Callable[..., Any]  # as Executor.submit
# The seconds of work left that pay for starting threads, and for starting Python anew.
WORTH_THREADS, WORTH_PROCESSES = 0.25, 1.0
_TASK = 0.1  # seconds of work handed over at once: the most that an interrupt loses on each core
_IN_FLIGHT = 2048  # tasks: enough for a large cluster, few enough for its scheduler
_CONNECTIONS = 20  # attempts to join a Dask scheduler that does answer


class ExecutorError(InputError):
    """An executor failed, not a design. `result` holds the rows that it finished."""

    result: Any = None


def _spread(
    start: Callable[[Indices], Any], chunks: Iterator[Indices], store: RowStore, most: int
) -> None:
    """Run chunks of designs, `most` at a time. `start` returns the future of a chunk's rows."""
    pending: dict[int, tuple[Indices, Any]] = {}
    finished: queue.SimpleQueue[int] = queue.SimpleQueue()
    try:
        while True:
            for indices in islice(chunks, most - len(pending)):
                first, future = int(indices[0]), start(indices)
                pending[first] = indices, future
                future.add_done_callback(lambda _, first=first: finished.put(first))
            if not pending:
                return
            with suppress(queue.Empty):  # on Windows, Ctrl-C cannot break an endless wait
                indices, future = pending.pop(finished.get(timeout=0.1))
                store.keep(indices, future.result())
    finally:
        for _, future in pending.values():
            future.cancel()


def _chunks(indices: Indices, size: int) -> Iterator[Indices]:
    return (indices[start : start + size] for start in range(0, len(indices), size))


def _alone(
    work: Callable[[Indices], Rows], size: int, store: RowStore, worth: float
) -> tuple[Indices, float]:
    """Work in this thread until the time left is over `worth` seconds, or all is done.

    Returns the designs that are left, and the seconds that one design takes.
    """
    waiting, began, count, each = store.waiting(), time.perf_counter(), 0, 0.0
    shareable = core_count() > 1
    for indices in _chunks(waiting, size):
        store.keep(indices, work(indices))
        count, spent = count + len(indices), time.perf_counter() - began
        each = spent / count
        if shareable and spent > worth / 10 and each * (len(waiting) - count) > worth:
            break
    return waiting[count:], each


def on_threads(work: Callable[[Indices], Rows], size: int, store: RowStore) -> None:
    """Run work that releases the GIL. It gets each design once, in consecutive chunks."""
    rest, _ = _alone(work, size, store, WORTH_THREADS if threads_allowed() else np.inf)
    with ThreadPoolExecutor(core_count()) as threads:
        _spread(
            lambda part: threads.submit(work, part), _chunks(rest, size), store, 4 * core_count()
        )


def on_processes(solve: Callable[[Array], Rows], points: Array, store: RowStore) -> None:
    def here(indices: Indices) -> Rows:
        return solve(points[indices])

    rest, seconds = _alone(here, 1, store, WORTH_PROCESSES)
    if not len(rest):
        return
    try:
        with ExitStack() as stack:
            processes = Processes(solve)
            stack.callback(processes.close)
            chunks = _chunks(rest, max(1, int(_TASK / seconds)))
            if not threads_allowed():
                tasks = ((indices, points[indices]) for indices in chunks)
                for indices, rows in processes.in_turn(tasks, core_count()):
                    store.keep(indices, rows)
                for indices in _chunks(store.waiting(), 1):
                    store.keep(indices, _surviving(processes, points[indices]))
                return
            threads = stack.enter_context(ThreadPoolExecutor(core_count()))
            stack.callback(processes.kill)

            def start(indices: Indices) -> Any:
                return threads.submit(_surviving, processes, points[indices])

            _spread(start, chunks, store, 2 * core_count())
            lost = store.waiting()
            _spread(start, _chunks(lost, 1), store, 2 * core_count())
    except NoProcessError as error:
        message = f"the sweep runs on one core, as it cannot be sent to other processes: {error}"
        warnings.warn(message, MolenWarning, stacklevel=4)
        _alone(here, 1, store, np.inf)


def _surviving(processes: Processes, points: Array) -> Any:
    """Run designs in a worker. A design is blamed only if, alone, it crashes two processes."""
    for _ in range(2):
        try:
            return processes(points)
        except ProcessLostError as error:
            if len(points) > 1:
                return Rows(np.zeros(len(points), bool))
            reason = f"the process that ran this design was lost: {error}"
    return Rows(np.ones(1, bool), reasons={0: reason})


def on_executor(
    submit: Submit, solve: Callable[[Array], Rows], points: Array, size: int, store: RowStore
) -> None:
    chunks = _chunks(store.waiting(), size)
    try:
        _spread(lambda indices: submit(solve, points[indices]), chunks, store, _IN_FLIGHT)
    except Exception as error:
        raise ExecutorError(f"the executor failed: {type(error).__name__}: {error}") from error


@contextmanager
def opened(executor: Any) -> Iterator[Submit]:
    """Yield the `submit` of an executor, a Dask client or a Dask scheduler's address.

    Only a client that was opened here, from an address, is closed afterwards.
    """
    with ExitStack() as stack:
        if isinstance(executor, str):
            executor = stack.enter_context(_connect(executor))
        if not callable(getattr(executor, "submit", None)):
            raise InputError(
                "executor: expected a concurrent.futures executor, a Dask client or a Dask"
                f" scheduler's address, not {executor!r}"
            )
        is_dask = any(cls.__module__.startswith("distributed.") for cls in type(executor).__mro__)
        yield partial(_submit_sealed, executor) if is_dask else executor.submit


def _submit_sealed(client: Any, solve: Callable[[Array], Rows], points: Array) -> Any:
    """Submit a task to Dask as bytes that are unpickled inside the task.

    A Dask worker that cannot read a task drops out, and the task waits for ever. This way, a worker
    that lacks Molen sends an error back.
    """

    def sweep(sealed: bytes) -> Any:  # Dask sends a local function by value
        function, argument = pickle.loads(sealed)
        return function(argument)

    return client.submit(sweep, pickle.dumps((solve, points)), pure=False)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler's address needs Dask: pip install 'molen[dask]'") from None
    if not address.strip():
        raise InputError("the Dask scheduler's address is blank; give it as tcp://HOST:PORT")
    for _ in range(_CONNECTIONS):
        # Dask's client asserts that the scheduler's greeting comes alone. But the scheduler tells
        # every client of any other's cancelled tasks, and may send that in the same batch.
        try:
            with suppress(AssertionError):
                return Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    raise InputError(f"the Dask scheduler at {address} was too busy to greet a new client")
