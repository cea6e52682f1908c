"""Run pytest under one release of bpy, on Molen as that Blender installs it from the zip.

    .venv/bin/python scripts/blenders.py RELEASE [pytest arguments]

`scripts/test.py --blender RELEASE` starts this. With no pytest arguments, it only sets up.
"""

from __future__ import annotations

import os
import re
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

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]

# Beside the 4.5 of the .venv itself: each release's Python and requirements. Blender 4.2 ships
# NumPy 1.24. The newest is whatever the `blender` extra installs on the last Python that it names.
OTHERS = {
    "4.2": ("3.11", ["bpy~=4.2.0", "numpy~=1.24.0"]),
    "newest": (
        re.findall(r"python_version == '(.+)'", EXTRAS["blender"][-1])[0],
        EXTRAS["blender"],
    ),
}

INSTALL = """
import sys, bpy, numpy
assert sys.argv[1] in ("newest", "%d.%d" % bpy.app.version[:2]), bpy.app.version
bpy.ops.extensions.package_install_files(
    filepath=sys.argv[2], repo="user_default", enable_on_install=True)
assert "bl_ext.user_default.molen" in bpy.context.preferences.addons
print(f"TESTING bpy {bpy.app.version_string} with NumPy {numpy.__version__}")
"""


def python_with(release: str) -> Path:
    if release not in OTHERS:
        return PYTHON
    (version, requirements), step = OTHERS[release], f"bpy-{release}"
    python = make_venv(VENV / step, version)
    digest = digest_of([ROOT / "pyproject.toml", Path(__file__)])
    if not (is_current(step, digest) and any((VENV / step).glob("**/site-packages/bpy"))):
        say(f"installing {step} (1 GB)")
        tools = [*PROJECT["dependencies"], *EXTRAS["test-quick"]]
        pip_install(python, "--upgrade", *requirements, *tools)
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
        said = must(python, "-c", INSTALL, release, archive)

        # The tests import it by the name that pip would give it.
        (work / "path").mkdir()
        (work / "extensions/user_default/molen").rename(work / "path/molen_addon")
        # They use the bundled wheels too, as Blender unpacked them.
        (unpacked,) = work.glob("extensions/.local/**/site-packages")
        for each in unpacked.iterdir():
            each.rename(work / "path" / each.name)
        os.environ["PYTHONPATH"] = str(work / "path")
        path = f"pythonpath='{(work / 'path').as_posix()}' ."
        say(f"testing {archive.name} in {re.findall('TESTING (.+)', said)[0]}")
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
