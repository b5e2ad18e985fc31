"""Functions and calls on buffers, for `bufferize-function-boundaries`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from pyopt.dialects import func, memref
from pyopt.dialects.bufferization import ACCESS, BUFFER_LAYOUT, WRITABLE
from pyopt.dialects.bufferization.buffers import BufferRewriter, BufferTypes, reshaped_type
from pyopt.dialects.bufferization.interface import Bufferizable, Contents, Summary, Use, bufferizable, is_tensor
from pyopt.dialects.bufferization.models import Reader
from pyopt.ir import (
    FALSE,
    BaseMemRefType,
    BaseTensorType,
    DictAttr,
    FunctionLike,
    FunctionType,
    MemRefType,
    StringAttr,
    Type,
    Value,
)
from pyopt.ir.interfaces.functions import dictionaries_or_none

bufferizable.add(func.Return, Reader)


def _declared_signature(function: FunctionLike, types: BufferTypes) -> FunctionType:
    """The signature on buffers that follows from the options and the attributes, whatever the body does."""

    def converted(type: Type) -> Type:
        return types.laid_out(type, types.context.options.boundary_layout) if isinstance(type, BaseTensorType) else type

    inputs = [*map(converted, function.function_type.inputs)]
    for at, type in enumerate(function.function_type.inputs):
        layout = function.arg_attr(at, BUFFER_LAYOUT)
        if layout is not None and isinstance(type, BaseTensorType):
            function.check(isinstance(inputs[at], MemRefType), f"cannot give an unranked tensor a '{BUFFER_LAYOUT}'")
            inputs[at] = inputs[at].expect(MemRefType).replace(layout=layout)
    return FunctionType(tuple(inputs), tuple(map(converted, function.function_type.results)))


def _assumed_summary(function: FunctionLike) -> Summary:
    """The worst that a function could do, for a declaration or one that is being called recursively."""
    signature = function.function_type
    arguments = range(len(signature.inputs))
    results = [at for at, type in enumerate(signature.results) if isinstance(type, BaseTensorType)]

    def having(access: str) -> frozenset[int]:
        given = {at: function.arg_attr(at, ACCESS) if function.is_declaration else None for at in arguments}
        return frozenset(at for at, attr in given.items() if not isinstance(attr, StringAttr) or access in attr.value)

    twins = [(result, results[0]) for result in results[1:]]
    returned = dict.fromkeys(arguments, results)
    return Summary(having("read"), having("write"), returned, frozenset(), frozenset(results), twins)


@bufferizable(func.Func)
class Func(Bufferizable[func.Func]):
    _declared: FunctionType | None = None

    def declared(self, types: BufferTypes) -> FunctionType:
        self._declared = self._declared or _declared_signature(self.op, types)
        return self._declared

    def contents(self, value: Value) -> Contents:
        return "read-only" if self.op.arg_attr(value.index, WRITABLE) is FALSE else "writable"

    def buffer_type(self, value: Value, types: BufferTypes) -> BaseMemRefType:
        return self.declared(types).inputs[value.index].expect(BaseMemRefType)

    def rewrite(self, rewriter: BufferRewriter) -> None:
        if not self.op.is_declaration:
            rewriter.retype(self.op.body.args)

    def finish(self, rewriter: BufferRewriter) -> None:
        op, declared = self.op, self.declared(rewriter.types)
        # A call that was rewritten first has settled the signature.
        infers = self.context.options.boundary_layout == "infer-layout-map" and op not in self.context.signatures
        results, returns = [*declared.results], op.returns
        for at, old in enumerate(op.function_type.results):
            if not isinstance(old, BaseTensorType):
                continue
            returned = [_uncast(each.operands[at], results[at]) for each in returns]
            if infers and len({each.type for each in returned}) == 1:
                results[at] = returned[0].type
            for each, source in zip(returns, returned, strict=True):
                buffer = source if source.type is results[at] else each.operands[at]
                rewriter.at(each)
                each.set_operand(at, rewriter.convert(buffer, results[at].expect(BaseMemRefType)))
        op.function_type = self.context.signatures[op] = FunctionType(declared.inputs, tuple(results))
        if op.arg_attrs:
            op.arg_attrs = dictionaries_or_none(
                DictAttr(tuple(entry for entry in each.entries if entry[0] not in (WRITABLE, BUFFER_LAYOUT)))
                for each in op.arg_attrs
            )


def _uncast(buffer: Value, declared: Type) -> Value:
    """What was cast only in order to have the declared type."""
    return buffer.op.source if isinstance(buffer.op, memref.Cast) and buffer.type is declared else buffer


@bufferizable(func.Call)
class Call(Bufferizable[func.Call]):
    @cached_property
    def callee(self) -> FunctionLike:
        callee = self.context.symbols.lookup(self.op, self.op.callee)
        assert isinstance(callee, FunctionLike)
        return callee

    @cached_property
    def summary(self) -> Summary:
        return self.context.summaries.get(self.callee) or _assumed_summary(self.callee)

    def signature(self, types: BufferTypes) -> FunctionType:
        if self.callee not in self.context.signatures:
            self.context.signatures[self.callee] = _declared_signature(self.callee, types)
        return self.context.signatures[self.callee]

    def use(self, at: int) -> Use:
        summary = self.summary
        aliases = [self.op.results[result] for result in summary.returned.get(at, ())]
        return Use(at in summary.reads, at in summary.writes, aliases, at in summary.whole)

    def contents(self, value: Value) -> Contents:
        return "shared" if value.index in self.summary.shared else "writable"

    def twins(self) -> Iterable[tuple[Value, Value]]:
        return [(self.op.results[left], self.op.results[right]) for left, right in self.summary.twins]

    def buffer_type(self, value: Value, types: BufferTypes) -> BaseMemRefType:
        return reshaped_type(self.signature(types).results[value.index].expect(BaseMemRefType), value.type)

    def rewrite(self, rewriter: BufferRewriter) -> None:
        op, signature = self.op, self.signature(rewriter.types)
        arguments = [
            rewriter.convert(rewriter.buffer(operand), type.expect(BaseMemRefType)) if is_tensor(operand) else operand
            for operand, type in zip(op.operands, signature.inputs, strict=True)
        ]
        call = rewriter.insert(op.remade(arguments, signature.results))
        pairs = zip(op.results, call.results, strict=True)
        rewriter.replace_with_buffers(
            op, [rewriter.convert(new, rewriter.types.of(old)) if is_tensor(old) else new for old, new in pairs]
        )
