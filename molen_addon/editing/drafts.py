"""Solves as much as can be shown of a mechanism that is still being designed.

`draft_of` leaves out joints that nothing holds, and grounds links that float. If the rest cannot
run, it is shown standing in its assembled pose.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..analysis.metrics import ratios
from ..embodiment.build import Embodiment, build_embodiment
from ..embodiment.proportions import proportions_of
from ..embodiment.shapes import shape_pieces
from ..geometry.arrays import Array, vector
from ..geometry.forms import ball
from ..geometry.piece import Piece
from ..model.design import Design
from ..model.errors import InputError, MechanismError, listing
from ..model.keys import GROUND, Table, given_keys
from ..model.parts.linkage import Joint
from ..model.validation import read_design, read_entries
from ..solver.assembly.assembly import Assembly
from ..solver.autodiff.backends import Backend
from ..solver.autodiff.calculus import Substitution
from ..solver.autodiff.collector import collector_paused
from ..solver.autodiff.expr import Value
from ..solver.pipeline import Solver
from ..solver.planning.compiled_model import CompiledModel
from ..solver.trajectory.base import Sampling, Trajectory
from ..solver.trajectory.extent import USUAL_SPAN
from ..solver.trajectory.poses import PoseSampler

_BEAD = 0.003  # metres: the radius of a loose joint, where nothing else gives a scale
_DUMMY = "."  # an unseen joint, which stands in where there is no part yet


class Resting(Trajectory):
    """A trajectory that stays in the assembled pose."""

    def __init__(self, assembly: Assembly, backend: Backend) -> None:
        design = replace(assembly.design, drivers={}, targets={})
        super().__init__(CompiledModel(replace(assembly, design=design), backend, steer=True))

    def follow(self, duration: float) -> None:
        return None

    def _sampler(self, values: Sequence[Value]) -> Sampling:
        pose = {
            each: 0.0 if order else value
            for variable, value in self.model.rest.items()
            for order, each in enumerate(variable.jet())
        }
        column = np.array(Substitution(pose).numbers(values)).reshape(-1, 1)
        return lambda times: np.repeat(column, len(times), axis=1)

    def _find_periodicities(self) -> None:
        return None

    def knot_count(self) -> int:
        return 0


@dataclass(frozen=True, eq=False)
class Draft:
    """The poses of a possibly unfinished mechanism, with what is wrong or missing.

    If the mechanism cannot run, the poses stand still, or end where it jams.
    """

    poses: PoseSampler
    loose: Mapping[str, Array]  # the joints that nothing holds, which the poses leave out
    error: str = ""  # why it does not run as declared
    wanting: str = ""  # what it still lacks, which is no error while it is being built
    faults: tuple[str, ...] = ()  # the joints and parts that those two are about

    @property
    def is_resting(self) -> bool:
        return (
            isinstance(self.poses.trajectory, Resting)
            or _DUMMY in self.poses.assembly.design.joints
        )

    def embodiment(self) -> Embodiment:
        assembly = self.poses.assembly
        if _DUMMY not in assembly.design.joints:
            embodiment = build_embodiment(self.poses)
        else:
            embodiment = Embodiment(
                self.poses, tuple(shape_pieces(assembly, proportions_of(self.poses))), ()
            )
        return replace(embodiment, pieces=(*embodiment.pieces, *self.beads()))

    def beads(self) -> list[Piece]:
        """Return a small ball to mark each loose joint."""
        if not self.loose:
            return []
        assembly = self.poses.assembly
        if _DUMMY not in assembly.design.joints:
            radius = 0.7 * proportions_of(self.poses).radius
        else:
            span = float(np.ptp(list(self.loose.values()), axis=0).max())
            radius = 0.03 * span or _BEAD / assembly.design.metres
        bead = ball(np.zeros(3), radius)
        return [
            Piece(name, GROUND, "pin", at, bead.rotation, bead.slabs, bead.solid)
            for name, at in self.loose.items()
        ]

    def report(self) -> dict[str, Any]:
        """Return the figures that are quick to work out, under the keys that `check` uses."""
        trajectory = self.poses.trajectory
        period = None if self.error else trajectory.least_period
        whole = bool(self.error) or self.is_resting or self.poses.is_whole
        return {
            "span": {"seconds": self.poses.span, "whole": whole},
            "mobility": self.poses.mobility,
            "period": float(period) if period else None,
            "ratios": ratios(trajectory),
            **self.poses.assembly.gearing.facts,
        }


def draft_of(document: Mapping[str, Any], backend: Backend) -> Draft:
    """Solve a document as far as possible. Raises MolenError only if it cannot be assembled."""
    design, loose = _without_loose_joints(document)
    beads = {name: at for name, at in loose.items() if name not in design.joints}
    design, adrift = _with_floating_links_grounded(design)
    error, lacks, faults = "", [], (*loose, *adrift)
    if _DUMMY in design.joints:
        lacks.append("it has no parts yet")
    elif loose:
        lacks.append(f"nothing holds {listing(loose)}; add a link, or fix it to the ground")
    if adrift:
        lacks.append(f"nothing joins {listing(adrift)} to the ground; fix a joint to it")
    with collector_paused():
        solver = Solver(design, backend)
        assembly = solver.assembly
        try:
            poses, stop = (_still(assembly, backend), None) if adrift else _poses(solver)
        except MechanismError as stuck:
            try:
                poses, stop = _still(assembly, backend), stuck
            except MechanismError:
                raise stuck from None
    if stop is not None:
        faults += stop.parts
        if poses.mobility > len(design.drivers) and not design.targets:
            lacks.append(str(stop))
        else:
            error = str(stop)
    return Draft(poses, beads, error, "\n".join(lacks), tuple(dict.fromkeys(faults)))


def _poses(solver: Solver) -> tuple[PoseSampler, MechanismError | None]:
    motion = solver.solve()
    if motion.stop is not None and not motion.duration:
        raise motion.stop
    return motion.poses, motion.stop


def _still(assembly: Assembly, backend: Backend) -> PoseSampler:
    duration = assembly.design.run.duration
    return PoseSampler(
        Resting(assembly, backend), float(USUAL_SPAN if duration is None else duration)
    )


def _with_floating_links_grounded(design: Design) -> tuple[Design, list[str]]:
    """Ground one joint in each floating group of links. Return the design, and those links."""
    groups = [set(holders) for holders in design.holders.values()]
    for group, joint in zip(groups, design.joints.values(), strict=True):
        group.update([joint.slides.on] if joint.slides else [])
    groups += [{name, link.slides.on} for name, link in design.links.items() if link.slides]

    def joined(reached: set[str]) -> set[str]:
        while more := set().union(*(each for each in groups if each & reached)) - reached:
            reached = reached | more
        return reached

    held, joints = joined({GROUND}), dict(design.joints)
    adrift = [name for name in design.links if name not in held]
    for name in adrift:
        if name not in held:
            first = design.links[name].joints[0]
            joints[first] = replace(joints[first], ground=True)
            held = joined(held | {name})
    return replace(design, joints=joints) if adrift else design, adrift


def _without_loose_joints(document: Mapping[str, Any]) -> tuple[Design, dict[str, Array]]:
    """Return the design without its loose joints, and their positions.

    A loose joint that another entry refers to stays in the design, as a ground joint.
    """
    with suppress(InputError):
        return read_design(document), {}
    design = read_entries(document)
    bare = set(design.sections.values()) <= {GROUND, "joints", "shapes"}
    loose = {
        name: vector(joint.at)
        for name, joint in design.joints.items()
        if not design.holders[name] or bare
    }
    if bare:
        shapes = {
            name: shape
            for name, shape in design.shapes.items()
            if shape.on == GROUND and shape.coaxial is None
        }
        peg = {_DUMMY: Joint(at=(0.0, 0.0, 0.0), ground=True)}
        name, units, up = design.name, design.units, design.up
        return Design(name=name, units=units, up=up, joints=peg, shapes=shapes), loose
    if not loose:
        return read_design(document), loose
    named = {
        other
        for _, _, _, entry in design.entries()
        for declared, value in given_keys(entry)
        for other, _ in declared.type.references(value)
    }
    data = Table(Design).write(design)
    for name in loose:
        for title in ("drivers", "targets", "loads"):
            data.get(title, {}).pop(name, None)
        if name in named:
            data["joints"][name] = {"at": data["joints"][name]["at"], "ground": True}
        else:
            del data["joints"][name]
    return read_design(data), loose
