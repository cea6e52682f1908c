"""Gear trains, writing files, and how time and memory grow with the size of a run."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
import tomllib
import zipfile
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import molen_addon as molen

from .dyads import FOUR_BAR, Chain
from .linkages import CASES, CHECKED, RATE, check, ours
from .timing import Job, Side, Study

Columns = dict[str, NDArray[np.float64]]
Gears = dict[str, dict[str, Any]]


def speeds_of(gears: Gears) -> dict[str, float]:
    """In degrees a second, with the first gear at 600 rpm."""
    speeds: dict[str, Fraction] = {}
    for name, gear in gears.items():
        if mate := gear.get("meshes"):
            speeds[name] = -speeds[mate] * gears[mate]["teeth"] / gear["teeth"]
        else:
            speeds[name] = speeds[gear["on"]] if "on" in gear else Fraction(3600)
    return {name: float(speed) for name, speed in speeds.items()}


def check_train(speeds: dict[str, float], samples: int, columns: Columns) -> None:
    times = (np.arange(samples) / RATE)[CHECKED]
    assert len(columns) == 1 + 3 * len(speeds)
    assert all(len(values) == samples for values in columns.values())
    for name, speed in speeds.items():
        for word, wanted in (("angle", speed * times), ("speed", speed), ("accel", 0)):
            assert (abs(columns[f"{name}.{word}"][CHECKED] - wanted) <= 1e-13 * abs(wanted)).all()


def train20() -> tuple[Side, Side]:
    """NumPy is given the speeds, and takes its zeros unwritten from the system."""
    path, samples = CASES / "train20.toml", 100_001
    mechanism, speeds = molen.load(path), speeds_of(tomllib.loads(path.read_text())["gears"])

    def with_molen() -> Columns:
        return dict(mechanism.simulate((samples - 1) / RATE, RATE, backend="native"))

    def with_numpy() -> Columns:
        columns = {"time": np.arange(samples) / RATE}
        for name, speed in speeds.items():
            columns[f"{name}.angle"] = speed * columns["time"]
            columns[f"{name}.speed"] = np.full(samples, speed)
            columns[f"{name}.accel"] = np.zeros(samples)
        return columns

    right = partial(check_train, speeds, samples)
    return Side(with_molen, right), Side(with_numpy, right)


def long_train(count: int) -> Side:
    """A compound train, which is placed, planned and solved for 10,001 samples."""
    gears: Gears = {"g0": {"teeth": 17, "module": 1}}
    for i in range(1, count):
        embodiment = (
            {"meshes": f"g{i - 1}", "toward": 0} if i % 2 else {"on": f"g{i - 1}", "module": 1}
        )
        gears[f"g{i}"] = {"teeth": 17 + 7 * i % 23, **embodiment}

    def run() -> Columns:
        mechanism = molen.Mechanism(gears=gears).driver("g0", rpm=600)
        return dict(mechanism.simulate(10, RATE, backend="native"))

    return Side(run, partial(check_train, speeds_of(gears), 10_001))


def tenfold(large: Side, small: Side) -> tuple[Side, Side]:
    """The small runs' results are all kept, so that both sides take as much fresh memory."""
    return large, Side(lambda: [small.run() for _ in range(10)], lambda all_: small.check(all_[-1]))


def more_gears() -> tuple[Side, Side]:
    return tenfold(long_train(1000), long_train(100))


def more_samples() -> tuple[Side, Side]:
    return tenfold(*(ours(FOUR_BAR, n, "native", afresh=False) for n in (1_000_001, 100_001)))


