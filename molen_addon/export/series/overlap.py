"""Runs calls into the C extension, which releases the GIL, on two threads."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

UNDER_WAY = 4  # the most tasks in flight, so task n may reuse the buffer of task n - 4


def overlap(tasks: Iterable[Callable[[], T]], finish: Callable[[T], object], threads: bool) -> None:
    """Do `for task in tasks: finish(task())`, overlapping the tasks if `threads` is true.

    Only the tasks run on other threads, which end with this call. The caller's thread makes them
    and finishes them, in order.
    """
    if not threads:
        for task in tasks:
            finish(task())
        return
    waiting: deque[Callable[[], T]] = deque()
    with ThreadPoolExecutor(2) as pool:
        for task in tasks:
            try:
                waiting.append(pool.submit(task).result)
            except RuntimeError:  # no thread can start, as when Python is exiting
                pool.shutdown()
                waiting.append(task)
            if len(waiting) == UNDER_WAY:
                finish(waiting.popleft()())
        for result in waiting:
            finish(result())
