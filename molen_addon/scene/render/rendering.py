"""Render settings, and rendering to a still, a sequence or a video."""

from __future__ import annotations

import ctypes
import importlib
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import bpy

from ...model.errors import InputError
from ..data.quiet import quietly
from .output import check_whole, delivering


def configure(
    scene: bpy.types.Scene,
    size: tuple[int, int],
    engine: str,
    samples: int,
    transparent: bool = False,
) -> None:
    """Set the picture size and quality. `engine` is "cycles", "eevee" or "workbench"."""
    render: Any = scene.render
    render.resolution_x, render.resolution_y = size
    render.resolution_percentage = 100
    render.film_transparent = transparent
    render.image_settings.color_mode = "RGBA" if transparent else "RGB"
    render.use_persistent_data = True
    render.dither_intensity = 0 if transparent else render.dither_intensity
    colors: Any = scene.view_settings
    colors.view_transform = "Standard"
    if engine == "cycles":
        render.engine = "CYCLES"
        _configure_cycles(scene, samples)
    elif engine == "eevee":
        render.engine = "BLENDER_EEVEE_NEXT" if bpy.app.version < (5, 0) else "BLENDER_EEVEE"
        eevee: Any = scene.eevee
        eevee.taa_render_samples = samples
    else:
        render.engine = "BLENDER_WORKBENCH"
        display: Any = scene.display
        display.render_aa = str(next((n for n in (5, 8, 11, 16) if n >= samples), 32))
        display.shading.show_cavity = display.shading.show_object_outline = True
        colors.exposure = 0.7
    if engine != "workbench":
        with suppress(TypeError):  # true colours with soft highlights, where Blender has it
            colors.view_transform = "Khronos PBR Neutral"


def default_samples(engine: str, is_video: bool) -> int:
    """Return the render samples to use: fewer with a denoiser, and half as many for video."""
    return (16 if engine == "cycles" and _can_denoise() else 64) // (2 if is_video else 1)


def _can_denoise() -> bool:
    """Whether Cycles has its denoiser. Debian's Blender is built without it."""
    return bool(importlib.import_module("_cycles").with_openimagedenoise)


def _configure_cycles(scene: Any, samples: int) -> None:
    cycles = scene.cycles
    cycles.samples = samples
    cycles.max_bounces = 3
    cycles.use_light_tree = False  # three suns need none, and are less noisy without
    cycles.caustics_reflective = cycles.caustics_refractive = False
    cycles.use_denoising = _can_denoise()
    cycles.denoising_prefilter = "FAST"
    cycles.denoising_quality = "BALANCED"


def check_engine(scene: bpy.types.Scene) -> None:
    """Raise InputError if the engine needs a missing libEGL; Blender would just abort."""
    if sys.platform == "linux" and str(scene.render.engine) != "CYCLES":
        try:
            ctypes.CDLL("libEGL.so.1")
        except OSError:
            raise InputError(
                "this engine draws with OpenGL, and this system lacks libEGL; use --engine "
                "cycles, or run: apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri"
            ) from None


def share_in(statistics: str) -> float:
    """Return the fraction of a frame that is rendered, from Cycles' or EEVEE's status line."""
    found = re.search(r"(?:Sample|Rendering) (\d+) ?/ ?([1-9]\d*)", statistics)
    return int(found[1]) / int(found[2]) if found else 0.0


def _render(scene: bpy.types.Scene, draft: Path, **options: Any) -> None:
    """Render to `draft`. Ctrl-C is put off until the end, since Blender would swallow it."""
    scene.render.filepath = str(draft)
    interrupts: list[int] = []
    with ExitStack() as stack, quietly():
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
            stack.callback(signal.signal, signal.SIGINT, signal.default_int_handler)
        bpy.ops.render.render(scene=scene.name, **options)
    # The Blender program handles Ctrl-C itself, by dropping the picture.
    if interrupts or not draft.exists():
        raise KeyboardInterrupt


def _shoot(scene: bpy.types.Scene, frame: float, draft: Path) -> None:
    scene.frame_set(int(frame), subframe=frame % 1)
    _render(scene, draft, write_still=True)


def render_still(scene: bpy.types.Scene, path: Path, frame: float) -> None:
    with delivering(path) as draft:
        _shoot(scene, frame, draft)


def numbered(pattern: Path, frame: int) -> Path:
    """Return the pattern with the frame's number in place of its name's last run of "#"."""
    name = re.sub(r"#+(?=[^#]*$)", lambda run: f"{frame:0{len(run[0])}}", pattern.name)
    return pattern.with_name(name)


def render_sequence(scene: bpy.types.Scene, pattern: Path) -> Iterator[int]:
    """Render each frame to a file of its own, and yield its number."""
    for frame in range(scene.frame_start, scene.frame_end + 1):
        render_still(scene, numbered(pattern, frame), frame)
        yield frame


def render_video(scene: bpy.types.Scene, path: Path) -> Iterator[int]:
    """Render frame by frame, yielding each number so that a caller can stop; then encode."""
    with delivering(path) as draft:
        names = []
        for frame in range(scene.frame_start, scene.frame_end + 1):
            names.append(f"{frame}.png")
            _shoot(scene, frame, draft.with_name(names[-1]))
            check_whole(draft.with_name(names[-1]))
            yield frame
        _encode(scene, names, draft)


def _encode(source: bpy.types.Scene, names: list[str], draft: Path) -> None:
    """Encode the pictures beside `draft` as H.264, with Blender's own sequencer."""
    scene: Any = bpy.data.scenes.new("Video")
    render = scene.render
    for setting in ("resolution_x", "resolution_y", "resolution_percentage", "fps", "fps_base"):
        setattr(render, setting, getattr(source.render, setting))
    scene.frame_start, scene.frame_end = 1, len(names)
    scene.view_settings.view_transform = "Standard"  # the pictures are finished
    editor = scene.sequence_editor_create()
    strips = editor.sequences if bpy.app.version < (4, 4) else editor.strips
    strip = strips.new_image("frames", str(draft.with_name(names[0])), 1, 1)
    for name in names[1:]:
        strip.elements.append(name)
    if bpy.app.version >= (5, 0):
        render.image_settings.media_type = "VIDEO"
    render.image_settings.file_format = "FFMPEG"
    render.ffmpeg.format, render.ffmpeg.codec = "MPEG4", "H264"
    render.ffmpeg.constant_rate_factor = "HIGH"
    _render(scene, draft, animation=True)
    bpy.data.scenes.remove(scene)
