"""Reductions along several dimensions, reductions under a mask, and scans. Each keeps the order of its terms."""

from __future__ import annotations

import math

from pyopt.dialects import arith, build, vector
from pyopt.dialects.vector.lower.rows import (
    broadcast,
    extract,
    filled,
    lift_mask,
    reshaped,
    transposed,
    under_mask,
    where,
    zeros,
)
from pyopt.ir import FloatType, Value, VectorType
from pyopt.rewrite import Patterns, Rewriter

reduction_patterns = Patterns()
scan_patterns = Patterns()


def lower_multi_reduction(op: vector.MultiReduction, b: Rewriter, by_reductions: bool | None = None) -> bool:
    """Makes a matrix of the source, and combines its rows lane by lane, or `by_reductions` reduces each row.

    Left to choose, it takes the way that needs no transpose.
    """
    shape, acc = op.source.type.shape, op.acc
    if op.source.type.is_scalable or not build.combining_op(op.kind, acc.type.scalar):
        return False
    reduced = [at for at in range(len(shape)) if at in op.reduction_dims]
    kept = [at for at in range(len(shape)) if at not in reduced]
    terms, lanes = (math.prod(shape[at] for at in dims) for dims in (reduced, kept))
    if by_reductions is None:
        by_reductions = kept == [*range(len(kept))]
    order, matrix = (kept + reduced, [lanes, terms]) if by_reductions or not kept else (reduced + kept, [terms, lanes])
    root, mask = lift_mask(op, b)
    source = reshaped(b, transposed(b, op.source, order), matrix)
    mask = mask and reshaped(b, transposed(b, mask, order), matrix)

    def reduced_row(at: int, start: Value) -> Value:
        reduction = vector.Reduction(extract(b, source, at), start, kind=op.kind)
        return under_mask(b, reduction, mask and extract(b, mask, at))

    if not isinstance(acc.type, VectorType):
        return b.replace(root, reduced_row(0, acc))
    total = starts = reshaped(b, acc, [lanes])
    if by_reductions:
        total = filled(b, zeros(b, starts.type), lambda at: reduced_row(at, extract(b, starts, at)))
    else:
        for at in range(terms):
            combined = build.combine(b, op.kind, extract(b, source, at), total)
            total = where(b, mask and extract(b, mask, at), combined, total)
    return b.replace(root, reshaped(b, total, acc.type.shape))


reduction_patterns.add(vector.MultiReduction, lower_multi_reduction)


def _sums_floats(op: vector.Reduction) -> bool:
    return op.kind == "add" and isinstance(op.result.type, FloatType)


@reduction_patterns(vector.Reduction)
def unmask_reduction(op: vector.Reduction, b: Rewriter) -> bool:
    """Puts a number that changes nothing in the lanes that are off."""
    if not op.is_masked:
        return False
    (root, mask), element = lift_mask(op, b), op.result.type
    neutral = start = b(arith.Constant(value=build.neutral_value(op.kind, element)))
    if _sums_floats(op):
        neutral = build.constant(b, -0.0, element)
    source = where(b, mask, op.source, broadcast(b, neutral, op.source.type))
    # The neutral of minnumf is a NaN, and those of minimumf and maximumf are infinite.
    flags = op.fastmath if op.kind in ("add", "mul") else frozenset()
    return b.replace(root, vector.Reduction(source, op.acc or start, kind=op.kind, fastmath=flags))


@reduction_patterns(vector.Reduction)
def start_sum_at_negative_zero(op: vector.Reduction, b: Rewriter) -> bool:
    """A sum of floats with no accumulator gets one that keeps the sign of a zero."""
    if op.acc or op.is_masked or not _sums_floats(op):
        return False
    op.acc = build.constant(b, -0.0, op.result.type)
    return b.modified(op)


@scan_patterns(vector.Scan)
def lower_scan(op: vector.Scan, b: Rewriter) -> bool:
    """Combines one slice after another."""
    type, dim, initial = op.source.type, op.reduction_dim, op.initial_value
    if type.is_scalable or initial.type.element is not type.element:
        return False
    sizes = [1 if at == dim else size for at, size in enumerate(type.shape)]
    offsets = [[step if at == dim else 0 for at in range(type.rank)] for step in range(type.shape[dim])]
    terms: list[Value] = [b(vector.ExtractStridedSlice(op.source, each, sizes)) for each in offsets]
    if not op.inclusive:
        terms = [reshaped(b, initial, sizes), *terms[:-1]]
    total, whole = terms[0], zeros(b, type)
    for step, term in enumerate(terms):
        total = build.combine(b, op.kind, total, term) if step else term
        whole = b(vector.InsertStridedSlice(total, whole, offsets[step]))
    return b.replace(op, [whole, reshaped(b, total, initial.type.shape)])
