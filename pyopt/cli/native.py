"""`pyopt-run --native`."""

from __future__ import annotations

import ctypes
import os
import statistics
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

from pyopt.cli.flags import Values
from pyopt.cli.kernels import Launch, is_kernel
from pyopt.execute.calling import Outcome
from pyopt.execute.native.loading import C_LIBRARY
from pyopt.execute.native.program import Program, Run
from pyopt.execute.values import Array
from pyopt.ir import FunctionLike, IRError
from pyopt.process import redirected

_LINE_BUFFERED = 1


def crash_error(function: FunctionLike, cause: str) -> IRError:
    advice = "run it without --native, and the interpreter will name the op at fault"
    return IRError(f"the native code of @{function.sym_name} crashed with {cause}; {advice}", function.loc)


def call_natively(
    function: FunctionLike, inputs: Sequence[Any], flags: Values, starting: Callable[[], None]
) -> Outcome:
    """The outcome of the first run. `starting` is called between compiling and running."""
    if is_kernel(function, Launch(None, None, None)):
        raise IRError(f"@{function.sym_name} is a GPU kernel; run it without --native to simulate it", function.loc)
    libraries = [path for each in flags["shared_libs"] for path in each.split(",") if path]
    native = Program(next(function.ancestors()), [function], libraries)[function.sym_name]
    stored = native.checked(inputs)

    def run() -> Run:
        return native.run([each.copied(array) for each, array in zip(native.inputs, stored, strict=True)])

    # What is printed before a crash must not be lost with the buffer.
    stream = ctypes.c_void_p.in_dll(C_LIBRARY, "__stdoutp" if sys.platform == "darwin" else "stdout")
    C_LIBRARY.setvbuf(stream, None, _LINE_BUFFERED, ctypes.c_size_t(0))
    starting()
    # With --json, standard output holds nothing else.
    with redirected(1, 2) if flags["json"] else nullcontext():
        first = run()
    if flags["repeat"]:
        with open(os.devnull, "wb") as nowhere, redirected(1, nowhere.fileno()):
            times = [run().seconds * 1000 for _ in range(flags["repeat"])]
        summary = f"best {min(times):.4g} ms, median {statistics.median(times):.4g} ms"
        print(f"{summary}, of {len(times)} run{'s' * (len(times) > 1)}", file=sys.stderr)
    arguments = enumerate(zip(native.inputs, first.arguments, strict=True))
    return Outcome(first.results, {at: Array(each.numbers(array)) for at, (each, array) in arguments if each.is_buffer})
