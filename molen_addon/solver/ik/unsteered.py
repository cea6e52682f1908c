"""The loops that drivers alone move, in a mechanism that also has targets."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from ...geometry.arrays import Array
from ..course import Course
from ..periods import common_multiple
from ..plan import Plan
from ..routes import Routes
from ..strands import Led, Timed


class UnsteeredLoops:
    """They are tracked as in a run with no targets, through their change points."""

    def __init__(self, course: Course, plan: Plan) -> None:
        self._course, routes = course, Routes(course.machine, plan, [])
        moving = np.flatnonzero(routes.gains).tolist()
        leader = moving[0] if moving else None
        self.strand = Timed(course, routes) if len(moving) > 1 else Led(course, routes, leader)

    def jets(self, times: Array) -> Array:
        """Of their unknowns, (3, unknowns, n), scouted as far as needed. NaN beyond a jam."""
        strand, at = self.strand, self.strand.parameter(times)[0]
        low, high = (strand.track.extend(far) for far in (at.min(initial=0), at.max(initial=0)))
        jets = np.full((3, len(strand.plan.unknowns), len(times)), np.nan)
        reached = (low <= at) & (at <= high)
        jets[..., reached] = strand.jets(times[reached])
        return jets

    def period(self) -> Fraction | None:
        """When they are back, given that the drivers repeat."""
        rhythms = self.strand.rhythms(self._course.driver_rhythms)
        return None if rhythms is None else common_multiple(r.period for r in rhythms.values())
