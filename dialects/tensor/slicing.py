"""Ops that take or replace parts of a tensor: strided slices, and slices at listed coordinates."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import ClassVar, Self

from pyopt.dialects.tensor.ops import TensorOp
from pyopt.ir import (
    DENSE_I64S,
    Attr,
    DestinationStyle,
    Effect,
    Flag,
    Op,
    Operand,
    Pure,
    RankedTensor,
    Result,
    SignlessIntegerOrIndex,
    TensorType,
    Value,
    same_as,
)
from pyopt.ir.interfaces.slices import Slice, SliceOp, dropped_dims, without_dims

_SLICE = "`` $offsets $sizes $strides attr-dict"
_CoordinateTensor = RankedTensor.of(SignlessIntegerOrIndex)


def slice_type(whole: TensorType, slice: Slice, dropped: Collection[int] = ()) -> TensorType:
    """The type of a slice of `whole`, without the unit dimensions `dropped`."""
    return whole.replace(shape=tuple(without_dims(slice.shape, dropped)))


class TensorSliceOp(SliceOp):
    """Relates a tensor, the whole, to a part of it. The part's type may lack some dimensions of size one."""

    inserts: ClassVar[bool]

    @property
    def whole_type(self) -> TensorType:
        return self.operands[1 if self.inserts else 0].type.expect(TensorType)

    @property
    def part_type(self) -> TensorType:
        return (self.operands if self.inserts else self.results)[0].type.expect(TensorType)

    @property
    def dropped_dims(self) -> list[int]:
        """The dimensions of the whole that the part lacks."""
        return dropped_dims(self.slice.shape, self.part_type.shape, keep_last=True) or []

    def verify_types(self) -> None:
        whole, part = self.whole_type, self.part_type
        self.verify_slice(whole.rank)
        expected = slice_type(whole, self.slice)
        self.check(part.rank <= whole.rank, "expected rank to be smaller or equal to the other rank.")
        if dropped_dims(expected.shape, part.shape) is None:
            raise self.error(f"expected type to be '{expected}' or a rank-reduced version. (size mismatch)")
        if part.element is not whole.element:
            raise self.error(f"expected element type to be '{whole.element}'")
        self.verify_in_bounds(whole.shape)


class ExtractSlice(TensorSliceOp, TensorOp, name="tensor.extract_slice", order=("source",)):
    """The elements at given offsets, sizes and strides, as a tensor of their own."""

    source = Operand(RankedTensor)
    result = Result(RankedTensor)
    syntax = f"$source {_SLICE} `:` type($source) `to` type($result)"
    result_name = "extracted_slice"
    inserts = False

    @classmethod
    def of(cls, source: Value, slice: Slice, dropped: Collection[int] = ()) -> Self:
        """The result lacks the unit dimensions `dropped`."""
        return cls(source, *slice, result=slice_type(source.type.expect(TensorType), slice, dropped))


class InsertSliceOp(TensorSliceOp):
    """Puts `source` at a slice of `dest`. Build one as `InsertSlice(source, dest, *slice)`."""

    source = Operand(RankedTensor)
    dest = Operand(RankedTensor)
    syntax = f"$source `into` $dest {_SLICE} `:` type($source) `into` type($dest)"
    inserts = True

    @property
    def statement(self) -> Op:
        """The op before which its operands may be computed: itself, or the terminator that holds it."""
        return self if self.results else self.parent_op or self


class InsertSlice(InsertSliceOp, TensorOp, DestinationStyle, name="tensor.insert_slice", order=("source", "dest")):
    """A copy of a tensor with the elements at given offsets, sizes and strides replaced."""

    result = Result(RankedTensor, same_as("dest"))
    result_name = "inserted_slice"


class ParallelInsertSlice(InsertSliceOp, name="tensor.parallel_insert_slice", order=("source", "dest")):
    """One thread's contribution to a shared output of the `scf.forall` around it."""

    parents = ("scf.forall.in_parallel",)

    def effects(self) -> Sequence[Effect]:
        return [Effect("write", self.dest)]


class _CoordinateOp(Pure):
    """The last dimension of `indices` holds coordinates into some dimensions of a tensor; the rest is taken whole."""

    indices = Operand(_CoordinateTensor)
    unique = Flag()
    result = Result(RankedTensor)

    def can_speculate(self) -> bool:
        return False

    def _verify_slices(self, kind: str, dims: Sequence[int], whole: TensorType, role: str, slices: TensorType) -> None:
        self.check(dims, f"{kind}_dims must be non-empty")
        self.check(len(dims) <= whole.rank, f"{kind}_dims overflow the rank of '{whole}'")
        self.check(
            self.indices.type.shape[-1:] == (len(dims),),
            f"{kind}_dims length must match the size of last dimension of indices",
        )
        self.check(min(dims) >= 0, f"{kind}_dims value must be non-negative")
        self.check(max(dims) < whole.rank, f"{kind}_dims value must be smaller than the rank of '{whole}'")
        self.check(list(dims) == sorted(set(dims)), f"{kind}_dims values must be strictly increasing")
        batch = self.indices.type.shape[:-1]
        full = whole.replace(shape=(*batch, *(1 if dim in dims else size for dim, size in enumerate(whole.shape))))
        reduced = whole.replace(shape=(*batch, *without_dims(whole.shape, dims)))
        if slices not in (full, reduced):
            raise self.error(
                f"{role} type mismatch: expected '{full}' or its rank-reduced variant '{reduced}' (got: '{slices}')"
            )


class Gather(_CoordinateOp, name="tensor.gather", order=("source",)):
    """The slices of a tensor at a tensor of coordinates."""

    source = Operand(RankedTensor)
    gather_dims = Attr(DENSE_I64S)
    syntax = (
        "$source `[` $indices `]` `gather_dims` `(` $gather_dims `)` (`unique` $unique^)? attr-dict "
        "`:` functional-type(operands, results)"
    )
    result_name = "gather"

    def verify_types(self) -> None:
        self._verify_slices("gather", self.gather_dims, self.source.type, "result", self.result.type)


class Scatter(_CoordinateOp, name="tensor.scatter", order=("source", "dest")):
    """A copy of a tensor with the slices at a tensor of distinct coordinates replaced."""

    source = Operand(RankedTensor)
    dest = Operand(RankedTensor)
    scatter_dims = Attr(DENSE_I64S)
    syntax = (
        "$source `into` $dest `[` $indices `]` `scatter_dims` `(` $scatter_dims `)` (`unique` $unique^)? attr-dict "
        "`:` functional-type(operands, results)"
    )
    result_name = "scatter"

    def verify_types(self) -> None:
        self._verify_slices("scatter", self.scatter_dims, self.dest.type, "source", self.source.type)
        self.check(self.unique, "requires 'unique' attribute to be set")
        self.check(self.result.type.element is self.dest.type.element, "result and dest element type must match")
