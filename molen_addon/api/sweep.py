"""Trying many designs of one mechanism, and the table that comes of it."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..analysis.sweep.designs import Designs, choose_designs
from ..analysis.sweep.measures import (
    Measure,
    OfColumn,
    Units,
    WorstTransmission,
    is_whole,
    read_measures,
)
from ..analysis.sweep.rows import Indices, Rows, RowStore
from ..analysis.sweep.running import ExecutorError, on_executor, on_processes, on_threads, opened
from ..export.tables import ERROR, write_table
from ..geometry.arrays import Array
from ..model.design import CONSTRAINTS
from ..model.errors import InputError, MolenError, MolenWarning, naming
from ..model.validation import read_entries
from ..solver.autodiff.backends import Backend
from ..solver.results.history import sample_count
from .columns import ColumnTable
from .mechanism import Mechanism, _backend
from .result import Result
from .sweep_job import PART_SPAN, WARNED, SweepJob, variant

DESIGN = "design"
_MOST_TRIED = 32  # designs that are tried for the names of the columns, if the mechanism has none
# At once on the fast route, which then takes 10 ms or so: a search for extremes works harder.
_FEW_POSES, _MANY_POSES = 250_000, 800_000
_MOST_NUMBERS = 1 << 31  # in a table: 16 GiB


class Sweep(ColumnTable):
    """A table with a row for each design. It maps the name of each column to an array.

    "design" numbers the designs from 0. The varied keys and the measures follow. "error" is empty,
    or says why the design failed; its measures are then NaN. `partial` is empty, or says over what
    span the designs were measured, if that is not their whole motion.
    """

    def __init__(
        self, columns: dict[str, NDArray[Any]], units: dict[str, str], planned: int, partial: str
    ) -> None:
        super().__init__(columns)
        self._columns, self._units, self._planned = columns, units, planned
        self.partial = partial

    def _column(self, name: str) -> NDArray[Any]:
        return self._columns[name]

    def __repr__(self) -> str:
        count, failed = len(self[DESIGN]), np.count_nonzero(self[ERROR] != "")
        of = "" if self.complete else f" of {self._planned:,}"
        return f"<Sweep: {count:,}{of} designs, {failed:,} failed>"

    @property
    def units(self) -> dict[str, str]:
        """The unit of each column; empty where there is none, or it is not known."""
        return dict(self._units)

    @property
    def complete(self) -> bool:
        """False if the sweep was cut short, and this holds only the finished rows."""
        return len(self[DESIGN]) == self._planned

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table as .csv, .npz or .json."""
        write_table(self._columns, self._units, path)


Measured = str | Callable[[Result], float]


def sweep(
    mechanism: Mechanism,
    vary: Mapping[str, ArrayLike] | Sequence[Mapping[str, float]],
    measures: Sequence[Measured] | Mapping[str, Measured],
    *,
    random: int | None = None,
    seed: int = 0,
    duration: float | Fraction | str | None = None,
    rate: float | Fraction | str | None = None,
    backend: str | None = None,
    executor: Any = None,
    progress: Callable[[int, int], object] | None = None,
) -> Sweep:
    """Simulate many designs of a mechanism, and measure each.

    `vary` maps paths of keys to lists of values, and every combination is tried; or, with `random`
    designs, to (low, high). Or it is a list of designs, each a mapping of paths to values.

    A measure is "COLUMN.min", "COLUMN.max", "COLUMN.range", "worst_transmission", a function that
    takes a Result and returns a number, or "COLUMN" for all its samples.

    It runs on every core, or on `executor`: a concurrent.futures executor, a Dask client or a Dask
    scheduler's address. `progress` is called with the counts of finished designs and of all. On an
    interrupt it warns, and returns the finished rows.
    """
    if not isinstance(mechanism, Mechanism):
        raise InputError(f"expected a Mechanism, such as molen.load gives, not {mechanism!r}")
    chosen, data, wanted = _backend(backend), mechanism.to_dict(), read_measures(measures)
    with naming(mechanism._source):
        designs = choose_designs(data, vary, random, seed)
        for name in wanted.keys() & {DESIGN, ERROR, *designs.keys}:
            raise InputError(f"measures: the table has a column {name!r} already; rename this one")
        for key, value in (("duration", duration), ("rate", rate)):
            if value is not None and f"run.{key}" in designs.keys:
                raise InputError(f"run.{key}: it is varied, so the sweep cannot also be given one")
            if value is not None:
                data.setdefault("run", {})[key] = value
        units, samples, shared = _column_layout(mechanism, data, designs, wanted, chosen)
        if shared is not None:  # the rows of a whole column have one time axis
            data.setdefault("run", {}).setdefault("rate", shared)
    words = (entry["kind"] for entry in data.get("constraints", {}).values())
    kinds = {word: CONSTRAINTS.classes[word] for word in words}
    job = SweepJob(data, list(designs.keys), wanted, units, samples, chosen.name, kinds)
    count = len(designs.points)
    if count * samples * sum(map(is_whole, wanted.values())) > _MOST_NUMBERS:
        raise InputError(
            f"whole columns of {samples:,} samples for {count:,} designs take over 16 GiB; lower"
            " the rate, or take their min, max or range"
        )
    store = RowStore(count, job.shapes, progress)
    try:
        _run(job, designs.points, store, executor)
    except KeyboardInterrupt:
        done = np.count_nonzero(store.rows.done)
        message = f"the sweep was interrupted: it holds {done:,} of {count:,} designs"
        warnings.warn(message, MolenWarning, stacklevel=2)
    except ExecutorError as error:
        error.result = _table(job, designs, store.rows)
        raise
    _warn_of_designs(job, designs.points, store.rows)
    table = _table(job, designs, store.rows)
    if table.partial and "run.duration" not in job.paths and "duration" not in data.get("run", {}):
        warnings.warn(f"{table.partial}, which has no end", MolenWarning, stacklevel=2)
    return table


