"""Followers' motion and cams' figures, against closed forms."""

import math
import re

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.analysis.explanation import explain
from molen_addon.model.errors import ordinal
from tests.support.cams import FOLLOWERS, LAWS, cam, jets_of, levels, segments
from tests.support.linkages import BACKENDS

both = pytest.mark.parametrize("backend", BACKENDS)


def in_time(jets, speed):
    return jets * [[1], [speed], [speed**2]]


def assert_jets(found, wanted, tolerance=1e-10):
    for row, other in zip(found, wanted, strict=True):
        np.testing.assert_allclose(row, other, rtol=0, atol=tolerance * np.abs(other).max())


@both
@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("rpm", [60, -60])
def test_a_follower_keeps_its_law_and_takes_the_later_side_of_each_corner(law, rpm, backend):
    listed = segments(law, "harmonic")
    result = cam(segments=listed, rpm=rpm).simulate(2, 360, backend=backend)
    wanted = levels(listed, 6 * rpm * result["time"], np.sign(rpm))
    assert_jets(jets_of(result, "follower"), in_time(wanted, 6 * rpm))


@both
@pytest.mark.parametrize(("motion", "face"), FOLLOWERS)
def test_every_follower_on_a_clockwise_cam_with_a_phase(motion, face, backend):
    mechanism = cam(motion, face, offset=6, rpm=-60, clockwise=True, phase=40)
    result = mechanism.simulate(rate=72, backend=backend)
    wanted = in_time(levels(segments(), 40 + 360 * result["time"]), 360)
    wanted[0] -= wanted[0, 0]
    assert result["time"][-1] == 1
    assert_jets(jets_of(result, "follower"), wanted)


@pytest.mark.parametrize(
    ("changes", "sign"),
    [
        ({"links.follower.slides.along": [0, -1]}, -1),
        ({"joints.tip.at": [0, -50], "joints.guide.at": [0, -110]}, -1),
        ({"cams.cam.axis": [0, 0, -1]}, 1),
    ],
)
def test_a_rise_leads_away_from_the_axle_to_the_base_radius_that_is_given(changes, sign):
    mechanism = cam(base_radius=25, roller_radius=5)
    for path, value in changes.items():
        mechanism.set(path, value)
    result = mechanism.simulate(rate=36)
    wanted = levels(segments(), 360 * result["time"])[0]
    np.testing.assert_allclose(result["follower.travel"], sign * wanted, atol=1e-11)
    np.testing.assert_allclose(np.abs(result["tip.y"]), 30 + wanted, atol=1e-11)


@pytest.mark.parametrize(("motion", "face"), FOLLOWERS)
@pytest.mark.parametrize("clockwise", [False, True])
def test_the_base_radius_is_the_one_given(motion, face, clockwise):
    mechanism = cam(motion, face, 7, base_radius=33, phase=70, clockwise=clockwise)
    mechanism.set("joints.tip.axis", [0, 0, -1])
    if motion == "swinging":
        mechanism.set("joints.pivot", {"at": [80, 60], "ground": True, "axis": [0, 0, -1]})
    assert mechanism.check()["cams"]["cam"]["base_radius"] == pytest.approx(33, abs=1e-9)


@both
def test_a_long_run_stays_exact_at_any_rate(backend):
    mechanism = cam(rpm=-6000)
    result = mechanism.simulate(1000, "12/5", backend=backend)  # 100,000 turns, often at a corner
    wanted = levels(segments(), -(15_000 * np.arange(2401) % 360.0), -1)
    assert_jets(jets_of(result, "follower"), in_time(wanted, -36_000), 1e-8)


@both
def test_a_rocking_cam_from_a_start(backend):
    mechanism = cam(rpm=None).driver("cam", motion="sine", amplitude=200, period=2, start=75)
    result = mechanism.simulate(rate=101, backend=backend)
    angle, speed, accel = jets_of(result, "cam")
    s, ds, dds = levels(segments(), angle, np.sign(speed))
    assert (angle[0], result["time"][-1]) == (pytest.approx(75), 2)
    assert_jets(jets_of(result, "follower"), [s, ds * speed, dds * speed**2 + ds * accel])


