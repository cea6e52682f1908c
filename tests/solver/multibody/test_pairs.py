"""What every class of kinematic pair must satisfy. A registered joint type is tested unasked."""

import numpy as np
import pytest

from molen_addon.model.keys import GROUND
from molen_addon.model.parts.linkage import JOINT_TYPES
from molen_addon.solver.autodiff.calculus import Substitution, partials
from molen_addon.solver.autodiff.expr import Graph
from molen_addon.solver.multibody.frames import Attitude, Frame
from molen_addon.solver.multibody.pairs import JOINT_PAIRS
from molen_addon.solver.multibody.pairs.base import Closure
from molen_addon.solver.multibody.pairs.prismatic import PrismaticPair

AT, AXIS = np.array([1.0, 2.0, 3.0]), np.array([2.0, 3.0, 6.0]) / 7
FIXED = Frame(Attitude(GROUND), np.zeros(3), (0.0, 0.0, 0.0))
every_pair = pytest.mark.parametrize("kind", [*JOINT_PAIRS.values(), PrismaticPair])


def test_the_model_and_the_solver_agree_on_the_joint_types():
    assert JOINT_PAIRS.keys() == JOINT_TYPES.keys()
    for name, kind in JOINT_PAIRS.items():
        pair = kind("A", {}, AXIS)
        assert JOINT_TYPES[name].has_axis != pair.swivels
        assert JOINT_TYPES[name].is_hinge == pair.only_turns


def rows_of(pair, frame, move):
    closure = Closure(pair, GROUND, "body", (FIXED, frame), move, 1.0)
    return [*pair.placing_rows(closure), *pair.turning_rows(closure)]


@every_pair
def test_closing_a_pair_on_a_free_body_leaves_its_freedoms(kind):
    graph, unknowns = Graph(), []

    def coordinate(_=None):
        unknowns.append(graph.variable())
        return unknowns[-1]

    turn = Attitude("body", free=(1.0, coordinate(), coordinate(), coordinate()))
    free = Frame(turn, AT, [x + coordinate() for x in AT.tolist()])
    pair = kind("A", {GROUND: AT, "body": AT}, AXIS)
    rows = rows_of(pair, free, pair.closing_move(FIXED, free, coordinate))
    assembled = Substitution(dict.fromkeys(unknowns, 0.0))
    jacobian = np.array([assembled.numbers(partials(rows, each)) for each in unknowns])
    assert assembled.numbers(rows) == pytest.approx(np.zeros(len(rows)), abs=1e-14)
    assert len(unknowns) - np.linalg.matrix_rank(jacobian, 1e-9) == pair.freedoms


@every_pair
def test_a_body_that_hangs_on_a_pair_meets_its_closure_equations(kind):
    pair = kind("A", {GROUND: AT, "body": AT}, AXIS)
    frame, move = pair.hang("body", Frame(FIXED.attitude, AT, AT.tolist()), lambda _: 0.4)
    assert not np.allclose(frame.point(np.zeros(3)), 0)
    assert np.abs(rows_of(pair, frame, move)).max() < 1e-14
