"""For the layers above the API: a mechanism's motion without a table of samples."""

from __future__ import annotations

from ..solver.film import Film
from ..staging.stage import Stage, build_stage
from .mechanism import Mechanism


def film_of(
    mechanism: Mechanism, duration: float | None = None, backend: str | None = None
) -> Film:
    """Raises if a jam or a limit cuts the run short."""
    motion = mechanism._solve(duration, backend)
    if motion.stop is not None:
        raise motion.stop
    return motion.film


def stage_of(
    mechanism: Mechanism, duration: float | None = None, backend: str | None = None
) -> Stage:
    return build_stage(film_of(mechanism, duration, backend))
