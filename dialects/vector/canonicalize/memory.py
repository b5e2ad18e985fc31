"""Loads and stores whose mask, offsets or buffer are known better than they say."""

from __future__ import annotations

from pyopt.dialects import vector
from pyopt.dialects.memref.canonicalize import fold_memref_casts
from pyopt.dialects.vector.canonicalize.facts import dense_of, uniform_mask
from pyopt.ir import MemRefType, Value
from pyopt.rewrite import Folded, Rewriter, fold, pattern

_Load = vector.MaskedLoad | vector.ExpandLoad | vector.Gather
_Store = vector.MaskedStore | vector.CompressStore | vector.Scatter


def _reads_as_rows(op: vector.AccessOp) -> bool:
    """Whether a plain load or store could touch the same elements."""
    base, type = op.base.type, op.vector_type
    if not isinstance(base, MemRefType) or not vector.has_contiguous_rows(base):
        return False
    return type.rank <= base.rank


@fold(vector.Load, vector.Store, vector.MaskedLoad, vector.MaskedStore, vector.TransferOp)
def fold_cast_of_buffer(op: vector.AccessOp) -> Folded:
    """access(memref.cast(m)) -> access(m)"""
    return fold_memref_casts(
        op,
        lambda source, _: (
            isinstance(op, vector.TransferOp) or vector.has_contiguous_rows(source.type.expect(MemRefType))
        ),
    )


@pattern(vector.MaskedLoad, vector.ExpandLoad, vector.Gather)
def drop_empty_load(op: _Load, rewriter: Rewriter) -> bool:
    """A load of no lane -> pass_thru"""
    is_masked = isinstance(op, vector.Gather) and op.is_masked
    return uniform_mask(op.mask) is False and not is_masked and rewriter.replace(op, op.pass_thru)


@pattern(vector.MaskedStore, vector.CompressStore, vector.Scatter)
def drop_empty_store(op: _Store, rewriter: Rewriter) -> bool:
    """A store of no lane -> nothing"""
    unchanged = [op.base] if op.results else []
    if uniform_mask(op.mask) is not False or op.result_types != [each.type for each in unchanged]:
        return False
    return rewriter.replace(op, unchanged)


@pattern(vector.MaskedLoad, vector.ExpandLoad, vector.MaskedStore, vector.CompressStore)
def unmask_full_access(op: vector.LaneAccessOp, rewriter: Rewriter) -> bool:
    """A load or store of every lane -> load or store"""
    is_packed = isinstance(op, vector.ExpandLoad | vector.CompressStore)
    if not uniform_mask(op.mask) or not _reads_as_rows(op) or (is_packed and op.vector_type.rank > 1):
        return False
    if isinstance(op, vector.MaskedStore | vector.CompressStore):
        return rewriter.replace(op, vector.Store(op.value, op.base, op.indices, alignment=op.alignment))
    return rewriter.replace(op, vector.Load(op.base, op.indices, result=op.vector_type, alignment=op.alignment))


def _counts_from_zero(offsets: Value) -> bool:
    constant = dense_of(offsets)
    if constant is None or constant.is_splat:
        return offsets.defined_by(vector.Step) is not None
    return constant.values() == list(range(constant.type.element_count))


@pattern(vector.Gather, vector.Scatter)
def access_neighbours_at_once(op: vector.Gather | vector.Scatter, rewriter: Rewriter) -> bool:
    """A gather or scatter at the offsets 0, 1, 2, ... -> maskedload or maskedstore"""
    type = op.vector_type
    if type.rank != 1 or not _counts_from_zero(op.lane_offsets) or not _reads_as_rows(op):
        return False
    # In a buffer of several rows, only a gather or scatter may run on from one into the next.
    if op.base.type.rank != 1 or not vector.is_stored_unpacked(type.element):
        return False
    if isinstance(op, vector.Scatter):
        return not op.results and rewriter.replace(op, vector.MaskedStore(op.base, op.indices, op.mask, op.value))
    return not op.is_masked and rewriter.replace(op, vector.MaskedLoad(op.base, op.indices, op.mask, op.pass_thru))
