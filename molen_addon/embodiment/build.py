"""Builds the `Embodiment`: all the pieces and traces that a drawing or a Blender scene shows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from ..geometry.piece import Piece
from ..model.keys import GROUND
from ..model.parts.shapes import Shaft
from ..solver.trajectory.poses import PoseSampler, Signal
from .attachments import attachment_pieces, mount_pieces
from .clearance import CollisionShape, collision_shape_of, on_own_axle
from .cycle import Cycle
from .frame import frame_pieces
from .planar.arrangement import arrange
from .planar.plane import Plane
from .planar.plates import feet_of, lowest_along, lowest_of, plate_pieces, post_pieces
from .proportions import Proportions, proportions_of, up_of
from .shapes import shape_pieces
from .spatial.links import SpatialLinks
from .spatial.spindles import add_wheel_spindles
from .spatial.stands import Stands
from .wheels import wheel_pieces


@dataclass(frozen=True, eq=False)
class Trace:
    """A path to draw: that of a joint, or of the target that the joint follows."""

    name: str
    path: Signal  # x, y, z
    lift: Array  # (3,): from the solved path to where the joint's pin is shown
    target: bool = False


@dataclass(frozen=True, eq=False)
class Embodiment:
    """A mechanism's visible pieces and traces, with the poses that move them."""

    poses: PoseSampler
    pieces: tuple[Piece, ...]
    traces: tuple[Trace, ...]
    warnings: tuple[str, ...] = ()


def build_embodiment(poses: PoseSampler) -> Embodiment:
    """Fit links, pins and a frame round the wheels and shapes, which stay where they are."""
    proportions = proportions_of(poses)
    given = [*wheel_pieces(poses), *attachment_pieces(poses.assembly, proportions)]
    given += shape_pieces(poses.assembly, proportions)
    scenery = any(piece.role == "shape" and piece.body == GROUND for piece in given)
    framed = _framed(poses, given) if scenery else frozenset[str]()
    if _holds_itself(poses, framed):
        return Embodiment(poses, tuple(given), ())
    colliders = [collision_shape_of(poses, piece) for piece in given]
    plane = Plane(cycle_of(poses, proportions, colliders), given)

    spatial = SpatialLinks(plane, proportions)
    add_wheel_spindles(plane, proportions, colliders, spatial.spindles, framed)
    layout, warnings = arrange(plane, proportions, colliders, framed)
    spatial.pieces += mount_pieces(plane, proportions, spatial.seats, framed)
    colliders += [collision_shape_of(poses, piece) for piece in spatial.pieces]
    room = max((2.2 * spindle.reach for spindle in spatial.spindles), default=0.0)
    ends = (plane.height(spindle.at) - spindle.reach for spindle in spatial.spindles)
    floor = min(lowest_of(layout), _lowest(plane, colliders, plane.axis), *ends)
    floor -= max(0.9 * proportions.radius, 1.5 * room)
    stacked = [*plate_pieces(plane, layout), *post_pieces(plane, layout, floor)]

    stands = Stands(plane, proportions, colliders, floor)
    if spatial.spindles:
        stands.colliders += [collision_shape_of(poses, piece) for piece in stacked]
    for spindle in sorted(spatial.spindles, key=lambda s: (bool(s.carrier), s.carrier != GROUND)):
        stands.add(spindle)
    pieces = [*given, *spatial.pieces, *stacked, *stands.pieces]

    up, ground = up_of(poses.assembly.design), None
    if not scenery and abs(up @ plane.axis) < 1e-6:
        ground = min(
            _lowest(plane, stands.colliders, up), lowest_along(plane, layout, plane.flat(up))
        )
    feet, front = [*feet_of(layout), *stands.feet], max(plane.height(p.origin) for p in pieces)
    pieces += frame_pieces(plane, layout.proportions, feet, floor, front, ground)
    return Embodiment(poses, tuple(pieces), tuple(_traces(poses, pieces)), tuple(warnings))


def cycle_of(
    poses: PoseSampler, proportions: Proportions, colliders: Sequence[CollisionShape]
) -> Cycle:
    """Sample the motion finely enough for the links' joints and the colliders' corners."""
    assembly = poses.assembly
    probes = {
        name: [assembly.pivots[joint].at for joint in link.joints]
        for name, link in assembly.design.links.items()
    }
    for collider in colliders:
        probes.setdefault(collider.body, []).extend(collider.corners)
        # A ring gear stays in its own outline, but the arms that carry it sweep more.
        wheel = assembly.gearing.wheels.get(collider.piece.name)
        if wheel is not None and not wheel.form.core:
            probes.setdefault(wheel.body, []).extend(collider.corners)
    return Cycle(
        poses, {body: np.array(at) for body, at in probes.items()}, 0.5 * proportions.radius
    )


def _framed(poses: PoseSampler, pieces: Sequence[Piece]) -> frozenset[str]:
    """Return the bodies that turn on a shaft shape of the user's, and so need no axle."""
    shapes = poses.assembly.design.shapes
    shafts = (piece for piece in pieces if isinstance(shapes.get(piece.name), Shaft))
    return frozenset(piece.body for piece in shafts if on_own_axle(poses, piece))


def _holds_itself(poses: PoseSampler, framed: frozenset[str]) -> bool:
    """Return whether the mechanism is only wheels, each on a shaft shape of the user's."""
    assembly = poses.assembly
    wheels = assembly.gearing.wheels.values()
    shafted = all(wheel.body in framed and wheel.carrier == GROUND for wheel in wheels)
    return shafted and not assembly.design.joints and not assembly.attachments


def _lowest(plane: Plane, colliders: Sequence[CollisionShape], up: Array) -> float:
    """Return the least height along `up` that any of the colliders reaches over the cycle."""
    lowest = np.inf
    for collider in colliders:
        corners = np.concatenate([block.corners() for block in collider.blocks])
        rows = up @ plane.cycle.matrices(collider.body)[:, :3]
        rows = rows[:1] if collider.body == GROUND else rows
        lowest = min(lowest, float((rows[:, :3] @ corners.T + rows[:, 3:]).min()))
    return lowest


def _traces(poses: PoseSampler, pieces: Sequence[Piece]) -> Iterator[Trace]:
    design, pins = poses.assembly.design, {piece.name: piece for piece in pieces}
    for name, joint in design.joints.items():
        holders, at = design.holders[name], poses.assembly.pivots[name].at
        alone = len(holders) == 1 and joint.slides is None
        steered, lift = name in design.targets, pins[name].origin - at
        if steered:
            yield Trace(name, poses.target(name), lift, target=True)
        if (alone or steered if joint.trace is None else joint.trace) and not joint.ground:
            path = poses.point(holders[0], at)
            if not path.still:
                yield Trace(name, path, lift)
