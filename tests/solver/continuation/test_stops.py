"""Jams, limits, rocking, and mechanisms that cannot move at all."""

import numpy as np
import pytest

import molen_addon as molen
from tests.support.linkages import BACKENDS, arm, assert_derivatives, case, four_bar

JAM = np.degrees(np.arccos((100**2 + 60**2 - 120**2) / (2 * 100 * 60)))  # of the case "jam"


def stop(mechanism, *arguments, **keywords):
    with pytest.raises(molen.MechanismError) as caught:
        mechanism.simulate(*arguments, **keywords)
    return caught.value


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("rate", [0.2, 1000])
@pytest.mark.parametrize("rpm", [10, -10])
def test_a_jam_has_its_time_value_parts_and_earlier_rows(rpm, rate, backend):
    error = stop(case("jam").set("drivers.crank.rpm", rpm), 12, rate, backend=backend)
    assert error.time == pytest.approx(JAM / 60, abs=1e-9)
    assert set(error.parts) == {"crank", "coupler", "rocker"}
    assert f"'crank' at {np.sign(rpm) * JAM:.6g} deg" in str(error)
    assert len(error.result["C.ax"]) == int(error.time * rate) + 1
    assert np.isfinite(error.result["C.ax"]).all()


def test_a_run_that_ends_before_the_jam_is_whole_and_has_no_period():
    mechanism = case("jam").set("run.duration", 1.5)
    assert len(mechanism.simulate()["time"]) == 151
    assert (mechanism.check()["period"], mechanism.check()["errors"]) == (None, [])


def test_a_sine_that_grazes_a_jam_between_samples():
    swing = {"motion": "sine", "period": 4, "phase": 180}
    case("jam").set("drivers.crank", swing | {"amplitude": JAM - 1e-4}).simulate(8, 0.5)
    error = stop(case("jam").set("drivers.crank", swing | {"amplitude": JAM + 1e-4}), 8, 0.5)
    assert error.time == pytest.approx(np.arcsin(JAM / (JAM + 1e-4)) * 2 / np.pi, abs=1e-6)


def test_a_jam_with_two_drivers():
    mechanism = case("geared_fivebar").set("gears", None).driver("right_crank", rpm=-25)
    error = stop(mechanism.set("links.left_rod.length", 30), 20, 1)
    times = np.linspace(0, 20, 2_000_001)
    left = 20 * np.exp(1j * np.radians(30 + 360 * times))
    span = abs(90 + 25 * np.exp(-1j * np.radians(150 * times)) - left)
    assert error.time == pytest.approx(times[np.argmax((span > 125) | (span < 65))], abs=1e-5)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_limit_that_is_grazed_between_samples(backend):
    mechanism = four_bar(100, 30, 90, 70)
    highest = 180 - np.degrees(np.arccos((100**2 + 70**2 - 60**2) / (2 * 100 * 70)))
    mechanism.set("joints.D.limits", [0, highest]).simulate(3, 1, backend=backend)
    error = stop(mechanism.set("joints.D.limits", [0, highest - 1e-5]), 3, 1, backend=backend)
    assert "'D' passes its upper limit" in str(error)
    folded = 180 + np.degrees(np.arccos((100**2 + 60**2 - 70**2) / (2 * 100 * 60)))
    assert error.time == pytest.approx(folded / 360, abs=1e-3)


def test_a_limit_many_turns_away():
    error = stop(four_bar(100, 30, 90, 70).set("joints.A.limits", [-10, 3690]), 100, 1)
    assert error.time == pytest.approx(10.25)


def test_limits_in_an_open_chain_with_several_drivers():
    mechanism = arm([50, 50], [0, 0], limit=30)
    mechanism.driver("j0", motion="sine", amplitude=30, period=1)
    mechanism.driver("j1", motion="sine", amplitude=-60, period=24)
    error = stop(mechanism, 24, 0.1)
    assert (error.time, error.parts[0]) == (pytest.approx(2), "j1")
    assert "lower limit of -30 deg" in str(error)


def test_starting_outside_a_limit():
    assert stop(four_bar(100, 30, 90, 70).set("joints.A.limits", [10, 50])).time == 0


def test_a_start_may_bring_it_within_its_limits():
    mechanism = four_bar(100, 30, 90, 70, start=20, speed=10).set("joints.A.limits", [10, 50])
    assert stop(mechanism, 10).time == pytest.approx(3)


def test_a_start_beyond_a_jam():
    assert "cannot be moved to where it starts" in str(
        stop(case("jam").set("drivers.crank.start", 120))
    )


def test_a_sketch_at_a_dead_point_says_so():
    error = stop(four_bar(100, 60, 70, 50, JAM, rpm=-10))
    assert error.time == 0
    assert {"coupler", "rocker"} <= set(error.parts)


@pytest.mark.parametrize("backend", BACKENDS)
def test_rock_covers_the_range_smoothly(backend):
    mechanism = case("jam").set("drivers.crank", {"motion": "rock"})
    result, report = mechanism.simulate(4, 4000, backend=backend), mechanism.check(backend=backend)
    assert report["drivers"]["crank"]["range"] == pytest.approx([-JAM, JAM])
    assert report["period"] == 4
    angle = result["crank.angle"]
    assert (angle[0], angle.min(), angle.max()) == pytest.approx((0, -0.99 * JAM, 0.99 * JAM))
    assert_derivatives(result)


