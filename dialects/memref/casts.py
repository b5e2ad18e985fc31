"""The same buffer under another type."""

from __future__ import annotations

from pyopt.dialects.memref.views import layout_numbers
from pyopt.ir import (
    AnyMemRef,
    BaseMemRefType,
    MemRefType,
    Operand,
    Pure,
    Result,
    StridedMemRef,
    Type,
    Value,
    ViewLike,
    compatible_shapes,
)


def are_cast_compatible(source: Type, result: Type) -> bool:
    """Whether `memref.cast` may turn one into the other: nothing that both state differs."""
    if not isinstance(source, BaseMemRefType) or not isinstance(result, BaseMemRefType):
        return False
    if source.element is not result.element or source.memory_space is not result.memory_space:
        return False
    if not isinstance(source, MemRefType) or not isinstance(result, MemRefType):
        return isinstance(source, MemRefType) or isinstance(result, MemRefType)
    if source.layout is result.layout:
        return compatible_shapes(source.shape, result.shape)
    strided = StridedMemRef.accepts(source) and StridedMemRef.accepts(result)
    return bool(strided) and compatible_shapes(layout_numbers(source), layout_numbers(result))


def only_forgets(source: Type, result: Type) -> bool:
    """Whether a cast between two strided types states nothing new, so that a user may take the source instead."""
    if not isinstance(source, MemRefType) or not isinstance(result, MemRefType):
        return False
    if not StridedMemRef.accepts(source) or not are_cast_compatible(source, result):
        return False
    pairs = zip(layout_numbers(source), layout_numbers(result), strict=True)
    return all(old is not None or new is None for old, new in pairs)


class CastOp(Pure, ViewLike):
    source = Operand(AnyMemRef)
    result = Result(AnyMemRef)
    syntax = "$source attr-dict `:` type($source) `to` type($result)"

    def verify_types(self) -> None:
        source, result = self.source.type, self.result.type
        if not self._allows(source, result):
            raise self.error(f"operand type '{source}' and result type '{result}' are cast incompatible")

    def _allows(self, source: BaseMemRefType, result: BaseMemRefType) -> bool:
        raise NotImplementedError


class Cast(CastOp, name="memref.cast"):
    """Adds or drops static knowledge of the rank, sizes, strides or offset; what it adds must be true."""

    result_name = "cast"

    def _allows(self, source: BaseMemRefType, result: BaseMemRefType) -> bool:
        return are_cast_compatible(source, result)


def uncast(buffer: Value) -> Value:
    """What a chain of casts began with. In an unreachable block or a graph region, the chain may be a cycle."""
    seen = set()
    while isinstance(buffer.op, Cast) and buffer not in seen:
        seen.add(buffer)
        buffer = buffer.op.source
    return buffer


class MemorySpaceCast(CastOp, name="memref.memory_space_cast"):
    """The same memory, addressed through another memory space."""

    result_name = "memspacecast"

    def _allows(self, source: BaseMemRefType, result: BaseMemRefType) -> bool:
        return source.replace(memory_space=result.memory_space) is result
