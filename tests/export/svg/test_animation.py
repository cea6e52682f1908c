"""Planar mechanisms, played in Chromium and compared with the solver."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

import molen_addon as molen
from tests.support.pictures import SVG, case, drawn, scale_of

RATE = 97  # samples a second, in step with no key


def assert_plays_as_solved(player, data, duration):
    """Every joint is within 0.1% of the mechanism's size, and every gear within 0.05 degrees."""
    mechanism, svg = drawn(data)
    result = mechanism.simulate(duration=duration, rate=RATE)
    joints, gears = list(data.get("joints", ())), list(data.get("gears", ()))
    gears = [name for name in gears if "copies" not in data["gears"][name]]
    times = result["time"]
    player.open(svg)
    if joints:
        solved = np.array([result[f"{name}.x"] + 1j * result[f"{name}.y"] for name in joints]).T
        shown = player.centers(joints, times) / scale_of(svg)
        error = np.abs((shown - shown[0, 0]) - (solved - solved[0, 0])).max()
        assert error < 1e-3 * max(np.ptp(solved.real), np.ptp(solved.imag))
    if gears:
        solved = np.array([result[f"{name}.angle"] for name in gears]).T
        shown = player.angles(gears, times)
        error = (shown - shown[0]) - (solved - solved[0])
        assert np.abs((error + 180) % 360 - 180).max() < 0.05
    return svg


@pytest.mark.browser
@pytest.mark.parametrize(
    ("name", "duration"),
    [
        ("geared_fourbar", 3.2),
        ("jansen", 3),
        ("slider_crank", 2),
        ("whitworth", 2),
        ("near_change_point", 2),
        ("planetary", 4),
        ("geared_fivebar", 3),
        ("boom", 9),
        ("train20", 1),
        ("ik_unreachable", 5),
    ],
)
def test_loops_follow_the_solver_across_their_seams(player, name, duration):
    svg = assert_plays_as_solved(player, case(name), duration)
    assert "freeze" not in svg


@pytest.mark.browser
def test_the_teeth_are_still_in_mesh_after_an_hour(player):
    assert_plays_as_solved(player, case("geared_fourbar"), 1)
    later = player.angles(["wheel", "pinion"], [0.25, 3600.25])
    np.testing.assert_allclose(later[1], later[0], atol=0.05)


@pytest.mark.browser
@pytest.mark.parametrize(("factor", "offset"), [(1e-4, 0), (1e4, 0), (1, 3e6)])
def test_size_and_place_do_not_matter(player, factor, offset):
    data = case("fourbar")
    for joint in data["joints"].values():
        joint["at"] = [factor * each + offset for each in joint["at"]]
    for link in data["links"].values():
        link["length"] *= factor
    assert_plays_as_solved(player, data, 1)


def sliding_ladder():
    return {
        "joints": {
            "foot": {"at": [20, 0], "slides": {"along": [1, 0]}},
            "head": {"at": [0, 100], "slides": {"along": [0, 1]}},
        },
        "links": {"ladder": {"joints": ["foot", "head"]}},
        "drivers": {"foot": {"speed": 25}},
        "run": {"duration": 3},
    }


@pytest.mark.browser
def test_other_motion_plays_once_and_holds(player):
    assert_plays_as_solved(player, sliding_ladder(), 3)
    start, *ends = player.centers(["head"], [0, 3, 3.4, 100])[:, 0]
    assert abs(ends[0] - start) > 20
    np.testing.assert_allclose(ends, ends[0], atol=0.01)


@pytest.mark.browser
def test_a_period_too_long_to_store_plays_once(player):
    data = case("arm_sine")
    for driver, period in zip(data["drivers"].values(), (1.01, 1.03, 1.07), strict=False):
        driver["period"] = period
    data["run"] = {"duration": 3}
    assert len(assert_plays_as_solved(player, data, 3)) < 60_000


@pytest.mark.browser
@pytest.mark.parametrize("name", ["geared_fourbar", "belts", "hooke"])
def test_without_animation_it_shows_the_pose_at_time_0(player, name):
    _, svg = drawn(case(name))
    player.open(svg)
    playing = player.pixels(0)
    player.open(re.sub(r"<animate[^>]*>", "", svg))
    assert (np.abs(player.pixels() - playing).max(axis=2) > 40).mean() < 1e-4


@pytest.mark.browser
def test_it_plays_inside_an_img(player):
    _, svg = drawn(case("geared_fourbar"))
    player.embed(svg)
    first = player.pixels()
    assert any((player.pixels() != first).any(axis=2).mean() > 0.01 for _ in range(50))


@pytest.mark.browser
@pytest.mark.parametrize("name", ["jansen", "whitworth", "rssr"])
def test_nothing_leaves_the_frame(player, name):
    mechanism, svg = drawn(case(name))
    player.open(svg)
    for time in np.linspace(0, mechanism.simulate()["time"][-1], 8, endpoint=False):
        pixels = player.pixels(time).copy()
        pixels[4:-4, 4:-4] = 255
        assert (pixels == 255).all()


