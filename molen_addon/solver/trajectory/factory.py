"""Makes a compiled model's trajectory: targeted if the design has targets, else driven."""

from __future__ import annotations

from ..planning.compiled_model import CompiledModel
from .base import Trajectory
from .driven import DrivenTrajectory
from .targeted import TargetedTrajectory
from .waiting import waiting_trajectory


def trajectory_of(model: CompiledModel) -> Trajectory:
    design = model.assembly.design
    kind = TargetedTrajectory if design.targets else DrivenTrajectory
    return waiting_trajectory(lambda: kind(model), [design.drivers[name] for name in model.driven])
