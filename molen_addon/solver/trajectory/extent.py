"""How long a motion lasts: until it has done all that it will ever do.

That is to the end of every transient, such as keys played once or a swing that dies down, and then
for one period of whatever goes on. A jam or a limit ends it sooner, or later if something drifts.
"""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from ..autodiff.expr import Expr, mask_of
from ..continuation.branch_builder import FARTHEST_STRIDES, MOST_WORK
from ..continuation.periods import Periodicity, common_multiple, own_return_time, return_time
from ..continuation.predictor_corrector import STRIDE
from ..motions.time_function import rounded_up
from .base import Extent, Trajectory
from .time_grid import fastest_pace

USUAL_SPAN = Fraction(10)  # seconds: of what stands still, and at least of what has no end
_MOST_STRIDES = 1e10  # in a period. Beyond, a double cannot tell the phase of the fastest part.
_MOST_LAPS = 720  # periods of the inputs within which the pose may first repeat
_UNKNOWN_STRIDES = 100  # followed at least, for a law whose end is not known


def transient_end(trajectory: Trajectory) -> Fraction:
    """Return the time by which every driver and target has come to rest or begun to repeat."""
    states = (function.steady_state for function in trajectory.time_functions)
    return max((state.start for state in states if state), default=Fraction(0))


def usable_period(trajectory: Trajectory) -> Fraction | None:
    """The least period, unless it is so long that times within it lose their precision."""
    period = trajectory.least_period
    return period if period and (period <= 60 or _is_precise(trajectory, period)) else None


def _is_precise(trajectory: Trajectory, time: Fraction) -> bool:
    return time < 1e100 and float(time) * fastest_pace(trajectory, float(time)) <= _MOST_STRIDES


def extent_of(trajectory: Trajectory) -> Extent:
    """Return how long the whole motion lasts. The first call may follow all of it."""
    if trajectory.known_extent is None:
        trajectory.known_extent = _find_extent(trajectory)
    return trajectory.known_extent


def _find_extent(trajectory: Trajectory) -> Extent:
    if period := usable_period(trajectory):
        return Extent(period, "complete")
    start, periodicities = transient_end(trajectory), _final_periodicities(trajectory)
    if start and trajectory.follow(float(start)):
        return Extent(start, "stop")
    lap = _common_period(trajectory, periodicities)
    if lap == 0:
        duration = start or USUAL_SPAN
        return Extent(duration, "stop" if trajectory.follow(float(duration)) else "complete")

    least = max(USUAL_SPAN, start)
    if trajectory.follow(float(least)):
        return Extent(least, "stop")
    search, periodic = _StopSearch(trajectory, least), lap is not None
    for _ in range(2):
        if (
            lap is None
            or not _is_precise(trajectory, start + lap)
            or not search.reaches(start + lap)
        ):
            break
        if (laps := _laps_to_return(trajectory, start, start + lap)) == 1:
            return Extent(start + lap, "complete")
        lap = None if laps is None else laps * lap
    span = max(least, rounded_up(float(start) + _slowest_cycle(trajectory, periodicities) + 1e-9))
    search.reaches(span)
    if not (periodic and trajectory.targets):  # inverse kinematics steers clear of limits by itself
        search.reaches(start + Fraction(_drift_horizon(trajectory, periodicities)))
    if search.stopped:
        return Extent(search.time, "stop")
    return Extent(span if span <= search.time else least, "open")


class _StopSearch:
    """Follows a trajectory ever farther, until a jam, a limit or the end of its work budget."""

    def __init__(self, trajectory: Trajectory, followed: Fraction) -> None:
        self._trajectory, self.time, self.stopped = trajectory, followed, False
        self._before = min(trajectory.work(), MOST_WORK)

    def reaches(self, end: Fraction) -> bool:
        trajectory = self._trajectory
        while self.time < end and not self.stopped:
            room = (self._before + MOST_WORK) / max(trajectory.work(), 1)
            if room < 1.1:
                return False
            self.time = min(end, rounded_up(float(self.time) * min(room, 4.0)))
            self.stopped = trajectory.follow(float(self.time)) is not None
        return not self.stopped


def _final_periodicities(trajectory: Trajectory) -> dict[Expr | None, Periodicity]:
    """Return the periodicity that each driver has in its steady state, if it has one."""
    periodicities: dict[Expr | None, Periodicity] = {}
    for u, name, law in zip(
        trajectory.plan.inputs, trajectory.names, trajectory.laws, strict=False
    ):
        if (state := law.steady_state) is not None:
            angle = trajectory.model.quantities[name].kind == "angle"
            periodicities[u] = Periodicity(state.period, law.drift / (360 if angle else 1), angle)
    return periodicities


