import numpy as np
import pytest
from scipy.interpolate import PchipInterpolator

import molen_addon as molen
from tests.support.motions import arm, assert_independent, assert_true_derivatives, law_of


def random_keys(seed):
    random = np.random.default_rng(seed)
    count = random.integers(2, 9)
    times = np.cumsum(random.choice([0.05, 0.3, 1, 4], count)).round(2)
    return times, random.choice([-80, -1, 0, 0, 2, 3, 90], count) + np.eye(count)[0] / 2


@pytest.mark.parametrize("loop", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_it_passes_each_key_smoothly_and_stays_between_them(seed, loop):
    times, values = random_keys(seed)
    law = law_of(motion="keys", times=times, values=values, loop=loop)
    np.testing.assert_allclose(law.sample(times)[0], values, atol=1e-11)
    np.testing.assert_allclose(law.sample(times - 1e-11)[1], law.sample(times)[1], atol=1e-5)
    for index in range(len(times) - 1):
        between = law.sample(np.linspace(*times[index : index + 2], 50))[0]
        assert (np.diff(between) * np.sign(values[index + 1] - values[index]) >= -1e-11).all()
    anywhere = np.random.default_rng(seed).uniform(-1, 30, 2000)
    assert_true_derivatives(law.sample, anywhere, 1e-7)
    assert_independent(lambda: law.sample, anywhere)


@pytest.mark.parametrize("seed", range(6))
def test_a_loop_is_scipys_pchip_through_the_repeated_keys(seed):
    times, values = random_keys(seed)
    law = law_of(motion="keys", times=times, values=values, loop=True)
    laps = np.arange(-99, 99)[:, None]
    period, gain = times[-1] - times[0], values[-1] - values[0]
    curve = PchipInterpolator((times[:-1] + laps * period).flat, (values[:-1] + laps * gain).flat)
    at = np.linspace(0, 3 * period, 500) + 1e-5
    for order, found in enumerate(law.sample(at)):
        np.testing.assert_allclose(found, curve(at, order), rtol=1e-7, atol=1e-6)
    assert (float(law.period), float(law.drift)) == pytest.approx((period, gain / period))


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("loop", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_its_turning_times_hold_every_new_extreme(seed, loop, closed):
    times, values = random_keys(seed)
    values[-1] = values[0] if closed else values[-1]
    law = law_of(motion="keys", times=times, values=values, loop=loop)
    turning = law.turning_times(25)
    assert (np.diff(turning) > 0).all()
    for end in (0.7, 6, 25):
        corners = law.sample(np.concatenate([[0, end], turning[turning < end]]))[0]
        values = law.sample(np.linspace(0, end, 5000))[0]
        assert corners.min() - 1e-9 <= values.min() <= values.max() <= corners.max() + 1e-9


def test_played_once_it_holds_its_ends():
    law = law_of(motion="keys", times=[1, 2, 3], values=[5, 10, 40])
    found = np.array(law.sample(np.array([-0.1, 0, 0.9, 3, 1e9])))
    assert found.tolist() == [[5, 5, 5, 40, 40], [0] * 5, [0] * 5]
    assert law.period is None


def test_a_sample_on_a_key_gets_the_later_side_in_every_lap():
    law = law_of(motion="keys", times=[0, 0.1, 0.3], values=[0, 1, 0], loop=True)
    acceleration = law.sample(np.arange(30_000) / 10)[2].reshape(-1, 3)
    np.testing.assert_allclose(acceleration - [600, -150, 0], 0, atol=1e-6)


def test_keys_on_the_limits_do_not_pass_them():
    keys = {"motion": "keys", "times": [0, 0.1, 2, 2.1], "values": [0, 44, 45, -45]}
    result = arm({"shoulder": keys, "elbow": keys}, [-45, 45], [-45, 45]).simulate(3, 200)
    assert np.abs(result["elbow.angle"]).max() == pytest.approx(45, abs=1e-12)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"times": [0, 1], "values": [1]}, "values: there are 1 values for 2 times"),
        ({"times": [0, 1, 1], "values": [1, 2, 3]}, "times: 1 follows 1"),
        ({"times": [0, 1], "values": [1, 2], "start": 3}, "start: keys start at"),
    ],
)
def test_bad_keys_are_refused(keys, message):
    with pytest.raises(molen.InputError, match=message):
        molen.Mechanism().driver("arm", motion="keys", **keys)
