"""Base class of trajectories: the joint coordinates as functions of time."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import Literal

import numpy as np

from ...geometry.arrays import Array
from ...model.errors import MechanismError, TimedText
from ..autodiff.collector import collector_paused
from ..autodiff.expr import Expr, Value, Variable, mask_of
from ..continuation.branch import Branch
from ..continuation.branch_builder import BranchBuilder
from ..continuation.periods import Periodicity, common_multiple, own_return_time, return_time
from ..continuation.stops import Stop, first_stop
from ..motions.drivers.base import DriverContext, Jet, Law
from ..motions.drivers.free_swing import swing_freely
from ..motions.time_function import TimeFunction
from ..planning.compiled_model import CompiledModel

Sampling = Callable[[Array], Array]  # n times -> (values, n)

_MOST_SAMPLERS = 4096


@dataclass(frozen=True)
class Extent:
    """The length of a motion in seconds, and how it ends.

    `ending` is "complete" if nothing new happens after `duration`, and "stop" if it jams or passes
    a limit by then. If it is "open", no end was found, and `duration` is a chosen span.
    """

    duration: Fraction
    ending: Literal["complete", "stop", "open"]


class Trajectory(ABC):
    """The motion of a compiled model. Call `follow(duration)`, then evaluate with `sampler`.

    `laws` holds each driver's value as a function of time. The drivers are the first of the plan's
    inputs; any later inputs are free, for inverse kinematics to decide.
    """

    moving: int  # the mask of the inputs that ever change
    unsteady: int  # and of those whose rate does
    curves: Sequence[TimeFunction] = ()  # those of the targets
    known_extent: Extent | None = None  # kept here by `extent.extent_of`

    def __init__(self, model: CompiledModel) -> None:
        self.model, self.plan = model, model.plan
        self.branch_builder = BranchBuilder(model, self.plan)
        self.names = model.driven
        self._quantities = [model.quantities[name] for name in self.names]
        self.laws = [self._law(index) for index in range(len(self.names))]
        swing_freely(model, self.laws, self.drive)
        laws = list(zip(self.plan.inputs, self.laws, self._quantities, strict=False))
        self.moving = mask_of(*(u for u, law, _ in laws if law.period != 0 or law.drift))
        self.unsteady = mask_of(*(u for u, law, _ in laws if law.period != 0))
        self.driver_periodicities: dict[Expr | None, Periodicity] = {}
        for u, law, quantity in laws:
            if law.period is not None:
                angle = quantity.kind == "angle"
                drift = law.drift / (360 if angle else 1)
                self.driver_periodicities[u] = Periodicity(law.period, drift, angle)
        self._samplers: dict[tuple[Value, ...], Sampling] = {}
        # For each targeted joint: the traced x, y and z of its target, and further columns.
        self.targets: Mapping[str, Sequence[Value]] = {}
        self.ik_columns: Mapping[str, Mapping[str, Value]] = {}

    @abstractmethod
    def follow(self, duration: float) -> MechanismError | None:
        """Prepare for samples up to this time. The error says what ends the motion before then."""

    @abstractmethod
    def _sampler(self, values: Sequence[Value]) -> Sampling: ...

    @abstractmethod
    def _find_periodicities(self) -> dict[Expr | None, Periodicity] | None: ...

    @abstractmethod
    def knot_count(self) -> int:
        """Return the number of knots stored so far: a measure of how much happens."""

    def knot_index(self, times: Array) -> Array:
        """Return the fractional knot index of each branch at each time, as (branches, n)."""
        return np.zeros((0, len(times)))

    def work(self) -> float:
        """Return the cost of following the trajectory so far, in continuation steps."""
        return 3 * self.knot_count()  # a step of inverse kinematics iterates

    @property
    def time_functions(self) -> list[TimeFunction]:
        """The drivers' laws, then the targets' curves."""
        return [*self.laws, *self.curves]

    def warnings(self, duration: float) -> list[str]:
        own = (warning for each in self.time_functions for warning in each.warnings(duration))
        return [*self.model.assembly.warnings, *own]

    def sampler(self, values: Sequence[Value]) -> Sampling:
        """Return a function that evaluates `values` at n times, as an array (values, n).

        The values must have been through `System.reduce`, and the times covered by `follow`.
        """
        key = tuple(values)
        if key not in self._samplers:
            if len(self._samplers) >= _MOST_SAMPLERS:
                self._samplers.clear()
            with collector_paused():
                self._samplers[key] = self._sampler(values)
        return self._samplers[key]

    def _law(self, index: int) -> Law:
        name, quantity, assembly = self.names[index], self._quantities[index], self.model.assembly
        motion = assembly.design.drivers[name]
        x0 = quantity.zero if motion.start is None else motion.start
        reach = partial(self.reach, index, x0)
        law: Law = motion.law(DriverContext(name, x0, quantity.kind == "travel", self.model, reach))
        return law

    def reach(self, index: int, x0: float) -> tuple[tuple[float, bool], tuple[float, bool]]:
        """Return a driver's range about `x0`: for each end, its value and whether it is a jam."""
        quantity = self._quantities[index]
        stops = self.branch_builder.reach(index, quantity.move_to(x0))
        low, high = (
            (endless, False) if stop is None else (quantity.shown(stop.at), stop.jam)
            for stop, endless in zip(stops, (-math.inf, math.inf), strict=True)
        )
        return low, high

    def meets_change_point(self) -> bool:
        """Whether any driver, moved alone through its range, takes a loop through one."""
        builder = self.branch_builder
        for index in np.flatnonzero(builder.gains[: len(self.laws)]).tolist():
            builder.reach(index, 0.0)
            if builder.along(index).table.bridged.any():
                return True
        return False

    def drive(self, index: int, times: Array) -> Jet:
        """Return one driver's move, speed and acceleration, in the solver's units."""
        quantity = self._quantities[index]
        value, rate, acceleration = self.laws[index].sample(times)
        factor = 1 / quantity.gain
        if quantity.zero:
            value -= quantity.zero
        value *= factor
        return value, rate * factor, acceleration * factor

    def drives(self, times: Array) -> Array:
        """Return every driver's move, speed and acceleration, as an array (3, drivers, n)."""
        jets = np.empty((3, len(self.laws), len(times)))
        for index in range(len(self.laws)):
            jets[0, index], jets[1, index], jets[2, index] = self.drive(index, times)
        return jets

    def move_to_start(self, branch: Branch, to: float) -> None:
        """Follow `branch` from the assembled pose to the parameter `to`, where the run starts.

        Raises if it jams on the way. Limits apply only from there on.
        """
        if to != 0 and (stop := first_stop(branch, branch.start_knot.at, to, None)):
            moves = branch.path.inputs(np.array([stop.at]))[0, :, 0]
            raise self._error("it cannot be moved to where it starts", moves, stop)

    def _stopped(self, time: float, stop: Stop) -> MechanismError:
        decimals = max(4, 6 - math.floor(math.log10(time))) if time > 1e-9 else 4
        moves = self.drives(np.array([time]))[0, :, 0]
        error = self._error(TimedText("at ", time, spec=f".{decimals}f"), moves, stop)
        error.time = time
        return error

    def _error(self, when: str, moves: Array, stop: Stop) -> MechanismError:
        states = zip(self.names, moves, self.branch_builder.gains, strict=False)
        drivers = {name: self.model.position_text(name, at) for name, at, gain in states if gain}
        where = f", with {', '.join(drivers.values())}" if drivers else ""
        alone = len(drivers) == 1 and stop.at
        advice = '; `motion = "rock"` keeps a driver within its range' if alone else ""
        message = TimedText(when, f"{where}, {stop.reason}{advice}")
        return MechanismError(message, (*stop.parts, *drivers))

    @cached_property
    def periodicities(self) -> dict[Expr | None, Periodicity] | None:
        """The periodicity of every input and unknown, or None unless the motion repeats."""
        return (
            self._find_periodicities() if len(self.driver_periodicities) == len(self.laws) else None
        )

    def period_of(self, coordinates: Iterable[Variable]) -> Fraction | None:
        """Return the period of these coordinates: 0 if they never move, None if there is none."""
        if self.periodicities is None:
            return None
        return return_time(self.model.system, coordinates, self.periodicities)

    @cached_property
    def period(self) -> Fraction | None:
        """The least time after which every coordinate repeats, or None."""
        period = self.period_of(self.model.tree.coordinates)
        return period if period and period < 1e300 else None

    @cached_property
    def least_period(self) -> Fraction | None:
        """The least time after which every part is back in its pose.

        That may be half the period: a whole turn on a ball only changes its quaternion's sign.
        """
        tree, period = self.model.tree, self.period
        if period is None or all(each.kind != "quaternion" for each in tree.coordinates.values()):
            return period
        entries: list[Value] = []
        for frame in tree.frames.values():
            entries += [entry for row in frame.attitude.matrix for entry in row]
            entries += [entry * (1 / tree.body_graph.size) for entry in frame.position]
        times = float(period) * np.array([0.1, 0.23, 0.37, 0.6, 0.73, 0.87])
        early, late = np.split(self.sampler(self.model.system.reduce(entries))(times), 2, axis=1)
        return period / 2 if np.abs(late - early).max() < 1e-7 else period

    def loop_period(self) -> float | None:
        """Return the period of the loops alone, which slow gears beside them do not lengthen."""
        periodicities = self.periodicities or {}
        periods = (
            periodicities[unknown].period
            for unknown in self.plan.unknowns
            if unknown in periodicities
        )
        return float(common_multiple(periods)) or None

    def drivers_period(self) -> Fraction | None:
        """Return the common period of the drivers alone, which is known without solving."""
        inputs = self.plan.inputs[: len(self.laws)]
        return own_return_time(self.driver_periodicities.get(u) for u in inputs)

    def still_parts(self) -> list[str]:
        """The links that no input can move."""
        model, inputs = self.model, mask_of(*self.plan.inputs)
        return [name for name in model.assembly.design.links if not model.needs(name) & inputs]
