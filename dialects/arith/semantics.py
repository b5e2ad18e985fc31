"""What each op computes from scalars. The folder, the interpreter and the kernel simulator all work from this."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from pyopt.algebra import Term, applied, from_bits, larger, meaning, poison_if, select, smaller, undefined_if
from pyopt.algebra.terms import fitted
from pyopt.dialects import arith
from pyopt.ir import FloatType, IntegerType, IntegralType, Op, f64

Binary = Callable[[Term, Term], Term]


def _unsigned(function: Binary) -> Binary:
    return lambda a, b: function(a.unsigned, b.unsigned)


_TOTAL: dict[type[Op], Binary] = {
    arith.AndI: operator.and_,
    arith.OrI: operator.or_,
    arith.XOrI: operator.xor,
    arith.MaxSI: larger,
    arith.MinSI: smaller,
    arith.MaxUI: _unsigned(larger),
    arith.MinUI: _unsigned(smaller),
}
meaning(*_TOTAL)(lambda op, a, b: _TOTAL[type(op)](a, b))


def _within_flags(op: arith.MayOverflow, compute: Callable[..., Term], *operands: Term) -> Term:
    """What `compute` gives, or poison if that leaves a range that the op's flags promise."""
    exact, type = compute(*operands), op.result.type.scalar.expect(IntegralType)
    if "nsw" in op.overflow:
        poison_if((exact < type.lowest) | (exact > type.highest), "it overflowed")
    if "nuw" in op.overflow:
        unsigned = compute(*[each.unsigned for each in operands])
        poison_if((unsigned < 0) | (unsigned > type.unsigned(-1)), "it overflowed")
    return exact


_WRAPPING: dict[type[Op], Callable[..., Term]] = {
    arith.AddI: operator.add,
    arith.SubI: operator.sub,
    arith.MulI: operator.mul,
    arith.TruncI: lambda a: a,
}
meaning(*_WRAPPING)(lambda op, *operands: _within_flags(op, _WRAPPING[type(op)], *operands))


def _ceiling_quotient(a: Term, b: Term) -> Term:
    return a // b + select(a % b != 0, 1, 0)


def _truncated_quotient(a: Term, b: Term) -> Term:
    return a // b + select((a % b != 0) & ((a ^ b) < 0), 1, 0)


_DIVISIONS: dict[type[Op], Binary] = {
    arith.DivUI: operator.floordiv,
    arith.CeilDivUI: _ceiling_quotient,
    arith.RemUI: operator.mod,
    arith.DivSI: _truncated_quotient,
    arith.CeilDivSI: _ceiling_quotient,
    arith.FloorDivSI: operator.floordiv,
    arith.RemSI: lambda a, b: a - _truncated_quotient(a, b) * b,
}


@meaning(*_DIVISIONS)
def _divide(op: arith.IntegerBinaryOp, a: Term, b: Term) -> Term:
    undefined_if(b == 0, "division by zero")
    if isinstance(op, arith.UnsignedDivision):
        a, b = a.unsigned, b.unsigned
    else:
        undefined_if((a == -(1 << a.width >> 1)) & (b == -1), "signed division overflows")
    if isinstance(op, arith.ExactOp) and op.exact:
        poison_if(a % b != 0, "it was not exact")
    return _DIVISIONS[type(op)](a, b)


@meaning(arith.ShLI, arith.ShRSI, arith.ShRUI)
def _shift(op: arith.ShLI | arith.ShRSI | arith.ShRUI, a: Term, amount: Term) -> Term:
    poison_if((amount < 0) | (amount >= a.width), "the shift was by the width or more")
    if isinstance(op, arith.ShLI):
        return _within_flags(op, lambda shifted: shifted << amount, a)
    if op.exact:
        poison_if(a >> amount << amount != a, "the shift lost bits")
    return a.unsigned >> amount.unsigned if isinstance(op, arith.ShRUI) else a >> amount


@meaning(arith.AddUIExtended, arith.MulSIExtended, arith.MulUIExtended)
def _both_halves(op: Op, a: Term, b: Term) -> tuple[Term, Term]:
    combine: Binary = operator.add if isinstance(op, arith.AddUIExtended) else operator.mul
    whole = combine(a, b) if isinstance(op, arith.MulSIExtended) else combine(a.unsigned, b.unsigned)
    return whole, whole >> a.width


@meaning(arith.CmpI)
def _compare_integers(op: arith.CmpI, a: Term, b: Term) -> Term:
    relation: Binary = getattr(operator, op.predicate[-2:])
    return relation(a.unsigned, b.unsigned) if op.predicate[0] == "u" else relation(a, b)


