"""Malformed tapes and buffers, given straight to the C. It must refuse them or stay inside them.

Every array is exactly as large as it says, so that `scripts/test.py --sanitize` sees any overrun.
"""

import ctypes
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from molen_addon.solver.autodiff.backends import native_module
from molen_addon.solver.autodiff.tape import OPCODES

CPU = Path("/proc/cpuinfo")
READS = dict.fromkeys(OPCODES, 1) | {"load": 0}
READS |= dict.fromkeys(("add", "subtract", "multiply", "divide", "atan2"), 2)
READS |= dict.fromkeys(("select", "multiply_add", "multiply_subtract", "subtract_product"), 3)
ODD = [0.0, -0.0, np.nan, np.inf, -np.inf, 5e-324, 1.7976931348623157e308, 2.0**52, -1e8, 1e9]


def numbers(random, *shape):
    """Any bits at all, with the usual suspects and ordinary values among them."""
    bits = random.integers(0, 2**64, shape, np.uint64).view(float)
    return np.choose(random.integers(0, 3, shape), [bits, random.choice(ODD, shape), 1.5])


def is_sound(code, constants, registers, inputs, outputs):
    def fits(op, target, a, b, c):
        if not (0 <= op < len(OPCODES) and 0 <= b < registers and 0 <= c < registers):
            return False
        if not 0 <= a < (inputs if OPCODES[op] == "load" else registers):
            return False
        if OPCODES[op] == "store":
            return 0 <= target < outputs
        return constants <= target < registers and target not in (a, b, c)[: READS[OPCODES[op]]]

    return constants <= registers <= constants + len(code) and all(fits(*row) for row in code)


def random_code(random, constants, registers, inputs, outputs):
    rows = []
    while len(rows) < registers:
        row = [random.integers(len(OPCODES)), *random.integers(0, registers, 4)]
        if is_sound([row] * registers, constants, registers, inputs, outputs):
            rows.append(row)
    return np.array(rows, np.int32)


@pytest.mark.parametrize("seed", range(4))
def test_a_tape_is_run_only_if_every_word_is_in_range(seed):
    random, module, seen = np.random.default_rng(seed), native_module(), Counter()
    for _ in range(20):
        constants, inputs, outputs = random.integers(1, 5, 3).tolist()
        registers = constants + int(random.integers(4, 12))
        good = random_code(random, constants, registers, inputs, outputs)
        edges = [constants, inputs, outputs, registers, len(OPCODES)]
        words = [-(2**31), -1, 0, 2**31 - 1, *edges, *(edge - 1 for edge in edges)]
        for _ in range(40):
            code = good[: random.choice([0, *[len(good)] * 15])].copy()
            for _ in range(random.integers(3) if len(code) else 0):
                code[random.integers(len(code)), random.integers(5)] = random.choice(words)
            held = random.choice([-1, 0, registers - 1, 2**62, *[registers] * 20])
            count = random.choice([0, 1, 3, 4, 5, 31, 32, 33, 255, 256, 257, 600])
            given, found = numbers(random, inputs, count), np.empty((outputs, count))
            level = random.integers(module.best_level() + 1)
            call = (code, numbers(random, constants), held, given, found, level)
            sound = is_sound(code.tolist(), constants, held, inputs, outputs)
            seen[sound] += 1
            if sound:
                module.run_tape(*call)
            else:
                with pytest.raises(ValueError, match="does not fit"):
                    module.run_tape(*call)
    assert min(seen[True], seen[False]) > 200


def misaligned(array):
    return np.frombuffer(bytearray(array.nbytes + 1), array.dtype, offset=1).reshape(array.shape)


SPOILERS = {
    "misaligned": misaligned,
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "narrow": lambda a: a.astype(np.int16),
    "of the other kind": lambda a: a.astype(np.int64 if a.dtype == float else np.float32),
    "objects": lambda a: a.astype(object),
    "with gaps": lambda a: np.repeat(a, 2, -1)[..., ::2],
    "backward": lambda a: a[..., ::-1],
    "one number over": lambda a: np.broadcast_to(a[..., :1], a.shape),
    "deeper": lambda a: a[None],
    "a scalar": lambda a: a.flat[0],
    "bytes": lambda a: bytearray(a.tobytes()),
    "without strides": np.ctypeslib.as_ctypes,
    "a pointer": lambda a: ctypes.c_void_p(),
    "a list": lambda a: a.tolist(),
    "none": lambda a: None,
}


