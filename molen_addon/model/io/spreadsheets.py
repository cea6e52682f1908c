"""A table of numbers, however a spreadsheet or a person has separated and spelled them."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from ..errors import InputError, input_error
from ..limits import MOST_ITEMS
from ..values import exact
from .files import NOT_UTF8, STRAY_BYTE, spelt_out

# Each separator, and the decimal mark that goes with it. A comma comes late, as cells may hold one.
_SEPARATORS = {"\t": None, ";": ",", "|": None, ",": ".", " ": "."}
_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(\d*|[1-9]\d?\d?(?P<group>[{other}' ])\d{{3}}((?P=group)\d{{3}})*)"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
# The minus sign, the en dash, the typographic apostrophe, and spaces that do not break.
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u2019\u00a0\u202f\u2009", "--'   ", "\ufeff\u200b")


@dataclass(frozen=True)
class Row:
    """One row of a spreadsheet, as text."""

    number: int  # as an editor counts
    cells: list[str]  # trimmed, and without the empty ones at the end
    width: int = 0  # how many cells were written, with those empty ones

    def error(self, message: str) -> InputError:
        return InputError(f"row {self.number}: {message}")

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    """A spreadsheet split into cells, with its header row if it has one."""

    header: Row | None
    rows: list[Row]  # at least one; under a header, with the comments and totals still among them
    separator: str
    titles: list[Row] = field(default_factory=list)  # the rows above the header
    doubts: list[str] = field(default_factory=list)  # what the user is to be warned of

    def numbers(self, columns: Mapping[str, int]) -> list[list[Fraction]]:
        """These columns, row by row. One decimal mark must serve them all."""
        if self.header:
            for row in self.rows:
                _check_width(row, len(self.header.cells), self.separator)
        cells = [(row, name, row.cell(i)) for row in self.rows for name, i in columns.items()]
        by_mark = {mark: [_number(cell, mark) for _, _, cell in cells] for mark in _SPELLINGS}
        pairs = list(zip(cells, by_mark["."], by_mark[","], strict=True))
        if unread := [cell for cell, point, comma in pairs if point is None and comma is None]:
            raise input_error(
                (f"row {row.number}", f"{name} is {_not_a_number(cell)}")
                for row, name, cell in unread
            )
        fitting = [mark for mark, values in by_mark.items() if None not in values]
        if not fitting:
            (one, _, first), (other, _, second) = (
                cells[index] for index in sorted(v.index(None) for v in by_mark.values())
            )
            message = f"{second!r} has another decimal mark than {first!r} in row {one.number}"
            raise other.error(f"{message}; use the same throughout")
        doubts = [pair for pair in pairs if pair[1] != pair[2]] if len(fitting) > 1 else []
        if doubts:
            usual = _SEPARATORS[self.separator]
            for (row, name, cell), _, _ in doubts:
                if usual is None or usual not in cell:
                    whole = re.sub("[.,]", "", cell)
                    message = f"{name} is {cell!r}, which may have decimals or thousands"
                    raise row.error(f"{message}; write {cell}0 or {whole}")
                fitting = [usual]
        values = [value for value in by_mark[fitting[0]] if value is not None]
        return [values[at : at + len(columns)] for at in range(0, len(values), len(columns))]


def quoted(cell: str) -> str:
    return f"'{spelt_out(cell[:40])}'" if STRAY_BYTE.search(cell) else repr(cell[:40])


def _not_a_number(cell: str) -> str:
    if STRAY_BYTE.search(cell):
        return f"{quoted(cell)}, which {NOT_UTF8}"
    return f"{quoted(cell) if cell else 'empty'}; expected a number"


def _check_width(row: Row, width: int, separator: str) -> None:
    if len(row.cells) > width:
        mend = "; with decimal commas, separate by semicolons" if separator == "," else ""
        raise row.error(f"it has {len(row.cells)} cells, and the header {width}{mend}")


def _check_quotes(rows: list[Row], separator: str) -> None:
    """A quote that is left open in a note makes one cell of the rows after it."""
    for row in rows:
        for line in (line for cell in row.cells for line in cell.split("\n")[1:]):
            cells = [cell.strip(' "') for cell in line.split(separator)]
            if sum(map(is_number, cells)) > 1 or is_number(cells[0]):
                raise row.error(f"a quote is left open, and takes in {quoted(line)}; close it")


def _number(cell: str, mark: str) -> Fraction | None:
    if fraction := re.fullmatch(r"(\d{1,99})/([1-9]\d{0,98})", cell, re.ASCII):
        return Fraction(int(fraction[1]), int(fraction[2]))
    if not (spelled := _SPELLINGS[mark].fullmatch(cell)):
        return None
    value = float(cell.replace(spelled["group"] or " ", "").replace(",", "."))
    return exact(value) if math.isfinite(value) else None


def readings(cell: str) -> list[Fraction]:
    """The numbers that a cell may be, with either decimal mark."""
    return [value for mark in _SPELLINGS if (value := _number(cell, mark)) is not None]


def is_comment(row: Row) -> bool:
    """Return whether a row is a # comment, and not a spreadsheet error such as #N/A or ####."""
    if re.fullmatch("##+", row.cells[0]) and any(map(is_number, row.cells)):
        return False
    return bool(re.match(r"#(?!(?:N/A|NV|[A-Z/0]{3,}[!?]|ZAHL!)$)", row.cells[0]))


