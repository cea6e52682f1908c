"""What each input must supply, by virtual work.

By d'Alembert's principle, each mass needs the force m (a - g) and the moment dH/dt, and each load
its opposite. An input supplies the work that all these do for a unit of its own move.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from ...model.design import Design
from ...model.errors import InputError, listing
from ...model.values import Point
from ..machine import Machine
from ..rig import Attitude
from ..trace import algebra
from ..trace.algebra import Vector, apply, dot, minus, plus, times, total
from ..trace.calculus import rate
from ..trace.expr import Value, Variable
from .masses import Lump

Derivative = Callable[[Sequence[Value]], Sequence[Value]]  # of values in the system's own terms


@dataclass(frozen=True, eq=False)
class Need:
    """A force that the mechanism must supply at a point, in metres, of a body."""

    body: str
    at: Vector
    force: Vector


def gravity_of(design: Design) -> Point:
    """In m/s^2: that of [run], or else that which a pendulum swings under, or else none."""
    implied = (motion.implied_gravity for motion in design.drivers.values())
    return design.run.gravity or next(filter(None, implied), (0.0, 0.0, 0.0))


def _rates(values: Sequence[Value]) -> Vector:
    return [rate(value) for value in values]


def _no_rates(values: Sequence[Value]) -> Vector:
    return [0.0] * len(values)


class Efforts:
    """Without `inertial`, the efforts that hold the mechanism still in each pose."""

    def __init__(self, machine: Machine, inertial: bool = True) -> None:
        self.machine, self._rates = machine, _rates if inertial else _no_rates
        self._design, self._reduce = machine.assembly.design, machine.system.reduce
        for name, load in self._design.loads.items():
            quantity = machine.quantities.get(name)
            if load.torque is not None and (quantity is None or quantity.kind != "angle"):
                copies = [each for each in machine.quantities if each.rpartition("_")[0] == name]
                mend = f"load {listing(copies, 'or')}" if copies else "give it or a joint a `force`"
                message = f"{name!r} has no one angle to turn; {mend}"
                raise InputError(f"loads.{name}.torque: {message}", [name])

    def spin(self, attitude: Attitude, derivative: Derivative) -> Vector:
        """The angular velocity, where `derivative` gives velocities."""
        if attitude.base is None or attitude.axis is None:
            quaternion = self._reduce(attitude.free)
            inverse = [quaternion[0], *times(-1.0, quaternion[1:])]
            return times(2.0, algebra.quaternion_product(derivative(quaternion), inverse)[1:])
        axis = self._reduce(apply(attitude.base.matrix, attitude.axis.tolist()))
        turn = derivative(self._reduce([attitude.angle]))[0]
        return plus(self.spin(attitude.base, derivative), times(turn, axis))

    @cached_property
    def _of_masses(self) -> list[tuple[Need, Attitude, Vector]]:
        """For each mass: its force, its attitude, and its moment."""
        rig, gravity, found = self.machine.rig, gravity_of(self._design), []
        for lump in self.machine.masses.lumps.values():
            at = times(self._design.metres, self._reduce(rig.point(lump.body, lump.center)))
            force = times(lump.mass, minus(self._rates(self._rates(at)), gravity))
            attitude = rig.frames[lump.body].attitude
            moment = self._rates(self.momentum(lump, self._rates))
            found.append((Need(lump.body, at, force), attitude, moment))
        return found

    def momentum(self, lump: Lump, derivative: Derivative) -> Vector:
        """A mass's angular momentum about its centre, where `derivative` gives velocities."""
        attitude = self.machine.rig.frames[lump.body].attitude
        turn = [self._reduce(row) for row in attitude.matrix]
        own = apply(list(zip(*turn, strict=True)), self.spin(attitude, derivative))
        return apply(turn, apply(lump.tensor.tolist(), own))

    @cached_property
    def needs(self) -> list[Need]:
        """A load on a joint counts with the holder nearest the ground."""
        rig, found = self.machine.rig, [need for need, _, _ in self._of_masses]
        for name, load in self._design.loads.items():
            if load.force is None:
                continue
            if name in rig.skeleton.pins:
                body, at = next(iter(rig.moves[rig.skeleton.pins[name]])), rig.joint(name)
            elif (rack := rig.skeleton.wheels.get(name)) is not None:
                body, at = rack.body, rig.point(rack.body, rack.center)
            else:
                body, at = name, rig.joint(self._design.links[name].joints[0])
            at = times(self._design.metres, self._reduce(at))
            found.append(Need(body, at, times(-1.0, load.force)))
        return found

    def work(self, derivative: Derivative) -> Value:
        """For a unit of the move that `derivative` is taken by."""
        terms = [dot(need.force, derivative(need.at)) for need in self.needs]
        terms += [dot(moment, self.spin(turn, derivative)) for _, turn, moment in self._of_masses]
        for name, load in self._design.loads.items():
            if load.torque is not None:
                terms.append(-load.torque * self._turn(name, derivative))
        return total(terms)

    def _turn(self, part: str, derivative: Derivative) -> Value:
        """A part's angular velocity along its own axis, as seen from the ground."""
        rig, axis = self.machine.rig, self.machine.quantities[part].axis
        assert axis is not None
        body = rig.skeleton.wheels[part].body if part in rig.skeleton.wheels else part
        spin = self.spin(rig.frames[body].attitude, derivative)
        return dot(spin, self._reduce(rig.direction(body, axis)))

    def _input(self, name: str) -> Variable:
        return self.machine.system.inputs[name]

    def effort(self, name: str) -> Value:
        """The torque in N m, or the force in N."""
        work = self.work(partial(self.machine.plan.slopes, along=self._input(name)))
        slides = self.machine.quantities[name].kind == "travel"
        return work * (1 / self._design.metres) if slides else work

    def power(self, name: str) -> Value:
        move = self._input(name)
        return self.work(partial(self.machine.plan.slopes, along=move)) * rate(move)
