"""Adding joints and links one by one."""

from typing import TYPE_CHECKING, Any

import bpy

from ..editing import linkage
from ..editing.documents import metres_of
from ..geometry.arrays import norm
from ..model.documents import Document, locate
from ..model.values import Direction
from ..scene.ui import places
from .adding import FRESH, Adding, Root, motor_property

_props: Any = bpy.props


def _at() -> Any:
    about = "In the mechanism's own coordinates and units, as seen at this frame"
    return _props.FloatVectorProperty(name="At", description=about, subtype="XYZ", options=FRESH)


class Placing(Adding):
    """Base class of operators that add one joint at a position."""

    links = True

    def spot(self, context: Any, root: Root, document: Document, link: str = "") -> list[float]:
        """Return the position: as given, or under the 3D cursor, in the plane of `link` if any.

        If a joint is there already, it is moved aside.
        """
        if not self.properties.is_property_set("at"):
            joints, plane = places.shown(context, root).joints(document), list[Any]()
            if link:
                first = document["links"][link]["joints"][0]
                plane = [
                    joints[first],
                    Direction().read(locate(document, ("joints", first, "axis")).raw),
                ]
            at, taken = places.cursor_in(context, root, document, *plane), joints.values()
            step = places.ROOM / 5 / metres_of(document)
            while any(norm(at - each) < step / 100 for each in taken):
                at[0] += step
            self.at = at.tolist()
        return list(self.at)


class MOLEN_OT_add_joint(Placing):
    """Add a joint at the 3D cursor (Shift-right-click places it)"""

    bl_idname = "molen.add_joint"
    bl_label = "Add Joint"

    if TYPE_CHECKING:
        ground: bool
    else:
        at: _at()
        ground: _props.BoolProperty(name="Ground", description="It stands still", options=FRESH)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        kind = "pivot that stands still" if properties.ground else "joint that can move"
        return f"Add a {kind}, at the 3D cursor (Shift-right-click places that)"

    def add(self, context: Any, root: Root, document: Document) -> list[str]:
        return [linkage.add_joint(document, self.spot(context, root, document), self.ground)]


class MOLEN_OT_add_point(Placing):
    """Add a joint to the selected link, at the 3D cursor: a point to trace, or to pin more to"""

    bl_idname = "molen.add_point"
    bl_label = "Add Point on Link"
    needs = (("links",), 1, None, "Select a link")

    if not TYPE_CHECKING:
        at: _at()

    def add(self, context: Any, root: Root, document: Document) -> list[str]:
        link = self.picked(context)[-1]
        at = self.spot(context, root, document, link)
        return [link, linkage.add_point(document, link, at, places.shown(context, root))]


class MOLEN_OT_add_link(Adding):
    """Join the selected joints with one rigid link"""

    bl_idname = "molen.add_link"
    bl_label = "Add Link"
    needs = (("joints",), 2, None, "Select two joints or more (Shift-click)")
    links = True

    if not TYPE_CHECKING:
        motor: motor_property()

    def add(self, context: Any, root: Root, document: Document) -> list[str]:
        joints = sorted(self.picked(context), key=lambda j: not linkage.is_ground(document, j))
        return [*joints, *linkage.add_links(document, [joints], places.shown(context, root))]


CLASSES = (MOLEN_OT_add_joint, MOLEN_OT_add_point, MOLEN_OT_add_link)
