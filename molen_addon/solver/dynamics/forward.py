"""Forward dynamics: how inputs that no motor holds move under their masses' weight and inertia.

Each free input q obeys Q(q, q', q'', t) + damping * M q' = 0. Q is the effort that it would have to
supply, by virtual work as in `inverse`, and M is the inertia that it feels. The other inputs follow
their laws. The equations are integrated by Radau collocation with Newton's method, in steps of
their own choosing (Hairer and Wanner, Solving Ordinary Differential Equations II, IV.5).
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from ...geometry.arrays import Array
from ...model.errors import InputError, MechanismError, TimedText, listing
from ..autodiff.algebra import dot, minus, times, total
from ..autodiff.calculus import directional, rate
from ..autodiff.expr import Expr, Value, mask_of
from ..autodiff.tape import compile_tape
from ..continuation.branch_builder import BranchBuilder
from ..planning.compiled_model import CompiledModel
from .inverse import Efforts

NODES = 20  # of a step
_TOLERANCE = 1e-9  # of the greatest speed so far, inside a step
_NUDGE = 1e-7  # for the finite differences in Newton's method
_STEEPEST = 1e3  # a loop that moves so many times as fast as its input is at a dead point
_MOST_STEPS = 50_000
_LEGENDRE: Any = np.polynomial.legendre  # which NumPy 1 does not type
_INTEGRAL = _LEGENDRE.legint(np.eye(NODES + 1), lbnd=-1)  # from a series to its integral's


@cache
def radau_collocation() -> tuple[Array, Array, Array, Array]:
    """On -1 to 1: the nodes; the matrices from values there to their Legendre series, and to their
    integrals at the nodes; and the matrix from a series to the powers of its integral."""
    nodes = _LEGENDRE.legroots([*[0] * (NODES - 1), -1, 1]).real
    nodes[-1] = 1.0
    series = np.linalg.inv(_LEGENDRE.legvander(nodes, NODES - 1))
    integrals = _LEGENDRE.legint(np.eye(NODES), lbnd=-1)
    powers = np.zeros((NODES + 1, NODES))
    for degree, integral in enumerate(integrals.T):
        powers[: degree + 2, degree] = _LEGENDRE.leg2poly(integral[: degree + 2])
    return nodes, series, _LEGENDRE.legvander(nodes, NODES) @ integrals @ series, powers


class EquationOfMotion:
    """The left side of one free input's equation, as a function of the jets of all the inputs.

    `inputs` are the indices of those that it depends on. It can be evaluated only if
    `is_solvable`: each loop in it must be moved by one input at most.
    """

    def __init__(self, model: CompiledModel, index: int, gravity: Array, damping: float) -> None:
        self.index, self.damping, self._model = index, damping, model
        plan, tree, efforts = model.plan, model.tree, Efforts(model)
        own = plan.inputs[index]
        self._slopes = {
            x: tree.graph.variable(0) for x in plan.unknowns if plan.needs(x.mask) & own.mask
        }
        speeds: dict[Expr, Value] = {own: 1.0}
        speeds.update(self._slopes.items())
        slopes, terms = partial(directional, speeds=speeds), []

        def rates(values: Sequence[Value]) -> list[Value]:
            return [rate(value) for value in values]

        for each in model.masses.masses.values():
            center = model.system.reduce(tree.point(each.body, each.center))
            at = times(model.assembly.design.metres, center)
            way, turn = slopes(at), efforts.spin(tree.frames[each.body].attitude, slopes)
            inertia = each.mass * dot(way, way) + dot(turn, efforts.momentum(each, slopes))
            terms += [
                each.mass * dot(way, minus(rates(rates(at)), gravity.tolist())),
                dot(turn, rates(efforts.momentum(each, rates))),
                damping * inertia * rate(own),
            ]
        self._tape = compile_tape([total(terms)])
        used = set(self._tape.inputs)
        used |= {x for x, slope in self._slopes.items() if slope in used}
        needed = plan.needs(
            mask_of(*(x for x in (*plan.inputs, *plan.unknowns) if used & {*x.jet()}))
        )
        self.inputs = {i for i, u in enumerate(plan.inputs) if u.mask & needed}
        self._loops = needed & ~mask_of(*plan.inputs)
        self.has_loops = bool(self._loops)
        self.is_solvable = all(
            (plan.needs(x.mask) & mask_of(*plan.inputs)).bit_count() < 2
            for x in plan.unknowns
            if x.mask & needed
        )
        self._builders: dict[int, BranchBuilder] = {}

    def _builder(self, index: int) -> BranchBuilder:
        """For the loops of the equation that this input moves, and those that stand still."""
        if index not in self._builders:
            plan = self._model.plan
            allowed = self._loops | plan.inputs[index].mask
            equations = [each for each in plan.equations if not plan.needs(each.mask) & ~allowed]
            used = mask_of(*(row for each in equations for row in each.rows))
            self._builders[index] = BranchBuilder(self._model, plan.part(used, [], equations), [])
        return self._builders[index]

    def __call__(self, jets: Mapping[int, Array]) -> Array:
        """In N m, for jets (3, n) by input. It is NaN at or beyond a loop's dead point."""
        plan, count = self._model.plan, jets[self.index].shape[1]
        known: dict[Expr, Array] = {}
        for index in self.inputs:
            known.update(zip(plan.inputs[index].jet(), jets[index], strict=True))
            if not self._loops or not (builder := self._builder(index)).plan.unknowns:
                continue
            branch, (at, speed, acceleration) = builder.along(index), jets[index]
            if any(branch.extend(end) != end for end in (at.min(), at.max())):
                return np.full(count, np.nan)
            found = branch.jets(at)
            if np.abs(found[1].T / builder.plan.scales).max() > _STEEPEST:
                return np.full(count, np.nan)
            for x, value, slope, bend in zip(builder.plan.unknowns, *found, strict=True):
                own = value, slope * speed, slope * acceleration + bend * speed**2
                known.update(zip(x.jet(), own, strict=True))
                if x in self._slopes:
                    known[self._slopes[x]] = slope
        given = np.array([known[each] for each in self._tape.inputs]).reshape(-1, count)
        effort: Array = self._model.backend.run(self._tape, given)[0]
        return effort


