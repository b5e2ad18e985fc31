"""What each op computes from scalars. The folder and the interpreter both work from this."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from pyopt.dialects import arith
from pyopt.ir import FloatType, IntegralType, NumberType, Op
from pyopt.ir.meaning import Meaning, divide, meaning, round_float, where

Binary = Callable[[Any, Any], Any]


def operand_width(op: Op) -> int:
    return op.operands[0].type.scalar.expect(NumberType).width


def _is_nan(value: Any) -> Any:
    return value != value


def _truncated_quotient(a: Any, b: Any) -> Any:
    return a // b + ((a % b != 0) & ((a < 0) != (b < 0)))


def _ceiling_quotient(a: Any, b: Any) -> Any:
    return a // b + (a % b != 0)


def _larger(a: Any, b: Any) -> Any:
    return where(a > b, a, b)


def _smaller(a: Any, b: Any) -> Any:
    return where(a < b, a, b)


# The function, and whether it reads its operands as unsigned.
_INTEGER_OPS: dict[type[Op], tuple[Binary, bool]] = {
    arith.AddI: (operator.add, False),
    arith.SubI: (operator.sub, False),
    arith.MulI: (operator.mul, False),
    arith.AndI: (operator.and_, False),
    arith.OrI: (operator.or_, False),
    arith.XOrI: (operator.xor, False),
    arith.MaxSI: (_larger, False),
    arith.MinSI: (_smaller, False),
    arith.MaxUI: (_larger, True),
    arith.MinUI: (_smaller, True),
    arith.DivUI: (operator.floordiv, True),
    arith.CeilDivUI: (_ceiling_quotient, True),
    arith.RemUI: (operator.mod, True),
    arith.DivSI: (_truncated_quotient, False),
    arith.CeilDivSI: (_ceiling_quotient, False),
    arith.FloorDivSI: (operator.floordiv, False),
    arith.RemSI: (lambda a, b: a - _truncated_quotient(a, b) * b, False),
    arith.ShLI: (operator.lshift, False),
    arith.ShRSI: (operator.rshift, False),
    arith.ShRUI: (operator.rshift, True),
}


def _overflows(op: arith.MayOverflow, compute: Callable[..., Any]) -> Callable[..., Any]:
    """Whether the exact result leaves the range that the op's flags promise."""
    flags, mask = op.overflow, (1 << operand_width(op)) - 1
    width = op.result.type.scalar.expect(NumberType).width

    def test(*operands: Any) -> Any:
        signed = "nsw" in flags and (compute(*operands) + (1 << width >> 1)) >> width != 0
        return signed | ("nuw" in flags and compute(*[each & mask for each in operands]) >> width != 0)

    return test


@meaning(*_INTEGER_OPS)
def _integer_op(op: arith.IntegerBinaryOp) -> Meaning:
    compute, unsigned = _INTEGER_OPS[type(op)]
    plain, width = Meaning(compute, unsigned), operand_width(op)
    if isinstance(op, arith.ShLI | arith.ShRSI | arith.ShRUI):
        return _shift(op, plain, width)
    if isinstance(op, arith.MayOverflow) and op.overflow:
        return plain._replace(poison=(_overflows(op, compute), "it overflowed"), array_width=32)
    if not isinstance(op, arith.SignedDivision | arith.UnsignedDivision):
        return plain
    undefined: list[tuple[Callable[..., Any], str]] = [(lambda a, b: b == 0, "division by zero")]
    if not unsigned:
        undefined.append((lambda a, b: (a == -(1 << width >> 1)) & (b == -1), "signed division overflows"))
    is_exact = isinstance(op, arith.ExactOp) and op.exact
    return plain._replace(
        undefined=undefined, poison=(lambda a, b: a % b != 0, "it was not exact") if is_exact else None
    )


def _shift(op: arith.IntegerBinaryOp, plain: Meaning, width: int) -> Meaning:
    def too_far(a: Any, b: Any) -> Any:
        return (b < 0) | (b >= width)

    loses_bits = None
    if isinstance(op, arith.ExactOp) and op.exact:
        loses_bits = lambda a, b: a >> b << b != a  # noqa: E731
    elif isinstance(op, arith.MayOverflow) and op.overflow:
        loses_bits = _overflows(op, operator.lshift)
    if loses_bits is None:
        return plain._replace(poison=(too_far, "the shift was by the width or more"))
    why = "the shift lost bits, or was by the width or more"
    return plain._replace(poison=(lambda a, b: too_far(a, b) or loses_bits(a, b), why), array_width=0)


@meaning(arith.AddUIExtended, arith.MulSIExtended, arith.MulUIExtended)
def _both_halves(op: Op) -> Meaning:
    width, combine = operand_width(op), operator.add if isinstance(op, arith.AddUIExtended) else operator.mul
    return Meaning(lambda a, b: (combine(a, b), combine(a, b) >> width), not isinstance(op, arith.MulSIExtended), 32)


@meaning(arith.CmpI)
def _compare_integers(op: arith.CmpI) -> Meaning:
    return Meaning(getattr(operator, op.predicate[-2:]), unsigned=op.predicate[0] == "u")


def float_op(op: Op, compute: Callable[..., Any], array_width: int = 64) -> Meaning:
    """With the poison that the op's `nnan` and `ninf` flags allow."""
    flags = getattr(op, "fastmath", None) or frozenset()
    if not flags & {"nnan", "ninf"}:
        return Meaning(compute, array_width=array_width)
    type = op.results[0].type.scalar

    def breaks_promise(*operands: Any) -> bool:
        result = compute(*operands)
        numbers = [
            *operands,
            *([round_float(result, type)] if isinstance(result, float) and isinstance(type, FloatType) else []),
        ]
        return ("nnan" in flags and any(map(math.isnan, numbers))) or (
            "ninf" in flags and any(map(math.isinf, numbers))
        )

    return Meaning(compute, array_width=0, poison=(breaks_promise, "its fastmath flags rule out a NaN or infinity"))


