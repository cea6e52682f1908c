"""Prepares one flat part for a sheet: aligned with its edges, offset for the kerf, labelled."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...embodiment.fabrication.kit import Item
from ...geometry.distance import point_to_polygon
from ...geometry.lettering import ADVANCE, strokes
from ...geometry.offset import offset
from ...geometry.outlines import Points, convex_hull, signed_area

ROUNDING = 0.001  # mm: how far the path round a corner may lie from its arc
HEIGHTS = (5.0, 4.0, 3.0, 2.4, 1.8, 1.4)  # mm, of letters
CELLS = 500  # along a part, in the search for room for its name
# In modules: what may stay uncut in a tooth gap. A mate's tips pass farther from the root's corner.
UNCUT = 0.05


@dataclass(frozen=True, eq=False)
class Blank:
    """A part's tool paths, within a box from 0 to `size`."""

    outlines: list[Points]
    holes: list[Points]
    marks: list[Points]
    size: complex

    def moved(self, turn: complex, shift: complex) -> Blank:
        outlines, holes, marks = (
            [path * turn + shift for path in paths]
            for paths in (self.outlines, self.holes, self.marks)
        )
        return Blank(outlines, holes, marks, self.size)


def bounds(paths: Sequence[Points]) -> tuple[complex, complex]:
    """Return the lower left and upper right corners of the paths' bounding box."""
    points = np.concatenate(paths)
    x, y = points.real, points.imag
    return complex(x.min(), y.min()), complex(x.max(), y.max())


def blank_of(item: Item, label: str, kerf: float) -> tuple[Blank, list[str]]:
    """Return an item's blank, and warnings about what the cutter cannot reach."""
    along = item.along or _lengthwise(item.loops)
    loops, marks = ([path / along for path in paths] for paths in (item.loops, item.marks))
    outlines, holes, warnings = list[Points](), list[Points](), []
    teeth = max(loops, key=len) if item.module else None
    for loop in loops:
        paths = offset(loop, kerf / 2, ROUNDING)
        (outlines if signed_area(loop) > 0 else holes).extend(paths)
        if not paths:
            warnings.append(
                f"{item.name!r} has a hole too narrow for a kerf of {kerf:g} mm; "
                "it is marked, to be drilled"
            )
            (low, high), middle = bounds([loop]), loop.mean()
            marks += [middle + way * (high - low).real * np.array([-0.4, 0.4]) for way in (1, 1j)]
        elif kerf and (left := _uncut(loop, paths, kerf / 2)) > (
            # Any round cutter leaves 0.21 of its width in a square corner.
            UNCUT * item.module if loop is teeth else 0.25 * kerf + 2 * ROUNDING
        ):
            where = "tooth gaps" if loop is teeth else "inner corners"
            warnings.append(
                f"a kerf of {kerf:g} mm is too wide for the {where} of {item.name!r}, "
                f"and leaves up to {left:.2g} mm uncut; use a finer cutter"
            )
    if label:
        marks += _lettered(label, loops, marks, kerf)
    low, high = bounds([*outlines, *marks])
    return Blank(outlines, holes, marks, high - low).moved(1, -low), warnings


def _lengthwise(loops: Sequence[Points]) -> complex:
    """Return the direction of the long side of a near-minimal bounding rectangle."""
    hull = np.array(convex_hull(np.concatenate([p for p in loops if signed_area(p) > 0])))
    sides = np.roll(hull, -1) - hull
    sides = sides[np.argsort(-np.abs(sides))[:24]]
    seen = hull / (sides / np.abs(sides))[:, None]
    wide, high = np.ptp(seen.real, axis=1), np.ptp(seen.imag, axis=1)
    best = (wide * high).argmin()
    return complex(sides[best] / abs(sides[best]) * (1 if wide[best] >= high[best] else 1j))


def _uncut(loop: Points, paths: Sequence[Points], radius: float) -> float:
    """Return the most that the cutter leaves uncut, at an even sample of the loop's corners."""
    # Steps of the golden ratio cannot alias with the teeth.
    some = loop[np.unique((np.arange(500) * 0.618034 % 1 * len(loop)).astype(int))]
    return float(np.min([point_to_polygon(some, path) for path in paths], axis=0).max()) - radius


def _filled(loops: Sequence[Points], shape: tuple[int, int]) -> NDArray[np.bool_]:
    """Rasterize the loops: return which integer points, by (row, column), lie in the material."""
    flips = np.zeros((shape[0], shape[1] + 1), dtype=np.intp)
    start, end = np.concatenate(loops), np.concatenate([np.roll(loop, -1) for loop in loops])
    for row in range(shape[0]):
        over = (start.imag > row) != (end.imag > row)
        a, b = start[over], end[over]
        across = a.real + (b - a).real * (row - a.imag) / (b - a).imag
        np.add.at(flips[row], np.ceil(across).astype(int).clip(0, shape[1]), 1)
    filled: NDArray[np.bool_] = flips.cumsum(axis=1)[:, :-1] % 2 == 1
    return filled


def _lettered(
    text: str, loops: Sequence[Points], marks: Sequence[Points], kerf: float
) -> list[Points]:
    """Return a label's strokes, as large as fits clear of the marks; else on the waste below."""
    low, high = bounds(loops)
    cell, width = max((high - low).real, (high - low).imag) / CELLS, ADVANCE * len(text) - 0.28
    shape = int((high - low).imag / cell) + 2, int((high - low).real / cell) + 2
    free = _filled([(loop - low) / cell for loop in loops], shape)
    for mark in marks:
        points = (np.linspace(mark[0], mark[-1], CELLS) - low) / cell
        ups, overs = points.imag.clip(0, shape[0] - 1), points.real.clip(0, shape[1] - 1)
        free[ups.astype(int), overs.astype(int)] = False
    taken = np.pad((~free).cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    larger = [size for size in (40.0, 20.0, 10.0) if size < CELLS * cell / 40]
    for height in (*larger, *HEIGHTS):
        rows, columns = (math.ceil((side + 0.6) * height / cell) + 2 for side in (1, width))
        if rows > shape[0] or columns > shape[1]:
            continue
        band = taken[rows:] - taken[:-rows]
        y, x = np.nonzero(band[:, columns:] == band[:, :-columns])
        if len(x):
            middles = low + cell * (x + (columns - 1) / 2 + 1j * (y + (rows - 1) / 2))
            middle = middles[np.abs(middles - (low + high) / 2).argmin()]
            return [middle + height * (path - complex(width, 1) / 2) for path in strokes(text)]
    return [low - 1j * (kerf + 3) + 2 * path for path in strokes(text)]
