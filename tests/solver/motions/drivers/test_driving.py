"""Every motion through the whole solver: alone, and beside a second driver."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq

import molen_addon as molen
from molen_addon.solver.motions.drivers.pendulum import Swinging
from tests.support.motions import arm, coupler_joint, fourbar, law_of

# Each starts at 0 and goes below -100 degrees.
MOTIONS = {
    "pendulum": {"motion": "pendulum", "length": 250},
    "damped": {"motion": "pendulum", "length": 250, "damping": 1.5},
    "steps": {"motion": "steps", "step": -45, "period": 0.5, "rise": 0.02},
    "keys": {"motion": "keys", "times": [0.5, 1, 1.4, 1.42, 1.44], "values": [0, 20, 20, -120, 0]},
    "loop": {"motion": "keys", "times": [0, 0.3, 0.5], "values": [0, -50, -30], "loop": True},
}
SECOND = {"motion": "sine", "amplitude": 20, "period": 3}
each_motion = pytest.mark.parametrize("motion", MOTIONS.values(), ids=MOTIONS)
each_company = pytest.mark.parametrize("second", [None, SECOND], ids=["alone", "beside"])
each_backend = pytest.mark.parametrize("backend", ["native", "numpy"])


def law(motion):
    if motion["motion"] == "pendulum":
        return Swinging("it", 0, 90, math.sqrt(9.80665 / 0.25), motion.get("damping", 0))
    return law_of(**motion)


def time_at(motion, value):
    times, sample = np.linspace(0, 4, 8001), law(motion).sample
    index = np.argmax(sample(times)[0] < value)
    return brentq(lambda t: sample(np.array([t]))[0][0] - value, *times[index - 1 : index + 1])


@each_backend
@each_company
@each_motion
def test_a_fourbar_follows(motion, second, backend):
    result = fourbar(motion, second=second).simulate(4, 250, backend=backend)
    angle, speed, acceleration = law(motion).sample(result["time"])
    before, at, after = (coupler_joint(angle + shift) for shift in (-0.01, 0, 0.01))
    slope, bend = (after - before) / 0.02, (after - 2 * at + before) / 1e-4
    expected = {"": at, "v": slope * speed, "a": slope * acceleration + bend * speed**2}
    for order, values in expected.items():
        found = result[f"C.{order}x"] + 1j * result[f"C.{order}y"]
        assert np.abs(found - values).max() < (1e-6 if order else 1e-11) * np.abs(values).max()


@each_company
@each_motion
def test_a_jam_is_reported_when_it_happens(motion, second):
    sizes = {"crank": 60, "coupler": 70, "rocker": 55}
    dead = -math.degrees(math.acos((60**2 + 100**2 - 125**2) / (2 * 60 * 100)))
    with pytest.raises(molen.MechanismError, match="jams") as error:
        fourbar(motion, **sizes, second=second).simulate(4, 1)
    assert error.value.time == pytest.approx(time_at(motion, dead), abs=1e-6)


@each_company
@each_motion
def test_a_parallelogram_stays_one_through_its_flat_pose(motion, second):
    mechanism = fourbar(motion, crank=30, coupler=100, rocker=30, second=second)
    result = mechanism.set("joints.C.at", [130, 0]).simulate(4, 100)
    np.testing.assert_allclose(result["rocker.angle"], result["crank.angle"], atol=1e-6)


@pytest.mark.parametrize("limits", [None, [-90, 90]], ids=["alone", "beside"])
@each_motion
def test_an_arm_follows_up_to_its_limit(motion, limits):
    with pytest.raises(molen.MechanismError, match="'shoulder' passes its lower") as error:
        arm({"shoulder": motion, "elbow": SECOND}, [-100, 90], limits).simulate(4, 50)
    assert error.value.time == pytest.approx(time_at(motion, -100), abs=1e-6)
    result = error.value.result
    first, bend = (np.radians(law(each).sample(result["time"])[0]) for each in (motion, SECOND))
    tip = 100 * np.exp(1j * first) + 80 * np.exp(1j * (first + bend))
    np.testing.assert_allclose(result["tip.x"] + 1j * result["tip.y"], tip, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "alone", "beside"), [("steps", 4, 12), ("loop", 6, 6), ("keys", None, None)]
)
def test_periods_are_exact(name, alone, beside):
    assert fourbar(MOTIONS[name]).check()["period"] == alone
    assert fourbar(MOTIONS[name], second=SECOND).check()["period"] == beside


def test_a_pendulum_has_no_period_in_common_with_another_driver():
    assert arm({"shoulder": MOTIONS["pendulum"], "elbow": SECOND}).check()["period"] is None


@pytest.mark.parametrize("name", ["steps", "keys", "loop"])
def test_strides_are_long_at_rest_but_step_over_no_move(name):
    motion, times = law(MOTIONS[name]), [0.0]
    while times[-1] < 4:
        times.append(min(4, times[-1] + motion.stride_at(times[-1])))
    travel = np.abs(np.diff(motion.sample(np.linspace(0, 4, 40_001))[0])).sum()
    moves = np.abs(np.diff(motion.sample(np.array(times))[0]))
    assert len(times) < 120
    assert moves.sum() > 0.9 * travel
    assert moves.max() < 60


@each_motion
def test_a_motion_is_saved_as_it_was_declared(motion):
    assert fourbar(motion).to_dict()["drivers"]["crank"] == motion


def test_a_wave_runs_along_the_waving_arm():
    result = molen.load("waving_arm").simulate(rate=100)
    assert result["time"][-1] == 2
    heading, tip = np.pi / 2, 0
    for index, (length, amplitude) in enumerate([(100, 25), (80, 35), (55, 45)]):
        heading += np.radians(amplitude) * np.sin(np.radians(180 * result["time"] - 50 * index))
        tip += length * np.exp(1j * heading)
    np.testing.assert_allclose(result["tip.x"] + 1j * result["tip.y"], tip, atol=1e-9)
