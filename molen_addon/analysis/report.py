"""Checks a design: what the mechanism is and what is wrong with it, as plain data.

Each step of solving adds its findings, so a design that fails still gets a partial report.
"""

from __future__ import annotations

from typing import Any

from ..embodiment.build import build_embodiment
from ..model.design import Design
from ..model.errors import MechanismError
from ..solver.assembly.kinds import KINDS
from ..solver.autodiff.backends import Backend
from ..solver.dynamics.inverse import gravity_of
from ..solver.multibody.body_graph import BodyGraph
from ..solver.multibody.sketch import sketch_body_graph
from ..solver.pipeline import Solver
from ..solver.trajectory.extent import extent_of
from ..solver.trajectory.lift_off import cam_contacts
from .collisions import collision_warnings
from .metrics import driver_ranges, loads, ratios, worst_transmissions
from .mobility_criteria import four_bars, gruebler, is_planar

Report = dict[str, Any]


def report(design: Design, backend: Backend) -> Report:
    """Return the report. Only wrong input raises; what cannot move is listed under "errors"."""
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


def _count(body_graph: BodyGraph, further_rows: int, found: Report) -> None:
    found["gruebler"] = gruebler(body_graph, further_rows)
    found["planar"] = is_planar(body_graph)
    found["four_bars"] = list(four_bars(body_graph))
    found["idle"] = [rod[0] for rod, _ in body_graph.idle_spins()]


def _examine(design: Design, backend: Backend, found: Report) -> None:
    if not (design.wheels or design.constraints):
        _count(sketch_body_graph(design), 0, found)  # worth knowing even if it will not assemble
    solver = Solver(design, backend)
    assembly = solver.assembly
    found |= assembly.gearing.facts
    for name, fit in assembly.fits.items():
        if fit.facts is not None:
            found[design.sections[name]][name] = fit.facts()
    found["warnings"] = list(assembly.warnings)
    model = solver.model
    own_rows = sum(len(equation.rows) for equation in model.declared)
    _count(
        assembly.body_graph,
        len(assembly.gearing.ratio_constraints) + len(assembly.couplings) + own_rows,
        found,
    )

    try:
        found["mobility"] = len(model.plan.inputs)
    except MechanismError:
        found["mobility"] = model.freedom.mobility
        found["locked"] = model.freedom.locked_parts()
        found["loose"] = model.freedom.loose_parts(list(model.moves.values()))
        raise
    finally:
        if found["mobility"] + len(found["idle"]) > found["gruebler"]:
            found["redundant"] = model.freedom.redundant_parts()

    trajectory = solver.trajectory
    found["period"] = float(trajectory.least_period) if trajectory.least_period else None
    found["locked"] = trajectory.still_parts()
    found["drivers"] = driver_ranges(trajectory)
    found["ratios"] = ratios(trajectory)
    motion = solver.solve()
    if motion.stop is not None:
        found["span"] = {"seconds": float(motion.duration), "whole": True, "later": None}
        raise motion.stop
    poses = motion.whole_poses
    # A jam after the run that the file asks for is no fault of that run, but worth knowing.
    later = None if poses.is_whole else trajectory.follow(float(extent_of(trajectory).duration))
    found["span"] = {"seconds": poses.span, "whole": poses.is_whole, "later": later and str(later)}
    loops = min(trajectory.loop_period() or poses.span, poses.span)
    found["transmission"] = worst_transmissions(trajectory, loops)
    found["loads"], found["pins"] = loads(trajectory, poses.span)
    found["masses"] = model.masses.facts()
    found["contacts"] = {
        n: each.facts() for n, each in cam_contacts(trajectory, poses.span).items()
    }
    embodiment = build_embodiment(poses)
    found["warnings"] = [*poses.warnings(), *embodiment.warnings, *collision_warnings(embodiment)]
