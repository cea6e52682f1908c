"""Follows a branch of f(u(s), x) = 0 along a parameter s, by predictor-corrector continuation.

u are the inputs and x the unknown joint coordinates. Each step of length h is

    predict   x(s + h) = x + h x' + h^2 x'' / 2
    correct   solve f = 0 from that guess (`Plan.solve`: closed forms, or Newton's method)

and h adapts to the distance between prediction and solution. Each accepted pose is a `Knot`.

A pose is singular where the Jacobian J = df/dx of one of the plan's blocks has |det J| = 0. Steps
shorten as |det J| falls, so that no singular pose is stepped over unseen. At such a pose:

- If a smooth curve through it keeps every loop closed, it is a change point, where two branches
  cross. It is bridged in the direction that the velocity dictates. Samples under a bridge come from
  quintic Hermite interpolation between its two ends, because J cannot give derivatives there.
- If no such curve exists, ordinary steps go on: round a near miss, or up to a jam (a dead point).

A bridge needs a path that crosses at speed. Where several drivers or a dwell may keep the loops on
the change point, the steps there are solved with a `Stencil` instead.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.arrays import Array
from ..planning.plan import Plan
from .stencil import WORST_GAP, Stencil, StencilSearch, StencilSolver

STRIDE = 0.25  # the most that any coordinate moves in a step, in radians or mechanism sizes
_MISS = 1e-3  # the predictor's allowed error; interpolation between knots errs by about its square
_LEAST_DET = 1e-6  # of a block's greatest |det J|; below it, rounding would pick the branch
_BRIDGE_FROM = 0.04  # radians from a singular pose; accelerations err by 1e-16 / this^3
_BRIDGE_TO = 1e-4  # nearer, even a pose beyond a dead point would close within the tolerance
_BRIDGE_EXACT = 1e-13  # a gap under a bridge that is only rounding
_LEAP = 256  # steps that are solved in one batch, once a branch has this many knots


@dataclass(frozen=True, eq=False)
class Path:
    """The mechanism's inputs as functions of one parameter: a driver's displacement, or time."""

    inputs: Callable[[Array], Array]  # (n,) -> jets (3, inputs, n)
    stride: Callable[[float], float]  # the longest step from here that misses nothing
    stencils: StencilSolver | None = None  # if it may rest on a change point
    # For batches of steps: a step that misses no feature anywhere on the path, and for each input
    # the most radians (or sizes) that a unit of it moves any coordinate.
    least_stride: float = 0.0
    gains: Array | None = None


@dataclass(frozen=True, eq=False)
class Knot:
    """A solved pose on a branch, at the value `at` of the path's parameter."""

    at: float
    jets: Array  # (3, unknowns): the values, and two derivatives by the parameter
    signs: Array  # (blocks,): each dyad's assembly mode, 1 or -1
    abs_dets: Array  # (blocks,): |det J|
    gaps: Array  # (equations,): the constraint errors, as fractions of the mechanism's size
    bridged: bool = False  # whether a bridge leads to it from the knot before
    stencil: Stencil | None = None  # what solved it, and serves for that bridge
    # Only for a start knot: the parts whose branch had to be chosen because they start singular,
    # and the distance in radians within which no pose is singular.
    singular_parts: tuple[str, ...] = ()
    clear: float = STRIDE / 64


def hermite(first: Array, second: Array, width: Array | float) -> Array:
    """Return the six coefficients, lowest power first, of the quintic Hermite interpolant.

    `first` and `second` (3, ...) are the value and two derivatives at the ends of an interval of
    this `width`. The polynomial's variable runs from 0 to 1 over the interval.
    """
    v0, v1 = first[1] * width, second[1] * width
    a0, a1 = first[2] * width**2 / 2, second[2] * width**2 / 2
    rise = second[0] - first[0]
    cubic = 10 * rise - 6 * v0 - 4 * v1 - 3 * a0 + a1
    quartic = -15 * rise + 8 * v0 + 7 * v1 + 3 * a0 - 2 * a1
    return np.array([first[0], v0, a0, cubic, quartic, 6 * rise - 3 * (v0 + v1) - a0 + a1])


