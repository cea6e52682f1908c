import numpy as np
import pytest

from molen_addon.export.keyframes import choose_keys, smooth_keys


def worst(keys, sample):
    times = np.random.default_rng(1).uniform(keys.times[0], keys.times[-1], 200_000)
    return np.abs(keys.at(times) - sample(times)[0]).max()


@pytest.mark.parametrize("turns", [1, 7.3, 192])
def test_a_circle_takes_few_keys_and_few_calls(turns):
    w, calls = 2 * np.pi * turns, []

    def circling(t):
        calls.append(len(t))
        return np.array([np.cos(w * t), np.sin(w * t)]), w * np.array(
            [-np.sin(w * t), np.cos(w * t)]
        )

    keys = smooth_keys(circling, 0, 1, 1e-5, 10**6)
    assert len(calls) <= 5
    # A Hermite step h errs by h^4 / 384 times the fourth derivative.
    assert len(keys.times) < 1.25 * w / (384 * 1e-5) ** 0.25
    assert worst(keys, circling) <= 1e-5
    assert smooth_keys(circling, 0, 1, 1e-5, 10) is None


@pytest.mark.parametrize("seed", range(12))
def test_bumps_and_corners_are_followed_or_declined(seed):
    at, width, height, kink = np.random.default_rng(seed).uniform(
        [0.2, -2.5, -4, -5], [0.8, -1, 0, -2]
    )
    width, height, kink = 10**width, 10**height, 10**kink * (seed % 2)

    def sample(t):
        u = (t[None] - at) / width
        bump = height * np.exp(-(u**2))
        return bump + kink * np.abs(t - 0.37), -2 * u / width * bump + kink * np.sign(t - 0.37)

    keys = smooth_keys(sample, 0, 1, 1e-5, 10**6)
    assert worst(keys, sample) <= 1e-5 if keys else kink


def test_a_jump_is_declined():
    assert smooth_keys(lambda t: (1.0 * (t > 0.3)[None], 0 * t[None]), 0, 1, 1e-4, 1000) is None


def test_a_fast_fit_is_the_smooth_one_and_falls_back_at_a_jump():
    def wave(t):
        return np.sin(9 * t)[None], 9 * np.cos(9 * t)[None]

    fast = choose_keys(wave, 0, 1, 1e-5, fast=True)
    assert fast.times.tolist() == smooth_keys(wave, 0, 1, 1e-5, 1000).times.tolist()
    keys = choose_keys(lambda t: (1.0 * (t > 0.3)[None], 0 * t[None]), 0, 1, 1e-4, fast=True)
    assert keys.at(np.array([0.3 - 1e-8, 0.3 + 1e-8]))[0].tolist() == [0, 1]


@pytest.mark.parametrize("gap", [1e-16, 1e-12, 1e-8, 1e-5])
def test_marks_that_nearly_coincide_cost_few_keys(gap):
    def noisy(times):
        return np.sin(times)[None] + 1e-10 * np.sin(1e13 * times), np.cos(times)[None]

    plain = smooth_keys(noisy, 0, 2, 1e-6, 10_000)
    marked = smooth_keys(noisy, 0, 2, 1e-6, 10_000, [0, gap, 1, 1 + gap, 2 - gap, 2])
    assert len(marked.times) < len(plain.times) + 40
    assert (marked.times[0], marked.times[-1]) == (0, 2)
