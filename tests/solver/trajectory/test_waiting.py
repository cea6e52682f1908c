"""Keys with `wait` hold a part at a dead point or a limit until they come back."""

import numpy as np
import pytest

import molen_addon as molen
from tests.support.motions import arm, coupler_joint, fourbar, law_of

pytestmark = pytest.mark.parametrize("backend", ["native", "numpy"])

# With a crank of 70, the coupler and the rocker come into line at 160 from the far pivot.
DEAD = np.degrees(np.arccos((70**2 + 100**2 - 150**2) / (2 * 70 * 100)))
SIZES = {"crank": 70, "coupler": 80, "rocker": 70}


def keys(*values):
    return {"motion": "keys", "times": list(range(len(values))), "values": values, "wait": True}


def run(mechanism, backend, duration):
    return mechanism.simulate(duration, 24, backend=backend)


def assert_clipped(result, name, table, low, high):
    """It eases into a stop, and out of it, within a millisecond."""
    times = result["time"] + np.array([[-1e-3], [0], [1e-3]])
    before, wanted, after = (np.clip(law_of(**table).sample(t)[0], low, high) for t in times)
    np.testing.assert_allclose(result[f"{name}.angle"], wanted, rtol=0, atol=0.1)
    held = np.isin(wanted, (low, high)) & (before == after)
    np.testing.assert_allclose(result[f"{name}.angle"][held], wanted[held], rtol=0, atol=1e-4)


@pytest.mark.parametrize("second", [None, {"rpm": 10}])
@pytest.mark.parametrize(
    "values", [(0, 170, 20), (0, 170, -160, 150, 0), (170, 0, -170), (0, 400), (170,)]
)
def test_a_crank_waits_at_its_dead_points(backend, values, second):
    result = run(fourbar(keys(*values), **SIZES, second=second), backend, len(values))
    assert_clipped(result, "crank", keys(*values), -DEAD, DEAD)
    joint = result["C.x"] + 1j * result["C.y"]
    np.testing.assert_allclose(joint, coupler_joint(result["crank.angle"], **SIZES), atol=1e-5)
    assert sum("'crank' go past a dead point" in each for each in result.warnings) == 1


def test_the_warning_has_the_times_as_numbers(backend):
    table = keys(0, 80, 0) | {"speeds": [0, 0, 0]}
    result = run(arm({"upper": table, "elbow": {"rpm": 0}}, shoulder=[-10, 40]), backend, 2)
    (warning,) = result.warnings
    assert warning.endswith("so it waits at 40 deg from 0.5 s to 1.5 s")
    assert [each for each in warning.pieces if isinstance(each, float)] == pytest.approx([0.5, 1.5])


def test_without_wait_it_jams_and_within_reach_nothing_changes(backend):
    with pytest.raises(molen.MechanismError, match="dead point"):
        run(fourbar(keys(0, 170, 0) | {"wait": False}, **SIZES), backend, 2)
    waiting, plain = (run(fourbar(keys(0, 90) | {"wait": w}), backend, 2) for w in (True, False))
    assert (waiting["C.x"] == plain["C.x"]).all() and not waiting.warnings


def test_each_of_two_drivers_waits_at_its_own_limit(backend):
    tables = {"upper": keys(0, 90, -90, 0), "elbow": keys(70, 0, 90, 10)}
    result = run(arm(tables, shoulder=[-30, 45], elbow=[-20, 60]), backend, 3)
    assert_clipped(result, "upper", tables["upper"], -30, 45)
    assert_clipped(result, "elbow", tables["elbow"], -20, 60)


def five_bar(left, right):
    """Its rods come into line when the elbows are 150 apart."""
    document = molen.load("five_bar_plotter").to_dict()
    for rod in ("left_rod", "right_rod"):
        document["links"][rod]["length"] = 75
    document["joints"]["pen"]["at"] = [0, 120]
    del document["targets"]
    return molen.Mechanism(**document, drivers={"left_crank": left, "right_crank": right})


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (keys(110, 170, 100), keys(70, 70, 80)),
        (keys(110, 170, 100), keys(70, 10, 80)),
        (keys(110, 170, 100), keys(70, 80, 70)),
        (keys(110, 150, 100, 160, 100), keys(70, 50, 80, 20, 80)),
        (keys(170, 170, 100), keys(10, 10, 80)),
        (keys(110, 170, 100), {"rpm": 0.5}),
    ],
)
def test_two_drivers_of_one_loop_wait_and_go_on(backend, left, right):
    result = run(five_bar(left, right), backend, len(left["values"]))
    elbows = [
        result[f"{side}_elbow.x"] + 1j * result[f"{side}_elbow.y"] for side in ("left", "right")
    ]
    assert np.abs(elbows[0] - elbows[1]).max() == pytest.approx(150, abs=0.5)
    assert result["left_crank.angle"][-1] == pytest.approx(100)
    if "values" in right:
        assert result["right_crank.angle"][-1] == pytest.approx(right["values"][-1])
    assert result["pen.y"][-1] > elbows[0].imag[-1]  # on the branch that it was drawn on


def test_a_motor_that_jams_is_still_an_error(backend):
    with pytest.raises(molen.MechanismError, match="dead point"):
        run(five_bar(keys(110, 111, 112, 113), {"rpm": -10}), backend, 3)


def test_a_cylinder_waits_at_its_limit_beside_a_target(backend):
    document = molen.load("excavator").to_dict()
    document["drivers"]["bucket_rod"] = keys(0, 0.7, 0)
    travel = run(molen.Mechanism(**document), backend, 3)["bucket_rod.travel"]
    assert (travel.max(), travel[-1]) == pytest.approx((0.4, 0), abs=1e-5)
