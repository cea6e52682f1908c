"""The things that a working model is built from: plates to cut, solids to print, pins to buy."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...geometry.gears.form import TOLERANCE, Toothed
from ...geometry.offset import distinct
from ...geometry.outlines import Points, convex_hull, heading, loop_of, union
from ...geometry.piece import Loop, Piece, Slab, Solid
from ...geometry.solids import extrude, transformed
from ...model.keys import GROUND
from ...model.names import DerivedName
from ...solver.multibody.placed_wheels import Wheel
from ...solver.trajectory.poses import PoseSampler
from ..attachments import pin_radius
from ..planar.parts import Plate
from ..planar.plates import block_edge, outline, slot_edge
from ..timing_marks import mesh_marks, stroke_within
from .pinning import CHORD, Pinning


@dataclass(frozen=True, eq=False)
class Item:
    """One part of a kit, in mm: to cut if it has loops, to print if it has a solid, else to buy."""

    name: str
    layers: tuple[int, ...] = ()  # the lowest layer of each copy; empty if it is not in the stack
    loops: tuple[Points, ...] = ()  # as assembled; counter-clockwise round material, else a hole
    marks: tuple[Points, ...] = ()
    solid: Callable[[], Solid] | None = None
    along: complex | None = None  # the direction to lay horizontally on the sheet, if there is one
    module: float = 0.0  # of its teeth
    note: str = ""
    spacer: bool = False


@dataclass(frozen=True)
class Kit:
    """All the parts of a working model, and warnings about building it."""

    items: list[Item]
    warnings: list[str]


def build_kit(poses: PoseSampler, stock: float, clearance: float, printed: bool = False) -> Kit:
    """Return the kit. `stock` and `clearance` are in mm; `printed` makes every wheel a solid."""
    pins = Pinning(poses, stock, clearance, printed)
    builder = _Builder(pins)
    items = [*builder.wheels(), *builder.attachments(), *builder.plates()]
    items += [*builder.frame(), *builder.hardware()]
    return Kit(items, list(dict.fromkeys(pins.warnings)))


def _points(loop: Loop) -> Points:
    points: Points = loop.whole() @ np.array([1, 1j])
    return points


class _Builder:
    """Makes the kit's items, one method for each kind, from the decisions in a `Pinning`."""

    def __init__(self, pins: Pinning) -> None:
        self.pins, self.plane, self.layout, self.stack = pins, pins.plane, pins.layout, pins.stack
        self.gearing, self.mm, self.chord = pins.gearing, pins.mm, pins.chord

    def item(
        self, name: str, plate: Plate | None, loops: Sequence[Points], marks: Sequence[Points] = ()
    ) -> Item:
        if plate:
            marks = [*marks, *self.pins.index_marks(plate.body, plate.posts, loops)]
        return Item(
            name,
            tuple(self.stack.layers[plate]) if plate else (),
            tuple(distinct(loop * self.mm, 0.01 * CHORD) for loop in loops),
            tuple(mark * self.mm for mark in marks),
        )

    def printed(self, name: str, solid: Callable[[], Solid], plate: Plate | None = None) -> Item:
        layers = tuple(self.stack.layers[plate][:1]) if plate else ()
        return Item(name, layers, solid=lambda: transformed(solid(), self.mm * np.eye(3)))

    def as_seen_by(self, wheel: Wheel, loop: Points) -> Loop:
        """Convert a loop in the stack's plane to a wheel's coordinates, keeping its direction."""
        x, y = self.plane.flats(wheel.rotation[:, :2].T)
        own = (loop - self.plane.flat(wheel.center)) / x
        return loop_of(own if (y / x).imag > 0 else own.conj()[::-1])

    def wheels(self) -> Iterator[Item]:
        for name, wheel in self.gearing.wheels.items():
            level = name in self.plane.wheels
            plate = self.pins.stacked[name] if level else None
            posts = plate.posts if plate else []
            form = self.pins.fitted(wheel, posts)
            module = form.module if isinstance(form, Toothed) else 0.0
            profile = form.profile(min(self.chord, TOLERANCE * module or math.inf)) or ()
            studs = [
                self.pins.hole(c, wheel.body) for c in posts if not self.pins.is_axle(wheel, c)
            ]
            loops = [self.pins.placed(wheel, loop) if level else _points(loop) for loop in profile]
            loops += studs
            if wheel.form not in self.pins.flat:
                center = self.plane.flat(wheel.center)
                slab = Slab(tuple(loop_of(loop - center) for loop in loops), *form.span)
                solid = partial(extrude, [slab]) if profile and studs else form.solid
                if studs and not profile:
                    solid = partial(form.drilled, [self.as_seen_by(wheel, hole) for hole in studs])
                yield self.printed(name, solid, plate)
                continue
            marks = list(mesh_marks(self.plane, wheel, loops)) if level else []
            along = self.plane.flat(wheel.rotation[:, 0]) if level else 1
            yield replace(
                self.item(name, plate, loops, marks),
                along=along * (1j if wheel.slides else 1),
                module=module * self.mm,
                note=form.note(self.mm),
            )

    def attachments(self) -> Iterator[Item]:
        for name, each in self.pins.attached.items():
            wheel, plate = self.gearing.wheels[each.wheels[0]], self.pins.stacked.get(name)
            loops, at = [each.edge(self.chord)], 0j
            if plate and plate.posts:
                at = self.plane.flat(each.origin)
                loops = [self.pins.in_plane(each.origin, each.rotation, loop_of(loops[0]))]
                loops += [self.pins.hole(c, None if each.spins else each.body) for c in plate.posts]
            else:
                plate, radius = None, pin_radius(each, self.layout.proportions)
                loops += [self.pins.circle(pin, radius)[::-1] for pin in each.pins.values()]
            if wheel.form not in self.pins.flat:
                slab = Slab(tuple(loop_of(loop - at) for loop in loops), *wheel.form.span)
                yield self.printed(name, partial(extrude, [slab]), plate)
                continue
            layers = tuple(self.stack.layers[plate]) if plate else ()
            note = f"runs against {', '.join(each.wheels)}"
            yield replace(self.item(name, None, loops), layers=layers, note=note)

    def plates(self) -> Iterator[Item]:
        proportions, play = self.layout.proportions, self.pins.clearance / 2
        for plate in self.layout.plates:
            if plate.fixed:
                continue
            bosses = [(c.at, plate.boss(c, self.pins.boss(c))) for c in plate.posts]
            fillet = 0.0 if plate.width else proportions.radius
            loops = outline(plate.bars, bosses, 0j, fillet, self.chord)
            loops += [self.pins.hole(post, plate.body) for post in plate.posts]
            slots = [slot_edge(slot, proportions, play, 0j, self.chord) for slot in plate.slots]
            loops += [loop[::-1] for loop in (union(slots) if len(slots) > 1 else slots)]
            item = self.item(plate.name, plate, loops)
            if wanted := plate.declared_thickness:
                made = len(item.layers) * self.pins.stock
                note = f"{wanted * self.mm:.6g} mm thick; its layers make {made:.6g}"
                item = replace(item, note=note)
            yield item
            for slot in plate.slots:
                edge = block_edge(slot, slot.post.at, self.chord)
                loops = [edge, self.pins.hole(slot.post, slot.body)]
                marks = list(self.pins.index_marks(slot.body, [slot.post], loops))
                block = self.item(slot.block, None, loops, marks)
                layers, note = tuple(self.stack.layers[plate]), f"slides in {plate.name}"
                yield replace(block, layers=layers, note=note)
        links: list[Piece] = [piece for piece in self.pins.spatial if piece.role == "link"]
        yield from (self.printed(piece.name, piece.solid) for piece in links)

    def frame(self) -> Iterator[Item]:
        if not (posts := [post for post in self.layout.posts if post.grounded]):
            return
        places = np.array([post.at for post in posts])
        span = float(np.abs(places - places.mean()).max())
        margin = max(2 * max(map(self.pins.boss, posts)), 0.15 * span) * (1 if span else 2)
        pads = np.concatenate([self.pins.circle(at, margin) for at in convex_hull(places)])
        loops = [np.array(convex_hull(pads)), *(self.pins.hole(c, GROUND) for c in posts)]
        marks = [
            mark
            for c in posts
            for mark in stroke_within(loops, c.at + c.reach, 1, 0.8 * self.pins.boss(c))
        ]
        along = heading(posts[0].at, posts[-1].at) if len(posts) < 3 else None
        yield replace(
            self.item(DerivedName(GROUND, "frame"), None, loops, marks), layers=(0,), along=along
        )

    def hardware(self) -> Iterator[Item]:
        """Yield the spacers to cut, and the pins and belts to buy."""
        for post, span in self.stack.spans.items():
            stations = self.pins.stations(post)
            if len(stations) < 2:
                continue
            filled = {layer for layer, *_ in stations}
            glued = [
                f"{lower} to {upper}"
                for (low, lower, body), (high, upper, other) in itertools.pairwise(stations)
                if body == other and high > low + 1
            ]
            if empty := tuple(layer for layer in span if layer not in filled):
                loops = [self.pins.circle(post.at, post.reach), self.pins.hole(post, None)]
                note = f"glue {', '.join(glued)} through them" if glued else ""
                spacer = self.item(DerivedName(post.name, "spacer"), None, loops)
                yield replace(spacer, layers=empty, along=1, note=note, spacer=True)
            order = ", ".join(dict.fromkeys(name for _, name, _ in stations))
            diameter, length = self.pins.shafts[post] * self.mm, len(span) * self.pins.stock
            size = f"{diameter:.6g} x {length:.6g} mm"
            note = f"pin {size}, tight in {self.pins.owners[post]}; through {order}"
            yield Item(post.name, (span.start,), note=note)
        for name, run in self.gearing.belts.items():
            yield Item(name, note=run.strap.note(self.mm))
