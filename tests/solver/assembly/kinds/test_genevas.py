"""Geneva wheels' motion, against closed forms."""

import math

import numpy as np
import pytest
import shapely

import molen_addon as molen
from molen_addon.api.solving import embodiment_of
from tests.support.cams import geneva, jets_of, stepping
from tests.support.linkages import BACKENDS

both = pytest.mark.parametrize("backend", BACKENDS)


def assert_steps(result, name, slots, crank, factor=1, tolerance=1e-10):
    """`crank` has the jets of the pin's angle from the line of centres."""
    angle, speed, accel = crank
    b, db, ddb = factor * stepping(slots, angle, np.sign(speed))
    wanted = b - b[0], db * speed, ddb * speed**2 + db * accel
    for row, other in zip(jets_of(result, name), wanted, strict=True):
        np.testing.assert_allclose(row, other, rtol=0, atol=tolerance * np.abs(other).max())


def pin_of(result, phase=180, name="crank"):
    return jets_of(result, name) + np.array([[phase], [0], [0]])


@both
def test_the_example_dwells_for_three_quarters_and_peaks_at_one_plus_root_two(backend):
    result = molen.load("geneva").simulate(rate=1800, backend=backend)
    ratio = -result["wheel.speed"][:-1] / result["crank.speed"][:-1]
    assert result["time"][-1] == 8
    assert np.mean(result["wheel.accel"][:-1] == 0) == pytest.approx(0.75, abs=0.0003)
    assert np.mean(ratio == 0) == pytest.approx(0.75, abs=0.0003)
    assert ratio.max() == pytest.approx(1 + math.sqrt(2), abs=1e-12)
    assert result["wheel.angle"][-1] == pytest.approx(-360, abs=1e-12)


@both
@pytest.mark.parametrize("slots", [3, 4, 5, 6, 12])
@pytest.mark.parametrize("rpm", [60, -60])
def test_a_wheel_steps_and_takes_the_later_side_of_each_corner(slots, rpm, backend):
    result = geneva(slots, rpm, toward=70).simulate(rate=360, backend=backend)
    assert result["time"][-1] == slots
    assert_steps(result, "wheel", slots, pin_of(result))


@both
def test_a_long_run_from_a_start(backend):
    mechanism = geneva(rpm=6000, phase=10).set("drivers.crank.start", 395)
    result = mechanism.simulate(1000, "16/5", backend=backend)
    angle = 405 + 11_250 * np.arange(3201.0)
    wanted = stepping(4, angle) - np.array([[stepping(4, np.array([10.0]))[0, 0]], [0], [0]])
    for row, other, scale in zip(
        jets_of(result, "wheel"), wanted, 36e3 ** np.arange(3), strict=True
    ):
        np.testing.assert_allclose(row / scale, other, rtol=1e-13, atol=1e-8)


@both
def test_gears_before_and_after(backend):
    mechanism = (
        geneva(5, rpm=None, toward=-30)
        .gear("input", teeth=40, at=[0, 0])
        .gear("motor", teeth=20, meshes="input", toward=180)
        .gear("output", teeth=24, on="wheel")
        .gear("dial", teeth=36, meshes="output")
        .set("genevas.crank.on", "input")
        .driver("motor", rpm=120)
    )
    result = mechanism.simulate(rate=90, backend=backend)
    assert result["time"][-1] == 15
    assert_steps(result, "dial", 5, pin_of(result), factor=-2 / 3)
    report = mechanism.check()
    assert report["warnings"] == report["errors"] == []
    assert report["ratios"] == {"input": "-1/2", "motor": "1", "crank": "-1/2"}


@both
def test_a_counter_and_a_second_wheel(backend):
    mechanism = geneva(3).geneva("twin", slots=3, crank="crank", toward=180, axis=[0, 0, -1])
    mechanism.set("genevas.crank.axis", [0, 0, 1]).set("genevas.wheel.axis", [0, 0, 1])
    mechanism.geneva("carry", kind="crank", on="wheel").geneva("tens", slots=4, crank="carry")
    result = mechanism.set("genevas.tens.toward", 0).simulate(rate=47, backend=backend)
    assert result["time"][-1] == 12
    assert_steps(result, "twin", 3, pin_of(result, 0), factor=-1)
    assert_steps(result, "tens", 4, pin_of(result, name="wheel"))


@both
def test_a_wheel_turns_the_crank_of_a_linkage(backend):
    plain = molen.load("fourbar")
    mechanism = molen.load("fourbar").set("drivers", {}).geneva("pin", kind="crank", at=[-70, 0])
    mechanism.geneva("wheel", slots=4, crank="pin", on="crank").driver("pin", rpm=-60)
    result = mechanism.simulate(rate=72, backend=backend)
    assert result["time"][-1] == 4
    assert_steps(result, "wheel", 4, pin_of(result, name="pin"))
    wanted = plain.forward({"crank": result["crank.angle"]})["C"]
    np.testing.assert_allclose(result["C.x"], wanted[:, 0], atol=1e-10)
    assert mechanism.check()["warnings"] == []


