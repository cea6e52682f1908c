"""What `build` and `render` share: their flags, and finding a Blender to do the work."""

from __future__ import annotations

import argparse
import math
import subprocess
from collections.abc import Callable
from pathlib import Path

from ..blender_process import command_for
from ..export.atomic import spare
from ..export.svg import parse_view
from ..model.errors import InputError, listing
from .programs import blender_program

SIZE = (1280, 720)


def number(least: float, most: float = math.inf) -> Callable[[str], float]:
    """An argparse type for a finite number, or a fraction, in a range."""
    wanted = f"from {least:g} to {most:g}" if most < math.inf else f"of {least:g} or more"

    def parse(text: str) -> float:
        over, _, under = text.partition("/")
        try:
            value = float(over) / float(under or 1)
        except (ValueError, ZeroDivisionError):
            value = math.nan
        if not (math.isfinite(value) and least <= value <= most):
            raise argparse.ArgumentTypeError(f"{text!r} is not a number {wanted}")
        return value

    return parse


def add_scene_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--duration",
        type=number(0),
        metavar="S",
        help="seconds to show (default: the file's, else one period)",
    )
    parser.add_argument(
        "--fps",
        type=number(0.01, 10_000),
        default=24.0,
        metavar="N",
        help="frames a second; default: 24",
    )
    parser.add_argument(
        "--view",
        help="where the camera stands: top, front, side, iso, or AZIMUTH,ELEVATION in degrees",
    )


def view_of(args: argparse.Namespace) -> tuple[float, float] | None:
    return None if args.view is None else parse_view(args.view)


def check_suffix(path: Path, *known: str) -> str:
    if path.suffix.lower() not in known:
        raise InputError(f"cannot write {path}: its name must end in {listing(known, 'or')}")
    return path.suffix.lower()


def in_blender(work: Callable[[argparse.Namespace], int], args: argparse.Namespace) -> int:
    """Do the work here if bpy loads; else hand the whole command to the `blender` program."""
    spare(args.file, [args.output], "it is the file that the mechanism is read from")
    program = blender_program("this command")
    if program is None:
        return work(args)
    command = command_for(program, "cli", args.argv)
    done = subprocess.run(command, stdout=subprocess.PIPE, errors="replace", check=False)
    for line in done.stdout.splitlines():
        if line and not line.startswith("Blender "):  # its greeting and its farewell
            print(line)
    return done.returncode if done.returncode >= 0 else 128 - done.returncode
