"""The kernels that only move numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from pyopt.dialects import arith, vector
from pyopt.ir import IntegerType, index
from pyopt.passes.polynomial.code.kernel import Kernel, Memory, converted
from pyopt.passes.polynomial.graph.steps import Kind, Step
from pyopt.passes.polynomial.loops import counting
from pyopt.passes.polynomial.terms import Term

# Interleaved limbs are taken apart this many coefficients at a time, which the first cache holds.
_CHUNK = 64
_LANES = 4


@dataclass(frozen=True)
class Copy(Kind):
    """Copies from each row that it reads, all in one buffer, to one that it writes, and fills the rest with zeros.

    The step's numbers are how many, from where and to where. An argument or a result is taken number by number,
    since LLVM packs a vector of an odd width but not a buffer.
    """

    source_width: int
    target_width: int
    source_stride: int = 1
    target_stride: int = 1

    @property
    def name(self) -> str:
        verb = "split" if self.source_stride > 1 else "join" if self.target_stride > 1 else "copy"
        return f"{verb}_i{self.target_width}"

    def emit(self, kernel: Kernel) -> None:
        source, target = kernel.buffer(lambda step: step.reads[0]), kernel.buffer(lambda step: step.writes[0])
        read = kernel.indices(lambda step: [row.offset + step.numbers[1] for row in step.reads])
        written = kernel.indices(lambda step: [row.offset for row in step.writes])
        count, first = kernel.number(lambda step: step.numbers[0]), kernel.number(lambda step: step.numbers[2])
        rows = kernel.number(lambda step: len(step.reads))
        is_strided = self.source_stride != 1 or self.target_stride != 1
        lanes = math.gcd(_LANES, *[step.numbers[0] for step in kernel.steps]) if is_strided else 1
        with counting(kernel, count if is_strided else 1, _CHUNK) as start, counting(kernel, rows) as row:
            here, there = read(row) + start * self.source_stride, written(row) + (first + start) * self.target_stride
            with counting(kernel, (count - start).apply(arith.MinSI, _CHUNK) if is_strided else count, lanes) as at:
                self._move(source, here + at * self.source_stride, target, there + at * self.target_stride, lanes)

        def clear(gap: Callable[[Step], range]) -> None:
            if any(map(gap, kernel.steps)):
                start, length = kernel.number(lambda step: gap(step).start), kernel.number(lambda step: len(gap(step)))
                with counting(kernel, rows) as row, counting(kernel, length) as at:
                    target.store(Term.constant(kernel, 0, IntegerType(self.target_width)), written(row) + start + at)

        clear(lambda step: range(step.numbers[2]))
        clear(lambda step: range(step.numbers[2] + step.numbers[0], step.writes[0].size))

    def _move(self, source: Memory, here: Term, target: Memory, there: Term, lanes: int) -> None:
        """The side that is a row has vectors, which also keeps LLVM from trying gathers on the other."""
        b, width = source.builder, self.target_width
        if lanes == 1:
            target.store(source.load(here).resized(width), there)
        elif self.target_stride == 1:
            numbers = [source.load(here + at * self.source_stride).resized(width).value for at in range(lanes)]
            target.store(Term(b, b(vector.FromElements.of(numbers))), there)
        else:
            for at, number in enumerate(b.insert(vector.ToElements(source.load(here, lanes).value)).results):
                target.store(Term(b, number).resized(width), there + at * self.target_stride)


@dataclass(frozen=True)
class Permute(Kind):
    """The step's table says where each number comes from."""

    width: int
    size: int

    @property
    def name(self) -> str:
        return f"permute_i{self.width}_n{self.size}"

    def emit(self, kernel: Kernel) -> None:
        source, target = kernel.row(lambda step: step.reads[0]), kernel.row(lambda step: step.writes[0])
        order = kernel.row(lambda step: step.tables[0])
        with counting(kernel, self.size) as at:
            target.store(source.load(converted(order.load(at), index)), at)