@pytest.mark.browser
@pytest.mark.parametrize("rpm", [20, -20])
def test_a_belts_marks_move_with_the_rim_of_its_pulley(player, rpm):
    _, svg = drawn(
        {
            "pulleys": {"a": {"diameter": 40, "at": [0, 0]}, "b": {"diameter": 40, "at": [100, 0]}},
            "belts": {"belt": {"around": ["a", "b"]}},
            "drivers": {"a": {"rpm": rpm}},
        }
    )
    player.open(svg)
    scale, (a, b) = scale_of(svg), player.centers(["a", "b"], [0])[0]
    row = round(-a.imag - 20 * scale)
    top = np.s_[row - 12 : row + 4, round(a.real + 20 * scale) : round(b.real - 20 * scale), 0]
    speed = -rpm / 60 * np.pi * 40 * scale
    for time in (0, 41.7):
        before, after = (player.pixels(time + k * 5 / abs(speed))[top].sum(axis=0) for k in (0, 1))
        misfits = [np.abs(np.roll(before, k) - after)[9:-9].sum() for k in range(-8, 9)]
        assert np.argmin(misfits) - 8 == 5 * np.sign(speed)


@pytest.mark.browser
def test_a_traced_path_passes_through_its_joint(player):
    data = case("fourbar")
    data["joints"]["C"]["trace"] = True
    player.open(drawn(data)[1])
    places = player.centers(["C"], np.linspace(0, 1, 23))[:, 0]
    on_path = """([x, y]) => document.querySelector('[data-name="C.path"]')
        .isPointInStroke(new DOMPoint(x, y))"""
    assert all(player.page.evaluate(on_path, [at.real, -at.imag]) for at in places)


@pytest.mark.browser
def test_a_targets_marker_follows_it_beyond_the_tips_reach(player):
    data = case("ik_unreachable")
    mechanism, svg = drawn(data)
    result = mechanism.simulate(duration=5, rate=13)
    player.open(svg)
    marker, tip = player.centers(["tip.target", "tip"], result["time"]).T / scale_of(svg)
    apart = (
        result["tip.target_x"] - result["tip.x"] + 1j * (result["tip.target_y"] - result["tip.y"])
    )
    assert np.abs(apart).max() > 5
    np.testing.assert_allclose(marker - tip, apart, atol=0.1)


@pytest.mark.parametrize("view", [None, "iso", "front"])
@pytest.mark.parametrize(
    "data",
    [
        {"gears": {"held": {"teeth": 12, "on": "ground"}}},
        {"gears": {"a": {"teeth": 12}}, "drivers": {"a": {"rpm": 0}}},
        sliding_ladder() | {"run": {"duration": 0}},
    ],
)
def test_what_does_not_move_is_a_still_picture(data, view):
    _, svg = drawn(data, view)
    assert "data-name" in svg
    assert not re.search("<animate|nan|inf", svg)


def test_it_is_small_and_the_same_however_many_samples_are_solved():
    data = case("geared_fourbar")
    _, svg = drawn(data)
    data["run"] = {"duration": 50, "rate": 100_000}
    assert len(svg.encode()) < 60_000
    assert drawn(data)[1] == svg


def test_every_part_and_joint_has_one_element_with_no_label_inside():
    data = case("geared_fourbar")
    root = ElementTree.fromstring(drawn(data)[1])
    for name in (*data["joints"], *data["links"], *data["gears"]):
        (found,) = (each for each in root.iter() if each.get("data-name") == name)
        assert not list(found.iter(SVG + "text"))
    assert {"A", "B", "C", "D", "Four-bar"} <= {each.text for each in root.iter(SVG + "text")}


@pytest.mark.parametrize("name", ['"><script>alert(1)</script>', "a&amp;b\t'c'", "風車 {0}"])
def test_names_stay_text(name):
    data = sliding_ladder() | {"name": name + "\x01"}
    data["joints"][name] = data["joints"].pop("head")
    data["links"]["ladder"]["joints"][1] = name
    root = ElementTree.fromstring(drawn(data)[1])
    assert not list(root.iter(SVG + "script"))
    assert name in {each.get("data-name") for each in root.iter()}
    assert root.find(SVG + "title").text == name + "\ufffd"


@pytest.mark.browser
@pytest.mark.parametrize("bare", [False, True])
def test_a_clock_ticks_on_for_ever(player, bare):
    """Without its case it is drawn flat, and then each wheel's own group turns."""
    clock = molen.load("clock").set("joints.minute_tip.trace", True)
    if bare:
        clock.set("run", None).set("shapes", None)
    _, svg = drawn(clock.to_dict())
    assert len(svg) < 300_000 and "freeze" not in svg and "minute_tip.path" in svg
    result = clock.simulate(3 * 86_400, rate="3/1000")  # between ticks, and amid them below
    amid = clock.simulate(70, rate=RATE)
    tips, wheels = ["hour_tip", "minute_tip", "second_tip"], ["third_wheel", "hour_wheel"]
    player.open(svg)
    for each, chosen in ((result, slice(None, None, 7)), (amid, slice(-300, None))):
        times = each["time"][chosen]
        solved = np.array([each[f"{name}.x"] + 1j * each[f"{name}.y"] for name in tips]).T[chosen]
        shown = player.centers(["center", *tips], times) / scale_of(svg)
        assert np.abs(shown[:, 1:] - shown[:, :1] - solved).max() < 0.2
        if bare:
            solved = np.array([each[f"{name}.angle"] for name in wheels]).T[chosen]
            error = player.angles(wheels, times) - player.angles(wheels, [0]) - solved
            assert np.abs((error + 180) % 360 - 180).max() < 0.05
