"""The `molen` command.

In: command-line arguments. Out: files, text and an exit status. Start at `main`. Each subcommand is
a module with an `add_parser`, and calls `api/`; `common` holds the shared flags. `build` and
`render` also need Blender, which `programs` finds and `blender` runs.
"""

from __future__ import annotations

import argparse
import os
import sys
import warnings
from collections.abc import Sequence

from .. import __version__
from ..model.errors import MechanismError, MolenError, MolenWarning
from . import build, check, cut, examples, ratio, render, run, sweep
from .common import say, warn

WRONG_INPUT, CANNOT_MOVE, INTERRUPTED = 2, 3, 130


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="molen",
        description="Declare a mechanism; get its motion as numbers, an SVG or a Blender scene.",
        epilog="To begin: molen run geared_fourbar -o motion.svg. Each command "
        "has --help. Exit status: 0 done, 2 the input is wrong, 3 the mechanism cannot do it.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"molen {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (run, check, sweep, build, render, cut, ratio, examples):
        module.add_parser(commands)
    for command in commands.choices.values():
        command.allow_abbrev = False  # a later flag must not break a script's abbreviation
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if not words:
        make_parser().print_help(sys.stderr)
        return WRONG_INPUT
    try:
        args = make_parser().parse_args(words)
    except SystemExit as leaving:
        return int(leaving.code or 0)
    args.argv = words
    with warnings.catch_warnings():
        warnings.simplefilter("default", MolenWarning)
        warnings.showwarning = lambda message, *_, **__: warn(str(message))
        try:
            status: int = args.handler(args)
            sys.stdout.flush()
        except MolenError as error:
            say("error", str(error))
            return CANNOT_MOVE if isinstance(error, MechanismError) else WRONG_INPUT
        except MemoryError:
            say("error", "out of memory; lower the duration or the rate")
            return WRONG_INPUT
        except KeyboardInterrupt:
            return INTERRUPTED
        except BrokenPipeError:  # as in `molen examples | head -1`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
    return status
