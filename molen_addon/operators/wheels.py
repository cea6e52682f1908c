"""Adding gears, pulleys and belts."""

import math
from functools import cache
from typing import TYPE_CHECKING, Any

import bpy

from ..editing import wheels
from ..editing.documents import position, tidy
from ..model.documents import Document
from ..model.parts.chain_sizes import SIZES, ChainSize
from ..model.parts.wheels import KINDS, MOST_TEETH
from ..scene.ui import places
from ..solver.multibody.placed_wheels import Wheel
from .adding import FRESH, Adding, Root, chosen, motor_property

_props: Any = bpy.props
_PULLEY = 20  # modules: a new pulley is as large as a new gear
_FAMILIES = {
    "FLAT": "Lay a flat belt round the selected pulleys",
    "CHAIN": "Lay a roller chain round the selected pulleys, which become sprockets",
    "TIMING": "Lay a timing belt round the selected pulleys, which get teeth",
}


def _placed(context: Any, root: Root) -> dict[str, Wheel]:
    poses = places.shown(context, root).poses
    return dict(poses.assembly.gearing.wheels) if poses else {}


def _teeth(default: int = 18) -> Any:
    about = "Its teeth; a worm's starts"
    limits = {"min": 1, "soft_max": 200, "max": MOST_TEETH}
    return _props.IntProperty(
        name="Teeth", description=about, default=default, options=FRESH, **limits
    )


def size_property(name: str, about: str) -> Any:
    about += ", in the mechanism's units"
    return _props.FloatProperty(name=name, description=about, min=1e-9, precision=3, options=FRESH)


def _module() -> Any:
    return size_property("Module", "The size of its teeth: its pitch diameter for each tooth")


def _diameter() -> Any:
    return size_property("Diameter", "Where the belt runs")


def at_property() -> Any:
    about = "Its centre, in the mechanism's own coordinates and units"
    return _props.FloatVectorProperty(name="At", description=about, subtype="XYZ", options=FRESH)


class Standing(Adding):
    """Base class of operators that add a wheel on an axle of its own."""

    if TYPE_CHECKING:
        at: Any

    def place(self, context: Any, root: Root, document: Document, radius: float) -> dict[str, Any]:
        """Return the key that places it: `at` if given, the selected joint, or a clear spot."""
        if not self.properties.is_property_set("at"):
            if joints := chosen(context, "joints"):
                return {"joint": joints[-1]}
            cursor = places.cursor_in(context, root, document)
            self.at = wheels.clear_place(cursor, radius, _placed(context, root)).tolist()
        return {"at": position(self.at)}

    def shows(self, name: str) -> bool:
        return name != "at" or bool(self.properties.is_property_set("at"))


class MOLEN_OT_add_gear(Standing):
    """Add a gear on the selected joint, or else at the 3D cursor"""

    bl_idname = "molen.add_gear"
    bl_label = "Add Gear"

    if TYPE_CHECKING:
        teeth: int
    else:
        teeth: _teeth()
        module: _module()
        at: at_property()
        motor: motor_property()

    def add(self, context: Any, root: Root, document: Document) -> list[str]:
        module = self.default("module", wheels.usual_module(document))
        place = self.place(context, root, document, module * (self.teeth / 2 + 1))
        return [wheels.add_gear(document, place, self.teeth, module)]


class MOLEN_OT_add_pulley(Standing):
    """Add a pulley on the selected joint, or else at the 3D cursor"""

    bl_idname = "molen.add_pulley"
    bl_label = "Add Pulley"

    if not TYPE_CHECKING:
        diameter: _diameter()
        at: at_property()
        motor: motor_property()

    def add(self, context: Any, root: Root, document: Document) -> list[str]:
        diameter = self.default("diameter", _PULLEY * wheels.usual_module(document))
        place = self.place(context, root, document, diameter)  # with room for a belt
        return [wheels.add_pulley(document, place, diameter)]


@cache  # Blender needs the texts of a menu kept alive
def _kinds_for(mate_kind: str) -> list[tuple[str, str, str, int]]:
    kinds = wheels.fitting_kinds(mate_kind) if mate_kind else KINDS
    return [(kind, kind.title(), "", list(KINDS).index(kind)) for kind in kinds]


class MOLEN_OT_add_meshing_gear(Adding):
    """Add a gear of a fitting kind, placed and phased to mesh with the selected one"""

    bl_idname = "molen.add_meshing_gear"
    bl_label = "Add Meshing Gear"
    needs = (("gears",), 1, None, "Select a gear")

    if TYPE_CHECKING:
        kind: str
        teeth: int
        side: str
        toward: float
        mate_kind: str
        sized_for: str
    else:
        kind: _props.EnumProperty(
            name="Kind", items=lambda self, context: _kinds_for(self.mate_kind), options=FRESH
        )
        teeth: _teeth()
        side: _props.EnumProperty(
            name="Side",
            items=[
                ("CLEAR", "Where Clear", "Molen finds room for it round its mate"),
                ("ANGLE", "At an Angle", "You say where round its mate it stands"),
            ],
            options=FRESH,
        )
        toward: _props.FloatProperty(
            name="Toward", description="Where round its mate", subtype="ANGLE", options=FRESH
        )
        motor: motor_property()
        # For the redo panel, where another kind calls for another number of teeth.
        mate_kind: _props.StringProperty(options={"HIDDEN", *FRESH})
        sized_for: _props.StringProperty(options={"HIDDEN", *FRESH})

    def add(self, context: Any, root: Root, document: Document) -> list[str]:
        mate = self.picked(context)[-1]
        mate_kind = wheels.kind_of(document, mate)
        kind = self.default("kind", wheels.fitting_kinds(mate_kind)[0])
        if self.sized_for not in ("", kind) or not self.properties.is_property_set("teeth"):
            self.teeth = wheels.usual_teeth(document, mate, kind)
        self.mate_kind, self.sized_for = mate_kind, kind
        given = self.properties.is_property_set("toward")
        aimed = self.default("side", "ANGLE" if given else "CLEAR") == "ANGLE"
        toward = math.degrees(self.toward) if aimed else None
        return [wheels.add_meshing_gear(document, mate, kind, self.teeth, toward)]

    def shows(self, name: str) -> bool:
        return name != "toward" or self.side == "ANGLE"


