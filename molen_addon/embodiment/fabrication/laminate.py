"""Assigns the planar stack to numbered layers of stock of one thickness.

The frame is layer 0. Plates keep the order in which they were stacked, and meshing wheels share a
layer. Any two plates that pass over each other are parted by an empty layer, for spacers and the
heads of pins.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace

from ...model.errors import listing
from ..planar.interference import stacking_problem
from ..planar.parts import Layout, Plate, Post
from ..planar.plane import Plane


@dataclass(frozen=True, eq=False)
class Laminate:
    """The layers of stock that each plate and each pin occupies."""

    layers: Mapping[Plate, list[int]]  # those that each plate fills
    spans: Mapping[Post, range]  # those that each pin passes through
    warnings: list[str]


def _shared(plates: Sequence[Plate]) -> tuple[float, float]:
    """Return the range of heights that all the plates occupy."""
    return (
        max(plate.height - plate.thickness / 2 for plate in plates),
        min(plate.height + plate.thickness / 2 for plate in plates),
    )


def _levels(
    plates: Sequence[Plate], mates: Sequence[Sequence[str]], solids: Set[Plate]
) -> list[list[Plate]]:
    """Group plates that lie at one height, lowest first. A wide cut wheel may be in several."""
    wheels = {plate.name: plate for plate in plates if plate.fixed}
    levels: list[list[Plate]] = []
    for names in mates:
        if not wheels.keys() >= set(names):
            continue
        level = [wheels[name] for name in names]
        for other in [other for other in levels if not set(other).isdisjoint(level)]:
            low, high = _shared([*level, *other])
            if high - low > 1e-6 * level[0].thickness or any(
                p in solids for p in level if p in other
            ):
                level = list(dict.fromkeys([*other, *level]))
                levels.remove(other)
        levels.append(level)
    mated = set(itertools.chain(*levels))
    levels += [[plate] for plate in plates if plate not in mated]
    return sorted(levels, key=lambda level: sum(_shared(level)))


def laminate(
    plane: Plane, layout: Layout, mates: Sequence[Sequence[str]], solids: Set[Plate], stock: float
) -> Laminate:
    """Assign layers. Each of `mates` names plates that lie level; `solids` keep their thickness."""
    plates, posts = layout.plates, layout.posts
    loose = [replace(plate, fixed=False) for plate in plates]  # so that wheels are compared too
    problem = stacking_problem(plane, Layout(layout.proportions, loose, posts))
    pairs = [*problem.crossings, *((a, b) for a, pin in problem.sweeps for b in problem.pins[pin])]
    near: dict[Plate, set[Plate]] = {plate: {plate} for plate in plates}
    for a, b in pairs:
        near[plates[a]].add(plates[b])
        near[plates[b]].add(plates[a])
    layers: dict[Plate, list[int]] = defaultdict(list)
    for level in _levels(plates, mates, solids):
        below = (layer for plate in level for other in near[plate] for layer in layers[other])
        first = max(below, default=0) + 2
        floor = min((_shared([plate])[0] for plate in level if plate in solids), default=math.inf)
        for plate in level:
            if plate in solids:
                start = first + round((_shared([plate])[0] - floor) / stock)
                layers[plate] += range(start, start + math.ceil(plate.thickness / stock - 1e-6))
            else:
                layers[plate].append(first + int(max(sum(_shared(level)) / 2 - floor, 0) / stock))
    spans, warnings = {}, []
    for post, on in layout.plates_on().items():
        filled = [0] * post.grounded + [layer for plate in on for layer in layers[plate]]
        spans[post] = range(min(filled, default=0), max(filled, default=-1) + 1)
        if clashing := [p.name for p in on if any(filled.count(layer) > 1 for layer in layers[p])]:
            warnings.append(
                f"{listing(clashing)} need the same layer on the pin {post.name!r}; "
                "set them farther apart with `offset`"
            )
    meshed = {pair for names in mates for pair in itertools.permutations(names, 2)}
    for one, two in ((plates[a], plates[b]) for a, b in sorted(problem.crossings)):
        apart = set(one.pierced).isdisjoint(two.pierced) and (one.name, two.name) not in meshed
        if apart and not set(layers[one]).isdisjoint(layers[two]):
            warnings.append(f"{one.name!r} may strike {two.name!r}, in the same layer; move one")
    struck: dict[str, list[str]] = defaultdict(list)
    for a, pin in problem.sweeps:
        # Where a mating wheel sits on the pin, there is no spacer to strike.
        own = {name for names in mates if plates[a].name in names for name in names}
        fellows = (plates[b] for b in problem.pins[pin] if plates[b].name in own)
        clear = {layer for plate in fellows if plate.fixed for layer in layers[plate]}
        if any(layer in spans[posts[pin]] for layer in set(layers[plates[a]]) - clear):
            struck[plates[a].name].append(posts[pin].name)
    warnings += [
        f"{name!r} may strike the pin or spacers of {listing(pins)}; check it before you cut"
        for name, pins in struck.items()
    ]
    return Laminate(layers, spans, warnings)
