"""Masks that are boxes, and `vector.mask` ops that do nothing."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import arith, vector
from pyopt.dialects.vector import UNIT_DIM, Dim, dims_of
from pyopt.dialects.vector.canonicalize.facts import is_part, known_mask_sizes, mask_sizes, uniform_mask
from pyopt.ir import DenseAttr, Mixed, Op, Value, VectorType, constant_int
from pyopt.rewrite import Folded, Rewriter, fold, pattern


def _box_mask(sizes: Sequence[Mixed], type: VectorType) -> Op:
    """The mask for sizes that are all values, or all numbers; those are clamped to the type's."""
    numbers = [size for size in sizes if isinstance(size, int)]
    if not numbers:
        return vector.CreateMask(sizes, result=type)
    clamped = [min(size, limit) for size, limit in zip(numbers, type.shape or (1,), strict=True)]
    return vector.ConstantMask(sizes=clamped if min(clamped) > 0 else [0] * len(clamped), result=type)


def _vscale_multiple(size: Value) -> int | None:
    """n, where `size` is n * vscale."""
    if size.defined_by(vector.Vscale):
        return 1
    product = size.defined_by(arith.MulI)
    return constant_int(product.rhs) if product and product.lhs.defined_by(vector.Vscale) else None


def _constant_size(size: Value, dim: Dim) -> int | None:
    """A size as `constant_mask` counts it, which along a scalable dimension is only none or all."""
    number, multiple = constant_int(size), _vscale_multiple(size)
    if multiple is not None and multiple >= dim.size:
        return dim.size
    return None if dim.scalable and number is not None and number > 0 else number


@pattern(vector.CreateMask)
def make_mask_constant(op: vector.CreateMask, rewriter: Rewriter) -> bool:
    """create_mask(constants) -> constant_mask"""
    sizes = map(_constant_size, op.sizes, dims_of(op.result.type) or [UNIT_DIM])
    known = [size for size in sizes if size is not None]
    return len(known) == len(op.operands) and rewriter.replace(op, _box_mask(known, op.result.type))


@fold(vector.ConstantMask)
def fold_uniform_mask(op: vector.ConstantMask) -> Folded:
    """A box that is empty or everything -> a splat"""
    type, is_on = op.result.type, any(op.sizes)
    return DenseAttr.of(type, [is_on]) if not is_on or op.sizes == (type.shape or (1,)) else None


@pattern(vector.Transpose)
def transpose_box(op: vector.Transpose, rewriter: Rewriter) -> bool:
    """transpose(mask(sizes)) -> mask(the sizes in another order)"""
    sizes, type = mask_sizes(op.source), op.result.type
    if not sizes or not type.rank or type is not vector.transposed_type(op.source.type, op.permutation):
        return False
    return rewriter.replace(op, _box_mask([sizes[at] for at in op.permutation], type))


@pattern(vector.ShapeCast)
def drop_unit_dims_of_box(op: vector.ShapeCast, rewriter: Rewriter) -> bool:
    """shape_cast(mask(sizes, 1, ...)) -> mask(sizes), where it drops trailing dimensions of size 1"""
    sizes, type = mask_sizes(op.source), op.result.type
    if not sizes or not type.rank or dims_of(op.source.type)[: type.rank] != dims_of(type):
        return False
    return set(known_mask_sizes(op.source)[type.rank :]) == {1} and rewriter.replace(
        op, _box_mask(sizes[: type.rank], type)
    )


@pattern(vector.Extract)
def extract_from_box(op: vector.Extract, rewriter: Rewriter) -> bool:
    """extract(create_mask(sizes))[p] -> create_mask(the other sizes) if p is in the box, or false if it is not"""
    sizes, position, type = mask_sizes(op.source), op.position, op.result.type
    if not op.source.defined_by(vector.CreateMask) or not isinstance(type, VectorType):
        return False
    if not is_part(type, op.source.type, len(position)):
        return False
    is_off, is_known = uniform_mask(op.source) is False, True
    for entry, size, dim in zip(position, known_mask_sizes(op.source), dims_of(op.source.type), strict=False):
        if size is not None and isinstance(entry, int):
            is_off |= entry >= size
        else:
            is_known &= size is not None and size >= dim.size and not dim.scalable
    if is_off:
        return rewriter.replace(op, arith.Constant.of(0, type))
    return is_known and rewriter.replace(op, _box_mask(sizes[len(position) :], type))


@pattern(vector.ExtractStridedSlice)
def slice_box(op: vector.ExtractStridedSlice, rewriter: Rewriter) -> bool:
    """extract_strided_slice(mask(sizes)) -> mask(sizes - offsets)"""

    def reduced(size: Mixed, offset: int) -> Mixed:
        if isinstance(size, int):
            return size - offset
        return rewriter(arith.SubI(size, rewriter(arith.Constant.of(offset)))) if offset else size

    sizes = list(map(reduced, mask_sizes(op.source), op.all_offsets))
    return bool(sizes) and rewriter.replace(op, _box_mask(sizes, op.result.type))


@pattern(vector.Mask)
def drop_idle_mask(op: vector.Mask, rewriter: Rewriter) -> bool:
    """A mask around nothing, or one that is all true -> what it holds"""
    block = op.body.block
    if block.terminator.operand_types != op.result_types:
        return False
    if uniform_mask(op.mask) or (op.masked_op is None and op.passthru is None):
        return rewriter.replace(op, rewriter.inline(block))
    if op.masked_op is not None or op.passthru is None or op.result_types != [op.passthru.type]:
        return False
    fits = dims_of(op.passthru.type) == dims_of(op.mask.type)
    return fits and rewriter.replace(op, arith.Select(op.mask, block.terminator.operands[0], op.passthru))
