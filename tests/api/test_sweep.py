"""`molen.sweep`: its designs, measures, failures and files."""

import csv
import json

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.analysis.sweep import running
from molen_addon.api.sweep_job import SweepJob
from tests.support.linkages import BACKENDS, case, meet
from tests.support.sweeps import COUPLER, CRANK, ROCKER, assert_same, swing


@pytest.fixture
def singly(monkeypatch):
    """The designs that take the ordinary route. None goes to another process, however slow."""
    monkeypatch.setattr(running, "WORTH_PROCESSES", np.inf)
    seen, figures = [], SweepJob._figures
    monkeypatch.setattr(SweepJob, "_figures", lambda job, at: seen.append(at) or figures(job, at))
    return seen


def test_a_grid_gives_a_row_for_each_combination_with_true_figures():
    measures = ["rocker.angle.range", "B.x.min", "B.y.max", "worst_transmission", "time.max"]
    table = molen.sweep(case("fourbar"), {CRANK: [20, 25, 30], ROCKER: range(70, 81, 10)}, measures)
    assert list(table) == ["design", CRANK, ROCKER, *measures, "error"]
    assert list(table.units.values()) == ["", "mm", "mm", "deg", "mm", "mm", "deg", "s", ""]
    assert table["design"].tolist() == [0, 1, 2, 3, 4, 5]
    crank, rocker = table[CRANK], table[ROCKER]
    assert (crank.tolist(), rocker.tolist()) == ([20, 20, 25, 25, 30, 30], [70, 80] * 3)
    assert table["rocker.angle.range"] == pytest.approx(swing(crank, rocker=rocker), abs=1e-3)
    assert table["B.x.min"] == pytest.approx(-crank, abs=1e-10)
    assert table["B.y.max"] == pytest.approx(crank, abs=1e-10)
    cosines = [(90**2 + rocker**2 - (100 + s * crank) ** 2) / (180 * rocker) for s in (1, -1)]
    worst = np.degrees(np.arccos(np.abs(cosines).max(axis=0)))
    assert table["worst_transmission"] == pytest.approx(worst, abs=1e-9)
    assert table["time.max"].tolist() == [2] * 6
    assert table.complete and repr(table) == "<Sweep: 6 designs, 0 failed>"


def test_the_worst_transmission_may_be_obtuse():
    table = molen.sweep(case("fourbar"), [{COUPLER: 70, ROCKER: 65}], ["worst_transmission"])
    widest = np.degrees(np.arccos((70**2 + 65**2 - 130**2) / (2 * 70 * 65)))
    assert table["worst_transmission"] == pytest.approx([180 - widest], abs=1e-9)


def test_random_designs_follow_the_seed_and_keep_within_bounds():
    def draw(count, **more):
        vary = {CRANK: (20, 30), "joints.D.at.1": (-5, 5)}
        return molen.sweep(case("fourbar"), vary, ["C.y.max"], random=count, rate=100, **more)

    table = draw(200)
    assert_same(table, draw(200, seed=0))
    assert draw(5)[CRANK].tolist() == table[CRANK][:5].tolist()
    assert not np.isin(draw(200, seed=1)[CRANK], table[CRANK]).any()
    assert 20 <= table[CRANK].min() < 21 and 29 < table[CRANK].max() <= 30
    assert abs(np.corrcoef(table[CRANK], table["joints.D.at.1"])[0, 1]) < 0.2


def test_any_numeric_key_can_vary_and_whole_ones_are_drawn_whole():
    pair = molen.Mechanism().gear("a", teeth=20).gear("b", teeth=30, meshes="a").driver("a", rpm=1)
    vary = {"gears.b.teeth": (30, 32), "drivers.a.rpm": (10, 20), "gears.b.toward": (0, 90)}
    table = molen.sweep(pair, vary, ["b.speed.max"], random=20, rate=1)
    assert set(table["gears.b.teeth"]) == {30, 31, 32}
    wanted = -6 * table["drivers.a.rpm"] * 20 / table["gears.b.teeth"]
    assert table["b.speed.max"] == pytest.approx(wanted, rel=1e-12)


def test_whole_columns_of_listed_designs():
    designs = [{CRANK: 20, COUPLER: 95}, {COUPLER: 85, CRANK: 33.5}, {CRANK: 80, COUPLER: 90}]
    table = molen.sweep(case("fourbar"), designs, ["C.x", "C.y", "time"], duration=1, rate=90)
    assert table["C.x"].shape == (3, 91)
    pin = np.array([[20], [33.5]]) * np.exp(2j * np.pi * table["time"][:2])
    wanted = meet(pin, 100, np.array([[95], [85]]), 70, 1)
    assert abs((table["C.x"] + 1j * table["C.y"])[:2] - wanted).max() < 1e-10
    assert np.isnan(table["C.x"][2]).all() and "jams" in table["error"][2]


