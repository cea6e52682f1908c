"""Pickling the jobs and results that pass between Blender and a worker process.

Both run the same copy of Molen on the same Python. So a closure of Molen's, such as those by which
a solved mechanism is sampled, travels as its code and its cells, and finds its globals there.
Most meshes are the same from one edit to the next, so each is sent only once.
"""

from __future__ import annotations

import dataclasses
import functools
import importlib
import marshal
import pickle
import sys
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from types import CellType, CodeType, FunctionType, ModuleType
from typing import IO, Any

import cloudpickle
import numpy as np

from ...blender_process import PACKAGE
from ...geometry.piece import Solid
from ...model.design import CONSTRAINTS
from ...solver.autodiff.collector import collector_paused
from ...solver.autodiff.expr import Expr
from ..build.meshes import MeshArrays

_CACHED = type(functools.cache(abs))
_REMEMBERED = 6  # messages; an edit makes two
_TYPE_CODES = {each: each.str for each in map(np.dtype, ("f8", "c16", "f4", "i4", "i8", "?"))}
_BLENDER = ("bpy", "_bpy", "bmesh", "bpy_extras")


class SentMeshes:
    """The meshes of a worker's latest messages, by their ids there.

    The worker and Blender each have one, and these stay alike as long as every message is read.
    """

    def __init__(self) -> None:
        self._messages: deque[dict[int, object]] = deque(maxlen=_REMEMBERED)

    def find(self, key: int) -> object | None:
        return next((each[key] for each in self._messages if key in each), None)

    def add(self, meshes: dict[int, object]) -> None:
        if meshes:
            self._messages.appendleft(meshes)


class _ResultPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles closures, deep expression graphs and small arrays, and skips meshes already sent."""

    def __init__(self, file: IO[bytes], sent: SentMeshes) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.sent, self.meshes = sent, dict[int, object]()
        self._ordinary: set[type] = set()  # the types that were found to need no special care

    def reducer_override(self, item: Any) -> Any:
        kind = type(item)
        if kind in self._ordinary:
            return NotImplemented
        if kind is np.ndarray:  # NumPy's own way takes thrice as long for a small array
            code = _TYPE_CODES.get(item.dtype)
            if code and item.size and item.flags.c_contiguous:
                return np.ndarray, (item.shape, code, pickle.PickleBuffer(item))
            return NotImplemented
        if kind is np.float64:
            return kind, (float(item),)
        if kind is Solid or kind is MeshArrays:
            self.meshes[id(item)] = item
            return (_sent_before, (id(item),)) if self.sent.find(id(item)) else NotImplemented
        if isinstance(item, Expr):
            # The graph goes first. It lists its nodes after their arguments, so that pickle does
            # not recurse as deep as the formulas nest.
            slots = {"graph": item.graph, "op": item.op, "args": item.args}
            slots |= {"mask": item.mask, "index": item.index}
            slots |= {} if kind is Expr else {"rate": item.rate}  # type: ignore[attr-defined]
            return _blank, (kind,), (None, slots)
        if kind is FunctionType and "<" in item.__code__.co_qualname and _is_ours(item):
            parts = _dumped(item.__code__), item.__globals__["__name__"], item.__closure__
            state = {"__defaults__": item.__defaults__, "__kwdefaults__": item.__kwdefaults__}
            return _function, parts, (None, state)
        if kind is CellType:  # it is filled afterwards, since it may hold its own function
            with suppress(ValueError):
                return _cell, (), (None, {"cell_contents": item.cell_contents})
            return _cell, ()
        if kind is _CACHED and not _is_named(item):
            return functools.cache, (item.__wrapped__,)
        if isinstance(item, type):
            for word, constraint in CONSTRAINTS.classes.items():
                if item is constraint:  # each side keeps its own class
                    return _constraint, (word,)
            if item.__module__.startswith(f"{PACKAGE}.") and "<" not in item.__qualname__:
                return NotImplemented
        elif kind is not FunctionType and kind is not _CACHED:
            self._ordinary.add(kind)
        return super().reducer_override(item)


def _is_ours(function: FunctionType) -> bool:
    return str(function.__globals__.get("__name__")).startswith(f"{PACKAGE}.")


def _is_named(item: Any) -> bool:
    """Return whether pickle can find this object by its module and name."""
    return getattr(sys.modules.get(item.__module__), item.__qualname__, None) is item


def _blank(kind: type) -> object:
    return object.__new__(kind)


def _cell() -> CellType:
    return CellType()


def _constraint(word: str) -> type:
    return CONSTRAINTS.classes[word]


@functools.cache
def _dumped(code: CodeType) -> bytes:
    return marshal.dumps(code)


@functools.cache  # `solid_cache` knows a function by the identity of its code
def _loaded(code: bytes) -> CodeType:
    found: CodeType = marshal.loads(code)
    return found


def _function(code: bytes, module: str, cells: tuple[CellType, ...] | None) -> FunctionType:
    """Rebuild a closure of Molen's from its marshalled code and its cells."""
    home = sys.modules.get(module) or importlib.import_module(module)
    return FunctionType(_loaded(code), vars(home), closure=cells)


def _sent_before(key: int) -> object:
    raise NotImplementedError("`_ResultUnpickler` puts its own function in this one's place")


class _ResultUnpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], sent: SentMeshes) -> None:
        super().__init__(file)
        self._sent = sent

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self._sent.find if found is _sent_before else found


def dump(value: object, file: IO[bytes], sent: SentMeshes | None = None) -> None:
    """Pickle a value. The meshes that `sent` remembers are written as references."""
    pickler = _ResultPickler(file, sent or SentMeshes())
    with collector_paused():
        pickler.dump((value, pickler.meshes))  # which is full by the time that it is reached
    pickler.sent.add(pickler.meshes)


def load(file: IO[bytes], sent: SentMeshes | None = None) -> Any:
    """Read what `dump` wrote. `sent` must have seen the same messages as the writer's."""
    sent = sent or SentMeshes()
    with collector_paused():
        value, meshes = _ResultUnpickler(file, sent).load()
    sent.add(meshes)
    return value


class _ClassPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles users' classes with their code, and refuses those that use Blender's modules."""

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, ModuleType) and item.__name__.partition(".")[0] in _BLENDER:
            raise pickle.PicklingError("a worker process does not have this Blender's data")
        if item is dataclasses.MISSING:  # it is told by its identity
            return getattr, (dataclasses, "MISSING")
        return super().reducer_override(item)


def dump_constraints(words: Iterable[str], file: IO[bytes]) -> None:
    """Write the classes that users defined for these kinds of constraint, with their code.

    Raises an exception if a class uses Blender's modules, or holds what cannot be pickled.
    """
    classes = {word: CONSTRAINTS.classes[word] for word in words if word in CONSTRAINTS.classes}
    homes = {base.__module__ for each in classes.values() for base in each.__mro__}
    foreign = (name for name in homes if not name.startswith(f"{PACKAGE}."))
    names = {name for name in foreign if name.partition(".")[0] not in sys.stdlib_module_names}
    with ExitStack() as stack:
        # A worker may not find their modules, or would keep them as they were first imported.
        for name in (names & set(sys.modules)) - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        _ClassPickler(file).dump(classes)


def load_constraints(file: IO[bytes]) -> None:
    """Replace this process's constraint classes with those that `dump_constraints` wrote."""
    classes = pickle.load(file)
    CONSTRAINTS.classes.clear()
    CONSTRAINTS.classes.update(classes)
