"""Each kind of joint and loop against its closed form."""

import numpy as np
import pytest

import molen_addon as molen
from tests.support.linkages import (
    BACKENDS,
    assert_derivatives,
    assert_rigid,
    case,
    four_bar,
    meet,
    place,
    planar,
)
from tests.support.pace import every

pytestmark = pytest.mark.parametrize("backend", BACKENDS)


def test_trammel_hangs_on_two_slots_alone(backend):
    result = (
        molen.Mechanism()
        .joint("X", [40, 0], slides={"along": [1, 0]})
        .joint("Y", [0, 30], slides={"along": [0, 1]})
        .joint("pen", [60, -15])
        .link("bar", ["Y", "X", "pen"])
        .driver("bar", rpm=60)
        .simulate(backend=backend)
    )
    angle = np.radians(result["bar.angle"])
    assert planar(result, "pen") == pytest.approx(75 * np.cos(angle) + 25j * np.sin(angle))


def test_oldham_coupling_passes_the_turn_through_two_slides(backend):
    mechanism = (
        molen.Mechanism()
        .joint("in", [0, 0], ground=True)
        .joint("out", [10, 4], ground=True)
        .joint("middle", [10, 0])
        .link("first", ["in"])
        .link("disc", ["middle"], slides={"on": "first", "along": [1, 0]})
        .link("second", ["out"], slides={"on": "disc", "along": [0, 1]})
        .driver("first", rpm=60)
    )
    result = mechanism.simulate(backend=backend)
    assert result["out.angle"] == pytest.approx(result["first.angle"])
    assert np.abs(planar(result, "middle") - (5 + 2j)) == pytest.approx(np.hypot(5, 2))


def test_a_slider_may_drive_the_crank(backend):
    mechanism = case("slider_crank").set("drivers.crank", None)
    mechanism.driver("wrist", motion="sine", amplitude=5, period=1)
    result = mechanism.simulate(1, 100, backend=backend)
    assert planar(result, "pin") == pytest.approx(meet(0, planar(result, "wrist"), 30, 100, 1))
    assert result["wrist.travel"] == pytest.approx(5 * np.sin(2 * np.pi * result["time"]))


def test_a_joint_between_two_moving_links_may_drive(backend):
    mechanism = four_bar(100, 30, 90, 70).set("drivers.crank", None).driver("B", rpm=60)
    result = mechanism.simulate(backend=backend)
    assert result["coupler.speed"] - result["crank.speed"] == pytest.approx(360)
    assert_rigid(mechanism.to_dict(), result, 100)
    assert_derivatives(result)


def test_two_drivers_share_a_loop_and_start_elsewhere(backend):
    mechanism = case("geared_fivebar").set("gears", None)
    mechanism.driver("right_crank", motion="sine", amplitude=50, period=1.5, center=40)
    result = mechanism.simulate(7, 500, backend=backend)
    left, right = planar(result, "left_pin"), planar(result, "right_pin")
    assert np.degrees(np.angle([left[0], right[0] - 90])) == pytest.approx([30, 40])
    assert planar(result, "pen") == pytest.approx(meet(left, right, 90, 95, 1))
    assert mechanism.check(backend=backend)["period"] == 3
    assert_derivatives(result)


def test_coincident_and_collinear_joints_of_one_link(backend):
    data = four_bar(100, 30, 90, 70).to_dict()
    b, c = (np.array(data["joints"][name]["at"]) for name in "BC")
    data["joints"] |= {"twin": {"at": c}, "half": {"at": (b + c) / 2}}
    data["links"]["coupler"] = {"joints": ["C", "twin", "half", "B"]}
    result = molen.Mechanism(**data).simulate(backend=backend)
    assert planar(result, "twin") == pytest.approx(planar(result, "C"))
    assert planar(result, "half") == pytest.approx((planar(result, "B") + planar(result, "C")) / 2)


def test_a_braced_part_of_the_frame_stands_still(backend):
    mechanism = four_bar(100, 30, 90, 70).joint("top", [50, -60])
    mechanism.link("strut", ["A", "top"]).link("stay", ["D", "top"])
    assert planar(mechanism.simulate(backend=backend), "top") == pytest.approx(50 - 60j)
    assert mechanism.check(backend=backend)["locked"] == ["strut", "stay"]


