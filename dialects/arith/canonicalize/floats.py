"""The float identities that hold for every value, signed zeros and NaNs included."""

from __future__ import annotations

import math

from pyopt.dialects import arith
from pyopt.ir import ConstantLike, Op, constant_float
from pyopt.rewrite import Folded, Rewriter, fed_by, fold, pattern

# The right operand that leaves the left one unchanged.
_NEUTRAL: dict[type[Op], float] = {
    arith.AddF: -0.0,
    arith.SubF: 0.0,
    arith.MulF: 1.0,
    arith.DivF: 1.0,
    arith.MaximumF: -math.inf,
    arith.MinimumF: math.inf,
    arith.MaxNumF: math.nan,
    arith.MinNumF: math.nan,
}


@fold(*_NEUTRAL)
@fed_by(ConstantLike)
def neutral_operand(op: arith.FloatBinaryOp) -> Folded:
    """x + -0.0 -> x, x * 1.0 -> x, and the like"""
    number, neutral = constant_float(op.operands[1]), _NEUTRAL[type(op)]
    if number is None or (number != neutral and not math.isnan(neutral)):
        return None
    # Their text tells the zeros apart, and makes all NaNs one.
    return op.lhs if repr(number) == repr(neutral) else None


@fold(arith.MulF)
@fed_by(ConstantLike)
def times_zero(op: arith.MulF) -> Folded:
    """x * 0.0 -> 0.0, where NaNs and the sign of zero are ruled out"""
    return op.rhs if constant_float(op.rhs) == 0 and op.fastmath >= {"nnan", "nsz"} else None


@fold(arith.MaximumF, arith.MinimumF, arith.MaxNumF, arith.MinNumF)
@fed_by(repeats=True)
def extreme_of_itself(op: arith.FloatBinaryOp) -> Folded:
    """max(x, x) -> x"""
    return op.lhs if op.lhs is op.rhs else None


@fold(arith.NegF)
def double_negation(op: arith.NegF) -> Folded:
    """-(-x) -> x"""
    inner = op.operand.defined_by(arith.NegF)
    return inner.operand if inner else None


@pattern(arith.MulF, arith.DivF)
@fed_by(arith.NegF)
def cancel_signs(op: arith.FloatBinaryOp, rewriter: Rewriter) -> bool:
    """-x * -y -> x * y"""
    left, right = op.lhs.defined_by(arith.NegF), op.rhs.defined_by(arith.NegF)
    return bool(left and right and rewriter.replace(op, type(op)(left.operand, right.operand, fastmath=op.fastmath)))
