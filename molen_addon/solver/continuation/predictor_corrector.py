"""Follows the physical branch along a path of the inputs, at steps of its own choosing.

The steps shorten as any block nears a flat pose, so none is stepped over unseen. At such a pose:

- If a smooth curve through it keeps every loop closed, it is a change point. The scout bridges
  it, in the direction that the velocity dictates. Samples under a bridge are interpolated from
  its two ends, because the Jacobian there cannot give derivatives.
- If no such curve exists, the scout creeps on: round a near miss, or up to a jam.

A bridge needs a path that crosses at speed. Where several drivers or a dwell may keep the loops on
the change point, the scout takes its steps there with a `Stencil` instead.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.arrays import Array
from ..planning.plan import Plan
from .stencil import WORST_GAP, Flatness, Stencil, StencilSolver

STRIDE = 0.25  # the most that any coordinate moves in a step, in radians or sizes
_MISS = 1e-3  # of the predicted pose; interpolation between knots then errs by about its square
_FLATTEST = 1e-6  # of a block's greatest volume; nearer flat, rounding would pick the branch
_BRIDGE_FROM = 0.04  # radians from a flat pose; rounding spoils accelerations by 1e-16 / this^3
_BRIDGE_TO = 1e-4  # nearer, even a pose beyond a dead point would close within the tolerance
_BRIDGE_EXACT = 1e-13  # a gap under a bridge that is only rounding
_LEAP = 256  # steps that are solved at once, where the way has proved long


@dataclass(frozen=True, eq=False)
class Path:
    """The inputs as functions of one parameter: a driver's own move, or time."""

    inputs: Callable[[Array], Array]  # (n,) -> jets (3, inputs, n)
    stride: Callable[[float], float]  # the longest step from here that misses nothing
    stencils: StencilSolver | None = None  # if it may rest on a change point
    # For leaps: a step that misses no feature anywhere, and the strides' radians by input.
    least_stride: float = 0.0
    gains: Array | None = None


@dataclass(frozen=True, eq=False)
class Knot:
    at: float
    jets: Array  # (3, unknowns)
    signs: Array
    abs_dets: Array
    gaps: Array
    bridged: bool = False  # from the knot before it
    stencil: Stencil | None = None  # what solved it, and serves for that bridge
    # Of a first knot: the parts whose branch had to be chosen, and the radians known not flat.
    flat_parts: tuple[str, ...] = ()
    clear: float = STRIDE / 64


def hermite(first: Array, second: Array, width: Array | float) -> Array:
    """The six coefficients, over 0 to 1, of the quintic that joins two jets (3, ...)."""
    v0, v1 = first[1] * width, second[1] * width
    a0, a1 = first[2] * width**2 / 2, second[2] * width**2 / 2
    rise = second[0] - first[0]
    cubic = 10 * rise - 6 * v0 - 4 * v1 - 3 * a0 + a1
    quartic = -15 * rise + 8 * v0 + 7 * v1 + 3 * a0 - 2 * a1
    return np.array([first[0], v0, a0, cubic, quartic, 6 * rise - 3 * (v0 + v1) - a0 + a1])


def horner(coefficients: Array, x: Array) -> Array:
    value: Array = coefficients[-1] * x
    for coefficient in coefficients[-2:0:-1]:
        value += coefficient
        value *= x
    value += coefficients[0]
    return value


def hermite_jets(coefficients: Array, shares: Array, widths: Array) -> Array:
    """The values and two derivatives of quintics (6, k, n), at these shares of their widths."""
    jets = []
    for _ in range(3):
        jets.append(horner(coefficients, shares))
        coefficients = coefficients[1:] * np.arange(1, len(coefficients))[:, None, None] / widths
    return np.array(jets)


def knot_at(plan: Plan, path: Path, at: float, guess: Array, signs: Array | None = None) -> Knot:
    """Solve from `guess`: on the branches `signs`, or else on those that the guess is on."""
    inputs = path.inputs(np.array([at]))
    if signs is None:
        signs = plan.inspect(inputs[0, :, 0], guess)[0]
    found = plan.solve(inputs, guess[:, None], signs[:, None])
    return Knot(at, found.jets[..., 0], signs, found.abs_dets[:, 0], found.gaps[:, 0])


