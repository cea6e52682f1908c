"""What a stack is made of: flat plates in layers, and the posts that pass through them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from ...geometry.piece import Role
from ..proportions import Proportions

# How to split a link into plates: each from its pivot, or from joint to joint as in a crankshaft.
Split = Literal["star", "chain"]


@dataclass(frozen=True)
class Bar:
    """A capsule on a body: all within `radius` of a segment.

    `radius` is for collision checks. The visible bar reaches `half` to either side; 0 hides it.
    """

    body: str
    start: complex
    end: complex
    radius: float
    half: float = 0.0


@dataclass(eq=False)
class Post:
    """A pin, an axle, or a stud between two plates of one body."""

    name: str
    at: complex
    body: str
    holders: list[str]  # the bodies on which this point is fixed
    radius: float  # where it passes through a plate
    reach: float  # its radius between plates
    joints: list[str] = field(default_factory=list)  # several, if they coincide
    grounded: bool = False  # it goes down to the base
    role: Role = "pin"
    diameter: float = 0.0  # a joint's `pin`, which no layout may change


@dataclass(frozen=True, eq=False)
class Slot:
    """A slot in which a block slides. The block's middle, on `post`, runs from `start` to `end`."""

    post: Post
    start: complex
    end: complex
    along: complex
    half: float  # half the block's width
    length: float  # half the block's length
    block: str  # the name of the piece that the block belongs to
    body: str
    thickness: float | None = None  # of the block, if declared

    def beyond(self, distance: float) -> tuple[complex, complex]:
        """The points that far past either end of the slot."""
        step = self.along * (self.length + distance)
        return self.start - step, self.end + step


@dataclass(frozen=True, eq=False)
class Telescope:
    """A slide shown as a barrel from `butt` to `mouth`, and a rod from `tail` to its `eye`."""

    rod: str
    eye: Post
    butt: complex
    mouth: complex
    tail: complex


@dataclass(eq=False)
class Plate:
    """A flat part that takes up one layer of the stack. A link may have several."""

    name: str
    body: str
    posts: list[Post]
    thickness: float
    height: float  # of its middle: as drawn, until it is stacked
    bars: list[Bar] = field(default_factory=list)
    slots: list[Slot] = field(default_factory=list)
    fixed: bool = False  # a wheel, belt or shape: it keeps its height, and has its own piece
    rear: bool = False  # preferably behind the rest, where it hides nothing
    bores: dict[Post, float] = field(default_factory=dict)  # unusual radii; 0 for no hole
    telescope: Telescope | None = None
    touches: frozenset[str] = frozenset()  # fixed plates that it runs against, or is let into
    width: float | None = None  # its link's, if declared
    declared_thickness: float | None = None  # a block in its slot may need more room than this

    def boss(self, post: Post, usual: float) -> float:
        """Return the plate's radius round one of its posts."""
        return self.width / 2 if self.width else max(usual, post.diameter)

    @property
    def pierced(self) -> list[Post]:
        """The plate's own posts, and those that run in its slots."""
        return [*self.posts, *(slot.post for slot in self.slots)]


@dataclass(frozen=True)
class Foot:
    """Where a post or a pillar stands on the base."""

    at: complex
    radius: float
    rail: str = ""  # the rail that it holds, which joins it to that rail's other feet


@dataclass(eq=False)
class Layout:
    """The plates and posts of one stack."""

    proportions: Proportions
    plates: list[Plate]
    posts: list[Post]

    def plates_on(self) -> dict[Post, list[Plate]]:
        """Return, for each post, the plates that it passes through."""
        found: dict[Post, list[Plate]] = {post: [] for post in self.posts}
        for plate in self.plates:
            for post in dict.fromkeys(plate.pierced):
                found[post].append(plate)
        return found
