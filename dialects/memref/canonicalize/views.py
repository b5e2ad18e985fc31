"""Views of views, views of casts, and views that change nothing."""

from __future__ import annotations

from pyopt.dialects import memref
from pyopt.dialects.memref.canonicalize.casts import better_known, fold_memref_casts, replace_with_cast
from pyopt.ir import MemRefType, constant_int, static_sizes
from pyopt.ir.interfaces.reassociation import collapsed_shape
from pyopt.ir.interfaces.slices import fold_mixed, same_mixed
from pyopt.rewrite import Folded, Rewriter, fed_by, fold, pattern
from pyopt.rewrite.folding import take_instead


@fold(memref.SubView)
def subview_of_everything(op: memref.SubView) -> Folded:
    """A subview of the whole source, with its type, is the source."""
    source, slice = op.source, op.slice
    if source.type is not op.result.type or not slice.has_zero_offsets or not slice.has_unit_strides:
        return None
    first = source.defined_by(memref.SubView)
    return source if source.type.is_static or (first and same_mixed(first.sizes, op.sizes)) else None


@pattern(memref.SubView)
def constants_into_subview(op: memref.SubView, rewriter: Rewriter) -> bool:
    """subview x[%c0] [%c4] [%c1] -> cast(subview x[0] [4] [1])"""
    slice = op.slice.more_static(op.source.type.shape)
    if slice is None:
        return False
    return replace_with_cast(op, memref.SubView.dropping(op.source, slice, op.dropped_dims), rewriter)


@pattern(memref.SubView)
@fed_by(memref.Cast)
def subview_of_cast(op: memref.SubView, rewriter: Rewriter) -> bool:
    """subview(cast(x)) -> cast(subview(x)), where x has the more static type"""
    source = better_known(op.source)
    if source is None or op.slice.bounds_error(source.type.expect(MemRefType).shape):
        return False
    return replace_with_cast(op, memref.SubView.dropping(source, op.slice, op.dropped_dims), rewriter)


@pattern(memref.SubView)
def subview_that_only_retypes(op: memref.SubView, rewriter: Rewriter) -> bool:
    """A subview of the whole source, of the same rank, is a cast."""
    source = op.source.type
    is_whole = source.rank == op.result.type.rank and op.slice.covers(source.shape)
    return is_whole and replace_with_cast(op, op.source, rewriter)


@fold(memref.ReinterpretCast)
def reinterpret_cast_of_view(op: memref.ReinterpretCast) -> Folded:
    """reinterpret_cast(view(x)) -> reinterpret_cast(x); one that restates a fully static type is its source"""
    first = op.source.op
    if isinstance(first, memref.ReinterpretCast | memref.Cast) or (
        isinstance(first, memref.SubView) and first.slice.has_zero_offsets
    ):
        return take_instead(op, first.source)
    type = op.result.type
    return op.source if op.source.type is type and None not in memref.layout_numbers(type) else None


@pattern(memref.ReinterpretCast)
def reinterpret_cast_of_base_buffer(op: memref.ReinterpretCast, rewriter: Rewriter) -> bool:
    """Putting together what extract_strided_metadata(x) took apart gives x; any other view is taken from x itself."""
    parts = op.source.defined_by(memref.ExtractStridedMetadata)
    if parts is None:
        return False
    stated = zip(parts.results[1:], memref.layout_numbers(parts.source.type), strict=True)
    original = [value if number is None else number for value, number in stated]
    if same_mixed(original, [op.offset, *op.sizes, *op.strides]) and replace_with_cast(op, parts.source, rewriter):
        return True
    return rewriter.set_operand(op, 0, parts.source)


@pattern(memref.ReinterpretCast)
def constants_into_reinterpret_cast(op: memref.ReinterpretCast, rewriter: Rewriter) -> bool:
    """reinterpret_cast x to offset: [%c0], ... -> cast(reinterpret_cast x to offset: [0], ...)"""
    (offset,), sizes, strides = folded = op.slice.folded()
    if folded == op.slice:
        return False
    return replace_with_cast(op, memref.ReinterpretCast.of(op.source, offset, sizes, strides), rewriter)


@fold(memref.Transpose)
def transpose_of_transpose(op: memref.Transpose) -> Folded:
    """transpose(transpose(x)) -> transpose(x), and the identity permutation changes nothing"""
    if op.permutation.is_identity and op.source.type is op.result.type:
        return op.source
    first = op.source.defined_by(memref.Transpose)
    if first is None or first.source is op.source:
        return None
    op.source, op.permutation = first.source, op.permutation.compose(first.permutation)
    return True


@fold(memref.View)
def view_of_the_same_bytes(op: memref.View) -> Folded:
    """A view from byte 0 with its source's static type is that source; view(cast(x)) -> view(x)"""
    if op.source.type is op.result.type and op.source.type.is_static and constant_int(op.byte_shift) == 0:
        return op.source
    return fold_memref_casts(op, lambda source, cast: source.type.expect(MemRefType).has_identity_layout)


@pattern(memref.CollapseShape)
def collapse_of_cast(op: memref.CollapseShape, rewriter: Rewriter) -> bool:
    """collapse_shape(cast(x)) -> cast(collapse_shape(x)), where x has the more static type"""
    source = better_known(op.src)
    if source is None or memref.collapsed_type(source.type, op.reassociation) is None:
        return False
    return replace_with_cast(op, memref.CollapseShape.of(source, op.reassociation), rewriter)


@pattern(memref.ExpandShape)
def expand_of_cast(op: memref.ExpandShape, rewriter: Rewriter) -> bool:
    """expand_shape(cast(x)) -> cast(expand_shape(x)), where the sizes are as static as the type of x"""
    source, sizes = better_known(op.src), fold_mixed(op.output_shape)
    if source is None or collapsed_shape(static_sizes(sizes), op.reassociation) != source.type.expect(MemRefType).shape:
        return False
    return replace_with_cast(op, memref.ExpandShape.of(source, op.reassociation, sizes), rewriter)


@pattern(memref.CollapseShape)
def collapse_that_undoes_expand(op: memref.CollapseShape, rewriter: Rewriter) -> bool:
    """collapse_shape(expand_shape(x)) -> cast(x), with the same groups and a contiguous x"""
    first = op.src.defined_by(memref.ExpandShape)
    if first is None or first.reassociation != op.reassociation or not first.src.type.has_identity_layout:
        return False
    return replace_with_cast(op, first.src, rewriter)
