"""Broadcasts, shape casts, transposes and the other rearrangements, as extracts and inserts."""

from __future__ import annotations

import math

from pyopt.dialects import arith, vector
from pyopt.dialects.vector import UNIT_DIM, dims_of, part_type
from pyopt.dialects.vector.lower.rows import (
    broadcast,
    can_unroll,
    extract,
    filled,
    insert,
    poison,
    positions,
    reshaped,
    zeros,
)
from pyopt.ir import DenseAttr, Value, VectorType
from pyopt.rewrite import Patterns, Rewriter

broadcast_patterns = Patterns()
shape_cast_patterns = Patterns()
transpose_patterns = Patterns()
# Bitcasts, interleaves and deinterleaves.
row_patterns = Patterns()
# `from_elements`, `to_elements` and `step`.
element_patterns = Patterns()


@broadcast_patterns(vector.Broadcast)
def lower_broadcast(op: vector.Broadcast, b: Rewriter) -> bool:
    """A broadcast of a vector -> one of a lower rank for each row, and in the end of a scalar"""
    source, type = op.source, op.result.type
    if not isinstance(source.type, VectorType):
        return False
    if source.type is type:
        return b.replace(op, source)
    if type.rank == 1:
        return not source.type.is_scalable and b.replace(
            op, broadcast(b, extract(b, source, *[0] * source.type.rank), type)
        )
    if not can_unroll(type):
        return False
    row_type = part_type(type, 1)
    if source.type.rank < type.rank:
        row = broadcast(b, source, row_type)
        return b.replace(op, filled(b, poison(b, type), lambda at: row))
    whole = poison(b, type)
    if source.type.shape[0] != type.shape[0]:
        row = broadcast(b, extract(b, source, 0), row_type)
        return b.replace(op, filled(b, whole, lambda at: row))
    return b.replace(op, filled(b, whole, lambda at: broadcast(b, extract(b, source, at), row_type)))


def _shared_suffix(first: VectorType, second: VectorType) -> int:
    """How many of their last dimensions are the same."""
    pairs = [*zip(dims_of(first)[::-1], dims_of(second)[::-1], strict=False)]
    return next((at for at, (one, other) in enumerate(pairs) if one != other), len(pairs))


@shape_cast_patterns(vector.ShapeCast)
def lower_shape_cast(op: vector.ShapeCast, b: Rewriter) -> bool:
    """Moves the largest pieces that lie in one row of the source and in one row of the result."""
    source, old, new = op.source, op.source.type, op.result.type
    shared = _shared_suffix(old, new)
    outer_old, outer_new = old.shape[: old.rank - shared], new.shape[: new.rank - shared]
    is_by_rows = old.scalable[-1:] == new.scalable[-1:] == (True,) and sum(old.scalable + new.scalable) == 2
    if is_by_rows or any(old.scalable[: len(outer_old)]) or any(new.scalable[: len(outer_new)]):
        return _lower_scalable_shape_cast(op, b)
    whole, piece = poison(b, new), math.gcd(math.prod(outer_old[-1:]), math.prod(outer_new[-1:]))
    if piece == 1:
        for origin, place in zip(positions(outer_old), positions(outer_new), strict=True):
            whole = insert(b, extract(b, source, *origin), whole, *place)
        return b.replace(op, whole)
    origins, places = positions(outer_old[:-1]), positions(outer_new[:-1])
    sizes, inner_offsets = [piece, *old.shape[len(outer_old) :]], [0] * shared
    row = blank = poison(b, part_type(new, len(outer_new) - 1))
    for start in range(0, math.prod(outer_old), piece):
        if start % outer_old[-1] == 0:
            old_row = extract(b, source, *next(origins))
        part = b(vector.ExtractStridedSlice(old_row, [start % outer_old[-1], *inner_offsets], sizes))
        row = b(vector.InsertStridedSlice(part, row, [start % outer_new[-1], *inner_offsets]))
        if (start + piece) % outer_new[-1] == 0:
            whole, row = insert(b, row, whole, *next(places)), blank
    return b.replace(op, whole)


def _lower_scalable_shape_cast(op: vector.ShapeCast, b: Rewriter) -> bool:
    """Between two types whose last dimension alone is scalable."""
    old, new = op.source.type, op.result.type
    if any(old.scalable[:-1]) or any(new.scalable[:-1]):
        return False
    piece = VectorType((math.gcd(old.shape[-1], new.shape[-1]),), old.element, (True,))
    origins, places, whole = positions(old.shape[:-1]), positions(new.shape[:-1]), poison(b, new)
    for start in range(0, old.element_count, piece.shape[0]):
        if start % old.shape[-1] == 0:
            old_row = extract(b, op.source, *next(origins))
        if start % new.shape[-1] == 0:
            place = next(places)
        part = old_row
        if part.type is not piece:
            part = b(vector.ScalableExtract(part, pos=start % old.shape[-1], result=piece))
        if new.shape[-1] != piece.shape[0]:
            part = b(vector.ScalableInsert(part, extract(b, whole, *place), pos=start % new.shape[-1]))
        whole = insert(b, part, whole, *place)
    return b.replace(op, whole)


