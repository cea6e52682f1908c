"""Bounding cylinders of placed wheels, and a spatial hash that finds those near a new one."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from ....geometry.arrays import Array, basis, norm, parallel, vector
from ....geometry.belt_path import Rim, crossed_wraps, overlapping, taut
from ....geometry.belts import spans_of
from ....geometry.chain_drives.base import Cogwheel
from ....geometry.gears.form import Form
from ....geometry.solids import circle
from ....model.parts.wheels import Belt

_MOST_DISCS = 100  # that stand for one span of a belt


@dataclass(frozen=True, eq=False)
class BoundingCylinder:
    """A cylinder round a wheel, from `low` to `high` along its axis.

    A rack's is swept to both sides by the vector `arm`.
    """

    name: str
    center: Array
    axis: Array
    radius: float
    low: float
    high: float
    arm: Array = field(default_factory=lambda: np.zeros(3))

    @property
    def reach(self) -> float:
        return self.radius + norm(self.arm) + max(-self.low, self.high)

    def _distance(self, point: Array) -> float:
        """Return a point's distance from the axis, or from the strip that the axis sweeps."""
        apart = point - self.center
        apart -= (apart @ self.axis) * self.axis
        if square := self.arm @ self.arm:
            apart -= min(max(apart @ self.arm / square, -1), 1) * self.arm
        return math.sqrt(apart @ apart)

    def overlaps(self, other: BoundingCylinder) -> bool:
        """Return whether two cylinders with parallel axes overlap, as seen along them."""
        distance = min(self._distance(other.center), other._distance(self.center))
        return distance < self.radius + other.radius

    def blocked_by(self, other: BoundingCylinder) -> tuple[float, float] | None:
        """Return the range of heights along this axis at which another cylinder is in the way.

        Heights count from this centre. Return None if the other is never in the way.
        """
        if sense := parallel(self.axis, other.axis):
            if not self.overlaps(other):
                return None
            heights = (other.center - self.center) @ self.axis + sense * vector(
                [other.low, other.high]
            )
            return float(heights.min()), float(heights.max())
        rim = circle(other.radius, segments=48).points @ basis(other.axis)[:, :2].T
        levels = np.linspace(other.low, other.high, 7)[:, None, None] * other.axis
        points = np.concatenate([rim * share + levels for share in (1, 0.66, 0.33)]).reshape(-1, 3)
        points += other.center - self.center
        heights = points @ self.axis
        near = (points**2).sum(axis=1) - heights**2 < (1.1 * self.radius + norm(self.arm)) ** 2
        return (float(heights[near].min()), float(heights[near].max())) if near.any() else None


def rim_of(form: Form, center: complex, outside: bool) -> Rim:
    """Return a pulley's circle for the belt path. Its radius is negative if it is `outside`."""
    radius = form.pitch_radius
    pace = form.pace if isinstance(form, Cogwheel) else radius
    return Rim(center, -radius if outside else radius, pace, form.radius)


def span_cylinders(
    name: str, belt: Belt, forms: Mapping[str, Form], centers: Mapping[str, Array], axis: Array
) -> Iterator[BoundingCylinder]:
    """Yield rows of discs that cover a belt's free spans. They bear the pulley's `name`."""
    frame, form = basis(axis)[:, :2], forms[name]
    places = {each: complex(*(centers[each] - centers[name]) @ frame) for each in belt.around}
    rims = [rim_of(forms[each], at, each in belt.outside) for each, at in places.items()]
    if overlapping(rims) or (belt.crossed and len(rims) != 2):
        return  # the belt will be refused
    radii = [rim.radius for rim in rims]
    wraps = crossed_wraps(list(places.values()), radii) if belt.crossed else taut(rims)
    for start, end in spans_of(wraps) if wraps else ():
        radius = max(form.radius - form.core, abs(end - start) / _MOST_DISCS)
        for at in np.linspace(start, end, 2 + int(abs(end - start) / radius)).tolist():
            yield BoundingCylinder(
                name, centers[name] + frame @ [at.real, at.imag], axis, radius, *form.span
            )


class _Grid:
    """Cylinders sorted into square cells, as seen along one direction."""

    def __init__(self, direction: Array, cell: float) -> None:
        self.direction, self.cell = direction, cell
        self.plane = basis(direction)[:, :2]
        self.cells: dict[tuple[int, int], list[tuple[complex, float, BoundingCylinder]]] = {}
        self.count = 0

    def locate(self, cylinder: BoundingCylinder) -> tuple[tuple[int, int], complex]:
        x, y = (cylinder.center @ self.plane).tolist()
        return (math.floor(x / self.cell), math.floor(y / self.cell)), complex(x, y)


class SpatialHash:
    """Finds neighbours among bounding cylinders. To add one, append it to `cylinders`."""

    def __init__(self, reach: float) -> None:
        """No cylinder that is added or asked about may extend beyond `reach` from its centre."""
        self.cylinders: list[BoundingCylinder] = []
        self._cell = 2 * reach
        self._grids: list[_Grid] = []

    def near(self, cylinder: BoundingCylinder) -> Iterator[BoundingCylinder]:
        """Yield every cylinder that overlaps this one as seen along its axis, and maybe more."""
        grid = next((each for each in self._grids if parallel(each.direction, cylinder.axis)), None)
        if grid is None:
            self._grids.append(grid := _Grid(cylinder.axis, self._cell))
        for added in self.cylinders[grid.count :]:
            cell, place = grid.locate(added)
            grid.cells.setdefault(cell, []).append((place, added.reach, added))
        grid.count = len(self.cylinders)
        ((x, y), own), reach = grid.locate(cylinder), cylinder.reach
        for cell in product((x - 1, x, x + 1), (y - 1, y, y + 1)):
            for place, other_reach, other in grid.cells.get(cell, ()):
                if abs(place - own) < reach + other_reach:
                    yield other
