"""Works out each gear's tooth count, module, pressure angle and helix.

Mates must agree in these, so a value that is declared on one gear passes to all that mesh with it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from ....model.errors import listing
from ....model.parts.wheels import KINDS, MOST_TEETH, Gear
from .train import Axes, GearGraph, Pair, cannot_mesh, groups, pair

T = TypeVar("T", float, bool)

# Typed values agree if they do so to about four digits, or to a hundredth of a degree.
SAME = 2e-4
HERRINGBONE_HELIX = 30


@dataclass(frozen=True)
class ToothSize:
    """The fields that the forms of all gears share. Angles are in radians."""

    teeth: int
    module: float
    pressure: float
    helix: float
    herringbone: bool
    shift: float
    backlash: float


def size_gears(train: GearGraph, shaft_angles: Mapping[Pair, float]) -> dict[str, ToothSize]:
    """Return each gear's tooth size. Raises if mates declare values that disagree."""
    return _Sizing(train, shaft_angles).sizes()


def count_teeth(train: GearGraph) -> dict[str, int]:
    """Return each gear's number of teeth: as declared, or by its `ratio` to its first mate."""
    teeth = {name: gear.teeth or 1 for name, gear in train.gears.items() if gear.ratio is None}
    followers: dict[str, list[str]] = {}
    for name in train.gears:
        if name not in teeth:
            if not train.named[name] and len(train.mates[name]) != 1:
                raise train.error(name, "ratio", "say which gear it is a ratio to, with `meshes`")
            followers.setdefault(train.mates[name][0], []).append(name)
    order = list(teeth)
    for mate in order:
        for name in followers.get(mate, ()):
            count = (train.gears[name].ratio or 0) * teeth[mate]
            # A ratio such as 5 / 3 may arrive as a float.
            if abs(float(count) - round(count)) > 1e-6 or not 1 <= round(count) <= MOST_TEETH:
                nearest = f"{min(max(round(count), 1), MOST_TEETH)}/{teeth[mate]}"
                text = f"this gives {float(count):.10g} teeth against the {teeth[mate]} of {mate!r}"
                raise train.error(name, "ratio", f'{text}; `ratio = "{nearest}"` would work')
            teeth[name] = round(count)
            order.append(name)
    if unknown := [name for name in train.gears if name not in teeth]:
        text = f"{listing(unknown)} have only ratios to one another; give one of them `teeth`"
        raise train.error(unknown[0], "ratio", text)
    return teeth


