"""Builds the one function that all the steps of a kind call.

What is the same for all of them becomes a constant, and the rest is looked up in a table by the step's number. So code
is as quick as if it were written for its ring where there is one limb, and no longer where there are many.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from pyopt.dialects import arith, build, func, memref, vector
from pyopt.ir import (
    Attribute,
    Builder,
    FloatType,
    FunctionType,
    IntegerType,
    Location,
    MemRefType,
    Op,
    Type,
    Value,
    VectorType,
    index,
)
from pyopt.ir.interfaces.slices import Slice
from pyopt.passes.polynomial.graph.steps import Buffer, Row, Step
from pyopt.passes.polynomial.terms import Term

# Adds a constant buffer to the module, given a name for it, the width of its numbers, and those.
AddTable = Callable[[str, int, Sequence[int]], memref.Global]


def flat_type(width: int, size: int | None = None) -> MemRefType:
    return MemRefType((size,), IntegerType(width))


class Memory(NamedTuple):
    """A buffer of one dimension, read and written by the vector or, with no lanes, by the number."""

    builder: Builder
    buffer: Value

    def load(self, at: Term, lanes: int = 0) -> Term:
        b, type = self.builder, self.buffer.type.scalar
        if not lanes:
            return Term(b, build.load(b, self.buffer, [at.value]))
        return Term(b, b(vector.Load(self.buffer, [at.value], result=VectorType((lanes,), type))))

    def store(self, x: Term, at: Term) -> None:
        kind = vector.Store if isinstance(x.value.type, VectorType) else memref.Store
        self.builder.insert(kind(x.value, self.buffer, [at.value]))


def converted(x: Term, type: Type) -> Term:
    """The bits of an integer as an index, a float or another integer, and in each lane if the type has some."""
    b, value = x.builder, x.value
    if isinstance(type.scalar, FloatType):
        value = b(arith.Bitcast(value, result=type.scalar))
    value = build.convert(b, value, type.scalar, unsigned=True)
    return Term(b, b(vector.Broadcast(value, result=type)) if isinstance(type, VectorType) else value)


class Kernel(Builder):
    """A formula is a function of a step. Its value is made once, at the start of the function."""

    def __init__(self, steps: Sequence[Step], loc: Location) -> None:
        super().__init__(loc)
        self.steps, self.moduli = steps, tuple(dict.fromkeys(step.modulus for step in steps))
        self.function = func.Func.define(steps[0].kind.name, [], [], sym_visibility="private", loc=loc)
        self._entry = self.function.body.block
        self._start = self.at_end(self._entry).insert(arith.Constant.of(0, index))
        self._step = Term(self, self._entry.add_arg(index, loc))
        # For each argument after the first, the buffer that each step passes.
        self.arguments: dict[tuple[Buffer, ...], Value] = {}
        self._known: dict[Hashable, Term] = {}
        self._tables: dict[int, tuple[memref.GetGlobal, list[int]]] = {}

    @contextmanager
    def _at_start(self) -> Iterator[None]:
        with self.excursion():
            self.before(self._start)
            yield

    def _stored(self, numbers: Sequence[int], width: int) -> Callable[[Term], Term]:
        if width not in self._tables:
            with self._at_start():
                self._tables[width] = self.insert(memref.GetGlobal(symbol="", result=flat_type(width, 1))), []
        op, table = self._tables[width]
        start = len(table)
        table += numbers
        return lambda at: Memory(self, op.result).load(at + start)

    def number(self, formula: Callable[[Step], int], type: Type = index) -> Term:
        """For a float, the formula gives its bits."""
        numbers = tuple(map(formula, self.steps))
        if (numbers, type) not in self._known:
            stored = IntegerType(type.scalar.width if isinstance(type.scalar, IntegerType) else 64)
            with self._at_start():
                if len(set(numbers)) > 1:
                    term = converted(self._stored(numbers, stored.width)(self._step), type)
                else:
                    element = type.scalar
                    number = element.encoding.decode(numbers[0]) if isinstance(element, FloatType) else numbers[0]
                    term = Term(self, build.constant(self, number, type))
            self._known[numbers, type] = term
        return self._known[numbers, type]

    def of_modulus(self, formula: Callable[[int], int], type: Type) -> Term:
        numbers = {modulus: formula(modulus) for modulus in self.moduli}
        if (key := (type, *numbers.values())) not in self._known:
            self._known[key] = self.number(lambda step: numbers[step.modulus], type)
        return self._known[key]

    def indices(self, formula: Callable[[Step], Sequence[int]]) -> Callable[[Term], Term]:
        """Looks up a position in the step's list."""
        lists = {step: formula(step) for step in self.steps}
        if all(len(each) == 1 for each in lists.values()):
            return lambda at: self.number(lambda step: lists[step][0])
        starts, joined = dict[Step, int](), list[int]()
        for step, each in lists.items():
            starts[step] = len(joined)
            joined += each
        look_up, start = self._stored(joined, 64), self.number(starts.__getitem__)
        return lambda at: converted(look_up(start + at), index)

    def buffer(self, formula: Callable[[Step], Row]) -> Memory:
        """The whole buffer in which a row lies."""
        buffers = tuple([buffer for step in self.steps if (buffer := formula(step).buffer)])
        assert len(buffers) == len(self.steps)
        if buffers not in self.arguments:
            self.arguments[buffers] = self._entry.add_arg(flat_type(buffers[0].width), self.loc)
        return Memory(self, self.arguments[buffers])

    def row(self, formula: Callable[[Step], Row]) -> Memory:
        offset, size = self.number(lambda step: formula(step).offset), min(formula(step).size for step in self.steps)
        with self._at_start():
            return Memory(
                self, build.extract_slice(self, self.buffer(formula).buffer, Slice.of([size], [offset.value]))
            )

    def finish(self, add_table: AddTable) -> func.Func:
        self.insert(func.Return([]))
        self.function.function_type = FunctionType(tuple(self._entry.arg_types), ())
        for width, (op, numbers) in self._tables.items():
            table = add_table(f"{self.function.sym_name}_numbers", width, numbers)
            op.symbol, op.result.type = table.sym_name, table.type
        pool_constants(self.function)
        return self.function


def pool_constants(function: func.Func) -> None:
    """Keeps one op for each constant, at the start of the function."""
    entry, kept = function.body.block, dict[Attribute, Op]()
    for op in function.find(arith.Constant):
        if kept.setdefault(op.value, op) is not op:
            op.result.replace_uses(kept[op.value].result)
            op.erase()
    for each in reversed(kept.values()):
        each.detach()
        if each.is_used:
            entry.insert(each, entry.first)
