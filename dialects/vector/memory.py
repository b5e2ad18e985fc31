"""Loads and stores of whole vectors, of chosen lanes, and of lanes at scattered addresses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.vector.common import Maskable, MaskVector, NonZeroRankVector, dims_of, lane_type
from pyopt.ir import (
    ALIGNMENT,
    BOOL,
    AnyInteger,
    AnyRanked,
    AnyVector,
    Attr,
    Effect,
    MemRefType,
    NumberType,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    OptionalResult,
    Pure,
    RankedMemRef,
    RankedTensor,
    RankedType,
    Result,
    TensorType,
    Type,
    Value,
    VectorType,
    ViewLike,
    index,
    same_as,
)

TensorOrMemRef = AnyRanked.where("ranked tensor or memref", lambda type: not isinstance(type, VectorType))
_FixedMask = MaskVector.where("fixed-length vector of i1 values", lambda type: not type.is_scalable)
_IndexVector = NonZeroRankVector.of(AnyInteger | index)


def has_contiguous_rows(type: MemRefType) -> bool:
    """Whether the last dimension, if there is one, has stride 1."""
    layout = type.strides_and_offset()
    return layout is not None and (not layout.strides or layout.strides[-1] == 1)


def is_stored_unpacked(element: Type) -> bool:
    """Whether a vector of these lies in memory as a buffer of them does. LLVM packs vectors of other widths."""
    return isinstance(element, NumberType) and element.width >= 8 and element.width.bit_count() == 1


class AccessOp(Op):
    """Moves a vector to or from the place in `base` that starts at `indices`."""

    base: Operand[RankedType]
    indices: Operands[Any]

    @property
    def vector_type(self) -> VectorType:
        """The type of the vector that is read or written."""
        moved: Value = self.value if "value" in self.spec.fields else self.results[0]  # type: ignore[attr-defined]
        return moved.type.expect(VectorType)

    def verify_types(self) -> None:
        rank = self.base.type.rank
        self.check(len(self.indices) == rank, f"requires {rank} indices")


class _WholeAccessOp(AccessOp):
    nontemporal = Attr(BOOL, default=False, shown=False)
    alignment = OptionalAttr(ALIGNMENT)

    def verify_types(self) -> None:
        base, vector = self.base.type.expect(MemRefType), self.vector_type
        is_single = vector.element_count == 1 and not vector.is_scalable
        self.check(is_single or has_contiguous_rows(base), "most minor memref dim must have unit stride")
        self.check(base.rank >= vector.rank, "memref has lower rank than the vector")
        if isinstance(base.element, VectorType):
            self.check(base.element is vector, "base memref and vector types should match")
        self.check(lane_type(base.element) is vector.element, "base and vector element types should match")


class Load(_WholeAccessOp, name="vector.load"):
    """Reads a box of neighbouring elements of a buffer, or one element of a buffer of vectors."""

    base = Operand(RankedMemRef, effect="read")
    indices = Operands(index)
    result = Result(AnyVector)
    syntax = "$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)"


class Store(_WholeAccessOp, name="vector.store"):
    """Writes a box of neighbouring elements of a buffer, or one element of a buffer of vectors."""

    value = Operand(AnyVector)
    base = Operand(RankedMemRef, effect="write")
    indices = Operands(index)
    syntax = "$value `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($value)"


class LaneAccessOp(AccessOp):
    """Touches memory only for the lanes where `mask` is true."""

    mask: Operand[VectorType]
    alignment = OptionalAttr(ALIGNMENT)

    def mask_fits(self) -> bool:
        return self.mask.type.shape == self.vector_type.shape

    def verify_types(self) -> None:
        self.check(self.base.type.element is self.vector_type.element, "base and vector element type should match")
        self.check(self.mask_fits(), "expected the vector's shape to match the mask's shape")


class _LaneLoad(LaneAccessOp):
    base = Operand(RankedMemRef, effect="read")
    indices = Operands(index)
    mask = Operand(MaskVector)
    pass_thru = Operand(NonZeroRankVector)
    result = Result(NonZeroRankVector, same_as(pass_thru))
    syntax = (
        "$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict `:` "
        "type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)"
    )


class _LaneStore(LaneAccessOp):
    base = Operand(RankedMemRef, effect="write")
    indices = Operands(index)
    mask = Operand(MaskVector)
    value = Operand(NonZeroRankVector)
    syntax = "$base `[` $indices `]` `,` $mask `,` $value attr-dict `:` type($base) `,` type($mask) `,` type($value)"


class MaskedLoad(_LaneLoad, name="vector.maskedload"):
    """Reads the lanes where the mask is true, and takes the others from `pass_thru`."""


class MaskedStore(_LaneStore, name="vector.maskedstore"):
    """Writes the lanes where the mask is true."""


class _PackedAccessOp(LaneAccessOp):
    def mask_fits(self) -> bool:
        return self.mask.type.shape[0] == self.vector_type.shape[0]


class ExpandLoad(_LaneLoad, _PackedAccessOp, name="vector.expandload"):
    """Reads consecutive elements into the lanes where the mask is true, and takes the others from `pass_thru`."""

    mask = Operand(_FixedMask)


class CompressStore(_LaneStore, _PackedAccessOp, name="vector.compressstore"):
    """Writes the lanes where the mask is true to consecutive elements."""

    mask = Operand(_FixedMask)


class _ScatteredAccessOp(LaneAccessOp):
    lane_offsets: Operand[VectorType]

    def verify_types(self) -> None:
        self.check(
            self.lane_offsets.type.shape == self.vector_type.shape, "expected the vector's dim to match indices dim"
        )


class Gather(_ScatteredAccessOp, Maskable, name="vector.gather"):
    """Reads each lane where the mask is true at its own offset from `indices`; the others are from `pass_thru`."""

    base = Operand(TensorOrMemRef, effect="read")
    indices = Operands(index)
    lane_offsets = Operand(_IndexVector)
    mask = Operand(MaskVector)
    pass_thru = Operand(NonZeroRankVector)
    result = Result(NonZeroRankVector, same_as(pass_thru))
    syntax = (
        "$base `[` $indices `]` `[` $lane_offsets `]` `,` $mask `,` $pass_thru attr-dict `:` "
        "type($base) `,` type($lane_offsets) `,` type($mask) `,` type($pass_thru) `into` type($result)"
    )

    def expected_mask_type(self) -> VectorType:
        return self.lane_offsets.type.with_scalar(self.mask.type.element)


class Scatter(_ScatteredAccessOp, name="vector.scatter"):
    """Writes each lane where the mask is true at its own offset from `indices`; of two that meet, the later wins."""

    base = Operand(TensorOrMemRef, effect="write")
    indices = Operands(index)
    lane_offsets = Operand(_IndexVector)
    mask = Operand(MaskVector)
    value = Operand(NonZeroRankVector)
    output = OptionalResult(RankedTensor)
    syntax = (
        "$base `[` $indices `]` `[` $lane_offsets `]` `,` $mask `,` $value attr-dict `:` "
        "type($base) `,` type($lane_offsets) `,` type($mask) `,` type($value) (`->` type($output)^)?"
    )

    def effects(self) -> Sequence[Effect] | None:
        return () if isinstance(self.base.type, TensorType) else super().effects()


class TypeCast(Pure, ViewLike, name="vector.type_cast"):
    """Views the last dimensions of a buffer as those of its vector elements, or the other way round."""

    memref = Operand(RankedMemRef.where("statically shaped memref", lambda type: type.is_static))
    result = Result(RankedMemRef)
    syntax = "$memref attr-dict `:` type($memref) `to` type($result)"

    def verify_types(self) -> None:
        source, result = self.memref.type, self.result.type
        row_major = MemRefType(source.shape, source.element).strides_and_offset()
        self.check(source.strides_and_offset() == row_major, "expects operand to be a memref with identity layout")
        self.check(result.has_identity_layout, "expects result to be a memref with identity layout")
        self.check(source.memory_space is result.memory_space, "expects result in same memory space")
        self.check(
            source.element.scalar is result.element.scalar,
            f"expects result and operand with same underlying scalar type: '{result}'",
        )
        shapes = {(*type.shape, *(dim.size for dim in dims_of(type.element))) for type in (source, result)}
        self.check(len(shapes) == 1, f"expects concatenated result and operand shapes to be equal: '{result}'")
