"""Evaluates traced values at any times. Samples are independent, so they run in long batches."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...model.errors import MechanismError, TimedText
from ..autodiff.expr import Expr, Value, Variable, mask_of
from ..autodiff.tape import Tape, compile_tape
from ..planning.plan import CONVERGED, Plan, jets_of
from .base import Trajectory
from .subsystems import Subsystem

_BATCH = 16384  # samples: Python's share is small, and the inputs stay in the cache


class BranchSlopes:
    """The derivatives of the subsystems' unknowns by each driver, taken from their branches.

    Torques need them, and those that the plan traced divide by zero on a change point. A tape
    that is compiled with `stand_ins` takes the values of `variables` instead.
    """

    def __init__(self, plan: Plan, subsystems: Sequence[Subsystem]) -> None:
        self.variables: list[Variable] = []
        self.stand_ins: dict[Expr, Value] = {}
        self._sloped = [
            (subsystem, driver)
            for subsystem in subsystems
            for driver in np.flatnonzero(subsystem.branch_builder.gains).tolist()
            if plan.inputs[driver] in plan.speeds
        ]
        for subsystem, driver in self._sloped:
            for unknown in subsystem.plan.unknowns:
                self.variables.append(slope := plan.system.tree.graph.variable(0))
                if isinstance(node := plan.speeds[plan.inputs[driver]].get(unknown), Expr):
                    if node.op == "negate" and isinstance(node.args[0], Expr):
                        self.stand_ins[cast(Expr, -node)] = -slope
                    else:
                        self.stand_ins[node] = slope

    def at(self, times: Array) -> list[Array]:
        """Return the values of `variables`, in blocks of rows (k, n)."""
        return [subsystem.slopes(times, driver) for subsystem, driver in self._sloped]


class Sampler:
    """Evaluates reduced values of a driven trajectory, at times that have been followed.

    The plan's tape solves each sample: dyads in closed form, and other blocks by a Newton step from
    a guess interpolated on the branch. Samples that do not converge, or that lie in the bridge
    across a change point, take a slower path.
    """

    def __init__(
        self, trajectory: Trajectory, subsystems: Sequence[Subsystem], values: Sequence[Value]
    ) -> None:
        self._trajectory, self._values = trajectory, values
        self._tape, self._solves = trajectory.plan.compile(values)
        self._rows = rows = {variable: row for row, variable in enumerate(self._tape.inputs)}
        self._drives = {
            index: [(order, rows[each]) for order, each in enumerate(u.jet()) if each in rows]
            for index, u in enumerate(trajectory.plan.inputs)
            if any(each in rows for each in u.jet())
        }
        needed = trajectory.plan.needs(mask_of(*values))
        self._subsystems = [each for each in subsystems if mask_of(*each.plan.unknowns) & needed]

    def __call__(self, times: Array) -> Array:
        """The values (k, n), as rows of one block of memory."""
        outputs = np.empty((self._tape.outputs, len(times)))
        inputs = np.empty((len(self._tape.inputs), min(len(times), _BATCH)))
        for start in range(0, len(times), _BATCH):
            batch = times[start : start + _BATCH]
            self._fill(batch, inputs[:, : len(batch)], outputs[:, start : start + _BATCH])
        return outputs[: len(self._values)]

    def _fill(self, times: Array, inputs: Array, outputs: Array) -> None:
        trajectory = self._trajectory
        for index, rows in self._drives.items():
            jet = trajectory.drive(index, times)
            for order, row in rows:
                inputs[row] = jet[order]
        bridged = [self._fill_branches(subsystem, times, inputs) for subsystem in self._subsystems]
        trajectory.plan.backend.fill(self._tape, inputs, outputs)
        if self._solves:
            again = ~(outputs[-1] <= (10 * CONVERGED) ** 2)
            for under in bridged:
                again |= under
            if again.any():
                outputs[:-1, again] = self._carefully(times[again])

    def _rows_of(self, variables: Sequence[Variable]) -> list[tuple[int, int]]:
        return [(i, self._rows[each]) for i, each in enumerate(variables) if each in self._rows]

    def _fill_branches(
        self, subsystem: Subsystem, times: Array, inputs: Array
    ) -> NDArray[np.bool_] | bool:
        """Write the branch's guesses and signs to `inputs`; return which samples are bridged."""
        branch, signs = subsystem.branch, self._rows_of(subsystem.plan.signs)
        guesses, bridges = (
            self._rows_of(list(subsystem.plan.guesses.values())),
            branch.table.bridged.any(),
        )
        for block, row in signs:
            inputs[row] = branch.start_knot.signs[block]
        if not bridges and not guesses:
            return False
        where = branch.locate(subsystem.parameter(times)[0])
        for block, row in signs if bridges else ():
            inputs[row] = where.signs(block)
        for unknown, row in guesses:
            inputs[row] = where.guess(unknown)
        return where.bridged

    @cached_property
    def _plain_tape(self) -> tuple[Tape, BranchSlopes]:
        """The slow path's tape, and the (subsystem, driver) pairs whose slopes it reads.

        It takes the jets of the inputs and of each subsystem's unknowns, and then those slopes.
        They replace the slopes that the plan traced, which divide by zero at a change point.
        """
        plan = self._trajectory.plan
        inputs = jets_of(plan.inputs)
        for subsystem in self._subsystems:
            inputs += jets_of(subsystem.plan.unknowns)
        slopes = BranchSlopes(plan, self._subsystems)
        return compile_tape(self._values, [*inputs, *slopes.variables], slopes.stand_ins), slopes

    def _carefully(self, times: Array) -> Array:
        """Evaluate the samples that are bridged, or that one Newton step did not settle."""
        tape, slopes = self._plain_tape
        jets = [
            self._trajectory.drives(times),
            *(subsystem.jets(times) for subsystem in self._subsystems),
        ]
        state = np.concatenate([*(rows for each in jets for rows in each), *slopes.at(times)])
        values = self._trajectory.plan.backend.run(tape, state)
        if not (finite := np.isfinite(values).all(axis=0)).all():
            raise MechanismError(
                TimedText("at ", float(times[np.argmin(finite)]), " the loops cannot be solved")
            )
        return values
