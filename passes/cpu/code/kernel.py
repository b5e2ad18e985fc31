"""A function that is being built for one job. What it uses from outside becomes an argument."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from pyopt.dialects import arith, func
from pyopt.integers import ceil_div
from pyopt.ir import (
    UNIT,
    ArrayAttr,
    Builder,
    DictAttr,
    FunctionType,
    Location,
    MemRefType,
    Type,
    TypedAttribute,
    Value,
    index,
)
from pyopt.ir.builtin.elements import storage_size
from pyopt.passes.cpu.code.loops import Loops, Span
from pyopt.passes.cpu.graph.expressions import Buffer, Load, load
from pyopt.passes.cpu.graph.numbers import Number
from pyopt.passes.processors import CACHE_LINE, Processor


def flat_type(buffer: Buffer) -> MemRefType:
    return MemRefType((buffer.size if isinstance(buffer.size, int) else None,), buffer.element)


class Kernel(Loops):
    """With several `parts` it is called once for each, and its first argument says which."""

    def __init__(self, processor: Processor, parts: int, loc: Location) -> None:
        self.function = func.Func.define("", [], [], sym_visibility="private", loc=loc)
        self._entry = self.function.body.block
        super().__init__(Builder(loc).at_end(self._entry))
        self.processor, self._threads = processor, parts
        self._thread: Number = self.named(self._entry.add_arg(index, loc)) if parts > 1 else 0
        # Among how many the loops that are built now are shared.
        self.parts = parts
        self.arguments: dict[Buffer | Value, Value] = {}
        self._constants: dict[TypedAttribute, Value] = {}

    def visible(self, value: Value) -> Value:
        return self._argument(value, value.type)

    def memory(self, buffer: Buffer) -> Value:
        return self._argument(buffer, flat_type(buffer))

    def _argument(self, source: Buffer | Value, type: Type) -> Value:
        if source not in self.arguments:
            self.arguments[source] = self._entry.add_arg(type, self.b.loc)
        return self.arguments[source]

    def constant(self, value: TypedAttribute) -> Value:
        if value not in self._constants:
            with self.b.excursion():
                self._constants[value] = self.b.at_start(self._entry)(arith.Constant(value=value))
        return self._constants[value]

    def scratch(self, element: Type, size: Number) -> Load:
        """The start of memory that this part has to itself. A dynamic size must be in the program's own values."""
        line = CACHE_LINE // storage_size(element)
        size = ceil_div(size, line) * line if isinstance(size, int) else size
        return load(Buffer(element, size * self._threads), self._thread * size)

    def own(self, count: Number) -> Span:
        """Those of `count` things that this part does."""
        return self.share(count, self._thread, self.parts) if self.parts > 1 else Span(0, count)

    @contextmanager
    def unshared(self) -> Iterator[None]:
        """For the code inside a loop that is shared already."""
        outer, self.parts = self.parts, 1
        yield
        self.parts = outer

    def finish(self) -> func.Func:
        self.b.insert(func.Return([]))
        self.function.function_type = FunctionType(tuple(self._entry.arg_types), ())
        # Memory that a kernel writes, it knows by one name.
        marks = [{"llvm.noalias": UNIT} if isinstance(each, MemRefType) else {} for each in self._entry.arg_types]
        self.function.attrs["arg_attrs"] = ArrayAttr(tuple(map(DictAttr.of, marks)))
        return self.function
