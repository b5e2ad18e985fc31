"""A transfer of several rows as one for each, and a row that is not contiguous as single elements.

A mask must be in the order of the vector, as `permutation_patterns` leave it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from pyopt.analysis.stack import frame_entry
from pyopt.dialects import arith, build, memref, vector
from pyopt.dialects.vector import dims_of, part_type, vector_of
from pyopt.dialects.vector.lower.rows import both, broadcast, extract, guarded, insert
from pyopt.dialects.vector.lower.transfers import is_contiguous, transfer_like
from pyopt.ir import AllocationScope, MemRefType, Mixed, Op, Type, Value, VectorType
from pyopt.rewrite import Rewriter

_Values = Sequence[Value]


class _Walk:
    """What is the same for each way to step through the leading dimensions of a transfer."""

    def __init__(self, op: Any, b: Rewriter) -> None:
        self.op, self.b = op, b
        self.type: VectorType = op.vector_type
        self.along: Sequence[int | None] = op.permutation_map.positions
        self.is_read = isinstance(op, vector.TransferRead)
        # A write passes its tensor from step to step.
        self.tensors = [op.base] if op.results and not self.is_read else []
        # The dimensions that the mask has.
        self.masked = [dim for dim, at in enumerate(self.along) if op.mask and at is not None]

    def depth_for(self, rank: int) -> int:
        """How many dimensions to step through for parts of that rank; 0 if it cannot be done."""
        element, order = self.op.base.type.element, [self.along[dim] or 0 for dim in self.masked]
        depth = len(self.along) if isinstance(element, VectorType) else max(self.type.rank - rank, 0)
        can_step = not any(self.type.scalable[:depth]) and order == sorted(order) and not self.op.is_masked
        return depth if can_step and element in (self.type.element, part_type(self.type, depth)) else 0

    def _index(self, start: Value, step: Mixed) -> Value:
        return build.index_value(self.b, build.add(self.b, [start, step]))

    def advanced(self, indices: _Values, dim: int, step: Mixed) -> _Values:
        return [self._index(each, step) if at == self.along[dim] else each for at, each in enumerate(indices)]

    def is_inside(self, dim: int, step: Mixed) -> Value | None:
        at, b = self.along[dim], self.b
        if at is None or self.op.in_bounds[dim]:
            return None
        size = build.index_value(b, build.size(b, self.op.base, at))
        return b(arith.CmpI(size, self._index(self.op.indices[at], step), predicate="sgt"))

    def mask_position(self, position: Sequence[Mixed]) -> list[Mixed]:
        return [step for dim, step in enumerate(position) if dim in self.masked]

    def ends_mask(self, dim: int) -> bool:
        """Whether the mask has one bit for each step along this dimension."""
        return self.masked[-1:] == [dim]

    def part_has_mask(self, depth: int) -> bool:
        return self.op.mask is not None and not any(map(self.ends_mask, range(depth)))

    def transfer_part(
        self, moved: Value | Type, depth: int, indices: _Values, mask: Value | None, bases: _Values
    ) -> Op:
        assert isinstance(moved, Value | VectorType)
        base, in_bounds = bases[0] if self.tensors else self.op.base, self.op.in_bounds[depth:]
        part = transfer_like(self.op, moved, self.along[depth:], in_bounds, base=base, indices=indices, mask=mask)
        return self.b.insert(part)


def unroll_transfer(op: vector.TransferOp, b: Rewriter, rank: int = 1) -> bool:
    """A transfer -> one for each part of that rank, under a check where it may be out of bounds"""
    walk = _Walk(op, b)
    if not (depth := walk.depth_for(rank)):
        return False

    def mask_at(position: Sequence[int]) -> Value:
        assert op.mask is not None
        return b.folded(vector.Extract(op.mask, walk.mask_position(position)))

    def visit(position: Sequence[int], outer: _Values, carried: _Values) -> _Values:
        indices, dim = walk.advanced(outer, len(position) - 1, position[-1]) if position else outer, len(position)
        if dim == depth:
            moved = extract(b, op.operands[0], *position) if not walk.is_read else part_type(walk.type, depth)
            mask = mask_at(position) if walk.part_has_mask(depth) else None
            results = walk.transfer_part(moved, depth, indices, mask, carried).results
            return [insert(b, results[0], carried[0], *position)] if walk.is_read else results
        for step in range(walk.type.shape[dim]):
            inner = [*position, step]
            is_on = both(b, walk.is_inside(dim, step), mask_at(inner) if walk.ends_mask(dim) else None)
            carried = guarded(b, is_on, partial(visit, inner, indices, carried), partial(list, carried))
        return carried

    start = [broadcast(b, op.padding, walk.type)] if isinstance(op, vector.TransferRead) else walk.tensors
    return b.replace(op, visit([], op.indices, start))


def _stack_slots(op: Op, b: Rewriter, types: Sequence[Type]) -> list[Value]:
    """Outside the loops around `op` where possible, since a trip gives no stack back."""
    scope = op.enclosing(AllocationScope)
    assert scope is not None
    with b.excursion():
        b.at_start(frame_entry(op) or scope.regions[0].blocks[0])
        return [b(memref.Alloca([], result=MemRefType((), type))) for type in types]


def _one_dim_deeper(b: Rewriter, buffer: Value[Any]) -> Value:
    """memref<vector<2x3xf32>> as memref<2xvector<3xf32>>"""
    first, *rest = dims_of(buffer.type.element)
    element = vector_of(rest, buffer.type.element.element)
    return b(vector.TypeCast(buffer, result=MemRefType((*buffer.type.shape, first.size), element)))


def transfer_through_buffer(op: vector.TransferOp, b: Rewriter, rank: int = 1) -> bool:
    """A transfer -> loops over its parts of that rank. A loop cannot index a vector's rows, so it goes by the stack."""
    walk = _Walk(op, b)
    if not (depth := walk.depth_for(rank)) or op.enclosing(AllocationScope) is None:
        return False
    slot, *mask_slots = _stack_slots(op, b, [walk.type, *([op.mask.type] if op.mask else [])])
    if op.mask:
        build.store(b, op.mask, mask_slots[0], [])
    if isinstance(op, vector.TransferWrite):
        build.store(b, op.value, slot, [])

    def load(buffer: Value[Any], position: Sequence[Mixed]) -> Value:
        return b(memref.Load.create([buffer, *build.index_values(b, position)], [buffer.type.element]))

    def pad(data: Value[Any], position: _Values, carried: _Values) -> _Values:
        if isinstance(op, vector.TransferRead):
            build.store(b, broadcast(b, op.padding, data.type.element), data, position)
        return carried

    def visit(position: _Values, outer: _Values, data: Value[Any], masks: _Values, carried: _Values) -> _Values:
        indices, dim = walk.advanced(outer, len(position) - 1, position[-1]) if position else outer, len(position)
        if dim == depth:
            moved = data.type.element if walk.is_read else load(data, position)
            mask = load(masks[0], walk.mask_position(position)) if walk.part_has_mask(depth) else None
            results = walk.transfer_part(moved, depth, indices, mask, carried).results
            if walk.is_read:
                build.store(b, results[0], data, position)
            return [] if walk.is_read else results
        bits = load(masks[0], walk.mask_position(position)) if walk.ends_mask(dim) else None
        data = _one_dim_deeper(b, data)
        masks = [_one_dim_deeper(b, masks[0])] if dim in walk.masked[:-1] else masks
        with build.loop_nest(b, [walk.type.shape[dim]], carried) as loop:
            inner = [*position, *loop.counters]
            is_on = both(b, walk.is_inside(dim, inner[-1]), bits and extract(b, bits, inner[-1]))
            step = partial(visit, inner, indices, data, masks, loop.carried)
            loop.carried = guarded(b, is_on, step, partial(pad, data, inner, loop.carried))
        return loop.results

    tensors = visit([], op.indices, slot, mask_slots, walk.tensors)
    return b.replace(op, [load(slot, [])] if walk.is_read else tensors)


