"""Adding gears, pulleys and belts, and bringing them together."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..geometry.arrays import Array, basis, norm, vector
from ..model.design import METRES
from ..model.documents import Document
from ..model.errors import InputError, listing
from ..model.parts.chain_sizes import SIZES, ChainSize, PitchSize
from ..model.parts.wheels import KINDS
from ..solver.assembly.gearing.train import PAIRS, Axes, groups, pair
from ..solver.multibody.placed_wheels import Wheel
from .documents import add, listed, metres_of, position, tidy

_FIRST_CHOICE = {"crown": "lantern", "lantern": "crown"}
# What passes from mate to mate, and so is said once in a train.
_SHARED = ("module", "diametral_pitch", "axial_module", "pressure_angle", "helix", "herringbone")
_FEWEST_COGS = 9  # of a sprocket or a timing pulley that was smooth
# For a chain, and for a timing belt: the sizes to choose from, and a good number of teeth.
_USUAL_SIZES = {
    True: (("ANSI-25", "ANSI-35", "ANSI-40", "ANSI-60", "ANSI-80", "ANSI-120"), 17),
    False: (("GT2", "HTD-3M", "HTD-5M", "HTD-8M", "HTD-14M"), 24),
}
_STEMS = {"spur": "gear", "internal": "ring"}


def usual_module(document: Document) -> float:
    """Return a stock module in the document's units: 2 mm, or a diametral pitch of 10."""
    return 0.1 if document.get("units") == "in" else tidy(0.002 / metres_of(document))


def kind_of(document: Document, gear: str) -> str:
    return str(document["gears"][gear].get("kind", "spur"))


def fitting_kinds(kind: str) -> list[str]:
    """The kinds of gear that mesh with this one, the most usual first."""
    kinds = (other for other in KINDS if pair(kind, other) in PAIRS)
    return sorted(kinds, key=lambda other: other != _FIRST_CHOICE.get(kind, kind))


def mates_of(document: Document, gear: str) -> list[str]:
    gears = document["gears"]
    naming = (name for name, entry in gears.items() if gear in listed(entry.get("meshes")))
    return [name for name in (*listed(gears[gear].get("meshes")), *naming) if name in gears]


def _teeth(document: Document, gear: str) -> int:
    entry = document["gears"][gear]
    return entry["teeth"] if isinstance(entry.get("teeth"), int) else 24