@both
def test_a_cam_on_a_geared_shaft_drives_a_linkage_through_a_pin_in_a_slot(backend):
    mechanism = (
        molen.Mechanism()
        .joint("tip", [0, 50], slides={"along": [0, 1]})
        .joint("block", [80, 110], slides={"along": [1, 0]})
        .link("rod", ["tip", "block"])
        .gear("wheel", teeth=54, at=[0, 0])
        .gear("pinion", teeth=18, meshes="wheel", toward=-90)
        .cam("cam", on="wheel", follower="tip", segments=segments())
        .driver("pinion", rpm=-180)
    )
    result = mechanism.simulate(rate=360, backend=backend)
    s, v, a = in_time(levels(segments(), 360 * result["time"]), 360)
    x = np.sqrt(100**2 - (60 - s) ** 2)
    vx = (60 - s) * v / x
    assert_jets(jets_of(result, "block"), [x - 80, vx, ((60 - s) * a - v * v - vx * vx) / x])
    report = mechanism.check()
    assert (report["period"], report["mobility"], report["gruebler"]) == (1, 1, 1)
    assert report["ratios"]["cam"] == "-1/3"
    assert report["warnings"] == []


def test_a_cam_on_a_rocker():
    mechanism = molen.load("fourbar").set("joints.D.at", [100, 0])
    mechanism.joint("tip", [100, -40]).link("follower", ["tip"], slides={"along": [0, -1]})
    mechanism.cam("cam", on="rocker", follower="tip", segments=segments())
    result = mechanism.simulate(rate=97)
    angle, speed, accel = jets_of(result, "cam")
    s, ds, dds = levels(segments(), angle, np.sign(speed))
    assert np.ptp(angle) == pytest.approx(np.ptp(result["rocker.angle"]))
    assert_jets(jets_of(result, "follower"), [s, ds * speed, dds * speed**2 + ds * accel])


def test_a_follower_may_orbit_a_cam_that_stands_still():
    mechanism = molen.Mechanism().joint("hub", [0, 0], ground=True).joint("tip", [50, 0])
    mechanism.link("arm", ["hub"]).link("follower", ["tip"], slides={"on": "arm", "along": [1, 0]})
    mechanism.cam("cam", on="ground", joint="hub", follower="tip", segments=segments())
    result = mechanism.driver("arm", rpm=-60).simulate(rate=72)
    wanted = levels(segments(), 360 * result["time"])
    assert_jets(jets_of(result, "follower"), in_time(wanted, 360))


def test_a_brief_lobe_is_not_stepped_over():
    listed = [{"dwell": 100}, {"rise": 0.01, "over": 1}, {"return": 0.01, "over": 1}]
    mechanism = cam(segments=[*listed, {"dwell": 258}], roller_radius=0.5)
    with pytest.raises(molen.MechanismError, match="'follower' passes its upper limit") as caught:
        mechanism.set("links.follower.limits", [0, 0.005]).simulate(rate=1)
    assert caught.value.time == pytest.approx(100.5 / 360, abs=1e-7)


@pytest.mark.parametrize("start", [200, 230, 260])
def test_nor_is_one_on_a_cam_that_a_geneva_wheel_turns(start):
    listed = [{"dwell": start}, {"rise": 0.01, "over": 1}, {"return": 0.01, "over": 1}]
    mechanism = cam(rpm=None, segments=[*listed, {"dwell": 358 - start}], roller_radius=0.5)
    mechanism.geneva("wheel", slots=4, crank="crank", on="cam").geneva("crank", kind="crank")
    mechanism.set("links.follower.limits", [0, 0.005]).driver("crank", rpm=-60)
    with pytest.raises(molen.MechanismError, match="'follower' passes its upper limit") as caught:
        mechanism.simulate(4, rate=1)
    stopped = mechanism.set("links.follower.limits", None).simulate(4, 1 / caught.value.time)
    assert stopped["cam.angle"][1] == pytest.approx(start + 0.5, abs=1e-4)


