"""How the dialect's own ops on tensors become ops on buffers."""

from __future__ import annotations

from pyopt.dialects import memref
from pyopt.dialects.bufferization import ops
from pyopt.dialects.bufferization.buffers import BufferRewriter, BufferTypes, plain_type
from pyopt.dialects.bufferization.interface import Bufferizable, Contents, Use, bufferizable
from pyopt.ir import BaseMemRefType, Value


@bufferizable(ops.AllocTensor)
class AllocTensor(Bufferizable[ops.AllocTensor]):
    def contents(self, value: Value) -> Contents:
        return "undefined" if self.op.copy is None else "writable"

    def buffer_type(self, value: Value, types: BufferTypes) -> BaseMemRefType:
        if self.op.memory_space is not None:
            return plain_type(value.type, self.op.memory_space)
        source = self.op.copy or types.stands_for.get(value)
        return types.new(value.type) if source is None else types.new_like(value, source)

    def rewrite(self, rewriter: BufferRewriter) -> None:
        op, type = self.op, rewriter.types.of(self.op.result)
        if not op.is_used:
            rewriter.erase(op)
        elif op.copy is None:
            rewriter.replace_with_buffers(op, [rewriter.allocate(type, op.dynamic_sizes)])
        else:
            rewriter.replace_with_buffers(op, [rewriter.duplicate(rewriter.buffer(op.copy), type)])


@bufferizable(ops.DeallocTensor)
class DeallocTensor(Bufferizable[ops.DeallocTensor]):
    def use(self, at: int) -> Use:
        return Use(reads=False)

    def rewrite(self, rewriter: BufferRewriter) -> None:
        rewriter.replace(self.op, memref.Dealloc(rewriter.buffer(self.op.tensor)))


@bufferizable(ops.MaterializeInDestination)
class MaterializeInDestination(Bufferizable[ops.MaterializeInDestination]):
    def use(self, at: int) -> Use:
        return Use(reads=False, writes=True, aliases=self.op.results, pinned=True) if at else Use()

    def is_elementwise(self, read: int, written: int) -> bool:
        return True

    def rewrite(self, rewriter: BufferRewriter) -> None:
        source, dest = map(rewriter.buffer, self.op.operands)
        rewriter.copy(source, dest)
        tensors = [rewriter.tensor(dest, result.type) for result in self.op.results]
        rewriter.replace(self.op, tensors)


@bufferizable(ops.ToTensor)
class ToTensor(Bufferizable[ops.ToTensor]):
    def contents(self, value: Value) -> Contents:
        is_lent = self.op.restrict and self.op.writable and self.context.options.allows(self.op.dialect)
        return "borrowed" if is_lent else "volatile"

    def buffer_type(self, value: Value, types: BufferTypes) -> BaseMemRefType:
        return self.op.buffer.type

    def rewrite(self, rewriter: BufferRewriter) -> None:
        rewriter.seams.append(self.op)


@bufferizable(ops.ToBuffer)
class ToBuffer(Bufferizable[ops.ToBuffer]):
    def use(self, at: int) -> Use:
        return Use(writes=not self.op.read_only, escapes=True)

    def rewrite(self, rewriter: BufferRewriter) -> None:
        if isinstance(self.op.tensor.op, ops.ToTensor):
            rewriter.replace(self.op, rewriter.convert(rewriter.buffer(self.op.tensor), self.op.buffer.type))
