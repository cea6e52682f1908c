"""Loops that come to rest on a change point leave it on the branch that they came by."""

import numpy as np
import pytest

import molen_addon as molen
from tests.support.linkages import BACKENDS, assert_derivatives, four_bar, meet, planar, xy

pytestmark = pytest.mark.parametrize("backend", BACKENDS)


def keys(*values, **more):
    return {"motion": "keys", "times": list(range(len(values))), "values": list(values), **more}


def carried(lengths, base, crank, drawn=None, side=1):
    """A four-bar on a turning base. The keys of `crank` are its angles against that base."""
    ground, arm, coupler, rocker = lengths
    b = arm * np.exp(1j * np.radians(crank[0] if drawn is None else drawn))
    return (
        molen.Mechanism()
        .joint("A", [0, 0], ground=True)
        .joint("D", [ground, 0])
        .joint("B", xy(b))
        .joint("C", xy(meet(b, ground, coupler, rocker, side)))
        .link("base", ["A", "D"])
        .link("crank", ["A", "B"], length=arm)
        .link("coupler", ["B", "C"], length=coupler)
        .link("rocker", ["D", "C"], length=rocker)
        .driver("base", **keys(*base))
        .driver("crank", **keys(*np.add(base, crank).tolist()))
    )


def jets(result, name):
    return np.radians([result[f"{name}.{word}"] for word in ("angle", "speed", "accel")])


def crossed(crank, k=140 / 60):
    """The rocker's jets in an antiparallelogram, from tan(rocker / 2) = -k tan(crank / 2)."""
    x, v, a = crank
    below = np.cos(x / 2) ** 2 + k**2 * np.sin(x / 2) ** 2
    slope, bend = -k / below, k * (k**2 - 1) * np.sin(x) / 2 / below**2
    angle = -2 * np.arctan2(k * np.sin(x / 2), np.cos(x / 2))
    return np.array([angle, slope * v, slope * a + bend * v**2])


def assert_jets(found, expected):
    assert np.abs(np.exp(1j * found[0]) - np.exp(1j * expected[0])).max() < 1e-10
    assert np.abs(found[1] - expected[1]).max() < 1e-9 * (1 + np.abs(expected[1]).max())
    assert np.abs(found[2] - expected[2]).max() < 1e-7 * (1 + np.abs(expected[2]).max())


PARALLELOGRAM = (100, 40, 100, 40)
MOTIONS = {
    "rests and turns back": ([0, 45, 45, 0], [90, 0, 0, 90]),
    "rests and goes on": ([0, 45, 45, 0], [90, 0, 0, -70]),
    "only touches": ([0, 45, 0], [90, 0, 90]),
    "swings while flat": ([0, 20, 200, -100, 0], [90, 180, 180, 180, 250]),
    "ends flat": ([0, 30], [60, 0]),
    "rests just short": ([0, 45, 45, 0], [90, 1e-5, 1e-5, 90]),
    "rests just beyond": ([0, 45, 45, 0], [90, -1e-3, -1e-3, 90]),
    "rests on both": ([0, 10, 10, 30, 30, 0], [90, 180, 180, 360, 360, 400]),
}


@pytest.mark.parametrize("motion", MOTIONS)
@pytest.mark.parametrize("side", [1, -1])
def test_two_drivers_keep_a_parallelogram_open_or_crossed(motion, side, backend):
    result = carried(PARALLELOGRAM, *MOTIONS[motion], side=side).simulate(6, 500, backend=backend)
    crank, rocker = (jets(result, name) - jets(result, "base") for name in ("crank", "rocker"))
    assert_jets(rocker, crank if side > 0 else crossed(crank))


@pytest.mark.parametrize("side", [1, -1])
def test_keys_that_begin_flat_keep_the_drawn_branch(side, backend):
    mechanism = carried(PARALLELOGRAM, [10, 40, 0], [0, 0, -50], drawn=70, side=side)
    result = mechanism.simulate(2, 200, backend=backend)
    crank, rocker = (jets(result, name) - jets(result, "base") for name in ("crank", "rocker"))
    assert_jets(rocker, crank if side > 0 else crossed(crank))
    assert not result.warnings


def test_a_sketch_that_is_flat_and_waits_is_a_parallelogram(backend):
    result = carried(PARALLELOGRAM, [0, 0, 40, 0], [0, 0, 0, 50]).simulate(3, 200, backend=backend)
    assert_jets(jets(result, "rocker"), jets(result, "crank"))
    assert "drawn flat" in result.warnings[0]


