"""Keyed drivers that wait at a dead point or a limit, until their keys come back within reach.

A waiting driver's spline is replaced by one that is flat wherever the keys are beyond the stop.
Where one driver alone can meet a stop, its range is known beforehand. Where several can, the range
of each depends on the others, so the run is followed from stop to stop.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...model.errors import MechanismError, TimedText
from ..continuation.stops import first_stop, last_inside
from ..motions.drivers.base import Law
from ..motions.drivers.keys import Keys, Spline
from .base import Trajectory

_MARGIN = 1e-7  # radians or sizes short of a stop: at a dead point itself, speeds are undefined
_EASE = 1e-3  # seconds either side of an arrival or a departure, which keep the speed continuous
_MOST_STOPS = 100  # that are followed one by one
_MOST_NAMED = 4  # waits, in a warning


class Wait(NamedTuple):
    """A span of time, whose end may be infinite, and the angle or travel that is held in it."""

    start: float
    end: float
    value: float


Waits = Mapping[int, Sequence[Wait]]  # by the driver's index, each in order of time


def _value_at(law: Law, time: float) -> float:
    return float(law.sample(np.array([time]))[0][0])


def _waits_beyond(law: Law, last: float, value: float, way: int) -> list[Wait]:
    """The spans in which a law is above (`way` 1) or below (-1) a value. It rests after `last`."""

    def is_beyond(wanted: bool, times: Array) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = (way * (law.sample(times)[0] - value) > 0) == wanted
        return found

    times = np.unique([0.0, *law.turning_times(last), last])
    beyond = is_beyond(True, times)
    crossings = [0.0] * bool(beyond[0]) + [
        last_inside(partial(is_beyond, not beyond[k]), times[k], times[k + 1])
        for k in np.flatnonzero(np.diff(beyond))
    ]
    spans = zip(crossings[::2], [*crossings[1::2], math.inf], strict=False)
    return [Wait(float(start), float(end), value) for start, end in spans if end - start > 1e-9]


class WaitingSpline(Spline):
    """The spline of a table of keys, but flat during each wait."""

    def __init__(self, name: str, unit: str, keys: Keys, law: Law, waits: Sequence[Wait]) -> None:
        self._name, self._unit, self._waits = name, unit, waits
        times = np.array([float(time) for time in keys.times])
        speeds = np.zeros(len(times)) + (keys.speeds or law.sample(times)[1])
        rows = np.column_stack([times, [float(value) for value in keys.values], speeds])
        edges = np.unique([0.0, *(time for wait in waits for time in wait[:2])])
        for start, end, value in waits:
            arrival, departure = (_corner(law, time, value, edges) for time in (start, end))
            added = [arrival[0], (arrival[1][0], value, 0.0)] if arrival else [(0.0, value, 0.0)]
            added += [(departure[0][0], value, 0.0), departure[1]] if departure else []
            first, last = added[0][0], added[-1][0] if departure else math.inf
            kept = (rows[:, 0] < first - 1e-9) | (rows[:, 0] > last + 1e-9)
            rows = np.vstack([rows[kept], added])
        if len(rows) == 1:
            rows = np.vstack([rows, rows + np.array([1, 0, 0])])
        rows = rows[np.argsort(rows[:, 0])]
        exact = [[Fraction(number) for number in column] for column in rows.T[:2].tolist()]
        super().__init__(exact[0], exact[1], False, rows[:, 2].tolist())

    def warnings(self, duration: float) -> list[str]:
        waits = [wait for wait in self._waits if wait.start <= duration]
        pieces: list[str | float] = []
        for start, end, value in waits[:_MOST_NAMED]:
            pieces += [
                ", and" * bool(pieces),
                f" at {round(value, 4) + 0.0:.5g} {self._unit} from ",
            ]
            pieces += [start, " on"] if math.isinf(end) else [start, " to ", end]
        more = f", and {len(waits) - _MOST_NAMED} more times" * (len(waits) > _MOST_NAMED)
        lead = f"the keys of {self._name!r} go past a dead point or a limit, so it waits"
        return [TimedText(lead, *pieces, more, spec=".4g")] if waits else []


def _corner(law: Law, time: float, held: float, edges: Array) -> list[tuple[float, float, float]]:
    """The law's time, value and speed just before and after it meets a held value."""
    if not 0 < time < math.inf:
        return []
    half = min(_EASE, float(np.abs(edges[edges != time] - time).min()) / 4)
    times = time + np.array([-half, half])
    values, speeds, _ = law.sample(times)
    most = 1.5 * np.abs(values - held) / half  # a cubic with such an end does not overshoot
    return list(zip(times, values, np.clip(speeds, -most, most), strict=True))


def _merged(waits: Waits, added: Waits) -> Waits:
    """Merge two sets of waits. An added wait replaces any old one that it overlaps."""

    def is_clear(wait: Wait, others: Sequence[Wait]) -> bool:
        return all(wait.end < each.start or each.end < wait.start for each in others)

    return {
        **waits,
        **{
            index: sorted([*(w for w in waits.get(index, ()) if is_clear(w, new)), *new])
            for index, new in added.items()
        },
    }


