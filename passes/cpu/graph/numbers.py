"""Sizes, strides and addresses, as polynomials in loop counters and in sizes that are known only at run time.

A reshape, a transpose, a slice and a broadcast are then all one thing: putting polynomials for counters.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from pyopt.integers import ceil_div
from pyopt.ir import Value

Number: TypeAlias = "int | Polynomial"
_Monomial: TypeAlias = "tuple[Symbol, ...]"

# What a size that is known only at run time is taken for, where a choice depends on it.
_LIKELY_SIZE = 384


class Polynomial:
    """Never just a constant, which is an int, nor just a symbol, which is that Symbol."""

    def __init__(self, terms: dict[_Monomial, int]) -> None:
        self.terms = terms

    def __add__(self, other: Number) -> Number:
        return _collected([*self.terms.items(), *terms_of(other).items()])

    def __mul__(self, other: Number) -> Number:
        pairs = itertools.product(self.terms.items(), terms_of(other).items())
        return _collected((tuple(sorted(x + y, key=lambda each: each.age)), a * b) for (x, a), (y, b) in pairs)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Number) -> Number:
        return self + other * -1

    def __rsub__(self, other: int) -> Number:
        return self * -1 + other

    def __eq__(self, other: object) -> bool:
        return type(other) is Polynomial and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))


class Symbol(Polynomial):
    _ages = itertools.count()

    def __init__(self) -> None:
        super().__init__({(self,): 1})
        # Symbols are put in order by this, so that the code is the same in every run.
        self.age = next(self._ages)

    __eq__, __hash__ = object.__eq__, object.__hash__


class Known(Symbol):
    """An index value of the IR."""

    def __init__(self, value: Value) -> None:
        super().__init__()
        self.value = value


class Axis(Symbol):
    """Counts from 0 up to `size`."""

    def __init__(self, size: Number) -> None:
        super().__init__()
        self.size = size


Positions: TypeAlias = "Mapping[Axis, Number]"


def terms_of(number: Number) -> dict[_Monomial, int]:
    return {(): number} if isinstance(number, int) else number.terms


def _collected(terms: Iterable[tuple[_Monomial, int]]) -> Number:
    sums: dict[_Monomial, int] = {}
    for monomial, factor in terms:
        sums[monomial] = sums.get(monomial, 0) + factor
    sums = {monomial: factor for monomial, factor in sums.items() if factor}
    match [*sums.items()]:
        case [] | [((), _)]:
            return sums.get((), 0)
        case [((symbol,), 1)]:
            return symbol
    return Polynomial(sums)


def product(numbers: Iterable[Number]) -> Number:
    total: Number = 1
    for each in numbers:
        total = total * each
    return total


def extent(axes: Iterable[Axis]) -> Number:
    return product(axis.size for axis in axes)


def flat(axes: Iterable[Axis]) -> Number:
    """The number of a point of the axes, of which the last counts fastest."""
    number: Number = 0
    for axis in axes:
        number = number * axis.size + axis
    return number


def symbols_of(number: Number) -> frozenset[Symbol]:
    return frozenset(symbol for monomial in terms_of(number) for symbol in monomial)


def substituted(number: Number, positions: Positions) -> Number:
    if isinstance(number, int):
        return number
    given: Mapping[Any, Number] = positions
    parts = [
        product([factor, *(given.get(each, each) for each in monomial)]) for monomial, factor in number.terms.items()
    ]
    return _collected(term for part in parts for term in terms_of(part).items())


def stride(number: Number, axis: Axis) -> Number:
    """By how much it grows with each step along the axis. No number has a product of axes."""
    terms = terms_of(number).items()
    return _collected((tuple(x for x in monomial if x is not axis), a) for monomial, a in terms if axis in monomial)


def quotient(dividend: Number, divisor: Number) -> Number | None:
    """None unless one plainly divides the other."""
    if dividend == divisor:
        return 1
    (removed, factor), *others = terms_of(divisor).items()
    terms = []
    for monomial, multiple in terms_of(dividend).items():
        rest = [*monomial]
        for symbol in removed:
            if symbol not in rest:
                return None
            rest.remove(symbol)
        if others or not factor or multiple % factor:
            return None
        terms.append((tuple(rest), multiple // factor))
    return _collected(terms)


def likely(number: Number) -> int:
    """Itself if it is static, and else a guess."""
    return sum(abs(factor) * _LIKELY_SIZE ** len(monomial) for monomial, factor in terms_of(number).items())


def evenly(size: int, most: int) -> int:
    """The length of the fewest pieces, each at most so long, that cover the size with the least to spare."""
    return ceil_div(size, ceil_div(size, most))
