"""Assembles a design: closes the linkage's loops, and then places the wheels on it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from ...geometry.arrays import Array, parallel, unit, vector
from ...model.design import Design
from ...model.errors import MechanismError, listing
from ...model.keys import GROUND, keys_of
from ...model.parts.linkage import Joint
from ...model.unused import check_keys
from ..autodiff.backends import Backend
from ..autodiff.calculus import Substitution
from ..autodiff.expr import Value, Variable
from ..multibody.body_graph import BodyGraph, build_body_graph, slider
from ..multibody.couplings import Attachment, Coupling, Fit, Shift
from ..multibody.equations import pair_equations
from ..multibody.kinematic_tree import KinematicTree
from ..multibody.mobility import Mobility
from ..multibody.placed_wheels import Gearing, Pivot, Wheel
from ..multibody.quantities import measure
from ..multibody.sketch import sketch_body_graph
from ..multibody.system import System
from .gearing import place_wheels
from .kinds import kinds_in
from .kinds.placing import fit_wheels
from .loop_closure import close_loops
from .overconstraint import true_up

_NOTABLE = 1e-5  # of the size: a correction that is worth a warning
_SHIFTS = 4  # rounds of moving followers to their cams; one serves unless a follower carries a cam


@dataclass(frozen=True, eq=False)
class Assembly:
    """The mechanism in its assembled pose, in which all joint coordinates are defined as zero."""

    design: Design
    pivots: Mapping[str, Pivot]  # every joint
    guides: Mapping[str, Array]  # the unit direction of each sliding joint and sliding link
    moved: Mapping[str, Array]  # for each link, the 4 x 4 matrix from the sketch to this pose
    gearing: Gearing
    warnings: tuple[str, ...] = ()  # the gearing's among them
    fits: Mapping[str, Fit] = field(default_factory=dict)  # of cams, Genevas and other `KINDS`

    @cached_property
    def couplings(self) -> list[Coupling]:
        return [coupling for fit in self.fits.values() for coupling in fit.couplings]

    @cached_property
    def attachments(self) -> dict[str, Attachment]:
        return {each.name: each for fit in self.fits.values() for each in fit.attachments}

    @cached_property
    def body_graph(self) -> BodyGraph:
        return _body_graph(self.design, self.guides, self.gearing.wheels, self.pivots)

    @property
    def size(self) -> float:
        """The diagonal of the box round the joints and the wheels' centres; 1 for a point."""
        return self.body_graph.size


def _body_graph(
    design: Design,
    guides: Mapping[str, Array],
    wheels: Mapping[str, Wheel],
    pivots: Mapping[str, Pivot],
) -> BodyGraph:
    points = {name: pivot.at for name, pivot in pivots.items()}
    axes = {name: pivot.axis for name, pivot in pivots.items()}
    return build_body_graph(design, defaultdict(lambda: points), axes, guides, wheels)


def assemble(design: Design, backend: Backend) -> Assembly:
    """Close the linkage nearest to its sketch, then place the wheels on it."""
    shifts: dict[str, float] = {}
    unused = check_keys(design)
    for _ in range(_SHIFTS):
        found = _assemble(design, backend, shifts)
        if isinstance(found, Assembly):
            return replace(found, warnings=(*unused, *found.warnings))
        shifts |= {name: shifts.get(name, 0.0) + move for name, move in found.moves.items()}
    raise MechanismError(
        f"it will not assemble: {listing(shifts)} cannot be moved to where a wheel needs it;"
        " something else decides its place",
        shifts,
    )


def _assemble(design: Design, backend: Backend, shifts: Mapping[str, float]) -> Assembly | Shift:
    pivots: Mapping[str, Pivot] = {}
    guides, moved, change = dict[str, Array](), dict[str, Array](), 0.0
    if design.joints:
        pivots, guides, moved = close_body_graph(sketch_body_graph(design), backend, shifts)
        pivots, change = true_up(pivots, partial(_body_graph, design, guides, {}), backend)
    found = fit_wheels(
        design,
        partial(place_wheels, design, pivots, moved),
        lambda wheels: KinematicTree(_body_graph(design, guides, wheels, pivots)),
    )
    if isinstance(found, Shift):
        return found
    gearing, fits = found
    warnings = gearing.warnings
    if change > _NOTABLE:
        warnings += (
            "this linkage moves only if its dimensions are exact, so Molen corrected its joints"
            f" and axes by up to {change:.1e} of its size; give them more digits",
        )
    pivots = _aligned_with_attachments(design, pivots, fits)
    return Assembly(design, pivots, guides, moved, gearing, warnings, fits)


