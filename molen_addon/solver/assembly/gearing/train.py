"""The declared wheels as a graph: which mesh or share a belt, and what each is mounted on.

A gear with `copies` is one node here. Everything is kept in order of name, so that no result
depends on the order of the file.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum

from ....model.design import Design
from ....model.errors import InputError, MechanismError, listing
from ....model.keys import GROUND
from ....model.parts.wheels import Gear, Mounted, copy_names


class Axes(Enum):
    """How the axes of two mates lie."""

    PARALLEL = "parallel"
    MEETING = "meeting"
    SKEW = "skew"


PAIRS = {
    ("spur", "spur"): Axes.PARALLEL,
    ("internal", "spur"): Axes.PARALLEL,
    ("rack", "spur"): Axes.PARALLEL,
    ("lantern", "spur"): Axes.PARALLEL,
    ("cycloidal", "cycloidal"): Axes.PARALLEL,
    ("bevel", "bevel"): Axes.MEETING,
    ("crown", "crown"): Axes.MEETING,
    ("crown", "lantern"): Axes.MEETING,
    ("crown", "spur"): Axes.MEETING,
    ("spur", "worm"): Axes.SKEW,
}

Pair = tuple[str, str]


def pair(a: str, b: str) -> Pair:
    """Return two names in sorted order, which is how a mesh is keyed."""
    return (a, b) if a < b else (b, a)


def cannot_mesh(a: str, b: str, why: str) -> MechanismError:
    return MechanismError(f"gears.{a}: it cannot mesh with {b!r}: {why}", (a, b))


def groups(
    names: Iterable[str], neighbours: Callable[[str], Iterable[str]]
) -> dict[str, list[str]]:
    """Find the connected components: for each name, the sorted list of all connected with it.

    The members of a component share one list, so `is` tells whether two names are connected.
    """
    found: dict[str, list[str]] = {}
    for name in names:
        if name not in found:
            group = found[name] = [name]
            for member in group:
                for other in neighbours(member):
                    if other not in found:
                        found[other] = group
                        group.append(other)
            group.sort()
    return found


@dataclass(frozen=True)
class Mount:
    """How a wheel is mounted: the `body` that it turns with, and the `carrier` of its axle."""

    body: str
    carrier: str
    copies: int  # 0 for a single wheel
    depth: int  # how many wheels lie between it and the first on its shaft


class GearGraph:
    """The wheels of a design, with their meshes, belts and shafts. Raises if these conflict.

    By wheel, `mates` lists the gears that it meshes with, `belted` its neighbours on belts,
    `parent` the wheel that it is `on` or `coaxial` with, and `axles` all the wheels on its axle.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        self.wheels: Mapping[str, Mounted] = design.wheels  # in file order
        self.gears: Mapping[str, Gear] = dict(sorted(design.gears.items()))
        self.names = sorted(self.wheels)
        self._original = {
            copy: name for name, gear in self.gears.items() for copy in gear.further_names(name)
        }
        self.named = {  # the mates that each gear lists itself
            name: list(dict.fromkeys(self._original.get(mate, mate) for mate in gear.meshes))
            for name, gear in self.gears.items()
        }
        self.meshes = {
            mesh: self._axes(*mesh)
            for mesh in sorted({pair(a, b) for a, mates in self.named.items() for b in mates})
        }
        mates: dict[str, dict[str, None]] = {
            name: dict.fromkeys(self.named.get(name, ())) for name in self.names
        }
        for a, b in self.meshes:
            mates[a][b] = mates[b][a] = None
        self.mates = {name: list(each) for name, each in mates.items()}  # its first mate first
        self.belted: dict[str, list[str]] = {name: [] for name in self.names}
        for _, belt in sorted(design.belts.items()):
            for a, b in zip(belt.around, belt.around[1:], strict=False):
                self.belted[a].append(b)
                self.belted[b].append(a)
        self.spacings = {
            pair(name, other): distance
            for name in self.names
            for other, distance in self.wheels[name].partners(design.metres).items()
        }
        for a, b in self.spacings:  # they are placed as pulleys are
            self.belted[a].append(b)
            self.belted[b].append(a)
        self.parent = {name: each for name in self.names if (each := self._parent(name))}
        self.shaft: dict[str, list[str]] = {name: [] for name in self.names}  # parent, children
        for child, parent in self.parent.items():
            self.shaft[child].insert(0, parent)
            self.shaft[parent].append(child)
        self.axles = groups(self.names, self.shaft.__getitem__)
        self.mounts = self._mounts()
        for a, b in self.meshes:
            if self.axles[a] is self.axles[b]:
                raise cannot_mesh(b, a, "they share a shaft; leave out `on` or `coaxial`")
        self._check_copies()

    def path(self, name: str) -> str:
        return f"{self.design.sections[name]}.{name}"

    def error(self, name: str, key: str, text: str) -> InputError:
        return InputError(f"{self.path(name)}.{key}: {text}", (name,))

    def kind(self, name: str) -> str:
        """Return a gear's kind; for another wheel, the noun of its section, such as "pulley"."""
        gear = self.gears.get(name)
        return gear.kind if gear else self.design.sections[name].removesuffix("s")

    def mates_with(self, name: str, *axes: Axes) -> list[str]:
        return [mate for mate in self.mates[name] if self.meshes[pair(name, mate)] in axes]

    def level_with(self, name: str) -> list[str]:
        """List the wheels that must lie in this one's plane."""
        return self.mates_with(name, Axes.PARALLEL) + self.belted[name]

    def joint(self, name: str) -> str | None:
        """Return the joint on a wheel's axle: its own, or the pivot of the link it is on."""
        wheel = self.wheels[name]
        link = self.design.links.get(wheel.on or wheel.coaxial or "")
        if wheel.joint is not None or link is None or self.kind(name) == "rack":
            return wheel.joint
        joints = self.design.joints
        if wheel.at is not None:
            return next((each for each in link.joints if joints[each].at == wheel.at), None)
        if self._own_copies(name):
            return None
        return next((each for each in link.joints if joints[each].ground), link.joints[0])

    def arm_pivot(self, name: str) -> str | None:
        """Return the ground joint of an arm that carries one of this gear's mates, if any.

        A gear on the ground stays in mesh with that mate only if it is centred there.
        """
        if self.mounts[name].carrier != GROUND or self.kind(name) == "rack":
            return None
        for mate in self.mates[name]:
            link = self.design.links.get(self.mounts[mate].carrier)
            for joint in link.joints if link else ():
                if self.design.joints[joint].ground and joint != self.joint(mate):
                    return joint
        return None

    def _own_copies(self, name: str) -> int:
        return (self.gears[name].copies or 0) if name in self.gears else 0

    def instances(self, name: str) -> tuple[str, ...]:
        """Return the names of a wheel's copies, or its own name if it has none."""
        return copy_names(name, self.mounts[name].copies) or (name,)

    def _axes(self, a: str, b: str) -> Axes:
        if a == b:
            raise self.error(a, "meshes", "a gear cannot mesh with its own copies")
        kinds = self.kind(a), self.kind(b)
        if (axes := PAIRS.get(pair(*kinds))) is None:
            fits = [each[1 - each.index(kinds[0])] for each in PAIRS if kinds[0] in each]
            text = f"the kind {kinds[0]!r} meshes with {listing(fits, 'or')}, not {kinds[1]!r}"
            raise cannot_mesh(a, b, f'{text}; give {b!r} `kind = "{fits[0]}"`, or change {a!r}')
        return axes

    def _parent(self, name: str) -> str | None:
        """Return the wheel whose shaft this one shares, if any."""
        wheel = self.wheels[name]
        other, key = wheel.on or wheel.coaxial, "on" if wheel.on else "coaxial"
        if other in self._original:
            text = f"name {self._original[other]!r} itself; each of its copies then gets one"
            raise self.error(name, key, text)
        if other is None or other not in self.wheels:
            return None
        if "rack" in (self.kind(name), self.kind(other)):
            raise self.error(name, key, "a rack has no shaft to share; put both `on` one link")
        return other

    def _mounts(self) -> dict[str, Mount]:
        mounts: dict[str, Mount] = {}
        order = [name for name in self.names if name not in self.parent]
        bodies: dict[str, str] = {}
        for name in order:
            order += (each for each in self.shaft[name] if self.parent.get(each) == name)
            on = self.wheels[name].on
            bodies[name] = name if on is None else bodies.get(on, on)
        if loop := [name for name in self.names if name not in bodies]:
            key = "on" if self.wheels[loop[0]].on else "coaxial"
            text = f"{listing(loop)} are mounted on one another in a ring; leave one of them free"
            raise self.error(loop[0], key, text)
        for name in order:
            wheel, body = self.wheels[name], bodies[name]
            parent = mounts.get(self.parent.get(name, ""))
            if wheel.carrier is not None:
                carrier = bodies.get(wheel.carrier, wheel.carrier)
            elif parent is not None:
                carrier = parent.carrier
            else:
                holders = self.design.holders.get(self.joint(name) or "", ())
                others = (
                    each for each in holders if each == GROUND or each not in (body, wheel.coaxial)
                )
                carrier = next(others, GROUND)
            copies = self._own_copies(name)
            if parent is not None and copies not in (0, parent.copies):
                text = f"{self.parent[name]!r}, whose shaft it shares, must have as many"
                raise self.error(name, "copies", text)
            depth = parent.depth + 1 if parent else 0
            mounts[name] = Mount(body, carrier, parent.copies if parent else copies, depth)
        self._check_carriers(mounts)
        return mounts

    def _check_carriers(self, mounts: Mapping[str, Mount]) -> None:
        grounded: set[str] = set()
        for start in self.names:
            chain: dict[str, None] = {}
            name = start
            while name in mounts and name not in grounded:
                if name in chain:
                    text = f"its axle would be carried by itself, through {listing(chain)}"
                    raise self.error(name, "carrier", text)
                chain[name] = None
                name = mounts[name].carrier if mounts[name].body == name else mounts[name].body
            grounded.update(chain)

    def _check_copies(self) -> None:
        for name, mount in self.mounts.items():
            carrier = self.mounts.get(mount.carrier)
            if carrier is not None and carrier.copies not in (0, mount.copies):
                text = f"{mount.carrier!r} has copies; name one, such as '{mount.carrier}_1'"
                raise self.error(name, "carrier", text)
            if not mount.copies:
                continue
            if name in self.design.drivers:
                text = f"drivers.{name}: {name!r} has copies; drive one, such as '{name}_1'"
                raise InputError(text, (name,))
            if self.belted[name]:
                raise self.error(name, "on", "a pulley with a belt cannot be on a gear with copies")
            for mate in self.mates[name]:
                if self.mounts[mate].copies not in (0, mount.copies):
                    raise self.error(name, "copies", f"its mate {mate!r} must have as many")
            taken = [each for each in self.instances(name) if each in self.design.sections]
            if taken and not self._own_copies(name):
                raise self.error(
                    name, "on", f"its copies need the name {taken[0]!r}, which is taken"
                )
