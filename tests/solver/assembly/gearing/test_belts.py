import math
from fractions import Fraction

import numpy as np
import pytest
import shapely
from pytest import approx

from molen_addon.geometry.solids import transformed
from molen_addon.model.errors import InputError, MechanismError
from tests.support.gears import assert_simple, motion, place
from tests.support.solids import assert_watertight, manifold_of, volume


def belted(*pulleys, crossed=False):
    entries = {
        f"p{index}": {"diameter": diameter, "at": list(at)} | dict(*more)
        for index, (diameter, at, *more) in enumerate(pulleys)
    }
    return place(pulleys=entries, belts={"belt": {"around": list(entries), "crossed": crossed}})


@pytest.mark.parametrize("crossed", [False, True])
def test_two_pulleys_give_the_textbook_length_and_an_exact_ratio(crossed):
    gearing = belted((30.3, (0, 0)), (101, (120, 90)), crossed=crossed)
    step = (101 + (30.3 if crossed else -30.3)) / 2
    length = (
        2 * math.sqrt(150**2 - step**2) + math.pi * 131.3 / 2 + 2 * step * math.asin(step / 150)
    )
    assert gearing.facts["belts"]["belt"]["length"] == approx(length, rel=1e-12)
    assert gearing.ratio_constraints[0].ratio == Fraction(-3 if crossed else 3, 10)


@pytest.mark.parametrize("crossed", [False, True])
def test_a_belt_is_a_sound_solid_that_lies_on_its_pulleys(crossed):
    gearing = belted((40, (0, 0)), (100, (150, 20), {"axis": [0, 0, -1]}), crossed=crossed)
    run = gearing.belts["belt"]
    strap, solid = run.strap, transformed(run.strap.solid(), run.rotation, run.origin)
    assert_watertight(solid)
    assert_simple(strap.slabs())
    assert volume(solid) == approx(run.length * strap.width * strap.thickness, rel=0.02)
    for wheel in gearing.wheels.values():
        assert_watertight(wheel.form.solid())
        assert_simple(wheel.form.slabs())
        pulley = manifold_of(wheel.form.solid()).transform(motion(wheel, 0.1))
        assert (manifold_of(solid) ^ pulley).volume() < 0.002 * volume(solid)
        assert manifold_of(solid).min_gap(pulley, 1) < 0.05


def test_the_spans_of_a_crossed_belt_pass_each_other():
    strap = belted((40, (0, 0)), (100, (150, 0)), crossed=True).belts["belt"].strap
    # Nothing of the belt lies between the two spans where they cross.
    cut = manifold_of(strap.solid()).slice(0)
    crossing = shapely.Point(150 * 40 / 140, 0).buffer(strap.width / 2)
    assert not any(shapely.Polygon(each).intersects(crossing) for each in cut.to_polygons())
    spine = strap.spine()
    assert spine[-1, 3] == approx(math.tau)


def test_the_belt_travels_as_the_rim_of_its_first_pulley_does():
    run = belted((40, (0, 0), {"axis": [0, 0, -1]}), (60, (100, 0))).belts["belt"]
    path = run.strap.path() @ run.rotation[:, :2].T + run.origin
    start = int(np.argmin(path[:, 0]))
    rim = np.cross([0, 0, -1], path[start])
    assert run.radius == 20 and (path[start + 1] - path[start]) @ rim > 0


def test_a_belt_round_many_pulleys_is_their_convex_hull_in_any_order():
    rng, laid = np.random.default_rng(3), 0
    for _ in range(40):
        count = int(rng.integers(3, 8))
        angles = rng.permutation(count) * math.tau / count + rng.uniform(0, 0.4, count)
        pulleys = [(rng.uniform(10, 60), (200 * math.cos(a), 140 * math.sin(a))) for a in angles]
        hull = shapely.union_all([shapely.Point(at).buffer(d / 2, 512) for d, at in pulleys])
        try:
            run = belted(*pulleys).belts["belt"]
        except MechanismError:
            continue
        laid += 1
        assert run.length == approx(hull.convex_hull.length, rel=1e-6)
        assert_simple(run.strap.slabs())
    assert laid > 30


@pytest.mark.parametrize(("middle", "wraps"), [(20, 4), (60, 4)])
def test_a_pulley_in_line_with_two_others_touches_both_runs(middle, wraps):
    run = belted((20, (0, 0)), (middle, (80, 0)), (20, (200, 0))).belts["belt"]
    assert len(run.strap.wraps) == wraps
    assert_watertight(run.strap.solid())


def test_a_pulley_without_a_position_stands_toward_its_neighbour():
    gearing = place(
        pulleys={"a": {"diameter": 20}, "b": {"diameter": 40, "toward": 90}},
        belts={"belt": {"around": ["a", "b"]}},
    )
    assert gearing.wheels["b"].center == approx([0, 60, 0])


@pytest.mark.parametrize(("middle", "last"), [(10, [30, 30, 0]), (20, [80, 0, 0])])
def test_a_third_pulley_without_a_position_leaves_the_row_only_if_it_must(middle, last):
    gearing = place(
        pulleys={"a": {"diameter": 20}, "b": {"diameter": middle}, "c": {"diameter": 20}},
        belts={"belt": {"around": ["a", "b", "c"]}},
    )
    assert gearing.wheels["c"].center == approx(last)


@pytest.mark.parametrize(
    ("pulleys", "words"),
    [
        ([(40, (0, 0)), (40, (30, 0))], "overlap"),
        ([(40, (0, 0)), (10, (50, 0)), (40, (100, 0))], "passes 'p1' without touching"),
        ([(40, (0, 0, 1)), (40, (100, 0, 20))], "out of line"),
        ([(40, (0, 0), {"axis": [0, 0, 1]}), (40, (100, 0), {"axis": [0, 1, 0]})], "not parallel"),
    ],
)
def test_a_belt_that_cannot_run_is_refused(pulleys, words):
    with pytest.raises(MechanismError, match=f"belts.belt: .*{words}"):
        belted(*pulleys)


def test_only_two_pulleys_take_a_crossed_belt():
    with pytest.raises(InputError, match="crossed"):
        belted((20, (0, 0)), (20, (80, 0)), (20, (0, 80)), crossed=True)
