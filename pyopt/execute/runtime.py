"""The functions of MLIR's runner libraries that a program may declare and call."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pyopt.algebra.dtypes import python_scalar
from pyopt.algebra.meanings import CannotRun
from pyopt.execute.memory import MemRef, row_major
from pyopt.execute.values import Array
from pyopt.ir import ComplexType, FunctionType, Type, bf16, f16, f32, f64, i8, i16, i32, i64, registry
from pyopt.pipeline.lowering import C_INTERFACE_PREFIX

if TYPE_CHECKING:
    from pyopt.execute.machine import Machine
    from pyopt.ir import FunctionLike

External = Callable[..., tuple[Any, ...] | None]

# The ends of the names of the functions on buffers, and the elements that they take.
ELEMENTS: dict[str, Type] = {str(type).upper(): type for type in (i8, i16, i32, i64, f16, bf16, f32, f64)}
ELEMENTS |= {"Ind": i64, "C32": ComplexType(f32), "C64": ComplexType(f64)}
PRINTED_RANKS = range(5)
# By how much of the expected number `verifyMemRef` lets a float be off. Other types must be equal.
TOLERANCES = {"F32": 1e-6, "F64": 1e-12}


def c_text(number: Any) -> str:
    """As C's `%g` or `%d` prints it."""
    if isinstance(number, complex):
        return f"({c_text(number.real)},{c_text(number.imag)})"
    if isinstance(number, float) and math.isnan(number):
        return "-nan" if math.copysign(1, number) < 0 else "nan"
    return f"{number:g}" if isinstance(number, float) else str(number)


def _nested(data: Any, rank: int, depth: int = 1) -> str:
    if depth > rank:
        return c_text(python_scalar(data))
    separator = "," + " " * (rank + 1) if depth == rank else ", \n" + " " * depth
    return f"[{separator.join(_nested(each, rank, depth + 1) for each in data)}]"


def _elements(function: FunctionLike, value: Any) -> Array:
    if not isinstance(value, Array | MemRef):
        raise CannotRun(f"cannot be run: @{function.sym_name} takes a memref")
    return value if isinstance(value, Array) else value.read()


def _layout_text(function: FunctionLike, value: Any) -> str:
    shape = _elements(function, value).shape
    offset, strides = (0, row_major(shape)) if isinstance(value, Array) else (value.offset, value.strides)
    return f"Memref base@ = 0x0 rank = {len(shape)} offset = {offset} sizes = {list(shape)} strides = {list(strides)}"


def _print_memref(heading: str, machine: Machine, function: FunctionLike, value: Any) -> None:
    data = _elements(function, value).defined()
    text = _nested(data, data.ndim) if data.ndim else f"[{c_text(data.item())}]"
    machine.write(f"{heading}{_layout_text(function, value)} data = \n{text}\n")


def _print_shape(machine: Machine, function: FunctionLike, value: Any) -> None:
    machine.write(f"Unranked {_layout_text(function, value)}\n")


def _verify(kind: str, machine: Machine, function: FunctionLike, actual: Any, expected: Any) -> tuple[int]:
    """How many elements differ, or -1 if the shapes do."""
    x, y = (_elements(function, each).defined() for each in (actual, expected))
    if x.shape != y.shape:
        return (-1,)
    with np.errstate(all="ignore"):
        agree = abs(x - y) - abs(y) * TOLERANCES[kind] <= 0 if kind in TOLERANCES else x == y
    return (int(x.size - np.count_nonzero(agree)),)


def _printing(text: Callable[..., str]) -> External:
    def run(machine: Machine, function: FunctionLike, *values: Any) -> None:
        machine.write(text(*values))

    return run


_PUNCTUATION = {"Newline": "\n", "Open": "( ", "Close": " )", "Comma": ", "}

_ON_NUMBERS: dict[str, External] = {
    **{f"print{kind}": _printing(lambda value: c_text(+value)) for kind in ("I64", "F16", "BF16", "F32", "F64")},
    **{f"print{name}": _printing(text.format) for name, text in _PUNCTUATION.items()},
    "printU64": _printing(lambda value: str(value % (1 << 64))),
    "printFlops": lambda machine, function, flops: print(f"{flops / 1e9:f} GFLOPS", file=sys.stderr),
    "rtclock": lambda machine, function: (time.time(),),
    "nanoTime": lambda machine, function: (time.time_ns(),),
}
EXTERNAL_FUNCTIONS: dict[str, External] = {
    **{prefix + name: rule for name, rule in _ON_NUMBERS.items() for prefix in ("", C_INTERFACE_PREFIX)},
    **{f"printMemref{kind}": partial(_print_memref, "Unranked ") for kind in ELEMENTS},
    **{f"printMemref{rank}d{kind}": partial(_print_memref, "") for kind in ELEMENTS for rank in PRINTED_RANKS},
    **{f"printMemrefShape{kind}": _print_shape for kind in ELEMENTS},
    **{f"verifyMemRef{kind}": partial(_verify, kind) for kind in ELEMENTS},
}


# For names that a program may well give to a function of its own.
EXTERNAL_SIGNATURES: dict[str, FunctionType] = {}


def external_function(function: FunctionLike) -> External:
    """One of the above, or one that a dialect adds in its module `externals`."""
    name = function.sym_name
    for dialect in () if name in EXTERNAL_FUNCTIONS else registry.dialect_names():
        registry.load_companion(dialect, "externals")
    if name not in EXTERNAL_FUNCTIONS:
        raise CannotRun(f"cannot be run: @{name} has no body")
    if EXTERNAL_SIGNATURES.get(name, function.function_type) is not function.function_type:
        raise CannotRun(f"cannot be run: @{name} has no body, and not the type of C's function")
    return EXTERNAL_FUNCTIONS[name]
