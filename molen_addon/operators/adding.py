"""The base class and helpers of the operators that add joints and parts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import bpy

from ..editing.documents import those_in
from ..editing.motors import fit_motors
from ..model.documents import Document, declared_names
from ..model.errors import InputError, MolenError
from ..scene import live
from ..scene.build import occupancy
from ..scene.data import storage
from ..scene.data.timing import timing_of
from ..scene.ui import places
from .base import Action

Root = bpy.types.Object | None
FRESH: Any = {"SKIP_SAVE"}  # for a property whose default depends on the mechanism


def chosen(context: Any, *sections: str) -> list[str]:
    """The selected names that these sections declare; the active one is last."""
    root, names = live.selected(context)
    return those_in(storage.record_of(root).mechanism, names, *sections) if root and names else []


def motor_property() -> Any:
    props: Any = bpy.props
    about = "If one freedom is left undriven, give it a plain driver"
    return props.BoolProperty(name="Keep Moving", description=about, default=True)


class Adding(Action):
    """Base class of operators that add to a mechanism. A subclass defines `add`.

    If there is no current mechanism, a new one is started.
    """

    bl_options: ClassVar[Any] = {"REGISTER", "UNDO"}  # type: ignore[misc]
    # What must be selected: its sections, the least and greatest count, and the poll message.
    needs: ClassVar[tuple[tuple[str, ...], int, int | None, str] | None] = None
    links: ClassVar[bool] = False  # it changes the linkage, whose driver is then chosen afresh

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not super().poll(context):
            return False
        if cls.needs is None:
            return True
        sections, fewest, most, message = cls.needs
        cls.poll_message_set(message)
        count = len(chosen(context, *sections))
        return fewest <= count <= (most or count)

    def add(self, context: Any, root: Root, document: Document) -> Sequence[str]:
        """Change the document, and return the names to select.

        They must meet `needs`, or Blender shows no redo panel.
        """
        raise NotImplementedError

    def picked(self, context: Any) -> list[str]:
        assert self.needs is not None
        return chosen(context, *self.needs[0])

    def default(self, name: str, value: Any) -> Any:
        """Return a property's value, after setting it to `value` if the caller did not give it."""
        if not self.properties.is_property_set(name):
            setattr(self, name, value)
        return getattr(self, name)

    def look(self, context: Any, spot: Any) -> None:
        """Turn the viewport to where a mechanism's first parts appear."""
        places.show_room(context, spot)

    def act(self, context: Any) -> None:
        root = storage.current_root(context)
        document = live.document_of(root) if root else places.blank()
        is_first = not declared_names(document)
        drivers = dict(document.get("drivers") or {})
        try:
            names = self.add(context, root, document)
        except (TypeError, ValueError, KeyError, AttributeError) as error:
            if isinstance(error, MolenError) or not (root and live.status_of(root).error):
                raise
            raise InputError(f"mend this first: {live.status_of(root).error}") from None
        for sentence in fit_motors(document, names, getattr(self, "motor", False)):
            self.report({"INFO"}, sentence)
        if root is None:
            spot = places.free_spot(context)
            root = places.start(context, document, spot)
            if not self.options.is_repeat:
                self.look(context, spot)
        else:
            live.edit(root, lambda old: _become(old, document))
            if is_first and not self.options.is_repeat:
                self.look(context, root.matrix_world.translation)
            elif not self.links:
                places.keep_in_view(root, names)
        live.select(context, root, names)
        fresh = (k for k, v in document.get("drivers", {}).items() if drivers.get(k) != v)
        # What starts to move is as it was drawn only at time 0.
        if self.links and any(fresh) and not occupancy.has_own_animation(context.scene):
            context.scene.frame_current = timing_of(context.scene, live.options_of(root)).start

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        for each in self.properties.bl_rna.properties:
            if not each.is_hidden and self.shows(each.identifier):
                layout.prop(self, each.identifier)

    def shows(self, name: str) -> bool:
        """Whether the redo panel has this property."""
        return True


def _become(old: Document, new: Document) -> None:
    old.clear()
    old.update(new)
