"""The cache of a `Mechanism`: what has been compiled for its present design, with no samples."""

from __future__ import annotations

import threading
from functools import cached_property

from ..model.design import Design
from ..solver.autodiff.backends import Backend
from ..solver.autodiff.collector import collector_paused
from ..solver.ik.dls import Stepper
from ..solver.ik.forward import Poser
from ..solver.ik.problem import Problem
from ..solver.pipeline import Solver
from ..solver.planning.compiled_model import CompiledModel
from ..solver.results.columns import Columns


class Compiled(Solver):
    """A `Solver` that also keeps the result's columns, and forward and inverse kinematics."""

    def __init__(self, design: Design, backend: Backend) -> None:
        super().__init__(design, backend)
        self.lock = threading.RLock()  # held while plans are made and branches are followed
        self._posers: dict[tuple[str, ...], Poser] = {}
        self._steppers: dict[tuple[str, ...], Stepper] = {}

    @cached_property
    def columns(self) -> Columns:
        with collector_paused():
            return Columns(self.trajectory, forces=True)

    def poser(self, driven: tuple[str, ...]) -> Poser:
        if driven not in self._posers:
            self._posers[driven] = Poser(
                CompiledModel(self.assembly, self.backend, driven, steer=True)
            )
        return self._posers[driven]

    def stepper(self, joints: tuple[str, ...]) -> Stepper:
        """Return the inverse kinematics solver for these joints, with every input free."""
        if joints not in self._steppers:
            self._steppers[joints] = Stepper(Problem(self.poser(()).model, joints))
        return self._steppers[joints]
