"""From point to point in straight lines."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate

import numpy as np

from ....model.design import METRES
from ....model.errors import InputError, input_error
from ....model.io.waypoint_files import Waypoint, Waypoints, read_waypoints
from ....model.keys import key
from ....model.units import ratio_of
from ....model.values import SMALLEST, Choice, Flag, Text
from ..drivers.timetable import Timetable
from .base import Target, TargetContext
from .curve import Legs


@dataclass(frozen=True)
class Route(Target, motion="waypoints"):
    """A target with `motion = "waypoints"`."""

    summary = "From point to point in straight lines"

    points: tuple[Waypoint, ...] | None = key(Waypoints(), "Each { at, seconds }, in order.")
    file: str | None = key(
        Text(), "A .csv or .json file that holds the points.", excludes=("points",)
    )
    units: str | None = key(
        Choice(tuple(METRES)), "The unit of the points' numbers. Default: the mechanism's."
    )
    ease: bool = key(Flag(), "It comes smoothly to rest at each point.", False)
    loop: bool = key(Flag(), "It starts at the last point, and goes round for ever.", False)

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if self.points is None and self.file is None:
            yield "", "give `points`, or a `file` that holds them"

    def waypoints(self, units: str | None, doubts: list[str] | None = None) -> list[Waypoint]:
        """Return its own or its file's, in these units. The file's warnings go into `doubts`."""
        own = self.units or units
        points, said = (self.points, []) if self.points else read_waypoints(self.file or "", own)
        if doubts is not None:
            doubts += said
        k = float(ratio_of(self.units, units)) if self.units and units else 1
        return [replace(p, at=(k * p.at[0], k * p.at[1], k * p.at[2])) for p in points]

    def path(self, setting: TargetContext) -> Legs:
        name = setting.name
        try:
            points = self.waypoints(setting.units, setting.doubts)
        except InputError as error:
            where = f"targets.{name}.file"
            lines = str(error).split("\n")
            raise input_error((where, f"{self.file}: {line}") for line in lines) from None
        ends = np.array([point.at for point in points])
        begins = np.vstack([ends[-1] if self.loop else setting.start, ends[:-1]])
        # A leg of no time is a jump, and no more than the gap between its neighbours.
        timed = [index for index, point in enumerate(points) if point.seconds >= SMALLEST]
        *starts, total = accumulate((points[i].seconds for i in timed), initial=Fraction(0))
        if self.loop and not total:
            raise InputError(f"targets.{name}.loop: give a leg some `seconds` to loop in", [name])

        seconds = np.array([float(points[index].seconds) for index in timed])
        moves = (ends - begins)[timed].T
        # Eased, it has gone s - sin(2 pi s) / (2 pi) of the way after the share s of the time.
        # That cycloid starts and ends with neither speed nor acceleration.
        terms = np.array(
            [begins[timed].T, moves / seconds, 0 * moves, self.ease * moves / -np.pi / 2]
        )
        frequencies = self.ease * 2 * np.pi / seconds
        if self.loop:
            return Legs(Timetable(starts, total), terms, frequencies)
        rest = np.zeros((4, 3))
        rest[0] = ends[-1]
        return Legs(
            Timetable([*starts, total]), np.dstack([terms, rest]), np.append(frequencies, 0)
        )
