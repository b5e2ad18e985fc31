"""Broadcasts, shape casts, transposes, bitcasts and shuffles of one another."""

from __future__ import annotations

from pyopt.dialects import vector
from pyopt.dialects.vector import UNIT_DIM, dims_of
from pyopt.dialects.vector.canonicalize.facts import same_size, significant_dims, splat_source
from pyopt.ir import Op
from pyopt.rewrite import Folded, Rewriter, fold, pattern
from pyopt.rewrite.folding import take_instead


def _keeps_order(op: vector.Transpose) -> bool:
    """Whether it moves only dimensions of size 1, so that no element changes its row-major number."""
    dims = dims_of(op.source.type)
    moved = [at for at in op.permutation if dims[at] != UNIT_DIM]
    return moved == sorted(moved) and same_size(op.source.type, op.result.type)


@fold(vector.Broadcast, vector.ShapeCast, vector.Bitcast)
def fold_unchanged_type(op: Op) -> Folded:
    return op.operands[0] if op.operands[0].type is op.results[0].type else None


@fold(vector.Transpose)
def fold_idle_transpose(op: vector.Transpose) -> Folded:
    return op.source if op.source.type is op.result.type and _keeps_order(op) else None


@fold(vector.ShapeCast, vector.Bitcast)
def fold_repeated_cast(op: vector.ShapeCast | vector.Bitcast) -> Folded:
    """cast(cast(x)) -> cast(x)"""
    inner = op.source.defined_by(type(op))
    return inner is not None and take_instead(op, inner.source)


@fold(vector.ShapeCast)
def fold_shape_cast_of_transpose(op: vector.ShapeCast) -> Folded:
    """shape_cast(transpose(x)) -> shape_cast(x), where the transpose keeps the order"""
    inner = op.source.defined_by(vector.Transpose)
    return inner is not None and _keeps_order(inner) and take_instead(op, inner.source)


@fold(vector.Broadcast)
def fold_broadcast_of_shape_cast(op: vector.Broadcast) -> Folded:
    """broadcast(shape_cast(x)) -> broadcast(x), where the cast only adds or drops leading dimensions of size 1"""
    cast = op.source.defined_by(vector.ShapeCast)
    if cast is None or significant_dims(cast.source.type) != significant_dims(cast.result.type):
        return None
    return not vector.broadcast_problem(cast.source.type, op.result.type) and take_instead(op, cast.source)


@pattern(vector.Broadcast)
def merge_broadcasts(op: vector.Broadcast, rewriter: Rewriter) -> bool:
    """broadcast(broadcast(x)) -> broadcast(x)"""
    inner = op.source.defined_by(vector.Broadcast)
    return inner is not None and rewriter.replace(op, vector.Broadcast(inner.source, result=op.result.type))


@pattern(vector.ShapeCast, vector.Transpose, vector.Shuffle)
def rearrange_splat(op: Op, rewriter: Rewriter) -> bool:
    """Any rearrangement of splats of x -> splat(x)"""
    scalar, *others = {splat_source(operand) for operand in op.operands}
    if scalar is None or others:
        return False
    return rewriter.replace(op, vector.Broadcast(scalar, result=op.results[0].type))


@pattern(vector.ShapeCast)
def simplify_shape_cast_of_broadcast(op: vector.ShapeCast, rewriter: Rewriter) -> bool:
    """shape_cast(broadcast(x)) -> shape_cast(x) if nothing was repeated, or broadcast(x) if that puts x alike"""
    broadcast, type = op.source.defined_by(vector.Broadcast), op.result.type
    if broadcast is None:
        return False
    source = broadcast.source
    if same_size(source.type, type):
        return rewriter.replace(op, vector.ShapeCast(source, result=type))
    # The cast may regroup the dimensions that hold only repeats, but not those that x lies along.
    kept = len(significant_dims(source.type))
    if vector.broadcast_problem(source.type, type) or (
        kept and dims_of(type)[-kept:] != dims_of(op.source.type)[-kept:]
    ):
        return False
    return rewriter.replace(op, vector.Broadcast(source, result=type))


@pattern(vector.Transpose)
def merge_transposes(op: vector.Transpose, rewriter: Rewriter) -> bool:
    """transpose(transpose(x, p), q) -> transpose(x, p[q])"""
    inner = op.source.defined_by(vector.Transpose)
    if inner is None:
        return False
    permutation = [inner.permutation[at] for at in op.permutation]
    return rewriter.replace(op, vector.Transpose(inner.source, permutation, result=op.result.type))


@pattern(vector.Transpose)
def transpose_as_shape_cast(op: vector.Transpose, rewriter: Rewriter) -> bool:
    """transpose(shape_cast(x)) -> shape_cast(x), where the transpose keeps the order"""
    cast = op.source.defined_by(vector.ShapeCast)
    if cast is None or not _keeps_order(op):
        return False
    return rewriter.replace(op, vector.ShapeCast(cast.source, result=op.result.type))


@pattern(vector.Transpose)
def transpose_as_broadcast(op: vector.Transpose, rewriter: Rewriter) -> bool:
    """transpose(broadcast(x)) -> broadcast(x), where only dimensions of repeats move, and past no other"""
    broadcast, type = op.source.defined_by(vector.Broadcast), op.result.type
    if broadcast is None or vector.broadcast_problem(broadcast.source.type, type):
        return False
    dims = dims_of(broadcast.source.type)
    fixed = [at for at, dim in enumerate(dims, type.rank - len(dims)) if dim != UNIT_DIM]
    if any(op.permutation[at] != at or max(op.permutation[: at + 1]) != at for at in fixed):
        return False
    return rewriter.replace(op, vector.Broadcast(broadcast.source, result=type))


@fold(vector.Shuffle)
def fold_idle_shuffle(op: vector.Shuffle) -> Folded:
    """A shuffle that picks all of one operand, in order -> that operand"""
    first, second = op.row_counts
    for operand, rows in ((op.v1, range(first)), (op.v2, range(first, first + second))):
        if operand.type is op.result.type and op.mask == tuple(rows):
            return operand
    return None


@pattern(vector.Shuffle)
def shuffle_as_interleave(op: vector.Shuffle, rewriter: Rewriter) -> bool:
    """shuffle(a, b)[0, n, 1, n + 1, ...] -> interleave(a, b)"""
    rows = op.row_counts[0]
    if op.v1.type is not op.v2.type or op.v1.type.rank > 1 or len(op.mask) != 2 * rows:
        return False
    alternates = all(picked == at // 2 + at % 2 * rows for at, picked in enumerate(op.mask))
    return alternates and rewriter.replace(op, vector.Interleave(op.v1, op.v2))


@pattern(vector.Shuffle)
def shuffle_as_broadcast(op: vector.Shuffle, rewriter: Rewriter) -> bool:
    """A shuffle that picks one vector of rank 0 -> broadcast of it"""
    if op.v1.type.rank or len(op.mask) != 1:
        return False
    return rewriter.replace(op, vector.Broadcast(op.v2 if op.mask[0] else op.v1, result=op.result.type))
