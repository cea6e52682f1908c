"""Reading and changing a mechanism's declaration.

A sidebar edit arrives at `edit`, and a change of a Blender-only option at `set_options`.
"""

from __future__ import annotations

import copy
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...model.documents import Document
from ...model.errors import InputError
from ..build import building, occupancy
from ..data import storage, viewport
from ..data.settings import settings_of
from ..data.window import redraw, windows
from ..render import framing
from . import history, scheduler, tasks

Root = bpy.types.Object


def document_of(root: Root) -> Document:
    """Return a copy of the declaration, even if it does not describe a valid mechanism."""
    document: Document = json.loads(json.dumps(storage.record_of(root).mechanism))
    return document


def options_of(root: Root) -> dict[str, Any]:
    """Return a copy of the mechanism's Blender-only options, which no mechanism file holds."""
    return copy.deepcopy(storage.record_of(root).options)


def edit(root: Root, change: Callable[[Document], object]) -> None:
    """Let `change` alter a copy of the declaration, store that at once, and start solving it.

    An invalid mechanism raises nothing here; its error shows in `status_of`. InputError means that
    the record cannot be changed at all.
    """
    document = document_of(root)
    change(document)
    if json.dumps(document, default=_plain) != json.dumps(storage.record_of(root).mechanism):
        _declare(root, document, edited=True)


def replace_document(root: Root, document: Document, source: str) -> None:
    """Replace the declaration with one read from a file or an example, and build it."""
    _declare(root, document, edited=False, source=source, baked=False)


def set_source(root: Root, source: str) -> None:
    """Note that the declaration was saved in this file."""
    storage.store(root, replace(writable(root), source=source, edited=False))


def set_options(root: Root, **values: Any) -> None:
    """Change options, and rebuild if one of them is in `Settings`. None removes an option."""
    record, scene = writable(root), storage.scene_of(root)
    merged = {k: v for k, v in (record.options | values).items() if v is not None}
    options = json.loads(json.dumps(merged, default=_plain))
    same = settings_of(scene, options) == settings_of(scene, record.options)
    storage.store(root, replace(record, options=options, baked=record.baked and same))
    if not same:
        history.open_edit(root)
        scheduler.follow_edit(root)


def rebuild(root: Root) -> None:
    """Solve and bake again, though the declaration is the same."""
    storage.store(root, replace(writable(root), baked=False))
    history.open_edit(root)
    scheduler.follow_edit(root)


def cancel(root: Root, only_tasks: bool = False) -> None:
    """Stop the solve, which leaves the objects out of date. If there is none, stop the tasks."""
    state = scheduler.state_of(root)
    if (state.wanted or state.job) and not only_tasks:
        state.halt()
    else:
        tasks.cancel(root)
    redraw()


def create(context: Any, document: Document, source: str = "", look: bool = True) -> Root:
    """Add a mechanism to the scene, and return its root. The declaration may be unfinished.

    With `look`, it is placed beside the other mechanisms once it is built, and the viewport turns
    to it unless the scene has objects of the user's.
    """
    title = document.get("name")
    root = building.new_root(context.scene, title if isinstance(title, str) and title else "")
    storage.store(root, storage.Record({}, source, baked=False, unplaced=look))
    viewport.select(context.view_layer, root)
    if look:
        scheduler.state_of(root).then.append(_present)
    _declare(root, document, edited=False)
    return root


def _present(root: Root) -> None:
    """Turn the viewport to a new mechanism, unless the scene has objects of the user's."""
    scene = storage.scene_of(root)
    if occupancy.has_own_objects(scene) or not any(each.scene == scene for each in windows()):
        return
    points = framing.swept_points(scene, root)
    screens = [window.screen for window in windows() if window.scene == scene]
    viewport.look_at(screens, points, framing.camera_axes(points))


def _declare(root: Root, document: Document, **others: Any) -> None:
    """Store a declaration, with `others` as further fields of the record, and start solving."""
    record, text = writable(root), json.dumps(document, default=_plain)
    history.open_edit(root, "" if "baked" in others else text)
    title = document.get("name")
    if title and isinstance(title, str) and root.name == record.mechanism.get("name") != title:
        root.name = title
    before = record.mechanism if record.shown is None else record.shown
    shown = None if json.dumps(before) == text else before
    storage.store(root, replace(record, mechanism=json.loads(text), shown=shown, **others))
    scheduler.follow_edit(root)


def writable(root: Root) -> storage.Record:
    """Return the root's record. Raises InputError if the root is linked from another file."""
    if not root.is_editable:
        raise InputError("this mechanism is linked from another file; make it local to change it")
    return storage.record_of(root)


def _plain(value: Any) -> Any:
    """Convert NumPy's values, Blender's vectors and exact fractions to what JSON can hold."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return list(value) if hasattr(value, "__len__") else str(value)
