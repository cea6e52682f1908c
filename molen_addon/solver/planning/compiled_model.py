"""Collects an assembled mechanism's equations, checks its drivers, and plans the solution."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from ...model.errors import InputError, MechanismError, figure, listing, suggestion
from ..assembly.assembly import Assembly
from ..assembly.loop_closure import close_loops
from ..autodiff.backends import Backend
from ..autodiff.calculus import Substitution
from ..autodiff.expr import Variable, is_zero, mask_of
from ..mass.masses import Masses
from ..multibody.equations import (
    coupling_equations,
    declared_equations,
    pair_equations,
    ratio_equations,
)
from ..multibody.fixed_axes import add_fixed_axes
from ..multibody.kinematic_tree import KinematicTree
from ..multibody.mobility import Mobility
from ..multibody.quantities import measure
from ..multibody.system import System
from .block_solution import BlockSolution
from .blocks import Block, find_blocks
from .plan import Plan


class CompiledModel:
    """A mechanism as equations: its kinematic `tree`, its `system`, and the `plan` that solves it.

    The inputs are the quantities named in `driven`; by default the design's drivers. With `steer`,
    which is the default if the design has targets, further inputs are chosen for the remaining
    degrees of freedom, and inverse kinematics sets them. `moves` has the displacement of each input
    of both kinds, in the plan's order. `rest` has the inputs' and unknowns' values as assembled.
    """

    def __init__(
        self,
        assembly: Assembly,
        backend: Backend,
        driven: Sequence[str] | None = None,
        steer: bool | None = None,
    ) -> None:
        design = assembly.design
        self.assembly = assembly
        self.backend = backend
        self.tree = tree = KinematicTree(assembly.body_graph)
        ratios = ratio_equations(tree, assembly.gearing.ratio_constraints)
        equations = [*pair_equations(tree), *ratios, *coupling_equations(tree, assembly.couplings)]
        equations += add_fixed_axes(tree, equations, backend)
        self.quantities = measure(tree, assembly.gearing.ratio_constraints)
        self.masses = Masses(assembly, self.quantities)
        self.declared = list(declared_equations(tree, self.quantities))
        self.equations = [*equations, *self.declared]
        self.driven = list(design.drivers if driven is None else driven)
        self._check_quantities("drivers." if driven is None else "")
        self._check_carriers()
        self.moves = {name: self.quantities[name].move for name in self.driven}
        self._driven_moves = list(self.moves.values())

        # Every coordinate at rest. Only the user's own constraints can move them from zero.
        self._resting: dict[Variable, float] = dict.fromkeys(tree.coordinates, 0.0)
        if design.constraints:
            self._close_declared()
        if bool(design.targets) if steer is None else steer:
            self._take_freedom()
        self.system = System(tree, self.equations, self.moves)
        inputs = Substitution(self._resting).numbers(list(self.moves.values()))
        self.rest = dict(zip(self.system.inputs.values(), inputs, strict=True))
        self.rest |= {unknown: self._resting[unknown] for unknown in self.system.unknowns}

    def _check_quantities(self, section: str) -> None:
        """Refuse a limit, a `between` or a driver on something that has no angle or travel."""
        design = self.assembly.design
        for name, joint in design.joints.items():
            chosen = joint.between not in (None, design.first_holders(name))
            if (chosen or joint.limits) and name not in self.quantities:
                parts = listing(design.between(name))
                message = f"{parts} do not both turn about this joint's axis"
                raise InputError(f"joints.{name}.between: {message}", [name])
        for name in self.driven:
            if name not in self.quantities:
                mend = suggestion(str(name), self.quantities)
                raise InputError(
                    f"{section}{name}: this has no angle or travel to set{mend}", [name]
                )

    def _check_carriers(self) -> None:
        """Refuse a wheel that is fixed to a part, but names a carrier without that part's axle."""
        design = self.assembly.design
        for name, wheel in self.tree.body_graph.wheels.items():
            declared = design.wheels[wheel.entry]
            both = declared.on and declared.carrier
            if both and wheel.carrier not in dict(self.tree.wheel_views(name)):
                path = f"{design.sections[wheel.entry]}.{wheel.entry}.carrier"
                text = f"it turns with {declared.on!r}, whose axle is not on {declared.carrier!r}"
                raise InputError(f"{path}: {text}; leave this out, or give it there", [wheel.entry])

    def _close_declared(self) -> None:
        """Move the rest pose to the nearest one that also meets the user's own constraints."""
        system, coordinates = System(self.tree, self.equations, self.moves), list(self._resting)
        sketch = {name: pivot.at for name, pivot in self.assembly.pivots.items()}
        values = dict.fromkeys(system.inputs.values(), 0.0)
        values |= close_loops(system, sketch, self.backend)
        found = Substitution(values).numbers(system.reduce(coordinates))
        self._resting = dict(zip(coordinates, found, strict=True))

    def _take_freedom(self) -> None:
        """Add an input for each remaining degree of freedom.

        It prefers the places where a real machine has its motors: slides and pivots on the ground,
        and among those the ones with limits.
        """
        design, leads = self.assembly.design, [each.parts[0] for each in self.assembly.couplings]

        def rank(name: str) -> tuple[bool, ...]:
            quantity, joint = self.quantities[name], design.joints.get(name)
            powered = quantity.kind == "travel" or (joint is not None and joint.ground)
            free = quantity.limits is None
            return name not in design.drivers, name not in leads, not powered, free, joint is None

        candidates = {
            name: self.quantities[name].move for name in sorted(self.quantities, key=rank)
        }
        # A ball has no angle, so its body's quaternion serves: the vector part before the scalar.
        for variable, coordinate in reversed(self.tree.coordinates.items()):
            candidates[f"{coordinate.part}.{variable.index}"] = variable
        self.moves |= self.freedom.independent(self.moves | candidates)

    def needs(self, body: str) -> int:
        """Return the mask of the inputs and unknowns that a body's pose depends on."""
        coordinates = self.tree.graph.variables_in(self.tree.mask(body))
        return self.plan.needs(mask_of(*self.system.reduce(coordinates)))

    def unit_of(self, name: str) -> str:
        """Return the unit of a quantity, as the user sees it."""
        return "deg" if self.quantities[name].kind == "angle" else self.assembly.design.units

    def position_text(self, name: str, move: float) -> str:
        """Word a displacement for a message, as in "'crank' at 30 deg"."""
        return f"{name!r} at {figure(self.quantities[name].shown(move))} {self.unit_of(name)}"

    @cached_property
    def freedom(self) -> Mobility:
        """The analysis of the degrees of freedom, by the rank of the equations' Jacobian."""
        return Mobility(self.tree, self.equations, self._resting, self.backend, self._driven_moves)

    @cached_property
    def plan(self) -> Plan:
        """The solution plan. Raises unless the inputs take exactly the degrees of freedom."""
        system = self.system
        self._check_leads()
        blocks = None if system.surplus_drivers else find_blocks(system, self.rest)
        rows = sum(len(equation.rows) for equation in system.equations)
        if blocks is None or rows > len(system.unknowns):
            self._check_drivers()
        blocks = self._blocks_elsewhere() if blocks is None else blocks
        solutions = [BlockSolution(block, self.tree) for block in blocks]
        return Plan(system, self.backend, list(system.inputs.values()), solutions, system.equations)

    def _check_leads(self) -> None:
        """Refuse to drive a cam or a Geneva crank by its follower: a dwell has no inverse."""
        unknowns = mask_of(*self.system.unknowns)
        for each in self.assembly.couplings:
            moves = [move.views(self.tree)[each.frame] for move in (each.lead, each.follow)]
            lead, follow = map(mask_of, self.system.reduce(moves))
            if follow and lead & unknowns and not follow & unknowns:
                first, second = each.parts
                message = f"{second!r} cannot turn {first!r}, only follow it; drive {first!r}"
                raise MechanismError(message, [second, first, *self.driven])

    def _check_drivers(self) -> None:
        """Raise if a driven part is locked, or if there are too many or too few drivers."""
        freedom, names, moves = self.freedom, list(self.moves), list(self.moves.values())
        for count, name in enumerate(names, 1):
            if not freedom.freedoms_fixed_by([self.moves[name]]):
                locked = list(dict.fromkeys([name, *freedom.locked_parts()]))
                verb = "are" if len(locked) > 1 else "is"
                mend = "take out a link that braces them, or free a joint from the ground"
                if any(
                    {constraint.first, constraint.second} <= {*locked}
                    for constraint in self.assembly.gearing.ratio_constraints
                ):
                    mend = (
                        "a ring of meshes or belts turns only if its ratios multiply to +1, so take"
                        " a mesh out, put an idler in, or free a wheel that is held"
                    )
                raise MechanismError(
                    f"{listing(locked)} {verb} locked, so the driver of {name!r} cannot move;"
                    f" {mend}",
                    locked,
                )
            if freedom.freedoms_fixed_by(moves[:count]) < count:
                rivals = [
                    other
                    for other in names[: count - 1]
                    if freedom.freedoms_fixed_by(
                        [self.moves[n] for n in names[:count] if n != other]
                    )
                    == count - 1
                ]
                raise MechanismError(
                    f"too many drivers: the motion of {name!r} already follows from that of"
                    f" {listing(rivals)}; remove one of them",
                    [name, *rivals],
                )
        if (lacking := freedom.mobility - len(names)) > 0:
            loose = freedom.loose_parts(moves)
            wanted = "a driver" if lacking == 1 else f"{lacking} drivers"
            raise MechanismError(
                f"it lacks {wanted}: {listing(loose)} can move with nothing to decide how; add"
                " a driver or a target, or hold what should stand still",
                loose,
            )

    def _blocks_elsewhere(self) -> list[Block]:
        """Find the blocks at a regular pose, when the assembled one is singular."""
        variables = [*self.system.inputs.values(), *self.system.unknowns]
        freedom = self.freedom
        if self.assembly.couplings:  # a dwell may keep the loops singular, so free the followers
            loops = [each for each in self.equations if is_zero(each.pace)]
            freedom = Mobility(self.tree, loops, self._resting, self.backend, self._driven_moves)
        values = freedom.at_regular_pose([*self.moves.values(), *self.system.unknowns])
        blocks = find_blocks(self.system, dict(zip(variables, values, strict=True)))
        if blocks is None:
            shaky = self.freedom.shaky_parts() or self.driven
            raise MechanismError(
                f"{listing(shaky)} lie in a line and can wobble across it; make them one link,"
                " or let them form a triangle",
                shaky,
            )
        return blocks