def _partial(rows: Rows) -> str:
    spans = np.where(rows.done, rows.figures[PART_SPAN], np.nan)
    if not len(spans := spans[~np.isnan(spans)]):
        return ""
    seconds = " to ".join(dict.fromkeys(f"{each:.8g}" for each in (spans.min(), spans.max())))
    return (
        f"{len(spans):,} of {np.count_nonzero(rows.done):,} designs are measured only over the"
        f" first {seconds} s of their motion"
    )


def _warn_of_designs(job: SweepJob, points: Array, rows: Rows) -> None:
    """Count the designs that ran with warnings, and quote those of the first."""
    warned = rows.done & (rows.figures[WARNED] == 1)
    warned[list(rows.reasons)] = False
    if len(numbers := np.flatnonzero(warned)):
        result = variant(job.data, job.paths, points[numbers[0]]).simulate(backend=job.backend)
        named = ", ".join(map(str, numbers[:8])) + ", ..." * (len(numbers) > 8)
        message = f"{len(numbers):,} of {len(points):,} designs ({named}) ran with warnings"
        said = "; ".join(result.warnings)
        warnings.warn(f"{message}; design {numbers[0]}: {said}", MolenWarning, stacklevel=3)


def _column_layout(
    mechanism: Mechanism,
    data: dict[str, Any],
    designs: Designs,
    measures: dict[str, Measure],
    backend: Backend,
) -> tuple[Units, int, Fraction | None]:
    """Return the columns' units, and the length and rate of whole ones; refuse wrong names.

    They come from the mechanism or else a design, so that the table's form does not depend on which
    design happens to finish first.
    """
    run, points = read_entries({"run": data.get("run", {})}).run, designs.points
    tried = points[:: -(-len(points) // _MOST_TRIED)]
    whole = any(map(is_whole, measures.values()))
    refusals: list[MolenError] = []
    missing: list[InputError] = []
    for index, point in enumerate(chain([None], tried, points if whole else ())):
        if missing and index > len(tried):
            break
        try:
            each = mechanism if point is None else variant(data, list(designs.keys), point)
            compiled = each._compile(backend)
            with compiled.lock:
                columns = compiled.columns
                motion = compiled.solve(run.duration) if whole else None
                if motion is not None and motion.stop is not None:
                    raise motion.stop  # its length is not the others'
        except MolenError as error:
            refusals.append(error)
            continue
        try:
            for measure in measures.values():
                measure.columns(columns.units)
        except InputError as error:
            missing.append(error)
            continue
        if motion is None:
            return columns.units, 0, None
        rate = motion.default_rate() if run.rate is None else Fraction(run.rate)
        return columns.units, sample_count(motion.duration, rate), rate
    if missing:
        raise missing[0]
    last = refusals[-1]  # unlike the first, it does not name the file already
    if all(isinstance(each, InputError) and str(each).endswith(str(last)) for each in refusals):
        raise last  # what is varied has no part in this fault
    return {}, 0, None


def _run(job: SweepJob, points: Array, store: RowStore, executor: Any) -> None:
    def together(indices: Indices) -> Rows:
        span = slice(indices[0], indices[-1] + 1)  # in this first pass they follow one another
        return job.together(points[span], {k: v[span] for k, v in store.rows.figures.items()})

    if executor is None:
        reduces = not all(map(is_whole, job.measures.values()))
        if job.batch is not None:
            on_threads(together, job.batch_size(_FEW_POSES if reduces else _MANY_POSES), store)
        on_processes(job.one_by_one, points, store)
        return
    with opened(executor) as submit:
        # A task should take tens of milliseconds or more, or sending it costs more than doing it.
        if job.batch is not None:
            on_executor(submit, job.together, points, job.batch_size(_MANY_POSES), store)
        size = min(1 + len(store.waiting()) // 128, 32)
        on_executor(submit, job.one_by_one, points, size, store)


def _table(job: SweepJob, designs: Designs, rows: Rows) -> Sweep:
    errors, failed = np.full(len(rows.done), "", object), list(rows.reasons)
    errors[failed] = list(rows.reasons.values())
    for figures in rows.figures.values():
        figures[failed] = np.nan
    columns = {
        DESIGN: np.arange(len(errors)),
        **dict(zip(job.paths, designs.points.T.copy(), strict=True)),
        **{name: rows.figures[name] for name in job.measures},
        ERROR: errors,
    }
    if not rows.done.all():
        columns = {name: values[rows.done] for name, values in columns.items()}
    units, length = dict.fromkeys(columns, ""), job.data.get("units", "mm")
    units |= {path: kind.unit.replace("length", length) for path, kind in designs.keys.items()}
    for name, measure in job.measures.items():
        if isinstance(measure, OfColumn):
            units[name] = job.units.get(measure.column, "")
        elif isinstance(measure, WorstTransmission):
            units[name] = "deg"
    return Sweep(columns, units, len(errors), _partial(rows))
