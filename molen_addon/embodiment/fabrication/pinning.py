"""How a working model goes together: its layers, the size of each pin, and the holes for it."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...geometry.arrays import Array
from ...geometry.gears.body import Body
from ...geometry.gears.form import Form
from ...geometry.outlines import Points, disc
from ...geometry.piece import Loop
from ...geometry.solids import chords
from ...model.errors import InputError, listing
from ...model.keys import GROUND
from ...model.names import DerivedName
from ...solver.assembly.gearing.bodies import STOCK
from ...solver.multibody.placed_wheels import Wheel
from ...solver.trajectory.poses import PoseSampler
from ..attachments import attachment_pieces
from ..build import cycle_of
from ..clearance import collision_shape_of
from ..planar.arrangement import arrange
from ..planar.parts import Bar, Post
from ..planar.plane import Plane
from ..proportions import Proportions, proportions_of
from ..spatial.links import SpatialLinks
from ..timing_marks import stroke_within
from ..wheels import wheel_pieces
from .laminate import laminate

MOST_LAYERS = 200  # of stock, in one link
CHORD = 0.002  # mm: how far an outline's chords may lie from the true curve


class Pinning:
    """The layers, pin sizes and holes of a working model, in the file's units.

    Each pin is a tight fit in one body, its owner. The other bodies turn on it.
    """

    def __init__(self, poses: PoseSampler, stock: float, clearance: float, printed: bool) -> None:
        self.gearing, self.stock = poses.assembly.gearing, stock
        self.mm = 1000 * poses.assembly.design.metres
        self.chord, self.clearance = CHORD / self.mm, clearance / self.mm
        for name, link in poses.assembly.design.links.items():
            if (link.thickness or 0) * self.mm > MOST_LAYERS * stock:
                text = f"this takes over {MOST_LAYERS} layers of {stock:g} mm; use thicker stock"
                raise InputError(f"links.{name}.thickness: {text}", [name])
        proportions, pieces = (
            Proportions(proportions_of(poses).radius, flat=True),
            wheel_pieces(poses),
        )
        pieces += attachment_pieces(poses.assembly, proportions)
        colliders = [collision_shape_of(poses, piece) for piece in pieces]
        self.plane = plane = Plane(cycle_of(poses, proportions, colliders), pieces)
        self.spatial = SpatialLinks(plane, proportions).pieces
        self.layout, _ = arrange(plane, proportions, colliders, frozenset())
        self.on, self.warnings = self.layout.plates_on(), list[str]()
        self.stacked = {plate.name: plate for plate in self.layout.plates if plate.fixed}
        forms = {wheel.form for wheel in self.gearing.wheels.values()}
        self.flat = {form for form in forms if not printed and form.profile(form.radius)}
        self.attached = poses.assembly.attachments
        cut = {name for name, wheel in self.gearing.wheels.items() if wheel.form in self.flat}
        cut |= {name for name, each in self.attached.items() if each.wheels[0] in cut}
        cut -= {name for name, wheel in self.gearing.wheels.items() if wheel.form.laminated}
        solids = {plate for name, plate in self.stacked.items() if name not in cut}
        solids |= {
            plate
            for plate in self.layout.plates
            if plate.declared_thickness or any(slot.thickness for slot in plate.slots)
        }
        self.shafts = {post: self.shaft(post) for post in self.layout.posts}
        mates: list[Sequence[str]] = [
            (t.first, t.second) for t in self.gearing.ratio_constraints if not t.belt
        ]
        mates += [(name, *run.pulleys) for name, run in self.gearing.belts.items()]
        mates += [(name, *plate.touches) for name, plate in self.stacked.items() if plate.touches]
        self.stack = laminate(plane, self.layout, mates, solids, stock / self.mm)
        self.warnings += self.stack.warnings
        self.owners = {post: self.owner(post) for post in self.layout.posts}
        off = [name for name in self.gearing.wheels if name not in plane.wheels]
        if off := off + [link for link in poses.assembly.design.links if link not in plane.links]:
            self.warnings.append(
                f"the frame plate does not hold {listing(off)}, on other axes; add your own mounts"
            )

    def axled(self, post: Post) -> list[Wheel]:
        """Return the wheels whose axle is this post."""
        wheels = (self.gearing.wheels.get(plate.name) for plate in self.on[post] if plate.fixed)
        return [wheel for wheel in wheels if wheel and self.is_axle(wheel, post)]

    def is_axle(self, wheel: Wheel, post: Post) -> bool:
        off = abs(self.plane.flat(wheel.center) - post.at)
        return bool(wheel.form.core) and off < 0.05 * self.layout.proportions.radius

    def shaft(self, post: Post) -> float:
        """Return a pin's diameter: as declared, else its wheels' bore, else a stock size.

        This also grows the post's spacers and bosses to fit, unless a link has a `width`.
        """
        wheels = self.axled(post)
        most = 2 * post.radius * self.mm
        decade = 10.0 ** math.floor(math.log10(most) + 1e-9)
        usual = max(size for size in STOCK if size * decade <= most * (1 + 1e-8)) * decade / self.mm
        pin = post.diameter or min((w.bore for w in wheels if w.bore), default=usual)
        if odd := [wheel.name for wheel in wheels if not math.isclose(wheel.bore, pin)]:
            self.warnings.append(
                f"the bore of {listing(odd)} is not the {pin * self.mm:.4g} mm of the pin "
                f"{post.name!r}; give one `bore` along an axle, or fit it yourself"
            )
        if self.clearance > pin / 2:
            raise InputError(
                f"clearance: this is too much for the {pin * self.mm:.3g} mm pin {post.name!r}; "
                f"give {0.495 * pin * self.mm:.3g} at most, or make the mechanism larger"
            )
        post.reach = max(post.reach, 0.7 * pin + self.clearance / 2)
        for plate in self.on[post]:
            if plate.width and post in plate.posts and pin + self.clearance >= plate.width:
                raise InputError(
                    f"links.{plate.body}.width: the {pin * self.mm:.3g} mm pin {post.name!r} and"
                    " its clearance leave it no wall; give more, or the joint a thinner `pin`"
                )
            if not plate.fixed and not plate.width and post in plate.posts:
                plate.bars.append(Bar(plate.body, post.at, post.at, self.boss(post)))
        return pin

    def boss(self, post: Post) -> float:
        return max(self.layout.proportions.radius, 1.25 * post.reach, post.diameter)

    def stations(self, post: Post) -> list[tuple[int, str, str]]:
        """Return (layer, name, body) for all that a pin passes through, from the bottom."""
        found: list[tuple[int, str, str]] = [
            (0, DerivedName(GROUND, "frame"), GROUND)
        ] * post.grounded
        for plate in self.on[post]:
            slot = next((slot for slot in plate.slots if slot.post is post), None)
            name, body = (slot.block, slot.body) if slot else (plate.name, plate.body)
            if name in self.attached and self.attached[name].spins:
                body = name
            found += [(layer, name, body) for layer in self.stack.layers[plate]]
        return sorted(found)

    def owner(self, post: Post) -> str:
        """Return the body in which a pin is tight.

        Neighbouring plates of one body are glued through their spacers. If another body lies
        between them, only the pin can join them, so their body must own it.
        """
        bodies = [body for *_, body in self.stations(post)]
        runs = Counter(body for body, _ in itertools.groupby(bodies))
        parted = [body for body, count in runs.items() if count > 1 and body != GROUND]
        if len(parted) > 1:
            self.warnings.append(
                f"{listing(parted)} take turns along the pin {post.name!r}, which can join the "
                "pieces of only one; change their order with `offset`"
            )
        wheels = sorted(self.axled(post), key=lambda wheel: wheel.form.body.shape == "round")
        bodies = [body for body in bodies if body not in self.attached]
        return [*parted, *(wheel.body for wheel in wheels), *bodies, GROUND][0]

    def placed(self, wheel: Wheel, loop: Loop) -> Points:
        """A loop of a wheel's form, in the plane and seen from above."""
        return self.in_plane(wheel.center, wheel.rotation, loop)

    def in_plane(self, origin: Array, rotation: Array, loop: Loop) -> Points:
        x, y = self.plane.flats(rotation[:, :2].T)
        points: Points = loop.whole() @ np.array([x, y]) + self.plane.flat(origin)
        return points if (y / x).imag > 0 else points[::-1]

    def circle(self, at: complex, radius: float) -> Points:
        return disc(at, radius, chords(radius, self.chord, 32))

    def hole(self, post: Post, body: str | None) -> Points:
        """Return a body's hole for a pin: tight for the pin's owner, else with clearance."""
        pin, tight = self.shafts[post], body == self.owners[post]
        for wheel in self.axled(post):
            if tight and wheel.body == body and wheel.bore == pin:
                return self.placed(wheel, wheel.form.body.hole(self.chord)[0])
        return self.circle(post.at, (pin + self.clearance * (not tight)) / 2)[::-1]

    def index_marks(
        self, body: str, posts: Sequence[Post], loops: Sequence[Points]
    ) -> Iterator[Points]:
        """Yield a stroke toward +X beside each pin on which two plates of a body must align."""
        for post in posts:
            if body != GROUND and [each for *_, each in self.stations(post)].count(body) > 1:
                start = post.at + 0.501 * self.shafts[post]
                yield from stroke_within(loops, start, 1, 1.5 * self.shafts[post])

    def fitted(self, wheel: Wheel, posts: Sequence[Post]) -> Form:
        """Return a wheel's form, with clearance added to the bore if it turns on its pin."""
        body: Body = wheel.form.body
        turns = any(self.is_axle(wheel, c) and self.owners[c] != wheel.body for c in posts)
        bore = body.bore + self.clearance * bool(turns and body.bore)
        return replace(wheel.form, body=replace(body, bore=bore))
