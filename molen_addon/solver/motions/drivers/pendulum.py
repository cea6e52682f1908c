"""A pendulum, true at any angle: u'' = -(gravity / length) sin u - damping u'."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ....geometry.arrays import PARALLEL, Array, cross, norm, parallel, unit, vector
from ....model.design import Design
from ....model.errors import InputError
from ....model.keys import GROUND, key
from ....model.values import LENGTH, Number, Point
from ...assembly.assembly import Assembly
from ...continuation.stops import last_inside
from ...dynamics.pendulums import compound_pendulum
from ...multibody.kinematic_tree import KinematicTree
from ..time_function import SteadyState, rounded_up
from .base import DriverContext, Jet, Law, Motion
from .constant import Steady
from .spring import Spring
from .swing import PendulumSolution

_DOWN = vector([0, -1, 0])
_EARTH = 9.80665  # m/s^2
_UPRIGHT = 1e-12  # degrees; nearer than this to the vertical is only rounding
_MOST_SWINGS = 100_000  # of a damped pendulum, each of which must be followed
_AT_REST = 1e-3  # the share of its first swing that is left when it counts as at rest
_LONGEST_DECAY = 200  # swings; one that takes more to come to rest counts as having no end
_LIFE = 13  # time constants, in which a swing dies down to where it has a closed form


class Swinging(Law):
    """The law of a pendulum released at the value `x0`, which is `angle` degrees from hanging."""

    def __init__(
        self, name: str, x0: float, angle: float, frequency: float, damping: float
    ) -> None:
        self._name, self._x0, self._frequency = name, x0, frequency
        self._ratio = damping / (2 * frequency)
        self._bottom, self._degrees = x0 - angle, math.copysign(180 / math.pi, angle)
        self._from_top = from_top = math.radians(180 - abs(angle))
        self._swing = PendulumSolution(math.radians(abs(angle)), from_top, self._ratio)
        self.stride = math.tau / 24 * max(1.0, self._ratio) / frequency
        self._half = 0.0  # the time of one swing, if they are all alike
        if not damping:
            # 4 K(sin(angle / 2)) / frequency, with K by the arithmetic-geometric mean.
            a, b = 1.0, math.sin(from_top / 2)
            for _ in range(12):
                a, b = (a + b) / 2, math.sqrt(a * b)
            self._half = math.pi / a / frequency
            self.period = Fraction(2 * self._half)

    @property
    def steady_state(self) -> SteadyState | None:
        if self._half:
            return SteadyState(Fraction(0), Fraction(2 * self._half))
        # In radians of the small swing. From near the top, it is slow to set off.
        time = Spring(1.0, self._ratio).settling_time(_AT_REST * min(1.0, self._from_top))
        if time > math.tau * _LONGEST_DECAY * max(1.0, self._ratio):
            return None
        return SteadyState(rounded_up(time / self._frequency), Fraction(0))

    def sample(self, times: Array) -> Jet:
        """Before time 0, it is the mirror image."""
        side: Array | float = 1.0
        since = times
        if half := self._half:  # every swing is a mirror image of the first
            halves = np.rint(times / half)
            since, side = times - half * halves, 1 - 4 * (halves / 2 - np.floor(halves / 2))
        else:
            self._check_work(float(times.max(initial=0.0)))
        angle, speed, acceleration = self._swing.sample(self._frequency * np.abs(since))
        scale = self._degrees * side
        value = self._bottom + scale * angle
        value[times == 0] = self._x0
        speed *= np.sign(since) * (scale * self._frequency)
        return value, speed, acceleration * (scale * self._frequency**2)

    def _check_work(self, time: float) -> None:
        if min(self._frequency * time, _LIFE / self._ratio) > math.tau * _MOST_SWINGS:
            message = f"it would swing over {_MOST_SWINGS:,} times as it dies down"
            mend = "shorten the duration, or give more damping or none"
            raise InputError(f"drivers.{self._name}.damping: {message}; {mend}", [self._name])

    def turning_times(self, duration: float) -> Array:
        """The end of the first swing. No later one goes as far."""
        if self._half:
            return np.array([self._half])
        self._check_work(duration)

        def returning(times: Array) -> NDArray[np.bool_]:
            speeds: Array = self._swing.sample(times)[1]
            return speeds > 0

        # A swing takes over 3 of these units. After 800, a double cannot hold what is left of it.
        for time in range(1, 800 if self._ratio < 1 else 0):
            if returning(np.array([float(time)]))[0]:
                return np.array([last_inside(returning, time - 1, time) / self._frequency])
        return np.zeros(0)


@dataclass(frozen=True)
class Pendulum(Motion, motion="pendulum"):
    """A driver with `motion = "pendulum"`."""

    summary = "A pendulum that swings under gravity, true at any angle"

    gravity: float | None = key(
        Number("m/s²", least=0), "Default: that of [run], else 9.80665 toward -Y.", first=_EARTH
    )
    damping: float = key(Number("1/s", least=0), "Its drag, over its speed.", 0.0)
    length: float | None = key(
        LENGTH, "Of the simple pendulum that swings alike. Default: from its masses, else its link."
    )

    @property
    def implied_gravity(self) -> Point:
        return 0.0, -(_EARTH if self.gravity is None else self.gravity), 0.0

    def gravity_in(self, design: Design) -> Array:
        """Return the gravity that swings it, in m/s^2."""
        gravity = vector(design.run.gravity or self.implied_gravity)
        if self.gravity is None:
            return gravity
        return self.gravity * (unit(gravity) if gravity.any() else _DOWN)

    def law(self, setting: DriverContext) -> Law:
        design, model = setting.assembly.design, setting.model
        if setting.slides:
            raise _refusal(setting, f"{setting.name!r} slides, and a pendulum turns; use a `sine`")
        gravity, body = self.gravity_in(design), swinging_body(setting.assembly, setting.name)
        if compound := compound_pendulum(model, setting.name, body, gravity):
            # The gravity that swings it, over the length of the simple pendulum that swings alike.
            drawn, pull = math.degrees(cmath.phase(compound.moment)), abs(compound.moment)
            squared = pull / compound.inertia
            if self.length and pull:
                squared = norm(gravity) / (self.length * design.metres)
        else:
            arm, axis = _arm(setting, model.tree)
            if parallel(axis, _DOWN) and not any(design.run.gravity or ()):
                raise _refusal(setting, "gravity pulls toward -Y, so its axis must be square to Y")
            if gravity.any() and parallel(axis, unit(gravity)):  # it is meant for other parts
                gravity = norm(gravity) * _DOWN
            across = gravity - (gravity @ axis) * axis
            drawn = math.degrees(math.atan2(axis @ cross(across, arm), across @ arm))
            squared = norm(across) / ((self.length or norm(arm)) * design.metres)
        angle = math.remainder(drawn + setting.x0 - model.quantities[setting.name].zero, 360)
        frequency = math.sqrt(squared)
        # Without a pull, or against so much drag, it would not stir in the age of the Earth.
        if frequency <= 1e-18 * (1 + self.damping) or not _UPRIGHT < abs(angle) < 180 - _UPRIGHT:
            return Steady(setting.x0, Fraction(0))
        law = Swinging(setting.name, setting.x0, angle, frequency, self.damping)
        if len(setting.assembly.design.drivers) > 1:
            law.period = None  # it is irrational, so it has no multiple in common with another
        return law


def _refusal(setting: DriverContext, why: str) -> InputError:
    return InputError(f"drivers.{setting.name}: {why}", [setting.name])


def _swinging_part(design: Design, name: str) -> tuple[str, int]:
    """The part that the driver `name` swings, and the sign of its turn as the value grows."""
    if name not in design.joints:
        return name, 1
    first, second = design.between(name)
    return (first, -1) if second == GROUND else (second, 1)


def swinging_body(assembly: Assembly, name: str) -> str:
    """Return the rigid body that the driver `name` swings."""
    part, wheels = _swinging_part(assembly.design, name)[0], assembly.gearing.wheels
    return wheels[part].body if part in wheels else part


def _arm(setting: DriverContext, tree: KinematicTree) -> tuple[Array, Array]:
    """Return the vector from the pivot's axis to the bob, and the axis that it turns about."""
    name, design, pivots = setting.name, setting.assembly.design, setting.assembly.pivots
    part, sign = _swinging_part(design, name)
    joints = design.links[part].joints if part in design.links else ()
    if len(joints) < 2:
        mend = "drive a link of two joints or more, or give it a `mass` off its axis"
        raise _refusal(setting, f"{part!r} has no bob to hang; {mend}")
    if name in design.joints:
        pivot, axis = name, sign * pivots[name].axis
    else:
        pins = [j for j in joints if design.joints[j].is_hinge]
        pins = [j for j in pins if len(tree.body_graph.pins[j].points) > 1] or [joints[0]]
        pivot = next((j for j in pins if design.joints[j].ground), pins[0])
        own = setting.model.quantities[name].axis
        axis = pivots[pivot].axis if own is None else own
    for joint in joints:
        arm = pivots[joint].at - pivots[pivot].at
        if norm(arm := arm - (arm @ axis) * axis) > PARALLEL * setting.assembly.size:
            return arm, axis
    text = f"every joint of {part!r} is on the axis of {pivot!r}; add one as its bob"
    raise _refusal(setting, text)
