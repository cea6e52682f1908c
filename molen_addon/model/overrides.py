"""Changing one value in a mechanism's plain data, by its path of keys."""

from __future__ import annotations

from typing import Any

from .design import Design
from .errors import InputError, suggestion
from .keys import Section, keys_of


def override(data: Any, path: str, value: object) -> None:
    """Set "links.crank.length" or "joints.C.at.0" in place. None removes the key, if any."""
    *way, last = steps = str(path).split(".")
    declared = keys_of(Design).get(steps[0])
    for title, entries in data.items() if isinstance(data, dict) and not declared else ():
        if isinstance(entries, dict) and steps[0] in entries:
            raise InputError(f"{path}: a path begins with its section, as in {title}.{path}")
    declares = declared and isinstance(declared.type, Section) and declared.type.declares
    here = data
    for depth, step in enumerate(way):
        if isinstance(here, dict) and step not in here:
            if value is None:
                return
            if declares and depth == 1:
                raise InputError(f"{path}: there is no {step!r}{suggestion(step, here)}")
            here[step] = {}
        here = here[_index(here, step, path)]
    if value is None and isinstance(here, dict):
        here.pop(last, None)
    else:
        here[_index(here, last, path)] = value


def _index(container: object, step: str, path: str) -> Any:
    if isinstance(container, dict):
        return step
    if not isinstance(container, list):
        raise InputError(f"{path}: {container!r} is a single value, with no {step!r} inside")
    if step not in map(str, range(len(container))):
        raise InputError(f"{path}: {step!r} is not a place in a list of {len(container)}, from 0")
    return int(step)
