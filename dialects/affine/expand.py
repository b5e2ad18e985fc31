"""Affine expressions as `arith` ops."""

from __future__ import annotations

from pyopt.affine.expressions import AffineVariable
from pyopt.dialects import arith
from pyopt.dialects.affine.operands import Applied
from pyopt.ir import AffineBinary, AffineExpr, Builder, Value, require


def expand(b: Builder, applied: Applied) -> list[Value]:
    """Computes each result of a map. Raises IRError for a division by a constant below 1."""

    def value_of(expr: AffineExpr) -> Value:
        if isinstance(expr, AffineVariable):
            return applied.operand(expr)
        if not isinstance(expr, AffineBinary):
            return b(arith.Constant.of(expr.constant or 0))
        if expr.is_division and expr.right.constant is not None:
            what = "modulo" if expr.kind == "mod" else "division"
            require(expr.right.constant > 0, f"{what} by non-positive value is not supported")
        return _OPERATORS[expr.kind](b, value_of(expr.left), value_of(expr.right))

    return [value_of(expr) for expr in applied.map.results]


def modulo(b: Builder, left: Value, right: Value) -> Value:
    """`remsi` has the dividend's sign, and `mod` is never negative."""
    remainder = b(arith.RemSI(left, right))
    is_negative = b(arith.CmpI(remainder, b(arith.Constant.of(0, left.type)), predicate="slt"))
    return b(arith.Select(is_negative, b(arith.AddI(remainder, right)), remainder))


def _floor_quotient(b: Builder, left: Value, right: Value) -> Value:
    """For a < 0, a floordiv n = -1 - (-1 - a) / n."""
    zero, minus_one = b(arith.Constant.of(0)), b(arith.Constant.of(-1))
    is_negative = b(arith.CmpI(left, zero, predicate="slt"))
    quotient = b(arith.DivSI(b(arith.Select(is_negative, b(arith.SubI(minus_one, left)), left)), right))
    return b(arith.Select(is_negative, b(arith.SubI(minus_one, quotient)), quotient))


def _ceiling_quotient(b: Builder, left: Value, right: Value) -> Value:
    """a ceildiv n = -(-a / n) for a <= 0, and (a - 1) / n + 1 otherwise."""
    zero, one = b(arith.Constant.of(0)), b(arith.Constant.of(1))
    at_most_zero = b(arith.CmpI(left, zero, predicate="sle"))
    dividend = b(arith.Select(at_most_zero, b(arith.SubI(zero, left)), b(arith.SubI(left, one))))
    quotient = b(arith.DivSI(dividend, right))
    return b(arith.Select(at_most_zero, b(arith.SubI(zero, quotient)), b(arith.AddI(quotient, one))))


def _sum(b: Builder, left: Value, right: Value) -> Value:
    return b(arith.AddI(left, right))


def _product(b: Builder, left: Value, right: Value) -> Value:
    return b(arith.MulI(left, right, overflow=["nsw"]))


_OPERATORS = {"+": _sum, "*": _product, "mod": modulo, "floordiv": _floor_quotient, "ceildiv": _ceiling_quotient}


def expand_extremum(b: Builder, applied: Applied, greatest: bool) -> Value:
    """The least, or the greatest, of a map's results."""
    best, *others = expand(b, applied)
    for value in others:
        best = b((arith.MaxSI if greatest else arith.MinSI)(best, value))
    return best
