"""The solver's entry point: `solve(design, backend)` turns a design into its motion over time.

- `assemble` (in `assembly/`) places the parts and closes the loops, which gives the assembled pose.
- `CompiledModel` (in `planning/`) traces the constraint equations and plans the order of solving
  them.
- `trajectory_of` (in `trajectory/`) adds the drivers' laws and the targets' curves, which gives a
  `Trajectory`: the joint coordinates as functions of time.
- `SolvedMotion` follows that trajectory for the run's duration, and notes any jam or limit.

The result is then sampled: as columns by `results/`, with torques and forces from `dynamics/`, and
as the poses of bodies by `trajectory/poses.py`.
"""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property

from ..model.design import Design
from ..model.errors import MechanismError
from .assembly.assembly import Assembly, assemble
from .autodiff.backends import Backend
from .autodiff.collector import collector_paused
from .planning.compiled_model import CompiledModel
from .trajectory.base import Trajectory
from .trajectory.extent import USUAL_SPAN, extent_of, transient_end
from .trajectory.factory import trajectory_of
from .trajectory.poses import BUSY_TURNS, PoseSampler
from .trajectory.time_grid import STRIDES_PER_TURN, default_rate, fastest_pace

# A picture or a scene holds a default run whole if it is brief, or neither very long nor busy.
_BRIEF, _LONGEST_SHOWN = 60, 600  # seconds
_MOST_TURNS_PLAYED_ONCE = 1000  # what repeats plays on by itself, and is cut sooner


class SolvedMotion:
    """A trajectory that has been followed for `duration` seconds, by default its whole extent.

    If a jam or a limit cuts the run short, `stop` says so, and `duration` ends there.
    """

    def __init__(self, trajectory: Trajectory, duration: Fraction | None = None) -> None:
        self.trajectory, self.is_default = trajectory, duration is None
        self.duration = extent_of(trajectory).duration if duration is None else duration
        self.stop: MechanismError | None = trajectory.follow(float(self.duration))
        if self.stop is not None:
            self.duration = Fraction(self.stop.time or 0)

    @cached_property
    def pace(self) -> float:
        """The speed of the fastest motion, in strides a second. A turn has about 25 strides.

        A sample rate below this skips over some of the motion.
        """
        return fastest_pace(self.trajectory, float(self.duration))

    @property
    def is_whole(self) -> bool:
        """Whether the run covers everything that the mechanism ever does."""
        trajectory, seconds = self.trajectory, self.duration * (1 + 1e-9)
        if self.stop or not trajectory.moving:
            return True
        if seconds < max(transient_end(trajectory), trajectory.drivers_period() or 0):
            return False  # known without searching for the end of the motion
        extent = extent_of(trajectory)
        return extent.ending == "complete" and seconds >= extent.duration

    def default_rate(self) -> Fraction:
        return default_rate(self.pace, float(self.duration), not self.is_default)

    @cached_property
    def whole_poses(self) -> PoseSampler:
        """The poses of the whole run. They end just short of a jam, where speeds are finite."""
        return PoseSampler(self.trajectory, float(self.duration) * (1 - 1e-6 if self.stop else 1))

    @cached_property
    def poses(self) -> PoseSampler:
        """What a scene animates: the run, or the start of a default run that is too long to store.

        Verdicts, such as the layout and collisions, cover the whole run either way.
        """
        seconds, start = float(self.duration), max(USUAL_SPAN, transient_end(self.trajectory))
        if self.is_default and seconds > max(_BRIEF, 2 * float(start)):
            turns, repeats = seconds * self.pace / STRIDES_PER_TURN, self.trajectory.period
            if turns > (BUSY_TURNS if repeats else _MOST_TURNS_PLAYED_ONCE) or (
                repeats and seconds > _LONGEST_SHOWN
            ):
                return PoseSampler(self.trajectory, float(start), self.whole_poses)
        return self.whole_poses


class Solver:
    """The stages of solving one design. Each is made when first needed, and kept."""

    def __init__(self, design: Design, backend: Backend) -> None:
        self.design, self.backend = design, backend

    @cached_property
    def assembly(self) -> Assembly:
        return assemble(self.design, self.backend)

    @cached_property
    def model(self) -> CompiledModel:
        with collector_paused():
            return CompiledModel(self.assembly, self.backend)

    @cached_property
    def trajectory(self) -> Trajectory:
        with collector_paused():
            return trajectory_of(self.model)

    def solve(self, duration: Fraction | float | None = None) -> SolvedMotion:
        """Follow the trajectory for `duration`, or else that of [run], or else its whole extent."""
        duration = self.design.run.duration if duration is None else duration
        return SolvedMotion(self.trajectory, None if duration is None else Fraction(duration))


def solve(design: Design, backend: Backend) -> SolvedMotion:
    """Assemble a design, compile it, and follow its trajectory for the length of its run.

    Raises `MechanismError` if it cannot move at all. A jam on the way is the result's `stop`.
    """
    return Solver(design, backend).solve()
