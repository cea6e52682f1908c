"""Places axles beside parallel ones: round one mate, between two, or along a rack."""

from __future__ import annotations

import math
from collections.abc import Iterable

from ....geometry.arrays import Array, cross, norm, parallel, unit, vector
from ....geometry.gears.rack import Rack
from ....model.errors import MechanismError
from .counts import belt_spacing, keeps_loops
from .placement import Placement, across, heading
from .train import Axes, Pair, pair

# In modules: how far a gear may stand from its place, since typed positions are rounded.
SLACK = 0.01
# Where a wheel is tried when nothing says where it stands, in degrees round its mate.
HEADINGS = tuple(dict.fromkeys((0, 180, 90, 270, *range(0, 360, 45), *range(0, 360, 15))))


def placed_mates(placement: Placement, name: str) -> list[Pair]:
    """List the parallel meshes of an axle's gears with placed gears, as (own, mate).

    Gears that have a `toward` come first, and each gear's first mate before its others.
    """
    train = placement.train
    gears = sorted(train.axles[name], key=lambda each: train.wheels[each].toward is None)
    return [
        (own, mate)
        for own in gears
        for mate in train.mates_with(own, Axes.PARALLEL)
        if mate in placement.lines
    ]


def two_circles(placement: Placement, meshes: list[Pair]) -> tuple[Pair, Pair] | None:
    """Return two of the meshes whose mates are on different axles, which then fix this axle."""
    wheels = [mesh for mesh in meshes if "rack" not in map(placement.train.kind, mesh)]
    for mesh in wheels[1:]:
        if (
            placement.apart(wheels[0][1], mesh[1])
            > 10 * SLACK * placement.fitting.sizes[mesh[0]].module
        ):
            return wheels[0], mesh
    return None


def place_between(placement: Placement, meshes: list[Pair], first: Pair, second: Pair) -> None:
    """Put an axle at an intersection of the circles of its two centre distances."""
    (name, mate), other = first, second[1]
    axis, start = placement.axes[mate], placement.lines[mate]
    near, far = (placement.fitting.working(*mesh)[0] for mesh in (first, second))
    line = across(placement.lines[other] - start, axis)
    apart, slack = norm(line), SLACK * placement.fitting.sizes[name].module
    if not abs(near - far) - slack <= apart <= near + far + slack:
        more = math.ceil((apart - near - far) / placement.fitting.sizes[name].module - 1e-9)
        mend = f"; move them, or give it {more} more teeth" if more > 0 else "; move them apart"
        raise MechanismError(
            f"gears.{name}: it cannot reach both {mate!r} and {other!r}: they stand {apart:.6g}"
            f" apart, and it bridges {abs(near - far):.6g} to {near + far:.6g}{mend}",
            (name, mate, other),
        )
    along = (apart**2 + near**2 - far**2) / (2 * apart)
    # Circles that only touch have one solution, which rounding must not split.
    square = near**2 - along**2
    aside = cross(axis, line) * (math.sqrt(square) if square > 1e-12 * near**2 else 0) / apart
    toward = placement.toward(name, axis)

    def faults(point: Array) -> tuple[int, bool, float]:
        misses = sum(
            abs(norm(across(point - placement.lines[b], axis)) - placement.fitting.working(a, b)[0])
            > slack
            for a, b in meshes
        )
        wish = heading(axis, 0) if toward is None else toward
        crowded = toward is None and not placement.is_clear(name, point)
        return misses, crowded, round(float((start - point) @ wish) / near, 9)

    foot = start + line * along / apart
    placement.line(name, min((foot + aside, foot - aside), key=faults))


def place_beside(placement: Placement, name: str, mate: str, used: set[str]) -> None:
    """Put an axle at its distance from one mate, or from its neighbour on a belt.

    `used` collects the wheels whose `toward` has been applied.
    """
    train, axis, start = placement.train, placement.axes[mate], placement.lines[mate]
    if pair(name, mate) in train.spacings:
        distance = train.spacings[pair(name, mate)]
    elif train.kind(name) == "pulley":
        distance = 2 * (placement.forms[name].pitch_radius + placement.forms[mate].pitch_radius)
    else:
        distance = placement.fitting.working(name, mate)[0]
    toward = placement.toward(name, axis)
    if toward is not None:
        used.add(name)
    elif mate not in used and train.level_with(mate)[0] == name:
        back = placement.toward(mate, placement.axes[name])
        toward = None if back is None else -back
    if train.kind(mate) == "rack":
        _place_on_rack(placement, name, mate, distance, toward)
        return
    if train.kind(name) == "rack" and (tangents := _tangents(placement, name, mate)):
        wish = heading(axis, 0) if toward is None else toward
        toward = max(tangents, key=lambda each: round(float(each @ wish), 9))
    if toward is None and (axle := _implied_axle(placement, name, mate, distance)) is not None:
        toward = unit(across(axle - start, axis))
    if toward is None:
        turn = placement.choices.turns.get(train.axles[name][0], 0)
        tries: Iterable[Array] = (heading(axis, turn + degrees) for degrees in HEADINGS)
        guide, rider = placement.given[name].guide, placement.given[name].rider
        if guide is not None and rider is not None and not parallel(guide, axis):
            sides = (side * unit(cross(guide, axis)) for side in (1, -1))
            tries = sorted(
                sides, key=lambda each: round(float((start - rider) @ each) / distance, 9)
            )
        clear = (each for each in tries if placement.is_clear(name, start + distance * each, -each))
        if train.kind(name) == "pulley":
            clear = (
                way for way in clear if keeps_loops(placement, name, start + distance * way, mate)
            )
        toward = next(clear, heading(axis, 0))
    if train.kind(name) == "rack":
        placement.normals[name] = -toward
    elif train.kind(name) == "pulley":
        distance = belt_spacing(placement, name, mate, toward, distance)
    placement.line(name, start + distance * toward)


