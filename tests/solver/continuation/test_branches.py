"""The physical branch, at any sampling rate, scale and distance from the origin."""

import numpy as np
import pytest

import molen_addon as molen
from tests.support.linkages import BACKENDS, assert_derivatives, case, four_bar, meet, planar

OMEGA = 2 * np.pi


def grashof_lengths(random):
    """Ground, crank, coupler and rocker of a four-bar whose crank turns full circle."""
    while True:
        lengths = random.uniform(10, 100, 4)
        if 2 * (lengths.min() + lengths.max()) < lengths.sum() and lengths.argmin() < 2:
            return lengths


@pytest.mark.slow
def test_300_grashof_four_bars_at_30_degrees_a_sample_never_flip():
    random = np.random.default_rng(1)
    for index in range(300):
        ground, crank, coupler, rocker = lengths = grashof_lengths(random)
        angle, side = random.uniform(-180, 180), random.choice([-1, 1])
        result = four_bar(*lengths, angle, side).simulate(3, 12, backend=BACKENDS[index % 2])
        b = crank * np.exp(1j * (np.radians(angle) + OMEGA * result["time"]))
        assert np.abs(planar(result, "C") - meet(b, ground, coupler, rocker, side)).max() < 1e-9
        turned = result["rocker.angle"][-1] - result["rocker.angle"][0]
        assert turned == pytest.approx(1080 if ground < crank else 0, abs=1e-7)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("gap", [1e-1, 1e-3, 1e-5, 1e-7])
def test_a_near_miss_is_not_crossed(gap, backend):
    result = four_bar(100, 40, 80, 60 + gap, 20).simulate(2, 360, backend=backend)
    expected = meet(planar(result, "B"), 100, 80, 60 + gap, 1)
    assert np.abs(planar(result, "C") - expected).max() < 1e-7


@pytest.mark.parametrize("gap", [1e-1, 1e-3, 1e-5, 1e-7])
def test_a_narrow_jam_is_found_between_samples(gap):
    with pytest.raises(molen.MechanismError, match="jams") as caught:
        four_bar(100, 40, 80, 60 - gap).simulate(2, 1)
    angle = np.arccos((100**2 + 40**2 - (140 - gap) ** 2) / (2 * 100 * 40))
    assert caught.value.time == pytest.approx(angle / OMEGA, abs=1e-8)
    assert ("only just" in str(caught.value)) == (gap < 1e-2)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("start", [90, 1, 1e-2, 1e-5, 0, 180, -0.3])
@pytest.mark.parametrize("rpm", [60, -60])
def test_a_parallelogram_stays_one_even_if_drawn_flat(start, rpm, backend):
    side = 1 if np.sin(np.radians(start)) >= 0 else -1
    result = four_bar(100, 40, 100, 40, start, side, rpm=rpm).simulate(2, 1440, backend=backend)
    assert np.abs(planar(result, "C") - planar(result, "B") - 100).max() < 1e-8
    assert np.abs(result["rocker.speed"] - 6 * rpm).max() < 1e-8 * 360
    assert np.abs(result["rocker.accel"]).max() < 1e-8 * 360 * OMEGA


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_crossed_parallelogram_has_true_derivatives_on_its_change_points(backend):
    result = four_bar(100, 40, 100, 40, 90, -1).simulate(2, 720, backend=backend)
    # tan(rocker / 2) = -k tan(crank / 2), differentiated.
    k, crank = 140 / 60, np.radians(result["crank.angle"])
    below = np.cos(crank / 2) ** 2 + k**2 * np.sin(crank / 2) ** 2
    speed = -k / below * 360
    accel = k * (k**2 - 1) * np.sin(crank) / 2 / below**2 * 360 * OMEGA
    assert np.abs(result["rocker.speed"] - speed).max() < 1e-9 * np.abs(speed).max()
    assert np.abs(result["rocker.accel"] - accel).max() < 1e-7 * np.abs(accel).max()


@pytest.mark.parametrize("lengths", [(100, 40, 80, 60), (40, 40, 90, 90), (100, 30, 110, 40)])
def test_one_change_point_a_turn_doubles_the_period(lengths):
    mechanism = four_bar(*lengths, 90)
    assert mechanism.check()["period"] == 2
    assert_derivatives(mechanism.simulate(2.2, 4000), 1e-5)


