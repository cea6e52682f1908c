"""`molen run`, `check` and `examples`: what they print, write and return."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.cli import main
from tests.support.linkages import CASES


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_run_writes_every_output_without_blender(tmp_path):
    program = "import sys, molen_addon.cli as c; sys.exit(c.main() or 'bpy' in sys.modules)"
    outputs = [
        tmp_path / "new folder" / f"out.{suffix}" for suffix in ("csv", "npz", "json", "svg")
    ]
    arguments = ["run", "geared_fourbar", "--rate", "10", *(f"-o{path}" for path in outputs)]
    root = Path(molen.__file__).parent.parent
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], cwd=root, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert all(path.stat().st_size for path in outputs)


def test_set_overrides_any_value():
    settings = [
        "links.crank.length=35",
        "drivers.crank.rpm=",
        "drivers.crank.speed=1/2",
        "units=cm",
    ]
    flags = [word for setting in settings for word in ("--set", setting)]
    assert main(["run", str(CASES / "fourbar.toml"), *flags, "--duration", "4", "-o", "a.npz"]) == 0
    saved = np.load("a.npz")
    assert (saved["B.x"][0], saved["crank.angle"][-1]) == pytest.approx((35, 2))


def test_plot_draws_the_columns():
    assert main(["run", "fourbar", "--plot", "rocker.angle", "C.vx", "-o", "chart.svg"]) == 0
    chart = Path("chart.svg").read_text()
    assert "rocker.angle" in chart and "C.vx" in chart and "<animate" not in chart


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run fuorbar -o old.csv", "did you mean 'fourbar'"),
        ("run gone.toml -o old.csv", "gone.toml: there is no such file"),
        ("run . -o old.csv", "cannot read it"),
        ("run fourbar -o old.csv -o out.xls", "must end in one of"),
        ("run fourbar -o old.csv --rate 0", "rate: expected a number above 0"),
        ("run fourbar -o old.csv --duration soon", "duration: expected a number"),
        ("run fourbar -o old.csv --set links.crank.length", "expected KEY=VALUE"),
        ("run fourbar -o old.csv --set links.crnk.length=1", "did you mean 'crank'"),
        ("run fourbar -o old.csv --view below", "below"),
        ("run fourbar -o old.csv --plot C.x", "add an output"),
        ("run fourbar -o old.csv -o a.svg --plot C.xx", "did you mean 'C.x'"),
        ("run fourbar -o old.csv/under.csv", "cannot write"),
        ("run fourbar", "required"),
        ("check fourbar --json --set joints.A.at=here", "fourbar: joints.A.at: expected"),
    ],
)
def test_wrong_input_exits_2_and_touches_nothing(arguments, message, capsys):
    Path("old.csv").write_text("precious")
    assert main(arguments.split()) == 2
    said = capsys.readouterr()
    assert (message in said.err, said.out) == (True, "")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("old.csv", "precious")]


def test_the_input_is_never_overwritten(capsys):
    molen.load("fourbar").save("mine.json")
    before = Path("mine.json").read_bytes()
    assert main(["run", "mine.json", "-o", "./mine.json"]) == 2
    assert Path("mine.json").read_bytes() == before


def test_a_jam_exits_3_and_still_writes_what_came_before(capsys):
    shutil.copy(CASES / "jam.toml", "jam.toml")
    assert main(["run", "jam.toml", "-o", "a.csv", "-o", "a.svg"]) == 3
    assert "jam.toml: at 1.563709 s, with 'crank' at 93.8226 deg" in capsys.readouterr().err
    assert np.loadtxt("a.csv", delimiter=",", skiprows=1)[-1, 0] == 1.56
    assert "indefinite" not in Path("a.svg").read_text()


def test_an_unreachable_target_is_a_warning(capsys):
    assert main(["run", str(CASES / "ik_unreachable.toml"), "-o", "a.csv"]) == 0
    assert "warning" in (said := capsys.readouterr().err) and "'tip' cannot reach" in said


def test_check_prints_its_json_also_when_it_exits_3(capsys):
    assert main(["check", "fourbar", "--json", "--set", "links.rocker.length=1"]) == 3
    said = capsys.readouterr()
    report = json.loads(said.out)
    assert (report["gruebler"], report["mobility"]) == (1, None)
    assert report["errors"][0] in said.err


def test_examples_lists_a_line_each(capsys):
    assert main(["examples"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == list(
        molen.examples()
    )


@pytest.mark.parametrize("name", molen.examples())
@pytest.mark.slow
def test_every_example_checks_clean(name, capsys):
    assert main(["check", name]) == 0
    span = " in the first 9 s" if name == "arm_waypoints" else ""  # its pose never repeats
    assert capsys.readouterr().out.endswith(f"Nothing is wrong{span}.\n")


@pytest.mark.parametrize("command", ["build", "render", "cut"])
def test_a_second_output_is_refused_and_not_dropped(command, capsys):
    assert main([command, "fourbar", "-o", "a.glb", "-o", "b.png"]) == 2
    assert "give -o once" in capsys.readouterr().err


def test_a_sweep_reads_its_own_table():
    sweep = ["sweep", "fourbar", "--measure", "C.x.max"]
    assert main([*sweep, "--vary", "links.crank.length=20,25,90", "-o", "a.csv"]) == 0
    assert main([*sweep, "--designs", "a.csv", "-o", "b.csv"]) == 0
    assert Path("a.csv").read_text() == Path("b.csv").read_text()


def test_a_sweep_spares_a_targets_path_file(capsys):
    molen.save_path("way.csv", [{"at": [120, 30], "seconds": 1}])
    before = Path("way.csv").read_bytes()
    target = "targets.tip={motion='waypoints', file='way.csv'}"
    shutil.copy(CASES / "ik_orbit.toml", "arm.toml")
    flags = ["--set", target, "--vary", "links.fore.length=80,90", "--measure", "tip.x.max"]
    assert main(["sweep", "arm.toml", *flags, "-o", "way.csv"]) == 2
    assert "the path that 'tip' follows" in capsys.readouterr().err
    assert Path("way.csv").read_bytes() == before


def test_an_example_is_copied_but_never_over_a_file(capsys):
    assert main(["examples", "geneva"]) == 0
    assert molen.load("geneva.toml").to_dict() == molen.load("geneva").to_dict()
    Path("geneva.toml").write_text("mine")
    assert (main(["examples", "geneva"]), main(["examples", "genva"])) == (2, 2)
    assert Path("geneva.toml").read_text() == "mine"
    assert "did you mean 'geneva'?" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ([], "To begin: molen run"),
        (["check", "mine"], "did you mean 'mine.toml'?"),
        (["check", "mien.toml"], "did you mean 'mine.toml'?"),
        (["check", "jansen.toml"], "did you mean 'jansen'?"),
        (["check", "mine.toml", "--set", "crank.length=9"], "as in links.crank.length"),
    ],
)
def test_a_first_try_gets_a_hint(words, hint, capsys):
    shutil.copy(CASES / "fourbar.toml", "mine.toml")
    assert main(words) == 2
    assert hint in capsys.readouterr().err
