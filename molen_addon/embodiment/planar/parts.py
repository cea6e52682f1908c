"""What a stack is made of: flat plates, and the columns that stand through them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from ...geometry.piece import Role
from ..proportions import Proportions

# A link in several plates: each from its pivot, or each from one joint to the next (a crankshaft).
Split = Literal["star", "chain"]


@dataclass(frozen=True)
class Bar:
    """All within `radius` of a segment on a body. It shows `half` wide to either side."""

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
    holders: list[str]  # the bodies whose point it is
    radius: float  # where it passes through a plate
    reach: float  # its radius between plates
    joints: list[str] = field(default_factory=list)  # several, if they coincide
    grounded: bool = False  # it goes down to the base
    role: Role = "pin"
    diameter: float = 0.0  # a joint's `pin`, which no layout may change


@dataclass(frozen=True, eq=False)
class Slot:
    """Where a block slides, whose middle is on `column` and runs from `start` to `end`."""

    column: Post
    start: complex
    end: complex
    along: complex
    half: float  # of the block's width
    length: float  # half of the block's
    block: str  # the name of the piece that the block belongs to
    body: str
    thickness: float | None = None  # of the block, if declared

    def beyond(self, distance: float) -> tuple[complex, complex]:
        """The points that far past either end of the slot."""
        step = self.along * (self.length + distance)
        return self.start - step, self.end + step


@dataclass(frozen=True, eq=False)
class Telescope:
    """A barrel from `butt` to `mouth`, and a rod from `tail` to its eye."""

    rod: str
    eye: Post
    butt: complex
    mouth: complex
    tail: complex


@dataclass(eq=False)
class Plate:
    """Something that takes up one layer. A link may have several."""

    name: str
    body: str
    columns: list[Post]
    thickness: float
    height: float  # of its middle: as drawn, until it is stacked
    bars: list[Bar] = field(default_factory=list)
    slots: list[Slot] = field(default_factory=list)
    fixed: bool = False  # a wheel, a belt or a shape: it is drawn elsewhere, and stays put
    rear: bool = False  # it is better behind the rest, where it hides nothing
    bores: dict[Post, float] = field(default_factory=dict)  # unusual radii; 0 for no hole
    telescope: Telescope | None = None
    touches: frozenset[str] = frozenset()  # fixed plates that it runs against, or is let into
    width: float | None = None  # its link's, if declared
    declared_thickness: float | None = None  # a block in its slot may need more room than this

    def boss(self, column: Post, usual: float) -> float:
        """Its radius round one of its columns."""
        return self.width / 2 if self.width else max(usual, column.diameter)

    @property
    def pierced(self) -> list[Post]:
        """Its own columns, and those that run in its slots."""
        return [*self.columns, *(slot.column for slot in self.slots)]


@dataclass(frozen=True)
class Foot:
    """Where a post or a pillar stands on the base."""

    at: complex
    radius: float
    rail: str = ""  # the rail that it holds, which joins it to that rail's other feet


@dataclass(eq=False)
class Layout:
    proportions: Proportions
    plates: list[Plate]
    columns: list[Post]

    def plates_on(self) -> dict[Post, list[Plate]]:
        found: dict[Post, list[Plate]] = {column: [] for column in self.columns}
        for plate in self.plates:
            for column in dict.fromkeys(plate.pierced):
                found[column].append(plate)
        return found
