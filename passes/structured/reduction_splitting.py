"""Splits a reduction in two: partial results that do not depend on each other, and then their total."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.analysis import is_effect_free
from pyopt.dialects import arith, bufferization, build, linalg, tensor
from pyopt.dialects.linalg.roles import Combiner, combiner_of, plain_loops
from pyopt.ir import (
    AffineDim,
    AffineExpr,
    AffineMap,
    Builder,
    Mixed,
    Op,
    TensorType,
    Value,
    i1,
    static_sizes,
)
from pyopt.ir.interfaces.reassociation import groups_of
from pyopt.passes.structured.pieces import add_body, renumber_loops, require_tensors, scratch
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require


class SplitReduction(NamedTuple):
    empty: Op
    fill: linalg.Fill
    partial: linalg.Generic
    total: linalg.Generic


def _checked(op: linalg.Structured, factor: int, dimension: int) -> tuple[int, int, Combiner]:
    """The reduction loop, its trip count and its combiner."""
    require_tensors(op)
    require(op, factor > 1, "needs a split factor greater than 1")
    loops = [loop for loop, kind in enumerate(op.iterator_types) if kind is linalg.REDUCTION]
    require(op, len(loops) == 1 and len(op.outputs) == 1, "needs exactly one reduction loop and one output")
    trips, combiner, output = op.loop_ranges[loops[0]], combiner_of(op), op.indexing_maps[-1]
    if trips is None or trips % factor:
        raise Declined(op, f"needs a static trip count of its reduction that {factor} divides")
    if combiner is None or not all(map(is_effect_free, op.body.block.ops[:-1])):
        raise Declined(op, "does not reduce by an op whose order of terms is free")
    require(op, AffineDim(loops[0]) not in output.variables, "indexes its output by the reduction loop")
    require(op, 0 <= dimension <= len(output.results), f"has no place {dimension} for a new dimension of its output")
    return loops[0], trips, combiner


def _split_input(b: Builder, input: Value, dim: int, sizes: Sequence[Mixed]) -> Value:
    all_sizes = build.sizes(b, input)
    groups = groups_of([1 + (each == dim) for each in range(len(all_sizes))])
    return b(tensor.ExpandShape.of(input, groups, [*all_sizes[:dim], *sizes, *all_sizes[dim + 1 :]]))


def _total(b: Builder, partial: Value, output: Value, dimension: int, combiner: Op) -> linalg.Generic:
    def combine(b: Builder, term: Value, total: Value) -> Value:
        return b.insert(combiner.remade([term, total])).results[0]

    loops = range(partial.type.expect(TensorType).rank)
    maps = [AffineMap.identity(len(loops)), AffineMap.selecting(len(loops), [at for at in loops if at != dimension])]
    kinds = [linalg.REDUCTION if loop == dimension else linalg.PARALLEL for loop in loops]
    return b.insert(add_body(linalg.Generic([partial], [output], maps=maps, iterators=kinds), combine))


@transformation
def split_reduction(
    op: linalg.Structured,
    factor: int,
    dimension: int = 0,
    inner_parallel: bool = False,
    by_scaling: bool = False,
    allocate: bool = False,
) -> SplitReduction:
    """Reduces into `factor` partial results, along a new `dimension` of the output, and then reduces those.

    Each takes a run of terms, or with `inner_parallel` every `factor`-th. `by_scaling` reshapes no input, and makes
    `factor` the length of a run. With `allocate` the partial results are in an `alloc_tensor`.
    """
    loop, trips, combiner = _checked(op, factor, dimension)
    require(op, not (by_scaling and inner_parallel), "cannot be split by scaling with the inner loop parallel")
    for position, map in enumerate(() if by_scaling else op.indexing_maps):
        is_plain = loop in plain_loops(map) or AffineDim(loop) not in map.variables
        require(
            op, is_plain, f"has the reduction loop in a compound subscript of operand #{position}; split by scaling"
        )
    b, count = Rewriter().at(op), op.loop_count + 1
    new = loop if by_scaling else loop + 1 if inner_parallel else min(dimension, op.loop_count)
    renamed: list[AffineExpr] = [AffineDim(each + (each >= new)) for each in range(op.loop_count)]
    pair = [renamed[loop], AffineDim(new)] if inner_parallel else [AffineDim(new), renamed[loop]]
    sizes = [trips // factor, factor] if inner_parallel or by_scaling else [factor, trips // factor]
    renamed[loop] = pair[0] * sizes[1] + pair[1]
    inputs, subscripts = [*op.inputs], [[expr.substitute(renamed) for expr in map.results] for map in op.indexing_maps]
    for at, map in enumerate(() if by_scaling else op.indexing_maps[:-1]):
        if loop in map.positions:
            dim = map.positions.index(loop)
            inputs[at], subscripts[at][dim : dim + 1] = _split_input(b, inputs[at], dim, sizes), pair
    subscripts[-1].insert(dimension, AffineDim(new))
    (output,), shape = op.outputs, build.sizes(b, op.outputs[0])
    shape.insert(dimension, sizes[inner_parallel])
    type, dynamic = (
        TensorType(static_sizes(shape), output.type.scalar),
        [each for each in shape if isinstance(each, Value)],
    )
    empty = b.insert((bufferization.AllocTensor if allocate else tensor.Empty)(dynamic, result=type))
    fill = b.insert(
        linalg.Fill.of(b(arith.Constant(value=build.neutral_value(combiner.kind, type.element))), empty.results[0])
    )
    if by_scaling:
        # No other operand gives the ranges of the two loops.
        op.body.block.add_arg(i1, at=len(inputs))
        inputs.append(scratch(b, sizes, i1))
        subscripts.insert(-1, pair)
    kinds, maps = [*op.iterator_types], [AffineMap.of(count, each) for each in subscripts]
    kinds.insert(new, linalg.PARALLEL)
    arith.drop_poison_flags(combiner.op)
    partial = b.insert(linalg.Generic(inputs, fill.results, maps=maps, iterators=kinds, body=op.body.take()))
    renumber_loops(partial, renamed)
    total = _total(b, partial.results[0], output, dimension, combiner.op)
    b.replace(op, total)
    return SplitReduction(empty, fill, partial, total)
