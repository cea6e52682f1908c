"""The types of value that a key can hold. Each reads plain data, or says what is wrong with it."""

from __future__ import annotations

import math
import numbers
import re
import reprlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from .errors import InputError, suggestion
from .limits import MOST_ITEMS, MOST_TEXT

Point = tuple[float, float, float]

# Far beyond any machine, and small enough that products of a few values stay finite.
LARGEST = 1e12
SMALLEST = 1e-12


class BadValueError(ValueError):
    """Faults in a value, each as the path of keys that leads to it and a message."""

    def __init__(self, *faults: str | tuple[str, str]) -> None:
        self.faults = [("", fault) if isinstance(fault, str) else fault for fault in faults]
        super().__init__(self.faults)

    def under(self, name: str) -> list[tuple[str, str]]:
        """The same faults, seen from the table that holds the value as `name`."""
        return [(f"{name}.{path}" if path else name, text) for path, text in self.faults]


def expected(what: str, raw: object, mend: str = "") -> BadValueError:
    try:
        shown = f"{raw}" if isinstance(raw, Fraction) and abs(raw) < 1e30 else reprlib.repr(raw)
    except ValueError:  # Python will not print such an integer
        shown = "a number of thousands of digits"
    return BadValueError(f"expected {what}, not {shown}{mend and '; '}{mend}")


def _number_mend(raw: object) -> str:
    """Return the advice for a number that was given as text, or else ""."""
    found = isinstance(raw, str) and re.fullmatch(r"\s*([+-]?\d+(?:[.,]\d+)?)\s*([^\d]*)", raw[:99])
    if not found:
        return ""
    unit = " and no unit" if found[2] else ""
    return f"write {found[1].replace(',', '.')}, with no quotes{unit}"


def exact(number: float | Fraction) -> Fraction:
    """A number as the decimal that was typed: 0.1 is 1/10."""
    return number if isinstance(number, Fraction) else Fraction(repr(float(number)))


class ValueType(ABC):
    """Turns a file's plain data into a checked value, and back."""

    @abstractmethod
    def read(self, raw: object) -> Any: ...

    def argument(self, name: str, raw: object) -> Any:
        """As `read`, for an argument of a call. The error bears its name."""
        try:
            return self.read(raw)
        except BadValueError as error:
            raise InputError(f"{name}: {error.faults[0][1]}") from None

    def write(self, value: Any) -> Any:
        return value

    def salvage(self, raw: object) -> Any:
        """As much as can be read of faulty data, so that its other faults show; or else None."""
        try:
            return self.read(raw)
        except BadValueError:
            return None

    def references(self, value: Any) -> Iterator[tuple[str, Name]]:
        """The names of other entries that the value holds."""
        return iter(())


@dataclass(frozen=True)
class Number(ValueType):
    """A finite number. `unit` is "length" for the file's units, or a label such as "deg"."""

    unit: str = ""
    positive: bool = False
    least: float = -LARGEST
    most: float = LARGEST

    def read(self, raw: object) -> Any:
        if isinstance(raw, bool) or not isinstance(raw, numbers.Real):
            raise expected("a number", raw, _number_mend(raw))
        number: Any = raw
        if number != number or abs(number) == math.inf:
            raise expected("a finite number", raw, "give one, or leave the key out")
        if self.positive and number <= 0:
            raise expected("a number above 0", raw)
        least = max(self.least, SMALLEST) if self.positive else self.least
        if number < least:
            raise expected(f"a number of at least {least:g}", raw)
        if number > self.most:
            raise expected(f"a number of at most {self.most:g}", raw)
        return float(number)

    def write(self, value: Any) -> Any:
        return int(value) if value == int(value) else float(value)


class Whole(Number):
    """A whole number."""

    def read(self, raw: object) -> int:
        number = super().read(raw)
        if not number.is_integer():
            raise expected("a whole number", raw)
        return int(number)


class Rate(Number):
    """A number kept as an exact fraction, which text such as "1/60" may give."""

    def read(self, raw: object) -> Fraction:
        if isinstance(raw, str):
            try:
                top, _, bottom = raw.partition("/")
                raw = exact(float(top)) / exact(float(bottom) if "/" in raw else 1)
            except (ValueError, ZeroDivisionError):
                what = 'a number or a fraction such as "1/60"'
                raise expected(what, raw, _number_mend(raw)) from None
        number = super().read(raw)
        return raw if isinstance(raw, Fraction) else exact(number)

    def write(self, value: Fraction) -> Any:
        return super().write(value) if exact(float(value)) == value else str(value)


class Flag(ValueType):
    """True or false."""

    def read(self, raw: object) -> bool:
        if not isinstance(raw, bool | np.bool_):
            raise expected("true or false", raw)
        return bool(raw)


class Text(ValueType):
    """A string of valid Unicode, of limited length."""

    def read(self, raw: object) -> str:
        if not isinstance(raw, str):
            raise expected("text in quotes", raw)
        if len(raw) > MOST_TEXT:
            raise expected(f"text of at most {MOST_TEXT:,} letters", raw)
        if not raw.isprintable() and re.search("[\0\ud800-\udfff]", raw):
            raise expected("valid Unicode text with no null character", raw)
        return raw