def is_number(cell: str) -> bool:
    return any(_number(cell, mark) is not None for mark in _SPELLINGS)


def _split(text: str, separator: str) -> list[Row]:
    """The rows that hold anything."""
    if separator == " ":
        text = re.sub(r"(?m)^ +| +(?=[(\[])", "", text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows, number = [], 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            rows += [Row(number, cells, len(raw))] if cells else []
            number = reader.line_num + 1
    except csv.Error:
        raise InputError(f"row {number}: a cell is too long; is a quote left open?") from None
    return rows


def read_sheet(text: str, is_header: Callable[[list[str]], bool]) -> Sheet:
    """The table under the first header; without one, from the first row of numbers on."""
    if text.count("\n") > MOST_ITEMS + 1:
        raise InputError(f"it has more than {MOST_ITEMS:,} rows, the most that Molen reads")
    text = text.translate(_TYPOGRAPHY)
    splits = {mark: _split(text, mark) for mark in _SEPARATORS if mark in text}
    for separator, rows in splits.items():
        for at, header in enumerate(rows):
            if separator == " " and header.cells[0] == "#":  # as NumPy and gnuplot write it
                header = Row(header.number, header.cells[1:])
            if not any(map(is_number, header.cells)) and is_header(header.cells):
                return _headed(header, rows[:at], rows[at + 1 :], separator)
            if _is_data(rows[at]) and len(header.cells) > 2:
                break
    # Without a header, the separator is the one that gives most rows of numbers.
    counts = {separator: sum(map(_is_data, rows)) for separator, rows in splits.items()}
    separator = max(counts, key=counts.__getitem__, default="")
    if not counts.get(separator):
        raise InputError(
            "it holds no points; expected a header such as x,y,seconds, then a row each"
        )
    if separator == "," and counts.get(" "):
        _refuse_two_readings(splits[","], splits[" "])
    rows = splits[separator]
    at = next(at for at, row in enumerate(rows) if _is_data(row))
    return _bare(rows[:at], rows[at:], separator)


def _refuse_two_readings(by_commas: list[Row], by_spaces: list[Row]) -> None:
    """Refuse a row such as `120,5 140,5`, which may be split at its spaces or at its commas."""
    spaced = {row.number: row for row in by_spaces if _is_data(row)}
    for row in filter(_is_data, by_commas):
        if (other := spaced.get(row.number)) and any(" " in cell for cell in row.cells):
            halves = " ".join(other.cells).replace(",", ".")
            whole = ",".join(row.cells).replace(" ", "")
            message = f"{quoted(' '.join(other.cells))} may be split at its spaces or at its commas"
            raise row.error(f"{message}; write {halves} or {whole}, or add a header such as x y")


def _is_data(row: Row) -> bool:
    cells = [cell for cell in row.cells if cell]
    return len(cells) > 1 and all(map(is_number, cells))


def _headed(header: Row, above: list[Row], below: list[Row], separator: str) -> Sheet:
    if stray := next(filter(_is_data, above), None):
        raise stray.error(f"these numbers stand above the header, which is in row {header.number}")
    rows = [row for row in below if row.cells != header.cells]
    if not rows:
        raise header.error("no points follow this header")
    _check_quotes(rows, separator)
    return Sheet(header, rows, separator, above)


def _bare(above: list[Row], rows: list[Row], separator: str) -> Sheet:
    """Return a sheet with no header. Refuse a title row that may be a mistyped point or header."""
    _check_quotes([*above, *rows], separator)
    above, rows = ([row for row in each if not is_comment(row)] for each in (above, rows))
    width = len(rows[0].cells)
    for row in above:
        numbers = sum(map(is_number, row.cells))
        figures = re.fullmatch(r"[-+(]?[\d.]++(?:[\s,;|]++[-+]?[\d.]++)++\)?", row.cells[0])
        if (
            is_number(row.cells[0])
            or figures
            or numbers > 1
            or (numbers and len(row.cells) == width)
        ):
            text = next((cell for cell in row.cells if not is_number(cell)), row.cells[0])
            raise row.error(f"{quoted(text)} stands among numbers; mend it, or remove the row")
    if above and sum(map(bool, above[-1].cells)) >= sum(map(bool, rows[0].cells)):
        raise above[-1].error("this header has no columns 'x' and 'y'; name them so")
    for row in rows:
        if len(row.cells) != width:
            raise row.error(f"it has {len(row.cells)} cells, and row {rows[0].number} has {width}")
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows)
    return Sheet(None, [Row(row.number, row.cells[margin:]) for row in rows], separator)