class MOLEN_OT_mesh(Adding):
    """Mesh two gears. The first selected comes to the active one, and takes its size of tooth"""

    bl_idname = "molen.mesh"
    bl_label = "Mesh Gears"
    needs = (("gears",), 2, 2, "Select two gears (Shift-click the second)")

    if not TYPE_CHECKING:
        motor: motor_property()

    def add(self, context: Any, root: Root, document: Document) -> list[str]:
        mover, mate = self.picked(context)
        wheels.mesh(document, mover, mate, _placed(context, root))
        return [mover, mate]


class MOLEN_OT_add_to_shaft(Adding):
    """Add a wheel on the shaft of the selected gear, pulley or link"""

    bl_idname = "molen.add_to_shaft"
    bl_label = "Add on Same Shaft"
    needs = (("gears", "pulleys", "links", "cams", "genevas"), 1, None, "Select a wheel or a link")

    if TYPE_CHECKING:
        part: str
        teeth: int
        free: bool
    else:
        part: _props.EnumProperty(
            name="Part", items=[("GEAR", "Gear", ""), ("PULLEY", "Pulley", "")], options=FRESH
        )
        teeth: _teeth()
        module: _module()
        diameter: _diameter()
        free: _props.BoolProperty(
            name="Turns Freely", description="It shares the axis, but not the turn", options=FRESH
        )
        motor: motor_property()

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return f"Add a {properties.part.lower()} that turns with the selected wheel or link"

    def add(self, context: Any, root: Root, document: Document) -> list[str]:
        shaft = self.picked(context)[-1]
        place = {"coaxial" if self.free else "on": shaft}
        form = getattr(_placed(context, root).get(shaft), "form", None)
        module = self.default(
            "module", tidy(getattr(form, "module", wheels.usual_module(document)))
        )
        diameter = self.default("diameter", _PULLEY * module)
        if self.part == "PULLEY":
            return [wheels.add_pulley(document, place, diameter)]
        teeth = self.default("teeth", 36 if getattr(form, "teeth", 99) < 24 else 18)
        return [wheels.add_gear(document, place, teeth, module)]

    def shows(self, name: str) -> bool:
        return name not in (("diameter",) if self.part == "GEAR" else ("teeth", "module"))


class MOLEN_OT_add_belt(Adding):
    """Lay a flat belt, a timing belt or a chain round the selected pulleys"""

    bl_idname = "molen.add_belt"
    bl_label = "Add Belt"
    needs = (("pulleys",), 2, None, "Select two pulleys or more (Shift-click)")

    if TYPE_CHECKING:
        size: str
        crossed: bool
        count: int
        family: str
    else:
        size: _props.EnumProperty(
            name="Kind",
            description="A chain or a timing belt gives smooth pulleys teeth",
            items=[("FLAT", "Flat Belt", "")]
            + [
                (name, f"{'Chain' if isinstance(size, ChainSize) else 'Timing Belt'} {name}", "")
                for name, size in SIZES.items()
            ],
            options=FRESH,
        )
        crossed: _props.BoolProperty(
            name="Crossed", description="The two pulleys turn opposite ways", options=FRESH
        )
        motor: motor_property()
        family: _props.EnumProperty(
            description="What to choose a size of, if none is given",
            items=[(name, name.title(), about) for name, about in _FAMILIES.items()],
            options={"HIDDEN", *FRESH},
        )
        count: _props.IntProperty(options={"HIDDEN", *FRESH})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return _FAMILIES[properties.family]

    def add(self, context: Any, root: Root, document: Document) -> list[str]:
        self.count = len(pulleys := self.picked(context))
        if self.family != "FLAT":
            self.default("size", wheels.usual_size(document, pulleys, self.family == "CHAIN"))
        size = None if self.size == "FLAT" else self.size
        return [*pulleys, wheels.add_belt(document, pulleys, self.crossed and not size, size)]

    def shows(self, name: str) -> bool:
        return name != "crossed" or (self.count == 2 and self.size == "FLAT")


CLASSES = (
    MOLEN_OT_add_gear,
    MOLEN_OT_add_pulley,
    MOLEN_OT_add_meshing_gear,
    MOLEN_OT_mesh,
    MOLEN_OT_add_to_shaft,
    MOLEN_OT_add_belt,
)
