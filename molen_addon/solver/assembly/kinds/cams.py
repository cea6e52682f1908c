"""Disc cams: couples a follower to its cam, lift = law(turn), and shapes the disc to match."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ....geometry.arrays import PARALLEL, Array, parallel
from ....geometry.cams.disc import CamCurve, CamDisc
from ....geometry.cams.followers import Follower, Touch
from ....geometry.cams.laws import level_at
from ....geometry.outlines import rounded_strip
from ....model.design import Design
from ....model.errors import InputError, MechanismError
from ....model.names import DerivedName
from ....model.parts.linkage import THICKEST_PIN
from ...autodiff.calculus import partials
from ...autodiff.expr import Value, cos, divide, mask_of, sin, sqrt
from ...multibody.body_graph import slider
from ...multibody.couplings import (
    Attachment,
    Coupling,
    Facts,
    Fit,
    Kind,
    Move,
    Shift,
    flat,
    placed,
    roller,
    shaped,
    turn_of,
)
from ...multibody.kinematic_tree import KinematicTree
from ...multibody.placed_wheels import Wheel
from ...multibody.quantities import measure
from ..gearing.train import GearGraph
from .segments import stretches_of, traced_level
from .undercut import checked_curve, seated

_STEEP = 30  # degrees: a usual limit on the pressure angle of a follower that slides


class Cams(Kind):
    """The `Kind` for the `[cams]` section."""

    section, heading = "cams", "Cams"

    def held(self, design: Design) -> list[str]:
        mounts = GearGraph(design).mounts
        return [_follower_of(design, name, mounts[name].carrier) for name in design.cams]

    def fit(self, tree: KinematicTree, name: str) -> Fit | Shift:
        design, wheel = tree.body_graph.design, tree.body_graph.wheels[name]
        cam, part = design.cams[name], _follower_of(design, name, wheel.carrier)
        move, frame = _freedom(tree, name, part)
        drawn, way = _drawn(tree, name, move)
        stretches = stretches_of(name, cam, math.radians(1) if drawn.sense else 1.0)
        phase, sense = math.radians(cam.phase % 360), -1 if cam.clockwise else 1
        low = (drawn.mirrored() if cam.clockwise else drawn).moved(-level_at(stretches, phase))
        follower, shift = seated(name, cam, low)
        if abs(shift) > 1e-12 * (1 if drawn.sense else abs(follower.at)) + _noise(tree, drawn):
            return Shift({part: way * shift * _share(tree, part, move.views(tree)[frame])})
        curve = checked_curve(name, cam, follower, stretches)
        form = CamDisc(
            width=cam.width or 0.2 * follower.base_radius, curve=curve, clockwise=cam.clockwise
        )

        def law(turn: Value) -> Value:
            return way * traced_level(stretches, phase + sense * turn)

        stride = min((each.width / 3 for each in stretches if each.lift), default=math.pi)
        leverage = partial(_leverage, drawn, way)
        coupling = Coupling((name, part), turn_of(wheel), move, frame, law, stride, leverage)
        if follower.roller:
            body = design.holders[cam.follower][0] if part in design.joints else part
            face = roller(wheel, drawn.at, follower.roller, body, cam.follower, (name,))
            face = replace(face, bore=design.joints[cam.follower].pin or 0.0)
            if face.bore > 2 * THICKEST_PIN * follower.roller:
                text = (
                    f"it leaves the roller of {name!r}, {2 * follower.roller:.4g} across, no wall"
                )
                mend = "give a thinner one, or the cam a greater `roller_radius`"
                raise InputError(f"joints.{cam.follower}.pin: {text}; {mend}", (cam.follower, name))
        else:
            face = _shoe(wheel, form, drawn, part)
        turned = shaped(wheel, form, cmath.rect(1, sense * phase))
        settled = {"base_radius": follower.base_radius, "roller_radius": follower.roller}
        return Fit(turned, 0.0, (coupling,), (face,), partial(_facts, wheel, form, part), settled)

    def describe(self, name: str, facts: Facts, units: str) -> Iterator[str]:
        slides, pressure, bend = (
            facts["motion"] == "sliding",
            facts["pressure_angle"],
            facts["curvature_radius"],
        )
        yield (
            f"{name!r} {'slides' if slides else 'swings'} {facts['follower']!r} through"
            f" {facts['stroke']:.6g} {units if slides else 'deg'}. Its radius runs from"
            f" {facts['base_radius']:.6g} to {facts['greatest_radius']:.6g} {units}; "
            + (
                f"the roller's is {facts['roller_radius']:.6g}."
                if facts["roller_radius"]
                else f"it touches {facts['face_length']:.4g} {units} of the flat face."
            )
        )
        steep = f"; above about {_STEEP}, a guide tends to bind" * (slides and pressure > _STEEP)
        where = f", {facts['pressure_angle_at']:.1f} deg into its segments" * (pressure > 1e-6)
        yield f"The worst pressure angle is {pressure:.1f} deg{where}{steep}."
        hollow = facts["hollow_radius"]
        yield (
            f"The least radius of curvature is {bend:.4g} {units},"
            f" {facts['curvature_radius_at']:.1f} deg into its segments."
            + (f" Its hollows take a cutter of radius {hollow:.4g} at most." if hollow else "")
        )


def _refusal(name: str, text: str, *parts: str) -> MechanismError:
    return MechanismError(f"cams.{name}.follower: {text}", (name, *parts))


def _follower_of(design: Design, name: str, carrier: str) -> str:
    """Return the part that the cam moves: a link that holds the follower's joint, or that joint
    itself if it runs in a slot. A part that is guided by the cam's `carrier` is preferred.
    """
    joint = design.cams[name].follower
    if design.joints[joint].ground:
        raise _refusal(
            name, f"{joint!r} is on the ground; name the joint that the cam lifts", joint
        )

    def rank(part: str) -> tuple[bool, bool]:
        slide = (design.joints.get(part) or design.links[part]).slides
        pins = () if slide else design.links[part].joints
        guides = [slide.on] if slide else [b for pin in pins for b in design.holders[pin]]
        return carrier not in guides, slide is None

    return min([joint] * bool(design.joints[joint].slides) + [*design.holders[joint]], key=rank)


def _freedom(tree: KinematicTree, name: str, part: str) -> tuple[Move, str]:
    """Return how the follower moves, and the body that holds both it and the cam's axle."""
    design, wheel = tree.body_graph.design, tree.body_graph.wheels[name]
    body = slider(part) if part in design.joints else part
    if part in design.joints and design.cams[name].face == "flat":
        text = f"a pin in a slot has no flat face; put {part!r} on a link that `slides`"
        raise _refusal(name, text, part)
    frames = [frame for frame in turn_of(wheel).views(tree) if frame != body != wheel.body]
    for frame in frames:
        for pair in (pair for pair in tree.body_graph.bodies[body] if frame in pair.points):
            if pair.only_slides and abs(pair.axis @ wheel.axis) < PARALLEL:
                return Move(body, pair.axis, None), frame
            if pair.only_turns and parallel(pair.axis, wheel.axis):
                return Move(body, wheel.axis, pair.points[body]), frame
    holder = "the ground" if wheel.carrier == "ground" else repr(wheel.carrier)
    raise _refusal(
        name,
        f"{part!r} must slide or swing in the cam's plane, on {holder}, which holds the cam's"
        " axle; give it `slides`, or a pivot there",
        part,
    )


