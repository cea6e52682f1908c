"""Path files: the waypoints of a target, as JSON or CSV."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from ..export.atomic import replacing
from ..model.errors import naming
from ..model.io.waypoint_files import read_path, write_path


def load_path(file: str | os.PathLike[str]) -> list[dict[str, Any]]:
    """The waypoints in a file, each as {"at": [x, y], "seconds": s}."""
    with naming(os.fspath(file)):
        return read_path(file)


def save_path(file: str | os.PathLike[str], points: Iterable[Mapping[str, Any]]) -> None:
    """Write such waypoints as .json or .csv."""
    with naming(os.fspath(file)):
        text = write_path(file, points)
    with replacing(file) as scratch:
        scratch.write_bytes(text.encode())
