"""Letting Python end cleanly where Blender is its `bpy` module.

Blender shuts down when Python frees that module. If anything still holds it, the process crashes
or hangs once Python has gone. But Blender holds registered classes and the callbacks of properties
(4.2 even after they are unregistered), and through their globals those hold `bpy`. Python breaks
such rings at its end, by emptying the globals of each module that is still alive. So all must be.
"""

from __future__ import annotations

import atexit
import ctypes
import sys

import bpy


def _leave() -> None:
    sys.modules[__name__.rsplit(".", 3)[0]].unregister()
    others = [module for module in sys.modules.values() if module is not bpy]
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(others))


def register() -> None:
    if not bpy.app.binary_path:  # the `blender` program shuts down before its Python does
        atexit.unregister(_leave)
        atexit.register(_leave)