@both
def test_the_torque_that_steps_a_wheel(backend):
    result = geneva(inertia=0.02).load("wheel", torque=0.3).simulate(1, 360, backend=backend)
    _, ratio, bend = stepping(4, pin_of(result)[0])
    wanted = (0.02 * np.radians(bend * 360**2) - 0.3) * ratio
    np.testing.assert_allclose(result["crank.torque"], wanted, atol=1e-10)


def test_a_cranks_density_is_that_of_its_arm_and_roller_too():
    """Level, with its pin toward +X, the locking disc alone would hang to the other side."""
    mechanism = geneva(phase=0).set("genevas.crank.density", 7850).set("run.gravity", [0, -9.81])
    disc = next(piece for piece in embodiment_of(mechanism).pieces if piece.name == "crank")
    facts, (slab,) = mechanism.check()["genevas"]["wheel"], disc.slabs
    reach, pin = facts["crank_radius"], facts["pin_radius"]
    roller, arm = math.pi * pin**2, math.pi * pin**2 + 2 * pin * reach
    carried = (slab.top - slab.bottom) * (roller * reach + arm * reach / 2)
    wanted = 7850e-12 * 9.81 * (moment_of(disc) + carried)
    assert mechanism.simulate(0)["crank.torque"][0] == pytest.approx(wanted, rel=1e-3)


def moment_of(piece):
    """Its volume times its centre's x."""
    (slab,) = piece.slabs
    edge, *holes = (
        loop.whole() @ piece.rotation[:2, :2].T + piece.origin[:2] for loop in slab.loops
    )
    face = shapely.Polygon(edge, holes)
    return face.area * face.centroid.x * (slab.top - slab.bottom)


@pytest.mark.parametrize("rpm", [60, -60])
def test_a_group_with_no_closed_form_takes_the_later_side_too(rpm):
    """Newton's method may need a second step, for which the sample is solved along its track."""
    mechanism = geneva(rpm=rpm)
    result = mechanism.simulate(1, 8)
    (subsystem,) = result._poses.trajectory.subsystems
    found = np.degrees(subsystem.jets(result["time"])[:, 0])
    np.testing.assert_allclose(found, jets_of(result, "wheel"), atol=1e-7)


@both
def test_a_wheel_carries_a_parallelogram_through_flat(backend):
    mechanism = molen.Mechanism().joint("A", [0, 0], ground=True).joint("D", [90, 0], ground=True)
    mechanism.joint("B", [12, 16]).joint("C", [102, 16]).link("rod", ["B", "C"])
    mechanism.link("near", ["A", "B"]).link("far", ["D", "C"])
    mechanism.geneva("crank", kind="crank", at=[-60, 0]).driver("crank", rpm=60)
    mechanism.geneva("wheel", slots=4, crank="crank", on="near")
    result = mechanism.simulate(rate=360, backend=backend)
    assert result["time"][-1] == 4
    assert_steps(result, "wheel", 4, pin_of(result))
    np.testing.assert_allclose(result["far.angle"], result["near.angle"], atol=1e-6)
    np.testing.assert_allclose(result["far.speed"], result["near.speed"], atol=1e-3)


def test_figures_and_sweeps():
    figures = geneva(6, distance=80).check()["genevas"]["wheel"]
    wanted = {"step": 60, "dwell": 240, "peak_ratio": 1, "crank_radius": 40}
    assert {key: figures[key] for key in wanted} == pytest.approx(wanted)
    table = molen.sweep(geneva(), {"genevas.wheel.slots": [3, 8]}, ["wheel.speed.min"], rate=2)
    k = np.sin(np.pi / np.array([3, 8]))
    np.testing.assert_allclose(table["wheel.speed.min"], -360 * k / (1 - k))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"genevas.wheel.slots": 2}, "at least 3"),
        ({"genevas.crank.slots": 4}, 'needs `kind = "wheel"`'),
        ({"genevas.wheel": None}, "it steps nothing"),
        ({"genevas.crank": {"slots": 4, "crank": "wheel"}}, "is a wheel"),
        ({"genevas.crank.pin_radius": 20}, "8.44 at most would fit"),
        ({"genevas.wheel.clearance": 5}, "too much for the pin"),
        ({"genevas.wheel.bore": 40}, "cut through the wheel"),
        ({"genevas.wheel.on": "crank"}, "they share an axle"),
        ({"genevas.wheel.axis": [1, 0, 0], "genevas.crank.axis": [0, 0, 1]}, "not parallel"),
        ({"genevas.wheel.at": [60, 0, 9], "genevas.crank.at": [0, 0, 1]}, "8 out of line"),
        (
            {"genevas.wheel.at": [50, 0], "genevas.crank.at": [0, 0], "genevas.wheel.distance": 60},
            "it is placed 50 from 'crank'",
        ),
        ({"drivers": {"wheel": {"rpm": 1}}}, "'wheel' cannot turn 'crank'"),
    ],
)
def test_refusals(changes, message):
    mechanism = geneva()
    with pytest.raises(molen.MolenError, match=message):
        for path, value in changes.items():
            mechanism.set(path, value)
        mechanism.simulate()
