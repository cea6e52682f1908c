"""A mechanism to build, load, change, save, check and simulate."""

from __future__ import annotations

import copy
import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

from numpy.typing import ArrayLike

from ..analysis.report import report
from ..export.atomic import replacing
from ..geometry.arrays import Array
from ..model.design import CONSTRAINTS, Design
from ..model.errors import Fault, InputError, MolenError, MolenWarning, naming
from ..model.io.files import read_text
from ..model.io.syntax import parse_mended
from ..model.keys import Table
from ..model.overrides import override
from ..model.validation import read_design, read_entries
from ..solver.autodiff.backends import Backend, choose_backend, fallback_notice
from ..solver.multibody.constraints.base import Constraint
from ..solver.pipeline import SolvedMotion
from ..solver.results.history import sample_count
from . import kinematics
from .compiled import Compiled
from .examples import locate
from .kinematics import IkResult
from .result import Result
from .saving import file_contents


def _plain(data: Mapping[str, Any]) -> dict[str, Any]:
    """The same data, checked key by key and in the form that a file has."""
    return Table(Design).write(read_entries(data))


def _backend(name: str | None) -> Backend:
    if name is None and (notice := fallback_notice()):
        warnings.warn(notice, MolenWarning, stacklevel=3)
    return choose_backend(name)