meaning(arith.ExtSI, arith.IndexCast, arith.SIToFP)(lambda op, a: a)
meaning(arith.ExtUI, arith.IndexCastUI, arith.UIToFP)(lambda op, a: a.unsigned)
meaning(arith.Bitcast)(lambda op, a: from_bits(a.bits, op.result.type.scalar))


def is_infinite(a: Term) -> Term:
    return abs(a) == math.inf


def within_fastmath(op: Op, result: Term, *operands: Term) -> Term:
    """The result, or poison if there is a NaN or an infinity that the op's `nnan` or `ninf` rules out."""
    result = fitted(result, op.results[0].type.scalar)
    floats = [each for each in (*operands, result) if isinstance(each.type, FloatType)]
    for flag, test in (("nnan", lambda each: each.is_nan), ("ninf", is_infinite)):
        if flag in (getattr(op, "fastmath", None) or ()):
            poison_if(reduce(operator.or_, map(test, floats)), "its fastmath flags rule out a NaN or infinity")
    return result


def float_meanings(functions: dict[type[Op], Callable[..., Term]]) -> None:
    """Gives each op the meaning of a function of its operands, under its fastmath flags."""
    meaning(*functions)(lambda op, *operands: within_fastmath(op, functions[type(op)](*operands), *operands))


def _maximum(a: Term, b: Term) -> Term:
    # Equal numbers may still be two zeros, whose sum is negative only if both are.
    return select(a.is_nan | b.is_nan | ((a == 0.0) & (b == 0.0)), a + b, larger(a, b))


def _minimum(a: Term, b: Term) -> Term:
    return select(a.is_nan | b.is_nan, a + b, select((a == 0.0) & (b == 0.0), -(-a - b), smaller(a, b)))


def _passing_over_nan(combine: Binary) -> Binary:
    return lambda a, b: select(a.is_nan, b, select(b.is_nan, a, combine(a, b)))


def _remainder(a: float, b: float) -> float:
    return math.nan if math.isinf(a) or b == 0 else math.fmod(a, b)


def _power_of_two(scale: float) -> float:
    """A scale counts only for its exponent."""
    if not math.isfinite(scale):
        return math.nan
    return math.ldexp(0.5, math.frexp(scale)[1]) if scale else 2.0**-127


float_meanings(
    {
        arith.NegF: operator.neg,
        arith.AddF: operator.add,
        arith.SubF: operator.sub,
        arith.MulF: operator.mul,
        arith.DivF: operator.truediv,
        arith.RemF: lambda a, b: applied(_remainder, f64, a, b),
        arith.MaximumF: _maximum,
        arith.MinimumF: _minimum,
        arith.MaxNumF: _passing_over_nan(_maximum),
        arith.MinNumF: _passing_over_nan(_minimum),
        arith.ExtF: lambda a: a,
        arith.ScalingExtF: lambda a, scale: a * applied(_power_of_two, f64, scale),
    }
)


@meaning(arith.TruncF, arith.ScalingTruncF)
def _narrow_float(op: Any, a: Term, *scale: Term) -> Term:
    scaled = a / applied(_power_of_two, f64, *scale) if scale else a
    return within_fastmath(op, scaled.rounded(op.result.type.scalar, op.rounding or "to_nearest_even"), a, *scale)


@meaning(arith.CmpF)
def _compare_floats(op: arith.CmpF, a: Term, b: Term) -> Term:
    predicate, is_unordered = op.predicate, a.is_nan | b.is_nan
    if predicate in ("false", "true", "ord", "uno"):
        never = is_unordered & ~is_unordered
        holds = {"false": never, "true": ~never, "ord": ~is_unordered, "uno": is_unordered}[predicate]
    else:
        related = getattr(operator, predicate[1:])(a, b)
        holds = related | is_unordered if predicate[0] == "u" else related & ~is_unordered
    return within_fastmath(op, holds, a, b)


@meaning(arith.FPToSI, arith.FPToUI)
def _float_to_integer(op: arith.CastOp, a: Term) -> Term:
    type = IntegerType(op.result.type.scalar.expect(IntegralType).width, "u" if isinstance(op, arith.FPToUI) else "s")
    low, beyond = (f64.encoding.round(end) for end in (type.lowest, type.highest + 1))
    # `low - 1` may be no float, but then no float lies between the two.
    wide = a.rounded(f64)
    is_inside = ((wide > low - 1) | ((wide == low) & ~is_infinite(wide))) & (wide < beyond)
    poison_if(~is_inside, "the float was out of range")
    return wide.as_integer(type)
