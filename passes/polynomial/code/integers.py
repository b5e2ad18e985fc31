"""Vector arithmetic modulo q in integer lanes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import ClassVar

from pyopt.dialects import arith, vector
from pyopt.ir import VectorType, i64
from pyopt.passes.polynomial.code.arithmetic import Arithmetic, Bounded, Factor, Pair, of_modulus
from pyopt.passes.polynomial.terms import Term

_LOW_HALF = (1 << 32) - 1
_PRODUCT_COSTS = {16: 4, 32: 11, 64: 26}


def _reinterpreted(x: Term, type: VectorType) -> Term:
    return Term(x.builder, x.builder(vector.Bitcast(x.value, result=type)))


def _high_product(x: Term, y: Term, is_exact: bool = True) -> Term:
    """Vector units multiply 32 by 32 bits at most. Without the carries, the result is up to two too small."""
    type = x.value.type.expect(VectorType)
    if x.width == 32 and type.element_count > 1:
        # Spelled out on pairs of lanes, since LLVM's own expansion is much longer once a factor is hoisted.
        x, y = (_reinterpreted(each, VectorType((type.element_count // 2,), i64)) for each in (x, y))
        even, odd = (x & _LOW_HALF) * (y & _LOW_HALF), (x >> 32) * (y >> 32)
        return _reinterpreted((even >> 32) | (odd & ~_LOW_HALF), type)
    if x.width != 64:
        return x.high_product(y)
    x_low, x_high, y_low, y_high = x & _LOW_HALF, x >> 32, y & _LOW_HALF, y >> 32
    first, second = x_high * y_low, x_low * y_high
    if is_exact:
        first += (x_low * y_low) >> 32
        second += first & _LOW_HALF
    return x_high * y_high + (first >> 32) + (second >> 32)


def _multiple(like: Term, count: float) -> Term:
    return of_modulus(like, lambda q: int(count) * q)


class Integers(Arithmetic):
    """Unsigned, with Shoup's product for a known factor and Montgomery's, which needs an odd modulus, for others."""

    factor_size: ClassVar[int] = 2

    @property
    def _drops_carries(self) -> bool:
        return self.word == 64 and self.limit >= 8

    @property
    def _product_bound(self) -> int:
        return 4 if self._drops_carries else 2

    @property
    def resting(self) -> float:
        return min(max(self._product_bound, math.isqrt(self.limit)), self.limit // 2)

    @property
    def product_cost(self) -> float:
        return _PRODUCT_COSTS.get(self.word, self.word**2 // 200)

    def radix(self, modulus: int) -> int:
        return (1 << self.word) % modulus

    def factor_words(self, modulus: int, residues: Sequence[int]) -> Sequence[int]:
        return [*residues, *[(each << self.word) // modulus for each in residues]]

    def _less_multiples(self, product: Term, x: Term, quotient: Term) -> Bounded:
        estimate = _high_product(x, quotient, is_exact=not self._drops_carries)
        return Bounded(product - estimate * _multiple(x, 1), self._product_bound)

    def times(self, x: Bounded, factor: Factor) -> Bounded:
        return self._less_multiples(x.term * factor[0], x.term, factor[1])

    def fit(self, x: Bounded, bound: float) -> Bounded:
        if x.bound > 8 * bound:
            x = self._less_multiples(x.term, x.term, of_modulus(x.term, lambda q: (1 << self.word) // q))
        while x.bound > bound:
            half = (x.bound + 1) // 2
            less = x.term - _multiple(x.term, half)
            # AVX2 has no unsigned minimum of 64-bit lanes, but it can select by the sign.
            kept = less.apply(arith.MinUI, x.term) if self.word < 64 else less.compare("slt", 0).choose(x.term, less)
            x = Bounded(kept, half)
        return x

    def _difference(self, x: Bounded, y: Bounded) -> Term:
        return x.term + _multiple(x.term, y.bound) - y.term

    def dot(self, pairs: Sequence[Pair]) -> Bounded:
        """Adds up whole products in two words, and reduces only when the upper one is full."""
        most, batches = self.limit * (self.limit - 1), [list[Pair]()]
        for x, y in pairs:
            while x.bound * y.bound > most:
                x, y = self.fit(y, (y.bound + 1) // 2), x
            if _size([*batches[-1], (x, y)]) > most:
                batches.append([])
            batches[-1].append((x, y))
        return reduce(self.add, map(self._montgomery_sum, batches))

    def _montgomery_sum(self, pairs: Sequence[Pair]) -> Bounded:
        (low, high), *others = [(x.term * y.term, _high_product(x.term, y.term)) for x, y in pairs]
        for other_low, other_high in others:
            low += other_low
            high += other_high + low.compare("ult", other_low).resized(self.word)
        q, multiple = _multiple(low, 1), low * of_modulus(low, lambda q: pow(q, -1, 1 << self.word))
        return Bounded(high + q - _high_product(multiple, q), math.ceil(_size(pairs) / self.limit) + 1)


def _size(pairs: Sequence[Pair]) -> float:
    return sum(x.bound * y.bound for x, y in pairs)


class Wrapping(Arithmetic):
    """For powers of two: lanes may overflow, and only a residue has to be masked."""

    suffix: ClassVar[str] = "w"

    @property
    def product_cost(self) -> float:
        return max(self.word**2 // 600, 1)

    def to_residue(self, x: Bounded) -> Term:
        return x.term & of_modulus(x.term, lambda q: q - 1)

    def fit(self, x: Bounded, bound: float) -> Bounded:
        return Bounded(x.term, 1)

    def times(self, x: Bounded, factor: Factor) -> Bounded:
        return Bounded(x.term * factor[0], 1)

    def dot(self, pairs: Sequence[Pair]) -> Bounded:
        return reduce(self.add, [self.times(x, [y.term]) for x, y in pairs])
