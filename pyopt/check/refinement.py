"""The formula that holds for the inputs on which the second program does not refine the first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from pyopt.algebra.formulas import floats, integers
from pyopt.algebra.formulas.floats import Float
from pyopt.algebra.formulas.nodes import Bool, NoEncoding, every, negated, session, some
from pyopt.check.aliasing import Pair
from pyopt.check.differences import paired_results
from pyopt.check.observing import Subject
from pyopt.check.trial import Trial
from pyopt.check.unknowns import Unknowns, holds_the_same
from pyopt.execute.symbolic import Scalar, SymbolicMachine, Tensor, View, inside, same_sizes
from pyopt.execute.symbolic.machine import FEW, Approach, Event, encode_global
from pyopt.execute.symbolic.memory import Layout
from pyopt.execute.symbolic.values import are_known
from pyopt.ir import FALSE, BaseMemRefType, BaseTensorType, Op, Type
from pyopt.ir.interfaces.symbols import symbol_name


class _Result(NamedTuple):
    value: Any
    type: Type
    # The position of the argument that it is, if it is one.
    argument: int | None


class _Run:
    def __init__(self, subject: Subject, first: Subject, unknowns: Unknowns, approach: Approach) -> None:
        function, types = subject.function, subject.signature.inputs
        if subject.is_kernel:
            raise NoEncoding("it is a GPU kernel, whose threads have no encoding")
        if subject.is_lowered:
            own, results = function.function_type, subject.signature.results
            if len(types) != len(own.inputs) or any(isinstance(each, BaseMemRefType) for each in (*types, *results)):
                raise NoEncoding("it passes buffers as pointers, which have no encoding")
            _require_alike([*types, *results], [*own.inputs, *own.results])
        self.function, self.machine = function, SymbolicMachine(approach, unknowns.value)
        self.arguments = unknowns.arguments(types)
        self.buffers = {at: each for at, each in enumerate(self.arguments) if isinstance(each, View)}
        for at, buffer in self.buffers.items():
            was_tensor = isinstance(first.signature.inputs[at], BaseTensorType)
            buffer.regions[0].memory.is_constant = (
                was_tensor and first.function.arg_attr(at, "bufferization.writable") is FALSE
            )
        returned = self.machine.call(function, self.arguments)
        self.results = [
            _Result(self.machine.read(value) if isinstance(value, View) else value, type, self._position(value))
            for value, type in zip(returned, subject.signature.results, strict=True)
        ]
        given_away = [region for value in returned if isinstance(value, View) for region in value.regions]
        heap = [each for each in self.machine.allocations if each.kind == "heap"]
        are_kept = [
            each.is_freed | some(region.when for region in given_away if region.memory is each) for each in heap
        ]
        self.leaks = sum(
            integers.choose(each.exists & negated(kept), 1, 0) for each, kept in zip(heap, are_kept, strict=True)
        )
        self.has_freed = some(
            each.is_freed for each in (*heap, *(view.regions[0].memory for view in self.buffers.values()))
        )

    def _position(self, value: Any) -> int | None:
        return next((at for at, each in self.buffers.items() if each.is_same(value)), None)

    def global_named(self, name: str) -> View | None:
        definition = self.machine.symbols.lookup(self.function, name)
        rule = encode_global.get(type(definition)) if definition else None
        return rule(definition, self.machine) if rule else None

    @property
    def written(self) -> list[int]:
        return [at for at, each in self.buffers.items() if each.regions[0].memory.is_written]


def _are_equal(old: Any, new: Any) -> Bool:
    if isinstance(old, tuple):
        return every(map(_are_equal, old, new))
    return floats.compared("same", old, new) if isinstance(old, Float) else old == new


def _require_alike(old: Sequence[Type], new: Sequence[Type]) -> None:
    for before, after in zip(old, new, strict=False):
        if not holds_the_same(after, before):
            raise NoEncoding(f"a value of the type '{before}' has become one of '{after}'")


class Refinement:
    """Both programs are run when it is made."""

    def __init__(self, trial: Trial, pairs: Sequence[Pair], approach: Approach) -> None:
        self.unknowns = Unknowns(trial.old.signature.inputs, trial.new.signature.inputs, pairs)
        self._old, self._new = old, new = [
            _Run(each, trial.old, self.unknowns, approach) for each in (trial.old, trial.new)
        ]
        first, second = old.machine, new.machine
        changes = [*self._in_results(), *self._in_memory(), second.piled_up > first.piled_up]
        if trial.counts_leaks:
            changes.append((new.leaks > old.leaks) & ((old.leaks == 0) | old.has_freed))
        aborts = (first.has_aborted & negated(second.has_aborted)) | (second.has_aborted & negated(first.has_aborted))
        races = second.has_race & negated(first.has_race)
        events = some(self._in_events())
        # Last, since looking at an element may add to these.
        faults = some(each for each in second.faults if each not in first.faults)
        self.written = [*old.written, *new.written]
        self.is_defined = self.unknowns.assumed(self.written) & negated(some(first.faults))
        self.is_cut = first.is_cut | second.is_cut
        self.differs = faults | aborts | events | races | (negated(first.has_aborted) & some(changes))
        self.cut_at: Op | None = first.cut_at or second.cut_at
        self.has_summaries = bool(first.summaries or second.summaries)
        self.calls: list[Event] = [each for each in first.events if each.callee]
        self.globals = first.foreign_globals | second.foreign_globals

    def _differs(self, old: Any, new: Any) -> Bool:
        """Where the old value is poison, anything will do."""
        if isinstance(old, Scalar) and isinstance(new, Scalar):
            if old.is_poison is True:
                return False
            is_new_poison = False if new.is_poison is old.is_poison else new.is_poison
            return negated(old.is_poison) & (is_new_poison | negated(_are_equal(old.number, new.number)))
        if not isinstance(old, Tensor) or not isinstance(new, Tensor):
            raise NoEncoding("a scalar has become an array, or the reverse")
        if (has_same_shape := same_sizes(old.shape, new.shape)) is False:
            return True
        # Elements that were written one by one are best compared so, since their formulas then often coincide.
        few = max(FEW, *(each.machine.single_writes for each in (self._old, self._new)))
        if are_known(old.shape) and old.count <= few:
            points = product(*map(range, old.shape))
            return negated(has_same_shape) | some(self._differs(old[point], new[point]) for point in points)
        point = self._old.machine.any_point(old.shape)
        return negated(has_same_shape) | (inside(point, old.shape) & self._differs(old[point], new[point]))

    def _in_results(self) -> Iterator[Bool]:
        for _, (old, new) in paired_results(self._old.results, self._new.results):
            _require_alike([old.type], [new.type])
            yield self._differs(old.value, new.value)

    def _in_buffer(self, old: View, new: View) -> Bool:
        _require_alike([old.element], [new.element])
        (before,), (after,) = old.regions, new.regions
        if not before.memory.is_written and not after.memory.is_written and before.memory.kind == "argument":
            return False
        if before.memory.is_reinterpreted or after.memory.is_reinterpreted:
            # It may have been written between its elements.
            old, new = (View(each.regions, Layout.dense([each.regions[0].length])) for each in (old, new))
        is_changed = after.memory.is_freed | self._differs(old.read(), new.read())
        return negated(before.memory.is_freed) & is_changed

    def _in_memory(self) -> Iterator[Bool]:
        runs = self._old, self._new
        for at in self._old.buffers.keys() & self._new.buffers.keys():
            yield self._in_buffer(self._old.buffers[at], self._new.buffers[at])
        names = [
            symbol_name(op) or ""
            for run in runs
            for op, view in run.machine.globals.items()
            if not view.regions[0].memory.is_constant
        ]
        for name in dict.fromkeys(names):
            old, new = (run.global_named(name) for run in runs)
            if old and not new:
                raise NoEncoding(f"the global @{name} was removed")
            if old and new:
                yield self._in_buffer(old, new)

    def _in_events(self) -> Iterator[Bool]:
        first, second = self._old.machine, self._new.machine
        yield first.event_count != second.event_count
        # Events whose numbers are known meet only their like.
        numbered: dict[int, list[Event]] = {}
        floating = [each for each in second.events if not isinstance(each.serial, int)]
        for each in second.events:
            if isinstance(each.serial, int):
                numbered.setdefault(each.serial, []).append(each)
        pairs = (
            (old, new)
            for old in first.events
            for new in ([*numbered.get(old.serial, ()), *floating] if isinstance(old.serial, int) else second.events)
        )
        for old, new in pairs:
            session().check_time()
            if (coincide := old.serial == new.serial) is not False and (both := old.when & new.when) is not False:
                is_other = old.name != new.name or len(old.arguments) != len(new.arguments)
                _require_alike(() if is_other else old.types, new.types)
                yield coincide & both & (is_other or some(map(self._differs, old.arguments, new.arguments)))
