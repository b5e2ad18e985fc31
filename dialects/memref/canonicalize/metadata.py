"""Sizes, strides and ranks that are known from a type, or from the op that made the buffer."""

from __future__ import annotations

from pyopt.dialects import arith, memref
from pyopt.dialects.memref.canonicalize.casts import fold_memref_casts
from pyopt.ir import Dominance, IntegerAttr, MemRefType, Mixed, StridedMemRef, Value, index
from pyopt.ir.interfaces.slices import without_dims
from pyopt.rewrite import Folded, Rewriter, fed_by, fold, pattern


def _size_given_to(buffer: Value, type: MemRefType, dim: int) -> Mixed | None:
    """The operand that set a dynamic size."""
    match buffer.op:
        case memref.AllocLikeOp() | memref.View() as maker:
            return maker.dynamic_sizes[type.dynamic_dims.index(dim)]
        case memref.SubView() as view:
            return without_dims(view.sizes, view.dropped_dims)[dim]
        case memref.ReinterpretCast() as cast:
            return cast.sizes[dim]
    return None


@fold(memref.Dim)
def known_dim(op: memref.Dim) -> Folded:
    """dim(x, 0) is the size in the type, or the one that x was made with; dim(cast(x), 0) -> dim(x, 0)"""
    type, dim = op.source.type, op.constant_dim
    if not isinstance(type, MemRefType) or dim is None:
        return None
    size = _size_given_to(op.source, type, dim) if type.shape[dim] is None else type.shape[dim]
    return IntegerAttr(size, index) if isinstance(size, int) else size or fold_memref_casts(op)


@pattern(memref.Dim)
@fed_by(memref.Reshape)
def dim_of_reshape(op: memref.Dim, rewriter: Rewriter) -> bool:
    """dim(reshape(x, shape), i) -> load(shape, i), just after the reshape, since the shape may change later"""
    reshape = op.source.defined_by(memref.Reshape)
    # The load must be harmless even where the dim would not have run.
    if reshape is None or not Dominance().dominates(op.dimension, reshape) or not _always_follows(op, reshape):
        return False
    size = rewriter.after(reshape)(memref.Load(reshape.shape, [op.dimension]))
    return rewriter.replace(op, size if size.type is index else arith.IndexCast(size, result=index))


def _always_follows(op: memref.Dim, reshape: memref.Reshape) -> bool:
    return op.parent is reshape.parent or op.can_speculate()


@fold(memref.Rank)
def known_rank(op: memref.Rank) -> Folded:
    """rank(x) is in a ranked type."""
    type = op.memref.type
    return IntegerAttr(type.rank, index) if isinstance(type, MemRefType) else None


@pattern(memref.ExtractStridedMetadata)
def known_metadata(op: memref.ExtractStridedMetadata, rewriter: Rewriter) -> bool:
    """What the type says of the offset, sizes and strides becomes constants; then metadata(cast(x)) -> metadata(x)"""
    known = [
        (result, number)
        for result, number in zip(op.results[1:], memref.layout_numbers(op.source.type), strict=True)
        if number is not None and result.users
    ]
    for result, number in known:
        rewriter.replace_uses(result, arith.index_value(rewriter, number))
    skips_cast = fold_memref_casts(op, lambda source, cast: StridedMemRef.accepts(source.type))
    return (skips_cast or bool(known)) and rewriter.modified(op)


@fold(memref.AssumeAlignment)
def repeated_assumption(op: memref.AssumeAlignment) -> Folded:
    """assume_alignment(assume_alignment(x, n), n) -> assume_alignment(x, n)"""
    first = op.memref.defined_by(memref.AssumeAlignment)
    return op.memref if first and first.alignment == op.alignment else None
