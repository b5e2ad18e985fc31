"""Runs a function that is too large for the interpreter as machine code, in a process of its own that may crash."""

from __future__ import annotations

import importlib.util
import multiprocessing
import os
import signal
import tempfile
from multiprocessing.connection import Connection

from pyopt.algebra.dtypes import Data, fit_array
from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour
from pyopt.check.inputs import Inputs
from pyopt.check.observing import Observation, Seen, Subject
from pyopt.diagnostics import handling_diagnostics
from pyopt.execute.boundary import number_type
from pyopt.execute.values import Array
from pyopt.ir import IRError, Type
from pyopt.process import redirected

GIVEN_UP = "it ran as native code, which checks no bounds, poison, leaks, globals or branches reached"
_SECONDS = 600
# What the child sends once only the program's own code can crash it.
_COMPILED = "compiled"


def is_installed() -> bool:
    return importlib.util.find_spec("llvmlite") is not None


def _run(subject: Subject, inputs: Inputs, pipe: Connection) -> tuple[list[Data], dict[int, Data], dict[int, int], str]:
    from pyopt.execute.native.program import Program

    function, signature = subject.function, subject.signature
    program = Program(next(function.ancestors()), [function], once=signature if subject.is_lowered else None)
    native = program[function.sym_name]
    if subject.is_lowered and len(native.caller.reads) != len(function.function_type.inputs):
        raise IRError("it takes bare pointers")
    stored = native.checked([each.data for each in inputs.numbers])
    given = [passage.copied(array) for passage, array in zip(native.inputs, stored, strict=True)]
    pipe.send(_COMPILED)
    with tempfile.TemporaryFile() as file:
        with redirected(1, file.fileno()):
            results = native.run(given).results
        file.seek(0)
        printed = file.read().decode(errors="replace")
    buffers = {at: passage.numbers(given[at]) for at, passage in enumerate(native.inputs) if passage.is_buffer}
    # A result that is an argument comes back as a copy, so only its contents can tell.
    returned = {
        result: at
        for result, data in enumerate(results)
        for at, contents in buffers.items()
        if native.results[result].is_buffer and data.shape == contents.shape and data.tobytes() == contents.tobytes()
    }
    return results, buffers, returned, printed


def _child(subject: Subject, inputs: Inputs, pipe: Connection) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    signal.alarm(_SECONDS)
    try:
        with handling_diagnostics(lambda diagnostic: None):
            pipe.send(_run(subject, inputs, pipe))
    except IRError as error:
        pipe.send(error.message)
    os._exit(0)


def _messages(subject: Subject, inputs: Inputs) -> tuple[list[object], int | None]:
    """All that the child sends, and its exit code."""
    context, messages = multiprocessing.get_context("fork"), list[object]()
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_child, args=(subject, inputs, theirs))
    with ours:
        with theirs:
            child.start()
        try:
            while True:
                messages.append(ours.recv())
        except EOFError:
            child.join()
        finally:
            child.kill()
    return messages, child.exitcode


def observe_natively(subject: Subject, inputs: Inputs, steps: int) -> Observation:
    """`steps` is what the run counts as."""
    messages, code = _messages(subject, inputs)
    last = messages[-1] if messages else "LLVM crashed"
    if last == _COMPILED and code in (-signal.SIGALRM, -signal.SIGKILL):
        raise CannotRun(f"its native code ran out of memory, or did not end in {_SECONDS} seconds")
    if last == _COMPILED:
        cause = signal.Signals(-code).name if code and code < 0 else f"the exit code {code}"
        raise UndefinedBehaviour(f"its native code crashed with {cause}", subject.function.loc)
    if not isinstance(last, tuple):
        raise CannotRun(f"it is too large for the interpreter, and cannot be compiled: {last}")
    (results, buffers, returned, printed), signature = last, subject.signature

    def seen(data: Data, type: Type, argument: int | None = None) -> Seen:
        return Seen(
            Array(fit_array(data.astype("i1") if data.dtype == bool else data, number_type(type))), type, argument
        )

    return Observation(
        [seen(data, signature.results[at], returned.get(at)) for at, data in enumerate(results)],
        {at: seen(data, signature.inputs[at]) for at, data in buffers.items()},
        {},
        printed,
        {},
        steps,
        is_native=True,
    )
