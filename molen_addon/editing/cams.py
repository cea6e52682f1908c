"""Adding a cam with its follower, or a Geneva drive, each ready to run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..geometry.arrays import vector
from ..model.documents import Document
from .documents import add, position, tidy
from .linkage import drawn


def add_cam(
    document: Document, place: Mapping[str, Any], base: float, swings: bool, flat: bool
) -> str:
    """Add a cam with its follower, which stands toward +Y, and return the cam's name.

    `place` holds an `at` or a `joint` key. `base` is the base radius.
    """
    center = drawn(document, place["joint"]) if "joint" in place else vector([*place["at"], 0][:3])
    height = 1.0 if flat else 1.25

    def joint(stem: str, x: float, y: float, **keys: Any) -> str:
        at = position(center + base * vector([x, y, 0]))
        return add(document, "joints", stem, {"at": at, **keys})

    tip = joint("tip", 0, height, trace=False)
    if swings:
        link: dict[str, Any] = {"joints": [joint("pivot", -2.5, height, ground=True), tip]}
    else:
        link = {"joints": [joint("guide", 0, 3.25, trace=False), tip], "slides": {"along": [0, 1]}}
    add(document, "links", "follower", link)
    lift = 12 if swings else tidy(base / 2)
    # The return has no amount and no angle of its own, so the others can be edited freely.
    segments = [{"rise": lift, "over": 130}, {"dwell": 40}, {"return": "all"}, {"dwell": 60}]
    entry = {**place, "follower": tip, "base_radius": tidy(base), "segments": segments}
    return add(document, "cams", "cam", entry | ({"face": "flat"} if flat else {}))


def add_geneva(
    document: Document, place: Mapping[str, Any], slots: int, distance: float
) -> list[str]:
    """Add a Geneva drive, and return the names of its crank and its wheel."""
    crank = add(document, "genevas", "crank", {"kind": "crank", **place})
    wheel = {"slots": slots, "crank": crank, "distance": tidy(distance)}
    return [crank, add(document, "genevas", "wheel", wheel)]
