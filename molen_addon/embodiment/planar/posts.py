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
from ...model.names import DerivedName
from ...solver.multibody.couplings import Attachment
from ...solver.multibody.placed_wheels import Wheel
from ..attachments import is_stacked, pin_radius
from ..clearance import CollisionShape
from ..proportions import FIT, Proportions
from .footprints import is_rim, ring_of
from .parts import Layout, Plate, Post, Split
from .plane import Plane


class Posts:
    """Starts a layout: the `fixed` plates, and the posts (pins, axles, studs) to hold all."""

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
        self.post_of: dict[str, Post] = {}  # by joint
        self.held: dict[str, list[Post]] = defaultdict(list)  # by body, beside its joints
        self.racks: list[tuple[Wheel, Post]] = []  # those that need a slot, with their shoes
        self.shapes: list[CollisionShape] = []
        self.near = 0.02 * proportions.radius  # closer than this, two points are one
        self.add_joints()
        for collider, plate in fixed:
            self.add_fixed(collider, dataclasses.replace(plate, posts=[], bores={}))

    def post(self, name: str, at: complex, body: str, role: Role = "pin") -> Post:
        proportions, still = self.proportions, body == GROUND
        post = Post(name, at, body, [body], proportions.pin, proportions.collar, [], still, role)
        self.layout.posts.append(post)
        return post

    def add_joints(self) -> None:
        design, joints = self.design, self.plane.joints
        places = np.array([self.plane.flat(self.assembly.pivots[name].at) for name in joints])
        for index, name in enumerate(joints):
            holders = design.holders[name]
            before = np.flatnonzero(np.abs(places[:index] - places[index]) < self.near)
            twin = next((joints[k] for k in before if self.one_pin(joints[k], name)), None)
            post = self.post_of[twin] if twin else None
            post = post or self.post(name, complex(places[index]), holders[0])
            post.joints.append(name)
            post.holders = list(dict.fromkeys([*post.holders, *holders]))
            post.grounded = GROUND in post.holders
            self.post_of[name] = post
        for post in self.layout.posts:
            post.grounded &= self.framed.isdisjoint(post.holders)
            post.diameter = max(design.joints[name].pin or 0.0 for name in post.joints)
            suited = min(self.proportions.pin_at(design, name) for name in post.joints)
            post.radius = post.diameter / 2 or suited
            post.reach *= post.radius / self.proportions.pin

    def one_pin(self, first: str, second: str) -> bool:
        """Return whether two coincident joints share a pin. The two ends of a crankshaft do not."""
        shared = set(self.design.holders[first]).intersection(self.design.holders[second])
        orders = (self.design.links[k].joints for k in shared if self.splits.get(k) == "chain")
        return bool(shared) and all(abs(o.index(first) - o.index(second)) == 1 for o in orders)

    def coaxial(self, body: str, at: complex, height: float) -> Post | None:
        """Return the post that stays on a body's point, or of several the nearest as drawn."""
        path = self.plane.path(body, at)
        found = [
            post
            for post in self.layout.posts
            if abs(post.at - at) < self.near
            and np.abs(self.plane.path(post.body, post.at) - path).max() < 2 * self.near
        ]
        return min(found, key=lambda c: abs(self.drawn(c.joints) - height), default=None)

    def drawn(self, joints: Sequence[str]) -> float:
        """Return the mean height at which these joints were drawn."""
        heights = [self.plane.height(self.assembly.pivots[joint].at) for joint in joints]
        return statistics.fmean(heights) if heights else 0.0

    def hold(self, body: str, post: Post) -> None:
        if body not in post.holders:
            post.holders.append(body)
        post.grounded |= body == GROUND
        self.held[body].append(post)

    def add_fixed(self, collider: CollisionShape, plate: Plate) -> None:
        plane, piece = self.plane, collider.piece
        self.layout.plates.append(plate)
        center = plane.flat(piece.origin)
        if attachment := self.assembly.attachments.get(piece.name):
            if is_stacked(plane, attachment, self.framed):
                self.add_attachment(attachment, plate)
            return
        if piece.name not in plane.wheels:
            if piece.role == "shape" and piece.body != GROUND:
                self.add_shape(collider, plate)
            return
        wheel, ring = self.assembly.gearing.wheels[piece.name], ring_of(collider)
        pairs = (each.parts for each in self.assembly.couplings if piece.name in each.parts)
        plate.touches = frozenset(itertools.chain(*pairs)).intersection(plane.wheels)
        if wheel.slides:
            self.add_rack(collider, plate)
            return
        if wheel.body in self.framed or ring is None:
            return
        if not is_rim(plane, collider):
            axle = self.axle(wheel, plate.height)
            plate.posts, plate.bores = [axle], {axle: ring[0] / FIT}
            return
        # An open ring stands on studs: on the base, or on a spider that turns about its axle.
        still = wheel.body == GROUND
        if not still:
            self.axle(wheel, plate.height)
        reach = min(self.proportions.collar, 0.2 * (ring[1] - ring[0]))
        places = center + disc(0, ring[1] - 1.2 * reach, 4 if still else 3) * 1j**0.5
        for index, at in enumerate(places.tolist(), 1):
            name = DerivedName(piece.name, "stud", index)
            stud = self.post(name, at, wheel.body, "frame" if still else "pin")
            stud.radius, stud.reach = 0.7 * reach, reach
            self.hold(wheel.body, stud)
            plate.posts.append(stud)
            plate.bores[stud] = 0.0

    def add_attachment(self, attachment: Attachment, plate: Plate) -> None:
        """Put an attachment on a joint's pin, or on studs that its body holds."""
        plate.touches = frozenset(attachment.wheels)
        for name, at in attachment.pins.items():
            if (post := self.post_of.get(name)) is None:
                point = attachment.origin + attachment.rotation @ [at.real, at.imag, 0]
                post = self.post(name, self.plane.flat(point), attachment.body)
                self.hold(attachment.body, post)
            post.reach = min(post.reach, 0.9 * attachment.room)
            post.radius = min(post.radius, pin_radius(attachment, self.proportions))
            plate.posts.append(post)
            plate.bores[post] = post.radius

    def add_shape(self, collider: CollisionShape, plate: Plate) -> None:
        """Put a shape on the pins of its body that it covers.

        A shape on a link that covers none gets a stud, unless it is let into an earlier shape.
        """
        body, corners = collider.piece.body, np.concatenate([b.corners() for b in collider.blocks])
        hosts = (other for other in self.shapes if other.body == body)
        plate.touches = frozenset(
            host.piece.name for host in hosts if host.within(corners, np.zeros(len(corners))).any()
        )
        self.shapes.append(collider)
        plate.posts = [
            post
            for post in self.layout.posts
            if body in post.holders
            and any(
                abs(nearest_on(b.start, b.end, post.at) - post.at) < b.radius for b in plate.bars
            )
        ]
        if not plate.posts and not plate.touches and body in self.plane.links:
            middle = self.plane.flat(collider.blocks[0].corners().mean(axis=0))
            plate.posts = [self.post(DerivedName(plate.name, "stud"), middle, body)]
            self.hold(body, plate.posts[0])
        plate.bores = dict.fromkeys(plate.posts, 0.0)

    def axle(self, wheel: Wheel, height: float) -> Post:
        """Return the post at a wheel's centre. Its carrier holds it too, unless it is eccentric."""
        center = self.plane.flat(wheel.center)
        wobble = np.abs(self.plane.path(wheel.body, center, wheel.carrier) - center).max()
        holders = [wheel.carrier, wheel.body] if wobble < self.near else [wheel.body]
        post = self.coaxial(wheel.body, center, height)
        post = post or self.post(DerivedName(wheel.name, "axle"), center, holders[0])
        for body in holders:
            self.hold(body, post)
        return post

    def add_rack(self, collider: CollisionShape, plate: Plate) -> None:
        """Give a rack a stud under the middle of its back, for a shoe that runs in a slot."""
        plane, wheel = self.plane, self.assembly.gearing.wheels[collider.piece.name]
        block = collider.blocks[0]
        middle, reach = block.box.mean(axis=0), np.ptp(block.box, axis=0)[:2].min() / 2
        across = np.cross(wheel.axis, plane.axis) @ block.matrix[:3, :3]
        places = middle + np.linspace(-reach, reach, 21)[:, None] * across
        depths = -block.across(places[:, 0] + 1j * places[:, 1])
        at = plane.flat(block.placed(places[depths.argmax()]))
        shoe = self.post(DerivedName(wheel.name, "stud"), at, wheel.body)
        shoe.reach = min(shoe.reach, float(depths.max()))
        shoe.radius = 0.7 * shoe.reach
        self.hold(wheel.body, shoe)
        plate.posts, plate.bores = [shoe], {shoe: 0.0}
        if wheel.body == wheel.name:
            self.racks.append((wheel, shoe))

    def fit_posts(self) -> None:
        """Slim the posts that stand close together, and let a plain axle fill its wheels' bores."""
        on = self.layout.plates_on()
        for post, plates in on.items():
            bores = [plate.bores[post] for plate in plates if plate.bores.get(post)]
            if bores and all(plate.fixed for plate in plates):
                post.reach = min(bores)
        groups = [plate.posts for plate in self.layout.plates if not plate.fixed]
        for posts in (*groups, [post for post in on if post.grounded]):
            places = np.array([post.at for post in posts])
            for post in posts:
                gaps = np.abs(places - post.at)
                room = float(gaps[gaps > self.near].min(initial=np.inf))
                post.reach = min(post.reach, 0.42 * room)
                post.radius = min(post.radius, 0.7 * post.reach)
        for post in (post for post in on if post.diameter):
            post.radius = post.diameter / 2
            post.reach = max(post.reach, post.radius)
