"""Arithmetic modulo a constant, with no division. Residues are unsigned, in [0, q), and may fill their type."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from pyopt.dialects import arith, build
from pyopt.ir import Builder, DenseAttr, IntegerType, TensorType, Type, Value
from pyopt.passes.polynomial.loops import map_elements, position
from pyopt.passes.polynomial.terms import Term, machine_width

# Of a modulus.
Formula = Callable[[int], int]


class Modular:
    """The integers modulo `modulus`, held in `width` bits."""

    def __init__(self, modulus: int, width: int) -> None:
        self.modulus, self.width = modulus, width
        self._moduli: Sequence[int] = (modulus,)

    def _number(self, like: Term, formula: Formula) -> Term:
        return like.like(formula(self.modulus))

    def _q(self, like: Term) -> Term:
        return self._number(like, lambda q: q)

    @property
    def is_power_of_two(self) -> bool:
        return all(q & (q - 1) == 0 for q in self._moduli)

    @property
    def _has_spare_bit(self) -> bool:
        return self.modulus.bit_length() < self.width

    def _masked(self, x: Term) -> Term:
        return x if min(self._moduli) == 1 << self.width else x & self._number(x, lambda q: q - 1)

    def add(self, x: Term, y: Term) -> Term:
        if self.is_power_of_two:
            return self._masked(x + y)
        if self._has_spare_bit:
            total = x + y
            return total.apply(arith.MinUI, total - self._q(x))
        return self.sub(x, self._q(y) - y)

    def sub(self, x: Term, y: Term) -> Term:
        difference = x - y
        if self.is_power_of_two:
            return self._masked(difference)
        if self._has_spare_bit:
            return difference.apply(arith.MinUI, difference + self._q(x))
        return x.compare("ult", y).choose(difference + self._q(x), difference)

    def mul(self, x: Term, y: Term) -> Term:
        """Barrett's estimate of the quotient is at most two too small."""
        if self.is_power_of_two:
            return self._masked(x * y)
        half, narrow = (machine_width(self.modulus.bit_length() + spare) for spare in (1, 2))

        # Through the half width, so that LLVM knows that one multiplication of halves is enough.
        def widened(term: Term) -> Term:
            return term.resized(half).resized(2 * half)

        product = widened(x) * widened(y)
        top = widened(product >> self._number(product, lambda q: q.bit_length() - 1))
        quotient = top * self._number(top, lambda q: (1 << 2 * q.bit_length()) // q)
        quotient = (quotient >> self._number(top, lambda q: q.bit_length() + 1)).resized(narrow)
        q = self._q(quotient)
        return (product.resized(narrow) - quotient * q).minus_if_at_least(q).minus_if_at_least(q).resized(self.width)

    def scale(self, x: Term, factor: int) -> Term:
        if all(factor % q == 1 for q in self._moduli):
            return x
        return self.mul(x, self._number(x, lambda q: factor % q))

    def residue(self, x: Term, signed: bool = False) -> Term:
        """Of an integer of any width."""
        if self.is_power_of_two:
            return self._masked(x.resized(self.width, signed))
        if 1 << (x.width - signed) <= min(self._moduli):
            stored = x.resized(self.width, signed)
            return x.compare("slt", 0).choose(stored + self._q(stored), stored) if signed else stored
        width = machine_width(max(x.width, self.modulus.bit_length()))
        x = x.resized(width, signed)
        q = self._q(x)
        rest = (x - x.high_product(self._number(x, lambda q: ((1 << width) - 1) // q)) * q).minus_if_at_least(q)
        if signed:
            excess = x.compare("slt", 0).choose(self._number(x, lambda q: (1 << width) % q), x.like(0))
            rest = rest.compare("ult", excess).choose(rest + q, rest) - excess
        return rest.resized(self.width)

    def centered(self, x: Term, first_negative: int) -> Term:
        """The signed integer that a residue stands for."""
        return x if self.modulus == 1 << self.width else x.compare("uge", first_negative).choose(x - self.modulus, x)


class AnyModular(Modular):
    """Code that serves each of several moduli. `look_up` gives a formula's value for the one that is meant."""

    def __init__(self, moduli: Sequence[int], width: int, look_up: Callable[[Formula, Type], Term]) -> None:
        super().__init__(max(moduli), width)
        self._moduli, self._look_up = moduli, look_up

    def _number(self, like: Term, formula: Formula) -> Term:
        numbers = set(map(formula, self._moduli))
        return like.like(numbers.pop()) if len(numbers) == 1 else self._look_up(formula, like.value.type)


def map_limbs(builder: Builder, inputs: Sequence[Value], moduli: Sequence[int], compute: Callable[..., Term]) -> Value:
    """`compute` gets a ring, and an element of each input. With several moduli, those are the last dimension."""
    type, outside = inputs[0].type, Builder(builder.loc)
    element = type.scalar.expect(IntegerType)

    def look_up(formula: Formula, wanted: Type) -> Term:
        assert builder.block and builder.block.parent_op
        numbers = DenseAttr.of(TensorType((len(moduli),), wanted), map(formula, moduli))
        table = outside.before(builder.block.parent_op)(arith.Constant(value=numbers))
        return Term(builder, build.load(builder, table, [position(builder, type.expect(TensorType).rank - 1).value]))

    ring = AnyModular(moduli, element.width, look_up)
    return map_elements(builder, inputs, element, lambda *terms: compute(ring, *terms))


def switch_moduli(
    residues: Sequence[Term], sources: Sequence[Modular], targets: Sequence[Modular], first_negative: int
) -> list[Term]:
    """The residues in `targets` of the integer that has `residues` in `sources`, by Garner's algorithm.

    The digits are those of the integer plus the count of negative ones, so nothing has to be compared.
    """
    weights = [math.prod(source.modulus for source in sources[:at]) for at in range(len(sources) + 1)]
    negatives, digits = weights[-1] - first_negative, list[Term]()

    def so_far(ring: Modular) -> Term:
        total = Term.constant(residues[0].builder, -negatives % ring.modulus, IntegerType(ring.width))
        for digit, weight in zip(digits, weights, strict=False):
            total = ring.add(total, ring.scale(ring.residue(digit), weight))
        return total

    for residue, ring, weight in zip(residues, sources, weights, strict=False):
        digits.append(ring.scale(ring.sub(residue, so_far(ring)), pow(weight, -1, ring.modulus)))
    kept = {ring.modulus: residue for ring, residue in zip(sources, residues, strict=True)}
    return [kept[ring.modulus].resized(ring.width) if ring.modulus in kept else so_far(ring) for ring in targets]
