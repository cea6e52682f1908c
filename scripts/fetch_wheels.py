"""Fetch the wheels that blender_manifest.toml lists into wheels/, unless they are there."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def listed_wheels() -> list[Path]:
    """The manifest's wheels. Their file names are the only record of the pinned versions."""
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
    return [ROOT / name for name in manifest["wheels"]]


def pin_of(wheel: Path) -> tuple[str, str]:
    """A wheel's project and version."""
    name, version, *_ = wheel.name.split("-")
    return name, version


def fetch_wheels() -> list[Path]:
    """Return the manifest's wheels, after downloading those that are missing."""
    wheels = listed_wheels()
    for wheel in wheels:
        if not wheel.exists():
            _download(wheel)
    return wheels


def _download(wheel: Path) -> None:
    wheel.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=wheel.parent) as scratch:  # so that none is half written
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
        command = [*pip, "--dest", scratch, "==".join(pin_of(wheel))]
        done = subprocess.run(command, capture_output=True, errors="replace", check=False)
        if done.returncode:
            sys.exit(
                f"{done.stderr}cannot fetch {wheel.name}. With pip and a network, run once: "
                f"python3 {Path(__file__).resolve()}"
            )
        Path(scratch, wheel.name).replace(wheel)


if __name__ == "__main__":
    print(*fetch_wheels(), sep="\n")
