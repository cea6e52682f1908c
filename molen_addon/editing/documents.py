"""Names and numbers for new entries."""

from __future__ import annotations

import itertools
import string
from collections.abc import Iterable
from typing import Any

from ..model.design import METRES
from ..model.documents import Document, declared_names
from ..model.keys import GROUND


def those_in(document: Document, names: Iterable[str], *sections: str) -> list[str]:
    """Return those of the names that are declared in one of these sections."""
    titles = declared_names(document)
    return [name for name in names if titles.get(name) in sections]


def _free(document: Document, names: Iterable[str]) -> str:
    taken = {GROUND, *declared_names(document)}
    return next(name for name in names if name not in taken)


def new_name(document: Document, stem: str) -> str:
    """Return an unused name: the stem itself, such as "gear", or else "gear2" and so on."""
    numbered = (f"{stem}{number}" for number in itertools.count(2))
    return _free(document, itertools.chain([stem], numbered))


def add(document: Document, section: str, stem: str, entry: dict[str, Any]) -> str:
    """Add an entry under a new name, and return that."""
    name = new_name(document, stem)
    document.setdefault(section, {})[name] = entry
    return name


def joint_name(document: Document) -> str:
    """Return the first unused name of A to Z, then A2 to Z2, and so on."""
    rounds = itertools.chain([""], map(str, itertools.count(2)))
    return _free(document, (a + b for b in rounds for a in string.ascii_uppercase))


def metres_of(document: Document) -> float:
    return METRES.get(document.get("units", "mm"), METRES["mm"])


def tidy(value: float, digits: int = 6) -> float:
    """Round a number as a user would type it. Blender's 32-bit floats make 39.3 into 39.299999."""
    rounded = float(f"{value:.{digits}g}")
    return int(rounded) if rounded.is_integer() else rounded


def position(point: Iterable[float]) -> list[float]:
    """Return a point as a file has it: rounded, and without z if that is 0."""
    values = [float(each) for each in point]
    dust = 1e-6 * max(map(abs, values))
    x, y, *z = (tidy(each) if abs(each) > dust else 0 for each in values)
    return [x, y, *filter(None, z)]


def listed(value: Any) -> list[str]:
    """Return the names in a key that takes either one name or a list."""
    return [value] if isinstance(value, str) else list(value or ())