def test_whole_columns_need_one_length():
    fourbar = case("fourbar").set("run.duration", None)
    table = molen.sweep(fourbar, {"drivers.crank.rpm": [60, 30]}, ["C.x"], rate=10)
    assert table["error"][0] == "" and "give the sweep one duration" in table["error"][1]
    table = molen.sweep(fourbar.set(CRANK, 80), {CRANK: [75, 30]}, ["C.x"], rate=10)
    assert table["C.x"].shape == (2, 11) and table["error"][1] == ""


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.slow
def test_both_routes_give_the_same_table(backend, singly, monkeypatch):
    vary = {CRANK: [-1, 20, 45, 59.99, 60, 70], COUPLER: [5, 90, 110], "joints.C.at.1": [60, -60]}
    measures = ["C.x", "C.vy.max", "C.ax.min", "rocker.angle", "C.angle.max", "worst_transmission"]
    fast = molen.sweep(case("fourbar"), vary, measures, rate=200, backend=backend)
    failed = np.count_nonzero(fast["error"] != "")
    assert 0 < failed <= len(singly) <= 36 - 8
    monkeypatch.setattr(SweepJob, "batch", None)
    assert_same(fast, molen.sweep(case("fourbar"), vary, measures, rate=200, backend=backend), 1e-9)


def test_sound_linkages_are_not_solved_one_by_one(singly):
    counts = []
    table = molen.sweep(
        case("fourbar"),
        {CRANK: (20, 35)},
        ["rocker.angle.range"],
        random=2000,
        duration=1,
        progress=lambda *pair: counts.append(pair),
    )
    assert not singly
    assert table["rocker.angle.range"] == pytest.approx(swing(table[CRANK]), abs=1e-3)
    assert len(counts) > 2 and counts == sorted(counts) and counts[-1] == (2000, 2000)


def test_a_failed_design_has_its_reason_and_no_figure():
    vary = [{CRANK: a, COUPLER: b} for a, b in [(-1, 90), (30, 500), (65, 90), (30, 90)]]
    table = molen.sweep(case("fourbar"), vary, ["C.y.max"])
    for design, reason in zip(vary[:3], table["error"], strict=False):
        with pytest.raises(molen.MolenError) as caught:
            case("fourbar").set(CRANK, design[CRANK]).set(COUPLER, design[COUPLER]).simulate()
        assert reason and str(caught.value).endswith(reason)
    assert np.isnan(table["C.y.max"]).tolist() == [True, True, True, False]


def test_the_mechanism_itself_need_not_assemble_and_is_not_changed():
    broken = case("fourbar").set(COUPLER, 500)
    table = molen.sweep(broken, {COUPLER: [400, 90]}, ["rocker.angle.range"], duration=1)
    assert table["rocker.angle.range"][1] == pytest.approx(swing(30), abs=1e-3)
    assert broken.to_dict() == case("fourbar").set(COUPLER, 500).to_dict()
    assert all(molen.sweep(broken, {COUPLER: [400, 300]}, ["C.x", "C.x.max"])["error"])


def test_a_users_function_gives_a_figure_or_a_reason():
    def reach(result):
        radius = round(result["B.x"].max())
        return {21: np.nan, 22: np.inf, 23: "far", 24: result["B.x"]}.get(radius, 1 / (radius - 25))

    table = molen.sweep(case("fourbar"), {CRANK: range(20, 26)}, [reach, "B.x.max"], rate=10)
    assert table["reach"][0] == -0.2
    assert np.isnan(table["reach"][1:]).all() and np.isnan(table["B.x.max"][1:]).all()
    words = [
        "",
        "not a finite",
        "not a finite",
        "not 'far'",
        "return a number",
        "ZeroDivisionError",
    ]
    assert all(word in reason for word, reason in zip(words, table["error"], strict=True))


