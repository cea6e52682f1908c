"""Starting an empty Blender file for one mechanism, and saving it as .blend or .glb."""

from __future__ import annotations

import math
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...embodiment.build import Embodiment
from ...export.atomic import replacing
from ...export.endings import is_whole
from ...model.errors import InputError, MolenWarning
from ...model.keys import GROUND
from ..build.building import frames_in
from ..data.quiet import quietly
from ..data.timing import LAST_FRAME
from .unrolling import unrolled

_LENGTH_UNITS = {"mm": "MILLIMETERS", "cm": "CENTIMETERS", "m": "METERS", "in": "INCHES"}
_GLTF_STEP = math.radians(30)  # the most that a part turns between two of glTF's samples
_GLTF_SAMPLES = 20_000


def new_file(embodiment: Embodiment, fps: float) -> bpy.types.Scene:
    """Replace the open file by an empty one, with the mechanism's frame range and units."""
    frames = frames_in(embodiment.poses.duration, fps)
    if frames > LAST_FRAME:
        raise InputError(
            f"{embodiment.poses.duration:g} s at {fps:g} frames a second is {frames} frames, and "
            f"Blender holds {LAST_FRAME}; choose a shorter --duration or a lower --fps"
        )
    with quietly():
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.data.scenes[0]
    scene.render.fps = math.ceil(fps)
    scene.render.fps_base = math.ceil(fps) / fps
    scene.frame_start, scene.frame_end = 1, frames
    units = embodiment.poses.assembly.design.units
    settings: Any = scene.unit_settings
    settings.system = "IMPERIAL" if units == "in" else "METRIC"
    settings.length_unit = _LENGTH_UNITS[units]
    return scene


@contextmanager
def delivering(path: Path) -> Iterator[Path]:
    """Yield a temporary path for Blender to write to; that file then replaces `path` whole.

    Blender reads "#" and "{" in a path as templates, and leaves litter beside what it writes.
    """
    with replacing(path) as scratch, tempfile.TemporaryDirectory() as folder:
        scratch.touch()  # find out now, not after a render, that the place cannot be written
        draft = Path(folder, "draft" + path.suffix.lower())
        try:
            yield draft
            check_whole(draft)
        except RuntimeError as error:  # how Blender's operators fail
            raise InputError(f"cannot write {path}: {str(error).strip()}") from None
        shutil.copyfile(draft, scratch)


def check_whole(draft: Path) -> None:
    """Raise RuntimeError if a file that Blender wrote is cut short, as on a full disk."""
    if not is_whole(draft):
        raise RuntimeError(f"there is no room to prepare it in {tempfile.gettempdir()}")


def save_blend(path: Path) -> None:
    with delivering(path) as draft, quietly():
        bpy.ops.wm.save_as_mainfile(filepath=str(draft), copy=True, compress=True)


def gltf_steps(embodiment: Embodiment, fps: float, frames: int) -> tuple[int, list[str]]:
    """Return how many glTF samples each frame needs, and any warnings.

    glTF rotates the short way from each sample to the next, so a fast part needs several. The count
    is a power of two, by which keys can be stretched exactly.
    """
    poses = embodiment.poses
    times = np.linspace(0, poses.period or poses.duration, 501)
    times = np.append(times, np.linspace(0, min(frames / fps, times[-1]), 2003))
    bodies = {piece.body for piece in embodiment.pieces} - {GROUND}
    rates = (poses.orientation(body).sample(times)[1] for body in bodies)
    fastest = max((2 * np.linalg.norm(each, axis=0).max() for each in rates), default=0.0)
    wanted = math.ceil(math.log2(max(fastest / fps / _GLTF_STEP - 1e-6, 1)))
    room = math.floor(math.log2(min(_GLTF_SAMPLES / frames, 32767 / math.ceil(fps))))
    steps = 2 ** max(0, min(wanted, room))
    if (turn := fastest / fps / steps) <= math.pi / 2:
        return steps, []
    return steps, [
        f"a part turns {math.degrees(turn):.0f} degrees between the .glb's samples, "
        "and may play wrongly; export a shorter time"
    ]


def gltf_rate(embodiment: Embodiment, fps: float) -> float:
    """Return the multiple of `fps` at which to sample for glTF. Warn if it is too coarse."""
    steps, doubts = gltf_steps(embodiment, fps, frames_in(embodiment.poses.duration, fps))
    for doubt in doubts:
        warnings.warn(doubt, MolenWarning, stacklevel=2)
    return fps * steps


def save_glb(scene: bpy.types.Scene, path: Path) -> None:
    """Export the scene as one clip that starts at time 0."""
    export: Callable[..., object] = bpy.ops.export_scene.gltf
    scene.frame_end += 1  # a clip, unlike a loop of frames, holds its last pose too
    with delivering(path) as draft, unrolled(scene), quietly():
        export(
            filepath=str(draft),
            export_format="GLB",
            export_apply=True,
            use_renderable=True,
            use_active_scene=True,
            export_animation_mode="SCENE",
            export_anim_scene_split_object=False,
            export_anim_slide_to_zero=True,
        )
    scene.frame_end -= 1