def horner(coefficients: Array, x: Array) -> Array:
    """Evaluate polynomials, whose coefficients come lowest power first, by Horner's rule."""
    value: Array = coefficients[-1] * x
    for coefficient in coefficients[-2:0:-1]:
        value += coefficient
        value *= x
    value += coefficients[0]
    return value


def hermite_jets(coefficients: Array, shares: Array, widths: Array) -> Array:
    """Evaluate quintics (6, k, n) and two derivatives, at these fractions of their intervals."""
    jets = []
    for _ in range(3):
        jets.append(horner(coefficients, shares))
        coefficients = coefficients[1:] * np.arange(1, len(coefficients))[:, None, None] / widths
    return np.array(jets)


def knot_at(plan: Plan, path: Path, at: float, guess: Array, signs: Array | None = None) -> Knot:
    """Solve the pose at one parameter value, starting from `guess`.

    `signs` choose each dyad's assembly mode. By default they are those of the guess.
    """
    inputs = path.inputs(np.array([at]))
    if signs is None:
        signs = plan.inspect(inputs[0, :, 0], guess)[0]
    found = plan.solve(inputs, guess[:, None], signs[:, None])
    return Knot(at, found.jets[..., 0], signs, found.abs_dets[:, 0], found.gaps[:, 0])


def stencil_knot(path: Path, at: float, guess: Array, stencil: Stencil) -> Knot:
    """Solve the pose at one parameter value, on or near a change point, with a stencil."""
    assert path.stencils is not None
    inputs = path.inputs(np.array([at]))
    found = path.stencils.solve(stencil, inputs, guess[:, None])
    signs = path.stencils.plan.inspect(inputs[0], found.jets[0])[0][:, 0]
    return Knot(
        at, found.jets[..., 0], signs, found.abs_dets[:, 0], found.gaps[:, 0], True, stencil
    )


def is_closed(plan: Plan, knot: Knot) -> bool:
    """Return whether every equation holds at the knot, and its derivatives are finite."""
    return bool((knot.gaps <= plan.system.tolerance).all() and np.isfinite(knot.jets).all())


@dataclass(frozen=True, eq=False)
class _Bridge:
    """A proposed step across a change point, to the knot `far`.

    `gap` is the worst constraint error under it. It replaces all but the first `knots_before`
    knots.
    """

    knots_before: int
    far: Knot
    gap: float


