"""The plans made for one state of a mechanism, so that each is made once. It holds no samples."""

from __future__ import annotations

import threading
from functools import cached_property

from ..model.design import Design
from ..solver.columns import Columns
from ..solver.ik.dls import Stepper
from ..solver.ik.forward import Poser
from ..solver.ik.problem import Problem
from ..solver.machine import Machine
from ..solver.solving import Solver
from ..solver.trace.backends import Backend
from ..solver.trace.collector import collector_paused


class Compiled(Solver):
    def __init__(self, design: Design, backend: Backend) -> None:
        super().__init__(design, backend)
        self.lock = threading.RLock()  # held while plans are made and tracks are scouted
        self._posers: dict[tuple[str, ...], Poser] = {}
        self._steppers: dict[tuple[str, ...], Stepper] = {}

    @cached_property
    def columns(self) -> Columns:
        with collector_paused():
            return Columns(self.course, forces=True)

    def poser(self, driven: tuple[str, ...]) -> Poser:
        if driven not in self._posers:
            self._posers[driven] = Poser(Machine(self.assembly, self.backend, driven, steer=True))
        return self._posers[driven]

    def stepper(self, joints: tuple[str, ...]) -> Stepper:
        """It steers with all the freedom, as `poser(())` has it."""
        if joints not in self._steppers:
            self._steppers[joints] = Stepper(Problem(self.poser(()).machine, joints))
        return self._steppers[joints]
