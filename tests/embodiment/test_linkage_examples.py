"""Each example does what it is famous for."""

import numpy as np
import pytest

import molen_addon as molen


def run(name, samples=3600):
    mechanism = molen.load(name)
    period = mechanism.simulate(rate=100)["time"][-1]
    return mechanism.simulate(period, rate=samples / period)


def stance(result, foot, band):
    """Which samples have a foot within a band of its lowest."""
    y = result[f"{foot}.y"][:-1]
    return y < y.min() + band


def test_the_fourbar_has_a_crank_a_rocker_and_a_closed_curve():
    result = run("fourbar")
    assert np.ptp(result["crank.angle"]) == pytest.approx(360)
    # The rocker's limits are where crank and coupler lie in line, by the law of cosines.
    limits = np.degrees(np.arccos((100**2 + 70**2 - np.array([60, 120]) ** 2) / (2 * 100 * 70)))
    assert np.ptp(result["rocker.angle"]) == pytest.approx(np.ptp(limits), abs=1e-3)
    assert result["P.x"][-1] == pytest.approx(result["P.x"][0])


def test_the_geared_fourbar_is_slowed_three_times():
    result = run("geared_fourbar")
    assert result["pinion.speed"] == pytest.approx(-3 * result["crank.speed"])


def test_the_slider_strokes_twice_the_crank():
    assert np.ptp(run("slider_crank")["wrist.x"]) == pytest.approx(60, abs=1e-4)


def test_the_ram_returns_in_half_the_time():
    forward = np.mean(run("quick_return")["ram.speed"][:-1] > 0)
    assert min(forward, 1 - forward) == pytest.approx(1 / 3, abs=1e-3)


def test_jansens_foot_strides_flat_and_lifts():
    result = run("jansen")
    down = stance(result, "foot", 1.0)
    assert down.mean() > 0.4
    assert np.ptp(result["foot.x"][:-1][down]) > 50
    assert np.ptp(result["foot.y"]) > 20


def test_klanns_foot_is_a_stride_on_after_half_a_turn_and_steps_high():
    result = run("klann")
    assert (result["foot.x"][1800], result["foot.y"][1800]) == pytest.approx((100, 0), abs=0.5)
    low, high = sorted(np.abs(half).max() for half in np.split(result["foot.y"][:-1], 2))
    assert low < 5
    assert high > 40


def test_peaucelliers_line_is_exactly_straight():
    result = run("peaucellier")
    assert result["pen.x"] == pytest.approx((100**2 - 40**2) / 70, abs=1e-9)
    assert np.ptp(result["pen.y"]) > 100


def test_hoeckens_line_is_nearly_straight_for_half_a_turn_and_even_in_its_middle():
    result = run("hoecken")
    half = np.cos(np.radians(result["crank.angle"])) <= 1e-9
    assert np.ptp(result["pen.x"][half]) == pytest.approx(80)
    assert np.ptp(result["pen.y"][half]) < 0.003 * 80
    middle = np.cos(np.radians(result["crank.angle"])) <= -np.sqrt(0.5)
    speed = np.abs(result["pen.vx"][middle])
    assert np.ptp(speed) < 0.02 * speed.mean()


def test_the_scotch_yoke_gives_a_pure_sine():
    result = run("scotch_yoke")
    assert result["shoe.x"] == pytest.approx(80 + 30 * np.cos(np.radians(result["crank.angle"])))


def test_the_side_rod_keeps_the_wheels_in_step_through_dead_centre():
    result = run("locomotive")
    assert np.ptp(result["main_crank.angle"]) == pytest.approx(360)
    for crank in ("rear_crank", "front_crank"):
        assert result[f"{crank}.angle"] == pytest.approx(result["main_crank.angle"], abs=1e-6)


def test_hookes_joint_wavers_between_the_cosine_and_its_inverse():
    result = run("universal_joint")
    ratio = np.abs(result["output_bearing.speed"] / result["input_bearing.speed"])
    assert (ratio.min(), ratio.max()) == pytest.approx((0.8, 1.25))


def test_the_walker_always_has_a_foot_down_at_either_end():
    result = run("walker")
    for legs in ((1, 3, 5), (2, 4, 6)):
        assert np.any([stance(result, f"foot{leg}", 1.0) for leg in legs], axis=0).all()


@pytest.mark.parametrize(
    ("name", "tip"), [("arm_waypoints", "tip"), ("five_bar_plotter", "pen"), ("excavator", "teeth")]
)
def test_a_steered_example_reaches_its_whole_path(name, tip):
    result = molen.load(name).simulate(rate=50)
    assert result[f"{tip}.ik_converged"].all()
    assert np.ptp(result[f"{tip}.x"]) == pytest.approx(np.ptp(result[f"{tip}.target_x"]), rel=1e-3)
