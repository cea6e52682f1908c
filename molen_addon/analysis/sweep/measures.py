"""What is measured of each design. The same code reads one design's columns, or many at once."""

from __future__ import annotations

import numbers
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...geometry.arrays import Array
from ...model.errors import InputError, MolenError, suggestion
from ...model.names import DerivedName, is_derived, parse_name, role_of
from ...model.values import items_of

WORST_TRANSMISSION = "worst_transmission"
REDUCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "min": lambda least, greatest: least,
    "max": lambda least, greatest: greatest,
    "range": lambda least, greatest: greatest - least,
}
Bounds = Mapping[str, tuple[Any, Any]]  # the least and the greatest of some columns
Units = Mapping[str, str]  # of every column that a design has


class Measure(ABC):
    """Base class of what a sweep records of each design."""

    @abstractmethod
    def columns(self, units: Units) -> list[str] | None:
        """Return the columns that it reads (None for a whole Result); raise if one is missing."""

    @abstractmethod
    def take(self, values: Mapping[str, Array], bounds: Bounds) -> Any:
        """Return the measure, from columns' samples (on the last axis) or from their `bounds`."""


@dataclass(frozen=True)
class OfColumn(Measure):
    """A column's min, max or range, or all of its samples."""

    column: str
    reduction: str | None  # None keeps every sample

    def columns(self, units: Units) -> list[str]:
        if self.column not in units:
            known = [*units, WORST_TRANSMISSION]
            raise InputError(f"there is no column {self.column!r}{suggestion(self.column, known)}")
        return [self.column]

    def take(self, values: Mapping[str, Array], bounds: Bounds) -> Any:
        if self.reduction is None:
            return values[self.column]
        return REDUCTIONS[self.reduction](*bounds[self.column])


class WorstTransmission(Measure):
    """The nearest that any transmission angle comes to 0 or 180 degrees."""

    def columns(self, units: Mapping[str, object]) -> list[str]:
        if found := [name for name in units if role_of(parse_name(name)) == "transmission"]:
            return found
        raise InputError(f"{WORST_TRANSMISSION}: no joint here has a transmission angle")

    def take(self, values: Mapping[str, Array], bounds: Bounds) -> Any:
        angles = [bounds[name] for name in self.columns(bounds)]
        return np.min([np.minimum(least, 180 - greatest) for least, greatest in angles], axis=0)


@dataclass(frozen=True)
class OfResult(Measure):
    """A user's function, which takes a design's Result and returns a number."""

    name: str
    function: Callable[[Any], object]

    def columns(self, units: Units) -> None:
        return None

    def take(self, values: Mapping[str, Array], bounds: Bounds) -> float:
        try:
            figure = self.function(values)
            if isinstance(figure, np.ndarray) and figure.ndim == 0:
                figure = figure.item()
            if isinstance(figure, numbers.Real | np.bool_):
                return float(figure)
        except Exception as error:  # a user's function may refuse a design in any way
            kind = "" if isinstance(error, MolenError) else f"{type(error).__name__}: "
            raise InputError(f"{self.name}: {kind}{error}") from None
        raise InputError(f"{self.name}: expected it to return a number, not {reprlib.repr(figure)}")


def is_whole(measure: Measure) -> bool:
    return isinstance(measure, OfColumn) and measure.reduction is None


def bounded_columns(measures: Iterable[Measure], units: Units) -> list[str]:
    """The columns whose least and greatest values these measures need."""
    reducing = (each for each in measures if not is_whole(each))
    return list(dict.fromkeys(name for each in reducing for name in each.columns(units) or ()))


def read_measures(raw: object) -> dict[str, Measure]:
    """Read the user's measures, keyed by the names of their columns in the sweep's table."""
    if isinstance(raw, Mapping):
        named = list(raw.items())
    else:
        items = [raw] if isinstance(raw, str) or callable(raw) else items_of(raw) or []
        named = [(getattr(each, "__name__", each), each) for each in items]
    if not named:
        raise InputError('measures: name at least one, such as "C.y.max"')
    measures = {}
    for name, each in named:
        measure = read_measure(name, each)
        if not isinstance(name, str) or not name.strip() or name in measures:
            raise InputError(
                f"measures: each needs a name of its own, and {name!r} is not one; in Python, give"
                " them as {name: measure}"
            )
        measures[name] = measure
    return measures


def read_measure(name: str, raw: object) -> Measure:
    if callable(raw):
        return OfResult(name, raw)
    if not isinstance(raw, str):
        raise InputError(f'measures: expected a function, or text such as "C.y.max", not {raw!r}')
    if raw == WORST_TRANSMISSION:
        return WorstTransmission()
    parsed = parse_name(raw)
    if not isinstance(parsed, DerivedName):
        return OfColumn(raw, None)
    column, word = parsed.source, f"{parsed.role}{parsed.number}"
    if column and word in REDUCTIONS:
        return OfColumn(str(column), word)
    if is_derived(column):  # a column's own name has one dot at most
        raise InputError(f"{raw}: {word!r} is not a measure{suggestion(word, REDUCTIONS)}")
    return OfColumn(raw, None)
