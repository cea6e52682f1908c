"""Many designs at once give what each gives alone, or are not vouched for."""

from fractions import Fraction

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.model.validation import read_design
from molen_addon.solver.autodiff.backends import choose_backend
from molen_addon.solver.batch import DesignBatch
from tests.support.linkages import BACKENDS, case


def plan(mechanism, paths, columns, backend=None):
    return DesignBatch.plan(
        read_design(mechanism.to_dict()), paths, columns, choose_backend(backend)
    )


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("rate", [Fraction(360), Fraction(15, 2)])
@pytest.mark.parametrize(
    ("name", "ranges"),
    [
        (
            "fourbar",
            {"links.crank.length": (-5, 60), "joints.D.at.0": (5, 130), "joints.C.at.1": (-60, 60)},
        ),
        ("drag_link", {"links.coupler.length": (40, 100), "joints.B.at.0": (-200, 200)}),
        ("jansen", {"links.shin.lengths.2": (25, 55), "links.crank.length": (10, 17)}),
        ("hoecken", {"links.coupler.lengths.2": (90, 102), "joints.D.at.1": (-9, 9)}),
        ("slider_crank", {"links.rod.length": (35, 120), "joints.wrist.at.1": (-20, 20)}),
    ],
)
@pytest.mark.slow
def test_a_sure_design_is_what_it_is_alone(name, ranges, rate, backend):
    mechanism, random = case(name).set("run.duration", 1), np.random.default_rng(0)
    columns = [column for column in mechanism.simulate(0) if column != "time"]
    points = random.uniform(*np.transpose(list(ranges.values())), (12, len(ranges)))
    values, sure = plan(mechanism, list(ranges), columns, backend).solve(points, rate)
    assert sure.sum() >= 2
    for index in np.flatnonzero(sure):
        for path, value in zip(ranges, points[index], strict=True):
            mechanism.set(path, value)
        result = mechanism.simulate(1, rate)
        for column in columns:
            allowed = 1e-9 * (1 + np.abs(result[column]).max())
            assert np.abs(values[column][index] - result[column]).max() < allowed, column


def test_it_does_not_vouch_for_what_comes_near_flat():
    gaps = np.array([10, 1e-3, 1e-8, 0, -1e-8, -1e-3, -10, -100])
    family = plan(
        case("near_change_point").set("run.duration", 1), ["links.rocker.length"], ["C.x"]
    )
    for rate in (7, 100, 1001):
        _, sure = family.solve(60 + gaps[:, None], Fraction(rate))
        assert sure.tolist() == [True] + [False] * 7


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("stephenson", "links.crank.length"),
        ("geared_fourbar", "links.crank.length"),
        ("rssr", "links.rod.length"),
        ("fourbar", "drivers.crank.rpm"),
        ("fourbar", "links.crank.lengths.0"),
        ("double_parallelogram", "joints.pin1.at.0"),
    ],
)
def test_it_declines_what_it_cannot_serve(name, path):
    assert plan(case(name), [path], []) is None


def test_the_default_duration_is_that_of_a_run():
    mechanism = molen.load("fourbar").set("run", None)
    times = plan(mechanism, ["links.crank.length"], []).times(Fraction(1000))
    assert times.tolist() == mechanism.simulate()["time"].tolist()
