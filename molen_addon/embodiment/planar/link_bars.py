"""The outline of a plate, as bars that join its pins and slots."""

from __future__ import annotations

from collections.abc import Sequence

from ...geometry.distance import nearest_on
from ...geometry.outlines import convex_hull
from ..proportions import Proportions
from .parts import Bar, Plate

RIM = 0.5  # the wall of a slot, in boss radii
Edge = tuple[complex, complex]


def bars_between(plate: Plate, proportions: Proportions) -> list[Bar]:
    """Return a plate's bars: a rim round its joints, spokes to its axles, walls round its slots."""
    body = plate.body
    radius, half = (plate.width / 2,) * 2 if plate.width else (proportions.radius, proportions.bar)
    bars = [
        Bar(body, *slot.beyond(-0.4 * slot.half), wide, wide)
        for slot in plate.slots
        for wide in [max(slot.half + RIM * proportions.radius, radius)]
    ]
    walls = [(bar.start, bar.end) for bar in bars]
    corners = convex_hull(post.at for post in plate.posts if post.joints)
    sides = list(zip(corners, corners[1:] + corners[:1], strict=True))
    edges = [] if len(corners) < 2 else sides[:1] if len(corners) == 2 else sides
    points = [post.at for post in plate.posts]
    if not plate.slots:
        roots = corners[:1] or points[:1]
        for post in plate.posts:
            known = [*edges, *((root, root) for root in roots)]
            if abs((near := _nearest(known, post.at)) - post.at) > 0.3 * radius:
                edges.append((near if post.joints else points[0], post.at))
    else:
        # Bars end on the slots' walls, so that none runs the length of a slot.
        edges = [edge for edge in edges if len(corners) > 2]
        loose = [point for point in points if not edges or point not in corners]
        edges += _bridges(walls[:1], [*walls[1:], *edges, *((p, p) for p in loose)])
    bars += [Bar(body, *edge, radius, half) for edge in edges if edge[0] != edge[1]]
    tips = {tip for edge in edges if edge[0] != edge[1] for tip in edge}
    bosses = ((post.at, plate.boss(post, radius)) for post in plate.posts)
    return bars + [Bar(body, at, at, r) for at, r in bosses if at not in tips or r > radius]


def _nearest(edges: Sequence[Edge], point: complex) -> complex:
    return min((nearest_on(*edge, point) for edge in edges), key=lambda near: abs(near - point))


def _bridges(joined: list[Edge], apart: list[Edge]) -> list[Edge]:
    """Return the shortest edges that connect each of `apart` to `joined`, nearest first."""
    bridges: list[Edge] = []
    while apart:
        ways = [
            (way, edge)
            for edge in apart
            for way in (
                *((_nearest(joined, end), end) for end in edge),
                *((end, nearest_on(*edge, end)) for other in joined for end in other),
            )
        ]
        way, edge = min(ways, key=lambda found: abs(found[0][1] - found[0][0]))
        apart.remove(edge)
        joined = [*joined, edge]
        bridges.append(way)
    return bridges
