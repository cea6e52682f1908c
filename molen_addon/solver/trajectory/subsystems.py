"""Splits a plan into subsystems: groups of loops that continuation can follow separately.

A subsystem that one driver moves is followed with that driver's move as the parameter. Such a
branch serves any law for any duration, and is smooth even where the law rests or turns back. Only
what several drivers move together is followed in time, with the loops that lead to it.

With the parameter s(t) and the unknowns x(s), speeds are x' ds/dt by the chain rule.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ..autodiff.expr import Expr, mask_of
from ..continuation.branch import Branch, BranchCycle
from ..continuation.branch_builder import FARTHEST_STRIDES, MOST_WORK, BranchBuilder
from ..continuation.periods import Periodicity, common_multiple
from ..continuation.stops import Stop, first_stop, last_inside
from ..motions.drivers.base import Jet
from .base import Trajectory

Periodicities = Mapping[Expr | None, Periodicity]

_LEAPING_REACH = 8  # times the usual


class Subsystem(ABC):
    """A group of loops and limits, with the branch on which its unknowns lie."""

    branch: Branch
    leader: int | None = None  # the driver whose move is the branch's parameter
    worth_following = 0.0  # a lap this long is followed however many steps it takes

    def __init__(self, trajectory: Trajectory, branch_builder: BranchBuilder) -> None:
        self.trajectory, self.branch_builder, self.plan = (
            trajectory,
            branch_builder,
            branch_builder.plan,
        )

    @abstractmethod
    def parameter(self, times: Array) -> Jet:
        """Return the branch's parameter at these times, with its rate and acceleration."""

    @abstractmethod
    def follow(self, duration: float) -> tuple[float, Stop] | None:
        """Extend the branch to this time. If it stops sooner, return when and why."""

    @abstractmethod
    def _repeat(self, own: Sequence[Periodicity]) -> tuple[Fraction, Array] | None:
        """Return the subsystem's period and each unknown's whole turns in it.

        `own` holds the periodicities of its inputs. None means that it never repeats.
        """

    def jets(self, times: Array) -> Array:
        """Return the unknowns, their speeds and their accelerations, also at change points."""
        at, rate, acceleration = self.parameter(times)
        x, slope, bend = self.branch.jets(at, np.where(np.less(rate, 0), -1.0, 1.0))
        return np.array([x, slope * rate, slope * acceleration + bend * rate**2])

    def slopes(self, times: Array, driver: int) -> Array:
        """Return the unknowns' derivatives by one driver's move, also at change points."""
        at, rate, _ = self.parameter(times)
        if driver != self.leader:
            return self.branch.slopes(at, driver)
        slopes: Array = self.branch.jets(at, np.where(np.less(rate, 0), -1.0, 1.0))[1]
        return slopes

    def periodicities(self, known: Periodicities) -> dict[Expr | None, Periodicity] | None:
        """Return the periodicities of its unknowns, or None unless it repeats for ever."""
        inputs = zip(self.plan.inputs, self.branch_builder.gains, strict=True)
        repeat = self._repeat([known[u] for u, gain in inputs if gain])
        if repeat is None or self.follow(float(repeat[0])) is not None:
            return None
        period = repeat[0]
        found: dict[Expr | None, Periodicity] = {}
        for unknown, turns in zip(self.plan.unknowns, repeat[1].tolist(), strict=True):
            moves = period and self.trajectory.plan.needs(unknown.mask) & self.trajectory.moving
            periodicity = (period, int(turns) / period) if moves else (Fraction(0), Fraction(0))
            found[unknown] = Periodicity(*periodicity, angle=True)
        return found

    def _cycle(self, way: int) -> tuple[Fraction, BranchCycle] | None:
        """Follow the branch until it closes on itself, and return its length and its cycle.

        The length is in the unit of `branch.lap`. None means that it stops or does not close.
        """
        branch, limits = self.branch, self.branch_builder.limits
        far = FARTHEST_STRIDES * branch.path.stride(branch.start_knot.at)
        if branch.lap is None:
            return None
        if branch.lap.length > (far := max(far, self.worth_following)):
            # A continuation that can leap may get round a longer lap with no more work.
            if not branch.continuations[1].can_leap or branch.lap.length > _LEAPING_REACH * far:
                return None
            far = branch.lap.length * (1 + 1e-9)
            follow = branch.continuations[1]
            while follow.work < MOST_WORK and not (
                follow.stuck or branch.cycle or follow.passed(far)
            ):
                branch.extend(far, 16)
            if branch.cycle is None:
                return None
        start = float(self.parameter(np.zeros(1))[0][0])
        if first_stop(branch, start, start + way * far, limits) or not limits.repeat(branch):
            return None
        assert branch.cycle is not None
        return branch.cycle.laps * branch.lap.exact, branch.cycle


