from fractions import Fraction

import numpy as np
import pytest

import molen_addon as molen
from tests.support.motions import assert_independent, assert_true_derivatives, law_of


def test_it_rises_then_rests_on_whole_steps():
    law = law_of(10, motion="steps", step=-6, rise=0.25)
    for lap in (0, 1, 86_399):
        value, speed, acceleration = law.sample(lap + np.array([0, 0.125, 0.25, 0.6, 1]))
        assert (value + 6 * lap).tolist() == [10, 7, 4, 4, 4]
        assert speed.tolist() == [0, -45, 0, 0, 0]
        assert not acceleration.any()
    assert (law.period, law.drift) == (1, -6)


@pytest.mark.parametrize("rise", [None, 0.01, "1/3"])
def test_it_is_a_sound_law(rise):
    law = law_of(motion="steps", step=30, period="1/3", rise=rise)
    times = np.linspace(-0.4, 2, 4001) + 1e-4
    assert_true_derivatives(law.sample, times, 1e-7)
    assert_independent(lambda: law.sample, times)
    assert np.diff(law.sample(times)[0]).min() >= 0


def test_a_clock_that_ticks_has_an_exact_period():
    clock = molen.Mechanism().gear("pinion", teeth=16).gear("wheel", teeth=60, meshes="pinion")
    clock.driver("pinion", motion="steps", step="360/7", period=0.5)
    assert clock.check()["period"] == Fraction(7, 2) * 15


def test_a_rise_longer_than_the_period_is_refused():
    with pytest.raises(molen.InputError, match=r"drivers.hand.rise: .* at most the period, 1 s"):
        molen.Mechanism().driver("hand", motion="steps", step=6, rise=2)
