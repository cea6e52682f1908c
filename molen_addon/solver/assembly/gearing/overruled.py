"""Compares the finished layout with the keys that place each wheel.

A wheel's place may be settled by its mates before its own keys are read. Each key that was then
passed over gets a warning, and a `coaxial` that is not true is refused.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ....geometry.arrays import Array, norm, parallel
from ....model.unused import no_effect
from ...multibody.placed_wheels import Pivot
from .placement import Placement, across

_ROUNDING = 0.01  # of a wheel's width: how far a typed position may be off


def overruled_keys(placement: Placement) -> Iterator[str]:
    """Yield a warning for each key that the layout did not follow."""
    for name in placement.train.wheels:
        for key, reason in _overruled(placement, name):
            yield no_effect(f"{placement.train.path(name)}.{key}", reason)


def _overruled(placement: Placement, name: str) -> Iterator[tuple[str, str]]:
    train, wheel, gear = (
        placement.train,
        placement.train.wheels[name],
        placement.train.gears.get(name),
    )
    if (
        wheel.toward is not None
        and name not in placement.toward_used
        and name in train.design.engaged
    ):
        yield "toward", "it has its place already, so it is not set off from a mate"

    def is_off(start: Array, offset: float) -> bool:
        along = float((placement.centers[name] - start) @ placement.axes[name])
        return abs(along - offset) > _ROUNDING * placement.forms[name].width

    point, offset = placement.given[name].point, wheel.offset or 0.0
    if placement.is_relative(name):
        if is_off(placement.centers[train.parent[name]], offset):
            yield "offset", "its mates, or its position, decide where it lies along its axle"
        elif wheel.at and wheel.at[2] and point is not None and is_off(point, 0.0):
            yield "at", f"`offset` counts from {train.parent[name]!r}, whose shaft it shares"
    elif placement.is_exact(name) and point is not None and is_off(point, offset):
        key = "at" if wheel.offset is None else "offset"
        yield key, "its mates decide where it lies along its axle"
    if gear is None:
        return
    size = placement.fitting.sizes[name]
    if gear.faces and placement.faces(name) != gear.faces:
        yield "faces", "its position and its mate's decide which way it faces"
    elif gear.faces and gear.hub and size.herringbone:
        yield "faces", "herringbone gears all face one way, so that their arrows agree"
    if gear.herringbone and not size.helix:
        yield "herringbone", "its teeth are straight, since the `helix` is 0"


def check_coaxial(placement: Placement, pivots: Mapping[str, Pivot]) -> None:
    """Refuse a wheel that is `coaxial` with a link, but stands on none of that link's pins."""
    design = placement.train.design
    for name, wheel in placement.train.wheels.items():
        if (link := design.links.get(wheel.coaxial or "")) is None:
            continue
        axis, slack = placement.axes[name], _ROUNDING * placement.forms[name].width
        if placement.train.kind(name) == "rack" or not any(
            norm(across(pivots[joint].at - placement.centers[name], axis)) <= slack
            and (not design.joints[joint].has_axis or parallel(pivots[joint].axis, axis))
            for joint in link.joints
        ):
            text = f"its axle is on no pin of {wheel.coaxial!r}; leave this out, or, if that link"
            raise placement.train.error(
                name, "coaxial", f"{text} holds the axle, make it the `carrier`"
            )
