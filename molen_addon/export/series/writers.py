"""Writers of time series as CSV, NPZ and JSON, all with the same column names.

Rows are solved as they are written, so memory use stays constant. Each writer is a generator: it
works as it is iterated, and yields its progress as a number of rows.
"""

from __future__ import annotations

import json
import tempfile
from collections.abc import Generator
from pathlib import Path

from ...solver.results.history import History
from ..cells import csv_encoding, csv_line
from .archive import Archive
from .lines import line_writer

Writing = Generator[int, None, None]

# Twelve digits of a late time would misplace a fast part by far more than its own last digit.
# Fifteen are the most that still show a time such as 0.1 as it was meant.
_DIGITS, _TIME_DIGITS = 12, 15
_JSON_ROWS = 16384


def write_csv(history: History, path: Path) -> Writing:
    header = [f"{name} [{unit}]" for name, unit in history.units.items()]
    digits = [_TIME_DIGITS if name == "time" else _DIGITS for name in history]
    with path.open("wb") as file:
        file.write(csv_line(header).encode(csv_encoding(header)))
        write_lines, done = line_writer(file.write, digits, history.backend), 0
        for block in history.blocks():
            write_lines(block)
            done += block.shape[1]
            yield done


def write_npz(history: History, path: Path) -> Writing:
    with path.open("wb") as file:
        archive = Archive(file, list(history), history.count)
        for block in history.blocks():
            archive.extend(block)
            yield archive.filled
        archive.finish()


def write_json(history: History, path: Path) -> Writing:
    """Write one JSON object, with a list of exact numbers under each name.

    The length of a column's text is not known in advance, so the columns first go to a temporary
    file. That file lies beside the output, since the system's temporary folder may be held in
    memory.
    """
    count, passes = history.count, len(history) + 1
    with tempfile.TemporaryFile(dir=path.parent) as spool, path.open("wb") as file:
        archive = Archive(spool, list(history), count)
        for block in history.blocks():
            archive.extend(block)
            yield archive.filled // passes
        for index, name in enumerate(history):
            file.write(f"{',' if index else '{'}\n{json.dumps(name)}: [".encode())
            for start in range(0, count, _JSON_ROWS):
                values = archive.read(index, start, min(_JSON_ROWS, count - start)) + 0.0
                numbers = json.dumps(values.tolist(), separators=(",", ":"))[1:-1]
                file.write(f"{',' if start else ''}{numbers}".encode())
                yield ((index + 1) * count + start + len(values)) // passes
            file.write(b"]")
        file.write(b"\n}\n")


WRITERS = {".csv": write_csv, ".npz": write_npz, ".json": write_json}
