"""Path files: waypoints as JSON, or as a table that a spreadsheet has saved."""

from __future__ import annotations

import json
import math
import os
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from ..design import METRES
from ..errors import InputError, MolenWarning, input_error, listing
from ..keys import REQUIRED, Entry, Table, key
from ..limits import MOST_FAULTS
from ..values import BadValueError, ListOf, Point, Position, Rate, Whole
from .files import read_text
from .margins import data_rows, unread_numbers, words_of
from .spreadsheets import Row, Sheet, is_comment, quoted, read_sheet, readings
from .syntax import parse

FORMAT = 1
_SECONDS = Rate("s", least=0)

# What a column's heading may call it. "seconds" is a leg's length, and "time" a clock's reading.
_ROLES = {"x": "x", "y": "y", "z": "z", "time": "time", "t": "time"} | dict.fromkeys(
    ("seconds", "second", "secs", "sec", "s", "duration", "dt"), "seconds"
)
_FILLERS = {"at", "pos", "position", "coord", "coordinate", "target", "leg", "axis", "value"}
# Headings that are not known, but suggest a third coordinate; and those that surely are none.
_HEIGHTS = re.compile(
    r"\b([pdt]?z[\dptw]?|z(axis|pos|coord)\w*|(axis|pos|coord)\w*z|zed|height|h(ö|oe)he|hauteur"
    r"|altura|altezza|hoogte|depth|tiefe|profondeur|diepte|elev\w*|alt|altitude|vertical)\b"
    r"|^(h|level|up|lift)( [cm]?m| in)?$"
)
_OTHER_MEASURES = re.compile(
    r"\b([stfr]|time|v\w?|a\w?|feed\w*|speed|velocity|accel\w*|dist\w*|length|arc|angle|frame"
    r"|radius|diameter|width|error|tolerance|rot\w*|force|torque)\b"
)
# Right after y, a heading may be z if it says nothing, or if it has a unit of length.
_VAGUE = re.compile(r"\w\d?|(column|col|unnamed) ?\d*|.* ([cm]?m|in)|")
_PLAIN = {2: ("x", "y"), 3: ("x", "y", "seconds"), 4: ("x", "y", "z", "seconds")}
_LENGTHS = {unit: Fraction(str(size)) for unit, size in METRES.items()}
_LENGTHS |= dict.fromkeys(("inch", "inches"), _LENGTHS["in"])
_TIMES = {"ms": Fraction(1, 1000), "min": Fraction(60)}
_TIMES |= dict.fromkeys(("s", "sec", "secs", "seconds"), Fraction(1))


@dataclass(frozen=True)
class Waypoint(Entry):
    """A point of a path, and the time that the move to it takes."""

    at: Point = key(Position(), "Where it is, as [x, y] or [x, y, z].", REQUIRED)
    seconds: Fraction = key(_SECONDS, "How long the leg to it takes.", Fraction(1))


class Waypoints(ListOf):
    """A list of waypoints. A fault says which point it is in."""

    def __init__(self) -> None:
        super().__init__(Table(Waypoint))

    def read(self, raw: object) -> tuple[Waypoint, ...]:
        points: list[Waypoint] = []
        faults: list[str] = []
        for number, item in enumerate(self.items(raw), 1):
            try:
                points.append(self.item.read(item))
            except BadValueError as error:
                where = f"point {number}"
                faults += (f"{where}{name and ', '}{name}: {text}" for name, text in error.faults)
                if len(faults) > MOST_FAULTS:
                    break
        if faults:
            raise BadValueError(*faults)
        return tuple(points)


@dataclass(frozen=True)
class _PathFile(Entry):
    format: int = key(Whole(least=1), "The version of the file format.", FORMAT)
    points: tuple[Waypoint, ...] = key(Waypoints(), "The waypoints, in order.", REQUIRED)


def read_path(file: str | os.PathLike[str], units: str | None = None) -> list[dict[str, Any]]:
    """A file's points, as `points` takes them. A column that names a unit is put in `units`."""
    points, doubts = read_waypoints(file, units)
    for doubt in doubts:
        warnings.warn(doubt, MolenWarning, stacklevel=2)
    return [_plain(point) for point in points]


