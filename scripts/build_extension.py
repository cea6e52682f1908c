"""Build the Blender extension as a validated zip: for this machine, or for every platform."""

from __future__ import annotations

import argparse
import importlib.util
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cross import PLATFORMS, compile_for
from environment import ROOT, must, native_modules, prepare
from fetch_wheels import fetch_wheels

MANIFEST = "blender_manifest.toml"
SYSTEMS = {"Linux": "linux", "Darwin": "macos", "Windows": "windows"}
PROCESSORS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}


def this_platform() -> str:
    """As Blender names it."""
    processor = platform.machine().lower()
    return f"{SYSTEMS.get(platform.system())}-{PROCESSORS.get(processor, processor)}"


def blender_tool() -> Path | None:
    """Blender's own builder and validator of extensions, which comes with the bpy module."""
    spec = importlib.util.find_spec("bpy")
    if spec is None or spec.origin is None:
        return None
    tool = "*/scripts/addons_core/bl_pkg/cli/blender_ext.py"
    return next(Path(spec.origin).parent.glob(tool), None)


def compile_here(work: Path) -> Path | None:
    """Compile the C with this machine's own compiler, as `pip install` would.

    The sources are copied away from pyproject.toml, which setuptools before 77 refuses to read.
    """
    autodiff = Path("molen_addon", "solver", "autodiff")
    shutil.copytree(ROOT / autodiff / "native", work / autodiff / "native")
    must(sys.executable, ROOT / "setup.py", "-q", "build_ext", "-b", work, "-t", work, cwd=work)
    return next(iter(native_modules(work / autodiff)), None)


def pack(tool: Path, folder: Path, system: str | None = None, binary: Path | None = None) -> Path:
    """The zip for a platform, with its binary; or, given neither, the one for any platform."""
    manifest = (ROOT / MANIFEST).read_text(encoding="utf-8")
    name = "{id}-{version}".format_map(tomllib.loads(manifest))
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, "molen")
        leftovers = shutil.ignore_patterns(".*", "__pycache__", "_native.*", "*.blend1", "*~")
        shutil.copytree(ROOT / "molen_addon", package, ignore=leftovers)
        if system and binary:
            manifest = f'platforms = ["{system}"]\n{manifest}'
            name += "-" + system.replace("-", "_")
            shutil.copy(binary, package / "solver/autodiff")
            checksum = f"{zlib.crc32(binary.read_bytes()):08x}"  # see autodiff/backends.py
            (package / "solver/autodiff" / f"{binary.name}.crc32").write_text(checksum)
        (package / MANIFEST).write_text(manifest, encoding="utf-8")
        shutil.copy(ROOT / "LICENSE", package)
        (package / "wheels").mkdir()
        for wheel in fetch_wheels():
            shutil.copy(wheel, package / "wheels")
        archive = Path(scratch, f"{name}.zip")
        must(sys.executable, tool, "build", "--source-dir", package, "--output-filepath", archive)
        must(sys.executable, tool, "validate", archive)
        folder.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(archive, folder / archive.name))


def build_here(tool: Path, folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as work:
        binary = compile_here(Path(work))
        if binary is None:
            print("The C back end did not compile: this zip runs on NumPy.", file=sys.stderr)
        return pack(tool, folder, this_platform(), binary)


def build_all(tool: Path, folder: Path) -> list[Path]:
    def build_for(system: str) -> Path:
        with tempfile.TemporaryDirectory() as work:
            return pack(tool, folder, system, compile_for(system, Path(work)))

    with ThreadPoolExecutor() as threads:
        return [pack(tool, folder), *threads.map(build_for, PLATFORMS)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--all",
        action="store_true",
        help=f"a zip for each of {', '.join(PLATFORMS)}, and one in pure Python for any platform",
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=ROOT / "dist", metavar="FOLDER", help="default: dist"
    )
    args = parser.parse_args()
    tool, folder = blender_tool(), args.output
    if tool and importlib.util.find_spec("ziglang" if args.all else "setuptools"):
        print(*build_all(tool, folder) if args.all else [build_here(tool, folder)], sep="\n")
        return 0
    python = prepare("blender", "zips") if args.all else prepare("blender")
    if Path(sys.executable) == python:
        sys.exit(f"packages are missing from {python.parent.parent}; delete it, and try again")
    return subprocess.call([python, __file__, *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
