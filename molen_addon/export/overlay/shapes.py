"""The few kinds of shape that an overlay is made of, and its colours."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.arrays import Array, vector

Color = tuple[float, float, float, float]

PAPER: Color = (0.075, 0.08, 0.095, 0.94)
SHADE: Color = (0.03, 0.03, 0.04, 0.65)  # a dark edge that sets a mark off from its background
INK: Color = (0.93, 0.94, 0.96, 1)
QUIET: Color = (0.62, 0.65, 0.7, 1)
RULE: Color = (1, 1, 1, 0.045)
PLACE: Color = (0.42, 0.7, 1, 1)
VELOCITY: Color = (0.36, 0.87, 0.6, 1)
ACCELERATION: Color = (1, 0.66, 0.26, 1)
TARGET: Color = (0.93, 0.55, 0.95, 1)
FAULT: Color = (1, 0.3, 0.28, 1)
TRAILS: tuple[Color, ...] = ((0.35, 0.85, 1, 1), (1, 0.88, 0.35, 1), (0.72, 0.64, 1, 1), INK)


class Box(NamedTuple):
    """A rectangle in pixels."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom


@dataclass(frozen=True, eq=False)
class Line:
    """A polyline, `width` pixels wide."""

    points: Array  # (n, 2); a NaN point leaves a gap
    color: Color
    width: float


@dataclass(frozen=True, eq=False)
class Dots:
    """A dot, `width` pixels wide, at each point."""

    points: Array
    color: Color
    width: float


@dataclass(frozen=True, eq=False)
class Fill:
    """A filled polygon."""

    points: Array  # a convex polygon
    color: Color


@dataclass(frozen=True, eq=False)
class Label:
    """A line of text."""

    words: str
    x: float
    y: float  # of the middle of a digit
    size: float
    color: Color
    align: Literal["left", "center", "right"] = "left"
    outlined: bool = False  # for one that has no card behind it


Shape = Line | Dots | Fill | Label


def faded(color: Color, share: float) -> Color:
    return color[0], color[1], color[2], color[3] * share


def circle(center: ArrayLike, radius: float, sides: int = 24) -> Array:
    """Return a circle's points, with the first repeated at the end."""
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    return vector(vector(center) + radius * np.column_stack([np.cos(angles), np.sin(angles)]))


def disc(center: ArrayLike, radius: float, color: Color) -> list[Shape]:
    """Return a filled circle, with an outline to smooth the fill's jagged edge."""
    rim = circle(center, radius)
    return [Fill(rim, color), Line(rim, color, 1)]


def card(box: Box, scale: float) -> list[Shape]:
    radius = min(6 * scale, box.height / 2)
    inner = Box(box.left + radius, box.bottom + radius, box.right - radius, box.top - radius)
    corners = [(2, 3), (0, 3), (0, 1), (2, 1)]
    rim = np.concatenate(
        [
            circle((inner[x], inner[y]), radius)[6 * k : 6 * k + 7]
            for k, (x, y) in enumerate(corners)
        ]
    )
    return [Fill(rim, PAPER), Line(np.vstack([rim, rim[:1]]), faded(INK, 0.14), 1)]


def projected(matrix: Array, points: ArrayLike, width: float, height: float) -> Array:
    """Project points (..., 3) to pixels by a clip-space matrix. Those behind the eye are NaN."""
    clip = vector(points) @ matrix[:, :3].T + matrix[:, 3]
    depth = np.where(clip[..., 3:] > 1e-9, clip[..., 3:], np.nan)
    return vector((clip[..., :2] / depth + 1) * [width / 2, height / 2])


def figure(value: float, digits: int = 4) -> str:
    """Format a number briefly, to about `digits` significant digits."""
    words = f"{value + 0.0:.{digits}g}"
    if 10**digits <= abs(float(words)) < 1e7:
        words = f"{value:.0f}"
    return words.replace("e-0", "e-").replace("e+0", "e").replace("e+", "e").replace("-", "\u2212")


def with_unit(words: str, unit: str) -> str:
    return f"{words}{'' if unit.startswith('°') else ' '}{unit}"


def shortened(words: str, most: int) -> str:
    return words if len(words) <= most else words[: max(most - 1, 1)] + "…"
