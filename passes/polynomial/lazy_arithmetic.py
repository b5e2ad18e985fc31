"""The modular arithmetic inside a transform, which reduces a number only when its lane could overflow."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.dialects import arith, vector
from pyopt.ir import VectorType, i64
from pyopt.passes.polynomial.terms import Term, machine_width

_LOW_HALF = (1 << 32) - 1


class Bounded(NamedTuple):
    """Numbers that are known to be below `bound` times the modulus."""

    term: Term
    bound: int


class Factor(NamedTuple):
    """A known factor w, with the floor(w * 2**word / q) that Shoup's multiplication needs."""

    value: Term
    quotient: Term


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


class LazyArithmetic:
    """Works modulo an odd number, in lanes of `word` bits that hold `limit` times the modulus."""

    def __init__(self, modulus: int) -> None:
        self.modulus = modulus
        self.word = max(16, machine_width(modulus.bit_length() + 1))
        self.limit = 1 << (self.word - modulus.bit_length())
        self._drops_carries = self.word == 64 and self.limit >= 8
        self.product_bound = 4 if self._drops_carries else 2

    def quotient(self, factor: int) -> int:
        return (factor << self.word) // self.modulus

    def factor(self, like: Term, number: int) -> Factor:
        return Factor(like.like(number % self.modulus), like.like(self.quotient(number % self.modulus)))

    def _less_multiples(self, product: Term, x: Term, quotient: Term) -> Bounded:
        estimate = _high_product(x, quotient, is_exact=not self._drops_carries)
        return Bounded(product - estimate * self.modulus, self.product_bound)

    def times(self, x: Bounded, factor: Factor) -> Bounded:
        """Shoup's product, which takes any number that fits a lane."""
        return self._less_multiples(x.term * factor.value, x.term, factor.quotient)

    def fit(self, x: Bounded, bound: int) -> Bounded:
        """The same residues, below `bound` times the modulus."""
        if x.bound > 8 * bound:
            x = self._less_multiples(x.term, x.term, x.term.like(self.quotient(1)))
        while x.bound > bound:
            half = (x.bound + 1) // 2
            less = x.term - half * self.modulus
            # AVX2 has no unsigned minimum of 64-bit lanes, but it can select by the sign.
            kept = less.apply(arith.MinUI, x.term) if self.word < 64 else less.compare("slt", 0).choose(x.term, less)
            x = Bounded(kept, half)
        return x

    def sum_and_difference(self, x: Bounded, y: Bounded) -> tuple[Bounded, Bounded]:
        y = self.fit(y, self.limit // 2)
        x = self.fit(x, self.limit - y.bound)
        bound = x.bound + y.bound
        return Bounded(x.term + y.term, bound), Bounded(x.term + y.bound * self.modulus - y.term, bound)

    def montgomery_product(self, x: Bounded, y: Bounded) -> Bounded:
        """x * y / 2**word, for two numbers of which neither is known beforehand."""
        q = self.modulus
        while (bound := (x.bound * y.bound * q >> self.word) + 2) > self.limit:
            x, y = self.fit(y, (y.bound + 1) // 2), x
        multiple = x.term * y.term * pow(q, -1, 1 << self.word)
        return Bounded(_high_product(x.term, y.term) + q - _high_product(multiple, multiple.like(q)), bound)
