"""The kernel for all that is computed number by number: a sum of rows and of their products, in one pass."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

from pyopt.ir import IntegerType, VectorType
from pyopt.passes.polynomial.code.arithmetic import Arithmetic, Bounded, Pair
from pyopt.passes.polynomial.code.kernel import Kernel, Memory
from pyopt.passes.polynomial.code.layouts import Layout
from pyopt.passes.polynomial.code.transforms import block_pairs, known_factor, load_factor
from pyopt.passes.polynomial.graph.steps import Kind, Row, Step
from pyopt.passes.polynomial.loops import counting
from pyopt.passes.polynomial.terms import Term


class Operand(NamedTuple):
    """How a row of `width` bits is read: as packed lanes, or as integers below `bound` times the modulus."""

    width: int
    bound: int | None = None
    # An integer that is too wide is read in pieces: only these of its bits.
    bits: range | None = None


class Addend(NamedTuple):
    operands: tuple[Operand, ...]
    # Whether two operands are polynomials in evaluation form, whose values may be blocks.
    is_ring_product: bool = False


class Group(NamedTuple):
    """Addends that have one coefficient. It is `sign`, or where that is 0, the next of the step's numbers."""

    sign: int
    addends: tuple[Addend, ...]


@dataclass(frozen=True)
class WeightedSum(Kind):
    """The step reads a row for each operand, in order. With `has_constant`, its last number is added."""

    math: Arithmetic
    size: int
    lanes: int
    groups: tuple[Group, ...]
    has_constant: bool
    is_packed: bool
    # For ring products in blocks. The step's table is then that of the transform.
    layout: Layout | None

    works_in_place: ClassVar[bool] = True

    @property
    def name(self) -> str:
        return f"sum_{self.math.name}_n{self.size}"

    def emit(self, kernel: Kernel) -> None:
        math, block = self.math, self.layout.block if self.layout else 1
        rows = iter([kernel.row(partial(_read, at)) for at in range(len(kernel.steps[0].reads))])
        target, type = kernel.row(lambda step: step.writes[0]), VectorType((self.lanes,), IntegerType(math.word))
        with counting(kernel, self.size // block, self.lanes) as position:
            places = [position * block + at * self.lanes for at in range(block)]
            totals: Sequence[Bounded] = []
            if self.has_constant or not self.groups:
                constant = kernel.number(lambda step: step.numbers[-1] if self.has_constant else 0, type)
                totals = [math.from_integer(constant, 1)] * block
            numbers = iter(range(len(self.groups)))
            for sign, addends in self.groups:
                sums = self._group(kernel, addends, rows, places, position)
                if not sign:
                    factor = known_factor(kernel, math, partial(_number, next(numbers)), type)
                    sums = [math.times(each, factor) for each in sums]
                if sign < 0 and not totals:
                    totals = [math.from_integer(Term.constant(kernel, 0, type), 1)] * block
                totals = [*map(math.subtract if sign < 0 else math.add, totals, sums)] or sums
            for x, at in zip(totals, places, strict=True):
                target.store(math.packed(math.fit(x, math.resting).term) if self.is_packed else math.to_residue(x), at)

    def _group(
        self, kernel: Kernel, addends: Sequence[Addend], rows: Iterator[Memory], places: Sequence[Term], position: Term
    ) -> list[Bounded]:
        singles: list[list[Bounded]] = []
        pairs: list[list[Pair]] = [[] for _ in places]
        for operands, is_ring_product in addends:
            loaded = [self._load(each, next(rows), places) for each in operands]
            if len(loaded) == 1:
                singles += loaded
                continue
            more = [[pair] for pair in zip(loaded[0], loaded[1], strict=True)]
            if is_ring_product and self.layout:
                table, first = kernel.row(lambda step: step.tables[0]), self.layout.nodes
                z = load_factor(self.layout, table, position + first, self.lanes)
                more = block_pairs(self.math, loaded[0], loaded[1], z)
            pairs = [each + others for each, others in zip(pairs, more, strict=True)]
        totals, *others = [[*map(self.math.dot, pairs)], *singles] if pairs[0] else singles
        for each in others:
            totals = [*map(self.math.add, totals, each)]
        return totals

    def _load(self, operand: Operand, row: Memory, places: Sequence[Term]) -> list[Bounded]:
        words = [row.load(at, self.lanes) for at in places]
        if operand.bound is None:
            return [Bounded(self.math.unpacked(each), self.math.resting) for each in words]
        if bits := operand.bits:
            words = [(each >> bits.start) & ((1 << len(bits)) - 1) for each in words]
        return [self.math.from_integer(each.resized(self.math.word), operand.bound) for each in words]


def _read(at: int, step: Step) -> Row:
    return step.reads[at]


def _number(at: int, step: Step) -> int:
    return step.numbers[at]
