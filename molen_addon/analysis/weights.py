"""The mass properties of the parts' solids."""

from __future__ import annotations

from fractions import Fraction
from functools import cache

import numpy as np

from ..geometry.piece import Piece, Solid
from ..geometry.solids import merge, transformed
from ..model.loads import Massive
from ..solver.assembly import Assembly
from ..solver.course import Course
from ..solver.forces.masses import Lump, Weigh
from ..solver.solving import SolvedMotion
from ..staging.stage import build_stage


def lump_of(solid: Solid, metres: float) -> Lump:
    """At a density of 1 kg/m^3, as a sum of signed tetrahedra from one point.

    A tetrahedron's second moment is V / 20 (s s' + the sum of v v'), where s sums its corners v.
    """
    origin = solid.vertices.mean(axis=0)
    corners = (solid.vertices - origin)[solid.triangles] * metres
    volumes, sums = np.linalg.det(corners) / 6, corners.sum(axis=1)
    mass = float(volumes.sum())
    center = volumes @ sums / (4 * mass)
    points = np.concatenate([corners, sums[:, None]], axis=1)
    spread = np.einsum("t,tvi,tvj->ij", volumes / 20, points, points) - mass * np.outer(
        center, center
    )
    return Lump(mass, origin + center / metres, np.trace(spread) * np.eye(3) - spread)


def _part_of(assembly: Assembly, piece: Piece) -> str:
    """Whose density a piece has; "" for pins and frames.

    A wheel is one piece, with the arm and roller of a pin that it carries. A link is every plate,
    rod, arm and roller that moves as its body.
    """
    wheels, owner = assembly.gearing.wheels, piece.name.partition(".")[0]
    if piece.name in wheels:
        return piece.name
    if piece.role != "link" and piece.name not in assembly.attachments:
        return ""
    carried = assembly.fits[owner].attachments if owner in assembly.fits else ()
    if any(each.body == piece.body == wheels[owner].body for each in carried):
        return owner
    return piece.body if piece.body in assembly.design.links else ""


def weigher(course: Course) -> Weigh:
    """The solids are those that Blender gets, built when first asked for."""
    design = course.machine.assembly.design

    @cache
    def weigh() -> dict[str, Lump]:
        given = design.run.duration
        stage = build_stage(SolvedMotion(course, given and Fraction(given)).film)
        wheels = course.machine.assembly.gearing.wheels
        entries: dict[str, Massive] = {**design.links, **design.wheels}
        solids: dict[str, list[Solid]] = {}
        for piece in stage.pieces:
            name = _part_of(course.machine.assembly, piece)
            entry = entries.get(wheels[name].entry if name in wheels else name)
            if entry is not None and entry.density:
                solid = transformed(piece.solid(), piece.rotation, piece.origin)
                solids.setdefault(name, []).append(solid)
        return {name: lump_of(merge(parts), design.metres) for name, parts in solids.items()}

    return weigh
