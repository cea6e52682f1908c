"""Turns each laid-out wheel into `Wheel` instances: itself, or its evenly spaced `copies`."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ....geometry.arrays import Array, basis, cross, norm, parallel, vector
from ....geometry.gears.rack import Rack
from ....model.errors import MechanismError
from ...multibody.placed_wheels import Wheel
from .parallel import SLACK
from .placement import Placement, across, heading
from .train import GearGraph, Pair, groups


def instance_pairs(train: GearGraph, a: str, b: str) -> Iterator[Pair]:
    """Yield the meshes between instances that one declared mesh stands for."""
    firsts, seconds = train.instances(a), train.instances(b)
    for index in range(max(len(firsts), len(seconds))):
        yield firsts[index % len(firsts)], seconds[index % len(seconds)]


def place_instances(placement: Placement) -> dict[str, Wheel]:
    """Return every wheel and copy, in the file's order, with its teeth not yet phased."""
    train = placement.train

    def copied(name: str) -> list[str]:
        return [each for each in train.shaft[name] + train.mates[name] if train.mounts[each].copies]

    sets = groups((name for name in train.names if train.mounts[name].copies), copied)
    herringbones = groups(train.gears, train.mates.__getitem__)
    wheels = {}
    for name in train.wheels:
        form, mount, axis = placement.forms[name], train.mounts[name], placement.axes[name]
        up = axis * (placement.faces(name) or 1)
        if name in train.gears and placement.fitting.sizes[name].herringbone:
            up = placement.axes[herringbones[name][0]]  # the arrows of all mates must agree
        frame, limits = basis(up, placement.normals.get(name)), None
        if isinstance(form, Rack):
            axis, limits = _travel(placement, name, form)
        turns = _turns(placement, name, sets[name]) if mount.copies else [(np.eye(3), np.zeros(3))]
        for index, (instance, (turn, shift)) in enumerate(
            zip(train.instances(name), turns, strict=True)
        ):
            body, carrier = (
                train.instances(part)[index] if part in sets else part
                for part in (mount.body, mount.carrier)
            )
            wheels[instance] = Wheel(
                instance,
                body,
                carrier,
                turn @ placement.centers[name] + shift,
                turn @ axis,
                isinstance(form, Rack),
                limits,
                entry=name,
                form=form,
                rotation=turn @ frame,
            )
    return wheels


def _travel(placement: Placement, name: str, form: Rack) -> tuple[Array, tuple[float, float]]:
    """Return a rack's direction of travel, and the limits within which all pinions stay on it.

    The direction is that in which a positive turn of its first pinion pushes it.
    """
    pinions = placement.train.mates[name]
    along = cross(placement.normals[name], placement.axes[pinions[0] if pinions else name])
    places = [
        float((placement.centers[each] - placement.centers[name]) @ along) for each in pinions
    ] or [0.0]
    return along, (max(places) - form.length / 2, min(places) + form.length / 2)


def room_for(radius: float, place: Array, own_axis: Array, axis: Array) -> int:
    """Return how many wheels like the one at `place` fit round an axis through the origin."""
    orbit = norm(across(place, axis))
    if not parallel(axis, own_axis):
        return int(math.pi / math.atan2(radius, orbit))
    return int(math.pi / math.asin(radius / orbit)) if radius < orbit else 1


def _turns(placement: Placement, name: str, members: list[str]) -> list[tuple[Array, Array]]:
    """Return each copy's rotation about the central gears' axle, as a matrix and a translation."""
    train, count = placement.train, placement.train.mounts[name].copies
    suns = [mate for each in members for mate in train.mates[each] if mate not in members]
    if not suns or "rack" in map(train.kind, (name, *suns)):
        raise train.error(name, "copies", "copies stand round a gear that they mesh with; name one")
    axis, center = placement.axes[suns[0]], placement.centers[suns[0]]
    for other in suns:
        slack = SLACK * placement.fitting.sizes[other].module
        if not parallel(axis, placement.axes[other]) or placement.apart(suns[0], other) > slack:
            raise MechanismError(
                f"gears.{name}.copies: they cannot all mesh, since {suns[0]!r} and {other!r} have"
                f' different axles; give {other!r} `coaxial = "{suns[0]}"`',
                (name, suns[0], other),
            )
    most = room_for(
        placement.forms[name].radius, placement.centers[name] - center, placement.axes[name], axis
    )
    if count > most:
        text = f"{count} of them would run into one another; {most} at most have room"
        raise MechanismError(f"gears.{name}.copies: {text}", (name,))
    turns = [
        basis(axis, heading(axis, 360 * index / count)) @ basis(axis).T for index in range(count)
    ]
    turns[0] = np.eye(3)
    return [(turn, vector(center - turn @ center)) for turn in turns]
