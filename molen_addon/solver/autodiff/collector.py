"""Keeps Python's cycle collector from scanning a graph over and over while it grows.

Tracing makes hundreds of thousands of objects and frees none, so those scans find nothing; and
they would make the time of planning grow faster than the mechanism.
"""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector, and restart it only if it was running, so calls may nest."""
    if running := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()
