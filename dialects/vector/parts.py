"""Ops that read or replace a part of a vector."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.vector.common import (
    POISON_INDEX,
    Dim,
    KeepsElementType,
    NonZeroRankVector,
    dims_of,
    vector_of,
    vector_or_scalar,
)
from pyopt.ir import (
    I64,
    AnyVector,
    ArrayOf,
    Attr,
    Derived,
    Mixed,
    MixedIndices,
    Op,
    Operand,
    Pure,
    Result,
    Type,
    Value,
    VectorType,
    require,
    same_as,
)

_INTEGERS = ArrayOf(I64)
_Row = AnyVector.where("vector of rank 1", lambda type: type.rank == 1)
_ScalableRow = _Row.where("scalable vector of rank 1", lambda type: type.is_scalable)


def part_type(whole: VectorType, depth: int) -> Type:
    """The type of what a position of `depth` indices names."""
    return vector_or_scalar(dims_of(whole)[depth:], whole.element)


def _verify_position(op: Op, position: Sequence[Mixed], whole: VectorType) -> None:
    op.check(len(position) <= whole.rank, "expected position attribute of rank no greater than vector rank")
    for at, (entry, size) in enumerate(zip(position, whole.shape, strict=False), 1):
        if isinstance(entry, int) and not POISON_INDEX <= entry < size:
            raise op.error(
                f"expected position attribute #{at} to be a non-negative integer smaller than the corresponding "
                "vector dimension or poison (-1)"
            )


def _has_rank_zero(type: Type) -> bool:
    return isinstance(type, VectorType) and type.rank == 0


class Extract(Pure, KeepsElementType, name="vector.extract"):
    """The element, or the vector of lower rank, at a position. One that is out of range gives poison."""

    source = Operand(AnyVector)
    position = MixedIndices("static_position")
    result = Result()
    syntax = "$source `` $position attr-dict `:` type($result) `from` type($source)"

    def __init__(self, source: Value[Any], position: Sequence[Mixed] = (), **fields: Any) -> None:
        fields.setdefault("result", part_type(source.type, len(position)))
        super().__init__(source, position, **fields)

    def verify_types(self) -> None:
        source, result = self.source.type, self.result.type
        self.check(not _has_rank_zero(result), "expected a scalar instead of a 0-d vector as the result type")
        _verify_position(self, self.position, source)
        expected = part_type(source, len(self.position))
        self.check(
            result is expected or (expected is source.element and result is VectorType((1,), expected)),
            f"inferred type(s) '{expected}' are incompatible with return type(s) of operation '{result}'",
        )


class Insert(Pure, KeepsElementType, name="vector.insert"):
    """A copy of a vector with the element, or the vector of lower rank, at a position replaced."""

    value = Operand()
    dest = Operand(AnyVector)
    position = MixedIndices("static_position")
    result = Result(AnyVector, same_as(dest))
    syntax = "$value `,` $dest $position attr-dict `:` type($value) `into` type($dest)"

    def verify_types(self) -> None:
        value, dest = self.value.type, self.dest.type
        self.check(not _has_rank_zero(value), "expected a scalar instead of a 0-d vector as the source operand")
        _verify_position(self, self.position, dest)
        source_rank = " + source rank" if dims_of(value) else ""
        self.check(
            len(self.position) + len(dims_of(value)) == dest.rank,
            f"expected position attribute rank{source_rank} to match the dest vector rank",
        )


def _verify_slice(op: Op, whole: VectorType, offsets: Sequence[int], part: Sequence[Dim]) -> None:
    """`part` has the dimensions that `offsets` speak of."""
    for at, (offset, inner, outer) in enumerate(zip(offsets, part, dims_of(whole), strict=False)):
        op.check(0 <= offset < outer.size, f"expected offsets dimension {at} to be confined to [0, {outer.size})")
        op.check(
            offset + inner.size <= outer.size,
            f"expected sum(offsets, sizes) dimension {at} to be confined to [1, {outer.size + 1})",
        )


def _verify_scalable_parts(op: Op, part: VectorType, whole: VectorType) -> None:
    for at, (inner, outer) in enumerate(zip(dims_of(part), dims_of(whole)[whole.rank - part.rank :], strict=True)):
        op.check(inner.scalable == outer.scalable, f"mismatching scalable flags (at source vector idx={at})")
        op.check(
            not inner.scalable or inner == outer,
            f"expected size at idx={at} to match the corresponding base size from the input vector "
            f"({inner.size} vs {outer.size})",
        )


def _sliced(source: VectorType, sizes: Sequence[int]) -> VectorType:
    prefix = "'vector.extract_strided_slice' op expected sizes"
    require(len(sizes) <= source.rank, f"{prefix} attribute of rank no greater than vector rank")
    for at, (size, limit) in enumerate(zip(sizes, source.shape, strict=False)):
        require(1 <= size <= limit, f"{prefix} dimension {at} to be confined to [1, {limit + 1})")
    return source.replace(shape=(*sizes, *source.shape[len(sizes) :]))


class ExtractStridedSlice(Pure, name="vector.extract_strided_slice"):
    """A box cut out of a vector; dimensions that the lists do not reach are kept whole. Every stride is 1."""

    source = Operand(NonZeroRankVector)
    offsets = Attr(_INTEGERS)
    sizes = Attr(_INTEGERS)
    strides = Attr(_INTEGERS)
    result = Result(NonZeroRankVector, Derived(_sliced, source, sizes))
    syntax = "$source attr-dict `:` type($source) `to` type($result)"

    def __init__(self, source: Value, offsets: Sequence[int], sizes: Sequence[int], **fields: Any) -> None:
        super().__init__(source, offsets=offsets, sizes=sizes, **{"strides": [1] * len(sizes), **fields})

    @property
    def all_offsets(self) -> tuple[int, ...]:
        """An offset for every dimension."""
        return self.offsets + (0,) * (self.source.type.rank - len(self.offsets))

    def verify_types(self) -> None:
        self.check(
            len(self.offsets) == len(self.sizes) == len(self.strides),
            "expected offsets, sizes and strides attributes of same size",
        )
        self.check(set(self.strides) <= {1}, "expected strides to be confined to [1, 2)")
        _verify_slice(self, self.source.type, self.offsets, dims_of(self.result.type))
        _verify_scalable_parts(self, self.result.type, self.source.type)


class InsertStridedSlice(Pure, KeepsElementType, name="vector.insert_strided_slice"):
    """A copy of a vector with a box replaced; a value of lower rank lies along the last dimensions."""

    value = Operand(NonZeroRankVector)
    dest = Operand(NonZeroRankVector)
    offsets = Attr(_INTEGERS)
    strides = Attr(_INTEGERS)
    result = Result(NonZeroRankVector, same_as(dest))
    syntax = "$value `,` $dest attr-dict `:` type($value) `into` type($dest)"

    def __init__(self, value: Value[Any], dest: Value, offsets: Sequence[int], **fields: Any) -> None:
        super().__init__(value, dest, offsets=offsets, **{"strides": [1] * value.type.rank, **fields})

    @property
    def box(self) -> VectorType:
        """The value's type, with leading dimensions of size 1 up to the rank of the destination."""
        value = self.value.type
        return vector_of([Dim(1)] * (self.dest.type.rank - value.rank) + dims_of(value), value.element)

    def verify_types(self) -> None:
        value, dest = self.value.type, self.dest.type
        self.check(len(self.offsets) == dest.rank, "expected offsets of same size as destination vector rank")
        self.check(len(self.strides) == value.rank, "expected strides of same size as source vector rank")
        self.check(value.rank <= dest.rank, "expected source rank to be no greater than destination rank")
        self.check(set(self.strides) <= {1}, "expected strides to be confined to [1, 2)")
        _verify_slice(self, dest, self.offsets, dims_of(self.box))
        _verify_scalable_parts(self, value, dest)


class ScalableExtract(Pure, KeepsElementType, name="vector.scalable.extract"):
    """A run of elements of a scalable vector."""

    source = Operand(_ScalableRow)
    pos = Attr(I64)
    result = Result(_Row)
    syntax = "$source `[` $pos `]` attr-dict `:` type($result) `from` type($source)"

    def verify_types(self) -> None:
        self.check(
            self.pos % (1 << 64) % self.result.type.element_count == 0,
            "failed to verify that position is a multiple of the result length.",
        )


class ScalableInsert(Pure, KeepsElementType, name="vector.scalable.insert"):
    """A copy of a scalable vector with a run of elements replaced."""

    value = Operand(_Row)
    dest = Operand(_ScalableRow)
    pos = Attr(I64)
    result = Result(_ScalableRow, same_as(dest))
    syntax = "$value `,` $dest `[` $pos `]` attr-dict `:` type($value) `into` type($dest)"

    def verify_types(self) -> None:
        self.check(
            self.pos % (1 << 64) % self.value.type.element_count == 0,
            "failed to verify that position is a multiple of the source length.",
        )
