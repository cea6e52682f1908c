"""The add-on's preferences. Where it is not enabled as an add-on, they have their defaults."""

from typing import TYPE_CHECKING, Any

import bpy

from ...solver.autodiff.backends import native_module

# "bl_ext.REPOSITORY.molen" in an extension, and "molen_addon" in a checkout.
ADDON = __name__.rsplit(".", 3)[0]
UNITS = [
    ("mm", "Millimetres", ""),
    ("cm", "Centimetres", ""),
    ("m", "Metres", ""),
    ("in", "Inches", ""),
]
_DETAILS = [
    ("coarse", "Coarse", "Fewer faces, for large mechanisms and game engines"),
    ("normal", "Normal", "Teeth lie within a thousandth of a module of their true curve"),
    ("fine", "Fine", "More faces, for close-ups"),
]
_BACKENDS = [
    ("auto", "Automatic", "C where this copy of Molen has it, else NumPy"),
    ("numpy", "NumPy", "Slower, with the same results"),
]


def _chosen(name: str, default: str) -> str:
    context: Any = bpy.context
    addon = context.preferences.addons.get(ADDON)
    return str(getattr(addon and addon.preferences, name, default))


def units() -> str:
    """Return the unit of length for a new mechanism."""
    return _chosen("units", "mm")


def detail() -> str:
    """Return the level of mesh detail, as `geometry.detail.detailed` takes it."""
    return _chosen("detail", "normal")


def backend() -> str | None:
    """Return the name of the chosen back end, or None for the automatic choice."""
    return None if (name := _chosen("backend", "auto")) == "auto" else name


class MOLEN_AP_preferences(bpy.types.AddonPreferences):
    bl_idname = ADDON

    if not TYPE_CHECKING:
        units: bpy.props.EnumProperty(
            name="Units", description="The unit of length of a new mechanism", items=UNITS
        )
        detail: bpy.props.EnumProperty(
            name="Mesh Detail",
            description="How finely teeth and round edges are divided. Cut files are always exact",
            items=_DETAILS,
            default="normal",
        )
        backend: bpy.props.EnumProperty(
            name="Back End", description="What computes the motion", items=_BACKENDS
        )

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        layout.prop(self, "units")
        layout.row().prop(self, "detail", expand=True)
        layout.row().prop(self, "backend", expand=True)
        if isinstance(reason := native_module(), str):
            layout.label(text=f"Molen runs on NumPy: {reason}", icon="INFO")
        layout.label(text="Detail and back end apply from a mechanism's next edit or rebuild")


CLASSES = (MOLEN_AP_preferences,)