def _common_period(
    trajectory: Trajectory, periodicities: dict[Expr | None, Periodicity]
) -> Fraction | None:
    """Return the common period of the inputs' steady states and of the parts geared to drivers.

    It is 0 if they all rest, and None if they never repeat.
    """
    system, drivers = trajectory.model.system, trajectory.plan.inputs[: len(trajectory.laws)]
    others = ~mask_of(*drivers)
    geared = [x for x in system.tree.coordinates if not mask_of(*system.reduce([x])) & others]
    states = [function.steady_state for function in trajectory.time_functions]
    periods = [
        own_return_time(periodicities.get(u) for u in drivers),
        return_time(system, geared, periodicities),
        *(None if state is None else state.period for state in states),
    ]
    return None if None in periods else common_multiple(filter(None, periods))


def _laps_to_return(trajectory: Trajectory, start: Fraction, end: Fraction) -> int | None:
    """Return how often the motion from `start` to `end` must repeat to bring every part back.

    None means never, or too many times.
    """
    model, tree = trajectory.model, trajectory.model.tree
    limited = [each for each in model.quantities.values() if each.limits is not None]
    values = [*tree.coordinates, *(each.limited for each in limited)]
    ends = trajectory.sampler(model.system.reduce(values))(np.array([float(start), float(end)]))
    moves = np.diff(ends)[:, 0].tolist()
    for quantity, move in zip(limited, moves[len(tree.coordinates) :], strict=True):
        # A part that drifts toward a limit never comes back: count the laps until it gets there.
        way = float(np.ptp(quantity.limits or ())) / quantity.gain
        if abs(move) > 1e-4 * (model.assembly.size if quantity.kind == "travel" else 1.0):
            return None if trajectory.targets else math.ceil(way / abs(move)) + 2
    laps = 1
    for (variable, coordinate), move in zip(tree.coordinates.items(), moves, strict=False):
        turns = move / tree.scale(variable) / math.tau
        whole = round(turns) if coordinate.kind == "angle" else 0
        if abs(turns - whole) > 1e-5:  # more than is left of a transient
            share = Fraction(turns).limit_denominator(_MOST_LAPS)
            if coordinate.kind != "angle":
                return 2 if laps == 1 else laps  # a change point may have led to the other branch
            laps = math.lcm(laps, share.denominator if abs(turns - share) < 1e-9 else 2)
    return laps if laps <= _MOST_LAPS else None


def _drift_rates(
    trajectory: Trajectory, periodicities: dict[Expr | None, Periodicity]
) -> dict[str, float]:
    """The mean speed of each quantity that is geared to the drivers, in radians or lengths."""
    rates = {}
    for name, quantity in trajectory.model.quantities.items():
        form = trajectory.model.system.form(quantity.limited) or {}
        terms = [(float(k), periodicities[u]) for u, k in form.items() if u in periodicities]
        rate = sum(k * float(each.drift) * (math.tau if each.angle else 1) for k, each in terms)
        if abs(rate) > 1e-30:
            rates[name] = abs(rate)
    return rates


def _slowest_cycle(trajectory: Trajectory, periodicities: dict[Expr | None, Periodicity]) -> float:
    """Seconds in which every driver, target and geared wheel has been round once."""
    quantities, cycles = trajectory.model.quantities, [0.0]
    for name, rate in _drift_rates(trajectory, periodicities).items():
        cycles += [math.tau / rate] if quantities[name].kind == "angle" else []
    for function in trajectory.time_functions:
        state = function.steady_state
        cycles.append(float(state.period) if state else _UNKNOWN_STRIDES * function.stride_at(0.0))
    return max(cycle for cycle in cycles if cycle < 1e9)


def _drift_horizon(trajectory: Trajectory, periodicities: dict[Expr | None, Periodicity]) -> float:
    """Return the seconds of drift after which no jam or limit is looked for any more."""
    model, times = trajectory.model, [0.0]
    for name, rate in _drift_rates(trajectory, periodicities).items():
        quantity = model.quantities[name]
        if quantity.limits is not None:
            way = 2 * max(abs(limit - quantity.zero) for limit in quantity.limits) / quantity.gain
            times.append(way / rate)
        if trajectory.plan.equations or trajectory.targets:
            scale = model.assembly.size if quantity.kind == "travel" else 1.0
            times.append(FARTHEST_STRIDES * STRIDE * scale / rate)
    horizon = max(times)
    return min(horizon, _MOST_STRIDES / (fastest_pace(trajectory, horizon) or 1.0))
