"""Inverse kinematics keeps the assembly that was drawn, and says truly how far it falls short."""

import re

import numpy as np
import pytest

import molen_addon as molen
from tests.solver.ik.test_ik import five_bar, parallelogram_arm
from tests.support.linkages import BACKENDS, arm, assert_derivatives, four_bar, meet, place, planar
from tests.support.robots import bend, delta, delta_bends, jumping, stewart

both = pytest.mark.parametrize("backend", BACKENDS)


def five_bar_signs(at):
    left, right = ((f"{side}_motor", f"{side}_elbow", "pen") for side in ("left", "right"))
    return [-bend(at, *left), bend(at, *right), -bend(at, "left_elbow", "pen", "right_elbow")]


def delta_signs(at):
    tilt = np.abs(at("W0a") - at("tip") - [40, -25, 0]).max(axis=1)
    return [*delta_bends(at), -tilt]


def excavator_signs(at):
    return [-bend(at, "heel", "elbow", "teeth"), -bend(at, "boom_base", "heel", "boom_lug")]


def parallelogram_signs(at):
    crossing = np.abs(at("high") - at("low") - at("elbow")).max(axis=1)
    return [-bend(at, "base", "elbow", "tip"), -crossing]


# Each with its joint, what is never negative in the drawn assembly, and a box beyond its reach.
ROBOTS = {
    "five-bar": (five_bar, "pen", five_bar_signs, [-170, -60], [170, 200]),
    "delta": (delta, "tip", delta_signs, [-300, -300, -500], [300, 300, -100]),
    "excavator": (lambda: molen.load("excavator"), "teeth", excavator_signs, [0, -3], [9, 7]),
    "parallelogram": (parallelogram_arm, "tip", parallelogram_signs, [-220, -220], [220, 220]),
}
ON_BOTH = [(name, "native") for name in ROBOTS] + [("five-bar", "numpy")]


@pytest.mark.parametrize(("name", "backend"), ON_BOTH)
def test_inverse_keeps_the_assembly_for_targets_in_and_out_of_reach(name, backend):
    make, joint, signs, low, high = ROBOTS[name]
    targets = np.random.default_rng(0).uniform(low, high, (40, len(low)))
    found = make().inverse({joint: targets}, backend=backend)
    assert 5 < found.converged.sum() < 35
    assert np.min(signs(found.positions.get)) > -1e-6


@pytest.mark.parametrize(("name", "backend"), ON_BOTH)
def test_a_run_keeps_the_assembly_as_its_target_jumps(name, backend):
    make, joint, signs, low, high = ROBOTS[name]
    spots = np.random.default_rng(1).uniform(low, high, (5, len(low)))
    result = jumping(make(), joint, spots).simulate(0.45, 20, backend=backend)
    assert np.min(signs(lambda name: place(result, name))) > -1e-6
    assert result[f"{joint}.ik_converged"].any() and not result[f"{joint}.ik_converged"].all()


@both
def test_a_five_bar_reaches_all_that_its_assembly_can(backend):
    pen = np.random.default_rng(2).uniform([-150, 0], [150, 150], (300, 2)) @ [1, 1j]
    spans = np.abs([pen + 20, pen - 20])
    left, right = meet(-20, pen, 60, 90, 1), meet(20, pen, 60, 90, -1)
    clear = np.sin(np.angle((right - pen) / (pen - left))) < -0.03
    chosen = clear & ((spans > 30) & (spans < 150)).all(axis=0)
    targets = np.column_stack([pen.real, pen.imag])[chosen]
    found = five_bar().inverse({"pen": targets}, backend=backend)
    assert found.positions["left_elbow"] @ [1, 1j, 0] == pytest.approx(left[chosen], abs=1e-4)
    assert found.positions["right_elbow"] @ [1, 1j, 0] == pytest.approx(right[chosen], abs=1e-4)


@both
def test_two_legs_that_stretch_together_both_bend_back(backend):
    sweep = {"motion": "sweep", "from_": [0, 100], "to": [0, 200], "period": 1}
    result = five_bar().target("pen", **sweep).simulate(1, 50, backend=backend)
    pen = planar(result, "pen")
    assert pen.imag == pytest.approx(np.minimum(result["pen.target_y"], np.sqrt(150**2 - 20**2)))
    assert planar(result, "left_elbow") == pytest.approx(meet(-20, pen, 60, 90, 1), abs=1e-3)
    assert planar(result, "right_elbow") == pytest.approx(meet(20, pen, 60, 90, -1), abs=1e-3)


@both
def test_a_delta_starts_an_orbit_with_its_hand_level(backend):
    robot = delta().target("tip", motion="orbit", center=[0, 0, -280], radius=60, period=2)
    result = robot.simulate(2 if backend == "native" else 0.02, 50, backend=backend)
    assert result["hand.qw"] == pytest.approx(1)
    # The first arm stays in the plane y = 0, where its wrist is 100 out and 280 down.
    elbow = meet(100, 100 - 280j, np.hypot(120, 30), np.hypot(180, 250), 1)
    turned = np.degrees(np.angle((120 - 30j) / (elbow - 100)))
    assert result["arm0.angle"][0] == pytest.approx(turned)


@pytest.mark.slow
def test_a_stewart_platform_stays_above_its_base_and_right_side_up():
    spots = np.array([[120, 20, 330], [-100, 90, 200]])
    result = jumping(stewart(), "tip", spots).simulate(0.15, 20)
    assert result["tip.ik_converged"].all()
    assert min(result[f"head{leg}.z"].min() for leg in range(6)) > 100
    assert result["platform.qw"].min() > 0.9


