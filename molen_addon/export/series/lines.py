"""Formats numbers as lines of comma-separated text: in C, or to the same bytes in Python."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle

import numpy as np

from ...analysis.sweep.processes import core_count
from ...blender_process import threads_allowed
from ...geometry.arrays import Array
from ...solver.autodiff.backends import Backend, native_module
from .overlap import UNDER_WAY, overlap

_CELLS = 1 << 15  # numbers in a piece of text, which should stay in the processor's cache
_CELL_BYTES, _SPARE_BYTES = 23, 32  # as in native/decimal.h


def line_writer(
    write: Callable[[bytes | memoryview], object], digits: Sequence[int], backend: Backend
) -> Callable[[Array], None]:
    """Return a function that formats blocks (columns, rows) and passes the text to `write`.

    `write` gets the text in pieces, in a buffer that is reused after it returns. A column is
    written as by "%.*g" with its `digits`, from 12 to 15, except that zero has no sign.
    """
    module, step = native_module(), max(1, _CELLS // len(digits))
    native = None if backend.name == "numpy" or isinstance(module, str) else module
    line = b",".join(b"%%.%dg" % each for each in digits) + b"\n"
    wanted = np.array(digits, np.int32)
    rooms = np.empty((UNDER_WAY, step * len(digits) * _CELL_BYTES + _SPARE_BYTES), np.uint8)

    def text_of(piece: Array, room: memoryview) -> bytes | memoryview:
        if native is None:
            return line * piece.shape[1] % tuple((piece.T + 0.0).ravel().tolist())
        return room[: native.write_lines(room, piece, wanted)]

    def write_block(block: Array) -> None:
        pieces = [block[:, start : start + step] for start in range(0, block.shape[1], step)]
        tasks = (partial(text_of, piece, room.data) for piece, room in zip(pieces, cycle(rooms)))
        pays = native is not None and len(pieces) > 2 and core_count() > 1
        overlap(tasks, write, pays and threads_allowed())

    return write_block
