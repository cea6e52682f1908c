import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq
from scipy.special import ellipj, ellipk, ellipkm1

import molen_addon as molen
from molen_addon.solver.motions.drivers.pendulum import Swinging
from tests.support.motions import assert_independent, assert_true_derivatives

W = math.sqrt(9.80665 / 0.25)


def swinging(angle, damping=0.0):
    return Swinging("rod", angle, angle, W, damping)


def elliptic(angle, times, w=W):
    """Degrees from hanging, and degrees a second."""
    k = math.sin(math.radians(angle) / 2)
    sn, cn, _, _ = ellipj(ellipk(k * k) + w * times, k * k)
    return np.degrees([2 * np.arcsin(k * sn), 2 * k * w * cn])


def rod(bob=(150, -200), pivot=None, joints=("pivot", "bob"), name="rod", units="mm", **keys):
    return molen.Mechanism(
        units=units,
        joints={"pivot": {"at": [0, 0], "ground": True, **(pivot or {})}, "bob": {"at": bob}},
        links={"rod": {"joints": joints}},
        drivers={name: {"motion": "pendulum", **keys}},
    )


@pytest.mark.parametrize("angle", [1e-7, 0.01, -30, 90, 164, -179])
def test_undamped_follows_jacobis_functions_for_hours(angle):
    times = np.concatenate([np.linspace(-1, 10, 500), 36_000 + np.linspace(0, 10, 50)])
    value, speed, _ = swinging(angle).sample(times)
    error = np.abs([value, speed / W] - elliptic(angle, times) / [[1], [W]]) / abs(angle)
    assert error[:, :500].max() < 1e-10
    assert error.max() < 1e-7  # the reference's own period has lost digits near the top


@pytest.mark.parametrize("short", [1e-3, 1e-7, 1e-11])
def test_nearly_upside_down_it_falls_at_the_right_time(short):
    angle = 180 - short
    law = swinging(angle)
    quarter = ellipkm1(math.sin(math.radians(180 - angle) / 2) ** 2) / W
    assert float(law.period) == pytest.approx(4 * quarter, rel=1e-14)
    # Near the bottom it is on the separatrix, u = -2 gd(w t), but for the square of `short`.
    around = np.linspace(-0.5, 0.5, 21)
    expected = -2 * np.degrees(np.arctan(np.sinh(W * around)))
    np.testing.assert_allclose(law.sample(quarter + around)[0], expected, atol=1e-9 + short**2 / 9)


@pytest.mark.parametrize("damping", [0.01, 0.5, 2 * W - 1e-9, 2 * W, 40, 1e4])
@pytest.mark.parametrize("angle", [20, -175])
def test_damped_agrees_with_scipy(angle, damping):
    times = np.linspace(0, 60 if damping > 0.1 else 15, 400)
    expected = solve_ivp(
        lambda _, y: [y[1], -(W**2) * math.sin(y[0]) - damping * y[1]],
        times[[0, -1]],
        [math.radians(angle), 0],
        "LSODA" if damping > 100 else "DOP853",
        times,
        rtol=1e-13,
        atol=1e-15,
    ).y
    found = np.radians(swinging(angle, damping).sample(times))
    np.testing.assert_allclose(found[:2], expected, rtol=0, atol=1e-8)


def test_slight_damping_for_a_long_time_stays_in_step():
    times = np.linspace(590, 600, 50)
    found = swinging(120, 1e-18).sample(times)[0]
    np.testing.assert_allclose(found, elliptic(120, times)[0], rtol=0, atol=1e-6)


@pytest.mark.parametrize("damping", [0.5, 1e4, 1e12])
def test_once_it_has_died_down_a_longer_run_costs_nothing(damping):
    law = swinging(170, damping)
    assert law.sample(np.array([1e15]))[0][0] == pytest.approx(0, abs=1e-12)
    assert len(law._swing._steps) < 300


