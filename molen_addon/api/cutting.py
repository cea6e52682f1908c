"""`molen.cut`: the files from which a working model is made."""

from __future__ import annotations

import math
import numbers
import os
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from ..embodiment.fabrication.kit import Item, build_kit
from ..export.atomic import replacing, spare
from ..export.cutting.job import CutJob
from ..model.errors import InputError, MechanismError, MolenWarning, naming, suggestion
from ..model.limits import MOST_METRES
from ..model.names import owner_of
from ..model.validation import read_entries
from ..solver.pipeline import SolvedMotion
from ..solver.trajectory.poses import PoseSampler
from .mechanism import Mechanism
from .solving import poses_of

SUFFIXES = (".dxf", ".svg", ".stl")
STOCK, CLEARANCE = 3.0, 0.1  # mm


def cut(
    mechanism: Mechanism,
    path: str | os.PathLike[str],
    *,
    part: str | Sequence[str] | None = None,
    kerf: float = 0.0,
    stock: float = STOCK,
    clearance: float = CLEARANCE,
    sheet: Sequence[float] | None = None,
    parts_list: str | os.PathLike[str] | None = None,
    backend: str | None = None,
) -> list[Path]:
    """Write the parts as .dxf or .svg sheets, or as .stl solids. Returns the files written.

    `kerf` (the cut's width), `stock` (its thickness), `clearance` (on a pin's diameter) and
    `sheet` (width and height) are in mm, whatever the mechanism's units. Further sheets, parts
    that are not flat and the parts list go beside `path`. Doubts are issued as MolenWarning.
    """
    if not isinstance(mechanism, Mechanism):
        raise InputError(f"expected a Mechanism, as `load` gives, not {mechanism!r}")
    target = Path(path)
    if target.suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot write {path}: a cut file ends in .dxf, .svg or .stl")
    listed = Path(
        target.with_name(f"{target.stem}-parts.csv") if parts_list is None else parts_list
    )
    if listed.suffix.lower() != ".csv":
        raise InputError(f"cannot write {listed}: a parts list ends in .csv")
    kerf, clearance = _length("kerf", kerf, 0, 1000), _length("clearance", clearance, 0, 1000)
    stock, size = _length("stock", stock, 0.01, 1000), _sheet(sheet)
    printed = target.suffix.lower() == ".stl"
    if printed and kerf:
        raise InputError("kerf: a solid is not cut; leave it out, or write .dxf or .svg")
    poses = _poses(mechanism, backend)
    with naming(mechanism._source):
        if (metres := poses.assembly.size * poses.assembly.design.metres) > MOST_METRES:
            message = f"it is {metres:.3g} m across, and the most to cut is {MOST_METRES} m"
            raise InputError(f"{message}; check its `units` and its positions")
        kit = build_kit(poses, stock, clearance, printed)
        job = CutJob(_chosen(kit.items, part, poses), target, kerf, stock, size)
    files = job.files | {listed: job.parts_list()}
    targets = mechanism.to_dict().get("targets", {}).values()
    for source in (mechanism._source, *(each.get("file") for each in targets)):
        spare(source, files, "the mechanism is read from it")
    with ExitStack() as stack:  # no file is replaced until all are written
        for file, content in files.items():
            stack.enter_context(replacing(file)).write_bytes(content)
    stale = target.with_stem(f"{target.stem}-{sum(f.suffix == target.suffix for f in files) + 1}")
    if not printed and stale.exists():
        warnings.warn(f"{stale} is not part of this job; it was there before", MolenWarning, 2)
    for doubt in (*poses.assembly.warnings, *kit.warnings, *job.warnings):
        warnings.warn(doubt, MolenWarning, stacklevel=2)
    return list(files)


