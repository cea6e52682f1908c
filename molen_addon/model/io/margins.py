"""Finds a spreadsheet's rows and columns that hold no data: comments, totals, labels and notes.

Whatever is passed over here and could have been data is refused, or else listed in `Sheet.doubts`,
which become warnings.
"""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Iterator, Mapping
from dataclasses import replace

from .spreadsheets import Row, Sheet, is_comment, is_number, quoted, readings

_COUNTERS = re.compile(
    r"((point|pt|waypoint|wp|row|design|run|step|trial|case) ?)?"
    r"(n|no|nr|num|number|id|index|idx|i)?|unnamed \d+"
)
_NOTES = re.compile(r"(\w+ )?(name|label|note|comment|remark|description)s?")
_TOTALS = re.compile(
    r"(\w+ (?=total)|sub-?|zwischen)?(totals?|totale|totaal|sum|summe|somme|suma|soma|gesamt|razem"
    r"|итого|合計|合计|σ|∑)\b(?P<rest>.{0,20})",  # noqa: RUF001
    re.IGNORECASE,
)
_MEANS = re.compile(r"(average|avg|mean|mittelwert|moyenne|median)\b.{0,20}", re.IGNORECASE)
_EXTREMES = {"min": min, "minimum": min, "max": max, "maximum": max}


