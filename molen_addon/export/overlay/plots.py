"""The viewport's plot card: curves stacked above one another over one time axis."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...analysis.trails import PlotCurve
from ...geometry.arrays import Array, vector
from ..ticks import room_for, tick_labels, ticks_over
from . import shapes
from .shapes import INK, QUIET, RULE, Box, Label, Line, Shape, faded, figure, shortened, with_unit

# In pixels, at a UI scale of 1.
_WIDTH, _LEAST_WIDTH = 330, 220
_ROW, _LEAST_ROW = 72, 44
_HEAD, _FOOT, _CAPTION = 22, 24, 23
_PAD, _DIGIT = 12, 6.2
_COLORS = {"Velocity": shapes.VELOCITY, "Acceleration": shapes.ACCELERATION}


def card_box(free: Box, rows: int, scale: float, size: float = 1.0) -> Box | None:
    """Return the card's box, at the lower left of the `free` area; None if it is too small."""
    width = min(_WIDTH * size * scale, free.width)
    ends = (_HEAD + _FOOT) * scale
    height = min(ends + rows * max(_ROW * size, _LEAST_ROW) * scale, free.height)
    if free.width < _LEAST_WIDTH * scale or height < ends + rows * _LEAST_ROW * scale:
        return None
    width = max(width, _LEAST_WIDTH * scale)
    return Box(free.left, free.bottom, free.left + width, free.bottom + height)


@dataclass(frozen=True, eq=False)
class Pane:
    """One curve's part of the card, from the value `low` at its bottom to `high` at its top."""

    curve: PlotCurve
    box: Box
    low: float
    high: float

    @property
    def color(self) -> shapes.Color:
        other = shapes.TARGET if self.curve.title.startswith("IK") else shapes.PLACE
        return _COLORS.get(self.curve.title, other)

    def y(self, values: Array | float) -> Array:
        return vector(
            self.box.bottom + (values - self.low) / (self.high - self.low) * self.box.height
        )


