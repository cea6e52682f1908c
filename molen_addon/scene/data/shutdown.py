"""Letting Python exit cleanly when Blender runs as its `bpy` module.

Blender shuts down when Python frees that module. If anything still refers to it, the process
crashes or hangs after Python has finished. Blender keeps registered classes and property callbacks
(4.2 even after they are unregistered), and those refer to `bpy` through their globals. At exit,
Python breaks such cycles by clearing the globals of each module that is still alive. So this module
keeps every module but `bpy` alive until then, by leaking a reference to them.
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
