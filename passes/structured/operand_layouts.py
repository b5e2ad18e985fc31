"""The same computation on operands of another shape: transposed, flattened, or without a unit dimension."""

from __future__ import annotations

from pyopt.dialects import build, linalg, memref, tensor
from pyopt.dialects.linalg.roles import convolution_loops
from pyopt.ir import AffineMap, DenseAttr, MemRefType, TensorType, Value, VectorType, i64
from pyopt.passes.structured.overlaps import require_separate_outputs
from pyopt.passes.structured.pieces import (
    generic_like,
    named_op,
    permuted,
    require_structured,
    require_tensors,
    transposed,
)
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require

# The convolutions and poolings in two dimensions, by their name in one.
_IN_ONE_DIMENSION = {
    "linalg.conv_2d": "linalg.conv_1d",
    "linalg.conv_2d_nhwc_hwcf": "linalg.conv_1d_nwc_wcf",
    "linalg.conv_2d_nchw_fchw": "linalg.conv_1d_ncw_fcw",
    "linalg.depthwise_conv_2d_nhwc_hwc": "linalg.depthwise_conv_1d_nwc_wc",
    "linalg.depthwise_conv_2d_nchw_chw": "linalg.depthwise_conv_1d_ncw_cw",
    "linalg.depthwise_conv_2d_nhwc_hwcm": "linalg.depthwise_conv_1d_nwc_wcm",
    **{
        f"linalg.pooling_{order}_{kind}": f"linalg.pooling_{order.replace('h', '')}_{kind}"
        for order, kinds in (("nhwc", "sum max min max_unsigned min_unsigned"), ("nchw", "sum max"))
        for kind in kinds.split()
    },
}


def _replace_freeing(b: Rewriter, op: linalg.Structured, new: linalg.Structured, temporary: Value) -> None:
    if isinstance(temporary.type, MemRefType):
        b.insert(memref.Dealloc(temporary))
    b.replace(op, new)


def _transposed_input(b: Rewriter, op: linalg.Structured, at: int, order: list[int]) -> list[Value]:
    """The op's inputs, of which one is new."""
    require_separate_outputs(op)
    transpose, inputs = transposed(b, op.inputs[at], order), op.inputs
    inputs[at] = transpose.results[0] if transpose.results else transpose.init
    return inputs


@transformation
def transpose_matmul(op: linalg.Structured, input: int = 0) -> linalg.Structured:
    """Transposes the matrices of one input, 0 or 1, of a `matmul` or `batch_matmul`, and reads them the other way."""
    if not isinstance(op, linalg.Matmul | linalg.BatchMatmul):
        raise Declined(op, "is no matmul or batch_matmul")
    require(op, input in (0, 1), f"has no input #{input}")
    maps, rank = [*op.indexing_maps], op.loop_count - 1
    require(op, len(maps[input].results) == rank, "broadcasts the input that is to be transposed")
    b, order = Rewriter().at(op), [*range(rank - 2), rank - 1, rank - 2]
    inputs, maps[input] = (
        _transposed_input(b, op, input, order),
        maps[input].with_results(permuted(maps[input].results, order)),
    )
    new = b.insert(op.remade([*inputs, *op.outputs]))
    new.maps = tuple(maps)
    new.drop_implied_attrs()
    _replace_freeing(b, op, new, inputs[input])
    return new


@transformation
def transpose_conv2d(op: linalg.Structured) -> linalg.Structured:
    """Turns a `conv_2d_nhwc_fhwc`, quantized or not, into a `conv_2d_nhwc_hwcf` on a transposed kernel."""
    if not isinstance(op, linalg.WindowOp) or not op.name.startswith("linalg.conv_2d_nhwc_fhwc"):
        raise Declined(op, "is no convolution with an FHWC kernel")
    b, ones = Rewriter().at(op), DenseAttr.of(TensorType((2,), i64), [1])
    inputs = _transposed_input(b, op, 1, [1, 2, 3, 0])
    steps = {"strides": op.strides or ones, "dilations": op.dilations or ones}
    new = b.insert(named_op(op.name.replace("fhwc", "hwcf"))(inputs, op.outputs, **steps))
    _replace_freeing(b, op, new, inputs[1])
    return new


@transformation
def drop_unit_window(op: linalg.Structured) -> linalg.Structured:
    """Takes a convolution or pooling from two dimensions to one, where its output and its window are 1 high or wide."""
    require_structured(op)
    loops, name = convolution_loops(op), _IN_ONE_DIMENSION.get(op.name)
    if loops is None or name is None:
        raise Declined(op, "is no convolution or pooling that has a form in one dimension")
    require_tensors(op)
    units = [each for each in loops.windows if op.loop_ranges[each.position] == op.loop_ranges[each.offset] == 1]
    require(op, units, "has no dimension in which both its output and its window have the size 1")
    b, unit, maps = Rewriter().at(op), units[0], op.indexing_maps
    dims, parts = [unit.dim, maps[1].positions.index(unit.offset), maps[2].positions.index(unit.position)], []
    for operand, dim in zip(op.operands, dims, strict=True):
        sizes = [
            1 if at == dim else build.size(b, operand, at) for at in range(len(linalg.indexed_shape(operand.type)))
        ]
        parts.append(build.extract_slice(b, operand, build.Slice.of(sizes), [dim]))
    (kept,) = [each for each in loops.windows if each is not unit]
    steps = {"strides": kept.stride, "dilations": kept.dilation} if isinstance(op, linalg.WindowOp) else {}
    attrs = {key: DenseAttr.of(VectorType((1,), i64), [step]) for key, step in steps.items()}
    new = b.insert(named_op(name)(parts[:2], parts[2:], **attrs))
    b.replace(op, build.insert_slice(b, new.results[0], op.outputs[0], build.Slice.of(build.sizes(b, op.outputs[0]))))
    return new


@transformation
def flatten_elementwise(op: linalg.Structured) -> linalg.Structured:
    """Merges all the loops of an op whose operands are indexed alike, or are scalars."""
    require_structured(op)
    maps, rank = op.indexing_maps, op.loop_count
    is_alike = all(map.is_identity or not map.results for map in maps[: len(op.inputs)])
    is_alike = is_alike and all(map.is_identity for map in maps[len(op.inputs) :])
    require(op, op.is_all_parallel and is_alike, "is not elementwise, with its operands indexed alike")
    if rank <= 1:
        return op
    require(op, not op.index_ops, "uses its loops' counters")
    b, groups = Rewriter().at(op), [list(range(rank))]
    for type in op.operand_types:
        is_whole = not isinstance(type, MemRefType) or not type.rank or memref.is_surely_collapsible(type, groups)
        require(op, is_whole, f"has the operand '{type}', which may have gaps")
    kind = tensor.CollapseShape if op.results else memref.CollapseShape
    flat = [b(kind.of(each, groups)) if map.results else each for each, map in zip(op.operands, maps, strict=True)]
    if isinstance(op, linalg.PointwiseOp | linalg.Map):
        new: linalg.Structured = op.remade(flat, [each.type for each in flat[len(op.inputs) :] if op.results])
    else:
        new = generic_like(
            op, flat, [AffineMap.selecting(1, [0] if map.results else []) for map in maps], [linalg.PARALLEL]
        )
    b.insert(new)
    pairs = zip(new.results, op.outputs, strict=False)
    b.replace(
        op,
        [
            b(tensor.ExpandShape(result, build.sizes(b, old), reassociation=groups, result=old.type))
            for result, old in pairs
        ],
    )
    return new
