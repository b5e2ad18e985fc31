"""Compares each function of two modules, and reports the first difference.

`testing` tries inputs that `search` draws, each in a `trial`; `differences` says whether two runs agree. `proving` asks
a solver about all the other inputs.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pyopt.algebra.meanings import CannotRun
from pyopt.check.aliasing import overlapping_pairs
from pyopt.check.inputs import Inputs
from pyopt.check.observing import Subject
from pyopt.check.outside import StandIn
from pyopt.check.report import FITTED, REMOVED, Options, ProofLimits, Reason, Report
from pyopt.check.scope import Scope, fingerprint
from pyopt.check.shrinking import shrunk
from pyopt.check.testing import Test
from pyopt.check.tolerance import Tolerances
from pyopt.check.trial import Difference, Discarded, LongRuns, Trial
from pyopt.execute.calling import exported, functions_of
from pyopt.execute.conventions import convention
from pyopt.execute.grid.kernels import is_kernel, namesake
from pyopt.ir import BaseTensorType, FunctionLike, FunctionType, IRError, Op
from pyopt.pipeline import Pass


class Replay(NamedTuple):
    """What it takes to show a difference again."""

    before: Op
    after: Op
    entry: str
    inputs: Inputs


class Miscompile(IRError):
    """Two programs that should mean the same do not."""

    replay: Replay | None = None


class Change(NamedTuple):
    """What made the second module, and the liberties that it may take."""

    name: str = "the second program"
    # Whether it is a step of a pipeline, so that a function that it has left alone needs no run.
    is_step: bool = False
    specializes_functions: bool = False
    reorders_floats: bool = False
    changes_interface: bool = False
    leaves_deallocation: bool = False

    @staticmethod
    def by(action: Pass, name: str) -> Change:
        return Change(name, True, *[getattr(action, liberty) for liberty in Change._fields[2:]])


@dataclass
class History:
    """What is remembered from one pass of a pipeline to the next."""

    # What each function was before its signature was lowered, and the last module in which none was.
    originals: dict[str, FunctionLike] = field(default_factory=dict)
    plain_module: Op | None = None
    # The functions whose buffers do not overlap: they were tensors, or a pass has taken them not to.
    distinct: set[str] = field(default_factory=set)
    long_runs: LongRuns = field(default_factory=dict)


def compare_modules(
    before: Op,
    after: Op,
    change: Change = Change(),
    options: Options = Options(),
    history: History | None = None,
    only: str | None = None,
    given: Inputs | None = None,
) -> Report:
    """Raises Miscompile at the first difference. With `given`, no other inputs are tried."""
    history, report = history or History(), Report()
    if options.proof:
        from pyopt.algebra.formulas.solver import import_solver

        import_solver()  # or say so at once
    functions, successors, machines = functions_of(before), functions_of(after), (StandIn(), StandIn())
    if history.plain_module is None or not any(convention.get(type(each)) for each in functions.values()):
        history.plain_module = before
    for name, function in functions.items():
        if only not in (None, name):
            continue
        successor, is_public = successors.get(name), function.visibility == "public"
        earlier = history.originals[name].function_type.inputs if name in history.originals else ()
        had_tensors = any(isinstance(type, BaseTensorType) for type in earlier)
        if is_kernel(function):
            # A lowering may forget how it is launched, and move it into another module.
            history.originals.setdefault(name, function)
            history.distinct.add(name)
            successor = successor or namesake(function, successors.values())
        elif not convention.get(type(function)):
            history.originals[name] = function
        if options.distinct_arguments or had_tensors or (change.is_step and not is_public):
            history.distinct.add(name)
        if successor is None and is_public and not change.changes_interface:
            raise Miscompile(f"{change.name} no longer defines the public function @{name}", function.loc)
        if successor is None:
            report.skipped[name] = REMOVED
            continue
        original = history.originals.get(name, function)
        old, new = Subject(function, machines[0], original), Subject(successor, machines[1], original)
        if (change.is_step or options.proof) and not given and _is_unchanged(old, new):
            report.checked[name], report.proved[name] = 0, "unchanged"
        elif change.specializes_functions and not is_public:
            report.skipped[name] = FITTED
        elif change.changes_interface and _interface(old) != _interface(new):
            report.skipped[name] = "the pass has changed its signature, or that of an external function that it calls"
        elif found := _Comparison(name, old, new, change, options, history, report).run(given):
            failure = _failure(found, old, change)
            failure.replay = Replay(history.plain_module if old.is_lowered else before, after, name, found.inputs)
            raise failure
    return report


def _is_unchanged(old: Subject, new: Subject) -> bool:
    """How a kernel is launched may be said anywhere around it."""
    if not old.is_kernel:
        return old.scope.fingerprint == new.scope.fingerprint
    before, after = (fingerprint([*each.function.ancestors()][-1].walk()) for each in (old, new))
    return before == after


def _interface(subject: Subject) -> list[FunctionType]:
    own, *others = [op for op in subject.scope.ops if isinstance(op, FunctionLike)]
    return [own.function_type, *(each.function_type for each in others if each.is_declaration)]


class _Comparison:
    """Of one function with what it became. What is no difference goes into the report."""

    def __init__(
        self, name: str, old: Subject, new: Subject, change: Change, options: Options, history: History, report: Report
    ) -> None:
        self._name, self._options, self._report = name, options, report
        self._is_step = change.is_step
        is_strict = options.proof is not None and not change.is_step
        tolerances = Tolerances(old.scope, new.scope, is_strict, change.reorders_floats)
        self._trial = Trial(old, new, tolerances, options.max_steps, history.long_runs)
        self._trial.counts_leaks &= not change.leaves_deallocation
        original = (
            Scope(history.originals.get(name, old.function), old.machine.symbols) if old.is_lowered else old.scope
        )
        self._pairs = [] if name in history.distinct else overlapping_pairs(original)

    def run(self, given: Inputs | None) -> Difference | None:
        trial, report = self._trial, self._report
        try:
            if len(trial.old.signature.inputs) != len(trial.new.signature.inputs):
                raise CannotRun("its number of arguments changed")
            found = self._on(given) if given else self._test()
        except CannotRun as reason:
            report.skipped[self._name], found = reason.message, None
        if self._options.proof and not (found or given):
            found = self._prove(self._options.proof)
        return shrunk(found, trial) if found and not given else found

    def _on(self, given: Inputs) -> Difference | None:
        try:
            found = self._trial(given, self._options.max_steps)
        except Discarded as discarded:
            raise CannotRun(f"no input gave a defined run: {discarded.why.message}") from None
        self._report.checked[self._name] = 1
        if self._options.proof:
            self._report.undecided[self._name] = Reason("on given inputs", "only the given inputs were tried")
        return found

    def _test(self) -> Difference | None:
        self._options.progress(f"testing @{self._name}")
        test = Test(self._trial, self._pairs, self._options.effort, self._is_step)
        found = test.run()
        self._report.checked[self._name] = test.compared
        if gap := test.gap():
            self._report.partly_tested[self._name] = gap
        return found

    def _prove(self, limits: ProofLimits) -> Difference | None:
        from pyopt.check.proving import Proof, Prover

        name, report = self._name, self._report
        self._options.progress(f"proving @{name}")
        verdict = Prover(self._trial, limits, self._is_step, name in report.checked).run(self._pairs)
        if isinstance(verdict, Proof):
            report.proved[name] = verdict.how
            report.checked.setdefault(name, 0)
            report.skipped.pop(name, None)
            report.partly_tested.pop(name, None)
        elif isinstance(verdict, Reason):
            report.undecided[name] = verdict
        return verdict if isinstance(verdict, Difference) else None


def _failure(found: Difference, old: Subject, change: Change) -> Miscompile:
    function, inputs = old.function, found.inputs
    failure = Miscompile(f"{change.name} changes the meaning of @{function.sym_name}: {found.problem}", function.loc)
    for at, (numbers, type) in enumerate(zip(inputs.numbers, old.signature.inputs, strict=True)):
        data = exported(numbers.data, type)
        data = data.astype(np.int8) if data.dtype == bool else data
        text = np.array2string(data, threshold=64, separator=", ", floatmode="unique")
        failure.note(f"input {at} : {type} = {' '.join(text.split())}")
    for at, place in inputs.places.items():
        if place.within != at or place.start or place.layout:
            layout = f", with the offset {place.layout[0]} and the strides {[*place.layout[1]]}" if place.layout else ""
            failure.note(
                f"input {at} starts at element {place.start} of the allocation of input {place.within}{layout}"
            )
    for note in found.notes:
        failure.note(note.message, note.loc)
    return failure
