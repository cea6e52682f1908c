"""`molen ratio`: the best tooth counts for a wanted ratio."""

from __future__ import annotations

import argparse
import json
import re
from typing import TYPE_CHECKING, Any

from ..api import ratios
from ..api.ratios import Train
from ..model.errors import InputError, MechanismError, naming
from .common import Once, show, warn

if TYPE_CHECKING:
    from .common import Commands


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser(
        "ratio",
        help="find the best tooth counts for a wanted ratio",
        description="List the trains whose product of wheels over pinions is nearest R.",
        epilog="Example: molen ratio 365.2422 --stages 3 -o year.toml",
    )
    add = parser.add_argument
    add("wanted", metavar="R", help="turns of the input for one of the output: 6.931 or 127/50")
    add("--stages", type=int, default=ratios.STAGES, metavar="N", help="default: %(default)s")
    add("--teeth", metavar="MIN:MAX", help="of any gear; default: {}:{}".format(*ratios.TEETH))
    add("--gears", metavar="LIST", help="use only these gears, each once: 20,20,35,127")
    add("--coaxial", action="store_true", help="input and output on one axis, by equal tooth sums")
    add("--hunting", action="store_true", help="no common factor between the teeth of mates")
    add("--count", type=int, default=ratios.COUNT, metavar="N", help="default: %(default)s trains")
    add("--json", action="store_true", help="print the trains as JSON")
    add(
        "-o",
        "--output",
        action=Once,
        metavar="OUT",
        help="write a train as a .toml or .json mechanism file",
    )
    add("--pick", type=int, metavar="N", help="the train to write; default: 1, the best")
    add("--module", type=float, metavar="MM", help="of the gears written; default: 1")
    parser.set_defaults(handler=ratio)


def ratio(args: argparse.Namespace) -> int:
    if args.output is None and (args.pick, args.module) != (None, None):
        raise InputError("--pick and --module are for a written train; add -o train.toml")
    trains = ratios.ratio(
        args.wanted,
        args.stages,
        teeth=None if args.teeth is None else _range(args.teeth),
        gears=None if args.gears is None else ratios.teeth_in(args.gears),
        coaxial=args.coaxial,
        hunting=args.hunting,
        count=args.count,
    )
    if args.output is not None:
        _write(trains, args)
    if args.json:
        show("[\n" + ",\n".join(f"  {json.dumps(_facts(train))}" for train in trains) + "\n]")
    else:
        show(_table(trains) + (f"\nwrote {args.output}" if args.output else ""))
    return 0


def _range(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*:\s*([0-9]{1,9})\s*", text)):
        raise InputError(f"--teeth {text}: expected MIN:MAX, as in 8:100")
    return int(match[1]), int(match[2])


def _write(trains: list[Train], args: argparse.Namespace) -> None:
    pick = 1 if args.pick is None else args.pick
    if not 1 <= pick <= len(trains):
        raise InputError(f"--pick {pick}: the trains listed are numbered 1 to {len(trains)}")
    mechanism = trains[pick - 1].mechanism(1 if args.module is None else args.module)
    with naming(f"cannot write {args.output}"):
        report = mechanism.check()
        if report["errors"]:
            raise MechanismError("\n".join(report["errors"]))
    mechanism.save(args.output)
    for warning in report["warnings"]:
        warn(f"{args.output}: {warning}")


def _facts(train: Train) -> dict[str, Any]:
    return {
        "stages": train.stages,
        "ratio": float(train.ratio),
        "fraction": train.ratio.as_integer_ratio(),
        "error": train.error,
    }


def _table(trains: list[Train]) -> str:
    rows = [("", "pinion:wheel", "ratio", "fraction", "relative error")]
    for number, train in enumerate(trains, 1):
        value = f"{float(train.ratio):.12g}", str(train.ratio)
        rows.append((str(number), ratios.stages_text(train), *value, ratios.error_text(train)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
