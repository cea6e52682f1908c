"""Pictures, scenes and verdicts of long default runs lose neither their end nor a brief move."""

from xml.etree import ElementTree

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.analysis.collisions import collision_warnings
from molen_addon.api.solving import embodiment_of, poses_of
from molen_addon.export.svg import animated_svg
from molen_addon.scene.animation.channels import channel_keys_of
from tests.support.motions import arm, fourbar
from tests.support.pictures import SVG, scale_of

TWITCH = {"motion": "keys", "times": [0, 333, 333.2, 333.4, 900], "values": [0, 0, 90, 0, 0]}


def with_lever(mechanism, motion):
    mechanism.joint("L", [0, 300], ground=True).joint("M", [60, 300], trace=True)
    return mechanism.link("lever", ["L", "M"]).driver("lever", **motion)


def busy():
    """It starts up for 2 s, and then takes 120 s to come round, with 3000 turns of the elbow."""
    start = {"motion": "keys", "times": [0, 2], "values": [0, 50]}
    return with_lever(arm({"shoulder": start, "elbow": {"rpm": 1500}}), {"rpm": 0.5})


def with_post(mechanism, at):
    x, y = at
    shaft = {"kind": "shaft", "diameter": 9}
    mechanism.shape("post", **shaft, from_=[x, y, 40], to=[x, y, 99])
    return mechanism.shape("peg", **shaft, from_=[60, 300, 0], to=[60, 300, 70], on="lever")


def test_the_poses_of_a_result_go_on_to_its_end():
    result = busy().simulate(rate=1)
    assert result["time"][-1] == 122
    turns = result.pose("lever")[:, 0, 0] + 1j * result.pose("lever")[:, 1, 0]
    assert turns == pytest.approx(np.exp(1j * np.radians(3 * result["time"])))


def test_a_scene_of_only_the_start_says_so_and_is_judged_whole():
    embodiment = embodiment_of(with_post(busy(), (-60, 300)))
    assert (embodiment.poses.duration, embodiment.poses.span) == (10, 122)
    assert embodiment.poses.is_whole
    assert "only the first 10 s of 122 s" in embodiment.poses.warnings()[0]
    (line,) = (each for each in collision_warnings(embodiment) if "'peg'" in each)
    assert 56 < float(line.split()[-2]) < 60


@pytest.mark.parametrize("start", [333, 471.7, 802.3])
def test_a_brief_collision_beside_a_fast_motor_is_found(start):
    twitch = TWITCH | {"times": [0, start, start + 0.02, start + 0.04, 900]}
    mechanism = with_post(with_lever(fourbar({"rpm": 3000}), twitch), (42, 342))
    assert any("'peg'" in each for each in mechanism.check()["warnings"])


def test_a_picture_of_only_the_start_says_so():
    ticks = {"motion": "steps", "step": 0.01, "period": 1}
    start = {"motion": "keys", "times": [0, 2], "values": [0, 50]}
    with pytest.warns(molen.MolenWarning, match="only the first 10 s of 36002 s"):
        svg = animated_svg(embodiment_of(arm({"shoulder": start, "elbow": ticks})))
    assert "First 10 s of 36002 s" in svg


def test_baked_keys_hold_a_brief_move():
    turn = poses_of(with_lever(molen.Mechanism(), TWITCH)).turn("lever")
    assert channel_keys_of(turn, 900, 25, 1e-5).values.max() == pytest.approx(np.pi / 2, abs=1e-2)


@pytest.mark.browser
@pytest.mark.parametrize(("motion", "end"), [(TWITCH, 900), ({"rpm": 0.5}, 122)])
def test_a_picture_plays_a_long_run_beside_a_fast_motor(player, motion, end):
    start = {"motion": "keys", "times": [0, 2], "values": [0, 50]}
    mechanism = with_lever(fourbar({"rpm": 1500}, second=start), motion)
    svg = animated_svg(embodiment_of(mechanism))
    assert len(svg) < 100_000
    result, names = mechanism.simulate(rate=30), ["B", "C", "M"]
    chosen = np.r_[0 : 30 * end : 97, 9985:10005, 30 * end - 1].clip(max=30 * end - 1)
    solved = np.array([result[f"{name}.x"] + 1j * result[f"{name}.y"] for name in names]).T
    player.open(svg)
    shown = player.centers(["A", *names], result["time"][chosen]) / scale_of(svg)
    # A browser holds the time in single precision, which is 0.3 mm of the crank's way by then.
    assert np.abs(shown[:, 1:] - shown[:, :1] - solved[chosen]).max() < 1


def test_a_chart_shows_the_ticks_that_the_default_rate_skips(tmp_path):
    result = molen.load("clock").set("run", None).simulate()
    assert not result["second_hand.speed"].any()
    result.plot(tmp_path / "chart.svg", ["second_hand.speed", "time"])
    labels = [each.text for each in ElementTree.parse(tmp_path / "chart.svg").iter(SVG + "text")]
    assert any(text.replace("\N{MINUS SIGN}", "-") == "-60" for text in labels)  # the peak is -75
