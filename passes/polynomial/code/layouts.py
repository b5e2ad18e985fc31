"""Where a transform leaves its values, and the tables that it reads.

The forward transform splits x**n + 1 down a binary tree. Node k, counted from 1 at the top, has the children 2k and
2k + 1, and multiplies by entry k of a table of the root's powers. A leaf is a square of V vectors of V lanes, which is
transposed half way down. Where the modulus lacks the roots for the last levels, the tree ends early, and each value is
a block: a polynomial modulo x**block - z, whose coefficients lie in one lane of `block` vectors that follow each other.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.passes.polynomial.code.arithmetic import Arithmetic


def _transposed(numbers: Sequence[int], rows: int, columns: int) -> list[int]:
    """Transposes each of the matrices that lie one after another in a list."""
    size, result = rows * columns, [*numbers]
    for row in range(rows):
        for column in range(columns):
            result[column * rows + row :: size] = numbers[row * columns + column :: size]
    return result


class Layout(NamedTuple):
    """The same for all moduli that share a transform's code. A root has the order 2 * `nodes`."""

    math: Arithmetic
    size: int
    lanes: int
    block: int = 1

    @property
    def nodes(self) -> int:
        return self.size // self.block

    @property
    def table_size(self) -> int:
        return self.nodes * min(self.block, 2)

    def _powers(self, modulus: int, root: int) -> list[int]:
        powers = [1]
        while len(powers) < self.nodes:
            factor = pow(root, self.nodes // (2 * len(powers)), modulus)
            powers += [each * factor % modulus for each in powers]
        return powers

    def table(self, modulus: int, root: int) -> Sequence[int]:
        """The factor of each node, and then the z of each block."""
        powers = self._powers(modulus, root)
        if self.block > 1:
            powers += [z for each in powers[self.nodes // 2 :] for z in (each, modulus - each)]
        # Below the transposition each lane is a node of its own, so the factors of one vector lie side by side.
        first = top = self.size // self.lanes
        while first < len(powers):
            powers[first : 2 * first] = _transposed(powers[first : 2 * first], self.lanes, first // top)
            first *= 2
        return self.math.factor_words(modulus, powers)

    def values(self, coefficients: Sequence[int], modulus: int, root: int) -> list[int]:
        """What the kernel computes, for a constant."""
        powers, parts = self._powers(modulus, root), [coefficients]
        while len(parts) < self.nodes:
            half, children = len(parts[0]) // 2, list[Sequence[int]]()
            for part, factor in zip(parts, powers[len(parts) :], strict=False):
                pairs = [(x, y * factor % modulus) for x, y in zip(part[:half], part[half:], strict=True)]
                children += [x + y for x, y in pairs], [x - y for x, y in pairs]
            parts = children
        return _transposed([each % modulus for part in parts for each in part], self.lanes, self.lanes)

    def order(self, to_natural: bool) -> list[int]:
        """Where each value of the natural order lies, or else which of those lies at each place."""
        order = [0]
        while len(order) < self.size:
            order = [*(2 * each for each in order), *(2 * each + 1 for each in order)]
        order = _transposed(order, self.lanes, self.lanes)
        return sorted(range(self.size), key=order.__getitem__) if to_natural else order
