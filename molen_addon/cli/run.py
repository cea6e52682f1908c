"""`molen run`: solve, and write series and drawings."""

from __future__ import annotations

import argparse
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..api.result import Result, columns_named, suffix_of
from ..export.atomic import spare
from ..export.svg import parse_view
from ..model.errors import InputError, MechanismError
from .common import (
    add_mechanism_arguments,
    add_run_arguments,
    load_mechanism,
    show,
    spare_paths,
    warn,
)
from .progress import Progress, waiting
from .stopping import stoppable

if TYPE_CHECKING:
    from .common import Commands


def add_parser(commands: Commands) -> None:
    summary = "solve a mechanism, and write its motion as numbers or an animated SVG"
    parser = commands.add_parser(
        "run",
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog="Example: molen run geared_fourbar -o motion.csv -o motion.svg",
    )
    add_mechanism_arguments(parser)
    add_run_arguments(parser, ".csv, .npz, .json or .svg")
    parser.add_argument("--view", help="for an SVG: top, front, side, iso or AZIMUTH,ELEVATION")
    parser.add_argument(
        "--plot",
        action="extend",
        nargs="+",
        metavar="COLUMN",
        help="make the SVG a chart of these columns against time, in place of the animation",
    )
    parser.set_defaults(handler=run)


@stoppable()
def run(args: argparse.Namespace) -> int:
    for output in args.output:
        suffix_of(output)
        with suppress(OSError):
            if Path(output).exists() and not Path(output).is_file():
                raise InputError(f"cannot write {output}: it is not a plain file")
    spare(args.file, args.output, "it is the mechanism's own file")
    if args.plot and ".svg" not in map(suffix_of, args.output):
        raise InputError("--plot draws an SVG chart; add an output such as -o chart.svg")
    if args.view is not None:
        parse_view(args.view)
    mechanism = load_mechanism(args)
    spare_paths(mechanism, args.output)
    try:
        with waiting("solving"):
            result = mechanism.simulate(args.duration, args.rate, backend=args.backend)
    except MechanismError as error:
        if error.result is not None:
            _write(error.result, args)
        raise
    _write(result, args)
    return 0


def _write(result: Result, args: argparse.Namespace) -> None:
    # An unknown column is refused before any file is written.
    if args.plot and not columns_named(result, args.plot):
        raise InputError("--plot: name at least one column")
    for output in args.output:
        if suffix_of(output) != ".svg":
            with Progress(f"writing {output}", "rows") as progress:
                result.save(output, progress=progress)
        else:
            with waiting(f"drawing {output}"):
                if args.plot:
                    result.plot(output, args.plot)
                else:
                    result.save(output, view=args.view)
        show(f"wrote {output}")
    sampled = set(map(suffix_of, args.output)) - {".svg"}
    for warning in result.warnings if sampled else result._motion_warnings():
        warn(f"{args.file}: {warning}")
