"""The C formatter against Python's own, which rounds correctly."""

from fractions import Fraction

import numpy as np
import pytest

from molen_addon.export.series.lines import line_writer
from molen_addon.solver.autodiff.backends import choose_backend, native_module


def text_of(block, digits, backend="native"):
    text = bytearray()
    line_writer(text.extend, digits, choose_backend(backend))(block)
    return text.decode()


def with_neighbours(values):
    bits = np.array(values, float).view(np.int64)[:, None] + np.arange(-3, 4)
    return bits.ravel().view(float)


def any_bits(random, count, digits):
    return random.integers(0, 2**64, count, dtype=np.uint64).view(float)


def everyday(random, count, digits):
    return random.normal(size=count) * 10.0 ** random.integers(-18, 18, count)


def short_decimals(random, count, digits):
    wholes = random.integers(0, 10 ** random.integers(1, 17, count))
    return wholes / 10.0 ** random.integers(0, 20, count)


def subnormals(random, count, digits):
    return random.integers(0, 2 ** random.integers(1, 54, count // 10)).view(float)


def near_ties(random, count, digits):
    heads = random.integers(10 ** (digits - 1), 10**digits, count // 14)
    powers = random.integers(-335, 296, len(heads))
    return with_neighbours([f"{head}5e{power}" for head, power in zip(heads, powers, strict=True)])


def exact_ties(random, count, digits):
    """An odd number over 2^k ends in a 5, at the k-th decimal."""
    ties = []
    for k in random.integers(0, 18, count // 20).tolist():
        odd = int(random.integers(10**digits // 5**k + 1, 10 ** (digits + 1) // 5**k)) | 1
        ties.append(Fraction(odd, 2**k) if k else odd // 10 * 10 + 5)
    return np.array(ties, float)


def edges(random, count, digits):
    tens = [
        f"{head}e{k}" for k in range(-324, 309) for head in (1, "9." + "9" * (digits - 1) + "5")
    ]
    return with_neighbours([*map(float, tens), *2.0 ** np.arange(-1074, 1024), np.finfo(float).max])


KINDS = [any_bits, everyday, short_decimals, subnormals, near_ties, exact_ties, edges]


@pytest.mark.parametrize("digits", [12, 13, 14, 15])
@pytest.mark.parametrize("kind", KINDS)
def test_every_finite_number_is_written_as_python_writes_it(kind, digits, count=50_000, seed=0):
    values = kind(np.random.default_rng(seed), count, digits)
    values = values[np.isfinite(values) & (values != 0)]
    assert len(values) > 2000
    written = text_of(values[None], [digits]).splitlines()
    pairs = zip(values.tolist(), written, strict=True)
    assert [(x, text) for x, text in pairs if text != f"{x:.{digits}g}"][:5] == []


@pytest.mark.parametrize("backend", ["native", "numpy"])
def test_lines_have_commas_and_each_column_its_digits(backend):
    block = np.array([[1 / 3, -0.0, np.inf], [1 / 3, -np.nan, -np.inf], [1e-5, 1e12, -1e-4]])
    assert text_of(block, [15, 12, 12], backend) == (
        "0.333333333333333,0.333333333333,1e-05\n0,nan,1e+12\ninf,-inf,-0.0001\n"
    )


@pytest.mark.parametrize("last", [-1.23456789012345e-300, -123456789012345.0, -0.000123456789])
def test_the_longest_numbers_stay_inside_their_room(last):
    block, room = np.array([[-1.23456789012345e-300, last]]), 2 * 23 + 32
    text = np.zeros(room + 64, np.uint8)
    length = native_module().write_lines(text[:room], block, np.array([15], np.int32))
    assert bytes(text[:length]).decode() == f"-1.23456789012345e-300\n{last:.15g}\n"
    assert not text[room:].any()


@pytest.mark.parametrize(
    ("room", "digits"), [(77, [12]), (0, [12]), (99, [11]), (99, [16]), (99, [12, 12])]
)
def test_what_does_not_fit_is_refused(room, digits):
    with pytest.raises(ValueError, match="do not fit"):
        native_module().write_lines(bytearray(room), np.ones((1, 2)), np.array(digits, np.int32))
