"""`molen sweep`: what it reads, prints, writes and returns."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import molen_addon as molen
from molen_addon.analysis.sweep.processes import core_count
from molen_addon.cli import main
from tests.support.sweeps import CRANK, ROCKER, swing

ROOT = Path(molen.__file__).parent.parent


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def swept(*words, status=0):
    assert main(["sweep", "fourbar", *words, "-o", "t.json"]) == status
    return json.loads(Path("t.json").read_text())


def test_a_grid_with_failures(capsys):
    vary = ["--vary", f"{CRANK}=30,80", "--vary", f"{ROCKER}=70.1:70.5:5"]
    table = swept(*vary, "--measure", "rocker.angle.range", "-o", "a/t.csv", "-o", "t.npz")
    assert table[ROCKER] == [70.1, 70.2, 70.3, 70.4, 70.5] * 2
    assert table["rocker.angle.range"][0] == pytest.approx(swing(30, rocker=70.1), abs=1e-3)
    assert table["rocker.angle.range"][5:] == [None] * 5
    out, err = capsys.readouterr()
    assert out == "wrote a/t.csv\nwrote t.npz\nwrote t.json\n"
    assert err.startswith("molen: warning: fourbar: 5 of 10 designs failed; design 5: at 0.")


def test_random_designs_are_those_of_the_python_call():
    options = ["--random=4", "--seed=7", "--duration=1/2", "--rate=8", "--set", f"{ROCKER}=75"]
    table = swept(f"--vary={CRANK}=20:30", "--measure=C.x.min", *options)
    mechanism = molen.load("fourbar", {ROCKER: 75})
    same = molen.sweep(
        mechanism, {CRANK: (20, 30)}, ["C.x.min"], random=4, seed=7, duration=0.5, rate=8
    )
    assert table == {name: values.tolist() for name, values in same.items()}


@pytest.mark.parametrize(
    "text",
    [
        f"{CRANK}\n20\n22.5",
        f"{ROCKER},{CRANK}\r\n70,20\r\n75,22.5\r\n",
        f"\ufeff{CRANK};{ROCKER}\n20;70\n22,5;75\n",
        f"{CRANK},note\n20,short\n22.5,long\n",
        f"no.;name;{CRANK};why\n1;#1;20;as drawn\n2;#2;22,5;\n;Total;42,5;\n",
        f"label,{CRANK}\n#1,20\n#2,22.5\n",
    ],
)
def test_designs_from_a_file_and_a_users_function(text):
    Path("designs.csv").write_bytes(text.encode())
    Path("own.py").write_text("TWO = 2\ndef throw(result):\n    return TWO * result['B.x'].max()\n")
    table = swept("--designs", "designs.csv", "--measure", "own.py:throw")
    assert table["throw"] == pytest.approx([40, 45], abs=1e-3)


def test_if_every_design_fails_the_reasons_are_still_written(capsys):
    assert all(swept(f"--vary={CRANK}=80,90", "--measure=C.x.max", status=3)["error"])
    assert "every design failed; design 0" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (f"--vary {CRANK}", "expected KEY=VALUES"),
        (f"--vary {CRANK}=1:2", "add --random"),
        (f"--vary {CRANK}=1:2:0.5", "the count is a whole number"),
        (f"--vary {CRANK}=1,x", "not 'x'"),
        (f"--vary {CRANK}=1,2 --random 5", "expected the bounds"),
        (f"--vary {CRANK}=1 --vary {CRANK}=2", "varied already"),
        (f"--vary {CRANK}=30 --measure C.x", "expected COLUMN.min"),
        (f"--vary {CRANK}=30 --measure Q.x.max", "fourbar: there is no column 'Q.x'"),
        (f"--vary {CRANK}=30 --measure none.py:f", "none.py: No such file"),
        (f"--vary {CRANK}=30 --measure own.py:thrw", "did you mean 'throw'"),
        (f"--vary {CRANK}=30 --measure bad.py:f", "SyntaxError"),
        (f"--vary {CRANK}=30 -o t.svg", "must end in"),
        (f"--vary {CRANK}=30 -o own.py/t.csv", "cannot write own.py/t.csv"),
        (f"--vary {CRANK}=30 --scheduler=", "address is blank"),
        ("--designs bare.csv", "bare.csv: expected a first row"),
        ("--designs odd.csv", "odd.csv: row 1: 'rocker length' holds numbers, but is no key"),
        ("--designs half.csv", "half.csv: row 3: '22,5' may have a decimal comma"),
        ("--designs gap.csv", "gap.csv: row 3"),
        ("--designs gap.csv -o gap.csv", "it is the table of designs"),
        ("", "one of the arguments --vary --designs is required"),
    ],
)
def test_wrong_input_writes_nothing(words, message, capsys):
    files = {"own.py": "def throw(result): return 1", "bad.py": "def", "bare.csv": "1,2\n"}
    files["gap.csv"] = f"{CRANK},{ROCKER}\n20,70\n25,\n"
    files["odd.csv"] = f"{CRANK},rocker length\n20,70\n"
    files["half.csv"] = f"{CRANK},note\n20,short\n22,5\n"
    for name, text in files.items():
        Path(name).write_text(text)
    assert main(["sweep", "fourbar", "--measure=C.x.max", "-o", "t.csv", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


MARKING = """
import os
def radius(result):
    with open("marks", "a") as file:
        print(os.getpid(), file=file)
    return result["B.x"].max()
"""


@pytest.mark.slow
def test_ctrl_c_on_a_terminal_keeps_the_finished_rows():
    import pty
    import select

    Path("own.py").write_text(MARKING)
    Path("marks").touch()
    words = [f"--vary={CRANK}=20:40:100001", "--measure=own.py:radius", "--rate=60", "-ot.csv"]
    terminal, other_end = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "molen_addon", "sweep", "fourbar", "--set=joints.B.at.1=0", *words],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        stderr=other_end,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a job may ignore it
    )
    try:
        shown, deadline = b"", time.monotonic() + 120
        while b"of 100,001 designs" not in shown or len(Path("marks").read_text().split()) < 300:
            assert process.poll() is None and time.monotonic() < deadline, shown
            if select.select([terminal], [], [], 0.1)[0]:
                shown += os.read(terminal, 4096)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == b"wrote t.csv\n"
        while select.select([terminal], [], [], 0)[0]:
            shown += os.read(terminal, 4096)
    finally:
        process.kill()
        os.close(terminal)
        os.close(other_end)
    with Path("t.csv").open(newline="") as file:
        _, *rows = csv.reader(file)
    assert process.returncode == 130 and b"Traceback" not in shown
    assert f"it holds {len(rows):,} of 100,001 designs".encode() in shown
    marks = Path("marks").read_text().split()
    assert len(marks) - 200 * core_count() < len(rows) <= len(marks) and rows
    for design, crank, radius, error in rows:
        assert float(crank) == pytest.approx(20 + int(design) / 5000)
        assert (float(radius), error) == (pytest.approx(float(crank)), "")
    for worker in set(marks):
        with pytest.raises(ProcessLookupError):
            os.kill(int(worker), 0)
