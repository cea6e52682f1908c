"""With no duration given, a motion lasts to its end, for its period or to its jam."""

import math

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.analysis.explanation import explain
from molen_addon.cli import main
from molen_addon.editing.drafts import draft_of
from molen_addon.solver.autodiff.backends import choose_backend
from tests.support.linkages import BACKENDS
from tests.support.long_motions import FOLDER, five_bar, geared_pair, long_motion
from tests.support.motions import arm, fourbar
from tests.support.sheets import read_sheet

STILL = {"rpm": 0}
JAM = math.degrees(math.acos((65**2 + 100**2 - 160**2) / (2 * 65 * 100)))  # of a crank of 65


def keys(times, values, **more):
    return {"motion": "keys", "times": times, "values": values, **more}


def stop_time(mechanism, backend=None):
    with pytest.raises(molen.MechanismError) as caught:
        mechanism.simulate(backend=backend)
    assert len(caught.value.result["time"]) <= 500_001
    return caught.value.time


def slide(limits=None):
    mechanism = molen.Mechanism().joint("P", [0, 0]).joint("Q", [30, 0])
    mechanism.link("block", ["P", "Q"], slides={"along": [1, 0]}, limits=limits)
    return mechanism.driver("block", speed=2)


def draft(mechanism):
    return draft_of(mechanism.to_dict(), choose_backend())


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("name", "time"), [("slow_jam", JAM / 12), ("long_keys", 13.27784)])
def test_a_late_stop_is_found_by_every_verdict(name, time, backend):
    mechanism = long_motion(name)
    assert stop_time(mechanism, backend) == pytest.approx(time, abs=1e-5)
    assert f"at {time:.4f}"[:-1] in mechanism.check(backend=backend)["errors"][0]
    assert f"at {time:.4f}"[:-1] in draft(mechanism).error


@pytest.mark.parametrize("backend", BACKENDS)
def test_keys_and_waypoints_are_judged_to_their_end(backend):
    report = long_motion("slow_torque").check(backend=backend)
    assert report["loads"]["arm"]["peak"] == pytest.approx(2 * 9.81 * 0.2, rel=1e-6)
    assert report["span"] == {"seconds": 20, "whole": True, "later": None}
    path = long_motion("long_path")
    for warnings in (path.check(backend=backend)["warnings"], path.simulate().warnings):
        assert "222 mm short" in warnings[0]


@pytest.mark.parametrize(
    ("shoulder", "elbow", "seconds"),
    [
        (keys([0, 2], [0, 50]), STILL, 2),
        (keys([100, 103], [0, 50]), STILL, 103),
        (keys([0, 30], [0, 50]), keys([40, 45], [0, 5]), 45),
        (keys([0, 30], [0, 50]), {"rpm": 1.5}, 70),
        (keys([0, 30], [0, 50]), {"motion": "steps", "step": 90, "period": 2}, 38),
        (keys([0, 100, 200], [0, 50, 0], loop=True), {"rpm": 1}, 600),
        (STILL, STILL, 10),
    ],
)
def test_transients_run_to_their_end_and_then_one_period_follows(shoulder, elbow, seconds):
    mechanism = arm({"shoulder": shoulder, "elbow": elbow})
    assert mechanism.simulate()["time"][-1] == seconds
    assert mechanism.check()["span"]["whole"]


