"""Run the tests on every core, first setting up what they need. Other arguments go to pytest."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys

from environment import ROOT, prepare

BLENDERS = ("4.2", "4.5", "newest")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "--quick", action="store_true", help="the quick tests, which need no Blender or browser"
    )
    which.add_argument(
        "--blender",
        choices=BLENDERS,
        help="install the extension's zip in this release of bpy, and run the Blender tests on it;"
        " in 4.2 and the newest, which bring other NumPys, the quick tests too",
    )
    which.add_argument(
        "--program", action="store_true", help="the tests of the `blender` program on the PATH"
    )
    which.add_argument(
        "--sanitize",
        action="store_true",
        help="the tests of the C back end, under AddressSanitizer and UBSan",
    )
    parser.add_argument("-m", dest="marks", metavar="MARKS", help="of those, only these")
    args, rest = parser.parse_known_args()

    extra, marks, runner = "test-quick", "not (blender or browser or packaging or program)", []
    if args.quick:
        marks += " and not slow"
    elif args.sanitize:
        runner = ["scripts/sanitize.py"]
    elif args.program:
        extra, marks = "test", "program"
    elif args.blender:
        extra, runner = "test", ["scripts/blenders.py", args.blender]
        marks = "blender" if args.blender == "4.5" else f"blender or ({marks} and not slow)"
    else:
        extra, marks = "test", "not program"
    if args.marks:
        marks = f"({marks}) and ({args.marks})"

    cores = ["--numprocesses=auto", "--dist=worksteal"]
    command = [str(prepare(extra)), *(runner or ["-m", "pytest"]), *cores, "-m", marks, *rest]
    return subprocess.call(command, cwd=ROOT, env={"OPENBLAS_NUM_THREADS": "1", **os.environ})


if __name__ == "__main__":
    sys.exit(main())
