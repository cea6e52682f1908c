"""First values for a driver or a target, so that choosing a motion gives one that runs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..geometry.arrays import Array, norm, round_number, vector
from ..model.design import DRIVERS, TARGETS
from ..model.documents import Document
from ..model.keys import REQUIRED, keys_of
from ..model.values import BadValueError, ListOf, Number, Position, ValueType
from .dragging import point_of, tidy, tidy_point

SECTIONS = {"drivers": DRIVERS, "targets": TARGETS}


def motion_of(section: str, table: Mapping[str, Any]) -> str:
    variants = SECTIONS[section]
    return str(table.get(variants.tag) or variants.default)


def driver_table(
    motion: str,
    value: float,
    slides: bool,
    size: float,
    limits: tuple[float, float] | None = None,
    earlier: Mapping[str, Any] | None = None,
) -> Document:
    """Return a driver's keys for a motion. `value` is its angle or travel as assembled.

    `earlier` is the table that it replaces, if any.
    """
    value = float(Number().write(round(value, 3))) if not slides else tidy(value, size)
    swing = round_number(size / 8) if slides else 30
    if limits is not None and (room := min(value - limits[0], limits[1] - value)) > 0:
        swing = min(swing, round_number(room))
    wishes: dict[str, Document] = {
        "constant": {"speed": swing / 10} if slides else {"rpm": 30},
        "sine": {"amplitude": swing, "period": 2},
        "steps": {"step": swing / 10 if slides else 30},
        "keys": {"times": [0, 1, 2], "values": [value, value + swing, value], "loop": True},
    }
    return _completed("drivers", motion, wishes.get(motion, {}), earlier, vector([0, 0, 0]))


def target_table(
    motion: str, at: Array, base: Array, size: float, earlier: Mapping[str, Any] | None = None
) -> Document:
    """Return a target's keys for a motion, for a joint that is at `at`.

    The path lies on the side toward `base`, where an arm can reach it.
    """
    reach = round_number(size / 6)
    inward = (base - at) / (norm(base - at) or 1.0)
    across = vector([-inward[1], inward[0], 0]) if inward[:2].any() else vector([1, 0, 0])
    center = at + 1.2 * reach * inward
    here, left, right = (
        tidy_point(each, size) for each in (at, center + reach * across, center - reach * across)
    )
    wishes: dict[str, Document] = {
        "point": {"at": here},
        "orbit": {"center": tidy_point(center, size), "radius": tidy(reach, size), "period": 4},
        "sweep": {"from": left, "to": right, "period": 4},
        "waypoints": {
            "points": [{"at": each, "seconds": 1} for each in (left, right, here)],
            "ease": True,
            "loop": True,
        },
        "keys": {"times": [0, 1, 2, 3], "positions": [here, left, right, here], "loop": True},
    }
    return _completed("targets", motion, wishes.get(motion, {}), earlier, at)


def base_of(document: Document) -> Array:
    """Return the mean position of the ground joints."""
    joints = document.get("joints", {}).values()
    grounded = [point_of(joint["at"]) for joint in joints if joint.get("ground")]
    return vector(np.mean(grounded, axis=0) if grounded else [0, 0, 0])


def _completed(
    section: str, motion: str, wishes: Document, earlier: Mapping[str, Any] | None, at: Array
) -> Document:
    """Return the keys `wishes`, plus the required ones, and those of `earlier` that still fit."""
    variants = SECTIONS[section]
    keys = keys_of(variants.classes[motion])
    table = ({} if motion == variants.default else {variants.tag: motion}) | wishes
    for name, declared in keys.items():
        if declared.default is REQUIRED and name not in table:
            table[name] = _any_value(declared.type, at)
    for name, value in (earlier or {}).items():
        if name in keys:
            try:
                variants.read(table | {name: value})
            except BadValueError:
                continue
            table[name] = value
    return table


def _any_value(kind: ValueType, at: Array) -> Any:
    """Return some valid value for a required key of a motion that a user has defined."""
    if isinstance(kind, Number):
        return min(max(1, kind.least), kind.most)
    if isinstance(kind, Position):
        return at.tolist() if at.any() else [1, 0]
    if isinstance(kind, ListOf):
        return [_any_value(kind.item, at) for _ in range(kind.fewest)]
    return None