def test_what_decays_runs_until_it_is_at_rest():
    swing = arm({"shoulder": {"motion": "pendulum", "damping": 0.4}, "elbow": STILL}).simulate()
    away = np.abs(swing["upper.angle"] + 90)
    assert away[-1000:].max() < 0.15 and away[len(away) // 2 :].max() > 1
    glide = arm({}).target("tip", motion="point", at=[100, 60], response=30).simulate()
    assert 1e-6 < abs(glide["tip.x"][-1] - 100) < 1e-3


@pytest.mark.parametrize("backend", BACKENDS)
def test_what_drifts_runs_to_its_limit_or_jam(backend):
    assert stop_time(slide([-1, 1e6]), backend) == pytest.approx(5e5)
    assert stop_time(geared_pair(slow_crank=65), backend) == pytest.approx(1000 * JAM / 360)
    assert stop_time(geared_pair(limits=[-3000, 3000]), backend) == pytest.approx(3e6 / 360)
    spool = arm({"shoulder": {"rpm": -60}, "elbow": STILL}, shoulder=[-3.6e8, 9])
    assert stop_time(spool, backend) == pytest.approx(1e6)
    creep = keys([0, 1, 2], [0, 50, 1e-5], loop=True)
    assert stop_time(fourbar(creep, crank=65), backend) == pytest.approx(2e5 * (JAM - 50), abs=3)
    ticks = {"motion": "steps", "step": 0.01, "period": 1}
    assert stop_time(fourbar(ticks, crank=65), backend) == pytest.approx(JAM / 0.01, abs=1)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_limit_between_two_fast_motors_is_found_however_late(backend):
    creeping = arm({"shoulder": {"rpm": 100}, "fore": {"rpm": 100.001}}, elbow=[-90, 90])
    assert stop_time(creeping, backend) == pytest.approx(90 / 0.006)
    late = arm({"shoulder": {"rpm": 3000}, "fore": keys([0, 900], [0, 9e5])}, elbow=[-1e7, 90])
    times = np.linspace(0, 900, 900_001)
    elbow = 9e5 * (times / 900) ** 2 * (3 - 2 * times / 900) - 18_000 * times
    assert stop_time(late, backend) == pytest.approx(times[np.argmax(elbow < -1e7)], abs=1e-3)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_fast_spindle_does_not_cut_a_slow_path_short(backend):
    mechanism = arm({}).target("tip", motion="orbit", center=[90, 0], radius=85, period=700)
    mechanism.joint("edge", [185, 0]).link("cutter", ["tip", "edge"]).driver("cutter", rpm=3000)
    report = mechanism.check(backend=backend)
    assert report["span"]["whole"] and report["span"]["seconds"] >= 700
    assert "15 mm short, at 350 s" in report["warnings"][0]


def test_a_fast_loop_beside_a_slow_one_is_followed_for_one_turn():
    mechanism = geared_pair()
    report = mechanism.check()
    assert report["period"] == report["span"]["seconds"] == 1000
    assert report["transmission"]["C"] == pytest.approx(report["transmission"]["C2"], abs=1e-6)
    assert mechanism.simulate()._history.trajectory.knot_count() < 300
    assert geared_pair(slow_crank=65).check()["drivers"]["crank"]["range"] == pytest.approx(
        [-1000 * JAM, 1000 * JAM]
    )


@pytest.mark.parametrize("backend", BACKENDS)
def test_two_motors_that_drift_apart_jam_when_they_must(backend):
    times = np.arange(0, 400, 1e-3)
    apart = np.abs(
        100 + 30 * np.exp(2j * np.pi * times * 60.1 / 60) - 30 * np.exp(2j * np.pi * times)
    )
    found = stop_time(five_bar({"rpm": 60}, {"rpm": 60.1}), backend)
    assert found == pytest.approx(times[np.argmax(apart > 150)], abs=1e-3)


def test_a_long_common_period_is_followed_in_leaps():
    result = five_bar({"rpm": 60}, {"rpm": 60.1}, rods=90).simulate()
    assert result["time"][-1] == 600
    assert result._history.trajectory.work() < 4000
    b, d = (result[f"{name}.x"] + 1j * result[f"{name}.y"] for name in "BD")
    half = np.abs(d - b) / 2
    c = (b + d) / 2 + 1j * (d - b) / (2 * half) * np.sqrt(90**2 - half**2)
    np.testing.assert_allclose(result["C.x"] + 1j * result["C.y"], c, atol=1e-8)
    np.testing.assert_allclose(result["p.angle"], np.angle(c - b, deg=True), atol=1e-8)


def test_every_verdict_on_an_endless_motion_says_its_span(tmp_path):
    report = slide().check()
    assert report["span"] == {"seconds": 10, "whole": False, "later": None}
    assert explain(report).endswith("Nothing is wrong in the first 10 s.")
    assert draft(slide()).report()["span"] == {"seconds": 10, "whole": False}
    with pytest.warns(molen.MolenWarning, match="first 10 s"):
        molen.cut(slide(), tmp_path / "parts.svg")
    with pytest.warns(molen.MolenWarning, match="2 of 2 designs .* first 10 s"):
        table = molen.sweep(slide(), {"drivers.block.speed": [1, 2]}, ["P.x.max"])
    assert table["P.x.max"] == pytest.approx([10, 20]) and "first 10 s" in table.partial


@pytest.mark.parametrize("vary", [{"drivers.crank.rpm": [0.5, 0.7]}, {"joints.B.at.0": [20, 30]}])
def test_a_sweep_says_if_a_given_duration_cuts_motions_short(vary, tmp_path, capsys):
    assert not molen.sweep(long_motion("slow_stroke"), vary, ["C.x.max"], duration=120).partial
    ((path, values),) = vary.items()
    options = ["--vary", f"{path}={values[0]},{values[1]}", "--measure", "C.x.max"]
    options += ["--set", "run.duration=5", "-o", str(tmp_path / "table.csv")]
    assert main(["sweep", str(FOLDER / "slow_stroke.toml"), *options]) == 0
    assert "2 of 2 designs are measured only over the first 5 s" in capsys.readouterr().err


def test_a_given_duration_is_the_span_unless_the_motion_repeats():
    report = long_motion("slow_jam").set("run.duration", 5).check()
    assert not report["errors"] and "at 12.587" in report["span"]["later"]
    assert "Later, at 12.587" in explain(report)
    assert explain(report).endswith("Nothing is wrong in the first 5 s.")
    assert not long_motion("slow_torque").set("run.duration", 19).check()["span"]["whole"]
    assert long_motion("slow_torque").set("run.duration", 25).check()["span"]["whole"]
    span = long_motion("slow_stroke").set("run.duration", 1).check()["span"]
    assert (span["seconds"], span["whole"]) == (120, True)


@pytest.mark.parametrize("duration", [None, 5])
def test_slots_are_cut_for_the_whole_motion(tmp_path, duration):
    path = tmp_path / "parts.svg"
    molen.cut(long_motion("short_slot").set("run.duration", duration), path)
    longest = max(np.ptp(cut.exterior.coords, axis=0).max() for cut in read_sheet(path)[0])
    assert 330 < longest < 420


@pytest.mark.parametrize(
    ("rpm", "duration", "rate"),
    [(60, None, 1000), (590, None, 1000), (15_000, None, 100_000), (15_000, 10, 50_000)],
)
def test_the_default_rate_follows_the_fastest_motion(rpm, duration, rate):
    result = fourbar({"rpm": rpm}).simulate(duration)
    assert result["time"][1] == 1 / rate and not result.warnings


def test_the_default_rate_sees_geared_up_parts_and_brief_moves():
    pair = geared_pair().set("drivers", {"crank2": {"rpm": 60}})
    assert np.diff(pair.simulate(0.01)["crank.angle"]).max() < 3.6
    twitch = arm({"shoulder": keys([0, 1, 1.001, 1.002], [0, 0, 5, 0]), "elbow": STILL})
    assert np.count_nonzero(twitch.simulate()["upper.angle"]) > 30


def test_a_default_run_of_twelve_hours_stays_small():
    clock = molen.load("clock").set("run", None)
    result = clock.simulate()
    assert (len(result["time"]), result["time"][-1]) == (43_201, 43_200)
    assert "skip over its fastest motion" in result.warnings[0]
    assert not clock.simulate(rate=1).warnings
    assert clock.simulate(3600)["time"][1] == 0.001
    assert draft(clock).poses.duration == 10 and draft(clock).report()["span"]["whole"]
