"""Checked buffers, and the loads that a wave makes together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.dialects import amdgpu
from pyopt.dialects.gpu.fragments import require_waves
from pyopt.dialects.gpu.simulate import barrier
from pyopt.execute import Array, CannotRun, MemRef
from pyopt.execute.grid import Grid, simulate
from pyopt.execute.values import integers
from pyopt.ir import MemRefType, Type, VectorType, i64

simulate(amdgpu.LdsBarrier)(barrier)
simulate(amdgpu.MemoryCounterWait)(lambda op, grid: None)

# The lanes that share the rows of a transposing load.
_GROUP = 16


class _Descriptor:
    """For each thread that made it, the position where the buffer starts and how many bytes are valid from there."""

    def __init__(self, grid: Grid, starts: Any, valid_bytes: Any, element: Type) -> None:
        self._grid, self._owners, self._bits = grid, grid.threads.numbers, amdgpu.bit_size(element)
        self._starts, self._valid = (np.broadcast_to(each, self._owners.shape) for each in (starts, valid_bytes))
        if self._bits % 8 or not self._bits:
            raise CannotRun(f"cannot be run on a buffer of {element}")

    def resolve(self, positions: Data, lanes: Data | None) -> tuple[Data, Data, Data]:
        """Which of the flat positions are valid, and for those, where they are in the memory and whose they are."""
        threads, size = self._grid.threads, self._bits // 8
        lanes = np.broadcast_to(np.arange(threads.count), positions.shape) if lanes is None else lanes
        owners = np.searchsorted(self._owners, threads.numbers)[lanes]
        # The hardware's offsets and limits are unsigned numbers of 32 bits.
        offsets = positions * size & 0xFFFFFFFF
        inside = offsets + size <= self._valid[owners] & 0xFFFFFFFF
        return inside, (self._starts[owners] + offsets // size)[inside], lanes[inside]


class _CheckedMemRef(MemRef):
    """Only the byte offset of an access counts: beyond the valid bytes, loads give zero and stores are dropped."""

    def __init__(self, source: MemRef, descriptor: _Descriptor, offset: int) -> None:
        super().__init__(source.buffer, offset, source.sizes, source.strides)
        self._descriptor, self.is_inside = descriptor, False
        self._memory = MemRef(source.buffer, 0, [source.buffer.length])

    def view(self, offset: int, sizes: Sequence[int], strides: Sequence[int] | None = None) -> MemRef:
        return _CheckedMemRef(super().view(offset, sizes, strides), self._descriptor, offset)

    def check_indices(self, indices: Sequence[Data]) -> None:
        """Any index is allowed."""

    def load(self, indices: Sequence[int]) -> Any:
        return self.gather(self.locate(indices)).item()

    def store(self, indices: Sequence[int], value: Any) -> None:
        zero = Array(np.zeros((), self.buffer.data.dtype))
        self.scatter(self.locate(indices), zero.updated((), value))

    def gather(self, positions: Data, lanes: Data | None = None) -> Array:
        inside, places, lanes = self._descriptor.resolve(positions.ravel(), lanes)
        found = Array(np.zeros(inside.shape, self.buffer.data.dtype)).updated(
            inside, self._memory.gather(places, lanes)
        )
        return found.map(lambda data: data.reshape(positions.shape))

    def scatter(self, positions: Data, values: Array, lanes: Data | None = None) -> None:
        inside, places, lanes = self._descriptor.resolve(positions.ravel(), lanes)
        self._memory.scatter(
            places, values.map(lambda data: np.broadcast_to(data, positions.shape).ravel()[inside]), lanes
        )


def _reach(source: MemRef, element: Type) -> int:
    """The valid bytes, where none are given."""
    spans = [size * stride for size, stride in zip(source.sizes, source.strides, strict=True)]
    return max(spans, default=1) * amdgpu.bit_size(element) // 8


@simulate(amdgpu.FatRawBufferCast)
def _checked_view(op: amdgpu.FatRawBufferCast, grid: Grid, source: Any, valid_bytes: Any, stride: Any) -> MemRef:
    """The threads may have views that start at different places, as long as the start moves into the descriptor."""
    views, element = grid.spread(source, op.source.type).defined().tolist(), op.source.type.element
    first, starts = views[0], np.array([each.offset for each in views])
    kinds = {(each.buffer, each.sizes, each.strides, op.reset_offset or each.offset) for each in {*views}}
    if len(kinds) > 1:
        raise CannotRun("cannot be run on a buffer that differs among the threads")
    valid = _reach(first, element) if valid_bytes is None else integers(grid.spread(valid_bytes, i64))
    descriptor = _Descriptor(grid, starts * op.reset_offset, valid, element)
    return _CheckedMemRef(first, descriptor, 0 if op.reset_offset else first.offset)


def _runs(buffer: MemRef, indices: Sequence[Any], count: int, threads: int) -> tuple[Data, Data]:
    """The positions of `count` elements from each thread's indices on, and the thread that each belongs to."""
    positions = buffer.locate(indices, (threads,))[:, None] + np.arange(count)
    return positions, np.repeat(np.arange(threads), count)