def _needs_single_elements(op: vector.TransferOp) -> bool:
    base, type = op.base.type, op.vector_type
    if not is_contiguous(op) or type.rank > base.rank or (op.mask and not type.rank):
        return True
    # LLVM packs a vector of narrow elements, but not a buffer of them.
    return isinstance(base.element, VectorType) or not vector.is_stored_unpacked(base.element)


def transfer_by_elements(op: vector.TransferOp, b: Rewriter, always: bool = False) -> bool:
    """A row that no load or store can move, or `always` any row -> a loop over its elements"""
    walk, base = _Walk(op, b), op.base.type
    type, is_whole = walk.type, base.element is walk.type
    if op.is_masked or not isinstance(base, MemRefType) or not (always or _needs_single_elements(op)):
        return False
    if not is_whole and (type.rank > 1 or base.element is not type.element):
        return False
    start = [broadcast(b, op.padding, type)] if isinstance(op, vector.TransferRead) else []
    counts: list[Mixed] = [] if is_whole else [*type.shape]
    if counts and type.is_scalable:
        counts = [b(arith.MulI(build.index_value(b, counts[0]), b(vector.Vscale())))]
    with build.loop_nest(b, counts, start) as loop:
        lane, carried = loop.counters, loop.carried
        indices = walk.advanced(op.indices, 0, lane[0]) if lane else op.indices
        is_inside = walk.is_inside(0, lane[0]) if lane else None
        is_on = both(b, is_inside, op.mask and extract(b, op.mask, *(walk.mask_position(lane) or [0])))

        def move() -> _Values:
            if isinstance(op, vector.TransferWrite):
                build.store(b, op.value if is_whole else extract(b, op.value, *lane), op.base, indices)
                return []
            element = b(memref.Load.create([op.base, *indices], [base.element]))
            return [element if is_whole else insert(b, element, carried[0], *lane)]

        loop.carried = guarded(b, is_on, move, lambda: carried)
    return b.replace(op, loop.results)
