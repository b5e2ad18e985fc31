"""Chooses the lanes and the arithmetic for a modulus."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.dialects.polynomial.roots import negacyclic_root
from pyopt.passes.polynomial.code.arithmetic import Arithmetic
from pyopt.passes.polynomial.code.doubles import MANTISSA, Doubles
from pyopt.passes.polynomial.code.integers import Integers, Wrapping
from pyopt.passes.polynomial.code.layouts import Layout
from pyopt.passes.polynomial.terms import machine_width

# Moduli share their code if their lanes have the same one of these as spare bits, rounded down.
_SPARE_BITS = (1, 2, 3, 4, 7, 11)
MOST_BITS_IN_DOUBLES = MANTISSA - 2


class Transformation(NamedTuple):
    layout: Layout
    root: int

    def multiplies(self, modulus: int) -> bool:
        """A program may give `ntt` a root of another order. That is a linear map too, but no way to multiply."""
        return pow(self.root, self.layout.nodes, modulus) == modulus - 1


class Target(NamedTuple):
    vector_bits: int
    has_fma: bool
    # The lanes of every vector, if the user says.
    vector_width: int

    def lanes(self, width: int) -> int:
        return self.vector_width or max(self.vector_bits // width, 1)

    def long_lanes(self, width: int) -> int:
        """A product in 64-bit lanes is a long chain of instructions. Two registers side by side hide its latency."""
        return self.lanes(width) * (2 if width == 64 and self.vector_bits < 512 and not self.vector_width else 1)

    def arithmetic(self, modulus: int) -> Arithmetic:
        def limit(room: int) -> int:
            return 1 << max(each for each in _SPARE_BITS if each <= room - modulus.bit_length())

        if modulus & (modulus - 1) == 0:
            return Wrapping(max(16, machine_width(modulus.bit_length() - 1)), 2)
        word = max(16, machine_width(modulus.bit_length() + 1))
        if word == 64 and self.has_fma and modulus.bit_length() <= MOST_BITS_IN_DOUBLES:
            return Doubles(word, limit(MANTISSA))
        return Integers(word, limit(word))

    def layout(self, modulus: int, size: int) -> Layout:
        math = self.arithmetic(modulus)
        return Layout(math, size, min(self.long_lanes(math.word), 1 << (size.bit_length() - 1) // 2))

    def transformation(self, modulus: int, size: int) -> Transformation | None:
        """The one modulo x**size + 1 that has the smallest blocks. A block cannot reach beyond a leaf's lane."""
        layout = self.layout(modulus, size)
        while size > 1 and layout.block <= layout.lanes:
            if root := negacyclic_root(modulus, layout.nodes):
                return Transformation(layout, root)
            layout = layout._replace(block=2 * layout.block)
        return None
