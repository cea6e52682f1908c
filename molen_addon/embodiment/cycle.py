"""One cycle of the motion, sampled so finely that no part jumps over another between samples."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from ..geometry.arrays import Array
from ..model.keys import GROUND
from ..solver.continuation.periods import common_multiple
from ..solver.trajectory.poses import PoseSampler
from ..solver.trajectory.time_grid import brief_moves, slow_moves

FEWEST, MOST = 64, 2048
MOST_POSES = 200_000  # bodies times samples: 25 MB of matrices
GOLDEN = 0.6180339887498949


class Cycle:
    """The sample times of one cycle, and each body's pose at them.

    `probes` gives some points (n, 3) of each body. The times are refined until no probe moves much
    more than `step` between samples, or until a limit on their number is reached.
    """

    def __init__(self, poses: PoseSampler, probes: Mapping[str, Array], step: float) -> None:
        self.poses = poses = poses if poses.period else poses.whole
        probes = {body: points for body, points in probes.items() if body != GROUND}
        span = _span(poses, probes)
        # Uneven, so that a part which turns a whole number of times cannot seem to stand still.
        places = np.arange(FEWEST + 1.0)
        places[1:-1] += 0.4 * (places[1:-1] * GOLDEN % 1 - 0.5)
        self.times: Array = places * span / FEWEST if probes and span else np.zeros(1)
        self._matrices: dict[str, Array] = {}
        most = min(MOST, max(4 * FEWEST, MOST_POSES // max(len(probes), 1)))
        if len(self.times) > 1:
            self.times = np.union1d(
                self.times, brief_moves(poses.trajectory, span, span / FEWEST, most)
            )
        for _ in range(4):
            if len(self.times) == 1 or len(self.times) >= 0.9 * most:
                break
            moves = np.max([self._moves(body, points) for body, points in probes.items()], axis=0)
            if moves.max() < 1.3 * step:
                break
            wanted = np.ceil(moves / step).clip(min=1)
            counts = np.concatenate([[0], wanted.cumsum()])
            places = np.linspace(0, counts[-1], min(int(counts[-1]) + 1, most))
            self.times, self._matrices = np.interp(places, counts, self.times), {}
            if counts[-1] > most:  # a fast part would take all the samples from a slow one's moves
                self.times = np.union1d(self.times, slow_moves(poses.trajectory, span, most // 2))

    def matrices(self, body: str) -> Array:
        """Return a body's transforms from the assembled pose to each sample, (times, 4, 4)."""
        if body not in self._matrices:
            self._matrices[body] = self.poses.matrices(body, self.times)
        return self._matrices[body]

    def paths(self, body: str, points: Array) -> Array:
        """Return the paths of a body's points (n, 3) over the cycle, (times, n, 3)."""
        return carried(self.matrices(body), points)

    def relative(self, body: str, seen_from: str) -> Array:
        """Return the transforms of one body as seen from another, (times, 4, 4)."""
        return inverse(self.matrices(seen_from)) @ self.matrices(body)

    def _moves(self, body: str, points: Array) -> Array:
        moves: Array = np.linalg.norm(np.diff(self.paths(body, points), axis=0), axis=2).max(axis=1)
        return moves


def carried(matrices: Array, points: Array) -> Array:
    """Points (n, 3) moved by each of the matrices (k, 4, 4), as (k, n, 3)."""
    moved: Array = points @ matrices[:, :3, :3].transpose(0, 2, 1) + matrices[:, None, :3, 3]
    return moved


def inverse(matrices: Array) -> Array:
    """The inverses of rigid motions, (..., 4, 4)."""
    result = np.zeros_like(matrices)
    result[..., :3, :3] = turn = np.swapaxes(matrices[..., :3, :3], -1, -2)
    result[..., :3, 3:] = -turn @ matrices[..., :3, 3:]
    result[..., 3, 3] = 1
    return result


def _span(poses: PoseSampler, bodies: Iterable[str]) -> float:
    """Return the time after which all the bodies are back in their poses, or else the run's."""
    if poses.period is None or poses.period <= poses.duration:
        return poses.period or poses.duration
    return float(common_multiple(map(poses.body_period, bodies))) or poses.duration
