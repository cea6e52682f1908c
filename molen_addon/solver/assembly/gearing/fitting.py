"""Gives each gear the tooth form that suits its mates. `FITTERS` has a function for each kind."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from ....geometry.gears.bevel import Bevel, pitch_cone
from ....geometry.gears.cogs import Cogged
from ....geometry.gears.cycloidal import TALLEST, Cycloidal, pinion_addendum
from ....geometry.gears.form import CLEARANCE, Toothed
from ....geometry.gears.internal import Internal
from ....geometry.gears.involute import Involute, working_angle
from ....geometry.gears.lantern import DISC, Lantern
from ....geometry.gears.rack import Rack
from ....geometry.gears.spur import Spur
from ....geometry.gears.worm import Worm, WormWheel
from .sizes import ToothSize
from .train import Axes, GearGraph, Pair, cannot_mesh, groups, pair

F = TypeVar("F", bound=Toothed)


@lru_cache(maxsize=1024)
def _first_fault(form: Toothed) -> tuple[str, str] | None:
    return next(form.faults(), None)


@dataclass(frozen=True)
class Lanes:
    """How long pinions share their faces among their mates. The `lanes` module works it out."""

    widths: dict[str, float] = field(default_factory=dict)
    # By long gear and mate: how far the mate lies from the middle of the face, along its axis.
    heights: dict[Pair, float] = field(default_factory=dict)


class Fitting:
    """Makes and keeps the form of each gear, from the tooth sizes and the shaft angles."""

    def __init__(
        self,
        train: GearGraph,
        sizes: Mapping[str, ToothSize],
        shaft_angles: Mapping[Pair, float],
        lanes: Lanes | None = None,
    ) -> None:
        self.train, self.sizes, self.shaft_angles = train, sizes, shaft_angles
        self.lanes = lanes or Lanes()
        self.widths = self._widths() | self.lanes.widths
        self._forms: dict[str, Toothed] = {}
        self._blanks: dict[str, Spur] = {}

    def form(self, name: str) -> Toothed:
        if name not in self._forms:
            self._forms[name] = self.checked(name, FITTERS[self.train.kind(name)](self, name))
        return self._forms[name]

    def checked(self, name: str, form: F) -> F:
        """Return the form, or raise its first fault as an error in the gear's keys."""
        if fault := _first_fault(form):
            raise self.train.error(name, *fault)
        return form

    def make(self, cls: type[F], name: str, width: float | None = None, **more: Any) -> F:
        """Build a form of class `cls` with the gear's tooth size.

        Its width is the declared or inherited one, or else `width` modules.
        """
        size = self.sizes[name]
        usual = width or (10 if size.herringbone else 8 if size.helix else 6)
        return cls(**vars(size) | more, width=self.widths.get(name, usual * size.module))

    def _widths(self) -> dict[str, float]:
        """Return the declared widths, and those that mates inherit: the least in their set.

        Widths pass across parallel meshes and between bevels, but not to or from a lantern.
        """
        train = self.train

        def alike(name: str) -> list[str]:
            axes = Axes.MEETING if train.kind(name) == "bevel" else Axes.PARALLEL
            mates = train.mates_with(name, axes)
            return [each for each in mates if "lantern" not in (train.kind(each), train.kind(name))]

        sets, given = groups(train.gears, alike), {}
        least: dict[str, float] = {}
        for name, gear in train.gears.items():
            if gear.width is not None:
                given[name] = gear.width
                least[sets[name][0]] = min(least.get(sets[name][0], math.inf), gear.width)
        return {name: least[each[0]] for name, each in sets.items() if each[0] in least} | given

    def mates(self, name: str, *kinds: str) -> list[str]:
        return [mate for mate in self.train.mates[name] if self.train.kind(mate) in kinds]

    @cached_property
    def smallest_fellows(self) -> dict[str, str]:
        """For each gear, the smallest of the gears that are an even number of meshes away."""
        mates = self.train.mates
        sets = groups(self.sizes, lambda name: (far for mate in mates[name] for far in mates[mate]))
        firsts = (each for name, each in sets.items() if name == each[0])
        least = {each[0]: min(each, key=lambda name: self.sizes[name].teeth) for each in firsts}
        return {name: least[each[0]] for name, each in sets.items()}

    def pitch_radius(self, name: str) -> float:
        size = self.sizes[name]
        rack = self.train.kind(name) == "rack"
        return 0.0 if rack else size.teeth * size.module / math.cos(size.helix) / 2

    def working(self, a: str, b: str) -> tuple[float, float]:
        """Return the centre distance of parallel or skew mates, and the working pressure angle."""
        if self.train.kind(a) == "internal":
            a, b = b, a
        first, second = self.make(Spur, a), self.make(Spur, b)
        radii, kinds = (self.pitch_radius(a), self.pitch_radius(b)), self.train.kind
        if not {kinds(a), kinds(b)} <= {"spur", "internal"}:
            return sum(radii) + (first.shift + second.shift) * first.module, first.transverse
        sign = -1 if kinds(b) == "internal" else 1
        if second.teeth + sign * first.teeth <= 0:
            raise cannot_mesh(b, a, f"a ring needs more teeth than the {first.teeth} inside it")
        if (angle := working_angle(first, second, sign)) is None:
            raise cannot_mesh(a, b, "no distance closes their play; bring their shifts nearer 0")
        return (radii[1] + sign * radii[0]) * math.cos(first.transverse) / math.cos(angle), angle

    def blank(self, name: str) -> Spur:
        """Return a spur gear whose tips are shortened to clear the roots of its external mates."""
        if name not in self._blanks:
            form = self.make(Spur, name)
            room = (
                self.working(name, mate)[0] - self.make(Spur, mate).root_radius
                for mate in self.mates(name, "spur")
                if form.shift + self.sizes[mate].shift
            )
            limit = min(room, default=math.inf) - CLEARANCE * form.module
            self._blanks[name] = replace(form, tip_limit=limit)
        return self._blanks[name]

    def first_contact(self, name: str, mate: str) -> float:
        """Return where on a spur gear's involute a mate's tip first meets it, as a roll length."""
        (distance, angle), kind = self.working(name, mate), self.train.kind(mate)
        if kind == "rack":
            depth = self.pitch_radius(name) - distance + self.make(Rack, mate).tip_radius
            return self.pitch_radius(name) * math.sin(angle) - depth / math.sin(angle)
        other: Involute = self.blank(mate) if kind == "spur" else self.make(Internal, mate)
        past = distance * math.sin(angle) - other.roll(other.tip_radius)
        return past if kind == "spur" else max(-past, 1e-9 * other.module)

    def has_pegs(self, name: str) -> bool:
        """Return whether a crown has round pegs, as the smaller of two crowns in mesh does."""
        rank = {each: (self.sizes[each].teeth, each) for each in (name, *self.mates(name, "crown"))}
        larger = [each for each in rank if rank[each] > rank[name]]
        if larger and (rest := [each for each in self.train.mates[name] if each not in larger]):
            text = f"it has round pegs for {larger[0]!r}, which suit only crowns with more teeth"
            raise cannot_mesh(name, rest[0], text)
        return bool(larger)

    def cogged(self, name: str, mates: list[Toothed]) -> Cogged:
        """Return a gear whose cogs are cut to drive these mates, which must all be alike."""
        train, size = self.train, self.sizes[name]
        names = train.mates[name]
        leans = [self.shaft_angles.get(pair(name, mate), 0.0) for mate in names]
        staves = isinstance(mates[0], Lantern)
        for mate, form, lean in zip(names, mates, leans, strict=False):
            if isinstance(form, Lantern) != staves or form.shift != mates[0].shift:
                text = f"its cogs are cut for {names[0]!r}, whose teeth are of another form"
                raise cannot_mesh(name, mate, text)
            if abs(lean - leans[0]) > 1e-3:
                raise cannot_mesh(name, mate, f"it needs the same shaft angle as {names[0]!r} has")
        if size.shift or size.helix:
            raise train.error(name, "shift", "cogs that drive a lantern take no shift")
        crown = train.kind(name) == "crown"
        width = min(size.teeth / 10, 2.6 if staves else 5) if crown else 3.0
        lean = leans[0] if leans else math.pi / 2
        return self.make(Cogged, name, width, lean=lean, mates=tuple(mates))