def usual_teeth(document: Document, mate: str, kind: str) -> int:
    """Suggest a new gear's teeth: a plain ratio to its mate, and enough to avoid undercut."""
    other, teeth = kind_of(document, mate), _teeth(document, mate)
    if kind == "bevel" and (earlier := mates_of(document, mate)):
        return _teeth(document, earlier[0])  # all mates of one bevel are alike
    if "worm" in (kind, other):
        return 1 if kind == "worm" else 30
    if kind == "internal":
        return max(2 * teeth, teeth + 30)
    if other == "internal":
        return max(teeth // 3, min(18, teeth // 2))
    if kind == "lantern":
        return max(teeth // 2, 8)
    if kind == "rack" or other == "rack":
        return teeth if kind == "rack" else 18
    return 2 * teeth if teeth < 34 else teeth // 2


def _check_kinds(mate: str, other: str, kind: str) -> None:
    if pair(kind, other) not in PAIRS:
        fitting = listing(fitting_kinds(other), "or")
        raise InputError(f"{mate!r} meshes with the kind {fitting}, not {kind!r}", [mate])


def clear_place(at: Array, radius: float, wheels: Mapping[str, Wheel]) -> Array:
    """Return the point, moved along X until a wheel of this radius there clears the others."""
    at = vector(at).copy()
    for wheel in sorted(wheels.values(), key=lambda each: each.center[0] + each.radius):
        if norm((wheel.center - at)[:2]) < wheel.radius + radius:
            at[0] = wheel.center[0] + wheel.radius + 1.5 * radius
            at[0] = tidy(at[0], 3)
    return at


def add_gear(document: Document, place: Mapping[str, Any], teeth: int, module: float) -> str:
    """Add a gear and return its name. `place` has its `at`, `joint`, `on` or `coaxial` key."""
    return add(document, "gears", "gear", {"teeth": teeth, "module": tidy(module), **place})


def add_pulley(document: Document, place: Mapping[str, Any], diameter: float) -> str:
    return add(document, "pulleys", "pulley", {"diameter": tidy(diameter), **place})


def add_meshing_gear(
    document: Document, mate: str, kind: str, teeth: int, toward: float | None = None
) -> str:
    """Add a gear in mesh with `mate`, and return its name.

    `toward` is its direction from the mate, in degrees. By default it stands where there is room.
    """
    _check_kinds(mate, kind_of(document, mate), kind)
    entry: dict[str, Any] = {} if kind == "spur" else {"kind": kind}
    entry |= {"teeth": teeth, "meshes": [mate]}
    if toward is not None:
        entry["toward"] = tidy(toward, 5)
    if carrier := document["gears"][mate].get("carrier"):
        entry["carrier"] = carrier
    return add(document, "gears", _STEMS.get(kind, kind), entry)


def _entry(document: Document, name: str) -> dict[str, Any]:
    """Return a gear's or a pulley's table; an empty one for anything else."""
    found: dict[str, Any] = document.get("gears", {}).get(name)
    return found or document.get("pulleys", {}).get(name, {})


def _trains(document: Document) -> dict[str, list[str]]:
    """Return, for each part, all the parts that meshes and shafts keep at a set distance."""
    wheels = {**document.get("gears", {}), **document.get("pulleys", {})}

    def neighbours(name: str) -> Iterator[str]:
        for other, entry in wheels.items():
            named = [*listed(entry.get("meshes")), entry.get("on"), entry.get("coaxial")]
            if other == name:
                yield from (each for each in named if each and each != "ground")
            elif name in named:
                yield other

    return groups(wheels, neighbours)


def mesh(document: Document, mover: str, mate: str, wheels: Mapping[str, Wheel]) -> str:
    """Mesh two gears. One comes to the other with its train, and takes its size of tooth.

    That is `mover`, unless a joint or a link holds its train; its name is returned. `wheels` says
    where they stand, so that it stays on its side.
    """
    kinds = kind_of(document, mate), kind_of(document, mover)
    _check_kinds(mate, *kinds)
    if mover in mates_of(document, mate):
        raise InputError(f"{mover!r} and {mate!r} mesh already", [mover, mate])
    trains, gears = _trains(document), document["gears"]

    def is_held(gear: str) -> bool:
        entries = (_entry(document, name) for name in trains[gear])
        return any(not entry or "joint" in entry for entry in entries)

    if is_held(mover) and not is_held(mate):
        mover, mate = mate, mover
    sized_alike = groups([mover], lambda name: mates_of(document, name))
    if mate not in sized_alike:
        for name in sized_alike:
            for key in _SHARED:
                gears[name].pop(key, None)
    if trains[mover] is not trains[mate] and not is_held(mover):
        parallel = PAIRS[pair(*kinds)] is Axes.PARALLEL
        for name in trains[mover]:
            _entry(document, name).pop("at", None)
        if parallel:
            _hang_from(document, mover, mate, wheels)
            return mover
        gears[mover].pop("toward", None)
    gears[mover]["meshes"] = [*listed(gears[mover].get("meshes")), mate]
    return mover


def _hang_from(document: Document, mover: str, mate: str, wheels: Mapping[str, Wheel]) -> None:
    """Reorder a free train's `meshes`, so that it is laid out starting from the new `mate`.

    Each gear then names first the one that it is placed from, and keeps its side by `toward`.
    """
    gears, steps, reached = document["gears"], [(mover, mate)], {mover, mate}
    for name, source in steps:
        entry = gears[name]
        others = [each for each in listed(entry.get("meshes")) if each != source]
        if source not in listed(entry.get("meshes")):
            entry.pop("toward", None)
            if name in wheels and source in wheels and not wheels[name].slides:
                entry["toward"] = _toward(wheels[source], wheels[name])
            if entry.pop("ratio", None) is not None:  # it was to the mate that is first no more
                entry["teeth"] = getattr(getattr(wheels.get(name), "form", None), "teeth", 24)
            named = [each for each in listed(gears[source].get("meshes")) if each != name]
            if len(named) < len(listed(gears[source].get("meshes"))):
                gears[source]["meshes"] = named
        entry["meshes"] = [source, *others]
        for onward in mates_of(document, name):
            if onward not in reached:
                reached.add(onward)
                steps.append((onward, name))


def _toward(source: Wheel, wheel: Wheel) -> float | list[float]:
    line = wheel.center - source.center
    if source.axis[2] > 1 - 1e-9:
        return tidy(round(math.degrees(math.atan2(line[1], line[0])), 1))
    return position(line / norm(line) if norm(line) else basis(source.axis)[:, 0])


def usual_size(document: Document, pulleys: Sequence[str], chain: bool) -> str:
    """Suggest a chain or timing belt size: one that the pulleys have, or one that suits them."""
    entries = [document["pulleys"][name] for name in pulleys]
    belts = document.get("belts", {}).values()
    theirs = [*entries, *(each for each in belts if {*each.get("around", ())} & {*pulleys})]
    if given := [each["size"] for each in theirs if "size" in each]:
        return PitchSize().read(given[0])
    sizes, teeth = _USUAL_SIZES[chain]
    diameters = [each["diameter"] for each in entries if "diameter" in each]
    if not diameters:
        return sizes[0]
    pitch = math.pi * min(diameters) * metres_of(document) / METRES["mm"] / teeth
    return min(sizes, key=lambda size: abs(SIZES[size].pitch - pitch))


def add_belt(
    document: Document, pulleys: Sequence[str], crossed: bool = False, size: str | None = None
) -> str:
    """Add a belt and return its name. With a `size`, smooth pulleys get teeth to fit it."""
    if crossed and (size or len(pulleys) != 2):
        raise InputError("only a flat belt round two pulleys can be crossed", pulleys)
    smooth = [name for name in pulleys if size and "diameter" in document["pulleys"][name]]
    for name, belt in document.get("belts", {}).items():
        if set(belt.get("around", ())) == set(pulleys):
            raise InputError(f"{name!r} runs round {listing(pulleys)} already", [name])
        if taken := [each for each in smooth if each in belt.get("around", ())]:
            raise InputError(f"{listing(taken)} must stay smooth for {name!r}", taken)
    entry: dict[str, Any] = {"around": list(pulleys)} | ({"crossed": True} if crossed else {})
    if size is None:
        return add(document, "belts", "belt", entry)
    pitch = SIZES[size].pitch * METRES["mm"] / metres_of(document)
    for name in smooth:
        pulley = document["pulleys"][name]
        pulley["teeth"] = max(_FEWEST_COGS, round(math.pi * pulley.pop("diameter") / pitch))
    stem = "chain" if isinstance(SIZES[size], ChainSize) else "belt"
    return add(document, "belts", stem, entry | {"size": size})
