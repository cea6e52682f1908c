"""The worker process's half of an export. It opens a copy of the scene, so may change anything."""

from __future__ import annotations

import shutil
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...export.atomic import replacing
from ...model.errors import InputError, MolenError, MolenWarning
from ..animation import fcurves
from ..render import output, rendering
from ..workers.jobs import Cancelled, Job

Tell = Callable[[float], object]  # called with the fraction that is done
_HANDLERS: Any = bpy.app.handlers


def perform(copy: Path, path: Path, order: dict[str, Any], job: Job) -> list[str]:
    """Write `path` from the .blend `copy`, and return the warnings."""
    # Find out now, not after a render, that the place cannot be written.
    with suppress(Cancelled), replacing(path) as scratch:
        scratch.touch()
        raise Cancelled
    bpy.ops.wm.open_mainfile(filepath=str(copy))
    shutil.rmtree(copy.parent, ignore_errors=True)
    scene = bpy.data.scenes[order["scene"]]
    draft = Path(tempfile.gettempdir(), f"out{path.suffix.lower()}")  # the worker's own folder
    _HANDLERS.render_stats.append(lambda *_: job.check())
    with warnings.catch_warnings(record=True) as caught, bpy.context.temp_override(scene=scene):
        warnings.simplefilter("always", MolenWarning)
        try:
            task = _TASKS[order["task"]]
            task(scene, order | {"output": draft}, lambda share: job.step(job.doing, share))
        except MolenError as failure:
            raise InputError(str(failure).replace(str(draft), str(path))) from None
    with replacing(path) as scratch:
        shutil.copyfile(draft, scratch)
    return [str(each.message) for each in caught if each.category is MolenWarning]


def _as_png(scene: Any) -> None:
    rendering.check_engine(scene)
    render = scene.render
    if bpy.app.version >= (5, 0):
        render.image_settings.media_type = "IMAGE"
    render.image_settings.file_format = "PNG"
    render.use_file_extension = render.use_overwrite = True


def _still(scene: Any, order: dict[str, Any], tell: Tell) -> None:
    _as_png(scene)
    _HANDLERS.render_stats.append(lambda text, *_: tell(rendering.share_in(text)))
    rendering.render_still(scene, Path(order["output"]), scene.frame_current_final)


def _video(scene: Any, order: dict[str, Any], tell: Tell) -> None:
    _as_png(scene)
    for done, _ in enumerate(rendering.render_video(scene, Path(order["output"])), 1):
        tell(done / (scene.frame_end + 2 - scene.frame_start))


def _gltf(scene: Any, order: dict[str, Any], tell: Tell) -> None:
    root = scene.objects[order["root"]]
    wanted = {root, *root.children_recursive}
    for item in scene.objects:
        if item not in wanted:
            item.hide_render = True
    for item in [item for item in wanted if item.hide_render and item.children]:
        if item.type == "MESH":  # it carries the motion of what stands in for it
            item.data, item.hide_render = bpy.data.meshes.new("none"), False
    _stretch(scene, order["steps"])
    frames = scene.frame_end + 1
    _HANDLERS.frame_change_post.append(
        lambda now, *_: now.frame_current % 16 or tell(0.9 * now.frame_current / frames)
    )
    output.save_glb(scene, Path(order["output"]))


def _stretch(scene: Any, steps: int) -> None:
    """Replace each frame by `steps` frames, starting at frame 1, at the same speed in seconds."""
    first, count = scene.frame_start, scene.frame_end + 1 - scene.frame_start
    curves = {curve for item in bpy.data.objects for curve in fcurves.fcurves_of(item)}
    for points in (curve.keyframe_points for curve in curves):
        for field in ("co", "handle_left", "handle_right"):
            values = np.empty(2 * len(points), dtype=np.float32)
            points.foreach_get(field, values)
            values[::2] = (values[::2].astype(np.float64) - first) * steps + 1
            points.foreach_set(field, values)
    animated = (item.animation_data for item in bpy.data.objects if item.animation_data)
    for track in (track for data in animated for track in data.nla_tracks):
        for strip in track.strips:
            start, end = strip.frame_start, strip.frame_end
            strip.frame_start_raw = (start - first) * steps + 1
            strip.frame_end_raw = (end - first) * steps + 1
        for strip in track.strips:
            strip.scale *= steps
            strip.blend_in, strip.blend_out = strip.blend_in * steps, strip.blend_out * steps
    scene.frame_start, scene.frame_end, scene.frame_step = 1, count * steps, 1
    scene.render.fps *= steps
    for block in (*bpy.data.actions, *bpy.data.objects):  # 4.2 would play the keys as they were
        block.update_tag()
    scene.frame_set(1)


_TASKS = {"still": _still, "video": _video, "gltf": _gltf}