def test_a_kite_rests_with_its_crank_on_the_other_pivot(backend):
    mechanism = carried((40, 40, 90, 90), [0, 30, 60, 0], [90, 0, 0, -60])
    result = mechanism.simulate(3, 1000, backend=backend)
    base, crank = jets(result, "base")[0], jets(result, "crank")[0]
    half = (crank - base) / 2  # C stays on the line that halves the angle at A
    reach = 40 * np.cos(half) + np.sqrt(90**2 - (40 * np.sin(half)) ** 2)
    assert planar(result, "C") == pytest.approx(reach * np.exp(1j * (base + half)), abs=1e-9)
    assert_derivatives(result, where=np.abs(result["time"][2:-2] % 1 - 0.5) < 0.49)


@pytest.mark.parametrize("gap", [1e-2, 1e-5, 1e-7])
def test_a_near_miss_and_a_jam_are_still_told_from_a_change_point(gap, backend):
    motion = [0, 20, 40, 0], [90, 180, 180, 270]
    result = carried((100, 40, 80, 60 + gap), *motion).simulate(3, 100, backend=backend)
    expected = meet(planar(result, "B"), planar(result, "D"), 80, 60 + gap, 1)
    assert planar(result, "C") == pytest.approx(expected, abs=1e-7)
    with pytest.raises(molen.MechanismError, match="jams") as caught:
        carried((100, 40, 80, 60 - gap), *motion).simulate(3, 100, backend=backend)
    assert 0.9 < caught.value.time < 1


def test_a_five_bar_leaves_its_coincident_elbows_only_where_it_can(backend):
    mechanism = molen.Mechanism().joint("A", [0, 0], ground=True).joint("E", [60, 0], ground=True)
    mechanism.joint("B", [0, 50]).joint("D", [60, 50]).joint("C", [30, 120])
    for name in ("AB", "ED", "BC", "DC"):
        mechanism.link(name, list(name))
    met = float(np.degrees(np.arctan2(40, 30)))
    mechanism.driver("AB", **keys(90, met, met, 90))
    mechanism.driver("ED", **keys(90, 180 - met, 180 - met, 90))
    assert planar(mechanism.simulate(backend=backend), "C")[-1] == pytest.approx(30 + 120j)
    # If one elbow alone moves, the rods would have to swing round in no time.
    mechanism.set("drivers.ED.values.3", 180 - met)
    with pytest.raises(molen.MechanismError, match="dead point at joint 'C', where they lie flat"):
        mechanism.simulate(backend=backend)


def indexed(mechanism, on="crank"):
    mechanism.set(f"drivers.{on}", None).geneva("index", kind="crank", at=[-80, 0])
    return mechanism.geneva("wheel", slots=4, crank="index", joint="A", on=on).driver(
        "index", rpm=30
    )


@pytest.mark.parametrize(("drawn", "side"), [(90, 1), (90, -1), (0, 1)])
def test_a_geneva_wheel_rests_a_parallelogram_flat_again_and_again(drawn, side, backend):
    mechanism = indexed(four_bar(*PARALLELOGRAM, drawn, side))
    result = mechanism.simulate(20, 400, backend=backend)
    crank = jets(result, "crank")
    assert_jets(jets(result, "rocker"), crank if side > 0 else crossed(crank))
    assert mechanism.check(backend=backend)["period"] == 8


@pytest.mark.parametrize("drawn", [90, 180])
def test_a_rest_on_the_other_branch_is_not_the_period(drawn, backend):
    assert indexed(four_bar(100, 40, 80, 60, drawn)).check(backend=backend)["period"] == 16


def test_a_geneva_wheel_rests_an_isosceles_slider_crank(backend):
    mechanism = molen.Mechanism().joint("A", [0, 0], ground=True).joint("B", [30, 0])
    mechanism.joint("C", [60, 0], slides={"along": [1, 0]}).link("rod", ["B", "C"])
    mechanism.link("crank", ["A", "B"]).driver("crank", rpm=1)
    result = indexed(mechanism).simulate(9, 400, backend=backend)
    for order in ("", "v", "a"):
        assert result[f"C.{order}x"] == pytest.approx(2 * result[f"B.{order}x"], abs=1e-5)


@pytest.mark.parametrize("law", ["cycloidal", "harmonic"])
def test_a_cam_dwells_with_a_parallelogram_flat(law, backend):
    mechanism = four_bar(*PARALLELOGRAM, -20, -1).set("drivers.crank", None)
    segments = [{"rise": 20}, {"dwell": 40}, {"rise": 10}, {"return": 10}, {"dwell": 40}]
    segments.append({"return": "all"})
    mechanism.cam("cam", at=[25, -55], follower="B", segments=segments, law=law, roller_radius=4)
    result = mechanism.driver("cam", rpm=30).simulate(4, 720, backend=backend)
    assert np.count_nonzero(np.abs(result["crank.angle"]) < 1e-9) > 600
    assert_jets(jets(result, "rocker"), jets(result, "crank"))


