"""Writing the active mechanism's cut files."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ..api.cutting import CLEARANCE, STOCK, SUFFIXES, cut
from ..api.mechanism import Mechanism
from ..model.errors import MolenWarning
from ..scene.data import preferences
from ..scene.ui.widgets import meant
from ..scene.workers.jobs import Job
from .built import Export, Outcome, Work, document_for


class MOLEN_OT_cut(Export):
    """Write the mechanism's parts at true size, with a frame plate, spacers and a parts list"""

    bl_idname = "molen.cut"
    bl_label = "Write Cut Files"
    suffixes = SUFFIXES

    if TYPE_CHECKING:
        format: str
        part: str
        kerf: float
        stock: float
        clearance: float
        sheet: tuple[float, float]
    else:
        filter_glob: bpy.props.StringProperty(default="*.dxf;*.svg;*.stl", options={"HIDDEN"})
        format: bpy.props.EnumProperty(
            items=[(each[1:].upper(), each[1:].upper(), "") for each in SUFFIXES],
            description="For a file whose name does not say",
            options={"HIDDEN"},
        )
        part: bpy.props.StringProperty(
            name="Part", description="Only this part; empty for all", options={"SKIP_SAVE"}
        )
        kerf: bpy.props.FloatProperty(
            name="Kerf (mm)", description="The width of the cut; not for STL", min=0, precision=3
        )
        stock: bpy.props.FloatProperty(
            name="Stock (mm)", description="The sheet's thickness", default=STOCK, min=0.01
        )
        clearance: bpy.props.FloatProperty(
            name="Pin Clearance (mm)",
            description="Added to the diameter of a hole that turns on its pin",
            default=CLEARANCE,
            min=0,
        )
        sheet: bpy.props.FloatVectorProperty(
            name="Sheet (mm)",
            description="Width and height; zeros for one sheet that holds everything",
            size=2,
            min=0,
        )

    def suffix(self) -> str:
        return f".{self.format.lower()}"

    def work(self, context: Any, root: bpy.types.Object, path: Path) -> Work:
        document = document_for(root)
        options: dict[str, Any] = {
            "part": self.part or None,
            "kerf": 0.0 if path.suffix.lower() == ".stl" else meant(self.kerf),
            "stock": meant(self.stock),
            "clearance": meant(self.clearance),
            "sheet": [meant(side) for side in self.sheet] if any(self.sheet) else None,
            "backend": preferences.backend(),
        }

        def write(job: Job) -> Outcome:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", MolenWarning)
                files = cut(Mechanism(**document), path, **options)
            return Outcome(files, [str(w.message) for w in caught if w.category is MolenWarning])

        return write


CLASSES = (MOLEN_OT_cut,)