def test_an_interrupt_returns_the_finished_rows():
    def progress(done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.warns(molen.MolenWarning, match="3 of 5 designs"):
        table = molen.sweep(
            case("fourbar"), {"drivers.crank.rpm": range(1, 6)}, "B.vy.max", progress=progress
        )
    assert not table.complete and table["design"].tolist() == [0, 1, 2]
    assert table["B.vy.max"] == pytest.approx(np.pi * np.array([1, 2, 3]))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"vary": {}}, "expected keys with their values"),
        ({"vary": []}, "expected keys with their values"),
        ({"vary": {"links.crnak.length": [1]}}, "did you mean 'crank'"),
        ({"vary": {"links.crank.lenght": [1]}}, "did you mean 'length'"),
        ({"vary": {"drivers.crank.amplitude": [1]}}, "unknown key"),
        ({"vary": {"joints.C.at": [1]}}, "as in joints.C.at.0"),
        ({"vary": {"joints.C.at.2": [1]}}, "not a place in a list of 2"),
        ({"vary": {"joints.C.limits.0": [1]}}, "set the whole list first"),
        ({"vary": {"links.crank.length.0": [1]}}, "single value"),
        ({"vary": {"units": [1]}}, "only a number"),
        ({"vary": {CRANK: 30}}, "a list of one or more numbers"),
        ({"vary": {CRANK: [np.nan]}}, "finite"),
        ({"vary": {CRANK: [True]}}, "expected a number"),
        ({"vary": [{CRANK: 1}, {ROCKER: 1}]}, "design 1 must give"),
        ({"vary": dict.fromkeys((CRANK, ROCKER, COUPLER), range(1000))}, "over the limit"),
        ({"vary": [{CRANK: 1}], "random": 3}, "nothing to draw"),
        ({"vary": {CRANK: (30, 20)}, "random": 3}, "smaller first"),
        ({"vary": {"run.rate": [10]}, "rate": 5}, "it is varied"),
        ({"random": 0}, "random: expected a number of at least 1"),
        ({"random": 2, "seed": -1}, "seed: expected"),
        ({"measures": []}, "at least one"),
        ({"measures": ["C.xx.max"]}, "did you mean 'C.x'"),
        ({"measures": ["C.x.rnage"]}, "did you mean 'range'"),
        ({"measures": ["transmission"]}, "did you mean"),
        ({"measures": [5]}, "expected a function"),
        ({"measures": [lambda r: 1, lambda r: 2]}, "a name of its own"),
        ({"measures": {"error": "C.x.max"}}, "rename"),
        ({"measures": ["C.x"], "random": 10**5, "rate": 10**5}, "16 GiB"),
        ({"duration": -1}, "duration"),
        ({"executor": 4}, "expected a concurrent.futures executor"),
        ({"mechanism": "fourbar"}, "expected a Mechanism"),
        ({"mechanism": case("fourbar").link("rod", ["B", "Q"])}, "there is no joint 'Q'"),
        (
            {
                "mechanism": case("idler"),
                "vary": {"run.rate": [1]},
                "measures": "worst_transmission",
            },
            "no joint here has",
        ),
    ],
)
def test_wrong_input_is_refused_before_any_design_runs(given, words, singly):
    usual = {"mechanism": case("fourbar"), "vary": {CRANK: [20, 30]}, "measures": ["C.x.max"]}
    with pytest.raises(molen.InputError, match=words):
        molen.sweep(**usual | given)
    assert not singly


def test_files_hold_the_table_and_keep_text_as_text(tmp_path):
    def refusing(result):
        if result["B.x"].max() > 25:
            raise molen.MechanismError('too "long",\nby far')
        return 1 / 3

    name = '=höhe,"1"'
    table = molen.sweep(case("fourbar"), {CRANK: [20, 30]}, {name: refusing, "top": "B.y.max"})
    for suffix in ("csv", "json", "npz"):
        table.save(tmp_path / f"t.{suffix}")
    reason, top = f'{name}: too "long",; by far', table["top"][0]
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        header, good, bad = csv.reader(file)
    assert header == ["design", f"{CRANK} [mm]", f"'{name}", "top [mm]", "error"]
    assert [*map(float, good[:-1]), good[-1]] == [0, 20, 1 / 3, top, ""]
    assert bad == ["1", "30", "", "", f"'{reason}"]
    assert json.loads((tmp_path / "t.json").read_text()) == {
        "design": [0, 1],
        CRANK: [20, 30],
        name: [1 / 3, None],
        "top": [top, None],
        "error": ["", reason],
    }
    with np.load(tmp_path / "t.npz") as arrays:
        assert list(arrays) == list(table) and arrays["error"].tolist() == ["", reason]
        np.testing.assert_array_equal(arrays[name], [1 / 3, np.nan])


def test_whole_columns_go_to_json_but_not_to_csv(tmp_path):
    table = molen.sweep(case("fourbar"), {CRANK: [20, 80]}, ["B.x"], duration=0.5, rate=2)
    table.save(tmp_path / "t.json")
    assert json.loads((tmp_path / "t.json").read_text())["B.x"] == [pytest.approx([20, -20]), None]
    for name, words in (("t.csv", "many samples"), ("t.svg", "must end in")):
        with pytest.raises(molen.InputError, match=words):
            table.save(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["t.json"]
