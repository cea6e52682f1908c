"""Separates gears that meshing would put in one place, along the face of a long pinion.

Gears that mesh lie in one plane. Where two of them then overlap, as the suns of a Ravigneaux set
do, a spur gear that lies between them in the train is lengthened, and its mates get lanes side by
side along it.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....geometry.gears.internal import Internal
from .fitting import Lanes
from .placement import GAP, Placement
from .train import Pair, groups

MOST_GEARS = 60  # in one plane; the search takes time in the square of their number
_INVOLUTE = ("spur", "internal", "rack")


def clashes(placement: Placement) -> list[Pair]:
    """List the pairs of gears that must lie in one plane, and overlap without being mates."""
    found = []
    for name in placement.train.gears:
        if len(tier := placement.tiers[name]) > 2:
            near = (
                each.name
                for each in placement.settled.near(
                    placement.cylinder(name, placement.centers[name])
                )
            )
            others = (each for each in near if name < each and placement.tiers[each] is tier)
            found += [(name, other) for other in others if _clash(placement, name, other)]
    return found


def _clash(placement: Placement, a: str, b: str) -> bool:
    if b in placement.train.mates[a] or not placement.may_share_plane(a, b):
        return False
    forms, apart = (placement.forms[a], placement.forms[b]), placement.apart(a, b)
    for ring, other in (forms, forms[::-1]):
        if isinstance(ring, Internal) and apart + other.radius <= ring.tip_radius:
            return False
    return placement.cylinder(a, placement.centers[a]).overlaps(
        placement.cylinder(b, placement.centers[b])
    )


def lanes_for(placement: Placement, clashing: list[Pair]) -> Lanes:
    """Return widths and heights that separate as many of these pairs as possible.

    At most one gear in each plane is lengthened.
    """
    lanes = Lanes()
    for tier in {placement.tiers[a][0]: placement.tiers[a] for a, _ in clashing}.values():
        if len(tier) > MOST_GEARS or not set(tier) <= placement.train.gears.keys():
            continue
        if sum(map(placement.is_exact, tier)) > 1:
            continue  # the user has chosen their heights
        pairs = [each for each in clashing if each[0] in tier]
        if choices := list(_long_gears(placement, tier, pairs)):
            _, long, sets = min(choices, key=lambda choice: choice[:2])
            _share_face(placement, long, _colored(sets, pairs), lanes)
    return lanes


def _long_gears(
    placement: Placement, tier: list[str], pairs: list[Pair]
) -> Iterator[tuple[tuple[float, ...], str, dict[str, list[str]]]]:
    """Yield each gear that could be lengthened: its rank, its name, and the trains it joins."""
    train = placement.train
    for name in tier:
        gear, mates = train.gears.get(name), train.level_with(name)
        if gear is None or gear.kind != "spur" or placement.fitting.sizes[name].herringbone:
            continue
        if all(train.kind(mate) in _INVOLUTE for mate in mates):
            sets = _without(placement, name)
            parted = sum(a in sets and b in sets and sets[a] is not sets[b] for a, b in pairs)
            if parted:
                yield (-parted, -(gear.width or 0), placement.forms[name].radius), name, sets


def _without(placement: Placement, long: str) -> dict[str, list[str]]:
    """Return the trains into which a plane's gears fall when the gear `long` is taken out."""
    level_with = placement.train.level_with
    return groups(level_with(long), lambda name: (n for n in level_with(name) if n != long))


def _colored(sets: dict[str, list[str]], pairs: list[Pair]) -> dict[str, int]:
    """Give each train the first lane that holds nothing it clashes with (greedy colouring)."""
    lane_of: dict[str, int] = {}
    both_ways = [*pairs, *((b, a) for a, b in pairs)]
    for name, members in sets.items():
        if name not in lane_of:
            taken = {lane_of.get(b) for a, b in both_ways if a in members}
            lane_of |= dict.fromkeys(members, min(set(range(len(taken) + 1)) - taken))
    return lane_of


def _share_face(placement: Placement, long: str, lane_of: dict[str, int], lanes: Lanes) -> None:
    """Record in `lanes` the long gear's width, and each mate's width and height along it."""
    gears, count = placement.train.gears, max(lane_of.values()) + 1
    hub = max(placement.forms[name].body.hub_length for name in lane_of)
    given = [width for name in lane_of if (width := gears[name].width)]
    length = gears[long].width
    if given or length is None:
        width = max(given or [placement.forms[name].width for name in lane_of])
    else:
        width = (length - (count - 1) * hub) / (count + (count - 1) * GAP)
    pitch = width * (1 + GAP) + hub
    if width <= 0 or (length and length < (count - 1) * pitch + width / 2):
        return  # it was made too short to reach them all
    lanes.widths[long] = length or (count - 1) * pitch + width
    for name, lane in lane_of.items():
        lanes.widths[name] = gears[name].width or min(given or [width])
        if name in placement.train.mates[long]:
            lanes.heights[long, name] = (lane - (count - 1) / 2) * pitch
