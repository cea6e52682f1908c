"""Solves poses on and near a change point, by Lagrange interpolation between regular poses.

A branch x(u) is a smooth function of the loops' sources u: the drivers, and the followers of cams
and Geneva drives. That holds across a change point too, though the Jacobian is singular there. So
the sources are shifted along a direction d that crosses the singular poses, the mechanism is solved
at twelve nodes t_k of that line, and the results are interpolated to no shift:

    x(u) = sum over k of w_k x(u + t_k d)

Each node has the sample's own source speeds, so the motion may rest on the change point, turn back
on it, or run along it.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.arrays import Array
from ..autodiff.expr import Expr, is_zero, mask_of
from ..planning.plan import Plan, Solution

WORST_GAP = 1e-10  # by how much of the size a change point may be missed and still be one
# Radians from the sample to the outermost node. The first errs by about 1e-13; the others serve
# where a dead point is near.
_REACHES = (0.12, 0.03, 0.0075)
_NEAR = 9  # a block is nearly singular if its |det J| grows this many times within the reach
_OBLIQUE = 8  # seeded directions that are tried, beside those of single sources

# Chebyshev points in the square of the shift, which leave the middle third of the line free.
_HALF = np.sqrt((5 + 4 * np.cos(np.linspace(np.pi, 0, 6))) / 9)
_NODES = np.concatenate([-_HALF[::-1], _HALF])
_CHECKS = np.linspace(-0.5, 0.5, 33)
# Lagrange's weights, by way of the Chebyshev polynomials cos(k arccos x).
_CHECK_WEIGHTS = np.cos(np.outer(np.arccos(_CHECKS), range(12))) @ np.linalg.inv(
    np.cos(np.outer(np.arccos(_NODES), range(12)))
)
_WEIGHTS = _CHECK_WEIGHTS[len(_CHECKS) // 2]


@dataclass(frozen=True, eq=False)
class Stencil:
    """The interpolation nodes round one pose. They fix the branch, and serve poses nearby too."""

    shift: Array  # (sources,): to the outermost node
    offsets: Array  # (the loops' unknowns, nodes): from the pose
    signs: Array  # (the loops' blocks, nodes)


@dataclass(frozen=True, eq=False)
class StencilSearch:
    """The result of a search for a stencil.

    A pose that is not `clear` and has no stencil is nearly singular, but is no change point.
    """

    stencil: Stencil | None
    clear: bool  # no block is nearly singular
    abs_dets: Array  # (blocks,): the greatest |det J| that was seen


class StencilSolver:
    """Finds stencils for a plan, and solves poses with them. `gains` are `BranchBuilder.gains`.

    The motion law of a cam or a Geneva drive has corners, which no polynomial follows. So the plan
    is cut at its followers: `loops` takes them as further inputs, and the laws are evaluated only
    at the sample itself.
    """

    def __init__(self, plan: Plan, gains: Array) -> None:
        self.plan = plan
        self._is_law = np.array(
            [
                len(block.rows) == 1
                and not is_zero(block.equations[0].pace)
                and not isinstance(block.columns[0][0], Expr)
                for block in plan.blocks
            ],
            bool,
        )
        self.follows = self._is_law.repeat([len(block.unknowns) for block in plan.blocks])
        spans = np.divide(1, gains, out=np.zeros_like(gains), where=gains > 0)
        self._spans = np.concatenate([spans, plan.scales[self.follows]])  # a radian of each source

    @property
    def is_needed(self) -> bool:
        """Whether stencils may be needed. A single source crosses every change point at speed."""
        return self.plan.has_branches and np.count_nonzero(self._spans) > 1

    @cached_property
    def _parts(self) -> tuple[Plan, Plan, int]:
        """The loops' plan, the laws' plan, and how many passes of both solve the whole plan."""
        plan = self.plan
        followers = [x for x, law in zip(plan.unknowns, self.follows, strict=True) if law]
        others = [x for x in plan.unknowns if not x.mask & mask_of(*followers)]
        laws = [b.equations[0] for b, law in zip(plan.blocks, self._is_law, strict=True) if law]
        rest = [each for each in plan.equations if each not in laws]
        return (
            plan.part(mask_of(*others), followers, rest) if laws else plan,
            plan.part(mask_of(*followers), others, laws),
            1 + sum(bool(each.mask & mask_of(*others)) for each in laws),
        )

    @property
    def loops(self) -> Plan:
        return self._parts[0]

    @cached_property
    def directions(self) -> Array:
        """Directions to try for the line, (sources, k): oblique ones, then each source alone."""
        oblique = np.random.default_rng(0).normal(size=(len(self._spans), _OBLIQUE))
        alone = np.eye(len(self._spans))[:, self._spans > 0]
        scaled: Array = self._spans[:, None] * np.hstack([oblique / abs(oblique).max(0), alone])
        return scaled

    def sources(self, inputs: Array, unknowns: Array) -> Array:
        """Pick the sources from values or jets of the plan's inputs and unknowns, (..., k, n)."""
        return np.concatenate([inputs, unknowns[..., self.follows, :]], axis=-2)

    def _interpolate(self, stencil: Stencil, sources: Array, guesses: Array) -> tuple[Array, Array]:
        """Return the loops' jets (3, k, n), and each block's least |det J| over the nodes."""
        count, nodes = guesses.shape[1], len(_NODES)
        shifted = sources.repeat(nodes, axis=2)
        shifted[0] += np.tile(np.outer(stencil.shift, _NODES), count)
        guesses = guesses.repeat(nodes, axis=1) + np.tile(stencil.offsets, count)
        found = self.loops.solve(shifted, guesses, np.tile(stencil.signs, count))
        jets = found.jets.reshape(3, -1, count, nodes)
        # Differences, so that many whole turns do not magnify the weights' rounding.
        middle = jets[..., 0] + (jets - jets[..., :1]) @ _WEIGHTS
        return middle, found.abs_dets.reshape(-1, count, nodes).min(axis=2)

    def solve(self, stencil: Stencil, inputs: Array, guesses: Array) -> Solution:
        """Solve as `Plan.solve` does, but by interpolation. |det J| is the least at any node."""
        _, laws, turns = self._parts
        own, count = ~self.follows, guesses.shape[1]
        jets, abs_dets = np.zeros((3, *guesses.shape)), np.ones((len(self._is_law), count))
        jets[0] = guesses
        for turn in range(turns):
            if laws.unknowns:
                given = np.concatenate([inputs, jets[:, own]], axis=1)
                found = laws.solve(given, guesses[~own], np.ones((len(laws.blocks), count)))
                jets[:, ~own], abs_dets[self._is_law] = found.jets, found.abs_dets
            start = jets[0, own] if turn else guesses[own]
            jets[:, own], abs_dets[~self._is_law] = self._interpolate(
                stencil, self.sources(inputs, jets), start
            )
        return Solution(jets, abs_dets, self.plan.inspect(inputs[0], jets[0])[2])

    def along(self, stencil: Stencil | None, inputs: Array, pose: Array, ways: Array) -> Array:
        """Return the loops' jets at one pose, as the sources move along each column of `ways`."""
        count = ways.shape[1]
        sources = self.sources(inputs[:, None], pose[:, None]).repeat(count, axis=1)
        jets, guesses = np.array([sources, ways, 0 * ways]), pose[~self.follows, None]
        guesses = guesses.repeat(count, axis=1)
        if stencil is not None:
            return self._interpolate(stencil, jets, guesses)[0]
        return self.loops.solve(jets, guesses, self.loops.inspect(sources, guesses)[0]).jets

    def search(self, stencil: Stencil | None, inputs: Array, unknowns: Array) -> StencilSearch:
        """Find the best stencil for a pose, given as jets (3, k).

        `stencil` is the one that solved this pose, if any did.
        """
        ways = [self.directions, self.sources(inputs[1, :, None], unknowns[1, :, None])]
        ways += [] if stencil is None else [stencil.shift[:, None]]
        tried = np.hstack(ways) * (self._spans > 0)[:, None]
        tried = tried[:, tried.any(axis=0)]
        jets = self.along(stencil, inputs[0], unknowns[0], tried)
        return self.fit(inputs[0], unknowns[0], tried, jets)

    def fit(self, inputs: Array, pose: Array, ways: Array, jets: Array) -> StencilSearch:
        """Choose the best stencil among the lines through a pose in the directions `ways`.

        `jets` are those of the loops' unknowns along each direction.
        """
        loops, count = self.loops, ways.shape[1]
        sources, middle = self.sources(inputs[:, None], pose[:, None]), pose[~self.follows, None]
        here = loops.inspect(sources, middle)[1]
        moves = np.abs(ways[self._spans > 0]) / self._spans[self._spans > 0, None]
        slopes, bends = np.abs(jets[1:]) / loops.scales[:, None]
        speeds = np.vstack([moves, slopes, np.sqrt(bends)]).max(axis=0)
        greatest = np.zeros(len(self._is_law))

        def line(shifts: Array, shares: Array) -> Array:
            points: Array = sources[..., None] + shifts[..., None] * shares
            return points.reshape(len(sources), -1)

        for reach in _REACHES:
            lengths = np.nan_to_num(reach / speeds)
            steps, shifts = np.outer(lengths, _NODES), ways * lengths
            guesses = middle[..., None] + steps * (
                jets[1, ..., None] + steps / 2 * jets[2, ..., None]
            )
            guesses, nodes = guesses.reshape(len(middle), -1), line(shifts, _NODES)
            signs = loops.inspect(nodes, guesses)[0]
            found = loops.solve(np.array([nodes, 0 * nodes, 0 * nodes]), guesses, signs)
            closed = (found.gaps <= loops.system.tolerance).all(axis=0)
            abs_dets = np.where(closed, found.abs_dets, 0.0).reshape(len(here), count, -1)
            least, most = abs_dets.min(axis=2), abs_dets.max(axis=(1, 2))[:, None]
            greatest[~self._is_law] = np.maximum(greatest[~self._is_law], most[:, 0])
            if not (near := _NEAR * here < most).any():
                if closed.all():
                    return StencilSearch(None, reach == _REACHES[0], greatest)
                continue
            # It is a change point only if the loops stay closed all along the line.
            offsets = found.jets[0].reshape(len(middle), count, -1) - middle[..., None]
            between = middle + (offsets @ _CHECK_WEIGHTS.T).reshape(len(middle), -1)
            gaps = loops.inspect(line(shifts, _CHECKS), between)[2]
            worst = gaps.reshape(len(gaps), count, -1).max(axis=(0, 2))
            fits = worst <= WORST_GAP + loops.system.tree.body_graph.noise
            fits &= (near & (least > 1.2 * here) & (least > most / 100)).any(axis=0)
            if fits.any():
                best = np.argmax(np.where(fits, np.prod(least / most, axis=0), -1.0))
                sides = signs.reshape(len(here), count, -1)[:, best]
                stencil = Stencil(shifts[:, best], offsets[:, best], sides)
                return StencilSearch(stencil, False, greatest)
        return StencilSearch(None, False, greatest)
