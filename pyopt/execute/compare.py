"""Runs each function of two modules on the same inputs, and reports the first difference."""

from __future__ import annotations

import re
from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np

from pyopt.execute.boundary import from_numbers, number_type, to_numbers
from pyopt.execute.calling import exported, functions_of
from pyopt.execute.differences import first_difference, tolerance_for
from pyopt.execute.machine import Machine, StepLimit
from pyopt.execute.memory import MemRef
from pyopt.execute.sampling import sample, styles_for
from pyopt.execute.values import Array, CannotRun, Poison, constant_value
from pyopt.ir import FALSE, BaseTensorType, ElementsAttr, FunctionLike, IRError, MemRefType, Op, Type
from pyopt.ir.interfaces.symbols import symbol_name
from pyopt.ir.meaning import UndefinedBehaviour

DEFAULT_MAX_STEPS = 20_000_000
# Inputs are tried until this many sets have been compared, the attempts run out, or the work is spent.
_ENOUGH_RUNS, _ATTEMPTS, _WORK = 64, 100, 400_000
# A run is taken to be endless if it is stopped after this many open-ended trips for each step of the original.
_ENDLESS = 100
_PRINTED_NUMBER = re.compile(r"-?(?:\d+(?:\.\d*)?(?:e[-+]?\d+)?|nan|inf)")
_PRINTED_LAYOUT = re.compile(r"offset = \S+ |strides = \[.*?\]")


class Miscompile(IRError):
    """Two programs that should mean the same do not."""


class Report(NamedTuple):
    # For each function that was compared, on how many sets of inputs.
    checked: dict[str, int]
    # For each function that was not, why.
    skipped: dict[str, str]


class _Observation(NamedTuple):
    """All that can be seen of one run."""

    results: list[tuple[Array, Type]]
    # For each result, the argument that it is, if any.
    returned_arguments: list[int | None]
    # Buffer arguments and globals, by a name for messages; None for one that was freed.
    buffers: dict[str, tuple[Array, Type] | None]
    printed: str
    steps: int


def compare_modules(
    before: Op,
    after: Op,
    change: str = "the second program",
    max_steps: int = DEFAULT_MAX_STEPS,
    only: str | None = None,
    public_only: bool = False,
) -> Report:
    """Raises Miscompile, which blames `change`, at the first difference."""
    report, successors = Report({}, {}), functions_of(after)
    machines, tolerance = (Machine(), Machine()), tolerance_for(before, after)
    for name, function in functions_of(before).items():
        if only not in (None, name):
            continue
        successor = successors.get(name)
        if successor is None and function.visibility == "public":
            raise Miscompile(f"{change} no longer defines the public function @{name}", function.loc)
        try:
            if successor is None:
                raise CannotRun("it was removed")
            if public_only and function.visibility != "public":
                raise CannotRun("the pass may fit it to its callers, through which it is compared")
            report.checked[name] = _Comparison((function, successor), machines, change, tolerance, max_steps).run()
        except CannotRun as reason:
            report.skipped[name] = reason.message
    return report