class Mechanism:
    """A mechanism's declaration, with the methods that solve it.

    The keywords here, and those of each method that adds an entry, are a file's keys. Those methods
    return the mechanism, so calls can be chained. An entry may name others that are added later. A
    key that Python reserves takes an underscore: `from_`.
    """

    def __init__(self, name: str = "", **keys: Any) -> None:
        self._data = _plain({"name": name, **keys})
        self._source: str | None = None
        self._file: Path | None = None
        self._design: Design | None = None
        self._compiled: dict[str, Compiled] = {}

    def __repr__(self) -> str:
        counts = (
            f"{len(v)} {k}" for k, v in self._data.items() if isinstance(v, dict) and k != "run"
        )
        return f"<Mechanism {self._data.get('name', '')!r}: {', '.join(counts) or 'empty'}>"

    def _add(self, section: str, name: str, keys: Mapping[str, Any]) -> Self:
        table = {key.removesuffix("_"): value for key, value in keys.items()}
        if not isinstance(name, str):
            raise InputError(f"{section}: expected a name in quotes, not {name!r}")
        if name in self._data.get(section, ()):
            raise InputError(
                f"{section}.{name}: this is already declared; `set` changes it", [name]
            )
        entry = _plain({section: {name: table}})[section]
        self._data.setdefault(section, {}).update(entry)
        self._forget()
        return self

    def joint(self, name: str, at: Sequence[float], **keys: Any) -> Self:
        return self._add("joints", name, {"at": at, **keys})

    def link(self, name: str, joints: Sequence[str], **keys: Any) -> Self:
        return self._add("links", name, {"joints": joints, **keys})

    def gear(self, name: str, **keys: Any) -> Self:
        return self._add("gears", name, keys)

    def pulley(self, name: str, **keys: Any) -> Self:
        return self._add("pulleys", name, keys)

    def belt(self, name: str, around: Sequence[str], **keys: Any) -> Self:
        return self._add("belts", name, {"around": around, **keys})

    def cam(self, name: str, **keys: Any) -> Self:
        return self._add("cams", name, keys)

    def geneva(self, name: str, **keys: Any) -> Self:
        """Add a Geneva drive's wheel, or with `kind="crank"` its crank."""
        return self._add("genevas", name, keys)

    def shape(self, name: str, **keys: Any) -> Self:
        return self._add("shapes", name, keys)

    def driver(self, name: str, **keys: Any) -> Self:
        """Drive the joint or part of this name."""
        return self._add("drivers", name, keys)

    def target(self, name: str, **keys: Any) -> Self:
        """Steer the joint of this name."""
        return self._add("targets", name, keys)

    def load(self, name: str, **keys: Any) -> Self:
        """Put a force on the joint, or a torque on the part, of this name."""
        return self._add("loads", name, keys)

    def constraint(self, name: str, constraint: Constraint) -> Self:
        """Add a constraint of a kind that you have defined."""
        if type(constraint) not in CONSTRAINTS.classes.values() or not is_dataclass(constraint):
            raise InputError(
                f"constraints.{name}: expected an instance of a dataclass that is declared as"
                ' `class Mine(molen.Constraint, kind="mine")`'
            )
        return self._add("constraints", name, CONSTRAINTS.write(constraint))

    def set(self, path: str, value: Any) -> Self:
        """Change one value, as in `set("links.crank.length", 35)`. None removes it.

        A value that is refused leaves the mechanism as it was.
        """
        data = copy.deepcopy(self._data)
        with naming(self._source):
            override(data, path, value)
            self._data = _plain(data)
        self._forget()
        return self

    def to_dict(self) -> dict[str, Any]:
        """A copy of the declaration as plain data, which `Mechanism(**data)` takes back."""
        return copy.deepcopy(self._data)

    def save(
        self, path: str | os.PathLike[str], *, like: str | os.PathLike[str] | None = None
    ) -> None:
        """Write the declaration as .json or .toml.

        TOML keeps the comments and layout of the file that it replaces. Failing that, it takes
        those of the file `like`, which by default is the one that was loaded.
        """
        if Path(path).suffix.lower() not in (".json", ".toml"):
            raise InputError(f"cannot write {path}: a mechanism is saved as .json or .toml")
        with naming(self._source):
            contents = file_contents(self._data, Path(path), Path(like) if like else self._file)
        with replacing(path) as scratch:
            scratch.write_bytes(contents)

    def check(self, *, backend: str | None = None) -> dict[str, Any]:
        """What `molen check --json` prints. What the mechanism cannot do is under "errors"."""
        chosen = _backend(backend)
        with naming(self._source):
            return report(read_design(self._data), chosen)

    def simulate(
        self,
        duration: float | Fraction | str | None = None,
        rate: float | Fraction | str | None = None,
        *,
        backend: str | None = None,
    ) -> Result:
        """Solve for `duration` seconds, at `rate` samples a second; by default as [run] says.

        Without either, it runs for the whole motion, at a rate that follows its fastest part.
        If it jams or passes a limit, the MechanismError's `result` holds the samples before.
        """
        compiled = self._compile(_backend(backend))
        given = {k: v for k, v in (("duration", duration), ("rate", rate)) if v is not None}
        with naming(self._source):
            run = read_entries({"run": self._data.get("run", {}) | given}).run
            if run.duration is not None and run.rate is not None:  # refuse too many at once
                sample_count(Fraction(run.duration), Fraction(run.rate))
            with compiled.lock:
                columns, motion = compiled.columns, compiled.solve(run.duration)
                pace = None if run.rate is None else Fraction(run.rate)
                if motion.stop is None:
                    return Result(motion, columns, pace)
                if motion.duration:
                    motion.stop.result = Result(motion, columns, pace)
            raise motion.stop

    def _solve(self, duration: float | Fraction | None, backend: str | None) -> SolvedMotion:
        """The motion alone, with no samples. Its `stop` names the file, like any other error."""
        compiled = self._compile(_backend(backend))
        with naming(self._source), compiled.lock:
            run = read_entries({"run": {} if duration is None else {"duration": duration}}).run
            motion = compiled.solve(run.duration)
        if motion.stop is not None:
            with suppress(MolenError), naming(self._source):
                raise motion.stop
        return motion

    def forward(
        self, values: Mapping[str, ArrayLike], *, backend: str | None = None
    ) -> dict[str, Array]:
        """Every joint's position [x, y, z], given angles and travels by name.

        Values may be arrays, which broadcast: the positions then have the shape (..., 3).
        Freedom that no value decides stays as assembled. Drivers and limits play no part.
        """
        compiled = self._compile(_backend(backend))
        with naming(self._source), compiled.lock:
            return kinematics.forward(compiled, values)

    def inverse(
        self,
        targets: Mapping[str, ArrayLike],
        *,
        start: Mapping[str, ArrayLike] | None = None,
        max_iterations: int | None = None,
        tolerance: float | None = None,
        damping: float | None = None,
        epsilon: float | None = None,
        restarts: int = 30,
        seed: int = 0,
        backend: str | None = None,
    ) -> IkResult:
        """The joint values, within limits, that put the named joints nearest to these points.

        A point may be an array (..., 2) or (..., 3) of separate targets. Each search begins at the
        values `start`, by default as assembled, and then at up to `restarts` seeded poses. The
        other settings default to those of [ik].
        """
        compiled = self._compile(_backend(backend))
        settings = {"max_iterations": max_iterations, "tolerance": tolerance}
        settings |= {"damping": damping, "epsilon": epsilon}
        given = {key: value for key, value in settings.items() if value is not None}
        with naming(self._source), compiled.lock:
            options = read_entries({"ik": self._data.get("ik", {}) | given}).ik
            start = {} if start is None else start
            return kinematics.inverse(compiled, targets, start, options, restarts, seed)

    def _compile(self, backend: Backend) -> Compiled:
        """Return the cached solver. It is not reused with a path file, which may have changed."""
        if _path_files(self._data):
            self._forget()
        if backend.name not in self._compiled:
            with naming(self._source):
                self._design = self._design or read_design(self._data)
            self._compiled[backend.name] = Compiled(self._design, backend)
        return self._compiled[backend.name]

    def _forget(self) -> None:
        self._design, self._compiled = None, {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_data": self.to_dict(), "_design": None, "_compiled": {}}


def _path_files(data: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The targets that name a file."""
    return [target for target in data.get("targets", {}).values() if "file" in target]


def load(file: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None) -> Mechanism:
    """Read a TOML or JSON file, or a built-in example by name.

    `overrides` maps paths of keys to values, as `Mechanism.set` takes them.
    """
    source = os.fspath(file)
    with naming(source):
        path = locate(source)
        data, typos = parse_mended(read_text(path), source)
    mechanism = from_document(data, source, path.absolute().parent, overrides or {}, typos)
    mechanism._file = path.absolute()
    return mechanism


def from_document(
    data: Any, source: str, folder: Path, overrides: Mapping[str, Any], typos: Sequence[Fault] = ()
) -> Mechanism:
    """Make a mechanism from the data read from `source`, changing `data` in place.

    Path files are found from `folder`. Faults that the parser found are reported with any others.
    """
    with naming(source):
        for key, value in overrides.items():
            override(data, key, value)
        mechanism, design = Mechanism(), read_design(data, typos)
        mechanism._data, mechanism._source = Table(Design).write(design), source
        for target in _path_files(mechanism._data):
            target["file"] = str(folder / target["file"])
        mechanism._design = design
    return mechanism
