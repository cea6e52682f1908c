"""The solved motion as functions of time, for whatever draws or bakes it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property

import numpy as np

from ...geometry.arrays import Array, vector
from ...model.keys import GROUND
from ..autodiff import algebra
from ..autodiff.backends import Backend
from ..autodiff.calculus import rate
from ..autodiff.expr import Value, mask_of
from ..continuation.periods import common_multiple, drift_of, return_time
from ..mass.masses import MassProperties
from ..multibody.quantities import Quantity
from .base import Trajectory
from .driven import DrivenTrajectory
from .extent import extent_of, transient_end, usable_period
from .load_warnings import run_warnings
from .time_grid import STRIDES_PER_TURN, brief_moves, fastest_pace

BUSY_TURNS = 100  # of its fastest part: a run with more is costly to store turn by turn
_MOST_MARKS = 20_000
_BRIEF_SHARE = 1 / 400  # of a span: a move this short could fall between a survey's first samples


@dataclass(frozen=True, eq=False)
class Signal:
    """k quantities that can be asked for at any times, exactly, in any order."""

    sample: Callable[[Array], tuple[Array, Array]]  # n times -> values and rates, each (k, n)
    still: bool  # it never changes
    steady: bool  # its rate never changes
    period: float | None  # after this it repeats (a turn: but for whole turns); None if never
    # The period of the inputs that move it, if that is shorter than its own, such as a clock's
    # tick; and whether the signal then repeats too, apart from a fixed gain.
    beat: float | None = None
    accumulates: bool = False
    # For a span from time 0: times that follow each move of a driver or target which is so brief
    # that even samples could miss it.
    marks: Callable[[float], Array] = lambda span: np.zeros(0)


class PoseSampler:
    """Gives the positions and rotations of a trajectory's bodies at any times.

    A body is the ground, a link, a wheel that turns freely, or the slider "JOINT.slider".

    A body's rotation from the assembled pose is that of `base(body)` times a turn by
    `turn(body)` about `axis(body)`. Lengths are in the file's units and angles in radians.
    Unless the whole mechanism has a period, each signal holds from `duration` on, and has a
    period of its own only in a busy run. If this is just the start of a run, `whole` is all of it.
    """

    def __init__(
        self, trajectory: Trajectory, duration: float, whole: PoseSampler | None = None
    ) -> None:
        self.trajectory, self._whole = trajectory, whole
        self.assembly = trajectory.model.assembly
        self.duration = duration  # of the run
        self.period = float(trajectory.period) if trajectory.period else None
        self._tree, self._system = trajectory.model.tree, trajectory.model.system
        self._posers: dict[str, Callable[[Array], Array]] = {}
        self._marks: dict[float, Array] = {}

    @property
    def whole(self) -> PoseSampler:
        return self._whole or self

    @property
    def backend(self) -> Backend:
        return self.trajectory.plan.backend

    @property
    def mobility(self) -> int:
        """The mechanism's degrees of freedom."""
        return len(self.trajectory.plan.inputs)

    @property
    def is_spatial(self) -> bool:
        """Whether anything leaves the XY plane."""
        return self._tree.is_spatial

    @property
    def quantities(self) -> Mapping[str, Quantity]:
        """The angle or travel of each joint and part that has one."""
        return self.trajectory.model.quantities

    def unit_of(self, name: str) -> str:
        """Return the unit in which users see one of the `quantities`."""
        return self.trajectory.model.unit_of(name)

    def quantity_at(self, name: str, time: float) -> float:
        """Return the value of one of the `quantities`, in its `unit_of`."""
        quantity = self.quantities[name]
        sample = self._sampling(lambda: self._system.reduce([quantity.move]))
        return quantity.shown(float(sample(np.array([time]))[0, 0]))

    def mass_of(self, part: str) -> MassProperties | None:
        """Return a part's mass properties in the assembled pose, or None if it has no mass."""
        return self.trajectory.model.masses.masses.get(part)

    @cached_property
    def span(self) -> float:
        """The seconds from time 0 that checks cover: a period however long, or else the run."""
        return float(usable_period(self.trajectory) or self.whole.duration)

    @cached_property
    def is_whole(self) -> bool:
        """Whether `span` covers all of the motion, up to its end or its jam."""
        trajectory, seconds = self.trajectory, self.span * (1 + 2e-6)
        if seconds < transient_end(trajectory):  # spare the search for its end
            return trajectory.follow(seconds) is not None
        extent = extent_of(trajectory)
        if extent.ending == "stop":
            return trajectory.follow(seconds) is not None
        still = not trajectory.moving
        return extent.ending == "complete" and (still or seconds >= extent.duration)

    def warnings(self) -> list[str]:
        """Return the warnings about the run, and about the rest of a period if that is longer."""
        found = run_warnings(self.trajectory, max(self.span, self.duration))
        return [*found, self.shortening()] if self._whole and not self.period else found

    def shortening(self) -> str:
        """Return the warning for an animation that ends with `duration`, before the run does."""
        return (
            f"only the first {self.duration:.8g} s of {self.whole.duration:.8g} s are animated, as"
            " the whole motion is too much to store; give a duration for more"
        )

    def marks(self, span: float) -> Array:
        """Return times that follow the moves which are very brief for a span from time 0."""
        if span not in self._marks:
            self._marks[span] = brief_moves(self.trajectory, span, _BRIEF_SHARE * span, _MOST_MARKS)
        return self._marks[span]

    def _sampling(self, values: Callable[[], Sequence[Value]]) -> Callable[[Array], Array]:
        sampler = cache(lambda: self.trajectory.sampler(values()))
        end = np.inf if self.period else self.duration
        return lambda times: sampler()(np.clip(np.asarray(times, dtype=np.float64), 0.0, end))

    def _signal(self, values: Sequence[Value], period: Fraction | None = None) -> Signal:
        """Wrap traced values as a signal. Its default period is that of their coordinates."""
        reduced = self._system.reduce(values)
        sampling = self._sampling(lambda: [*reduced, *map(rate, reduced)])

        def sample(times: Array) -> tuple[Array, Array]:
            both = sampling(times)
            return both[: len(values)], both[len(values) :]

        mask = mask_of(*reduced)
        still = not self.trajectory.plan.needs(mask) & self.trajectory.moving
        curved = mask & (self.trajectory.unsteady | mask_of(*self.trajectory.plan.unknowns))
        steady = still or (not curved and all(self._system.form(v) is not None for v in values))
        if self.period and period is None:
            period = self._period_of(values)
        if not (self.period and period):
            own = self._own_period(values) if period is None else None
            return Signal(sample, still, steady, own, marks=self.marks)
        periodicities, needs = self.trajectory.periodicities or {}, self.trajectory.plan.needs(mask)
        beat = common_multiple(
            each.period for u, each in periodicities.items() if u is not None and u.mask & needs
        )
        linear = all(self._system.form(value) is not None for value in values)
        sooner = float(beat) if 0 < beat < period else None
        return Signal(
            sample, still, steady, float(period), sooner, linear and bool(sooner), self.marks
        )

    @cached_property
    def _is_busy(self) -> bool:
        strides = self.duration * fastest_pace(self.trajectory, self.duration)
        return strides > BUSY_TURNS * STRIDES_PER_TURN

    def _own_period(self, values: Sequence[Value]) -> float | None:
        """Return the period of values that repeat within a run which, as a whole, does not."""
        if not (isinstance(self.trajectory, DrivenTrajectory) and self._is_busy):
            return None
        coordinates = self._tree.graph.variables_in(mask_of(*values))
        period = return_time(self._system, coordinates, self.trajectory.partial_periodicities)
        return float(period) if period and 2 * period < self.duration else None

    def _period_of(self, values: Sequence[Value]) -> Fraction | None:
        return self.trajectory.period_of(self._tree.graph.variables_in(mask_of(*values)))

    def _position(self, body: str, at: Array) -> Sequence[Value]:
        return algebra.plus(
            self._tree.point(body, vector(at)), self._tree.body_graph.origin.tolist()
        )

    def point(self, body: str, at: Array) -> Signal:
        """x, y and z of the body's point that is `at` in the assembled pose."""
        return self._signal(self._position(body, at))

    def target(self, joint: str) -> Signal:
        """x, y and z of the target that a joint in the design's `targets` follows."""
        return self._signal(self.trajectory.targets[joint], self.trajectory.period or Fraction(0))

    def base(self, body: str) -> str:
        """Return the body that carries this body's axis round, or the ground if none does."""
        attitude = self._tree.frames[body].attitude
        if attitude.base is not None:
            return attitude.base.body
        return GROUND if attitude.body == body else attitude.body

    def axis(self, body: str) -> Array | None:
        """The unit axis in the assembled pose; None for a body on a ball, which has none."""
        attitude = self._tree.frames[body].attitude
        if attitude.axis is None and (attitude.body != body or body == GROUND):
            return vector([0, 0, 1])  # it does not turn on its base, so any axis serves
        return attitude.axis

    def turn(self, body: str) -> Signal:
        """The angle about `axis(body)`. It never wraps."""
        return self._signal([self._tree.frames[body].attitude.angle])

    def orientation(self, body: str) -> Signal:
        """The whole rotation from the assembled pose, as a continuous quaternion w, x, y, z.

        After a period it may have the opposite sign, which is the same rotation.
        """
        return self._signal(self._tree.frames[body].attitude.quaternion)

    def body_period(self, body: str) -> Fraction:
        """Return a period of the body's pose; 0 if it never moves or never repeats."""
        frame = self._tree.frames[body]
        return self._period_of([*frame.attitude.quaternion, *frame.position]) or Fraction(0)

    def belt_travel(self, belt: str) -> Signal:
        """How far a belt has run along its path. It has a period if it runs to and fro."""
        run = self.assembly.gearing.belts[belt]
        turn = self._tree.common_view(run.pulleys)[1][0]
        period, periodicities, form = (
            Fraction(0),
            self.trajectory.periodicities,
            self._system.form(turn) or {},
        )
        if periodicities is not None and not drift_of(form, periodicities, angle=True):
            period = common_multiple(
                periodicities[atom].period for atom in form if atom is not None
            )
        return self._signal([run.radius * turn], period)

    def belt_body(self, belt: str) -> str:
        """The body that holds the axles of all the belt's pulleys."""
        return self._tree.common_view(self.assembly.gearing.belts[belt].pulleys)[0]

    def matrices(self, body: str, times: Array) -> Array:
        """Return the transforms (n, 4, 4) from the body's assembled pose to that at each time."""
        if body not in self._posers:
            frame = self._tree.frames[body]
            rows = (*frame.attitude.matrix, self._position(body, frame.anchor))
            entries = self._system.reduce([entry for row in rows for entry in row])
            self._posers[body] = self._sampling(lambda: entries)
        found = self._posers[body](times).T
        matrices = np.zeros((len(found), 4, 4))
        matrices[:, :3, :3] = rotations = found[:, :9].reshape(-1, 3, 3)
        matrices[:, :3, 3] = found[:, 9:] - rotations @ self._tree.frames[body].anchor
        matrices[:, 3, 3] = 1
        return matrices
