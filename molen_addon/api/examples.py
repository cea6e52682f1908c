"""The mechanism files that come with Molen."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from ..model.errors import InputError, nearest
from ..model.io.files import read_text
from ..model.io.syntax import parse

_FOLDER = Path(__file__).parent.parent / "examples"


def example_paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDER.glob("*.toml"))}


def locate(source: str) -> Path:
    """The file of this path, or else the example of this name."""
    path = Path(source)
    if os.path.isfile(path):  # noqa: PTH113 (never raises)
        return path
    built_in = example_paths()
    if source in built_in:
        return built_in[source]
    if os.path.exists(path):  # noqa: PTH110
        return path
    known = {name: name for name in built_in if source == path.name}
    with suppress(OSError, ValueError):
        beside = (each for each in path.parent.iterdir() if each.suffix in (".toml", ".json"))
        known |= {each.stem: str(each) for each in beside}
    meant = nearest(path.stem, known)
    hint = "`molen examples` lists those" if meant is None else f"did you mean {known[meant]!r}?"
    raise InputError(f"there is no such file or example; {hint}")


def examples() -> dict[str, str]:
    """The name of each built-in example, which `load` accepts, with a line about it."""
    files = {name: parse(read_text(path)) for name, path in example_paths().items()}
    return {name: data.get("description") or data["name"] for name, data in files.items()}
