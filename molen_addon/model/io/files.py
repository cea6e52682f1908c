"""Users' files as text, and plain data as TOML or JSON text."""

from __future__ import annotations

import codecs
import json
import re
import statistics
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..limits import MOST_BYTES

# Decoding leaves each byte that is not UTF-8 as a lone surrogate, which encodes back to that byte.
STRAY_BYTE = re.compile("[\udc80-\udcff]")
NOT_UTF8 = "has bytes that are not UTF-8; save the file as UTF-8"


def read_text(path: Path) -> str:
    """A user's file as text with plain line ends. The caller refuses any STRAY_BYTE it uses."""
    return decode(read_bytes(path))


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', None) or error}") from None
    if len(raw) > MOST_BYTES:
        raise InputError(f"it is larger than {MOST_BYTES >> 20} MB, the most that Molen reads")
    return raw


def decode(raw: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, as the standard library tells them apart."""
    try:
        text = raw.decode(json.detect_encoding(raw), "surrogateescape")
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError("it is not a text file; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encode_like(text: str, raw: bytes) -> bytes:
    """Encode text as the file `raw` is: with its encoding, byte-order mark and usual line end."""
    encoding: str = json.detect_encoding(raw)
    ends = re.findall(r"\r\n?|\n", raw.decode(encoding, "surrogateescape"))
    text = text.replace("\n", statistics.mode(ends or ["\n"]))
    if raw.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        text, encoding = f"\ufeff{text}", f"{encoding}-be"
    return text.encode(encoding, "surrogateescape")


def spelt_out(text: str) -> str:
    """The text with each stray byte as an escape, such as \\xb3, for a message."""
    return STRAY_BYTE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", text)


def to_json(data: Mapping[str, Any]) -> str:
    """Format a mechanism's data as JSON, with one entry on each line."""

    def dump(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    def block(value: object) -> str:
        if not _is_section(value):
            return dump(value)
        assert isinstance(value, Mapping)
        lines = (f"    {dump(name)}: {dump(entry)}" for name, entry in value.items())
        return "{\n" + ",\n".join(lines) + "\n  }"

    return "{\n" + ",\n".join(f"  {dump(k)}: {block(v)}" for k, v in data.items()) + "\n}\n"


def _is_section(value: object) -> bool:
    return isinstance(value, Mapping) and any(isinstance(v, Mapping) for v in value.values())


def to_toml(data: Mapping[str, Any]) -> str:
    lines = [toml_pair(k, value) for k, value in data.items() if not isinstance(value, Mapping)]
    for title, table in data.items():
        if isinstance(table, Mapping):
            lines += ["", f"[{title}]", *(toml_pair(name, value) for name, value in table.items())]
    return "\n".join(lines) + "\n"


def toml_key(name: str) -> str:
    return name if re.fullmatch("[A-Za-z0-9_-]+", name) else toml_value(name)


def toml_pair(name: str, value: object) -> str:
    return f"{toml_key(name)} = {toml_value(value)}"


def toml_value(value: object) -> str:
    if isinstance(value, Mapping):
        pairs = ", ".join(toml_pair(name, item) for name, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    # JSON's scalars are also TOML's, but that TOML wants the delete character escaped.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
