"""Set up this checkout: a .venv with Molen in it, its C compiled, and the system's packages.

    python3 scripts/environment.py [EXTRA ...]      # extras of pyproject.toml

The other scripts call `prepare`. Each step is skipped when its inputs have not changed.
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
INTERPRETER = "Scripts/python.exe" if os.name == "nt" else "bin/python"
PYTHON = VENV / INTERPRETER
AUTODIFF = ROOT / "molen_addon" / "solver" / "autodiff"

MANAGERS = {
    "apt-get": ["install", "-y", "--no-install-recommends"],
    "dnf": ["install", "-y"],
    "pacman": ["-S", "--needed", "--noconfirm"],
}
# For each need, the packages that meet it under each of MANAGERS.
LIBRARIES = {  # that bpy links
    "libGL.so.1": ("libgl1", "mesa-libGL", "libglvnd"),
    "libICE.so.6": ("libice6", "libICE", "libice"),
    "libSM.so.6": ("libsm6", "libSM", "libsm"),
    "libX11.so.6": ("libx11-6", "libX11", "libx11"),
    "libXext.so.6": ("libxext6", "libXext", "libxext"),
    "libXfixes.so.3": ("libxfixes3", "libXfixes", "libxfixes"),
    "libXi.so.6": ("libxi6", "libXi", "libxi"),
    "libXrender.so.1": ("libxrender1", "libXrender", "libxrender"),
    "libXxf86vm.so.1": ("libxxf86vm1", "libXxf86vm", "libxxf86vm"),
    "libgomp.so.1": ("libgomp1", "libgomp", "gcc-libs"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
}
DRAWING = {  # that EEVEE and Workbench draw with where there is no display
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libEGL_mesa.so.0": ("libegl-mesa0 libgl1-mesa-dri", "mesa-libEGL mesa-dri-drivers", "mesa"),
}
COMPILER = ("gcc libc6-dev", "gcc", "gcc")
HEADERS = ("python3.11-dev", "python3.11-devel", "")
CHROMIUM = ("chromium", "chromium", "chromium")
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def prepare(*extras: str) -> Path:
    """Make the checkout ready, with these extras, and return the .venv's Python."""
    make_venv(VENV, "3.11")
    if sys.platform == "linux":
        _install_system_packages(set(extras))
    _install_requirements(set(extras))
    _compile()
    return PYTHON


def say(text: str) -> None:
    print(f"setup: {text}", file=sys.stderr, flush=True)


def native_modules(folder: Path = AUTODIFF) -> list[Path]:
    return [path for path in folder.glob("_native.*") if path.suffix in (".so", ".pyd")]


def _works(*command: str | Path) -> bool:
    try:
        return subprocess.run(command, capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def must(*command: str | Path, cwd: Path = ROOT) -> str:
    """Run a command and return what it said. If it fails, show that and stop."""
    done = subprocess.run(command, cwd=cwd, capture_output=True, errors="replace", check=False)
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}this failed: {shlex.join(map(str, command))}")
    return done.stdout + done.stderr


def pip_install(python: Path, *arguments: str) -> None:
    """Python compiles what it imports, which is a small part of these packages."""
    flags = ("--disable-pip-version-check", "--quiet", "--no-compile")
    must(python, "-m", "pip", "install", *flags, *arguments)


def find_python(version: str) -> list[str] | None:
    """The command that starts this version: on the PATH, or where pyenv or uv keeps it."""
    check = f"import sys; sys.exit('%d.%d' % sys.version_info[:2] != {version!r})"
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    kept = [
        *sorted(pyenv.glob(f"versions/{version}.*[0-9]/bin/python")),
        *sorted(Path.home().glob(f".local/share/uv/python/cpython-{version}.*/bin/python")),
    ]
    candidates = [[sys.executable], [f"python{version}"], ["py", f"-{version}"]]
    candidates += [[str(path)] for path in kept]
    return next((each for each in candidates if _works(*each, "-c", check)), None)


