"""Inverse dynamics: the torque or force that each driver must supply, by virtual work.

By d'Alembert's principle, a mass m at r needs the force m (a - g) and the moment dH/dt, where H is
its angular momentum. The effort at the input q is

    Q = sum of [m (a - g) . dr/dq + dH/dt . w] - sum of [F . dr/dq + T . w]

over the masses, and over the loads' forces F and torques T. Here w is the body's angular velocity
for a unit speed of q. `Efforts.effort` traces Q, which becomes the column NAME.torque or
NAME.force.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from ...model.design import Design
from ...model.errors import InputError, listing
from ...model.values import Point
from ..autodiff import algebra
from ..autodiff.algebra import Vector, apply, dot, minus, plus, times, total
from ..autodiff.calculus import rate
from ..autodiff.expr import Value, Variable
from ..mass.masses import MassProperties
from ..multibody.frames import Attitude
from ..planning.compiled_model import CompiledModel

Derivative = Callable[[Sequence[Value]], Sequence[Value]]  # of values in the system's own terms


@dataclass(frozen=True, eq=False)
class PointForce:
    """A force that the mechanism must supply at a point, in metres, of a body."""

    body: str
    at: Vector
    force: Vector


def gravity_of(design: Design) -> Point:
    """Return gravity in m/s^2: that of [run], or else a pendulum driver's, or else zero."""
    implied = (motion.implied_gravity for motion in design.drivers.values())
    return design.run.gravity or next(filter(None, implied), (0.0, 0.0, 0.0))


def _rates(values: Sequence[Value]) -> Vector:
    return [rate(value) for value in values]


def _no_rates(values: Sequence[Value]) -> Vector:
    return [0.0] * len(values)


class Efforts:
    """Traces the formulas of a model's driving torques, forces and powers.

    With `inertial` false they are the static efforts, which hold the mechanism still in each pose.
    """

    def __init__(self, model: CompiledModel, inertial: bool = True) -> None:
        self.model, self._rates = model, _rates if inertial else _no_rates
        self._design, self._reduce = model.assembly.design, model.system.reduce
        for name, load in self._design.loads.items():
            quantity = model.quantities.get(name)
            if load.torque is not None and (quantity is None or quantity.kind != "angle"):
                copies = [each for each in model.quantities if each.rpartition("_")[0] == name]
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
    def _of_masses(self) -> list[tuple[PointForce, Attitude, Vector]]:
        """For each mass: its force, its attitude, and its moment."""
        tree, gravity, found = self.model.tree, gravity_of(self._design), []
        for mass_properties in self.model.masses.masses.values():
            at = times(
                self._design.metres,
                self._reduce(tree.point(mass_properties.body, mass_properties.center)),
            )
            force = times(mass_properties.mass, minus(self._rates(self._rates(at)), gravity))
            attitude = tree.frames[mass_properties.body].attitude
            moment = self._rates(self.momentum(mass_properties, self._rates))
            found.append((PointForce(mass_properties.body, at, force), attitude, moment))
        return found

    def momentum(self, mass_properties: MassProperties, derivative: Derivative) -> Vector:
        """A mass's angular momentum about its centre, where `derivative` gives velocities."""
        attitude = self.model.tree.frames[mass_properties.body].attitude
        turn = [self._reduce(row) for row in attitude.matrix]
        own = apply(list(zip(*turn, strict=True)), self.spin(attitude, derivative))
        return apply(turn, apply(mass_properties.tensor.tolist(), own))

    @cached_property
    def required_forces(self) -> list[PointForce]:
        """The forces to supply: m (a - g) for each mass, and the opposite of each load's force.

        A load on a joint acts on that joint's body nearest the ground.
        """
        tree, found = self.model.tree, [need for need, _, _ in self._of_masses]
        for name, load in self._design.loads.items():
            if load.force is None:
                continue
            if name in tree.body_graph.pins:
                body, at = next(iter(tree.moves[tree.body_graph.pins[name]])), tree.joint(name)
            elif (rack := tree.body_graph.wheels.get(name)) is not None:
                body, at = rack.body, tree.point(rack.body, rack.center)
            else:
                body, at = name, tree.joint(self._design.links[name].joints[0])
            at = times(self._design.metres, self._reduce(at))
            found.append(PointForce(body, at, times(-1.0, load.force)))
        return found

    def work(self, derivative: Derivative) -> Value:
        """Return the virtual work per unit of the displacement that `derivative` is taken by."""
        terms = [dot(each.force, derivative(each.at)) for each in self.required_forces]
        terms += [dot(moment, self.spin(turn, derivative)) for _, turn, moment in self._of_masses]
        for name, load in self._design.loads.items():
            if load.torque is not None:
                terms.append(-load.torque * self._turn(name, derivative))
        return total(terms)

    def _turn(self, part: str, derivative: Derivative) -> Value:
        """A part's angular velocity along its own axis, as seen from the ground."""
        tree, axis = self.model.tree, self.model.quantities[part].axis
        assert axis is not None
        body = tree.body_graph.wheels[part].body if part in tree.body_graph.wheels else part
        spin = self.spin(tree.frames[body].attitude, derivative)
        return dot(spin, self._reduce(tree.direction(body, axis)))

    def _input(self, name: str) -> Variable:
        return self.model.system.inputs[name]

    def effort(self, name: str) -> Value:
        """Return the torque in N m, or the force in N, that the input `name` must supply."""
        work = self.work(partial(self.model.plan.slopes, along=self._input(name)))
        slides = self.model.quantities[name].kind == "travel"
        return work * (1 / self._design.metres) if slides else work

    def power(self, name: str) -> Value:
        move = self._input(name)
        return self.work(partial(self.model.plan.slopes, along=move)) * rate(move)