def test_rock_goes_right_up_to_limits():
    mechanism = four_bar(100, 30, 90, 70, motion="rock").set("joints.A.limits", [-20, 75])
    angle = mechanism.simulate()["crank.angle"]
    assert (angle.min(), angle.max()) == pytest.approx((-20, 75), abs=1e-4)


def test_rock_without_ends():
    angle = four_bar(100, 30, 90, 70, motion="rock").simulate()["crank.angle"]
    assert (angle.min(), angle.max()) == pytest.approx((-180, 180))
    ram = molen.Mechanism().joint("P", [0, 0]).link("ram", ["P"], slides={"along": [1, 0]})
    assert "give it `limits`" in str(stop(ram.driver("ram", motion="rock")))


def test_a_loop_that_will_not_close_says_by_how_much():
    error = stop(case("fourbar").set("links.coupler.length", 20).set("links.rocker.length", 35))
    assert "fail to close by 15 mm" in str(error)
    assert set(error.parts) == {"coupler", "rocker"}


def test_a_group_without_a_closed_form_that_will_not_close():
    assert "will not assemble" in str(stop(case("stephenson").set("links.rod.length", 400)))


def test_a_missing_driver_names_what_is_loose():
    mechanism = case("fourbar").joint("E", [120, 90]).link("flap", ["C", "E"])
    error = stop(mechanism)
    assert ("lacks a driver" in str(error), error.parts) == (True, ("flap",))


def test_too_many_drivers():
    error = stop(
        case("fourbar")
        .driver("rocker", rpm=1)
        .set("joints.C.at", four_bar(100, 30, 90, 70).to_dict()["joints"]["C"]["at"])
    )
    assert "too many drivers" in str(error)
    assert set(error.parts) == {"crank", "rocker"}


def test_too_many_drivers_on_a_rough_sketch():
    assert "too many drivers" in str(stop(case("fourbar").driver("rocker", rpm=1)))


def test_a_braced_linkage_is_locked():
    error = stop(four_bar(100, 30, 90, 70).link("brace", ["A", "C"]))
    assert "locked" in str(error)
    assert {"crank", "brace"} <= set(error.parts)


def test_a_braced_linkage_on_a_rough_sketch_is_locked():
    assert "locked" in str(stop(case("fourbar").link("brace", ["A", "C"])))


def test_a_side_rod_on_unequal_cranks_is_locked():
    assert "locked" in str(stop(case("double_parallelogram").set("joints.axle3.at", [159.99, 0])))


def test_parts_adrift():
    mechanism = case("fourbar").joint("P", [0, 9]).joint("Q", [9, 9]).link("stray", ["P", "Q"])
    assert stop(mechanism).parts == ("stray",)


def test_two_links_in_a_line_are_shaky():
    mechanism = four_bar(100, 30, 90, 70).joint("M", [40, 0])
    error = stop(mechanism.link("left", ["A", "M"]).link("right", ["M", "D"]))
    assert "wobble" in str(error)
    assert mechanism.check()["mobility"] == 1


def test_a_sketch_at_a_dead_point_can_rock_or_start_off_it():
    angle = four_bar(100, 60, 70, 50, JAM, motion="rock").simulate()["crank.angle"]
    assert (angle.min(), angle.max()) == pytest.approx((-0.99 * JAM, 0.99 * JAM))
    assert four_bar(100, 60, 70, 50, JAM, rpm=-1, start=80).simulate(1)["crank.angle"][
        0
    ] == pytest.approx(80)


def test_a_slider_that_runs_off_for_good_is_a_jam():
    mechanism = molen.Mechanism().joint("O", [0, 0], ground=True).joint("end", [60, 0])
    mechanism.joint("P", [40, 0], slides={"on": "lever", "along": ["O", "end"]})
    mechanism.link("lever", ["O", "end"]).link("block", ["P"], slides={"along": [0, 1]})
    error = stop(mechanism.driver("lever", rpm=60))
    assert error.time == pytest.approx(0.25, abs=1e-5)
    assert error.result["P.y"][125] == pytest.approx(40)
    assert error.result._history.trajectory.knot_count() < 1000


def test_a_rack_rocks_up_to_its_ends():
    mechanism = molen.Mechanism().gear("a", teeth=20, module=2, at=[0, 0])
    mechanism.gear("r", kind="rack", teeth=60, meshes="a", at=[30, -20]).driver("a", motion="rock")
    assert np.ptp(mechanism.simulate()["r.travel"]) == pytest.approx(120 * np.pi, rel=1e-6)


def test_a_racks_ends_count_from_its_moving_pinion():
    mechanism = molen.Mechanism().joint("P", [0, 0]).link("car", ["P"], slides={"along": [1, 0]})
    mechanism.gear("a", teeth=20, module=2, joint="P").driver("car", speed=10)
    mechanism.gear("rail", kind="rack", teeth=90, meshes="a", toward=-90, on="ground")
    error = stop(mechanism.gear("top", kind="rack", teeth=60, meshes="a", toward=90), 30, 10)
    assert (error.time, error.parts[0]) == (pytest.approx(6 * np.pi), "top")
    assert not error.result["rail.travel"].any()
    assert np.abs(error.result["top.speed"]) == pytest.approx(20)


def test_a_locked_ring_of_gears_says_what_would_work():
    assert "put an idler in" in str(stop(case("locked_gears")))
