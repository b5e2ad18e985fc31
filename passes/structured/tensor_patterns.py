"""Rewrites of `tensor` ops that are not always gains, so that a schedule has to ask for them."""

from __future__ import annotations

import math
from itertools import product

from pyopt.dialects import arith, build, tensor
from pyopt.ir import (
    DenseAttr,
    FloatAttr,
    IntegerAttr,
    Mixed,
    Op,
    TensorType,
    affine_symbols,
    compatible_types,
    constant_int,
    constant_of,
    is_effect_free,
)
from pyopt.ir.builtin.elements import storage_size
from pyopt.ir.interfaces.slices import Slice, dropped_dims, fold_mixed, without_dims
from pyopt.passes.linalg.linalg_fold_unit_extent_dims import rearrange_empty
from pyopt.passes.loops.bounds import Size, are_equal
from pyopt.passes.structured.destinations import fill_and_insert
from pyopt.rewrite import Patterns, Rewriter

decomposing_concat, decomposing_pad = Patterns(), Patterns()
skipping_rank_expansion, merging_reshapes = Patterns(), Patterns()
_left, _right = affine_symbols(2)
# No pad of more elements becomes a constant.
_LARGEST_CONSTANT = 1 << 22


@decomposing_concat(tensor.Concat)
def concat_as_insertions(op: tensor.Concat, rewriter: Rewriter) -> bool:
    sizes, along = [build.sizes(rewriter, each) for each in op.inputs], op.dim
    shape, starts = [*sizes[0]], list[Mixed]([0])
    for each in sizes:
        starts.append(build.apply(rewriter, _left + _right, [starts[-1], each[along]]))
    shape[along] = starts[-1]
    result = rewriter(tensor.Empty.of(shape, op.result.type.element))
    for input, size, start in zip(op.inputs, sizes, starts, strict=False):
        if 0 not in size:
            offsets = [start if dim == along else 0 for dim in range(len(shape))]
            result = rewriter.folded(tensor.InsertSlice(input, result, *Slice.of(size, offsets))).expect(TensorType)
    return rewriter.replace(op, build.cast(rewriter, result, op.result.type))


@decomposing_pad(tensor.Pad)
def pad_as_fill_and_insertion(op: tensor.Pad, rewriter: Rewriter) -> bool:
    return rewriter.replace(op, fill_and_insert(rewriter, op))


def folding_empty(single_use_only: bool) -> Patterns:
    patterns = Patterns()

    @patterns(tensor.ExtractSlice, tensor.CollapseShape, tensor.ExpandShape, tensor.Concat)
    def of_empty(op: Op, rewriter: Rewriter) -> bool:
        return (not single_use_only or op.operands[0].has_one_use) and bool(rearrange_empty(op, rewriter))

    return patterns


def _only_adds_units(op: tensor.InsertSlice) -> bool:
    """Whether the source becomes all of the result."""
    pairs = enumerate(zip(op.sizes, op.whole_type.shape, strict=True))
    return op.slice.has_unit_strides and all(
        constant_int(size) == whole if whole is not None else are_equal(size, Size(op.dest, dim))
        for dim, (size, whole) in pairs
    )


@skipping_rank_expansion(tensor.ExtractSlice)
def extract_of_unit_insert(op: tensor.ExtractSlice, rewriter: Rewriter) -> bool:
    """extract_slice(insert_slice(x)) -> extract_slice(x), if that drops the unit dimensions which were added."""
    first = op.source.defined_by(tensor.InsertSlice)
    if first is None or not first.result.has_one_use or not _only_adds_units(first):
        return False
    added = first.dropped_dims
    slice = Slice(*(without_dims(entries, added) for entries in op.slice))
    if not added or any(op.sizes[dim] != 1 for dim in added) or dropped_dims(slice.shape, op.part_type.shape) is None:
        return False
    return rewriter.replace(op, tensor.ExtractSlice(first.source, *slice, result=op.result.type))


