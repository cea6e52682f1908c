"""Forward kinematics: poses for given values of the drivers, on the assembled branch."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...geometry.arrays import Array
from ...model.errors import MechanismError, listing
from ..autodiff.algebra import plus
from ..autodiff.expr import Value
from ..autodiff.tape import Tape, compile_tape
from ..continuation.branch_builder import BranchBuilder
from ..continuation.predictor_corrector import STRIDE
from ..continuation.stops import first_stop
from ..planning.compiled_model import CompiledModel
from .problem import at_rest


class Poser:
    """Solves poses from drivers' moves. Other inputs stay as assembled; limits are ignored."""

    def __init__(self, model: CompiledModel) -> None:
        self.model, self.plan = model, model.plan
        self._branch_builder = BranchBuilder(model, self.plan)

    def close(self, moves: Array) -> tuple[Array, Array]:
        """Close the loops for the drivers' moves (drivers, n); return all inputs and unknowns."""
        plan, count = self.plan, moves.shape[1]
        rest = np.array([self.model.rest[u] for u in plan.inputs]).reshape(-1, 1)
        inputs = np.concatenate([moves, rest[len(moves) :].repeat(count, axis=1)])
        gains = self._branch_builder.gains[: len(moves)]
        if not plan.unknowns or not count:
            return inputs, np.empty((len(plan.unknowns), count))
        if np.count_nonzero(gains) == 1 and not rest.any():
            return inputs, self._along(int(np.argmax(gains)), inputs)

        # Several inputs move the loops: walk there, keeping each two-link group on its side.
        unknowns = self._branch_builder.rest[:, None].repeat(count, axis=1)
        signs = plan.inspect(rest[:, 0], self._branch_builder.rest)[0][:, None].repeat(
            count, axis=1
        )
        far = np.abs((inputs - rest) * self._branch_builder.gains[:, None]).max(initial=0.0)
        abs_dets = plan.inspect(rest, self._branch_builder.rest[:, None])[1]
        dips, opened = np.zeros(count, bool), np.zeros(count, int)
        for share in np.linspace(0, 1, 2 + int(min(4 * far / STRIDE, 10_000)))[1:]:
            found = plan.solve(at_rest(rest + share * (inputs - rest)), unknowns, signs, rounds=10)
            closed = found.gaps <= plan.system.tolerance
            unknowns = np.where(closed.all(axis=0), found.jets[0], unknowns)
            # A determinant that halves or doubles in a step may have passed through zero.
            steady = (found.abs_dets < 2 * abs_dets) & (abs_dets < 2 * found.abs_dets)
            dips |= ~steady.all(axis=0)
            abs_dets, opened = found.abs_dets, opened + ~closed.all(axis=0)
        # Past a change point a dyad changes side, which only continuation can tell.
        for lane in np.flatnonzero(dips & (opened < 2) & (not rest.any())).tolist():
            branch = self._branch_builder.straight(inputs[:, lane])
            if branch.extend(0.0) == 0 and branch.extend(1.0) == 1:
                unknowns[:, lane], closed[:, lane] = branch.jets(np.ones(1))[0, :, 0], True
        if not closed.all():
            equation, sample = np.argwhere(~closed)[0]
            parts = plan.equations[equation].parts
            raise self._refusal(
                inputs[:, sample], f"{listing(parts)} cannot close their loop", parts
            )
        return inputs, unknowns

    def _along(self, driver: int, inputs: Array) -> Array:
        branch, moves = self._branch_builder.along(driver), inputs[driver]
        for sample in (np.argmin(moves), np.argmax(moves)):
            if stop := first_stop(branch, 0.0, moves[sample], None):
                raise self._refusal(
                    inputs[:, sample], f"on the way there {stop.reason}", stop.parts
                )
        found: Array = branch.jets(moves)[0]
        return found

    def _refusal(self, inputs: Array, reason: str, parts: Sequence[str]) -> MechanismError:
        values = ", ".join(map(self.model.position_text, self.model.driven, inputs))
        return MechanismError(f"no pose has {values}: {reason}", parts)

    def adopt(self, other: Poser, inputs: Array, unknowns: Array) -> tuple[Array, Array]:
        """Another poser's poses of the same assembly, as this one's inputs and unknowns."""
        # Kinematic trees of one assembly have the same coordinates, in the same order.
        theirs = other.model.system.reduce(list(other.model.tree.coordinates))
        tape = compile_tape(theirs, [*other.plan.inputs, *other.plan.unknowns])
        coordinates = list(self.model.tree.coordinates)
        mine = compile_tape([*self.model.moves.values(), *self.plan.unknowns], coordinates)
        run, count = self.plan.backend.run, len(self.plan.inputs)
        found = run(mine, run(tape, np.concatenate([inputs, unknowns])))
        return found[:count], found[count:]

    @cached_property
    def _tape(self) -> Tape:
        model, origin = self.model, self.model.tree.body_graph.origin.tolist()
        values: list[Value] = [q.zero + q.gain * q.move for q in model.quantities.values()]
        for name in model.assembly.pivots:
            values += plus(model.tree.joint(name), origin)
        return compile_tape(model.system.reduce(values), [*self.plan.inputs, *self.plan.unknowns])

    def describe(self, inputs: Array, unknowns: Array) -> tuple[dict[str, Array], dict[str, Array]]:
        """Every quantity as the user sees it (n,), and every joint's position (n, 3)."""
        quantities, joints = self.model.quantities, self.model.assembly.pivots
        found = self.plan.backend.run(self._tape, np.concatenate([inputs, unknowns]))
        positions = (
            found[len(quantities) :].reshape(len(joints), 3, found.shape[1]).transpose(0, 2, 1)
        )
        return dict(zip(quantities, found, strict=False)), dict(zip(joints, positions, strict=True))
