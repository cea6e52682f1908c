"""Solves many designs of one planar linkage at once, with their dimensions as variables.

This is the fast path of a sweep. It serves linkages made of dyads (two-link groups), which have a
closed form. It marks as `sure` only the designs that stay well clear of every singular pose. Those
need no continuation, since each dyad keeps the branch of its sketch.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ..geometry.arrays import Array
from ..model.design import Design
from ..model.errors import MechanismError
from ..model.keys import GROUND
from ..model.values import LARGEST, SMALLEST
from .autodiff.algebra import dot, minus, plus, total
from .autodiff.backends import Backend
from .autodiff.calculus import Substitution, rate
from .autodiff.expr import Expr, Graph, Value, Variable, mask_of
from .autodiff.tape import Tape, compile_tape
from .motions.drivers.constant import Constant
from .motions.drivers.sine import Sine
from .multibody.equations import pair_equations
from .multibody.kinematic_tree import KinematicTree
from .multibody.quantities import wrapped
from .multibody.sketch import drawn_points, sketch_body_graph
from .multibody.system import System
from .pipeline import Solver
from .planning.block_solution import BlockSolution
from .planning.blocks import Block
from .planning.plan import Plan, jets_of
from .results.columns import Column, Columns
from .results.history import sample_count
from .results.transmission import transmission_angles
from .trajectory.base import Trajectory
from .trajectory.extent import USUAL_SPAN
from .trajectory.extremes import Peaks, Rows, climb, extremes_of
from .trajectory.time_grid import jittered

_DIMENSION = re.compile(r"joints\.[^.]+\.at\.[01]|links\.[^.]+\.(length|lengths\.[012])")
_STEP = 0.05  # radians or sizes: the most that a driver may move between two poses checked
_SWELL = 1.3  # the most that the dyads' determinant may change by; near a zero, it is 1.7 or more
_FINEST = 64  # poses checked for each sample, at most
_BATCH = 32768  # poses
_SEARCH = 4  # poses to a step, among which extremes are bracketed
_MOST_SEARCHED = 1 << 20  # poses of one design


def _is_plain(design: Design, paths: Sequence[str]) -> bool:
    """Return whether varying `paths` changes nothing but the shape of a simple planar linkage."""
    others = design.wheels or design.constraints or design.targets
    limits = [joint.limits for joint in design.joints.values()]
    limits += [link.limits for link in design.links.values()]
    return (
        not others
        and not any(limits)
        and all(map(_DIMENSION.fullmatch, paths))
        and all(joint.is_hinge and joint.axis[2] > 0 for joint in design.joints.values())
        and all(
            isinstance(motion, Constant) or (isinstance(motion, Sine) and motion.center is None)
            for motion in design.drivers.values()
        )
        and all(motion.start is None for motion in design.drivers.values())
    )


def _dyads(system: System) -> list[BlockSolution] | None:
    solutions, waiting, undecided = [], list(system.equations), mask_of(*system.unknowns)
    while waiting:
        ready = [each for each in waiting if (each.mask & undecided).bit_count() == 2]
        if not ready:
            return None
        block = Block(system.tree.graph.variables_in(ready[0].mask & undecided), ready[:1])
        solutions.append(BlockSolution(block, system.tree))
        waiting.remove(ready[0])
        undecided &= ~block.mask
    return None if undecided or any(each.dyad is None for each in solutions) else solutions


def _rows(variables: Sequence[Variable], given: Mapping[Variable, Array], count: int) -> Array:
    """Each variable's value for each design; zero for an input or a guess."""
    rows = [given.get(variable, np.zeros(count)) for variable in variables]
    return np.reshape(rows, (len(rows), count))


def _longest_step(trajectory: Trajectory, end: float) -> float:
    """The most seconds between two poses that are checked."""
    gains = trajectory.branch_builder.gains
    speeds = np.abs(trajectory.drives(jittered(0, end, 96))[1]).max(axis=1) * gains
    turns = (
        abs(float(each.drift)) for each in trajectory.driver_periodicities.values() if each.angle
    )
    fastest = max(speeds.max(initial=1e-300), math.tau * max(turns, default=0.0))
    return float(min(_STEP / fastest, end / 4, *(law.stride / 4 for law in trajectory.laws)))


