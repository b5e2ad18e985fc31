"""What each op computes from scalars: in f64, with C's answers where Python would raise."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from pyopt.algebra import Term, applied, larger, meaning, poison_if, select, smaller, undefined_if
from pyopt.algebra.terms import standard
from pyopt.dialects import math as ops
from pyopt.dialects.arith.semantics import float_meanings, is_infinite, within_fastmath
from pyopt.ir import FloatType, Op, f64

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


_sign = standard("sign", partial(math.copysign, 1.0))
_sqrt, _sin, _cos = standard("sqrt", _total(math.sqrt)), _total(math.sin), _total(math.cos)
_AT_ZERO = {0.0: -math.inf}
_IN_F64: dict[type[Op], Callable[..., float]] = {
    ops.Acos: _total(math.acos),
    ops.Acosh: _total(math.acosh),
    ops.Asin: _total(math.asin),
    ops.Asinh: math.asinh,
    ops.Atan: math.atan,
    ops.Atan2: math.atan2,
    ops.Atanh: _total(math.atanh, {1.0: math.inf, -1.0: -math.inf}),
    ops.Cbrt: math.cbrt,
    ops.Ceil: standard("ceil", _to_integer(math.ceil)),
    ops.Cos: _cos,
    ops.Cosh: _total(math.cosh),
    ops.Erf: math.erf,
    ops.Erfc: math.erfc,
    ops.Exp: _total(math.exp),
    ops.Exp2: _total(math.exp2),
    ops.ExpM1: _total(math.expm1),
    ops.FPowI: lambda base, exponent: math.copysign(_power(abs(base), exponent), base if exponent % 2 else 1),
    ops.Floor: standard("floor", _to_integer(math.floor)),
    ops.Log: _total(math.log, _AT_ZERO),
    ops.Log10: _total(math.log10, _AT_ZERO),
    ops.Log1p: _total(math.log1p, {-1.0: -math.inf}),
    ops.Log2: _total(math.log2, _AT_ZERO),
    ops.PowF: _power,
    ops.Round: standard("round", _to_integer(lambda x: math.floor(abs(x)) + (abs(x) % 1 >= 0.5))),
    ops.RoundEven: standard("roundeven", _to_integer(round)),
    ops.Sin: _sin,
    ops.Sinh: _total(math.sinh, is_odd=True),
    ops.Sqrt: _sqrt,
    ops.Tan: _total(math.tan),
    ops.Tanh: math.tanh,
    ops.Trunc: standard("trunc", _to_integer(math.trunc)),
}


def with_sign_of(magnitude: Term, sign: Term) -> Term:
    return select(applied(_sign, f64, sign) < 0.0, -abs(magnitude), abs(magnitude))


float_meanings({op: partial(applied, function, f64) for op, function in _IN_F64.items()})
float_meanings(
    {
        ops.AbsF: abs,
        ops.CopySign: with_sign_of,
        ops.IsFinite: lambda x: abs(x) < math.inf,
        ops.IsInf: is_infinite,
        ops.IsNaN: lambda x: x.is_nan,
        ops.Rsqrt: lambda x: 1.0 / applied(_sqrt, f64, x),
    }
)
meaning(ops.AbsI)(lambda op, x: abs(x))


@meaning(ops.SinCos)
def _sine_and_cosine(op: Op, x: Term) -> list[Term]:
    return [within_fastmath(op, applied(function, f64, x), x) for function in (_sin, _cos)]


@meaning(ops.ClampF)
def _clamp(op: Op, x: Term, low: Term, high: Term) -> Term:
    poison_if(low > high, "its range was empty")
    return select(x.is_nan | low.is_nan | high.is_nan, math.nan, smaller(high, larger(low, x)))


@meaning(ops.IsNormal)
def _is_normal(op: Op, x: Term) -> Term:
    smallest = 2.0 ** op.operands[0].type.scalar.expect(FloatType).encoding.lowest_exponent
    return within_fastmath(op, (abs(x) >= smallest) & (abs(x) < math.inf), x)


@meaning(ops.Fma)
def fused_multiply_add(op: Op, *operands: Term) -> Term:
    encoding = op.result.type.scalar.expect(FloatType).encoding

    def fma(a: float, b: float, c: float) -> float:
        if not (math.isfinite(a) and math.isfinite(b)):
            return a * b + c
        if not math.isfinite(c):
            return c
        (an, ad), (bn, bd), (cn, cd) = a.as_integer_ratio(), b.as_integer_ratio(), c.as_integer_ratio()
        exact, below = an * bn * cd + cn * ad * bd, ad * bd * cd
        if encoding is f64.encoding and abs(exact) < below << 1023:
            return exact / below if exact else a * b + c  # Python rounds a quotient of integers once
        return encoding.decode(encoding.encode_ratio(exact < 0, abs(exact), below)) if exact else a * b + c

    return within_fastmath(op, applied(standard("fma", fma), f64, *operands), *operands)


_COUNTS: dict[type[Op], tuple[str, Callable[[int, int], int]]] = {
    ops.CtPop: ("popcount", lambda width, x: x.bit_count()),
    ops.Ctlz: ("leading zeros", lambda width, x: width - x.bit_length()),
    ops.Cttz: ("trailing zeros", lambda width, x: (x & -x).bit_length() - 1 if x else width),
}


@meaning(*_COUNTS)
def _count_bits(op: Op, x: Term) -> Term:
    name, count = _COUNTS[type(op)]
    return applied(standard(name, partial(count, x.width)), op.results[0].type.scalar, x.unsigned)


@meaning(ops.IPowI)
def _integer_power(op: Op, base: Term, exponent: Term) -> Term:
    def power(x: int, n: int) -> int:
        return pow(x, abs(n), 1 << base.width) if n >= 0 or abs(x) == 1 else 0

    undefined_if((base == 0) & (exponent < 0), "division by zero")
    return applied(power, op.result.type.scalar, base, exponent)
