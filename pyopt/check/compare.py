"""Runs each function of two modules on the same inputs, and reports the first difference.

`sampling` draws the inputs, `observing` makes the runs, and `differences` says whether two runs agree.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np

from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour
from pyopt.check.differences import differences, tolerance_for
from pyopt.check.observing import Inputs, Observation, Subject
from pyopt.check.sampling import sample, styles_for
from pyopt.execute.calling import exported, functions_of
from pyopt.execute.conventions import convention
from pyopt.execute.machine import Machine, StepLimit
from pyopt.execute.stack import StackOverflow
from pyopt.ir import FunctionLike, IRError, Op

DEFAULT_MAX_STEPS = 20_000_000
# Inputs are tried until this many sets have been compared, the attempts run out, or the work, in steps, is spent.
_ENOUGH_RUNS, _ATTEMPTS, _WORK = 64, 100, 400_000
# A run is taken to be endless if it is stopped after this many open-ended trips for each step of the original.
_ENDLESS = 100


class Miscompile(IRError):
    """Two programs that should mean the same do not."""


class Report(NamedTuple):
    # For each function that was compared, on how many sets of inputs.
    checked: dict[str, int]
    # For each function that was not, why.
    skipped: dict[str, str]


def compare_modules(
    before: Op,
    after: Op,
    change: str = "the second program",
    max_steps: int = DEFAULT_MAX_STEPS,
    only: str | None = None,
    public_only: bool = False,
    originals: dict[str, FunctionLike] | None = None,
) -> Report:
    """Raises Miscompile, which blames `change`, at the first difference.

    `originals` remembers, from one call to the next, what each function was before its signature was lowered.
    """
    originals = {} if originals is None else originals
    report, successors, tolerance = Report({}, {}), functions_of(after), tolerance_for(before, after)
    old_machine, new_machine = Machine(), Machine()
    for name, function in functions_of(before).items():
        if only not in (None, name):
            continue
        if not convention.get(type(function)):
            originals[name] = function
        successor, is_public = successors.get(name), function.visibility == "public"
        if successor is None and is_public:
            raise Miscompile(f"{change} no longer defines the public function @{name}", function.loc)
        if successor is None:
            report.skipped[name] = "it was removed"
        elif public_only and not is_public:
            report.skipped[name] = "the pass may fit it to its callers, through which it is compared"
        else:
            original = originals.get(name, function)
            old, new = Subject(function, old_machine, original), Subject(successor, new_machine, original)
            try:
                report.checked[name] = _Comparison(old, new, change, tolerance, max_steps).run()
            except CannotRun as reason:
                report.skipped[name] = reason.message
    return report


class _Comparison:
    """Of one function with what it became."""

    def __init__(self, old: Subject, new: Subject, change: str, tolerance: float, max_steps: int) -> None:
        self._old, self._new, self._change, self._tolerance, self._max_steps = old, new, change, tolerance, max_steps
        self._compared = self._work = 0
        # The inputs on which the original gave nothing to compare with, and why.
        self._discarded: list[tuple[Inputs, IRError]] = []

    def run(self) -> int:
        """The number of input sets compared; raises CannotRun if there were none."""
        if len(self._old.signature.inputs) != len(self._new.signature.inputs):
            raise CannotRun("its number of arguments changed")
        for inputs in self._draw_inputs():
            self._try(inputs, min(self._max_steps, _WORK))
        too_long = [inputs for inputs, why in self._discarded if isinstance(why, StepLimit)]
        if not self._compared and too_long and self._max_steps > _WORK:
            # No input lets it end quickly, so one gets the full limit.
            self._discarded.clear()
            self._try(too_long[0], self._max_steps)
        if not self._compared:
            raise CannotRun(f"no input gave a defined run: {self._discarded[0][1].message}")
        return self._compared

    def _draw_inputs(self) -> Iterator[Inputs]:
        """As long as more are worth trying; for twice as long while none has served."""
        function = self._old.function
        types, random = self._old.signature.inputs, Random(function.sym_name)
        cost_of_setup = 10 * (len(function.walk()) + len(self._new.function.walk()))
        for attempt, style in enumerate(islice(styles_for(function), _ATTEMPTS if types else 1)):
            if self._compared >= _ENOUGH_RUNS or self._work > (_WORK if self._compared else 2 * _WORK):
                return
            numbers = [sample(type, style, random) for type in types]
            self._work += cost_of_setup + sum(each.data.size for each in numbers) // 8
            yield Inputs(numbers, scattered=attempt % 3 == 1)

    def _try(self, inputs: Inputs, max_steps: int) -> None:
        try:
            expected = self._old.observe(inputs, max_steps)
            if expected.is_blank:
                raise UndefinedBehaviour("its results are uninitialised or poison")
        except (UndefinedBehaviour, CannotRun) as error:
            self._discarded.append((inputs, error))
            # A counted loop that is far too long is refused before it starts, at no cost.
            left = self._old.machine.steps_left
            self._work += int(max_steps - left) if -max_steps < left <= max_steps else 0
            return
        actual = self._observe_new(inputs, expected)
        for problem in differences(expected, actual, self._new, self._tolerance):
            raise self._failure(problem, inputs)
        self._work += expected.steps + actual.steps
        self._compared += 1

    def _observe_new(self, inputs: Inputs, expected: Observation) -> Observation:
        """The original has ended, with a defined result, so this has to as well."""
        try:
            return self._new.observe(inputs, self._max_steps)
        except UndefinedBehaviour as error:
            failure = self._failure("it now has undefined behaviour", inputs)
            for diagnostic in (each for top in error.diagnostics for each in (top, *top.notes)):
                failure.note(diagnostic.message, diagnostic.loc)
            raise failure from None
        except StepLimit:
            if self._new.machine.open_trips <= _ENDLESS * (expected.steps + 10):
                raise
            problem = f"it ended after {expected.steps} steps, and now does not end in {self._max_steps}"
            raise self._failure(problem, inputs) from None
        except StackOverflow as error:
            failure = self._failure("its stack now overflows", inputs)
            raise failure.note(error.message, error.diagnostics[0].loc) from None

    def _failure(self, problem: str, inputs: Inputs) -> Miscompile:
        function = self._old.function
        failure = Miscompile(f"{self._change} changes the meaning of @{function.sym_name}: {problem}", function.loc)
        for at, (numbers, type) in enumerate(zip(inputs.numbers, self._old.signature.inputs, strict=True)):
            data = exported(numbers.data, type)
            text = np.array2string(data.astype(np.int8) if data.dtype == bool else data, threshold=64, separator=", ")
            failure.note(f"input {at} : {type} = {' '.join(text.split())}")
        return failure
