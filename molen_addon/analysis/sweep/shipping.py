"""Pickling a sweep's work, with the functions and classes that another process cannot import.

cloudpickle sends lambdas, and whatever a script, a notebook or a function defines, by value.
"""

from __future__ import annotations

import dataclasses
import io
import pickle
import sys
from contextlib import ExitStack
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

_LIVE_MODULES = ("__main__", "bpy")  # imported elsewhere, they would hold something else


def pack(value: object) -> bytes:
    """Pickle a value, for `pickle.loads` in the same version of Python."""
    file = io.BytesIO()
    with ExitStack() as registered:
        _SweepPickler(file, registered).dump(value)
    return file.getvalue()


class _SweepPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, registered: ExitStack) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._registered = registered

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType) and value.__name__ in _LIVE_MODULES:
            raise pickle.PicklingError(f"cannot pickle the module {value.__name__!r}")
        if value is dataclasses.MISSING:  # it is told by its identity
            return getattr, (dataclasses, "MISSING")
        if isinstance(value, FunctionType | type):
            self._send_by_value(sys.modules.get(value.__module__))
        return super().reducer_override(value)

    def _send_by_value(self, module: ModuleType | None) -> None:
        """Send a module by value if it was made in memory, as from a text in Blender."""
        if module is None or getattr(module, "__spec__", None) is not None:
            return
        if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self._registered.callback(cloudpickle.unregister_pickle_by_value, module)
