"""Puts a barrier between two accesses that may touch the same memory, where one of them writes."""

from __future__ import annotations

import math
from typing import NamedTuple

from pyopt.dialects import amdgpu, gpu, scf, wave
from pyopt.ir import Block, FunctionLike, Op, Value
from pyopt.ir.builtin.elements import storage_size


class _Access(NamedTuple):
    """To some bytes of a whole buffer; with None, to any shared memory."""

    buffer: Value | None
    start: float
    end: float
    is_write: bool
    is_shared: bool

    def clashes_with(self, other: _Access) -> bool:
        is_same = self.buffer is other.buffer if self.buffer and other.buffer else self.is_shared and other.is_shared
        overlaps = is_same and self.start < other.end and other.start < self.end
        return overlaps and (self.is_write or other.is_write)


def _access(op: Op) -> _Access | None:
    if not isinstance(op, wave.AccessOp):
        effects = op.effects()
        kinds = {"write"} if effects is None else {effect.kind for effect in effects} & {"read", "write"}
        is_access = kinds and not op.regions and any(map(gpu.is_shared, op.operand_types))
        return _Access(None, 0, math.inf, "write" in kinds, True) if is_access else None
    buffer, start, size = op.buffer, 0, math.inf
    if allocation := buffer.defined_by(wave.Allocate):
        *rows, last = allocation.extents()
        size = math.prod(rows) * (last + allocation.padding) * storage_size(wave.element_type(buffer))
    while (allocation := buffer.defined_by(wave.Allocate)) and allocation.outer is not None:
        buffer, start = allocation.outer, start + (allocation.offset or 0)
    is_shared = wave.is_tensor(op.buffer, "shared") or gpu.is_shared(op.buffer.type)
    return _Access(buffer, start, start + size, isinstance(op, wave.Write), is_shared)


def insert_barriers(function: FunctionLike) -> None:
    """On whole tensors that is for all memory. Where the author gave the indexes, it is for shared memory."""
    is_whole = wave.is_on_whole_tensors(function)

    def separate(op: Op) -> None:
        is_uniform = is_whole or all(
            isinstance(each, wave.Iterate) for each in op.ancestors() if each.enclosing(FunctionLike)
        )
        op.check(is_uniform, "may need a barrier before it, which cannot be added where threads may have parted ways")
        op.block.insert(gpu.Barrier(loc=op.loc), op)

    def after(block: Block, pending: set[_Access]) -> set[_Access]:
        for op in block.ops:
            if isinstance(op, gpu.Barrier | amdgpu.LdsBarrier):
                pending = {each for each in pending if not each.is_shared and isinstance(op, amdgpu.LdsBarrier)}
            elif (access := _access(op)) and (access.is_shared or is_whole):
                if any(map(access.clashes_with, pending)):
                    separate(op)
                    pending = set()
                pending = pending | {access}
            # A region may run no times, or once more after itself.
            for inner in (each for region in op.regions for each in region.blocks):
                pending = pending | after(inner, pending)
                pending = pending if isinstance(op, scf.If) else pending | after(inner, pending)
        return pending

    for loop in function.find(wave.Iterate):
        loop.dissolve_captures()
    pending: set[_Access] = set()
    for block in function.body.blocks:
        pending = after(block, pending)
