"""Runs a function and what it became on one set of inputs, in the interpreter or as native code."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import NamedTuple

from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour
from pyopt.check import natively
from pyopt.check.differences import differences, new_leak
from pyopt.check.inputs import Inputs
from pyopt.check.observing import Observation, Subject
from pyopt.check.outside import is_unknown, never_returning, public_globals
from pyopt.check.tolerance import Tolerances
from pyopt.diagnostics import Diagnostic
from pyopt.execute.machine import StepLimit
from pyopt.execute.stack import StackOverflow
from pyopt.ir import BaseMemRefType, BaseTensorType, FunctionLike, IRError, RankedType, Type
from pyopt.ir.interfaces.control import Loop

# A run that takes more steps than this is long: it is made once, and remembered for the next pass.
LONG = 400_000
# Loops that take more than this many go on as native code.
_NATIVE = 1_000_000
# A run is taken to be endless if it is stopped after this many open-ended trips for each step of the original.
_ENDLESS = 100
_SHORT = 1000


class Difference(NamedTuple):
    # In words that can follow the function's name.
    problem: str
    inputs: Inputs
    notes: Sequence[Diagnostic] = ()
    is_endless: bool = False


class Discarded(Exception):
    """The original gave nothing to compare with."""

    def __init__(self, why: IRError) -> None:
        self.why = why


# The last long run of each function, with all that decided it.
LongRuns = dict[str, tuple[Hashable, Observation]]


def _size(observation: Observation) -> int:
    values = (*observation.results, *observation.buffer_arguments.values())
    return sum(each.numbers.data.size for each in values if each)


def has_loops(subject: Subject) -> bool:
    return any(isinstance(op, Loop) or op.successors for op in subject.scope.ops)


def _has_large_arrays(subject: Subject) -> bool:
    types = (*subject.signature.inputs, *subject.scope.types)
    return any(isinstance(type, RankedType) and type.is_static and type.element_count >= _SHORT for type in types)


def _may_become_buffer(type: Type) -> bool:
    return isinstance(type, BaseTensorType) or type.scalar.mnemonic.partition(".")[0] not in ("", "llvm")


def _declared(subject: Subject) -> dict[str, FunctionLike]:
    return {op.sym_name: op for op in subject.scope.ops if isinstance(op, FunctionLike) and is_unknown(op)}


class Trial:
    def __init__(self, old: Subject, new: Subject, tolerances: Tolerances, max_steps: int, long_runs: LongRuns) -> None:
        self.old, self.new, self.tolerances, self.max_steps = old, new, tolerances, max_steps
        self._long_runs = long_runs
        # The steps of all runs so far.
        self.work = 0
        self.was_native = False
        # Bufferization leaves the freeing of what it allocates to a later pass.
        self.counts_leaks = not any(map(_may_become_buffer, old.scope.types))
        self._introduce_externals()

    def _introduce_externals(self) -> None:
        """The second program may call any that the first module declares."""
        module = next(self.old.function.ancestors())
        before, after = _declared(self.old), _declared(self.new)
        known = {name: self.old.machine.symbols.lookup(module, name) for name in after}
        before |= {name: op for name, op in known.items() if isinstance(op, FunctionLike) and is_unknown(op)}
        writers = [
            name
            for name, op in before.items()
            if any(isinstance(type, BaseMemRefType) for type in op.function_type.inputs)
            and after.get(name, op).function_type is op.function_type
        ]
        self.exits, public = never_returning(self.old.scope), public_globals(self.old.scope, self.new.scope)
        for machine in (self.old.machine, self.new.machine):
            machine.exits, machine.public_globals = self.exits, public
            machine.declared, machine.writers = {name: op.function_type for name, op in before.items()}, writers

    def __call__(self, inputs: Inputs, max_steps: int) -> Difference | None:
        """Raises Discarded, or CannotRun if it is the second program that cannot be run."""
        expected = self._observe_old(inputs, max_steps)
        work = self.work
        found = self._compared(expected, self.new, inputs, lambda: self._observe_new(inputs, expected))
        if found or not self.new.machine.had_choice_of_order or self.work - work > LONG:
            return found
        # Trips that depend on one another show it when they are made in another order.
        found = self._backwards(expected, self.new, inputs)
        if not found or self._backwards(expected, self.old, inputs):
            return None
        return found._replace(problem=f"if the trips of a parallel loop are made backwards, {found.problem}")

    def _backwards(self, expected: Observation, subject: Subject, inputs: Inputs) -> Difference | None:
        run = partial(subject.observe, inputs, self.max_steps, is_backwards=True)
        return self._compared(expected, subject, inputs, run)

    def _compared(
        self, expected: Observation, subject: Subject, inputs: Inputs, run: Callable[[], Observation]
    ) -> Difference | None:
        try:
            actual = run()
        except UndefinedBehaviour as error:
            notes = [each for top in error.diagnostics for each in (top, *top.notes)]
            return Difference("it now has undefined behaviour", inputs, notes)
        except StepLimit:
            if not self._is_endless(expected):
                raise
            problem = f"it ended after {expected.steps} steps, and now does not end in {self.max_steps}"
            return Difference(problem, inputs, is_endless=True)
        except StackOverflow as error:
            return Difference("its stack now overflows", inputs, error.diagnostics[:1])
        self.work += expected.steps + actual.steps
        if actual.abort and not expected.abort:
            return Difference("it now has undefined behaviour, or stops itself", inputs, actual.abort.diagnostics)
        is_native = expected.is_native or actual.is_native
        self.was_native |= is_native
        for problem in differences(
            expected, actual, self.old, subject, self.tolerances.loosened() if is_native else self.tolerances
        ):
            return Difference(problem, inputs)
        if self.counts_leaks and (leak := new_leak(expected, actual)):
            sites = [Diagnostic("note", "allocated here", op.loc) for op in dict.fromkeys(actual.leaks) if op]
            return Difference(leak, inputs, sites[:3])
        return None

    def _observe_old(self, inputs: Inputs, max_steps: int) -> Observation:
        try:
            expected = self._remembered(self.old, inputs)
            expected = expected or (
                self._long(self.old, inputs) if max_steps > LONG else self.old.observe(inputs, max_steps)
            )
            if expected.is_blank:
                raise UndefinedBehaviour("its results are uninitialised or poison")
        except (UndefinedBehaviour, CannotRun) as error:
            # A counted loop that is far too long is refused before it starts, at no cost.
            left = self.old.machine.steps_left
            self.work += int(max_steps - left) if -max_steps < left <= max_steps else 0
            raise Discarded(error) from None
        return expected

    def _observe_new(self, inputs: Inputs, expected: Observation) -> Observation:
        """The original has ended, with a defined result, so this has to as well."""
        if expected.steps + _size(expected) + sum(each.data.size for each in inputs.numbers) < _SHORT:
            return self.new.observe(inputs, self.max_steps)
        return self._long(self.new, inputs, expected.is_native)

    def _is_endless(self, expected: Observation) -> bool:
        return self.new.machine.open_trips > _ENDLESS * (expected.steps + _size(expected) + 10)

    def _key(self, subject: Subject, inputs: Inputs) -> Hashable:
        numbers = [(each.shape, hash(each.data.tobytes())) for each in inputs.numbers]
        return (
            subject.scope.fingerprint,
            subject.signature,
            *numbers,
            inputs.scattered,
            repr(inputs.places),
            inputs.seed,
        )

    def _remembered(self, subject: Subject, inputs: Inputs) -> Observation | None:
        key, observation = self._long_runs.get(subject.function.sym_name, (None, None))
        return observation if key and key == self._key(subject, inputs) else None

    def _long(self, subject: Subject, inputs: Inputs, is_known_to_be: bool = False) -> Observation:
        """Whole arrays are quick in the interpreter, so only loops are compiled early."""
        can_compile = natively.is_installed() and self.max_steps >= _NATIVE and not inputs.places
        # Native code starts from the globals' initial values.
        can_compile &= not (inputs.is_later_call and subject.machine.public_globals)
        # What is lowered declares the C library too, and a function that is missing is refused when it is linked.
        can_compile &= subject.is_lowered or not subject.machine.declared
        limit = self.max_steps if not (can_compile and has_loops(subject)) else 0 if is_known_to_be else _NATIVE
        try:
            observation = subject.observe(inputs, limit)
        except StepLimit:
            # Nothing but a clock stops native code, so a loop that may be endless needs some data to excuse it.
            is_open = subject.machine.open_trips > limit // 2000
            if not can_compile or (is_open and not _has_large_arrays(subject)):
                if limit == self.max_steps:
                    raise
                return subject.observe(inputs, self.max_steps)
            observation = natively.observe_natively(subject, inputs, self.max_steps)
        is_plain = not observation.calls and all(each.data.dtype != object for each in inputs.numbers)
        if observation.steps > LONG and is_plain:
            self._long_runs[subject.function.sym_name] = self._key(subject, inputs), observation
        return observation