def _length(name: str, value: object, least: float, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise InputError(f"{name}: expected a number of millimetres, not {value!r}")
    if not least <= float(value) <= most:
        raise InputError(f"{name}: expected {least:g} to {most:g} mm, not {value!r}")
    return float(value)


def _sheet(sheet: Sequence[float] | None) -> complex | None:
    if sheet is None:
        return None
    try:
        wide, high = sheet
    except (TypeError, ValueError):
        raise InputError(f"sheet: expected a width and a height in mm, not {sheet!r}") from None
    return complex(_length("sheet", wide, 1, 100_000), _length("sheet", high, 1, 100_000))


def _poses(mechanism: Mechanism, backend: str | None) -> PoseSampler:
    """Return the poses that the parts must allow for.

    Links are stacked by their motion. Wheels alone need no driver, so they are given some here.
    """
    data = mechanism.to_dict()
    try:
        return _whole_motion(mechanism, backend)
    except MechanismError as error:
        if data.get("links") or data.get("drivers") or not error.parts:
            raise
        idle = error
    driven = Mechanism(**data)
    for name in read_entries(data).wheels:
        trial = Mechanism(**driven.to_dict()).driver(name, motion="rock")
        try:
            return poses_of(trial, backend=backend)
        except MechanismError as error:
            if name not in error.parts:  # it took, and something else is still free
                driven = trial
        except InputError:
            continue
    raise idle


def _whole_motion(mechanism: Mechanism, backend: str | None) -> PoseSampler:
    """Return the poses of all that the mechanism does, however little of it [run] asks for."""
    run = mechanism._solve(None, backend)
    if run.stop is not None and not run.duration:
        raise run.stop
    if run.stop is None and run.trajectory.period:
        return run.poses
    whole = run if run.stop else max(run, SolvedMotion(run.trajectory), key=lambda m: m.duration)
    poses = PoseSampler(run.trajectory, float(whole.duration))
    ranged = _whole_range(poses, mechanism.to_dict(), backend)
    if run.stop is not None:
        room = "for the driver's whole range" if ranged else "only for the motion until then"
        warnings.warn(f"{run.stop}; the parts allow {room}", MolenWarning, stacklevel=4)
    elif ranged is None and not poses.is_whole:
        message = (
            f"the motion has no end, and the parts allow only for its first {poses.span:.8g} s;"
            " `duration` under [run] lengthens that"
        )
        warnings.warn(message, MolenWarning, stacklevel=4)
    return ranged or poses


def _whole_range(
    poses: PoseSampler, data: dict[str, Any], backend: str | None
) -> PoseSampler | None:
    """Return a run of the only driver over its whole range; None if that has no ends."""
    trajectory = poses.trajectory
    if len(trajectory.names) != 1 or "targets" in data:
        return None
    x0 = float(trajectory.laws[0].sample(np.zeros(1))[0][0])
    if any(math.isinf(end) for end, _ in trajectory.reach(0, x0)):
        return None
    rocking = Mechanism(**data).set("run", None).set("drivers", None)
    return poses_of(rocking.driver(trajectory.names[0], motion="rock", start=x0), backend=backend)


def _chosen(items: list[Item], part: str | Sequence[str] | None, poses: PoseSampler) -> list[Item]:
    made = [item for item in items if item.loops or item.solid]
    if not made:
        raise InputError("there is nothing to cut; add gears, pulleys or links")
    if part is None:
        return items
    wheels = poses.assembly.gearing.wheels
    chosen: list[Item] = []
    for name in part if isinstance(part, list | tuple) else [part]:
        found = [
            item
            for item in made
            if name in (item.name, wheels[item.name].entry if item.name in wheels else item.name)
            or (name in poses.assembly.design.links and item.solid and owner_of(item.name) == name)
        ]
        if not found:
            known = (item.name for item in made)
            raise InputError(f"there is no part {name!r}{suggestion(str(name), known)}")
        chosen += found
    if not chosen:
        raise InputError("part: name at least one, or leave it out for all")
    return list(dict.fromkeys(chosen))
