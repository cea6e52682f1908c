"""Posing a mechanism at once while a moving target is dragged.

Following such a target over the whole run can take a second. So the drag solves only the frame
that is in view, starting from the pose that it had, and the run is solved when the drag ends.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...editing.waypoints import stops_of
from ...model.design import TARGETS
from ...model.keys import GROUND
from ...solver.results.probes import Tracer
from ...solver.trajectory.poses import PoseSampler
from ...solver.trajectory.targeted import TargetedTrajectory
from .. import live
from ..animation.deltas import DELTAS
from ..build import baking, upgrading
from ..data import storage
from .overlay.sight import Sight


def can_preview(sight: Sight) -> bool:
    """Whether a drag can be previewed: a target moves, and the build is finished and valid.

    Only then is the next build sure to replace the preview.
    """
    trajectory, status = sight.poses.trajectory, live.status_of(sight.root)
    settled = not (status.busy or status.error or status.stale)
    return isinstance(trajectory, TargetedTrajectory) and bool(trajectory.moving) and settled


class DragPreview:
    """Poses the parts on the current frame while a target is dragged. It holds no Blender data."""

    def __init__(self, sight: Sight, name: str) -> None:
        assert isinstance(sight.poses.trajectory, TargetedTrajectory)
        self._trajectory = sight.poses.trajectory.preview_copy()
        self._poses = PoseSampler(self._trajectory, sight.poses.duration)
        self._name, self._time, self._derived = name, sight.time, sight.derived
        self._was = self._derived.tracer, self._derived.stops
        upgrading.upgrade(sight.root, meshes=False)
        made = storage.made_under(sight.root)
        self._leaders = {
            piece.name: piece
            for piece in sight.solved.embodiment.pieces
            if piece.body != GROUND and piece.name in made and made[piece.name].parent == sight.root
        }
        self._values = {
            leader: [getattr(made[leader], channel)[:] for channel in DELTAS]
            for leader in self._leaders
        }

    def show(self, root: bpy.types.Object, document: dict[str, Any]) -> None:
        """Pose the objects for the target as this declaration has it."""
        design, name = self._poses.assembly.design, self._name
        target = TARGETS.read(document["targets"][name])
        self._trajectory.retarget(name, target)
        tracer, times = Tracer(self._poses).at(self._time), np.array([self._time])
        made: Any = storage.made_under(root)
        for leader, piece in self._leaders.items():
            own = np.block([[piece.rotation, piece.origin[:, None]], [0, 0, 0, 1]])
            matrix = self._poses.matrices(piece.body, times)[0] @ own
            baking.stand(made[leader], matrix[:3, 3] * design.metres, matrix[:3, :3])
        self._derived.tracer = tracer
        if stops := stops_of(replace(design, targets={name: target}), name):
            self._derived.stops = self._was[1] | {name: stops}

    def abandon(self, root: bpy.types.Object) -> None:
        """Put the objects and the overlay back as they were before the drag."""
        made = storage.made_under(root)
        for leader, values in self._values.items():
            for channel, value in zip(DELTAS, values, strict=True):
                setattr(made[leader], channel, value)
        self._derived.tracer, self._derived.stops = self._was
