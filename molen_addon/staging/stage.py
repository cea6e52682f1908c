"""Everything that a drawing or a Blender scene shows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from ..geometry.piece import Piece
from ..model.keys import GROUND
from ..model.shapes import Shaft
from ..solver.film import Film, Signal
from .arrangement import arrange
from .attachments import attachment_pieces, mount_pieces
from .clearance import Bulk, bulk_of, on_own_axle
from .cycle import Cycle
from .frame import frame_pieces
from .gauge import Gauge, gauge_of, up_of
from .plane import Plane
from .plates import column_pieces, feet_of, lowest_along, lowest_of, plate_pieces
from .shapes import shape_pieces
from .spatial import SpatialLinks
from .spindles import add_wheel_spindles
from .stands import Stands
from .wheels import wheel_pieces


@dataclass(frozen=True, eq=False)
class Trace:
    """A path to draw: that of a joint, or of the target that it follows."""

    name: str
    path: Signal  # x, y, z
    lift: Array  # (3,): from the solved path to where the joint's pin is shown
    target: bool = False


@dataclass(frozen=True, eq=False)
class Stage:
    film: Film
    pieces: tuple[Piece, ...]
    traces: tuple[Trace, ...]
    warnings: tuple[str, ...] = ()


def build_stage(film: Film) -> Stage:
    """Wheels and shapes stay where they are; links, pins and a frame are fitted round them."""
    gauge = gauge_of(film)
    given = [*wheel_pieces(film), *attachment_pieces(film.assembly, gauge)]
    given += shape_pieces(film.assembly, gauge)
    scenery = any(piece.role == "shape" and piece.body == GROUND for piece in given)
    framed = _framed(film, given) if scenery else frozenset[str]()
    if _holds_itself(film, framed):
        return Stage(film, tuple(given), ())
    bulks = [bulk_of(film, piece) for piece in given]
    plane = Plane(cycle_of(film, gauge, bulks), given)

    spatial = SpatialLinks(plane, gauge)
    add_wheel_spindles(plane, gauge, bulks, spatial.spindles, framed)
    layout, warnings = arrange(plane, gauge, bulks, framed)
    spatial.pieces += mount_pieces(plane, gauge, spatial.seats, framed)
    bulks += [bulk_of(film, piece) for piece in spatial.pieces]
    room = max((2.2 * spindle.reach for spindle in spatial.spindles), default=0.0)
    ends = (plane.height(spindle.at) - spindle.reach for spindle in spatial.spindles)
    floor = min(lowest_of(layout), _lowest(plane, bulks, plane.axis), *ends)
    floor -= max(0.9 * gauge.radius, 1.5 * room)
    stacked = [*plate_pieces(plane, layout), *column_pieces(plane, layout, floor)]

    stands = Stands(plane, gauge, bulks, floor)
    if spatial.spindles:
        stands.bulks += [bulk_of(film, piece) for piece in stacked]
    for spindle in sorted(spatial.spindles, key=lambda s: (bool(s.carrier), s.carrier != GROUND)):
        stands.add(spindle)
    pieces = [*given, *spatial.pieces, *stacked, *stands.pieces]

    up, ground = up_of(film.assembly.design), None
    if not scenery and abs(up @ plane.axis) < 1e-6:
        ground = min(_lowest(plane, stands.bulks, up), lowest_along(plane, layout, plane.flat(up)))
    feet, front = [*feet_of(layout), *stands.feet], max(plane.height(p.origin) for p in pieces)
    pieces += frame_pieces(plane, layout.gauge, feet, floor, front, ground)
    return Stage(film, tuple(pieces), tuple(_traces(film, pieces)), tuple(warnings))


def cycle_of(film: Film, gauge: Gauge, bulks: Sequence[Bulk]) -> Cycle:
    assembly = film.assembly
    probes = {
        name: [assembly.pivots[joint].at for joint in link.joints]
        for name, link in assembly.design.links.items()
    }
    for bulk in bulks:
        probes.setdefault(bulk.body, []).extend(bulk.corners)
        # A ring sweeps only its own room, but the spider that it stands on sweeps more.
        wheel = assembly.gearing.wheels.get(bulk.piece.name)
        if wheel is not None and not wheel.form.core:
            probes.setdefault(wheel.body, []).extend(bulk.corners)
    return Cycle(film, {body: np.array(at) for body, at in probes.items()}, 0.5 * gauge.radius)


def _framed(film: Film, pieces: Sequence[Piece]) -> frozenset[str]:
    """The bodies that have a shaft of the user's own."""
    shapes = film.assembly.design.shapes
    shafts = (piece for piece in pieces if isinstance(shapes.get(piece.name), Shaft))
    return frozenset(piece.body for piece in shafts if on_own_axle(film, piece))


def _holds_itself(film: Film, framed: frozenset[str]) -> bool:
    """Whether there is nothing to fit: only wheels, each on a shaft of the user's own."""
    assembly = film.assembly
    wheels = assembly.gearing.wheels.values()
    shafted = all(wheel.body in framed and wheel.carrier == GROUND for wheel in wheels)
    return shafted and not assembly.design.joints and not assembly.attachments


def _lowest(plane: Plane, bulks: Sequence[Bulk], up: Array) -> float:
    """The least height, by `up`, that any of them reaches over the cycle."""
    lowest = np.inf
    for bulk in bulks:
        corners = np.concatenate([block.corners() for block in bulk.blocks])
        rows = up @ plane.cycle.matrices(bulk.body)[:, :3]
        rows = rows[:1] if bulk.body == GROUND else rows
        lowest = min(lowest, float((rows[:, :3] @ corners.T + rows[:, 3:]).min()))
    return lowest


def _traces(film: Film, pieces: Sequence[Piece]) -> Iterator[Trace]:
    design, pins = film.assembly.design, {piece.name: piece for piece in pieces}
    for name, joint in design.joints.items():
        holders, at = design.holders[name], film.assembly.pivots[name].at
        alone = len(holders) == 1 and joint.slides is None
        steered, lift = name in design.targets, pins[name].origin - at
        if steered:
            yield Trace(name, film.target(name), lift, target=True)
        if (alone or steered if joint.trace is None else joint.trace) and not joint.ground:
            path = film.point(holders[0], at)
            if not path.still:
                yield Trace(name, path, lift)
