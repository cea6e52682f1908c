import threading
from functools import partial

import pytest

import molen_addon as molen
from molen_addon.export.series import lines
from molen_addon.export.series.overlap import UNDER_WAY, overlap


def test_tasks_run_elsewhere_and_are_finished_here_in_order():
    finished, here = [], threading.get_ident()

    def tasks():
        for number in range(50):
            assert number - len(finished) < UNDER_WAY
            yield partial(lambda n: (n, threading.get_ident() == here), number)

    overlap(tasks(), lambda got: finished.append((*got, threading.get_ident())), True)
    assert finished == [(number, False, here) for number in range(50)]


@pytest.mark.parametrize("failing", ["task", "finish"])
def test_a_failure_arrives_and_leaves_no_thread(failing):
    before = threading.enumerate()
    tasks = (partial(divmod, 1, n if failing == "task" else 1) for n in range(-9, 9))
    with pytest.raises(ZeroDivisionError):
        overlap(tasks, lambda _: 1 / (failing == "task"), True)
    assert threading.enumerate() == before


def test_it_works_where_no_thread_can_start(monkeypatch):
    def refuse(self):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    finished = []
    overlap((partial(int, n) for n in range(9)), finished.append, True)
    assert finished == list(range(9))


def test_threads_change_no_byte(monkeypatch, tmp_path):
    result = molen.load("jansen").simulate(10, 1000, backend="native")
    for threads in (False, True):
        monkeypatch.setattr(lines, "core_count", partial(int, 1 + threads))
        result.save(tmp_path / f"{threads}.csv")
    assert (tmp_path / "False.csv").read_bytes() == (tmp_path / "True.csv").read_bytes()