def _maximum(a: Any, b: Any) -> Any:
    # Equal numbers may still be two zeros, whose sum is negative only if both are.
    return where(_is_nan(a) | _is_nan(b) | ((a == 0) & (b == 0)), a + b, _larger(a, b))


def _minimum(a: Any, b: Any) -> Any:
    return where(_is_nan(a) | _is_nan(b), a + b, -_maximum(-a, -b))


def _passing_over_nan(combine: Binary) -> Binary:
    return lambda a, b: where(_is_nan(a), b, where(_is_nan(b), a, combine(a, b)))


_FLOAT_OPS: dict[type[Op], Callable[..., Any]] = {
    arith.NegF: operator.neg,
    arith.AddF: operator.add,
    arith.SubF: operator.sub,
    arith.MulF: operator.mul,
    arith.DivF: divide,
    arith.MaximumF: _maximum,
    arith.MinimumF: _minimum,
    arith.MaxNumF: _passing_over_nan(_maximum),
    arith.MinNumF: _passing_over_nan(_minimum),
    arith.ExtF: operator.pos,
}
meaning(*_FLOAT_OPS)(lambda op: float_op(op, _FLOAT_OPS[type(op)]))


@meaning(arith.RemF)
def _float_remainder(op: arith.RemF) -> Meaning:
    return float_op(op, lambda a, b: math.nan if math.isinf(a) or b == 0 else math.fmod(a, b), array_width=0)


@meaning(arith.CmpF)
def _compare_floats(op: arith.CmpF) -> Meaning:
    predicate = op.predicate
    holds_if_unordered = predicate[0] == "u" or predicate == "true"
    always = predicate in ("ord", "true")
    relation: Binary = getattr(operator, predicate[1:], lambda a, b: (a == a) & always)
    return float_op(op, lambda a, b: where(_is_nan(a) | _is_nan(b), holds_if_unordered, relation(a, b)))


@meaning(arith.ExtSI, arith.ExtUI, arith.IndexCast, arith.IndexCastUI, arith.TruncI)
def _resize_integer(op: Op) -> Meaning:
    if isinstance(op, arith.TruncI) and op.overflow:
        return Meaning(operator.pos, array_width=32, poison=(_overflows(op, operator.pos), "it lost bits"))
    return Meaning(operator.pos, unsigned=isinstance(op, arith.ExtUI | arith.IndexCastUI))


@meaning(arith.SIToFP, arith.UIToFP)
def _integer_to_float(op: Op) -> Meaning:
    # A wider integer would be rounded twice on its way through an f64 array.
    return Meaning(operator.pos, unsigned=isinstance(op, arith.UIToFP), array_width=53)


@meaning(arith.FPToSI, arith.FPToUI)
def _float_to_integer(op: Op) -> Meaning:
    width = op.result.type.scalar.expect(IntegralType).width
    low, high = (0, 1 << width) if isinstance(op, arith.FPToUI) else (-(1 << width >> 1), 1 << width >> 1)
    return Meaning(int, array_width=0, poison=(lambda a: not low - 1 < a < high, "the float was out of range"))


def _rounding(type: FloatType, mode: str | None) -> Callable[[Any], Any]:
    def directed(value: float) -> float:
        bits = type.encoding.encode(value)
        nearest = type.encoding.decode(bits)
        if nearest == value or math.isnan(nearest):
            return nearest
        # Neighbouring bit patterns are neighbouring magnitudes.
        other = type.encoding.decode(bits + (1 if abs(nearest) < abs(value) else -1))
        inner, outer = sorted((nearest, other), key=abs)
        if mode == "to_nearest_away":
            return outer if value - inner == outer - value else nearest
        return outer if mode == ("upward" if value > 0 else "downward") else inner

    return operator.pos if mode in (None, "to_nearest_even") else directed


@meaning(arith.TruncF)
def _narrow_float(op: arith.TruncF) -> Meaning:
    rounding = _rounding(op.result.type.scalar.expect(FloatType), op.rounding)
    return float_op(op, rounding, array_width=64 if rounding is operator.pos else 0)


def _power_of_two(scale: float) -> float:
    """A scale counts only for its exponent."""
    return (
        math.ldexp(0.5, math.frexp(scale)[1])
        if math.isfinite(scale) and scale
        else 2.0**-127
        if scale == 0
        else math.nan
    )


@meaning(arith.ScalingExtF)
def _scale_up(op: arith.ScalingExtF) -> Meaning:
    return float_op(op, lambda a, scale: a * _power_of_two(scale), array_width=0)


@meaning(arith.ScalingTruncF)
def _scale_down(op: arith.ScalingTruncF) -> Meaning:
    rounding = _rounding(op.result.type.scalar.expect(FloatType), op.rounding)
    return float_op(op, lambda a, scale: rounding(a / _power_of_two(scale)), array_width=0)


@meaning(arith.Bitcast)
def _reinterpret(op: arith.Bitcast) -> Meaning:
    source, result = op.source.type.scalar, op.result.type.scalar
    to_bits = source.encoding.encode if isinstance(source, FloatType) else operator.pos
    from_bits = result.encoding.decode if isinstance(result, FloatType) else operator.pos
    return Meaning(lambda a: from_bits(to_bits(a)), unsigned=True, array_width=0)
