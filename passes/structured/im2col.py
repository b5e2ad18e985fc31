"""A convolution as a matrix product, on a copy of its image in which each window is one row or column."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from pyopt.dialects import build, linalg, tensor
from pyopt.dialects.linalg.roles import ConvolutionLoops, convolution_loops, sums_products
from pyopt.ir import AffineDim, AffineExpr, AffineMap, Builder, Commutative, Mixed, Op, Value, is_effect_free
from pyopt.ir.interfaces.reassociation import groups_of
from pyopt.passes.structured.pieces import gathered, generic_like, loop_size, named_op, permuted, require_tensors
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require


class Im2col(NamedTuple):
    columns: linalg.Generic
    product: linalg.Structured
    # It gives the result its old shape.
    last: Op


def _digits(number: AffineExpr, sizes: Sequence[int]) -> list[AffineExpr]:
    digits = []
    for at in range(len(sizes)):
        stride = math.prod(sizes[at + 1 :])
        digits.append(number // stride)
        number = number % stride
    return digits


def _runs(subscripts: Sequence[int | None], roles: Sequence[Sequence[int]]) -> list[int] | None:
    """The role of each run of an operand's dimensions, if the loops of each role lie together and in order."""
    order = sorted(
        (at for at, role in enumerate(roles) if role and role[0] in subscripts),
        key=lambda at: subscripts.index(roles[at][0]),
    )
    return order if [loop for at in order for loop in roles[at]] == list(subscripts) else None


def _merged(b: Builder, value: Value, lengths: Sequence[int]) -> Value:
    return value if set(lengths) == {1} else b(tensor.CollapseShape.of(value, groups_of(lengths)))


def _restored(b: Builder, value: Value, lengths: Sequence[int], sizes: Sequence[Mixed]) -> Value:
    return value if set(lengths) == {1} else b(tensor.ExpandShape.of(value, groups_of(lengths), sizes))


def _dense(op: linalg.Structured, loops: ConvolutionLoops) -> Im2col:
    (image, kernel, output), (image_map, kernel_map, output_map) = op.operands, op.indexing_maps
    positions = [each.position for each in loops.windows]
    summed = [loop for loop in kernel_map.positions if loop is not None and loop not in output_map.positions]
    roles = [*([loop] for loop in (*loops.batch, *loops.groups)), positions, loops.filters, summed]
    of_kernel, of_output = _runs(kernel_map.positions, roles), _runs(output_map.positions, roles)
    if of_kernel is None or of_output is None:
        raise Declined(op, "has a kernel or an output that no reshape makes a matrix")
    *outer, position, filters, terms = range(len(roles))
    # The image is on the right of the product where the filters come before the positions.
    is_right = filters in of_output and of_output.index(filters) < of_output.index(position)
    of_columns = [*outer, *((terms, position) if is_right else (position, terms))]
    b, counters, sizes = Rewriter().at(op), dict[int, AffineExpr](), list[Mixed]()
    kernel, flat = (
        _merged(b, each, [len(roles[at]) for at in runs]) for each, runs in ((kernel, of_kernel), (output, of_output))
    )
    for dim, role in enumerate(roles[at] for at in of_columns):
        counters.update(zip(role, _digits(AffineDim(dim), [op.loop_ranges[loop] or 1 for loop in role]), strict=True))
        sizes.append(build.multiply(b, [loop_size(b, op, loop) for loop in role]))
    renamed = [counters.get(loop, AffineDim(0)) for loop in range(op.loop_count)]
    columns = gathered(b, image, [expr.substitute(renamed) for expr in image_map.results], sizes)
    nest = [*of_output, terms]
    maps = [
        AffineMap.selecting(len(nest), [nest.index(at) for at in runs]) for runs in (of_columns, of_kernel, of_output)
    ]
    inputs, kinds = [columns.results[0], kernel], [*[linalg.PARALLEL] * len(of_output), linalg.REDUCTION]
    if is_right:
        inputs, maps[:2] = inputs[::-1], maps[1::-1]
    product = b.insert(generic_like(op, [*inputs, flat], maps, kinds))
    _put_in_order(product, is_right)
    result = _restored(b, product.results[0], [len(roles[at]) for at in of_output], build.sizes(b, output))
    b.replace(op, build.cast(b, result, output.type))
    return Im2col(columns, product, result.op or product)


