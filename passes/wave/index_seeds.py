"""The indexes that inference starts from: a tile's place in the grid, and what writes and MMAs ask for."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pyopt.dialects import wave
from pyopt.dialects.wave import Expr, IndexMapping
from pyopt.ir import NumberType, Value
from pyopt.passes.wave.index_states import DEFAULT_PRIORITY, WRITE_PRIORITY, Layout, sizes_of

_ORIGIN = IndexMapping.of(0, 1, 1)


class Seeds:
    """The seeds of one op, whose constraints include a hardware constraint."""

    def __init__(self, op: wave.WaveOp) -> None:
        self.op = op
        self.constraints = wave.required_constraints(op)
        assert self.constraints.hardware is not None
        self.hardware = self.constraints.hardware
        self.lane = Expr.of(wave.THREAD_IDS[0]) % self.hardware.threads_per_wave

    def placed(self, index: wave.Index, dims: Sequence[str]) -> wave.Index:
        """The index within one wave's tile, moved to where that tile is."""
        whole = {**index, **{dim: _ORIGIN for dim in dims if dim not in index}}
        return {dim: IndexMapping(self._moved(dim, each.start), each.step, each.stride) for dim, each in whole.items()}

    def _moved(self, dim: str, start: Expr | None) -> Expr | None:
        assert start is not None
        constraints = self.constraints
        if dim in constraints.tilings and self.op.is_in_loop_over(dim):
            start += Expr.of(wave.IterSymbol(dim)) * constraints.tilings[dim].tile
        if dim in constraints.workgroups:
            axis = constraints.workgroups[dim].axis
            start += Expr.of(wave.WORKGROUP_IDS[axis]) * constraints.workgroups[dim].tile
            if dim in constraints.waves:
                position = Expr.of(wave.THREAD_IDS[axis]) // (1 if axis else self.hardware.threads_per_wave)
                start += position * constraints.waves[dim].tile
        return start

    def default(self, value: Value) -> Layout:
        dims = wave.shape_of(value) or ()
        return Layout.seed(self.placed({}, dims), DEFAULT_PRIORITY, sizes_of(self.hardware.vector_sizes, dims))

    def written(self, op: wave.Write) -> Layout | None:
        """Consecutive lanes write consecutive pieces. None if the hardware constraint lacks a vector shape."""
        dims, sizes = wave.shape_of(op.value) or (), self.hardware.vector_sizes
        if sizes is None or not set(dims[1:]) <= sizes.keys():
            return None
        strides = {dim: math.prod(sizes[each] or 1 for each in dims[at + 1 :]) for at, dim in enumerate(dims)}
        vector_dim, index = next((dim for dim in dims if strides[dim] == 1), None), {}
        for dim in filter(self.constraints.workgroups.__contains__, dims):
            workgroup, count = self.constraints.workgroups[dim], Expr.of(1)
            if dim == vector_dim:
                share = workgroup.tile.ceildiv(self.constraints.launch.block[workgroup.axis])
                count = Expr.of(op.elements_per_thread or share)
            index[dim] = IndexMapping.of(0 if workgroup.axis else self.lane * count, count, strides[dim])
        return Layout.seed(self.placed(index, dims), WRITE_PRIORITY, sizes_of(sizes, dims))

    def multiplied(self, op: wave.MmaOp, priority: int) -> list[Layout]:
        """One for each slot."""
        kind, lane = op.instruction(), self.lane
        across, rows = kind.across_lanes(lane), kind.accumulator_rows(lane)
        inputs = across, kind.along_k(lane, wave.element_type(op.lhs).expect(NumberType)), kind.k
        scales = across, kind.scales_along_k(lane), kind.k // wave.SCALE_RUN
        sums = rows, across, kind.size
        layouts = []
        for value, (first, second, width) in zip(
            op.slots, [*[inputs, scales][: 1 + bool(op.scales)] * 2, sums, sums], strict=True
        ):
            *batch, row, column = wave.shape_of(value) or ()
            sizes = {row: kind.size, column: width, **(sizes_of(self.hardware.vector_sizes, batch) or {})}
            layouts.append(Layout.seed(self.placed({row: first, column: second}, batch), priority, sizes))
        return layouts