@dataclass(frozen=True)
class Choice(Text):
    """One of the words in `options`, in any case."""

    options: tuple[str, ...]

    def read(self, raw: object) -> str:
        word = super().read(raw).strip().lower()
        if word not in self.options:
            raise BadValueError(f"{raw!r} is not known{suggestion(word, self.options)}")
        return word


@dataclass(frozen=True)
class Name(Text):
    """The name of an entry in one of `sections`. The pseudo-section "ground" admits the ground."""

    sections: tuple[str, ...]

    def references(self, value: str) -> Iterator[tuple[str, Name]]:
        yield value, self


def items_of(raw: object) -> list[Any] | None:
    """The items of a list, tuple or array; None for anything else."""
    if isinstance(raw, np.ndarray):
        raw = raw.tolist()
    return list(raw) if isinstance(raw, Sequence) and not isinstance(raw, str | bytes) else None


@dataclass(frozen=True)
class ListOf(ValueType):
    """A list, kept as a tuple. With `bare`, one item may stand without brackets."""

    item: ValueType
    fewest: int = 1
    most: int | None = None
    bare: bool = False
    distinct: bool = False

    def items(self, raw: object) -> list[Any]:
        """Return the raw items, after checking only their count."""
        items = items_of(raw)
        if items is None and self.bare:
            items = [raw]
        if items is None or not self.fewest <= len(items) <= (self.most or math.inf):
            count = self.fewest if self.fewest == self.most else f"{self.fewest} or more"
            raise expected(f"a list of {count}", raw)
        if len(items) > MOST_ITEMS:
            raise BadValueError(f"it has {len(items):,} items, and the most is {MOST_ITEMS:,}")
        return items

    def read(self, raw: object) -> tuple[Any, ...]:
        values = tuple(self.item.read(item) for item in self.items(raw))
        if self.distinct and len(set(values)) < len(values):
            twice, _ = Counter(values).most_common(1)[0]
            raise BadValueError(f"{twice!r} is listed twice; remove one")
        return values

    def write(self, value: tuple[Any, ...]) -> Any:
        items = [self.item.write(item) for item in value]
        return items[0] if self.bare and len(items) == 1 else items

    def references(self, value: tuple[Any, ...]) -> Iterator[tuple[str, Name]]:
        for item in value:
            yield from self.item.references(item)


class Position(ValueType):
    """[x, y] or [x, y, z], kept as three numbers."""

    def read(self, raw: object) -> Point:
        items = items_of(raw)
        if items is None or len(items) not in (2, 3):
            mend = "decimals take a point, not a comma" if len(items or ()) in (4, 5, 6) else ""
            raise expected("[x, y] or [x, y, z]", raw, mend)
        x, y, z = (Number().read(item) for item in [*items, 0][:3])
        return x, y, z

    def write(self, value: Point) -> list[float]:
        return [Number().write(number) for number in (value if value[2] else value[:2])]


class Direction(Position):
    """A vector that is not zero. It need not have unit length."""

    def read(self, raw: object) -> Point:
        vector = super().read(raw)
        if math.hypot(*vector) < SMALLEST:
            raise expected("a direction, which cannot be all zeros", raw)
        return vector


class Interval(ListOf):
    """A range, as [min, max]."""

    def __init__(self) -> None:
        super().__init__(Number(), 2, 2)

    def read(self, raw: object) -> tuple[float, ...]:
        low, high = super().read(raw)
        if low > high:
            raise expected("[min, max], with the smaller first", raw)
        return low, high


@dataclass(frozen=True)
class Either(ValueType):
    """One of two types, told apart by the data's form. `what` describes both."""

    first: ValueType
    second: ValueType
    what: str

    def type_of(self, raw: object) -> ValueType:
        for option in (self.first, self.second):
            try:
                option.read(raw)
            except BadValueError:
                continue
            return option
        raise expected(self.what, raw)

    def read(self, raw: object) -> Any:
        return self.type_of(raw).read(raw)

    def write(self, value: Any) -> Any:
        return self.type_of(value).write(value)

    def references(self, value: Any) -> Iterator[tuple[str, Name]]:
        return self.type_of(value).references(value)


class Plain(ValueType):
    """Text, a number, true or false, or a list of those."""

    def read(self, raw: object) -> Any:
        if (items := items_of(raw)) is not None:
            return tuple(self.read(item) for item in items)
        if isinstance(raw, str | bool):
            return Text().read(raw) if isinstance(raw, str) else raw
        number = Number().read(raw)
        return int(number) if isinstance(raw, numbers.Integral) else number

    def write(self, value: Any) -> Any:
        return [self.write(item) for item in value] if isinstance(value, tuple) else value


LENGTH = Number("length", positive=True)
ANGLE = Number("deg")
JOINT = Name(("joints",))
PART = Name(("links", "gears", "pulleys", "cams", "genevas"))
PART_OR_GROUND = Name((*PART.sections, "ground"))
