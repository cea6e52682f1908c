"""Python processes that work for this one, started the same way on every system.

`multiprocessing` does not serve: forking is unsafe beside threads, as in Blender, and spawning runs
the user's script again, and cannot import an extension by the name that Blender gave it.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from .shipping import pack

_PACKAGE = __name__.rsplit(".", 3)[0]
_FOLDER = Path(__file__).parents[2]
# Replies go where the standard output went; what a user's function prints goes to standard error.
_PROGRAM = """
import importlib, importlib.util, os, pickle, sys, types
replies = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
sys.path[:], package, file, server = pickle.load(sys.stdin.buffer)
parent = package
while parent := parent.rpartition(".")[0]:
    sys.modules[parent] = types.ModuleType(parent)
spec = importlib.util.spec_from_file_location(package, file)
sys.modules[package] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[package])
importlib.import_module(server).serve(sys.stdin.buffer, replies)
"""
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class NoProcessError(Exception):
    """The work cannot be handed to another process."""


class ProcessLostError(Exception):
    """A process ended in the middle of its work."""


def core_count() -> int:
    """The cores that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def serve(requests: Any, replies: Any) -> None:
    """Run a worker: load a function, say whether that worked, and call it until input ends."""

    def reply(value: object) -> None:
        replies.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
        replies.flush()

    with suppress(EOFError, BrokenPipeError):
        packed = pickle.load(requests)
        try:
            function = pickle.loads(packed)
        except Exception as error:
            return reply(f"{type(error).__name__}: {error}")
        reply(None)
        while True:
            reply(function(pickle.load(requests)))


class Processes:
    """Calls `function` in another process. Each thread that calls it gets a process of its own."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        if not sys.executable or getattr(sys, "frozen", False):
            raise NoProcessError("this program has no Python to start")
        try:
            self._packed = pack(function)
        except Exception as error:  # pickling runs the user's own code
            raise NoProcessError(f"{type(error).__name__}: {error}") from None
        self._own = threading.local()
        self._lock = threading.Lock()
        self._started: list[subprocess.Popen[bytes]] = []
        self._killed = False

    def __call__(self, argument: object) -> Any:
        process, self._own.process = getattr(self._own, "process", None) or self._start(), None
        answer = _ask(process, argument)
        self._own.process = process
        return answer

    def in_turn(self, tasks: Iterable[tuple[Any, object]], count: int) -> Iterator[tuple[Any, Any]]:
        """Keep `count` processes at work with no thread, by hearing their answers in rotation.

        A task is a label and an argument, and this yields the label and the answer. A task whose
        process is lost is left out.
        """
        busy: deque[tuple[Any, subprocess.Popen[bytes]]] = deque()
        tasks, idle = iter(tasks), None
        while True:
            for label, argument in islice(tasks, count - len(busy)):
                process, idle = idle or self._start(), None
                with suppress(OSError):  # hearing its answer finds that it is lost
                    _tell(process, argument)
                busy.append((label, process))
            if not busy:
                return
            label, process = busy.popleft()
            with suppress(ProcessLostError):
                answer, idle = _ask(process), process
                yield label, answer

    def _start(self) -> subprocess.Popen[bytes]:
        try:
            with self._lock:
                if self._killed:
                    raise NoProcessError("the sweep has ended")
                # Ctrl-C must not reach it: this process decides what becomes of the rows.
                process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _PROGRAM],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | _ONE_THREAD,
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
                self._started.append(process)
            setting = sys.path, _PACKAGE, str(_FOLDER / "__init__.py"), __name__
            refusal = _ask(process, setting, self._packed)
        except (OSError, ProcessLostError) as error:
            refusal = f"{sys.executable} did not start: {error}"
        if refusal is not None:
            raise NoProcessError(refusal)
        return process

    def kill(self) -> None:
        """End every process now. The calls in progress raise."""
        with self._lock:
            self._killed = True
        for process in self._started:
            process.kill()

    def close(self) -> None:
        """End the processes and close their pipes. Call it once no thread is using them."""
        for process in self._started:
            with suppress(OSError), process:
                process.kill()


def _tell(process: subprocess.Popen[bytes], *messages: object) -> None:
    assert process.stdin
    process.stdin.write(b"".join(map(pickle.dumps, messages)))
    process.stdin.flush()


def _ask(process: subprocess.Popen[bytes], *messages: object) -> Any:
    assert process.stdout
    try:
        _tell(process, *messages)
        return pickle.load(process.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        process.kill()
        raise ProcessLostError(f"it ended with status {process.wait()}") from None
