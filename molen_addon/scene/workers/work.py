"""The jobs that an edit starts. They read no Blender data, and so can run in a worker process.

`solve` takes an `Order`, and yields a `Posed` for quick feedback and then a `Finished` with the
baked motion. `collide` looks for collisions afterwards.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...analysis.collisions import collision_warnings
from ...api.mechanism import Mechanism
from ...editing.drafts import Draft, draft_of
from ...embodiment.build import Embodiment
from ...geometry.detail import detailed
from ...model.documents import Document
from ...model.errors import MolenError
from ...solver.autodiff.backends import choose_backend, fallback_notice
from ..build import building
from ..data import waypoint_copies
from ..data.settings import Settings
from ..data.storage import Record
from .jobs import Failed, Job


@dataclass(frozen=True, eq=False)
class Order:
    """The input of `solve`: a mechanism's record, and what is wanted of it."""

    record: Record
    settings: Settings
    build: bool  # the objects are out of date, so meshes and keys are wanted
    baked: bool  # the objects have all the keys of the declaration that they show
    lost: bool  # if the declaration fails, the last valid one must be solved again
    time: float | None  # seconds: the time of the early pose; None for no early pose


@dataclass(frozen=True, eq=False)
class Solved:
    """A solved mechanism. Panels and the overlay sample its `embodiment.poses`."""

    document: Document
    embodiment: Embodiment
    report: dict[str, Any]  # "mobility", "period", "ratios", "gears", "meshes" and "belts"
    draft: Draft
    warnings: tuple[str, ...]

    @cached_property
    def mechanism(self) -> Mechanism:
        return Mechanism(**self.document)


@dataclass(frozen=True, eq=False)
class Posed:
    """The early result: the parts' shapes and places at one frame, with no motion yet."""

    document: Document  # as the record has it
    pose: building.PosedPieces
    seconds: float  # how long the job had run by then


@dataclass(frozen=True, eq=False)
class Finished:
    """The last result: the solved mechanism, and the meshes and keys to write."""

    document: Document  # as the record has it
    copies: dict[str, Any]  # its waypoint files, from before they were read for solving
    solved: Solved
    bake_data: building.BakeData | None  # None if the objects show it already
    seconds: float  # how long the job ran


def is_build(result: object) -> bool:
    """Return whether applying this result changes Blender's data."""
    return isinstance(result, Posed) or (
        isinstance(result, Finished) and result.bake_data is not None
    )


def solve(order: Order, job: Job) -> Iterator[object]:
    """Yield the results for the declared mechanism.

    If it is invalid, yield a `Failed`, and then the results for the last valid declaration where
    those are needed again.
    """
    posed, good = False, order.record.shown
    try:
        for state in _states(order, order.record.mechanism, order.build, job):
            posed = True
            yield state
    except MolenError as error:
        yield Failed(str(error), error.parts)
        if good is not None and (order.lost or posed):  # a pose has cleared the keys
            with suppress(MolenError):
                yield from _states(order, good, posed or not order.baked, job)


def _states(order: Order, stored: Document, build: bool, job: Job) -> Iterator[object]:
    """Solve one declaration and, with `build`, shape, pose and bake it."""
    settings, began = order.settings, time.monotonic()
    job.step("Solving", 0.05)
    copies = waypoint_copies.copies_for(stored, order.record.copies)
    document = waypoint_copies.filled_in(stored, copies)
    draft = draft_of(document, choose_backend(settings.backend))
    job.step("Fitting parts", 0.25)
    with detailed(settings.detail):
        embodiment, bake_data = draft.embodiment(), None
    if build:
        solids = building.solids_of(
            embodiment, settings, lambda x: job.step("Shaping", 0.4 + 0.2 * x)
        )
        if order.time is not None:
            pose = building.pose_of(embodiment, solids, order.time)
            yield Posed(stored, pose, time.monotonic() - began)
        bake_data = building.bake_data_of(
            embodiment, settings, solids, lambda x: job.step("Baking", 0.6 + 0.4 * x)
        )
    poses = embodiment.poses
    slower = filter(None, [None if settings.backend else fallback_notice(faults_only=True)])
    solved = poses.warnings()
    said = map(settings.timing.in_frames, (*solved, *embodiment.warnings, *slower))
    warnings = tuple(dict.fromkeys(said))
    state = Solved(document, embodiment, draft.report(), draft, warnings)
    yield Finished(stored, copies, state, bake_data, time.monotonic() - began)


def collide(document: Document, backend: str | None, job: Job) -> Iterator[object]:
    """Yield the warnings about collisions, as one tuple.

    This solves the mechanism again, in another worker than the edit's, so that it holds up no edit.
    """
    job.step("Looking for collisions", 0.3)
    embodiment = draft_of(document, choose_backend(backend)).embodiment()
    job.step("Looking for collisions", 0.6)
    yield tuple(collision_warnings(embodiment)) if len(embodiment.pieces) > 1 else ()
