"""`molen render`: a lit, framed picture or video of a mechanism."""

from __future__ import annotations

import argparse
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..model.errors import InputError
from .blender import SIZE, add_scene_arguments, check_suffix, in_blender, number, view_of
from .common import Once, add_mechanism_arguments, load_mechanism, show, warn

if TYPE_CHECKING:
    from .common import Commands

_QUIET_SECONDS = 10  # between reports of progress to a log


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser(
        "render",
        help="render an .mp4, a .png or a sequence",
        description="Render the mechanism in Blender. Camera, lights and materials come with it.",
        epilog="Example: molen render geneva --size 640x360 -o geneva.mp4",
    )
    add_mechanism_arguments(parser)
    add_scene_arguments(parser)
    parser.add_argument(
        "--size", type=_size, default=SIZE, metavar="WxH", help="in pixels (default: 1280x720)"
    )
    parser.add_argument(
        "--time", type=number(0), metavar="S", help="the moment that a still shows (default: 0)"
    )
    parser.add_argument(
        "--engine",
        choices=("cycles", "eevee", "workbench"),
        type=str.lower,
        default="cycles",
        help="cycles (default) looks best; eevee is quick on a GPU; workbench is quick anywhere",
    )
    parser.add_argument(
        "--samples",
        type=_samples,
        metavar="N",
        help="samples a pixel (default: 8 to 64, as needed)",
    )
    parser.add_argument(
        "--transparent", action="store_true", help="leave the background out of a .png"
    )
    parser.add_argument(
        "-o",
        "--output",
        action=Once,
        type=Path,
        required=True,
        metavar="OUT",
        help="an .mp4, a still .png, or a sequence such as f_####.png",
    )
    parser.set_defaults(handler=run)


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,5})\s*[xX]\s*(\d{1,5})\s*", text)
    if found is None or not all(4 <= int(side) <= 16_384 for side in found.groups()):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a size; give a width and a height from 4 to 16384, as in 1280x720"
        )
    return int(found[1]), int(found[2])


def _samples(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 65_536):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 65536")
    return int(text)


def _kind(path: Path) -> str:
    if check_suffix(path, ".mp4", ".png") == ".mp4":
        return "video"
    return "sequence" if "#" in path.name else "still"


def run(args: argparse.Namespace) -> int:
    kind, (width, height) = _kind(args.output), args.size
    view_of(args)
    if kind == "video" and args.transparent:
        raise InputError("--transparent: an .mp4 has no transparency; render to f_####.png")
    if kind == "video" and (width % 2 or height % 2):
        raise InputError(
            "--size: an .mp4 needs an even width and height, "
            f"such as {width + width % 2}x{height + height % 2}"
        )
    if kind != "still" and args.time is not None:
        raise InputError("--time: this is for a still .png; a film starts at time 0")
    return in_blender(_render, args)


def _render(args: argparse.Namespace) -> int:
    from ..scene.build import building
    from ..scene.data import storage
    from ..scene.render import output, rendering, studio

    kind, moment = _kind(args.output), args.time or 0.0
    embodiment, record = building.solve_for_build(load_mechanism(args), args.duration, args.backend)
    if moment > embodiment.poses.duration:
        raise InputError(
            f"--time: the run ends at {embodiment.poses.duration:g} s; add --duration {moment:g}"
        )
    scene = output.new_file(embodiment, args.fps)
    samples = args.samples or rendering.default_samples(args.engine, kind != "still")
    rendering.configure(scene, args.size, args.engine, samples, args.transparent)
    rendering.check_engine(scene)
    root = building.build(embodiment, record, scene)
    # The scene's copy of the solver's warnings is worded in frames, but the command takes seconds.
    for warning in (*record.warnings, *storage.record_of(root).warnings[len(record.warnings) :]):
        warn(f"{args.file}: {warning}")
    studio.set_up(scene, root, view_of(args))
    if kind == "still":
        rendering.render_still(scene, args.output, 1 + moment * building.fps_of(scene))
        show(f"wrote {args.output}")
    else:
        render = rendering.render_video if kind == "video" else rendering.render_sequence
        _follow(render(scene, args.output), scene.frame_end)
        show(f"wrote {args.output} ({scene.frame_end} frame{'s' * (scene.frame_end > 1)})")
    return 0


def _follow(frames: Iterator[int], count: int) -> None:
    """Show progress: on one line at a terminal, and now and then in a log."""
    live = sys.stderr.isatty()
    start = said = time.monotonic()
    try:
        for done in frames:
            now = time.monotonic()
            left = (now - start) * (count - done) / done
            wait = f"{left / 60:.0f} min" if left > 120 else f"{left:.0f} s"
            if live or now - said > _QUIET_SECONDS:
                line = f"rendered frame {done} of {count}; about {wait} to go"
                print(f"\r{line:<60}" if live else f"{line}\n", end="", file=sys.stderr, flush=True)
                said = now
    finally:
        if live:
            print(f"\r{'':<60}\r", end="", file=sys.stderr, flush=True)
