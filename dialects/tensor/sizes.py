"""How each tensor op's dynamic sizes follow from its operands."""

from __future__ import annotations

from pyopt.dialects.affine.compose import add, multiply
from pyopt.dialects.tensor.ops import SizedOp
from pyopt.dialects.tensor.reshaping import CollapseShape, Concat, ExpandShape, Pad
from pyopt.dialects.tensor.shapes import mixed_size, result_size
from pyopt.dialects.tensor.slicing import ExtractSlice
from pyopt.ir import Builder, Mixed, Value
from pyopt.ir.interfaces.slices import without_dims


@result_size(SizedOp)
def given_size(op: SizedOp, builder: Builder, result: Value, dim: int) -> Mixed:
    return op.sizes[dim]


@result_size(ExtractSlice)
def slice_size(op: ExtractSlice, builder: Builder, result: Value, dim: int) -> Mixed:
    return without_dims(op.sizes, op.dropped_dims)[dim]


@result_size(ExpandShape)
def expanded_size(op: ExpandShape, builder: Builder, result: Value, dim: int) -> Mixed:
    return op.output_shape[dim]


@result_size(CollapseShape)
def collapsed_size(op: CollapseShape, builder: Builder, result: Value, dim: int) -> Mixed:
    return multiply(builder, [mixed_size(builder, op.src, each) for each in op.reassociation[dim]])


@result_size(Pad)
def padded_size(op: Pad, builder: Builder, result: Value, dim: int) -> Mixed:
    return add(builder, [mixed_size(builder, op.source, dim), op.low[dim], op.high[dim]])


@result_size(Concat)
def concatenated_size(op: Concat, builder: Builder, result: Value, dim: int) -> Mixed:
    if dim != op.dim:
        return mixed_size(builder, op.inputs[0], dim)
    return add(builder, [mixed_size(builder, each, dim) for each in op.inputs])
