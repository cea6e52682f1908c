"""A smooth curve through a table of times and points: a driver's keys, along each axis."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np

from ....model.keys import REQUIRED, key
from ....model.values import Flag, ListOf, Point, Position, Rate
from ..drivers.keys import cubics, table_faults
from ..drivers.timetable import Timetable
from .base import Target, TargetContext
from .curve import Legs, ellipse


@dataclass(frozen=True)
class Keyed(Target, motion="keys"):
    """A target with `motion = "keys"`."""

    summary = "A smooth curve through a table of times and points"

    times: tuple[Fraction, ...] = key(
        ListOf(Rate("s", least=0)), "When each key is reached, rising.", REQUIRED
    )
    positions: tuple[Point, ...] = key(ListOf(Position()), "The point at each.", REQUIRED)
    velocities: tuple[Point, ...] | None = key(
        ListOf(Position()), "The velocity at each. Default: such that it never overshoots a key."
    )
    loop: bool = key(Flag(), "It repeats, from the last time. It must end where it began.", False)

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        columns = {"positions": self.positions, "velocities": self.velocities}
        yield from table_faults(self.times, columns)
        if self.loop and (self.times[0] or self.positions[0] != self.positions[-1]):
            yield "loop", "a loop's first time is 0, and its last position is its first"

    def path(self, setting: TargetContext) -> Legs:
        times, points = self.times, np.array(self.positions).T
        if len(times) == 1:
            return ellipse(points[:, 0])
        widths = np.array([float(b - a) for a, b in pairwise(times)])
        speeds = [None] * 3 if self.velocities is None else np.array(self.velocities).T
        axes = [
            cubics(widths, np.diff(x), v, self.loop) for x, v in zip(points, speeds, strict=True)
        ]
        factors = np.array([points[:, :-1], *np.stack(axes, axis=1)])
        table = Timetable(times[:-1], times[-1])
        if not self.loop:  # it rests before the first key, and after the last
            factors = np.pad(factors, ((0, 0), (0, 0), (1, 1)))
            factors[0][:, [0, -1]] = points[:, [0, -1]]
            table = Timetable([Fraction(0), *times] if times[0] else times)
            factors = factors[..., -len(table.starts) :]
        terms = np.concatenate([factors[:2], np.zeros_like(factors[:2])])
        return Legs(table, terms, np.zeros(len(table.starts)), factors[2:])
