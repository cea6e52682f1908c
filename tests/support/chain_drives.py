"""Lays chains and timing belts, and measures how their solids meet their wheels."""

import numpy as np
from manifold3d import Manifold, OpType

from tests.support.gears import motion, place
from tests.support.solids import manifold_of


def drive(size, *pulleys, units="mm", **belt):
    """One loop round `p0`, `p1` and so on: each is its teeth, its place and any more keys."""
    entries = {
        f"p{index}": ({"teeth": teeth} if teeth else {}) | ({"at": at} if at else {}) | dict(*more)
        for index, (teeth, at, *more) in enumerate(pulleys)
    }
    loop = {"around": list(entries), "size": size, **belt}
    return {"units": units, "up": "y", "pulleys": entries, "belts": {"loop": loop}}


def laid(size, *pulleys, **belt):
    return place(**drive(size, *pulleys, **belt))


class Travelling:
    """A loop's links or teeth and its wheels, each moved as the ratios say."""

    def __init__(self, gearing):
        self.run = run = gearing.belts["loop"]
        self.band, self.pitch = run.strap.band(), run.strap.drive.pitch
        self.ratios = {run.pulleys[0]: 1} | {
            constraint.second: float(constraint.ratio) for constraint in gearing.ratio_constraints
        }
        self.wheels = {name: gearing.wheels[name] for name in run.pulleys}
        self.solids = {name: manifold_of(each.form.solid()) for name, each in self.wheels.items()}
        self.copied = [_joined(manifold_of(each.solid).decompose()) for each in self.band.repeats]

    def posed(self, name, pitches):
        turn = pitches * self.pitch / self.run.radius * self.ratios[name]
        return self.solids[name].transform(motion(self.wheels[name], turn))

    def near(self, name, pitches):
        """For each repeat, its copies beside a wheel as one solid."""
        wheel, plane = self.wheels[name], np.column_stack([self.run.rotation, self.run.origin])
        center = complex(*((wheel.center - self.run.origin) @ self.run.rotation)[:2])
        for repeat, solid in zip(self.band.repeats, self.copied, strict=True):
            matrices = (
                [[x.real, -x.imag, 0, at.real], [x.imag, x.real, 0, at.imag], [0, 0, 1, 0]]
                for at, x in zip(*self.band.places(repeat, pitches * self.pitch), strict=True)
                if abs(at - center) < wheel.radius + 1.5 * self.pitch
            )
            yield _joined([solid.transform(matrix) for matrix in matrices]).transform(plane)

    def overlap(self, name, pitches, nudge=0.0):
        """In cubic pitches, with the wheel `nudge` pitches ahead of where it belongs."""
        wheel = self.posed(name, pitches + nudge)
        return sum((copies ^ wheel).volume() for copies in self.near(name, pitches)) / self.pitch**3


def _joined(solids):
    return Manifold.batch_boolean(solids, OpType.Add)
