"""The `pyopt-run` command."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from click import UsageError

from pyopt.cli.check_flags import CHECK_FLAGS, check_flags_given
from pyopt.cli.crash import reporting
from pyopt.cli.files import encode, verified_module, write_line, write_output
from pyopt.cli.flags import Command, Flag, Values, at_least, refusal
from pyopt.ir import FunctionLike, FunctionType, IRError, Op, Type
from pyopt.syntax import Source

if TYPE_CHECKING:
    from pyopt.algebra.dtypes import Data
    from pyopt.execute.calling import Outcome


def _launch_shape(text: str) -> tuple[int, ...]:
    sizes = text.replace("x", ",").split(",")
    if len(sizes) > 3 or not all(size.strip().isdecimal() and int(size) > 0 for size in sizes):
        raise refusal("up to three positive sizes, such as 16,80,1", text)
    return (*map(int, sizes), 1, 1)[:3]


def _saved_argument(text: str) -> tuple[int, str]:
    number, _, path = text.partition("=")
    if not number.isdecimal() or not path:
        raise refusal("an argument's position and a file, such as 2=out.npy", text)
    return int(number), path


FLAGS = (
    Flag("--entry", "The function to run; by default main, or the only public one.", "NAME"),
    Flag("--input", "One for each argument: a .npy file, or a literal such as 3 or [[1,2],[3,4]].", "X", multiple=True),
    Flag("--output", "One for each result, to save it instead of printing it.", "Y.npy", multiple=True),
    Flag("--save-arg", "Save the buffer argument N after the run.", "N=FILE.npy", _saved_argument, multiple=True),
    Flag("--json", "Print the results as one JSON list."),
    Flag("--check-leaks", "Fail if a buffer is neither freed nor returned."),
    Flag("--max-steps", "Stop after N calls and trips of loops.", "N", at_least(1)),
    Flag(
        "--stack-limit", "Stop when loops have piled up more than N bytes of stack; 8 MiB by default.", "N", at_least(1)
    ),
    Flag("--native", "Compile the function to machine code and run that. Nothing is checked while it runs."),
    Flag("--repeat", "With --native, run it N more times and report the best and median time.", "N", at_least(1)),
    Flag("--optimize-for-cpu", "With --native, run that pass first."),
    Flag("--threads", "With --optimize-for-cpu, the threads that share the work.", "N", at_least(1)),
    Flag("--profile", "With --optimize-for-cpu, report the time of each kernel."),
    Flag("--shared-libs", "With --native, libraries that define declared functions.", "A.so,B.so", multiple=True),
    Flag("--same-as", "Compare each function with the one of that name in another file.", "AFTER.mlir"),
    *CHECK_FLAGS,
    Flag("--setting", "With --same-as and --input, the rest of a difference that was shown.", "JSON"),
    Flag("--grid", "The workgroups of a kernel that does not say them.", "X,Y,Z", _launch_shape),
    Flag("--block", "The threads in each workgroup.", "X,Y,Z", _launch_shape),
    Flag("--wave-size", "The threads in each wave.", "N", at_least(1)),
    Flag("--allow-unregistered-dialect", "Read unknown ops; reaching one is still an error."),
)
_ONLY_NATIVE = ("repeat", "shared_libs", "optimize_for_cpu")
_ONLY_OPTIMIZED = ("threads", "profile")
_ONLY_INTERPRETED = ("check_leaks", "max_steps", "stack_limit", "same_as", "grid", "block", "wave_size")


def _run_or_compare(flags: Values) -> int:
    """Run a function of the MLIR in FILE or standard input, and report any undefined behaviour."""
    file, same_as = flags["file"], flags["same_as"]
    if same_as and (flags["output"] or flags["save_arg"]):
        raise UsageError("--same-as saves nothing")
    if flags["setting"] and not same_as:
        raise UsageError("--setting needs --same-as")
    check_flags_given(flags, "--same-as")
    for name in _ONLY_INTERPRETED if flags["native"] else _ONLY_NATIVE:
        if flags[name]:
            raise UsageError(
                f"--{name.replace('_', '-')} {'does not go with' if flags['native'] else 'needs'} --native"
            )
    for name in _ONLY_OPTIMIZED:
        if flags[name] and not flags["optimize_for_cpu"]:
            raise UsageError(f"--{name} needs --native --optimize-for-cpu")
    sources = [Source.read(path, lazily=True) for path in (file, same_as) if path]
    with reporting(*sources):
        modules = [verified_module(source, flags["allow_unregistered_dialect"]) for source in sources]
        if not same_as:
            return _run(modules[0], flags, sources[0])
        from pyopt.cli.checking import compare_files

        compare_files(modules[0], modules[1], sources[1].name, flags)
    return 0


def _run(module: Op, flags: Values, source: Source) -> int:
    from pyopt.cli import arrays
    from pyopt.execute.calling import find_entry, signature_error

    function = find_entry(module, flags["entry"])
    signature, outputs = function.function_type, flags["output"]
    types = signature.results
    if outputs and len(outputs) != len(types):
        raise signature_error(function, f"expected {len(types)} --output files, but got {len(outputs)}")
    inputs = [arrays.read_input(text) for text in flags["input"]]
    if not flags["native"]:
        return _show(_interpret(module, function, inputs, flags), function, signature, flags)
    from pyopt.cli.isolation import isolated
    from pyopt.cli.native import call_natively, crash_error

    def run_natively(starting: Callable[[], None]) -> int:
        with reporting(source):
            return _show(call_natively(function, inputs, flags, starting), function, signature, flags)

    return isolated(run_natively, lambda cause: crash_error(function, cause))


def _interpret(module: Op, function: FunctionLike, inputs: Sequence[Any], flags: Values) -> Outcome:
    from pyopt.cli import kernels
    from pyopt.execute import Machine
    from pyopt.execute.calling import call

    launch = kernels.Launch(flags["grid"], flags["block"], flags["wave_size"])
    machine = kernels.grid_for(module, function, launch) if kernels.is_kernel(function, launch) else Machine()
    machine.stack_limit = flags["stack_limit"] or machine.stack_limit
    # With --json, standard output holds nothing else.
    write = sys.stderr.write if flags["json"] else lambda text: write_output("-", encode(text))
    return call(function, inputs, write, flags["max_steps"] or math.inf, flags["check_leaks"], machine)


def _show(outcome: Outcome, function: FunctionLike, signature: FunctionType, flags: Values) -> int:
    from pyopt.cli import arrays

    outputs = flags["output"]
    saved = [(path, _saved_buffer(outcome, at, function, signature.inputs)) for at, path in flags["save_arg"]]
    arrays.save_arrays([*zip(outputs, outcome.results, strict=False), *saved])
    if flags["json"]:
        write_line(arrays.as_json(outcome.results))
    elif not outputs:
        for at, (data, type) in enumerate(zip(outcome.results, signature.results, strict=True)):
            text = arrays.as_text(data)
            write_line(f"result {at} : {type} =" + ("\n" if "\n" in text else " ") + text)
    return 0


def _saved_buffer(outcome: Outcome, at: int, function: FunctionLike, types: Sequence[Type]) -> Data:
    from pyopt.execute.calling import exported, signature_error

    if at not in outcome.buffers:
        raise signature_error(function, f"--save-arg {at} names no buffer that outlives the run")
    if outcome.buffers[at].all_marks.any():
        raise IRError(f"argument {at} ends up holding uninitialised memory or poison", function.loc)
    return exported(outcome.buffers[at].data, types[at])


command = Command("pyopt-run", _run_or_compare, FLAGS)
