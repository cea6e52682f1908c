"""Seats a follower on its base circle, and checks the cam's profile for undercut.

If the profile cannot be cut, the error names a base or roller radius that would work.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from ....geometry.cams.disc import CamCurve
from ....geometry.cams.followers import Follower
from ....geometry.cams.laws import Stretch
from ....model.errors import MechanismError, ordinal
from ....model.parts.cams import Cam

_STEEPEST = math.radians(89.9)


def seated(name: str, cam: Cam, low: Follower) -> tuple[Follower, float]:
    """Return the follower on the base circle, with its roller, and how far it rose to get there.

    `low` is the follower as drawn, moved to its lowest lift.
    """
    base = cam.base_radius
    if low.roller:
        low = replace(low, roller=cam.roller_radius or (base / 4 if base else abs(low.at) / 5))
    if base is None:
        if low.base_radius > 1e-6 * abs(low.at) and low.gain > 0:
            return low, 0.0
        raise MechanismError(
            f"cams.{name}: at its lowest, {cam.follower!r} leaves no room for the cam; draw it"
            " farther from the axle, or give a `base_radius`",
            (name, cam.follower),
        )
    if (level := low.level_for(base)) is None:
        least, most = low.base_range()
        limit = f"above {least:.6g}" + (f" and below {most:.6g}" if most < math.inf else "")
        text = f"{cam.follower!r} cannot reach this circle; it reaches those {limit}"
        raise MechanismError(f"cams.{name}.base_radius: {text}", (name, cam.follower))
    return low.moved(level), level


@lru_cache(maxsize=64)
def _examined(curve: CamCurve) -> tuple[CamCurve, tuple[int, str] | None]:
    """Return the curve, and its first fault as (segment, text) or None.

    The curve is returned so that a cache hit also brings the samples that it has computed.
    """
    follower = curve.follower
    top = max(curve.stretches, key=lambda each: each.level)
    if not follower.moved(top.level).gain > 0 or (follower.sense and top.level >= math.pi):
        index = curve.stretches.index(top) - 1
        return curve, (index, "the follower would swing past its farthest from the axle")
    margin, index, _ = curve.least(lambda touch: touch.margin)
    if margin <= 0 and follower.roller:
        nose = follower.roller / (1 - margin)
        bend = f"the roller's path bends with a radius of {nose:.4g}, which is less than its own"
        return curve, (index, f"it is undercut: {bend} {follower.roller:.4g}")
    if margin <= 0:
        return curve, (index, "it is undercut: it would have to be hollow under the flat face")
    if (gouged := curve.gouged()) is not None:
        return curve, (gouged, "it is undercut: the roller would cut through the foot of the lobe")
    pressure, index, _ = curve.least(lambda touch: -touch.pressure)
    if -pressure > _STEEPEST:
        return curve, (index, "it would push square to the way that the follower can go")
    return curve, None


def checked_curve(name: str, cam: Cam, low: Follower, stretches: tuple[Stretch, ...]) -> CamCurve:
    """Return the cam's profile, or raise an error that says what would make it cuttable."""
    curve, fault = _examined(CamCurve(low, stretches))
    if fault is None:
        return curve

    def works(key: str, value: float) -> bool:
        change: dict[str, Any] = {key: value}
        try:
            follower, _ = seated(name, replace(cam, **change), low)
        except MechanismError:
            return False
        return _examined.__wrapped__(CamCurve(follower, stretches))[1] is None

    tries = [("base_radius", low.base_radius, 1.1), ("base_radius", low.base_radius, 0.9)]
    tries += [("roller_radius", low.roller, 0.9)] * bool(low.roller)
    found: dict[str, float] = {}
    for key, start, factor in tries:
        if key not in found and (size := _nearest(partial(works, key), start, factor)):
            found[key] = size
    index = fault[0] % len(stretches)
    segment = cam.segments[index]
    what = "dwell" if segment.dwell else "rise" if segment.rise else "return"
    mends = " or ".join(f"`{key} = {size:g}`" for key, size in found.items())
    gentler = "a smaller lift over more degrees"
    raise MechanismError(
        f"cams.{name}.segments.{index}: in the {ordinal(index)} segment, the {what} from"
        f" {math.degrees(stretches[index].start):.6g} degrees, {fault[1]}; "
        + (f"{mends} would work, and {gentler} helps" if found else f"give {gentler}"),
        (name, cam.follower),
    )


def _nearest(works: Callable[[float], bool], start: float, factor: float) -> float | None:
    """Return the three-digit size nearest to `start` that works, or None.

    It searches by powers of `factor`, and then bisects.
    """
    for step in range(1, 50):
        if works(good := float(f"{start * factor**step:.3g}")):
            bad = start * factor ** (step - 1)
            for _ in range(8):
                middle = float(f"{(good + bad) / 2:.3g}")
                good, bad = (middle, bad) if works(middle) else (good, middle)
            return good
    return None
