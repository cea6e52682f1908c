"""Gears, pulleys and belts, as declared."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from ..errors import listing
from ..keys import REQUIRED, Entry, Precondition, given_keys, key
from ..values import (
    ANGLE,
    JOINT,
    LENGTH,
    PART,
    PART_OR_GROUND,
    Choice,
    Direction,
    Either,
    Flag,
    ListOf,
    Name,
    Number,
    Point,
    Position,
    Rate,
    Whole,
)
from .chain_sizes import PitchSize
from .loads import Massive
from .shapes import Color

MOST_TEETH = 10_000


class _Meshing(Protocol):
    """What a gear's preconditions ask of the design that holds it."""

    @property
    def gears(self) -> Mapping[str, Gear]: ...

    @property
    def mates(self) -> Mapping[str, Sequence[Gear]]: ...


def _kinds_with(design: _Meshing, name: str) -> set[str]:
    """The kinds of a gear and of its mates."""
    return {gear.kind for gear in (design.gears[name], *design.mates[name])}


def _is_involute(design: _Meshing, name: str, gear: Gear) -> bool:
    kinds = _kinds_with(design, name)
    return "lantern" not in kinds and kinds != {"crown"}


_HAS_MATE = Precondition(lambda design, name, _: name in design.engaged, "it has no mate")
_TURNS_A_CORNER = Precondition(
    lambda design, name, _: _kinds_with(design, name) & {"bevel", "crown", "worm"},
    "these gears mesh only on parallel shafts, and Molen makes no crossed helical pairs; leave"
    ' this out, or turn the corner with `kind = "bevel"`, "crown" or "worm"',
    refused=True,
)
_HAS_A_FRONT = Precondition(
    lambda design, name, gear: gear.hub or _kinds_with(design, name) & {"bevel", "crown"},
    "without a `hub`, it is the same from both sides",
)
_IS_INVOLUTE = Precondition(_is_involute, "cogs are cut to fit round staves or pegs")
_IS_TOOTHED = Precondition(
    lambda design, name, pulley: pulley.teeth, "a smooth pulley always has flanges"
)


@dataclass(frozen=True)
class Mounted(Massive):
    """The keys that put a gear or a pulley on its axle."""

    at: Point | None = key(Position(), "The centre of its pitch circle.", excludes=("joint",))
    joint: str | None = key(JOINT, "The joint at its centre.")
    on: str | None = key(PART_OR_GROUND, "The part that it turns with.")
    coaxial: str | None = key(
        PART, "The part whose axis it shares, turning freely.", excludes=("on",)
    )
    carrier: str | None = key(PART_OR_GROUND, "The part that carries its axle.")
    offset: float | None = key(Number("length"), "Along its axis, from its joint or shaft.")
    toward: float | Point | None = key(
        Either(ANGLE, Direction(), "an angle or a direction"),
        "Where round its mate it stands.",
        requires=(_HAS_MATE,),
    )
    axis: Point | None = key(Direction(), "The direction of its axle.")
    width: float | None = key(LENGTH, "Its thickness along the axis.")
    bore: float | None = key(Number("length", least=0), "The diameter of its hole.")
    bore_shape: str = key(Choice(("round", "keyed", "d")), "The shape of its hole.", "round")
    hub: float | None = key(LENGTH, "The diameter of a boss round its hole.")
    hub_length: float | None = key(Number("length", least=0), "How far the boss stands out.")
    spokes: int | None = key(Whole(least=0, most=24), "How many spokes; 0 for a solid disc.")
    color: str | None = key(Color(), 'Its colour, as "#rrggbb".')

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if self.spokes in (1, 2):
            yield "spokes", "give 3 or more, or 0 for a solid disc"
        if self.hub_length is not None and self.hub is None:
            yield "hub_length", "give the boss a diameter too, with `hub`"
        if self.bore == 0 and self.bore_shape != "round":
            yield "bore_shape", "a `bore` of 0 is no hole, and has no shape"

    def partners(self, metres: float) -> dict[str, float]:
        """Return the wheels that it works with in one plane, with neither a mesh nor a belt.

        Each maps to the distance between their axles, in the file's unit, which is `metres` long.
        """
        return {}


_BODY = ("bore", "bore_shape", "hub", "hub_length", "spokes")
_INVOLUTE = ("pressure_angle", "shift")
_HELICAL = (*_INVOLUTE, "helix", "herringbone")
_ANGLED = ("shaft_angle", "faces")
# Each kind of gear, with those of its keys that not every kind takes.
KINDS = {
    "spur": (*_BODY, *_HELICAL, *_ANGLED),
    "internal": _HELICAL,
    "rack": _HELICAL,
    "bevel": (*_BODY, *_INVOLUTE, *_ANGLED),
    "worm": (*_BODY, *_INVOLUTE, *_ANGLED, "helix", "diameter", "axial_module", "hand"),
    "crown": (*_BODY, *_ANGLED, "pressure_angle"),
    "lantern": (*_BODY, *_ANGLED),
    "cycloidal": _BODY,
}


