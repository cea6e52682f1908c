"""What the masses that swing with a driven part add up to, as one compound pendulum."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...geometry.arrays import Array
from ..machine import Machine
from ..trace.algebra import dot, times
from ..trace.calculus import Substitution, partials
from ..trace.expr import mask_of
from .efforts import Efforts

_TURNS = np.array([0.0, math.pi / 2, 2.3, 4.1, 8.9])  # radians, at which each mass is examined


@dataclass(frozen=True)
class CompoundPendulum:
    """Its equation is inertia * q'' = -Im(moment * exp(i q)), for a move q in radians."""

    inertia: float  # kg m^2
    moment: complex  # N m


def compound_pendulum(
    machine: Machine, name: str, body: str, gravity: Array
) -> CompoundPendulum | None:
    """For the driver `name`, which swings `body`. None if that neither has nor carries a mass.

    A mass counts if it keeps the equation a pendulum's: its inertia about the pivot is constant,
    and its weight's moment is a sine of the angle. That holds for whatever is fixed to the body or
    carried by it, and for balanced wheels that are geared to it. Other inputs stand at their start.
    """
    efforts, move, rig = Efforts(machine), machine.system.inputs[name], machine.rig
    slopes, unknowns = partial(partials, variable=move), mask_of(*machine.system.unknowns)
    held = {
        machine.system.inputs[other]: machine.quantities[other].move_to(motion.start)
        for other, motion in machine.assembly.design.drivers.items()
        if motion.start is not None
    }
    poses = [Substitution({**machine.rest, **held, move: turn}) for turn in _TURNS.tolist()]
    inertia, moment, is_carried = 0.0, 0j, False
    for lump in machine.masses.lumps.values():
        pose = mask_of(*machine.system.reduce(rig.graph.variables_in(rig.mask(lump.body))))
        if lump.body != body and machine.plan.needs(pose & unknowns) & move.mask:
            continue  # a loop or a cam moves it
        at = machine.system.reduce(rig.point(lump.body, lump.center))
        speed = slopes(times(machine.assembly.design.metres, at))
        spin = efforts.spin(rig.frames[lump.body].attitude, slopes)
        traced = [
            lump.mass * dot(speed, speed) + dot(spin, efforts.momentum(lump, slopes)),
            -lump.mass * dot(speed, gravity.tolist()),
            lump.mass * dot(speed, speed),
        ]
        inertias, weights, swung = np.array([each.numbers(traced) for each in poses]).T
        own = complex(weights[1], weights[0])
        misfit = np.abs(weights - (own * np.exp(1j * _TURNS)).imag).max()
        scale = math.sqrt(lump.mass * inertias[0]) * math.hypot(*gravity.tolist())
        if np.ptp(inertias) <= 1e-9 * inertias[0] and misfit <= 1e-6 * scale:
            inertia, moment = inertia + inertias[0], moment + own * (abs(own) > 1e-9 * scale)
            is_carried |= bool(lump.mass and (lump.body == body or swung[0]))
    return CompoundPendulum(float(inertia), moment) if is_carried and inertia else None
