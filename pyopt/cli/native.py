"""`pyopt-run --native`."""

from __future__ import annotations

import ctypes
import os
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from itertools import zip_longest
from typing import Any

from pyopt.api import kernel_times
from pyopt.cli.flags import Values
from pyopt.cli.kernels import Launch, is_kernel
from pyopt.execute.calling import Outcome
from pyopt.execute.native.loading import C_LIBRARY
from pyopt.execute.native.program import KernelTime, Program, Run, Tuning
from pyopt.execute.values import Array
from pyopt.ir import FunctionLike, IRError, Location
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
    tuning = Tuning(flags["optimize_for_cpu"], flags["threads"] or 1, flags["profile"])
    program = Program(next(function.ancestors()), [function], libraries, tuning)
    native = program[function.sym_name]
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
    cold = kernel_times(program) if tuning.profile and flags["repeat"] else []
    if flags["repeat"]:
        with open(os.devnull, "wb") as nowhere, redirected(1, nowhere.fileno()):
            times = [run().seconds * 1000 for _ in range(flags["repeat"])]
        summary = f"best {min(times):.4g} ms, median {statistics.median(times):.4g} ms"
        print(f"{summary}, of {len(times)} run{'s' * (len(times) > 1)}", file=sys.stderr)
    if tuning.profile:
        print(*_profile(kernel_times(program), cold, flags["repeat"] or 1), sep="\n", file=sys.stderr)
    arguments = enumerate(zip(native.inputs, first.arguments, strict=True))
    return Outcome(first.results, {at: Array(each.numbers(array)) for at, (each, array) in arguments if each.is_buffer})


def _profile(times: Sequence[KernelTime], left_out: Sequence[KernelTime], runs: int) -> Iterator[str]:
    """A line for each kernel, the slowest first, with its mean time in a run and the place of its first call."""
    calls: dict[str, list[KernelTime]] = {}
    for each, earlier in zip_longest(times, left_out):
        mean = (each.seconds - (earlier.seconds if earlier else 0)) / runs
        calls.setdefault(each.kernel, []).append(each._replace(seconds=mean))
    seconds = {kernel: sum(each.seconds for each in own) for kernel, own in calls.items()}
    whole, width = sum(seconds.values()) or 1, max(map(len, calls), default=0)
    yield f"{'ms':>9} {'share':>6} {'calls':>5}  kernel"
    for kernel in sorted(calls, key=lambda kernel: -seconds[kernel]):
        time, own = seconds[kernel], calls[kernel]
        yield f"{time * 1000:9.3f} {time / whole:6.1%} {len(own):5}  {kernel:{width}}  {_place(own[0].loc)}"


def _place(loc: Location) -> str:
    position = loc.position()
    return f"line {position.line}" if position else ""
