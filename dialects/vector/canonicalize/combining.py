"""Reductions with nothing to reduce, sums that a contraction can take in, and comparisons of lane numbers."""

from __future__ import annotations

import operator

from pyopt.dialects import arith, vector
from pyopt.dialects.arith.reductions import combining_op
from pyopt.dialects.vector import UNIT_DIM, dims_of
from pyopt.ir import Op, Value, VectorType, constant_int, i1
from pyopt.rewrite import Rewriter, pattern

_UNSIGNED_ORDERS = {"ult": operator.lt, "ule": operator.le, "ugt": operator.gt, "uge": operator.ge}


def _reshaped(value: Value, like: Value, rewriter: Rewriter) -> Value:
    """The elements of a vector in the shape of `like`, which is a scalar if there is just one."""
    if isinstance(like.type, VectorType):
        return rewriter(vector.ShapeCast(value, result=like.type.with_scalar(value.type.scalar)))
    return rewriter(vector.Extract(value, [0] * len(dims_of(value.type))))


@pattern(vector.Reduction, vector.MultiReduction)
def drop_unit_reduction(op: vector.Reduction | vector.MultiReduction, rewriter: Rewriter) -> bool:
    """A reduction over dimensions of size 1 -> the source combined with `acc`; where a mask is off, just `acc`"""
    dims = dims_of(op.source.type)
    reduced = (
        dims if isinstance(op, vector.Reduction) else [dim for at, dim in enumerate(dims) if at in op.reduction_dims]
    )
    kind = combining_op(op.kind, op.source.type.element)
    masking = op.enclosing(vector.Mask) if op.is_masked else None
    if kind is None or set(reduced) - {UNIT_DIM} or (masking and op.acc is None):
        return False
    root: Op = masking or op
    rewriter.at(root)
    is_on = masking and _reshaped(masking.mask, op.result, rewriter)
    value = _reshaped(op.source, op.result, rewriter)
    if op.acc is not None:
        combine = kind(op.acc, value) if isinstance(op, vector.MultiReduction) else kind(value, op.acc)
        if isinstance(op, arith.FastMath) and isinstance(combine, arith.FastMath):
            combine.fastmath = op.fastmath
        value = rewriter(combine)
        if is_on:
            value = rewriter(arith.Select(is_on, value, op.acc))
    return rewriter.replace(root, value)


@pattern(vector.Contract)
def accumulate_into_contraction(op: vector.Contract, rewriter: Rewriter) -> bool:
    """addi(contract(a, b, 0), c) -> contract(a, b, c). With floats it would round differently."""
    total = next((user for user in op.result.users if isinstance(user, arith.AddI)), None)
    if total is None or op.kind != "add" or constant_int(op.acc) != 0 or total.lhs is total.rhs:
        return False
    addend = total.rhs if total.lhs is op.result else total.lhs
    return rewriter.at(total).replace(total, vector.Contract(op.lhs, op.rhs, addend, attrs=op.attrs))


@pattern(vector.Step)
def decide_step_comparison(op: vector.Step, rewriter: Rewriter) -> bool:
    """cmpi(step, splat) -> true or false, where the first and the last lane agree on it"""
    type = op.result.type
    for user in () if type.is_scalable else op.result.users:
        if not isinstance(user, arith.CmpI) or user.lhs is not op.result or (bound := constant_int(user.rhs)) is None:
            continue
        bound %= 1 << 64
        if order := _UNSIGNED_ORDERS.get(user.predicate):
            answers = {order(0, bound), order(type.element_count - 1, bound)}
        elif user.predicate in ("eq", "ne") and bound >= type.element_count:
            answers = {user.predicate == "ne"}
        else:
            continue
        if len(answers) == 1:
            return rewriter.at(user).replace(user, arith.Constant.of(answers.pop(), type.with_scalar(i1)))
    return False
