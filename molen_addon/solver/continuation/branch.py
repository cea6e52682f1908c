"""A solution branch, stored as knots from which the pose anywhere on it can be solved.

Quintic Hermite interpolation between the two neighbouring knots gives a guess and each dyad's
assembly mode, and `Plan.solve` converges from there. The knots come from `predictor_corrector`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...model.errors import MechanismError
from ..planning.plan import Plan
from .predictor_corrector import Continuation, Knot, Path, hermite, hermite_jets, horner
from .stencil import Stencil

_MOST_KNOTS = 1_000_000
_WINDOW = 64  # advances of the continuation for each batch that `windows` yields


@dataclass(frozen=True, eq=False)
class BranchCycle:
    """A branch's period: after `laps` laps, which are `length` of the parameter, the pose repeats.

    `turns` has the number of whole turns that each unknown makes meanwhile.
    """

    laps: int
    length: float
    turns: Array


@dataclass(frozen=True, eq=False)
class Lap:
    """A length of the path's parameter after which the inputs repeat.

    The pose may need several laps to repeat. `angles` is the matrix that takes the inputs and then
    the unknowns to the angles that must have made whole turns by then. `exact` is the length in the
    caller's own unit: turns or seconds.
    """

    length: float
    exact: Fraction
    angles: Array


@dataclass(frozen=True, eq=False)
class _Table:
    """The intervals (stretches) between neighbouring knots, in rising order of the parameter."""

    starts: Array
    widths: Array
    coefficients: Array  # (6, unknowns, stretches)
    signs: Array  # (blocks, stretches)
    bridged: NDArray[np.bool_]
    stencils: list[Stencil | None]  # of the bridges that have one


@dataclass(frozen=True, eq=False)
class Location:
    """Where some values of the parameter fall among a branch's knots."""

    table: _Table
    stretch: NDArray[np.intp]
    share: Array  # of the way along the stretch
    turns: Array  # (unknowns,): the whole turns in one cycle
    cycles: Array | None  # the whole cycles before each value, if the branch has a cycle

    @property
    def bridged(self) -> NDArray[np.bool_]:
        return self.table.bridged[self.stretch]

    def guess(self, unknown: int) -> Array:
        """Interpolate one unknown, with the whole turns that it made in earlier cycles."""
        value = horner(self.table.coefficients[:, unknown].take(self.stretch, axis=1), self.share)
        if self.cycles is not None and self.turns[unknown]:
            value += math.tau * self.turns[unknown] * self.cycles
        return value

    def signs(self, block: int | slice) -> Array:
        found: Array = self.table.signs[block].take(self.stretch, axis=-1)
        return found


