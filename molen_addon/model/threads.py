"""Whether Molen may start a Python thread."""

from __future__ import annotations

import sys


def threads_allowed() -> bool:
    """False in the `blender` program, which does not support them, and while the add-on is on."""
    bpy = sys.modules.get("bpy")
    return bpy is None or not (bpy.app.binary_path or hasattr(bpy.types, "MOLEN_PT_start"))
