"""Figures of a trajectory: speed ratios, drivers' ranges, transmission angles and peak loads."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import numpy as np

from ..solver.results.columns import Columns
from ..solver.results.transmission import transmission_angles
from ..solver.trajectory.base import Trajectory
from ..solver.trajectory.driven import DrivenTrajectory
from ..solver.trajectory.extremes import find_extremes, root_mean_squares


def ratios(trajectory: Trajectory) -> dict[str, str]:
    """Return each part's speed over the only driver's, where that is a constant fraction."""
    model, plan = trajectory.model, trajectory.plan
    if len(trajectory.names) != 1 or not isinstance(trajectory, DrivenTrajectory):
        return {}
    speeds: dict[Any, Fraction] = {plan.inputs[0]: Fraction(1), None: Fraction(0)}
    for subsystem in trajectory.subsystems:
        # A loop can have a constant ratio too, as a parallelogram has.
        knots = [
            knot for follow in subsystem.branch.continuations.values() for knot in follow.knots
        ]
        for unknown, slopes in zip(
            subsystem.plan.unknowns, np.array([k.jets[1] for k in knots]).T, strict=True
        ):
            guess = Fraction(float(np.median(slopes))).limit_denominator(1000)
            if np.abs(slopes - float(guess)).max() < 1e-7:
                speeds[unknown] = guess
    kind = model.quantities[trajectory.names[0]].kind
    found = {}
    for name, quantity in model.quantities.items():
        form = model.system.form(quantity.move) or {}
        is_part = name not in model.assembly.design.joints
        if is_part and quantity.kind == kind and form.keys() <= speeds.keys():
            found[name] = str(sum(factor * speeds[atom] for atom, factor in form.items()))
    return found


def driver_ranges(trajectory: Trajectory) -> dict[str, dict[str, Any]]:
    """Return each driver's range, with the others as assembled. None stands for no end."""
    found = {}
    for index, (name, law) in enumerate(zip(trajectory.names, trajectory.laws, strict=True)):
        ends = trajectory.reach(index, float(law.sample(np.zeros(1))[0][0]))
        found[name] = {
            "range": [value if math.isfinite(value) else None for value, _ in ends],
            "unit": trajectory.model.unit_of(name),
        }
    return found


def worst_transmissions(trajectory: Trajectory, duration: float) -> dict[str, dict[str, float]]:
    """Return each transmission angle's least and greatest, and its nearest to 0 or 180 degrees."""
    angles = transmission_angles(trajectory.model)
    if not angles:
        return {}
    values = trajectory.model.system.reduce([angle() for angle in angles.values()])
    found = find_extremes(trajectory, values, duration)
    low, high = found.least, found.greatest
    return {
        name: {"least": least, "greatest": greatest, "worst": min(least, 180 - greatest)}
        for name, least, greatest in zip(angles, low.tolist(), high.tolist(), strict=True)
    }


def loads(
    trajectory: Trajectory, duration: float
) -> tuple[dict[str, dict[str, Any]], dict[str, float]]:
    """Return each driver's peak and RMS effort and peak power, and each pin's greatest force."""
    if not trajectory.model.assembly.design.is_loaded:
        return {}, {}
    columns = Columns(trajectory, forces=True)
    names = [
        name
        for name, each in columns.by_name.items()
        if each.role in ("torque", "force", "power", "load")
    ]
    if not names:
        return {}, {}
    values = [columns.group_of(name)[name] for name in names]
    found, rms = (
        find_extremes(trajectory, values, duration),
        root_mean_squares(trajectory, values, duration),
    )
    peaks = dict(zip(names, np.maximum(-found.least, found.greatest).tolist(), strict=True))
    drivers, pins = {}, {}
    for column, mean in zip(names, rms.tolist(), strict=True):
        name, word = columns.by_name[column].owner, columns.by_name[column].role
        if word == "load":
            pins[name] = peaks[column]
        elif word != "power":
            drivers[name] = {"kind": word, "unit": columns.units[column], "peak": peaks[column]}
            drivers[name] |= {"rms": mean, "peak_power": peaks[f"{name}.power"]}
    return drivers, pins
