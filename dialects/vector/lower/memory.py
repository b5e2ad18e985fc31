"""Loads, stores, gathers and scatters, down to one row or to single elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects import arith, build, vector
from pyopt.dialects.vector.lower.rows import can_unroll, extract, filled, guarded, insert, poison
from pyopt.ir import MemRefType, Mixed, Op, Value, VectorType, index
from pyopt.rewrite import Patterns, Rewriter

gather_patterns = Patterns()
# The other accesses of several rows, and those whose lanes are not neighbours in memory.
access_patterns = Patterns()


def _advanced(b: Rewriter, indices: Sequence[Value], dim: int, distance: Mixed) -> list[Value]:
    moved = [*indices]
    moved[dim] = b.folded(arith.AddI(moved[dim], build.index_value(b, distance)))
    return moved


@gather_patterns(vector.Gather)
@access_patterns(vector.Load, vector.Store, vector.MaskedLoad, vector.MaskedStore, vector.Scatter)
def unroll_access(op: vector.AccessOp, b: Rewriter) -> bool:
    """An access of several rows -> one for each"""
    type, base = op.vector_type, op.base.type
    is_scattered = isinstance(op, vector.Gather | vector.Scatter)
    if not can_unroll(type) or base.element is not type.element or isinstance(op.parent_op, vector.Mask):
        return False
    if (type.rank > base.rank and not is_scattered) or (isinstance(op, vector.Scatter) and op.results):
        return False

    def row(at: int) -> Op:
        operands = [extract(b, each, at) if isinstance(each.type, VectorType) else each for each in op.operands]
        access = op.remade(operands, [vector.part_type(type, 1)] * len(op.results))
        if not is_scattered:
            access.indices = _advanced(b, op.indices, -type.rank, at)
            access.attrs.pop("alignment", None)
        return b.insert(access)

    if op.results:
        return b.replace(op, filled(b, poison(b, type), lambda at: row(at).results[0]))
    for at in range(type.shape[0]):
        row(at)
    return b.erase(op)


def _has_gaps(base: MemRefType, row: VectorType) -> bool:
    """LLVM packs a vector of narrow elements, but not a buffer of them."""
    is_padded = base.element is row.element and not vector.is_stored_unpacked(row.element)
    return is_padded or not vector.has_contiguous_rows(base)


@access_patterns(vector.LaneAccessOp, vector.Load, vector.Store)
def access_by_lanes(op: Any, b: Rewriter) -> bool:
    """An access of a buffer whose rows have gaps -> a loop over the lanes"""
    type, base = op.vector_type, op.base.type
    if not isinstance(base, MemRefType) or not _has_gaps(base, type) or not base.rank:
        return False
    if type.rank != 1 or type.is_scalable or isinstance(op.parent_op, vector.Mask):
        return False
    is_masked = isinstance(op, vector.LaneAccessOp)
    if not is_masked and (type.element_count == 1 or base.element is type):
        return False
    start = [op.pass_thru if is_masked else poison(b, type)] if op.results else []
    with build.loop_nest(b, type.shape, [build.constant(b, 0), *start]) as loop:
        (lane,), (taken, *whole) = loop.counters, loop.carried

        def access() -> list[Value]:
            distance = taken if isinstance(op, vector.ExpandLoad | vector.CompressStore) else lane
            if isinstance(op, vector.Gather | vector.Scatter):
                distance = build.convert(b, extract(b, op.lane_offsets, lane), index)
            place, following = _advanced(b, op.indices, -1, distance), b(arith.AddI(taken, build.constant(b, 1)))
            if whole:
                return [following, insert(b, build.load(b, op.base, place), whole[0], lane)]
            build.store(b, extract(b, op.value, lane), op.base, place)
            return [following]

        loop.carried = guarded(b, extract(b, op.mask, lane) if is_masked else None, access, lambda: [taken, *whole])
    return b.replace(op, loop.results[1:])
