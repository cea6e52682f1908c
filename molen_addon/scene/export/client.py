"""Preparing a render or glTF export, for a worker process that opens a copy of the scene.

That keeps the window responsive, and lets an export change the scene as it needs. The worker runs
`worker.perform`.
"""

from __future__ import annotations

import shutil
import tempfile
import weakref
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ...model.errors import InputError
from ..workers.jobs import Job
from .worker import perform


def prepare(context: Any, path: Path, task: str, **details: Any) -> Callable[[Job], list[str]]:
    """Save a copy of the scene, and return the function that writes `path` from that copy.

    `task` is "still", "video" or "gltf". Run the function as a "scene" job; it returns the
    warnings.
    """
    copy = Path(tempfile.mkdtemp(prefix="molen-"), "scene.blend")
    work = partial(perform, copy, path, {"task": task, "scene": context.scene.name, **details})
    weakref.finalize(work, shutil.rmtree, copy.parent, ignore_errors=True)
    try:
        # Unlike saving a copy, this runs no handlers, and the file still counts as unsaved.
        context.view_layer.update()
        libraries: Any = bpy.data.libraries
        libraries.write(str(copy), {context.scene}, path_remap="ABSOLUTE")
    except (OSError, RuntimeError) as error:
        raise InputError(f"cannot copy the scene: {str(error).strip()}") from None
    return work
