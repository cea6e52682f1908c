"""Warnings for where the computed torques and forces differ from those of the real mechanism."""

from __future__ import annotations

from collections.abc import Iterator

from ...model.design import Design
from ..motions.drivers.keys import Keys
from ..motions.targets.keys import Keyed
from ..motions.targets.waypoints import Route
from .base import Trajectory
from .lift_off import lift_off_warnings


def run_warnings(trajectory: Trajectory, duration: float) -> list[str]:
    """Return all the warnings of a run of this length: those of its motion, then of its loads."""
    return [*trajectory.warnings(duration), *_load_warnings(trajectory, duration)]


def _load_warnings(trajectory: Trajectory, duration: float) -> Iterator[str]:
    """Yield the warnings up to `duration`. The trajectory must have been followed that far."""
    model = trajectory.model
    yield from model.masses.warnings()
    yield from lift_off_warnings(trajectory, duration)
    if model.masses.masses:
        for path, mend in _speed_jumps(model.assembly.design, duration):
            yield (
                f"{path}: its speed jumps, which takes a blow that no motor can give, and that"
                f" the torques and forces leave out; {mend}"
            )


def _speed_jumps(design: Design, duration: float) -> Iterator[tuple[str, str]]:
    """The motions whose speed is not continuous within the run, each with its remedy."""
    for section, motions in (("drivers", design.drivers), ("targets", design.targets)):
        for name, motion in motions.items():
            path = f"{section}.{name}"
            if getattr(motion, "response", None):
                continue
            if isinstance(motion, Route) and not motion.ease:
                if duration >= motion.waypoints(design.units)[0].seconds:
                    yield path, "give it `ease = true`, or a `response`"
            elif isinstance(motion, Keys | Keyed):
                speeds = motion.speeds if isinstance(motion, Keys) else motion.velocities
                if not speeds:
                    continue
                still = (0.0, (0.0, 0.0, 0.0))
                begins, ends = (0 < motion.times[end] < duration for end in (0, -1))
                if motion.loop and speeds[0] != speeds[-1]:
                    yield path, "end the loop at the speed that it begins with"
                elif not motion.loop and (
                    (begins and speeds[0] not in still) or (ends and speeds[-1] not in still)
                ):
                    yield path, "let it begin and end at rest"
