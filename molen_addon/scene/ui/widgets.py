"""The Blender property for each type of declared value, and conversions between the two.

Blender's floats have 32 bits, so `meant` recovers the number that the user typed.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...model.design import Design
from ...model.documents import Spot, keys_in
from ...model.errors import InputError
from ...model.io.syntax import parse_value
from ...model.keys import Key, Section, Table, Variants
from ...model.parts.shapes import Color
from ...model.values import (
    Choice,
    Either,
    Flag,
    ListOf,
    Name,
    Number,
    Position,
    Rate,
    Text,
    ValueType,
    Whole,
)

UNCHANGED: Any = object()
_MOST_INT = 2**31 - 1


class Widget(NamedTuple):
    """The description of one Blender property. Keys with equal descriptions share a property."""

    style: str  # "typed" takes any value as TOML spells it
    title: str = ""
    doc: str = ""
    limits: tuple[float, float] | None = None
    options: tuple[str, ...] = ()


def title_of(name: str) -> str:
    """Return the sidebar's label for the name of a key or an option."""
    if name != name.lower():  # a designation, such as "HTD-5M"
        return name
    short = name.upper() if name in ("rpm", "ik") else name.replace("_", " ").title()
    return short.replace(" Of ", " of ")


def widgets_for(kind: ValueType, key: Key | None) -> list[Widget]:
    """Return a value's widgets: the usual one, a finer one for a float, and last TOML text."""
    about = (title_of(key.name), key.doc.replace("`", "").removesuffix(".")) if key else ("", "")
    found = []
    if isinstance(kind, Number):
        limits = max(kind.least, 1e-4 if kind.positive else -1e6), min(kind.most, 1e6)
        styles = ["whole"] if isinstance(kind, Whole) else ["number", "fine"]
        found = [Widget(style, *about, limits) for style in styles]
    elif isinstance(kind, Choice):
        found = [Widget("choice", *about, None, kind.options)] if kind.options else []
    elif isinstance(kind, Flag | Text):
        styles_ = {Flag: "flag", Name: "name", Color: "color"}
        plain = "file" if key and key.name == "file" else "text"
        found = [
            Widget(next((s for t, s in styles_.items() if isinstance(kind, t)), plain), *about)
        ]
    return [*found, Widget("typed", *about)]


def all_widgets() -> list[Widget]:
    """Return the widgets of every declared key, and untitled ones for keys declared later."""
    bare = (Number(), Whole(), Flag(), Text(), Name(()))
    found = [widget for kind in bare for widget in widgets_for(kind, None)]
    return list(dict.fromkeys([*found, *_under(Table(Design), None)]))


def _under(kind: ValueType, key: Key | None) -> Iterator[Widget]:
    yield from widgets_for(kind, key)
    if isinstance(kind, Table | Variants):
        tables = [{kind.tag: word} for word in kind.classes] if isinstance(kind, Variants) else [{}]
        for declared in (each for table in tables for each in keys_in(kind, table).values()):
            yield from _under(declared.type, declared)
    elif isinstance(kind, Either):
        yield from (*_under(kind.first, key), *_under(kind.second, key))
    elif isinstance(kind, Section):
        yield from _under(kind.entry, key)
    elif isinstance(kind, ListOf | Position):
        yield from _under(kind.item if isinstance(kind, ListOf) else Number(), key)


def property_of(widget: Widget, search: Any, **accessors: Any) -> Any:
    """Make a widget's Blender property.

    A number's limits are soft: a value beyond them may be typed, and then gets the model's message.
    """
    props: Any = bpy.props
    common = {"name": widget.title, "description": widget.doc, "options": set(), **accessors}
    low, high = widget.limits or (0, 0)
    match widget.style:
        case "number" | "fine":
            step, precision = (10, 2) if widget.style == "number" else (1, 3)
            return props.FloatProperty(
                soft_min=low, soft_max=high, step=step, precision=precision, **common
            )
        case "whole":
            return props.IntProperty(soft_min=round(low), soft_max=round(high), **common)
        case "flag":
            return props.BoolProperty(**common)
        case "choice":
            items = [
                (word, word if len(word) == 2 else title_of(word), "") for word in widget.options
            ]
            return props.EnumProperty(items=items, **common)
        case "color":
            return props.FloatVectorProperty(subtype="COLOR_GAMMA", min=0, max=1, **common)
        case "name":
            return props.StringProperty(search=search, **common)
    return props.StringProperty(subtype="FILE_PATH" if widget.style == "file" else "NONE", **common)


def shown(widget: Widget, spot: Spot) -> Any:
    """Convert a declared value to what the property holds; None if it cannot hold it."""
    raw = spot.raw
    is_number = isinstance(raw, int | float) and not isinstance(raw, bool) and abs(raw) < 1e30
    match widget.style:
        case "number" | "fine":
            return float(raw) if is_number else None
        case "whole":
            return int(raw) if is_number and raw == int(raw) and abs(raw) <= _MOST_INT else None
        case "flag":
            return raw if isinstance(raw, bool) else None
        case "choice":
            word = spot.form.salvage(raw)
            return widget.options.index(word) if word in widget.options else None
        case "color":
            return spot.form.salvage(raw) and [byte / 255 for byte in bytes.fromhex(raw[1:])]
    if raw is None or isinstance(raw, str):
        return raw or ""
    return json.dumps(raw, ensure_ascii=False) if widget.style == "typed" else None


def stored(widget: Widget, spot: Spot, value: Any) -> Any:
    """Convert a property's value to a declared one. None resets the key; UNCHANGED keeps it."""
    match widget.style:
        case "number" | "fine" if not np.isfinite(value):
            return str(value)
        case "number" | "fine":
            before = shown(widget, spot)
            if before is not None and np.float32(value) in _echoes(before):
                return UNCHANGED
            return meant(value, isinstance(spot.form, Rate))
        case "choice":
            return widget.options[value]
        case "color":
            return "#" + bytes(round(255 * min(max(share, 0), 1)) for share in value).hex()
        case "file":
            return (
                str(Path(bpy.data.filepath).parent.absolute() / value.removeprefix("//"))
                if value
                else None
            )
        case "typed" if not isinstance(spot.form, Text) and value.strip():
            try:
                json.dumps(parsed := parse_value(value.strip()), allow_nan=False)
            except (TypeError, ValueError, InputError):  # a date, infinity, or endless brackets
                return value
            return parsed
    return None if value == "" or (widget.style == "typed" and not value.strip()) else value


def _echoes(number: float) -> tuple[np.float32, ...]:
    """Return the values that a field gives back if it is confirmed unedited, at six decimals."""
    rounded = round(float(np.float32(number)), 6)
    return np.float32(number), np.float32(rounded or number)


def meant(value: float, fractions: bool = False) -> float | str:
    """Recover the number that was typed from its float32: 39.3 from 39.29999924.

    With `fractions`, a ratio with no exact decimal is returned as text, such as "1/3".
    """
    single = np.float32(value)
    number = float(np.format_float_scientific(single, unique=True))
    if fractions and number != float(f"{number:.5g}"):
        ratio = Fraction(number).limit_denominator(100_000)
        if np.float32(ratio) == single and abs(ratio.numerator) * ratio.denominator <= 100_000:
            decimal = float(ratio)
            return decimal if Fraction(repr(decimal)) == ratio else str(ratio)
    if number != float(f"{number:.7g}"):  # nobody typed that: it is rounding noise from a drag
        number = float(f"{number:.6g}")
    return int(number) if number.is_integer() and abs(number) < 1e15 else number
