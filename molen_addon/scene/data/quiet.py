"""Silencing the messages that Blender writes directly to standard output and standard error."""

from __future__ import annotations

import ctypes
import functools
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress

_OUTPUTS = (1, 2)


def flush_outputs() -> None:
    """Flush the output buffers of both Python and the C library."""
    sys.stdout.flush()
    sys.stderr.flush()
    with suppress(OSError, AttributeError):
        _c_library().fflush(None)


@functools.cache
def _c_library() -> ctypes.CDLL:
    return ctypes.CDLL("ucrtbase" if os.name == "nt" else None)


@contextmanager
def quietly() -> Iterator[None]:
    """Discard all output inside the block. An operator that fails still raises its message."""
    flush_outputs()
    kept = {output: os.dup(output) for output in _OUTPUTS}
    nowhere = os.open(os.devnull, os.O_WRONLY)
    try:
        for output in _OUTPUTS:
            os.dup2(nowhere, output)
        with redirect_stdout(io.StringIO()):  # sys.stdout may not be descriptor 1
            yield
    finally:
        flush_outputs()
        os.close(nowhere)
        for output, copy in kept.items():
            os.dup2(copy, output)
            os.close(copy)
