"""Lowers `vector.reduction`, which may be under a mask, to LLVM's intrinsics."""

from __future__ import annotations

import math

from pyopt.dialects import arith, build, llvm, vector
from pyopt.ir import FloatType, Op, Value, i32, number_attr, splat_attr
from pyopt.passes.llvm.base import integer_constant, is_emulated, option
from pyopt.passes.llvm.vector_values import lowerings
from pyopt.rewrite import Converter

# For each kind: the end of its intrinsic's name, and the op or the comparison that takes in the accumulator.
_INTEGER_KINDS: dict[str, tuple[str, type[Op] | str]] = {
    "add": ("add", llvm.Add),
    "mul": ("mul", llvm.Mul),
    "and": ("and", llvm.And),
    "or": ("or", llvm.Or),
    "xor": ("xor", llvm.XOr),
    "minui": ("umin", "ule"),
    "minsi": ("smin", "sle"),
    "maxui": ("umax", "uge"),
    "maxsi": ("smax", "sge"),
}
# A sum or a product of floats starts with the accumulator instead.
_FLOAT_KINDS: dict[str, tuple[str, str | None]] = {
    "add": ("fadd", None),
    "mul": ("fmul", None),
    "minnumf": ("fmin", "minnum"),
    "maxnumf": ("fmax", "maxnum"),
    "minimumf": ("fminimum", "minimum"),
    "maximumf": ("fmaximum", "maximum"),
}


def _start(op: vector.Reduction, b: Converter) -> Value:
    if op.acc:
        return b.converted(op.acc)
    type = b.types(op.result.type)
    # Any NaN would do; here, upstream's has its sign set for a minimum.
    nan = {"minnumf": -math.nan, "maxnumf": math.nan}.get(op.kind)
    neutral = build.neutral_value(op.kind, type) if nan is None else number_attr(nan, type)
    return b(llvm.Constant(value=neutral, result=type))


def _reduce_integers(op: vector.Reduction, b: Converter, source: Value) -> Value:
    (name, combine), acc = _INTEGER_KINDS[op.kind], op.acc and b.converted(op.acc)
    total = b(llvm.intrinsic(f"vector.reduce.{name}")(source))
    if acc is None:
        return total
    if isinstance(combine, str):
        return b(llvm.Select(b(llvm.ICmp(acc, total, predicate=combine)), acc, total))
    return b(combine(acc, total))


def _reduce_floats(op: vector.Reduction, b: Converter, source: Value) -> Value:
    name, combine = _FLOAT_KINDS[op.kind]
    reduce, flags = llvm.intrinsic(f"vector.reduce.{name}"), {*op.fastmath}
    flags |= {"reassoc"} if option(b, "reassociate_fp_reductions") else set()
    if combine is None:
        return b(reduce(_start(op, b), source, fastmath=flags))
    total = b(reduce(source, fastmath=flags))
    return b(llvm.intrinsic(combine)(total, b.converted(op.acc))) if op.acc else total


@lowerings(vector.Reduction)
def reduction(op: vector.Reduction, b: Converter) -> Value | None:
    if op.is_masked or is_emulated(op.result.type):
        return None
    reduce = _reduce_floats if isinstance(op.result.type, FloatType) else _reduce_integers
    return reduce(op, b, b.converted(op.source))


@lowerings(vector.Mask)
def masked_reduction(masking: vector.Mask, b: Converter) -> Value | Op | None:
    op = masking.masked_op
    if not isinstance(op, vector.Reduction) or is_emulated(op.result.type):
        return None
    source, type = b.converted(op.source), op.source.type
    if op.kind in ("minimumf", "maximumf"):  # LLVM has no masked form of these
        neutral = splat_attr(build.neutral_value(op.kind, type.element).value, type)
        others = b(llvm.Constant(value=neutral, result=source.type))
        return _reduce_floats(op, b, b(llvm.Select(masking.mask, source, others)))
    name = (_FLOAT_KINDS if isinstance(type.element, FloatType) else _INTEGER_KINDS)[op.kind][0]
    start, length = _start(op, b), integer_constant(b, type.shape[0], i32)
    if type.is_scalable:
        length = b(arith.MulI(length, build.convert(b, b(vector.Vscale()), i32)))
    return llvm.intrinsic(f"vp.reduce.{name}")(start, source, masking.mask, length)
