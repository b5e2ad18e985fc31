"""Lowers the accesses of one row of a buffer, and `vector.type_cast`."""

from __future__ import annotations

from typing import Any

from pyopt.dialects import llvm, vector
from pyopt.ir import ArrayAttr, DictAttr, IntegerAttr, IntegerType, MemRefType, Op, Type, Value, i64
from pyopt.passes.llvm.base import natural_alignment, option
from pyopt.passes.llvm.descriptors import ALIGNED, ALLOCATED, OFFSET, SIZES, STRIDES, Descriptor
from pyopt.passes.llvm.vector_values import lowerings, on_one_row
from pyopt.rewrite import Converter


def _alignment(op: Any, b: Converter) -> int:
    """In bytes, as LLVM's default data layout prefers it."""
    aligned = b.types(op.vector_type if option(b, "use_vector_alignment") else op.base.type.element)
    natural = natural_alignment(aligned)
    return op.alignment or (min(natural, 8) if isinstance(aligned, IntegerType) else natural)


def _address(op: vector.AccessOp, b: Converter) -> Value[Any]:
    return Descriptor.of(b, op.base).address(b.all_converted(op.indices))


@lowerings(vector.Load, vector.Store)
def whole_access(op: vector.Load | vector.Store, b: Converter) -> Op | None:
    if not on_one_row(op) and op.base.type.element is not op.vector_type:
        return None
    address = _address(op, b)
    hints: dict[str, Any] = {"alignment": _alignment(op, b), "nontemporal": op.nontemporal}
    if isinstance(op, vector.Load):
        return llvm.Load(address, result=b.types(op.result.type), **hints)
    return llvm.Store(b.converted(op.value), address, **hints)


def _is_within_a_row(op: vector.LaneAccessOp) -> bool:
    base = op.base.type
    is_masked = isinstance(op, vector.Gather) and op.is_masked
    return on_one_row(op) and isinstance(base, MemRefType) and vector.has_contiguous_rows(base) and not is_masked


_INTRINSICS: dict[type[Op], str] = {
    vector.MaskedLoad: "masked.load",
    vector.MaskedStore: "masked.store",
    vector.Gather: "masked.gather",
    vector.Scatter: "masked.scatter",
    vector.ExpandLoad: "masked.expandload",
    vector.CompressStore: "masked.compressstore",
}


@lowerings(*_INTRINSICS)
def lane_access(op: Any, b: Converter) -> Op | None:
    if not _is_within_a_row(op):
        return None
    address, (mask, lanes) = _address(op, b), b.all_converted(op.operands[-2:])
    if isinstance(op, vector.Gather | vector.Scatter):
        element, pointers = b.types(op.base.type.element), mask.type.with_scalar(address.type)
        address = b(llvm.GetElementPtr.of(address, element, [b.converted(op.lane_offsets)], result=pointers))
    operands = [address, mask, lanes] if op.results else [lanes, address, mask]
    access = llvm.intrinsic(_INTRINSICS[type(op)]).create(operands, [lanes.type] * len(op.results))
    if isinstance(access, llvm.MaskedRead | llvm.MaskedWrite):
        access.alignment = _alignment(op, b)
    elif op.alignment:
        promise = {"llvm.align": IntegerAttr(op.alignment, i64)}
        access.attrs["arg_attrs"] = ArrayAttr(
            tuple(DictAttr.of(promise if each is address else {}) for each in operands)
        )
    return access


def _is_dense(element: Type) -> bool:
    """Whether its numbers lie as those of a buffer do. LLVM packs narrow ones, and pads a row to a power of two."""
    lanes = vector.dims_of(element)[-1].size if vector.dims_of(element) else 1
    return lanes == 1 or (lanes.bit_count() == 1 and vector.is_stored_unpacked(element.scalar))


@lowerings(vector.TypeCast)
def type_cast(op: vector.TypeCast, b: Converter) -> Value | None:
    type, elements = op.result.type, (op.memref.type.element, op.result.type.element)
    keeps_rows = all(map(vector.dims_of, elements))
    if not type.is_static or not (keeps_rows or all(map(_is_dense, elements))):
        return None
    source, result = Descriptor.of(b, op.memref), Descriptor(b, type)
    for pointer in (ALLOCATED, ALIGNED):
        result.set(source.get(pointer), pointer)
    result.set(0, OFFSET)
    for dim, (size, stride) in enumerate(zip(type.static_shape, result.layout.strides, strict=True)):
        assert stride is not None
        result.set(size, SIZES, dim)
        result.set(stride, STRIDES, dim)
    return result.value
