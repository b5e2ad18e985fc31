from __future__ import annotations

import math

from pyopt.dialects import arith, build
from pyopt.dialects.arith import narrow_floats
from pyopt.dialects.arith.divisions import ROUNDED_DIVISIONS, expand_division
from pyopt.dialects.arith.formulas import Formula, Number
from pyopt.dialects.arith.narrow_floats import E2M1, E8M0, bits
from pyopt.ir import FloatType, IRError, Op, Type, Value, bf16, constant_float, f32
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Converter, Lowerings, convert
from pyopt.rewrite.conversion import fold_first

# The comparison under which the left operand wins.
_EXTREMA: dict[type[Op], str] = {
    arith.MaxSI: "sgt",
    arith.MinSI: "slt",
    arith.MaxUI: "ugt",
    arith.MinUI: "ult",
    arith.MaximumF: "ugt",
    arith.MinimumF: "ult",
    arith.MaxNumF: "ugt",
    arith.MinNumF: "ult",
}
_ALWAYS = (*_EXTREMA, *ROUNDED_DIVISIONS, arith.ScalingExtF, arith.ScalingTruncF)

lowerings = Lowerings()
lowerings(*_ALWAYS, arith.ExtF, arith.TruncF)(fold_first)
lowerings(*ROUNDED_DIVISIONS)(expand_division)


class ArithExpand(Pass, name="arith-expand"):
    """Rewrites rounding divisions, minima, maxima and scaling conversions into simpler `arith` ops.

    On request, conversions of narrow floats become integer arithmetic too.
    """

    include_bf16 = Option(False, "Expand conversions between bf16 and f32.")
    include_f4e2m1 = Option(False, "Expand conversions to and from f4E2M1FN.")
    include_f8e8m0 = Option(False, "Expand conversions to and from f8E8M0FNU.")

    example = """
        func.func @f(%a: i32, %b: i32) -> i32 {
          %0 = arith.ceildivui %a, %b : i32
          return %0 : i32
        }
    """

    def run(self, op: Op) -> None:
        convert(op, lowerings, self._is_illegal)

    def _is_illegal(self, op: Op) -> bool:
        if not isinstance(op, arith.ExtF | arith.TruncF):
            return isinstance(op, _ALWAYS)
        types = op.source.type.scalar, op.result.type.scalar
        narrow, wide = types if isinstance(op, arith.ExtF) else types[::-1]
        asked = {bf16: self.include_bf16 and wide is f32, E2M1: self.include_f4e2m1, E8M0: self.include_f8e8m0}
        return asked.get(narrow.expect(FloatType), False)


@lowerings(*_EXTREMA)
def compare_and_select(op: arith.IntegerBinaryOp | arith.FloatBinaryOp, c: Converter) -> Value:
    a, b = map(Formula(c), op.operands)
    winner = a.compare(_EXTREMA[type(op)], b).choose(a, b)
    if isinstance(op, arith.MaxNumF | arith.MinNumF):
        winner = a.compare("uno", a).choose(b, winner)
    elif isinstance(op, arith.MaximumF | arith.MinimumF):
        winner = b.compare("uno", b).choose(b, winner)
        if _may_pick_wrong_zero(op):
            zero = bits(a) & bits(b) if isinstance(op, arith.MaximumF) else bits(a) | bits(b)
            winner = a.compare("oeq", b).choose(zero.cast(arith.Bitcast, op.result.type.scalar), winner)
    return winner.value


def _may_pick_wrong_zero(op: arith.MaximumF | arith.MinimumF) -> bool:
    """-0.0 is less than +0.0 here, but they compare equal, which selects the right operand."""
    right, losing_sign = constant_float(op.rhs), -1 if isinstance(op, arith.MaximumF) else 1
    return "nsz" not in op.fastmath and (right is None or (right == 0 and math.copysign(1, right) == losing_sign))


def _as_float(x: Number, element: Type, rounding: str | None = None) -> Number:
    source = x.value.type.scalar
    kind = arith.cast_op(source, element)
    if kind is None:
        return x.formula(build.convert(x.formula.builder, x.value, element))
    return x.cast(kind, element, fastmath=x.formula.fastmath or None, **{"rounding": rounding} if rounding else {})


@lowerings(arith.ExtF)
def widen(op: arith.ExtF, c: Converter) -> Value:
    by_source = {bf16: narrow_floats.from_bf16, E8M0: narrow_floats.from_e8m0, E2M1: narrow_floats.from_e2m1}
    single = by_source[op.source.type.scalar.expect(FloatType)](Formula(c, op.fastmath)(op.source))
    return _as_float(single, op.result.type.scalar).value


@lowerings(arith.TruncF)
def narrow(op: arith.TruncF, c: Converter) -> Value:
    target, toward_zero = op.result.type.scalar, op.rounding == "toward_zero"
    if op.rounding not in (None, "to_nearest_even") and not (toward_zero and target is E8M0):
        raise IRError(f"the rounding mode {op.rounding} cannot be expanded")
    if op.source.type.scalar.expect(FloatType).width > f32.width:
        raise IRError("it would be rounded twice; truncate to f32 first if that will do")
    single = _as_float(Formula(c, op.fastmath)(op.source), f32)
    if target is E8M0:
        return narrow_floats.to_e8m0(single, toward_zero).value
    return (narrow_floats.to_bf16 if target is bf16 else narrow_floats.to_e2m1)(single).value


def _power_of_two(scale: Number, element: Type) -> Number:
    """A scale counts only for its exponent."""
    type = scale.value.type.scalar.expect(FloatType)
    if type is not E8M0:
        if type.width < 16:
            raise IRError(f"a scale of '{type}' cannot be expanded")
        scale = _as_float(scale, E8M0, "toward_zero")
    return _as_float(scale, element)


def _holding_any_scale(element: Type) -> Type:
    """A type in which no scale overflows or vanishes."""
    return element if element.expect(FloatType).encoding.exponent_bits >= E8M0.encoding.exponent_bits else f32


@lowerings(arith.ScalingExtF)
def multiply_by_scale(op: arith.ScalingExtF, c: Converter) -> Value:
    source, scale = map(Formula(c, op.fastmath), op.operands)
    wide = _holding_any_scale(op.result.type.scalar)
    factor = _power_of_two(scale, wide)
    return _as_float(_as_float(source, wide) * factor, op.result.type.scalar).value


@lowerings(arith.ScalingTruncF)
def divide_by_scale(op: arith.ScalingTruncF, c: Converter) -> Value:
    # The quotient may be infinite where the result is just the largest number.
    source, scale = map(Formula(c, op.fastmath and op.fastmath - {"ninf"}), op.operands)
    wide = _holding_any_scale(op.source.type.scalar)
    divisor = _power_of_two(scale, wide)
    return _as_float(_as_float(source, wide) / divisor, op.result.type.scalar, op.rounding).value