class Continuation:
    """Steps along a branch from a start knot, in one `direction` (1 or -1) of the parameter.

    Each call of `advance` adds to `knots`. At a jam it sets `stuck`, and `refused` is then the last
    pose that was tried and rejected.
    """

    def __init__(self, plan: Plan, path: Path, start_knot: Knot, direction: int) -> None:
        self.plan, self.path, self.direction = plan, path, direction
        self.knots = [start_knot]
        self.stuck = False
        self.refused = start_knot
        self._slides = bool(plan.travels.any())
        self._miss = _MISS * (8 if plan.is_closed_form else 1)  # closed forms need no close guess
        self._branches = plan.has_branches
        self._paces = plan.paces[:, len(plan.inputs) :]
        self._greatest_dets = start_knot.abs_dets
        self._search_below: Array | float = np.inf  # the |det J| that prompts a new search
        self._first_stride = path.stride(start_knot.at)
        self._step = self._first_stride * start_knot.clear / STRIDE  # no slope is known yet
        self._candidate: _Bridge | None = None
        self.work = 0.0  # in single steps
        self.can_leap = path.gains is not None and plan.is_closed_form
        self._leap_from, self._leap_step = _LEAP, 0.0  # a count of knots, and a length

    def passed(self, at: float) -> bool:
        """Return whether the knots have reached the parameter value `at`."""
        return self.direction * (self.knots[-1].at - at) >= 0

    def advance(self) -> None:
        """Add at least one knot, or get stuck. No knot is taken back once this returns."""
        if self.can_leap and len(self.knots) >= self._leap_from and self._leap():
            return
        while not self.stuck:
            self.work += 1
            singular_in, speed = self._distance_to_singularity(), self._speed(self.knots[-1])
            search = self._search_stencil()
            if search and search.stencil and self._step_with_stencil(search.stencil, speed):
                return
            if (self._candidate or not (search and search.clear)) and self._cross_change_point(
                singular_in, speed
            ):
                return
            self._predict_and_correct(singular_in, speed)
            if self._candidate is None:
                return

    def _leap(self) -> bool:
        """Take a leap: solve many equal steps in one batch, and return whether any was kept.

        It keeps those that single steps would have accepted, which near a singular pose is none.
        This works for closed forms only, since they need a guess just for their number of whole
        turns.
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
                abs_dets[:, 1:] > self._greatest_dets[:, None] / 16,
                np.isfinite(found.jets[..., 1:]).all(axis=0),
            )
        count = int(np.argmin(np.append(np.concatenate(checks).all(axis=0), False)))
        jets, kept = np.moveaxis(found.jets, -1, 0), slice(1, count + 1)
        rows = zip(at[kept].tolist(), jets[kept], abs_dets.T[kept], found.gaps.T[kept], strict=True)
        self.knots += [Knot(where, own, last.signs, *measures) for where, own, *measures in rows]
        self._greatest_dets = np.maximum(self._greatest_dets, abs_dets[:, : count + 1].max(axis=1))
        self._leap_step = length * (1.1 if count == _LEAP else 0.8)
        self._leap_from = len(self.knots) + (0 if count > 8 else 8)
        self.work += 3 + count / 50
        return count > 0

    def _search_stencil(self) -> StencilSearch | None:
        """Look for a stencil at the last knot, if a block may be nearly singular there.

        Return None if the path does not use stencils.
        """
        last, stencils = self.knots[-1], self.path.stencils
        if stencils is None:
            return None
        low = np.minimum(self._greatest_dets / 4, self._search_below)
        doubtful = len(self.knots) == 1 and last.clear < _BRIDGE_FROM / 2
        if not (last.stencil or doubtful or (last.abs_dets < low).any()):
            return StencilSearch(None, True, last.abs_dets)
        inputs = self.path.inputs(np.array([last.at]))[..., 0]
        found = stencils.search(last.stencil, inputs, last.jets)
        self._greatest_dets = np.maximum(self._greatest_dets, found.abs_dets)
        self._search_below = found.abs_dets / 6 if found.clear else np.inf
        return found

    def _step_with_stencil(self, stencil: Stencil, speed: float) -> bool:
        """Try a step with a stencil, short enough that none of its nodes becomes singular."""
        last, stencils = self.knots[-1], self.path.stencils
        assert stencils is not None
        length = min(self._step, STRIDE / speed)
        while length > self._shortest(last):
            steps = self.direction * length * np.linspace(0, 1, 9)
            x, slope, bend = last.jets[..., None]
            guesses = x + steps * (slope + steps / 2 * bend)
            found = stencils.solve(stencil, self.path.inputs(last.at + steps), guesses)
            least = np.maximum(found.abs_dets[:, 0] / 3, _LEAST_DET * self._greatest_dets)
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
        """Return the step length below which the continuation gives up.

        After a driver's last key the path's stride is endless, so the distance so far bounds it.
        """
        stride = min(self.path.stride(knot.at), abs(knot.at) + self._first_stride)
        return 1e-11 * stride + 1e-15 * abs(knot.at)

    def _scales(self, knot: Knot) -> Array:
        """Return the size against which each unknown's change is measured.

        For a slider that has gone far, it is the distance gone: it may be running off to infinity.
        """
        scales, travels = self.plan.scales, self.plan.travels
        return np.maximum(scales, np.abs(knot.jets[0]) * travels) if self._slides else scales

    def _speed(self, knot: Knot) -> float:
        """Return the fastest rate of any coordinate, in radians or sizes per unit of parameter."""
        own = float(np.abs(knot.jets[1] / self._scales(knot)).max(initial=0.0))
        if len(self._paces):
            own = max(own, STRIDE * float(np.abs(self._paces @ knot.jets[1]).max()))
        return max(own, STRIDE / self.path.stride(knot.at))

    def _distance_to_singularity(self) -> float:
        """Estimate the distance to the next singular pose, by extrapolating each |det J| to 0."""
        if len(self.knots) < 2 or self.knots[-1].bridged:
            return np.inf
        before, last = self.knots[-2:]
        fall = float((before.abs_dets / last.abs_dets).max(initial=1.0)) - 1
        return abs(last.at - before.at) / fall if fall > 1e-9 else np.inf

    def _predict(self, knot: Knot, length: float) -> tuple[float, Array]:
        step = self.direction * length
        return knot.at + step, knot.jets[0] + step * (knot.jets[1] + step / 2 * knot.jets[2])

    def _predict_and_correct(self, singular_in: float, speed: float) -> None:
        """Take one predictor-corrector step, shortening it until it is accepted.

        If no length is accepted, take the bridge that was found before, or else become stuck.
        """
        last, scales = self.knots[-1], self._scales(self.knots[-1])
        length = min(self._step, singular_in / 2, STRIDE / speed)
        shortest = self._shortest(last)
        while length > shortest:
            at, guess = self._predict(last, length)
            knot = knot_at(self.plan, self.path, at, guess, last.signs)
            least = np.maximum(last.abs_dets / 4, _LEAST_DET * self._greatest_dets)
            if not is_closed(self.plan, knot) or (knot.abs_dets < least).any():
                self.refused, length = knot, length / 3
                continue
            miss = float(np.abs((knot.jets[0] - guess) / scales).max(initial=0.0))
            move = float(np.abs((knot.jets[0] - last.jets[0]) / scales).max(initial=0.0))
            allowed = min(self._miss, 0.05 * move + 1e-7) if self._branches else self._miss
            length *= min(2.0, 0.85 * (allowed / max(miss, 1e-30)) ** (1 / 3))
            if miss <= allowed:
                self.knots.append(knot)
                self._step, self._greatest_dets = (
                    length,
                    np.maximum(self._greatest_dets, knot.abs_dets),
                )
                return
        self.stuck = not self._take_bridge()

    def _cross_change_point(self, singular_in: float, speed: float) -> bool:
        """Try to bridge the singular pose ahead, and return whether a bridge was taken.

        Each try is from about half as far, which cuts the error of interpolation 64-fold. When the
        gap stops falling, it is the mechanism's own, and the wider bridge is the better.
        """
        if not _BRIDGE_TO < singular_in * speed <= _BRIDGE_FROM:
            return self._take_bridge()
        # Twice as far is across a simple zero of |det J|, and four times across a double one.
        bridge = self._bridge(2 * singular_in) or self._bridge(4 * singular_in)
        if self._candidate is not None and (bridge is None or bridge.gap > self._candidate.gap / 4):
            return self._take_bridge()
        if bridge is not None and bridge.gap <= WORST_GAP + self.plan.system.tree.body_graph.noise:
            self._candidate = bridge
            return bridge.gap <= _BRIDGE_EXACT and self._take_bridge()
        return False

    def _bridge(self, length: float) -> _Bridge | None:
        """Solve a pose `length` ahead, and measure the gaps along the quintic that leads to it."""
        near = self.knots[-1]
        far = knot_at(self.plan, self.path, *self._predict(near, length))
        if not is_closed(self.plan, far) or (far.abs_dets < near.abs_dets / 4).any():
            return None
        shares, width = np.linspace(0, 1, 17)[1:-1], far.at - near.at
        poses = horner(hermite(near.jets, far.jets, width)[..., None], shares)
        _, abs_dets, gaps = self.plan.inspect(self.path.inputs(near.at + width * shares)[0], poses)
        if (abs_dets > near.abs_dets[:, None] / 4).all():
            return None  # no pose under it is singular, so it is the bend of a near miss
        return _Bridge(len(self.knots), replace(far, bridged=True), float(gaps.max()))

    def _take_bridge(self) -> bool:
        """Take the proposed bridge, if there is one, in place of the knots found after it."""
        bridge, self._candidate = self._candidate, None
        if bridge is None:
            return False
        self.knots[bridge.knots_before :] = [bridge.far]
        self._step = abs(bridge.far.at - self.knots[-2].at) / 4
        return True