class Plot:
    """A plot card. `backdrop` holds the static shapes, and `cursor` gives those that move."""

    def __init__(
        self,
        title: str,
        curves: Sequence[PlotCurve],
        start: float,
        end: float,
        box: Box,
        scale: float,
    ) -> None:
        self.box, self.start, self.end, self._scale = box, start, end, scale
        row = (box.height - (_HEAD + _FOOT) * scale) / len(curves)
        scales = [_scale_of(curve, row / scale - _CAPTION) for curve in curves]
        longest = max(len(words) for _, _, ticks in scales for words in ticks.values())
        self._left = box.left + (_PAD + 5 + _DIGIT * max(longest, 4)) * scale
        self._right = box.right - (_PAD + 4) * scale
        self.panes = []
        for index, (curve, (low, high, _)) in enumerate(zip(curves, scales, strict=True)):
            top = box.top - _HEAD * scale - index * row
            inside = Box(self._left, top - row, self._right, top - _CAPTION * scale)
            self.panes.append(Pane(curve, inside, low, high))

        self._letters = int(box.width / scale / 6.5) - 20  # beside a reading
        heading = shortened(title, self._letters)
        self.backdrop = shapes.card(box, scale)
        self._say(heading, box.left + _PAD * scale, box.top - 16 * scale, 12, INK)
        self._time_axis()
        for pane, (_, _, ticks) in zip(self.panes, scales, strict=True):
            self._pane(pane, ticks)

    def x(self, times: Array | float) -> Array:
        share = (times - self.start) / (self.end - self.start)
        return vector(self._left + share * (self._right - self._left))

    def cursor(self, time: float, values: Sequence[float]) -> list[Shape]:
        """Return the time cursor and readings, given the curves' values at that time."""
        scale, x = self._scale, float(self.x(time))
        clock = f"{time:.{max(2, 2 - math.floor(math.log10(self.end - self.start)))}f} s"
        found: list[Shape] = [
            Label(clock, self._right, self.box.top - 16 * scale, 12 * scale, INK, "right")
        ]
        for pane, value in zip(self.panes, values, strict=True):
            box = pane.box
            found.append(Line(vector([[x, box.bottom], [x, box.top]]), faded(INK, 0.7), scale))
            if math.isfinite(value):
                y = min(max(float(pane.y(value)), box.bottom), box.top)
                found += shapes.disc((x, y), 3 * scale, pane.color)
                noise = max(1e-9 * max(abs(pane.low), abs(pane.high)), pane.curve.noise)
                words = with_unit(figure(value if abs(value) > noise else 0), pane.curve.unit)
                found.append(
                    Label(words, box.right, box.top + 10 * scale, 11 * scale, INK, "right")
                )
        return found

    def sampling(self) -> Label:
        """Return the label that replaces the cursor while newer curves are computed."""
        y = self.box.top - 16 * self._scale
        return Label("Sampling…", self._right, y, 11 * self._scale, QUIET, "right")

    def _say(self, words: str, x: float, y: float, size: float, *style: Any) -> None:
        self.backdrop.append(Label(words, x, y, size * self._scale, *style))

    def _time_axis(self) -> None:
        scale, slack = self._scale, 1e-9 * (self.end - self.start)
        digits = len(f"{self.end:.0f}") + 4
        most = max(3, int((self._right - self._left) / scale / (_DIGIT * digits + 16)))
        ticks = ticks_over(self.start, self.end, most)
        for tick, words in zip(ticks, tick_labels(ticks), strict=True):
            if self.start - slack <= tick <= self.end + slack:
                x = float(self.x(tick))
                self._say(f"{words} s", x, self.box.bottom + 13 * scale, 10, QUIET, "center")
                for pane in self.panes:
                    ends = vector([[x, pane.box.bottom], [x, pane.box.top]])
                    self.backdrop.append(Line(ends, RULE, 1))

    def _pane(self, pane: Pane, ticks: dict[float, str]) -> None:
        box, curve, scale = pane.box, pane.curve, self._scale
        caption = f"{shortened(curve.title, self._letters - 6)} ({curve.unit})"
        self._say(caption, box.left, box.top + 10 * scale, 11, pane.color)
        for tick, words in ticks.items():
            y = float(pane.y(tick))
            rule = RULE if tick else faded(INK, 0.25)
            self.backdrop.append(Line(vector([[box.left, y], [box.right, y]]), rule, 1))
            self._say(words, box.left - 5 * scale, y, 10, QUIET, "right")
        points = np.column_stack([self.x(curve.times), pane.y(curve.values)])
        self.backdrop.append(Line(points, pane.color, 1.6 * scale))


def _scale_of(curve: PlotCurve, height: float) -> tuple[float, float, dict[float, str]]:
    """The values at a pane's bottom and top, and its labelled ticks."""
    low, high = (float(f(curve.values)) if len(curve.values) else 0.0 for f in (np.min, np.max))
    if max(abs(low), abs(high)) <= curve.noise:
        low, high = 0.0, 0.0
    low, high = room_for(low, high)
    if curve.title.startswith("IK"):
        low = 0.0
    for most in range(max(2, int(height / 13)), 0, -1):
        ticks = ticks_over(low, high, most)
        if height / (len(ticks) - 1) >= 13:
            break
    return ticks[0], ticks[-1], dict(zip(ticks, tick_labels(ticks), strict=True))


def waiting(box: Box, scale: float, earlier: Plot | None) -> list[Shape]:
    """Return the card to show while its curves are computed: the earlier plot, if any."""
    if earlier is not None:
        return [*earlier.backdrop, earlier.sampling()]
    x, y = (box.left + box.right) / 2, (box.bottom + box.top) / 2
    return [*shapes.card(box, scale), Label("Sampling…", x, y, 11 * scale, QUIET, "center")]
