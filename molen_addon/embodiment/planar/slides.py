"""What slides in a stack: blocks in slots, and rods in barrels."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...geometry.piece import Role
from ...model.keys import GROUND
from ...model.names import DerivedName
from ...solver.multibody.body_graph import slider
from .parts import Post, Slot, Telescope
from .posts import Posts


class Slides:
    """Gives each slide of the stack a slot or a telescope, long enough for its travel."""

    def __init__(self, posts: Posts) -> None:
        self.posts, self.plane, self.proportions = posts, posts.plane, posts.proportions
        self.assembly, self.design = posts.assembly, posts.design
        self.slots: dict[str, list[Slot]] = defaultdict(list)  # by guide
        self.telescopes: dict[str, Telescope] = {}  # by barrel
        self.add_slides()

    def add_slides(self) -> None:
        guides, flat = self.assembly.guides, self.plane.flat
        for rack, shoe in self.posts.racks:
            self.add_slot(
                rack.carrier, shoe, flat(rack.axis), DerivedName(rack.name, "shoe"), rack.body, True
            )
        for name in self.plane.joints:
            if slide := self.design.joints[name].slides:
                pin, block = self.posts.post_of[name], slider(name)
                self.add_slot(slide.on, pin, flat(guides[name]), block, block)
        for name in self.plane.links:
            link = self.design.links[name]
            if link.slides and (
                self.proportions.flat or not self.add_telescope(link.slides.on, name)
            ):
                shoe = self.posts.post_of[link.joints[0]]
                self.add_slot(link.slides.on, shoe, flat(guides[name]), name, name, True)

    def travel(self, guide: str, post: Post, along: complex) -> tuple[float, float]:
        """Return the least and greatest displacement of a post along a guide over the cycle."""
        seen = (self.plane.path(post.body, post.at, guide) - post.at) / along
        return min(float(seen.real.min()), 0.0), max(float(seen.real.max()), 0.0)

    def add_slot(
        self, guide: str, post: Post, along: complex, block: str, body: str, long: bool = False
    ) -> None:
        radius = self.proportions.radius
        half = max((1.25 if guide == GROUND else 0.78) * radius, 1.6 * post.radius)
        link, thickness = self.design.links.get(block), None
        if link and len(link.joints) == 1:  # the block is all of it
            half, thickness = link.width / 2 if link.width else half, link.thickness
        start, end = (post.at + along * reach for reach in self.travel(guide, post, along))
        length = half * (2.0 if long else 1.6)
        slot = Slot(post, start, end, along, half, length, block, body, thickness)
        self.slots[guide].append(slot)

    def add_telescope(self, barrel: str, rod: str) -> bool:
        """Make a one-joint link a rod in its guide's barrel, if that fits. Returns whether so."""
        links, radius = self.design.links, self.proportions.radius
        guided = sum(1 for other in links.values() if other.slides and other.slides.on == barrel)
        if barrel == GROUND or len(links[rod].joints) > 1 or links[barrel].slides or guided > 1:
            return False
        if any(links[link].width or links[link].thickness for link in (barrel, rod)):
            return False
        if any(self.posts.post_of[j].diameter > radius for j in links[rod].joints):
            return False
        if any(self.slots.get(link) or self.posts.held.get(link) for link in (barrel, rod)):
            return False
        if any(other.slides and other.slides.on == rod for other in links.values()):
            return False
        eye, along = (
            self.posts.post_of[links[rod].joints[0]],
            self.plane.flat(self.assembly.guides[rod]),
        )
        places = [self.posts.post_of[joint].at - eye.at for joint in links[barrel].joints]
        along *= -1 if (places[0] / along).real > 0 else 1
        seen = np.array(places) / along
        least, most = self.travel(barrel, eye, along)
        butt, mouth = float(seen.real.min()), least - 1.25 * radius
        if (
            np.abs(seen.imag).max() > 0.3 * radius
            or seen.real.max() > least
            or butt > mouth - radius
        ):
            return False
        tail = mouth - 1.5 * radius - most
        butt = min(butt - radius, least + tail - 0.5 * radius)
        ends = (eye.at + along * place for place in (butt, mouth, tail))
        self.telescopes[barrel] = Telescope(rod, eye, *ends)
        return True

    def rails(self) -> list[list[Slot]]:
        """Group the ground's slots into rails: slots that cross, while their blocks never meet."""
        rails: list[list[Slot]] = []
        for slot in self.slots[GROUND]:
            start, end = slot.beyond(2 * self.proportions.radius)
            line = np.linspace(start, end, 2 + int(abs(end - start) / slot.half)).tolist()
            level = self.posts.drawn(slot.post.joints)
            met = [
                rail
                for rail in rails
                if abs(self.posts.drawn(rail[0].post.joints) - level) < self.proportions.thickness
                and any(self.in_slot(other, point, slot.half) for other in rail for point in line)
            ]
            if any(
                self.blocks_meet(a, b)
                for a, b in itertools.combinations([slot, *itertools.chain(*met)], 2)
            ):
                met = []
            rails = [rail for rail in rails if rail not in met]
            rails.append([*itertools.chain(*met), slot])
        return rails

    def blocks_meet(self, a: Slot, b: Slot) -> bool:
        first, second = (self.plane.path(slot.post.body, slot.post.at) for slot in (a, b))
        reach = sum(abs(complex(slot.length, slot.half)) for slot in (a, b))
        return bool(np.abs(first - second).min() < reach)

    def in_slot(self, slot: Slot, point: complex, radius: float) -> bool:
        """Return whether a post of this radius at `point` would stand in a slot."""
        seen = (point - (slot.start + slot.end) / 2) / slot.along
        past = abs(seen.real) - abs(slot.end - slot.start) / 2 - slot.length
        return max(past, abs(seen.imag) - slot.half) < radius + 0.25 * self.proportions.radius

    def studs(
        self, name: str, body: str, slots: Sequence[Slot], posts: Sequence[Post]
    ) -> list[Post]:
        """Add a post past each end of each slot, clear of the slots and of `posts`."""
        radius, made = self.proportions.radius, list[Post]()
        for slot, end in itertools.product(slots, (0, 1)):
            for distance in itertools.count(1.3 * radius, 0.5 * radius):
                at = slot.beyond(distance)[end]
                if all(abs(post.at - at) > 1.6 * radius for post in posts):
                    break
            if not any(self.in_slot(other, at, self.proportions.collar) for other in slots) and all(
                abs(post.at - at) > 1.6 * radius for post in made
            ):
                role: Role = "frame" if body == GROUND else "pin"
                made.append(
                    self.posts.post(DerivedName(name, "stud", len(made) + 1), at, body, role)
                )
        return made
