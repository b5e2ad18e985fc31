"""Chains of transposes and broadcasts become one of each, with the transpose first, where the tensor is smallest."""

from __future__ import annotations

from pyopt.dialects import tensor
from pyopt.dialects.linalg import Broadcast, Transpose, inverse_permutation
from pyopt.ir.interfaces.slices import without_dims
from pyopt.rewrite import Folded, Rewriter, fold, pattern


@fold(Transpose)
def transpose_that_keeps_order(op: Transpose) -> Folded:
    """transpose(x) by the identity -> x"""
    is_identity = op.permutation == tuple(range(len(op.permutation)))
    return op.input if is_identity and op.result_types == [op.input.type] else None


@pattern(Transpose)
def merge_transposes(op: Transpose, rewriter: Rewriter) -> bool:
    """transpose(transpose(x)) -> transpose(x)"""
    first = op.input.defined_by(Transpose)
    if first is None:
        return False
    permutation = [first.permutation[dim] for dim in op.permutation]
    return rewriter.replace(op, Transpose(first.input, op.init, permutation=permutation))


def _kept_dims(op: Broadcast) -> list[int]:
    """Where each dimension of the input is in the output."""
    return without_dims(range(op.loop_count), op.dimensions)


@pattern(Transpose)
def transpose_before_broadcast(op: Transpose, rewriter: Rewriter) -> bool:
    """transpose(broadcast(x)) -> broadcast(transpose(x)), if nothing else needs the broadcast."""
    broadcast = op.input.defined_by(Broadcast)
    if broadcast is None or not op.input.has_one_use:
        return False
    source, kept, moved = broadcast.input, _kept_dims(broadcast), inverse_permutation(op.permutation)
    permutation = [kept.index(dim) for dim in op.permutation if dim in kept]
    sizes = tensor.mixed_sizes(rewriter, source)
    empty = rewriter(tensor.Empty.of([sizes[dim] for dim in permutation], source.type.scalar))
    transposed = rewriter(Transpose(source, empty, permutation=permutation))
    return rewriter.replace(op, Broadcast(transposed, op.init, dimensions=[moved[dim] for dim in broadcast.dimensions]))


@pattern(Broadcast)
def merge_broadcasts(op: Broadcast, rewriter: Rewriter) -> bool:
    """broadcast(broadcast(x)) -> broadcast(x)"""
    first = op.input.defined_by(Broadcast)
    if first is None:
        return False
    kept = _kept_dims(op)
    dimensions = sorted([*op.dimensions, *(kept[dim] for dim in first.dimensions)])
    return rewriter.replace(op, Broadcast(first.input, op.init, dimensions=dimensions))