def _put_in_order(product: linalg.Generic, swaps_inputs: bool) -> None:
    """As in mlir-opt's text: the inputs are taken in turn, and the product is the first term of the sum."""
    block = product.body.block
    image, kernel, total = block.args
    if swaps_inputs:
        moved = block.add_arg(image.type, at=2)
        image.replace_uses(moved)
        block.erase_args([0])
        casts = [user for user in kernel.users if len(user.operands) == 1]
        for cast in casts:
            Rewriter().at_start(block).move(cast)
    for step in block.ops:
        if isinstance(step, Commutative) and (
            total in step.operands[:1] or (swaps_inputs and total not in step.operands)
        ):
            step.set_operands(step.operands[::-1])


def _depthwise(op: linalg.Structured, loops: ConvolutionLoops) -> Im2col:
    """Each channel is a product of its own, of a matrix and a vector."""
    b, ranges = Rewriter().at(op), [each or 0 for each in op.loop_ranges]
    outer = [*loops.batch, *loops.groups]
    positions, offsets = [each.position for each in loops.windows], [each.offset for each in loops.windows]

    def laid_out(value: Value, subscripts: Sequence[AffineExpr], order: Sequence[int]) -> linalg.Generic:
        renamed = [AffineDim(order.index(loop) if loop in order else 0) for loop in range(op.loop_count)]
        return gathered(b, value, [expr.substitute(renamed) for expr in subscripts], [ranges[loop] for loop in order])

    (image, kernel, output), (image_map, kernel_map, output_map) = op.operands, op.indexing_maps
    shape, middle = build.sizes(b, image), [each.dim for each in loops.windows]
    dims = [*(image_map.positions.index(loop) for loop in outer), *middle]
    image = gathered(
        b, image, [AffineDim(at) for at in linalg.inverse_permutation(dims)], permuted(shape, dims)
    ).results[0]
    # A batch of more than one image needs the kernel once for each.
    repeats = [loop for loop in outer if loop in loops.groups or ranges[loop] != 1]
    kernel = laid_out(kernel, kernel_map.results, [*repeats, *offsets]).results[0]
    totals = laid_out(output, output_map.results, [*outer, *positions]).results[0]
    columns = laid_out(image, permuted(image_map.results, dims), [*outer, *positions, *offsets])
    lengths = [len(outer), len(positions)]
    inputs = [
        _merged(b, columns.results[0], [*lengths, len(offsets)]),
        _merged(b, kernel, [len(repeats), len(offsets)]),
    ]
    product = b.insert(named_op("linalg.batch_matvec")(inputs, [_merged(b, totals, lengths)]))
    totals = _restored(b, product.results[0], lengths, build.sizes(b, totals))
    back = [AffineDim(output_map.positions.index(loop)) for loop in (*outer, *positions)]
    last = gathered(b, totals, back, build.sizes(b, output))
    b.replace(op, last)
    return Im2col(columns, product, last)


@transformation
def im2col(op: linalg.Structured) -> Im2col:
    """Rewrites a convolution of any strides and dilations. Only its batch, groups and filters may be dynamic."""
    require_tensors(op)
    loops = convolution_loops(op)
    if loops is None or not sums_products(op) or op.index_ops or not is_effect_free(op):
        raise Declined(op, "is not a convolution of an image with a kernel")
    free, pairs = {*loops.batch, *loops.groups, *loops.filters}, zip(op.operand_types, op.indexing_maps, strict=True)
    for type, subscripts in pairs:
        sizes = zip(linalg.indexed_shape(type), subscripts.positions, strict=True)
        require(
            op,
            all(size or loop is None or loop in free for size, loop in sizes),
            "needs static sizes, other than 0, for its windows and channels",
        )
    is_static = all(map(tensor.is_static_tensor, op.operand_types))
    if loops.groups and not loops.filters and not loops.channels and is_static and isinstance(op, linalg.NamedOp):
        return _depthwise(op, loops)
    return _dense(op, loops)