@pytest.mark.parametrize("damping", [0, 0.7, 30])
def test_it_is_a_sound_law(damping):
    times = np.random.default_rng(1).uniform(-0.5, 50, 300)
    law = swinging(150, damping)
    assert_true_derivatives(law.sample, times)
    assert_independent(lambda: swinging(150, damping).sample, times)
    assert [float(each[0]) for each in law.sample(np.zeros(1))[:2]] == [150, 0]
    turning = law.turning_times(50)
    assert len(turning) == (damping < 2 * W)
    if len(turning):
        value, speed, _ = law.sample(turning)
        assert abs(speed[0]) < 1e-7
        assert value[0] <= law.sample(times)[0].min()


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"name": "pivot"},
        {"joints": ["bob", "pivot"]},
        {"joints": ["bob", "pivot"], "name": "pivot"},
        {"pivot": {"axis": [0, 0, -1]}},
        {"pivot": {"axis": [0, 0, -1]}, "name": "pivot"},
        {"pivot": {"between": ["rod", "ground"]}, "name": "pivot"},
        {"bob": [150, -200, 40], "pivot": {"axis": [0, 0, -1]}},
        {"bob": [0, -250], "start": math.degrees(math.atan2(-200, 150))},
        {"bob": [0, -250], "start": math.degrees(math.atan2(-200, 150)) + 720},
        {"bob": [0.15, -0.2], "units": "m"},
        {"bob": [3, -4], "length": 250 / 6, "gravity": 9.80665 / 6},
    ],
)
def test_however_it_is_declared_the_bob_swings_about_straight_down(keys):
    result = rod(**keys).simulate(3, 20)
    angle = np.degrees(np.arctan2(result["bob.x"], -result["bob.y"]))
    expected = elliptic(math.degrees(math.atan2(3, 4)), result["time"])[0]
    np.testing.assert_allclose(angle, expected, atol=1e-8)


@pytest.mark.parametrize("name", ["rod", "pivot"])
def test_it_swings_in_any_upright_plane(name):
    result = rod([0, -200, 150], {"axis": [1, 0, 0]}, name=name).simulate(3, 20)
    angle = np.degrees(np.arctan2(result["bob.z"], -result["bob.y"]))
    expected = elliptic(math.degrees(math.atan2(3, 4)), result["time"])[0]
    np.testing.assert_allclose(angle, expected, atol=1e-8)


@pytest.mark.parametrize(
    "keys", [{"bob": [0, 250]}, {"bob": [0, -250]}, {"start": 90, "damping": 1}, {"gravity": 0}]
)
def test_balanced_or_weightless_it_stays(keys):
    result = rod(**keys).simulate(3600, 1)
    assert np.ptp(result["rod.angle"]) == 0
    assert not result["rod.speed"].any()


def test_the_example_runs_for_one_period():
    result = molen.load("pendulum").simulate()
    period = 4 * ellipk(math.sin(math.atan2(70, -240) / 2) ** 2) / W
    assert result["time"][-1] == math.floor(1000 * period) / 1000


def test_a_limit_that_the_first_swing_just_passes_is_found():
    law = swinging(math.degrees(math.atan2(3, 4)), 0.5)
    (turn,) = law.turning_times(5)
    far = law.sample(np.array([turn]))[0][0] - 90
    rod(pivot={"limits": [far - 1e-4, 0]}, damping=0.5).simulate(5, 1)
    with pytest.raises(molen.MechanismError, match="lower limit") as error:
        rod(pivot={"limits": [far + 1e-4, 0]}, damping=0.5).simulate(5, 1)
    time = brentq(lambda t: law.sample(np.array([t]))[0][0] - 90 - far - 1e-4, 0, turn)
    assert error.value.time == pytest.approx(time, abs=1e-6)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"bob": [250, 0], "pivot": {"axis": [0, 1, 0]}}, "square to Y"),
        ({"bob": [0, 0, 250]}, "on the axis"),
        ({"gravity": -9.81}, "drivers.rod.gravity: expected a number of at least 0"),
        ({"damping": -1}, "drivers.rod.damping"),
        ({"damping": 1e-9, "length": 1e-9}, "shorten the duration"),
    ],
)
def test_nonsense_is_refused(keys, message):
    with pytest.raises(molen.InputError, match=message):
        rod(**keys).simulate(10, 1)["rod.angle"]


def test_what_slides_or_has_no_bob_is_refused():
    slider = molen.Mechanism().joint("P", [0, 0]).link("block", ["P"], slides={"along": [1, 0]})
    with pytest.raises(molen.InputError, match="'block' slides"):
        slider.driver("block", motion="pendulum").simulate()
    with pytest.raises(molen.InputError, match="'wheel' has no bob"):
        molen.Mechanism().gear("wheel", teeth=20).driver("wheel", motion="pendulum").simulate()
