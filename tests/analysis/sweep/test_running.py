"""The same table, whatever runs it: this process, others, an executor or a Dask cluster."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.analysis.sweep import running
from tests.support.linkages import case
from tests.support.sweeps import COUPLER, CRANK, assert_same

ROOT = Path(molen.__file__).parent.parent
VARY = {CRANK: np.linspace(-5, 70, 16), COUPLER: [90, 100, 300]}


@pytest.fixture
def eager(monkeypatch):
    """Two cores, and any sweep is worth sharing between them."""
    monkeypatch.setattr(running, "core_count", lambda: 2)
    monkeypatch.setattr(running, "WORTH_THREADS", 0)
    monkeypatch.setattr(running, "WORTH_PROCESSES", 0)
    monkeypatch.setattr(running, "_TASK", 0.03)


def both_routes(**options):
    scale = 2
    measures = {"path": "C.x", "worst": "worst_transmission"}
    own = {"mean": lambda result: scale * np.mean(result["C.y"])}
    return [
        molen.sweep(case("fourbar"), VARY, each, rate=5000, **options)
        for each in (measures, measures | own)
    ]


@pytest.fixture(scope="module")
def alone():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(running, "core_count", lambda: 1)
        return both_routes()


def assert_all_same(tables, others):
    for table, other in zip(tables, others, strict=True):
        assert 0 < np.count_nonzero(table["error"] == "") < len(table["error"])
        assert_same(table, other)


@pytest.mark.slow
def test_every_core_gives_the_same_table(alone, eager):
    assert_all_same(both_routes(), alone)


def spawning():
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


@pytest.mark.slow
@pytest.mark.parametrize("make", [ThreadPoolExecutor, spawning])
def test_an_executor_gives_the_same_table_and_stays_open(make, alone):
    with make() as executor:
        assert_all_same(both_routes(executor=executor), alone)
        assert executor.submit(abs, -1).result() == 1


@pytest.mark.slow
def test_other_processes_do_the_work_and_end_with_it(eager):
    table = molen.sweep(case("fourbar"), {CRANK: range(10, 40)}, {"by": lambda _: os.getpid()})
    workers = set(table["by"].astype(int).tolist()) - {os.getpid()}
    assert len(workers) == 2
    for worker in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)


def test_a_small_sweep_starts_no_process():
    table = molen.sweep(case("fourbar"), {CRANK: [20, 25, 30]}, {"by": lambda _: os.getpid()})
    assert set(table["by"]) == {os.getpid()}


def test_what_cannot_be_sent_runs_here_with_a_warning(eager):
    lock = threading.Lock()
    with pytest.warns(molen.MolenWarning, match="one core.*lock"):
        table = molen.sweep(case("fourbar"), {CRANK: [20, 25, 30]}, {"n": lambda _: lock.locked()})
    assert table["n"].tolist() == [0, 0, 0]


@pytest.mark.parametrize("python", ["", "no-such-python"])
def test_without_a_python_to_start_it_runs_here(python, eager, monkeypatch):
    monkeypatch.setattr(sys, "executable", python)
    with pytest.warns(molen.MolenWarning, match="one core"):
        table = molen.sweep(case("fourbar"), {"drivers.crank.rpm": [1, 2, 3]}, "crank.speed.max")
    assert table["crank.speed.max"] == pytest.approx([6, 12, 18])


@pytest.mark.slow
def test_a_design_that_ends_its_process_fails_alone(eager):
    home = os.getpid()

    def radius(result):
        print("this must not be taken for a reply")
        if os.getpid() != home and round(result["B.x"].max()) == 25:
            os._exit(7)
        return result["B.x"].max()

    table = molen.sweep(case("fourbar"), {CRANK: range(20, 30)}, [radius])
    assert table["error"][5].endswith("lost: it ended with status 7")
    assert np.delete(table["radius"], 5) == pytest.approx(np.delete(table[CRANK], 5))


def test_a_failed_executor_leaves_the_finished_rows():
    def radius(result):
        return os._exit(1) if result["B.x"].max() > 24.5 else result["B.x"].max()

    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor,
        pytest.raises(molen.InputError, match="executor failed: BrokenProcessPool") as caught,
    ):
        molen.sweep(case("fourbar"), {CRANK: range(20, 30)}, [radius], executor=executor)
    assert not caught.value.result.complete
    assert caught.value.result["radius"] == pytest.approx([20, 21, 22, 23, 24])


SCRIPT = """
import os, xml.dom.minidom
from dataclasses import dataclass, field
from functools import partial
import numpy as np

