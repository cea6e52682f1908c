"""Install the extension in a real Blender, and work its window with real clicks and drags.

Needs NumPy, and `blender`, `Xvfb` and `xdotool` on the PATH. Each step checks its outcome and saves
screenshots. The exit status is 1 if a step fails, or if Blender prints a traceback.
"""

from __future__ import annotations

import argparse
import shutil
import sys
import time
from pathlib import Path

from window import animator, driving, editing, panels, pointing, tour, undoing
from window.driver import ROOT, StepError, opened

STEPS = {
    step.__name__: step
    for step in (
        *(tour.start, tour.gears, tour.linkage, tour.target, tour.files),
        *(driving.study, driving.waypoints, driving.keyframes),
        *(pointing.aiming, pointing.hidden, pointing.overshoot),
        *(editing.playback, editing.history),
        *undoing.STEPS,
        *(animator.own_work, animator.stand_in),
        *(panels.panels, panels.preferences),
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", nargs="?", type=Path, help="default: this checkout, as it stands")
    parser.add_argument(
        "-o", "--output", type=Path, default=ROOT / "out" / "window", help="default: out/window"
    )
    parser.add_argument("--step", action="append", choices=STEPS, help="only this; may be repeated")
    parser.add_argument("--manual", action="store_true", help="renew the pictures in docs/images")
    args = parser.parse_args()
    if args.zip and not args.zip.is_file():
        parser.error(f"there is no file {args.zip}; scripts/build_extension.py makes the zip")
    try:
        with opened(args.output, args.zip, (1400, 1000)) as window:
            for name in args.step or STEPS:
                began = time.monotonic()
                print(f"{name}: {STEPS[name].__doc__}", end=" ", flush=True)
                tour.clear(window)
                STEPS[name](window)
                print(f"Done in {time.monotonic() - began:.0f} s.")
    except StepError as error:
        print(f"\nFailed: {error}\nSee {args.output}", file=sys.stderr)
        return 1
    pictures = *args.output.glob("studio-*.png"), *args.output.glob("animate.png")
    for picture in pictures if args.manual else ():
        shutil.copy(picture, ROOT / "docs" / "images")
    print(f"Screenshots are in {args.output}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
