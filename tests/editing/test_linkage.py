import numpy as np
import pytest

import molen_addon as molen
from molen_addon.api.solving import poses_of
from molen_addon.editing.linkage import Shown, add_joint, add_links, add_point
from molen_addon.editing.motors import MOTOR, fit_motors
from molen_addon.editing.strokes import Click, add_strokes, grid_step


def draw(*points):
    """One stroke, from the ground to the ground."""
    document, ends = {}, (0, len(points) - 1)
    clicks = [Click((*at, 0), ground=number in ends) for number, at in enumerate(points)]
    return document, fit_motors(document, add_strokes(document, clicks, Shown()))


def shown(document, time):
    return Shown(poses_of(molen.Mechanism(**document)), time)


@pytest.mark.parametrize(("order", "crank"), [(1, "link"), (-1, "link3")])
def test_four_clicks_make_a_four_bar_driven_by_its_crank(order, crank):
    document, _ = draw(*[(0, 0), (15, 26), (95, 70), (100, 0)][::order])
    assert document["drivers"] == {crank: MOTOR}
    angle = molen.Mechanism(**document).simulate(rate=10)[f"{crank}.angle"]
    assert angle[-1] - angle[0] == pytest.approx(360)


@pytest.mark.slow
def test_any_drawn_four_bar_moves_from_where_it_was_drawn():
    rng, rocked = np.random.default_rng(3), 0
    for _ in range(12):
        points = [(0, 0), *rng.integers(-90, 90, (2, 2)).tolist(), (100, 0)]
        document, said = draw(*points)
        result = molen.Mechanism(**document).simulate(rate=10)
        assert [result["C.x"][0], result["C.y"][0]] == pytest.approx(points[2], abs=1e-4)
        assert np.ptp(result[f"{next(iter(document['drivers']))}.angle"]) > 10
        rocked += "rocks" in said[0]
    assert 0 < rocked < 12


def test_built_link_by_link_it_ends_with_one_driver():
    document = {}
    for at, ground in (((0, 0), True), ((15, 26), False), ((95, 70), False), ((100, 0), True)):
        add_joint(document, at, ground)
    for body in ("DC", "AB", "BC"):
        fit_motors(document, add_links(document, [body], Shown()))
    assert document["drivers"] == {"link2": MOTOR}


@pytest.mark.parametrize("time", [0, 0.4, 1.1, 7.7])
@pytest.mark.parametrize("start", [None, 100])
def test_what_is_drawn_at_any_time_is_there_at_that_time(time, start):
    document = molen.load("fourbar").set("drivers.crank.start", start).to_dict()
    before = shown(document, time)
    knee = before.joints(document)["C"] + [70, 75, 0]
    clicks = [Click((0, 0, 0), "C"), Click(tuple(knee)), Click((220, 40, 0), ground=True)]
    assert add_strokes(document, clicks, before) == ["E", "F", "link", "link2"]
    assert shown(document, time).joints(document)["E"] == pytest.approx(knee, abs=1e-3)


@pytest.mark.parametrize("at", [(60, 90, 0), (60, -40, 0)])
def test_a_point_rides_on_a_link_from_where_it_was_put(at):
    document = molen.load("fourbar").to_dict()
    name = add_point(document, "rocker", at, shown(document, 0.7))
    assert shown(document, 0.7).joints(document)[name] == pytest.approx(at, abs=1e-5)
    with pytest.raises(molen.InputError, match="sized by three lengths"):
        add_point(document, "coupler", at, Shown())


def test_strokes_share_joints_and_skip_what_is_joined():
    document = {}
    a, b, c = (0, 0, 0), (0, 30, 0), (50, 0, 0)
    clicks = [Click(a, ground=True), Click(c, ground=True), Click(b), Click(c)]
    add_strokes(document, [*clicks, Click(a, starts=True), Click(b)], Shown())
    assert [link["joints"] for link in document["links"].values()] == [["B", "C"], ["A", "C"]]


@pytest.mark.parametrize(("body", "why"), [("AD", "the ground holds"), ("BC", "joins 'B' and 'C'")])
def test_a_link_that_adds_nothing_is_refused(body, why):
    with pytest.raises(molen.InputError, match=why):
        add_links(molen.load("fourbar").to_dict(), [body], Shown())


def test_the_grid_follows_the_zoom():
    assert [grid_step(each) for each in (0.3, 0.5, 1, 0.0002)] == pytest.approx([1, 2, 5, 0.001])
