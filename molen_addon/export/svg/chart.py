"""An SVG chart of columns against time, with a panel for each unit over one time axis."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.arrays import Array
from ...model.errors import InputError
from ..ticks import room_for, tick_labels, ticks_over
from .markup import document, element, number, numbers, shortened, text, text_width
from .palette import HUES, QUIET, RULE
from .paths import polyline_data, simplified

_WIDTH, _LEFT, _RIGHT = 800, 88, 772
_DASHES = (None, "6 3", "2 3")


def chart_svg(
    title: str, time: ArrayLike, columns: Mapping[str, ArrayLike], units: Mapping[str, str]
) -> str:
    """An SVG chart of `columns` against `time`, in seconds. `units` has each column's unit."""
    times = np.asarray(time, dtype=np.float64)
    if not columns or not times.size:
        raise InputError("plot: there is nothing to draw; give a column with at least one sample")
    panels: dict[str, dict[str, Array]] = {}
    for name, column in columns.items():
        panels.setdefault(units.get(name, ""), {})[name] = np.asarray(column, dtype=np.float64)

    start, end = float(times[0]), float(times[-1])
    end = end if end > start else start + 1
    seconds = [tick for tick in ticks_over(start, end, 9) if start <= tick <= end + 1e-9 * end]
    stations = _scaled(np.array(seconds), start, end, _LEFT, _RIGHT)
    across = _scaled(times, start, end, _LEFT, _RIGHT)

    parts = [text(shortened(title, 18, _WIDTH - 40), 20, 32, font_size=17, font_weight="600")]
    height = {1: 320, 2: 200}.get(len(panels), 150)
    bottom = 36.0 if title else 0.0
    for unit, series in panels.items():
        legend, top = _legend(list(series), bottom + 28)
        bottom = top + height
        parts += [legend, _panel(unit, series, across, stations, top, bottom)]
    for words, x in zip(tick_labels(seconds), stations, strict=True):
        parts.append(text(words, x, bottom + 18, text_anchor="middle", fill=QUIET))
    parts.append(text("time [s]", (_LEFT + _RIGHT) / 2, bottom + 38, text_anchor="middle"))
    return document(title or "Chart", _WIDTH, bottom + 54, parts)


def _panel(
    unit: str,
    series: Mapping[str, Array],
    across: Array,
    stations: Array,
    top: float,
    bottom: float,
) -> str:
    finite = np.concatenate([values[np.isfinite(values)] for values in series.values()])
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    ticks = ticks_over(*room_for(low, high), round((bottom - top) / 36))
    levels = _scaled(np.array(ticks), ticks[0], ticks[-1], bottom, top)

    grid = "".join(f"M{_LEFT} {number(y)}H{_RIGHT}" for y in levels)
    grid += "".join(f"M{numbers([x, top])}V{number(bottom)}" for x in stations)
    axes = f"M{_LEFT} {number(top)}V{number(bottom)}H{_RIGHT}"
    parts = [
        element("path", d=grid, stroke=RULE),
        element("path", d=axes, stroke=QUIET, fill="none"),
    ]
    labels = tick_labels(ticks)
    size = min(12, 12 * (_LEFT - 30) / max(text_width(words, 12) for words in labels))
    for words, y in zip(labels, levels, strict=True):
        parts.append(text(words, _LEFT - 7, y + 4, text_anchor="end", fill=QUIET, font_size=size))
    turn = f"translate(18 {number((top + bottom) / 2)})rotate(-90)"
    parts.append(text(unit, 0, 0, transform=turn, text_anchor="middle"))
    for index, (name, values) in enumerate(series.items()):
        down = _scaled(values, ticks[0], ticks[-1], bottom, top)
        parts.append(element("path", data_name=name, d=_line(across, down), **_pen(index)))
    return "\n".join(parts)


def _legend(names: list[str], y: float) -> tuple[str, float]:
    """Return a legend of the names in rows from `y` down, and the Y at which the panel begins."""
    parts, x = [], float(_LEFT)
    for index, name in enumerate(names):
        words = shortened(name, 12, _RIGHT - _LEFT - 26)
        width = 26 + text_width(words, 12)
        if x + width > _RIGHT and x > _LEFT:
            x, y = _LEFT, y + 18
        parts.append(element("path", d=f"M{numbers([x, y - 4])}h19", **_pen(index)))
        parts.append(text(words, x + 26, y))
        x += width + 16
    return "".join(parts), y + 12


def _pen(index: int) -> dict[str, str | None]:
    return {
        "fill": "none",
        "stroke": HUES[index % len(HUES)],
        "stroke_width": "1.6",
        "stroke_linecap": "round",
        "stroke_dasharray": _DASHES[index // len(HUES) % len(_DASHES)],
    }


def _line(across: Array, down: Array) -> str:
    """Return path data through the first, lowest, highest and last sample of each pixel column.

    Those four draw the same line as all the samples would. A NaN sample leaves a gap.
    """
    known = np.flatnonzero(np.isfinite(down))
    strokes = []
    for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if known.size else []:
        x, y = across[run], down[run]
        edges = np.concatenate([[0], np.flatnonzero(np.diff(np.floor(x))) + 1, [len(x)]])
        kept = np.unique(
            [
                (first, first + y[first:after].argmin(), first + y[first:after].argmax(), after - 1)
                for first, after in pairwise(edges)
            ]
        )
        points = simplified(x[kept] + 1j * y[kept], 0.08)
        strokes.append(polyline_data(points) + ("h0" if len(points) == 1 else ""))
    return "".join(strokes)


def _scaled(values: Array, low: float, high: float, first: float, last: float) -> Array:
    return first + (values - low) / (high - low) * (last - first)
