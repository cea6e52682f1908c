"""Finds where the motion along a branch must stop: at a jam, or at a joint limit.

A jam is where the continuation got stuck. A limit is bracketed on a grid that includes the limited
quantity's turning points, and the bracket is then narrowed by repeated subdivision.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...model.errors import listing
from ..planning.compiled_model import CompiledModel
from ..planning.plan import Plan
from .branch import Branch
from .predictor_corrector import Continuation, is_closed, knot_at

_SLACK = 1e-9  # radians or sizes by which a limit may be passed, so that touching it is allowed

State = Callable[[Array], Array]  # n parameters -> jets (3, inputs and then unknowns, n)


@dataclass(frozen=True)
class Stop:
    """The end of a motion, with the reason for the user. It is a `jam`, or else a limit."""

    at: float  # the last value of the branch's parameter that can be reached
    reason: str
    parts: tuple[str, ...]
    jam: bool


def last_inside(
    outside: Callable[[Array], NDArray[np.bool_]], start: float, end: float, rounds: int = 11
) -> float:
    """Return the last value before `outside` turns true. It is false at `start`, true at `end`."""
    for _ in range(rounds):  # 32^11 exceeds a double's resolution
        grid = np.linspace(start, end, 33)
        first = 1 + int(np.argmax(np.append(outside(grid[1:-1]), True)))
        start, end = grid[first - 1], grid[first]
    return float(start)


class Limits:
    """The limits on angles and travels: of the quantities in `names`, or by default of all.

    Each limited quantity is a linear function of the plan's inputs and unknowns.
    """

    def __init__(self, model: CompiledModel, plan: Plan, names: Sequence[str] | None) -> None:
        self._model = model
        if names is None:
            names = [name for name, each in model.quantities.items() if each.limits is not None]
        self._names = names
        limited = {name: model.quantities[name] for name in names}
        self.moves = {name: quantity.limited for name, quantity in limited.items()}
        variables = [*plan.inputs, *plan.unknowns]
        self._factors = model.system.factors(list(self.moves.values()), variables)
        self._bounds = np.zeros((2, len(limited), 1))
        for row, quantity in enumerate(limited.values()):
            offset = float((model.system.form(quantity.limited) or {}).get(None, 0))
            slack = _SLACK * (model.assembly.size if quantity.kind == "travel" else 1.0)
            moves = quantity.move_to(np.array(quantity.limits)) - offset
            self._bounds[:, row, 0] = moves + np.array([-slack, slack])

    def _jets(self, state: State, at: Array) -> Array:
        jets: Array = self._factors @ state(at)
        return jets

    def _outside(self, state: State, at: Array) -> NDArray[np.bool_]:
        values = self._jets(state, at)[0]
        passed: NDArray[np.bool_] = (values < self._bounds[0]) | (values > self._bounds[1])
        return passed

    def first_passed(self, state: State, knots: Array) -> Stop | None:
        """Return the first limit that is passed along the parameter values `knots`, if any.

        It also looks between them, and at every turning point, where a limit may be grazed.
        """
        direction = 1 if knots[-1] >= knots[0] else -1
        grid = np.interp(np.arange(4 * len(knots) - 3) / 4, np.arange(len(knots)), knots)
        for _ in range(3):
            rates = self._jets(state, grid)[1]
            row, index = np.nonzero(rates[:, :-1] * rates[:, 1:] < 0)
            before, after = rates[row, index], rates[row, index + 1]
            turning = grid[index] + np.diff(grid)[index] * before / (before - after)
            grid = np.unique(np.concatenate([grid, turning]))[::direction]
        outside = self._outside(state, grid)
        if not outside.any():
            return None
        first = int(np.argmax(outside.any(axis=0)))
        stops = []
        for row in np.flatnonzero(outside[:, first]).tolist():
            passed = partial(lambda row, at: self._outside(state, at)[row], row)
            at = last_inside(passed, grid[first - 1], grid[first]) if first else grid[0]
            stops.append(self._stop(state, row, at, grid[first]))
        return min(stops, key=lambda stop: direction * stop.at)

    def _stop(self, state: State, row: int, at: float, beyond: float) -> Stop:
        name = self._names[row]
        quantity = self._model.quantities[name]
        assert quantity.limits is not None
        upper = bool(self._jets(state, np.array([beyond]))[0, row, 0] > self._bounds[1, row, 0])
        limit = f"{quantity.limits[upper]:.6g} {self._model.unit_of(name)}"
        reason = f"{name!r} passes its {'upper' if upper else 'lower'} limit of {limit}"
        return Stop(float(at), reason, (name,), jam=False)

    def repeat(self, branch: Branch) -> bool:
        """Return whether every limited quantity is back after the branch's cycle."""
        if branch.cycle is None:
            return False
        values = self._jets(
            branch.state, branch.start_knot.at + np.array([0, branch.cycle.length])
        )[0]
        return bool(np.allclose(values[:, 0], values[:, 1], rtol=1e-9, atol=1e-7))

    def free_cycles(self, branch: Branch, knots: Array) -> int:
        """Return how many cycles after the one that `knots` span are sure to pass no limit."""
        values = self._jets(branch.state, knots)[0]
        gains = values[:, -1] - values[:, 0]
        low, high = self._bounds[..., 0]
        room = np.where(gains > 0, high - values.max(axis=1), values.min(axis=1) - low)
        room -= np.ptp(values, axis=1)  # for what lies between the knots
        drifts = np.abs(gains) > 1e-7
        return max(0, int((room[drifts] / np.abs(gains[drifts])).min(initial=1e15)) - 1)


