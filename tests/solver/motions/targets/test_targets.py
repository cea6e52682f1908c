import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import molen_addon.solver.motions.targets  # noqa: F401 (registers them)
from molen_addon.model.design import TARGETS
from molen_addon.model.errors import InputError
from molen_addon.model.io.waypoint_files import write_path
from molen_addon.model.values import BadValueError
from tests.support.motions import assert_independent, assert_true_derivatives

START = np.array([10.0, 20.0, 0.0])
POINTS = [
    {"at": [40, 20], "seconds": 0.1},
    {"at": [40, 60, 8], "seconds": 0.2},
    {"at": [40, 60, 8], "seconds": 0.3},
    {"at": [0, 0], "seconds": 0.4},
]
JUMPS = [{"at": [1, 2], "seconds": 0}, {"at": [1, 2]}, {"at": [5, 6], "seconds": 0}]
ROUTE = {"motion": "waypoints", "points": POINTS}
KINDS = {
    "point": {"at": [50, -5, 3]},
    "orbit": {"motion": "orbit", "center": [100, 30, 2], "radius": 40, "height": 25, "period": 2},
    "sweep": {"motion": "sweep", "from": [0, 10], "to": [40, 30, 8], "period": 0.5},
    "straight": ROUTE,
    "eased": ROUTE | {"ease": True},
    "loop": ROUTE | {"loop": True},
    "eased loop": ROUTE | {"loop": True, "ease": True},
    "jumps": {"motion": "waypoints", "points": JUMPS},
    "jumping loop": {"motion": "waypoints", "points": JUMPS[:1] + POINTS[1:], "loop": True},
}
each_kind = pytest.mark.parametrize("keys", KINDS.values(), ids=KINDS)


def curve(keys, units=None):
    return TARGETS.read(keys).curve("tip", START, units)


def places(keys, *times):
    return curve(keys).sample(np.array(times, float))[0].T.round(9).tolist()


def test_a_point_stands_still():
    assert places(KINDS["point"], 0, 1e9) == [[50, -5, 3]] * 2
    assert curve(KINDS["point"]).period == 0


def test_an_orbit_runs_counter_clockwise():
    assert places(KINDS["orbit"], 0, 0.5, 1) == [[140, 30, 2], [100, 55, 2], [60, 30, 2]]
    assert places(KINDS["orbit"] | {"height": None}, 0.5) == [[100, 70, 2]]


def test_a_sweep_turns_at_rest():
    assert places(KINDS["sweep"], 0, 0.125, 0.25) == [[0, 10, 0], [20, 20, 4], [40, 30, 8]]
    np.testing.assert_allclose(curve(KINDS["sweep"]).sample(np.array([0, 0.25]))[1], 0, atol=1e-12)


@pytest.mark.parametrize("ease", [False, True])
def test_waypoints_lead_from_the_start_and_then_hold(ease):
    found = places(ROUTE | {"ease": ease}, 0, 0.05, 0.1, 0.2, 0.45, 1, 99)
    assert found[:5] == [[10, 20, 0], [25, 20, 0], [40, 20, 0], [40, 40, 4], [40, 60, 8]]
    assert found[5:] == [[0, 0, 0]] * 2
    assert curve(ROUTE).period is None


def test_a_loop_leads_from_its_last_point():
    assert places(KINDS["loop"], 0, 0.05, 7.1) == [[0, 0, 0], [20, 10, 0], [40, 20, 0]]
    assert curve(KINDS["loop"]).period == Fraction(1)


def test_a_corner_has_the_later_legs_velocity_in_every_lap():
    velocities = curve(KINDS["loop"]).sample(np.arange(10_000) / 10)[1, 0].reshape(-1, 10)
    assert (velocities == [400, 0, 0, 0, 0, 0, -100, -100, -100, -100]).all()


def test_eased_legs_meet_with_neither_speed_nor_acceleration():
    corners = np.array([0, 0.1, 0.3, 0.6, 1])
    for times in (corners, corners[1:] - 1e-13):
        np.testing.assert_allclose(curve(KINDS["eased"]).sample(times)[1:], 0, atol=1e-6)


