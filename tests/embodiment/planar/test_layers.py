import itertools
import random

import pytest

from molen_addon.embodiment.planar.layers import StackingProblem, stack


def puzzle(count, pins, sweeps=(), grounded=(), fixed=None):
    fixed = fixed or {}
    crossings = {pair for on in pins for pair in itertools.combinations(sorted(on), 2)}
    crossings = [pair for pair in crossings if not set(pair) <= fixed.keys()]
    wish = [fixed.get(plate, 0.0) for plate in range(count)]
    held = [plate in fixed for plate in range(count)]
    return StackingProblem(
        [1.0] * count, wish, held, [False] * count, 0.25, pins, grounded, crossings, list(sweeps)
    )


def passes(problem, heights):
    """Whether every plate is outside each pin that it sweeps."""
    spans = [[heights[plate] for plate in on] for on in problem.pins]
    return all(
        not min(spans[pin]) - 0.99 < heights[plate] < max(spans[pin]) + 0.99
        for plate, pin in problem.sweeps
    )


def test_a_stacking_is_found_whenever_brute_force_finds_one():
    outcomes = set()
    for seed in range(300):
        chance = random.Random(seed)
        pins = [chance.sample(range(6), chance.choice([2, 2, 3])) for _ in range(6)]
        others = [(plate, k) for k, on in enumerate(pins) for plate in range(6) if plate not in on]
        problem = puzzle(6, pins, chance.sample(others, chance.randint(2, 12)))
        possible = any(passes(problem, order) for order in itertools.permutations(range(6)))
        found = stack(problem)
        assert (not found.cut) == possible == passes(problem, found.heights), seed
        assert all(abs(found.heights[a] - found.heights[b]) > 1.24 for a, b in problem.crossings)
        outcomes.add(possible)
    assert outcomes == {True, False}


def test_a_plate_that_sweeps_a_post_goes_above_it():
    found = stack(puzzle(2, [[1], [0, 1]], sweeps=[(0, 0)], grounded=[0]))
    assert found.heights == [1.25, 0.0]


def test_one_of_two_posts_that_sweep_each_other_is_stranded():
    found = stack(puzzle(2, [[0], [1]], sweeps=[(0, 1), (1, 0)], grounded=[0, 1]))
    assert (found.cut, found.stranded) == ([], [1])


@pytest.mark.parametrize(("upper", "between"), [(4.0, True), (2.0, False)])
def test_a_link_goes_between_two_wheels_only_if_there_is_room(upper, between):
    found = stack(puzzle(3, [[0, 2], [1, 2]], fixed={0: 0.0, 1: upper}))
    assert found.heights[:2] == [0.0, upper]
    assert (0 < found.heights[2] < upper) == between
    assert min(abs(found.heights[2] - height) for height in (0, upper)) >= 1.25
