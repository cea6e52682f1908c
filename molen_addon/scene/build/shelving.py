"""Keeping the objects of removed parts that carry the user's work, until their parts return.

They wait in a hidden collection within the mechanism's own, where the user can find or delete them.
"""

from __future__ import annotations

from typing import Any

import bpy

from ..data import storage

# On a shelved object: its root, its part's name, and the collections that it was in.
SHELVED = "molen_shelved"
_SHELF = "molen_shelf"  # on the hidden collection


def shelve(item: bpy.types.Object, root: bpy.types.Object) -> None:
    """Move a removed part's object to the hidden collection, and note how to bring it back."""
    home = root.users_collection[0]
    shelf = next((each for each in home.children if each.get(_SHELF)), None)
    if shelf is None:
        shelf = bpy.data.collections.new("Removed parts")
        shelf[_SHELF] = shelf.hide_viewport = shelf.hide_render = True
        home.children.link(shelf)
    places = item.users_collection
    others = (each for each in places if each != home and not each.is_embedded_data)
    item[SHELVED] = {
        "root": root,
        "part": item[storage.NAME],
        "collections": {str(index): each for index, each in enumerate(others)},
    }
    del item[storage.NAME]
    item.parent = None
    shelf.objects.link(item)
    for collection in places:
        collection.objects.unlink(item)


def shelved_under(root: bpy.types.Object) -> dict[str, bpy.types.Object]:
    """Return a mechanism's shelved objects by part name, except any that the user moved out."""
    shelves = (each for home in root.users_collection for each in home.children if each.get(_SHELF))
    found: dict[str, bpy.types.Object] = {}
    for item in (item for shelf in shelves for item in shelf.objects):
        note: Any = item.get(SHELVED)
        if hasattr(note, "get") and note.get("root") == root:
            found.setdefault(str(note.get("part")), item)
    return found


def unshelve(item: Any, root: bpy.types.Object) -> None:
    """Return a shelved object to its collections, and remove the hidden one if it is empty."""
    note, shelves = item[SHELVED], [each for each in item.users_collection if each.get(_SHELF)]
    item[storage.NAME] = note["part"]
    for collection in (root.users_collection[0], *note.get("collections", {}).values()):
        if isinstance(collection, bpy.types.Collection) and collection not in item.users_collection:
            collection.objects.link(item)
    del item[SHELVED]
    for shelf in shelves:
        shelf.objects.unlink(item)
        if not (shelf.objects or shelf.children):
            bpy.data.collections.remove(shelf)
