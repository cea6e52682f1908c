"""The trajectory of a mechanism with no targets, whose drivers decide every coordinate."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...geometry.arrays import Array
from ...model.errors import MechanismError, listing
from ..autodiff.collector import collector_paused
from ..autodiff.expr import Expr, Value
from ..continuation.periods import Periodicity
from .base import Sampling, Trajectory
from .sampler import Sampler
from .subsystems import SingleInput, Subsystem, split_into_subsystems


class DrivenTrajectory(Trajectory):
    """Follows each subsystem of loops along its own branch, by continuation."""

    @cached_property
    def subsystems(self) -> list[Subsystem]:
        with collector_paused():
            return split_into_subsystems(self)

    def _sampler(self, values: Sequence[Value]) -> Sampling:
        return Sampler(self, self.subsystems, values)

    def knot_count(self) -> int:
        return sum(len(subsystem.branch.table.starts) for subsystem in self.subsystems)

    def work(self) -> float:
        return sum(
            follow.work for each in self.subsystems for follow in each.branch.continuations.values()
        )

    def knot_index(self, times: Array) -> Array:
        """Return the fractional knot index of each subsystem at each time, as (subsystems, n)."""
        indices = [each.branch.knot_index(each.parameter(times)[0]) for each in self.subsystems]
        return np.array(indices).reshape(len(indices), len(times))

    def warnings(self, duration: float) -> list[str]:
        flat = [
            f"{listing(parts)} are drawn flat, where they could go either way; to choose the way,"
            " sketch them a little off the line"
            for subsystem in self.subsystems
            if (parts := subsystem.branch.start_knot.singular_parts)
        ]
        return super().warnings(duration) + flat

    def follow(self, duration: float) -> MechanismError | None:
        first = None
        for subsystem in self.subsystems:
            if (end := subsystem.follow(duration)) is not None:
                # Stop later subsystems just short of this, or they would be blamed for it.
                first, duration = end, end[0] * (1 - 1e-9)
        return None if first is None else self._stopped(*first)

    @cached_property
    def partial_periodicities(self) -> dict[Expr | None, Periodicity]:
        """Those of the drivers that repeat, and of what one of them alone moves without end."""
        found = dict(self.driver_periodicities)
        for each in self.subsystems:
            if isinstance(each, SingleInput) and (
                each.leader is None or self.plan.inputs[each.leader] in found
            ):
                found |= each.periodicities(found) or {}
        return found

    def _find_periodicities(self) -> dict[Expr | None, Periodicity] | None:
        periodicities = dict(self.driver_periodicities)
        for subsystem in self.subsystems:
            if (found := subsystem.periodicities(periodicities)) is None:
                return None
            periodicities |= found
        return periodicities