def stencil_knot(path: Path, at: float, guess: Array, stencil: Stencil) -> Knot:
    assert path.stencils is not None
    inputs = path.inputs(np.array([at]))
    found = path.stencils.solve(stencil, inputs, guess[:, None])
    signs = path.stencils.plan.inspect(inputs[0], found.jets[0])[0][:, 0]
    return Knot(
        at, found.jets[..., 0], signs, found.abs_dets[:, 0], found.gaps[:, 0], True, stencil
    )


def is_closed(plan: Plan, knot: Knot) -> bool:
    return bool((knot.gaps <= plan.system.tolerance).all() and np.isfinite(knot.jets).all())


@dataclass(frozen=True, eq=False)
class _Bridge:
    knots_before: int
    far: Knot
    gap: float


class Continuation:
    """Adds `knots` in one `direction` (1 or -1), until it is `stuck` before the knot `refused`."""

    def __init__(self, plan: Plan, path: Path, anchor: Knot, direction: int) -> None:
        self.plan, self.path, self.direction = plan, path, direction
        self.knots = [anchor]
        self.stuck = False
        self.refused = anchor
        self._slides = bool(plan.travels.any())
        self._miss = _MISS * (8 if plan.is_closed_form else 1)  # which needs no close guess
        self._branches = plan.has_branches
        self._paces = plan.paces[:, len(plan.inputs) :]
        self._fullest = anchor.abs_dets
        self._nearly_flat: Array | float = np.inf  # volumes, by the last search for a stencil
        self._first_stride = path.stride(anchor.at)
        self._step = self._first_stride * anchor.clear / STRIDE  # no slope is known yet
        self._candidate: _Bridge | None = None
        self.work = 0.0  # in single steps
        self.can_leap = path.gains is not None and plan.is_closed_form
        self._leap_from, self._leap_step = _LEAP, 0.0  # a count of knots, and a length

    def passed(self, at: float) -> bool:
        return self.direction * (self.knots[-1].at - at) >= 0

    def advance(self) -> None:
        """Add at least one knot, or get stuck. No knot is taken back once this returns."""
        if self.can_leap and len(self.knots) >= self._leap_from and self._leap():
            return
        while not self.stuck:
            self.work += 1
            flat_in, speed = self._distance_to_flat(), self._speed(self.knots[-1])
            flatness = self._flatness()
            if flatness and flatness.stencil and self._straddle(flatness.stencil, speed):
                return
            if (self._candidate or not (flatness and flatness.clear)) and self._cross(
                flat_in, speed
            ):
                return
            self._advance(flat_in, speed)
            if self._candidate is None:
                return

    def _leap(self) -> bool:
        """Solve many even steps at once, and keep those that single steps would have accepted.

        Closed forms need no guess, but for their whole turns. Near a flat pose it accepts none.
        """
        plan, path, last = self.plan, self.path, self.knots[-1]
        length = min(self._leap_step or self._step, path.least_stride)
        if last.bridged or self.stuck or length < self._step / 16:
            self._leap_from, self._leap_step = len(self.knots) + 16, 0.0
            return False
        at = last.at + self.direction * length * np.arange(_LEAP + 1)
        inputs, signs = path.inputs(at), last.signs[:, None].repeat(len(at), axis=1)
        guesses = plan.solve(inputs, last.jets[0][:, None].repeat(len(at), axis=1), signs).jets[0]
        guesses = np.where(plan.travels[:, None], guesses, np.unwrap(np.nan_to_num(guesses)))
        found = plan.solve(inputs, guesses, signs)
        (x, slope, bend), abs_dets, step = found.jets, found.abs_dets, self.direction * length
        assert path.gains is not None
        with np.errstate(all="ignore"):
            scales = self._scales(last)[:, None]
            miss = np.abs(np.diff(x) - step * (slope + step / 2 * bend)[:, :-1]) / scales
            rates = np.concatenate([inputs[1], slope])
            paces = [slope / scales, inputs[1] * path.gains[:, None], STRIDE * plan.paces @ rates]
            swell = abs_dets[:, 1:] / abs_dets[:, :-1]
            checks = (
                found.gaps[:, 1:] <= plan.system.tolerance,
                np.abs(np.concatenate(paces))[:, :-1] * length <= STRIDE,
                miss <= self._miss / 2,
                (swell > 0.75) & (swell < 1 / 0.75),
                abs_dets[:, 1:] > self._fullest[:, None] / 16,
                np.isfinite(found.jets[..., 1:]).all(axis=0),
            )
        count = int(np.argmin(np.append(np.concatenate(checks).all(axis=0), False)))
        jets, kept = np.moveaxis(found.jets, -1, 0), slice(1, count + 1)
        rows = zip(at[kept].tolist(), jets[kept], abs_dets.T[kept], found.gaps.T[kept], strict=True)
        self.knots += [Knot(where, own, last.signs, *measures) for where, own, *measures in rows]
        self._fullest = np.maximum(self._fullest, abs_dets[:, : count + 1].max(axis=1))
        self._leap_step = length * (1.1 if count == _LEAP else 0.8)
        self._leap_from = len(self.knots) + (0 if count > 8 else 8)
        self.work += 3 + count / 50
        return count > 0

    def _flatness(self) -> Flatness | None:
        """Look for a stencil at the last knot, if the path takes them and a block may be flat."""
        last, stencils = self.knots[-1], self.path.stencils
        if stencils is None:
            return None
        low = np.minimum(self._fullest / 4, self._nearly_flat)
        doubtful = len(self.knots) == 1 and last.clear < _BRIDGE_FROM / 2
        if not (last.stencil or doubtful or (last.abs_dets < low).any()):
            return Flatness(None, True, last.abs_dets)
        inputs = self.path.inputs(np.array([last.at]))[..., 0]
        found = stencils.search(last.stencil, inputs, last.jets)
        self._fullest = np.maximum(self._fullest, found.abs_dets)
        self._nearly_flat = found.abs_dets / 6 if found.clear else np.inf
        return found

    def _straddle(self, stencil: Stencil, speed: float) -> bool:
        """Take a step along which every node of the stencil stays clear of flat."""
        last, stencils = self.knots[-1], self.path.stencils
        assert stencils is not None
        length = min(self._step, STRIDE / speed)
        while length > self._shortest(last):
            steps = self.direction * length * np.linspace(0, 1, 9)
            x, slope, bend = last.jets[..., None]
            guesses = x + steps * (slope + steps / 2 * bend)
            found = stencils.solve(stencil, self.path.inputs(last.at + steps), guesses)
            least = np.maximum(found.abs_dets[:, 0] / 3, _FLATTEST * self._fullest)
            miss = np.abs((found.jets[0] - guesses) / self._scales(last)[:, None]).max()
            closed = (found.gaps <= self.plan.system.tolerance).all()
            if closed and miss <= _MISS and (found.abs_dets >= least[:, None]).all():
                at = last.at + float(steps[-1])
                self.knots.append(stencil_knot(self.path, at, found.jets[0, :, -1], stencil))
                self._step, self._candidate = 2 * length, None
                return True
            length /= 3
        return False

    def _shortest(self, knot: Knot) -> float:
        """After the last key a stride is endless, so the way so far bounds it."""
        stride = min(self.path.stride(knot.at), abs(knot.at) + self._first_stride)
        return 1e-11 * stride + 1e-15 * abs(knot.at)

    def _scales(self, knot: Knot) -> Array:
        """A slider that has gone far is judged by that distance: it may be running off."""
        scales, travels = self.plan.scales, self.plan.travels
        return np.maximum(scales, np.abs(knot.jets[0]) * travels) if self._slides else scales

    def _speed(self, knot: Knot) -> float:
        own = float(np.abs(knot.jets[1] / self._scales(knot)).max(initial=0.0))
        if len(self._paces):
            own = max(own, STRIDE * float(np.abs(self._paces @ knot.jets[1]).max()))
        return max(own, STRIDE / self.path.stride(knot.at))

    def _distance_to_flat(self) -> float:
        """Where the first block's volume would reach zero, at its present slope."""
        if len(self.knots) < 2 or self.knots[-1].bridged:
            return np.inf
        before, last = self.knots[-2:]
        fall = float((before.abs_dets / last.abs_dets).max(initial=1.0)) - 1
        return abs(last.at - before.at) / fall if fall > 1e-9 else np.inf

    def _predict(self, knot: Knot, length: float) -> tuple[float, Array]:
        step = self.direction * length
        return knot.at + step, knot.jets[0] + step * (knot.jets[1] + step / 2 * knot.jets[2])

    def _advance(self, flat_in: float, speed: float) -> None:
        last, scales = self.knots[-1], self._scales(self.knots[-1])
        length = min(self._step, flat_in / 2, STRIDE / speed)
        shortest = self._shortest(last)
        while length > shortest:
            at, guess = self._predict(last, length)
            knot = knot_at(self.plan, self.path, at, guess, last.signs)
            least = np.maximum(last.abs_dets / 4, _FLATTEST * self._fullest)
            if not is_closed(self.plan, knot) or (knot.abs_dets < least).any():
                self.refused, length = knot, length / 3
                continue
            miss = float(np.abs((knot.jets[0] - guess) / scales).max(initial=0.0))
            move = float(np.abs((knot.jets[0] - last.jets[0]) / scales).max(initial=0.0))
            allowed = min(self._miss, 0.05 * move + 1e-7) if self._branches else self._miss
            length *= min(2.0, 0.85 * (allowed / max(miss, 1e-30)) ** (1 / 3))
            if miss <= allowed:
                self.knots.append(knot)
                self._step, self._fullest = length, np.maximum(self._fullest, knot.abs_dets)
                return
        self.stuck = not self._commit()

    def _cross(self, flat_in: float, speed: float) -> bool:
        """Try to bridge the flat pose ahead.

        Each try is from about half as far, which cuts the error of interpolation 64-fold. When the
        gap stops falling, it is the mechanism's own, and the wider bridge is the better.
        """
        if not _BRIDGE_TO < flat_in * speed <= _BRIDGE_FROM:
            return self._commit()
        # Twice as far is across a simple zero of the volume, and four times across a double one.
        bridge = self._bridge(2 * flat_in) or self._bridge(4 * flat_in)
        if self._candidate is not None and (bridge is None or bridge.gap > self._candidate.gap / 4):
            return self._commit()
        if bridge is not None and bridge.gap <= WORST_GAP + self.plan.system.tree.body_graph.noise:
            self._candidate = bridge
            return bridge.gap <= _BRIDGE_EXACT and self._commit()
        return False

    def _bridge(self, length: float) -> _Bridge | None:
        near = self.knots[-1]
        far = knot_at(self.plan, self.path, *self._predict(near, length))
        if not is_closed(self.plan, far) or (far.abs_dets < near.abs_dets / 4).any():
            return None
        shares, width = np.linspace(0, 1, 17)[1:-1], far.at - near.at
        poses = horner(hermite(near.jets, far.jets, width)[..., None], shares)
        _, abs_dets, gaps = self.plan.inspect(self.path.inputs(near.at + width * shares)[0], poses)
        if (abs_dets > near.abs_dets[:, None] / 4).all():
            return None  # nothing goes flat under it, so it is the bend of a near miss
        return _Bridge(len(self.knots), replace(far, bridged=True), float(gaps.max()))

    def _commit(self) -> bool:
        bridge, self._candidate = self._candidate, None
        if bridge is None:
            return False
        self.knots[bridge.knots_before :] = [bridge.far]
        self._step = abs(bridge.far.at - self.knots[-2].at) / 4
        return True