def _spur(fitting: Fitting, name: str) -> Toothed:
    mates = fitting.train.mates[name]
    if lanterns := fitting.mates(name, "lantern"):
        if others := [mate for mate in mates if mate not in lanterns]:
            text = f"its cogs are cut for the lantern {lanterns[0]!r}; put a second gear `on` it"
            raise cannot_mesh(name, others[0], text)
        return fitting.cogged(name, [fitting.form(mate) for mate in mates])
    worms = [fitting.form(mate) for mate in fitting.mates(name, "worm")]
    if len(worms) == len(mates) and len(set(worms)) == 1 and isinstance(worms[0], Worm):
        usual = 2 * math.sqrt(2 * worms[0].pitch_radius / worms[0].module + 1)
        return fitting.make(WormWheel, name, usual, worm=worms[0])
    involute = fitting.mates(name, "spur", "internal", "rack")
    contacts = [roll for mate in involute if (roll := fitting.first_contact(name, mate)) > 0]
    return replace(fitting.blank(name), contact=min(contacts, default=math.inf))


def _internal(fitting: Fitting, name: str) -> Toothed:
    ring, limit = fitting.checked(name, fitting.make(Internal, name)), 0.0
    for mate in fitting.train.mates[name]:
        pinion = fitting.form(mate)
        assert isinstance(pinion, Spur)
        limit = max(limit, ring.clear_tip(pinion, *fitting.working(name, mate)))
        if limit > ring.full_tip + 1.1 * ring.module:
            text = f"their tips would strike; give the ring {pinion.teeth + 9} teeth or more"
            raise cannot_mesh(name, mate, f"{text}, or a positive `shift`")
    return replace(ring, tip_limit=limit)