def test_a_roughly_sketched_redundant_linkage_assembles(backend):
    mechanism = case("double_parallelogram")
    for index, at in enumerate(([12, 24], [85, 20], [179, 17]), 1):
        mechanism.set(f"joints.pin{index}.at", at).set(f"links.crank{index}.length", 25)
    result = mechanism.set("links.side_rod.lengths", [70, 90, 160]).simulate(backend=backend)
    assert planar(result, "pin3") - 160 == pytest.approx(planar(result, "pin1"))


def test_a_plane_may_lie_any_way(backend):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    turn *= np.linalg.det(turn)
    data = case("jansen").to_dict()
    for joint in data["joints"].values():
        joint |= {"at": turn @ [*joint["at"], 0], "axis": turn[:, 2]}
    tilted, flat = molen.Mechanism(**data).simulate(backend=backend), case("jansen").simulate()
    for order in ("", "v", "a"):
        expected = place(flat, "foot", order) @ turn[:, :2].T
        assert place(tilted, "foot", order) == pytest.approx(expected, abs=1e-7)


def bennett(a, twist_a, twist_b, first):
    """From its Denavit-Hartenberg figures, where a / sin(twist_a) = b / sin(twist_b)."""
    b = a * np.sin(twist_b) / np.sin(twist_a)
    ratio = np.sin((twist_b + twist_a) / 2) / np.sin((twist_b - twist_a) / 2)
    second = 2 * np.arctan(ratio / np.tan(first / 2))
    mechanism, frame = molen.Mechanism(), np.eye(4)
    sides = [(first, a, twist_a), (second, b, twist_b), (-first, a, twist_a), (-second, b, twist_b)]
    for name, (angle, length, twist) in zip("ABCD", sides, strict=True):
        mechanism.joint(name, frame[:3, 3], axis=frame[:3, 2], ground=name in "AD")
        c, s, ct, st = np.cos(angle), np.sin(angle), np.cos(twist), np.sin(twist)
        step = [[c, -s * ct, s * st, length * c], [s, c * ct, -c * st, length * s], [0, st, ct, 0]]
        frame = frame @ np.array([*step, [0, 0, 0, 1]])
    for name, joints in (("crank", "AB"), ("coupler", "BC"), ("follower", "DC")):
        mechanism.link(name, list(joints))
    return mechanism.driver("A", rpm=60), ratio, second


@pytest.mark.parametrize("twists", every(3, [(30, 75), (45, 120), (80, 20)]))
def test_bennett_keeps_its_half_angle_law(twists, backend):
    mechanism, ratio, second = bennett(50, *np.radians(twists), 1.0)
    result = mechanism.simulate(backend=backend)
    one, two = np.radians(result["A.angle"]) / 2, (second + np.radians(result["B.angle"])) / 2
    assert np.sin(one) * np.sin(two) == pytest.approx(ratio * np.cos(one) * np.cos(two), abs=1e-10)
    assert_rigid(mechanism.to_dict(), result, 50)
    assert_derivatives(result, 1e-4)
    report = mechanism.check(backend=backend)
    assert (report["mobility"], report["gruebler"], report["period"]) == (1, -2, 1)


def test_a_spatial_slider_crank(backend):
    mechanism = (
        molen.Mechanism()
        .joint("A", [0, 0], ground=True)
        .joint("B", [20, 0], type="ball")
        .joint("C", [30, 10, 80], type="ball", slides={"along": [0, 0, 1]})
        .link("crank", ["A", "B"])
        .link("rod", ["B", "C"], length=90)
        .driver("crank", rpm=60)
    )
    result = mechanism.simulate(backend=backend)
    assert result["C.z"] == pytest.approx(np.sqrt(90**2 - abs(planar(result, "B") - 30 - 10j) ** 2))
    assert_derivatives(result)


