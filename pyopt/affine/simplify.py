"""Brings affine expressions into MLIR's simplified form: a sum of terms, each with one integer coefficient."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

from pyopt.affine.expressions import (
    INT64,
    OPERATORS,
    AffineBinary,
    AffineConstant,
    AffineDim,
    AffineExpr,
    AffineKind,
    AffineSymbol,
    AffineVariable,
    split_constant,
)
from pyopt.affine.maps import Map

M = TypeVar("M", bound=Map)
_ZERO, _ONE = AffineConstant(0), AffineConstant(1)

# The least and greatest values of something; None where there is no known limit.
Range = tuple[int | None, int | None]
# A sum: the coefficient of each column. A column is a variable, the number of an opaque term, or None for 1.
_Row = dict[AffineVariable | int | None, int]


class _NotLinearError(Exception):
    """The expression divides by a constant below 1, or a coefficient does not fit in 64 bits."""


def _combined(row: _Row, other: _Row, factor: int = 1) -> _Row:
    """`row + other * factor`"""
    total = row.copy()
    for column, coefficient in other.items():
        total[column] = total.get(column, 0) + coefficient * factor
        if total[column] not in INT64:
            raise _NotLinearError
        if not total[column]:
            del total[column]
    return total


class _Sums:
    """Writes expressions as rows. What is not linear becomes an opaque term; those are numbered as they are met."""

    def __init__(self) -> None:
        self.opaque: list[AffineExpr] = []
        self._rows: dict[AffineExpr, _Row] = {}

    def row(self, expr: AffineExpr) -> _Row:
        if isinstance(expr, AffineVariable):
            return {expr: 1}
        if not isinstance(expr, AffineBinary):
            return {None: expr.constant} if expr.constant else {}
        if expr not in self._rows:
            self._rows[expr] = self._operator_row(expr)
        return self._rows[expr]

    def _operator_row(self, expr: AffineBinary) -> _Row:
        left, right, number = self.row(expr.left), self.row(expr.right), expr.right.constant
        if expr.kind == "+":
            return _combined(left, right)
        if number is None:
            return self._opaque_row(OPERATORS[expr.kind](self.expression(left), self.expression(right)))
        if expr.kind == "*":
            return _combined({}, left, number)
        if number < 1:
            raise _NotLinearError
        common = math.gcd(number, *left.values())
        quotient = {column: coefficient // common for column, coefficient in left.items()}
        if common != number:
            divide = OPERATORS["ceildiv" if expr.kind == "ceildiv" else "floordiv"]
            quotient = self._opaque_row(divide(self.expression(quotient), number // common))
        return _combined(left, quotient, -number) if expr.kind == "mod" else quotient

    def _opaque_row(self, term: AffineExpr) -> _Row:
        if term not in self.opaque:
            self.opaque.append(term)
        return {self.opaque.index(term): 1}

    def terms(self, row: _Row) -> list[tuple[AffineExpr, int]]:
        """Dimensions, symbols, opaque terms and then the constant, each with its coefficient."""
        variables = sorted((each for each in row if isinstance(each, AffineVariable)), key=lambda each: each.order)
        numbered = sorted(each for each in row if isinstance(each, int))
        terms: list[tuple[AffineExpr, int]] = [(each, row[each]) for each in variables]
        terms += [(self.opaque[each], row[each]) for each in numbered]
        return [*terms, (_ONE, row[None])] if None in row else terms

    def expression(self, row: _Row) -> AffineExpr:
        return _total(self.terms(row))

    def semi_affine_expression(self, row: _Row) -> AffineExpr:
        """Groups the simple terms by the position of their first variable: `d0 + d0 * s0 + s0 + d1 + s1`."""
        variables = sum(isinstance(each, AffineVariable) for each in row)

        def place(numbered: tuple[int, tuple[AffineExpr, int]]) -> tuple[float, int, int]:
            at, (term, _) = numbered
            if at < variables and isinstance(term, AffineVariable):
                return term.position, 3 if term.is_symbolic else 0, 0
            if not isinstance(term, AffineBinary) or not isinstance(term.left, AffineVariable) or term.right.depth:
                return math.inf, 0, at
            if term.left.is_symbolic:
                return term.left.position, 4, at
            if isinstance(term.right, AffineVariable):
                return term.left.position, 2, term.right.position
            return term.left.position, 1, -at

        return _total(term for _, term in sorted(enumerate(self.terms(row)), key=place))


def _total(terms: Iterable[tuple[AffineExpr, int]]) -> AffineExpr:
    total: AffineExpr = _ZERO
    for term, coefficient in terms:
        total += term * coefficient
    return total


def summands(expr: AffineExpr) -> list[AffineExpr]:
    """The operands of a sum, however it is bracketed."""
    found, pending = [], [expr]
    while pending:
        each = pending.pop()
        if isinstance(each, AffineBinary) and each.kind == "+":
            pending += [each.right, each.left]
        else:
            found.append(each)
    return found


def _exact_quotient(expr: AffineExpr, symbol: AffineExpr) -> AffineExpr | None:
    """`expr / symbol`, if every term has that factor."""
    if not isinstance(expr, AffineBinary):
        return _ONE if expr is symbol else _ZERO if expr is _ZERO else None
    if expr.kind not in ("+", "*", "mod"):
        return None
    left, right = _exact_quotient(expr.left, symbol), _exact_quotient(expr.right, symbol)
    if expr.kind == "*":
        return left * expr.right if left else expr.left * right if right else None
    return OPERATORS[expr.kind](left, right) if left and right else None


def _quotient(kind: AffineKind, expr: AffineExpr, symbol: AffineExpr) -> AffineExpr | None:
    """`expr <kind> symbol` without that division. Divisions that round the same way may swap places."""
    exact = _exact_quotient(expr, symbol)
    if exact or not isinstance(expr, AffineBinary):
        return exact
    if expr.kind == kind and (expr.right.constant is None or expr.right.constant > 0):
        inner = _quotient(kind, expr.left, symbol)
        return inner and OPERATORS[kind](inner, expr.right)
    # A sum is rounded once, so at most one of its parts may be.
    if expr.kind == "+" and (_exact_quotient(expr.left, symbol) or _exact_quotient(expr.right, symbol)):
        left, right = _quotient(kind, expr.left, symbol), _quotient(kind, expr.right, symbol)
        return left + right if left and right else None
    return None


def _is_rounded_down(expr: AffineExpr, modulus: AffineExpr) -> bool:
    """Whether it is `e - e mod modulus`."""
    parts = summands(expr)
    for at, part in enumerate(parts):
        term, factor = split_constant("*", part) or (part, 1)
        if factor == -1 and isinstance(term, AffineBinary) and term.kind == "mod" and term.right is modulus:
            rest = _total((each, 1) for each in parts[:at] + parts[at + 1 :])
            if simplify(rest - term.left) is _ZERO:
                return True
    return False


@lru_cache(maxsize=1 << 14)
def _cancel_symbols(expr: AffineExpr) -> AffineExpr:
    if not isinstance(expr, AffineBinary):
        return expr
    left, right = _cancel_symbols(expr.left), _cancel_symbols(expr.right)
    by_symbol = isinstance(right, AffineSymbol)
    if expr.kind == "mod" and (_is_rounded_down(left, right) or (by_symbol and _exact_quotient(expr.left, right))):
        return _ZERO
    divides = expr.kind in ("floordiv", "ceildiv") and by_symbol and _quotient(expr.kind, expr.left, right)
    return (divides and _quotient(expr.kind, left, right)) or OPERATORS[expr.kind](left, right)


@lru_cache(maxsize=1 << 14)
def simplify(expr: AffineExpr) -> AffineExpr:
    """The same value, with like terms collected and common factors cancelled, in the order that MLIR prints."""
    if not expr.is_pure_affine:
        expr = _cancel_symbols(expr)
    sums = _Sums()
    try:
        row = sums.row(expr)
    except _NotLinearError:
        return expr
    plain = sums.expression(row)
    return plain if plain is expr or expr.is_pure_affine else sums.semi_affine_expression(row)


def simplify_map(map: M) -> M:
    return map.with_results([simplify(expr) for expr in map.results])


@lru_cache(maxsize=1 << 14)
def _linear_row(expr: AffineExpr) -> _Row | None:
    """None if it needs an opaque term."""
    try:
        row = _Sums().row(expr)
    except _NotLinearError:
        return None
    return None if any(isinstance(column, int) for column in row) else row


def value_range(expr: AffineExpr, dims: Sequence[Range], symbols: Sequence[Range] = ()) -> Range:
    """Limits on the value, from those on its variables. It looks through sums, and a division at the top."""
    if isinstance(expr, AffineBinary) and expr.is_division:
        divisor = expr.right.constant
        if divisor is None or divisor < 1:
            return None, None
        low, high = value_range(expr.left, dims, symbols)
        if expr.kind == "mod":
            if low is None or high is None or low // divisor != high // divisor:
                return 0, divisor - 1
            return low % divisor, high % divisor
        shift = divisor - 1 if expr.kind == "ceildiv" else 0
        return None if low is None else (low + shift) // divisor, None if high is None else (high + shift) // divisor
    row = _linear_row(expr)
    if row is None:
        return None, None
    low = high = row.get(None, 0)
    for column, coefficient in row.items():
        if isinstance(column, AffineVariable):
            limits = (dims if isinstance(column, AffineDim) else symbols)[column.position]
            least, greatest = limits if coefficient > 0 else limits[::-1]
            low = None if low is None or least is None else low + least * coefficient
            high = None if high is None or greatest is None else high + greatest * coefficient
    return low, high