def first_stop(branch: Branch, start: float, end: float, limits: Limits | None) -> Stop | None:
    """Follow the branch from `start` to `end`, and return the first jam or limit, if any."""
    if branch.extend(start) != start:
        jam = _jam(branch, start, start)
        reason = (
            f"{listing(jam.parts)} start at a dead point, where their speeds are undefined;"
            " sketch them off it, or give the driver a `start`"
        )
        return replace(jam, reason=reason)
    if limits is not None and limits.moves:
        windows, way = branch.windows(start, end), 1 if end >= start else -1
        while (knots := next(windows, None)) is not None:
            if stop := limits.first_passed(branch.state, knots):
                return stop
            if branch.cycle and abs(knots[-1] - knots[0]) >= branch.cycle.length * (1 - 1e-9):
                ahead = limits.free_cycles(branch, knots) * branch.cycle.length
                if limits.repeat(branch) or ahead >= abs(end - knots[-1]):
                    return None
                windows = branch.windows(knots[-1] + way * ahead, end)
    reached = branch.extend(end)
    return None if reached == end else _jam(branch, end, reached)


def _jam(branch: Branch, toward: float, at: float) -> Stop:
    """Describe a jam: name the block that became singular, or the equation that failed."""
    continuation, plan = branch.continuation_toward(toward), branch.plan
    last = continuation.knots[-1]
    abs_dets = last.abs_dets
    if last.stencil:  # it holds the determinants of the poses beside it, not its own
        abs_dets = plan.inspect(branch.path.inputs(np.array([last.at]))[0, :, 0], last.jets[0])[1]
    det_ratios = abs_dets / np.max([knot.abs_dets for knot in continuation.knots], axis=0)
    if det_ratios.min(initial=1.0) < 1e-3:
        block = plan.blocks[int(np.argmin(det_ratios))]
        equations = block.equations
        moved = [plan.system.tree.coordinates[unknown].part for unknown in block.unknowns]
        what = "reach a dead point"
    else:
        gaps = np.nan_to_num(continuation.refused.gaps, nan=np.inf)
        equations = [plan.equations[int(np.argmax(gaps))]]
        moved, what = [], "cannot follow, as their dimensions disagree"
    parts = tuple(dict.fromkeys([*(part for each in equations for part in each.parts), *moved]))
    where = f" at {equations[0].label}" if len(parts) == 2 else ""
    reason = f"it jams: {listing(parts)} {what}{where}"
    if moved and last.stencil:
        reason += ", where they lie flat and cannot leave in the direction that they are driven"
    elif moved and _opens_again(continuation):
        reason += ", though only just (to pass through flat, lengths must agree to ten digits)"
    return Stop(at, reason, parts, jam=True)


def _opens_again(continuation: Continuation) -> bool:
    """Return whether the loops close again just beyond the jam.

    They do for a parallelogram whose lengths were rounded.
    """
    last = continuation.knots[-1]
    beyond = last.at + continuation.direction * continuation.path.stride(last.at) / 8
    return is_closed(
        continuation.plan,
        knot_at(continuation.plan, continuation.path, beyond, last.jets[0], last.signs),
    )
