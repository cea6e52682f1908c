"""The panel that says how strong each driver must be."""

from __future__ import annotations

from typing import Any

from ..operators.loads import loads_of
from ..scene import live
from .base import Closed, OfMechanism, Root
from .export import outcome
from .text import notice, paragraph


def figures(load: dict[str, Any]) -> list[tuple[str, str]]:
    """Return a driver's peak and RMS figures, each as a caption and a value."""
    kind, unit = load["kind"], load["unit"]
    return [
        (f"Peak {kind}", f"{load['peak']:.4g} {unit}"),
        (f"RMS {kind}", f"{load['rms']:.4g} {unit}"),
        ("Peak power", f"{load['peak_power']:.4g} W"),
    ]


class MOLEN_PT_loads(Closed, OfMechanism):
    # Closed, it is not drawn, and so costs no solving.
    bl_label = "Loads"
    bl_order = 90

    def fill(self, layout: Any, context: Any, root: Root) -> None:
        loads, fault = loads_of(root)
        layout.active = not live.status_of(root).busy
        if fault:
            notice(layout, context, "Not solved", fault)
        elif not loads and layout.active:
            paragraph(layout, context, "Give a part a mass, or add a load, under Parts.")
        for name, load in loads.items():
            column = layout.box().column(align=True)
            column.label(text=name, icon="DRIVER", translate=False)
            for caption, value in figures(load):
                row = column.split(factor=0.48)
                row.label(text=caption)
                right = row.row()
                right.alignment = "RIGHT"
                right.label(text=value, translate=False)
        if loads:
            paragraph(layout, context, "Friction is left out.")
            layout.operator("molen.plot_loads", text="Save Chart...", icon="GRAPH")
            outcome(layout, context, root, ("plot_loads",))


CLASSES = (MOLEN_PT_loads,)
