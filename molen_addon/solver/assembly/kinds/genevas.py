"""Geneva drives: couples the wheel to its crank, and shapes both.

The wheel steps while the crank's pin is in a slot, and is locked for the rest of the turn.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ....geometry.arrays import parallel
from ....geometry.genevas import GenevaDimensions, Lock, Star
from ....model.design import Design
from ....model.errors import InputError, MechanismError, listing
from ....model.names import DerivedName
from ....model.parts.genevas import GenevaCrank, GenevaWheel
from ...autodiff.expr import Value, atan2, corner, cos, nearest, sin
from ...multibody.couplings import Coupling, Facts, Fit, Kind, flat, roller, shaped, turn_of
from ...multibody.kinematic_tree import KinematicTree


def stepped(half: float, phase: float, turn: Value) -> Value:
    """Return the wheel's angle for the crank angle a = `phase` + `turn`: the motion law.

    Both are zero where the pin and a slot lie on the line of centres. `half` is half the wheel's
    step. While the pin is in a slot, the wheel's angle is -atan(k sin a / (1 - k cos a)), with k =
    sin(half).
    """
    angle = phase + turn
    steps = nearest(angle * (1 / math.tau))
    within, engaged, k = angle - math.tau * steps, math.pi / 2 - half, math.sin(half)
    swung = atan2(k * sin(angle), 1 - k * cos(angle))
    return -2 * half * steps - corner(
        within - engaged, half, corner(within + engaged, swung, -half)
    )


class Genevas(Kind):
    """The `Kind` for the `[genevas]` section."""

    section, heading = "genevas", "Geneva drives"

    def fit(self, tree: KinematicTree, name: str) -> Fit:
        entry = tree.body_graph.design.genevas[name]
        return _wheel(tree, name, entry) if isinstance(entry, GenevaWheel) else _crank(tree, name)

    def describe(self, name: str, facts: Facts, units: str) -> Iterator[str]:
        yield (
            f"{name!r} has {facts['slots']} slots, and stands {facts['distance']:.6g} {units} from"
            f" {facts['crank']!r}. It steps {facts['step']:.6g} deg, at up to"
            f" {facts['peak_ratio']:.4g} times the crank's speed, and rests for"
            f" {facts['dwell']:.6g} deg of the crank's turn."
        )
        radii = (f"{w} {facts[f'{w}_radius']:.6g}" for w in ("wheel", "crank", "pin", "lock"))
        yield f"Its radii are: {', '.join(radii)} {units}."


def _wheels_of(design: Design, crank: str) -> dict[str, GenevaWheel]:
    entries = design.genevas.items()
    return {n: e for n, e in entries if isinstance(e, GenevaWheel) and e.crank == crank}


def _line(tree: KinematicTree, crank: str, wheel: str) -> complex:
    """Return the vector from the crank to the wheel in the crank's plane. Raises if misaligned."""
    first, second = (tree.body_graph.wheels[name] for name in (crank, wheel))
    line = flat(first, second.center - first.center)
    lift = abs(float((second.center - first.center) @ first.axis))
    if not parallel(first.axis, second.axis):
        text = "their axes are not parallel; give them one `axis`"
    elif abs(line) <= 1e-9 * tree.body_graph.size:
        text = "they share an axle; move one of them, or leave out `on` and `coaxial`"
    elif lift > 1e-6 * abs(line):
        text = f"they are {lift:.6g} out of line along their axes; give only one an `offset`"
    else:
        return line
    raise MechanismError(f"genevas.{wheel}: {crank!r} cannot step it: {text}", (wheel, crank))


def _usual_width(sizes: GenevaDimensions) -> float:
    return 0.12 * min(sizes.mouth, 2 * sizes.crank)


