"""Turns each laid-out wheel into its placed instances: itself, or its evenly spaced copies."""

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
    """The meshes that one declared mesh stands for."""
    firsts, seconds = train.instances(a), train.instances(b)
    for index in range(max(len(firsts), len(seconds))):
        yield firsts[index % len(firsts)], seconds[index % len(seconds)]


def place_instances(site: Placement) -> dict[str, Wheel]:
    """Every wheel in the file's order, its teeth not yet phased."""
    train = site.train

    def copied(name: str) -> list[str]:
        return [each for each in train.shaft[name] + train.mates[name] if train.mounts[each].copies]

    sets = groups((name for name in train.names if train.mounts[name].copies), copied)
    herringbones = groups(train.gears, train.mates.__getitem__)
    wheels = {}
    for name in train.wheels:
        form, mount, axis = site.forms[name], train.mounts[name], site.axes[name]
        up = axis * (site.faces(name) or 1)
        if name in train.gears and site.fitting.sizes[name].herringbone:
            up = site.axes[herringbones[name][0]]  # the arrows of all mates must agree
        frame, limits = basis(up, site.normals.get(name)), None
        if isinstance(form, Rack):
            axis, limits = _travel(site, name, form)
        turns = _turns(site, name, sets[name]) if mount.copies else [(np.eye(3), np.zeros(3))]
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
                turn @ site.centers[name] + shift,
                turn @ axis,
                isinstance(form, Rack),
                limits,
                entry=name,
                form=form,
                rotation=turn @ frame,
            )
    return wheels


def _travel(site: Placement, name: str, form: Rack) -> tuple[Array, tuple[float, float]]:
    """The direction in which its first pinion pushes a rack, and how far all pinions let it."""
    pinions = site.train.mates[name]
    along = cross(site.normals[name], site.axes[pinions[0] if pinions else name])
    places = [float((site.centers[each] - site.centers[name]) @ along) for each in pinions] or [0.0]
    return along, (max(places) - form.length / 2, min(places) + form.length / 2)


def room_for(radius: float, place: Array, own_axis: Array, axis: Array) -> int:
    """How many wheels like one at `place` have room round an axis through the origin."""
    orbit = norm(across(place, axis))
    if not parallel(axis, own_axis):
        return int(math.pi / math.atan2(radius, orbit))
    return int(math.pi / math.asin(radius / orbit)) if radius < orbit else 1


def _turns(site: Placement, name: str, members: list[str]) -> list[tuple[Array, Array]]:
    """The rotations about the central gears' axle, each as a matrix and a shift."""
    train, count = site.train, site.train.mounts[name].copies
    suns = [mate for each in members for mate in train.mates[each] if mate not in members]
    if not suns or "rack" in map(train.kind, (name, *suns)):
        raise train.error(name, "copies", "copies stand round a gear that they mesh with; name one")
    axis, center = site.axes[suns[0]], site.centers[suns[0]]
    for other in suns:
        slack = SLACK * site.fitting.sizes[other].module
        if not parallel(axis, site.axes[other]) or site.apart(suns[0], other) > slack:
            raise MechanismError(
                f"gears.{name}.copies: they cannot all mesh, since {suns[0]!r} and {other!r} have"
                f' different axles; give {other!r} `coaxial = "{suns[0]}"`',
                (name, suns[0], other),
            )
    most = room_for(site.forms[name].radius, site.centers[name] - center, site.axes[name], axis)
    if count > most:
        text = f"{count} of them would run into one another; {most} at most have room"
        raise MechanismError(f"gears.{name}.copies: {text}", (name,))
    turns = [
        basis(axis, heading(axis, 360 * index / count)) @ basis(axis).T for index in range(count)
    ]
    turns[0] = np.eye(3)
    return [(turn, vector(center - turn @ center)) for turn in turns]
