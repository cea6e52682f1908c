"""The plane in which links are stacked. A position is a complex point in it, and a height."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...geometry.arrays import PARALLEL, Array, basis, parallel, vector
from ...geometry.outlines import Points
from ...geometry.piece import Piece
from ...model.keys import GROUND
from ...solver.assembly.assembly import Assembly
from ..cycle import Cycle
from ..proportions import up_of


class Plane:
    """The stack's plane, the links, joints and wheels that lie in it, and their planar motion.

    It is the plane of the largest planar linkage, else the one that all the wheels share, else the
    horizontal.
    """

    def __init__(self, cycle: Cycle, wheel_pieces: Sequence[Piece]) -> None:
        self.cycle = cycle
        self.assembly = assembly = cycle.poses.assembly
        design, wheels = assembly.design, assembly.gearing.wheels
        linkages = [(links, _flat_axis(assembly, links)) for links in _linkages(assembly)]
        flat = [(links, axis) for links, axis in linkages if axis is not None]
        axes = {piece.name: piece.rotation[:, 2] for piece in wheel_pieces if piece.name in wheels}

        def arms(axis: Array) -> int:
            linkages = (links for links, other in flat if parallel(axis, other))
            return sum(len(design.links[link].joints) - 1 for links in linkages for link in links)

        distinct = {tuple(axis.round(9)): axis for _, axis in flat}
        axis = max(distinct.values(), key=arms, default=None)
        if axis is None or not arms(axis):
            every = [*axes.values(), *(pivot.axis for pivot in assembly.pivots.values())]
            agreed = len(flat) == len(linkages) and all(parallel(every[0], a) for a in every)
            axis = every[0] if agreed else up_of(design)
        self.axis: Array = axis * np.sign(axis[np.abs(axis).argmax()])
        self.frame = basis(self.axis)
        level = {link for links, other in flat if parallel(axis, other) for link in links}
        self.links = [link for link in design.links if link in level]
        self.bodies = {GROUND, *level}
        self.wheels: list[str] = []
        for _ in wheels:  # a wheel may come before the one that carries it
            found = [
                wheel
                for name, wheel in wheels.items()
                if name not in self.wheels and parallel(axes[name], axis)
                if wheel.carrier in self.bodies and wheel.body in (name, *self.bodies)
            ]
            if not found:
                break
            self.wheels += [wheel.name for wheel in found]
            self.bodies.update(wheel.body for wheel in found)
        self.joints = [
            name
            for name, joint in design.joints.items()
            if joint.is_hinge and parallel(assembly.pivots[name].axis, axis)
            if self.bodies.issuperset(design.holders[name])
        ]
        self._motions: dict[str, tuple[Points, Points]] = {}

    def flat(self, point: Array) -> complex:
        """Project a point in space onto the plane."""
        return complex(point @ self.frame[:, 0], point @ self.frame[:, 1])

    def flats(self, points: Array) -> Points:
        flats: Points = points @ (self.frame[:, 0] + 1j * self.frame[:, 1])
        return flats

    def height(self, point: Array) -> float:
        return float(point @ self.axis)

    def place(self, point: complex, height: float) -> Array:
        """Return the point in space at this height over a point of the plane."""
        return self.frame @ vector([point.real, point.imag, height])

    def facing(self, direction: complex) -> Array:
        """The plane's frame, with its X turned to a unit direction."""
        along = self.place(direction, 0.0)
        return np.column_stack([along, self.place(1j * direction, 0.0), self.axis])

    def motion(self, body: str) -> tuple[Points, Points]:
        """Return (turn, shift) over the cycle: a body's point p goes to turn * p + shift."""
        if body not in self._motions:
            matrices = self.cycle.matrices(body)
            turn = self.flats(matrices[:, :3, :3] @ self.frame[:, 0])
            self._motions[body] = turn, self.flats(matrices[:, :3, 3])
        return self._motions[body]

    def path(self, body: str, point: complex, seen_from: str = GROUND) -> Points:
        """Return the path of a body's point over the cycle, in the frame of `seen_from`."""
        (turn, shift), (other_turn, other_shift) = self.motion(body), self.motion(seen_from)
        path: Points = (turn * point + shift - other_shift) / other_turn
        return path


def _linkages(assembly: Assembly) -> list[list[str]]:
    """Return the links in groups that are connected by joints and slides."""
    design = assembly.design
    bonds: list[list[str]] = [
        [*design.holders[name], *([joint.slides.on] if joint.slides else [])]
        for name, joint in design.joints.items()
    ]
    bonds += [[name, link.slides.on] for name, link in design.links.items() if link.slides]
    sets = {name: [name] for name in design.links}
    for bond in bonds:
        parts = [part for part in bond if part != GROUND]
        for part in parts[1:]:
            kept, gone = sets[parts[0]], sets[part]
            if kept is not gone:
                kept += gone
                sets.update(dict.fromkeys(gone, kept))
    return list({id(links): links for links in sets.values()}.values())


def _flat_axis(assembly: Assembly, links: Sequence[str]) -> Array | None:
    """Return the links' common pin direction; None if they have none or slide along it."""
    design = assembly.design
    joints = [joint for link in links for joint in design.links[link].joints]
    axis = assembly.pivots[joints[0]].axis
    for joint in joints:
        if not design.joints[joint].is_hinge or not parallel(assembly.pivots[joint].axis, axis):
            return None
    guides = (assembly.guides[name] for name in (*joints, *links) if name in assembly.guides)
    return None if any(abs(guide @ axis) > PARALLEL for guide in guides) else axis
