"""Strided slices as shuffles, and positions that are not static as choices."""

from __future__ import annotations

from pyopt.dialects import arith, build, vector
from pyopt.dialects.vector.lower.rows import broadcast, extract, filled, insert, where, zeros
from pyopt.ir import Value
from pyopt.rewrite import Patterns, Rewriter

slice_patterns = Patterns()
position_patterns = Patterns()


@slice_patterns(vector.ExtractStridedSlice)
def lower_extract_slice(op: vector.ExtractStridedSlice, b: Rewriter) -> bool:
    """A slice along the first dimension is a shuffle; any other is a slice of each row."""
    source, type = op.source, op.result.type
    if not op.offsets or type.scalable[0]:
        return False
    first, *offsets = op.offsets
    if not offsets and not type.is_scalable:
        return b.replace(op, vector.Shuffle(source, source, mask=range(first, first + op.sizes[0])))

    def row(at: int) -> Value:
        return b(vector.ExtractStridedSlice(extract(b, source, first + at), offsets, op.sizes[1:]))

    return b.replace(op, filled(b, broadcast(b, zeros(b, type.element), type), row))


@slice_patterns(vector.InsertStridedSlice)
def lower_insert_slice(op: vector.InsertStridedSlice, b: Rewriter) -> bool:
    """A slice of one row goes in by two shuffles, of which the first makes it as long as the row."""
    value, dest, offsets = op.value, op.dest, op.offsets
    if depth := dest.type.rank - value.type.rank:
        part = b(vector.InsertStridedSlice(value, extract(b, dest, *offsets[:depth]), offsets[depth:]))
        return b.replace(op, insert(b, part, dest, *offsets[:depth]))
    if value.type.scalable[0]:
        return False
    count, length = value.type.shape[0], dest.type.shape[0]
    places = range(offsets[0], offsets[0] + count)
    if dest.type.rank == 1:
        padded = b(vector.Shuffle(value, value, mask=[at if at < count else 0 for at in range(length)]))
        picks = [places.index(at) if at in places else length + at for at in range(length)]
        return b.replace(op, vector.Shuffle(padded, dest, mask=picks))
    whole = dest
    for at, place in enumerate(places):
        row = b(vector.InsertStridedSlice(extract(b, value, at), extract(b, dest, place), offsets[1:]))
        whole = insert(b, row, whole, place)
    return b.replace(op, whole)


@position_patterns(vector.Extract, vector.Insert)
def choose_among_rows(op: vector.Extract | vector.Insert, b: Rewriter) -> bool:
    """A dynamic position in any dimension but the last -> a choice among the static ones. Machines have no other."""
    whole = op.source if isinstance(op, vector.Extract) else op.dest
    position = [*op.position]
    dim = next((at for at, entry in enumerate(position[: whole.type.rank - 1]) if isinstance(entry, Value)), None)
    if dim is None or whole.type.scalable[dim]:
        return False
    outer, wanted, inner = position[:dim], position[dim], position[dim + 1 :]

    def is_wanted(at: int) -> Value:
        return b(arith.CmpI(build.index_value(b, wanted), build.constant(b, at), predicate="eq"))

    if isinstance(op, vector.Extract):
        chosen = extract(b, whole, *outer, 0)
        for at in range(1, whole.type.shape[dim]):
            chosen = where(b, is_wanted(at), extract(b, whole, *outer, at), chosen)
        return b.replace(op, vector.Extract(chosen, inner, result=op.result.type))
    result = whole
    for at in range(whole.type.shape[dim]):
        row = extract(b, whole, *outer, at)
        result = insert(b, where(b, is_wanted(at), insert(b, op.value, row, *inner), row), result, *outer, at)
    return b.replace(op, result)


@position_patterns(vector.Extract)
def extract_scalar_first(op: vector.Extract, b: Rewriter) -> bool:
    """An element that is taken as a vector of one -> a broadcast of the element"""
    if op.result.type is vector.part_type(op.source.type, len(op.position)):
        return False
    return b.replace(op, broadcast(b, extract(b, op.source, *op.position), op.result.type))