@both
def test_speeds_are_true_while_a_loop_is_held_clear_of_flat(backend):
    orbit = {"motion": "orbit", "center": [230, 60], "radius": 20, "period": 2}
    result = parallelogram_arm().target("tip", **orbit).simulate(0.5, 200, backend=backend)
    assert not result["tip.ik_converged"].any()
    assert_derivatives(result, 1e-5)


@both
@pytest.mark.parametrize("rate", [1, 1000])
def test_the_warning_has_the_true_worst_shortfall_and_its_time(rate, backend):
    """The target passes 2 mm from the base, and the folded arm reaches no nearer than 36."""
    points = [{"at": [-80, 2], "seconds": 0}, {"at": [45, 2], "seconds": 1}]
    mechanism = arm([75, 39], [100, 60]).target("tip", motion="waypoints", points=points)
    (warning,) = mechanism.simulate(1, rate, backend=backend).warnings
    start, worst, time = map(float, re.findall(r"([\d.]+) (?:s|mm)\b", warning))
    assert (worst, time) == pytest.approx((34, 80 / 125), abs=1e-5)
    assert start == pytest.approx((80 - np.sqrt(36**2 - 2**2)) / 125, abs=1e-5)


def test_a_quick_swing_past_the_base_is_no_jump():
    points = [{"at": at} for at in ([64, -54], [-51, 40], [-5, -15], [-28, -80])]
    mechanism = arm([75, 39], [25, 62.1]).target("tip", motion="waypoints", points=points)
    (warning,) = mechanism.simulate().warnings
    nearest = abs(64 * 40 - 54 * 51) / np.hypot(115, 94)
    assert f"at worst it is {36 - nearest:.4g} mm short" in warning


@both
def test_forward_keeps_a_parallelogram_on_and_beyond_flat(backend):
    upper, crank = np.array([90, 60, 45, 200, 10]), np.array([170, 20, 45, 0, 400])
    at = parallelogram_arm().forward({"upper": upper, "crank": crank}, backend=backend)
    assert at["high"] - at["low"] == pytest.approx(at["elbow"], abs=1e-8)


@both
def test_inverse_keeps_the_branch_of_a_start_beyond_flat(backend):
    start = {"upper": 90, "crank": [180, 30]}
    at = parallelogram_arm().inverse({"tip": [20, 120]}, start=start, backend=backend).positions
    assert at["high"] - at["low"] == pytest.approx(at["elbow"], abs=1e-8)
    assert at["tip"][:, :2] == pytest.approx(np.array([[20, 120]] * 2))
    assert np.sign(bend(at.get, "base", "elbow", "tip")).tolist() == [-1, 1]


def arm_on(linkage):
    """Two links from its joint C hold their tip still."""
    linkage.joint("elbow", [190, 90]).joint("tip", [100, 150]).target("tip", at=[100, 150])
    return linkage.link("upper", ["C", "elbow"]).link("fore", ["elbow", "tip"])


@both
def test_a_driven_parallelogram_stays_one_under_a_steered_arm(backend):
    mechanism = arm_on(four_bar(100, 40, 100, 40, 90))
    result = mechanism.simulate(3, 40, backend=backend)
    for order in ("", "v", "a"):
        shift = planar(result, "C", order) - planar(result, "B", order)
        assert shift == pytest.approx(0 if order else 100, abs=1e-5)
    assert planar(result, "tip") == pytest.approx(100 + 150j)
    assert mechanism.check(backend=backend)["period"] == 1


def test_a_driven_loop_under_a_steered_arm_has_its_own_period_and_jam():
    assert arm_on(four_bar(100, 40, 80, 60, 90)).check()["period"] == 2
    with pytest.raises(molen.MechanismError, match="dead point") as caught:
        arm_on(four_bar(100, 40, 80, 50)).simulate(1)
    angle = np.arccos((100**2 + 40**2 - 130**2) / (2 * 100 * 40))
    assert caught.value.time == pytest.approx(angle / (2 * np.pi))


def test_a_driver_that_flattens_a_loop_on_steered_links_stops_the_run():
    mechanism = molen.Mechanism().joint("A", [0, 0], ground=True).joint("D", [100, 0])
    mechanism.joint("B", [0, 40]).joint("C", [100, 40]).link("base", ["A", "D"])
    mechanism.link("crank", ["A", "B"]).link("bar", ["B", "C"]).link("rocker", ["D", "C"])
    mechanism.set("joints.D.between", ["base", "rocker"]).driver("D", rpm=60)
    with pytest.raises(molen.MechanismError, match="within a degree of flat") as caught:
        mechanism.target("D", at=[80, 60]).simulate(1)
    assert caught.value.time == pytest.approx(0.25, abs=0.003)


@both
def test_drivers_are_moved_to_their_start_with_the_loops_closed(backend):
    """The left crank starts where the right one could not stay as it is drawn."""
    mechanism = five_bar().set("links.left_rod.length", 60).driver("left_motor", rpm=0, start=200)
    result = mechanism.target("pen", at=[-50, 30]).simulate(0, backend=backend)
    assert np.min(five_bar_signs(lambda name: place(result, name))) > 0


def test_inverse_takes_no_targets():
    assert five_bar().inverse({"pen": np.empty((0, 2))}).error.shape == (0,)
