"""The `molen` command inside Blender, straight from a checkout:

blender --background --python scripts/headless.py -- render geared_fourbar -o picture.png
"""

import importlib.metadata
import re
import sys
import traceback
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent


def is_installed(project: str, version: str) -> bool:
    """Whether this Python has the project, in that version or a later one."""
    try:
        found = importlib.metadata.version(project)
    except importlib.metadata.PackageNotFoundError:
        return False
    have, need = ([*map(int, re.findall(r"\d+", each))] for each in (found, version))
    return have >= need


def add_wheels() -> None:
    """Import from the wheels that the extension would bundle, where this Python lacks them."""
    sys.path.insert(0, str(SCRIPTS))
    from fetch_wheels import fetch_wheels, listed_wheels, pin_of

    sys.path.remove(str(SCRIPTS))
    if not all(is_installed(*pin_of(wheel)) for wheel in listed_wheels()):
        sys.path[:0] = map(str, fetch_wheels())


def main() -> int:
    sys.path.insert(0, str(SCRIPTS.parent))
    try:
        add_wheels()
        from molen_addon import cli

        return cli.main(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else [])
    except Exception:  # Blender would print it and exit with 0
        traceback.print_exc()
        return 1


if __name__ == "__main__":
    sys.exit(main())