def pair_of_cams(left, right, rpm):
    """Each has a driver of its own, and two rods of 100 join their followers at an apex."""
    mechanism = molen.Mechanism().joint("apex", [80, 110])
    for side, x, listed, speed in (("a", 0, left, 60), ("b", 160, right, rpm)):
        mechanism.joint(side, [x, 50], slides={"along": [0, 1]}).link(f"{side}_rod", [side, "apex"])
        mechanism.cam(f"{side}_cam", at=[x, 0], follower=side, segments=listed, roller_radius=0.5)
        mechanism.driver(f"{side}_cam", rpm=speed)
    return mechanism


@pytest.mark.parametrize("law", ["harmonic", "cycloidal"])
def test_two_cams_with_drivers_of_their_own_move_one_linkage_and_may_both_rest(law):
    result = pair_of_cams(segments(law), segments(law), -40).simulate(rate=36)
    a, b = (1j * (50 + levels(segments(law), speed * result["time"])[0]) for speed in (360, -240))
    half = (160 + b - a) / 2
    apex = a + half + 1j * half * np.sqrt(100**2 / abs(half) ** 2 - 1)
    assert result["time"][-1] == 3
    np.testing.assert_allclose(result["apex.x"] + 1j * result["apex.y"], apex, atol=1e-9)


def test_nor_is_a_lobe_stepped_over_while_both_rest():
    lobe = [{"dwell": 200}, {"rise": 1, "over": 10}, {"return": 1, "over": 10}, {"dwell": 140}]
    mechanism = pair_of_cams(lobe, lobe, 7)
    angles = mechanism.simulate(1, 72)["apex.angle"][[0, 41]]  # at rest, and half way up
    mechanism.set("joints.apex.limits", sorted([angles[0] - np.diff(angles)[0], angles[1]]))
    with pytest.raises(molen.MechanismError, match="'apex' passes its") as caught:
        mechanism.simulate(1, rate=1)
    assert caught.value.time == pytest.approx(205 / 360, abs=1e-6)


@both
def test_the_torque_that_lifts_a_mass(backend):
    mechanism = cam(inertia=0.01).set("links.follower.mass", 2).set("run.gravity", [0, -9.81])
    result = mechanism.load("tip", force=[0, -30]).simulate(rate=72, backend=backend)
    _, slope, bend = levels(segments(), 360 * result["time"]) / 1000
    wanted = (2 * (bend * 360**2 + 9.81) + 30) * np.degrees(slope)
    np.testing.assert_allclose(result["cam.torque"], wanted, atol=1e-11)


def eccentric(face, **keys):
    """Under a flat face, this is a circle whose centre is 10 from its axle."""
    listed = [{"rise": 20}, {"return": "all"}]
    return cam(face=face, law="harmonic", segments=listed, base_radius=30, **keys)


def test_a_cam_weighs_what_its_solid_does():
    mechanism = eccentric("flat", density=7850, width=10, bore=0).set("run.gravity", [0, -9.81])
    result = mechanism.simulate(rate=36)
    mass = 7850 * math.pi * 0.04**2 * 0.01
    wanted = mass * 9.81 * 0.01 * np.sin(math.tau * result["time"])
    np.testing.assert_allclose(result["cam.torque"], wanted, atol=1e-3 * wanted.max())


def test_the_figures_of_an_eccentric():
    flat = eccentric("flat").check()["cams"]["cam"]
    assert flat["curvature_radius"] == pytest.approx(40)
    assert (flat["face_length"], flat["greatest_radius"]) == pytest.approx((20, 50))
    assert (flat["pressure_angle"], flat["hollow_radius"]) == (0, None)
    assert eccentric("flat", face_angle=15).check()["cams"]["cam"]["pressure_angle"] == (
        pytest.approx(15)
    )
    # The tangent is 10 sin a / (50 - 10 cos a), which is greatest where cos a is 1/5.
    report = eccentric("roller", roller_radius=10).check()
    figures = report["cams"]["cam"]
    assert figures["pressure_angle"] == pytest.approx(math.degrees(math.asin(0.2)))
    at = figures["pressure_angle_at"]
    assert min(at, 360 - at) == pytest.approx(math.degrees(math.acos(0.2)), abs=0.01)
    assert "The worst pressure angle is 11.5 deg" in explain(report)


