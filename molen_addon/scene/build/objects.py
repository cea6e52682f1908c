"""Making a mechanism's objects, or bringing those of an earlier build up to date."""

from __future__ import annotations

from typing import Any

import bpy

from ..animation import deltas
from ..data import storage
from . import attaching, materials, ownership, shelving
from .ownership import CHECKSUM

_KINDS = {bpy.types.Mesh: "MESH", bpy.types.Curve: "CURVE"}
_CONTAINERS = (bpy.types.Collection, bpy.types.Scene, bpy.types.WindowManager, bpy.types.Screen)


class Workshop:
    """Makes or updates the objects under one root, in the course of one build.

    Call `place` for each object, and then `finish`. What the user has added to an object, or put in
    place of its geometry, stays.
    """

    def __init__(self, root: bpy.types.Object) -> None:
        self.root = root
        self.made: dict[str, bpy.types.Object] = {}
        self.fresh: dict[str, bpy.types.Object] = {}  # those that were not there before
        self.outdated: set[str] = set()  # the parts that have changed under the user's geometry
        self._replaceable: set[bpy.types.Object] = set()  # found to have Molen's own geometry
        self._earlier = _claim(root)
        self._shelved = shelving.shelved_under(root)

    def _existing(self, name: str) -> bpy.types.Object | None:
        if name not in self._earlier and name in self._shelved:
            self._earlier[name] = self.fresh[name] = self._shelved.pop(name)
            shelving.unshelve(self._earlier[name], self.root)
        return self._earlier.get(name)

    def _has_own_geometry(self, item: bpy.types.Object) -> bool:
        """Call `ownership.has_own_geometry`, but read a replaceable mesh only once."""
        if item not in self._replaceable and not ownership.has_own_geometry(item):
            self._replaceable.add(item)
        return item not in self._replaceable

    def holding(self, name: str, stamp: str) -> bpy.types.Mesh | None:
        """Return the mesh that a part's object can keep, or None if it needs a new one.

        It keeps a mesh whose stamp starts with `stamp`, and one that the user has changed.
        """
        item: Any = self._existing(name)
        if item is None or item.type != "MESH":
            return None
        current = str(item.get(storage.STAMP)).startswith(stamp)
        if not current and self._has_own_geometry(item):
            self.outdated.add(name)
        return item.data if current or name in self.outdated else None

    def confirm(self, name: str, stamp: str, positions: Any) -> None:
        """Unmark a mesh of the user's if its part has a new stamp, but the shape that it had."""
        if name in self.outdated and ownership.was_given(item := self._earlier[name], positions):
            item[storage.STAMP] = stamp
            self.outdated.remove(name)

    def place(
        self,
        name: str,
        data: bpy.types.Mesh | bpy.types.Curve,
        finish: materials.Finish | None,
        parent: bpy.types.Object | None = None,
    ) -> bpy.types.Object:
        """Make or update the named object, and give it `data` unless it has the user's geometry.

        Its parent is the root unless given.
        """
        item = self._existing(name)
        self._earlier.pop(name, None)
        if item is not None and item.data == data:
            data = _refinished(item, finish)
        else:
            data[storage.NAME] = name
            if finish is not None:
                materials.give(data, finish)
        if item is not None and item.type != _KINDS[type(data)]:
            self._discard([item])
            item = None
        if item is None:
            item = self.fresh[name] = bpy.data.objects.new(name, data)
            item[storage.NAME], item.rotation_mode = name, "ZYX"
            deltas.note_rest(item)
            _note_geometry(item)
            self.root.users_collection[0].objects.link(item)
        elif item.data != data and self._has_own_geometry(item):
            if ownership.checksum_of(data) != item.get(CHECKSUM):
                self.outdated.add(name)
            bpy.data.batch_remove([data])
        elif item.data != data:
            _exchange(item, data)
        _hang(item, parent or self.root)
        self.made[name] = item
        return item

    def finish(self) -> None:
        """Remove the objects and colours that the mechanism no longer has."""
        self._discard(list(self._earlier.values()))
        self._earlier.clear()
        materials.drop_unused_colors()

    def _discard(self, items: list[bpy.types.Object]) -> None:
        """Remove objects, but shelve any that carry the user's work or that other data uses."""
        if not items:
            return
        own = {self.root, *items, *self.made.values(), *self._earlier.values()}
        replaced = {item for item in items if item.hide_render and set(item.children) - own}
        for item in items:
            _free_children(item, self.root)
        users: Any = bpy.data.user_map(subset=items)
        for item in items:
            others = (user for user in users[item] - own if not isinstance(user, _CONTAINERS))
            if item in replaced or any(others) or ownership.carries_work(item):
                shelving.shelve(item, self.root)
            else:
                _remove(item)