def _rack(fitting: Fitting, name: str) -> Toothed:
    return fitting.make(Rack, name)


def _bevel(fitting: Fitting, name: str) -> Toothed:
    def facing(own: str, mate: str) -> Bevel:
        teeth = fitting.sizes[own].teeth
        cone = pitch_cone(teeth, fitting.sizes[mate].teeth, fitting.shaft_angles[pair(own, mate)])
        return fitting.make(Bevel, own, min(teeth / math.sin(cone) / 6, 8), cone=cone)

    mates = fitting.train.mates[name]
    if not mates:
        return fitting.make(Bevel, name, min(fitting.sizes[name].teeth / 4.5, 8))
    form = facing(name, mates[0])
    for mate in mates:
        if abs(facing(name, mate).cone - form.cone) > 1e-3:
            text = f"its cone is cut for {mates[0]!r}; give both mates the same teeth and angle"
            raise cannot_mesh(name, mate, text)
        if abs(form.shift + fitting.sizes[mate].shift) > 1e-9:
            text = f"the shifts of bevels must cancel; give {mate!r} `shift = {0 - form.shift:g}`"
            raise cannot_mesh(name, mate, text)
    return replace(form, mates=tuple(dict.fromkeys(facing(mate, name) for mate in mates)))


def _worm(fitting: Fitting, name: str) -> Toothed:
    """Fit a worm. Its length is the chord along which its wheel's tips reach it, plus a pitch."""
    teeth = max((fitting.sizes[mate].teeth for mate in fitting.train.mates[name]), default=30)
    return fitting.make(Worm, name, 2 * math.sqrt(2 * teeth) + math.pi)


