"""Shapes, as declared: what shows but does no work, such as shafts, sails and a tower."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..keys import GROUND, REQUIRED, Entry, Precondition, Variants, key
from ..values import (
    ANGLE,
    LENGTH,
    PART,
    PART_OR_GROUND,
    Either,
    ListOf,
    Number,
    Point,
    Position,
    Text,
    Whole,
    expected,
)

PLACE = Either(Number("length"), Position(), "a distance along the axle, or a position")
TAPER = ListOf(LENGTH, 1, 2, bare=True)
_USES_AXLE = Precondition(
    lambda design, name, shape: shape.uses_axle, "`from` and `to` are both positions"
)


class Color(Text):
    """A colour, as "#rrggbb"."""

    def read(self, raw: object) -> str:
        if not (isinstance(raw, str) and re.fullmatch("#[0-9a-fA-F]{6}", raw)):
            raise expected('a colour such as "#a0522d"', raw)
        return raw


@dataclass(frozen=True)
class Shape(Entry):
    """Base class of the entries of [shapes], which are fixed to a part and only displayed."""

    on: str = key(PART_OR_GROUND, "The part that it is fixed to.", GROUND)
    coaxial: str | None = key(
        PART, "The part whose axle it is placed by. Default: `on`.", requires=(_USES_AXLE,)
    )
    copies: int = key(Whole(least=1, most=360), "How many, evenly spaced round that axle.", 1)
    color: str | None = key(Color(), 'Its colour, as "#rrggbb".')

    @property
    def uses_axle(self) -> bool:
        """Whether the axle that it is placed by makes any difference to it."""
        return True

    def sizes(self) -> Iterator[tuple[str, float]]:
        """The keys that give its girth, with their values."""
        for name in ("diameter", "length", "width", "height"):
            value = getattr(self, name, None) or ()
            yield from ((name, size) for size in (value if isinstance(value, tuple) else (value,)))


@dataclass(frozen=True)
class Span(Shape):
    """A shape that reaches from one place to another."""

    from_: float | Point = key(PLACE, "Where it begins: along the axle, or a position.", 0.0)
    to: float | Point = key(PLACE, "Where it ends: along the axle, or a position.", REQUIRED)

    @property
    def uses_axle(self) -> bool:
        along = not (isinstance(self.from_, tuple) and isinstance(self.to, tuple))
        return (
            along or self.copies > 1 or not any(self.sizes())
        )  # a shaft may take its wheel's bore

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.from_ == self.to:
            yield "to", "it ends where it begins; move `to` or `from`"


@dataclass(frozen=True)
class Shaft(Span):
    """A round bar, which may taper."""

    diameter: tuple[float, ...] | None = key(
        TAPER, "One diameter, or one for each end. Default: the bore of its wheel."
    )

    def sizes(self) -> Iterator[tuple[str, float]]:
        """Yield only the larger diameter, since one end may come to a point."""
        if self.diameter:
            yield "diameter", max(self.diameter)


@dataclass(frozen=True)
class Disc(Span):
    """A disc, a spoked wheel or a ring."""

    diameter: float = key(LENGTH, "Its diameter.", REQUIRED)
    spokes: int = key(Whole(least=0, most=100), "How many spokes; 0 for a full disc.", 0)
    bore: float | None = key(
        LENGTH, "The diameter of a hole, which makes it a ring.", excludes=("spokes",)
    )

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if self.bore and self.bore > 0.999 * self.diameter:
            yield "bore", f"this leaves no ring; give less than its diameter of {self.diameter:g}"


@dataclass(frozen=True)
class Beam(Span):
    """A bar of rectangular section."""

    width: float = key(LENGTH, "Its size across.", REQUIRED)
    height: float | None = key(LENGTH, "Its size upward. Default: its width.")


@dataclass(frozen=True)
class Tower(Span):
    """A many-sided tower, which may taper and have sides left open."""

    diameter: tuple[float, ...] = key(TAPER, "Across its corners, at its foot and top.", REQUIRED)
    sides: int = key(Whole(least=3, most=64), "How many sides it has.", 8)
    open: int = key(Whole(least=0), "How many sides are left off, to show what is inside.", 0)
    toward: float = key(ANGLE, "Where its opening faces: degrees about its axis, from +X.", -90.0)

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if self.open > self.sides:
            yield "open", f"it has only {self.sides} sides"


@dataclass(frozen=True)
class Dome(Span):
    """A dome on a round base."""

    diameter: float = key(LENGTH, "The diameter of its base.", REQUIRED)


@dataclass(frozen=True)
class Ball(Shape):
    """A sphere."""

    at: float | Point = key(PLACE, "Its centre: along the axle, or a position.", 0.0)
    diameter: float = key(LENGTH, "Its diameter.", REQUIRED)


@dataclass(frozen=True)
class Sail(Shape):
    """A windmill's lattice sail."""

    at: float | Point = key(PLACE, "Its root: along the axle, or a position.", 0.0)
    length: float = key(LENGTH, "From the axle to its tip.", REQUIRED)
    width: float | None = key(LENGTH, "Across its lattice. Default: a fifth of its length.")
    toward: float = key(ANGLE, "Where it points: degrees about the axle.", 0.0)


SHAPES = Variants("kind")
SHAPES.classes.update(
    shaft=Shaft, disc=Disc, beam=Beam, tower=Tower, dome=Dome, ball=Ball, sail=Sail
)
