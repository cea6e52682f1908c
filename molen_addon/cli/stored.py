"""A mechanism that is stored in a .blend, as a command's FILE."""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..api.mechanism import Mechanism, from_document
from ..blender_process import command_for, open_blend_file
from ..model.errors import InputError, listing, naming, suggestion
from .programs import blender_program

# By each root's name: its declaration, or why that cannot be read.
Documents = dict[str, dict[str, Any] | str]


def is_blend(file: str) -> bool:
    """Return whether a file is a .blend, or one of Blender's backups such as .blend1."""
    return Path(file).suffix.lower().rstrip("0123456789") == ".blend"


def load_stored(file: str, name: str | None, overrides: Mapping[str, Any]) -> Mechanism:
    with naming(file):
        documents = _in_open_file() if file == open_blend_file() else _read(file)
        if not documents:
            raise InputError("it holds no mechanism")
        names = listing(documents)
        if name is None and len(documents) > 1:
            raise InputError(f"it holds {names}; choose one with --mechanism NAME")
        if name is not None and name not in documents:
            raise InputError(
                f"--mechanism: it holds {names}, not {name!r}{suggestion(name, documents)}"
            )
        document = documents[name or next(iter(documents))]
        if isinstance(document, str):
            raise InputError(document)
    return from_document(document, file, Path(file).absolute().parent, overrides)


def _in_open_file() -> Documents:
    from ..scene.data.listing import stored_documents

    return stored_documents()


def _read(file: str) -> Documents:
    """Read a .blend's mechanisms in a separate Blender, since a damaged file may crash it."""
    try:
        Path(file).open("rb").close()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', None) or error}") from None
    program = blender_program("reading a .blend")
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "answer.json")
        command = command_for(
            program, "scene.data.listing", [str(Path(file).absolute()), str(answer)]
        )
        subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            check=False,
        )
        found = json.loads(answer.read_text()) if answer.exists() else "it stopped Blender"
    if isinstance(found, str):
        raise InputError(f"Blender cannot open it: {found}")
    return dict(found)
