"""A part whose axis stays fixed turns, and takes its torque, about that axis."""

import math
from pathlib import Path

import numpy as np
import pytest

import molen_addon as molen
from tests.support.linkages import BACKENDS

both = pytest.mark.parametrize("backend", BACKENDS)
CARDAN = Path(__file__).parents[2] / "embodiment/mechanisms/double_cardan.toml"


def middle_speed(result):
    """Hooke's law for shafts at acos 0.8, where the input's pin starts square to their plane."""
    turn = np.radians(result["inp.angle"])
    return result["inp.speed"] * 0.8 / (1 - 0.36 * np.sin(turn) ** 2)


@both
def test_the_middle_shaft_of_a_double_cardan_joint(backend):
    result = molen.load(CARDAN).load("mid", torque=-10).simulate(1, 400, backend=backend)
    assert result["mid.speed"] == pytest.approx(middle_speed(result))
    assert (result["mid.speed"].min(), result["mid.speed"].max()) == pytest.approx((288, 450))
    assert result["mid.angle"][-1] == pytest.approx(360)
    assert result["inp.torque"] == pytest.approx(10 * result["mid.speed"] / 360)
    assert result["inp.torque"][:-1].mean() == pytest.approx(10)


@both
def test_its_inertia_is_about_that_axis_and_so_is_a_wheel_on_it(backend):
    mechanism = molen.load(CARDAN).set("links.mid.inertia", 0.01)
    mechanism.pulley("disc", diameter=60, on="mid", at=[120, 90, 0], axis=[-4, -3, 0], inertia=0.02)
    result = mechanism.simulate(1, 40, backend=backend)
    assert result["disc.speed"] == pytest.approx(-middle_speed(result))
    torque = 0.03 * np.radians(result["mid.accel"]) * result["mid.speed"] / 360
    assert result["inp.torque"] == pytest.approx(torque, abs=1e-9)


def test_it_can_be_driven():
    data = molen.load(CARDAN).to_dict() | {"drivers": {"mid": {"rpm": 60}}}
    result = molen.Mechanism(**data).simulate(2, 20)
    assert middle_speed(result) == pytest.approx(360)
    assert result["out.angle"][-1] == pytest.approx(720)


def test_a_link_turns_about_its_bearing_whichever_joint_comes_first():
    result = molen.load(CARDAN).set("links.out.joints", ["b2", "O"]).simulate(1, 20)
    assert result["out.speed"] == pytest.approx(360)


def test_a_torque_on_a_link_in_space_comes_from_outside_as_in_the_plane():
    arm = molen.Mechanism().joint("post", [0, 0, 0], ground=True)
    arm.joint("shoulder", [0, 0, 50], axis=[0, 1, 0]).joint("elbow", [80, 0, 50], axis=[0, 1, 0])
    arm.link("turret", ["post", "shoulder"]).link("upper", ["shoulder", "elbow"])
    arm.link("fore", ["elbow"]).load("fore", torque=math.e)
    result = (
        arm.driver("post", rpm=5).driver("shoulder", rpm=3).driver("elbow", rpm=2).simulate(1, 2)
    )
    torques = [result[f"{name}.torque"][-1] for name in ("post", "shoulder", "elbow")]
    assert torques == pytest.approx([0, -math.e, -math.e])
