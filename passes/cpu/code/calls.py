"""Calls the kernel of each job. Equal kernels are one function, and equal weights one global."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from pyopt.dialects import bufferization, func, memref
from pyopt.ir import Builder, DenseAttr, MemRefType, Op, RankedType, SymbolTables, Value
from pyopt.ir.equivalence import equivalence_key
from pyopt.passes.cpu.code.kernel import Kernel, flat_type
from pyopt.passes.cpu.code.loops import Loops
from pyopt.passes.cpu.code.steps import emit_chain, emit_job
from pyopt.passes.cpu.graph.chains import Chain
from pyopt.passes.cpu.graph.constants import attribute_of
from pyopt.passes.cpu.graph.expressions import Buffer
from pyopt.passes.cpu.graph.jobs import Job
from pyopt.passes.cpu.graph.numbers import Number
from pyopt.passes.processors import CACHE_LINE, Processor

# Less work than this is done before another thread would have started on it.
_WORTH_SHARING = 50_000


class Library:
    """The kernels and weights of a module."""

    def __init__(self, module: Op, processor: Processor, threads: int, winograd: bool) -> None:
        self._module, self.processor, self.threads, self.winograd = module, processor, threads, winograd
        self._symbols = SymbolTables()
        self._kernels: dict[Hashable, func.Func] = {}
        self._globals: dict[DenseAttr, memref.Global] = {}

    def function(self, kernel: Kernel, name: str) -> func.Func:
        function = kernel.finish()
        if (key := equivalence_key(function)) not in self._kernels:
            function.sym_name = name
            self._kernels[key] = self._symbols.insert(self._module, function)
        return self._kernels[key]

    def weights(self, buffer: Buffer, b: Builder) -> Value:
        assert buffer.data is not None
        value = attribute_of(buffer.data, buffer.element)
        if value not in self._globals:
            new = memref.Global(
                sym_name=f"weights_{len(self._globals)}",
                sym_visibility="private",
                type=flat_type(buffer),
                initial_value=value,
                constant=True,
                alignment=CACHE_LINE,
                loc=b.loc,
            )
            self._globals[value] = self._symbols.insert(self._module, new)
        return b(memref.GetGlobal(symbol=self._globals[value].sym_name, result=self._globals[value].type))


class Caller(Loops):
    """Builds in one block of the program."""

    def __init__(self, b: Builder, library: Library) -> None:
        super().__init__(b)
        self._library = library
        self._memory: dict[Buffer, Value] = {}
        # For each allocation that is not a result, the op after which it is no longer needed.
        self._last_users: dict[Buffer, Op] = {}

    def allocate_result(self, buffer: Buffer, type: RankedType, sizes: Sequence[Number]) -> Value:
        """With its shape, since it will become a tensor."""
        dynamic = [self.index(sizes[dim]) for dim in type.dynamic_dims]
        shaped = self.b(memref.Alloc(dynamic, alignment=CACHE_LINE, result=MemRefType(type.shape, type.element)))
        self._memory[buffer] = self._flattened(shaped, buffer)
        return shaped

    def call(self, step: Job | Chain) -> None:
        library, self.b.loc = self._library, step.loc
        parts = library.threads if step.work >= _WORTH_SHARING and step.axes else 1
        kernel = Kernel(library.processor, parts, step.loc)
        name = emit_chain(kernel, step) if isinstance(step, Chain) else emit_job(kernel, step)
        function = library.function(kernel, name)
        operands = [self._operand(each) if isinstance(each, Buffer) else each for each in kernel.arguments]
        for part in self.each_in_parallel(parts):
            call = self.b.insert(func.Call.to(function, [self.index(part), *operands] if parts > 1 else operands))
            call.no_inline = True
        assert self.b.anchor is not None and self.b.anchor.prev is not None
        for each in kernel.arguments:
            if isinstance(each, Buffer) and each in self._last_users:
                self._last_users[each] = self.b.anchor.prev

    def _operand(self, buffer: Buffer) -> Value:
        b = self.b
        if buffer.tensor is not None:
            # Anew for each call, so that bufferization sees when the tensor is read.
            type = MemRefType(buffer.tensor.type.expect(RankedType).shape, buffer.element)
            return self._flattened(b(bufferization.ToBuffer(buffer.tensor, read_only=True, buffer=type)), buffer)
        if buffer.data is not None:
            return self._library.weights(buffer, b)
        if buffer not in self._memory:
            new = memref.Alloc(self._dynamic_sizes(buffer), alignment=CACHE_LINE, result=flat_type(buffer))
            self._memory[buffer] = b(new)
            self._last_users[buffer] = new
        return self._memory[buffer]

    def _flattened(self, shaped: Value, buffer: Buffer) -> Value:
        return self.b(memref.ReinterpretCast.to(shaped, flat_type(buffer), self._dynamic_sizes(buffer)))

    def _dynamic_sizes(self, buffer: Buffer) -> list[Value]:
        return [] if isinstance(buffer.size, int) else [self.index(buffer.size)]

    def free(self) -> None:
        for buffer, user in self._last_users.items():
            Builder(user.loc).after(user).insert(memref.Dealloc(self._memory[buffer]))
