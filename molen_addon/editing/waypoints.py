"""A target's waypoints: when each is reached, and the list of them to edit."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, islice
from typing import Any, NamedTuple

from ..geometry.arrays import Array, vector
from ..model.design import Design
from ..model.errors import InputError
from ..model.io.waypoint_files import Waypoints, read_path
from ..model.units import ratio_of, scaled, units_of
from ..solver.motions.targets.waypoints import Route


class Arrival(NamedTuple):
    """A waypoint's position, and the time at which the target first reaches it."""

    at: Array
    time: float  # when it is first reached


def stops_of(design: Design, name: str) -> list[Arrival]:
    """List the arrivals of a joint's target; empty unless it follows waypoints."""
    route = design.targets[name]
    if isinstance(route, Route):
        with suppress(InputError):  # its file may have gone since it was solved
            points = route.waypoints(design.units)
            times = accumulate(point.seconds for point in points)
            return [Arrival(vector(p.at), float(t)) for p, t in zip(points, times, strict=True)]
    return []


def arrivals(
    stops: Sequence[Arrival], loops: bool, start: float, end: float, most: int
) -> Iterator[tuple[int, float]]:
    """Yield (index, time) for at most `most` waypoints that are reached between two times."""
    lap = stops[-1].time
    laps = range(math.floor(max(start, 0) / lap) - 1, math.ceil(end / lap)) if loops else range(1)
    every = ((index, n * lap + stop.time) for n in laps for index, stop in enumerate(stops))
    return islice((each for each in every if max(start, 0) <= each[1] <= end), most)


def points_of(document: dict[str, Any], name: str) -> list[dict[str, Any]]:
    """Return a target's list of waypoints, to be changed in place.

    If they come from a path file, they are first copied into the document.
    """
    table = document.get("targets", {}).get(name)
    if not isinstance(table, dict) or table.get("motion") != "waypoints":
        raise InputError(f"{name!r} has no target that follows waypoints")
    units = units_of(document) or "mm"
    own = units_of(table, units) or units
    if "file" in table:
        table["points"] = read_path(table["file"], own)
        del table["file"]
    if table.pop("units", None):
        where, ratio = ("targets", "points"), ratio_of(own, units)
        table["points"] = scaled(Waypoints(), table.get("points", []), ratio, where, False)
    points: list[dict[str, Any]] = table.setdefault("points", [])
    return points
