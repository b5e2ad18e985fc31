"""Chooses a layout for each value in registers, so that few have to change theirs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyopt.dialects import wave
from pyopt.disjoint_sets import DisjointSets
from pyopt.ir import FunctionLike, Op, Value
from pyopt.passes.wave.distribution.shares import Shares
from pyopt.passes.wave.distribution.spreads import (
    Layout,
    coalesced,
    factor_layouts,
    recast,
    restricted,
    sum_layout,
)


def _tied(op: Op) -> Iterator[Sequence[Value]]:
    """Values that are best laid out alike."""
    if isinstance(op, wave.ElementwiseOp | wave.Permute):
        yield [*op.operands, op.result]
    elif isinstance(op, wave.MmaOp):
        yield op.accumulator, op.result
    elif isinstance(op, wave.ReductionOp):
        yield op.init, op.result
    elif isinstance(op, wave.Iterate):
        yield from op.carried()


class Plan:
    """Matrix instructions choose first. Other values follow their neighbours, or else are laid out for memory."""

    def __init__(self, function: FunctionLike, shares: Shares) -> None:
        self._shares, self._ops = shares, function.find(wave.WaveOp)
        self._groups: DisjointSets[Value] = DisjointSets()
        self._layouts: dict[Value, Layout] = {}
        for tied in (each for op in self._ops for each in _tied(op)):
            # A splat takes any layout at no cost.
            *others, last = [value for value in tied if not value.defined_by(wave.Register)]
            for value in others:
                self._groups.union(value, last)
        mmas = [op for op in self._ops if isinstance(op, wave.MmaOp)]
        for op in mmas:
            self._offer(op.result, sum_layout(op))
        for op in mmas:
            layouts = factor_layouts(op, [self.known(op.lhs), self.known(op.rhs)])
            for value, layout in zip((op.lhs, op.rhs, *op.scales), layouts, strict=True):
                self._offer(value, layout)
        self._spread_to_neighbours()

    def known(self, value: Value) -> Layout | None:
        return self._layouts.get(self._groups.find(value))

    def layout(self, value: Value, op: Op) -> Layout:
        """`op` defines or uses the value."""
        if self.known(value) is None:
            self._offer(*self._largest_neighbour(value, op))
            self._spread_to_neighbours()
        if self.known(value) is None:
            self._offer(value, self.for_memory(value, op))
            self._spread_to_neighbours()
        return self._layouts[self._groups.find(value)]

    def for_memory(self, value: Value, op: Op, last: str | None = None, shortest_run: int = 1) -> Layout:
        dims = wave.shape_of(value) or ()
        dims = op.in_memory_order(dims) if isinstance(op, wave.AccessOp) else dims
        extents = {dim: self._shares.of(dim, op).extent for dim in sorted(dims, key=lambda dim: dim == last)}
        hardware = self._shares.constraints.hardware
        assert hardware is not None
        longest_run = hardware.max_bits_per_load // max(wave.element_width(value), 8)
        return coalesced(extents, self._shares.lanes, longest_run, shortest_run)

    def _largest_neighbour(self, value: Value, op: Op) -> tuple[Value, Layout]:
        """A value that is broadcast or reduced to follows the larger one, so that one must choose first."""
        for each in self._ops:
            for large, small in _larger_and_smaller(each):
                is_larger = len(wave.shape_of(large) or ()) > len(wave.shape_of(small) or ())
                if is_larger and self._groups.find(small) is self._groups.find(value) and self.known(large) is None:
                    return self._largest_neighbour(large, each)
        return value, self.for_memory(value, op)

    def _offer(self, value: Value, layout: Layout | None) -> bool:
        if layout is None or self.known(value) is not None:
            return False
        self._layouts[self._groups.find(value)] = layout
        return True

    def _spread_to_neighbours(self) -> None:
        while any([self._offer(*each) for op in self._ops for each in self._implied(op)]):  # noqa: C419
            pass

    def _implied(self, op: Op) -> Iterator[tuple[Value, Layout | None]]:
        for large, small in _larger_and_smaller(op):
            if (layout := self.known(large)) is not None:
                yield small, restricted(layout, wave.shape_of(small) or ())
        for source, target in ((op.result, op.value), (op.value, op.result)) if isinstance(op, wave.Bitcast) else ():
            if (layout := self.known(source)) is not None:
                yield target, recast(layout, source, target)


def _larger_and_smaller(op: Op) -> list[tuple[Value, Value]]:
    if isinstance(op, wave.Broadcast):
        return [(op.result, op.value)]
    return [(each, op.result) for each in op.inputs] if isinstance(op, wave.ReductionOp) else []
