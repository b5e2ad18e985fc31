from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial, reduce
from itertools import pairwise

from pyopt.dialects import arith, build, mod_arith, polynomial, rns
from pyopt.ir import Builder, FloatType, IntegralType, IRError, Op, RankedType, ShapedType, Value
from pyopt.passes.polynomial.loops import scalarize
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Converter, Lowerings, convert

# Up to this degree Horner's rule needs no more products of two variables than Paterson and Stockmeyer's.
_HORNER_DEGREE = 3


class LowerPolynomialEval(Pass, name="lower-polynomial-eval"):
    """Turns `polynomial.eval` into sums and products of floats, integers or residues."""

    method = Option(
        "auto",
        "Horner's rule (Clenshaw's for a Chebyshev series), or Paterson and Stockmeyer's, which is shallower.",
        choices=("auto", "horner", "ps", "pscheb"),
    )
    min_coefficient_threshold = Option("0", "Drop the terms whose coefficients are smaller than this number.")

    example = """
        !p = !polynomial.polynomial<ring = <coefficientType = f32>>
        func.func @f(%x: f32) -> f32 {
          %y = polynomial.eval #polynomial.typed_float_polynomial<1.0 + 0.5x**2> : !p, %x : f32
          return %y : f32
        }
    """

    def run(self, op: Op) -> None:
        try:
            threshold = float(self.min_coefficient_threshold)
        except ValueError:
            raise IRError(
                f"min-coefficient-threshold takes a number, not '{self.min_coefficient_threshold}'", op.loc
            ) from None
        lowerings = Lowerings()

        @lowerings(polynomial.Eval)
        def lower_eval(each: polynomial.Eval, c: Converter) -> Value | list[Value]:
            type = each.value.type
            has_splats = isinstance(type, RankedType) and type.is_static and not isinstance(type.element, rns.RNSType)
            if isinstance(type, ShapedType) and not has_splats:
                return scalarize(each, c)
            terms = {degree: number for degree, number in each.terms() if number and abs(number) >= threshold}
            evaluation = _Evaluation(c, each)
            is_short = self.method == "auto" and max(terms, default=0) <= _HORNER_DEGREE
            if self.method == "horner" or is_short:
                return evaluation.nested(terms)
            return evaluation.split(terms, math.isqrt(max(terms, default=0)) + 1)

        convert(op, lowerings, lambda each: isinstance(each, polynomial.Eval))


class _Evaluation:
    """Builds the value of one series, whose terms are powers of x or Chebyshev polynomials."""

    def __init__(self, builder: Builder, op: polynomial.Eval) -> None:
        self._builder, self._type = builder, op.value.type
        self._is_chebyshev = isinstance(op.polynomial, polynomial.TypedChebyshevPolynomial)
        kinds: tuple[type[Op], ...] = (mod_arith.Add, mod_arith.Sub, mod_arith.Mul)
        if isinstance(self._type.scalar, FloatType):
            kinds = arith.AddF, arith.SubF, arith.MulF
        elif isinstance(self._type.scalar, IntegralType):
            kinds = arith.AddI, arith.SubI, arith.MulI
        self._kinds = dict(zip("+-*", kinds, strict=True))
        self._x = op.value
        if self._is_chebyshev and op.domain() != (-1, 1):
            low, high = op.domain()
            self._x = self._apply(
                "+", self._scaled(op.value, 2 / (high - low)), self._constant((high + low) / (low - high))
            )
        self._basis = {1: self._x}

    def _apply(self, operator: str, left: Value, right: Value) -> Value:
        return self._builder(self._kinds[operator](left, right))

    def _constant(self, number: float) -> Value:
        type = self._type
        if isinstance(type, rns.RNSType):
            return self._builder(
                rns.Constant(value=rns.Residues.of([int(number)] * len(type.basis), type), result=type)
            )
        if isinstance(type.scalar, mod_arith.ModArithType):
            return self._builder(mod_arith.Constant.of(int(number), type))
        return build.constant(self._builder, number, type)

    def _scaled(self, value: Value, factor: float) -> Value:
        return value if factor == 1 else self._apply("*", value, self._constant(factor))

    def _plus(self, value: Value, number: float) -> Value:
        return self._apply("+", value, self._constant(number)) if number else value

    def _term(self, degree: int) -> Value:
        """x**degree, or T(degree) = 2 T(a) T(b) - T(a - b), from the halves a and b of the degree."""
        if degree == 0:
            return self._constant(1)
        if degree not in self._basis:
            product = self._apply("*", self._term(degree - degree // 2), self._term(degree // 2))
            if self._is_chebyshev:
                product = self._apply("-", self._apply("+", product, product), self._term(degree % 2))
            self._basis[degree] = product
        return self._basis[degree]

    def nested(self, terms: Mapping[int, float]) -> Value:
        degrees = sorted({0, *terms}, reverse=True)
        total = self._constant(terms.get(degrees[0], 0))
        if not self._is_chebyshev:
            for higher, lower in pairwise(degrees):
                total = self._plus(self._apply("*", total, self._term(higher - lower)), terms.get(lower, 0))
            return total
        previous = None
        for degree in reversed(range(degrees[0])):
            product = self._apply("*", total, self._x)
            product = self._apply("+", product, product) if degree else product
            product = self._apply("-", product, previous) if previous else product
            previous, total = total, self._plus(product, terms.get(degree, 0))
        return total

    def split(self, terms: Mapping[int, float], block: int) -> Value:
        """Divides by a term of about half the degree, until a piece has fewer than `block` terms."""
        degree = max(terms, default=0)
        if degree < block:
            parts = [self._scaled(self._term(each), number) for each, number in terms.items() if each]
            if not parts:
                return self._constant(terms.get(0, 0))
            return self._plus(reduce(partial(self._apply, "+"), parts), terms.get(0, 0))
        middle = block << (degree // block).bit_length() - 1
        quotient = {each - middle: number for each, number in terms.items() if each >= middle}
        rest = {each: number for each, number in terms.items() if each < middle}
        if self._is_chebyshev:
            for each, number in [term for term in quotient.items() if term[0]]:
                quotient[each], rest[middle - each] = 2 * number, rest.get(middle - each, 0) - number
        product = self._apply("*", self.split(quotient, block), self._term(middle))
        return self._apply("+", product, self.split(rest, block)) if rest else product
