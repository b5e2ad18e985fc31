"""Writes the negacyclic number-theoretic transform, its inverse, and the product made of them.

One pass over memory does several levels of the tree in registers, and the walk is depth first, so that a subtree stays
in the cache. Transposing a leaf makes the last levels butterflies of whole vectors too. The values come out in an order
of their own, which the inverse takes as it is.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from pyopt.dialects import vector
from pyopt.integers import ceil_div
from pyopt.ir import IntegerType, Value, VectorType
from pyopt.memo import cache
from pyopt.passes.polynomial.code.arithmetic import Arithmetic, Bounded, Factor, Pair
from pyopt.passes.polynomial.code.kernel import Kernel, Memory, converted
from pyopt.passes.polynomial.code.layouts import Layout
from pyopt.passes.polynomial.graph.steps import Kind, Step
from pyopt.passes.polynomial.loops import counting
from pyopt.passes.polynomial.terms import Term

# Shuffles are cheapest within this many bits.
_SHUFFLE_BITS = 128
# The factor for a level below a node, and a position in that level.
_Factors = Callable[[int, int], Factor]


def known_factor(kernel: Kernel, math: Arithmetic, residue: Callable[[Step], int], type: VectorType) -> Factor:
    def word(at: int, step: Step) -> int:
        return math.factor_words(step.modulus, [residue(step)])[at]

    return [math.unpacked(kernel.number(partial(word, at), type)) for at in range(math.factor_size)]


def load_factor(layout: Layout, table: Memory, at: Term, lanes: int) -> Factor:
    """With no lanes, one entry in each lane."""
    math, type = layout.math, VectorType((layout.lanes,), IntegerType(layout.math.word))
    words = [table.load(at + part * layout.table_size, lanes) for part in range(math.factor_size)]
    return [math.unpacked(each if lanes else converted(each, type)) for each in words]


def block_pairs(math: Arithmetic, left: Sequence[Bounded], right: Sequence[Bounded], z: Factor) -> list[list[Pair]]:
    """For each coefficient of a product modulo x**len(left) - z, the products that it is the sum of."""
    wrapped = [*[math.times(each, z) for each in right[1:]], *right]
    return [[*zip(left, reversed(wrapped[at : at + len(left)]), strict=True)] for at in range(len(left))]


@dataclass(frozen=True)
class Transform(Kind):
    """Transforms `forward` rows of residues. With `is_inverse` it multiplies those, if any, and transforms back.

    The step has a table for each direction. Its numbers are what the top node of the inverse multiplies its sums and
    its differences by. It writes a row for each that it reads; the first is the result.
    """

    layout: Layout
    forward: int
    is_inverse: bool

    works_in_place: ClassVar[bool] = True

    @property
    def name(self) -> str:
        return f"{('intt', 'ntt', 'ntt_product')[self.forward]}_{self.layout.math.name}_n{self.layout.size}"

    def emit(self, kernel: Kernel) -> None:
        _Writer(kernel, self).subtree(Term.constant(kernel, 1), self.layout.size, _passes(self.layout), 1)


def _passes(layout: Layout) -> list[int]:
    """The levels of each pass above the leaves. Eight vectors fit the registers, unless their products need many."""
    most, levels = 3 if layout.math.product_cost < 16 else 2, (layout.size // layout.lanes**2).bit_length() - 1
    count = ceil_div(levels, most)
    return [(levels + at) // count for at in range(count)]


class _Writer:
    def __init__(self, kernel: Kernel, kind: Transform) -> None:
        self.kernel, self.layout = kernel, kind.layout
        self.math, self.size, self.lanes, self.block = kind.layout
        self.sources = [kernel.row(lambda step: step.reads[0])]
        self.buffers = [kernel.row(lambda step: step.writes[0])]
        if kind.forward > 1:
            self.sources.append(kernel.row(lambda step: step.reads[1]))
            self.buffers.append(kernel.row(lambda step: step.writes[1]))
        self._forward = kernel.row(lambda step: step.tables[0]) if kind.forward else None
        self._inverse = kernel.row(lambda step: step.tables[-1]) if kind.is_inverse else None

    def subtree(self, node: Term, size: int, passes: Sequence[int], bound: float) -> float:
        """Does all the work on the `size` numbers of a node. Takes their bound before, and gives it after."""
        start, is_top = node * size - self.size, size == self.size
        if not passes:
            return self._leaf(node, start, bound, is_top)
        count, stride = 1 << passes[0], size >> passes[0]
        if self._forward:
            factors, before = self._shared_factors(self._forward, node, passes[0]), bound
            for operand, buffer in enumerate(self.buffers):
                with counting(self.kernel, stride, self.lanes) as offset:
                    places = self._places(start + offset, count, stride)
                    rows = self._read(operand, places) if is_top else self._load(buffer, places, before)
                    bound = self._store(self._split(rows, factors), buffer, places)
        with counting(self.kernel, count) as child:
            bound = self.subtree(node * count + child, stride, passes[1:], bound)
        if self._inverse:
            factors = self._shared_factors(self._inverse, node, passes[0])
            with counting(self.kernel, stride, self.lanes) as offset:
                places = self._places(start + offset, count, stride)
                rows = self._merge(self._load(self.buffers[0], places, bound), factors, is_top)
                bound = self._write(rows, places, is_top)
        return bound

    def _leaf(self, node: Term, start: Term, bound: float, is_top: bool) -> float:
        places, levels = self._places(start, self.lanes, self.lanes), self.lanes.bit_length() - 1
        if self._forward:
            operands = []
            for operand, buffer in enumerate(self.buffers):
                rows = self._read(operand, places) if is_top else self._load(buffer, places, bound)
                rows = self._transpose(self._split(rows, self._shared_factors(self._forward, node, levels)))
                operands.append(self._split(rows, self._lane_factors(self._forward, node), self.block))
            if not self._inverse:
                return self._store([self.math.fit(row, self.math.resting) for row in rows], self.buffers[0], places)
            rows = self._product(operands[0], operands[1], self._lane_factors(self._forward, node))
        else:
            rows = self._load(self.sources[0], places, self.math.resting)
        assert self._inverse
        rows = self._with_headroom(self._merge(rows, self._lane_factors(self._inverse, node), False, self.block))
        rows = self._merge(self._transpose(rows), self._shared_factors(self._inverse, node, levels), is_top)
        return self._write(rows, places, is_top)

    def _product(self, left: Sequence[Bounded], right: Sequence[Bounded], factors: _Factors) -> list[Bounded]:
        count, rows = self.lanes // self.block, list[Bounded]()
        for part in range(count):
            z = factors(count.bit_length() - 1, part) if self.block > 1 else ()
            x, y = (each[part * self.block :][: self.block] for each in (left, right))
            rows += map(self.math.dot, block_pairs(self.math, x, y, z))
        return rows

    def _split(self, rows: list[Bounded], factors: _Factors, block: int = 1) -> list[Bounded]:
        """Levels of Cooley-Tukey butterflies."""
        for level in range((len(rows) // block).bit_length() - 1):
            for part, low, high in _pairs(len(rows), level):
                product = self.math.times(rows[high], factors(level, part))
                rows[low], rows[high] = self.math.sum_and_difference(rows[low], product)
        return rows

    def _merge(self, rows: list[Bounded], factors: _Factors, is_top: bool, block: int = 1) -> list[Bounded]:
        """Levels of Gentleman-Sande butterflies. The last of all also divides by the size."""
        for level in reversed(range((len(rows) // block).bit_length() - 1)):
            for part, low, high in _pairs(len(rows), level):
                pair = self.math.sum_and_difference(rows[low], rows[high])
                if is_top and level == 0:
                    rows[low], rows[high] = map(self.math.times, pair, map(self._scale, (0, 1)))
                else:
                    rows[low], rows[high] = pair[0], self.math.times(pair[1], factors(level, part))
        return rows

    def _scale(self, at: int) -> Factor:
        type = VectorType((self.lanes,), IntegerType(self.math.word))
        return known_factor(self.kernel, self.math, lambda step: step.numbers[at], type)

    def _with_headroom(self, rows: list[Bounded]) -> list[Bounded]:
        """Only sums of sums grow large, so reducing those few spares the next pass from reducing every row."""
        return [
            self.math.fit(row, max(self.math.limit // 8, min(row.bound for row in rows), self.math.resting))
            for row in rows
        ]

    def _shared_factors(self, table: Memory, node: Term, levels: int) -> _Factors:
        """Loads the factors of a node and the levels below it, each in every lane."""
        places = [self._places(node * (1 << level), 1 << level, 1) for level in range(levels)]
        loaded = [[load_factor(self.layout, table, at, 0) for at in each] for each in places]
        return lambda level, part: loaded[level][part]

    def _lane_factors(self, table: Memory, node: Term) -> _Factors:
        """The factors of the lower half of a leaf, each loaded where it is first needed."""

        @cache
        def factor(level: int, part: int) -> Factor:
            return load_factor(self.layout, table, node * (self.lanes << level) + part * self.lanes, self.lanes)

        return factor

    def _transpose(self, rows: list[Bounded]) -> list[Bounded]:
        """Interleaves within groups of lanes, then swaps whole groups. Each shuffle is one machine instruction."""
        size, terms = self.lanes, [row.term.value for row in rows]
        group = min(size, max(_SHUFFLE_BITS // self.math.word, 1))

        def shuffle(first: int, second: int, mask: Sequence[int]) -> Value:
            return self.kernel(vector.Shuffle(terms[first], terms[second], mask=mask))

        def interleaved(row: int) -> Value:
            first, half = row - row % group + row % group // 2, row % 2 * group // 2
            mask = [lane - lane % group + half + lane % group // 2 + lane % 2 * size for lane in range(size)]
            return shuffle(first, first + group // 2, mask)

        def swapped(row: int, distance: int) -> Value:
            mask = [lane & ~distance | row & distance | size * bool(lane & distance) for lane in range(size)]
            return shuffle(row & ~distance, row | distance, mask)

        for distance in (1 << level for level in range(size.bit_length() - 1)):
            terms = [interleaved(row) if distance < group else swapped(row, distance) for row in range(size)]
        return [Bounded(Term(self.kernel, each), max(row.bound for row in rows)) for each in terms]

    @staticmethod
    def _places(start: Term, count: int, stride: int) -> list[Term]:
        return [start + at * stride for at in range(count)]

    def _read(self, operand: int, places: Sequence[Term]) -> list[Bounded]:
        return [self.math.from_integer(self.sources[operand].load(at, self.lanes), 1) for at in places]

    def _load(self, buffer: Memory, places: Sequence[Term], bound: float) -> list[Bounded]:
        return [Bounded(self.math.unpacked(buffer.load(at, self.lanes)), bound) for at in places]

    def _store(self, rows: Sequence[Bounded], buffer: Memory, places: Sequence[Term]) -> float:
        for row, at in zip(rows, places, strict=True):
            buffer.store(self.math.packed(row.term), at)
        return max(row.bound for row in rows)

    def _write(self, rows: list[Bounded], places: Sequence[Term], is_top: bool) -> float:
        """Ends a pass of the inverse."""
        if not is_top:
            return self._store(self._with_headroom(rows), self.buffers[0], places)
        for row, at in zip(rows, places, strict=True):
            self.buffers[0].store(self.math.to_residue(row), at)
        return 1


def _pairs(count: int, level: int) -> list[tuple[int, int, int]]:
    """The butterflies of one level among `count` rows: which of the level's nodes, and the two rows."""
    half = count >> (level + 1)
    return [(row // (2 * half), row, row + half) for row in range(count) if not row & half]
