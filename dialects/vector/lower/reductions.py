"""Reductions along several dimensions, reductions under a mask, and scans. Each keeps the order of its terms."""

from __future__ import annotations

import math

from pyopt.dialects import arith, build, vector
from pyopt.dialects.vector import UNIT_DIM, dims_of, vector_of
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
    order, matrix = (kept + reduced, [lanes, terms]) if by_reductions else (reduced + kept, [terms, lanes])
    root, mask = lift_mask(op, b)
    if not kept:
        mask = mask and reshaped(b, mask, [terms])
        return b.replace(
            root, under_mask(b, vector.Reduction(reshaped(b, op.source, [terms]), acc, kind=op.kind), mask)
        )
    mask, source = mask and transposed(b, mask, order), transposed(b, op.source, order)
    mask, source = mask and reshaped(b, mask, matrix), reshaped(b, source, matrix)
    total = starts = reshaped(b, acc, [lanes])

    def reduced_row(at: int) -> Value:
        reduction = vector.Reduction(extract(b, source, at), extract(b, starts, at), kind=op.kind)
        return under_mask(b, reduction, mask and extract(b, mask, at))

    if by_reductions:
        total = filled(b, zeros(b, starts.type), reduced_row)
    else:
        for at in range(terms):
            row, is_on = extract(b, source, at), mask and extract(b, mask, at)
            total = where(b, is_on, build.combine(b, op.kind, row, total), total)
    return b.replace(root, reshaped(b, total, acc.type.expect(VectorType).shape))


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
    if type.scalable[dim] or initial.type.element is not type.element:
        return False
    part = vector_of([UNIT_DIM if at == dim else each for at, each in enumerate(dims_of(type))], type.element)
    whole, waiting = zeros(b, type), None if op.inclusive else b(vector.ShapeCast(initial, result=part))
    total: Value = initial
    for step in range(type.shape[dim]):
        offsets = [step if at == dim else 0 for at in range(type.rank)]
        term: Value = b(vector.ExtractStridedSlice(op.source, offsets, part.shape))
        if waiting:
            term, waiting = waiting, term
        total = build.combine(b, op.kind, total, term) if step else term
        whole = b(vector.InsertStridedSlice(total, whole, offsets))
    return b.replace(op, [whole, b(vector.ShapeCast(total, result=initial.type))])