def test_a_leg_of_no_time_is_a_jump():
    assert places(KINDS["jumps"], 0, 0.999, 1) == [[1, 2, 0], [1, 2, 0], [5, 6, 0]]
    assert places({"motion": "waypoints", "points": JUMPS[2:]}, 0) == [[5, 6, 0]]


@pytest.mark.parametrize("glide", [{}, {"response": 0.4, "damping_ratio": 0.3}])
@each_kind
def test_it_is_a_sound_curve(keys, glide):
    way, times = curve(keys | glide), np.random.default_rng(2).uniform(0, 4, 400)
    assert_true_derivatives(way.sample, times)
    assert_independent(lambda: curve(keys | glide).sample, times)
    assert min(way.stride_at(time) for time in (0, 0.3, 1, 7.5)) > 0
    assert way.sample(np.zeros(0)).shape == (3, 3, 0)
    if way.period is not None:
        later = way.sample(times + 3 * float(way.period))
        np.testing.assert_allclose(later, way.sample(times), atol=1e-8)
    assert TARGETS.read(TARGETS.write(TARGETS.read(keys | glide))) == TARGETS.read(keys | glide)


@pytest.mark.parametrize(("response", "ratio"), [(0.5, 0.01), (0.2, 1), (1, 4), (300, 0.7)])
@each_kind
def test_a_glide_agrees_with_scipy(keys, response, ratio):
    path, w = curve(keys), math.tau / response
    glide = curve(keys | {"response": response, "damping_ratio": ratio})
    state = np.concatenate([START, np.zeros(3)])
    for span in itertools.pairwise([0, 0.1, 0.3, 0.6, 1, 1.1, 1.3, 1.6, 2, 2.05]):

        def rates(time, y, last=span[1] - 1e-13):
            aim = path.sample(np.array([min(time, last)]))[0, :, 0]
            return np.concatenate([y[3:], w**2 * (aim - y[:3]) - 2 * ratio * w * y[3:]])

        state = solve_ivp(rates, span, state, "DOP853", rtol=1e-10, atol=1e-10).y[:, -1]
        np.testing.assert_allclose(glide.sample(np.array(span[1:]))[:2].flat, state, atol=1e-6)
    assert glide.period is None


def test_a_glide_arrives_in_about_its_response_time_without_overshoot():
    x = curve({"at": [110, 20], "response": 2}).sample(np.linspace(0, 20, 101))[0, 0]
    assert x[10] == pytest.approx(110 - 100 * (1 + math.tau) * math.exp(-math.tau))
    assert x.max() <= 110


def test_a_very_quick_glide_is_the_path_itself():
    times = 3600.013 + np.arange(50) / 10
    quick = curve(KINDS["eased loop"] | {"response": 1e-9}).sample(times)
    np.testing.assert_allclose(quick, curve(KINDS["eased loop"]).sample(times), atol=1e-3)


@pytest.mark.parametrize("name", ["path.csv", "path.json"])
def test_points_come_from_a_file(tmp_path, name):
    (file := tmp_path / name).write_text(write_path(name, POINTS))
    keys = {"motion": "waypoints", "file": str(file)}
    assert places(keys, 0.05, 0.2, 0.8) == places(ROUTE, 0.05, 0.2, 0.8)


def test_a_files_units_become_the_mechanisms(tmp_path):
    (file := tmp_path / "path.csv").write_text("x [cm],y [cm]\n1,2\n")
    way = curve({"motion": "waypoints", "file": str(file)}, "mm")
    assert way.sample(np.ones(1))[0, :, 0].tolist() == [10, 20, 0]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"motion": "waypoints"}, "give `points`, or a `file`"),
        (ROUTE | {"file": "a.csv"}, "not both"),
        (ROUTE | {"points": []}, "a list of 1 or more"),
        (ROUTE | {"points": [POINTS[0], {"at": [0, 0], "seconds": -1}]}, "point 2, seconds"),
        (ROUTE | {"damping_ratio": 1}, "give its `response` too"),
        ({"motion": "waypoints", "points": JUMPS[:1], "loop": True}, "targets.tip.loop"),
        ({"motion": "waypoints", "file": "absent.csv"}, "targets.tip.file: absent.csv: cannot"),
    ],
)
def test_nonsense_is_refused(keys, message):
    with pytest.raises((BadValueError, InputError), match=message):
        curve(keys)