def test_a_driver_may_turn_back_exactly_on_a_change_point():
    result = four_bar(100, 40, 100, 40, 90, motion="sine", amplitude=90, period=1).simulate(1, 400)
    for column in ("angle", "speed", "accel"):
        assert result[f"rocker.{column}"] == pytest.approx(result[f"crank.{column}"], abs=1e-6)


@pytest.mark.parametrize("name", ["jansen", "stephenson", "parallelogram", "double_parallelogram"])
@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e7), (0.001, 1234.5)])
def test_scale_and_distance_from_the_origin_change_nothing(name, scale, shift):
    data = case(name).to_dict()
    reference = molen.Mechanism(**data).simulate(2, 40)
    for joint in data["joints"].values():
        joint["at"] = [scale * x + shift for x in joint["at"]]
    for link in data["links"].values():
        link |= {key: np.multiply(link[key], scale) for key in ("length", "lengths") if key in link}
    result = molen.Mechanism(**data).simulate(2, 40)
    for link in data["links"]:
        assert result[f"{link}.angle"] == pytest.approx(reference[f"{link}.angle"], abs=1e-5)
        assert result[f"{link}.speed"] == pytest.approx(reference[f"{link}.speed"], abs=1e-3)


def test_a_long_run_keeps_its_turns_and_its_digits():
    mechanism = case("drag_link")
    first, late = mechanism.simulate(1, 4), mechanism.simulate(1e6 + 1, "4/250001")
    assert planar(late, "C")[:5] == pytest.approx(planar(first, "C"), abs=1e-6)
    assert late["rocker.angle"][:5] - 360 * 62500 * np.arange(5) == pytest.approx(
        first["rocker.angle"], abs=1e-6
    )


def test_the_scout_takes_one_cycle_however_long_the_run():
    mechanism = case("jansen")
    assert mechanism.simulate(1e5, 0.001)._history.trajectory.knot_count() < 100


def test_assembly_takes_the_branch_nearest_a_rough_sketch():
    random = np.random.default_rng(2)
    for _ in range(60):
        ground, crank, coupler, rocker = lengths = grashof_lengths(random)
        angle, sketch = random.uniform(-180, 180), complex(*random.uniform(-150, 150, 2))
        b = crank * np.exp(1j * np.radians(angle))
        drawn = b * random.uniform(0.5, 2)
        mechanism = four_bar(*lengths, angle).set("joints.C.at", [sketch.real, sketch.imag])
        result = mechanism.set("joints.B.at", [drawn.real, drawn.imag]).simulate(0)
        branches = [meet(b, ground, coupler, rocker, side) for side in (1, -1)]
        nearest = min(branches, key=lambda c: abs(c - sketch))
        assert planar(result, "C")[0] == pytest.approx(nearest, abs=1e-9)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_flat_sketch_takes_a_branch_that_moves_and_says_so(backend):
    rhombus = four_bar(50, 50, 50, 50, 180).simulate(backend=backend)
    assert planar(rhombus, "C") - 50 == pytest.approx(planar(rhombus, "B"))
    assert "drawn flat" in rhombus.warnings[0]

    isosceles = case("slider_crank").set("links.rod.length", 30).set("joints.pin.at", [0, 30])
    result = isosceles.set("joints.wrist.at", [0, 0]).simulate(backend=backend)
    assert result["wrist.x"] == pytest.approx(2 * result["pin.x"], abs=1e-8)

    coupled = case("double_parallelogram")
    for index, x in enumerate((25, 95, 185), 1):
        coupled.set(f"joints.pin{index}.at", [x, 0])
    result = coupled.simulate(backend=backend)
    assert planar(result, "pin3") - 160 == pytest.approx(planar(result, "pin1"))


def test_a_pin_drawn_on_its_levers_pivot():
    mechanism = molen.Mechanism().joint("O", [0, 0], ground=True).joint("P", [30, 0], ground=True)
    mechanism.joint("pin", [30, 0], slides={"on": "lever", "along": ["P", "end"]})
    mechanism.joint("end", [30, 70]).link("crank", ["O", "pin"]).link("lever", ["P", "end"])
    assert mechanism.driver("crank", rpm=60).simulate()["lever.speed"] == pytest.approx(180)
