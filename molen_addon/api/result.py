"""The motion that a run found."""

from __future__ import annotations

import base64
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from ..embodiment.build import Embodiment, build_embodiment
from ..export.atomic import replacing
from ..export.series.writers import WRITERS
from ..export.svg import animated_svg, chart_svg
from ..geometry.arrays import Array
from ..model.errors import InputError, suggestion
from ..model.names import parse_name, role_of
from ..solver.pipeline import SolvedMotion
from ..solver.results.columns import Columns
from ..solver.results.history import History, sample_count
from ..solver.trajectory.extremes import find_extremes
from ..solver.trajectory.load_warnings import run_warnings
from ..solver.trajectory.poses import PoseSampler
from ..solver.trajectory.time_grid import round_rate, time_grid
from .columns import ColumnTable, NoSuchColumnError

SUFFIXES = (*WRITERS, ".svg")
_CHARTED = 1 << 18  # the most times that a chart takes for itself


def suffix_of(path: str | os.PathLike[str]) -> str:
    """The format that a result would be saved in."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"cannot write {path}: its name must end in one of {', '.join(SUFFIXES)}")
    return suffix


class Result(ColumnTable):
    """Maps each column's name to a float64 array. Columns are computed when first read."""

    def __init__(self, motion: SolvedMotion, columns: Columns, rate: Fraction | None) -> None:
        self._motion, self._formulas, self._rate_is_default = motion, columns, rate is None
        self._duration = float(motion.duration)
        rate = rate or motion.default_rate()
        self._history = History(columns, sample_count(motion.duration, rate), rate)
        super().__init__(self._history)

    def _column(self, name: str) -> Array:
        return self._history[name]

    def __repr__(self) -> str:
        return f"<Result: {len(self)} columns of {self._history.count} samples>"

    @property
    def units(self) -> dict[str, str]:
        """The unit of each column."""
        return dict(self._history.units)

    @property
    def backend(self) -> str:
        """Which back end solved it: "native" or "numpy"."""
        return self._poses.backend.name

    @property
    def warnings(self) -> list[str]:
        """What deserves a look, though the motion is right."""
        return [*self._motion_warnings(), *self._rate_warnings()]

    def _motion_warnings(self) -> list[str]:
        return run_warnings(self._motion.trajectory, self._duration)

    def _rate_warnings(self) -> list[str]:
        rate, motion = self._history.rate, self._motion
        if not self._rate_is_default or rate >= motion.pace:
            return []
        return [
            f"the run lasts {self._duration:.8g} s, so its default rate is"
            f" {float(rate):g} Hz, and the samples skip over its fastest motion; to see that, give"
            f" a shorter duration, or a rate of {float(round_rate(motion.pace, up=True)):g} or more"
        ]

    def _bounds(self, names: Sequence[str]) -> dict[str, tuple[float, float]]:
        """The least and greatest of these columns over the run, between its samples too."""
        duration, names = self._duration, [n for n in names if n != "time"]
        for name in names:
            if name not in self:
                raise NoSuchColumnError(f"there is no column {name!r}{suggestion(name, self)}")
        bounds = {"time": (0.0, duration)}
        if names:
            values = [self._formulas.group_of(name)[name] for name in names]
            found = find_extremes(self._motion.trajectory, values, duration)
            bounds |= zip(names, zip(found.least, found.greatest, strict=True), strict=True)
        return bounds

    def pose(self, part: str) -> Array:
        """(samples, 4, 4): the matrices that take a part from the assembled pose to each sample."""
        assembly = self._poses.assembly
        bodies = {name: name for name in assembly.design.links}
        bodies |= {name: wheel.body for name, wheel in assembly.gearing.wheels.items()}
        if part not in bodies:
            raise InputError(f"there is no part {part!r}{suggestion(str(part), bodies)}")
        return PoseSampler(self._motion.trajectory, self._duration).matrices(
            bodies[part], self["time"]
        )

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        view: str | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> None:
        """Write the columns as .csv, .npz or .json, or the animation, seen from `view`, as .svg.

        Columns are solved as they are written, in memory that does not grow with the duration;
        `progress(done, total)` is told of the rows. A failure leaves an earlier file as it was.
        """
        suffix = suffix_of(path)
        with replacing(path) as scratch:
            if suffix == ".svg":
                scratch.write_bytes(animated_svg(self._embodiment, view).encode())
            else:
                with closing(WRITERS[suffix](self._history, scratch)) as writing:
                    for done in writing:
                        if progress is not None:
                            progress(done, self._history.count)

    def plot(self, path: str | os.PathLike[str], columns: Sequence[str]) -> None:
        """Draw these columns against time, as an SVG chart."""
        if Path(path).suffix.lower() != ".svg":
            raise InputError(f"cannot write {path}: a chart's name must end in .svg")
        if not (names := columns_named(self, columns)):
            raise InputError("name at least one column to plot")
        times, chosen = self._charted(names)
        title = self._poses.assembly.design.name
        labels = {name: _axis_label(name, self._history.units[name]) for name in chosen}
        chart = chart_svg(title, times, chosen, labels)
        with replacing(path) as scratch:
            scratch.write_bytes(chart.encode())

    def _charted(self, names: Sequence[str]) -> tuple[Array, dict[str, Array]]:
        """Return times and these columns there: the samples, unless a default rate skips moves."""
        if not self._rate_warnings():
            return self["time"], {name: self[name] for name in names}
        trajectory = self._motion.trajectory
        # It ends just short of a jam, where the speeds are still finite.
        times = time_grid(trajectory, 0.0, self._motion.whole_poses.duration, 8, 2, _CHARTED).times
        formulas = {name: self._formulas.group_of(name)[name] for name in names if name != "time"}
        found = dict(zip(formulas, trajectory.sampler([*formulas.values()])(times), strict=True))
        return times, {name: found.get(name, times) for name in names}

    def _repr_html_(self) -> str:
        """Jupyter shows this. As an image, the drawing's ids cannot clash with another cell's."""
        drawing = base64.b64encode(animated_svg(self._embodiment).encode()).decode()
        return f'<img alt="The mechanism in motion" src="data:image/svg+xml;base64,{drawing}">'

    @property
    def _poses(self) -> PoseSampler:
        return self._motion.poses

    @cached_property
    def _embodiment(self) -> Embodiment:
        return build_embodiment(self._poses)


def columns_named(result: Result, words: Sequence[str]) -> list[str]:
    """Return the columns that `words` name: as a name, a CSV heading, or several with commas."""
    known = {f"{name} [{unit}]": name for name, unit in result.units.items()}
    known |= {name: name for name in result}
    names = []
    for word in map(str, [words] if isinstance(words, str) else words):
        parts = [word] if word in known else [part.strip() for part in word.split(",")]
        for part in filter(None, parts):
            if part not in known:
                raise NoSuchColumnError(f"there is no column {part!r}{suggestion(part, result)}")
            names.append(known[part])
    return names


def _axis_label(name: str, unit: str) -> str:
    """Return a column's axis label. Columns with one label share a panel of the chart.

    An IK error gets its own, since it would look like zero beside positions.
    """
    word = role_of(parse_name(name)) or name
    if word == "ik_error":
        return f"error, {unit}"
    if unit != "1":
        return unit
    return "quaternion" if word in ("qw", "qx", "qy", "qz") else word.removeprefix("ik_")
