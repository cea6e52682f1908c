import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicHermiteSpline

import molen_addon as molen
from molen_addon.model.design import TARGETS
from molen_addon.model.values import BadValueError
from tests.support.motions import arm, assert_true_derivatives, law_of

TIMES = [0, 0.4, 1, 1.5]
POINTS = [[100, 40, 0], [60, 90, 5], [120, -20, 0], [100, 40, 0]]
SPEEDS = [[10, 0, 0], [-90, 30, 2], [0, 0, 0], [10, 0, 0]]
START = np.array([90.0, 30, 0])
AT = np.linspace(0.003, 1.497, 200)


def curve(**keys):
    table = {"motion": "keys", "times": TIMES, "positions": POINTS} | keys
    return TARGETS.read(table).curve("tip", START)


def test_with_speeds_it_is_scipys_hermite_spline():
    true = CubicHermiteSpline(TIMES, POINTS, SPEEDS)
    path = curve(velocities=SPEEDS, loop=True).sample(AT + 3)
    law = law_of(motion="keys", times=TIMES, values=[100, 60, 120, 100], speeds=[10, -90, 0, 10])
    for order in range(3):
        np.testing.assert_allclose(path[order], true(AT, order).T, atol=1e-8)
        np.testing.assert_allclose(law.sample(AT)[order], true(AT, order)[:, 0], atol=1e-8)


@pytest.mark.parametrize("first", [0, 2])
def test_without_them_each_axis_is_a_drivers_keys_and_it_rests_at_both_ends(first):
    times, at = np.add(TIMES, first), np.linspace(0.001, 5, 300)
    found = curve(times=times).sample(at)
    for axis in range(3):
        law = law_of(motion="keys", times=times, values=np.array(POINTS)[:, axis])
        np.testing.assert_allclose(found[:, axis], law.sample(at), atol=1e-9)


@pytest.mark.parametrize("loop", [False, True])
def test_a_glide_after_it_obeys_the_springs_equation(loop):
    path, glide = curve(loop=loop), curve(loop=loop, response=0.5, damping_ratio=0.4)
    w, at = 4 * np.pi, np.linspace(0.01, 2.01, 40)

    def spring(time, state):
        pull = w * w * (path.sample(np.array([time]))[0, :, 0] - state[:3])
        return [*state[3:], *(pull - 0.8 * w * state[3:])]

    true = solve_ivp(spring, (0, 2.01), [*START, 0, 0, 0], t_eval=at, rtol=1e-8, atol=1e-8).y
    np.testing.assert_allclose(glide.sample(at)[0], true[:3], atol=1e-4)
    assert_true_derivatives(glide.sample, at)


def test_a_limit_that_is_passed_between_two_keys_is_noticed():
    keys = {"motion": "keys", "times": [0, 1], "values": [0, 0], "speeds": [100, -100]}
    with pytest.raises(molen.MechanismError) as caught:
        arm({"shoulder": keys, "elbow": {"rpm": 0}}, shoulder=[-5, 24]).simulate(1, 1)
    assert caught.value.time == pytest.approx(0.4)  # 100 t (1 - t) = 24


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"velocities": SPEEDS[:2]}, "2 velocities for 4 times"),
        ({"times": [0, 1, 1, 2]}, "must rise"),
        ({"loop": True, "positions": [*POINTS[:3], [0, 0]]}, "last position is its first"),
    ],
)
def test_a_bad_table_is_refused(keys, words):
    with pytest.raises(BadValueError, match=words):
        curve(**keys)
