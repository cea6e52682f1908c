"""`molen build`: a mechanism as a baked Blender file, or as glTF."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from .blender import SIZE, add_scene_arguments, check_suffix, in_blender, view_of
from .common import Once, add_mechanism_arguments, load_mechanism, show, warn

if TYPE_CHECKING:
    from .common import Commands


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser(
        "build",
        help="write a baked .blend or .glb",
        description="Build the mechanism in Blender, at true size and with its motion baked, so "
        "that the file plays without Molen. Time 0 is frame 1. A .blend is ready to render.",
        epilog="Example: molen build windmill --fps 30 -o windmill.blend",
    )
    add_mechanism_arguments(parser)
    add_scene_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        action=Once,
        type=Path,
        required=True,
        metavar="OUT",
        help="a .blend or .glb file",
    )
    parser.set_defaults(handler=run)


def run(args: argparse.Namespace) -> int:
    check_suffix(args.output, ".blend", ".glb")
    view_of(args)
    return in_blender(_build, args)


def _build(args: argparse.Namespace) -> int:
    from ..scene.build import building
    from ..scene.data import paths, storage, waypoint_copies
    from ..scene.render import output, rendering, studio

    is_gltf = args.output.suffix.lower() == ".glb"
    embodiment, record = building.solve_for_build(load_mechanism(args), args.duration, args.backend)
    record = replace(record, copies=waypoint_copies.copies_for(record.mechanism, {}))
    scene = output.new_file(
        embodiment, output.gltf_rate(embodiment, args.fps) if is_gltf else args.fps
    )
    root = building.build(embodiment, record, scene)
    # The scene's copy of the solver's warnings is worded in frames, but the command takes seconds.
    for warning in (*record.warnings, *storage.record_of(root).warnings[len(record.warnings) :]):
        warn(f"{args.file}: {warning}")
    if is_gltf:
        output.save_glb(scene, args.output)
    else:
        rendering.configure(scene, SIZE, "cycles", 64)
        studio.set_up(scene, root, view_of(args))
        storage.rebase_paths(paths.folder_of(str(args.output)))
        try:
            output.save_blend(args.output)
        finally:
            storage.rebase_paths(None)
    show(f"wrote {args.output}")
    return 0
