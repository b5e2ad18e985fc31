"""Masks as comparisons and constants, and `vector.mask` as an operand of the op that it holds."""

from __future__ import annotations

from pyopt.dialects import arith, build, vector
from pyopt.dialects.vector import part_type
from pyopt.dialects.vector.canonicalize.masks import drop_idle_mask
from pyopt.dialects.vector.lower.rows import both, broadcast, can_unroll, filled, insert, where, zeros
from pyopt.ir import DenseAttr, Type, Value, VectorType, constant_int, i1, i64
from pyopt.rewrite import Patterns, Rewriter

# `create_mask` down to one row, and `constant_mask`.
mask_patterns = Patterns()
# `vector.mask` around an access. The rules for a product or a reduction take its mask along.
masked_access_patterns = Patterns()

mask_patterns.add(vector.Mask, drop_idle_mask)
masked_access_patterns.add(vector.Mask, drop_idle_mask)


@mask_patterns(vector.CreateMask)
def unroll_create_mask(op: vector.CreateMask, b: Rewriter) -> bool:
    """Each row is one mask of a lower rank, or else false."""
    type, (count, *sizes) = op.result.type, op.sizes
    if not can_unroll(type):
        return False
    inside = b(vector.CreateMask(sizes, result=part_type(type, 1)))
    outside = zeros(b, inside.type)

    def row(at: int) -> Value:
        return where(b, b(arith.CmpI(build.constant(b, at), count, predicate="slt")), inside, outside)

    return b.replace(op, filled(b, zeros(b, type), row))


@mask_patterns(vector.ConstantMask)
def lower_constant_mask(op: vector.ConstantMask, b: Rewriter) -> bool:
    type, (count, *sizes) = op.result.type, op.sizes
    if not sizes:
        lanes = [at < count for at in range(type.element_count)]
        return b.replace(op, arith.Constant(value=DenseAttr.of(type, lanes)))
    if not can_unroll(type):
        return False
    inside, whole = b(vector.ConstantMask(sizes=sizes, result=part_type(type, 1))), zeros(b, type)
    for at in range(count):
        whole = insert(b, inside, whole, at)
    return b.replace(op, whole)


def mask_by_comparison(op: vector.CreateMask, b: Rewriter, lane: Type = i64) -> bool:
    """The mask of one row -> 0, 1, 2, ... < its size, which must fit the integer type `lane`"""
    type = op.result.type
    if type.rank > 1 or type.is_scalable:
        return False
    steps = b(arith.Constant(value=DenseAttr.of(type.with_scalar(lane), [*range(type.element_count)])))
    bound = broadcast(b, build.convert(b, op.sizes[0], lane), steps.type)
    return b.replace(op, arith.CmpI(steps, bound, predicate="slt"))


@mask_patterns(arith.Select)
def select_as_broadcast(op: arith.Select, b: Rewriter) -> bool:
    """select(c, true, false) -> broadcast(c), on a vector of one lane, where LLVM handles a select badly"""
    if op.result.type is not VectorType((1,), i1) or op.condition.type is not i1:
        return False
    is_identity = constant_int(op.true_value) and constant_int(op.false_value) == 0
    return bool(is_identity) and b.replace(op, broadcast(b, op.condition, op.result.type))


@masked_access_patterns(vector.Mask)
def mask_as_operand(op: vector.Mask, b: Rewriter) -> bool:
    """mask(m, access) -> the access with `m` in its own mask, and a select for the passthru"""
    access = op.masked_op
    if not isinstance(access, vector.TransferOp | vector.Gather) or vector.dims_of(access.base.type.element):
        return False
    if op.passthru and op.passthru.type.with_scalar(i1) is not op.mask.type:
        return False
    access.mask = both(b, op.mask, access.mask) or op.mask
    results = b.inline(op.body.block)
    return b.replace(op, where(b, op.mask, results[0], op.passthru) if op.passthru else results)
