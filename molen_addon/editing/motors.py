"""Keeping a mechanism moving while it is built, by giving it a driver or taking one back.

Only the plain driver that is given here is ever changed: one that the user has touched stays.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ..geometry.arrays import norm
from ..model.documents import Document
from ..model.errors import MechanismError, MolenError
from ..model.validation import read_design
from ..solver.autodiff.backends import choose_backend
from ..solver.pipeline import Solver
from .documents import those_in, tidy
from .linkage import drawn, is_ground, is_held
from .wheels import kind_of, mates_of

RPM = 15
MOTOR = {"rpm": RPM}
_PERIOD = 4  # seconds, for what can only rock
_SHARE = 0.9  # of its range, that a rocking part uses
_MOST_TRIED = 6
_TOOK = "Took the driver off {!r}, which now follows"


def fit_motors(document: Document, touched: Sequence[str], add: bool = True) -> list[str]:
    """Add, change or remove plain drivers after the parts `touched` were added or joined.

    It aims at one driver for each degree of freedom, and adds one only with `add`. Return what was
    done, as sentences for the user.
    """
    said: list[str] = []
    if not document.get("targets"):
        with suppress(MolenError):  # the status will say what is wrong
            said.extend(_fit(document, touched, add))
    if not document.get("drivers"):
        document.pop("drivers", None)
    return said


def free_links(document: Document) -> list[str]:
    """Remove each link's plain driver, so that a target can lead it. Return that in sentences."""
    drivers = document.get("drivers", {})
    names = [name for name in those_in(document, drivers, "links") if drivers[name] == MOTOR]
    for name in names:
        del drivers[name]
    if not drivers:
        document.pop("drivers", None)
    return [_TOOK.format(name) for name in names]


def _without_loose_joints(document: Document) -> Document:
    """Return the document without the joints that are still waiting for a link."""
    joints = document.get("joints", {})
    return document | {"joints": {k: v for k, v in joints.items() if is_held(document, k)}}


def _fit(document: Document, touched: Sequence[str], add: bool) -> Iterator[str]:
    drivers, backend = document.setdefault("drivers", {}), choose_backend()
    model = Solver(read_design(_without_loose_joints(document)), backend).model
    freedom = model.freedom
    if not freedom.mobility:
        return
    # The user's own drivers come first, then the earliest.
    ranked = sorted(drivers, key=lambda name: drivers[name] == MOTOR)
    kept = freedom.independent({name: model.moves[name] for name in ranked})
    for name in ranked:
        if name not in kept and drivers[name] == MOTOR:
            del drivers[name]
            yield _TOOK.format(name)

    def candidates(others: Sequence[str]) -> list[str]:
        moves = [model.moves[name] for name in others]
        names = (name for name in _drivable(document, touched) if name in model.quantities)
        return [
            name
            for name in names
            if freedom.freedoms_fixed_by([*moves, model.quantities[name].move]) > len(moves)
        ][:_MOST_TRIED]

    if add and freedom.mobility == len(drivers) + 1 and (names := candidates(list(drivers))):
        yield _drive(document, names)
    elif freedom.mobility == len(drivers):
        plain = [name for name in drivers if drivers[name] == MOTOR]
        if plain and _stop(document) is not None:
            del drivers[plain[-1]]
            yield _drive(document, list(dict.fromkeys([plain[-1], *candidates(list(drivers))])))


def _drivable(document: Document, names: Sequence[str]) -> list[str]:
    """List the parts to try driving: wheels, then links on the ground, the shortest first.

    A short link is the likeliest to be a crank.
    """
    reach: dict[str, float] = {}
    for name, link in document.get("links", {}).items():
        joints = link["joints"]
        if any(is_ground(document, joint) for joint in joints):
            span = drawn(document, joints[0]) - drawn(document, joints[-1])
            reach[name] = link.get("length", norm(span))
    gears = those_in(document, names, "gears")
    gears = [*(mate for name in gears for mate in mates_of(document, name)), *gears]
    wheels = [name for name in gears if kind_of(document, name) != "rack"]
    wheels += those_in(document, names, "pulleys", "cams", "genevas")
    return [*wheels, *sorted(reach, key=reach.__getitem__)]


def _stop(document: Document, duration: float | None = None) -> MechanismError | None:
    """Return the jam or the limit that ends the mechanism's run, if any."""
    try:
        return (
            Solver(read_design(_without_loose_joints(document)), choose_backend())
            .solve(duration)
            .stop
        )
    except MechanismError as error:
        return error


def _drive(document: Document, names: Sequence[str]) -> str:
    """Drive the first of these parts that can turn fully; or else rock the first in its range."""

    def driving(name: str, driver: dict[str, Any]) -> Document:
        return document | {"drivers": document["drivers"] | {name: driver}}

    for name in names:
        if _stop(driving(name, MOTOR)) is None:
            document["drivers"][name] = dict(MOTOR)
            return f"{name!r} turns at {RPM} rpm"
    name = names[0]
    stops = [_stop(driving(name, {"rpm": rpm}), duration=60 / RPM) for rpm in (RPM, -RPM)]
    ahead, back = (_SHARE * 6 * RPM * (stop.time or 0) if stop else 360 for stop in stops)
    if not any(stop and stop.time for stop in stops) or ahead + back < 2:
        document["drivers"][name] = dict(MOTOR)
        return f"{name!r} has a driver, but no room to turn"
    amplitude = min(ahead, back)
    sine: dict[str, Any] = {"motion": "sine", "amplitude": int(amplitude), "period": _PERIOD}
    if amplitude < max(1, (ahead + back) / 4):  # it starts near one end
        amplitude, shift = int((ahead + back) / 2), (ahead - back) / 2
        phase = round(math.degrees(math.asin(min(max(-shift / amplitude, -1), 1))))
        model = Solver(read_design(_without_loose_joints(document)), choose_backend()).model
        center = model.quantities[name].zero - amplitude * math.sin(math.radians(phase))
        sine |= {"amplitude": amplitude, "phase": phase, "center": tidy(center, 9)}
    document["drivers"][name] = sine
    return f"{name!r} cannot go all the way round, so it rocks"