class FreeMotion:
    """The motion of the free inputs of `equations`, let go from rest at `start`, in radians.

    `driven` gives the jets (3, n) of any other input at some times, and `stride_at` the longest
    step from a time. From a dead point on it keeps a steady speed, so that the run finds a jam.
    """

    def __init__(
        self,
        names: Sequence[str],
        equations: Sequence[EquationOfMotion],
        start: Array,
        driven: Callable[[int, Array], Array],
        stride_at: Callable[[float], float],
    ) -> None:
        self._names, self._equations, self._driven, self._stride_at = (
            names,
            equations,
            driven,
            stride_at,
        )
        self._free = [each.index for each in equations]
        self._others = set().union(*(each.inputs for each in equations)) - {*self._free}
        self.time, self.state = 0.0, np.array([start, 0 * start, 0 * start])
        self.peaks = np.zeros((3, len(start)))  # the greatest size of the state's entries so far
        self.is_stuck = False
        self._half = 0.01  # of the next step
        self._steps: list[tuple[float, float, Array]] = []  # start, half, series (terms, 3, free)
        self._table: tuple[Array, ...] = (np.zeros(0),)

    @property
    def step_count(self) -> int:
        return len(self._steps)

    def sample(self, times: Array, which: int) -> Array:
        """The jet (3, n) of one of the free inputs, for times from 0 on."""
        last = float(times.max(initial=0.0))
        while self.time <= last and not self.is_stuck:
            self.advance()
        jet, late = np.zeros((3, len(times))), times >= self.time
        if not late.all():
            if len(self._table[0]) != len(self._steps):
                self._table = tuple(np.array(each) for each in zip(*self._steps, strict=True))
            starts, halves, series = self._table
            step = np.searchsorted(starts, times[~late], side="right") - 1
            x = (times[~late] - starts[step]) / halves[step] - 1
            # Clenshaw's recurrence, a term at a time to spare memory.
            ahead, further = 0.0, 0.0
            for k in range(series.shape[1] - 1, -1, -1):
                term = series[step, k, :, which].T
                ahead, further = (
                    term + (2 * k + 1) / (k + 1) * x * ahead - (k + 1) / (k + 2) * further,
                    ahead,
                )
            jet[:, ~late] = ahead
        jet[1, late] = speed = np.copysign(self.peaks[1, which], self.state[1, which])
        jet[0, late] = self.state[0, which] + speed * (times[late] - self.time)
        jet[1, times == 0] = 0.0
        return jet

    def turning_times(self, end: float, which: int) -> Array:
        """When one of the free inputs turns back, up to `end`."""
        self.sample(np.array([end]), which)
        edges = [*(start for start, _, _ in self._steps if start < end), end]
        grid = np.interp(np.arange(1, 16 * len(edges) - 15) / 16, np.arange(len(edges)), edges)
        rising = self.sample(grid, which)[1] > 0
        turns = np.flatnonzero(np.diff(rising))
        low, high = grid[turns], grid[turns + 1]
        for _ in range(50 if len(turns) else 0):
            middle = (low + high) / 2
            same = (self.sample(middle, which)[1] > 0) == rising[turns]
            low, high = np.where(same, middle, low), np.where(same, high, middle)
        return low

    def advance(self) -> None:
        """Take one step, or find that a dead point is reached."""
        if len(self._steps) >= _MOST_STEPS:
            message = f"its swing takes over {_MOST_STEPS:,} steps to follow; shorten the duration"
            raise InputError(f"drivers.{self._names[0]}: {message}", self._names)
        _, series, integrate, _ = radau_collocation()
        while True:
            half = self._half = min(self._half, 4 * self._stride_at(self.time))
            is_blocked, found = self._accelerations(half)
            if found is not None:
                terms = series @ found
                fastest = max(self.peaks[1].max(), np.abs(half * integrate @ found).max(), 1e-3)
                error = half * np.abs(terms[-2:]).max() / fastest / _TOLERANCE
                if error <= 1:
                    self._half *= 3.0 if error < 1e-4 else 0.95 * error ** (-1 / NODES)
                    break
            if half < 1e-13 * max(self.time, 1.0) or (is_blocked and half < 1e-9):
                if not is_blocked:
                    message = f" the swing of {listing(self._names)} has no solution, as no mass"
                    mend = "resists it in that pose; give each an `inertia`, or a `length`"
                    raise MechanismError(
                        TimedText("at ", self.time, f"{message} {mend}"), self._names
                    )
                self.is_stuck = True
                return
            self._half /= 2 if found is not None and error < 1e3 else 4
        table = np.zeros((NODES + 2, 3, len(self._free)))
        table[:NODES, 2] = terms
        for order in (1, 0):
            table[:, order] = half * _INTEGRAL @ table[:-1, order + 1]
            table[0, order] += self.state[order]
        self._steps.append((self.time, half, table))
        self.time, self.state = self.time + 2 * half, table.sum(axis=0)
        speeds = np.abs(self.state[1] - half * (integrate[-1] - integrate) @ found)
        self.peaks[1:] = np.maximum(self.peaks[1:], [speeds.max(axis=0), np.abs(found).max(axis=0)])

    def _accelerations(self, half: float) -> tuple[bool, Array | None]:
        """Whether a dead point blocks the next step; and its accelerations (nodes, free), or None
        if Newton's method does not settle."""
        nodes, _, integrate, _ = radau_collocation()
        once, count = half * integrate, len(self._free)
        maps = np.array([once @ once, once, np.eye(NODES)])  # from the accelerations to the jets
        since = half * (nodes + 1)
        coasting = np.zeros((3, NODES, count)) + self.state[:, None] * [[[1]], [[1]], [[0]]]
        coasting[0] += since[:, None] * self.state[1]
        # The first trial is the jet itself. Each other nudges one of its entries.
        nudges = _NUDGE * np.eye(3 * count + 1)[:, 1:].reshape(-1, 3, 1, count)
        others = {i: np.tile(self._driven(i, self.time + since), len(nudges)) for i in self._others}
        found = np.tile(self.state[2], (NODES, 1))
        for _ in range(10):
            trials = coasting + maps @ found + nudges
            jets = trials.transpose(3, 1, 0, 2).reshape(count, 3, -1)
            given = others | dict(zip(self._free, jets, strict=True))
            efforts = np.array([each(given) for each in self._equations]).reshape(count, -1, NODES)
            if not np.isfinite(efforts).all():
                return True, None
            slopes = (efforts[:, 1:] - efforts[:, :1]).reshape(count, 3, count, NODES) / _NUDGE
            jacobian = np.einsum("eofn,onm->nemf", slopes, maps).reshape(NODES * count, -1)
            try:
                change = np.linalg.solve(jacobian, efforts[:, 0].T.ravel()).reshape(NODES, count)
            except np.linalg.LinAlgError:
                break
            found = found - change
            if not np.abs(maps[0] @ found).max() < 100:  # radians: it has diverged
                break
            speed = max(self.peaks[1].max(), np.abs(once @ found).max(), 1e-3)
            if half * np.abs(change).max() <= 10 * _TOLERANCE * speed:
                return False, found
        return False, None
