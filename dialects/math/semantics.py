"""What each op computes from scalars: in f64, with C's answers where Python would raise."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from pyopt.dialects import math as ops
from pyopt.dialects.arith.semantics import float_op, operand_width
from pyopt.ir import FloatType, Op
from pyopt.ir.meaning import Meaning, divide, meaning

Unary = Callable[[float], float]


def _total(function: Unary, poles: dict[float, float] | None = None, is_odd: bool = False) -> Unary:
    """NaN outside the domain, and infinity on overflow or at one of the `poles`."""

    def total(x: float) -> float:
        try:
            return function(x)
        except ValueError:
            return (poles or {}).get(x, math.nan)
        except OverflowError:
            return math.copysign(math.inf, x if is_odd else 1)

    return total


def _to_integer(rounding: Callable[[float], int]) -> Unary:
    return lambda x: math.copysign(rounding(x), x) if math.isfinite(x) else x


def _power(base: float, exponent: float) -> float:
    sign = base if exponent % 2 == 1 else 1
    try:
        return math.pow(base, exponent)
    except OverflowError:
        return math.copysign(math.inf, sign)
    except ValueError:
        return math.copysign(math.inf, sign) if base == 0 else math.nan


_sqrt, _sin, _cos = _total(math.sqrt), _total(math.sin), _total(math.cos)
_AT_ZERO = {0.0: -math.inf}
_FLOAT_OPS: dict[type[Op], Callable[..., Any]] = {
    ops.Acos: _total(math.acos),
    ops.Acosh: _total(math.acosh),
    ops.Asin: _total(math.asin),
    ops.Asinh: math.asinh,
    ops.Atan: math.atan,
    ops.Atan2: math.atan2,
    ops.Atanh: _total(math.atanh, {1.0: math.inf, -1.0: -math.inf}),
    ops.Cbrt: math.cbrt,
    ops.Ceil: _to_integer(math.ceil),
    ops.CopySign: math.copysign,
    ops.Cos: _cos,
    ops.Cosh: _total(math.cosh),
    ops.Erf: math.erf,
    ops.Erfc: math.erfc,
    ops.Exp: _total(math.exp),
    ops.Exp2: _total(math.exp2),
    ops.ExpM1: _total(math.expm1),
    ops.FPowI: lambda base, exponent: math.copysign(_power(abs(base), exponent), base if exponent % 2 else 1),
    ops.Floor: _to_integer(math.floor),
    ops.IsFinite: math.isfinite,
    ops.IsInf: math.isinf,
    ops.IsNaN: math.isnan,
    ops.Log: _total(math.log, _AT_ZERO),
    ops.Log10: _total(math.log10, _AT_ZERO),
    ops.Log1p: _total(math.log1p, {-1.0: -math.inf}),
    ops.Log2: _total(math.log2, _AT_ZERO),
    ops.PowF: _power,
    ops.Round: _to_integer(lambda x: math.floor(abs(x)) + (abs(x) % 1 >= 0.5)),
    ops.RoundEven: _to_integer(round),
    ops.Rsqrt: lambda x: divide(1.0, _sqrt(x)),
    ops.Sin: _sin,
    ops.SinCos: lambda x: (_sin(x), _cos(x)),
    ops.Sinh: _total(math.sinh, is_odd=True),
    ops.Sqrt: _sqrt,
    ops.Tan: _total(math.tan),
    ops.Tanh: math.tanh,
    ops.Trunc: _to_integer(math.trunc),
}
meaning(*_FLOAT_OPS)(lambda op: float_op(op, _FLOAT_OPS[type(op)], array_width=0))
meaning(ops.AbsF)(lambda op: float_op(op, abs))
meaning(ops.AbsI)(lambda op: Meaning(abs))
meaning(ops.CtPop)(lambda op: Meaning(int.bit_count, unsigned=True, array_width=0))


@meaning(ops.ClampF)
def _clamp(op: ops.ClampF) -> Meaning:
    def clamp(x: float, low: float, high: float) -> float:
        return math.nan if any(map(math.isnan, (x, low, high))) else min(max(x, low), high)

    return Meaning(clamp, array_width=0, poison=(lambda x, low, high: low > high, "its range was empty"))


@meaning(ops.IsNormal)
def _is_normal(op: Op) -> Meaning:
    smallest = 2.0 ** (1 - op.operands[0].type.scalar.expect(FloatType).encoding.bias)
    return float_op(op, lambda x: (abs(x) >= smallest) & (abs(x) < math.inf))


@meaning(ops.Fma)
def _fused_multiply_add(op: ops.Fma) -> Meaning:
    encoding = op.result.type.scalar.expect(FloatType).encoding

    def fma(a: float, b: float, c: float) -> float:
        if not (math.isfinite(a) and math.isfinite(b)):
            return a * b + c
        if not math.isfinite(c):
            return c
        exact = Fraction(a) * Fraction(b) + Fraction(c)
        return encoding.decode(encoding.encode_ratio(exact < 0, *abs(exact).as_integer_ratio())) if exact else a * b + c

    return float_op(op, fma, array_width=0)


@meaning(ops.Ctlz, ops.Cttz)
def _count_zeros(op: Op) -> Meaning:
    width = operand_width(op)
    if isinstance(op, ops.Ctlz):
        return Meaning(lambda x: width - x.bit_length(), unsigned=True, array_width=0)
    return Meaning(lambda x: (x & -x).bit_length() - 1 if x else width, unsigned=True, array_width=0)


@meaning(ops.IPowI)
def _integer_power(op: Op) -> Meaning:
    modulus = 1 << operand_width(op)

    def power(base: int, exponent: int) -> int:
        return pow(base, abs(exponent), modulus) if exponent >= 0 or abs(base) == 1 else 0

    return Meaning(power, array_width=0, undefined=[(lambda base, exponent: base == 0 > exponent, "division by zero")])