def words_of(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", heading.casefold())


def data_rows(sheet: Sheet, columns: Mapping[str, int]) -> Sheet:
    """The sheet without its comments and totals, given the columns that are read."""
    if sheet.header is None:
        return sheet
    for row in sheet.titles:
        numbers = [row.cell(i) for i in columns.values() if is_number(row.cell(i))]
        if len(numbers) == len(columns) > 1 and not is_comment(row):
            message = f"these numbers stand above the header, which is in row {sheet.header.number}"
            if sheet.header.number == sheet.titles[-1].number + 1:
                raise row.error(f"{message}; move them below it, or remove them")
            # An empty row sets off a block of titles, which may hold such things as an origin.
            sheet.doubts.append(f"row {row.number}: {message}, and are not read")
    rows = list(_without_comments(sheet, columns))
    rows = list(_without_totals(replace(sheet, rows=rows), columns))
    if not rows:
        raise sheet.header.error("no points follow this header")
    return replace(sheet, rows=rows)


def _without_comments(sheet: Sheet, columns: Mapping[str, int]) -> Iterator[Row]:
    """A row that starts with # is a comment, unless that is how its label is written."""
    labelled = 0 not in columns.values()
    plain = [row.cells[0] for row in sheet.rows if not is_comment(row)]
    numbered = bool(plain) and all(map(is_number, plain))  # then #2 is a 2 that was struck out
    for row in sheet.rows:
        if not is_comment(row):
            yield row
        elif labelled and any(is_number(row.cell(index)) for index in columns.values()):
            if not plain or (re.match(r"#\d", row.cells[0]) and not numbered):
                yield row
            else:
                message = f"it is skipped as a comment; if {quoted(row.cells[0])} is its label"
                sheet.doubts.append(f"row {row.number}: {message}, remove the #")


def _without_totals(sheet: Sheet, columns: Mapping[str, int]) -> Iterator[Row]:
    """Drop the rows that are labelled as totals and really are sums; refuse other summaries.

    A label alone does not make a summary: a point may well be called "mean" or "total reach".
    """
    mend = "remove the row, or rename it if it is to be read"
    kept: list[Row] = []
    since = 0  # the first row after the last subtotal
    for at, row in enumerate(sheet.rows):
        label, left = next(filter(None, row.cells)), len(sheet.rows) - at
        total, mean = _TOTALS.fullmatch(label), _MEANS.fullmatch(label)
        if (total or mean) and not all(is_number(row.cell(i)) for i in columns.values()):
            since = len(kept)
            continue
        if total:
            if any(_sums_up(row, kept[start:], columns) for start in (since, 0)):
                since = len(kept)
                continue
            message = f"{quoted(label)} is not the sum of the rows above"
            if left == 1 or not words_of(total["rest"]):
                raise row.error(f"{message}; {mend}")
            sheet.doubts.append(f"row {row.number}: {message}, so it is read; if wrong, remove it")
        elif mean and len(kept) > 1 and left < 5:
            if _is_mean(row, kept, columns):
                raise row.error(f"{quoted(label)} is the mean of the rows above; {mend}")
            message = f"{quoted(label)} is not the mean of the rows above"
            sheet.doubts.append(f"row {row.number}: {message}, so it is read; if wrong, remove it")
        elif len(kept) > 1 and left < 5 and _is_extreme(row, kept, columns):
            raise row.error(f"{quoted(label)} only repeats numbers of the rows above; {mend}")
        elif len(kept) > 1 and left == 1 and len(columns) > 1 and _sums_up(row, kept, columns):
            if any(map(_TOTALS.fullmatch, row.cells)):
                continue
            _check_last_sum(sheet, row, kept, columns)
        kept.append(row)
        yield row


def _check_last_sum(sheet: Sheet, row: Row, above: list[Row], columns: Mapping[str, int]) -> None:
    """Judge a last row that is the sum of those above, and is not labelled as a total.

    It is refused unless chance explains it, as with the corner of a square or a return to 0.
    """
    if "keep" in row.cells:
        return
    places = [index for role, index in columns.items() if role != "seconds"]
    points = list(zip(*(_values(above, index) for index in places), strict=True))
    point = tuple(_values([row], index)[0] for index in places)
    legs = sum(map(bool, _values(above, columns["seconds"]))) if "seconds" in columns else 0
    is_outside = any(
        not min(each) <= value <= max(each)
        for value, each in zip(point, zip(*points, strict=True), strict=True)
    )
    lacks_label = not row.cells[0] and all(each.cells[0] for each in above)
    is_far = is_outside and any(point) and (legs > 1 or sum(map(any, points)) > 2)
    message = "each of its numbers is the sum of those above"
    if lacks_label or is_far or legs > 3:
        raise row.error(f"{message}; remove it, or else write 'keep' beside it, under 'note'")
    if legs > 1 or (any(point) and point not in points):
        sheet.doubts.append(f"row {row.number}: {message}; if it is a total, remove it")


def _is_mean(row: Row, above: list[Row], columns: Mapping[str, int]) -> bool:
    """Whether half or more of the row's numbers are the mean or median of their column, rounded."""

    def fits(index: int, way: int) -> bool:
        values, (value,) = _values(above, index, way), _values([row], index, way)
        slack = 0.1 * (max(values) - min(values)) + 1e-3 * abs(value)
        middles = statistics.fmean(values), statistics.median(values)
        return any(abs(value - middle) <= slack for middle in middles)

    return 2 * sum(fits(i, 0) or fits(i, -1) for i in columns.values()) >= len(columns)


def _values(rows: list[Row], index: int, way: int = 0) -> list[float]:
    """Return a column's numbers. With `way` 0, the cell 1,250 is 1.25; with -1, it is 1250."""
    found = (sorted(readings(row.cell(index)), key=abs) for row in rows)
    return [float(each[way]) if each else math.nan for each in found]


def _is_extreme(row: Row, above: list[Row], columns: Mapping[str, int]) -> bool:
    """Whether this is the one row called "min" or "max", and holds those of the rows above."""
    extreme = _EXTREMES.get(row.cells[0].casefold().strip(".:"))
    if extreme is None or any(each.cells[0] == row.cells[0] for each in above):
        return False
    return all([extreme(_values(above, i))] == _values([row], i) for i in columns.values())


def _sums_up(row: Row, above: list[Row], columns: Mapping[str, int]) -> bool:
    """Whether each number of the row is the sum of its column above."""

    def fits(index: int, way: int) -> bool:
        total, (value,) = sum(_values(above, index, way)), _values([row], index, way)
        return math.isclose(value, total, rel_tol=1e-3, abs_tol=1e-9)  # as cells are rounded

    return bool(above) and all(fits(index, 0) or fits(index, -1) for index in columns.values())


def unread_numbers(sheet: Sheet, columns: Mapping[str, int]) -> dict[int, str]:
    """The headings, by index, of the other columns that hold numbers, but for counters and notes.

    Raises InputError where a decimal comma seems to have spilt a number into such a column.
    """
    assert sheet.header is not None
    found = {}
    for index, heading in enumerate(sheet.header.cells):
        cells = [row.cell(index) for row in sheet.rows]
        if index in columns.values():
            continue
        words = " ".join(words_of(heading))
        notes = _NOTES.fullmatch(words)
        is_optional = "" in cells or (notes and notes[2] not in ("name", "label"))
        if sheet.separator == "," and index - 1 in columns.values() and is_optional:
            _refuse_spill(sheet, index)
        measures = (re.sub(r" ?(mm|cm|m|in|s|ms)$|(?<=\d):(?=\d\d)", "", cell) for cell in cells)
        counter = _is_counter(words, cells, leading=index < min(columns.values(), default=0))
        if not (notes or counter) and any(map(is_number, measures)):
            found[index] = heading or f"column {index + 1}"
    return found


def _is_counter(words: str, cells: list[str], leading: bool) -> bool:
    """Whether a column numbers the rows. A heading of one letter, or none, may mean anything."""
    if not _COUNTERS.fullmatch(words):
        return False
    if len(words) > 1:
        return True
    if not all(re.fullmatch(r"#?\d{1,20}\.?", cell) for cell in cells if is_number(cell)):
        return False
    numbers = [int(cell) for cell in cells if cell.isdecimal()]
    return leading or numbers in ([*range(len(numbers))], [*range(1, len(numbers) + 1)])


def _refuse_spill(sheet: Sheet, index: int) -> None:
    """Under `length,note`, the row `22,5` is more likely 22.5 than a 22 with the note 5."""
    assert sheet.header is not None
    if any(index < row.width and not row.cell(index) for row in sheet.rows):
        return  # its writer marks an empty cell, so a number that spilt would make a row too long
    others = [row for row in sheet.rows if not row.cell(index).isdecimal()]
    before = (row.cell(index - 1) for row in sheet.rows)
    if any("." in cell for cell in before) or (len(sheet.rows) > 1 and not others):
        return
    if any(map(is_number, (row.cell(index) for row in others))):
        return
    if row := next((row for row in sheet.rows if row.cell(index).isdecimal()), None):
        whole, part = row.cell(index - 1), row.cell(index)
        message = f"{quoted(f'{whole},{part}')} may have a decimal comma"
        raise row.error(f"{message}; write {whole}.{part}, or else {whole}.0,{part}")
