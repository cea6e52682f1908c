"""Joint reactions: the forces in the pins of a planar linkage, where statics determines them.

The force that closes a loop is its equation's Lagrange multiplier. The multipliers L solve J' L =
dW/dx, where J is the constraints' Jacobian by the unknowns x and W is the virtual work. That is
done block by block, from the last to the first. Each pin of the spanning tree then carries whatever
hangs beyond it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial

from ...geometry.arrays import parallel, vector
from ...model.keys import GROUND
from ..autodiff.algebra import Factors, Vector, dot, minus, plus
from ..autodiff.calculus import partials
from ..autodiff.expr import Value, larger, sqrt
from ..multibody.pairs.base import KinematicPair
from ..planning.compiled_model import CompiledModel
from .inverse import Efforts

_Z = vector([0, 0, 1])


def determined_pins(model: CompiledModel, meets_change_point: Callable[[], bool]) -> list[str]:
    """Return the names of the pins whose forces are statically determinate.

    There are none in a spatial or overconstrained linkage, or in one that passes a change point,
    where the forces are unbounded. The pivot of a part with a mesh, a belt or a contact is left
    out, as it bears their unknown pull too; so is the pin of a roller.
    """
    plan = model.plan
    body_graph, assembly = model.tree.body_graph, model.assembly
    planar = all(
        pair.axis[2] == 0 if pair.only_slides else pair.only_turns and parallel(pair.axis, _Z)
        for pair in body_graph.pairs
    )
    coupled = {
        name
        for constraint in assembly.gearing.ratio_constraints
        for name in (constraint.first, constraint.second)
    }
    rows = sum(len(equation.rows) for equation in plan.equations)
    if (
        not planar
        or model.declared
        or rows != len(plan.unknowns)
        or any(set(each.parts) - coupled for each in model.system.repeated)
        or any(body_graph.wheels[name].carrier != GROUND for name in coupled)
        or any(each.frame != GROUND for each in assembly.couplings)
        or meets_change_point()
    ):
        return []
    geared = {body_graph.wheels[name].body for name in coupled} - {GROUND}
    geared |= {move.body for each in assembly.couplings for move in (each.lead, each.follow)}
    rollers = {pin for each in assembly.attachments.values() for pin in each.pins}
    return [
        name
        for name, pair in body_graph.pins.items()
        if len(pair.points) > 1 and name not in rollers
        if not (GROUND in pair.points and geared & pair.points.keys())
    ]


class JointReactions:
    """Traces the formulas of the pin forces, in newtons."""

    def __init__(self, efforts: Efforts) -> None:
        self._efforts, self._model = efforts, efforts.model
        self._design = self._model.assembly.design

    def _multipliers(self) -> dict[Value, Value]:
        """Return the Lagrange multiplier of each row of the loop equations, in newtons."""
        found: dict[Value, Value] = {}
        for block in reversed(self._model.plan.blocks):
            rows, later = [row for each in block.equations for row in each.rows], list(found)
            wanted = [
                self._efforts.work(partial(partials, variable=x)) * (1 / self._design.metres)
                - dot(partials(later, x), list(found.values()))
                for x in block.unknowns
            ]
            gradients = list(zip(*(partials(rows, x) for x in block.unknowns), strict=True))
            found.update(zip(rows, Factors(gradients).solve(wanted), strict=True))
        return found

    @cached_property
    def _forces(self) -> dict[KinematicPair, dict[str, Vector]]:
        """The force that each kinematic pair exerts on each of its bodies."""
        tree, multipliers = self._model.tree, self._multipliers()
        forces: dict[KinematicPair, dict[str, Vector]] = {pair: {} for pair in tree.moves}
        # The force that each body still needs from the pair that joins it to its parent.
        lacking: dict[str, Vector] = dict.fromkeys(tree.frames, (0.0, 0.0))
        for each in self._efforts.required_forces:
            lacking[each.body] = plus(lacking[each.body], each.force[:2])

        def pass_on(pair: KinematicPair, body: str, force: Vector) -> None:
            root = next(iter(tree.moves[pair]))
            forces[pair][body], lacking[root] = force, plus(lacking[root], force)

        for closure in tree.closures:
            rows = self._model.system.reduce(closure.pair.placing_rows(closure)[:2])
            force: Vector = [multipliers.get(row, 0.0) for row in rows]
            pass_on(closure.pair, closure.body, force)
            lacking[closure.body] = minus(lacking[closure.body], force)
        hung = {
            b: pair
            for pair, moves in tree.moves.items()
            for b in list(moves)[1:]
            if b not in forces[pair]
        }
        for body in reversed(list(tree.frames)[1:]):
            pass_on(hung[body], body, lacking[body])
        for name, pair in tree.body_graph.pins.items():
            load = self._design.loads.get(name)
            rest: Vector = load.force[:2] if load and load.force else (0.0, 0.0)
            for force in forces[pair].values():
                rest = minus(rest, force)
            forces[pair][next(iter(tree.moves[pair]))] = rest
        return forces

    def component(self, joint: str, axis: int) -> Value:
        """Return the x or y force that a pin exerts on the second part of `between`.

        For a pin in a slot, it is the force on the first part that holds the pin.
        """
        forces = self._forces[self._model.tree.body_graph.pins[joint]]
        parts = (*self._design.between(joint)[1:], *self._design.holders[joint])
        return next(forces[part] for part in parts if part in forces)[axis]

    def greatest(self, joint: str) -> Value:
        """The size of the greatest force that the pin exerts on any of its parts."""
        squared: Value = 0.0
        for force in self._forces[self._model.tree.body_graph.pins[joint]].values():
            squared = larger(dot(force, force), squared)
        return sqrt(squared)
