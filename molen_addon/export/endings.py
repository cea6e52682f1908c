"""Checks that a file written by Blender is complete, as Blender may not notice a full disk."""

from __future__ import annotations

from pathlib import Path
from typing import IO

_LAST_BYTES = {
    ".png": b"IEND\xaeB`\x82",
    ".blend": b"\xb1\xea\x92\x8f",  # compressed, it ends with a Zstandard seek table
}


def is_whole(path: Path) -> bool:
    """Return whether a .png, compressed .blend, .glb or .mp4 file is complete."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if path.suffix == ".mp4":
            return _has_index(file, size)
        if path.suffix == ".glb":
            return size > 0 and int.from_bytes(file.read(12)[8:], "little") == size
        file.seek(max(size - 8, 0))
        return file.read().endswith(_LAST_BYTES[path.suffix])


def _has_index(file: IO[bytes], size: int) -> bool:
    """Return whether an MP4's boxes fill the file and include the index, which is written last."""
    at, kinds = 0, set()
    while at < size:
        file.seek(at)
        head = file.read(16)
        length = int.from_bytes(head[:4], "big")
        length = int.from_bytes(head[8:], "big") if length == 1 else length
        if length < 8:
            return False
        at += length
        kinds.add(head[4:8])
    return at == size and b"moov" in kinds
