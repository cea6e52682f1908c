"""A table of designs for a sweep: a column for each key that varies, and a row for each design."""

from __future__ import annotations

import re
import warnings
from pathlib import Path

from ..design import Design
from ..errors import InputError, MolenWarning, listing
from ..keys import keys_of
from ..limits import MOST_FAULTS
from .files import NOT_UTF8, STRAY_BYTE, read_text
from .margins import data_rows, unread_numbers
from .spreadsheets import quoted, read_sheet

_PATH = re.compile(r"[a-z]+\.\S")  # how a path of keys begins


def read_designs(file: str, own: tuple[str, str]) -> list[dict[str, float]]:
    """Each row's values by their paths of keys. Columns of notes, labels and counts are ignored.

    `own` is the first and the last heading of a table that a sweep wrote. Its measures are ignored.
    """
    top = keys_of(Design)

    def is_own(cells: list[str]) -> bool:
        return cells[:1] == [own[0]] and own[1] in cells

    def is_key(cell: str) -> bool:
        first, dot, _ = cell.partition(".")
        return first in top and bool(dot)

    def is_header(cells: list[str]) -> bool:
        if len(cells) == 1 and re.search("[,;|\t]", cells[0]):
            return False  # it has another separator
        misspelt = any(_PATH.match(cell) and cell.count(".") > 1 for cell in cells)
        return is_own(cells) or any(is_key(cell.lower()) for cell in cells) or misspelt

    text = read_text(Path(file))
    if not any(mark in text for mark in ",;|\t"):
        text += "\n,"  # a single column has no separator of its own
    sheet = read_sheet(text, is_header) if _PATH.search(text.lower()) else None
    if sheet is None or (header := sheet.header) is None:
        raise InputError("expected a first row that names keys, as links.crank.length")
    columns: dict[str, int] = {}
    for index, cell in enumerate(header.cells):
        path = cell.rpartition(" [")[0] or cell if is_own(header.cells) else cell
        if is_key(path) or (_PATH.match(path) and not is_own(header.cells)):
            if STRAY_BYTE.search(path):
                raise header.error(f"{quoted(path)} {NOT_UTF8}")
            if columns.setdefault(path, index) != index:
                raise header.error(f"the key {quoted(path)} is named twice; keep one")
    if not columns:
        raise header.error("it names no key; write each as the file does, as links.crank.length")
    sheet = data_rows(sheet, columns)
    table = sheet.numbers(columns)
    if not is_own(header.cells) and (others := unread_numbers(sheet, columns)):
        message = f"{listing(others.values())} holds numbers, but is no key"
        raise header.error(f"{message}; write its path, as links.crank.length, or call it 'note'")
    for doubt in sheet.doubts[:MOST_FAULTS]:
        warnings.warn(f"{file}: {doubt}", MolenWarning, stacklevel=2)
    return [dict(zip(columns, map(float, row), strict=True)) for row in table]
