"""What the masses that swing with a driven part add up to, as one compound pendulum."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...geometry.arrays import Array
from ..autodiff.algebra import dot, times
from ..autodiff.calculus import Substitution, partials
from ..autodiff.expr import mask_of
from ..planning.compiled_model import CompiledModel
from .inverse import Efforts

_TURNS = np.array([0.0, math.pi / 2, 2.3, 4.1, 8.9])  # radians, at which each mass is examined


@dataclass(frozen=True)
class CompoundPendulum:
    """Its equation is inertia * q'' = -Im(moment * exp(i q)), for a move q in radians."""

    inertia: float  # kg m^2
    moment: complex  # N m
    is_whole: bool  # no mass that it moves is left out


def compound_pendulum(
    model: CompiledModel, name: str, body: str, gravity: Array
) -> CompoundPendulum | None:
    """Sum the masses that the driver `name` swings. None if `body` has or carries no mass.

    A mass counts if it keeps the equation a pendulum's: its inertia about the pivot is constant,
    and its weight's moment is a sine of the angle. That holds for whatever is fixed to the body or
    carried by it, and for balanced wheels that are geared to it. Other inputs stand at their start.
    """
    efforts, move, tree = Efforts(model), model.system.inputs[name], model.tree
    slopes, unknowns = partial(partials, variable=move), mask_of(*model.system.unknowns)
    held = {
        model.system.inputs[other]: model.quantities[other].move_to(motion.start)
        for other, motion in model.assembly.design.drivers.items()
        if motion.start is not None
    }
    poses = [Substitution({**model.rest, **held, move: turn}) for turn in _TURNS.tolist()]
    inertia, moment, is_carried, is_whole = 0.0, 0j, False, True
    for mass_properties in model.masses.masses.values():
        pose = mask_of(
            *model.system.reduce(tree.graph.variables_in(tree.mask(mass_properties.body)))
        )
        if mass_properties.body != body and model.plan.needs(pose & unknowns) & move.mask:
            is_whole = False  # a loop or a cam moves it
            continue
        at = model.system.reduce(tree.point(mass_properties.body, mass_properties.center))
        speed = slopes(times(model.assembly.design.metres, at))
        spin = efforts.spin(tree.frames[mass_properties.body].attitude, slopes)
        traced = [
            mass_properties.mass * dot(speed, speed)
            + dot(spin, efforts.momentum(mass_properties, slopes)),
            -mass_properties.mass * dot(speed, gravity.tolist()),
            mass_properties.mass * dot(speed, speed),
        ]
        inertias, weights, swung = np.array([each.numbers(traced) for each in poses]).T
        own = complex(weights[1], weights[0])
        misfit = np.abs(weights - (own * np.exp(1j * _TURNS)).imag).max()
        scale = math.sqrt(mass_properties.mass * inertias[0]) * math.hypot(*gravity.tolist())
        if np.ptp(inertias) <= 1e-9 * inertias[0] and misfit <= 1e-6 * scale:
            inertia, moment = inertia + inertias[0], moment + own * (abs(own) > 1e-9 * scale)
            is_carried |= bool(mass_properties.mass and (mass_properties.body == body or swung[0]))
        else:
            is_whole = False
    return CompoundPendulum(float(inertia), moment, is_whole) if is_carried and inertia else None