def read_waypoints(
    file: str | os.PathLike[str], units: str | None
) -> tuple[tuple[Waypoint, ...], list[str]]:
    """Return a file's points, and the warnings about what was left out or may be misread."""
    path = Path(file)
    if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113 (never raise)
        raise InputError("it is not a plain file")  # reading a pipe or a device may never end
    text = read_text(path)
    if path.suffix.lower() != ".json" and not text.lstrip().startswith("{"):
        sheet = read_sheet(text, _is_header)
        points = _from_sheet(sheet, units)
        return points, [f"{file}: {doubt}" for doubt in sheet.doubts[:MOST_FAULTS]]
    if text.lstrip().startswith("["):
        text = f'{{"points": {text}}}'
    elif not text.lstrip().startswith(("{", "//", "/*")):
        raise InputError('expected JSON such as {"format": 1, "points": [{"at": [0, 0]}]}')
    data = parse(text, os.fspath(file))
    version = data.get("format") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"format: it has format {version}, which needs a newer Molen")
    return _checked(data), []


def write_path(file: str | os.PathLike[str], points: Iterable[Any]) -> str:
    """The text of such a file, .csv or .json. Reading it gives the same numbers exactly."""
    suffix = Path(file).suffix.lower()
    if suffix not in (".csv", ".json"):
        raise InputError("a path is saved as .csv or .json")
    plain = [_plain(point) for point in _checked({"points": points})]
    if suffix == ".json":
        lines = ",\n".join(f"    {json.dumps(point)}" for point in plain)
        return f'{{\n  "format": {FORMAT},\n  "points": [\n{lines}\n  ]\n}}\n'
    size = max(len(point["at"]) for point in plain)
    rows = [_PLAIN[size + 1], *([*[*p["at"], 0][:size], p["seconds"]] for p in plain)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def _plain(point: Waypoint) -> dict[str, Any]:
    return {"at": Position().write(point.at), "seconds": _SECONDS.write(point.seconds)}


def _checked(data: object) -> tuple[Waypoint, ...]:
    try:
        file: _PathFile = Table(_PathFile).read(data)
    except BadValueError as error:
        raise input_error(error.faults) from None
    return file.points


def _heading(cell: str) -> tuple[str | None, str]:
    """A column's role, if it has one, and its unit: "X position (mm)" gives "x" and "mm"."""
    role, *rest = [w for w in words_of(cell) if w not in _FILLERS] or [""]
    unit = " ".join(rest).removeprefix("in ")
    if unit in ("", *_LENGTHS, *_TIMES) or re.fullmatch(r"[^(\[]*[(\[]\w+[)\]]", cell):
        return _ROLES.get(role), unit
    return None, ""


def _is_header(cells: list[str]) -> bool:
    return {"x", "y"} <= {_heading(cell)[0] for cell in cells}


def _columns(sheet: Sheet) -> dict[str, tuple[int, str]]:
    """For each role, its column and unit. A row of units is taken off the sheet's rows."""
    header = sheet.header
    first = next((row for row in sheet.rows if not is_comment(row)), sheet.rows[0])
    if header is None:
        if len(first.cells) not in _PLAIN:
            raise first.error(f"it has {len(first.cells)} columns; name x, y and seconds above it")
        return {role: (index, "") for index, role in enumerate(_PLAIN[len(first.cells)])}
    below = [cell.strip("[]()-").casefold() for cell in first.cells]
    if len(sheet.rows) > 1 and all(cell in ("", *_LENGTHS, *_TIMES) for cell in below):
        sheet.rows.remove(first)
    else:
        below = []
    headings = [_heading(cell) for cell in header.cells]
    timed = sum(role in ("seconds", "time") for role, _ in headings) > 1
    columns: dict[str, tuple[int, str]] = {}
    for index, (role, unit) in enumerate(headings):
        if timed and words_of(header.cells[index])[:1] == ["s"]:
            continue  # beside another column of time, s is the distance along the path
        if role in columns:
            raise header.error(f"two columns give {role}; keep one")
        if role is not None:
            columns[role] = index, unit or "".join(below[index : index + 1])
    if "seconds" in columns:
        columns.pop("time", None)
    return columns


def _check_unread(sheet: Sheet, header: Row, columns: dict[str, int]) -> None:
    """Refuse a column of numbers that may be the seconds or z, and warn of any other."""
    others = unread_numbers(sheet, columns)
    if others and not {"seconds", "time"} & set(columns):
        message = f"no column gives the seconds, and {listing(others.values())} is not known"
        raise header.error(f"{message}; call it 'seconds', 'time' or 'z', or remove it")
    for index, heading in others.items():
        words = " ".join(words_of(heading))
        after_y = index == columns["y"] + 1 and _VAGUE.fullmatch(words)
        may_be_z = (after_y or _HEIGHTS.search(words)) and not _OTHER_MEASURES.search(words)
        is_flat = all(set(readings(row.cell(index))) == {0} for row in sheet.rows)
        if "z" not in columns and may_be_z and not is_flat:
            message = f"{quoted(heading)} holds numbers that may be z"
            raise header.error(f"{message}; call it 'z' to read it, or 'note' to leave it out")
        message = f"the numbers under {quoted(heading)} are not read"
        sheet.doubts.append(f"row {header.number}: {message}; call it 'note' if that is right")


def _is_distance(table: list[dict[str, Fraction]]) -> bool:
    """Whether the "seconds" are within 5% of the distance along the path."""
    places = [[float(values.get(axis, 0)) for axis in "xyz"] for values in table]
    along = accumulate((math.dist(*pair) for pair in pairwise(places)), initial=0.0)
    pairs = zip(table, along, strict=True)
    return len(table) > 2 and all(math.isclose(v["seconds"], s, rel_tol=0.05) for v, s in pairs)


def _factors(header: Row, columns: dict[str, tuple[int, str]], units: str | None) -> list[Fraction]:
    """Return the factor that converts each column to seconds or to `units`.

    Without `units`, lengths are converted to the first unit that a heading names.
    """
    for role, (_, unit) in columns.items():
        if unit not in ("", *(known := _LENGTHS if role in "xyz" else _TIMES)):
            raise header.error(f"{role} cannot be in {unit!r}; choose from {listing(known, 'or')}")
    named = [unit for _, unit in columns.values() if unit in _LENGTHS]
    wanted = units or next(iter(named), "mm")
    sizes = {unit: size / _LENGTHS[wanted] for unit, size in _LENGTHS.items()} | _TIMES
    bare = [role for role, (_, unit) in columns.items() if role in "xyz" and not unit]
    if bare and any(sizes[unit] != 1 for unit in named):
        raise header.error(f"{listing(bare)} has no unit, but another length has; give each one")
    return [sizes.get(unit, Fraction(1)) for _, unit in columns.values()]


def _from_sheet(sheet: Sheet, units: str | None) -> tuple[Waypoint, ...]:
    columns = _columns(sheet)
    factors = _factors(sheet.header or sheet.rows[0], columns, units)
    indices = {role: index for role, (index, _) in columns.items()}
    sheet = data_rows(sheet, indices)
    table = [dict(zip(columns, numbers, strict=True)) for numbers in sheet.numbers(indices)]
    if header := sheet.header:
        _check_unread(sheet, header, indices)
        if (
            "seconds" in indices
            and header.cells[indices["seconds"]] in "sS"
            and _is_distance(table)
        ):
            message = "'s' seems to be the distance along the path"
            raise header.error(f"{message}; call it 'note', or 'seconds' if it is each leg's time")
    points, clock = [], Fraction(0)
    for row, numbers in zip(sheet.rows, table, strict=True):
        values = {role: numbers[role] * k for role, k in zip(columns, factors, strict=True)}
        if "time" in values:
            values["seconds"], clock = values["time"] - clock, values["time"]
            if values["seconds"] < 0:
                message = "the time goes back; if this column is each leg's length"
                raise row.error(f"{message}, call it 'seconds'")
        if values.get("seconds", 0) < 0:
            order = "" if sheet.header else f"; without a header, columns are {', '.join(columns)}"
            raise row.error(f"a leg cannot take {float(values['seconds']):g} seconds{order}")
        point = {"at": [values.get(axis, 0) for axis in "xyz"], "seconds": values.get("seconds")}
        try:
            points.append(Table(Waypoint).read(point))
        except BadValueError:
            raise row.error("a number is too large; the most is 1e+12") from None
    return tuple(points)
