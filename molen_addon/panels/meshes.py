"""The list of the user's meshes whose parts have changed since."""

from __future__ import annotations

from typing import Any

from ..scene.data import storage
from .base import OfMechanism, Root, button, readable_root
from .text import paragraph


class MOLEN_PT_kept_meshes(OfMechanism):
    bl_label = "Your Mesh Was Kept"
    bl_parent_id = "MOLEN_PT_mechanism"

    @classmethod
    def poll(cls, context: Any) -> bool:
        root = readable_root(context)
        return root is not None and bool(storage.record_of(root).outdated)

    def draw_header(self, context: Any) -> None:
        layout: Any = self.layout
        layout.label(icon="ERROR")

    def fill(self, layout: Any, context: Any, root: Root) -> None:
        paragraph(layout, context, "Its part has changed since, so it may no longer fit.")
        made = storage.made_under(root)
        for item in (made[name] for name in storage.record_of(root).outdated if name in made):
            row = layout.row()
            row.label(text=item.name, icon="MESH_DATA", translate=False)
            button(row, "molen.replace_mesh", {"part": item.name}, text="Replace")


CLASSES = (MOLEN_PT_kept_meshes,)
