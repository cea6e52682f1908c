import json
import os
import signal
import struct
import subprocess
import sys
import time
import tracemalloc
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.export.series.archive import Archive
from molen_addon.solver.results import history

ROOT = Path(__file__).parents[3]
CASES = ROOT / "tests" / "cases"
SUFFIXES = [".csv", ".npz", ".json"]


def crank(pin="B"):
    joints = {"A": {"at": [0, 0], "ground": True}, pin: {"at": [30, 0]}}
    links = {"crank": {"joints": ["A", pin]}}
    return molen.Mechanism(joints=joints, links=links).driver("crank", rpm=60)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(history, "_CELLS", 1)
    monkeypatch.setattr("molen_addon.export.series.writers._JSON_ROWS", 700)


@pytest.mark.parametrize("backend", ["native", "numpy"])
@pytest.mark.parametrize("case", ["stephenson", "parallelogram", "train20", "ik_orbit"])
def test_files_hold_the_very_numbers_of_the_arrays(tmp_path, small_blocks, case, backend):
    result = molen.load(CASES / f"{case}.toml").simulate(2.5, 1000, backend=backend)
    for suffix in SUFFIXES:
        result.save(tmp_path / f"a{suffix}")
    with np.load(tmp_path / "a.npz") as packed:
        for columns in (packed, json.loads((tmp_path / "a.json").read_text())):
            assert list(columns) == list(result)
            assert all(np.array_equal(columns[name], result[name]) for name in result)
    np.savetxt(tmp_path / "b.csv", np.column_stack(list(result.values())) + 0.0, "%.12g", ",")
    written, wanted = ((tmp_path / f"{name}.csv").read_text().splitlines() for name in "ab")
    assert written[1:] == wanted


def test_changing_an_array_changes_neither_other_columns_nor_files(tmp_path):
    result = crank().simulate(1, 4)
    result["time"][:] = 0
    assert result["crank.angle"] == pytest.approx([0, 90, 180, 270, 360])
    result.save(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as packed:
        assert packed["time"].tolist() == [0, 0.25, 0.5, 0.75, 1]


def test_a_late_row_agrees_with_its_own_time(tmp_path):
    crank().simulate(10_000, "3/7").save(tmp_path / "a.csv")
    header, *lines = (tmp_path / "a.csv").read_text().splitlines()
    columns = dict(zip(header.split(","), np.loadtxt(lines, delimiter=",").T, strict=True))
    wanted = 30 * np.sin(2 * np.pi * (columns["time [s]"] % 1))
    assert np.abs(columns["B.y [mm]"] - wanted).max() < 2e-9  # twelve digits would give 6e-7


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_memory_does_not_grow_with_the_duration(tmp_path, small_blocks, suffix):
    mechanism, peaks = molen.Mechanism().gear("a", teeth=20).driver("a", rpm=7), []
    for duration in (1, 4, 40):
        tracemalloc.start()
        mechanism.simulate(duration, 1000).save(tmp_path / f"a{suffix}")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 36_000  # a byte for each further row


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_progress_rises_to_the_number_of_rows(tmp_path, small_blocks, suffix):
    told = []
    crank().simulate(3, 1000).save(tmp_path / f"a{suffix}", progress=lambda *now: told.append(now))
    assert len(told) >= 3
    assert told == sorted(told)
    assert told[-1] == (3001, 3001)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_interrupt_leaves_only_the_earlier_file(tmp_path, small_blocks, suffix):
    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    (path := tmp_path / f"a{suffix}").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        crank().simulate(5, 1000).save(path, progress=interrupt)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


if os.name == "posix":
    import resource

    @pytest.mark.parametrize("suffix", SUFFIXES)
    def test_running_out_of_room_leaves_only_the_earlier_file(tmp_path, suffix):
        (path := tmp_path / f"a{suffix}").write_text("earlier")
        result, limits = crank().simulate(5, 1000), resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
        try:
            with pytest.raises(molen.InputError, match=f"cannot write .*a{suffix}"):
                result.save(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]

    def test_a_terminated_command_leaves_no_file(tmp_path):
        command = [sys.executable, "-m", "molen_addon", "run", CASES / "fourbar.toml"]
        command += ["--duration", "1000", "--backend", "numpy", "-o", tmp_path / "a.csv"]
        with subprocess.Popen(command, cwd=ROOT) as process:
            while process.poll() is None and not any(tmp_path.iterdir()):
                time.sleep(0.01)
            process.send_signal(signal.SIGTERM)
        assert process.returncode == 130
        assert list(tmp_path.iterdir()) == []


def test_an_npz_is_a_sound_zip_with_any_names_and_a_single_row(tmp_path):
    result = crank("歯 é").simulate(1, 0.5)
    result.save(tmp_path / "a.npz")
    data = (tmp_path / "a.npz").read_bytes()
    with zipfile.ZipFile(tmp_path / "a.npz") as archive:
        assert archive.testzip() is None
        for member in archive.infolist():  # a reader of streams goes by the local checksums
            local = struct.unpack_from("<I", data, member.header_offset + 14)
            assert local == (zlib.crc32(archive.read(member)),)
    with np.load(tmp_path / "a.npz") as packed:
        assert packed["歯 é.x"].tolist() == [30]


def test_an_archive_holds_more_members_than_sixteen_bits_count(tmp_path):
    with (tmp_path / "a.npz").open("wb") as file:
        archive = Archive(file, [f"c{i}" for i in range(66_000)], 1)
        archive.extend(np.arange(66_000.0)[:, None])
        archive.finish()
    with np.load(tmp_path / "a.npz") as packed:
        assert (len(packed), packed["c65999"].tolist()) == (66_000, [65_999])


def test_the_speeds_of_a_steady_train_are_not_solved_for_each_sample():
    result = molen.load(CASES / "train20.toml").simulate(100, 1000)
    tracemalloc.start()
    angles = result["g20.angle"]
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 22 * angles.nbytes  # the twenty angles
    assert result["g2.speed"] == pytest.approx(np.full(100_001, -3600 * 17 / 23), rel=1e-15)
    assert not result["g2.accel"].any()