def _implied_axle(placement: Placement, name: str, mate: str, distance: float) -> Array | None:
    """Return the point where a gear is evidently meant to stand, if there is one.

    That is the centre of a planetary set, or the origin for the first wheel of the file.
    """
    train, kind = placement.train, placement.train.kind(name)
    if kind == "rack" or name not in train.gears or train.mounts[name].copies:
        return None
    slack = SLACK * placement.fitting.sizes[name].module
    for planet, other in placed_mates(placement, mate):
        if train.kind(other) == "rack" or train.mounts[other].copies:
            continue
        # Where it can only be central it goes there even if it misses, for a refusal that helps.
        miss = abs(placement.apart(other, mate) - distance)
        central = train.mounts[mate].copies or (kind == "internal" and planet == mate)
        if miss < (0.5 * distance if central else slack * (train.kind(other) == "internal")):
            return placement.lines[other]
    reaches = abs(norm(across(placement.lines[mate], placement.axes[mate])) - distance) < slack
    return vector([0, 0, 0]) if reaches and name == next(iter(train.wheels)) else None


def _tangents(placement: Placement, rack: str, pinion: str) -> list[Array]:
    """Return the directions from a pinion in which a rack touches a second placed pinion too."""
    axis, near = placement.axes[pinion], placement.fitting.working(rack, pinion)[0]
    others = (
        mate for _, mate in placed_mates(placement, rack) if placement.given[rack].guide is None
    )
    for other in others:
        line = across(placement.lines[other] - placement.lines[pinion], axis)
        if (
            abs(step := near - placement.fitting.working(rack, other)[0])
            < norm(line) - SLACK * near
        ):
            cos = step / norm(line)
            aside = math.sqrt(1 - cos**2) * cross(axis, unit(line))
            return [cos * unit(line) + side * aside for side in (-1, 1)]
    return []


def _place_on_rack(
    placement: Placement, name: str, rack: str, distance: float, toward: Array | None
) -> None:
    axis, form = placement.axes[rack], placement.forms[rack]
    assert isinstance(form, Rack)
    if rack not in placement.normals:
        placement.normals[rack] = _rack_normals(placement, rack)[0] if toward is None else toward
    else:
        placement.toward_used.discard(name)
    middle, along = (
        placement.lines[rack] + distance * placement.normals[rack],
        cross(axis, placement.normals[rack]),
    )
    steps = (side * step for step in range(form.teeth // 2) for side in (1, -1))
    tries = (vector(middle + along * step * form.pitch) for step in steps)
    placement.line(
        name, next((point for point in tries if placement.is_clear(name, point)), middle)
    )


def _rack_normals(placement: Placement, rack: str) -> list[Array]:
    """Return the directions in which a rack's teeth may point, the likeliest first."""
    axis, guide = placement.axes[rack], placement.given[rack].guide
    if (toward := placement.toward(rack, axis)) is not None:
        return [-toward]
    if guide is not None and not parallel(guide, axis):
        return [side * unit(cross(axis, guide)) for side in (1, -1)]
    return [heading(axis, degrees) for degrees in (180, 0, 90, 270)]


def face_rack(placement: Placement, rack: str, pinion: str) -> None:
    """Turn a placed rack so that its teeth face a placed pinion."""
    line = across(placement.lines[pinion] - placement.lines[rack], placement.axes[rack])
    distance, tries = placement.fitting.working(rack, pinion)[0], _rack_normals(placement, rack)
    if len(tries) > 2 and norm(line):
        tries.append(unit(line))
    placement.normals[rack] = min(tries, key=lambda normal: abs(float(line @ normal) - distance))
