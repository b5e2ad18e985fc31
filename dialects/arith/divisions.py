"""The divisions that round up or down, from those that round toward zero. No step overflows."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.dialects import arith
from pyopt.dialects.arith.formulas import Formula, Number
from pyopt.ir import Builder, Op, Value


def _is_inexact(a: Number, b: Number, quotient: Number) -> Number:
    return a.compare("ne", quotient * b)


def _signed_ceiling(a: Number, b: Number) -> Number:
    zero, one, quotient = a.like(0), a.like(1), a / b
    is_low = _is_inexact(a, b, quotient) & a.compare("slt", zero).compare("eq", b.compare("slt", zero))
    return is_low.choose(quotient + one, quotient)


def _signed_floor(a: Number, b: Number) -> Number:
    quotient = a / b
    is_inexact, zero = _is_inexact(a, b, quotient), a.like(0)
    is_high = is_inexact & a.compare("slt", zero).compare("ne", b.compare("slt", zero))
    return is_high.choose(quotient + a.like(-1), quotient)


def _unsigned_ceiling(a: Number, b: Number) -> Number:
    zero = a.like(0)
    is_zero, one = a.compare("eq", zero), a.like(1)
    return is_zero.choose(zero, (a - one).apply(arith.DivUI, b) + one)


ROUNDED_DIVISIONS: dict[type[Op], Callable[[Number, Number], Number]] = {
    arith.CeilDivSI: _signed_ceiling,
    arith.FloorDivSI: _signed_floor,
    arith.CeilDivUI: _unsigned_ceiling,
}


def expand_division(op: Op, b: Builder) -> Value:
    return ROUNDED_DIVISIONS[type(op)](*map(Formula(b), op.operands)).value
