"""Compile the C back end for any platform from any other, with Zig's C compiler."""

from __future__ import annotations

import re
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from environment import AUTODIFF, must


@dataclass(frozen=True)
class Platform:
    target: str  # Zig's name, with the oldest system that the binary is to load on
    file: str
    flags: tuple[str, ...] = ()


# By Blender's names. Blender 4.2 itself needs glibc 2.28, Windows 8.1 or macOS 11.2.
PLATFORMS = {
    "linux-x64": Platform("x86_64-linux-gnu.2.17", "_native.abi3.so"),
    "windows-x64": Platform("x86_64-windows-gnu", "_native.pyd"),
    "macos-arm64": Platform(
        "aarch64-macos.11.0", "_native.abi3.so", ("-undefined", "dynamic_lookup")
    ),
}

# As in setup.py. GCC fuses a multiplication and an addition by default, and Clang if asked.
FLAGS = ("-O3", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=fast")
FLAGS_OF_ZIG = ("-mcpu=baseline", "-fvisibility=hidden", "-Wall", "-Wextra", "-Werror", "-g0")

# This is the only one of Python's headers that differs among 64-bit platforms. The limited API
# needs little of it.
PYCONFIG = """
#include <stddef.h>
#include <sys/types.h>
#define HAVE_SSIZE_T 1
#define SIZEOF_INT 4
#define SIZEOF_LONG __SIZEOF_LONG__
#define SIZEOF_LONG_LONG 8
#define SIZEOF_SIZE_T 8
#define SIZEOF_VOID_P 8
#define SIZEOF_WCHAR_T __SIZEOF_WCHAR_T__
#ifdef _WIN32
#define MS_WINDOWS
#define HAVE_DECLSPEC_DLL
#define Py_ENABLE_SHARED 1
#define PY_SSIZE_T_MAX LLONG_MAX
#endif
"""


def _zig(*arguments: str | Path) -> str:
    return must(sys.executable, "-m", "ziglang", *arguments)


def compile_for(name: str, work: Path) -> Path:
    """The binary for one of PLATFORMS, made in an empty folder."""
    platform, headers = PLATFORMS[name], work / "include"
    shutil.copytree(sysconfig.get_path("include"), headers)
    (headers / "pyconfig.h").write_text(PYCONFIG)
    compiler = ("cc", "-target", platform.target, *FLAGS, *FLAGS_OF_ZIG, "-isystem", str(headers))
    inputs = sorted((AUTODIFF / "native").glob("*.c"))
    if name.startswith("windows"):
        inputs.append(_import_library(compiler, work))
    _zig(*compiler, "-shared", "-s", *platform.flags, *inputs, "-o", work / platform.file)
    return work / platform.file


def _import_library(compiler: tuple[str, ...], work: Path) -> Path:
    """Windows links by a list of names. Those of the stable ABI are all in python3.dll."""
    listing, names, library = work / "module.s", work / "python3.def", work / "python3.lib"
    _zig(
        *compiler,
        "-Wno-unused-command-line-argument",
        "-S",
        AUTODIFF / "native/module.c",
        "-o",
        listing,
    )
    used = sorted(set(re.findall(r"__imp_(_?Py\w+)", listing.read_text())))
    names.write_text("\n".join(["LIBRARY python3.dll", "EXPORTS", *used, ""]))
    _zig("dlltool", "-m", "i386:x86-64", "-d", names, "-l", library)
    return library
