"""What the viewport reads off a solved motion. Values are as in the result's columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from ..autodiff import algebra
from ..autodiff.calculus import rate
from ..autodiff.expr import Value
from ..trajectory.base import Sampling
from ..trajectory.poses import PoseSampler
from ..trajectory.targeted import TargetedTrajectory


class Steering(NamedTuple):
    """How inverse kinematics fares with one target."""

    error: float
    iterations: int
    converged: bool


def _jets(poses: PoseSampler, values: Sequence[Value], orders: int) -> list[Value]:
    jets = [poses.trajectory.model.system.reduce(values)]
    while len(jets) < orders:
        jets.append([rate(value) for value in jets[-1]])
    return [value for jet in jets for value in jet]


def sampling(poses: PoseSampler, values: Sequence[Value]) -> Sampling:
    """Return a sampler of these values. Unless the motion repeats, they hold after the run."""
    sample, end = poses.trajectory.sampler(values), np.inf if poses.period else poses.duration
    return lambda times: sample(np.clip(times, 0.0, end))


def joint_values(poses: PoseSampler, names: Sequence[str], orders: int = 1) -> list[Value]:
    """Return the joints' positions and derivatives, flattened from (orders, joints, xyz)."""
    tree = poses.trajectory.model.tree
    origin = tree.body_graph.origin.tolist()
    return _jets(
        poses, [x for name in names for x in algebra.plus(tree.joint(name), origin)], orders
    )


def quantity_values(poses: PoseSampler, name: str) -> list[Value]:
    """The angle or travel, its speed and its acceleration."""
    quantity = poses.quantities[name]
    return _jets(poses, [quantity.zero + quantity.gain * quantity.move], 3)


def targeted_joints(poses: PoseSampler) -> list[str]:
    """Return the joints that follow a target, and so have an `error_value`."""
    return list(poses.trajectory.ik_columns)


def error_value(poses: PoseSampler, name: str) -> Value:
    return _jets(poses, [poses.trajectory.ik_columns[name]["ik_error"]], 1)[0]


class Tracer:
    """The positions of every joint and target at one time, cached for the viewport's redraws."""

    def __init__(self, poses: PoseSampler) -> None:
        trajectory = poses.trajectory
        self._joints, self._targets = list(poses.assembly.design.joints), list(trajectory.targets)
        words = ("ik_error", "ik_iterations", "ik_converged")
        steering = [
            value
            for name in self._targets
            for value in (
                *trajectory.targets[name],
                *(trajectory.ik_columns[name][w] for w in words),
            )
        ]
        values = [*joint_values(poses, self._joints), *_jets(poses, steering, 1)]
        self._sample = sampling(poses, values) if values else lambda times: np.zeros((0, 1))
        # Samples start from the first pose. If nothing moves, finding that was all the work.
        self._before = 0
        if isinstance(trajectory, TargetedTrajectory) and not trajectory.moving:
            self._before = trajectory.first_iterations
        self._time: float | None = None
        self.joints: dict[str, Array] = {}
        self.targets: dict[str, Array] = {}
        self.steering: dict[str, Steering] = {}

    def at(self, time: float) -> Tracer:
        if time != self._time:
            found = self._sample(np.array([time]))[:, 0]
            points, rest = np.split(found, [3 * len(self._joints)])
            self.joints = dict(zip(self._joints, points.reshape(-1, 3), strict=True))
            for name, row in zip(self._targets, rest.reshape(-1, 6), strict=True):
                self.targets[name] = row[:3]
                self.steering[name] = Steering(
                    float(row[3]), self._before + int(row[4]), bool(row[5])
                )
            self._time = time
        return self
