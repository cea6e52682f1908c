"""Writes a sweep's table of designs as CSV, NPZ or JSON. A failed design has only its reason."""

from __future__ import annotations

import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.errors import InputError
from .atomic import replacing
from .cells import csv_encoding, csv_line

ERROR = "error"  # the column of reasons
Table = Mapping[str, NDArray[Any]]
_BLOCK = 4096  # rows that are made into text at once


def table_suffix(path: str | os.PathLike[str]) -> str:
    """Return a path's suffix in lower case. Raises InputError unless it is a table format."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".npz", ".json"):
        raise InputError(f"cannot write {path}: its name must end in one of .csv, .npz, .json")
    return suffix


def write_table(table: Table, units: Mapping[str, str], path: str | os.PathLike[str]) -> None:
    suffix = table_suffix(path)
    if suffix == ".csv" and (whole := [name for name in table if table[name].ndim > 1]):
        raise InputError(
            f"cannot write {path}: {whole[0]!r} has many samples for each design; use .npz or .json"
        )
    with replacing(path) as scratch:
        if suffix == ".csv":
            _write_csv(table, units, scratch)
        else:
            (_write_npz if suffix == ".npz" else _write_json)(table, scratch)


def _cells(values: NDArray[Any]) -> list[Any]:
    """Return a column as Python values, with None for each row that holds a NaN."""
    if values.dtype.kind != "f":
        return list(values.tolist())
    cells: list[Any] = (values + 0.0).tolist()
    for row in np.flatnonzero(np.isnan(values).any(axis=tuple(range(1, values.ndim)))):
        cells[row] = None
    return cells


def _write_csv(table: Table, units: Mapping[str, str], path: Path) -> None:
    header = [f"{name} [{units[name]}]" if units[name] else name for name in table]
    encoding = csv_encoding([*header, *table[ERROR]])
    with path.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
        file.write(csv_line(header))
        for start in range(0, len(table[ERROR]), _BLOCK):
            block = (_cells(values[start : start + _BLOCK]) for values in table.values())
            file.writelines(map(csv_line, zip(*block, strict=True)))


def _write_npz(table: Table, path: Path) -> None:
    """Write the reasons as text, not pickles; compressed, as NumPy pads each to the longest."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, values in table.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED if name == ERROR else zipfile.ZIP_STORED
            with archive.open(entry, "w", force_zip64=True) as member:
                np.save(member, values.astype(str) if name == ERROR else values)


def _write_json(table: Table, path: Path) -> None:
    """One object, with a list under each name."""
    with path.open("w", encoding="utf-8", newline="") as file:
        for index, (name, values) in enumerate(table.items()):
            cells = json.dumps(_cells(values), separators=(",", ":"), allow_nan=False)
            file.write(f"{',' if index else '{'}\n{json.dumps(name)}: {cells}")
        file.write("\n}\n")
