"""Structured ops, and loops of them, that do nothing."""

from __future__ import annotations

from pyopt.dialects import tensor
from pyopt.dialects.linalg import Broadcast, Copy, Generic, Index, Structured, indexed_shape
from pyopt.ir import IntegerAttr, TensorType, compatible_types, index
from pyopt.rewrite import Folded, Rewriter, fold, pattern


@fold(Index)
def counter_of_single_trip(op: Index) -> Folded:
    """The counter of a loop of one trip is 0."""
    return IntegerAttr(0, index) if op.owner.loop_ranges[op.dim] == 1 else None


@pattern(Structured)
def erase_without_trips(op: Structured, rewriter: Rewriter) -> bool:
    """An op on buffers does nothing if one of its loops runs over an empty dimension."""
    if op.results:
        return False
    for operand, map in zip(op.operands, op.indexing_maps, strict=True):
        if any(
            size == 0 and loop is not None
            for size, loop in zip(indexed_shape(operand.type), map.positions, strict=True)
        ):
            return rewriter.erase(op)
    return False


@pattern(Copy)
def erase_copy_to_itself(op: Copy, rewriter: Rewriter) -> bool:
    """copy(x into x) -> x"""
    source, target = op.operands
    return source is target and rewriter.replace(op, [source] if op.results else [])


@pattern(Generic, Broadcast)
def erase_identity(op: Structured, rewriter: Rewriter) -> bool:
    """A body that only yields its own arguments, with every operand indexed alike, gives back those operands.

    On buffers that is so only where each output is given its own elements.
    """
    body = op.body.block
    if body.first is not body.last or any(value.block is not body for value in op.yielded):
        return False
    maps, sources = set(op.indexing_maps), [op.operands[arg.index] for arg in op.yielded]
    if len(maps) != 1 or not maps.pop().is_permutation:
        return False
    if not op.results:
        return sources == op.outputs and rewriter.erase(op)
    pairs = list(zip(sources, op.result_types, strict=True))
    if not all(isinstance(source.type, TensorType) and compatible_types(source.type, type) for source, type in pairs):
        return False
    return rewriter.replace(op, [tensor.cast_to(rewriter, *pair) for pair in pairs])
