"""Brackets: a pivot that cannot reach the base is held from a pillar outside all that moves."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...geometry.distance import point_to_segment
from ...geometry.outlines import disc
from ...model.keys import GROUND
from ...model.names import DerivedName
from ..proportions import up_of
from .interference import bar_paths
from .link_bars import bars_between
from .parts import Bar, Layout, Plate, Post
from .plane import Plane

DIRECTIONS = 12
MOST_POSES = 20_000  # of bars to look at; the stacking itself checks every one


def add_brackets(plane: Plane, layout: Layout, choices: Mapping[str, int]) -> None:
    """Give each named post a bracket, in its best direction for choice 0, the next for 1, etc."""
    proportions, on = layout.proportions, layout.plates_on()
    for post in [post for post in layout.posts if post.name in choices]:
        places = _pillar_places(plane, layout, post)
        at = places[choices[post.name] % len(places)]
        name = DerivedName(post.name, "pillar")
        pillar = Post(
            name,
            at,
            GROUND,
            [GROUND],
            proportions.pin,
            0.85 * proportions.radius,
            [],
            True,
            "frame",
        )
        post.grounded = False
        height = max((plate.height for plate in on[post]), default=0.0)
        plate = Plate(
            DerivedName(post.name, "bracket"), GROUND, [post, pillar], proportions.thickness, height
        )
        plate.bars = bars_between(plate, proportions)
        layout.posts.append(pillar)
        layout.plates.append(plate)


def _pillar_places(plane: Plane, layout: Layout, post: Post) -> list[complex]:
    """Return the nearest free place in each direction, best first: near, low, crossing few pins."""
    radius = layout.proportions.radius
    starts, ends, radii = bar_paths(plane, [bar for plate in layout.plates for bar in plate.bars])
    stride = 1 + starts.size // MOST_POSES
    starts, ends = starts[:, ::stride], ends[:, ::stride]
    directions = disc(0, 1.0, DIRECTIONS)
    reach = np.full(DIRECTIONS, 2.5 * radius)
    waiting = np.arange(DIRECTIONS)
    while len(waiting):
        places = (post.at + directions * reach)[waiting, None, None]
        gaps = point_to_segment(places, starts, ends).min(axis=2) - radii
        short = 1.5 * radius - gaps.min(axis=1)
        waiting = waiting[short > 0]
        reach[waiting] += np.maximum(short[short > 0], 0.5 * radius)
    places = post.at + directions * reach
    others = [Bar(c.body, c.at, c.at, c.reach) for c in layout.posts if c is not post]
    crossed = np.zeros(DIRECTIONS)
    if others:
        pins, _, radii = bar_paths(plane, others)
        here = np.array(post.at)
        gaps = point_to_segment(pins[:, ::stride], here, places[:, None, None]).min(axis=2)
        crossed = (gaps < radii + 1.1 * radius).sum(axis=1)
    up = plane.flat(up_of(plane.assembly.design))
    rising = (directions * (up if abs(up) > 0.5 else 1j).conjugate()).real
    cost = reach / reach.min() + 0.5 * crossed + 0.3 * rising
    return [complex(place) for place in places[np.argsort(cost.round(6), kind="stable")]]