class _Sizing:
    def __init__(self, train: GearGraph, shaft_angles: Mapping[Pair, float]) -> None:
        self.train, self.gears, self.shaft_angles = train, train.gears, shaft_angles
        self.teeth = count_teeth(train)
        self.sets = groups(self.gears, train.mates.__getitem__)
        self.helix: dict[str, float] = {}

    def shared(self, what: str, given: Callable[[str, Gear], T | None], default: T) -> dict[str, T]:
        """Return one value for each connected set of mates, from the gears that declare it."""
        found: dict[str, tuple[str, T]] = {}
        for name, gear in self.gears.items():
            if (value := given(name, gear)) is not None:
                other, known = found.setdefault(self.sets[name][0], (name, value))
                if not math.isclose(value, known, rel_tol=SAME):
                    a, b = (
                        f"{v:.6g}" if type(v) is float else str(v).lower() for v in (value, known)
                    )
                    text = f"its {what} is {a}, and that of {other!r} is {b}"
                    raise cannot_mesh(
                        name, other, f"{text}; give it once, and it passes to all mates"
                    )
        return {name: found.get(self.sets[name][0], (name, default))[1] for name in self.gears}

    def hand(self, worm: str, wheel_helix: float = 1.0) -> float:
        """Return 1 for a right-handed worm and -1 for a left: as declared, or else as its wheel."""
        hand = self.gears[worm].hand
        return math.copysign(1, wheel_helix) if hand is None else 1 if hand == "right" else -1

    def passed(self, name: str, mate: str) -> float:
        """Return the helix angle that a mate needs. On skew axes the two add to the shaft angle."""
        helix, mesh = self.helix[name], pair(name, mate)
        if self.train.meshes[mesh] is Axes.SKEW:
            worm = self.gears[name].kind == "worm"
            hand = math.copysign(1, helix) if worm else self.hand(mate, self.helix.get(mate, helix))
            return hand * self.shaft_angles[mesh] - helix
        return helix if "internal" in (self.gears[name].kind, self.gears[mate].kind) else 0 - helix

    def wind(self, name: str, helix: float, source: str | None = None) -> None:
        """Give a gear its helix angle, and pass it on through all its meshes."""
        queue = [(name, helix, source)]
        for name, helix, source in queue:
            if name in self.helix:
                if abs(helix - self.helix[name]) > SAME:
                    raise self.wrong_helix(name, helix, source)
            elif helix and "helix" not in KINDS[self.gears[name].kind]:
                text = f"a {self.gears[name].kind} has straight teeth; its mates can have no helix"
                raise cannot_mesh(name, source or name, text)
            elif source and abs(helix) > math.pi / 2 and self.gears[name].hand:
                text = "it has the wrong hand; a worm and its wheel have the same one"
                raise cannot_mesh(name, source, text)
            else:
                self.helix[name] = helix
                queue += ((mate, self.passed(name, mate), name) for mate in self.train.mates[name])

    def wrong_helix(self, name: str, helix: float, source: str | None) -> Exception:
        needed, found = self.helix[name], helix
        if source is not None:
            needed, found = found, needed
        mate = source or self.train.mates[name][0]
        what = "hand" if needed * found < 0 else "helix"
        text = f"it has the wrong {what}: its helix is {math.degrees(found):.6g}"
        text += f", and {math.degrees(needed):.6g} would fit; give only one of them a helix"
        return cannot_mesh(name, mate, text)

    def thread(self, name: str, lead: float) -> None:
        """Give a worm the helix angle that goes with this lead angle."""
        self.wind(name, self.hand(name) * (math.pi / 2 - lead))

    def module_of(self, name: str, gear: Gear) -> float | None:
        if gear.axial_module is not None:
            return gear.axial_module * abs(math.sin(self.helix[name]))
        if gear.diametral_pitch is not None:
            return 0.0254 / self.train.design.metres / gear.diametral_pitch
        return gear.module

    def sizes(self) -> dict[str, ToothSize]:
        # A worm has starts / diameter = tan(lead) / axial module = sin(lead) / normal module.
        worms = {name: gear for name, gear in self.gears.items() if gear.kind == "worm"}
        usual = {name: self.teeth[name] / max(10, 3 * self.teeth[name]) for name in worms}
        for name, gear in worms.items():
            if gear.axial_module and gear.diameter:
                self.thread(name, math.atan(self.teeth[name] * gear.axial_module / gear.diameter))
        for name, gear in self.gears.items():
            if gear.helix is not None:
                self.wind(name, math.radians(gear.helix))
        for name, gear in worms.items():
            if gear.axial_module and name not in self.helix:
                self.thread(name, math.atan(usual[name]))
        module = self.shared("normal module", self.module_of, 0.001 / self.train.design.metres)
        for name, gear in worms.items():
            if gear.diameter and not gear.axial_module:
                sine = self.teeth[name] * module[name] / gear.diameter
                if sine >= 1:
                    text = f"give {module[name] * self.teeth[name] / usual[name]:.6g}, say"
                    raise self.train.error(
                        name, "diameter", f"it is too thin for its starts; {text}"
                    )
                self.thread(name, math.asin(sine))
        for name in worms:
            if name not in self.helix:
                self.thread(name, math.asin(usual[name]))
            if self.hand(name, self.helix[name]) * self.helix[name] < 0:
                raise self.wrong_helix(name, -self.helix[name], None)
        pressure = self.shared("pressure angle", lambda _, gear: gear.pressure_angle, 20.0)
        herringbone = self.shared("`herringbone`", lambda _, gear: gear.herringbone, False)
        for name, gear in self.gears.items():
            if herringbone[name] and "herringbone" not in KINDS[gear.kind]:
                text = f"a {gear.kind} cannot run with herringbone teeth; leave `herringbone` out"
                raise cannot_mesh(name, self.train.mates[name][0], text)
        for name, gear in self.gears.items():
            if name not in self.helix:
                self.wind(name, math.radians(HERRINGBONE_HELIX) * herringbone[name])
            if abs(self.helix[name]) > math.radians(89.9 if gear.kind == "worm" else 75):
                text = (
                    f"{math.degrees(self.helix[name]):.4g} degrees is too steep for a {gear.kind}"
                )
                mend = "a worm's helix and its wheel's add up to their shaft angle"
                raise self.train.error(
                    name, "helix", f"{text}; {mend if worms else 'give 75 at most'}"
                )
        return {
            name: ToothSize(
                self.teeth[name],
                module[name],
                math.radians(pressure[name]),
                self.helix[name],
                herringbone[name],
                gear.shift,
                gear.backlash,
            )
            for name, gear in self.gears.items()
        }
