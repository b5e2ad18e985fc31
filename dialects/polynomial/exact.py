"""What the ops mean, on lists of Python integers, for the folds and the interpreter alike."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyopt.dialects.polynomial.literals import IntPolynomial
from pyopt.dialects.polynomial.types import PolynomialType, Ring, RNSPolynomial, TypedPolynomial
from pyopt.ir import Attribute, IRError, require

# The coefficients of one limb, lowest first, each in [0, q).
Row = Sequence[int]


def convolved(left: Row, right: Row, modulus: int) -> list[int]:
    """Packs each polynomial into one integer, with room between the coefficients, and multiplies those."""
    size = (max(len(left), 1) * modulus**2).bit_length() // 8 + 1
    a, b = (
        int.from_bytes(b"".join([each.to_bytes(size, "little") for each in row]), "little") for row in (left, right)
    )
    data = (a * b).to_bytes(size * (len(left) + len(right) - 1), "little")
    return [int.from_bytes(data[at : at + size], "little") % modulus for at in range(0, len(data), size)]


class Quotient(NamedTuple):
    """One limb of a ring: the polynomials modulo a number and modulo `ideal`."""

    modulus: int
    ideal: IntPolynomial

    @property
    def degree(self) -> int:
        return self.ideal.degree

    @property
    def is_negacyclic(self) -> bool:
        """Whether x**degree is -1, and the degree one that transforms can halve."""
        n, q = self.degree, self.modulus
        terms = {exponent: coefficient % q for exponent, coefficient in self.ideal.terms if coefficient % q}
        is_even = terms.keys() == {0, n} and terms[0] == terms[n] and math.gcd(terms[n], q) == 1
        return is_even and n > 1 and n & (n - 1) == 0

    def wraparound(self) -> list[tuple[int, int]]:
        """The terms that x**degree is equal to."""
        leading = dict(self.ideal.terms)[self.degree]
        try:
            factor = -pow(leading, -1, self.modulus)
        except ValueError:
            raise IRError(
                f"the leading coefficient {leading} of the polynomialModulus is not invertible modulo {self.modulus}"
            ) from None
        terms = [(at, each * factor % self.modulus) for at, each in self.ideal.terms if at < self.degree]
        return [term for term in terms if term[1]]

    def reduce(self, numbers: Iterable[int]) -> Row:
        """The element for any list of coefficients."""
        degree, row = self.degree, list(numbers)
        wraparound = self.wraparound() if len(row) > degree else []
        while len(row) > degree:
            top = row.pop() % self.modulus
            for at, factor in wraparound:
                row[len(row) - degree + at] += top * factor
        return [number % self.modulus for number in row] + [0] * (degree - len(row))

    def add(self, left: Row, right: Row) -> Row:
        return self.reduce(a + b for a, b in zip(left, right, strict=True))

    def sub(self, left: Row, right: Row) -> Row:
        return self.reduce(a - b for a, b in zip(left, right, strict=True))

    def scale(self, row: Row, factor: int) -> Row:
        return self.reduce(each * factor for each in row)

    def pointwise(self, left: Row, right: Row) -> Row:
        return self.reduce(a * b for a, b in zip(left, right, strict=True))

    def mul(self, left: Row, right: Row) -> Row:
        return self.reduce(convolved(left, right, self.modulus))

    def shift(self, row: Row, exponent: int) -> Row:
        """`row` times x**exponent."""
        if exponent < 2 * self.degree:
            top = max([at for at, each in enumerate(row) if each], default=0)
            return self.reduce([*[0] * exponent, *row[: top + 1]])
        half = self.shift(self.reduce([1]), exponent // 2)
        return self.shift(self.mul(row, self.mul(half, half)), exponent % 2)

    def of_terms(self, terms: Sequence[tuple[int, int]]) -> Row:
        low = dict(terms)
        row = self.reduce(low.get(at, 0) for at in range(self.degree))
        for exponent, coefficient in terms:
            if exponent >= self.degree and coefficient:
                row = self.add(row, self.shift(self.reduce([coefficient]), exponent))
        return row

    def ntt(self, row: Row, root: int) -> Row:
        """From the transforms of the even and of the odd coefficients, at the square of the root."""
        if len(row) == 1:
            return row
        q, square = self.modulus, root * root % self.modulus
        even, odd = self.ntt(row[::2], square), self._twist(self.ntt(row[1::2], square), root)
        return [(a + sign * b) % q for sign in (1, -1) for a, b in zip(even, odd, strict=True)]

    def intt(self, row: Row, root: int) -> Row:
        """The steps of `ntt`, undone in reverse order."""
        if len(row) == 1:
            return row
        q, half, square = self.modulus, (self.modulus + 1) // 2, root * root % self.modulus
        pairs = list(zip(row[: len(row) // 2], row[len(row) // 2 :], strict=True))
        even = self.intt([(a + b) * half % q for a, b in pairs], square)
        odd = self.intt(self._twist([(a - b) * half for a, b in pairs], root), square)
        return [each for pair in zip(even, odd, strict=True) for each in pair]

    def _twist(self, row: Row, root: int) -> Row:
        """Multiplies by root, root**3, root**5, ..."""
        twisted, power = [], root
        for each in row:
            twisted.append(each * power % self.modulus)
            power = power * root * root % self.modulus
        return twisted


def quotients(ring: Ring) -> list[Quotient]:
    """One for each limb."""
    require(ring.moduli, f"needs integer coefficients, not '{ring.coefficient}'")
    assert ring.degree and ring.ideal
    return [Quotient(modulus, ring.ideal) for modulus in ring.moduli]


def constant_rows(attr: Attribute) -> list[Row]:
    """The coefficients of a constant's value, with a row for each limb."""
    assert isinstance(attr, TypedPolynomial | RNSPolynomial)
    type = attr.type.expect(PolynomialType)
    limbs, degree = quotients(type.ring), type.ring.degree
    if isinstance(attr, RNSPolynomial):
        count, length = attr.rows.type.static_shape
        require(count == len(limbs) and length <= degree, f"expected {len(limbs)} rows of up to {degree} coefficients")
        require(attr.form in ("coeff", type.form), "a polynomial in eval form cannot have a type in coeff form")
        numbers = attr.rows.values()
        return [limb.reduce(numbers[at * length :][:length]) for at, limb in enumerate(limbs)]
    if not isinstance(attr.literal, IntPolynomial):
        raise IRError(f"a polynomial with coefficients of type '{type.ring.coefficient}' needs an `int` literal")
    terms = [term for term in attr.literal.terms if type.form == "coeff" or term[0] < degree]
    return [limb.of_terms(terms) for limb in limbs]


def float_coefficients(attr: Attribute) -> list[float]:
    """The coefficients of a constant's value, where they are floats."""
    if not isinstance(attr, TypedPolynomial):
        raise IRError("a polynomial in RNS form needs integer coefficients")
    terms, degree = dict(attr.literal.terms), attr.type.expect(PolynomialType).ring.degree
    require(max(terms) < degree, f"a constant with float coefficients must have a degree below {degree}")
    return [float(terms.get(at, 0)) for at in range(degree)]