print("the script runs")
running.WORTH_PROCESSES, running.core_count = 0, lambda: 2
POWER = 2

def power(x, n):
    return x * power(x, n - 1) if n else 1

@dataclass(frozen=True)
class Curve(molen.Constraint):
    joint: str

    def residual(self, pose):
        x, y, _ = pose.position(self.joint)
        return [y - self.factor * self.shape(x)]

@dataclass(frozen=True)
class Parabola(Curve, kind="parabola"):
    bend: float = 0.01

    @property
    def factor(self):
        return self.bend

    @staticmethod
    def shape(x):
        return power(x, POWER)

    def residual(self, pose):
        return super().residual(pose)

def bend(result, *, axis="y"):
    assert xml.dom.minidom.parseString("<a/>")
    return np.mean(result["C." + axis] / result["C.x"] ** POWER)

mechanism = (
    molen.Mechanism().joint("A", [0, 0], ground=True).joint("B", [20, 0]).joint("C", [85, 60])
    .link("crank", ["A", "B"]).link("rod", ["B", "C"], length=100)
    .constraint("guide", Parabola("C")).driver("crank", rpm=60)
)
measures = {"bend": partial(bend), "by": lambda result: os.getpid()}
table = molen.sweep(mechanism, {"constraints.guide.bend": np.linspace(0.008, 0.012, 6)}, measures)
assert not any(table["error"]), table["error"]
assert np.allclose(table["bend"], table["constraints.guide.bend"], rtol=1e-9, atol=0)
assert len(set(table["by"])) > 1
"""
AS_A_PACKAGE = "import molen_addon as molen\nfrom molen_addon.analysis.sweep import running\n"
# As Blender names an extension: under packages that exist in this process alone.
AS_AN_EXTENSION = """
import importlib, sys, types
for name in ("bl_ext", "bl_ext.mine"):
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = sys.argv[1:]
molen = importlib.import_module("bl_ext.mine.molen_addon")
running = importlib.import_module("bl_ext.mine.molen_addon.analysis.sweep.running")
"""


@pytest.mark.slow
@pytest.mark.parametrize("start", [AS_A_PACKAGE, AS_AN_EXTENSION], ids=["package", "extension"])
def test_a_scripts_own_functions_and_constraints_need_no_guard(start, tmp_path):
    (tmp_path / "script.py").write_text(start + SCRIPT)
    done = subprocess.run(
        [sys.executable, "-W", "error", "script.py", ROOT],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT) if start is AS_A_PACKAGE else ""},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "the script runs\n", "")


def local_cluster(workers):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    return LocalCluster(n_workers=workers, scheduler_kwargs={"dashboard": False}, **options)


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as cluster:
        yield cluster


@pytest.mark.slow
def test_dask_by_address_gives_the_same_table(cluster, alone):
    assert_all_same(both_routes(executor=cluster.scheduler_address), alone)


@pytest.mark.slow
def test_the_command_runs_on_dask(cluster, tmp_path):
    from molen_addon.cli import main

    (tmp_path / "own.py").write_text("import os\ndef by(result):\n    return os.getpid()\n")
    words = ["sweep", "fourbar", f"--vary={CRANK}=20:30:8", f"--measure={tmp_path}/own.py:by"]
    assert main([*words, "--scheduler", cluster.scheduler_address, f"-o{tmp_path}/t.npz"]) == 0
    with np.load(tmp_path / "t.npz") as table:
        assert set(table["by"]) <= {worker.pid for worker in cluster.workers.values()}


@pytest.mark.slow
def test_dask_gets_a_users_constraint(cluster):
    @dataclass(frozen=True)
    class Level(molen.Constraint, kind="level"):
        height: float

        def residual(self, pose):
            return [pose.position("C")[1] - self.height]

    slider = case("fourbar").set("links.rocker", None).constraint("guide", Level(50))
    vary = {"constraints.guide.height": [10, 20.5]}
    with running._connect(cluster.scheduler_address) as client:
        table = molen.sweep(slider, vary, ["C.y.max"], executor=client.get_executor())
    assert table["error"].tolist() == ["", ""]
    assert table["C.y.max"] == pytest.approx([10, 20.5])


@pytest.mark.slow
def test_an_interrupt_on_dask_keeps_the_finished_rows(cluster):
    def progress(done, total):
        if done >= 5:
            raise KeyboardInterrupt

    vary, address = {"drivers.crank.rpm": range(1, 101)}, cluster.scheduler_address
    with pytest.warns(molen.MolenWarning, match="5 of 100"):
        table = molen.sweep(case("fourbar"), vary, "B.vy.max", executor=address, progress=progress)
    assert table["B.vy.max"] == pytest.approx(np.pi * (table["design"] + 1))


@pytest.mark.slow
def test_a_dask_worker_lost_midway_changes_nothing(cluster):
    options = {"vary": {CRANK: (20, 70)}, "random": 150, "rate": 100}
    options["measures"] = {"top": "C.y.max", "mean": lambda result: result["C.x"].mean()}
    victim, killed = cluster.workers[0], []

    def progress(done, total):
        if done >= 10 and not killed:
            killed.append(len(cluster.scheduler.workers[victim.worker_address].processing))
            os.kill(victim.pid, signal.SIGKILL)

    address = cluster.scheduler_address
    table = molen.sweep(case("fourbar"), executor=address, progress=progress, **options)
    assert killed[0] > 0  # it had tasks in hand
    assert table.complete
    assert_same(table, molen.sweep(case("fourbar"), **options))


@pytest.mark.slow
def test_another_clients_cancelled_tasks_do_not_break_the_connection(cluster):
    """The scheduler tells all clients of them, even in the batch that greets a new one."""
    from distributed import SchedulerPlugin

    class Neighbour(SchedulerPlugin):
        cancellations = 3

        def add_client(self, scheduler, client):
            if self.cancellations:
                self.cancellations -= 1
                scheduler.loop.add_callback(scheduler.stimulus_cancel, [], client, False, "", "")

    neighbour, address = Neighbour(), cluster.scheduler_address
    cluster.scheduler.add_plugin(neighbour, name="neighbour")
    try:
        table = molen.sweep(case("fourbar"), {CRANK: [20, 25]}, "B.x.max", executor=address)
    finally:
        cluster.scheduler.remove_plugin("neighbour")
    assert table["B.x.max"] == pytest.approx([20, 25])
    assert neighbour.cancellations == 0


@pytest.mark.slow
def test_dask_workers_without_molen_are_an_error():
    with local_cluster(1) as cluster, cluster.get_client() as client:
        client.run(exec, "import sys; sys.modules['molen_addon'] = None")
        with pytest.raises(molen.InputError, match=r"ModuleNotFoundError.*molen_addon"):
            molen.sweep(case("fourbar"), VARY, "C.x.max", executor=client)


@pytest.mark.slow
def test_a_scheduler_that_is_not_there(monkeypatch):
    import socket

    import dask

    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(molen.InputError, match="cannot reach a Dask scheduler"):
            molen.sweep(case("fourbar"), VARY, "C.x.max", executor=address)
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(molen.InputError, match=r"molen\[dask\]"):
            molen.sweep(case("fourbar"), VARY, "C.x.max", executor=address)
