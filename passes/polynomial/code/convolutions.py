"""Writes the whole product of two short polynomials: Karatsuba's, down to pieces that are multiplied in registers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pyopt.dialects import build
from pyopt.integers import ceil_div
from pyopt.ir import IntegerType, VectorType
from pyopt.passes.polynomial.code.arithmetic import Arithmetic, of_modulus
from pyopt.passes.polynomial.code.integers import Wrapping
from pyopt.passes.polynomial.code.kernel import Kernel, Memory, converted
from pyopt.passes.polynomial.graph.steps import Kind
from pyopt.passes.polynomial.loops import counting
from pyopt.passes.polynomial.modular import AnyModular
from pyopt.passes.polynomial.terms import Term, machine_width

# A piece of this many vectors has twice as many sums and one more shifted vector, which just fit 16 registers.
_MOST_VECTORS = 4


@dataclass(frozen=True)
class Karatsuba(Kind):
    """Reads two rows of `size` residues, and writes their product and a row of `scratch_size`.

    It goes level by level. Each turns every polynomial into three of half the length: low, high, and their sum.
    """

    math: Arithmetic
    bits: int
    sum_width: int
    lanes: int
    vectors: int
    levels: int

    @staticmethod
    def of(math: Arithmetic, modulus: int, count: int, lanes_of: Callable[[int], int]) -> Karatsuba:
        """For at least `count` coefficients."""
        bits = math.word if isinstance(math, Wrapping) else modulus.bit_length()
        sum_width = math.word if isinstance(math, Wrapping) else max(math.word, machine_width(2 * bits + 1))
        lanes = min(lanes_of(sum_width), 1 << (count - 1).bit_length())
        levels = ((count - 1) // (_MOST_VECTORS * lanes)).bit_length()
        return Karatsuba(math, bits, sum_width, lanes, ceil_div(count, lanes << levels), levels)

    @property
    def name(self) -> str:
        return f"product_{self.math.name}_n{self.size}"

    @property
    def _piece(self) -> int:
        return self.vectors * self.lanes

    @property
    def size(self) -> int:
        return self._piece << self.levels

    @property
    def _may_overflow(self) -> bool:
        return not isinstance(self.math, Wrapping) and self._piece << 2 * self.bits > 1 << self.sum_width

    @property
    def cost(self) -> float:
        """About how many instructions it takes."""
        wraps = isinstance(self.math, Wrapping)
        multiply = self.math.product_cost if wraps else max(self.sum_width**2 // 2000, 1)
        products = self._piece * (self.vectors + 1) * (multiply + 1 + 2 * self._may_overflow)
        pieces = 3**self.levels * (products + self.vectors * (4 if wraps else 30 * multiply))
        return float(pieces + (3**self.levels - 2**self.levels) * self.vectors * (12 if wraps else 24))

    def _area(self, level: int) -> int:
        """Where a level's left factors start in scratch space. The right ones and the products follow."""
        return self._piece + 2 * self.lanes + sum(4 * self._length(each) for each in range(1, level))

    def _length(self, level: int) -> int:
        return int(3**level * self.size) >> level

    @property
    def scratch_size(self) -> int:
        return self._area(self.levels + 1)

    def emit(self, kernel: Kernel) -> None:
        scratch = kernel.row(lambda step: step.writes[1])
        tops = [kernel.row(each) for each in (lambda s: s.reads[0], lambda s: s.reads[1], lambda s: s.writes[0])]
        levels = [tops]
        for level in range(1, self.levels + 1):
            start, length = self._area(level), self._length(level)
            parts = [build.Slice.of([max(at, 1) * length], [start + at * length]) for at in range(3)]
            levels.append([Memory(kernel, build.extract_slice(kernel, scratch.buffer, each)) for each in parts])
        ring = AnyModular(kernel.moduli, self.math.word, kernel.of_modulus)
        for level in range(self.levels):
            for side in (0, 1):
                self._split(kernel, ring, level, levels[level][side], levels[level + 1][side])
        self._multiply_pieces(kernel, ring, scratch, *levels[-1])
        for level in reversed(range(self.levels)):
            self._join(kernel, ring, level, levels[level + 1][2], levels[level][2])

    def _split(self, kernel: Kernel, ring: AnyModular, level: int, source: Memory, target: Memory) -> None:
        half = self.size >> level + 1
        with counting(kernel, 3**level) as which, counting(kernel, half, self.lanes) as at:
            low, high = (source.load(which * (2 * half) + at + part * half, self.lanes) for part in (0, 1))
            for part, x in enumerate((low, high, ring.add(low, high))):
                target.store(x, which * (3 * half) + at + part * half)

    def _join(self, kernel: Kernel, ring: AnyModular, level: int, source: Memory, target: Memory) -> None:
        half = self.size >> level + 1
        with counting(kernel, 3**level) as which, counting(kernel, half, self.lanes) as at:
            low0, low1, high0, high1, sum0, sum1 = (
                source.load(which * (6 * half) + at + part * half, self.lanes) for part in range(6)
            )
            shared = ring.sub(low1, high0)
            parts = low0, ring.add(ring.sub(sum0, low0), shared), ring.sub(ring.sub(sum1, high1), shared), high1
            for part, x in enumerate(parts):
                target.store(x, which * (4 * half) + at + part * half)

    def _multiply_pieces(
        self, kernel: Kernel, ring: AnyModular, padded: Memory, left: Memory, right: Memory, product: Memory
    ) -> None:
        """The right piece, between zeros, is read at each shift within a vector. Each sum is reduced once."""
        lanes, piece = self.lanes, self._piece
        sums, origin = VectorType((lanes,), IntegerType(self.sum_width)), Term.constant(kernel, 0)
        for at in (0, piece + lanes):
            padded.store(Term.constant(kernel, 0, sums.with_scalar(IntegerType(self.math.word))), origin + at)
        with counting(kernel, 3**self.levels * piece, piece) as start:
            for at in range(0, piece, lanes):
                padded.store(right.load(start + at, lanes), origin + (lanes + at))
            with build.loop_nest(kernel, [lanes], [build.constant(kernel, 0, sums)] * (2 * self.vectors)) as nest:
                shift, totals = Term(kernel, nest.counters[0]), [Term(kernel, each) for each in nest.carried]
                shifted = [padded.load(origin + (lanes + at) - shift, lanes) for at in range(0, piece + 1, lanes)]
                for row in range(self.vectors):
                    self._accumulate(totals, row, converted(left.load(start + shift + row * lanes), sums), shifted)
                nest.carried = [each.value for each in totals]
            for at, total in enumerate(nest.results):
                product.store(ring.residue(Term(kernel, total)), start * 2 + at * lanes)

    def _accumulate(self, totals: list[Term], first: int, factor: Term, shifted: Sequence[Term]) -> None:
        for at, each in enumerate(shifted, first):
            totals[at] += each.resized(self.sum_width) * factor
            if self._may_overflow:
                less = totals[at] - of_modulus(factor, lambda q: q * (q - 1))
                totals[at] = less.compare("slt", 0).choose(totals[at], less)
