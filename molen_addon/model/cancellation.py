"""Cooperative cancellation and progress reports for a thread's long work.

The work calls `checkpoint` where it can stop safely, and `tell` to say how far it is.
"""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar

# Each thread has its own. The function raises if that thread's work is no longer wanted.
stopper: ContextVar[Callable[[], None]] = ContextVar("stopper", default=lambda: None)
listener: ContextVar[Callable[[float], None]] = ContextVar("listener", default=lambda share: None)


def checkpoint() -> None:
    stopper.get()()


def tell(share: float) -> None:
    """Report the progress of the present step, from 0 to 1."""
    listener.get()(share)
