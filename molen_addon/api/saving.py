"""The bytes of a saved mechanism file, with the comments and layout of an earlier one."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..model.documents import Document
from ..model.errors import InputError
from ..model.io.files import decode, encode_like, read_bytes, to_json, to_toml
from ..model.io.source import Source
from ..model.io.syntax import parse_source
from ..model.io.toml_update import revise, under_comments
from ..model.validation import read_design, write_design


@dataclass(frozen=True)
class _Template:
    """A TOML file whose comments and layout are to be kept."""

    raw: bytes
    text: str  # with its typos repaired, if it has any
    data: Document | None  # None if it cannot be read
    commented: bool


def file_contents(declared: Document, path: Path, origin: Path | None) -> bytes:
    """What to write at `path` for a declaration, which was read from `origin`.

    TOML follows the file that it replaces; or `origin`, where only that has comments.
    """
    suffix = path.suffix.lower()
    data = write_design(read_design(declared))
    found = (_template(each) for each in (path, origin) if each and suffix == ".toml")
    template = max(
        filter(None, found), key=lambda each: (each.commented, each.data is not None), default=None
    )
    old = (template and template.data) or {}
    _relate_paths(data, old, path.parent)
    if template is None:
        return (to_toml if suffix == ".toml" else to_json)(data).encode()
    if not old:
        return under_comments(template.text, data).encode("utf-8", "surrogateescape")
    _spell_as(old, data, declared)
    text = revise(template.text, old, data)
    return template.raw if text == decode(template.raw) else encode_like(text, template.raw)


def _template(path: Path) -> _Template | None:
    if not os.path.isfile(path):  # noqa: PTH113 (never raises). Reading a pipe may never end.
        return None
    try:
        text = decode(raw := read_bytes(path))
    except InputError:
        return None
    if (source := Source(text)).is_json:
        return None
    commented = bool(source.comments())
    try:
        data = parse_source(source)
    except InputError:
        return _Template(raw, text, None, commented)
    return _Template(raw, source.text if source.faults else text, data, commented)


def _entries(data: Document, section: str) -> dict[str, Any]:
    """A section's entries, as far as they are tables."""
    entries = data.get(section)
    pairs = entries.items() if isinstance(entries, dict) else ()
    return {name: entry for name, entry in pairs if isinstance(entry, dict)}


def _relate_paths(data: Document, old: Document, folder: Path) -> None:
    """Name each path file from `folder`: as the old text does, if that leads to the same file."""
    spellings = (target.get("file") for target in _entries(old, "targets").values())
    known = {os.path.abspath(folder / each): each for each in spellings if isinstance(each, str)}  # noqa: PTH100
    for target in _entries(data, "targets").values():
        if "file" in target:
            with suppress(ValueError):  # on another drive, there is no relative way
                spelling = known.get(os.path.abspath(target["file"]))  # noqa: PTH100
                target["file"] = (
                    spelling or Path(os.path.relpath(target["file"], folder)).as_posix()
                )


def _spell_as(old: Document, data: Document, declared: Document) -> None:
    """Leave out `format`, and each `between` that was not declared, where the old text does."""
    if "format" not in old:
        del data["format"]
    joints = _entries(old, "joints")
    usual = "format" in old and any("between" in joint for joint in joints.values())
    for name, joint in _entries(data, "joints").items():
        spelt = "between" in joints[name] if name in joints else usual
        if not spelt and "between" not in declared["joints"][name]:
            joint.pop("between", None)
