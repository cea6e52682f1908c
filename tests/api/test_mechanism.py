"""The Python API, as a program uses it."""

import base64
import copy
import csv
import json
import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest

import molen_addon as molen
from tests.support.linkages import arm, case


def test_the_builder_says_what_the_file_says():
    built = (
        molen.Mechanism("Four-bar", run={"duration": 2})
        .driver("pinion", rpm=-180)  # an entry may come before what it names
        .joint("A", (0, 0), ground=True)
        .joint("D", np.array([100, 0]), ground=True)
        .joint("B", [30, 0])
        .joint("C", [90, 60])
        .link("crank", ["A", "B"], length=30)
        .link("coupler", ["B", "C"], length=np.float32(90))
        .link("rocker", ("D", "C"), length=70)
        .gear("wheel", teeth=36, module=2, joint="A", on="crank")
        .gear("pinion", teeth=12, meshes="wheel", toward=180)
    )
    assert built.to_dict() == case("geared_fourbar").set("run.rate", None).to_dict()


def test_an_edit_takes_effect_and_a_refused_one_changes_nothing():
    mechanism = case("fourbar")
    twin, before = copy.copy(mechanism), mechanism.simulate()
    assert mechanism.set("links.crank.length", 35).simulate()["B.x"][0] == 35
    assert (before["B.x"][0], twin.simulate()["B.x"][0]) == (30, 30)
    data = mechanism.to_dict()
    for path, value in (("links.crank.length", -1), ("links.crnk.length", 1), ("joints.B.at.7", 1)):
        with pytest.raises(molen.InputError):
            mechanism.set(path, value)
    with pytest.raises(molen.InputError, match="already declared"):
        mechanism.joint("A", [1, 1])
    assert mechanism.to_dict() == data
    assert "E.x" in mechanism.joint("E", [5, 5], ground=True).simulate()


@pytest.mark.parametrize(
    ("duration", "rate", "count", "last"),
    [
        (2, 1000, 2001, 2),
        (0.3, 10, 4, 0.3),
        (0.1 * 3, 10, 4, 0.3),
        (0.25, 10, 3, 0.2),
        (0, 5, 1, 0),
        ("1/3", 3, 2, 1 / 3),
        (120, "1/60", 3, 120),
    ],
)
def test_the_time_axis(duration, rate, count, last):
    time = case("fourbar").simulate(duration, rate)["time"]
    assert (len(time), time[0], time[-1], time.dtype) == (count, 0, last, np.float64)


@pytest.mark.parametrize(("rpm", "duration"), [(60, 1), (1, 60), ("1/2", 120), (0, 10)])
def test_the_default_duration(rpm, duration):
    mechanism = case("fourbar").set("run", None).set("drivers.crank.rpm", rpm)
    assert mechanism.simulate()["time"][-1] == duration


def test_columns_and_their_units():
    result = case("slider_crank").simulate()
    assert [n for n in result if n.startswith("wrist")] == [
        f"wrist.{word}"
        for word in ("x", "y", "vx", "vy", "ax", "ay", "travel", "speed", "accel", "transmission")
    ]
    assert (result.units["rod.accel"], result.units["wrist.speed"]) == ("deg/s^2", "mm/s")
    assert "C.z" in case("rssr").simulate()
    with pytest.raises(molen.MolenError, match=r"did you mean 'rod\.angle'"):
        result["rod.angel"]
    assert result.get("nothing") is None
    with pytest.raises(molen.InputError, match="samples"):
        case("fourbar").simulate(1e9, 1e9)


def test_an_angle_starts_within_half_a_turn():
    mechanism = case("fourbar").set("joints.B.at", [-30, -0.0])
    assert mechanism.simulate()["crank.angle"][[0, -1]] == pytest.approx([180, 900])


def test_the_three_series_formats_agree(tmp_path):
    name = '=cmd(), "é"'
    result = molen.Mechanism().gear(name, teeth=20).driver(name, rpm=7).simulate(1, 7)
    for suffix in ("csv", "npz", "JSON"):
        result.save(tmp_path / f"out.{suffix}")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[:2] == ["time [s]", f"'{name}.angle [deg]"]
    np.testing.assert_allclose(np.array(rows, float).T, list(result.values()), rtol=5e-12)
    for saved in (
        dict(np.load(tmp_path / "out.npz")),
        json.loads((tmp_path / "out.JSON").read_text()),
    ):
        assert list(saved) == list(result)
        np.testing.assert_array_equal(list(saved.values()), list(result.values()))


def test_a_failed_write_harms_nothing(tmp_path):
    (path := tmp_path / "old.svg").write_text("precious")
    with pytest.raises(molen.InputError):
        case("fourbar").simulate().save(path, view="sideways")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [
        ("old.svg", "precious")
    ]


def test_a_result_shows_itself_in_a_notebook():
    html = case("ik_orbit").simulate()._repr_html_()
    drawing = base64.b64decode(re.search(r'base64,([^"]*)', html)[1])
    assert ElementTree.fromstring(drawing).find('.//*[@data-name="tip"]') is not None
    assert b"<animate" in drawing


def test_a_path_file_stays_with_its_mechanism(tmp_path, monkeypatch):
    points = [{"at": [90, 20], "seconds": 1}, {"at": [60, 70], "seconds": 2}]
    monkeypatch.chdir(tmp_path)
    molen.save_path("paths/way.csv", points)
    assert molen.load_path("paths/way.csv") == points
    mechanism = arm([60, 60], [50, -60]).target("tip", motion="waypoints", file="paths/way.csv")
    mechanism.save("designs/arm.toml")
    assert '"../paths/way.csv"' in (tmp_path / "designs/arm.toml").read_text()
    loaded = molen.load("designs/arm.toml")
    monkeypatch.chdir(tmp_path / "paths")
    assert loaded.simulate(3, 1)["tip.x"][[1, 3]] == pytest.approx([90, 60])
    molen.save_path("way.csv", points[::-1])
    assert loaded.simulate(3, 1)["tip.x"][3] == pytest.approx(90)


def test_threads_may_share_a_mechanism():
    mechanism = case("stephenson")
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda n: dict(mechanism.simulate(0.2 * n, 500)), range(1, 9)))
    alone = case("stephenson").simulate(1.6, 500)
    for run in runs:
        assert run["R.ax"] == pytest.approx(alone["R.ax"][: len(run["time"])])


@pytest.mark.parametrize(
    "path", ["drivers.rocker.rpm", "gears.a.teeth", "links.other.mass", "joints.C.slides.along"]
)
def test_removing_what_is_absent_changes_nothing(path):
    assert case("fourbar").set(path, None).to_dict() == case("fourbar").to_dict()


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("kept.toml", molen.Mechanism.save),
        ("kept.csv", lambda mechanism, path: mechanism.simulate().save(path)),
        ("kept.svg", lambda mechanism, path: mechanism.simulate().plot(path, ["C.x"])),
        ("kept.dxf", molen.cut),
        ("kept.json", lambda _, path: molen.save_path(path, [{"at": [1, 2]}])),
    ],
)
def test_a_read_only_file_is_not_replaced(name, write, tmp_path):
    kept = tmp_path / name
    kept.write_text("# mine")
    kept.chmod(0o444)
    with pytest.raises(molen.InputError, match=f"{name}: it is read-only"):
        write(case("fourbar"), kept)
    assert (list(tmp_path.iterdir()), kept.read_text()) == ([kept], "# mine")
