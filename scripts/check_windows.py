"""Run the Windows zip under Wine, in Blender's own `bpy` for Windows, and compare it with Linux.

Needs `wine`, and micromamba, mamba or conda to bring a Windows Python. The first run downloads
that Python and bpy into .venv/windows. The exit status is 1 if a check fails.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from build_extension import blender_tool, pack
from cross import compile_for
from environment import ROOT, VENV, must, pip_install, prepare, say

TOLERANCE = 1e-9  # of the largest number in a file
COMMANDS = (
    "run jansen --backend native --rate 100 -o jansen.csv",
    "run jansen --backend numpy --rate 100 -o jansen-numpy.csv",
    "run windmill --backend native --duration 2 --rate 50 -o windmill.csv",
    "run excavator --backend native --rate 20 -o excavator.csv",
    "check cam --backend native --json",
    "check planetary --backend native --json",
    "cut geared_fourbar --backend native --kerf 0.15 --stock 4 -o parts.dxf",
    "sweep fourbar --backend native --vary links.crank.length=10:30:21 --measure P.y.range"
    " -o linkage.csv",
    "sweep planetary --backend native --vary drivers.sun.rpm=10:60:6 --measure sun.angle.range"
    " --duration 1 -o gears.csv",
)
_NUMBER = re.compile(r"(-?\d+\.?\d*(?:e[-+]?\d+)?)")


def windows_python(folder: Path) -> Path:
    """A Windows Python with bpy, made in this folder unless it is there."""
    packages = folder / "Lib" / "site-packages"
    if not (folder / "python.exe").exists():
        if not (conda := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)):
            sys.exit("install micromamba, which brings the Windows Python")
        say(f"making {folder}")
        source = ("--platform", "win-64", "--override-channels", "-c", "conda-forge")
        must(conda, "create", "--yes", "--prefix", folder, *source, "python=3.11")
    if not (packages / "bpy").exists():
        say("installing bpy for Windows (1 GB)")
        target = ("--platform=win_amd64", "--python-version=3.11", f"--target={packages}")
        pip_install(Path(sys.executable), *target, "--only-binary=:all:", "bpy~=4.5.0", "numpy<2")
    return folder / "python.exe"


def difference(ours: str, theirs: str) -> float:
    """The largest between two texts' numbers, over the largest number; infinite if words differ."""
    first, second = (_NUMBER.split(text) for text in (ours, theirs))
    if first[::2] != second[::2] or len(first) < 2:
        return float("inf")
    pairs = [(float(a), float(b)) for a, b in zip(first[1::2], second[1::2], strict=True)]
    return max(abs(a - b) for a, b in pairs) / max(abs(a) for a, _ in pairs)


def _run(command: list[str | Path], folder: Path, environment: dict[str, str]) -> str:
    """Its standard output. Under Wine, Python needs all three standard streams to be pipes."""
    folder.mkdir(exist_ok=True)
    done = subprocess.run(
        command, cwd=folder, env=environment, input="", text=True, capture_output=True, timeout=900
    )
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}this failed: {' '.join(map(str, command))}")
    return done.stdout


def _in_wine(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def check(home: Path, work: Path) -> bool:
    tool, python = blender_tool(), windows_python(home / "python")
    assert tool is not None
    archive = pack(tool, work, "windows-x64", compile_for("windows-x64", work))
    (work / "user").mkdir()
    linux = os.environ | {"PYTHONPATH": str(ROOT)}
    wine = os.environ | {"WINEPREFIX": str(home / "prefix"), "WINEDEBUG": "-all", "PYTHONPATH": ""}
    # Wine's own C library lacks complex functions that NumPy calls. Python came with Microsoft's.
    wine["WINEDLLOVERRIDES"] = "ucrtbase=n,b;winedbg.exe,mscoree,mshtml=d"
    wine["BLENDER_USER_RESOURCES"] = _in_wine(work / "user")

    # The command runs from the zip's files, by the name that pip would give them.
    shutil.unpack_archive(archive, work / "path" / "molen_addon")
    path = ";".join(map(_in_wine, [work / "path", *work.glob("path/molen_addon/wheels/*.whl")]))
    passed = True
    sides = {
        "linux": ([sys.executable], linux),
        "windows": (["wine", str(python)], wine | {"PYTHONPATH": path}),
    }
    for command in COMMANDS:
        words, texts = command.split(), []
        for side, (program, environment) in sides.items():
            printed = _run([*program, "-m", "molen_addon", *words], work / side, environment)
            texts.append((work / side / words[-1]).read_text("utf-8") if "-o" in words else printed)
        gap = difference(*texts)
        passed &= gap <= TOLERANCE
        print(f"{'ok' if gap <= TOLERANCE else 'FAILED'} differs by {gap:.1g}: molen {command}")

    session = [_in_wine(each) for each in (ROOT / "scripts" / "windows_session.py", archive)]
    said = _run(["wine", python, *session], work / "windows", wine)
    print(*re.findall(r"^ok .*", said, re.MULTILINE), sep="\n")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--home",
        type=Path,
        default=VENV / "windows",
        help="where to keep Wine's and Python's files",
    )
    args = parser.parse_args()
    if not shutil.which("wine"):
        sys.exit("install Wine; on Debian, apt-get install wine wine64")
    if not (blender_tool() and importlib.util.find_spec("ziglang")):
        return subprocess.call([prepare("blender", "zips"), __file__, *sys.argv[1:]])
    with tempfile.TemporaryDirectory() as work:
        return 0 if check(args.home.absolute(), Path(work)) else 1


if __name__ == "__main__":
    sys.exit(main())