def make_venv(folder: Path, version: str) -> Path:
    """Return its Python. A version that this machine lacks comes from conda-forge, if it can."""
    python = folder / INTERPRETER
    if _works(python, "-c", "import pip"):
        return python
    base = find_python(version)
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    say(f"making {folder}")
    if base is None:
        if conda is None or os.name == "nt":
            sys.exit(f"setup: Blender's module needs Python {version}; install it, and try again")
        packages = ("--override-channels", "-c", "conda-forge", f"python={version}", "pip")
        must(conda, "create", "--yes", "--prefix", folder, *packages)
    elif not _works(*base, "-m", "venv", "--clear", folder):
        # Debian's Python has no ensurepip, but its pip can fill another environment.
        must(*base, "-m", "venv", "--clear", "--without-pip", folder)
        must(*base, "-m", "pip", "--python", python, "install", "--quiet", "pip")
    return python


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _install_system_packages(extras: set[str]) -> None:
    """Molen's own C is only wished for, since NumPy can stand in; the tests need it."""
    libraries = LIBRARIES if extras & {"blender", "test"} else {}
    if "test" in extras:
        libraries = libraries | DRAWING
    needs = {name: packages for name, packages in libraries.items() if not _loads(name)}
    if "test" in extras and not any(map(shutil.which, BROWSERS)):
        needs["Chromium"] = CHROMIUM

    wishes = {}
    if not any(map(shutil.which, ("cc", "gcc"))):
        wishes["a C compiler"] = COMPILER
    header = "import os, sysconfig; os.stat(sysconfig.get_path('include') + '/Python.h')"
    if not _works(PYTHON, "-c", header):
        wishes["Python's headers"] = HEADERS

    if (
        (needs or wishes)
        and not _install(needs | wishes)
        and (needs or extras & {"test", "test-quick"})
    ):
        sys.exit(1)


def _install(missing: dict[str, tuple[str, str, str]]) -> bool:
    """Install as root, or by a sudo that asks no password. Else say what to run."""
    say(f"this system lacks {', '.join(missing)}")
    manager = next(filter(shutil.which, MANAGERS), None)
    if manager is None:
        say("install these with your system's package manager, and run this again")
        return False
    column = list(MANAGERS).index(manager)
    packages = dict.fromkeys(name for each in missing.values() for name in each[column].split())
    refresh = [[manager, "update"]] if manager == "apt-get" else []
    commands = [*refresh, [manager, *MANAGERS[manager], *packages]]
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    by_hand = " && ".join(shlex.join(sudo + command) for command in commands)
    if not sudo or _works("sudo", "-n", "true"):
        say(f"running: {by_hand}")
        unattended = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive"]
        # A refresh fails if any one source does, and the packages may be there all the same.
        for command in commands:
            done = subprocess.run(unattended + command, stdout=subprocess.DEVNULL, check=False)
        if done.returncode == 0:
            return True
    say(f"run this, and then try again:\n\n    {by_hand}\n")
    return False


def digest_of(paths: Iterable[Path]) -> str:
    """Of the files and their places: an editable install does not survive a move."""
    digest = hashlib.sha256()
    for path in sorted(paths):
        digest.update(os.fsencode(path) + path.read_bytes())
    return digest.hexdigest()


def is_current(step: str, digest: str) -> bool:
    stamp = VENV / f"molen-{step}.done"
    return stamp.exists() and stamp.read_text() == digest


def mark_current(step: str, digest: str) -> None:
    (VENV / f"molen-{step}.done").write_text(digest)


def _install_requirements(extras: set[str]) -> None:
    digest = digest_of([ROOT / "pyproject.toml"])
    steps = {"base", *extras}
    if all(is_current(step, digest) for step in steps):
        return
    project = f".[{','.join(sorted(extras))}]" if extras else "."
    large = "; Blender's module is 1 GB, so the first time takes some minutes"
    say(f"installing {project}{large if extras & {'blender', 'test'} else ''}")
    pip_install(PYTHON, "setuptools>=77,<85")  # so that the C can be compiled again with no network
    pip_install(PYTHON, "--no-build-isolation", "--editable", project)
    for step in steps:
        mark_current(step, digest)


def _compile() -> None:
    digest = digest_of([ROOT / "setup.py", *(AUTODIFF / "native").glob("*.[ch]")])
    if is_current("native", digest) and native_modules():
        return
    say("compiling the C back end")
    for stale in native_modules():
        stale.unlink()
    with tempfile.TemporaryDirectory() as fresh:  # no earlier binary stands in for a failed one
        said = must(PYTHON, "setup.py", "-q", "build_ext", "--inplace", "-b", fresh, "-t", fresh)
    if native_modules():
        mark_current("native", digest)
    else:
        say(f"the C back end did not compile, so Molen will run on NumPy\n{said}")


if __name__ == "__main__":
    print(prepare(*sys.argv[1:]))
