"""Moves a `tensor.extract_slice` up past another slice or a reshape, so that it may reach a producer."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pyopt.dialects import affine, build, tensor
from pyopt.ir import Mixed, Size, constant_int
from pyopt.ir.interfaces.slices import Slice, with_dims
from pyopt.passes.loops import bounds
from pyopt.passes.structured.fold_tensor_subset_ops import positions_in_whole
from pyopt.rewrite import Patterns, Rewriter

merging_extracts, raising_extracts = Patterns(), Patterns()


@merging_extracts(tensor.ExtractSlice)
def slice_of_slice(op: tensor.ExtractSlice, b: Rewriter) -> bool:
    outer = op.source.defined_by(tensor.ExtractSlice)
    if outer is None:
        return False
    sizes, strides = (with_dims(entries, outer.dropped_dims, 1) for entries in (op.sizes, op.strides))
    starts = positions_in_whole(b, outer, op.offsets)
    merged = Slice(starts, sizes, [build.multiply(b, pair) for pair in zip(outer.strides, strides, strict=True)])
    if merged.bounds_error(outer.whole_type.shape):
        return False
    return b.replace(op, tensor.ExtractSlice(outer.source, *merged, result=op.result.type))


def _is_plain(op: tensor.ExtractSlice) -> bool:
    return op.slice.has_unit_strides and not op.dropped_dims


@raising_extracts(tensor.ExtractSlice)
def slice_of_expansion(op: tensor.ExtractSlice, b: Rewriter) -> bool:
    """In each group, the slice must be one run of elements: units, then any part of a dimension, then whole ones."""
    expand = op.source.defined_by(tensor.ExpandShape)
    if expand is None or not _is_plain(op):
        return False
    offsets, sizes, wholes = op.offsets, op.sizes, expand.output_shape
    for group in expand.reassociation:
        first = next((dim for dim in group if constant_int(sizes[dim]) != 1), group[-1])
        for dim in range(first + 1, group[-1] + 1):
            if constant_int(offsets[dim]) != 0 or not bounds.are_equal(sizes[dim], wholes[dim]):
                return False
    starts, lengths = list[Mixed](), list[Mixed]()
    for group in expand.reassociation:
        lengths.append(build.multiply(b, [sizes[dim] for dim in group]))
        digits = build.index_values(b, [offsets[dim] for dim in group])
        # An empty slice may start just past the end.
        is_inside = all((bounds.lower_bound(sizes[dim]) or 0) > 0 for dim in group)
        starts.append(b(affine.LinearizeIndex.of(digits, [wholes[dim] for dim in group], disjoint=is_inside)))
    part = build.extract_slice(b, expand.src, Slice.of(lengths, starts))
    return b.replace(op, tensor.ExpandShape.of(part, expand.reassociation, sizes))


def _unfolded_run(offset: Mixed, size: Mixed, shape: Sequence[Size]) -> tuple[list[Mixed], list[Mixed]] | None:
    """The offsets and sizes of the box that a run of elements is in `shape`, if it is one."""
    wide = [dim for dim, extent in enumerate(shape) if extent != 1]
    if len(wide) <= 1:
        at = wide[0] if wide else 0
        return [offset if dim == at else 0 for dim in range(len(shape))], [
            size if dim == at else 1 for dim in range(len(shape))
        ]
    start, length = constant_int(offset), constant_int(size)
    if start is None or not length or None in shape:
        return None
    offsets, sizes = list[Mixed](), list[Mixed]()
    for dim in range(len(shape)):
        stride = math.prod(extent or 0 for extent in shape[dim + 1 :])
        first, last = start // stride, (start + length - 1) // stride
        if first != last and (start % stride or length % stride):
            return None
        offsets.append(first)
        sizes.append(last - first + 1)
        start, length = start % stride, min(length, stride)
    return offsets, sizes


@raising_extracts(tensor.ExtractSlice)
def slice_of_collapse(op: tensor.ExtractSlice, b: Rewriter) -> bool:
    collapse = op.source.defined_by(tensor.CollapseShape)
    if collapse is None or not _is_plain(op) or not collapse.reassociation:
        return False
    shape, offsets, sizes = collapse.src.type.shape, list[Mixed](), list[Mixed]()
    for offset, size, group in zip(op.offsets, op.sizes, collapse.reassociation, strict=True):
        if (run := _unfolded_run(offset, size, [shape[dim] for dim in group])) is None:
            return False
        offsets += run[0]
        sizes += run[1]
    part = build.extract_slice(b, collapse.src, Slice.of(sizes, offsets))
    return b.replace(op, build.cast(b, b(tensor.CollapseShape.of(part, collapse.reassociation)), op.result.type))
