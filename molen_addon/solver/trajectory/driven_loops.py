"""The loops that drivers alone move, in a mechanism that also has targets."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from ...geometry.arrays import Array
from ..continuation.branch_builder import BranchBuilder
from ..continuation.periods import common_multiple
from ..planning.plan import Plan
from .base import Trajectory
from .subsystems import MultiInput, SingleInput


class DrivenLoops:
    """Follows those loops by continuation, as with no targets, so they pass change points."""

    def __init__(self, trajectory: Trajectory, plan: Plan) -> None:
        self._trajectory, branch_builder = trajectory, BranchBuilder(trajectory.model, plan, [])
        moving = np.flatnonzero(branch_builder.gains).tolist()
        leader = moving[0] if moving else None
        self.subsystem = (
            MultiInput(trajectory, branch_builder)
            if len(moving) > 1
            else SingleInput(trajectory, branch_builder, leader)
        )

    def jets(self, times: Array) -> Array:
        """Return the unknowns' jets (3, unknowns, n), with NaN beyond a jam.

        The branch is extended as far as the times need.
        """
        subsystem, at = self.subsystem, self.subsystem.parameter(times)[0]
        low, high = (subsystem.branch.extend(far) for far in (at.min(initial=0), at.max(initial=0)))
        jets = np.full((3, len(subsystem.plan.unknowns), len(times)), np.nan)
        reached = (low <= at) & (at <= high)
        jets[..., reached] = subsystem.jets(times[reached])
        return jets

    def period(self) -> Fraction | None:
        """Return the loops' period, or None if they never repeat. The drivers must be periodic."""
        periodicities = self.subsystem.periodicities(self._trajectory.driver_periodicities)
        return (
            None
            if periodicities is None
            else common_multiple(r.period for r in periodicities.values())
        )
