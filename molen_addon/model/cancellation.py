"""Stopping a thread's long work, where nothing is half done, and hearing how far it is."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar

# Each thread has its own. The function raises if that thread's work is no longer wanted.
stopper: ContextVar[Callable[[], None]] = ContextVar("stopper", default=lambda: None)
listener: ContextVar[Callable[[float], None]] = ContextVar("listener", default=lambda share: None)


def checkpoint() -> None:
    stopper.get()()


def tell(share: float) -> None:
    """How far the step in hand is, from 0 to 1."""
    listener.get()(share)