def _drawn(tree: KinematicTree, name: str, move: Move) -> tuple[Follower, int]:
    """Return the follower as it is drawn, and the sign of the displacement that lifts it."""
    cam, wheel = tree.body_graph.design.cams[name], tree.body_graph.wheels[name]
    at = flat(wheel, next(iter(tree.body_graph.pins[cam.follower].points.values())) - wheel.center)
    if move.center is None:
        follower = Follower(at, along=flat(wheel, move.axis), roller=1.0)
        heading = follower.along
    else:
        follower = Follower(at, pivot=flat(wheel, move.center - wheel.center), sense=1, roller=1.0)
        heading = 1j * (at - follower.pivot)
    if cam.face == "flat" and heading:
        normal = heading / abs(heading) * cmath.rect(1, math.radians(cam.face_angle or 0))
        follower = replace(
            follower, roller=0.0, normal=normal * math.copysign(1, (at / normal).real)
        )
    if abs(follower.gain) <= PARALLEL * (abs(at) + abs(heading) if follower.sense else 1):
        text = f"as drawn, {cam.follower!r} cannot move away from the axle of {name!r}"
        raise _refusal(name, f"{text}; draw it where it touches the cam", cam.follower)
    way = 1 if follower.gain > 0 else -1
    return replace(follower, along=way * follower.along, sense=way * follower.sense), way