class SingleInput(Subsystem):
    """A subsystem that only the driver `leader` moves; with no leader, one that stands still."""

    def __init__(
        self, trajectory: Trajectory, branch_builder: BranchBuilder, leader: int | None
    ) -> None:
        super().__init__(trajectory, branch_builder)
        self.leader = leader
        still = np.zeros(len(self.plan.inputs))
        self.branch = (
            branch_builder.straight(still) if leader is None else branch_builder.along(leader)
        )
        trajectory.move_to_start(self.branch, float(self.parameter(np.zeros(1))[0][0]))

    def parameter(self, times: Array) -> Jet:
        if self.leader is None:
            return np.zeros(len(times)), 0.0, 0.0
        return self.trajectory.drive(self.leader, times)

    def follow(self, duration: float) -> tuple[float, Stop] | None:
        moves, limits = self.parameter(self._turning_times(duration))[0], self.branch_builder.limits
        if stop := first_stop(self.branch, moves[0], moves[0], limits):
            return 0.0, stop
        ends = [
            (self._time_of(stop.at, way, duration), stop)
            for way, far in ((1, moves.max()), (-1, moves.min()))
            if far != moves[0] and (stop := first_stop(self.branch, moves[0], far, limits))
        ]
        return min(ends, key=lambda end: end[0], default=None)

    def _turning_times(self, duration: float) -> Array:
        """From 0 to `duration`, with the times at which the leader is farthest either way."""
        turning = np.zeros(0)
        if self.leader is not None:
            turning = self.trajectory.laws[self.leader].turning_times(duration)
        return np.concatenate([[0.0], turning[(turning > 0) & (turning < duration)], [duration]])

    def _time_of(self, move: float, way: int, duration: float) -> float:
        """When the leader first goes beyond `move`, which it does within the duration."""

        def beyond(at: Array) -> NDArray[np.bool_]:
            return way * (self.parameter(at)[0] - move) > 0

        # A law that creeps on from lap to lap lists only its last laps, so find the lap first.
        before, law = 0.0, None if self.leader is None else self.trajectory.laws[self.leader]
        lap = float(law.period or 0) if law and law.drift else 0.0
        while lap and duration - before > max(lap, 1e-14 * duration):
            middle = (before + duration) / 2
            passed = beyond(self._turning_times(middle)).any()
            before, duration = (before, middle) if passed else (middle, duration)
        times = self._turning_times(duration)
        first = max(1, int(np.argmax(beyond(times))))
        return last_inside(beyond, times[first - 1], times[first])

    def _repeat(self, own: Sequence[Periodicity]) -> tuple[Fraction, Array] | None:
        period = common_multiple(periodicity.period for periodicity in own)
        drift = own[0].drift if own else Fraction(0)
        if not drift:
            return period, np.zeros(len(self.plan.unknowns))
        way = 1 if drift > 0 else -1
        if (found := self._cycle(way)) is None:
            return None
        once = found[0] / abs(drift)
        period = common_multiple([once, period])
        return period, way * int(period / once) * found[1].turns


