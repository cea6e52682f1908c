"""The two ways to run a tape: NumPy, which is the reference, and C."""

from __future__ import annotations

import importlib
import math
import operator
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ...geometry.arrays import Array
from ...model.cancellation import checkpoint
from ...model.errors import InputError, suggestion
from .tape import OPCODES, Tape

_LOAD, _STORE = OPCODES.index("load"), OPCODES.index("store")
_ABSENT = "the C extension was not compiled"
_CHUNK = 4096  # samples: few enough that the registers stay in the processor's cache


@dataclass(frozen=True)
class Backend:
    """An interpreter of tapes. All long solving runs tapes, so it also checks for cancellation."""

    name: str
    interpret: Callable[[Tape, Array, Array], None]

    def fill(self, tape: Tape, inputs: Array, outputs: Array) -> None:
        """Write the outputs (m, n) for the inputs (k, n), unless the work has been cancelled."""
        checkpoint()
        self.interpret(tape, inputs, outputs)

    def run(self, tape: Tape, inputs: Array) -> Array:
        """Return the outputs (m, n) for the inputs (k, n); or (m,) for one sample (k,)."""
        samples = np.ascontiguousarray(inputs if inputs.ndim == 2 else inputs[:, None], float)
        outputs = np.empty((tape.outputs, samples.shape[1]))
        self.fill(tape, samples, outputs)
        return outputs if inputs.ndim == 2 else outputs[:, 0]


def _unary(function: Any) -> Callable[..., Any]:
    return lambda a, b, c, out: function(a, out)


def _binary(function: Any) -> Callable[..., Any]:
    return lambda a, b, c, out: function(a, b, out)


# Each operation on arrays, and on single floats.
_OPERATIONS: dict[str, tuple[Callable[..., Any], Callable[..., float]]] = {
    "add": (_binary(np.add), lambda a, b, c: a + b),
    "subtract": (_binary(np.subtract), lambda a, b, c: a - b),
    "multiply": (_binary(np.multiply), lambda a, b, c: a * b),
    "divide": (_binary(np.divide), lambda a, b, c: a / b),
    "negate": (_unary(np.negative), lambda a, b, c: -a),
    "sin": (_unary(np.sin), lambda a, b, c: math.sin(a)),
    "cos": (_unary(np.cos), lambda a, b, c: math.cos(a)),
    "atan2": (_binary(np.arctan2), lambda a, b, c: math.atan2(a, b)),
    "sqrt": (_unary(np.sqrt), lambda a, b, c: math.sqrt(a)),
    "exp": (_unary(np.exp), lambda a, b, c: math.exp(a)),
    "log": (_unary(np.log), lambda a, b, c: math.log(a)),
    "nearest": (_unary(np.rint), lambda a, b, c: float(round(a))),
    "select": (
        lambda a, b, c, out: operator.setitem(out, ..., np.where(a >= 0, b, c)),
        lambda a, b, c: b if a >= 0 else c,
    ),
    "multiply_add": (
        lambda a, b, c, out: np.add(np.multiply(a, b, out), c, out),
        lambda a, b, c: a * b + c,
    ),
    "multiply_subtract": (
        lambda a, b, c, out: np.subtract(np.multiply(a, b, out), c, out),
        lambda a, b, c: a * b - c,
    ),
    "subtract_product": (
        lambda a, b, c, out: np.subtract(c, np.multiply(a, b, out), out),
        lambda a, b, c: c - a * b,
    ),
}
_ON_ARRAYS = {OPCODES.index(name): pair[0] for name, pair in _OPERATIONS.items()}
_ON_FLOATS = {OPCODES.index(name): pair[1] for name, pair in _OPERATIONS.items()}


def _fill_numpy(tape: Tape, inputs: Array, outputs: Array) -> None:
    count = outputs.shape[1]
    if count == 1:
        try:
            outputs[:, 0] = _run_floats(tape, inputs[:, 0].tolist())
        except (ArithmeticError, ValueError):
            pass  # Python raises where IEEE arithmetic gives infinity or NaN: use the arrays
        else:
            return
    scratch = np.empty((tape.registers - len(tape.constants), min(count, _CHUNK)))
    with np.errstate(all="ignore"):
        for start in range(0, count, _CHUNK):
            checkpoint()
            span = slice(start, min(start + _CHUNK, count))
            held = [*tape.constants.tolist(), *scratch[:, : span.stop - start]]
            for op, target, a, b, c in tape.instructions:
                if op == _LOAD:
                    held[target][:] = inputs[a, span]
                elif op == _STORE:
                    outputs[target, span] = held[a]
                else:
                    _ON_ARRAYS[op](held[a], held[b], held[c], held[target])


def _run_floats(tape: Tape, inputs: list[float]) -> list[float]:
    """Run one sample, as continuation needs. Floats are far quicker than arrays of one."""
    held = tape.constants.tolist() + [0.0] * (tape.registers - len(tape.constants))
    outputs = [0.0] * tape.outputs
    for op, target, a, b, c in tape.instructions:
        if op == _LOAD:
            held[target] = inputs[a]
        elif op == _STORE:
            outputs[target] = held[a]
        else:
            held[target] = _ON_FLOATS[op](held[a], held[b], held[c])
    return outputs


@cache
def native_module() -> ModuleType | str:
    """Return the C extension, or the reason why it is not available."""
    try:
        # A zip gives its binary's checksum, since loading half a binary kills the process.
        for listed in Path(__file__).parent.glob("_native.*.crc32"):
            if int(listed.read_text(), 16) != zlib.crc32(listed.with_suffix("").read_bytes()):
                return f"the C extension is damaged ({listed.with_suffix('')})"
        return importlib.import_module("._native", __package__)
    except ModuleNotFoundError:
        return _ABSENT
    except (ImportError, OSError, ValueError) as error:
        return f"the C extension does not load ({error})"


def choose_backend(name: str | None = None) -> Backend:
    """Return the back end of this name; by default C if it is available, else NumPy."""
    if name not in (None, "native", "numpy"):
        raise InputError(
            f"there is no back end {name!r}{suggestion(str(name), ['native', 'numpy'])}"
        )
    module = native_module()
    if name == "native" and isinstance(module, str):
        raise InputError(
            f"the native back end is not available: {module}. Install Molen again, from the zip for"
            " this platform or by pip with a C compiler; or choose the numpy back end"
        )
    if name == "numpy" or isinstance(module, str):
        return Backend("numpy", _fill_numpy)
    run = module.run_tape

    def fill(tape: Tape, inputs: Array, outputs: Array) -> None:
        if inputs.strides[1] != inputs.itemsize:  # as NumPy may leave columns that were picked
            inputs = np.ascontiguousarray(inputs)
        run(tape.code, tape.constants, tape.registers, inputs, outputs)

    return Backend("native", fill)


def fallback_notice(faults_only: bool = False) -> str | None:
    """Return a notice for the user if the default back end falls back to NumPy.

    With `faults_only` there is none for a copy of Molen that never had the C extension, such as the
    pure-Python zip.
    """
    module = native_module()
    if not isinstance(module, str) or (faults_only and module == _ABSENT):
        return None
    return f"running on NumPy, which is slower: {module}"
