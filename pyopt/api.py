"""pyopt from Python. Errors are raised as `IRError` or `PipelineError`; warnings go to `warnings` unless handled."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from pyopt import ir
from pyopt.bytecode import read_source
from pyopt.ir import Diagnostic, IRError, Op, handling_diagnostics
from pyopt.pipeline import Nested, Pass, PipelineError
from pyopt.pipeline.grammar import parse_pipeline
from pyopt.pipeline.runner import flatten, run_steps
from pyopt.plugins import load_installed_plugins, load_plugin
from pyopt.process import tuned_process
from pyopt.syntax import PrintOptions, Source, print_op

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from pyopt.check.report import Report
    from pyopt.execute.native.program import KernelTime, Program

__all__ = [
    "Diagnostic",
    "IRError",
    "PipelineError",
    "compare",
    "compile",
    "handling_diagnostics",
    "kernel_times",
    "load_plugin",
    "parse",
    "parse_file",
    "run",
    "run_passes",
    "to_text",
    "verify",
]


def _read(source: Source, allow_unregistered: bool, keep_names: bool) -> Op:
    load_installed_plugins()
    with tuned_process():
        module = read_source(source, allow_unregistered, keep_names)
        ir.verify(module)
    return module


def parse(text: str, *, name: str = "<string>", allow_unregistered: bool = False, keep_names: bool = False) -> Op:
    """The verified module that the text holds. `name` stands for the file in diagnostics."""
    return _read(Source.of(text, name), allow_unregistered, keep_names)


def parse_file(path: str | os.PathLike[str], *, allow_unregistered: bool = False, keep_names: bool = False) -> Op:
    """The verified module in a file."""
    return _read(Source.read(os.fspath(path)), allow_unregistered, keep_names)


def verify(op: Op) -> None:
    """Raises IRError unless the op, and all that is in it, is valid."""
    with tuned_process():
        ir.verify(op)


def run_passes(module: Op, passes: str | Sequence[Pass | Nested], *, check_semantics: bool = False) -> Op:
    """Runs a pipeline, given as text or as passes, on the module in place, and returns the module.

    With `check_semantics`, a pass that changes a result raises IRError, and so does a run that can compare nothing.
    """
    load_installed_plugins()
    with tuned_process():
        if isinstance(passes, str):
            passes = parse_pipeline(passes)
        ir.verify(module)
        if not check_semantics:
            run_steps(module, list(flatten(passes)))
            return module
        from pyopt.check.checker import SemanticsChecker
        from pyopt.check.report import require_some_checked

        checker = SemanticsChecker()
        run_steps(module, list(flatten(passes)), [checker])
        require_some_checked(checker.reports)
    return module


def to_text(
    op: Op, *, generic: bool = False, local_scope: bool = False, debug_info: bool = False, keep_names: bool = False
) -> str:
    """The text of a valid op, as the command prints it."""
    with tuned_process():
        return print_op(op, PrintOptions(generic, local_scope, debug_info, keep_names=keep_names))


def run(
    module: Op,
    *inputs: Any,
    entry: str | None = None,
    max_steps: int | None = None,
    check_leaks: bool = False,
    write: Callable[[str], object] | None = None,
) -> list[NDArray[Any]]:
    """Runs a function on numpy arrays or plain numbers, and returns its results.

    An array that is passed for a memref is updated in place. What the program prints goes to `write`, or to
    standard output. Undefined behaviour raises IRError.
    """
    import numpy as np

    from pyopt.execute.calling import call, exported, find_entry

    with tuned_process():
        function = find_entry(module, entry)
        outcome = call(function, inputs, write or sys.stdout.write, max_steps or math.inf, check_leaks)
    for at, contents in outcome.buffers.items():
        if isinstance(inputs[at], np.ndarray) and inputs[at].flags.writeable:
            numbers = exported(contents.data, function.function_type.inputs[at])
            np.copyto(inputs[at], numbers, casting="unsafe", where=contents.all_marks == 0)
    return outcome.results


def compile(
    module: Op,
    *,
    shared_libs: Sequence[str | os.PathLike[str]] = (),
    optimize: bool = False,
    threads: int = 1,
    profile: bool = False,
) -> Program:
    """The module's public functions as machine code, to be called on numpy arrays: `compile(module).forward(x)`.

    The module is left as it is. `shared_libs` define functions that it only declares. This needs the extra `native`.
    `optimize` runs `optimize-for-cpu` first, for so many `threads`, and `profile` lets `kernel_times` time its kernels.
    """
    from pyopt.execute.native.program import Program, Tuning
    from pyopt.pipeline.lowering import public_functions

    with tuned_process():
        ir.verify(module)
        libraries = [os.fspath(path) for path in shared_libs]
        return Program(module, public_functions(module), libraries, Tuning(optimize, threads, profile))


def kernel_times(program: Program) -> list[KernelTime]:
    """For a program compiled with `profile`, the time that each call of a kernel has taken so far, in program order."""
    return program._kernel_times()


def compare(before: Op, after: Op, *, max_steps: int | None = None, prove: bool = False) -> Report:
    """Runs each function of both modules on the same seeded inputs, and raises IRError at the first difference.

    The report's `checked` and `skipped` say which functions were compared, and why the others were not. With
    `prove`, which needs the extra of that name, each is in `proved` or in `undecided`.
    """
    from pyopt.check.compare import compare_modules
    from pyopt.check.report import DEFAULT_MAX_STEPS, Options, ProofLimits

    with tuned_process():
        return compare_modules(
            before, after, options=Options(max_steps or DEFAULT_MAX_STEPS, proof=ProofLimits() if prove else None)
        )
