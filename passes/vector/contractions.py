"""Patterns that gather products, and the rearrangements around them, into contractions and outer products."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import arith, vector
from pyopt.dialects.vector import UNIT_DIM, dims_of
from pyopt.dialects.vector.lower.rows import lift_mask, under_mask
from pyopt.ir import AffineMap, Op, Value, VectorType, i1
from pyopt.rewrite import Patterns, Rewriter

contraction_patterns = Patterns()
extension_patterns = Patterns()
outer_product_patterns = Patterns()


def contraction(op: vector.Contract, operands: Sequence[Value], along: Sequence[Sequence[int]]) -> vector.Contract:
    """One like `op`, without the iterators that no operand has any more."""
    used = sorted({at for own in along for at in own})
    maps = [AffineMap.selecting(len(used), [used.index(at) for at in own]) for own in along]
    kinds = [op.iterator_types[at] for at in used]
    return vector.Contract(*operands, indexing_maps=maps, iterator_types=kinds, kind=op.kind)


@contraction_patterns(vector.MultiReduction)
def sum_of_products(op: vector.MultiReduction, b: Rewriter) -> bool:
    """multi_reduction(add, a * b) -> contract(a, b)"""
    product, rank = op.source.op, op.source.type.rank
    if op.kind != "add" or not op.reduction_dims or not isinstance(product, arith.MulF | arith.MulI):
        return False
    kept, every = [at for at in range(rank) if at not in op.reduction_dims], AffineMap.identity(rank)
    kinds = ["parallel" if at in kept else "reduction" for at in range(rank)]
    maps = [every, every, AffineMap.selecting(rank, kept)]
    return b.replace(op, vector.Contract(*product.operands, op.acc, indexing_maps=maps, iterator_types=kinds))


def _before_transpose(along: Sequence[int], transpose: vector.Transpose) -> list[int]:
    return [along[transpose.permutation.index(dim)] for dim in range(len(along))]


@contraction_patterns(vector.Contract)
def absorb_transposed_factors(op: vector.Contract, b: Rewriter) -> bool:
    operands, along = [*op.operands], op.operand_iterators()
    for at, factor in enumerate(operands[:2]):
        if transpose := factor.defined_by(vector.Transpose):
            operands[at], along[at] = transpose.source, _before_transpose(along[at], transpose)
    return operands != op.operands and b.replace(op, contraction(op, operands, along))


@contraction_patterns(vector.Transpose)
def absorb_transposed_total(op: vector.Transpose, b: Rewriter) -> bool:
    """transpose(contract(a, b, transpose(c))) -> contract(a, b, c), where the one transpose undoes the other"""
    product = op.source.defined_by(vector.Contract)
    first = product.acc.defined_by(vector.Transpose) if product and op.source.has_one_use else None
    if not product or not first or [first.permutation[at] for at in op.permutation] != sorted(op.permutation):
        return False
    lhs, rhs, acc = product.operand_iterators()
    along = [lhs, rhs, _before_transpose(acc, first)]
    return b.replace(op, contraction(product, [product.lhs, product.rhs, first.source], along))


@contraction_patterns(vector.Contract)
def absorb_broadcast_factors(op: vector.Contract, b: Rewriter) -> bool:
    """A factor that is repeated along new dimensions lacks those. A sum along one must have a single term."""
    operands, along, dims = [*op.operands], op.operand_iterators(), op.iteration_dims()
    for at, factor in enumerate(operands[:2]):
        source = repeat.source if (repeat := factor.defined_by(vector.Broadcast)) else factor
        own, added = dims_of(source.type), len(along[at]) - len(dims_of(source.type))
        is_summed = any(op.iterator_types[each] == "reduction" and dims[each] != UNIT_DIM for each in along[at][:added])
        if own and added and own == dims_of(factor.type)[added:] and not is_summed:
            operands[at], along[at] = source, along[at][added:]
    lhs, rhs, acc = map(set, along)
    if operands == op.operands or not acc <= lhs | rhs or not (lhs & rhs) - acc:
        return False
    root, mask = lift_mask(op, b)
    if mask and len(lhs | rhs) < len(dims):
        mask = b(vector.ShapeCast(mask, result=vector.vector_of([dims[at] for at in sorted(lhs | rhs)], i1)))
    return b.replace(root, under_mask(b, contraction(op, operands, along), mask))


@extension_patterns(vector.Contract)
def absorb_extensions(op: vector.Contract, b: Rewriter) -> bool:
    """contract(ext(a), ext(b)) -> contract(a, b), which extends its factors itself"""
    left, right = op.lhs.op, op.rhs.op
    if not isinstance(left, arith.ExtF | arith.ExtSI) or not isinstance(right, type(left)):
        return False
    narrow = [left.operands[0], right.operands[0]]
    if narrow[0].type.scalar is not narrow[1].type.scalar or op.lhs.type.element is not op.acc.type.scalar:
        return False
    return b.replace(op, op.remade([*narrow, op.acc]))


def _repeated_row(value: Value) -> Value | None:
    """The row that each row of a matrix is."""
    source = repeat.source if (repeat := value.defined_by(vector.Broadcast)) else None
    return source if source and dims_of(source.type) == dims_of(value.type)[1:] else None


@outer_product_patterns(arith.MulF, arith.MulI)
def product_of_column_and_row(op: Op, b: Rewriter) -> bool:
    """transpose(broadcast(a)) * broadcast(b) -> outerproduct(a, b)"""
    type = op.result.type
    if not isinstance(type, VectorType) or type.rank != 2 or type.scalable == (True, False):
        return False
    for left, right in (op.operands, op.operands[::-1]):
        turned = left.defined_by(vector.Transpose)
        column = _repeated_row(turned.source) if turned and turned.permutation == (1, 0) else None
        if column and (row := _repeated_row(right)):
            return b.replace(op, vector.OuterProduct(column, row, None))
    return False