@pytest.mark.parametrize("offset", [0, 12, -12])
def test_the_figures_of_an_offset_roller(offset):
    listed = segments("cycloidal", "polynomial", lift=45)
    figures = cam(offset=offset, segments=listed, base_radius=22, roller_radius=8).check()
    s, ds, dds = levels(listed, np.linspace(0, 360, 72_001)) * np.degrees(1) ** np.c_[:3]
    y, lean = math.sqrt(30**2 - offset**2) + s, ds - offset
    pitch = (y**2 + lean**2) ** 1.5 / (y**2 + lean * (2 * ds - offset) - y * dds)
    figures = figures["cams"]["cam"]
    assert figures["pressure_angle"] == pytest.approx(np.degrees(np.arctan(abs(lean) / y)).max())
    assert figures["curvature_radius"] == pytest.approx(pitch[pitch > 0].min() - 8)
    assert figures["hollow_radius"] == pytest.approx(8 - pitch[pitch < 0].max())


SHARP = [{"rise": 20, "over": 40}, {"return": 20, "over": 40}, {"dwell": 280}]


@pytest.mark.parametrize(("motion", "face"), FOLLOWERS)
def test_an_undercut_cam_is_refused_with_sizes_that_work(motion, face):
    listed = SHARP if face == "roller" else segments("cycloidal", lift=22)
    radius = {"roller_radius": 12} if face == "roller" else {}
    mechanism = cam(
        motion, face, segments=listed, base_radius=8 if face == "flat" else 25, **radius
    )
    (error,) = mechanism.check()["errors"]
    assert re.match(
        r"cams.cam.segments.(0: in the 1st|1: in the 2nd|2: in the 3rd) segment, ", error
    )
    assert re.search(r"the (rise|return) from .* it is undercut", error)
    mends = re.findall(r"`(\w+) = ([\d.]+)`", error)
    assert mends
    for key, size in mends:
        for factor, errors in ((1, 0), (0.98 if key == "base_radius" else 1.02, 1)):
            mended = molen.Mechanism(**mechanism.to_dict())
            mended.set(f"cams.cam.{key}", factor * float(size))
            assert len(mended.check()["errors"]) == errors


def test_a_lobe_whose_foot_the_roller_would_cut_through():
    """Its nose is blunter than the roller, but its foot is narrower."""
    listed = [{"rise": 200, "over": 70}, {"return": 200, "over": 70}, {"dwell": 220}]
    mechanism = cam(segments=listed, law="harmonic", base_radius=0.5, roller_radius=12)
    (error,) = mechanism.check()["errors"]
    assert "the roller would cut through the foot of the lobe" in error


def test_the_least_base_circle_under_a_flat_face():
    """The radius of curvature is base + s + s'', and this rise ends with s'' = -45."""
    listed = [{"rise": 10, "over": 60, "law": "harmonic"}, {"dwell": 60}, {"return": "all"}]
    (error,) = cam(face="flat", segments=listed, base_radius=20).check()["errors"]
    assert re.search(r"`base_radius = 35(\.1)?` would work", error)


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ([{"rise": 5, "over": 90}, {"return": 5, "over": 90}], "add `{ dwell = 180 }`"),
        ([{"rise": 5, "over": 200}, {"return": 5, "over": 170}], "1st segment take 190, not 200"),
        ([{"rise": 5}, {"return": 3}], "rises 5 and returns 3 .* 2nd segment `return = 5`"),
        ([{"rise": 3}, {"return": 5}], "`rise = 5`"),
        ([{"rise": 3}], "end them with `{ return = 3 }`$"),
        ([{"dwell": 360}, {"rise": 1}, {"return": 1}], "leaves nothing"),
        ([{"return": "all"}, {"rise": 1}], "nothing has risen"),
        ([{"rise": 0.1}, {"rise": 0.2}, {"return": 0.3}, {"return": "all"}], "of the 4th segment"),
        ([{"rise": 3, "over": 360}], "`{ return = 3 }`, and shorten the others"),
        ([{"dwell": 90}, {"over": 5}], "segments.1: in the 2nd segment, give one of"),
        ([{"rise": 1, "dwell": 5}], "give `rise` or `dwell`, not both"),
        ([{"rise": 1, "law": "harmonc"}], "segments.0.law: in the 1st .* did you mean 'harmonic'"),
        ([], "a list of 1 to"),
    ],
)  # fmt: skip
def test_segments_must_close(listed, message):
    with pytest.raises(molen.InputError, match=message):
        cam(segments=listed).simulate()