def release_geometry(item: bpy.types.Object) -> None:
    """Let the next build replace the user's mesh, unless it is changed again before then."""
    item[ownership.RELEASED] = ownership.checksum_of(item.data)
    item[storage.STAMP] = ""


def _hang(item: bpy.types.Object, parent: bpy.types.Object) -> None:
    """Parent a part, unless the user has put objects of their own between it and that parent."""
    above = item.parent
    while above and not (storage.has(above, storage.NAME) or storage.has(above, storage.RECORD)):
        above = above.parent
    if above != parent:
        item.parent = parent
    if item.parent == parent:
        item.matrix_parent_inverse.identity()


def _note_geometry(item: Any) -> None:
    ownership.note_fingerprint(item)
    item[CHECKSUM] = ownership.checksum_of(item.data)
    item[storage.STAMP] = item.data.get(storage.STAMP, "")
    item.pop(ownership.RELEASED, None)


def _claim(root: bpy.types.Object) -> dict[str, bpy.types.Object]:
    """Return a root's objects by name, including those orphaned when their parent was deleted."""
    made = storage.disown_copies(root)
    for collection in root.users_collection:
        for item in collection.objects:
            if item.parent is None and isinstance(name := item.get(storage.NAME), str):
                made.setdefault(name, item)
    return made


def _refinished(item: Any, finish: materials.Finish | None) -> Any:
    """Give an object's geometry a new finish, unless the user chose its material; return it."""
    if finish is not None and materials.given_to(item.data) not in (None, finish.name):
        if item.data.users > 1:  # shared with a duplicate, which keeps its look
            if ownership.has_own_geometry(item):  # the user chose to share it
                return item.data
            item.data = item.data.copy()
        materials.give(item.data, finish)
    return item.data


def _exchange(item: bpy.types.Object, data: Any) -> None:
    """Replace an object's geometry, and keep any material that the user chose for it."""
    old: Any = item.data
    if any(old.materials) and materials.given_to(old) is None:
        data.materials.clear()
        data.materials.append(next(filter(None, old.materials)))
    item.data = data
    _note_geometry(item)
    if not old.users and storage.NAME in old:
        name = old.name
        bpy.data.batch_remove([old])
        data.name = name


def _free_children(item: bpy.types.Object, root: bpy.types.Object) -> None:
    """Parent an object's children to the root without moving them or changing their keys."""
    for child in item.children:
        space = root.matrix_world.inverted_safe() @ item.matrix_world @ child.matrix_parent_inverse
        if child.parent_type == "OBJECT" and not storage.has(child, storage.NAME):
            attaching.remember(child, item)
        child.parent, child.parent_type = root, "OBJECT"
        child.matrix_parent_inverse = space


def _remove(item: bpy.types.Object) -> None:
    data: Any = item.data
    action = item.animation_data.action if item.animation_data else None
    bpy.data.objects.remove(item)
    own = (action, data if data is not None and storage.NAME in data else None)
    bpy.data.batch_remove([each for each in own if each is not None and not each.users])
