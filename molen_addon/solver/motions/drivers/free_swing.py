"""Pendulums that the equation of a simple pendulum does not describe.

Such a one hangs from a moving part or from another pendulum, or moves masses through a loop, a cam
or a rack. If it has a mass, its law is found by forward dynamics. Otherwise the user is told.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from ....geometry.arrays import Array
from ...dynamics.forward import EquationOfMotion, FreeMotion
from ...dynamics.pendulums import compound_pendulum
from ...planning.compiled_model import CompiledModel
from ..time_function import SteadyState, rounded_up
from .base import Jet, Law
from .constant import Steady
from .pendulum import Pendulum, swinging_body

_AT_REST = 1e-3  # the share of its greatest speed and acceleration that is left at rest
_MOST_SEARCHED = 1000  # steps, in search of the end of a swing or of its dying down
_LEAST_DRAG = 2e-3  # damping times stride; with less, a swing counts as having no end
_USUAL_STRIDE = 0.05  # seconds


class FreeSwing(Law):
    """The angle of input number `which` of a `FreeMotion`. `zero` is the angle as assembled."""

    def __init__(self, motion: FreeMotion, which: int, zero: float, stride: float) -> None:
        self._motion, self._which, self._zero, self.stride = motion, which, zero, stride
        self.half = 0.0  # the time of one swing, if they are all alike
        self.dies_down = False

    @cached_property
    def steady_state(self) -> SteadyState | None:
        motion = self._motion
        if self.half:
            return SteadyState(Fraction(0), Fraction(2 * self.half))
        while self.dies_down and motion.step_count < _MOST_SEARCHED and not motion.is_stuck:
            motion.advance()
            if (np.abs(motion.state[1:]) <= _AT_REST * motion.peaks[1:]).all():
                return SteadyState(rounded_up(motion.time), Fraction(0))
        return None

    def sample(self, times: Array) -> Jet:
        """Before time 0, it is the mirror image."""
        if self.half:  # each swing retraces the one before
            times = times - 2 * self.half * np.rint(times / (2 * self.half))
        angle, speed, acceleration = np.degrees(self._motion.sample(np.abs(times), self._which))
        return self._zero + angle, speed * np.sign(times), acceleration

    def turning_times(self, duration: float) -> Array:
        if self.half:
            return np.array([self.half])
        return self._motion.turning_times(duration, self._which)


def swing_freely(model: CompiledModel, laws: list[Law], drive: Callable[[int, Array], Jet]) -> None:
    """Replace, in `laws`, those of such pendulums. `drive` gives an input's jet in radians."""
    design, inputs = model.assembly.design, model.plan.inputs
    # A target may move any input that has no law.
    moving = {
        i for i in range(len(inputs)) if i >= len(laws) or laws[i].period != 0 or laws[i].drift
    }
    equations: dict[int, EquationOfMotion] = {}
    exact: set[int] = set()
    for index, name in enumerate(model.driven):
        motion = design.drivers[name]
        if not isinstance(motion, Pendulum) or motion.length:
            continue
        gravity, body = motion.gravity_in(design), swinging_body(model.assembly, name)
        equation = EquationOfMotion(model, index, gravity, motion.damping)
        compound = compound_pendulum(model, name, body, gravity)
        if not compound and not _is_weighted(model, body):
            if any(model.needs(body) & inputs[other].mask for other in moving - {index}):
                why = "it has no mass, so it swings as if what it hangs from stood still"
            elif index in equation.inputs:
                why = "it has no mass, so the masses that it moves do not act on its swing"
            else:
                continue
            mend = "give it a `mass` for its true swing, or the driver a `length` to keep this one"
            laws[index].doubts = [f"drivers.{name}: {why}; {mend}"]
        elif not equation.is_solvable or max(equation.inputs, default=0) >= len(laws):
            why = (
                "it swings as a simple pendulum on a still pivot, and its torque is what that"
                " takes: Molen finds no free swing where a target or a loop of two drivers moves it"
            )
            laws[index].doubts = [f"drivers.{name}: {why}; give the driver a `length` to accept it"]
        elif index in equation.inputs:
            equations[index] = equation
            if compound and compound.is_whole and not equation.has_loops:
                exact.add(index)

    groups: list[set[int]] = []
    for index, equation in equations.items():
        group = {index} | (equation.inputs & equations.keys())
        joined = [each for each in groups if each & group]
        groups = [each for each in groups if not each & group] + [group.union(*joined)]
    for group in groups:
        own = [equations[index] for index in sorted(group)]
        movers = moving & set().union(*(each.inputs for each in own)) - group
        if movers or len(group) > 1 or not group <= exact:
            _replace_laws(model, laws, drive, own, movers)


def _is_weighted(model: CompiledModel, body: str) -> bool:
    """Whether a link with a mass is pinned to the body, as a seat is to the hangers of a swing."""
    links = model.assembly.design.links
    joints = {*links[body].joints} if body in links else set()
    own = {joint for joint in joints if not model.assembly.design.joints[joint].ground}
    return any(
        each.mass
        and name in links
        and own & {*links[name].joints}
        # What it hangs from does not move with it.
        and model.needs(name) & model.needs(body) == model.needs(body)
        for name, each in model.masses.masses.items()
    )


def _replace_laws(
    model: CompiledModel,
    laws: list[Law],
    drive: Callable[[int, Array], Jet],
    equations: Sequence[EquationOfMotion],
    movers: set[int],
) -> None:
    """For pendulums that act on each other. `movers` are the drivers that move them."""
    free = [each.index for each in equations]
    names = [model.driven[index] for index in free]

    def driven(index: int, times: Array) -> Array:
        return np.array(np.broadcast_arrays(*drive(index, times)))

    def stride_at(time: float) -> float:
        return min((laws[index].stride_at(time) for index in movers), default=math.inf)

    start = np.array([driven(index, np.zeros(1))[0, 0] for index in free])
    motion = FreeMotion(names, equations, start, driven, stride_at)
    motion.advance()
    if not movers and not motion.is_stuck and motion.peaks[2].max() < 1e-11:
        for index, angle in zip(free, start.tolist(), strict=True):  # it hangs at rest
            laws[index] = Steady(model.quantities[model.driven[index]].shown(angle), Fraction(0))
        return
    strides = [laws[index].stride for index in (*free, *movers)]
    stride = min(*strides, _USUAL_STRIDE / math.sqrt(max(motion.peaks[2].max() / 25, 1.0))) / 2
    half, dampings = 0.0, [each.damping for each in equations]
    if not movers and dampings == [0.0]:
        way = np.sign(motion.state[1, 0])
        while (
            way * motion.state[1, 0] > 0
            and motion.step_count < _MOST_SEARCHED
            and not motion.is_stuck
        ):
            motion.advance()
        half = next(iter(motion.turning_times(motion.time, 0).tolist()), 0.0)
    for which, (index, name) in enumerate(zip(free, names, strict=True)):
        laws[index] = law = FreeSwing(motion, which, model.quantities[name].zero, stride)
        law.half, law.dies_down = half, not movers and min(dampings) * stride > _LEAST_DRAG
        if half and len(laws) == 1:  # it is irrational, so shares no multiple with another driver's
            law.period = Fraction(2 * half)
