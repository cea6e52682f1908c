"""Adding cams and Geneva drives."""

from typing import TYPE_CHECKING, Any

import bpy

from ..editing import cams
from ..editing.wheels import usual_module
from ..model.documents import Document
from ..model.parts.genevas import MOST_SLOTS
from .adding import FRESH, Root, motor_property
from .wheels import Standing, at_property, size_property

_props: Any = bpy.props


class MOLEN_OT_add_cam(Standing):
    """Add a cam with its follower, on the selected joint or else at the 3D cursor"""

    bl_idname = "molen.add_cam"
    bl_label = "Add Cam"

    if TYPE_CHECKING:
        swings: bool
        flat: bool
    else:
        base_radius: size_property("Base Radius", "The cam's least radius")
        swings: _props.BoolProperty(
            name="Swinging", description="The follower has a pivot, not a guide", options=FRESH
        )
        flat: _props.BoolProperty(
            name="Flat Face", description="The follower has no roller", options=FRESH
        )
        at: at_property()
        motor: motor_property()

    def add(self, context: Any, root: Root, document: Document) -> list[str]:
        base = self.default("base_radius", 15 * usual_module(document))
        place = self.place(context, root, document, base * (3 if self.swings else 1.6))
        return [cams.add_cam(document, place, base, self.swings, self.flat)]


class MOLEN_OT_add_geneva(Standing):
    """Add a Geneva drive, with its crank on the selected joint or else at the 3D cursor"""

    bl_idname = "molen.add_geneva"
    bl_label = "Add Geneva Drive"

    if TYPE_CHECKING:
        slots: int
    else:
        slots: _props.IntProperty(
            name="Slots",
            description="How many steps make the wheel's turn",
            default=4,
            min=3,
            soft_max=12,
            max=MOST_SLOTS,
            options=FRESH,
        )
        distance: size_property("Distance", "From the crank's axle to the wheel's")
        at: at_property()
        motor: motor_property()

    def add(self, context: Any, root: Root, document: Document) -> list[str]:
        distance = self.default("distance", 30 * usual_module(document))
        place = self.place(context, root, document, distance)
        return cams.add_geneva(document, place, self.slots, distance)


CLASSES = (MOLEN_OT_add_cam, MOLEN_OT_add_geneva)