def _leverage(drawn: Follower, way: int, move: Value, slope: Value) -> Value:
    """Return the follower's speed along the contact normal, per unit speed of its displacement.

    `move` is that displacement, `slope` its derivative by the cam's turn, and `way` the sign that
    lifts the follower.
    """

    def turned(point: complex) -> tuple[Value, Value]:
        c, s = (cos(move), sin(move)) if drawn.sense else (1.0, 0.0)
        return point.real * c - point.imag * s, point.real * s + point.imag * c

    if not drawn.roller and not drawn.sense:
        return way * (drawn.along / drawn.normal).real
    if not drawn.roller:
        # The normal's moment arms about the axle and about the pivot are as `slope` is to 1.
        nx, ny = turned(drawn.normal)
        return divide(drawn.pivot.imag * nx - drawn.pivot.real * ny, 1 - slope)
    if drawn.sense:
        x, y = turned(drawn.at - drawn.pivot)
        x, y, vx, vy = x + drawn.pivot.real, y + drawn.pivot.imag, -y, x
    else:
        vx, vy = way * drawn.along.real, way * drawn.along.imag
        x, y = drawn.at.real + move * vx, drawn.at.imag + move * vy
    # The normal is square to the velocity of the roller's centre relative to the cam.
    nx, ny = x - slope * vy, y + slope * vx
    return divide(x * vx + y * vy, sqrt(nx * nx + ny * ny))


def _noise(tree: KinematicTree, follower: Follower) -> float:
    """Return how far rounding may leave a follower from where it was moved to."""
    reach = 1e3 * tree.body_graph.noise * tree.body_graph.size
    return reach / abs(follower.gain)


def _share(tree: KinematicTree, part: str, move: Value) -> float:
    """Return 1 if the part's own angle or travel counts the same way as `move`, and else -1."""
    own = measure(tree)[part].move
    coordinate = tree.graph.variables_in(mask_of(own) & mask_of(move))[-1]
    first, second = partials([own, move], coordinate)
    return float(first) / float(second)


def _on_face(curve: CamCurve) -> tuple[float, float]:
    """Return the two ends of the stretch of a flat face that the cam touches.

    They are measured from the follower's joint, along the face's normal turned by +90 degrees.
    """
    follower = curve.follower
    offset = ((follower.at - follower.pivot) / follower.normal).imag

    def along(touch: Touch) -> Array:
        places: Array = ((touch.point - follower.pivot) / touch.normal).imag - offset
        return places

    return curve.least(along)[0], -curve.least(lambda touch: -along(touch))[0]


def _shoe(wheel: Wheel, form: CamDisc, drawn: Follower, body: str) -> Attachment:
    """Return the shoe of a flat-faced follower: a bar on two studs, whose X is the normal."""
    low, high = sorted(end * (-1 if form.clockwise else 1) for end in _on_face(form.curve))
    half = 0.11 * form.core
    middle, reach = 0.5j * (low + high), 1j * max(0.5 * (high - low) + 1.5 * half, 5 * half)
    studs: dict[str, complex] = {
        DerivedName(wheel.name, "stud", k): half + middle + side * 2.6j * half
        for k, side in ((1, -1), (2, 1))
    }
    edge = partial(rounded_strip, half + middle - reach, half + middle + reach, half, 0.6 * half)
    frame = placed(wheel, drawn.at, drawn.normal)
    return Attachment(
        DerivedName(wheel.name, "shoe"), body, (wheel.name,), *frame, edge, studs, half
    )


def _facts(wheel: Wheel, form: CamDisc, part: str) -> Facts:
    curve, follower = form.curve, form.curve.follower
    pressure, _, steepest = curve.least(lambda touch: -touch.pressure)
    convex, _, sharpest = curve.least(lambda touch: -1 / touch.bend)
    hollow = curve.least(lambda touch: 1 / touch.bend)[0]
    stroke = max(each.level for each in curve.stretches)
    return {
        "follower": part,
        "motion": "swinging" if follower.sense else "sliding",
        "center": (wheel.center + 0.0).tolist(),
        "stroke": math.degrees(stroke) if follower.sense else stroke,
        "base_radius": form.core,
        "greatest_radius": form.radius,
        "roller_radius": follower.roller or None,
        "face_length": None if follower.roller else float(np.ptp(_on_face(curve))),
        "pressure_angle": math.degrees(-pressure) + 0.0,
        "pressure_angle_at": math.degrees(steepest),
        "curvature_radius": -1 / convex,
        "curvature_radius_at": math.degrees(sharpest),
        "hollow_radius": -1 / hollow if hollow < 0 else None,
    }
