"""Finds a Blender: the bpy module in this Python, or an installed program."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from ..blender_process import bpy_version
from ..model.errors import InputError

OLDEST = (4, 2)
_RELEASES = {(3, 11): "bpy~=4.5.0", (3, 13): "bpy~=5.2"}  # each runs on one version of Python
_PATIENCE = 60  # seconds for a program to say its version


def blender_program(task: str) -> str | None:
    """Return Blender's program, or None if bpy loads here. Raises if there is neither."""
    try:
        version = bpy_version()
    except ImportError as error:
        lack = _lack_of_module(error)
    else:
        if version >= OLDEST:
            return None
        raise InputError(f"this is Blender {version[0]}.{version[1]}; Molen needs 4.2 or later")
    programs = list(_programs())
    if found := next((each for each in programs if _version_of(each) >= OLDEST), None):
        return found
    if programs:
        raise InputError(
            f"{task} needs Blender 4.2 or later, and {programs[0]} is older or does not run. "
            f"Put a newer one first on the PATH{lack}"
        )
    raise InputError(
        f"{task} needs Blender 4.2 or later. Put its `blender` program on the PATH{lack}"
    )


def _programs() -> Iterator[str]:
    """Yield the program on the PATH, then those in the usual folders of macOS and Windows."""
    if program := shutil.which("blender"):
        yield program
    yield from map(str, Path("/Applications").glob("Blender*.app/Contents/MacOS/Blender"))
    if folder := os.environ.get("PROGRAMFILES"):
        yield from sorted(map(str, Path(folder).glob("Blender Foundation/*/blender.exe")))[::-1]


def _lack_of_module(error: ImportError) -> str:
    if not isinstance(error, ModuleNotFoundError):
        return (
            f"; or mend the bpy module, which does not load ({error}). On Debian and Ubuntu: "
            "apt-get install libgl1 libice6 libsm6 libx11-6 libxext6 libxfixes3 libxi6 "
            "libxkbcommon0 libxrender1 libxxf86vm1 libgomp1"
        )
    if release := _RELEASES.get(sys.version_info[:2]):
        return f'; or install it as a module (1 GB): {sys.executable} -m pip install "{release}"'
    return "; or install Molen and the bpy module under Python 3.11 or 3.13"


def _version_of(program: str) -> tuple[int, ...]:
    try:
        done = subprocess.run(
            [program, "--version"], capture_output=True, timeout=_PATIENCE, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return ()
    found = re.search(rb"Blender (\d+)\.(\d+)", done.stdout)
    return tuple(map(int, found.groups())) if found else ()
