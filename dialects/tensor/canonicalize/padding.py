"""Padding takes constants and casts into its types, and neighbouring pads merge."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.affine.compose import add
from pyopt.dialects.tensor import Cast, ExtractSlice, Pad, merged_shape, padded_shape
from pyopt.dialects.tensor.canonicalize.casts import before_cast, replace_and_cast
from pyopt.ir import Mixed, Type, Value, compatible_shapes, constant_int, constant_of
from pyopt.ir.interfaces.slices import Slice, fold_mixed
from pyopt.rewrite import Folded, Rewriter, fold, pattern


def _padded_dims(amounts: Sequence[Mixed]) -> set[int]:
    return {dim for dim, amount in enumerate(amounts) if constant_int(amount) != 0}


def _is_negative(op: Pad) -> bool:
    return any((constant_int(amount) or 0) < 0 for amount in (*op.low, *op.high))


def _pad_like(op: Pad, source: Value, low: Sequence[Mixed], high: Sequence[Mixed], type: Type) -> Pad:
    """A pad that takes over the body of `op`, and has its attributes."""
    return Pad(source, low, high, nofold=op.nofold, body=op.body.take(), result=type, attrs=op.discardable_attrs)


@fold(Pad)
def pad_to_same_shape(op: Pad) -> Folded:
    """A pad that keeps a static shape adds nothing."""
    keeps_shape = op.result.type is op.source.type and op.result.type.is_static
    return op.source if keeps_shape and not op.nofold and not _is_negative(op) else None


@pattern(Pad)
def pad_by_nothing(op: Pad, rewriter: Rewriter) -> bool:
    """pad(x, 0, 0) -> cast(x)"""
    if (
        op.nofold
        or _padded_dims([*op.low, *op.high])
        or not compatible_shapes(op.source.type.shape, op.result.type.shape)
    ):
        return False
    return rewriter.replace(op, Cast(op.source, result=op.result.type))


def _refine(op: Pad, rewriter: Rewriter, source: Value, low: Sequence[Mixed], high: Sequence[Mixed]) -> bool:
    """Replaces the operands by ones that say more, unless the old result type contradicts them."""
    old = op.result.type
    shape = padded_shape(source.type.expect(type(old)).shape, low, high)
    if _is_negative(op) or not compatible_shapes(shape, old.shape):
        return False
    new = old.replace(shape=merged_shape(shape, old.shape))
    if new is old and source is op.source:
        return False
    return replace_and_cast(op, rewriter, _pad_like(op, source, low, high, new))


@pattern(Pad)
def pad_of_cast(op: Pad, rewriter: Rewriter) -> bool:
    """pad(cast(x)) -> cast(pad(x)), for a cast that forgets sizes."""
    source = before_cast(op.source)
    return source is not op.source and _refine(op, rewriter, source, op.low, op.high)


@pattern(Pad)
def pad_under_cast(op: Pad, rewriter: Rewriter) -> bool:
    """A pad whose only user is a cast that adds sizes gives that type itself."""
    cast = next(iter(op.result.users), None)
    if not op.result.has_one_use or not isinstance(cast, Cast) or not cast.only_refines:
        return False
    rewriter.replace(cast, _pad_like(op, op.source, op.low, op.high, cast.result.type))
    return rewriter.erase(op)


def _pads_alike(first: Pad, second: Pad) -> bool:
    """Whether both add nothing but the same value."""
    one, other = first.uniform_padding, second.uniform_padding
    if one is None or other is None or first is second or _is_negative(first) or _is_negative(second):
        return False
    return one is other or (constant_of(one) is not None and constant_of(one) is constant_of(other))


def _is_plain(op: ExtractSlice) -> bool:
    return op.slice.has_unit_strides and not op.dropped_dims


@pattern(Pad)
def merge_pads_of_different_dims(op: Pad, rewriter: Rewriter) -> bool:
    """pad(slice(pad(slice(x)))) -> pad(slice(x)), if each dimension is cut and padded at its end by only one pair."""
    cut = op.source.defined_by(ExtractSlice)
    first = cut.source.defined_by(Pad) if cut else None
    first_cut = first.source.defined_by(ExtractSlice) if first else None
    if cut is None or first is None or first_cut is None or first.nofold or not _pads_alike(first, op):
        return False
    early, late = _padded_dims(first.high), _padded_dims(op.high)
    if not _is_plain(cut) or not _is_plain(first_cut) or _padded_dims([*op.low, *first.low]) or early & late:
        return False
    offsets, sizes, high = [], cut.sizes, op.high
    for dim, (first_offset, offset) in enumerate(zip(first_cut.offsets, cut.offsets, strict=True)):
        if dim not in late and constant_int(offset) == 0:
            offsets.append(first_offset)
        elif dim not in early and constant_int(first_offset) == 0:
            offsets.append(offset)
        else:
            return False
    for dim in early:
        if not isinstance(sizes[dim], int) or sizes[dim] != cut.whole_type.shape[dim]:
            return False
        sizes[dim], high[dim] = first_cut.sizes[dim], first.high[dim]
    slice = Slice.of(sizes, offsets)
    if slice.bounds_error(first_cut.whole_type.shape):
        return False
    source = rewriter(ExtractSlice.of(first_cut.source, slice))
    return rewriter.replace(op, _pad_like(op, source, op.low, high, op.result.type))


@pattern(Pad)
def fold_constant_padding(op: Pad, rewriter: Rewriter) -> bool:
    """Constant amounts become static, if that makes the result's type more static."""
    return _refine(op, rewriter, op.source, fold_mixed(op.low), fold_mixed(op.high))


@pattern(Pad)
def merge_consecutive_pads(op: Pad, rewriter: Rewriter) -> bool:
    """pad(pad(x, a, b), c, d) -> pad(x, a + c, b + d), if both add the same value."""
    first = op.source.defined_by(Pad)
    if first is None or op.nofold or first.nofold or not _pads_alike(first, op):
        return False
    high = [add(rewriter, pair) for pair in zip(op.high, first.high, strict=True)]
    low = [add(rewriter, pair) for pair in zip(op.low, first.low, strict=True)]
    shape, type = padded_shape(first.source.type.shape, low, high), op.result.type
    if not compatible_shapes(shape, type.shape):
        return False
    merged = _pad_like(op, first.source, low, high, type.replace(shape=merged_shape(shape, type.shape)))
    return replace_and_cast(op, rewriter, merged)
