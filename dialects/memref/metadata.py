"""Questions about a buffer, and promises about it, that touch none of its elements."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.arith.constant import index_value
from pyopt.ir import (
    I32,
    AnyMemRef,
    Attr,
    Builder,
    Derived,
    MemRefType,
    Mixed,
    Operand,
    Operands,
    Pure,
    RankedMemRef,
    Result,
    Results,
    StridedMemRef,
    Type,
    Value,
    ViewLike,
    index,
    same_as,
)
from pyopt.ir.interfaces.slices import DimOp


class Dim(DimOp, name="memref.dim"):
    """The size of one dimension of a buffer."""

    source = Operand(
        AnyMemRef.where(
            "unranked.memref of any type values or non-0-ranked.memref of any type values",
            lambda type: not isinstance(type, MemRefType) or type.rank,
        )
    )
    dimension = Operand(index)
    result = Result(index)
    syntax = "attr-dict $source `,` $dimension `:` type($source)"


def dim_size(builder: Builder, memref: Value, dim: int) -> Mixed:
    """The size of a dimension: a number if the type has it, else a new `memref.dim`."""
    size = memref.type.shape[dim] if isinstance(memref.type, MemRefType) else None
    return builder(Dim(memref, index_value(builder, dim))) if size is None else size


class Rank(Pure, name="memref.rank"):
    """The number of dimensions of a buffer."""

    memref = Operand(AnyMemRef)
    result = Result(index)
    syntax = "$memref attr-dict `:` type($memref)"


class ExtractAlignedPointerAsIndex(Pure, name="memref.extract_aligned_pointer_as_index"):
    """The address of the allocation under a buffer, which is the same for all views of it."""

    source = Operand(AnyMemRef)
    result = Result(index)
    result_name = "intptr"
    syntax = "$source `:` type($source) `->` type($result) attr-dict"


def base_buffer_type(type: MemRefType) -> MemRefType:
    return MemRefType((), type.element, None, type.memory_space)


def _metadata_types(type: Type) -> list[Type]:
    type = type.expect(MemRefType)
    return [base_buffer_type(type), *[index] * (1 + 2 * type.rank)]


class ExtractStridedMetadata(Pure, ViewLike, name="memref.extract_strided_metadata"):
    """Takes a strided buffer apart: the allocation as a buffer of rank 0, the offset, the sizes and the strides."""

    source = Operand(StridedMemRef)
    parts = Results(Derived(_metadata_types, source))
    syntax = "$source `:` type($source) `->` type($parts) attr-dict"

    @property
    def base_buffer(self) -> Value:
        return self.results[0]

    @property
    def offset(self) -> Value:
        return self.results[1]

    @property
    def sizes(self) -> Sequence[Value]:
        return self.results[2 : 1 + len(self.results) // 2]

    @property
    def strides(self) -> Sequence[Value]:
        return self.results[1 + len(self.results) // 2 :]

    def result_names(self) -> Sequence[str | None]:
        rest = [None] * (len(self.sizes) - 1)
        return ["base_buffer", "offset", *(["sizes", *rest, "strides", *rest] if self.sizes else [])]


class AssumeAlignment(Pure, ViewLike, name="memref.assume_alignment"):
    """The same buffer, with the promise that its address is a multiple of `alignment`."""

    memref = Operand(RankedMemRef)
    alignment = Attr(I32.where("32-bit signless integer attribute whose value is positive", lambda value: value > 0))
    result = Result(same_as(memref))
    result_name = "assume_align"
    syntax = "$memref `,` $alignment attr-dict `:` type($memref)"

    def verify_types(self) -> None:
        self.check(self.alignment.bit_count() == 1, "alignment must be power of 2")


class DistinctObjects(Pure, name="memref.distinct_objects"):
    """The same buffers, with the promise that no two of them overlap."""

    memrefs = Operands(RankedMemRef)
    outputs = Results(same_as(memrefs))
    syntax = "$memrefs attr-dict `:` type($memrefs)"

    def verify_types(self) -> None:
        self.check(self.operands, "expected at least one operand")
