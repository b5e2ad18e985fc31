"""Runs one op for all the threads that reach it, in the quickest way that its rule allows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour
from pyopt.execute.elementwise import Kernel, kernel_of
from pyopt.execute.grid.threads import PerThread, ThreadMachine, of_some
from pyopt.execute.moving import Moves
from pyopt.execute.rules import evaluate, lane_rules, moving_rules
from pyopt.execute.translator import Translator
from pyopt.execute.values import Array
from pyopt.ir import ComplexType, MemRefType, NumberType, Op, Type, Value, VectorType, ViewLike, is_effect_free
from pyopt.ir.blocks import inputs_of
from pyopt.ir.registry import OpTable

simulate: OpTable[Callable[..., Any]] = OpTable("simulate")
# For an op of which only some kinds need such a rule: a function from the op to its rule, or to None.
simulate_some: OpTable[Callable[[Any], Callable[..., Any] | None]] = OpTable("simulate")

# About how long an op takes, in trips of a scalar loop.
_STEPS_PER_OP, _THREADS_PER_STEP = 40, 16

Values = dict[Value, Any]


def _has_lanes(type: Type) -> bool:
    return isinstance(type, NumberType | ComplexType | VectorType)


def _comparable(data: Data) -> Data:
    """Numbers by their bits, which tells the zeros apart, and anything else by what it is."""
    return np.array([*map(id, data)]) if data.dtype == object else np.ascontiguousarray(data).view(f"V{data.itemsize}")


class Step:
    """A function from an op's `inputs_of` to its results."""

    def __init__(self, machine: ThreadMachine, op: Op) -> None:
        self._machine, self._op, self._inputs = machine, op, inputs_of(op)
        choose = simulate_some.get(type(op))
        self._own_rule = choose(op) if choose else simulate.get(type(op))
        self._is_collective = self._own_rule is not None
        # An allocation is made for all the threads at once.
        effects = op.effects()
        self._runs_once = effects is not None and all(effect.kind == "allocate" for effect in effects)
        is_on_scalars = not any(isinstance(type, VectorType) for type in op.operand_types)
        self._makes_view = isinstance(op, ViewLike) and is_effect_free(op) and is_on_scalars
        self._in_lanes = self._way_in_lanes()

    def __call__(self, *given: Any) -> Sequence[Any]:
        machine, op = self._machine, self._op
        machine.op = op
        machine.spend(_STEPS_PER_OP + machine.threads.count // _THREADS_PER_STEP)
        varying = [value.type for value in given if isinstance(value, PerThread)]
        if self._is_collective and not self._in_lanes:
            return self._for_all(*given)  # type: ignore[no-any-return]
        if not varying and self._runs_once and not self._is_collective and not op.regions:
            with suppress(UndefinedBehaviour):
                return self._for_one(*given)  # type: ignore[no-any-return]
        elif self._in_lanes and (machine.threads.count > 1 or self._is_collective) and all(map(_has_lanes, varying)):
            try:
                with machine.running(machine.threads, (machine.threads.count,)):
                    arrays = self._in_lanes(dict(zip(self._inputs, given, strict=True)))
                if arrays is not None:
                    return self._results([*map(PerThread, arrays, op.result_types)])
            except UndefinedBehaviour as error:
                # Otherwise, going one by one finds the thread.
                if error.names_thread or self._is_collective:
                    raise
        elif varying and self._makes_view:
            return self._by_stretches(given)
        if self._is_collective:
            raise CannotRun("cannot be run on a buffer that differs among the threads")
        rows = machine.one_by_one(self._for_one, given)
        return self._results([*map(PerThread.of, zip(*rows, strict=True), op.result_types)])

    def _by_stretches(self, given: Sequence[Any]) -> list[Any]:
        """Once for each stretch of threads that agree, as those of a workgroup do on the view of its tile."""
        threads, arrays = self._machine.threads, [each.array for each in given if isinstance(each, PerThread)]
        columns = [_comparable(data) for each in arrays for data in (each.data, each.all_marks)]
        is_first = np.append(True, np.any([data[1:] != data[:-1] for data in columns], axis=0))
        firsts, stretch = np.flatnonzero(is_first), np.cumsum(is_first) - 1
        with self._machine.running(threads.subset(firsts)):
            rows = self._machine.one_by_one(self._for_one, [of_some(each, firsts) for each in given])
        if len(rows) == 1:
            return [*rows[0]]
        return [of_some(each, stretch) for each in map(PerThread.of, zip(*rows, strict=True), self._op.result_types)]

    def _results(self, values: list[PerThread]) -> list[Any]:
        return [value.of_thread(0) for value in values] if self._machine.threads.count == 1 else values

    @cached_property
    def _for_one(self) -> Callable[..., Any]:
        return Translator.function_of(self._machine, self._op)

    @cached_property
    def _for_all(self) -> Callable[..., Any]:
        """A rule that makes a buffer takes and gives values as they are, which may be `PerThread`."""
        return Translator.function_of(self._machine, self._op, self._own_rule)

    def _way_in_lanes(self) -> Callable[[Values], Sequence[Array] | None] | None:
        op, machine = self._op, self._machine
        rule = self._own_rule or evaluate.get(type(op))
        buffers = [type for type in op.operand_types if not _has_lanes(type)]
        is_plain = all(isinstance(type, MemRefType) and isinstance(type.element, NumberType) for type in buffers)
        if not is_plain or not all(map(_has_lanes, op.result_types)):
            return None
        if self._is_collective or rule in lane_rules:
            function = Translator.function_of(machine, op, rule)
            return lambda values: function(*[self._spread(values, each) for each in self._inputs])
        if rule in moving_rules:
            return _Rearrangement(machine, op)
        kernel = None if rule or buffers or op.regions else kernel_of(op, machine)
        return (lambda values: self._elementwise(kernel, values)) if kernel else None

    def _spread(self, values: Values, of: Value) -> Any:
        return self._machine.spread(values[of], of.type) if _has_lanes(of.type) else values[of]

    def _elementwise(self, kernel: Kernel, values: Values) -> Sequence[Array]:
        arrays = [self._spread(values, each) for each in self._op.operands]
        rank = max(len(array.shape) for array in arrays)
        # A scalar beside vectors is the same for all of a thread's elements.
        return kernel(*[each.map(lambda data: data.reshape(data.shape + (1,) * (rank - data.ndim))) for each in arrays])


class _Rearrangement:
    """An op that only moves elements. Its own rule, run on their numbers, says which goes where."""

    def __init__(self, machine: ThreadMachine, op: Op) -> None:
        self._machine, self._op = machine, op
        self._moves = Moves(machine, op)

    def __call__(self, values: Values) -> list[Array] | None:
        """None if the threads have indices of their own."""
        operands, count = self._op.operands, self._machine.threads.count
        indices = tuple([values[operands[at]] for at in self._moves.indices])
        if not all(isinstance(index, int) for index in indices):
            return None
        sources = [self._machine.spread(values[operands[at]], operands[at].type) for at in self._moves.sources]
        rows = [source.map(lambda data: data.reshape(count, -1)) for source in sources]
        elements = rows[0] if len(rows) == 1 else Array.combine(lambda *data: np.hstack(data), *rows)
        return [_picked(elements, picks) for picks in self._moves.picks(indices)]


def _picked(elements: Array, picks: Array) -> Array:
    """A pick that is poison gives poison."""
    picked = elements.map(lambda data: data.take(picks.data, axis=1))
    return picked if picks.marks is None else Array(picked.data, np.maximum(picked.all_marks, picks.marks))
