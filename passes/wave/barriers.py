"""Puts a barrier between two accesses that may touch the same memory, where one of them writes."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

from pyopt.dialects import amdgpu, gpu, scf, wave
from pyopt.ir import BaseMemRefType, Block, FunctionLike, Op, Value, constant_int
from pyopt.ir.builtin.elements import storage_size


class _Access(NamedTuple):
    """To some bytes of a whole buffer; with None, to any shared memory."""

    buffer: Value | None
    is_write: bool
    is_shared: bool
    start: float = 0
    end: float = math.inf

    def clashes_with(self, other: _Access) -> bool:
        is_same = self.buffer is other.buffer if self.buffer and other.buffer else self.is_shared and other.is_shared
        overlaps = is_same and self.start < other.end and other.start < self.end
        return overlaps and (self.is_write or other.is_write)


def _wave_access(op: wave.AccessOp) -> _Access:
    buffer, is_write = op.buffer, isinstance(op, wave.Write)
    if not op.is_shared:
        return _Access(buffer, is_write, False)
    start, size = 0, math.inf
    if allocation := buffer.defined_by(wave.Allocate):
        *rows, last = allocation.extents()
        size = math.prod(rows) * (last + allocation.padding) * storage_size(wave.element_type(buffer))
    while (allocation := buffer.defined_by(wave.Allocate)) and allocation.outer is not None:
        buffer, start = allocation.outer, start + (allocation.offset or 0)
    # Any other buffer may be a view.
    return _Access(buffer, is_write, True, start, start + size) if allocation else _Access(None, is_write, True)


def _accesses(op: Op) -> set[_Access]:
    if isinstance(op, wave.AccessOp):
        return {_wave_access(op)}
    buffers = [each for each in op.operands if isinstance(each.type, BaseMemRefType) and not op.regions]
    effects = op.effects() if buffers else ()
    kinds = {"write"} if effects is None else {effect.kind for effect in effects} & {"read", "write"}
    is_write = "write" in kinds
    return {
        _Access(None, is_write, True) if gpu.is_shared(each.type) else _Access(each, is_write, False)
        for each in buffers
        if kinds
    }


def _keeps_threads_together(op: Op) -> bool:
    has_fixed_trips = isinstance(op, scf.For) and None not in map(constant_int, (op.lower, op.upper, op.step))
    return has_fixed_trips or isinstance(op, wave.Iterate)


def _any_clash(accesses: Iterable[_Access], pending: set[_Access]) -> bool:
    return any(access.clashes_with(each) for access in accesses for each in pending)


def insert_barriers(function: FunctionLike) -> None:
    is_whole = wave.is_on_whole_tensors(function)

    def after(block: Block, pending: set[_Access], is_uniform: bool) -> set[_Access]:
        for op in block.ops:
            if isinstance(op, gpu.Barrier | amdgpu.LdsBarrier):
                pending = {each for each in pending if not each.is_shared and isinstance(op, amdgpu.LdsBarrier)}
                continue
            own, may_part = _accesses(op), not is_whole and not _keeps_threads_together(op)
            # Before an op in which threads may part is the last place for a barrier.
            ahead = {access for each in op.walk() for access in _accesses(each)} if may_part else own
            if is_uniform and _any_clash(ahead, pending):
                block.insert(gpu.Barrier(loc=op.loc), op)
                pending = set()
            elif _any_clash((each for each in own if each.is_shared), pending):
                raise op.error("may need a barrier before it, which cannot be added where threads may have parted ways")
            pending = pending | own
            # A region may run no times, or once more after itself.
            for inner in (each for region in op.regions for each in region.blocks):
                for _ in range(1 if isinstance(op, scf.If) else 2):
                    pending = pending | after(inner, pending, is_uniform and not may_part)
        return pending

    for loop in function.find(wave.Iterate):
        loop.dissolve_captures()
    pending: set[_Access] = set()
    for block in function.body.blocks:
        pending = after(block, pending, True)
