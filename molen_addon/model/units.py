"""The unit of each number in a declaration, and converting its lengths to other units."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from .design import METRES
from .documents import Document, form_of, keys_in
from .keys import Table, Variants
from .values import (
    BadValueError,
    Choice,
    Direction,
    Interval,
    ListOf,
    Number,
    Position,
    Rate,
    ValueType,
    exact,
)

MOVE = "move"  # stands for the unit of what a part does: a length if it slides, and else degrees

_VECTORS = {"force": "N", "gravity": "m/s^2", "velocities": "length/s"}  # others are places
_LIFTS = ("rise", "return")


def unit_of(section: str, key: str, kind: ValueType) -> str:
    """Return the unit of a key's numbers, with "length" and MOVE still to be filled in."""
    if isinstance(kind, Position):
        return "" if isinstance(kind, Direction) else _VECTORS.get(key, "length")
    if isinstance(kind, Interval):
        return MOVE
    if not isinstance(kind, Number):
        return ""
    if not kind.unit and (section == "drivers" or (section == "cams" and key in _LIFTS)):
        return MOVE + "/s" * key.startswith("speed")
    return kind.unit


def slides(document: Document, name: str) -> bool:
    """Whether a joint or a part has a travel, and not an angle."""
    for section in ("joints", "links", "gears"):
        entries = document.get(section)
        if isinstance(entries, dict) and isinstance(entry := entries.get(name), dict):
            return bool(entry.get("slides")) or str(entry.get("kind")).strip().lower() == "rack"
    return False


def units_of(table: Document, default: str = "mm") -> str | None:
    """What the `units` of a declaration or a target say; None if they are not known ones."""
    units: str | None = Choice(tuple(METRES)).salvage(table.get("units") or default)
    return units


def ratio_of(old: str, new: str) -> Fraction:
    """What a length in the old units is multiplied by."""
    return exact(METRES[old]) / exact(METRES[new])


def scaled(
    kind: ValueType, raw: Any, ratio: Fraction, where: tuple[str, str], travels: bool
) -> Any:
    """A copy of plain data with its lengths scaled. Whatever is faulty stays as it is.

    `where` is its section and key, and `travels` says whether MOVE is a length there.
    """
    kind = form_of(kind, raw)
    if isinstance(kind, Table | Variants) and isinstance(raw, dict):
        keys = keys_in(kind, raw)
        return {
            k: scaled(keys[k].type, v, ratio, (where[0], k), travels) if k in keys else v
            for k, v in raw.items()
        }
    if isinstance(kind, ListOf) and not isinstance(kind, Interval):
        if not isinstance(raw, list):
            return scaled(kind.item, raw, ratio, where, travels)
        return [scaled(kind.item, each, ratio, where, travels) for each in raw]
    if unit_of(*where, kind).partition("/")[0] not in ("length", *[MOVE] * travels):
        return raw
    if isinstance(raw, list):
        return [_scaled_number(each, ratio) for each in raw]
    return _scaled_rate(raw, ratio) if isinstance(kind, Rate) else _scaled_number(raw, ratio)


def _scaled_number(raw: Any, ratio: Fraction) -> Any:
    """Scale a number with every digit, since a loop may close only if lengths agree to ten.

    A short number is chosen if it converts back exactly, so 30 mm comes back from inches as 30.
    """
    if isinstance(raw, bool) or not isinstance(raw, int | float) or not abs(raw) < 1e100:
        return raw
    full = float(exact(raw) * ratio)
    short = float(f"{full:.12g}")
    return Number().write(short if float(exact(short) / ratio) == raw else full)


def _scaled_rate(raw: Any, ratio: Fraction) -> Any:
    """Scale a rate as a fraction, which keeps a period exact."""
    try:
        return Rate().write(Rate().read(raw) * ratio)
    except BadValueError:
        return raw
