"""A cache of solids from one edit to the next, keyed by a digest of all that each is made from."""

from __future__ import annotations

import dataclasses
import hashlib
import io
import math
import os
import pickle
import threading
from collections import OrderedDict
from collections.abc import Callable
from types import CodeType, FunctionType, MethodType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ...geometry.detail import detailed
from ...geometry.piece import Piece, Solid

_MOST_VERTICES = 1_000_000  # about 50 MB
_ODD = 1.0371  # times this, no round size lies on a power of two
_kept: OrderedDict[str, Stamped] = OrderedDict()
_digests: WeakKeyDictionary[Any, str] = WeakKeyDictionary()  # of the functions that are still there
_codes: dict[int, CodeType] = {}  # kept alive, so that each id stays its own
_lock = threading.Lock()


class Stamped(NamedTuple):
    """A solid, with a digest that tells whether an existing mesh was made from it."""

    stamp: str  # a digest of the solid itself, so it still holds when a saved file is opened
    solid: Solid


class _Recipe(pickle.Pickler):
    """Writes a function as the identity of its code, and the values that it has captured."""

    def reducer_override(self, item: Any) -> Any:
        parts: tuple[Any, ...]
        if isinstance(item, type):
            return NotImplemented
        if isinstance(item, np.ndarray) and item.dtype != object:
            parts = item.dtype.str, item.shape, item.tobytes()
        elif isinstance(item, FunctionType):
            code, cells = item.__code__, [cell.cell_contents for cell in item.__closure__ or ()]
            parts = (
                id(_codes.setdefault(id(code), code)),
                cells,
                item.__defaults__,
                item.__kwdefaults__,
            )
        elif isinstance(item, MethodType):
            parts = item.__func__, item.__self__
        elif dataclasses.is_dataclass(item):  # without what it has cached
            parts = type(item), [getattr(item, each.name) for each in dataclasses.fields(item)]
        elif hasattr(item, "cache_info"):
            parts = (item.__wrapped__,)
        else:
            return NotImplemented
        return tuple, (parts,)


def digest_of(*recipe: Any) -> str:
    """Return a digest of values and functions. Within one process, only equal ones share it.

    What cannot be pickled gets a random digest, and so is never taken from the cache.
    """
    written = io.BytesIO()
    writer = _Recipe(written)
    writer.fast = True  # values count, and not which of them are one object
    try:
        writer.dump(recipe)
    except (pickle.PicklingError, TypeError, ValueError, AttributeError, RecursionError):
        return os.urandom(16).hex()
    return hashlib.sha256(written.getvalue()).hexdigest()[:32]


def _digest(recipe: Callable[[], Solid]) -> str:
    with _lock:
        digest = _digests.get(recipe) if isinstance(recipe, FunctionType) else None
    if digest is None:
        digest = digest_of(recipe)
        if isinstance(recipe, FunctionType):
            with _lock:
                _digests[recipe] = digest
    return digest


def _stamped(solid: Solid) -> Stamped:
    """Digest a solid, rounded to Blender's 24 bits, as NumPy's last bits differ between runs."""
    size = float(np.abs(solid.vertices).max(initial=0))
    power = 24 - math.frexp(_ODD * size)[1]
    content = hashlib.sha256(repr((solid.vertices.shape, power)).encode())
    content.update(np.rint(np.ldexp(solid.vertices, power)).astype(np.int32, order="C").data)
    content.update(np.ascontiguousarray(solid.triangles).data)
    return Stamped(content.hexdigest()[:32], solid)


def solid_of(piece: Piece, detail: str = "normal") -> Stamped:
    """Return a piece's solid at a level of detail, from the cache if it is there."""
    recipe = f"{_digest(piece.solid)} {detail}"
    with _lock:
        if recipe in _kept:
            _kept.move_to_end(recipe)
            return _kept[recipe]
    with detailed(detail):
        made = _stamped(piece.solid())
    with _lock:
        _kept[recipe] = made
        count = sum(len(each.solid.vertices) for each in _kept.values())
        while count > _MOST_VERTICES:
            count -= len(_kept.popitem(last=False)[1].solid.vertices)
    return made


def forget_solids() -> None:
    with _lock:
        _kept.clear()
