"""Closed-form signals, written as F-curves and read back by Blender's own evaluator."""

import math

import numpy as np
import pytest

from molen_addon.export.keyframes import TooManyKeys
from molen_addon.scene.animation.channels import channel_keys_of
from molen_addon.solver.trajectory.poses import Signal

pytestmark = pytest.mark.blender

TOLERANCE = math.radians(0.001)


def steady(rpm, start=0.3):
    speed = rpm * math.tau / 60
    return Signal(
        lambda t: (start + speed * t[None], speed + 0 * t[None]), False, True, 60 / abs(rpm)
    )


def wavy(period, turns, repeats=True):
    """An angle that gains `turns` a period, unevenly."""
    w = math.tau / period

    def sample(t):
        t = t[None]
        value = turns * w * t + 0.6 * np.sin(w * t) + 0.2 * np.cos(3 * w * t)
        return value, w * (turns + 0.6 * np.cos(w * t) - 0.6 * np.sin(3 * w * t))

    return Signal(sample, False, False, period if repeats else None)


def baked(bpy, signal, duration, fps):
    from molen_addon.scene.animation import fcurves

    item = bpy.data.objects.new("part", None)
    track = channel_keys_of(signal, duration, fps, TOLERANCE, math.tau)
    fcurves.write(item, "rotation_euler", track, first=2)
    (curve,) = fcurves.fcurves_of(item)
    return curve


def worst(curve, signal, frames, fps):
    """In degrees, whole turns aside."""
    frames = frames.astype(np.float32).astype(float)
    got = np.array([curve.evaluate(frame) for frame in frames])
    error = got - signal.sample((frames - 1) / fps)[0][0]
    return np.degrees(np.abs((error + math.pi) % math.tau - math.pi).max())


@pytest.mark.parametrize("fps", [24, 30 / 1.001])
@pytest.mark.parametrize(
    ("signal", "duration"),
    [
        (steady(30), 2),
        (steady(1 / 720), 40_000 / 30),
        (steady(1000), 10),
        (steady(-1000 * 17 / 53), 3600),
        (steady(1000 * math.sqrt(2)), 3600),
        (steady(3000), 30_000),
        (wavy(2, 0), 2),
        (wavy(2, 1), 20),
        (wavy(60 / 47, -1), 3600),
        (wavy(0.06, 1), 3600),
        (wavy(0.06 * math.sqrt(2), -1), 60),
        (wavy(0.06, 0), 1),
        (wavy(0.3, 1, repeats=False), 30),
    ],
)
def test_an_angle_is_right_on_frames_and_between(bpy, signal, duration, fps):
    curve = baked(bpy, signal, duration, fps)
    random = np.random.default_rng(1)
    last = int(duration * fps)
    frames = np.concatenate([[1, last + 1], random.integers(1, last + 1, 1500)])
    assert worst(curve, signal, frames, fps) < 0.005
    between = random.uniform(1, last + 1, 1500)
    assert worst(curve, signal, between, fps) < 0.1


def test_a_steady_turn_takes_two_keys_and_counts_its_turns(bpy):
    curve = baked(bpy, steady(60, start=0), 10, 24)
    assert len(curve.keyframe_points) == 2
    assert curve.evaluate(1 + 24 * 20) == pytest.approx(20 * math.tau)


def test_an_hour_of_periodic_motion_takes_one_period_of_keys(bpy):
    short, long = (baked(bpy, wavy(2, 0), duration, 24) for duration in (2, 3600))
    assert len(long.keyframe_points) == len(short.keyframe_points) < 100


def test_an_uneven_turn_counts_its_turns_from_cycle_to_cycle(bpy):
    curve = baked(bpy, wavy(2, 1), 2, 24)
    assert curve.evaluate(1 + 48 * 5) - curve.evaluate(1) == pytest.approx(5 * math.tau)


def test_motion_that_does_not_repeat_holds_its_last_pose(bpy):
    signal = wavy(2, 1, repeats=False)
    end = signal.sample(np.array([1.3]))[0][0, 0]
    assert baked(bpy, signal, 1.3, 24).evaluate(500) == pytest.approx(end, abs=5e-5)


@pytest.mark.parametrize("moment", [1, 1.00001, 0.7313])
@pytest.mark.parametrize("step", [0, 0.5])
def test_a_corner_or_a_jump_does_not_spoil_its_neighbourhood(bpy, moment, step):
    def sample(t):
        after = t[None] >= moment
        return np.abs(t[None] - moment) + step * after, np.where(after, 1.0, -1.0)

    signal = Signal(sample, False, False, None)
    curve = baked(bpy, signal, 2, 24)
    assert worst(curve, signal, np.arange(1, 49.01, 0.25), 24) < 0.005


def test_motion_without_end_of_keys_is_refused():
    with pytest.raises(TooManyKeys):
        channel_keys_of(steady(1e6 * math.sqrt(2)), 40_000, 24, 1e-12, math.tau * 1e-3)
