"""Turns the clicks of the Draw Linkage tool into joints and links.

Each click is linked to the one before it, unless the pen was lifted between them.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..model.documents import Document
from ..model.errors import InputError
from .documents import position
from .linkage import Shown, add_joint, add_links, is_ground


@dataclass(frozen=True)
class Click:
    """One click of the drawing tool. Clicks at the same place are on the same joint."""

    at: tuple[float, float, float]  # as seen, in the file's units
    joint: str = ""  # the existing joint that it is on
    ground: bool = False
    starts: bool = False  # the pen was lifted before it


def grid_step(pixel: float) -> float:
    """Return the least of 1, 2, 5, 10 ... that spans three pixels, for snapping clicks."""
    power = 10.0 ** math.floor(math.log10(3 * pixel))
    return next(each * power for each in (1, 2, 5, 10) if each * power >= 3 * pixel)


def add_strokes(document: Document, clicks: Sequence[Click], shown: Shown) -> list[str]:
    """Add the joints and links, and return their names. What is joined already gets no link."""
    names, added = [], []
    made: dict[tuple[float, ...], str] = {}
    for click in clicks:
        if click.joint and click.joint not in document.get("joints", ()):
            raise InputError(f"there is no joint {click.joint!r}")
        place = tuple(position(click.at))
        if not click.joint and place not in made:
            made[place] = add_joint(document, place)
            added.append(made[place])
        names.append(click.joint or made[place])
        if click.ground and not click.joint:
            document["joints"][names[-1]]["ground"] = True
    joined = [set(link.get("joints", ())) for link in document.get("links", {}).values()]
    joined.append({name for name in document.get("joints", ()) if is_ground(document, name)})
    bodies = []
    for (a, b), click in zip(itertools.pairwise(names), clicks[1:], strict=True):
        if not click.starts and a != b and not any({a, b} <= each for each in joined):
            joined.append({a, b})
            bodies.append((b, a) if is_ground(document, b) else (a, b))  # an angle from its pivot
    return added + (add_links(document, bodies, shown) if bodies else [])
