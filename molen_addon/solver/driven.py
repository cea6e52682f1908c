"""The course of a machine that its drivers decide wholly."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array
from ..model.errors import MechanismError, listing
from .course import Course, Sampling
from .periods import Rhythm
from .sampler import Sampler
from .strands import Strand, split_into_strands
from .trace.collector import collector_paused
from .trace.expr import Expr, Value


class DrivenCourse(Course):
    @cached_property
    def strands(self) -> list[Strand]:
        with collector_paused():
            return split_into_strands(self)

    def _sampler(self, values: Sequence[Value]) -> Sampling:
        return Sampler(self, self.strands, values)

    def knot_count(self) -> int:
        return sum(len(strand.track.table.starts) for strand in self.strands)

    def work(self) -> float:
        return sum(scout.work for each in self.strands for scout in each.track.scouts.values())

    def knot_index(self, times: Array) -> Array:
        """(strands, n): the fractional index of each strand's knot at these times."""
        indices = [each.track.knot_index(each.parameter(times)[0]) for each in self.strands]
        return np.array(indices).reshape(len(indices), len(times))

    def warnings(self, duration: float) -> list[str]:
        flat = [
            f"{listing(parts)} are drawn flat, where they could go either way; to choose the way,"
            " sketch them a little off the line"
            for strand in self.strands
            if (parts := strand.track.anchor.flat_parts)
        ]
        return super().warnings(duration) + flat

    def scout(self, duration: float) -> MechanismError | None:
        first = None
        for strand in self.strands:
            if (end := strand.scout(duration)) is not None:
                # A later strand would meet this end too, and take the blame.
                first, duration = end, end[0] * (1 - 1e-9)
        return None if first is None else self._stopped(*first)

    def _find_rhythms(self) -> dict[Expr | None, Rhythm] | None:
        rhythms = dict(self.driver_rhythms)
        for strand in self.strands:
            if (found := strand.rhythms(rhythms)) is None:
                return None
            rhythms |= found
        return rhythms
