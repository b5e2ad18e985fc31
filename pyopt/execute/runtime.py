"""The functions of MLIR's runner libraries that a program may declare and call."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pyopt.algebra.dtypes import python_scalar
from pyopt.algebra.meanings import CannotRun
from pyopt.execute.memory import MemRef, row_major
from pyopt.execute.values import Array
from pyopt.ir import registry

if TYPE_CHECKING:
    from pyopt.execute.machine import Machine
    from pyopt.ir import FunctionLike

External = Callable[..., tuple[Any, ...] | None]


def c_text(number: Any) -> str:
    """As C's `%g` or `%d` prints it."""
    if isinstance(number, float) and math.isnan(number):
        return "-nan" if math.copysign(1, number) < 0 else "nan"
    return f"{number:g}" if isinstance(number, float) else str(number)


def _nested(data: Any, rank: int, depth: int = 1) -> str:
    if depth > rank:
        return c_text(python_scalar(data))
    separator = "," + " " * (rank + 1) if depth == rank else ", \n" + " " * depth
    return f"[{separator.join(_nested(each, rank, depth + 1) for each in data)}]"


def _print_memref(machine: Machine, function: FunctionLike, value: Any) -> None:
    if not isinstance(value, Array | MemRef):
        raise CannotRun(f"cannot be run: @{function.sym_name} takes a memref")
    data = (value if isinstance(value, Array) else value.read()).defined()
    offset, strides = (0, row_major(data.shape)) if isinstance(value, Array) else (value.offset, value.strides)
    layout = f"rank = {data.ndim} offset = {offset} sizes = {list(data.shape)} strides = {list(strides)}"
    text = _nested(data, data.ndim) if data.ndim else f"[{c_text(data.item())}]"
    machine.write(f"Unranked Memref base@ = 0x0 {layout} data = \n{text}\n")


def _printing(text: Callable[..., str]) -> External:
    def run(machine: Machine, function: FunctionLike, *values: Any) -> None:
        machine.write(text(*values))

    return run


_ELEMENTS = ("I8", "I16", "I32", "I64", "Ind", "F16", "BF16", "F32", "F64")
_MEMREF_KINDS = (*_ELEMENTS, "1dI8", "1dI32", "1dI64", "1dF32", "1dF64")
_PUNCTUATION = {"Newline": "\n", "Open": "( ", "Close": " )", "Comma": ", "}

EXTERNAL_FUNCTIONS: dict[str, External] = {
    **{f"printMemref{kind}": _print_memref for kind in _MEMREF_KINDS},
    **{f"print{kind}": _printing(lambda value: c_text(+value)) for kind in ("I64", "F16", "BF16", "F32", "F64")},
    **{f"print{name}": _printing(text.format) for name, text in _PUNCTUATION.items()},
    "printU64": _printing(lambda value: str(value % (1 << 64))),
    "rtclock": lambda machine, function: (time.time(),),
}


def external_function(name: str) -> External:
    """One of the above, or one that a dialect adds in its module `externals`."""
    for dialect in () if name in EXTERNAL_FUNCTIONS else registry.dialect_names():
        registry.load_companion(dialect, "externals")
    if name not in EXTERNAL_FUNCTIONS:
        raise CannotRun(f"cannot be run: @{name} has no body")
    return EXTERNAL_FUNCTIONS[name]
