"""`molen sweep`: try many designs, and write a row for each."""

from __future__ import annotations

import argparse
import os
import runpy
import tempfile
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..analysis.sweep.designs import MOST_DESIGNS
from ..analysis.sweep.measures import is_whole, read_measure
from ..analysis.sweep.running import ExecutorError
from ..api.sweep import DESIGN, Sweep, sweep
from ..export.atomic import spare
from ..export.tables import ERROR, table_suffix
from ..model.errors import InputError, MechanismError, naming, suggestion
from ..model.io.design_tables import read_designs
from ..model.values import BadValueError, Rate
from .common import (
    add_mechanism_arguments,
    add_run_arguments,
    load_mechanism,
    show,
    spare_paths,
    warn,
)
from .progress import Progress
from .stopping import stoppable

if TYPE_CHECKING:
    from .common import Commands


def add_parser(commands: Commands) -> None:
    summary = "try many designs of a mechanism, and write a row of measures for each"
    parser = commands.add_parser(
        "sweep",
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog="Example: molen sweep fourbar --vary links.crank.length=10:40:31"
        " --measure P.y.range worst_transmission -o designs.csv",
    )
    add_mechanism_arguments(parser)
    designs = parser.add_mutually_exclusive_group(required=True)
    designs.add_argument(
        "--vary",
        action="append",
        metavar="KEY=VALUES",
        help="A,B,C or LOW:HIGH:COUNT, and every combination is tried; with --random, LOW:HIGH",
    )
    designs.add_argument(
        "--designs", metavar="CSV", help="a table of designs, whose header names the keys"
    )
    parser.add_argument("--random", type=int, metavar="N", help="draw this many designs at random")
    parser.add_argument("--seed", type=int, default=0, help="for --random; default: 0")
    parser.add_argument(
        "--measure",
        action="extend",
        nargs="+",
        required=True,
        help="COLUMN.min, COLUMN.max, COLUMN.range, worst_transmission or FILE.py:FUNCTION",
    )
    add_run_arguments(parser, ".csv, .npz or .json")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    parser.set_defaults(handler=run)


@stoppable()
def run(args: argparse.Namespace) -> int:
    for output in args.output:
        _check_output(output, args)
    vary = _read_designs(args.designs) if args.vary is None else _read_vary(args.vary, args.random)
    measures = _read_measures(args.measure)  # first, as their files may define constraints
    mechanism = load_mechanism(args)
    spare_paths(mechanism, args.output)
    try:
        with Progress("sweep", "designs") as progress:
            table = sweep(
                mechanism,
                vary,
                measures,
                random=args.random,
                seed=args.seed,
                duration=args.duration,
                rate=args.rate,
                backend=args.backend,
                executor=args.scheduler,
                progress=progress,
            )
    except ExecutorError as error:
        _write(error.result, args.output)
        raise
    _write(table, args.output)
    if not table.complete:
        raise KeyboardInterrupt
    given = args.duration is not None or "duration" in mechanism.to_dict().get("run", {})
    if table.partial and given:  # without a duration, the sweep has warned of it already
        warn(f"{args.file}: {table.partial}")
    count, failed = len(table[DESIGN]), (table[ERROR] != "").nonzero()[0]
    if len(failed):
        first = f"design {failed[0]}: {table[ERROR][failed[0]]}"
        if len(failed) == count:
            raise MechanismError(f"{args.file}: every design failed; {first}")
        warn(f"{args.file}: {len(failed):,} of {count:,} designs failed; {first}")
    return 0


def _write(table: Sweep, outputs: list[str]) -> None:
    """Save the table. If it has no rows, any earlier file is left as it is."""
    for output in outputs if len(table[DESIGN]) else ():
        table.save(output)
        show(f"wrote {output}")


def _check_output(output: str, args: argparse.Namespace) -> None:
    """Refuse an unwritable output before the sweep, so that hours of work are not lost."""
    table_suffix(output)
    for source, what in ((args.file, "mechanism's own file"), (args.designs, "table of designs")):
        spare(source, [output], f"it is the {what}")
    target = Path(os.path.realpath(output))
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {output}: it is not a plain file")
        tempfile.TemporaryFile(dir=next(filter(Path.exists, target.parents), target)).close()
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror or error}") from None


def _read_vary(settings: list[str], random: int | None) -> dict[str, Any]:
    vary = {}
    for setting in settings:
        path, equals, text = (word.strip() for word in setting.rpartition("="))
        with naming(f"--vary {setting}"):
            if not (path and equals):
                raise InputError("expected KEY=VALUES, as in links.crank.length=20:40:11")
            if path in vary:
                raise InputError("this key is varied already")
            vary[path] = [float(value) for value in _values(text, random is not None)]
    return vary


def _values(text: str, random: bool) -> Iterator[Fraction]:
    """Read --vary's values as fractions, so that 0.1:0.5:5 holds exactly 0.3."""
    try:
        numbers = [Rate().read(word) for word in text.split(":" if ":" in text else ",")]
    except BadValueError as error:
        raise InputError(error.faults[0][1]) from None
    if random and (":" not in text or len(numbers) != 2):
        raise InputError("with --random, expected the bounds, as LOW:HIGH")
    if random or ":" not in text:
        return iter(numbers)
    if len(numbers) != 3:
        raise InputError("expected LOW:HIGH:COUNT or A,B,C; or add --random N")
    low, high, count = numbers
    if count.denominator != 1 or not 2 <= count <= MOST_DESIGNS:
        raise InputError(f"in LOW:HIGH:COUNT, the count is a whole number, 2 to {MOST_DESIGNS:,}")
    step = (high - low) / (count - 1)
    return (low + step * index for index in range(int(count)))


def _read_designs(file: str) -> list[dict[str, float]]:
    with naming(file):
        return read_designs(file, (DESIGN, ERROR))


def _read_measures(words: list[str]) -> dict[str, Any]:
    measures: dict[str, Any] = {}
    scripts: dict[str, dict[str, Any]] = {}
    for word in dict.fromkeys(words):
        file, _, name = word.rpartition(":")
        with naming(f"--measure {word}"):
            if file.endswith(".py"):
                script = scripts[file] = scripts.get(file) or _run_script(file)
                if not callable(script.get(name)):
                    known = (key for key, value in script.items() if callable(value))
                    raise InputError(f"there is no function {name!r}{suggestion(name, known)}")
                measures[word if name in measures else name] = script[name]
            elif is_whole(read_measure(word, word)):
                raise InputError(
                    "expected COLUMN.min, COLUMN.max, COLUMN.range, worst_transmission or"
                    " FILE.py:FUNCTION"
                )
            else:
                measures[word] = word
    return measures


def _run_script(file: str) -> dict[str, Any]:
    try:
        return runpy.run_path(file)
    except OSError as error:
        raise InputError(f"cannot read {error.filename or file}: {error.strerror}") from None
    except Exception as error:  # it is the user's own code
        raise InputError(f"{type(error).__name__}: {error}") from None
