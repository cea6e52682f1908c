"""Run pytest under one release of bpy, on Molen as that Blender installs it from the zip.

    .venv/bin/python scripts/blenders.py RELEASE [pytest arguments]

`scripts/test.py --blender RELEASE` starts this. With no pytest arguments, it only sets up.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from build_extension import this_platform
from environment import (
    PYTHON,
    ROOT,
    VENV,
    digest_of,
    is_current,
    make_venv,
    mark_current,
    must,
    pip_install,
    say,
)

# Beside the 4.5 of the .venv itself: each release's Python, and the NumPy that Blender ships.
OTHERS = {"4.2": ("3.11", "numpy<2"), "5.2": ("3.13", "numpy>=2")}

INSTALL = """
import sys, bpy
assert "%d.%d" % bpy.app.version[:2] == sys.argv[1], bpy.app.version
bpy.ops.extensions.package_install_files(
    filepath=sys.argv[2], repo="user_default", enable_on_install=True)
assert "bl_ext.user_default.molen" in bpy.context.preferences.addons
"""


def python_with(release: str) -> Path:
    if release not in OTHERS:
        return PYTHON
    (version, numpy), step = OTHERS[release], f"bpy-{release}"
    python = make_venv(VENV / step, version)
    digest = digest_of([ROOT / "pyproject.toml", Path(__file__)])
    if not (is_current(step, digest) and any((VENV / step).glob("**/site-packages/bpy"))):
        say(f"installing bpy {release} (1 GB)")
        project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
        tools = project["optional-dependencies"]["test-quick"]
        pip_install(python, f"bpy~={release}.0", numpy, *tools)
        mark_current(step, digest)
    return python


def main(release: str, *arguments: str) -> int:
    python = python_with(release)
    if not arguments:
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        must(PYTHON, "scripts/build_extension.py", "--all", "-o", work)
        ours = work.glob(f"*-{this_platform().replace('-', '_')}.zip")
        archive = next(ours, None) or min(work.glob("*.zip"), key=lambda each: len(each.name))
        os.environ["BLENDER_USER_RESOURCES"] = scratch
        must(python, "-c", INSTALL, release, archive)

        # The tests import it by the name that pip would give it.
        (work / "path").mkdir()
        (work / "extensions/user_default/molen").rename(work / "path/molen_addon")
        # They use the bundled wheels too, as Blender unpacked them.
        (unpacked,) = work.glob("extensions/.local/**/site-packages")
        for each in unpacked.iterdir():
            each.rename(work / "path" / each.name)
        os.environ["PYTHONPATH"] = str(work / "path")
        path = f"pythonpath='{(work / 'path').as_posix()}' ."
        say(f"testing {archive.name} in bpy {release}")
        return subprocess.call(
            [
                python,
                "-P",
                "-m",
                "pytest",
                "-o",
                path,
                f"--copy={work / 'path'}",
                f"--zips={work}",
                *arguments,
            ],
            cwd=ROOT,
        )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
