"""The least-squares problem of inverse kinematics: minimize |e(q)|^2 over the free inputs q.

The rows of e are the offsets from the joints to their targets, then penalty springs for limits and
singular poses.

Everything here is scaled: lengths are fractions of the mechanism's size, and a pose is the free
inputs in radians or sizes. A `setting` holds what is given: the drivers' inputs, the unknowns of
loops that they alone move, then the targets' x, y, z.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...model.errors import MechanismError, listing
from ..autodiff.expr import Expr, Value, Variable, mask_of, select
from ..autodiff.tape import Tape, compile_tape
from ..planning.compiled_model import CompiledModel
from ..planning.plan import Plan

# A limit that is not simply on one input acts as a stiff spring that begins just inside it.
_STIFFNESS, _MARGIN = 300.0, 1e-3
# At a dead point the inputs lose control of a loop, so a spring also keeps each block's determinant
# above this share of what it was in the assembled pose: about a degree.
_CLEARANCE = 0.02


def _split(model: CompiledModel) -> tuple[Plan | None, Plan]:
    """Split the plan into the loops that drivers alone move, if any, and the rest."""
    plan, drivers = model.plan, len(model.driven)
    free = mask_of(*plan.inputs[drivers:])
    led = [x for x in plan.unknowns if not plan.needs(x.mask) & free]
    own = [each for each in plan.equations if not plan.needs(each.mask) & free]
    unsteered = plan.part(mask_of(*led), [], own)
    if not drivers or not unsteered.has_branches:
        return None, plan
    del unsteered.inputs[drivers:]
    others = [each for each in plan.equations if each not in own]
    return unsteered, plan.part(mask_of(*plan.unknowns) & ~mask_of(*led), led, others)


class Problem:
    """The residual rows, their Jacobian and the inputs' bounds, for steering these joints."""

    def __init__(self, model: CompiledModel, joints: Sequence[str]) -> None:
        self.model = model
        self.unsteered, self.plan = _split(model)
        tree, plan, size = model.tree, self.plan, model.assembly.size
        self.drivers = len(model.driven)
        self.free = model.plan.inputs[self.drivers :]
        if not self.free:
            raise MechanismError(
                f"no freedom is left to steer {listing(joints)} with; remove a driver", joints
            )
        quantities = [model.quantities.get(name) for name in list(model.moves)[self.drivers :]]
        self.scales = np.array([size if q and q.kind == "travel" else 1.0 for q in quantities])
        # The inputs whose whole turns change nothing, as no limit, wheel or loop counts them.
        counted = model.assembly.gearing.ratio_constraints or model.declared or model.plan.unknowns
        self.endless = np.array(
            [bool(q and q.kind == "angle" and not (q.limits or counted)) for q in quantities]
        )
        self.low, self.high = np.full((2, len(self.free)), [[-np.inf], [np.inf]])
        self.targets = {name: [tree.graph.variable() for _ in "xyz"] for name in joints}
        led = self.unsteered.unknowns if self.unsteered else []
        self.driven = [*plan.inputs[: self.drivers], *led]
        slides = [model.quantities[name].kind == "travel" for name in model.driven]
        self.driven_scales = np.array([*np.where(slides, size, 1.0), *map(tree.scale, led)])
        self.given = [*self.driven, *(v for t in self.targets.values() for v in t)]
        self.rest_setting = np.array([model.rest.get(x, 0.0) for x in self.given])

        # For each joint, the way to its target, in the file's units.
        self.offsets: dict[str, list[Value]] = {}
        self.rows: list[Value] = []
        for name, target in self.targets.items():
            position = model.system.reduce(tree.joint(name))
            terms = zip(target, tree.body_graph.origin.tolist(), position, strict=True)
            self.offsets[name] = [(goal - origin) - at for goal, origin, at in terms]
            rows = [row * (1 / size) for row in self.offsets[name] if self._is_steered(row)]
            if not rows:
                message = f"{name!r} cannot be steered: no freedom that is left moves it"
                raise MechanismError(message, [name])
            self.rows += rows
        self.target_rows = len(self.rows)  # the rest are springs
        self.rest = np.array([model.rest[u] for u in self.free]) / self.scales
        self.rest_unknowns = np.array([model.rest[unknown] for unknown in plan.unknowns])
        inputs = np.array([model.rest[u] for u in plan.inputs])
        self.signs, abs_dets, _ = plan.inspect(inputs, self.rest_unknowns)
        self._add_limits()
        needed = plan.needs(mask_of(*self.rows))
        # The springs that keep blocks from a singular pose, positive where they act. They come
        # last.
        self.clearances: list[Value] = []
        for block, abs_det, assembled in zip(
            plan.blocks, plan.abs_dets, abs_dets.tolist(), strict=True
        ):
            aims_a_rod = all(tree.coordinates[x].kind == "quaternion" for x in block.unknowns)
            if (
                (block.mask & needed or not aims_a_rod)
                and self._is_steered(abs_det)
                and assembled > 0
            ):
                lack = _CLEARANCE - abs_det * (1 / assembled)
                self.clearances.append(_STIFFNESS / 10 * lack)
        # A determinant's derivatives cost many times all the rest, so `pressing` traces them late.
        self.columns = self._columns([*self.rows, *[0.0] * len(self.clearances)])
        self.rows += [select(row, row, 0.0) for row in self.clearances]

    def _columns(self, rows: Sequence[Value]) -> list[list[Value]]:
        """Return minus the rows' derivatives by each free input: the Jacobian of the joints."""
        return [
            [-scale * slope for slope in self.plan.slopes(rows, u)]
            for u, scale in zip(self.free, self.scales.tolist(), strict=True)
        ]

    @cached_property
    def _clearance_tape(self) -> Tape:
        entries = [entry for column in self._columns(self.clearances) for entry in column]
        return compile_tape([*self.clearances, *entries], self.variables)

    def is_near_singular(self, state: Array) -> NDArray[np.bool_]:
        """Return whether a block in `state` is far nearer singular than its spring allows."""
        end = len(self.plan.unknowns) + len(self.rows)
        pressed = state[end - len(self.clearances) : end] / (_STIFFNESS / 10 * _CLEARANCE)
        near_singular: NDArray[np.bool_] = (pressed > 0.5).any(axis=0)
        return near_singular

    def pressing(self, values: Array) -> Array:
        """For `variables` (k, n): the clearances, then their columns, (1 + free, clearances, n)."""
        found = self.plan.backend.run(self._clearance_tape, values)
        return found.reshape(1 + len(self.free), len(self.clearances), -1)

    def _is_steered(self, value: Value) -> bool:
        return bool(self.plan.needs(mask_of(value)) & mask_of(*self.free))

    def _add_limits(self) -> None:
        system, size = self.model.system, self.model.assembly.size
        places: dict[Expr | None, int] = {u: index for index, u in enumerate(self.free)}
        for quantity in self.model.quantities.values():
            move = system.reduce([quantity.limited])[0]
            if quantity.limits is None or not self._is_steered(move):
                continue
            low, high = map(quantity.move_to, quantity.limits)
            form = system.form(quantity.limited) or {}
            offset = float(form.pop(None, 0))
            (atom, factor), *others = form.items()
            if not others and atom in places:
                i = places[atom]
                ends = sorted(
                    (end - offset) / float(factor) / self.scales[i] for end in (low, high)
                )
                self.low[i], self.high[i] = max(self.low[i], ends[0]), min(self.high[i], ends[1])
            else:
                scale = size if quantity.kind == "travel" else 1.0
                margin = min(_MARGIN * scale, (high - low) / 2)
                under, over = low + margin - move, high - margin - move
                excess = select(under, under, 0.0) + select(over, 0.0, over)
                self.rows.append(_STIFFNESS / scale * excess)

    @property
    def variables(self) -> list[Variable]:
        """The free inputs, the unknowns and the given values, in the order of `stack`."""
        return [*self.free, *self.plan.unknowns, *self.given]

    def stack(self, poses: Array, unknowns: Array, setting: Array) -> Array:
        """The values of `variables`, along the last axis but one."""
        return np.concatenate([poses * self.scales[:, None], unknowns, setting], axis=-2)

    def inputs(self, poses: Array, setting: Array) -> Array:
        """Return the values of the plan's inputs, along the last axis but one."""
        drivers, led = np.split(setting[..., : len(self.driven), :], [self.drivers], axis=-2)
        return np.concatenate([drivers, poses * self.scales[:, None], led], axis=-2)

    def close(self, poses: Array, guesses: Array, setting: Array) -> Array:
        """Jets of the unknowns, given jets of the rest. NaN where a loop does not close."""
        if not self.plan.unknowns:
            return np.empty((3, 0, poses.shape[-1]))
        signs = np.repeat(self.signs[:, None], poses.shape[-1], axis=1)
        found = self.plan.solve(self.inputs(poses, setting), guesses, signs, rounds=10)
        return np.where((found.gaps <= self.plan.system.tolerance).all(axis=0), found.jets, np.nan)

    @cached_property
    def _tape(self) -> Tape:
        entries = [entry for column in self.columns for entry in column]
        return compile_tape([*self.plan.unknowns, *self.rows, *entries], self.variables)

    def evaluate(
        self,
        poses: Array,
        guesses: Array,
        setting: Array,
        epsilon: float | None,
        found: Array | None = None,
    ) -> Array:
        """The unknowns, the rows, and the Jacobian column by column, as the rows of `found`."""
        if self.plan.unknowns:
            guesses = self.close(at_rest(poses), guesses, at_rest(setting))[0]
        if found is None:
            found = np.empty((self._tape.outputs, poses.shape[1]))
        values = self.stack(poses, guesses, setting)
        self.plan.backend.fill(self._tape, values, found)
        if self.clearances:
            ends = len(guesses) + len(self.rows) * np.arange(1, len(poses) + 2)
            places = ends[:, None] + np.arange(-len(self.clearances), 0)
            if len(lanes := np.flatnonzero((found[places[0]] > 0).any(axis=0))):
                pressing = self.pressing(values[:, lanes])
                found[places[..., None], lanes] = pressing * (pressing[0] > 0)
        if self.plan.unknowns:
            found[:, np.isnan(guesses).any(axis=0)] = np.nan
        if epsilon is not None:
            first, count = len(guesses), len(self.rows)
            rows = slice(first, first + count)
            for index, nudge in enumerate(epsilon * np.eye(len(poses))[..., None], 1):
                nudged = self.evaluate(poses + nudge, guesses, setting, None)
                start = first + index * count
                found[start : start + count] = (found[rows] - nudged[rows]) / epsilon
        return found


def at_rest(values: Array) -> Array:
    """Return values as jets with no speed or acceleration."""
    jets = np.zeros((3, *values.shape))
    jets[0] = values
    return jets