class MultiInput(Subsystem):
    """A subsystem that several drivers move together. Its branch's parameter is time."""

    worth_following = 61.0  # seconds

    def __init__(self, trajectory: Trajectory, branch_builder: BranchBuilder) -> None:
        super().__init__(trajectory, branch_builder)
        laws = [
            law for law, gain in zip(trajectory.laws, branch_builder.gains, strict=True) if gain
        ]
        approach, start = None, trajectory.drives(np.zeros(1))[0, :, 0]
        if self.plan.unknowns and (start * branch_builder.gains).any():
            approach = branch_builder.straight(start)
            trajectory.move_to_start(approach, 1.0)
        self.branch = branch_builder.timed(
            trajectory.drives,
            lambda time: min(law.stride_at(time) for law in laws),
            approach,
            branch_builder.lap(trajectory.driver_periodicities, 1.0),
            min(law.stride for law in laws),
        )

    def parameter(self, times: Array) -> Jet:
        return times, 1.0, 0.0

    def follow(self, duration: float) -> tuple[float, Stop] | None:
        stop = first_stop(self.branch, 0.0, duration, self.branch_builder.limits)
        return None if stop is None else (stop.at, stop)

    def _repeat(self, own: Sequence[Periodicity]) -> tuple[Fraction, Array] | None:
        if not any(periodicity.period or periodicity.drift for periodicity in own):
            return Fraction(0), np.zeros(len(self.plan.unknowns))
        found = self._cycle(1)
        return None if found is None else (found[0], found[1].turns)


def split_into_subsystems(trajectory: Trajectory) -> list[Subsystem]:
    """Return the subsystems in the order of solving; none if there are no loops or limits."""
    model, plan, whole = trajectory.model, trajectory.plan, trajectory.branch_builder
    followed = np.flatnonzero(whole.gains).tolist()

    def single_input(branch_builder: BranchBuilder, index: int | None) -> list[Subsystem]:
        return [
            SingleInput(
                trajectory, part, index if index is not None and part.gains[index] else None
            )
            for part in branch_builder.by_speed
        ]

    if len(followed) < 2:
        worth = plan.equations or whole.limits.moves
        return single_input(whole, followed[0] if followed else None) if worth else []

    inputs = mask_of(*plan.inputs)
    limits = {
        name: mask_of(*model.system.reduce([move])) for name, move in whole.limits.moves.items()
    }

    masks = [*(each.mask for each in plan.equations), *limits.values()]
    shared = 0  # the unknowns that several drivers move, and those that these depend on
    for mask in map(plan.needs, masks):
        shared |= mask & ~inputs if (mask & inputs).bit_count() > 1 else 0
    # Whatever depends on a shared unknown is shared too, so each unknown is in one subsystem.
    while more := [m for m in map(plan.needs, masks) if m & shared and m & ~inputs & ~shared]:
        shared |= more[0] & ~inputs

    def drivers_of(mask: int) -> int:
        return inputs if plan.needs(mask) & shared else plan.needs(mask) & inputs

    def branch_builder_for(chosen: Callable[[int], bool]) -> BranchBuilder | None:
        """Return a builder for the equations and limits whose mask of drivers is `chosen`."""
        equations = [each for each in plan.equations if chosen(drivers_of(each.mask))]
        names = [name for name, mask in limits.items() if chosen(drivers_of(mask))]
        used = mask_of(*(row for each in equations for row in each.rows))
        for name in names:
            used |= limits[name]
        if not equations and not names:
            return None
        return BranchBuilder(model, plan.part(used, [], equations), names)

    subsystems: list[Subsystem] = []
    for index in followed:
        if branch_builder := branch_builder_for({0, plan.inputs[index].mask}.__contains__):
            subsystems += single_input(branch_builder, index)
    if branch_builder := branch_builder_for(lambda drivers: drivers.bit_count() > 1):
        subsystems.append(MultiInput(trajectory, branch_builder))
    return subsystems
