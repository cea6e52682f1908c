"""Attaching the user's objects to parts. They become ordinary children, which need no add-on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...model.errors import InputError
from ..data import storage

# On an attached object: its root, its part and its parent inverse, should the part be lost.
TAG = "molen_attached"
# On an object of the user's that Molen has linked into its mechanism's collection.
_COLLECTED = "molen_collected"


def is_made(item: bpy.types.Object) -> bool:
    """Whether Molen made an object. A user's copy of such an object is the user's."""
    root = storage.root_of(item)
    if root is None or not storage.has(item, storage.NAME):
        return False
    return storage.made_under(root).get(item[storage.NAME]) == item


def made_in(scene: bpy.types.Scene) -> set[bpy.types.Object]:
    return {item for root in storage.roots_in(scene) for item in storage.made_under(root).values()}


def carrier_of(item: bpy.types.Object) -> bpy.types.Object | None:
    """Return the part that an object of the user's is attached to, or None."""
    parent = item.parent
    return parent if parent is not None and is_made(parent) and not is_made(item) else None


def attached_to(part: bpy.types.Object) -> list[bpy.types.Object]:
    return [child for child in part.children if not is_made(child)]


def check(item: bpy.types.Object, part: bpy.types.Object) -> None:
    """Raise InputError if the object cannot be attached to the part."""
    if item.library is not None:
        raise InputError(f"{item.name!r} is linked from another file; make it local first")
    ancestor: bpy.types.Object | None = part
    while ancestor is not None:
        if ancestor == item:
            raise InputError(f"{item.name!r} carries {part.name!r}, so it cannot ride on it")
        ancestor = ancestor.parent
    if not part.matrix_world.determinant():
        raise InputError(f"{part.name!r} is scaled to nothing; give its root a size")


def attach(item: bpy.types.Object, part: bpy.types.Object) -> None:
    """Make the object move with the part from where it is now. Its own keys keep their meaning."""
    check(item, part)
    former, space = carrier_of(item), item.matrix_world @ item.matrix_basis.inverted_safe()
    item.parent, item.parent_type = part, "OBJECT"
    item.matrix_parent_inverse = part.matrix_world.inverted() @ space
    remember(item, part)
    settings: Any = getattr(part, "cycles", None)
    if settings is not None:
        blur_at_least(item, settings.motion_steps)
    _release(former)
    for root in filter(None, map(storage.root_of, (former, part))):
        collect(root)


def collect(root: bpy.types.Object) -> None:
    """Link attached objects into the mechanism's collection, so that Append and Link bring them.

    The objects stay in their own collections too. Hidden ones, such as the cutter of a Boolean, are
    left out, since they would then show.
    """
    homes = [each for each in root.users_collection if each.is_editable]
    riders = {item for item in root.children_recursive if storage.root_of(item) == root}
    for home in homes[:1]:
        for item in [each for each in home.objects if storage.has(each, _COLLECTED)]:
            owner = storage.root_of(item)  # a duplicated mechanism shares the collection
            if owner is None or home not in owner.users_collection:
                _uncollect(item, home)
        for item in riders.difference(home.all_objects):
            shown = any(not each.hide_render for each in item.users_collection)
            if item.is_editable and shown and item.visible_get() and not home.is_embedded_data:
                home.objects.link(item)
                item[_COLLECTED] = True


def _uncollect(item: bpy.types.Object, home: bpy.types.Collection) -> None:
    del item[_COLLECTED]
    if len(item.users_collection) > 1:
        home.objects.unlink(item)


def blur_at_least(item: bpy.types.Object, steps: int) -> None:
    """Raise Cycles' motion steps to at least `steps` on an object and its descendants."""
    for each in (item, *item.children_recursive):
        settings: Any = getattr(each, "cycles", None)  # Cycles is an add-on, and may be off
        if settings is not None and settings.motion_steps < steps:
            settings.motion_steps = steps


def remember(item: bpy.types.Object, part: bpy.types.Object) -> None:
    """Store on a part's child what `restore` needs to attach it again."""
    space = np.array(item.matrix_parent_inverse).ravel().tolist()
    item[TAG] = {"root": storage.root_of(part), "part": part[storage.NAME], "space": space}


def detach(item: bpy.types.Object) -> None:
    """Unparent an object from its part, and leave it where it is now."""
    part, place = carrier_of(item), item.matrix_world.copy()
    item.parent = None
    item.matrix_world = place
    if storage.has(item, TAG):
        del item[TAG]
    _release(part)
    if root := storage.root_of(part):
        collect(root)


def _release(part: bpy.types.Object | None) -> None:
    """Show a part's solid again once no object is attached to it."""
    if part is not None and not attached_to(part):
        show_solid(part, True)


def show_solid(part: bpy.types.Object, shown: bool) -> None:
    """Show or hide a part's solid, in renders and in every view layer.

    This uses Hide in Viewport (the eye icon), since Blender stops moving an object that is
    disabled.
    """
    if part.hide_render == shown:
        part.hide_render = not shown
    for layer in (layer for scene in part.users_scene for layer in scene.view_layers):
        with suppress(RuntimeError):  # this view layer excludes its collection
            part.hide_set(not shown, view_layer=layer)


def hide_replaced(items: Iterable[Any]) -> None:
    """Hide again the parts among `items` that an attached object stands in for.

    Append and Link do not carry over Hide in Viewport.
    """
    for item in items:
        is_part = isinstance(item, bpy.types.Object) and storage.has(item, storage.NAME)
        if is_part and item.hide_render and attached_to(item):
            show_solid(item, False)


def restore(root: bpy.types.Object, fresh: Mapping[str, bpy.types.Object]) -> None:
    """Attach the user's objects again to the `fresh` parts, which were lost and are now back."""
    for item in bpy.data.objects if fresh else ():
        note: Any = item.get(TAG)
        if not hasattr(note, "get") or note.get("root") != root or item.parent not in (None, root):
            continue
        with suppress(KeyError, TypeError, ValueError):  # another part's note, or a damaged one
            part, stored = fresh[note["part"]], note.get("space") or note["place"]
            space = Matrix(np.reshape(stored, (4, 4)).tolist())
            if "space" not in note:  # Molen 0.1 noted the object's own place on the part
                space @= item.matrix_basis.inverted_safe()
            if item.library is None:
                item.parent = part
                item.matrix_parent_inverse = space
                if part.hide_render:
                    show_solid(part, False)