def test_sarrus_linkage_rises_straight(backend):
    mechanism = molen.Mechanism()
    for side, out, axis in (
        ("x", np.array([1, 0, 0]), [0, 1, 0]),
        ("y", np.array([0, 1, 0]), [1, 0, 0]),
    ):
        mechanism.joint(f"foot_{side}", 30 * out, axis=axis, ground=True)
        mechanism.joint(f"knee_{side}", 60 * out + [0, 0, 40], axis=axis)
        mechanism.joint(f"hip_{side}", 30 * out + [0, 0, 80], axis=axis)
        mechanism.link(f"shin_{side}", [f"foot_{side}", f"knee_{side}"])
        mechanism.link(f"thigh_{side}", [f"knee_{side}", f"hip_{side}"])
    mechanism.link("top", ["hip_x", "hip_y"]).driver(
        "foot_x", motion="sine", amplitude=25, period=1
    )
    result = mechanism.simulate(backend=backend)
    assert planar(result, "hip_y") == pytest.approx(30j)
    assert result["hip_y.z"] == pytest.approx(2 * result["knee_x.z"])


@pytest.mark.slow
def test_a_platform_on_six_telescoping_legs(backend):
    mechanism, tops = molen.Mechanism(), [f"top{i}" for i in range(6)]
    for i, top in enumerate(tops):
        low = 100 * np.exp(1j * np.radians(120 * (i // 2) + (-1) ** i * -15))
        high = 60 * np.exp(1j * np.radians(120 * (i // 2) + (-1) ** i * -45))
        foot, head = np.array([low.real, low.imag, 0]), np.array([high.real, high.imag, 120])
        mechanism.joint(f"foot{i}", foot, ground=True, type="ball").joint(top, head, type="ball")
        mechanism.link(f"barrel{i}", [f"foot{i}"])
        mechanism.link(f"rod{i}", [top], slides={"on": f"barrel{i}", "along": head - foot})
        mechanism.driver(f"rod{i}", motion="sine", amplitude=6, period=2, phase=70 * i)
    result = mechanism.link("platform", tops).simulate(2, 200, backend=backend)
    for i, top in enumerate(tops):
        length = np.linalg.norm(place(result, top) - place(result, f"foot{i}"), axis=1)
        assert np.ptp(length - result[f"rod{i}.travel"]) < 1e-8
    assert_rigid(mechanism.to_dict(), result, 100)


@pytest.mark.parametrize(
    ("name", "part", "joints"), [("rssr", "rod", "BC"), ("hooke", "cross", None)]
)
def test_a_spatial_part_has_its_full_pose(name, part, joints, backend):
    from scipy.spatial.transform import Rotation

    result = case(name).simulate(backend=backend)
    poses = result.pose(part)
    for joint in joints or ("input_pin", "output_pin"):
        points = place(result, joint)
        assert (poses @ [*points[0], 1])[:, :3] == pytest.approx(points, abs=1e-9)
    quaternions = np.column_stack([result[f"{part}.q{letter}"] for letter in "xyzw"])
    assert Rotation.from_quat(quaternions).as_matrix() == pytest.approx(poses[:, :3, :3], abs=1e-9)


def test_a_rod_on_balls_may_turn_full_circle(backend):
    mechanism = case("drag_link").set("joints.B.type", "ball").set("joints.C.type", "ball")
    assert planar(mechanism.simulate(backend=backend), "C") == pytest.approx(
        planar(case("drag_link").simulate(), "C")
    )
    assert mechanism.check(backend=backend)["period"] == 1


@pytest.mark.parametrize("digits", [3, 6, 9])
def test_hookes_joint_typed_to_a_few_digits(digits, backend):
    axis = np.array([np.sin(np.radians(25)), 0, np.cos(np.radians(25))])
    mechanism = case("hooke").set("joints.output_bearing.axis", axis.round(digits))
    mechanism.set("joints.output_bearing.at", (60 * axis).round(digits))
    result = mechanism.simulate(backend=backend)
    speeds = result["output_bearing.speed"] / 360
    assert (speeds.min(), speeds.max()) == pytest.approx((axis[2], 1 / axis[2]), abs=10**-digits)
    assert bool(result.warnings) == (digits == 3)
    assert_rigid(mechanism.to_dict(), result, 100)


def test_rounding_is_forgiven_but_a_wrong_dimension_is_not(backend):
    data = bennett(50, *np.radians([30, 75]), 1.0)[0].to_dict()
    for joint in data["joints"].values():
        joint |= {key: np.round(joint[key], 6) for key in ("at", "axis") if key in joint}
    assert_rigid(data, molen.Mechanism(**data).simulate(backend=backend), 50)
    data["joints"]["C"]["at"][0] += 2
    with pytest.raises(molen.MechanismError, match="locked"):
        molen.Mechanism(**data).simulate(backend=backend)
