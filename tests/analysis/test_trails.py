import tracemalloc

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.analysis import trails
from molen_addon.analysis.envelope import SLICES
from molen_addon.api.solving import poses_of
from molen_addon.editing.key_fitting import keys_table
from molen_addon.editing.waypoints import arrivals, stops_of
from tests.support.driving import finished
from tests.support.motions import arm, coupler_joint, fourbar, law_of

STILL = {"rpm": 0}


def curves_of(poses, name):
    return finished(trails.curves(poses, trails.plotted(poses, name), 0, poses.duration))


def test_the_curves_are_the_results_columns():
    mechanism = arm({}).target("tip", motion="orbit", center=[130, 0], radius=60, period=2)
    result, curves = mechanism.simulate(2, 2000), curves_of(poses_of(mechanism, 2), "fore")
    assert [(c.title, c.unit) for c in curves] == [
        *[("Angle", "°"), ("Velocity", "°/s"), ("Acceleration", "°/s²")],
        ("IK error of tip", "mm"),
    ]
    for index, column in ((0, "fore.angle"), (3, "tip.ik_error")):
        # Each sample is on the line, within a slice to either side.
        shifts = np.linspace(-1, 1, 9)[:, None] * 2 / SLICES
        drawn = np.interp(result["time"] + shifts, curves[index].times, curves[index].values)
        missed = np.clip(result[column], drawn.min(axis=0), drawn.max(axis=0)) - result[column]
        assert np.abs(missed).max() < 0.002 * np.ptp(result[column])
    assert curves[3].values.max() == pytest.approx(10)


def test_a_slider_has_a_travel():
    travel = curves_of(poses_of(molen.load("slider_crank")), "wrist")[0]
    assert (travel.title, travel.unit) == ("Travel", "mm")


@pytest.mark.parametrize("duration", [3, 700, 360_000])
def test_every_brief_tick_shows_its_peak_however_long_the_run(duration):
    ticks = {"motion": "steps", "step": 90, "period": 1, "rise": 0.001}
    _, speed, acceleration = curves_of(
        poses_of(arm({"shoulder": ticks, "elbow": STILL}), duration), "upper"
    )
    assert len(speed.times) <= 2 * SLICES
    assert acceleration.values.max() == pytest.approx(10 / 3**0.5 * 90 / 1e-6, rel=1e-3)
    thirds = [speed.values[speed.times // (duration / 3) == third].max() for third in range(3)]
    np.testing.assert_allclose(thirds, 15 / 8 * 90 / 0.001, rtol=1e-3)


def test_one_twitch_in_ten_hours_shows():
    keys = {"motion": "keys", "times": [20_000, 20_000.01, 20_000.02], "values": [0, 5, 0]}
    angle = curves_of(poses_of(arm({"shoulder": keys, "elbow": STILL}), 36_000), "upper")[0]
    assert angle.values.max() == pytest.approx(5, rel=1e-4)


def test_memory_does_not_grow_with_the_run():
    peaks = []
    for duration in (2e3, 2e6):
        poses = poses_of(fourbar({"rpm": 60}), duration)
        tracemalloc.start()
        curves_of(poses, "rocker")
        finished(trails.trails(poses, ["C"], 0, duration))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0] < 4e6


def test_a_trail_is_the_joints_path():
    found = finished(trails.trails(poses_of(fourbar({"rpm": 60}), 5), ["B", "C"], 0, 5))
    assert found.joined and found.closed and found.times[-1] == 1
    times = np.linspace(0, 1, 3001)
    drawn = np.interp(times, found.times, found.points["C"] @ [1, 1j, 0])
    assert np.abs(drawn - coupler_joint(360 * times)).max() < 0.05
    assert 0.2 < 30 * 2 * np.pi / found.scales[0] / 120 < 0.7  # B's arrow, over the size


def test_a_trail_too_intricate_for_lines_is_points_from_the_whole_run():
    mechanism = arm({"shoulder": {"rpm": 600}, "elbow": {"rpm": 1000 * 2**0.5}})
    found = finished(trails.trails(poses_of(mechanism, 600), ["tip"], 0, 600))
    assert not found.joined and len(found.times) == trails.MOST_POINTS
    assert (found.times[0], found.times[-1]) == (0, 600)
    first = 20 * np.pi * found.times
    tip = 100 * np.exp(1j * first) + 80 * np.exp(1j * first * (1 + 2**0.5 / 0.6))
    np.testing.assert_allclose(found.points["tip"] @ [1, 1j, 0], tip, atol=1e-6)


def test_the_cursor_comes_round_holds_or_turns_the_page():
    assert trails.stretch_at(poses_of(fourbar({"rpm": 60}), 2.5), 3.25) == (0, 2.5, 1.25)
    assert trails.stretch_at(poses_of(fourbar({"rpm": 6}), 4), 15) == (4, 8, 5)
    once = {"motion": "keys", "times": [0, 1], "values": [0, 9]}
    assert trails.stretch_at(poses_of(fourbar(once), 2), 7) == (0, 2, 2)


def test_waypoints_are_reached_when_the_itinerary_says():
    mechanism = molen.load("five_bar_plotter")
    stops = stops_of(poses_of(mechanism).assembly.design, "pen")
    result, reached = mechanism.simulate(7, 1), list(arrivals(stops, True, -3, 7, 99))
    assert [time for _, time in reached] == list(range(8))
    for index, time in reached:
        found = [result[f"pen.{axis}"][int(time)] for axis in "xy"]
        np.testing.assert_allclose(found, stops[index].at[:2], atol=1e-9)
    assert [index for index, _ in arrivals(stops, False, 1.5, 99, 99)] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("shape", "most"),
    [
        (lambda t: 5 + 0 * t, 1),
        (lambda t: 40 * np.clip(t, 0, 2) ** 2 * (3 - np.clip(t, 0, 2)), 2),
        (lambda t: 30 * np.abs(t - 2), 5),
        (lambda t: 10.0 * np.floor(t), 13),
        (lambda t: 90 * np.sin(3 * t), 60),
    ],
)
def test_sampled_keys_are_few_meet_every_frame_and_do_not_overshoot(shape, most):
    frames = np.arange(97) + np.array([[-1], [0], [1]]) / 16
    table = keys_table(shape(frames / 24)[:, None], 24, 1 / 16, [48])
    assert len(table["times"]) <= most
    law, wanted = law_of(**table), shape(frames[1] / 24)
    slack = 3e-5 * np.ptp(wanted) + 1e-9
    np.testing.assert_allclose(law.sample(frames[1] / 24)[0], wanted, atol=slack)
    fine = np.linspace(0, 4, 2001)
    assert np.ptp(law.sample(fine)[0]) <= np.ptp(shape(fine)) + 10 * slack