@transpose_patterns(vector.Transpose)
def lower_transpose(op: vector.Transpose, b: Rewriter) -> bool:
    """Moves each element, or each row of the last dimensions that stay where they are."""
    source, type, permutation = op.source, op.result.type, op.permutation
    if permutation == (1, 0) and UNIT_DIM in dims_of(type):
        return b.replace(op, vector.ShapeCast(source, result=type))
    depth = max((at + 1 for at, dim in enumerate(permutation) if at != dim), default=0)
    if any(type.scalable[:depth]):
        return False
    whole = poison(b, type)
    for origin in positions(source.type.shape[:depth]):
        part = b.folded(vector.Extract(source, origin))
        whole = b.folded(vector.Insert(part, whole, [origin[at] for at in permutation[:depth]]))
    return b.replace(op, whole)


def transpose_by_shuffle(op: vector.Transpose, b: Rewriter) -> bool:
    """A transpose that swaps the only two dimensions that are longer than 1 -> one shuffle of all the elements"""
    old = op.source.type
    moved = [at for at in op.permutation if old.shape[at] > 1]
    if old.is_scalable or len(moved) != 2 or moved == sorted(moved):
        return False
    columns, rows = (old.shape[at] for at in moved)
    flat = reshaped(b, op.source, [rows * columns])
    shuffled = b(vector.Shuffle(flat, flat, mask=[row * columns + at for at, row in positions([columns, rows])]))
    return b.replace(op, reshaped(b, shuffled, op.result.type.shape))


@row_patterns(vector.Bitcast, vector.Interleave, vector.Deinterleave)
def unroll_into_rows(op: vector.Bitcast | vector.Interleave | vector.Deinterleave, b: Rewriter) -> bool:
    """An op that works along the last dimension -> the same op on each row, or on each scalable part"""
    type = op.results[0].type.expect(VectorType)
    depth = (*type.scalable[:-1], True).index(True)
    if not can_unroll(type, depth):
        return False
    wholes: list[Value] = [(poison if isinstance(op, vector.Bitcast) else zeros)(b, type)] * len(op.results)
    for position in positions(type.shape[:depth]):
        operands = [extract(b, operand, *position) for operand in op.operands]
        rows = b.insert(op.remade(operands, [part_type(type, depth)] * len(wholes))).results
        wholes = [insert(b, row, whole, *position) for row, whole in zip(rows, wholes, strict=True)]
    return b.replace(op, wholes)


@element_patterns(vector.FromElements)
def unroll_from_elements(op: vector.FromElements, b: Rewriter) -> bool:
    type, elements = op.result.type, [*op.elements]
    if not can_unroll(type):
        return False
    count = len(elements) // type.shape[0]

    def row(at: int) -> Value:
        return b(vector.FromElements(elements[at * count : (at + 1) * count], result=part_type(type, 1)))

    return b.replace(op, filled(b, poison(b, type), row))


@element_patterns(vector.ToElements)
def unroll_to_elements(op: vector.ToElements, b: Rewriter) -> bool:
    if not can_unroll(op.source.type):
        return False
    rows = [extract(b, op.source, at) for at in range(op.source.type.shape[0])]
    return b.replace(op, [element for row in rows for element in b.insert(vector.ToElements(row)).results])


@element_patterns(vector.Step)
def step_as_constant(op: vector.Step, b: Rewriter) -> bool:
    type = op.result.type
    return not type.is_scalable and b.replace(op, arith.Constant(value=DenseAttr.of(type, [*range(type.shape[0])])))


def interleave_by_shuffle(op: vector.Interleave, b: Rewriter) -> bool:
    type = op.lhs.type
    if type.rank != 1 or type.is_scalable:
        return False
    mask = [at + side * type.shape[0] for at, side in positions([type.shape[0], 2])]
    return b.replace(op, vector.Shuffle(op.lhs, op.rhs, mask=mask))


def transpose_16_by_16(op: vector.Transpose, b: Rewriter) -> bool:
    """In four rounds of shuffles of two rows, each of which is one AVX-512 instruction on 32-bit elements."""
    old = op.source.type
    moved = [at for at in op.permutation if old.shape[at] > 1]
    if old.is_scalable or [old.shape[at] for at in moved] != [16, 16] or moved == sorted(moved):
        return False

    def shuffled(first: int, second: int, picks: list[int]) -> Value:
        return b(vector.Shuffle(rows[first], rows[second], mask=picks))

    def in_quarters(picks: list[int], half: int) -> list[int]:
        return [quarter + 2 * half + at for quarter in range(0, 16, 4) for at in picks]

    def quarters(odd: int) -> list[int]:
        return [start + at for start in range(4 * odd, 32, 8) for at in range(4)]

    matrix = reshaped(b, op.source, [16, 16])
    rows: list[Value] = [extract(b, matrix, at) for at in range(16)]
    rows = [shuffled(2 * at, 2 * at + 1, in_quarters([0, 16, 1, 17], half)) for at, half in positions([8, 2])]
    rows = [
        shuffled(4 * n + at, 4 * n + at + 2, in_quarters([0, 1, 16, 17], half)) for n, at, half in positions([4, 2, 2])
    ]
    rows = [shuffled(8 * n + at, 8 * n + at + 4, quarters(odd)) for n, odd, at in positions([2, 2, 4])]
    rows = [shuffled(at, at + 8, quarters(odd)) for odd, at in positions([2, 8])]
    return b.replace(op, reshaped(b, filled(b, poison(b, matrix.type), rows.__getitem__), op.result.type.shape))
