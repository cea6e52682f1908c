"""The work of a sweep, in a form that can be sent to another process or machine."""

from __future__ import annotations

import copy
import pickle
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from ..analysis.sweep.measures import (
    Bounds,
    Measure,
    OfColumn,
    OfResult,
    Units,
    bounded_columns,
    is_whole,
)
from ..analysis.sweep.rows import Rows
from ..analysis.sweep.shipping import pack
from ..geometry.arrays import Array
from ..model.design import CONSTRAINTS
from ..model.errors import InputError, MolenError
from ..model.overrides import override
from ..model.validation import read_design
from ..solver.autodiff.backends import choose_backend
from ..solver.batch import DesignBatch
from .mechanism import Mechanism

_MADE_HERE: WeakValueDictionary[str, SweepJob] = WeakValueDictionary()
PART_SPAN = ""  # no measure's name: the seconds measured, if less than the whole motion; else NaN
WARNED = " "  # nor is this: 1 for a design whose run has warnings, and else 0


def variant(data: dict[str, Any], paths: list[str], point: Array) -> Mechanism:
    data = copy.deepcopy(data)
    for path, value in zip(paths, point.tolist(), strict=True):
        override(data, path, int(value) if value.is_integer() else value)
    return Mechanism(**data)


@dataclass(eq=False)
class SweepJob:
    """Solves and measures designs: `together` where a batch plan exists, else `one_by_one`."""

    data: dict[str, Any]  # the mechanism, with the sweep's duration and rate in its [run]
    paths: list[str]
    measures: dict[str, Measure]
    units: Units  # of the columns; none if no design was found that has any
    samples: int  # in a whole column
    backend: str
    kinds: dict[str, Any]  # the classes of its constraints, which another process has not met

    def __post_init__(self) -> None:
        self._token = secrets.token_hex(16)

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        shapes = {k: (self.samples,) if is_whole(v) else () for k, v in self.measures.items()}
        return {**shapes, PART_SPAN: (), WARNED: ()}

    def one_by_one(self, points: Array) -> Rows:
        """Simulate each design by itself, and return its figures or the reason that it failed."""
        CONSTRAINTS.classes.update(self.kinds)
        rows = Rows.blank(len(points), self.shapes)
        for place, point in enumerate(points):
            try:
                for name, figure in self._figures(point):
                    rows.figures[name][place] = figure
            except Exception as error:  # a user's constraint may fail in any way
                kind = "" if isinstance(error, MolenError) else f"{type(error).__name__}: "
                rows.reasons[place] = kind + str(error).replace("\n", "; ")
        rows.done[:] = True
        return rows

    def _figures(self, point: Array) -> Iterator[tuple[str, Any]]:
        result = variant(self.data, self.paths, point).simulate(backend=self.backend)
        motion = result._motion
        yield PART_SPAN, np.nan if motion.is_whole else float(motion.duration)
        sampled = any(
            is_whole(each) or isinstance(each, OfResult) for each in self.measures.values()
        )
        yield WARNED, float(bool(result.warnings if sampled else result._motion_warnings()))
        bounds = result._bounds(bounded_columns(self.measures.values(), result.units))
        for name, measure in self.measures.items():
            figure = measure.take(result, bounds)
            if is_whole(measure) and len(figure) != self.samples:
                raise InputError(
                    f"{name}: this run has {len(figure)} samples, and the table holds"
                    f" {self.samples}; give the sweep one duration and one rate"
                )
            if not np.isfinite(figure).all():
                raise InputError(f"{name}: its value is not a finite number")
            yield name, figure

    @cached_property
    def batch(self) -> DesignBatch | None:
        """A plan for many designs at once, if the varied keys and the measures allow one."""
        if not self.units:
            return None
        wanted: list[str] = []
        for measure in self.measures.values():
            if (columns := measure.columns(self.units)) is None:
                return None
            wanted += (name for name in columns if name != "time" and name not in wanted)
        try:
            design = read_design(self.data)
            batch = DesignBatch.plan(design, self.paths, wanted, choose_backend(self.backend))
        except MolenError:  # the varied values may mend it
            return None
        if batch is None or (self._rate and len(batch.times(self._rate)) != self.samples):
            return None
        return batch

    def batch_size(self, poses: int) -> int:
        """How many designs have about so many poses between them, on the fast route."""
        assert self.batch is not None
        return max(1, poses // (self.samples if self._rate else self.batch.search_count))

    @cached_property
    def _rate(self) -> Fraction | None:
        """The sample rate of the whole columns, or None if no measure keeps one."""
        rate = read_design(self.data).run.rate
        return Fraction(rate) if rate and any(map(is_whole, self.measures.values())) else None

    def together(self, points: Array, into: Mapping[str, Array] | None = None) -> Rows:
        """Solve many designs at once, leaving undone those that the batch plan is not sure of.

        Given the table's own rows, it writes whole columns `into` them, and not into its answer.
        """
        assert self.batch is not None
        direct = {
            measure.column: name
            for name, measure in self.measures.items()
            if isinstance(measure, OfColumn) and is_whole(measure) and measure.column != "time"
        }
        out = {column: into[name] for column, name in direct.items()} if into else {}
        columns: dict[str, Array] = {}
        bounds: Bounds = {}
        sure = np.ones(len(points), bool)
        if bounded := bounded_columns(self.measures.values(), self.units):
            bounds, sure = self.batch.bounds(points, bounded)
        if self._rate:
            columns, sampled = self.batch.solve(points, self._rate, out)
            times = self.batch.times(self._rate)
            columns["time"] = np.broadcast_to(times, (len(points), len(times)))
            sure &= sampled
        with np.errstate(all="ignore"):
            figures = {name: each.take(columns, bounds) for name, each in self.measures.items()}
        for column in out:
            del figures[direct[column]]
        span = np.nan if self.batch.is_whole else float(self.batch.duration)
        figures |= {PART_SPAN: np.full(len(points), span), WARNED: np.zeros(len(points))}
        return Rows(sure, figures)

    @cached_property
    def _packed(self) -> bytes:
        _MADE_HERE[self._token] = self
        return pack([getattr(self, each.name) for each in fields(self)])

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrived, (self._token, self._packed)


def _arrived(token: str, packed: bytes) -> SweepJob:
    """Unpickle a job. The process that made it reuses the original, with the user's classes."""
    return _MADE_HERE.get(token) or _unpacked(packed)


@lru_cache(maxsize=2)  # a worker gets the same job with every task, and plans it once
def _unpacked(packed: bytes) -> SweepJob:
    job = SweepJob(*pickle.loads(packed))
    vars(job)["_packed"] = packed
    return job
