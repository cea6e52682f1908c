"""Turns joints, links and wheels into the plates and posts of a stack."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence

from ...model.keys import GROUND
from ...model.names import DerivedName, owner_of
from ..clearance import CollisionShape
from ..proportions import Proportions
from .link_bars import bars_between
from .parts import Bar, Layout, Plate, Post, Slot, Split
from .plane import Plane
from .posts import Posts
from .slides import Slides


def lay_out(
    plane: Plane,
    proportions: Proportions,
    fixed: Sequence[tuple[CollisionShape, Plate]],
    splits: Mapping[str, Split],
    framed: frozenset[str],
) -> Layout:
    """Return the plates and posts, at their heights as drawn.

    `splits` names the links to make of several plates. `framed` names the bodies whose axles the
    user's own shapes provide.
    """
    posts = Posts(plane, proportions, fixed, splits, framed)
    _Plates(posts, Slides(posts)).add_plates()
    posts.fit_posts()
    return posts.layout


class _Plates:
    """Adds the links, arms and rails that join the posts and hold the slots."""

    def __init__(self, posts: Posts, slides: Slides) -> None:
        self.posts, self.slides, self.splits = posts, slides, posts.splits
        self.plane, self.proportions, self.layout = (
            posts.plane,
            posts.proportions,
            posts.layout,
        )
        self.assembly, self.design = posts.assembly, posts.design
        self.held, self.slots, self.telescopes = posts.held, slides.slots, slides.telescopes

    def plate(self, name: str, body: str, posts: Sequence[Post], slots: Sequence[Slot]) -> Plate:
        link = self.design.links.get(body)
        own = link.joints if link else ()
        guests = [joint for slot in slots for joint in slot.post.joints]
        joints = [joint for post in posts for joint in post.joints if joint in own]
        height = self.posts.drawn(joints or guests or [j for post in posts for j in post.joints])
        plate = Plate(
            name, body, list(posts), self.proportions.thickness, height, slots=list(slots)
        )
        if link:
            plate.width, plate.declared_thickness = link.width, link.thickness
        blocks = (slot.thickness for slot in slots if slot.thickness)
        plate.thickness = max([plate.declared_thickness or plate.thickness, *blocks])
        plate.bars = bars_between(plate, self.proportions)
        self.layout.plates.append(plate)
        return plate

    def add_plates(self) -> None:
        for slots in self.slides.rails():
            rail = DerivedName(owner_of(slots[0].block), "rail")
            self.plate(rail, GROUND, self.slides.studs(rail, GROUND, slots, []), slots).rear = True
        rods = {telescope.rod for telescope in self.telescopes.values()}
        for name in self.plane.links:
            link = self.design.links[name]
            own = (self.posts.post_of[joint] for joint in link.joints)
            posts = list(dict.fromkeys([*own, *self.held[name]]))
            if name in self.telescopes:
                self.add_barrel(name, posts)
            elif name not in rods and (len(posts) > 1 or self.slots[name] or not link.slides):
                self.add_link(name, posts)
        for body in dict.fromkeys((*self.held, *self.slots)):
            posts = list(dict.fromkeys(self.held[body]))
            if body not in (GROUND, *self.plane.links) and len(posts) + len(self.slots[body]) > 1:
                hub = self.plane.flat(self.assembly.gearing.wheels[body].center)
                posts.sort(key=lambda post: abs(post.at - hub))
                arm = self.plate(DerivedName(body, "arm"), body, posts, self.slots[body])
                arm.height = self.plane.height(self.assembly.gearing.wheels[body].center)
                arm.rear = True

    def add_link(self, name: str, posts: list[Post]) -> None:
        slots, split = self.slots[name], self.splits.get(name)
        collar = self.proportions.collar
        clear = [
            c for c in posts if not any(self.slides.in_slot(slot, c.at, collar) for slot in slots)
        ]
        if slots and (split or clear != posts):
            # The slots get a plate to themselves, fixed to the rest by its pivot or by studs.
            fasteners = sorted(clear, key=lambda post: not post.grounded)[:1]
            fasteners = fasteners or self.slides.studs(name, name, slots, posts)
            self.plate(name, name, fasteners, slots)
            posts, slots = list(dict.fromkeys([*posts, *fasteners])), []
        if split is None or len(posts) < 3:
            plate = self.plate(name, name, posts, slots)
            shown = {other.body for other in self.layout.plates if other.fixed}
            if len(posts) == 1 and not slots and not plate.width and name not in shown:
                # A pointer, to show that it turns.
                at, radius = posts[0].at, self.proportions.radius
                plate.bars.append(Bar(name, at, at + 4 * radius, 0.6 * radius, 0.35 * radius))
            return
        hub = next((post for post in posts if post.grounded), posts[0])
        spokes = ((hub, post) for post in posts if post is not hub)
        for pair in spokes if split == "star" else itertools.pairwise(posts):
            self.plate(name, name, pair, [])

    def add_barrel(self, name: str, posts: list[Post]) -> None:
        telescope, radius = self.telescopes[name], self.proportions.radius
        plate = self.plate(name, name, posts, [])
        plate.posts.append(telescope.eye)
        plate.bores = dict.fromkeys(posts, 0.0)
        plate.thickness, plate.telescope = 2.2 * radius, telescope
        plate.bars += [
            Bar(name, telescope.butt, telescope.mouth, 1.1 * radius),
            Bar(telescope.rod, telescope.tail, telescope.eye.at, radius),
        ]