def _aligned_with_attachments(
    design: Design, pivots: Mapping[str, Pivot], fits: Mapping[str, Fit]
) -> Mapping[str, Pivot]:
    """Give the cam's axis to each joint of a follower that joins nothing and has no `axis`."""
    aligned, usual = dict(pivots), keys_of(Joint)["axis"].default
    for attachment in (each for fit in fits.values() for each in fit.attachments):
        link, axis = design.links.get(attachment.body), attachment.rotation[:, 2]
        for name in link.joints if link else ():
            joint = design.joints[name]
            idle = (
                len(design.holders[name]) == 1
                and not joint.slides
                and name not in design.axle_joints
            )
            if idle and joint.axis == usual and not parallel(pivots[name].axis, axis):
                aligned[name] = Pivot(pivots[name].at, axis)
    return aligned


def close_body_graph(
    body_graph: BodyGraph, backend: Backend, shifts: Mapping[str, float] | None = None
) -> tuple[dict[str, Pivot], dict[str, Array], dict[str, Array]]:
    """Assemble the linkage alone, and return an `Assembly`'s `pivots`, `guides` and `moved`.

    `shifts` displace followers from where they are drawn.
    """
    design, tree = body_graph.design, KinematicTree(body_graph)
    system, values = _close_linkage(tree, backend, shifts or {})
    solved = Substitution(dict.fromkeys(system.inputs.values(), 0.0) | values)

    matrices = {}
    for body, frame in tree.frames.items():
        rows = (*frame.attitude.matrix, frame.position)
        *rotation, position = np.array([solved.numbers(system.reduce(row)) for row in rows])
        matrices[body] = np.array(rotation), position + body_graph.origin, frame.anchor

    pivots, guides, moved = {}, {}, {}
    for name, pair in body_graph.pins.items():
        body = next(iter(tree.moves[pair]))
        turn, position, anchor = matrices[body]
        at = position + turn @ (pair.points[body] - anchor)
        drawn = vector(design.joints[name].at)
        # A coordinate that did not move keeps its typed value to the last digit.
        at = np.where(np.abs(at - drawn) <= 4e-16 * body_graph.size, drawn, at)
        pivots[name] = Pivot(at, _tidy(turn @ pair.axis))
    for name, pair in body_graph.guides.items():
        guides[name] = _tidy(matrices[name if name in matrices else slider(name)][0] @ pair.axis)
    for name in design.links:
        turn, position, anchor = matrices[name]
        moved[name] = np.block([[turn, (position - turn @ anchor)[:, None]], [0, 0, 0, 1]])
    return pivots, guides, moved


def _tidy(direction: Array) -> Array:
    """Return a unit vector without rounding noise, so that a coordinate axis folds in tracing."""
    return unit(np.where(np.abs(direction) < 1e-15, 0.0, direction))


def _close_linkage(
    tree: KinematicTree, backend: Backend, shifts: Mapping[str, float]
) -> tuple[System, dict[Variable, float]]:
    """Close the loops, and return the system with the values of its unknowns.

    Driven parts, followers and geared links are held as they are drawn, in that order of priority,
    as far as the degrees of freedom allow. A follower is held displaced by its entry in `shifts`.
    """
    design = tree.body_graph.design
    equations, quantities = list(pair_equations(tree)), measure(tree)
    sketch = {name: vector(joint.at) for name, joint in design.joints.items()}

    def close(moves: Mapping[str, Value]) -> tuple[System, dict[Variable, float]]:
        system = System(tree, equations, moves)
        return system, close_loops(system, sketch, backend)

    followers = (name for kind in kinds_in(design) for name in kind.held(design))
    names = (*design.drivers, *followers, *_geared_links(design))
    wanted = {n: quantities[n].move - shifts.get(n, 0.0) for n in names if n in quantities}
    try:
        return close(wanted)
    except MechanismError as error:
        try:
            _, anyhow = close({})
        except MechanismError:
            raise error from None
        held = Mobility(tree, equations, anyhow, backend).independent(wanted)
        if len(held) == len(wanted):
            raise
    return close(held)


def _geared_links(design: Design) -> list[str]:
    """List the links that wheels are fixed to or carried by, those nearest to a driver first."""
    neighbours: dict[str, list[str]] = defaultdict(list)
    wheels = design.wheels
    pairs = [(name, part) for name, each in wheels.items() for part in (each.on, each.carrier)]
    pairs += [(name, mate) for name, gear in design.gears.items() for mate in gear.meshes]
    pairs += [(n, other) for n, each in wheels.items() for other in each.partners(design.metres)]
    pairs += [(belt.around[0], name) for belt in design.belts.values() for name in belt.around]
    pairs += [
        (name, part)
        for name in design.drivers
        if name in design.joints
        for part in design.between(name)[1:]
    ]
    for first, second in pairs:
        if second is not None and second != GROUND:
            neighbours[first].append(second)
            neighbours[second].append(first)
    reached = list(design.drivers)
    seen = set(reached)
    for name in reached:
        fresh = [other for other in dict.fromkeys(neighbours[name]) if other not in seen]
        seen.update(fresh)
        reached += fresh
    geared = {part for wheel in wheels.values() for part in (wheel.on, wheel.carrier)}
    return [
        name
        for name in dict.fromkeys([*reached, *design.links])
        if name in geared & design.links.keys()
    ]
