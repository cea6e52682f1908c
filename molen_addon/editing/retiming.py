"""Making a whole motion faster or slower, by changing every key that has time in its unit."""

from __future__ import annotations

import math
from dataclasses import is_dataclass, replace
from fractions import Fraction
from typing import Any

from ..model.design import DRIVERS, TARGETS
from ..model.errors import InputError
from ..model.keys import keys_of
from ..model.values import Position, Rate, ValueType
from ..solver.motions.drivers.pendulum import Pendulum

# How each unit goes with the speed. Speeds and velocities have the unit of what they move.
_POWERS = {"s": -1, "rpm": 1, "1/s": 1, "m/s²": 2}
_SPEEDS = ("speed", "speeds", "velocities")


def speed_up(document: dict[str, Any], factor: Fraction) -> None:
    """Make a document's motion `factor` times as fast, in exact fractions where keys allow."""
    for section, variants in (("drivers", DRIVERS), ("targets", TARGETS)):
        for name, table in document.get(section, {}).items():
            if "file" in table:
                raise InputError(
                    f"{name!r} takes its times from a path file; load its points to change them",
                    [name],
                )
            entry = variants.read(table)
            before = variants.write(entry)
            if isinstance(entry, Pendulum) and entry.gravity is None:  # its default must scale too
                pull = document.get("run", {}).get("gravity") or entry.implied_gravity
                entry = replace(entry, gravity=math.hypot(*Position().read(pull)))
            after = variants.write(_entry(entry, factor))
            for key in before.keys() - after.keys():
                del table[key]
            table.update({key: value for key, value in after.items() if value != before.get(key)})
    run = document.get("run", {})
    if run.get("duration") is not None:
        run["duration"] = float(Rate().read(run["duration"]) / factor)


def _entry(entry: Any, factor: Fraction) -> Any:
    changes = {
        key.attribute: _value(getattr(entry, key.attribute), key.type, key.name, factor)
        for key in keys_of(type(entry)).values()
    }
    return replace(entry, **changes)


def _value(value: Any, kind: ValueType, name: str, factor: Fraction) -> Any:
    if is_dataclass(value):
        return _entry(value, factor)
    if isinstance(value, tuple):
        return tuple(_value(each, getattr(kind, "item", kind), name, factor) for each in value)
    power = 1 if name in _SPEEDS else _POWERS.get(getattr(kind, "unit", ""), 0)
    return value * factor**power if power and value is not None else value
