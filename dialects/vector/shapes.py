"""Ops that make a vector, or rearrange all of one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from pyopt.dialects.vector.common import (
    POISON_INDEX,
    UNIT_DIM,
    Dim,
    FixedVector,
    KeepsElementType,
    NonZeroRankVector,
    dims_of,
    row_bits,
    vector_of,
)
from pyopt.ir import (
    DENSE_I64S,
    AnyVector,
    Attr,
    Derived,
    Operand,
    Operands,
    Pure,
    Result,
    Results,
    Type,
    Value,
    VectorType,
    element_of,
    index,
    require,
    same_as,
)

# `vector.to_elements` gets a result for each element, before anything can check how many were named.
MAX_LISTED_ELEMENTS = 1 << 20


def broadcast_problem(source: Type, result: VectorType) -> str | None:
    """Why `source` cannot be broadcast to `result`; None if it can."""
    if not isinstance(source, VectorType):
        return None if source is result.element else "source type is not a vector"
    if source.rank > result.rank:
        return "source rank higher than destination rank"
    for old, new in zip(reversed(dims_of(source)), reversed(dims_of(result)), strict=False):
        if old not in (new, UNIT_DIM) and not (old.size == 1 and old.scalable and new.scalable):
            return f"dimension mismatch ({old} vs. {new})"
    return None


class Broadcast(Pure, KeepsElementType, name="vector.broadcast"):
    """Repeats a scalar or a vector along new leading dimensions, and along those of size 1."""

    source = Operand()
    result = Result(AnyVector)
    syntax = "$source attr-dict `:` type($source) `to` type($result)"

    def verify_types(self) -> None:
        if problem := broadcast_problem(self.source.type, self.result.type):
            raise self.error(problem)


class Step(Pure, name="vector.step"):
    """The indices 0, 1, 2 and so on, one in each lane."""

    result = Result(AnyVector.where("vector of rank 1", lambda type: type.rank == 1).of(index))
    syntax = "attr-dict `:` type($result)"


class Vscale(Pure, name="vector.vscale"):
    """The number by which the machine multiplies every scalable dimension."""

    result = Result(index)
    result_name = "vscale"
    syntax = "attr-dict"


class FromElements(Pure, name="vector.from_elements"):
    """Makes a vector from one scalar for each element, in row-major order."""

    elements = Operands(element_of("result"))
    result = Result(FixedVector)
    syntax = "$elements attr-dict `:` type($result)"

    @classmethod
    def of(cls, elements: Sequence[Value]) -> FromElements:
        """A vector of rank 1."""
        return cls(elements, result=VectorType((len(elements),), elements[0].type))

    def verify_types(self) -> None:
        count = self.result.type.element_count
        self.check(len(self.operands) == count, f"expected {count} elements, but got {len(self.operands)}")


def _element_types(source: VectorType) -> list[Type]:
    require(source.element_count <= MAX_LISTED_ELEMENTS, f"'{source}' has too many elements to list")
    return [source.element] * source.element_count


class ToElements(Pure, name="vector.to_elements"):
    """Gives each element of a vector as a scalar, in row-major order."""

    source = Operand(AnyVector)
    elements = Results(Derived(_element_types, source))
    syntax = "$source attr-dict `:` type($source)"


def _shuffled(v1: VectorType, mask: Sequence[int]) -> VectorType:
    require(mask, "'vector.shuffle' op invalid mask length")
    return VectorType((len(mask), *v1.shape[1:]), v1.element)


class Shuffle(Pure, name="vector.shuffle"):
    """Picks rows of two vectors, numbered through the first and on through the second; -1 picks poison."""

    v1 = Operand(FixedVector)
    v2 = Operand(FixedVector)
    mask = Attr(DENSE_I64S)
    result = Result(NonZeroRankVector, Derived(_shuffled, v1, mask))
    syntax = "$v1 `,` $v2 $mask attr-dict `:` type($v1) `,` type($v2)"

    @property
    def row_counts(self) -> tuple[int, int]:
        """How many rows each operand offers; a vector of rank 0 offers one."""
        return math.prod(self.v1.type.shape[:1]), math.prod(self.v2.type.shape[:1])

    def verify_types(self) -> None:
        first, second = self.v1.type, self.v2.type
        self.check(
            first.element is second.element, "failed to verify that second operand v2 and result have same element type"
        )
        self.check(first.rank == second.rank, "rank mismatch")
        self.check(first.shape[1:] == second.shape[1:], "dimension mismatch")
        rows = sum(self.row_counts)
        for at, picked in enumerate(self.mask, 1):
            if not POISON_INDEX <= picked < rows:
                raise self.error(f"mask index #{at} out of range")


def _doubled(half: VectorType) -> VectorType:
    *leading, last = dims_of(half) or [UNIT_DIM]
    return vector_of([*leading, Dim(last.size * 2, last.scalable)], half.element)


def _halved(whole: VectorType) -> VectorType:
    *leading, last = dims_of(whole)
    require(last.size % 2 == 0, "the trailing dimension of the source vector must have an even number of elements")
    return vector_of([*leading, Dim(last.size // 2, last.scalable)], whole.element)


class Interleave(Pure, name="vector.interleave"):
    """Alternates the elements of two vectors along the last dimension."""

    lhs = Operand(AnyVector)
    rhs = Operand(AnyVector, same_as(lhs))
    result = Result(NonZeroRankVector, Derived(_doubled, lhs))
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)"


class Deinterleave(Pure, name="vector.deinterleave"):
    """Splits the last dimension into its even and its odd elements."""

    source = Operand(NonZeroRankVector)
    even = Result(NonZeroRankVector, Derived(_halved, source))
    odd = Result(NonZeroRankVector, same_as(even))
    syntax = "$source attr-dict `:` type($source) `->` type($even)"
    result_name = "res1", "res2"


class ShapeCast(Pure, name="vector.shape_cast"):
    """The same elements, in the same row-major order, in another shape."""

    source = Operand(AnyVector)
    result = Result(AnyVector)
    syntax = "$source attr-dict `:` type($source) `to` type($result)"

    def verify_types(self) -> None:
        source, result = self.source.type, self.result.type
        self.check(source.element is result.element, "has different source and result element types")
        for what, old, new in (
            ("elements", source.element_count, result.element_count),
            ("scalable dims", sum(source.scalable), sum(result.scalable)),
        ):
            self.check(old == new, f"has different number of {what} at source ({old}) and result ({new})")


class Bitcast(Pure, name="vector.bitcast"):
    """Reads the bits of each row of the last dimension as elements of another type; the first is least significant."""

    source = Operand(AnyVector)
    result = Result(AnyVector)
    syntax = "$source attr-dict `:` type($source) `to` type($result)"

    def verify_types(self) -> None:
        source, result = self.source.type, self.result.type
        self.check(source.rank == result.rank, "failed to verify that all of {source, result} have same rank")
        for at, (old, new) in enumerate(zip(source.shape[:-1], result.shape[:-1], strict=True)):
            self.check(old == new, f"dimension size mismatch at: {at}")
        what = "minor 1-D vectors" if source.rank else "0-D vector element types"
        self.check(row_bits(source) == row_bits(result), f"source/result bitwidth of the {what} must be equal")


def transposed_type(source: VectorType, permutation: Sequence[int]) -> VectorType:
    prefix = "'vector.transpose' op"
    require(len(permutation) == source.rank, f"{prefix} transposition length mismatch: {len(permutation)}")
    for at, dim in enumerate(permutation):
        require(0 <= dim < source.rank, f"{prefix} transposition index out of range: {dim}")
        require(dim not in permutation[:at], f"{prefix} duplicate position index: {dim}")
    dims = dims_of(source)
    return vector_of([dims[at] for at in permutation], source.element)


class Transpose(Pure, KeepsElementType, name="vector.transpose"):
    """Reorders the dimensions: dimension i of the result is dimension `permutation[i]` of the source."""

    source = Operand(AnyVector)
    permutation = Attr(DENSE_I64S)
    result = Result(AnyVector)
    syntax = "$source `,` $permutation attr-dict `:` type($source) `to` type($result)"

    def __init__(self, source: Value[Any], permutation: Sequence[int], **fields: Any) -> None:
        fields.setdefault("result", transposed_type(source.type, permutation))
        super().__init__(source, permutation=permutation, **fields)

    def verify_types(self) -> None:
        expected = transposed_type(self.source.type, self.permutation)
        self.check(self.result.type.shape == expected.shape, f"dimension size mismatch, expected: '{expected}'")
