"""Least and greatest values are those of the motion, at any rate."""

import math

import numpy as np
import pytest

import molen_addon as molen
from tests.support.linkages import BACKENDS, case
from tests.support.long_motions import geared_pair, long_motion
from tests.support.motions import arm

STILL = {"rpm": 0}


def measured(mechanism, *measures, **options):
    """By the ordinary route, for the mechanism as it is."""
    table = molen.sweep(mechanism, {"ik.max_iterations": [100]}, measures, **options)
    assert table["error"][0] == ""
    return [table[name][0] for name in measures]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("rate", [None, 0.01, 1000])
def test_each_design_is_measured_over_its_own_motion_at_any_rate(rate, backend):
    options = {"rate": rate, "backend": backend}
    vary = {"drivers.crank.rpm": [0.5, 1]}
    table = molen.sweep(long_motion("slow_stroke"), vary, ["C.x.range", "time.max"], **options)
    assert table["C.x.range"] == pytest.approx([60, 60], rel=1e-10)
    assert table["time.max"].tolist() == [120, 60]
    vary = {"drivers.crank.rpm": [6000, 15_000]}
    table = molen.sweep(long_motion("fast_engine"), vary, ["crank.torque.max"], **options)
    assert table["crank.torque.max"] == pytest.approx([116.4, 727.6], abs=0.05)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("rate", [None, 3])
def test_the_fast_route_meets_closed_forms(rate, backend):
    cranks = np.linspace(10, 49, 14)
    measures = ["rocker.angle.min", "rocker.angle.max", "C.transmission.min", "crank.angle.range"]
    mechanism = case("fourbar").set("run", None).set("drivers.crank.rpm", 0.3)
    vary = {"links.crank.length": cranks}
    table = molen.sweep(mechanism, vary, measures, rate=rate, backend=backend)

    def angle(a, b, opposite):
        return np.degrees(np.arccos((a**2 + b**2 - opposite**2) / (2 * a * b)))

    wanted = [*(180 - angle(100, 70, 90 + way * cranks) for way in (1, -1))]
    wanted += [angle(90, 70, 100 - cranks), 360]
    for name, values in zip(measures, wanted, strict=True):
        np.testing.assert_allclose(table[name], values, rtol=1e-9, err_msg=name)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("duration", [None, 0.05, 1e6])
def test_a_brief_tick_has_its_peaks(duration, backend):
    ticks = {"motion": "steps", "step": 0.01, "period": 1, "rise": 0.001}
    mechanism = arm({"shoulder": ticks, "elbow": STILL})
    found = measured(
        mechanism,
        "upper.speed.max",
        "upper.accel.min",
        duration=duration,
        rate=0.001,
        backend=backend,
    )
    assert found == pytest.approx([15 / 8 * 10, -10 / 3**0.5 * 1e4], rel=1e-6)


def test_one_twitch_in_ten_hours_of_fast_motion_is_found():
    twitch = {"motion": "keys", "times": [36_000, 36_000.01, 36_000.02], "values": [0, 5, 0]}
    mechanism = arm({"shoulder": twitch, "elbow": {"rpm": 600}})
    found = measured(mechanism, "upper.angle.max", "upper.accel.max", "tip.x.min")
    assert found == pytest.approx([5, 6 * 5 / 0.01**2, 20], abs=0.4, rel=1e-5)
    assert found[0] == pytest.approx(5, rel=1e-9)


@pytest.mark.parametrize("rpm", [61, 60.01, 1e-4])
def test_the_highest_of_many_peaks_is_found_in_a_long_period(rpm):
    mechanism = arm({"shoulder": {"rpm": 60}, "elbow": {"rpm": rpm, "start": 77}})
    (found,) = measured(mechanism, "tip.y.max")
    # The tip is highest near the quarter of some turn of the shoulder.
    turns = np.arange(round(60 / math.gcd(600_000, round(rpm * 1e4)) * 1e4)) + 0.25
    nearest = turns[np.argsort(-np.cos(np.radians(77 + 6 * rpm * turns)))[:9]]
    times = nearest[:, None] + np.linspace(-0.02, 0.02, 40_001)
    upper = 2 * np.pi * times
    heights = 100 * np.sin(upper) + 80 * np.sin(upper + np.radians(77 + 6 * rpm * times))
    assert found == pytest.approx(heights.max(), rel=1e-6)


def test_the_slow_and_the_fast_loop_have_the_same_swing():
    fast, slow = measured(geared_pair(), "rocker.angle.range", "rocker2.angle.range")
    assert fast == pytest.approx(slow, rel=1e-9)


def test_a_spike_near_a_flat_pose_is_found():
    mechanism = case("near_change_point").set("links.rocker.length", 60.001).set("run", None)
    found = measured(mechanism, "rocker.accel.min", "rocker.accel.max", rate=7)
    dense = mechanism.simulate(rate=2e6)["rocker.accel"]
    assert found == pytest.approx([dense.min(), dense.max()], rel=1e-5)
    assert found[0] <= dense.min() and found[1] >= dense.max()


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_root_mean_square_is_over_the_whole_motion(backend):
    """A cubic from rest to rest: the acceleration falls in a line, from 6 rise / time^2."""
    mechanism = long_motion("slow_torque").set("run", None).set("drivers.arm.times", [0, 70, 70.1])
    mechanism.set("drivers.arm.values", [-90, -90, 0])
    load = mechanism.check(backend=backend)["loads"]["arm"]
    peak = 2 * 0.2**2 * 6 * (math.pi / 2) / 0.1**2
    assert load["peak"] == pytest.approx(peak, rel=1e-7)
    assert load["rms"] == pytest.approx(peak * math.sqrt(0.1 / 70.1 / 3), rel=1e-7)


def test_whole_columns_share_one_default_rate():
    vary = {"drivers.crank.rpm": [60, 15_000]}
    table = molen.sweep(case("fourbar").set("run", None), vary, ["time"], duration=0.1)
    assert table["time"].shape == (2, 101) and not any(table["error"])
