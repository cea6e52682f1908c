"""The mechanism put together: every joint and wheel in its place."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from ..geometry.arrays import Array, parallel, unit, vector
from ..model.design import Design
from ..model.errors import MechanismError, listing
from ..model.keys import GROUND, keys_of
from ..model.linkage import Joint
from ..model.unused import check_keys
from .closing import close_loops
from .equations import hub_equations
from .freedom import Freedom
from .gearing import place_wheels
from .gearing.placed import Gearing, Pivot, Wheel
from .kinds import kinds_in
from .kinds.base import Attachment, Coupling, Fit, Shift
from .kinds.placing import fit_wheels
from .quantities import measure
from .rig import Rig
from .skeleton import Skeleton, build_skeleton, slider
from .sketch import sketch_skeleton
from .system import System
from .trace.backends import Backend
from .trace.calculus import Substitution
from .trace.expr import Value, Variable
from .truing import true_up

_NOTABLE = 1e-5  # of the size: a correction that is worth a warning
_SHIFTS = 4  # one serves, unless a follower carries another's cam


@dataclass(frozen=True, eq=False)
class Assembly:
    design: Design
    pivots: Mapping[str, Pivot]  # every joint
    guides: Mapping[str, Array]  # the unit direction of each sliding joint and sliding link
    moved: Mapping[str, Array]  # for each link, the 4 x 4 matrix from the sketch to this pose
    gearing: Gearing
    warnings: tuple[str, ...] = ()  # the gearing's among them
    fits: Mapping[str, Fit] = field(default_factory=dict)  # of the entries that have a kind

    @cached_property
    def couplings(self) -> list[Coupling]:
        return [coupling for fit in self.fits.values() for coupling in fit.couplings]

    @cached_property
    def attachments(self) -> dict[str, Attachment]:
        return {each.name: each for fit in self.fits.values() for each in fit.attachments}

    @cached_property
    def skeleton(self) -> Skeleton:
        return _skeleton(self.design, self.guides, self.gearing.wheels, self.pivots)

    @property
    def size(self) -> float:
        """The diagonal of the box round the joints and the wheels' centres; 1 for a point."""
        return self.skeleton.size


def _skeleton(
    design: Design,
    guides: Mapping[str, Array],
    wheels: Mapping[str, Wheel],
    pivots: Mapping[str, Pivot],
) -> Skeleton:
    points = {name: pivot.at for name, pivot in pivots.items()}
    axes = {name: pivot.axis for name, pivot in pivots.items()}
    return build_skeleton(design, defaultdict(lambda: points), axes, guides, wheels)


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
        pivots, guides, moved = close_skeleton(sketch_skeleton(design), backend, shifts)
        pivots, change = true_up(pivots, partial(_skeleton, design, guides, {}), backend)
    found = fit_wheels(
        design,
        partial(place_wheels, design, pivots, moved),
        lambda wheels: Rig(_skeleton(design, guides, wheels, pivots)),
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
    """On a cam's follower, a joint that joins nothing and has no `axis` takes that of the cam."""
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


def close_skeleton(
    skeleton: Skeleton, backend: Backend, shifts: Mapping[str, float] | None = None
) -> tuple[dict[str, Pivot], dict[str, Array], dict[str, Array]]:
    """The linkage alone, put together: an Assembly's `pivots`, `guides` and `moved`."""
    design, rig = skeleton.design, Rig(skeleton)
    system, values = _close_linkage(rig, backend, shifts or {})
    solved = Substitution(dict.fromkeys(system.inputs.values(), 0.0) | values)

    matrices = {}
    for body, frame in rig.frames.items():
        rows = (*frame.attitude.matrix, frame.position)
        *rotation, position = np.array([solved.numbers(system.reduce(row)) for row in rows])
        matrices[body] = np.array(rotation), position + skeleton.origin, frame.anchor

    pivots, guides, moved = {}, {}, {}
    for name, hub in skeleton.pins.items():
        body = next(iter(rig.moves[hub]))
        turn, position, anchor = matrices[body]
        at = position + turn @ (hub.points[body] - anchor)
        drawn = vector(design.joints[name].at)
        # What did not move stays to the last digit.
        at = np.where(np.abs(at - drawn) <= 4e-16 * skeleton.size, drawn, at)
        pivots[name] = Pivot(at, _tidy(turn @ hub.axis))
    for name, hub in skeleton.guides.items():
        guides[name] = _tidy(matrices[name if name in matrices else slider(name)][0] @ hub.axis)
    for name in design.links:
        turn, position, anchor = matrices[name]
        moved[name] = np.block([[turn, (position - turn @ anchor)[:, None]], [0, 0, 0, 1]])
    return pivots, guides, moved


def _tidy(direction: Array) -> Array:
    """Without the dust of rounding, so that a coordinate axis still folds away."""
    return unit(np.where(np.abs(direction) < 1e-15, 0.0, direction))


def _close_linkage(
    rig: Rig, backend: Backend, shifts: Mapping[str, float]
) -> tuple[System, dict[Variable, float]]:
    """Driven parts keep their drawn angles, and so do geared links, while freedom is left.

    Followers keep theirs too, but for their `shifts`.
    """
    design = rig.skeleton.design
    equations, quantities = list(hub_equations(rig)), measure(rig)
    sketch = {name: vector(joint.at) for name, joint in design.joints.items()}

    def close(moves: Mapping[str, Value]) -> tuple[System, dict[Variable, float]]:
        system = System(rig, equations, moves)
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
        held = Freedom(rig, equations, anyhow, backend).independent(wanted)
        if len(held) == len(wanted):
            raise
    return close(held)


def _geared_links(design: Design) -> list[str]:
    """Links that wheels are fixed to or carried by: first those nearest to a driver."""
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