def _pose_count(trajectory: Trajectory, end: float) -> int:
    return math.ceil(_SEARCH * end / _longest_step(trajectory, end)) + 1


class DesignBatch:
    """One traced linkage, evaluated for many sets of dimensions. Make it with `plan`."""

    @staticmethod
    def plan(
        design: Design, paths: Sequence[str], columns: Sequence[str], backend: Backend
    ) -> DesignBatch | None:
        """Return a batch that varies `paths` and gives `columns`; None if the design is unfit."""
        if not _is_plain(design, paths):
            return None
        try:
            trajectory = Solver(design, backend).trajectory
        except MechanismError:
            return None
        known = Columns(trajectory).by_name
        # Without a change point, the pose is back as soon as the drivers are.
        period, given = trajectory.drivers_period(), design.run.duration
        duration = (period and Fraction(period)) if given is None else Fraction(given)
        duration = USUAL_SPAN if given is None and period == 0 else duration
        if (
            not duration  # as with a steady slide, each design has an end of its own
            or _pose_count(trajectory, float(duration)) > _MOST_SEARCHED
            or trajectory.model.tree.is_spatial
            or trajectory.drives(np.zeros(1))[0].any()
            or set(columns) - known.keys()
        ):
            return None
        graph, base = Graph(), trajectory.model
        dimensions = {path: graph.variable(0) for path in paths}
        body_graph = sketch_body_graph(design, dimensions)
        vars(body_graph).update(size=base.tree.body_graph.size, origin=base.tree.body_graph.origin)
        tree = KinematicTree(body_graph, graph)
        # The two kinematic trees have the same coordinates in the same order.
        twin = Substitution(dict(zip(base.tree.coordinates, tree.coordinates, strict=True)))
        moves = {name: twin([quantity.move])[0] for name, quantity in base.quantities.items()}
        system = System(tree, pair_equations(tree), {name: moves[name] for name in base.driven})
        used = mask_of(*(x for pair in body_graph.pairs for at in pair.points.values() for x in at))
        if (solutions := _dyads(system)) is None or mask_of(*dimensions.values()) & ~used:
            return None
        plan = Plan(system, backend, list(system.inputs.values()), solutions, system.equations)
        chosen = [known[name] for name in columns]
        return DesignBatch(trajectory, duration, plan, solutions, dimensions, moves, chosen)

    def __init__(
        self,
        trajectory: Trajectory,
        duration: Fraction,
        plan: Plan,
        solutions: Sequence[BlockSolution],
        dimensions: dict[str, Variable],
        moves: dict[str, Value],
        columns: Sequence[Column],
    ) -> None:
        self._trajectory, self._plan, self._dimensions = trajectory, plan, dimensions
        self.duration, period = duration, trajectory.drivers_period()
        self.is_whole = period is not None and duration >= period * (1 - 1e-9)
        self.search_count = _pose_count(trajectory, float(duration))
        self._design, self._columns = trajectory.model.assembly.design, [c.name for c in columns]
        self._angles = {c.name: c.owner for c in columns if c.role == "angle"}
        self._travels = [c.name for c in columns if c.role == "travel"]
        tree, reduce = plan.system.tree, plan.system.reduce
        origin = tree.body_graph.origin.tolist()
        places = {name: reduce(plus(tree.joint(name), origin)) for name in self._design.joints}
        transmission = transmission_angles(trajectory.model, tree)

        def formula(column: Column) -> Value:
            name, word = column.owner, column.role
            if word == "transmission":
                return reduce([transmission[name]()])[0]
            if word[-1] in "xy":
                value, order = places[name]["xy".index(word[-1])], ("", "v", "a").index(word[:-1])
            else:
                value = trajectory.model.quantities[name].gain * reduce([moves[name]])[0]
                order = {"speed": 1, "accel": 2}.get(word, 0)
            for _ in range(order):
                value = rate(value)
            return value

        abs_det: Value = 1.0
        unit = tree.body_graph.size**-2  # so that a long product stays within range
        misses: list[list[Value]] = [[] for _ in solutions]
        for each in solutions:
            assert each.dyad is not None
            abs_det = abs_det * each.dyad.opening() * unit
        for name, drawn in drawn_points(self._design, dimensions).items():
            deciding = [i for i, s in enumerate(solutions) if s.block.mask & mask_of(*places[name])]
            if deciding:
                way = minus(places[name], drawn)
                misses[deciding[-1]].append(dot(way, way))
        values = [*map(formula, columns), abs_det]
        # What depends on time alone, such as the crank's sine, is worked out once for all designs.
        timed = mask_of(*plan.inputs)
        nodes = [node for node in tree.graph.nodes.values() if not node.mask & ~timed]
        stand_ins: dict[Expr, Variable] = {node: tree.graph.variable(0) for node in nodes}
        self._tape = plan.compile_unchecked(values, stand_ins)
        meanings = {variable: node for node, variable in stand_ins.items()}
        needed = [meanings.get(variable, variable) for variable in self._tape.inputs]
        self._timed = np.array([bool(node.mask & timed) for node in needed], bool)
        self._time_tape = compile_tape(list(compress(needed, self._timed)), jets_of(plan.inputs))
        self._miss_tapes = [plan.compile_unchecked([total(each)]) for each in misses]
        self._place_tape = plan.compile_unchecked([x for at in places.values() for x in at[:2]])

    def times(self, rate: Fraction) -> Array:
        count = sample_count(self.duration, rate)
        return np.arange(count, dtype=np.float64) * rate.denominator / rate.numerator

    def _at_rest(self, tape: Tape, given: dict[Variable, Array], count: int) -> Array:
        return self._plan.backend.run(tape, _rows(tape.inputs, given, count))

    def _assemble(self, points: Array) -> tuple[dict[Variable, Array], NDArray[np.bool_]]:
        """Each design's dimensions and branches, and whether those are beyond doubt."""
        given = dict(zip(self._dimensions.values(), points.T, strict=True))
        lengths = points[:, [path.startswith("links.") for path in self._dimensions]]
        sure = (np.abs(points) <= LARGEST).all(axis=1) & (lengths >= SMALLEST).all(axis=1)
        ones = np.ones(len(points))
        for sign, tape in zip(self._plan.signs, self._miss_tapes, strict=True):
            left, right = (
                self._at_rest(tape, given | {sign: s}, len(ones))[0] for s in (ones, -ones)
            )
            given[sign] = np.where(left <= right, 1.0, -1.0)
            sure &= np.abs(left - right) > 1e-9 * (left + right)
        return given, sure

    def solve(
        self, points: Array, rate: Fraction, out: Mapping[str, Array] | None = None
    ) -> tuple[dict[str, Array], NDArray[np.bool_]]:
        """For points (designs, paths): each column (designs, samples), and which designs are sure.

        A column that `out` has an array for is written there.
        """
        samples, end, out = len(self.times(rate)), float(self.duration), out or {}
        values = {
            c: out[c] if c in out else np.empty((len(points), samples)) for c in self._columns
        }
        fineness = math.ceil(1 / (rate * _longest_step(self._trajectory, end)))
        if fineness > _FINEST:
            return values, np.zeros(len(points), bool)
        grid = np.arange(math.ceil(end * rate * fineness - 1e-9) + 1) / float(rate * fineness)
        with np.errstate(all="ignore"):
            given, sure = self._assemble(points)
            for chosen, column, value, _ in self._sampled(given, sure, grid):
                values[column][chosen] = value[:, ::fineness][:, :samples]
        return values, sure

    def bounds(
        self, points: Array, columns: Sequence[str]
    ) -> tuple[dict[str, tuple[Array, Array]], NDArray[np.bool_]]:
        """The least and the greatest of these columns for each design, and which are sure."""
        designs, end = len(points), float(self.duration)
        grid, found = np.linspace(0, end, self.search_count), []
        offsets = np.zeros((len(self._columns), designs))
        with np.errstate(all="ignore"):
            given, sure = self._assemble(points)
            for chosen, column, value, offset in self._sampled(given, sure, grid):
                if column in columns:
                    index, peaks = self._columns.index(column), Peaks.among(grid, value)
                    peaks.rows += index * designs + chosen.start
                    offsets[index, chosen] = offset
                    found.append(peaks)
            own = _rows(list(compress(self._tape.inputs, ~self._timed)), given, designs)
            wraps = np.array([column in self._angles for column in self._columns])

            def evaluate(rows: Rows, times: Array, near: Array) -> Array:
                (column, design), run = np.divmod(rows, designs), self._plan.backend.run
                inputs = np.empty((len(self._timed), times.size))
                drives = np.concatenate(self._trajectory.drives(times.ravel()))
                inputs[self._timed] = run(self._time_tape, drives)
                inputs[~self._timed] = np.tile(own[:, design], len(times))
                outputs = run(self._tape, inputs).reshape(-1, *times.shape)
                values: Array = outputs[column, :, np.arange(len(rows))].T + offsets[column, design]
                values -= 360 * wraps[column] * np.rint((values - near) / 360)
                return values

            bounds = {"time": (np.zeros(designs), np.full(designs, end))}
            if found:
                peaks = Peaks.joined(found)
                *_, peaks = climb(peaks.only(sure[peaks.rows % designs]), evaluate)
                extremes = extremes_of(peaks, offsets.size)
                least, greatest = np.reshape([extremes.least, extremes.greatest], (2, -1, designs))
                bounds |= {
                    c: (least[i], greatest[i]) for i, c in enumerate(self._columns) if c in columns
                }
        return bounds, sure

    def _sampled(
        self, given: dict[Variable, Array], sure: NDArray[np.bool_], grid: Array
    ) -> Iterator[tuple[slice, str, Array, Array | float]]:
        """Yield a slice of designs, a column, its values (designs, poses), and the offset added.

        Designs that come near a singular pose are struck from `sure`.
        """
        zeros = self._zeros(given, sure)
        for chosen, (*found, abs_dets) in self._batches(given, grid, len(sure)):
            swell = abs_dets[:, 1:] / abs_dets[:, :-1]
            sure[chosen] &= (swell.max(axis=1) < _SWELL) & (swell.min(axis=1) > 1 / _SWELL)
            for column, value in zip(self._columns, found, strict=True):
                # The plan counts from the sketch, and wraps its angles; a column does neither.
                if column in self._angles:
                    turns = np.rint((steps := np.diff(value)) / 360)
                    sure[chosen] &= np.abs(steps - 360 * turns).max(axis=1) < 90
                    value[:, 1:] -= 360 * turns.cumsum(axis=1)
                offset: Array | float = 0.0
                if column in zeros:
                    offset = zeros[column][chosen] - value[:, 0]
                    value += offset[:, None]
                yield chosen, column, value, offset

    def _batches(
        self, given: dict[Variable, Array], grid: Array, designs: int
    ) -> Iterator[tuple[slice, Array]]:
        """The tape's outputs (outputs, designs, poses), for as many designs as fit the cache."""
        tape, step = self._tape, max(1, min(_BATCH // len(grid), designs))
        inputs = np.empty((len(tape.inputs), step, len(grid)))
        outputs = np.empty((tape.outputs, step, len(grid)))
        drives = np.concatenate(self._trajectory.drives(grid))
        inputs[self._timed] = self._plan.backend.run(self._time_tape, drives)[:, None]
        own = _rows(list(compress(tape.inputs, ~self._timed)), given, designs)
        for start in range(0, designs, step):
            chosen, count = slice(start, start + step), min(step, designs - start)
            inputs[~self._timed, :count] = own[:, chosen, None]
            flat = (
                each[:, :count].reshape(len(each), count * len(grid)) for each in (inputs, outputs)
            )
            self._plan.backend.fill(tape, *flat)
            yield chosen, outputs[:, :count]

    def _zeros(self, given: dict[Variable, Array], sure: NDArray[np.bool_]) -> dict[str, Array]:
        """What each angle and travel is in the assembled pose."""
        design, size = self._design, self._plan.system.tree.body_graph.size
        found = self._at_rest(self._place_tape, given, len(sure))
        places = dict(zip(design.joints, found[::2] + 1j * found[1::2], strict=True))
        zeros = {column: np.zeros(len(sure)) for column in (*self._angles, *self._travels)}
        for column, name in self._angles.items():
            first, second = design.between(name) if name in places else (GROUND, name)
            for sign, part in ((-1, first), (1, second)):
                if part in design.links and len(ends := design.links[part].joints[:2]) == 2:
                    way = places[ends[1]] - places[ends[0]]
                    zeros[column] += sign * np.angle(way, deg=True)
                    sure &= np.abs(way) > 1e-9 * size
            zeros[column] = wrapped(zeros[column])
        return zeros
