"""For the layers above the API: a mechanism's motion without a table of samples."""

from __future__ import annotations

from ..embodiment.build import Embodiment, build_embodiment
from ..solver.trajectory.poses import PoseSampler
from .mechanism import Mechanism


def poses_of(
    mechanism: Mechanism, duration: float | None = None, backend: str | None = None
) -> PoseSampler:
    """Solve a mechanism and return its poses. Raises if a jam or a limit cuts the run short."""
    motion = mechanism._solve(duration, backend)
    if motion.stop is not None:
        raise motion.stop
    return motion.poses


def embodiment_of(
    mechanism: Mechanism, duration: float | None = None, backend: str | None = None
) -> Embodiment:
    return build_embodiment(poses_of(mechanism, duration, backend))