def _drive(tree: KinematicTree, crank: str) -> tuple[GenevaDimensions, float, complex]:
    """Return what a crank shares with its wheels: sizes, a width, and its pin's direction."""
    design = tree.body_graph.design
    entry, wheels = design.genevas[crank], _wheels_of(design, crank)
    if not isinstance(entry, GenevaCrank):
        name = next(iter(wheels))
        text = f'{crank!r} is a wheel; name an entry that has `kind = "crank"`'
        raise InputError(f"genevas.{name}.crank: {text}", (name, crank))
    if not wheels:
        text = f'it steps nothing; add a wheel, as in `wheel = {{ slots = 4, crank = "{crank}" }}`'
        raise InputError(f"genevas.{crank}: {text}", (crank,))
    first = next(iter(wheels))
    line = _line(tree, crank, first)
    sizes = GenevaDimensions(wheels[first].slots, abs(line))
    for name, wheel in wheels.items():
        distance = abs(_line(tree, crank, name))
        if wheel.distance and not math.isclose(wheel.distance, distance, rel_tol=1e-4):
            text = f"it is placed {distance:.6g} from {crank!r}; leave this out, or move it"
            raise MechanismError(f"genevas.{name}.distance: {text}", (name, crank))
        if wheel.slots != sizes.slots or not math.isclose(distance, sizes.distance, rel_tol=1e-4):
            raise MechanismError(
                f"genevas.{name}: {listing([first, name])} share a crank, and so its sizes; give"
                f" both {sizes.slots} slots and a distance of {sizes.distance:.6g}",
                (name, first),
            )
    if (pin := entry.pin_radius or 0.7 * sizes.thickest_pin) > sizes.thickest_pin:
        text = (
            f"this leaves the wheel too little; {0.995 * sizes.thickest_pin:.3g} at most would fit"
        )
        raise InputError(f"genevas.{crank}.pin_radius: {text}", (crank,))
    widths = (each.width for each in (entry, *wheels.values()) if each.width)
    width = min(widths, default=_usual_width(sizes))
    return (
        replace(sizes, pin=pin),
        width,
        cmath.rect(1, cmath.phase(line) + math.radians(entry.phase)),
    )


def _crank(tree: KinematicTree, name: str) -> Fit:
    design, wheels = tree.body_graph.design, tree.body_graph.wheels
    sizes, width, toward = _drive(tree, name)
    form = Lock(width=design.genevas[name].width or width, sizes=sizes)
    crank = wheels[name]
    stepping = tuple(_wheels_of(design, name))
    pin = roller(
        crank, sizes.crank * toward, sizes.pin, crank.body, DerivedName(name, "pin"), stepping
    )
    reach, settled = sizes.crank + sizes.pin, {"pin_radius": sizes.pin}
    return Fit(shaped(crank, form, toward), reach, (), (pin,), None, settled)


def _wheel(tree: KinematicTree, name: str, entry: GenevaWheel) -> Fit:
    sizes, width, toward = _drive(tree, entry.crank)
    clearance = sizes.pin / 50 if entry.clearance is None else entry.clearance
    if clearance > sizes.pin / 4:
        text = f"this is too much for the pin; give {0.995 * sizes.pin / 4:.3g} at most"
        raise InputError(f"genevas.{name}.clearance: {text}", (name,))
    crank, wheel = tree.body_graph.wheels[entry.crank], tree.body_graph.wheels[name]
    phase = cmath.phase(toward / _line(tree, entry.crank, name))
    law = partial(stepped, sizes.half, phase)
    frame, _ = tree.common_view((entry.crank, name))
    if crank.body == wheel.body:
        raise MechanismError(f"genevas.{name}: it is fixed to its own crank; free one", (name,))
    lead, follow = turn_of(crank), replace(turn_of(wheel), axis=crank.axis)
    coupling = Coupling(
        (entry.crank, name), lead, follow, frame, law, (math.pi / 2 - sizes.half) / 3
    )
    # The first slot, as the wheel sees it: its axis may be opposed to the crank's.
    back = flat(wheel, crank.center - wheel.center)
    slot = cmath.rect(1, cmath.phase(back) + parallel(crank.axis, wheel.axis) * float(law(0.0)))
    form = Star(width=entry.width or width, sizes=sizes, clearance=clearance)
    facts = {
        "crank": entry.crank,
        "slots": sizes.slots,
        "center": (wheel.center + 0.0).tolist(),
        "distance": sizes.distance,
        "step": 360 / sizes.slots,
        "dwell": 180 + 360 / sizes.slots,
        "peak_ratio": sizes.crank / (sizes.distance - sizes.crank),
        "wheel_radius": form.radius,
        "crank_radius": sizes.crank,
        "pin_radius": sizes.pin,
        "lock_radius": sizes.lock,
    }
    settled = {"distance": sizes.distance, "clearance": clearance}
    return Fit(shaped(wheel, form, slot), 0.0, (coupling,), (), lambda: facts, settled)
