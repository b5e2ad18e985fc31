"""Vector arithmetic modulo q in doubles, which fused multiply-adds keep exact.

A lane holds a signed integer of at most 2**52, which is what `limit` times the modulus stays under. For x * y, a
multiplication gives the nearest double and an FMA gives exactly what that left out. The multiple of q to subtract is
estimated from the first. What remains is small enough for a double, so no later step rounds.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from functools import reduce
from typing import ClassVar

from pyopt.dialects import arith, build, math
from pyopt.ir import Type, f64, i64
from pyopt.passes.polynomial.code.arithmetic import Arithmetic, Bounded, Factor, Pair, of_modulus
from pyopt.passes.polynomial.terms import Term

MANTISSA = 52
# From this up to twice as much, the doubles are the integers, and their low bits count them.
_FIRST_INTEGER = float(1 << MANTISSA)
# Adding it rounds a number of up to 2**51, of either sign, to an integer.
_ROUNDER = 1.5 * _FIRST_INTEGER
# More than the errors of second order add to a bound.
_MARGIN = 1.001


def _bits(numbers: Sequence[float]) -> Sequence[int]:
    return struct.unpack(f"<{len(numbers)}Q", struct.pack(f"<{len(numbers)}d", *numbers))


def _as(x: Term, element: Type) -> Term:
    return Term(x.builder, x.builder(arith.Bitcast(x.value, result=x.value.type.with_scalar(element))))


def _constant(like: Term, number: float) -> Term:
    return Term(like.builder, build.constant(like.builder, number, like.value.type))


def _fma(x: Term, y: Term, z: Term) -> Term:
    """Not `vector.fma`, which lowers to an intrinsic that may round twice."""
    return Term(x.builder, x.builder(math.Fma(x.value, y.value, z.value)))


def _less_multiple(x: Term) -> Term:
    """x less the multiple of q that is estimated to be nearest."""
    rounder = _constant(x, _ROUNDER)
    quotient = _fma(x, of_modulus(x, lambda q: _bits([1 / q])[0]), rounder).apply(arith.SubF, rounder)
    return _fma(quotient, of_modulus(x, lambda q: _bits([-q])[0]), x)


class Doubles(Arithmetic):
    suffix: ClassVar[str] = "f"

    @property
    def resting(self) -> float:
        return float((self.limit / 2) ** 0.5 / _MARGIN)

    @property
    def integer_bits(self) -> int:
        return MANTISSA

    @property
    def product_cost(self) -> float:
        return 6

    def packed_words(self, modulus: int, residues: Sequence[int]) -> Sequence[int]:
        half = modulus // 2
        return _bits([each - modulus if each > half else each for each in residues])

    def from_integer(self, word: Term, bound: float) -> Bounded:
        shifted = _as(word | _bits([_FIRST_INTEGER])[0], f64)
        return Bounded(shifted.apply(arith.SubF, _constant(shifted, _FIRST_INTEGER)), bound)

    def to_residue(self, x: Bounded) -> Term:
        near = self.fit(x, 1 / _MARGIN).term
        signed = _as(near.apply(arith.AddF, _constant(near, _ROUNDER)), i64) - _bits([_ROUNDER])[0]
        return signed.compare("slt", 0).choose(signed + of_modulus(signed, lambda q: q), signed)

    def unpacked(self, word: Term) -> Term:
        return _as(word, f64)

    def packed(self, x: Term) -> Term:
        return _as(x, i64)

    def fit(self, x: Bounded, bound: float) -> Bounded:
        return x if x.bound <= bound else Bounded(_less_multiple(x.term), _MARGIN / 2)

    def _product(self, x: Bounded, y: Bounded) -> Bounded:
        """The quotient must stay below 2**51. Its estimate has two roundings, each of one part in 2**53."""
        while x.bound * y.bound > self.limit / 2:
            x, y = (self.fit(x, 0), y) if x.bound > y.bound else (x, self.fit(y, 0))
        high = x.term.apply(arith.MulF, y.term)
        low = _fma(x.term, y.term, Term(high.builder, high.builder(arith.NegF(high.value))))
        return Bounded(_less_multiple(high).apply(arith.AddF, low), 0.5 + _MARGIN * x.bound * y.bound / self.limit)

    def times(self, x: Bounded, factor: Factor) -> Bounded:
        return self._product(x, Bounded(factor[0], 0.5))

    def dot(self, pairs: Sequence[Pair]) -> Bounded:
        return reduce(self.add, [self._product(*pair) for pair in pairs])

    def _sum(self, x: Bounded, y: Bounded) -> Term:
        return x.term.apply(arith.AddF, y.term)

    def _difference(self, x: Bounded, y: Bounded) -> Term:
        return x.term.apply(arith.SubF, y.term)