class _Search:
    """Finds the waits that let a mechanism run to its last key. `make` makes a new trajectory."""

    def __init__(self, make: Callable[[], Trajectory], keyed: Mapping[int, Keys]) -> None:
        self._make, self._keyed, self.free = make, keyed, make()
        self._last = max(float(keys.times[-1]) for keys in keyed.values())
        model = self.free.model
        self._quantities = {index: model.quantities[model.driven[index]] for index in keyed}

    def trajectory(self, waits: Waits) -> Trajectory:
        trajectory = self._make()
        for index, own in waits.items():
            name, law = trajectory.names[index], trajectory.laws[index]
            if own:
                unit = trajectory.model.unit_of(name)
                trajectory.laws[index] = WaitingSpline(name, unit, self._keyed[index], law, own)
        return trajectory

    def stop_of(self, trajectory: Trajectory) -> tuple[float, tuple[str, ...]]:
        """Return when it stops (infinity if it reaches the last key), and the parts at fault."""
        try:
            error = trajectory.follow(self._last)
        except MechanismError as raised:
            error = raised
        return (math.inf, ()) if error is None else (error.time or 0.0, error.parts)

    def _beyond(self, index: int, stop: float, way: int) -> list[Wait]:
        quantity = self._quantities[index]
        scale = self.free.model.assembly.size if quantity.kind == "travel" else quantity.gain
        return _waits_beyond(self.free.laws[index], self._last, stop - way * _MARGIN * scale, way)

    def out_of_range(self, index: int, starts_well: bool) -> list[Wait]:
        """Return a driver's waits, with the other drivers held in the assembled pose."""
        quantity = self._quantities[index]
        inside = float(np.clip(quantity.zero, *(quantity.limits or (-math.inf, math.inf))))
        origin = _value_at(self.free.laws[index], 0.0) if starts_well else inside
        (low, _), (high, _) = self.free.reach(index, origin)
        return sorted([*self._beyond(index, low, -1), *self._beyond(index, high, 1)])

    def past_own_limits(self) -> Waits:
        """The waits at the limits on the drivers' own angles and travels."""
        limited = {i: q.limits for i, q in self._quantities.items() if q.past_mate is None}
        return {
            index: sorted([*self._beyond(index, ends[0], -1), *self._beyond(index, ends[1], 1)])
            for index, ends in limited.items()
            if ends
        }

    def at_start(self) -> Waits:
        """Return the waits of drivers that start out of reach: each alone, or else all together."""
        found = {index: self.out_of_range(index, False) for index in self._keyed}
        waits = {index: [w for w in own if not w.start] for index, own in found.items()}
        if self.stop_of(self.trajectory(waits))[0]:
            return waits
        branch_builder, moves = self.free.branch_builder, self.free.drives(np.zeros(1))[0, :, 0]
        branch = branch_builder.straight(np.pad(moves, (0, len(branch_builder.gains) - len(moves))))
        stop = first_stop(branch, branch.start_knot.at, 1.0, branch_builder.limits)
        for index, quantity in self._quantities.items():
            if stop and moves[index] and branch_builder.gains[index]:
                value, way = quantity.shown(stop.at * moves[index]), int(np.sign(moves[index]))
                waits[index] = [w for w in self._beyond(index, value, way) if not w.start]
        return waits

    def remedies(self, waits: Waits, time: float, early: float) -> Iterator[Waits]:
        """Yield the waits to try: for each driver moving at `time`, a halt `early` before it."""
        laws = self.trajectory(waits).laws
        for index in self._keyed:
            way = int(np.sign(np.ravel(laws[index].sample(np.array([time]))[1])[0]))
            value = _value_at(laws[index], max(time - early, 0.0))
            for new in self._beyond(index, value, way) if way else ():
                if new.start <= time + _EASE and time < new.end:
                    yield _merged(waits, {index: [new]})

    def from_stop_to_stop(self) -> Waits:
        """Find the waits greedily: at each stop, hold the driver that lets the run go farthest."""
        waits = self.past_own_limits()
        time, parts = self.stop_of(self.trajectory(waits))
        if not time:
            waits = _merged(waits, self.at_start())
            time, parts = self.stop_of(self.trajectory(waits))
        earlier = -math.inf
        for _ in range(_MOST_STOPS):
            if math.isinf(time):
                return waits
            # If the same stop is met again, two push into it, and one must leave the other room.
            early, earlier = 4 * _EASE * (time < earlier + 10 * _EASE), time
            remedies = self.remedies(waits, time, early)
            tried = [(self.stop_of(self.trajectory(each)), each) for each in remedies]
            if not tried:
                break
            ranks = [(round(when, 6), at_fault != parts) for (when, at_fault), _ in tried]
            (time, parts), waits = tried[ranks.index(max(ranks))]
        # Another driver jams it, and the last waits were of no use.
        return {i: [w for w in own if w.start < time - 10 * _EASE] for i, own in waits.items()}


def waiting_trajectory(make: Callable[[], Trajectory], drivers: Sequence[object]) -> Trajectory:
    """Return a trajectory from `make`, in which keyed drivers with `wait` set hold at stops."""
    keyed = {i: each for i, each in enumerate(drivers) if isinstance(each, Keys) and each.wait}
    if not keyed:
        return make()
    search = _Search(make, keyed)
    time, _ = search.stop_of(search.free)
    followed = np.flatnonzero(search.free.branch_builder.gains).tolist()
    if math.isinf(time) or keyed.keys().isdisjoint(followed):
        return search.free
    if len(followed) == 1:
        return search.trajectory({followed[0]: search.out_of_range(followed[0], time > 0)})
    return search.trajectory(search.from_stop_to_stop())
