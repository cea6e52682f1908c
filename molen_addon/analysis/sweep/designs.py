"""The designs of a sweep, as points: a row for each design, and a column for each varied key."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from ...geometry.arrays import Array
from ...model.errors import InputError, listing
from ...model.values import LARGEST, Number, Whole, items_of
from .paths import number_at

MOST_DESIGNS = 10_000_000


@dataclass(frozen=True)
class Designs:
    """The designs of a sweep: the varied keys, and their values in each design."""

    keys: dict[str, Number]  # by path
    points: Array  # (designs, keys)


def choose_designs(data: dict[str, Any], vary: object, random: object, seed: object) -> Designs:
    """Return the designs that `vary` asks for: a list, a full grid, or `random` draws.

    `vary` is a list of designs, or maps each path to its values or, with `random`, to its bounds.
    """
    listed = None if isinstance(vary, Mapping) else items_of(vary)
    first = listed[0] if listed else vary
    if not isinstance(first, Mapping) or not first:
        raise InputError(
            'vary: expected keys with their values, as in {"links.crank.length": [20, 30]}, or a'
            ' list of designs, as in [{"links.crank.length": 20}]'
        )
    keys = {path: number_at(data, path) for path in first}
    if listed:
        if random is not None:
            raise InputError("random: a list of designs leaves nothing to draw; give bounds")
        return Designs(keys, _listed(list(keys), listed))
    values = {path: _numbers(path, first[path]) for path in keys}
    if random is None:
        _limit(math.prod(map(len, values.values())))
        grid = np.meshgrid(*values.values(), indexing="ij", copy=False)
        return Designs(keys, np.stack(grid, axis=-1).reshape(-1, len(keys)))
    count = _limit(Whole(least=1).argument("random", random))
    generator = np.random.default_rng(Whole(least=0).argument("seed", seed))
    points = generator.random((count, len(keys)))  # row by row, so a longer sweep starts alike
    for shares, (path, kind) in zip(points.T, keys.items(), strict=True):
        shares[:] = _drawn(path, kind, values[path], shares)
    return Designs(keys, points)


def _limit(count: int) -> int:
    if count > MOST_DESIGNS:
        raise InputError(
            f"{count:,} designs are over the limit of {MOST_DESIGNS:,}; take fewer values, or draw"
            " some at random"
        )
    return count


def _numbers(path: str, raw: object) -> Array:
    """Read a list of finite numbers. One that the key refuses fails only its own designs."""
    items = items_of(raw)
    if not items:
        raise InputError(f"{path}: expected a list of one or more numbers, not {raw!r}")
    _limit(len(items))
    return _floats(path, items)


def _floats(path: str, items: list[Any]) -> Array:
    """Plain numbers are checked all at once, and anything else one by one."""
    if {*map(type, items)} <= {float, np.float64}:
        numbers = np.fromiter(items, float, len(items))
        if (np.abs(numbers) <= LARGEST).all():
            return numbers
    return np.array([Number().argument(path, item) for item in items])


def _listed(paths: list[str], designs: list[Any]) -> Array:
    _limit(len(designs))
    with suppress(KeyError):
        mappings = all(issubclass(kind, Mapping) for kind in {*map(type, designs)})
        if mappings and {*map(len, designs)} == {len(paths)}:
            columns = (_floats(path, [*map(itemgetter(path), designs)]) for path in paths)
            return np.column_stack([*columns])
    fits = [isinstance(each, Mapping) and each.keys() == {*paths} for each in designs]
    raise InputError(
        f"vary: design {fits.index(False)} must give {listing(paths)}, as the first does"
    )


def _drawn(path: str, kind: Number, bounds: Array, shares: Array) -> Array:
    if len(bounds) != 2 or bounds[0] > bounds[1]:
        raise InputError(f"{path}: to draw at random, give two bounds, with the smaller first")
    low, high = bounds.tolist()
    if not isinstance(kind, Whole):
        return np.asarray(low + (high - low) * shares)
    low, high = math.ceil(low), math.floor(high)
    if low > high:
        raise InputError(f"{path}: it takes whole numbers, and there is none between its bounds")
    return np.asarray(low + np.floor((high - low + 1) * shares))
