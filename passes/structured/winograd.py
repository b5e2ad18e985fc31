"""Winograd's convolution, which needs fewer multiplications. Its results differ from the direct ones by rounding."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import arith, build, linalg, tensor
from pyopt.dialects.linalg.roles import convolution_loops
from pyopt.dialects.linalg.winograd_matrices import TRANSFORMS, Matrix
from pyopt.integers import ceil_div
from pyopt.ir import Builder, DenseAttr, FloatType, Mixed, Op, TensorType, Value, affine_dims
from pyopt.passes.structured.pieces import require_structured, require_tensors, scratch
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require

(_tile_number,) = affine_dims(1)


def _shape(value: Value) -> Sequence[int]:
    return value.type.expect(TensorType).static_shape


def _zeros(b: Builder, sizes: Sequence[int], like: Value) -> Value:
    empty = scratch(b, sizes, like.type.scalar)
    return b.insert(linalg.Fill.of(build.constant(b, 0, like.type.scalar), empty)).results[0]


def _resized(b: Builder, image: Value, sizes: Sequence[int]) -> Value:
    """An NHWC image of that height and width: cut, or padded with zeros."""
    batch, *old, channels = _shape(image)
    kept = [*map(min, old, sizes)]
    if kept != old:
        image = build.extract_slice(b, image, build.Slice.of([batch, *kept, channels]))
    high = [0, *(size - have for size, have in zip(sizes, kept, strict=True)), 0]
    return b(tensor.Pad.of(image, [0] * 4, high, build.constant(b, 0, image.type.scalar))) if any(high) else image


@transformation
def winograd_conv2d(op: linalg.Structured, fmr: str = "F_2_3") -> Op:
    """Rewrites a static `conv_2d_nhwc_fhwc` on floats by F(m, r); gives the op that yields the result.

    The kernel is r by r, r by 1 or 1 by r. An infinity or a NaN in the image spreads over its whole tile.
    """
    require_structured(op)
    loops = convolution_loops(op)
    if op.name != "linalg.conv_2d_nhwc_fhwc" or loops is None:
        raise Declined(op, "is no conv_2d_nhwc_fhwc")
    require_tensors(op)
    require(op, fmr in TRANSFORMS, f"cannot be rewritten by {fmr}, which is none of {', '.join(TRANSFORMS)}")
    require(
        op,
        all(tensor.is_static_tensor(each.type) and all(_shape(each)) for each in op.operands),
        "needs static sizes other than 0",
    )
    require(op, all(each.stride == each.dilation == 1 for each in loops.windows), "needs strides and dilations of 1")
    (image, kernel, output), (element, *others), m, r = op.operands, op.body.block.arg_types, int(fmr[2]), int(fmr[4])
    require(op, isinstance(element, FloatType) and set(others) == {element}, "needs floats of one type")
    (filters, *window, channels), (batch, *extent, _) = _shape(kernel), _shape(output)
    require(op, r in window and set(window) <= {1, r}, f"needs a kernel of {r} by {r}, {r} by 1 or 1 by {r}")
    steps, b = [m if size == r else 1 for size in window], Rewriter().at(op)
    tile = [step + size - 1 for step, size in zip(steps, window, strict=True)]
    counts = [*map(ceil_div, extent, steps)]
    covered = [count * step for count, step in zip(counts, steps, strict=True)]

    def transformed(kind: type[linalg.WinogradOp], input: Value, dest: Value) -> Value:
        return b(kind(input, dest, fmr=fmr, result=dest.type))

    kernel = transformed(linalg.WinogradFilterTransform, kernel, scratch(b, [*tile, channels, filters], element))
    image = _resized(b, image, [size + width - 1 for size, width in zip(covered, window, strict=True)])
    image = transformed(linalg.WinogradInputTransform, image, scratch(b, [*tile, *counts, batch, channels], element))
    groups = [[0, 1], [2, 3, 4], [5]]
    kernel, image = b(tensor.CollapseShape.of(kernel, [[0, 1], [2], [3]])), b(tensor.CollapseShape.of(image, groups))
    products = b.insert(linalg.BatchMatmul([image, kernel], [_zeros(b, [*_shape(image)[:2], filters], image)]))
    tiles = b(tensor.ExpandShape.of(products.results[0], groups, [*tile, *counts, batch, filters]))
    result = _resized(b, transformed(linalg.WinogradOutputTransform, tiles, _resized(b, output, covered)), extent)
    b.replace(op, result)
    return result.op or products


def _product(b: Builder, left: Value, right: Value, total: Value | None) -> Value:
    total = total or _zeros(b, [_shape(left)[0], _shape(right)[1]], left)
    return b.insert(linalg.Matmul([left, right], [total])).results[0]


def _sandwiched(b: Builder, matrix: Matrix, tile: Value, total: Value | None = None) -> Value:
    """`total + matrix @ tile @ matrix.T`, less the factor on a side where the tile has the size 1."""

    def constant(rows: Sequence[Sequence[float]]) -> Value:
        type = TensorType((len(rows), len(rows[0])), tile.type.scalar)
        return b(arith.Constant(value=DenseAttr.of(type, [number for row in rows for number in row])))

    height, width = _shape(tile)
    if height > 1:
        tile = _product(b, constant(matrix), tile, None if width > 1 else total)
    return _product(b, tile, constant([*zip(*matrix, strict=True)]), total) if width > 1 else tile


@transformation
def decompose_winograd(op: linalg.WinogradOp) -> Op:
    """Rewrites one of the three transforms as loops around the products of small matrices; gives the outermost."""
    require(op, isinstance(op, linalg.WinogradOp), "is none of Winograd's transforms")
    is_static = all(map(tensor.is_static_tensor, (*op.operand_types, *op.result_types)))
    require(op, is_static and all([*_shape(op.input), *_shape(op.output)]), "needs static sizes other than 0")
    require(op, isinstance(op.input.type.element, FloatType), "needs floats")
    is_filter, is_output = (
        isinstance(op, linalg.WinogradFilterTransform),
        isinstance(op, linalg.WinogradOutputTransform),
    )
    tiles = op.input if is_output else op.output
    (height, width, *outer), matrices = _shape(tiles), TRANSFORMS[op.fmr]
    require(op, max(height, width) > 1, "transforms neither the height nor the width")
    window = [1 if size == 1 else op.r if is_filter else op.m if is_output else size for size in (height, width)]
    b = Rewriter().at(op)
    with build.loop_nest(b, outer[::-1] if is_filter else outer, [op.output]) as nest:
        (dest,), (*numbers, first, last) = nest.carried, nest.counters
        starts = [
            build.apply(b, _tile_number * (op.m if size > 1 else 1), [at])
            for at, size in zip(numbers, (height, width), strict=False)
        ]
        in_plain = build.Slice.of([1, *window, 1], [first, *starts, *[0] * (2 - len(starts)), last]), (0, 3)
        place: list[Mixed] = [0, 0, *(nest.counters[::-1] if is_filter else nest.counters)]
        in_tiles = build.Slice.of([height, width, *[1] * len(outer)], place), range(2, len(place))
        source, target = (in_tiles, in_plain) if is_output else (in_plain, in_tiles)
        tile = build.extract_slice(b, op.input, *source)
        total = build.extract_slice(b, dest, *target) if is_output else None
        matrix = matrices.filter if is_filter else matrices.output if is_output else matrices.input
        nest.carried = [build.insert_slice(b, _sandwiched(b, matrix, tile, total), dest, target[0])]
    b.replace(op, build.cast(b, nest.results[0], op.result.type))
    return nest.loops[0]
