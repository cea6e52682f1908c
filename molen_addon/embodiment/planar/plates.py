"""The pieces of a finished stack: links, rails, brackets, blocks, pins and posts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ...geometry.forms import Member, Step, pieces_of, prism, rod, stepped, tube
from ...geometry.outlines import (
    ROUND,
    Points,
    disc,
    heading,
    loop_of,
    rounded_strip,
    signed_area,
    strip,
    union,
)
from ...geometry.piece import Loop, Piece, Role, Slab
from ...geometry.solids import chords
from ...model.cancellation import checkpoint
from ...model.keys import GROUND
from ...model.names import DerivedName
from ...solver.multibody.body_graph import slider
from ..proportions import FIT, Proportions
from .interference import bar_paths
from .parts import Bar, Foot, Layout, Plate, Post, Slot
from .pins import lowered, pin_steps, shared_out
from .plane import Plane

HOLE_SEGMENTS = 32


def outline(
    bars: Sequence[Bar],
    bosses: Sequence[tuple[complex, float]],
    origin: complex,
    fillet: float,
    tolerance: float | None = None,
) -> list[Points]:
    """Return the union of bars and round bosses about `origin`, without tiny windows."""
    shapes = [disc(at - origin, radius, chords(radius, tolerance, ROUND)) for at, radius in bosses]
    for bar in bars:
        start, end = bar.start - origin, bar.end - origin
        if not bar.half:
            continue
        if all(any(abs(tip - at) < 1e-9 * r for at, r in bosses) for tip in (bar.start, bar.end)):
            shapes.append(strip(start, end, bar.half))
        else:
            cap = bar.half * heading(start, end)
            shapes.append(rounded_strip(start - cap, end + cap, bar.half, bar.half, tolerance))
    loops = union(shapes, fillet, tolerance)
    return [loop for loop in loops if not -0.3 * fillet < _breadth(loop) <= 0]


def _breadth(loop: Points) -> float:
    """Return 2 area / perimeter, which is a triangle's inradius; negative for a hole."""
    return 2 * signed_area(loop) / float(np.abs(loop - np.roll(loop, 1)).sum())


def slot_edge(
    slot: Slot,
    proportions: Proportions,
    play: float,
    origin: complex,
    tolerance: float | None = None,
) -> Points:
    """Return a slot's outline about `origin`, with `play` to either side of the block."""
    start, end = slot.beyond(0.15 * proportions.radius)
    return rounded_strip(start - origin, end - origin, slot.half + play, 0.3 * slot.half, tolerance)


def block_edge(slot: Slot, middle: complex, tolerance: float | None = None) -> Points:
    reach = slot.length * slot.along
    return rounded_strip(middle - reach, middle + reach, slot.half, 0.3 * slot.half, tolerance)


def plate_pieces(plane: Plane, layout: Layout) -> list[Piece]:
    proportions, links = layout.proportions, plane.assembly.design.links
    members: dict[tuple[str, str], list[Member]] = defaultdict(list)  # by name and body
    on = layout.plates_on()
    for plate in layout.plates:
        checkpoint()
        if plate.telescope:
            barrel, piston = _telescope(plane, proportions, plate, on)
            members[plate.name, plate.body] += barrel
            members[plate.telescope.rod, plate.telescope.rod] += piston
        elif not plate.fixed:
            members[plate.name, plate.body].insert(0, _plate(plane, proportions, plate))
        for slot in plate.slots:
            members[slot.block, slot.body].append(_block(plane, proportions, plate, slot))
    pieces = []
    for (name, body), found in members.items():
        origin, rotation = found[0].origin, found[0].rotation
        if name in links:
            first, *others = (plane.flat(plane.assembly.pivots[j].at) for j in links[name].joints)
            origin = plane.place(first, min(plane.height(member.origin) for member in found))
            rotation = plane.facing(heading(first, others[0] if others else first))
        role: Role = "frame" if body == GROUND else "link"
        pieces += pieces_of(name, body, role, (origin, rotation), found)
    return pieces


def _flat(
    plane: Plane, at: complex, height: float, loops: Sequence[Loop], thickness: float
) -> Member:
    slab = Slab(tuple(loops), -thickness / 2, thickness / 2)
    return prism(plane.place(at, height), plane.frame, [slab])


def _hole(post: Post, origin: complex) -> Loop:
    return loop_of(disc(post.at - origin, FIT * post.radius, HOLE_SEGMENTS), hole=True)


def _plate(plane: Plane, proportions: Proportions, plate: Plate) -> Member:
    origin, radius = plate.pierced[0].at, proportions.radius
    bosses = [(post.at, plate.boss(post, radius)) for post in plate.posts]
    fillet = 0.0 if plate.width else radius
    loops = [loop_of(loop) for loop in outline(plate.bars, bosses, origin, fillet)]
    loops += [_hole(post, origin) for post in plate.posts]
    slots = [slot_edge(slot, proportions, 0.03 * radius, origin) for slot in plate.slots]
    loops += [loop_of(loop, hole=True) for loop in union(slots)] if slots else []
    return _flat(plane, origin, plate.height, loops, plate.declared_thickness or plate.thickness)


def _block(plane: Plane, proportions: Proportions, plate: Plate, slot: Slot) -> Member:
    at = slot.post.at
    loops = [loop_of(block_edge(slot, 0j)), _hole(slot.post, at)]
    return _flat(
        plane,
        at,
        plate.height,
        loops,
        slot.thickness or min(proportions.thickness, plate.thickness),
    )


