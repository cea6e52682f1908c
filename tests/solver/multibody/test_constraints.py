"""The constraint interface: Jacobians of the built-in kinds, and new kinds from outside."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest

import molen_addon as molen
from molen_addon import maths
from molen_addon.model.validation import read_design
from molen_addon.solver.assembly.assembly import assemble
from molen_addon.solver.autodiff.backends import choose_backend
from molen_addon.solver.autodiff.expr import Expr
from molen_addon.solver.multibody import equations
from molen_addon.solver.multibody.constraints.base import Constraint
from molen_addon.solver.multibody.pairs.base import KinematicPair
from molen_addon.solver.multibody.pairs.spherical import SphericalPair
from molen_addon.solver.multibody.system import Linearization
from molen_addon.solver.planning.compiled_model import CompiledModel
from tests.support.linkages import BACKENDS, CASES, assert_derivatives, case, planar

both = pytest.mark.parametrize("backend", BACKENDS)


@dataclass(frozen=True)
class OnParabola(molen.Constraint, kind="on_parabola"):
    joint: str
    bend: float = 0.01

    def residual(self, pose):
        x, y, _ = pose.position(self.joint)
        return [y - self.bend * x**2]


@dataclass(frozen=True)
class Screw(molen.Constraint, kind="screw"):
    spindle: str
    nut: str
    lead: float

    def residual(self, pose):
        return [pose.travel(self.nut) - self.lead * pose.angle(self.spindle) / (2 * np.pi)]


@dataclass(frozen=True)
class Eccentric(molen.Constraint, kind="eccentric"):
    """The follower's angle wavers round the leader's."""

    leader: str
    follower: str

    def residual(self, pose):
        turn = pose.angle(self.leader)
        return [pose.angle(self.follower) - turn - 0.4 * maths.sin(turn)]


def parabola():
    return (
        molen.Mechanism()
        .joint("A", [0, 0], ground=True)
        .joint("B", [20, 0])
        .joint("C", [85, 60])  # off the curve
        .link("crank", ["A", "B"])
        .link("rod", ["B", "C"], length=100)
        .constraint("guide", OnParabola("C"))
        .driver("crank", rpm=60)
    )


@both
def test_a_new_kind_of_constraint_solves(backend):
    result = parabola().simulate(backend=backend)
    assert result.backend == backend
    assert result["C.y"] == pytest.approx(0.01 * result["C.x"] ** 2, abs=1e-10)
    assert abs(planar(result, "C") - planar(result, "B")) == pytest.approx(100, abs=1e-10)
    assert result["C.x"].min() > 0
    assert_derivatives(result)
    report = parabola().check(backend=backend)
    assert (report["mobility"], report["gruebler"], report["period"]) == (1, 1, 1)


@both
def test_a_linear_kind_joins_the_exact_rows(backend):
    mechanism = (
        molen.Mechanism()
        .joint("bearing", [0, 0], ground=True, axis=[1, 0, 0])
        .joint("P", [30, 0])
        .link("spindle", ["bearing"])
        .link("nut", ["P"], slides={"along": [1, 0]})
        .constraint("thread", Screw("spindle", "nut", 2))
        .driver("spindle", rpm=90)
    )
    result = mechanism.simulate(4, 10, backend=backend)
    assert result["P.x"] == pytest.approx(30 + 3 * result["time"])
    assert not result._history.trajectory.plan.unknowns


@both
def test_a_kind_may_tie_wheels(backend):
    mechanism = molen.Mechanism().pulley("a", diameter=20).pulley("b", diameter=20, at=[50, 0])
    mechanism.constraint("tie", Eccentric("a", "b")).driver("a", rpm=60)
    result = mechanism.simulate(3, backend=backend)
    turn = np.radians(result["a.angle"])
    assert np.radians(result["b.angle"]) == pytest.approx(turn + 0.4 * np.sin(turn))


@pytest.mark.parametrize("suffix", [".json", ".toml"])
def test_it_is_saved_and_loaded_with_the_rest(suffix, tmp_path):
    parabola().save(path := tmp_path / f"saved{suffix}")
    loaded = molen.load(path)
    assert loaded.to_dict()["constraints"] == {"guide": {"kind": "on_parabola", "joint": "C"}}
    assert loaded.simulate()["C.x"] == pytest.approx(parabola().simulate()["C.x"])


def test_its_faults_are_named():
    with pytest.raises(molen.InputError, match=r"guide: there is no joint 'c'; did you"):
        parabola().set("constraints.guide.joint", "c").simulate()
    with pytest.raises(molen.InputError, match=r"guide\.kind: 'spiral' is not known"):
        parabola().set("constraints.guide.kind", "spiral")
    with pytest.raises(molen.InputError, match="expected an instance"):
        parabola().constraint("other", print)


def spatial_slide():
    """A slider whose guide closes a spatial loop."""
    mechanism = molen.Mechanism().joint("A", [0, 0, 0], ground=True, axis=[1, 0, 0])
    mechanism.joint("B", [30, 10, 5], ground=True, axis=[0, 1, 1])
    return mechanism.link("guide", ["A"]).link(
        "block", ["B"], slides={"on": "guide", "along": [1, 2, 3]}
    )


def test_every_constraints_jacobian_matches_finite_differences(monkeypatch):
    kinds = {cls for cls in Constraint.__subclasses__() if cls.__module__.startswith("molen_addon")}
    assert kinds == {getattr(equations, cls.__name__) for cls in kinds}
    met = set()
    methods = [(cls, "residual") for cls in kinds]
    methods += product(KinematicPair.__subclasses__(), ("placing_rows", "turning_rows"))
    methods.remove((SphericalPair, "turning_rows"))  # it has none
    kinds = {*methods, "quaternion_rows", "rod_rows"}
    for cls, name in methods:
        original = getattr(cls, name)

        def noting(self, pose, residual=original, kind=(cls, name)):
            rows = residual(self, pose)
            met.update([kind] if any(isinstance(row, Expr) for row in rows) else [])
            return rows

        monkeypatch.setattr(cls, name, noting)
    for name in ("quaternion_rows", "rod_rows"):
        original = getattr(equations, name)

        def called(*arguments, rows=original, name=name):
            met.add(name)
            return rows(*arguments)

        monkeypatch.setattr(equations, name, called)

    backend, random = choose_backend("native"), np.random.default_rng(0)
    mechanisms = [case(path.stem) for path in sorted(CASES.glob("*.toml"))]
    mechanisms += [case("drag_link").set(f"joints.{joint}.type", "ball") for joint in "BC"]
    for mechanism in (*mechanisms, parabola(), spatial_slide()):
        model = CompiledModel(
            assemble(read_design(mechanism.to_dict()), backend), backend, steer=False
        )
        rows = [row for equation in model.equations for row in equation.scaled]
        linear = Linearization(rows, list(model.tree.coordinates), model.tree, backend)
        pose = random.uniform(-0.5, 0.5, (1, linear.shape[1]))
        nudges = 1e-6 * np.eye(linear.shape[1])
        differences = (linear(pose + nudges)[0] - linear(pose - nudges)[0]).T / 2e-6
        np.testing.assert_allclose(linear(pose)[1][0], differences, rtol=1e-7, atol=1e-7)
    assert met == kinds
