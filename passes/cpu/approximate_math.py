from __future__ import annotations

import math as numbers
from collections.abc import Callable, Sequence

from pyopt.dialects import arith, math
from pyopt.dialects.arith.formulas import Formula, Number
from pyopt.ir import BaseTensorType, Builder, Op, Value, bf16, constant_float, constant_int, f16, f32, i32
from pyopt.pipeline import Pass

# Minimax fits of the relative error, lowest power first. The quotients are in x², and reach 1 at their limits.
_EXP = (1.0, 0.9999997, 0.49999148, 0.16667637, 0.04189812, 0.008290293)
_ERF = (
    4.0,
    (1.1283792, 0.18986914, 0.0526884, 0.0037441568, 0.0002847468, 2.060225e-06),
    (1.0, 0.5016001, 0.11389639, 0.014927723, 0.001157848, 3.8185484e-05),
)
_TANH = (
    9.0,
    (1.0, 0.13412432, 0.0035329845, 2.1230897e-05, 1.42356225e-08),
    (1.0, 0.46745756, 0.026018977, 0.00033470316, 8.1325715e-07),
)
# The first part has so few bits that its multiples are exact.
_LN2_HIGH = 355 / 512
_LN2_LOW = numbers.log(2) - _LN2_HIGH
_SMALL_POWERS = (2, 3, 4)


class ApproximateMath(Pass, name="approximate-math"):
    """Replaces `exp`, `erf`, `tanh` and small whole powers by arithmetic that has vector instructions.

    It takes scalars and vectors of `f32`, and computes `f16` and `bf16` as that. The relative error is below 4e-7,
    except that `exp` gives 0 for results under 2e-38. Infinities and NaN give what they should.
    """

    example = """
        func.func @f(%x: vector<8xf32>) -> vector<8xf32> {
          %three = arith.constant dense<3.0> : vector<8xf32>
          %cube = math.powf %x, %three : vector<8xf32>
          return %cube : vector<8xf32>
        }
    """

    def run(self, op: Op) -> None:
        for each in op.walk():
            if (formula := _formula_of(each)) is None:
                continue
            type = each.results[0].type
            if type.scalar in (f32, f16, bf16) and not isinstance(type, BaseTensorType):
                x = Formula(Builder(each.loc).before(each), ["contract"])(each.operands[0])
                y = (
                    formula(x)
                    if type.scalar is f32
                    else formula(x.cast(arith.ExtF, f32)).cast(arith.TruncF, type.scalar)
                )
                each.results[0].replace_uses(y.value)
                each.erase()


def _formula_of(op: Op) -> Callable[[Number], Number] | None:
    match op:
        case math.Exp():
            return _exp
        case math.Erf():
            return lambda x: _sigmoid(x, *_ERF)
        case math.Tanh():
            return lambda x: _sigmoid(x, *_TANH)
        case math.PowF() | math.FPowI() if (power := _constant(op.operands[1])) in _SMALL_POWERS:
            return lambda x: x * x if power == 2 else x * x * x if power == 3 else (square := x * x) * square
    return None


def _constant(value: Value) -> float | None:
    return constant_float(value) or constant_int(value)


def _exp(x: Number) -> Number:
    """As 2e^r times 2^(n - 1), since 2^n is no float where the result still is one."""
    x = _clamped(x, -87.5, 89)
    # The sum has no bits behind the point, and its last ones are the biased exponent of 2^(n - 1).
    rounder = x.like(1.5 * 2**23 + 126)
    rounded = x * x.like(1 / numbers.log(2)) + rounder
    n = rounded - rounder
    r = n * x.like(-_LN2_LOW) + (n * x.like(-_LN2_HIGH) + x)
    bits = rounded.cast(arith.Bitcast, i32)
    return _polynomial([2 * each for each in _EXP], r) * (bits << bits.like(23)).cast(arith.Bitcast, f32)


def _sigmoid(x: Number, limit: float, above: Sequence[float], below: Sequence[float]) -> Number:
    x = _clamped(x, -limit, limit)
    square = x * x
    return _clamped(x * _polynomial(above, square) / _polynomial(below, square), -1, 1)


def _clamped(x: Number, least: float, greatest: float) -> Number:
    """NaN stays. Unlike `minimumf` and `maximumf`, each half is one instruction."""
    low, high = x.like(least), x.like(greatest)
    x = x.compare("olt", low).choose(low, x)
    return x.compare("ogt", high).choose(high, x)


def _polynomial(coefficients: Sequence[float], x: Number) -> Number:
    total = x.like(coefficients[-1])
    for each in reversed(coefficients[:-1]):
        total = total * x + x.like(each)
    return total
