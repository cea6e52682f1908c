"""Formats CSV lines so that a spreadsheet never runs a user's text as a formula."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

_MARKS = re.compile(r'[,;"\t\r\n]')  # characters that need quoting under any common delimiter


def csv_line(cells: Iterable[str | float | None]) -> str:
    """Return one line of CSV. Numbers read back exactly, and None is an empty cell."""
    return ",".join(map(_cell, cells)) + "\n"


def csv_encoding(texts: Iterable[str]) -> str:
    """Return UTF-8, with a byte-order mark only if some text is not ASCII.

    Spreadsheets misread other scripts without the mark, but it trips up many parsers.
    """
    return "utf-8" if all(map(str.isascii, texts)) else "utf-8-sig"


def _cell(cell: str | float | None) -> str:
    if not isinstance(cell, str):
        return "" if cell is None else repr(cell).removesuffix(".0")
    # A leading apostrophe keeps a spreadsheet from running text as a formula. Some treat full-width
    # signs as formulas too, hence the normalization.
    if unicodedata.normalize("NFKC", cell).lstrip().startswith(tuple("=+-@")):
        cell = f"'{cell}"
    return '"' + cell.replace('"', '""') + '"' if _MARKS.search(cell) else cell
