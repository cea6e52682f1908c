"""The force between a cam and its follower, and the speed at which the two part."""

import math

import numpy as np
import pytest
import shapely

import molen_addon as molen
from molen_addon.analysis.explanation import explain
from molen_addon.api.solving import embodiment_of
from molen_addon.cli import main
from tests.support.cams import FOLLOWERS, cam, outlines
from tests.support.linkages import BACKENDS, planar

both = pytest.mark.parametrize("backend", BACKENDS)
LOBE = [{"rise": 20}, {"return": 20}]  # harmonic: y = 10 (1 - cos a)


def tappet(rpm, spring=50):
    mechanism = cam(face="flat", law="harmonic", segments=LOBE, rpm=rpm)
    return mechanism.set("links.follower.mass", 0.5).load("tip", force=[0, -spring])


def valve_train(rpm, spring=-300):
    mechanism = molen.Mechanism().joint("t", [0, 30]).joint("pl", [0, 60]).joint("pu", [0, 250])
    mechanism.joint("R", [30, 250], ground=True).joint("v", [75, 150])
    mechanism.joint("tip", [75, 250], slides={"on": "valve", "along": [1, 0]})
    mechanism.link("tappet", ["t", "pl"], slides={"along": [0, 1]}, mass=0.08)
    mechanism.link("pushrod", ["pl", "pu"], mass=0.06)
    mechanism.link("rocker", ["R", "pu", "tip"], mass=0.1, inertia=5e-5)
    mechanism.link("valve", ["v"], slides={"along": [0, 1]}, mass=0.1)
    lobe = [{"rise": 6, "over": 70}, {"return": "all", "over": 70}, {"dwell": 220}]
    keys = {"follower": "t", "face": "flat", "base_radius": 30, "law": "polynomial"}
    mechanism.cam("cam", at=[0, 0], segments=lobe, **keys)
    return mechanism.load("v", force=[0, -spring]).driver("cam", rpm=rpm)


def pulls(warnings):
    return [each for each in warnings if "would have to pull" in each]


@both
def test_a_harmonic_follower_lets_go_where_its_inertia_matches_its_spring(backend):
    result = tappet(600).simulate(0.1, 1000, backend=backend)
    wanted = 50 + 0.5 * 0.01 * (20 * math.pi) ** 2 * np.cos(20 * math.pi * result["time"])
    assert result["cam.contact_force"] == pytest.approx(wanted)
    for rpm in (600, -600, 5000):
        report = tappet(rpm).check(backend=backend)
        swing = 0.5 * 0.01 * (rpm * math.pi / 30) ** 2
        figures = [report["contacts"]["cam"][k] for k in ("least_force", "greatest_force")]
        assert figures == pytest.approx([50 - swing, 50 + swing])
        assert report["contacts"]["cam"]["lift_off_rpm"] == pytest.approx(100 * 30 / math.pi)
        assert len(pulls(report["warnings"])) == (rpm == 5000)
    assert "above 954.9 rpm" in pulls(report["warnings"])[0]


@both
def test_a_valve_train_pulls_just_over_that_speed_and_not_just_under(backend):
    report = valve_train(3000).check(backend=backend)
    # For small swings of the rocker, whose arms are 30 and 45 long:
    mass = 0.08 + 0.06 + 0.1 * 1.5**2 + (5e-5 + 0.1 * 0.0075**2) / 0.03**2
    braking = 10 / math.sqrt(3) * 0.006 * (18000 / 70) ** 2
    least = report["contacts"]["cam"]["least_force"]
    assert least == pytest.approx(1.5 * 300 - mass * braking, rel=0.015)
    result = valve_train(3000).simulate(0.02, 36_000, backend=backend)
    power = result["cam.contact_force"] * result["tappet.speed"] / 1000
    assert result["cam.power"] == pytest.approx(power, abs=1e-6)
    assert "Nothing is wrong" not in explain(report)
    rpm = report["contacts"]["cam"]["lift_off_rpm"]
    for share in (0.999, 1.001):
        result = valve_train(share * rpm).simulate(60 / rpm, 200 * rpm, backend=backend)
        assert (result["cam.contact_force"].min() < 0) == (share > 1)
        # However few the samples.
        coarse = valve_train(share * rpm).simulate(1, 1, backend=backend)
        assert len(pulls(coarse.warnings)) == (share > 1)


@pytest.mark.parametrize(("motion", "face"), FOLLOWERS)
@pytest.mark.parametrize("clockwise", [False, True])
def test_the_force_acts_along_the_normal_where_the_outlines_touch(motion, face, clockwise):
    """Its moment about the axle is the driver's torque, and it balances the follower's load."""
    keys = {"face_angle": 10} if face == "flat" else {}
    mechanism = cam(motion, face, offset=8, clockwise=clockwise, **keys).load("tip", force=[0, -40])
    result, embodiment = mechanism.simulate(1, 24), embodiment_of(mechanism)
    faces = outlines(embodiment, "cam.shoe" if keys else "cam.roller", result["time"])
    tips, forces = planar(result, "tip"), result["cam.contact_force"]
    for row, disc in enumerate(outlines(embodiment, "cam", result["time"])):
        if keys:
            turn = 0 if motion == "sliding" else result["follower.angle"][row]
            normal = 1j * np.exp(1j * math.radians(10 + turn))
            edge = shapely.get_coordinates(disc) @ [1, 1j]
            point = edge[(edge / normal).real.argmax()]
        else:
            near = shapely.shortest_line(disc, faces[row].centroid).coords[0]
            point, normal = complex(*near), tips[row] - complex(*near)
        push = forces[row] * normal / abs(normal)
        torque = (point.conjugate() * push).imag / 1000
        assert result["cam.torque"][row] == pytest.approx(torque, abs=0.04)
        if motion == "sliding":
            assert push.imag == pytest.approx(40, rel=0.01)
        else:
            moment = ((point + 90 - 50j).conjugate() * push).imag
            assert moment == pytest.approx(40 * (tips[row].real + 90), rel=0.015)


def test_a_follower_that_is_lifted_against_its_direction():
    mechanism = tappet(600).set("links.follower.slides.along", [0, -1])
    assert mechanism.check()["contacts"]["cam"]["lift_off_rpm"] == pytest.approx(3000 / math.pi)


@pytest.mark.parametrize("spring", [0, -5])
def test_with_nothing_to_hold_it_on_it_lets_go_at_any_speed(spring):
    report = tappet(10, spring).check()
    assert report["contacts"]["cam"]["lift_off_rpm"] == 0
    assert "at any speed" in pulls(report["warnings"])[0]


def test_without_masses_a_pressed_follower_never_lets_go():
    assert not cam().check()["contacts"]
    report = cam().load("tip", force=[0, -9]).check()
    assert report["contacts"]["cam"]["lift_off_rpm"] is None
    assert not report["warnings"]


def test_run_warns(tmp_path, capsys):
    valve_train(3000).save(tmp_path / "valves.toml")
    assert main(["run", str(tmp_path / "valves.toml"), "-o", str(tmp_path / "out.csv")]) == 0
    assert "cams.cam: it would have to pull 'tappet'" in capsys.readouterr().err
