"""Loops of gear pairs against arithmetic. tests/operators/test_loops.py compares what is seen."""

import math
from fractions import Fraction

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.analysis.seamless_loop import LoopFit, nearest_fit, shortest_fit, visible_period
from molen_addon.analysis.symmetry import PointCloud
from molen_addon.api.solving import poses_of
from molen_addon.editing.retiming import speed_up
from molen_addon.embodiment.wheels import wheel_pieces
from molen_addon.geometry.solids import transformed
from tests.support.blender import CASES


def loop_of(mechanism):
    poses = poses_of(mechanism)
    solids = {p: transformed(p.solid(), p.rotation, p.origin) for p in wheel_pieces(poses)}
    shapes = [PointCloud(p.body, "", s.vertices, s.triangles, p.origin) for p, s in solids.items()]
    return visible_period(poses, shapes)


@pytest.mark.parametrize("seed", range(6))
def test_a_pair_repeats_when_the_teeth_that_passed_suit_both_wheels_spokes(seed):
    random = np.random.default_rng(seed)
    teeth, spokes = random.integers(40, 99, 2).tolist(), random.choice([0, 3, 4, 5, 6], 2).tolist()
    pair = molen.Mechanism().gear("a", teeth=teeth[0], spokes=spokes[0])
    pair.gear("b", teeth=teeth[1], spokes=spokes[1], meshes="a").driver("a", rpm=7)
    passing = math.lcm(*(z // math.gcd(z, k) for z, k in zip(teeth, spokes, strict=True)))
    assert loop_of(pair) == Fraction(60 * passing, 7 * teeth[0])


def test_a_long_train_loops_after_one_tooth():
    train = molen.Mechanism().gear("g0", teeth=19, spokes=0).driver("g0", rpm=60)
    for index, teeth in enumerate((23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67), 1):
        train.gear(f"g{index}", teeth=teeth, spokes=0, meshes=f"g{index - 1}")
    assert poses_of(train).period > 1e17
    assert loop_of(train) == Fraction(1, 19)


def test_ticks_must_be_whole_too():
    ticking = molen.Mechanism().gear("a", teeth=30, spokes=0)
    assert loop_of(ticking.driver("a", motion="steps", step=8, period=1)) == 3  # two teeth


def test_fits():
    assert shortest_fit(Fraction(1, 18), Fraction(24)) == LoopFit(4, 3, 1)
    assert shortest_fit(Fraction(2), Fraction(30_000, 1001)) == LoopFit(60, 1, Fraction(1000, 1001))
    assert nearest_fit(Fraction(2), Fraction(24), 250) == LoopFit(250, 5, Fraction(24, 25))
    assert nearest_fit(Fraction(60), Fraction(24), 48) == LoopFit(48, 1, 30)


@pytest.mark.parametrize("file", ["clock", "pendulum", "arm_waypoints", CASES / "arm_sine.toml"])
def test_speeding_up_gives_the_same_poses_sooner(file):
    mechanism = molen.load(file)
    speed_up(document := mechanism.to_dict(), Fraction(5, 3))
    slow, fast = mechanism.simulate(2, 15), molen.Mechanism(**document).simulate("6/5", 25)
    targeted = [name for name in slow if ".target_" in name]
    for name in targeted or [name for name in slow if name.endswith(".angle")]:
        assert fast[name] == pytest.approx(slow[name], abs=1e-6), name


def test_speeding_up_scales_the_speeds_at_keys():
    keys = {"motion": "keys", "times": [0, 2], "values": [0, 90], "speeds": [10, 0]}
    speed_up({"drivers": {"crank": keys}}, Fraction(2))
    assert (keys["times"], keys["speeds"]) == ([0, 1], [20, 0])


@pytest.mark.parametrize("gravity", [None, [0, -1.62], [3, -4], [0, 0, -9.81]])
@pytest.mark.parametrize("mass", [None, 2])
def test_a_pendulum_speeds_up_under_any_default_gravity(gravity, mass):
    mechanism = molen.load("pendulum").set("run.gravity", gravity).set("links.rod.mass", mass)
    speed_up(document := mechanism.to_dict(), Fraction(5, 4))
    before, after = (
        each.simulate(*run)
        for each, run in ((mechanism, (2.5, 40)), (molen.Mechanism(**document), (2, 50)))
    )
    assert after["rod.angle"] == pytest.approx(before["rod.angle"], abs=1e-6)