def _stud_side(plate: Plate, on: dict[Post, list[Plate]]) -> float:
    """Return the face of a barrel that its rod's pin leaves free: 1 for the top, else -1."""
    assert plate.telescope is not None
    return -1.0 if any(p.height > plate.height for p in on[plate.telescope.eye]) else 1.0


def _telescope(
    plane: Plane, proportions: Proportions, plate: Plate, on: dict[Post, list[Plate]]
) -> tuple[list[Member], list[Member]]:
    """A round barrel with a flat pad for each of its pins, and a rod with an eye."""
    ends, radius, height = plate.telescope, proportions.radius, plate.height
    assert ends is not None
    along, length = heading(ends.butt, ends.mouth), abs(ends.mouth - ends.butt)
    butt, axis = plane.place(ends.butt, height), plane.place(along, 0.0)
    bore, half = 0.5 * radius, plate.thickness / 2
    barrel = []
    for post in plate.posts[:-1]:
        # A joint past the mouth has its pad on one face only, on a tongue beside the rod.
        past = ((post.at - ends.mouth) / along).real > -proportions.collar
        root = ends.mouth - along * radius if past else post.at
        cap = along * 1.1 * proportions.collar
        pad = rounded_strip(root - post.at - cap, cap, abs(cap), abs(cap))
        faces = [_stud_side(plate, on)] if past else [-1.0, 1.0]
        slabs = [Slab((loop_of(pad),), *sorted((f * 0.76 * radius, f * half))) for f in faces]
        barrel.append(prism(plane.place(post.at, height), plane.frame, slabs))
    barrel += [
        tube(butt, axis, 0.0, 0.3 * radius, radius, 0.0),
        tube(butt, axis, 0.3 * radius, length, 0.9 * radius, FIT * bore),
    ]
    eye = [loop_of(disc(0, radius)), _hole(ends.eye, ends.eye.at)]
    neck = plane.place(ends.eye.at - 0.75 * radius * along, height)
    piston = [
        _flat(plane, ends.eye.at, height, eye, 1.1 * radius),
        rod(plane.place(ends.tail, height), neck, bore),
    ]
    return barrel, piston


def _stations(proportions: Proportions, post: Post, plates: Sequence[Plate]) -> Iterator[Step]:
    for plate in plates:
        eye = plate.telescope is not None and plate.telescope.eye is post
        half = (1.1 * proportions.radius if eye else plate.thickness) / 2
        yield plate.height - half, plate.height + half, plate.bores.get(post, post.radius)


def post_pieces(plane: Plane, layout: Layout, floor: float) -> list[Piece]:
    """Pins, with their origins at their heads, and posts down to the base's top at `floor`."""
    proportions, design, on = layout.proportions, plane.assembly.design, layout.plates_on()
    drawn = {name: plane.height(pivot.at) for name, pivot in plane.assembly.pivots.items()}
    pieces = []
    for post, plates in on.items():
        # A joint that only marks a place on the ground is a stud on the base.
        level = floor if post.grounded or not post.joints else drawn[post.joints[0]]
        stations = list(_stations(proportions, post, plates)) or [(level, level, 0.0)]
        steps = pin_steps(stations, post.reach, proportions)
        alone = plates[0] if len(plates) == 1 and not post.grounded else None
        if alone and alone.telescope and not stations[0][2] and _stud_side(alone, on) < 0:
            steps = lowered(steps, alone.thickness + proportions.head)
        foot = min(steps[0][0], min(stations)[0])
        if post.grounded and foot > floor:
            flange = floor + min(0.5 * proportions.radius, 0.9 * (foot - floor))
            stem = [(floor, flange, 1.5 * post.reach), (flange, foot, post.reach)]
            pieces.append(
                _upright(plane, DerivedName(post.name, "post"), GROUND, "frame", post, stem)
            )
        if not post.joints:
            pieces.append(_upright(plane, post.name, post.body, post.role, post, steps))
            continue
        names = sorted(post.joints, key=drawn.__getitem__)
        for name, share in zip(names, shared_out(steps, len(names)), strict=True):
            body = slider(name) if design.joints[name].slides else design.holders[name][0]
            pieces.append(_upright(plane, name, body, "pin", post, share))
    return pieces


def _upright(
    plane: Plane, name: str, body: str, role: Role, post: Post, steps: Sequence[Step]
) -> Piece:
    origin = plane.place(post.at, steps[-1][1])
    member = stepped(origin, plane.frame, lowered(steps, steps[-1][1]))
    return Piece(name, body, role, origin, plane.frame, member.slabs, member.solid)


def feet_of(layout: Layout) -> list[Foot]:
    rails = [plate for plate in layout.plates if plate.body == GROUND and plate.slots]
    held = {post: rail.name for rail in rails for post in rail.posts}
    return [Foot(c.at, 1.5 * c.reach, held.get(c, "")) for c in layout.posts if c.grounded]


def lowest_of(layout: Layout) -> float:
    return min((plate.height - plate.thickness / 2 for plate in layout.plates), default=np.inf)


def lowest_along(plane: Plane, layout: Layout, up: complex) -> float:
    """Return the least extent of any plate over the cycle, along a direction in the plane."""
    bars = [bar for plate in layout.plates for bar in plate.bars]
    if not bars:
        return np.inf
    starts, ends, radii = bar_paths(plane, bars)
    return float((np.minimum((starts / up).real, (ends / up).real).min(axis=1) - radii).min())
