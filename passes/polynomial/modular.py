"""Arithmetic modulo a constant, with no division. Residues are unsigned, in [0, q), and may fill their type."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from pyopt.dialects import arith
from pyopt.passes.polynomial.terms import Term, machine_width


class Modular(NamedTuple):
    """The integers modulo `modulus`, held in `width` bits."""

    modulus: int
    width: int

    @property
    def is_power_of_two(self) -> bool:
        return self.modulus & (self.modulus - 1) == 0

    @property
    def _has_spare_bit(self) -> bool:
        return self.modulus.bit_length() < self.width

    def _masked(self, x: Term) -> Term:
        return x if self.modulus == 1 << self.width else x & (self.modulus - 1)

    def add(self, x: Term, y: Term) -> Term:
        if self.is_power_of_two:
            return self._masked(x + y)
        if self._has_spare_bit:
            total = x + y
            return total.apply(arith.MinUI, total - self.modulus)
        return self.sub(x, y.like(self.modulus) - y)

    def sub(self, x: Term, y: Term) -> Term:
        difference = x - y
        if self.is_power_of_two:
            return self._masked(difference)
        if self._has_spare_bit:
            return difference.apply(arith.MinUI, difference + self.modulus)
        return x.compare("ult", y).choose(difference + self.modulus, difference)

    def mul(self, x: Term, y: Term) -> Term:
        """Barrett's estimate of the quotient is at most two too small."""
        if self.is_power_of_two:
            return self._masked(x * y)
        q, bits = self.modulus, self.modulus.bit_length()
        half, narrow = machine_width(bits + 1), machine_width(bits + 2)

        # Through the half width, so that LLVM knows that one multiplication of halves is enough.
        def widened(term: Term) -> Term:
            return term.resized(half).resized(2 * half)

        product = widened(x) * widened(y)
        quotient = (widened(product >> (bits - 1)) * ((1 << 2 * bits) // q)) >> (bits + 1)
        rest = product.resized(narrow) - quotient.resized(narrow) * q
        return rest.minus_if_at_least(q).minus_if_at_least(q).resized(self.width)

    def scale(self, x: Term, factor: int) -> Term:
        factor %= self.modulus
        return x if factor == 1 else self.mul(x, x.like(factor))

    def residue(self, x: Term, signed: bool = False) -> Term:
        """Of an integer of any width."""
        q = self.modulus
        if self.is_power_of_two:
            return self._masked(x.resized(self.width, signed))
        if 1 << (x.width - signed) <= q:
            stored = x.resized(self.width, signed)
            return x.compare("slt", 0).choose(stored + q, stored) if signed else stored
        wide = Modular(q, machine_width(x.width))
        x = x.resized(wide.width, signed)
        rest = (x - x.high_product((1 << wide.width) // q) * q).minus_if_at_least(q)
        if signed:
            rest = x.compare("slt", 0).choose(wide.sub(rest, x.like((1 << wide.width) % q)), rest)
        return rest.resized(self.width)

    def centered(self, x: Term, first_negative: int) -> Term:
        """The signed integer that a residue stands for."""
        return x if self.modulus == 1 << self.width else x.compare("uge", first_negative).choose(x - self.modulus, x)


def switch_moduli(
    residues: Sequence[Term], sources: Sequence[Modular], targets: Sequence[Modular], first_negative: int
) -> list[Term]:
    """The residues in `targets` of the integer that has `residues` in `sources`.

    Garner's algorithm gives the integer's digits in the mixed radix of the moduli, so nothing is wider than a limb.
    """
    moduli = [source.modulus for source in sources]
    weights = [math.prod(moduli[:at]) for at in range(len(moduli) + 1)]

    def weighted_sum(digits: Sequence[Term], ring: Modular) -> Term:
        total = ring.residue(digits[0])
        for digit, weight in zip(digits[1:], weights[1:], strict=False):
            total = ring.add(total, ring.scale(ring.residue(digit), weight))
        return total

    digits = [residues[0]]
    for residue, ring, weight in zip(residues[1:], sources[1:], weights[1:], strict=False):
        digits.append(ring.scale(ring.sub(residue, weighted_sum(digits, ring)), pow(weight, -1, ring.modulus)))
    unsigned = [weighted_sum(digits, ring) for ring in targets]
    if first_negative == weights[-1]:
        return unsigned
    is_negative = digits[0].compare("uge", first_negative % moduli[0])
    for digit, modulus, weight in zip(digits[1:], moduli[1:], weights[1:], strict=False):
        limit = first_negative // weight % modulus
        is_negative = digit.compare("ugt", limit) | (digit.compare("eq", limit) & is_negative)
    return [
        is_negative.choose(ring.sub(x, x.like(weights[-1] % ring.modulus)), x)
        for x, ring in zip(unsigned, targets, strict=True)
    ]
