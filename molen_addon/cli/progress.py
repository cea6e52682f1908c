"""One line on a terminal that says how far long work has got."""

from __future__ import annotations

import os
import sys
import threading
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from ..blender_process import threads_allowed

_PATIENCE = 1.0  # seconds of work before anything is shown
_PAUSE = 0.2  # seconds between redrawings


class Progress:
    """Use as `with Progress("writing a.csv", "rows") as progress: progress(done, total)`.

    It writes to standard error, and only if that is a terminal. The line is wiped on leaving.
    """

    def __init__(self, label: str, unit: str = "", clock: Callable[[], float] = monotonic) -> None:
        self._label, self._unit, self._clock = label, unit, clock
        self._terminal = sys.stderr is not None and sys.stderr.isatty()
        self._start = clock()
        self._due = self._start + _PATIENCE
        self._shown = 0  # columns that the line takes

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def __call__(self, done: int, total: int) -> None:
        if not self._terminal or (now := self._clock()) < self._due:
            return
        self._due = now + _PAUSE
        words = [f"{100 * done // max(total, 1)}%"]
        if self._unit:
            words.append(f"{done:,} of {total:,} {self._unit}")
        if 0 < done < total:
            words.append(f"{_span((now - self._start) * (total - done) / done)} left")
        self.show(", ".join(words))

    def show(self, state: str) -> None:
        line = _fitted(f"{self._label}: {state}")
        width = sum(map(_width, line))
        self._write("\r" + line + " " * (self._shown - width))
        self._shown = width

    def clear(self) -> None:
        """Wipe the line, so that something else can be printed. The next call draws it again."""
        if self._shown:
            self._write("\r" + " " * self._shown + "\r")
            self._shown = 0

    def _write(self, text: str) -> None:
        with suppress(OSError):  # a terminal that has gone must not stop the work
            sys.stderr.write(text)
            sys.stderr.flush()


@contextmanager
def waiting(label: str) -> Iterator[None]:
    """For work that cannot say how far it has got: the line shows how long it has taken."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield
        return
    if not threads_allowed():
        with Progress(label) as line:
            line.show("please wait")
            yield
        return
    over, start = threading.Event(), monotonic()

    def tick() -> None:
        with Progress(label) as line:
            while not over.wait(_PATIENCE):
                line.show(f"{_span(monotonic() - start)} so far")

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        over.set()
        ticker.join()


def _span(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _width(letter: str) -> int:
    return 2 if unicodedata.east_asian_width(letter) in "WF" else 1


def _fitted(line: str) -> str:
    """Cut the start off a line until it fits, since a line that wraps cannot be drawn over."""
    columns = 0
    with suppress(OSError, ValueError):
        columns = os.get_terminal_size(sys.stderr.fileno()).columns
    letters = [letter if letter.isprintable() else "?" for letter in line]
    while sum(map(_width, letters)) >= (columns or 80):
        del letters[0]
    return "".join(letters)
