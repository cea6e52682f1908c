"""Tracing, differentiation, and the two back ends that run a tape."""

import re
from pathlib import Path

import numpy as np
import pytest

import molen_addon as molen
from molen_addon import maths
from molen_addon.solver.autodiff import backends
from molen_addon.solver.autodiff.algebra import Factors
from molen_addon.solver.autodiff.calculus import Substitution, partials, rate
from molen_addon.solver.autodiff.expr import Graph
from molen_addon.solver.autodiff.tape import OPCODES, compile_tape
from tests.support.linkages import BACKENDS, case

NUMPY = backends.choose_backend("numpy")


def formulas(x, y):
    """Between them, they use every operation."""
    return [
        x + y,
        3 - x / y,
        -x,
        abs(x) ** 1.5,
        x**-2 * maths.sin(y) - x,
        maths.cos(x) * x + y,
        y - x * x * x,
        maths.atan2(y, x),
        maths.sqrt(x * x + 1),
        maths.exp(-y) - maths.nearest(x),
        maths.select(x - y, x, 2.0),
        7.0,
    ]


@pytest.fixture
def traced():
    graph = Graph()
    x, y = graph.variable(), graph.variable()
    return x, y, compile_tape(formulas(x, y), [x, y])


def levels():
    return range(backends.native_module().best_level() + 1)


def run_native(tape, inputs, level):
    outputs = np.empty((tape.outputs, inputs.shape[1]))
    backends.native_module().run_tape(
        tape.code, tape.constants, tape.registers, inputs, outputs, level
    )
    return outputs


def test_inputs_may_lie_in_any_order(traced):
    inputs, outputs = np.random.default_rng(0).normal(size=(5, 2)).T, np.empty((12, 5))
    backends.choose_backend("native").fill(traced[2], inputs, outputs)
    np.testing.assert_allclose(outputs, NUMPY.run(traced[2], inputs), rtol=1e-12, atol=1e-13)


def test_the_c_knows_the_same_opcodes(traced):
    header = (Path(molen.__file__).parent / "solver/autodiff/native/tape.h").read_text()
    names = re.findall(r"\w+", re.search(r"enum opcode \{(.*?)\}", header, re.DOTALL)[1])
    assert [name.lower() for name in names[:-1]] == list(OPCODES)
    assert set(traced[2].code[:, 0]) == set(range(len(OPCODES)))


@pytest.mark.parametrize("count", [0, 1, 3, 33, 257, 5000])
def test_a_tape_computes_what_floats_do(traced, count):
    inputs = np.random.default_rng(count).normal(size=(2, count)) * 3
    expected = np.reshape([formulas(*pair) for pair in inputs.T.tolist()], (count, 12)).T
    for found in (
        NUMPY.run(traced[2], inputs),
        *(run_native(traced[2], inputs, n) for n in levels()),
    ):
        np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-13)


def test_a_number_can_be_raised_to_a_traced_power():
    x = Graph().variable()
    tape = compile_tape([2**x, *partials([2**x], x)], [x])
    assert NUMPY.run(tape, np.array([3.0])) == pytest.approx([8, 8 * np.log(2)])


def test_the_c_functions_are_as_good_as_the_librarys():
    graph, random = Graph(), np.random.default_rng(0)
    x, y = graph.variable(), graph.variable()
    tape = compile_tape([maths.sin(x), maths.cos(x), maths.atan2(y, x), maths.nearest(x)], [x, y])
    edges = [0.0, -0.0, 0.5, 1.5, -2.5, np.pi, -np.pi / 2, np.pi / 4, 1e-300, 2.0**52 + 1, 1e300]
    batches = [random.uniform(-1, 1, (2, 20_000)) * size for size in (1e-3, 10, 9e7, 1e12)]
    for inputs in (*batches, np.reshape(np.meshgrid(edges, edges), (2, -1))):
        for level in levels():
            difference = np.abs(run_native(tape, inputs, level) - NUMPY.run(tape, inputs))
            assert difference.max() < 1e-15


@pytest.mark.parametrize("backend", BACKENDS)
def test_what_is_undefined_is_nan_and_no_exception(traced, backend):
    found = backends.choose_backend(backend).run(traced[2], np.zeros(2))
    assert np.isnan(found[1])
    assert found[-1] == 7


def test_every_operation_has_its_derivative(traced):
    x, y, tape = traced
    values, inputs = formulas(x, y), np.random.default_rng(1).uniform(0.6, 1.4, (2, 50))
    for variable, nudge in zip((x, y), 1e-6 * np.eye(2)[..., None], strict=True):
        slopes = NUMPY.run(compile_tape(partials(values, variable), [x, y]), inputs)
        differences = (NUMPY.run(tape, inputs + nudge) - NUMPY.run(tape, inputs - nudge)) / 2e-6
        np.testing.assert_allclose(slopes, differences, atol=1e-7)


def test_a_long_chain_needs_no_recursion():
    x = value = Graph().variable()
    for _ in range(5000):
        value = maths.sin(value)
    at = Substitution({x: 0.0, x.rate: 2.0})
    assert at.numbers([rate(value)]) == [2]
    assert NUMPY.run(compile_tape([value], [x]), np.zeros(1)) == [0]


def test_a_traced_value_cannot_be_branched_on():
    with pytest.raises(TypeError, match=r"molen\.maths"):
        bool(Graph().variable())


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (3, 3), (7, 4)])
def test_factors_solve_least_squares(shape):
    random = np.random.default_rng(0)
    matrix, vector = random.normal(size=shape), random.normal(size=shape[0])
    factors = Factors(matrix.T.tolist())
    assert factors.solve(vector.tolist()) == pytest.approx(
        np.linalg.lstsq(matrix, vector, rcond=None)[0]
    )
    assert factors.abs_det == pytest.approx(np.sqrt(np.linalg.det(matrix.T @ matrix)))


def test_the_c_refuses_what_does_not_fit(traced):
    tape, run = traced[2], backends.native_module().run_tape
    good = [tape.code, tape.constants, tape.registers, np.ones((2, 8)), np.empty((12, 8))]
    run(*good)
    wrong = [
        (2, tape.registers - 1),
        (2, 1 << 60),
        (3, np.ones((1, 8))),
        (3, np.ones((2, 9))),
        (3, np.ones((2, 16))[:, ::2]),
        (3, np.ones((2, 8), np.float32)),
        (4, np.empty((11, 8))),
        (0, tape.code[:, :4].copy()),
    ]
    for column in range(5):
        for word in (-1, 1000):
            code = tape.code.copy()
            code[-1, column] = word
            wrong.append((0, code))
    for index, argument in wrong:
        with pytest.raises(ValueError, match=r"fit|wrong|five"):
            run(*good[:index], argument, *good[index + 1 :])


def test_without_the_c_it_says_so_and_native_is_refused(monkeypatch):
    monkeypatch.setattr(backends, "native_module", lambda: "the C extension was not compiled")
    with pytest.warns(molen.MolenWarning, match="running on NumPy"):
        assert case("fourbar").simulate().backend == "numpy"
    with pytest.raises(molen.InputError, match="not compiled"):
        case("fourbar").simulate(backend="native")


def test_a_planar_four_bar_pays_for_no_third_dimension():
    result = case("fourbar").simulate()
    history = result._history
    formulas = list(history._columns.group_of("C.x").values())
    tape, _ = history.trajectory.plan.compile(formulas)
    used = [OPCODES[op] for op in tape.code[:, 0]]
    assert (used.count("sin"), used.count("cos"), used.count("atan2")) == (1, 1, 0)
    assert len(used) < 150