def writing_csv() -> tuple[Side, Side]:
    """Molen solves as it writes. NumPy is handed the finished table."""
    folder, samples = tempfile.TemporaryDirectory(), 20_001
    mechanism = molen.Mechanism(**FOUR_BAR.declaration())
    simulate = partial(mechanism.simulate, (samples - 1) / RATE, RATE, backend="native")
    names, table = list(simulate()), np.column_stack(list(simulate().values())) + 0.0

    def with_molen() -> Path:
        simulate().save(path := Path(folder.name, "molen.csv"))
        return path

    def with_numpy() -> Path:
        np.savetxt(path := Path(folder.name, "numpy.csv"), table, "%.12g", ",", header="names")
        return path

    lines = with_numpy().read_text().splitlines()[1:]
    read = dict(zip(names, np.loadtxt(lines, delimiter=",").T, strict=True))
    motion = {
        joint: [(read[f"{joint}.{o}x"], read[f"{joint}.{o}y"]) for o in ("", "v", "a")]
        for joint in ("pin", "tip")
    }
    check(FOUR_BAR, samples, motion)

    def same_text(path: Path) -> None:
        assert path.read_text().splitlines()[1:] == lines
        path.unlink()

    return Side(with_molen, same_text), Side(with_numpy, same_text)


# A process inherits its parent's peak of memory, so a small one stands between.
_MEASURE = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""
_LONG_RATE, _LAST = 3000, 100  # a rate whose times have no last decimal; the rows to check
CRANK = Chain(30, {"axle": 0}, {})  # with its 19 columns, the longest file takes 1.5 GB


def last_rows(path: Path) -> Columns:
    if path.suffix == ".npz":
        columns = {}
        with zipfile.ZipFile(path) as archive:
            for name in ("time", "pin.x", "pin.y"):
                columns[name] = np.frombuffer(archive.read(f"{name}.npy")[-8 * _LAST :])
        return columns
    with path.open("rb") as file:
        names = [name.split()[0] for name in file.readline().decode().split(",")]
        file.seek(-24 * len(names) * _LAST, 2)
        table = np.loadtxt(file.read().decode().splitlines()[-_LAST:], delimiter=",")
    return dict(zip(names, table.T, strict=True))


def stream(rows: int, suffix: str) -> tuple[float, float]:
    """Run the command, and print a row. Returns its peak of memory, and its last rows' error."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "crank.toml"), Path(folder, f"motion{suffix}")
        molen.Mechanism(**CRANK.declaration()).save(source)
        command = ["-m", "molen_addon", "run", str(source), "-o", str(output)]
        command += ["--duration", f"{rows}/{_LONG_RATE}", "--rate", str(_LONG_RATE)]
        start, root = time.perf_counter(), Path(molen.__file__).parents[1]
        printed = subprocess.check_output([sys.executable, "-c", _MEASURE, *command], cwd=root)
        wall, (cpu, peak) = time.perf_counter() - start, map(float, printed.split())
        last, size = last_rows(output), output.stat().st_size
    numbers = np.arange(rows + 1 - _LAST, rows + 1)
    assert abs(last["time"] * _LONG_RATE / numbers - 1).max() < 1e-14
    wanted = CRANK.solve(numbers % _LONG_RATE / _LONG_RATE)["pin"]
    error = float(abs(last["pin.x"] + 1j * last["pin.y"] - wanted).max())
    cells = f"{size / 1e6:.0f} | {cpu:.1f} ({wall:.1f}) | {peak / 1e6:.0f} | {error:.1e}"
    print(f"| {rows + 1:,} rows, {suffix} | {cells} |", flush=True)
    return peak, error


def long_runs() -> bool:
    """Ten times the rows may take a tenth more memory, and must end within 1e-9 mm."""
    print("| `molen run` | File, MB | CPU (wall) s | Peak memory, MB | Error at the end, mm |")
    print("| --- | --- | --- | --- | --- |")
    holds = True
    for suffix in (".csv", ".npz"):
        (short, _), (long, error) = stream(10**6, suffix), stream(10**7, suffix)
        holds &= long < 1.1 * short and error < 1e-9
    if not holds:
        print("\nMissed: the memory must stay level, and the error below 1e-9 mm.")
    return holds


JOBS: list[Job | Study] = [
    Job("20-gear train, 100,001 samples", "NumPy", 0.5, train20, output=(61, 100_001)),
    Job("Four-bar to CSV, 20,001 rows", "`numpy.savetxt`", 4, writing_csv, rounds=3),
    Job("Four-bar, 1,000,001 samples", "ten runs of 100,001", 0.75, more_samples, rounds=3),
    Job("1,000-gear train, planning included", "ten trains of 100", 0.75, more_gears, rounds=2),
    Study("Long runs of a 30 mm crank", long_runs),
]