def test_looping_keys_rest_flat_in_every_period(backend):
    mechanism = carried(PARALLELOGRAM, [0, 45, 45, 0], [90, 0, 0, 90], side=-1)
    mechanism.set("drivers.base.loop", True).set("drivers.crank.loop", True)
    assert mechanism.check(backend=backend)["period"] == 3
    result = mechanism.simulate(3000, 7, backend=backend)
    crank, rocker = (jets(result, name) - jets(result, "base") for name in ("crank", "rocker"))
    assert_jets(rocker, crossed(crank))


def test_two_stacked_parallelograms_rest_flat_together_and_apart(backend):
    """A drafting machine: its head keeps level."""
    mechanism = molen.Mechanism().joint("A", [0, 0], ground=True).joint("D", [30, 0], ground=True)
    for name, at in {"B": 80j, "C": 30 + 80j, "E": 50 + 140j, "F": 80 + 140j}.items():
        mechanism.joint(name, xy(at))
    for name in ("AB", "DC", "BC", "BE", "CF", "EF"):
        mechanism.link(name, list(name))
    mechanism.driver("AB", **keys(90, 0, 0, 0, -40, 180, 180, 90))
    mechanism.driver("BE", **keys(50, 0, 0, 60, 0, 0, 180, 200))
    result = mechanism.simulate(7, 200, backend=backend)
    assert_jets(jets(result, "EF"), np.zeros((3, 1)))
    assert_jets(jets(result, "CF"), jets(result, "BE"))


def test_torques_are_right_in_the_rest(backend):
    mechanism = carried(PARALLELOGRAM, *MOTIONS["swings while flat"])
    result = mechanism.set("loads.rocker", {"torque": 2}).simulate(4, 100, backend=backend)
    assert result["crank.torque"] == pytest.approx(-2, abs=1e-8)
    assert result["base.torque"] == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize("drivers", [1, 2])
@pytest.mark.parametrize("rides", [False, True])
def test_torques_are_right_on_a_change_point_beside_a_target(drivers, rides, backend):
    if drivers == 1:
        mechanism = four_bar(*PARALLELOGRAM, 90).set("drivers.crank", {"rpm": 15})
    else:
        mechanism = carried(PARALLELOGRAM, *MOTIONS["swings while flat"])
    if not rides:
        mechanism.joint("S", [0, 40], ground=True)
    mechanism.joint("E", [250, 250]).joint("T", [500, 0]).link("fore", ["E", "T"])
    mechanism.link("upper", ["C" if rides else "S", "E"])
    mechanism.target("T", motion="orbit", center=[450, 0], radius=20, period=4)
    mechanism.load("rocker", torque=2).load("T", force=[3, 0])
    result = mechanism.simulate(4, 100, backend=backend)
    held = result["crank.torque"] + 2
    if rides:  # the arm's load adds a torque that changes smoothly
        assert np.abs(held[1:-1] - (held[2:] + held[:-2]) / 2).max() < 0.01
    else:
        assert held == pytest.approx(0, abs=1e-8)
        assert mechanism.check(backend=backend)["loads"]["crank"]["peak"] == pytest.approx(2)


def test_a_parallelogram_solved_by_newton_steps_rests_flat(backend):
    """A tilted plane hides its closed form."""
    mechanism = carried(PARALLELOGRAM, *MOTIONS["rests and goes on"])
    data = mechanism.to_dict()
    for joint in data["joints"].values():
        x, y = joint["at"][:2]
        joint |= {"at": [x, 0.6 * y, 0.8 * y], "axis": [0, -0.8, 0.6]}
    result = molen.Mechanism(**data).simulate(3, 200, backend=backend)
    assert_jets(jets(result, "rocker"), jets(result, "crank"))


def test_a_loop_that_rests_flat_may_lead_a_further_geneva_drive(backend):
    mechanism = indexed(four_bar(*PARALLELOGRAM, 90))
    mechanism.geneva("second", kind="crank", joint="D", on="rocker", offset=30)
    mechanism.geneva("last", slots=6, crank="second", at=[160, 0])
    result = mechanism.simulate(8, 500, backend=backend)
    assert_jets(jets(result, "rocker"), jets(result, "crank"))
    assert abs(result["last.angle"][-1]) == pytest.approx(60)
    slopes = np.gradient(result["last.angle"], result["time"])
    assert np.abs(slopes - result["last.speed"]).max() < 0.02 * np.abs(slopes).max()
