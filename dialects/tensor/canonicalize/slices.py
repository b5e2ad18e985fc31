"""Slices take constant operands and cast-away sizes into their types, and cancel where they match."""

from __future__ import annotations

from pyopt.dialects.tensor import Cast, ExtractSlice, InsertSlice, InsertSliceOp, TensorSliceOp, cast_to, slice_type
from pyopt.dialects.tensor.canonicalize.casts import before_cast, replace_and_cast
from pyopt.ir import TensorType, Value, constant_int
from pyopt.ir.interfaces.slices import Slice, with_dims
from pyopt.rewrite import Folded, Rewriter, fold, pattern
from pyopt.rewrite.folding import take_instead


@fold(ExtractSlice, InsertSlice)
def slice_of_everything(op: ExtractSlice | InsertSlice) -> Folded:
    """A slice that is the whole tensor is the source."""
    return op.source if op.part_type is op.whole_type and op.slice.covers(op.whole_type.shape) else None


@fold(ExtractSlice)
def extract_what_was_inserted(op: ExtractSlice) -> Folded:
    """extract_slice(insert_slice(x, t, s), s) -> x"""
    insert = op.source.defined_by(InsertSlice)
    return insert.source if insert and insert.part_type is op.part_type and insert.slice.is_same(op.slice) else None


@fold(InsertSlice)
def insert_over_insert(op: InsertSlice) -> Folded:
    """insert_slice(y, insert_slice(x, t, s), s) -> insert_slice(y, t, s)"""
    first = op.dest.defined_by(InsertSlice)
    if first is None or first.part_type is not op.part_type or not first.slice.is_same(op.slice):
        return None
    return take_instead(op, first.dest, 1)


@fold(InsertSlice)
def insert_that_changes_nothing(op: InsertSlice) -> Folded:
    """insert_slice(extract_slice(t, s), t, s) -> t, and so is an insertion of no elements."""
    extract = op.source.defined_by(ExtractSlice)
    puts_back = extract is not None and extract.source is op.dest and extract.slice.is_same(op.slice)
    return op.dest if puts_back or 0 in map(constant_int, op.sizes) else None


def _slice_of_type(op: TensorSliceOp, part: TensorType) -> Slice:
    """The op's slice with the sizes that `part`, a more static type of its part, knows."""
    known = with_dims(part.shape, op.dropped_dims, 1)
    return op.slice._replace(sizes=[old if new is None else new for old, new in zip(op.sizes, known, strict=True)])


@pattern(ExtractSlice)
def refine_extract_slice(op: ExtractSlice, rewriter: Rewriter) -> bool:
    """Constant operands become static, and the source is taken before a cast that forgets sizes."""
    slice = op.slice.more_static(op.whole_type.shape)
    if slice is not None:
        type = slice_type(op.part_type, slice, op.dropped_dims)
        return replace_and_cast(op, rewriter, ExtractSlice(op.source, *slice, result=type))
    source = before_cast(op.source)
    if source is op.source or op.slice.bounds_error(source.type.shape):
        return False
    return rewriter.replace(op, ExtractSlice(source, *op.slice, result=op.part_type))


@pattern(Cast)
def cast_of_extract_slice(op: Cast, rewriter: Rewriter) -> bool:
    """A cast that adds sizes to a slice is a slice of those sizes."""
    extract = op.source.defined_by(ExtractSlice)
    if extract is None or not op.only_refines:
        return False
    slice = _slice_of_type(extract, op.result.type.expect(TensorType))
    if slice.bounds_error(extract.whole_type.shape):
        return False
    return rewriter.replace(op, ExtractSlice(extract.source, *slice, result=op.result.type))


def _replace_insert(op: InsertSliceOp, rewriter: Rewriter, source: Value, dest: Value, slice: Slice) -> bool:
    new = type(op)(source, dest, *slice)
    rewriter.before(op)
    return replace_and_cast(op, rewriter, new) if op.results else rewriter.replace(op, new)


@pattern(InsertSliceOp)
def fold_constants_into_insert(op: InsertSliceOp, rewriter: Rewriter) -> bool:
    """Constant operands become static, and the source is cast to match."""
    slice = op.slice.more_static(op.whole_type.shape)
    if slice is None:
        return False
    source = cast_to(rewriter.before(op.statement), op.source, slice_type(op.part_type, slice, op.dropped_dims))
    return _replace_insert(op, rewriter, source, op.dest, slice)


@pattern(InsertSliceOp)
def fold_casts_into_insert(op: InsertSliceOp, rewriter: Rewriter) -> bool:
    """The source and the destination are taken before casts that forget sizes."""
    source, dest = before_cast(op.source), before_cast(op.dest)
    if source is op.source and dest is op.dest:
        return False
    slice = _slice_of_type(op, source.type)
    return not slice.bounds_error(dest.type.shape) and _replace_insert(op, rewriter, source, dest, slice)
