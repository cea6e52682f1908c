"""Pieces for attachments: the rollers, shoes and the like that work in a wheel's plane."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ..geometry.arrays import norm, unit, vector
from ..geometry.forms import Member, beam, pieces_of, tube
from ..geometry.outlines import disc, loop_of
from ..geometry.piece import Piece, Role, Slab
from ..geometry.plate_wheel import shown_chord
from ..geometry.solids import extrude
from ..model.names import DerivedName, owner_of
from ..solver.assembly.assembly import Assembly
from ..solver.multibody.couplings import Attachment
from .planar.plane import Plane
from .proportions import FIT, Proportions
from .spatial.seats import Seats


def pin_radius(attachment: Attachment, proportions: Proportions) -> float:
    return attachment.bore / 2 or min(proportions.pin, 0.5 * attachment.room)


def attachment_pieces(assembly: Assembly, proportions: Proportions) -> Iterator[Piece]:
    for name, each in assembly.attachments.items():
        holes = (disc(at, FIT * pin_radius(each, proportions)) for at in each.pins.values())
        form = assembly.gearing.wheels[each.wheels[0]].form
        edge = loop_of(each.edge(shown_chord(form.radius)))
        slabs = (Slab((edge, *(loop_of(hole, hole=True) for hole in holes)), *form.span),)
        role: Role = "pin" if each.spins else "link"
        solid = partial(extrude, slabs)
        yield Piece(name, each.body, role, each.origin, each.rotation, slabs, solid)


def is_stacked(plane: Plane, attachment: Attachment, framed: frozenset[str]) -> bool:
    """Return whether the planar stack holds the attachment.

    `framed` names the bodies that turn on a shaft shape of the user's, and get no axle in the
    stack.
    """
    held = attachment.body in plane.links or attachment.body not in framed
    return held and attachment.wheels[0] in plane.wheels and attachment.body in plane.bodies


def mount_pieces(
    plane: Plane, proportions: Proportions, seats: Seats, framed: frozenset[str]
) -> Iterator[Piece]:
    """Yield, for each attachment outside the stack, its pins and the arms to its body."""
    for name, each in plane.assembly.attachments.items():
        if not is_stacked(plane, each, framed):
            members = [m for pin in each.pins for m in _mount(seats, proportions, each, pin)]
            frame = each.origin, each.rotation
            yield from pieces_of(DerivedName(name, "mount"), each.body, "link", frame, members)


def _mount(seats: Seats, proportions: Proportions, each: Attachment, pin: str) -> Iterator[Member]:
    assembly = seats.assembly
    owner, axis = assembly.gearing.wheels[owner_of(each.name)], each.rotation[:, 2]
    point = each.origin + each.rotation @ [each.pins[pin].real, each.pins[pin].imag, 0]
    (low, high), radius = (
        assembly.gearing.wheels[each.wheels[0]].form.span,
        pin_radius(each, proportions),
    )
    if owner.body == each.body:
        # From a sleeve behind the wheel, which clears the head of its axle.
        level, hole = low - proportions.gap - radius, min(0.7 * owner.bore, 0.9 * owner.form.core)
        yield tube(owner.center, axis, level - radius, owner.form.span[0], owner.form.core, hole)
        root = vector(owner.center + level * axis + hole * unit(point - owner.center))
    else:
        joints = [pin] if pin in assembly.pivots else assembly.design.links[each.body].joints
        seated = each.body in seats.links
        places = (seats.seat(each.body, j) if seated else assembly.pivots[j].at for j in joints)
        root = min(places, key=lambda at: norm(at - point))
        level = float((root - point) @ axis)
    yield tube(point, axis, min(level, low), max(level, high), radius, 0.0)
    if norm(point + level * axis - root) > radius:
        yield beam(root, vector(point + level * axis), 2 * each.room, 1.6 * radius, axis)
