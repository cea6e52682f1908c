"""Completing a mechanism that the user has duplicated.

Blender duplicates only what is selected, and a hidden object cannot be. So the copy of a hidden
part's child would stay parented to the original, and a copied belt would run round the original's
path.
"""

from __future__ import annotations

from typing import Any

import bpy

from ..animation import fcurves
from ..data import storage
from . import attaching, repeats


def complete(added: list[bpy.types.Object]) -> None:
    """Given the objects that have just appeared, copy the hidden parts that they point to."""
    new, roots = (
        set(added),
        [item for item in added if storage.has(item, storage.RECORD) and item.is_editable],
    )
    pending, twins = list(added) if roots else [], dict[Any, Any]()

    def copy_of(old: Any) -> Any:
        """The object that stands for `old` in the duplicate; `old` itself if there is none."""
        if old is None or old in new or (source := storage.root_of(old)) is None or source in new:
            return old
        copies = [root for root in roots if root[storage.RECORD] == source[storage.RECORD]]
        if len(copies) != 1 or not (old == source or storage.has(old, storage.NAME)):
            return old
        if old == source:
            return copies[0]
        named = (item for item in new if item.get(storage.NAME) == old[storage.NAME])
        if found := next((i for i in named if storage.root_of(i) in (source, *copies)), None):
            return found
        if old.visible_get():
            return old
        if old not in twins:
            twin = twins[old] = _hidden_copy(old, copies[0])
            twin.parent = copy_of(old.parent)
            twin.matrix_parent_inverse = old.matrix_parent_inverse
            pending.append(twin)
        return twins[old]

    for item in pending:
        parent = item.parent
        if parent is not None and not parent.visible_get() and (twin := copy_of(parent)) != parent:
            space = item.matrix_parent_inverse.copy()
            item.parent, item.matrix_parent_inverse = twin, space
        for modifier in list[Any](item.modifiers):
            if modifier.name == repeats.MODIFIER:
                path = repeats.input_of(modifier, "Path")
                if (twin := copy_of(path)) != path:
                    repeats.set_input(modifier, "Path", twin)
                    item.update_tag()
            elif modifier.type == "CURVE" and (twin := copy_of(modifier.object)) != modifier.object:
                modifier.object = twin


def _hidden_copy(part: Any, root: bpy.types.Object) -> Any:
    twin = part.copy()
    twin.data = part.data and part.data.copy()
    fcurves.make_editable(twin)
    root.users_collection[0].objects.link(twin)
    if not part.hide_viewport:
        attaching.show_solid(twin, False)
        twin.hide_render = part.hide_render
    return twin