def _raw_places(
    op: amdgpu.RawBufferOp, grid: Grid, buffer: MemRef, indices: list[Array], offset: Array | None, type: Type
) -> tuple[MemRef, Data, Data]:
    if offset is not None and integers(offset).any():
        raise CannotRun("cannot be run: whether sgprOffset is checked depends on the chip")
    element = op.buffer.type.element
    view = _CheckedMemRef(
        buffer, _Descriptor(grid, buffer.offset, _reach(buffer, element), element), op.index_offset or 0
    )
    return view, *_runs(view, indices, amdgpu.bit_size(type) // amdgpu.bit_size(element), grid.threads.count)


@simulate(amdgpu.RawBufferLoad)
def _raw_load(op: amdgpu.RawBufferLoad, grid: Grid, buffer: MemRef, indices: list[Array], offset: Any) -> Array:
    type = op.result.type
    view, positions, lanes = _raw_places(op, grid, buffer, indices, offset, type)
    shape = type.static_shape if isinstance(type, VectorType) else ()
    return view.gather(positions.reshape(len(positions), *shape), lanes)


@simulate(amdgpu.RawBufferStore)
def _raw_store(
    op: amdgpu.RawBufferStore, grid: Grid, value: Array, buffer: MemRef, indices: list[Array], offset: Any
) -> None:
    view, positions, lanes = _raw_places(op, grid, buffer, indices, offset, op.value.type)
    view.scatter(positions.reshape(value.shape), value, lanes)


def _count(piece: Type, buffer: MemRefType) -> int:
    count, rest = divmod(amdgpu.bit_size(piece), amdgpu.bit_size(buffer.element) or 1 << 32)
    if rest:
        raise CannotRun(f"cannot be run: a '{piece}' is not a whole number of {buffer.element} elements")
    return count


@simulate(amdgpu.GatherToLds)
def _gather_to_lds(
    op: amdgpu.GatherToLds, grid: Grid, source: MemRef, indices: list[Array], target: MemRef, starts: list[Array]
) -> None:
    threads, count, bits = grid.threads, _count(op.piece, op.source.type), amdgpu.bit_size(op.piece)
    positions, lanes = _runs(source, indices, count, threads.count)
    pieces = source.gather(positions, lanes)
    # Each lane has a slot of 4 or 16 bytes. A short piece is widened with zeros, and one of 12 bytes leaves a gap.
    slot = count * (32 if bits <= 32 else 128) // bits
    if bits < 32:
        pieces = pieces.map(lambda data: np.pad(data, ((0, 0), (0, slot - count))))
    first = [each.map(lambda data: data[threads.first_of_wave]) for each in starts]
    positions, lanes = _runs(target, first, pieces.shape[1], threads.count)
    target.scatter(positions + threads.lane[:, None] * slot, pieces, lanes)


@simulate(amdgpu.TransposeLoad)
def _transpose_load(op: amdgpu.TransposeLoad, grid: Grid, source: MemRef, indices: list[Array]) -> Array:
    require_waves(grid, amdgpu.WAVE_SIZE)
    type = op.result.type
    if type.element is not op.source.type.element or amdgpu.bit_size(type.element) < 8:
        raise CannotRun("cannot be run: only the buffer's own elements, of 8 or 16 bits, are supported")
    count = type.element_count
    rows = source.gather(*_runs(source, indices, count, grid.threads.count))
    return rows.map(lambda data: data.reshape(-1, count, _GROUP).swapaxes(1, 2).reshape(-1, count))
