"""Strided slices of vectors whose making is known."""

from __future__ import annotations

from pyopt.dialects import vector
from pyopt.dialects.vector.canonicalize.facts import significant_dims, slice_inserts
from pyopt.ir import VectorType
from pyopt.rewrite import Folded, Rewriter, fold, pattern


@fold(vector.ExtractStridedSlice)
def fold_whole_slice(op: vector.ExtractStridedSlice) -> Folded:
    return op.source if op.source.type is op.result.type else None


@fold(vector.ExtractStridedSlice)
def fold_slice_of_inserted_slice(op: vector.ExtractStridedSlice) -> Folded:
    """A box that lies in a slice, which no later insert_strided_slice touches, is cut from that slice."""
    for insert in slice_inserts(op.source):
        starts = [first - offset for first, offset in zip(op.all_offsets, insert.offsets, strict=True)]
        spans = list(zip(starts, op.result.type.shape, insert.box.shape, strict=True))
        if all(start < limit and start + size > 0 for start, size, limit in spans):
            is_inside = all(start >= 0 and start + size <= limit for start, size, limit in spans)
            if not is_inside or insert.value.type.rank != insert.dest.type.rank:
                return None
            op.source, op.offsets = insert.value, starts[: len(op.offsets)]
            return True
    return None


@fold(vector.InsertStridedSlice)
def fold_slice_put_back(op: vector.InsertStridedSlice) -> Folded:
    """insert_strided_slice(extract_strided_slice(x), x) -> x, at the same offsets"""
    cut = op.value.defined_by(vector.ExtractStridedSlice)
    return op.dest if cut is not None and cut.source is op.dest and cut.all_offsets == op.offsets else None


@pattern(vector.ExtractStridedSlice)
def slice_before_broadcast(op: vector.ExtractStridedSlice, rewriter: Rewriter) -> bool:
    """extract_strided_slice(broadcast(x)) -> broadcast(extract_strided_slice(x)), cutting only what is not repeated"""
    broadcast, type = op.source.defined_by(vector.Broadcast), op.result.type
    if broadcast is None:
        return False
    source = broadcast.source
    if isinstance(source.type, VectorType) and vector.broadcast_problem(source.type, type):
        added = type.rank - source.type.rank
        boxes = zip(op.all_offsets[added:], type.shape[added:], source.type.shape, strict=True)
        offsets, sizes = zip(*((0, 1) if old == 1 else (offset, size) for offset, size, old in boxes), strict=True)
        source = rewriter(vector.ExtractStridedSlice(source, offsets, sizes))
    return rewriter.replace(op, vector.Broadcast(source, result=type))


@pattern(vector.ExtractStridedSlice)
def slice_as_extract(op: vector.ExtractStridedSlice, rewriter: Rewriter) -> bool:
    """A box of size 1 in the first dimensions, and whole in the others -> shape_cast(extract)"""
    source, result = op.source.type, op.result.type
    cut = max((at + 1 for at, size in enumerate(op.sizes) if size != source.shape[at]), default=0)
    units = result.rank - len(significant_dims(result))
    if source.is_scalable or not 0 < cut < result.rank or cut > units:
        return False
    depth = max(cut, min(units, len(op.sizes) - 1))
    row = rewriter(vector.Extract(op.source, op.all_offsets[:depth]))
    return rewriter.replace(op, vector.ShapeCast(row, result=result))
