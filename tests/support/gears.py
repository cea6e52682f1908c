"""Places wheels as the solver does, and measures how their solids overlap."""

import math
import tomllib

import numpy as np
import shapely

from molen_addon.geometry.arrays import unit, vector
from molen_addon.model.validation import read_design
from molen_addon.solver.assembly.gearing import place_wheels
from molen_addon.solver.multibody.placed_wheels import Pivot
from tests.support.solids import manifold_of


def place(text=None, **data):
    """The gearing of a mechanism whose linkage is drawn as it stands."""
    design = read_design(tomllib.loads(text) if text else data)
    pivots = {name: Pivot(vector(j.at), unit(j.axis)) for name, j in design.joints.items()}
    return place_wheels(design, pivots, dict.fromkeys(design.links, np.eye(4)))


def gears(**entries):
    return place(gears=entries)


def motion(wheel, amount):
    """The 3 x 4 matrix of a wheel's form, after it has turned or slid so far."""
    if wheel.slides:
        return np.column_stack([wheel.rotation, wheel.center + amount * wheel.axis])
    skew = np.cross(np.eye(3), wheel.axis)
    turn = np.eye(3) + math.sin(amount) * skew + (1 - math.cos(amount)) * skew @ skew
    return np.column_stack([turn @ wheel.rotation, wheel.center])


class Running:
    """The solids of two mates, to be turned against each other."""

    def __init__(self, gearing, constraint=None):
        self.constraint = constraint or gearing.ratio_constraints[0]
        self.wheels = [
            gearing.wheels[name] for name in (self.constraint.first, self.constraint.second)
        ]
        self.solids = [manifold_of(wheel.form.solid()) for wheel in self.wheels]
        self.module = self.wheels[0].form.module

    def posed(self, pitches, nudge=0.0):
        first = self.wheels[0]
        pitch = first.form.pitch if first.slides else math.tau / first.form.teeth
        amounts = (pitches + nudge) * pitch, pitches * pitch * float(self.constraint.ratio)
        return [
            solid.transform(motion(wheel, amount))
            for solid, wheel, amount in zip(self.solids, self.wheels, amounts, strict=True)
        ]

    def overlap(self, pitches, nudge=0.0):
        """In cubic modules, with the first gear `nudge` pitches ahead of where it belongs."""
        first, second = self.posed(pitches, nudge)
        return (first ^ second).volume() / self.module**3

    def worst(self, steps=7):
        return max(self.overlap(step / steps) for step in range(steps))


def random_pair(rng, family, most_teeth=400):
    """Two mates, `a` and `b`, from all over the range of the keys. Some cannot exist."""

    def teeth(least=5):
        return round(math.exp(rng.uniform(math.log(least), math.log(most_teeth))))

    def maybe(low, high, usual=0.0):
        return round(rng.uniform(low, high), 2) if rng.random() < 0.6 else usual

    module = float(rng.choice([0.2, 1, 2.5, 40]))
    a = {"teeth": teeth(), "module": module, "axis": rng.normal(size=3).tolist()}
    b = {"teeth": teeth(), "meshes": "a", "toward": rng.uniform(0, 360)}
    a["backlash"], b["backlash"] = maybe(0, 0.1) * module, maybe(0, 0.1) * module
    if family not in ("lantern", "crown", "pegs", "clock"):
        a |= {"pressure_angle": maybe(10, 45, 20), "shift": maybe(-0.6, 0.9)}
    if family in ("spur", "internal", "rack"):
        a |= {"helix": maybe(-45, 45), "herringbone": bool(rng.random() < 0.2), "width": 4 * module}
        b |= {"kind": family, "shift": maybe(-0.6, 0.9)}
        if family == "internal":
            b["teeth"] += a["teeth"] - 3
    elif family == "bevel":
        a |= {"kind": "bevel", "shaft_angle": maybe(10, 165, 90), "faces": int(rng.choice([1, -1]))}
        b |= {"kind": "bevel", "shift": -a["shift"]}
    elif family == "worm":
        b |= {"kind": "worm", "teeth": int(rng.integers(1, 5)), "shaft_angle": maybe(65, 115, 90)}
        b |= {"diameter": maybe(6, 25, 10) * module, "hand": str(rng.choice(["left", "right"]))}
    elif family == "clock":
        a["kind"] = b["kind"] = "cycloidal"
    elif family == "lantern":
        b["kind"] = "lantern"
    else:
        a["teeth"], b["teeth"] = sorted((a["teeth"], b["teeth"]))
        a["kind"] = {"crown": "lantern", "pegs": "crown", "face": "spur"}[family]
        b |= {"kind": "crown", "shaft_angle": maybe(30, 125, 90)}
    return {"a": a, "b": b}


FAMILIES = ("spur", "internal", "rack", "bevel", "worm", "lantern", "crown", "pegs", "face")
FAMILIES += ("clock",)


def assert_simple(slabs):
    """Every loop is simple, and together they bound a region: holes inside, nothing crossing."""
    for slab in slabs:
        assert slab.top > slab.bottom
        rings = [shapely.LinearRing(loop.whole()) for loop in slab.loops]
        assert shapely.MultiLineString(rings).is_simple
        outlines = shapely.MultiPolygon([shapely.Polygon(ring) for ring in rings if ring.is_ccw])
        assert outlines.is_valid and not outlines.is_empty
        assert all(outlines.contains(ring) for ring in rings if not ring.is_ccw)
