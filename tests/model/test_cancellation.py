"""Cancelling reaches any work that runs a tape, whoever chose its back end."""

import contextvars

import pytest

import molen_addon as molen
from molen_addon.model.cancellation import stopper


class Stopped(BaseException):
    pass


@pytest.mark.parametrize("backend", ["native", "numpy"])
@pytest.mark.parametrize(
    "work",
    [
        lambda backend: molen.load("arm_waypoints").simulate(600, backend=backend),
        lambda backend: molen.load("jansen").simulate(backend=backend)["time"],
        lambda backend: molen.load("jansen").check(backend=backend),
    ],
)
def test_work_ends_at_the_first_tape_after_it_is_cancelled(work, backend):
    calls = []

    def stop_at_the_fifth():
        calls.append(None)
        if len(calls) >= 5:
            raise Stopped

    context = contextvars.copy_context()
    context.run(stopper.set, stop_at_the_fifth)
    with pytest.raises(Stopped):
        context.run(work, backend)
    assert len(calls) == 5
