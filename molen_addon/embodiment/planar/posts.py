"""Places the posts of a stack: at its joints, and through its wheels and shapes."""

from __future__ import annotations

import dataclasses
import itertools
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ...geometry.distance import nearest_on
from ...geometry.outlines import disc
from ...geometry.piece import Role
from ...model.keys import GROUND
from ...solver.multibody.couplings import Attachment
from ...solver.multibody.placed_wheels import Wheel
from ..attachments import is_stacked, pin_radius
from ..clearance import CollisionShape
from ..proportions import FIT, Proportions
from .footprints import is_rim, ring_of
from .parts import Layout, Plate, Post, Split
from .plane import Plane


class Posts:
    """Begins a layout with the `fixed` plates, and the posts that they and the joints need."""

    def __init__(
        self,
        plane: Plane,
        proportions: Proportions,
        fixed: Sequence[tuple[CollisionShape, Plate]],
        splits: Mapping[str, Split],
        framed: frozenset[str],
    ) -> None:
        self.plane, self.proportions, self.splits, self.framed = plane, proportions, splits, framed
        self.assembly, self.design = plane.assembly, plane.assembly.design
        self.layout = Layout(proportions, [], [])
        self.column_of: dict[str, Post] = {}  # by joint
        self.held: dict[str, list[Post]] = defaultdict(list)  # by body, beside its joints
        self.racks: list[tuple[Wheel, Post]] = []  # those that need a slot, with their shoes
        self.shapes: list[CollisionShape] = []
        self.near = 0.02 * proportions.radius  # closer than this, two points are one
        self.add_joints()
        for bulk, plate in fixed:
            self.add_fixed(bulk, dataclasses.replace(plate, columns=[], bores={}))

    def column(self, name: str, at: complex, body: str, role: Role = "pin") -> Post:
        proportions, still = self.proportions, body == GROUND
        column = Post(name, at, body, [body], proportions.pin, proportions.collar, [], still, role)
        self.layout.columns.append(column)
        return column

    def add_joints(self) -> None:
        design, joints = self.design, self.plane.joints
        places = np.array([self.plane.flat(self.assembly.pivots[name].at) for name in joints])
        for index, name in enumerate(joints):
            holders = design.holders[name]
            before = np.flatnonzero(np.abs(places[:index] - places[index]) < self.near)
            twin = next((joints[k] for k in before if self.one_pin(joints[k], name)), None)
            column = self.column_of[twin] if twin else None
            column = column or self.column(name, complex(places[index]), holders[0])
            column.joints.append(name)
            column.holders = list(dict.fromkeys([*column.holders, *holders]))
            column.grounded = GROUND in column.holders
            self.column_of[name] = column
        for column in self.layout.columns:
            column.grounded &= self.framed.isdisjoint(column.holders)
            column.diameter = max(design.joints[name].pin or 0.0 for name in column.joints)
            suited = min(self.proportions.pin_at(design, name) for name in column.joints)
            column.radius = column.diameter / 2 or suited
            column.reach *= column.radius / self.proportions.pin

    def one_pin(self, first: str, second: str) -> bool:
        """Return whether two coincident joints share a pin. The two ends of a crankshaft do not."""
        shared = set(self.design.holders[first]).intersection(self.design.holders[second])
        orders = (self.design.links[k].joints for k in shared if self.splits.get(k) == "chain")
        return bool(shared) and all(abs(o.index(first) - o.index(second)) == 1 for o in orders)

    def coaxial(self, body: str, at: complex, height: float) -> Post | None:
        """Return the post that stays on a body's point, or of several the nearest as drawn."""
        track = self.plane.track(body, at)
        found = [
            column
            for column in self.layout.columns
            if abs(column.at - at) < self.near
            and np.abs(self.plane.track(column.body, column.at) - track).max() < 2 * self.near
        ]
        return min(found, key=lambda c: abs(self.drawn(c.joints) - height), default=None)

    def drawn(self, joints: Sequence[str]) -> float:
        """Return the mean height at which these joints were drawn."""
        heights = [self.plane.height(self.assembly.pivots[joint].at) for joint in joints]
        return statistics.fmean(heights) if heights else 0.0

    def hold(self, body: str, column: Post) -> None:
        if body not in column.holders:
            column.holders.append(body)
        column.grounded |= body == GROUND
        self.held[body].append(column)

    def add_fixed(self, bulk: CollisionShape, plate: Plate) -> None:
        plane, piece = self.plane, bulk.piece
        self.layout.plates.append(plate)
        center = plane.flat(piece.origin)
        if attachment := self.assembly.attachments.get(piece.name):
            if is_stacked(plane, attachment, self.framed):
                self.add_attachment(attachment, plate)
            return
        if piece.name not in plane.wheels:
            if piece.role == "shape" and piece.body != GROUND:
                self.add_shape(bulk, plate)
            return
        wheel, ring = self.assembly.gearing.wheels[piece.name], ring_of(bulk)
        pairs = (each.parts for each in self.assembly.couplings if piece.name in each.parts)
        plate.touches = frozenset(itertools.chain(*pairs)).intersection(plane.wheels)
        if wheel.slides:
            self.add_rack(bulk, plate)
            return
        if wheel.body in self.framed or ring is None:
            return
        if not is_rim(plane, bulk):
            axle = self.axle(wheel, plate.height)
            plate.columns, plate.bores = [axle], {axle: ring[0] / FIT}
            return
        # An open ring stands on studs: on the base, or on a spider that turns about its axle.
        still = wheel.body == GROUND
        if not still:
            self.axle(wheel, plate.height)
        reach = min(self.proportions.collar, 0.2 * (ring[1] - ring[0]))
        places = center + disc(0, ring[1] - 1.2 * reach, 4 if still else 3) * 1j**0.5
        for index, at in enumerate(places.tolist(), 1):
            name = f"{piece.name}.stud{index}"
            stud = self.column(name, at, wheel.body, "frame" if still else "pin")
            stud.radius, stud.reach = 0.7 * reach, reach
            self.hold(wheel.body, stud)
            plate.columns.append(stud)
            plate.bores[stud] = 0.0

    def add_attachment(self, attachment: Attachment, plate: Plate) -> None:
        """Put an attachment on a joint's pin, or on studs that its body holds."""
        plate.touches = frozenset(attachment.wheels)
        for name, at in attachment.pins.items():
            if (column := self.column_of.get(name)) is None:
                point = attachment.origin + attachment.rotation @ [at.real, at.imag, 0]
                column = self.column(name, self.plane.flat(point), attachment.body)
                self.hold(attachment.body, column)
            column.reach = min(column.reach, 0.9 * attachment.room)
            column.radius = min(column.radius, pin_radius(attachment, self.proportions))
            plate.columns.append(column)
            plate.bores[column] = column.radius

    def add_shape(self, bulk: CollisionShape, plate: Plate) -> None:
        """Put a shape on the pins of its body that it covers.

        A shape on a link that covers none gets a stud, unless it is let into an earlier shape.
        """
        body, corners = bulk.piece.body, np.concatenate([b.corners() for b in bulk.blocks])
        hosts = (other for other in self.shapes if other.body == body)
        plate.touches = frozenset(
            host.piece.name for host in hosts if host.within(corners, np.zeros(len(corners))).any()
        )
        self.shapes.append(bulk)
        plate.columns = [
            column
            for column in self.layout.columns
            if body in column.holders
            and any(
                abs(nearest_on(b.start, b.end, column.at) - column.at) < b.radius
                for b in plate.bars
            )
        ]
        if not plate.columns and not plate.touches and body in self.plane.links:
            middle = self.plane.flat(bulk.blocks[0].corners().mean(axis=0))
            plate.columns = [self.column(f"{plate.name}.stud", middle, body)]
            self.hold(body, plate.columns[0])
        plate.bores = dict.fromkeys(plate.columns, 0.0)

    def axle(self, wheel: Wheel, height: float) -> Post:
        """Return the post at a wheel's centre. Its carrier holds it too, unless it is eccentric."""
        center = self.plane.flat(wheel.center)
        wobble = np.abs(self.plane.track(wheel.body, center, wheel.carrier) - center).max()
        holders = [wheel.carrier, wheel.body] if wobble < self.near else [wheel.body]
        column = self.coaxial(wheel.body, center, height)
        column = column or self.column(f"{wheel.name}.axle", center, holders[0])
        for body in holders:
            self.hold(body, column)
        return column

    def add_rack(self, bulk: CollisionShape, plate: Plate) -> None:
        """Give a rack a stud under the middle of its back, for a shoe that runs in a slot."""
        plane, wheel = self.plane, self.assembly.gearing.wheels[bulk.piece.name]
        block = bulk.blocks[0]
        middle, reach = block.box.mean(axis=0), np.ptp(block.box, axis=0)[:2].min() / 2
        across = np.cross(wheel.axis, plane.axis) @ block.matrix[:3, :3]
        places = middle + np.linspace(-reach, reach, 21)[:, None] * across
        depths = -block.across(places[:, 0] + 1j * places[:, 1])
        at = plane.flat(block.placed(places[depths.argmax()]))
        shoe = self.column(f"{wheel.name}.stud", at, wheel.body)
        shoe.reach = min(shoe.reach, float(depths.max()))
        shoe.radius = 0.7 * shoe.reach
        self.hold(wheel.body, shoe)
        plate.columns, plate.bores = [shoe], {shoe: 0.0}
        if wheel.body == wheel.name:
            self.racks.append((wheel, shoe))

    def fit_columns(self) -> None:
        """Slim the posts that stand close together, and let a plain axle fill its wheels' bores."""
        on = self.layout.plates_on()
        for column, plates in on.items():
            bores = [plate.bores[column] for plate in plates if plate.bores.get(column)]
            if bores and all(plate.fixed for plate in plates):
                column.reach = min(bores)
        groups = [plate.columns for plate in self.layout.plates if not plate.fixed]
        for columns in (*groups, [column for column in on if column.grounded]):
            places = np.array([column.at for column in columns])
            for column in columns:
                gaps = np.abs(places - column.at)
                room = float(gaps[gaps > self.near].min(initial=np.inf))
                column.reach = min(column.reach, 0.42 * room)
                column.radius = min(column.radius, 0.7 * column.reach)
        for column in (column for column in on if column.diameter):
            column.radius = column.diameter / 2
            column.reach = max(column.reach, column.radius)
