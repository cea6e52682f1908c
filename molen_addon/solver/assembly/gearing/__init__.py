"""Sizes, places and phases gears, pulleys, belts and chains. A *wheel* is any part on an axle.

In go a `Design` and its assembled joints. Out comes a `Gearing`: each wheel with its form and
place, and a constant-ratio constraint for each mesh and belt. Start at `place_wheels` below, which
takes these steps:

    train             the declarations as a graph of meshes, belts and shafts
    sizes             tooth counts, module, pressure angle and helix, shared between mates
    fitting, pulleys  the form of each gear and pulley; `bodies` adds bores, hubs and spokes
    layout            where each wheel stands, recorded in a `Placement` (`placement`)
    meshes            checks each mesh, and measures its contact ratio
    copies            repeats planets round their sun
    phases            turns teeth into gaps, and finds each mesh's ratio
    belts             lays belts and chains; `chain_closure` gives them a whole count
    overruled         warns of keys that the layout did not follow

`layout` calls on `parallel`, `angled`, `counts`, `lanes`, `axles` and `spatial_hash`.
"""

from __future__ import annotations

import math
from collections.abc import Mapping

from ....geometry.arrays import Array
from ....geometry.chain_drives.base import Cogwheel
from ....geometry.gears.form import Form, Toothed
from ....model.design import Design
from ...multibody.placed_wheels import Gearing, Pivot, Wheel
from . import meshes, phases
from .belts import lay_belt
from .bodies import with_bodies
from .copies import instance_pairs, place_instances
from .fitting import Fitting
from .layout import lay_out
from .overruled import check_coaxial, overruled_keys
from .placement import Given, Placement, given_places
from .pulleys import pulley_forms
from .sizes import size_gears
from .train import Axes, GearGraph, Pair, cannot_mesh


def place_wheels(
    design: Design,
    pivots: Mapping[str, Pivot],
    moved: Mapping[str, Array],
    blanks: Mapping[str, Form] | None = None,
) -> Gearing:
    """Place every wheel in the assembled linkage.

    `moved` holds, for each link, the 4 x 4 matrix that took it from the sketch to that pose.
    `blanks` are the forms of the wheels that are neither gears nor pulleys.
    """
    if not design.wheels:
        return Gearing(facts={"gears": {}, "meshes": [], "belts": {}, "pulleys": {}})
    train = GearGraph(design)
    given = given_places(train, pivots, moved)
    placement = _arrange(train, given, _declared_angles(train), blanks or {})
    # Where the axes decide a shaft angle, the gears are cut again for it.
    if (angles := meshes.shaft_angles(placement)) != placement.fitting.shaft_angles:
        placement = _arrange(train, given, angles, blanks or {})
    meshes.check_shafts(placement)
    check_coaxial(placement, pivots)
    fits = {mesh: meshes.measure(placement, *mesh) for mesh in train.meshes}
    wheels = place_instances(placement)
    contacts = [
        phases.contact(wheels[a], wheels[b], axes)
        for mesh, axes in train.meshes.items()
        for a, b in instance_pairs(train, *mesh)
    ]
    ratios = [phases.ratio_constraint(wheels, contact) for contact in contacts]
    wheels = phases.phased(train, wheels, contacts)
    belts = {}
    for name, belt in design.belts.items():
        belts[name], more, turned = lay_belt(name, belt, wheels, design.up)
        ratios += more
        wheels |= {wheel.name: wheel for wheel in turned}
    facts = {
        "gears": {
            name: _facts(wheel) for name, wheel in wheels.items() if wheel.entry in train.gears
        },
        "meshes": [
            {
                "gears": list(names),
                "center_distance": fit.distance,
                "contact_ratio": fit.contact_ratio,
                "pressure_angle": math.degrees(fit.pressure),
            }
            for mesh, fit in fits.items()
            for names in instance_pairs(train, *mesh)
        ],
        "belts": {name: {"length": run.length, **run.facts} for name, run in belts.items()},
        "pulleys": {
            name: {"center": (wheel.center + 0.0).tolist(), **wheel.form.facts()}
            for name, wheel in wheels.items()
            if isinstance(wheel.form, Cogwheel)
        },
    }
    warnings = (
        *_warnings(placement, fits),
        *(text for run in belts.values() for text in run.warnings),
    )
    return Gearing(wheels, tuple(ratios), belts, warnings, facts, angles)


def _declared_angles(train: GearGraph) -> dict[Pair, float]:
    """Return the shaft angle of each non-parallel mesh, in radians: as declared, or 90 degrees."""
    angles = {}
    for (a, b), axes in train.meshes.items():
        if axes is not Axes.PARALLEL:
            first, second = (train.gears[name].shaft_angle for name in (a, b))
            if first and second and first != second:
                text = f"their shaft angles are {first:g} and {second:g}; give it on one of them"
                raise cannot_mesh(a, b, text)
            angles[a, b] = math.radians(first or second or 90)
    return angles


def _arrange(
    train: GearGraph,
    given: Mapping[str, Given],
    angles: Mapping[Pair, float],
    blanks: Mapping[str, Form],
) -> Placement:
    """Size and shape all wheels for these shaft angles, and lay them out."""
    fitting = Fitting(train, size_gears(train, angles), angles)
    forms: dict[str, Form] = {name: fitting.form(name) for name in train.gears}
    return lay_out(fitting, with_bodies(train, {**forms, **pulley_forms(train), **blanks}), given)


def _facts(wheel: Wheel) -> dict[str, object]:
    form = wheel.form
    assert isinstance(form, Toothed)
    sizes = {"teeth": form.teeth, "module": form.module, "width": form.width}
    return {"center": (wheel.center + 0.0).tolist(), **form.facts(), **sizes}


def _warnings(placement: Placement, fits: Mapping[Pair, meshes.MeshGeometry]) -> tuple[str, ...]:
    found = list(overruled_keys(placement))
    found += [
        f"gears.{name}: it {text}"
        for name in placement.train.gears
        for text in meshes.toothed(placement, name).warnings()
    ]
    for (a, b), fit in fits.items():
        found += (f"gears.{a}: it and {b!r} {text}" for text in fit.warnings)
        if fit.contact_ratio < 1:
            found.append(
                f"gears.{a}: its contact ratio with {b!r} is {fit.contact_ratio:.3f}, under 1, so"
                " they run unevenly; give more teeth, or less shift"
            )
    return tuple(found)