class Branch:
    """One continuous solution of the loop equations along a `Path` of the inputs.

    It grows on demand in both directions from its start knot, and no farther than one cycle. Call
    `extend` to follow it to a parameter value, and then `jets` for poses up to there.
    """

    def __init__(self, plan: Plan, path: Path, start_knot: Knot, lap: Lap | None) -> None:
        self.plan, self.path, self.start_knot, self.lap = plan, path, start_knot, lap
        self.continuations = {
            direction: Continuation(plan, path, start_knot, direction) for direction in (1, -1)
        }
        self.cycle: BranchCycle | None = None
        self._cycle_start = start_knot.at
        self._laps = {1: 0, -1: 0}
        self._table: _Table | None = None
        coordinates = plan.system.tree.coordinates
        self._turning = np.array([coordinates[x].kind == "angle" for x in plan.unknowns], bool)
        for continuation in self.continuations.values():
            continuation.advance()

    def extend(self, to: float, knots: int = _MOST_KNOTS) -> float:
        """Follow the branch toward `to`, by at most `knots` advances; return the value reached."""
        continuation = self.continuation_toward(to)
        for _ in range(knots):
            if self.cycle is not None or continuation.stuck or continuation.passed(to):
                break
            if len(continuation.knots) >= _MOST_KNOTS:
                raise MechanismError(
                    f"the motion does not repeat, and needs over {_MOST_KNOTS:,} steps to follow;"
                    " shorten the duration"
                )
            continuation.advance()
            self._table = None
            self._look_for_cycle(continuation)
        return (
            to if self.cycle is not None or continuation.passed(to) else continuation.knots[-1].at
        )

    def continuation_toward(self, to: float) -> Continuation:
        return self.continuations[1 if to >= self.start_knot.at else -1]

    def _look_for_cycle(self, continuation: Continuation) -> None:
        """Set `cycle` if, after a whole number of laps, pose and velocity equal the start's."""
        while self.lap is not None and self.cycle is None:
            laps = self._laps[continuation.direction] + 1
            ends = (
                np.sort([0, continuation.direction * laps * self.lap.length]) + self.start_knot.at
            )
            if not continuation.passed(ends[-1] if continuation.direction > 0 else ends[0]):
                return
            self._laps[continuation.direction] = laps
            jets, inputs = self.jets(ends), self.path.inputs(ends)[0]
            moved = np.diff(np.concatenate([inputs, jets[0]]))[:, 0] / math.tau
            turns = np.where(self._turning, np.rint(moved[len(inputs) :]), 0.0)
            angles = self.lap.angles @ moved
            mismatches = (
                (moved[len(inputs) :] - turns) / self.plan.scales,
                np.diff(jets[1])[:, 0] / self.plan.scales * self.path.stride(self.start_knot.at),
                angles - np.rint(angles),
            )
            if all((np.abs(each) < 1e-7).all() for each in mismatches) and self._same_branch(ends):
                self.cycle = BranchCycle(laps, laps * self.lap.length, turns)
                self._cycle_start = float(ends[0])

    def _same_branch(self, ends: Array) -> bool:
        """Return whether the poses at the two `ends` are on the same branch.

        At rest on a change point, two branches share pose and velocity, and differ only in their
        slopes across it.
        """
        solver = self.path.stencils
        first, second = (self.table.stencils[index] for index in self.locate(ends).stretch)
        if solver is None or first is None or second is None:
            return True
        inputs, poses = self.path.inputs(ends)[0].T, self.jets(ends)[0].T
        before, after = (
            solver.along(stencil, inputs[end], poses[end], first.shift[:, None])[1, :, 0]
            for end, stencil in enumerate((first, second))
        )
        return bool((np.abs(after - before) < 1e-5 * solver.loops.scales).all())

    @property
    def table(self) -> _Table:
        if self._table is None:
            behind, ahead = self.continuations[-1].knots[:0:-1], self.continuations[1].knots[1:]
            knots = [*behind, self.start_knot, *ahead]
            ends = [*behind, *ahead] or knots  # of each stretch, the knot that was found later
            bridged = np.array([knot.bridged for knot in ends])
            at = np.array([knot.at for knot in knots])
            jets = np.stack([knot.jets for knot in knots], axis=-1)
            signs = np.stack([knot.signs for knot in knots], axis=-1)
            if len(knots) == 1:  # stuck both ways
                at, jets, signs = at + np.arange(2), jets.repeat(2, axis=-1), signs.repeat(2, -1)
            coefficients = hermite(jets[..., :-1], jets[..., 1:], np.diff(at))
            stencils = [knot.stencil for knot in ends]
            self._table = _Table(
                at[:-1], np.diff(at), coefficients, signs[:, :-1], bridged, stencils
            )
        return self._table

    def locate(self, at: Array) -> Location:
        """Find the interval of each parameter value, after taking off whole cycles."""
        table, cycles, turns = self.table, None, np.zeros(0)
        if self.cycle is not None:
            cycles, turns = np.floor((at - self._cycle_start) / self.cycle.length), self.cycle.turns
            at = at - cycles * self.cycle.length
        stretch = np.searchsorted(table.starts[1:], at, side="right")
        share = (at - table.starts[stretch]) / table.widths[stretch]
        return Location(table, stretch, share, turns, cycles)

    def knot_index(self, at: Array) -> Array:
        """Return the fractional knot index of each value, counting on through cycles."""
        where = self.locate(at)
        index: Array = where.stretch + where.share
        if self.cycle is not None and where.cycles is not None:
            knots = np.append(self.table.starts, self.table.starts[-1] + self.table.widths[-1])
            ends = self._cycle_start + np.array([0, self.cycle.length])
            index += where.cycles * np.ptp(np.interp(ends, knots, np.arange(len(knots))))
        return index

    def jets(self, at: Array, ways: Array | float = 1.0) -> Array:
        """Solve the unknowns and two derivatives along the path, (3, unknowns, n).

        At a corner of a cam's or Geneva drive's law, the derivatives are those just after it, or
        just before it where `ways` is -1.
        """
        inputs = self.path.inputs(at)
        inputs[1] *= ways
        where = self.locate(at)
        jets, spanned = self._solve(where, inputs)
        jets[1] *= ways
        if spanned.any():
            stretch, share = where.stretch[spanned], where.share[spanned]
            coefficients = where.table.coefficients[..., stretch]
            jets[1:, :, spanned] = hermite_jets(coefficients, share, where.table.widths[stretch])[
                1:
            ]
        return jets

    def slopes(self, at: Array, along: int) -> Array:
        """Return the unknowns' partial derivatives by the input `along`, (unknowns, n)."""
        inputs = self.path.inputs(at)
        inputs[1:] = 0.0
        inputs[1, along] = 1.0
        slopes: Array = self._solve(self.locate(at), inputs)[0][1]
        return slopes

    def _solve(self, where: Location, inputs: Array) -> tuple[Array, NDArray[np.bool_]]:
        """Return the jets, and a mask of the samples under a bridge that has no stencil.

        For those samples only the values are valid, and not the derivatives.
        """
        count, spanned = len(self.plan.unknowns), where.bridged
        guesses = np.array([where.guess(unknown) for unknown in range(count)])
        guesses = guesses.reshape(count, len(spanned))
        jets = self.plan.solve(inputs, guesses, where.signs(slice(None))).jets
        for stretch in np.unique(where.stretch[spanned]).tolist():
            under = where.stretch == stretch
            if self.path.stencils and (stencil := where.table.stencils[stretch]):
                found = self.path.stencils.solve(stencil, inputs[..., under], guesses[:, under])
                jets[..., under], spanned[under] = found.jets, False
        jets[0][:, spanned] = guesses[:, spanned]
        return jets, spanned

    def state(self, at: Array) -> Array:
        """Return the jets of the inputs and then of the unknowns, (3, inputs + unknowns, n)."""
        return np.concatenate([self.path.inputs(at), self.jets(at)], axis=1)

    def windows(self, start: float, end: float) -> Iterator[Array]:
        """Yield batches of parameter values from `start` toward `end`, with every knot between.

        The branch is extended as the batches are taken. They end early at a jam.
        """
        direction = 1 if end >= start else -1
        while True:
            far = self.extend(end, _WINDOW)
            knots = self.table.starts
            if self.cycle is not None:
                length = self.cycle.length
                far = start + direction * min(length, abs(end - start))
                knots = start + direction * (direction * (knots - start) % length)
            stuck = far != end and self.cycle is None and self.continuation_toward(end).stuck
            if direction * (far - start) >= 0:
                between = np.sort(knots[(knots - start) * (far - knots) > 0])[::direction]
                yield np.concatenate([[start], between, [far]])
                start = far
            if far == end or stuck:
                return