class _Comparison:
    def __init__(
        self,
        functions: Sequence[FunctionLike],
        machines: Sequence[Machine],
        change: str,
        tolerance: float,
        max_steps: int,
    ):
        self._functions, self._machines = functions, machines
        self._change, self._tolerance, self._max_steps = change, tolerance, max_steps
        self._inputs: list[Array] = []

    def run(self) -> int:
        """The number of input sets compared; raises CannotRun if there were none."""
        old, new = (function.function_type.inputs for function in self._functions)
        if len(old) != len(new):
            raise CannotRun("its number of arguments changed")
        random, compared, work, why_not = Random(self._functions[0].sym_name), 0, 0, ""
        size, limit = 10 * sum(len(function.walk()) for function in self._functions), min(self._max_steps, _WORK)
        too_long: list[Array] | None = None
        for attempt, style in zip(range(_ATTEMPTS if old else 1), styles_for(self._functions[0]), strict=False):
            self._inputs = [sample(type, style, random) for type in old]
            work += size + sum(each.data.size for each in self._inputs) // 8
            try:
                expected = self._observe(0, attempt, limit)
            except (UndefinedBehaviour, CannotRun) as error:
                why_not = why_not or error.message
                too_long = self._inputs if too_long is None and isinstance(error, StepLimit) else too_long
                # A counted loop that is far too long is refused before it starts, at no cost.
                left = self._machines[0].steps_left
                work += int(limit - left) if -limit < left <= limit else 0
            else:
                work += expected.steps + self._check(expected, attempt)
                compared += 1
            if compared >= _ENOUGH_RUNS or work > (_WORK if compared else 2 * _WORK):
                break
        if not compared and too_long is not None and limit < self._max_steps:
            return self._run_at_length(too_long)
        if not compared:
            raise CannotRun(f"no input gave a defined run: {why_not}")
        return compared

    def _run_at_length(self, inputs: list[Array]) -> int:
        """One run under the full limit, for a function that no input lets end quickly."""
        self._inputs = inputs
        try:
            expected = self._observe(0, 0, self._max_steps)
        except (UndefinedBehaviour, CannotRun) as error:
            raise CannotRun(f"no input gave a defined run: {error.message}") from None
        self._check(expected, 0)
        return 1

    def _observe(self, side: int, attempt: int, max_steps: int) -> _Observation:
        function, machine, printed = self._functions[side], self._machines[side], list[str]()
        machine.write, signature = printed.append, function.function_type
        arguments = [self._argument(side, at, scattered=attempt % 3 == 1) for at in range(len(self._inputs))]
        returned = machine.run(function, arguments, max_steps)
        try:
            results = [(to_numbers(value, type), type) for value, type in zip(returned, signature.results, strict=True)]
        except UndefinedBehaviour as error:
            raise machine.explained(error, function.returns[-1]) from None
        held: dict[str, tuple[Any, Type]] = {
            f"argument {at}": pair for at, pair in enumerate(zip(arguments, signature.inputs, strict=True))
        }
        for op, memref in machine.globals.items():
            declared = next((attr for attr in op.attrs.values() if isinstance(attr, MemRefType)), None)
            if declared is not None and not memref.buffer.is_constant:
                held[f"the global @{symbol_name(op)}"] = memref, declared
        buffers = {
            name: None if value.buffer.freed_by else (to_numbers(value, type), type)
            for name, (value, type) in held.items()
            if isinstance(value, MemRef)
        }
        seen = [array for array, _ in results if array.data.size]
        if side == 0 and seen and not buffers and not printed and all(array.all_marks.all() for array in seen):
            raise UndefinedBehaviour("its results are uninitialised or poison")
        same = [
            next((at for at, each in enumerate(arguments) if _is_same_view(each, value)), None) for value in returned
        ]
        return _Observation(results, same, buffers, "".join(printed), int(max_steps - machine.steps_left))

    def _argument(self, side: int, at: int, scattered: bool) -> Any:
        function, numbers = self._functions[side], self._inputs[at]
        old_type, type = self._functions[0].function_type.inputs[at], function.function_type.inputs[at]
        if (number_type(old_type).mnemonic == "") and number_type(type) is not number_type(old_type):
            raise CannotRun(f"its argument {at} changed from '{old_type}' to '{type}'")
        try:
            with np.errstate(all="ignore"):
                value = from_numbers(numbers, type, scattered)
        except IRError as error:
            raise CannotRun(f"its argument {at} cannot be made: {error.message}") from None
        if (
            isinstance(value, MemRef)
            and isinstance(old_type, BaseTensorType)
            and self._functions[0].arg_attr(at, "bufferization.writable") is FALSE
        ):
            value.buffer.make_constant()
        return value

    def _check(self, expected: _Observation, attempt: int) -> int:
        """Runs the second function, and returns the steps that it took."""
        try:
            actual = self._observe(1, attempt, self._max_steps)
        except UndefinedBehaviour as error:
            failure = self._failure("it now has undefined behaviour")
            for diagnostic in (each for top in error.diagnostics for each in (top, *top.notes)):
                failure.note(diagnostic.message, diagnostic.loc)
            raise failure from None
        except StepLimit:
            if self._machines[1].open_trips > _ENDLESS * (expected.steps + 10):
                raise self._failure(
                    f"it ended after {expected.steps} steps, and now does not end in {self._max_steps}"
                ) from None
            raise
        for name, old, new in self._pairs(expected, actual):
            if old is not None and new is None:
                raise self._failure(f"{name} is now freed")
            if old and new and (problem := first_difference(old[0], new[0], number_type(new[1]), self._tolerance)):
                raise self._failure(f"{name} {problem}")
        if not self._prints_the_same(expected.printed, actual.printed):
            raise self._failure(f"it printed {expected.printed[:200]!r}, and now prints {actual.printed[:200]!r}")
        return actual.steps

    def _pairs(self, expected: _Observation, actual: _Observation) -> list[tuple[str, Any, Any]]:
        pairs = [(name, old, actual.buffers[name]) for name, old in expected.buffers.items() if name in actual.buffers]
        for name in expected.buffers.keys() - actual.buffers.keys():
            pairs += (
                [(name, expected.buffers[name], self._untouched_global(name))] if name.startswith("the global") else []
            )
        # A result that is just an argument may have been dropped: the argument stands for it.
        dropped, remaining = (
            len(expected.results) - len(actual.results),
            list(zip(actual.results, actual.returned_arguments, strict=True)),
        )
        for at, (old, argument) in enumerate(zip(expected.results, expected.returned_arguments, strict=True)):
            if dropped > 0 and argument is not None and (not remaining or remaining[0][1] != argument):
                dropped -= 1
            elif remaining:
                pairs.append((f"result {at}", old, remaining.pop(0)[0]))
        if dropped:
            raise CannotRun("its number of results changed")
        return sorted(pairs, key=lambda pair: not pair[0].startswith("result"))

    def _untouched_global(self, name: str) -> tuple[Array, Type] | None:
        """What a global that the second function never used still holds."""
        op = self._machines[1].symbols.lookup(self._functions[1], name.partition("@")[2])
        attrs = list(op.attrs.values()) if op else []
        declared = next((attr for attr in attrs if isinstance(attr, MemRefType)), None)
        initial = next((attr for attr in attrs if isinstance(attr, ElementsAttr)), None)
        if declared is None:
            raise CannotRun(f"{name} was removed")
        value = constant_value(initial) if initial else Array.splat(Poison(1), declared.static_shape, declared.element)
        return to_numbers(value, declared), declared

    def _prints_the_same(self, before: str, after: str) -> bool:
        texts = [_PRINTED_LAYOUT.sub("", text) for text in (before, after)]
        old, new = (np.array(_PRINTED_NUMBER.findall(text), np.float64) for text in texts)
        if _PRINTED_NUMBER.sub("", texts[0]) != _PRINTED_NUMBER.sub("", texts[1]) or old.shape != new.shape:
            return False
        has_floats = "." in before + after
        tolerance = max(self._tolerance, 1e-5)  # six digits are printed
        return (
            bool(np.allclose(new, old, tolerance, tolerance, equal_nan=True))
            if has_floats
            else texts[0].replace("-nan", "nan") == texts[1].replace("-nan", "nan")
        )

    def _failure(self, problem: str) -> Miscompile:
        function = self._functions[0]
        failure = Miscompile(f"{self._change} changes the meaning of @{function.sym_name}: {problem}", function.loc)
        for at, (numbers, type) in enumerate(zip(self._inputs, function.function_type.inputs, strict=True)):
            data = exported(numbers.data, type)
            text = np.array2string(
                data.astype(np.int8) if data.dtype == bool else data,
                threshold=64,
                separator=", ",
                max_line_width=1 << 20,
            )
            failure.note(f"input {at} : {type} = {' '.join(text.split())}")
        return failure


def _is_same_view(left: Any, right: Any) -> bool:
    if not isinstance(left, MemRef) or not isinstance(right, MemRef):
        return False
    return left.buffer is right.buffer and (left.offset, left.sizes, left.strides) == (
        right.offset,
        right.sizes,
        right.strides,
    )
