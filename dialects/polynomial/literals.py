"""Polynomials as they are written: `1 + -3x + x**4`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from pyopt.ir import ArrayAttr, Attribute, FloatAttr, IntegerAttr, f64, require
from pyopt.syntax import AttrPrinter, Parser

Number = TypeVar("Number", int, float)


def _parse_terms(p: Parser, number: Callable[[], Number], one: Number) -> tuple[tuple[int, Number], ...]:
    p.expect("<")
    if p.accept(">"):  # as HEIR prints zero
        return ((0, one - one),)
    terms: dict[int, Number] = {}
    variables = set()
    while True:
        start, exponent = p.pos, 0
        if p.token == "-" and p.peek()[0].isalpha():
            p.expect("-")
            coefficient = -one
        elif p.at_keyword():
            coefficient = one
        elif p.token == "-" or p.token[0].isdigit():
            coefficient = number()
        else:
            raise p.expected("a monomial")
        if p.at_keyword():
            variables.add(p.parse_keyword())
            exponent = 1
            if p.accept("*"):
                p.expect("*")
                if not p.token[0].isdigit():
                    raise p.error("found invalid integer exponent")
                exponent = p.parse_integer()
        if exponent in terms:
            raise p.error("parsed polynomial must have unique exponents among monomials", start)
        if len(variables) > 1:
            names = ", ".join(sorted(variables))
            raise p.error(f"polynomials must have one indeterminate, but there were multiple: {names}", start)
        terms[exponent] = coefficient
        if p.accept(">"):
            return tuple(sorted(terms.items()))
        if not p.accept("+"):
            hint = "; write a negative term as `+ -1`" if p.token == "-" else ""
            raise p.error(f"expected + and more monomials, or > to end polynomial attribute{hint}")


def _terms_text(terms: Iterable[tuple[int, Number]], text: Callable[[Number], str]) -> str:
    def term(exponent: int, coefficient: Number) -> str:
        power = "" if exponent == 0 else "x" if exponent == 1 else f"x**{exponent}"
        return power if power and coefficient == 1 else text(coefficient) + power

    return f"<{' + '.join(term(*each) for each in terms)}>"


class IntPolynomial(Attribute, name="polynomial.int_polynomial"):
    """Integer coefficients, as pairs of exponent and coefficient in rising order."""

    terms: tuple[tuple[int, int], ...]

    @staticmethod
    def of(coefficients: Sequence[int]) -> IntPolynomial:
        return IntPolynomial(tuple([term for term in enumerate(coefficients) if term[1]]) or ((0, 0),))

    @property
    def degree(self) -> int:
        return max([exponent for exponent, coefficient in self.terms if coefficient], default=0)

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        return cls(_parse_terms(p, lambda: p.parse_integer(None), 1))

    def body(self, p: AttrPrinter) -> str:
        return _terms_text(self.terms, str)


def _float_text(number: float) -> str:
    """The shortest text that reads back, with the point that makes it one token."""
    mantissa, mark, exponent = repr(number).partition("e")
    return f"{mantissa}{'' if '.' in mantissa else '.0'}{mark}{exponent}"


class FloatPolynomial(Attribute, name="polynomial.float_polynomial"):
    """Floating-point coefficients, as pairs of exponent and coefficient in rising order."""

    terms: tuple[tuple[int, float], ...]

    def verify(self) -> None:
        require(all(math.isfinite(coefficient) for _, coefficient in self.terms), "coefficients must be finite")

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        def number() -> float:
            return float(p.parse_integer()) if p.at_integer() else f64.encoding.decode(p.parse_number(f64))

        return cls(_parse_terms(p, number, 1.0))

    def body(self, p: AttrPrinter) -> str:
        return _terms_text(self.terms, _float_text)


class ChebyshevPolynomial(Attribute, name="polynomial.chebyshev_polynomial"):
    """`<[c0, c1, ...]>`: the sum of each coefficient times the Chebyshev polynomial of the first kind of its degree."""

    coefficients: ArrayAttr

    @property
    def terms(self) -> tuple[tuple[int, float], ...]:
        numbers = [each.value for each in self.coefficients.elements if isinstance(each, FloatAttr | IntegerAttr)]
        return tuple(enumerate(map(float, numbers)))

    def verify(self) -> None:
        require(len(self.terms) == len(self.coefficients.elements), "Chebyshev coefficients must be numbers")

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        return cls(p.parse_enclosed("<>", lambda: p.parse_attribute_of(ArrayAttr, "an array of coefficients")))

    def body(self, p: AttrPrinter) -> str:
        return f"<{p.attr(self.coefficients)}>"