@skipping_rank_expansion(tensor.InsertSlice)
def unit_insert_of_extract(op: tensor.InsertSlice, rewriter: Rewriter) -> bool:
    """insert_slice(extract_slice(t)) -> extract_slice(t), if that only puts back unit dimensions which were dropped."""
    first = op.source.defined_by(tensor.ExtractSlice)
    if first is None or not first.result.has_one_use or not op.dropped_dims or not _only_adds_units(op):
        return False
    if dropped_dims(first.slice.shape, op.result.type.shape) is None:
        return False
    return rewriter.replace(op, tensor.ExtractSlice(first.source, *first.slice, result=op.result.type))


def _only_changes_units(op: tensor.TensorReassociatingOp) -> bool:
    return dropped_dims(op.expanded_type.shape, op.collapsed_type.shape) is not None


@merging_reshapes(tensor.CollapseShape, tensor.ExpandShape)
def reshape_of_slice(op: tensor.TensorReassociatingOp, rewriter: Rewriter) -> bool:
    """A slice gives at once the type that a reshape of unit dimensions would."""
    slice = op.src.defined_by(tensor.ExtractSlice)
    if slice is None or not _only_changes_units(op) or dropped_dims(slice.slice.shape, op.result.type.shape) is None:
        return False
    if isinstance(op, tensor.CollapseShape) and not slice.result.has_one_use:
        return False
    return rewriter.replace(op, tensor.ExtractSlice(slice.source, *slice.slice, result=op.result.type))


@merging_reshapes(tensor.InsertSliceOp)
def insert_of_reshape(op: tensor.InsertSliceOp, rewriter: Rewriter) -> bool:
    reshape = op.source.defined_by(tensor.TensorReassociatingOp)
    if (
        reshape is None
        or not _only_changes_units(reshape)
        or dropped_dims(op.slice.shape, reshape.src.type.shape) is None
    ):
        return False
    return rewriter.set_operand(op, 0, reshape.src)


def computing_constants(aggressive: bool) -> Patterns:
    patterns = Patterns()

    @patterns(tensor.Generate)
    def generate_of_constant(op: tensor.Generate, rewriter: Rewriter) -> bool:
        value, type = constant_of(op.yielded), op.result.type
        if not type.is_static or not isinstance(value, IntegerAttr | FloatAttr) or not is_effect_free(op):
            return False
        return rewriter.replace(op, arith.Constant(value=DenseAttr.of_attrs(type, [value])))

    @patterns(tensor.Pad)
    def pad_of_constant(op: tensor.Pad, rewriter: Rewriter) -> bool:
        source, padding = constant_of(op.source), constant_of(op.yielded) if op.uniform_padding else None
        if not isinstance(source, DenseAttr) or not isinstance(padding, IntegerAttr | FloatAttr) or op.nofold:
            return False
        low, high = ([n for n in fold_mixed(each) if isinstance(n, int) and n >= 0] for each in (op.low, op.high))
        if not len(low) == len(high) == source.type.rank or not (aggressive or op.source.has_one_use):
            return False
        type = op.result.type.replace(shape=tensor.padded_shape(source.type.shape, low, high))
        if type.element_count > _LARGEST_CONSTANT or not compatible_types(type, op.result.type):
            return False
        padded = rewriter(arith.Constant(value=_padded_constant(source, padding, low, type)))
        return rewriter.replace(op, build.cast(rewriter, padded, op.result.type))

    return patterns


def _padded_constant(
    source: DenseAttr, padding: IntegerAttr | FloatAttr, low: list[int], type: TensorType
) -> DenseAttr:
    width, shape = storage_size(type.element), type.static_shape
    data = bytearray(DenseAttr.of_attrs(type, [padding]).data * type.element_count)
    strides = [math.prod(shape[dim + 1 :]) * width for dim in range(type.rank)]
    spans = zip(low, source.type.static_shape, strides, strict=True)
    for number, parts in enumerate(
        product(*(range(at * step, (at + size) * step, step or 1) for at, size, step in spans))
    ):
        start, first = sum(parts), 0 if source.is_splat else number * width
        data[start : start + width] = source.data[first : first + width]
    return DenseAttr(type, bytes(data))