def _lantern(fitting: Fitting, name: str) -> Toothed:
    """Fit a lantern, with staves long enough for cogs to swing in and out between its discs."""
    form = fitting.checked(name, fitting.make(Lantern, name, 6.5))
    pegs = fitting.train.kind(name) == "crown"
    reach = 0.0
    for mate in fitting.train.mates[name]:
        cogs = fitting.checked(mate, fitting.cogged(mate, [form]))
        if (sweep := cogs.sweep(form)) is None:
            raise _too_small(mate, name)
        reach = max(reach, -sweep[0], cogs.width / 2 if pegs else sweep[1])
    needed = 2 * reach + 0.2 * form.module
    if name in fitting.widths and form.width < needed:
        text = f"the cogs of its mate would strike its discs; give {1.005 * needed:.3g} or more"
        raise fitting.train.error(name, "width", text)
    usual = needed + form.module if pegs else max(needed + 1.5 * form.module, form.width)
    width = fitting.widths.get(name, usual)
    return replace(form, width=width, pegs=reach + DISC * form.module / 2 if pegs else 0.0)


def _crown(fitting: Fitting, name: str) -> Toothed:
    if fitting.has_pegs(name):
        return _lantern(fitting, name)
    names, size = fitting.train.mates[name], fitting.sizes[name]
    # A crown without a mate gets the cogs for a small lantern.
    spare = Lantern(teeth=min(max(size.teeth // 3, 4), 12), module=size.module, width=size.module)
    mates = [fitting.form(mate) for mate in names] or [spare]
    form = fitting.checked(name, fitting.cogged(name, mates))
    for index, mate in enumerate(mates):
        if form.sweep(mate) is None:
            if not names:
                raise fitting.train.error(name, "teeth", "no mate could clear so few; give more")
            raise _too_small(name, names[index])
    return form


def _cycloidal(fitting: Fitting, name: str) -> Toothed:
    """Fit a cycloidal gear, with rolling circles that make it conjugate to all its mates."""
    mates = [_cycloidal_blank(fitting, mate) for mate in fitting.train.mates[name]]
    return replace(
        _cycloidal_blank(fitting, name),
        mate_addendum=max((mate.addendum for mate in mates), default=0.0),
        mate_arc=max((mate.face_arc for mate in mates), default=0.0),
    )


def _cycloidal_blank(fitting: Fitting, name: str) -> Cycloidal:
    """Shape the teeth. A gear with fewer than all its mates is a pinion, and has short leaves."""
    mates, teeth = fitting.train.mates[name], fitting.sizes[name].teeth
    pinion = mates and all(teeth < fitting.sizes[mate].teeth for mate in mates)
    form = fitting.make(
        Cycloidal,
        name,
        face_circle=_flank_circle(fitting, mates[0] if mates else name),
        flank_circle=_flank_circle(fitting, name),
        tallest=pinion_addendum(teeth) if pinion else TALLEST,
    )
    return fitting.checked(name, form)


def _flank_circle(fitting: Fitting, name: str) -> float:
    """Return the radius of the rolling circle that generates a gear's flanks.

    Gears that share a mate share one circle, which gives the smallest of them radial flanks.
    """
    return fitting.pitch_radius(fitting.smallest_fellows[name]) / 2


def _too_small(crown: str, mate: str) -> Exception:
    text = "its cogs would not swing clear; give it more teeth, or its mate fewer"
    return cannot_mesh(crown, mate, f"{text}, or bring the shaft angle nearer 90")


FITTERS: dict[str, Callable[[Fitting, str], Toothed]] = {
    "spur": _spur,
    "internal": _internal,
    "rack": _rack,
    "bevel": _bevel,
    "worm": _worm,
    "crown": _crown,
    "lantern": _lantern,
    "cycloidal": _cycloidal,
}
