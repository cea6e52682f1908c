"""Turns the items of a kit into the contents of its cut files and parts list."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...embodiment.fabrication.kit import Item
from ...geometry.lettering import spelled
from ...geometry.outlines import loop_of
from ...geometry.piece import Slab, Solid
from ...geometry.solids import extrude, merge, transformed
from ..cells import csv_encoding, csv_line
from .blanks import blank_of, bounds
from .formats import to_dxf, to_stl, to_svg
from .sheets import arranged

WEB = 3.0  # mm of stock left between two cuts, and at a sheet's edge


class CutJob:
    """Lays out a kit, and holds each file's bytes in `files` without writing any.

    The first sheet goes to `path`. Later sheets, and parts that are not flat, get files beside it.
    """

    def __init__(
        self, items: Sequence[Item], path: Path, kerf: float, stock: float, sheet: complex | None
    ) -> None:
        self.items, self.path, self.sheet, self.stock = items, path, sheet, stock
        self.files: dict[Path, bytes] = {}
        self.warnings: list[str] = []
        self._homes: dict[Item, list[str]] = defaultdict(list)
        if path.suffix.lower() == ".stl":
            self._print([item for item in items if item.loops or item.solid])
            return
        self._cut([item for item in items if item.loops], kerf)
        for item in items:
            if item.solid:
                word = re.sub(r"[^\w.-]", "_", item.name)[:60]
                file = self._beside(word, ".stl")
                self.files[file] = to_stl(_standing(item.solid()))
                self._homes[item].append(file.name)
                self.warnings.append(f"{item.name!r} is not flat, so it is in {file.name}")

    def _beside(self, word: str, suffix: str) -> Path:
        taken = {file.name.casefold() for file in self.files}
        while (name := f"{self.path.stem}-{word}{suffix}").casefold() in taken:
            word += "_"
        return self.path.with_name(name)

    def _file(self, sheet: int) -> Path:
        return self.path.with_stem(f"{self.path.stem}-{sheet + 1}") if sheet else self.path

    def _cut(self, items: Sequence[Item], kerf: float) -> None:
        copies = []
        for item in items:
            name = spelled(item.name) or f"#{self.items.index(item) + 1}"
            label = name.removesuffix(".SPACER") if item.spacer else name
            blank, warnings = blank_of(item, label, kerf)
            self.warnings += dict.fromkeys(warnings)
            copies += [(item, blank)] * (len(item.layers) or 1)
        if not copies:
            return
        names, sizes = [item.name for item, _ in copies], [blank.size for _, blank in copies]
        places, size = arranged(names, sizes, self.sheet, WEB + kerf)
        sheets = defaultdict(list)
        for (item, blank), place in zip(copies, places, strict=True):
            sheets[place.sheet].append(blank.moved(place.turn, place.shift))
            self._homes[item].append(self._file(place.sheet).name)
        write = to_dxf if self.path.suffix.lower() == ".dxf" else to_svg
        self.files |= {self._file(sheet): write(sheets[sheet], size) for sheet in sorted(sheets)}

    def _print(self, items: Sequence[Item]) -> None:
        copies = []
        for item in items:
            slab = Slab(tuple(map(loop_of, item.loops)), 0.0, self.stock)
            solid = _standing(item.solid() if item.solid else extrude([slab]))
            low, high = bounds([solid.vertices[:, 0] + 1j * solid.vertices[:, 1]])
            copies += [(item, solid, low, high - low)] * (len(item.layers) or 1)
        names, sizes = [item.name for item, *_ in copies], [size for *_, size in copies]
        places, _ = arranged(names, sizes, self.sheet, WEB)
        beds = defaultdict(list)
        for (item, solid, low, _), place in zip(copies, places, strict=True):
            cos, sin, at = place.turn.real, place.turn.imag, place.shift - place.turn * low
            turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1.0]])
            moved = transformed(solid, turn, (at.real, at.imag, 0))
            beds[place.sheet].append(moved if len(copies) > 1 else solid)
            self._homes[item].append(self._file(place.sheet).name)
        self.files |= {self._file(bed): to_stl(merge(beds[bed])) for bed in sorted(beds)}

    def parts_list(self) -> bytes:
        lines = [csv_line(["number", "part", "make", "count", "layers", "file", "note"])]
        printing = self.path.suffix.lower() == ".stl"
        for number, item in enumerate(self.items, 1):
            make = "buy" if not self._homes[item] else "print" if printing or item.solid else "cut"
            layers, files = " ".join(map(str, item.layers)), dict.fromkeys(self._homes[item])
            count = len(item.layers) or 1
            lines += [
                csv_line([number, item.name, make, count, layers, "; ".join(files), item.note])
            ]
        return "".join(lines).encode(csv_encoding(lines), "backslashreplace")


def _standing(solid: Solid) -> Solid:
    """Return the solid moved so that its lowest point is at Z = 0."""
    return transformed(solid, np.eye(3), (0, 0, -solid.vertices[:, 2].min()))