@pytest.mark.parametrize(
    "listed",
    [
        [{"rise": 5, "over": 90}],
        [{"rise": 5, "over": 90}, {"return": 2, "over": 90}],
        [{"rise": 5}, {"return": "all"}, {"return": 2}],
        [{"rise": 5}, {"return": "all"}, {"rise": 2}],
        [{"rise": 5}, {"return": "all"}, {"rise": 1}, {"return": 2}],
    ],
)
def test_segments_close_when_the_advice_is_taken(listed):
    with pytest.raises(molen.InputError) as caught:
        cam(segments=listed).simulate()
    listed = [dict(segment) for segment in listed]
    for place, word, size in re.findall(
        r"(?:(\d)\w\w segment )?`\W*(\w+) = (\d+)", str(caught.value)
    ):
        if place:
            listed[int(place) - 1][word] = int(size)
        else:
            listed.append({word: int(size)})
    assert cam(segments=listed).check()["errors"] == []


def test_ordinals():
    wanted = ["1st", "2nd", "3rd", "4th", "10th", "11th", "13th", "21st", "102nd", "112th"]
    assert [ordinal(int(word[:-2]) - 1) for word in wanted] == wanted


@pytest.mark.parametrize(
    ("motion", "changes", "message"),
    [
        ("sliding", {"joints.tip.at": [50, 0]}, "cannot move away from the axle"),
        ("sliding", {"cams.cam.roller_radius": 60}, "leaves no room"),
        ("sliding", {"joints.tip.at": [30, 50], "cams.cam.base_radius": 5}, "those above 28.75"),
        ("sliding", {"links.follower.slides.along": [0, 1, 1]}, "must slide or swing in the cam's"),
        ("sliding", {"cams.cam.on": "follower", "cams.cam.at": [0, 0]}, "must slide or swing"),
        ("sliding", {"drivers": {"follower": {"speed": 1}}}, "cannot turn 'cam', only follow it"),
        ("sliding", {"drivers": {}}, "it lacks a driver"),
        ("swinging", {"cams.cam.follower": "pivot"}, "'pivot' is on the ground"),
        ("swinging", {"cams.cam.base_radius": 500}, "cannot reach this circle"),
        ("swinging", {"cams.cam.segments": segments(lift=160)}, "past its farthest"),
    ],
)
def test_refusals(motion, changes, message):
    mechanism = cam(motion)
    for path, value in changes.items():
        mechanism.set(path, value)
    with pytest.raises(molen.MechanismError, match=message):
        mechanism.simulate()


def test_sweeps_poses_and_files(tmp_path):
    mechanism = eccentric("roller")
    vary = {"cams.cam.segments.0.rise": [5, 15], "cams.cam.base_radius": [20, 30]}
    table = molen.sweep(mechanism, vary, ["tip.y.max"], rate=36)
    wanted = table["cams.cam.segments.0.rise"] + 1.25 * table["cams.cam.base_radius"]
    np.testing.assert_allclose(table["tip.y.max"], wanted)
    np.testing.assert_allclose(mechanism.forward({"cam": [90, 180]})["tip"][:, 1], [47.5, 57.5])
    assert mechanism.inverse({"tip": [0, 47.5]}).values["cam"] % 180 == pytest.approx(90, abs=1e-4)
    for suffix in ("toml", "json"):
        mechanism.save(tmp_path / f"cam.{suffix}")
        assert molen.load(tmp_path / f"cam.{suffix}").to_dict() == mechanism.to_dict()