@dataclass(frozen=True)
class Gear(Mounted):
    """An entry of [gears], of any of the `KINDS`."""

    kind: str = key(Choice(tuple(KINDS)), "The kind of gear.", "spur")
    teeth: int | None = key(Whole(least=1, most=MOST_TEETH), "Its teeth; a worm's starts.")
    ratio: Fraction | None = key(
        Rate(positive=True), "Its teeth over its first mate's.", excludes=("teeth",)
    )
    meshes: tuple[str, ...] = key(
        ListOf(Name(("gears",)), fewest=0, bare=True, distinct=True), "Its mates.", ()
    )
    module: float | None = key(LENGTH, "The normal module. Default: its mates', else 1 mm.")
    diametral_pitch: float | None = key(
        Number("1/in", positive=True),
        "Teeth to an inch of diameter, in place of the module.",
        excludes=("module",),
    )
    pressure_angle: float | None = key(
        Number("deg", least=5, most=50),
        "The normal one. Default: its mates', else 20.",
        requires=(_IS_INVOLUTE,),
        first=20,
    )
    helix: float | None = key(
        Number("deg", least=-89.9, most=89.9), "From its axis; positive is right-handed."
    )
    herringbone: bool | None = key(Flag(), "Its helix turns back at the middle of the face.")
    shift: float = key(Number(least=-10, most=10), "The profile shift coefficient.", 0.0)
    backlash: float = key(
        Number("length", least=0), "How much thinner its teeth are, along the pitch circle.", 0.0
    )
    shaft_angle: float | None = key(
        Number("deg", least=1, most=179),
        "Between its axis and its mate's. Default: 90.",
        requires=(_HAS_MATE, _TURNS_A_CORNER),
        first=90,
    )
    faces: int | None = key(
        Whole(least=-1, most=1), "-1 points its teeth against its axis.", requires=(_HAS_A_FRONT,)
    )
    diameter: float | None = key(LENGTH, "A worm's pitch diameter.", excludes=("helix",))
    axial_module: float | None = key(
        LENGTH, "A worm's module along its axis.", excludes=("module", "diametral_pitch")
    )
    hand: str | None = key(
        Choice(("right", "left")), "A worm's hand. Default: right.", excludes=("helix",)
    )
    copies: int | None = key(
        Whole(least=1, most=100), "That many planets, evenly spaced.", excludes=("joint",)
    )

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        given = [declared.name for declared, _ in given_keys(self)]
        for name in given:
            kinds = [kind for kind, keys in KINDS.items() if name in keys]
            if kinds and self.kind not in kinds and getattr(self, name):
                yield name, f"this is for the kind {listing(kinds, 'or')}, not {self.kind!r}"
        if self.teeth is None and self.ratio is None and self.kind != "worm":
            yield "teeth", "this key is missing; give `teeth`, or a `ratio` to its mate"
        if self.faces == 0:
            yield "faces", "expected 1 or -1, not 0"

    def further_names(self, name: str) -> tuple[str, ...]:
        return copy_names(name, self.copies or 0)


def copy_names(name: str, copies: int) -> tuple[str, ...]:
    return tuple(f"{name}_{number + 1}" for number in range(copies))


@dataclass(frozen=True)
class Pulley(Mounted):
    """A smooth pulley, a toothed one or a sprocket."""

    diameter: float | None = key(
        LENGTH, "Of a smooth pulley: to the middle of a flat belt, or a timing belt's tread."
    )
    teeth: int | None = key(
        Whole(least=1, most=MOST_TEETH),
        "Of a sprocket or a timing pulley, in place of a diameter.",
        excludes=("diameter",),
    )
    size: str | None = key(
        PitchSize(), "The chain or timing belt that it is for. Default: its belt's."
    )
    flanges: bool = key(
        Flag(), "A timing pulley has a flange on each side.", False, requires=(_IS_TOOTHED,)
    )

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if self.diameter is None and self.teeth is None:
            yield "diameter", "this key is missing; give `diameter`, or `teeth` for a toothed wheel"


@dataclass(frozen=True)
class Belt(Entry):
    """A flat belt, a timing belt or a roller chain."""

    around: tuple[str, ...] = key(
        ListOf(Name(("pulleys",)), fewest=2, distinct=True), "Its pulleys.", REQUIRED
    )
    size: str | None = key(
        PitchSize(), "A standard roller chain or timing belt. Default: a flat belt."
    )
    links: int | None = key(
        Whole(least=2, most=MOST_TEETH), "A chain's links. Default: the fewest that reach."
    )
    teeth: int | None = key(
        Whole(least=2, most=MOST_TEETH),
        "A timing belt's teeth. Default: the fewest that reach.",
        excludes=("links",),
    )
    width: float | None = key(LENGTH, "Of a belt. Default: the usual one for its size or pulleys.")
    outside: tuple[str, ...] = key(
        ListOf(Name(("pulleys",)), fewest=0, bare=True, distinct=True),
        "Those of its pulleys that press on it from outside the loop.",
        (),
    )
    crossed: bool = key(Flag(), "It crosses between its two pulleys.", False)
    color: str | None = key(Color(), 'Its colour, as "#rrggbb".')

    @property
    def count(self) -> int | None:
        return self.links or self.teeth

    def faults(self) -> Iterator[tuple[str, str]]:
        if strangers := [name for name in self.outside if name not in self.around]:
            yield "outside", f"list {listing(strangers)} in `around` too"
        elif len(self.around) - len(self.outside) < 2:
            yield "outside", "two of its pulleys, at least, must lie inside the loop"
