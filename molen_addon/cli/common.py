"""What the commands share: the flags that name and change a mechanism, and printing."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING, TypeAlias

from ..api.mechanism import Mechanism, load
from ..blender_process import open_blend_file
from ..export.atomic import spare
from ..model.errors import InputError, printable
from ..model.io.syntax import parse_value
from .stored import is_blend, load_stored

if TYPE_CHECKING:
    Commands: TypeAlias = argparse._SubParsersAction[argparse.ArgumentParser]


class Once(argparse.Action):
    """A flag that takes one value, and refuses a second rather than forget the first."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"give {option_string} once, and run the command again for another")
        setattr(namespace, self.dest, values)


def add_mechanism_arguments(parser: argparse.ArgumentParser) -> None:
    about = "a .toml, .json or .blend file, or an example's name"
    if opened := open_blend_file():
        about += "; default: the open .blend"
    parser.add_argument(
        "file", metavar="FILE", nargs="?" if opened else None, default=opened, help=about
    )
    parser.add_argument(
        "--mechanism", metavar="NAME", help="which one, of a .blend that holds several"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override a value, as in links.crank.length=35; with no value, remove the key",
    )
    parser.add_argument(
        "--backend", choices=("native", "numpy"), help="default: native (C) if it was compiled"
    )


def add_run_arguments(parser: argparse.ArgumentParser, suffixes: str) -> None:
    """Add the flags for the output files, the duration and the rate."""
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        required=True,
        metavar="OUT",
        help=f"a {suffixes} file to write; give it once for each",
    )
    parser.add_argument("--duration", metavar="S", help="seconds; default: the file's, or a period")
    parser.add_argument(
        "--rate", metavar="HZ", help="samples a second; default: the file's, or 1000"
    )


def load_mechanism(args: argparse.Namespace) -> Mechanism:
    overrides = {}
    for setting in args.set:
        path, equals, text = (word.strip() for word in setting.partition("="))
        if not (path and equals):
            raise InputError(f"--set {setting}: expected KEY=VALUE, as in links.crank.length=35")
        overrides[path] = parse_value(text) if text else None
    if is_blend(args.file):
        return load_stored(args.file, args.mechanism, overrides)
    if args.mechanism is not None:
        raise InputError(f"--mechanism chooses among those of a .blend, and {args.file} is none")
    return load(args.file, overrides)


def spare_paths(mechanism: Mechanism, outputs: list[str]) -> None:
    """Refuse an output that is the path file of one of the mechanism's targets."""
    for name, target in mechanism.to_dict().get("targets", {}).items():
        spare(target.get("file"), outputs, f"it is the path that {name!r} follows")


def show(text: str) -> None:
    """Print, also on a console that lacks the letters of a user's names."""
    encoding = sys.stdout.encoding or "utf-8"
    text = "\n".join(map(printable, text.split("\n")))
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def say(kind: str, text: str) -> None:
    wipe = "\r" if sys.stderr.isatty() else ""  # a line of progress may be showing
    for line in text.split("\n"):
        print(f"{wipe}molen: {kind}: {printable(line)}", file=sys.stderr)


def warn(text: str) -> None:
    say("warning", text)
