"""Packs and unpacks as the padding, reshaping and transposing that they stand for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.dialects import build, linalg, tensor
from pyopt.ir import Builder, Mixed, Value, affine_dims, affine_symbols
from pyopt.ir.interfaces.reassociation import collapsed_shape, groups_of
from pyopt.ir.interfaces.slices import Slice, dropped_dims
from pyopt.passes.structured.pieces import packed_sizes, permuted, transposed
from pyopt.rewrite import Rewriter, transformation
from pyopt.rewrite.changes import require, require_kind

(_count, _size), (_tile,) = affine_dims(2), affine_symbols(1)


class LoweredPack(NamedTuple):
    """An op is None where it was not needed."""

    pad: tensor.Pad | None = None
    expand_shape: tensor.ExpandShape | None = None
    transpose: linalg.Transpose | None = None


class LoweredUnpack(NamedTuple):
    """An op is None where it was not needed."""

    empty: tensor.Empty | None = None
    transpose: linalg.Transpose | None = None
    collapse_shape: tensor.CollapseShape | None = None
    extract_slice: tensor.ExtractSlice | None = None


def _split_layout(op: linalg.RelayoutOp) -> tuple[list[list[int]], list[int]]:
    """The groups that split each tiled dimension in two, and the split dimension behind each packed one."""
    groups = groups_of([1 + (dim in op.inner_dims_pos) for dim in range(op.plain_type.rank)])
    return groups, [*(groups[dim][0] for dim in op.outer_order), *(groups[dim][1] for dim in op.inner_dims_pos)]


def _is_one_tile(op: linalg.RelayoutOp) -> bool:
    in_order = list(op.inner_dims_pos) == list(range(len(op.inner_dims_pos)))
    return in_order and all(size == 1 for size in op.outer_sizes)


def _require_one_element_type(op: linalg.RelayoutOp) -> None:
    require(op, op.source.type.element is op.dest.type.element, "changes the element type")


def _padded(b: Builder, op: linalg.Pack, shape: Sequence[int | None]) -> tensor.Pad:
    source, high = op.source, list[Mixed]([0] * op.plain_type.rank)
    for dim, tile in op.tiles.items():
        size, count = build.size(b, source, dim), build.size(b, op.dest, op.outer_order.index(dim))
        high[dim] = build.apply(b, _count * _tile - _size, [count, size, tile])
    padding = op.padding_value or build.constant(b, 0, source.type.element)
    low = [0] * len(high)
    type = source.type.replace(shape=tensor.merged_shape(tensor.padded_shape(source.type.shape, low, high), shape))
    return b.insert(tensor.Pad.of(source, low, high, padding, type))


@transformation
def lower_pack(op: linalg.Pack, pad_like_with_insert_slice: bool = True) -> LoweredPack:
    """Pads, splits the tiled dimensions, and transposes. A pack into one tile is by default padded and inserted."""
    require_kind(op, linalg.Pack)
    _require_one_element_type(op)
    b, (groups, order) = Rewriter().at(op), _split_layout(op)
    if 0 in op.packed_type.shape:
        b.replace(op, op.dest)
        return LoweredPack()
    back = linalg.inverse_permutation(order)
    split = op.packed_type.replace(shape=tuple(permuted(op.packed_type.shape, back)))
    joined = op.plain_type.replace(shape=collapsed_shape(split.shape, groups))
    can_pad = op.padding_value is not None or build.combining_op("add", joined.element) is not None
    pad = _padded(b, op, joined.shape) if can_pad else None
    padded: Value = tensor.cast_to(b, pad.result if pad else op.source, joined)
    if pad_like_with_insert_slice and _is_one_tile(op) and dropped_dims(op.packed_type.shape, joined.shape) is not None:
        b.replace(op, build.insert_slice(b, padded, op.dest, Slice.of(packed_sizes(b, op))))
        return LoweredPack(pad)
    sizes = permuted(packed_sizes(b, op), back)
    expand = b.insert(tensor.ExpandShape(padded, sizes, reassociation=groups, result=split))
    transpose = b.insert(linalg.Transpose(expand.result, op.dest, permutation=order))
    b.replace(op, transpose)
    return LoweredPack(pad, expand, transpose)


@transformation
def lower_unpack(op: linalg.Unpack, unpad_like_with_extract_slice: bool = True) -> LoweredUnpack:
    """Transposes, joins the tiled dimensions, and copies out all but the padding. One tile is by default just cut."""
    require_kind(op, linalg.Unpack)
    _require_one_element_type(op)
    b, (groups, order), plain = Rewriter().at(op), _split_layout(op), op.plain_type
    if 0 in plain.shape or 0 in op.packed_type.shape:
        b.replace(op, op.dest)
        return LoweredUnpack()
    if unpad_like_with_extract_slice and _is_one_tile(op) and len(op.inner_dims_pos) == plain.rank:
        slice = Slice.of([*[1] * plain.rank, *build.sizes(b, op.dest)])
        cut = b.insert(tensor.ExtractSlice(op.source, *slice, result=plain))
        b.replace(op, cut)
        return LoweredUnpack(extract_slice=cut)
    transpose = transposed(b, op.source, linalg.inverse_permutation(order))
    collapse = b.insert(tensor.CollapseShape.of(transpose.result, groups))
    cut = b.insert(tensor.ExtractSlice.of(collapse.result, Slice.of(build.sizes(b, op.dest))))
    b.replace(op, linalg.Copy([cut.result], [op.dest]))
    return LoweredUnpack(transpose.init.defined_by(tensor.Empty), transpose, collapse, cut)
