"""What a mechanism is and what is wrong with it, as plain data. It says as much as it can."""

from __future__ import annotations

from typing import Any

from ..model.design import Design
from ..model.errors import MechanismError
from ..solver.forces.contacts import cam_contacts
from ..solver.forces.efforts import gravity_of
from ..solver.kinds import KINDS
from ..solver.skeleton import Skeleton
from ..solver.sketch import sketch_skeleton
from ..solver.solving import Solver
from ..solver.trace.backends import Backend
from ..staging.stage import build_stage
from .collisions import collision_warnings
from .counting import four_bars, gruebler, is_planar
from .motion import driver_ranges, loads, ratios, worst_transmissions

Report = dict[str, Any]


def report(design: Design, backend: Backend) -> Report:
    """Raises only for wrong input. What the mechanism cannot do is listed under "errors"."""
    found: Report = {
        "name": design.name,
        "units": design.units,
        "gravity": list(gravity_of(design)),
        **dict.fromkeys(("mobility", "gruebler", "planar", "period", "span")),
        **{key: [] for key in ("redundant", "idle", "locked", "loose", "four_bars")},
        **{
            key: {}
            for key in ("drivers", "ratios", "transmission", "gears", "belts", "loads", "pins")
        },
        **{key: {} for key in ("pulleys", "masses", "contacts")},
        **{kind.section: {} for kind in KINDS},
        **{key: [] for key in ("meshes", "warnings", "errors")},
    }
    try:
        _examine(design, backend, found)
    except MechanismError as error:
        found["errors"].append(str(error))
    return found


def _count(skeleton: Skeleton, further_rows: int, found: Report) -> None:
    found["gruebler"] = gruebler(skeleton, further_rows)
    found["planar"] = is_planar(skeleton)
    found["four_bars"] = list(four_bars(skeleton))
    found["idle"] = [rod[0] for rod, _ in skeleton.idle_spins()]


def _examine(design: Design, backend: Backend, found: Report) -> None:
    if not (design.wheels or design.constraints):
        _count(sketch_skeleton(design), 0, found)  # worth knowing even if it will not assemble
    solver = Solver(design, backend)
    assembly = solver.assembly
    found |= assembly.gearing.facts
    for name, fit in assembly.fits.items():
        if fit.facts is not None:
            found[design.sections[name]][name] = fit.facts()
    found["warnings"] = list(assembly.warnings)
    machine = solver.machine
    own_rows = sum(len(equation.rows) for equation in machine.declared)
    _count(
        assembly.skeleton, len(assembly.gearing.ties) + len(assembly.couplings) + own_rows, found
    )

    try:
        found["mobility"] = len(machine.plan.inputs)
    except MechanismError:
        found["mobility"] = machine.freedom.mobility
        found["locked"] = machine.freedom.locked_parts()
        found["loose"] = machine.freedom.loose_parts(list(machine.moves.values()))
        raise
    finally:
        if found["mobility"] + len(found["idle"]) > found["gruebler"]:
            found["redundant"] = machine.freedom.redundant_parts()

    course = solver.course
    found["period"] = float(course.least_period) if course.least_period else None
    found["locked"] = course.still_parts()
    found["drivers"] = driver_ranges(course)
    found["ratios"] = ratios(course)
    motion = solver.solve()
    if motion.stop is not None:
        found["span"] = {"seconds": float(motion.duration), "whole": True, "later": None}
        raise motion.stop
    film = motion.whole_film
    # A jam after the run that the file asks for is no fault of that run, but worth knowing.
    later = None if film.is_whole else course.scout(float(course.extent.duration))
    found["span"] = {"seconds": film.span, "whole": film.is_whole, "later": later and str(later)}
    loops = min(course.loop_period() or film.span, film.span)
    found["transmission"] = worst_transmissions(course, loops)
    found["loads"], found["pins"] = loads(course, film.span)
    found["masses"] = machine.masses.facts()
    found["contacts"] = {n: each.facts() for n, each in cam_contacts(course, film.span).items()}
    stage = build_stage(film)
    found["warnings"] = [*film.warnings(), *stage.warnings, *collision_warnings(stage)]
