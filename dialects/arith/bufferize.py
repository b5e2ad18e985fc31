"""Constants become globals, a choice of tensors a choice of buffers, and arithmetic a loop nest."""

from __future__ import annotations

from pyopt.dialects import arith, memref
from pyopt.dialects.bufferization.buffers import BufferRewriter, BufferTypes, plain_type
from pyopt.dialects.bufferization.interface import Bufferizable, Contents, Use, bufferizable, is_tensor
from pyopt.dialects.linalg.bufferize import PerElement
from pyopt.ir import Attribute, BaseMemRefType, MemRefType, Op, SymbolTable, TensorType, Value


@bufferizable(arith.Constant)
class Constant(Bufferizable[arith.Constant]):
    def contents(self, value: Value) -> Contents:
        return "read-only"

    def rewrite(self, rewriter: BufferRewriter) -> None:
        type = rewriter.types.of(self.op.result).expect(MemRefType)
        name = self._global(type).sym_name
        rewriter.replace_with_buffers(self.op, [rewriter(memref.GetGlobal(symbol=name, result=type))])

    def _global(self, type: MemRefType) -> memref.Global:
        """A constant global with the value: one that is there, else a new one."""
        op, context, alignment = self.op, self.context, self.context.options.alignment or None
        table = op.enclosing(SymbolTable)
        assert table is not None
        block = table.regions[0].block
        if table not in context.globals:
            constants = [each for each in block.ops if isinstance(each, memref.Global) and each.constant]
            context.globals[table] = {(each.initial_value, each.type, each.alignment): each for each in constants}
        known, value = context.globals[table], _without_encoding(op.value)
        if (value, type, alignment) not in known:
            name = f"__constant_{'x'.join(map(str, type.shape))}x{type.element}"
            new = memref.Global(sym_name=name, type=type, initial_value=value, alignment=alignment, loc=op.loc)
            new.sym_visibility, new.constant = "private", True
            known[value, type, alignment] = context.symbols.insert(table, new, block.first)
        found = known[value, type, alignment]
        assert isinstance(found, memref.Global)
        return found


def _without_encoding(value: Attribute) -> Attribute:
    fields = dict(zip(value.field_names, value.params, strict=True))
    return type(value)(**{**fields, "type": fields["type"].expect(TensorType).replace(encoding=None)})


@bufferizable(arith.Select)
class Select(PerElement[arith.Select]):
    def use(self, at: int) -> Use:
        return Use() if is_tensor(self.op.condition) else Use(reads=False, aliases=self.op.results)

    def rewrite(self, rewriter: BufferRewriter) -> None:
        if is_tensor(self.op.condition):
            super().rewrite(rewriter)
        else:
            rewriter.pass_buffers(self.op, 1, [self.op.result] * 2)
            rewriter.retype(self.op.results)


@bufferizable(arith.IndexCast)
class IndexCast(PerElement[Op]):
    """Where linalg is filtered out, the op casts the buffer itself, as upstream's does; no lowering exists for that."""

    @property
    def casts_buffer(self) -> bool:
        return not self.context.options.allows("linalg")

    def use(self, at: int) -> Use:
        return Use(aliases=self.op.results, whole=False) if self.casts_buffer else Use()

    def contents(self, value: Value) -> Contents:
        return "shared" if self.casts_buffer else "writable"

    def buffer_type(self, value: Value, types: BufferTypes) -> BaseMemRefType:
        source = types.of(self.op.operands[0])
        return (
            source.with_scalar(value.type.scalar) if self.casts_buffer else plain_type(value.type, source.memory_space)
        )

    def rewrite(self, rewriter: BufferRewriter) -> None:
        if self.casts_buffer:
            rewriter.use_buffers(self.op)
            rewriter.retype(self.op.results)
        else:
            super().rewrite(rewriter)


bufferizable.add(arith.ArithOp, PerElement)
