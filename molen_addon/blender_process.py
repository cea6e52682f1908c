"""Finding out whether this process is a Blender, and starting a new one that runs Molen.

Outside `scene/`, `operators/` and `panels/`, this is the only module that looks for `bpy`. It works
without it, and imports nothing else of Molen's, so any layer may use it.
"""

from __future__ import annotations

import importlib.util
import json
import sys
from pathlib import Path
from typing import Any

PACKAGE = __name__.rpartition(".")[0]  # Blender gives an extension a name of its own
_LIBRARIES = ("cloudpickle", "tomlkit")  # what Molen needs, and a new Blender lacks
# Run by Blender's own Python. It loads this package and its libraries by name. Their folders go
# last on the path, for further child processes: they may hold a NumPy for another Python too.
_BOOT = """
import importlib.machinery, importlib.util, json, sys, types
start, package, libraries, module, *argv = sys.argv[sys.argv.index("--") + 1 :]
def load(spec):
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
for name, folder in json.loads(libraries).items():
    sys.path.append(folder)
    if name not in sys.modules:
        load(importlib.machinery.PathFinder.find_spec(name, [folder]))
parent = package
if "." in package:
    import bpy  # it makes the package that holds extensions
while parent := parent.rpartition(".")[0]:
    sys.modules.setdefault(parent, types.ModuleType(parent))
if package not in sys.modules:
    load(importlib.util.spec_from_file_location(package, start))
sys.exit(importlib.import_module(package + "." + module).main(argv))
"""


def _loaded_bpy() -> Any:
    """Return Blender's module if it has been imported, else None. Importing it takes seconds."""
    return sys.modules.get("bpy")


def bpy_version() -> tuple[int, ...]:
    """Import Blender's module, and return its version. Raises ImportError if that fails."""
    import bpy

    return tuple(bpy.app.version)


def open_blend_file() -> str | None:
    """Return the path of the open .blend, if this process is the `blender` program."""
    bpy = _loaded_bpy()
    return bpy.data.filepath or None if bpy and bpy.app.binary_path else None


def threads_allowed() -> bool:
    """Whether Molen may start a Python thread: not in the `blender` program, nor as an add-on."""
    bpy = _loaded_bpy()
    return bpy is None or not (bpy.app.binary_path or hasattr(bpy.types, "MOLEN_PT_start"))


def library_folders() -> dict[str, str]:
    """Return the folder or wheel that each of the bundled libraries is imported from."""
    specs = (importlib.util.find_spec(name) for name in _LIBRARIES)
    return {spec.name: str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin}


def command_for(
    program: str | None, module: str, argv: list[str], factory: bool = True
) -> list[str]:
    """Return a command line that runs `main(argv)` of a Molen module in a new Blender.

    The process exits with the status that `main` returns. `program` is a Blender executable; if it
    is None, the new Blender is of the same kind as this one (the program, or Python with `bpy`).
    With `factory` false, the program reads the user's preferences.
    """
    start = Path(__file__).resolve().parent / "__init__.py"
    call = [_BOOT, "--", str(start), PACKAGE, json.dumps(library_folders()), module, *argv]
    if program := program or _loaded_bpy().app.binary_path:
        flags = ["--background", *["--factory-startup"] * factory, "--python-exit-code", "1"]
        return [program, *flags, "--python-expr", *call]
    return [sys.executable, "-P", "-c", *call]
