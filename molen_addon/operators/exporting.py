"""Writing the current mechanism's motion: as an animated SVG, a chart, a series or glTF."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ..api.mechanism import Mechanism
from ..api.result import Result
from ..editing.drafts import draft_of
from ..export.atomic import replacing
from ..export.svg import animated_svg
from ..export.svg.view import VIEWS
from ..model.errors import InputError
from ..model.names import is_derived, owner_of, parse_name
from ..scene import live
from ..scene.build.building import fps_of
from ..scene.data import preferences
from ..scene.export import client
from ..scene.render import output
from ..scene.ui.widgets import meant
from ..scene.workers.jobs import Job
from ..solver.autodiff.backends import choose_backend
from .built import Export, Outcome, Work, built_state, document_for

VIEW_ITEMS = [
    ("AUTO", "Automatic", "Whichever shows it best"),
    *((name.upper(), name.title(), "") for name in VIEWS),
]
_CHART_SAMPLES = 20_000  # over the run, whatever its length
_CHARTED = (
    ("angle", "travel", "speed", "accel"),
    ("x", "y", "z"),
)  # the first kind that a name has


def charted(document: dict[str, Any], backend: str | None) -> Result:
    """Simulate the whole run, with as many samples as a chart can show."""
    mechanism = Mechanism(**document)
    duration = float(mechanism._solve(None, backend).duration)
    return mechanism.simulate(duration, _CHART_SAMPLES / (duration or 1), backend=backend)


class MOLEN_OT_export_svg(Export):
    """Save an SVG that plays the mechanism in any browser"""

    bl_idname = "molen.export_svg"
    bl_label = "Save Animated SVG"
    suffixes = (".svg",)

    if TYPE_CHECKING:
        view: str
    else:
        filter_glob: bpy.props.StringProperty(default="*.svg", options={"HIDDEN"})
        view: bpy.props.EnumProperty(name="View", items=VIEW_ITEMS)

    def work(self, context: Any, root: bpy.types.Object, path: Path) -> Work:
        document, backend = document_for(root), choose_backend(preferences.backend())
        view = None if self.view == "AUTO" else self.view.lower()

        def write(job: Job) -> Outcome:
            draft = draft_of(document, backend)
            if fault := draft.error or draft.wanting:
                raise InputError(f"mend the mechanism first: {fault}")
            job.step(job.doing, 0.2)
            embodiment = draft.embodiment()
            job.step(job.doing, 0.4)
            drawing = animated_svg(embodiment, view)
            job.step(job.doing, 0.95)
            with replacing(path) as scratch:
                scratch.write_bytes(drawing.encode())
            return Outcome([path])

        return write


class MOLEN_OT_export_chart(Export):
    """Save an SVG chart of the selected joints' and parts' motion against time"""

    bl_idname = "molen.export_chart"
    bl_label = "Save Chart"
    suffixes = (".svg",)
    ending = "-chart"

    if TYPE_CHECKING:
        columns: str
    else:
        filter_glob: bpy.props.StringProperty(default="*.svg", options={"HIDDEN"})
        columns: bpy.props.StringProperty(
            name="Columns",
            description="As in C.x, C.vx, rocker.angle. By default those of the selection, or "
            "else of what is driven",
            options={"SKIP_SAVE"},
        )

    def work(self, context: Any, root: bpy.types.Object, path: Path) -> Work:
        document, backend, typed = document_for(root), preferences.backend(), self.columns
        choices = (
            live.selected(context)[1],
            [*document.get("drivers", ()), *document.get("targets", ())],
        )

        def write(job: Job) -> Outcome:
            result = charted(document, backend)
            job.step(job.doing, 0.5)
            found = (_columns_of(names, result, document) for names in choices)
            result.plot(path, [typed] if typed else next(filter(None, found), []))
            return Outcome([path])

        return write


def _columns_of(names: list[str], result: Result, document: dict[str, Any]) -> list[str]:
    """List the columns to chart: a moving joint's position, or an angle or travel with rates."""
    columns, owners = [], {owner_of(each) for each in map(parse_name, result) if is_derived(each)}
    for name in names:
        moves = name in document.get("joints", ()) and not document["joints"][name].get("ground")
        stem = name if name in owners else f"{name}_1"
        columns += [each for word in _CHARTED[moves] if (each := f"{stem}.{word}") in result]
    return columns


class MOLEN_OT_export_series(Export):
    """Save every position, angle, speed and acceleration against time"""

    bl_idname = "molen.export_series"
    bl_label = "Save Series"
    suffixes = (".csv", ".npz", ".json")
    ending = "-series"

    if TYPE_CHECKING:
        format: str
        duration: float
        rate: float
    else:
        filter_glob: bpy.props.StringProperty(default="*.csv;*.npz;*.json", options={"HIDDEN"})
        format: bpy.props.EnumProperty(
            items=[
                ("CSV", "CSV", "for a spreadsheet"),
                ("NPZ", "NPZ", "for NumPy"),
                ("JSON", "JSON", "for other programs"),
            ],
            description="For a file whose name does not say",
            options={"HIDDEN"},
        )
        duration: bpy.props.FloatProperty(
            name="Duration (s)", description="0 for the mechanism's own run", min=0
        )
        rate: bpy.props.FloatProperty(
            name="Rate (Hz)", description="Samples a second; 0 for the mechanism's own", min=0
        )

    def suffix(self) -> str:
        return f".{self.format.lower()}"

    def work(self, context: Any, root: bpy.types.Object, path: Path) -> Work:
        document, backend = document_for(root), preferences.backend()
        duration, rate = (float(meant(each)) or None for each in (self.duration, self.rate))

        def write(job: Job) -> Outcome:
            result = Mechanism(**document).simulate(duration, rate, backend=backend)
            result.save(path, progress=lambda done, total: job.step(job.doing, done / total))
            return Outcome([path], result.warnings)

        return write


class MOLEN_OT_export_gltf(Export):
    """Save the mechanism and its attachments over the frame range, as one glTF clip"""

    bl_idname = "molen.export_gltf"
    bl_label = "Save glTF"
    suffixes = (".glb",)
    purpose = "scene"

    if not TYPE_CHECKING:
        filter_glob: bpy.props.StringProperty(default="*.glb", options={"HIDDEN"})

    def work(self, context: Any, root: bpy.types.Object, path: Path) -> Work:
        scene, embodiment = context.scene, built_state(root).embodiment
        frames = scene.frame_end + 1 - scene.frame_start
        steps, doubts = output.gltf_steps(embodiment, fps_of(scene), frames)
        export = client.prepare(context, path, "gltf", root=root.name, steps=steps)
        return lambda job: Outcome([path], [*doubts, *export(job)])


CLASSES = (MOLEN_OT_export_svg, MOLEN_OT_export_chart, MOLEN_OT_export_series, MOLEN_OT_export_gltf)