def copying():
    """A call that copies the second row of its inputs to the first of its outputs."""
    code = [[OPCODES.index("load"), 2, 1, 0, 0], [OPCODES.index("store"), 0, 2, 0, 0]]
    inputs = np.arange(10.0).reshape(2, 5)
    return [np.array(code, np.int32), np.ones(2), 3, inputs, np.zeros((2, 5))]


def writing():
    return [bytearray(10 * 23 + 32), np.ones((2, 5)), np.array([12, 15], np.int32)]


@pytest.mark.parametrize("how", SPOILERS)
def test_an_array_of_the_wrong_kind_is_refused(how):
    module = native_module()
    for function, make, places in (
        (module.run_tape, copying, (0, 1, 3, 4)),
        (module.write_lines, writing, (1, 2)),
    ):
        function(*make())
        for place in places:
            call = make()
            call[place] = SPOILERS[how](call[place])
            with pytest.raises((ValueError, TypeError, BufferError)):
                function(*call)


def test_what_may_not_be_written_is_not():
    call = copying()
    call[4].flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        native_module().run_tape(*call)
    with pytest.raises(TypeError):
        native_module().write_lines(bytes(1000), *writing()[1:])


@pytest.mark.parametrize("level", [-1, 3, 2**31 - 1])
def test_instructions_that_the_processor_lacks_are_refused(level):
    with pytest.raises(ValueError, match="does not fit"):
        native_module().run_tape(*copying(), level)


@pytest.mark.skipif(not CPU.exists(), reason="only Linux lists the processor's features")
def test_the_widest_instructions_are_found():
    flags = set(CPU.read_text().split())
    wanted = ({"avx2", "fma"} <= flags) + ({"avx2", "fma", "avx512f", "avx512dq"} <= flags)
    assert native_module().best_level() == wanted


def test_rows_may_lie_in_any_order():
    code, constants, registers, inputs, outputs = copying()
    native_module().run_tape(code, constants, registers, inputs[::-1], outputs[::-1])
    assert outputs.tolist() == [[0] * 5, [0, 1, 2, 3, 4]]


@pytest.mark.parametrize("order", [1, -1])
def test_a_tape_cannot_rewrite_itself(order):
    """Its words are checked once, before it runs."""
    code, constants, registers, inputs, outputs = copying()
    own = outputs[::order][0].view(np.int32).reshape(2, 5)
    own[:] = code
    with pytest.raises(ValueError, match="share memory"):
        native_module().run_tape(own, constants, registers, inputs, outputs[::order])


def test_text_cannot_rewrite_the_digits():
    text, columns, digits = writing()
    own = np.frombuffer(text, np.int32, 2)
    own[:] = digits
    with pytest.raises(ValueError, match="share memory"):
        native_module().write_lines(text, columns, own)


@pytest.mark.parametrize("seed", range(4))
def test_any_bits_are_written_within_the_least_room(seed):
    random, write = np.random.default_rng(seed), native_module().write_lines
    for _ in range(300):
        columns = numbers(random, *random.integers(0, 5, 2))
        if random.random() < 0.3:
            columns[:] = -1.2345678901234567e-300  # as long as a number gets
        digits = random.integers(12, 16, len(columns)).astype(np.int32)
        text = np.empty(columns.size * 23 + 32, np.uint8)
        wanted = "".join(
            ",".join(f"{x or 0:.{n}g}" for x, n in zip(row, digits, strict=True)) + "\n"
            for row in columns.T.tolist()
            if row
        )
        assert text[: write(text, columns, digits)].tobytes().decode() == wanted
        with pytest.raises(ValueError, match="do not fit"):
            write(text[1:], columns, digits)
