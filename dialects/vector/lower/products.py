"""Contractions and outer products, as arithmetic on rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from pyopt.dialects import build, vector
from pyopt.dialects.vector import dims_of, vector_of, vector_or_scalar
from pyopt.dialects.vector.lower.rows import (
    Position,
    broadcast,
    can_unroll,
    extract,
    filled,
    insert,
    lift_mask,
    poison,
    positions,
    transposed,
    under_mask,
    where,
    zeros,
)
from pyopt.ir import AffineMap, FloatType, Value, VectorType
from pyopt.rewrite import Patterns, Rewriter

# Outer products, and `fma` down to one row.
product_patterns = Patterns()

# The iterators along which the dimensions of an operand lie.
_Along = Sequence[int]
_MATRIX_PRODUCTS = ("parallel", "parallel", "reduction"), ("parallel", "reduction"), ("reduction", "parallel")


def _multiply_into(b: Rewriter, kind: str, lhs: Value, rhs: Value, acc: Value | None, mask: Value | None) -> Value:
    if acc is None:
        return build.combine(b, "mul", lhs, rhs)
    if kind == "add" and isinstance(acc.type, VectorType) and isinstance(acc.type.element, FloatType):
        return where(b, mask, b(vector.FMA(lhs, rhs, acc)), acc)
    return where(b, mask, build.combine(b, kind, build.combine(b, "mul", lhs, rhs), acc), acc)


@product_patterns(vector.OuterProduct)
def lower_outer_product(op: vector.OuterProduct, b: Rewriter) -> bool:
    """Each row is `rhs` times an element of `lhs`."""
    lhs, rhs, acc, type = op.lhs, op.rhs, op.acc, op.result.type
    if type.rank == 2 and not can_unroll(type):
        return False
    root, mask = lift_mask(op, b)
    if type.rank == 1:
        return b.replace(root, _multiply_into(b, op.kind, lhs, broadcast(b, rhs, type), acc, mask))

    def row(at: int) -> Value:
        factor = broadcast(b, extract(b, lhs, at), rhs.type)
        return _multiply_into(b, op.kind, factor, rhs, acc and extract(b, acc, at), mask and extract(b, mask, at))

    return b.replace(root, filled(b, zeros(b, type), row))


@product_patterns(vector.FMA)
def unroll_fma(op: vector.FMA, b: Rewriter) -> bool:
    type = op.result.type.expect(VectorType)
    if not can_unroll(type):
        return False
    whole = broadcast(b, zeros(b, type.element), type)
    return b.replace(op, filled(b, whole, lambda at: b(vector.FMA(*(extract(b, each, at) for each in op.operands)))))


def _ordered(b: Rewriter, value: Value, own: _Along, wanted: _Along) -> Value[Any]:
    """With its dimensions in the order that they have in `wanted`."""
    return transposed(b, value, [own.index(at) for at in wanted if at in own])


def _matrix_factors(op: vector.Contract) -> list[tuple[Value, _Along, _Along]] | None:
    """For a matrix times a matrix or a vector: the factor that gives the result's rows and then the other.

    Each comes with its iterators, and with those in the order that has the reduction last.
    """
    *factors, acc = op.operand_iterators()
    kinds = op.iterator_types
    if kinds not in _MATRIX_PRODUCTS or len(acc) != len(kinds) - 1 or (summed := kinds.index("reduction")) in acc:
        return None
    if summed == 2 and 0 not in factors[0]:  # as upstream, which peels it
        return None
    pairs = sorted(zip(op.operands, factors, strict=False), key=lambda pair: acc[0] not in pair[1])
    orders = [acc[0], summed], [*acc[1:], summed]
    if any(sorted(own) != sorted(order) for (_, own), order in zip(pairs, orders, strict=True)):
        return None
    return [(value, own, order) for (value, own), order in zip(pairs, orders, strict=True)]


def _is_plain_sum(op: vector.Contract) -> bool:
    return op.kind == "add" and op.lhs.type.element is op.acc.type.scalar


def contract_by_dots(op: vector.Contract, b: Rewriter) -> bool:
    """A matrix product -> a `vector.reduction` for each element"""
    factors, type = _matrix_factors(op), op.result.type
    if factors is None or op.is_masked or not _is_plain_sum(op) or any(dim.scalable for dim in dims_of(type)):
        return False
    if op.iterator_types[0] == "reduction":  # as upstream, which peels it
        return False
    rows, columns = (_ordered(b, *factor) for factor in factors)
    total, found = zeros(b, type), dict[Position, Value]()
    for first in range(rows.type.shape[0]):
        row = extract(b, rows, first)
        for rest in positions(columns.type.shape[:-1]):
            if rest not in found:
                found[rest] = extract(b, columns, *rest) if rest else columns
            dot = b(vector.Reduction(build.combine(b, "mul", row, found[rest]), kind="add"))
            total = insert(b, dot, total, first, *rest)
    return b.replace(op, build.combine(b, "add", total, op.acc))


def contract_by_outer_products(op: vector.Contract, b: Rewriter) -> bool:
    """A matrix product -> a `vector.outerproduct` for each step of the reduction"""
    factors, acc = _matrix_factors(op), op.operand_iterators()[2]
    if factors is None or op.acc.type.expect(VectorType).scalable == (True, False):
        return False
    summed = op.iterator_types.index("reduction")
    if op.iteration_dims()[summed].scalable:
        return False
    root, mask = lift_mask(op, b)
    steps = [_ordered(b, value, own, order[::-1]) for value, own, order in factors]
    mask, total = mask and transposed(b, mask, [summed, *acc]), op.acc
    for at in range(steps[0].type.shape[0]):
        parts = [extract(b, each, at) for each in steps]
        column, row = (build.convert(b, each, total.type.scalar) for each in parts)
        total = under_mask(b, vector.OuterProduct(column, row, total, kind=op.kind), mask and extract(b, mask, at))
    return b.replace(root, total)


def contract_by_steps(op: vector.Contract, b: Rewriter) -> bool:
    """Any contraction -> a product and a combination for each row and step, which round as the op does"""
    dims, element = op.iteration_dims(), op.acc.type.scalar
    if any(dim.scalable for dim in dims):
        return False
    lhs, rhs, kept = op.operand_iterators()
    # One iterator goes along the lanes: the result's last, or else the last of the reduction.
    *unrolled, lanes = order = [at for at in range(len(dims)) if at not in kept] + kept
    root, mask = lift_mask(op, b)
    mask = mask and transposed(b, mask, order)
    factors = [
        (_ordered(b, build.convert(b, value, element), own, order), own)
        for value, own in ((op.lhs, lhs), (op.rhs, rhs))
    ]

    @cache
    def row_of(factor: Value, position: Position) -> Value:
        return b.folded(vector.Broadcast(extract(b, factor, *position), result=vector_of([dims[lanes]], element)))

    totals = {
        place: extract(b, op.acc, *place) if kept else op.acc
        for place in positions([dims[at].size for at in kept[:-1]])
    }
    for point in positions([dims[at].size for at in unrolled]):
        steps = dict(zip(unrolled, point, strict=True))
        rows = [row_of(value, tuple(steps[at] for at in unrolled if at in own)) for value, own in factors]
        product, is_on = build.combine(b, "mul", *rows), mask and extract(b, mask, *point)
        place = tuple(steps[at] for at in kept[:-1])
        if kept:
            totals[place] = where(b, is_on, build.combine(b, op.kind, product, totals[place]), totals[place])
        else:
            totals[place] = under_mask(b, vector.Reduction(product, totals[place], kind=op.kind), is_on)
    if len(kept) <= 1:
        return b.replace(root, totals[()])
    return b.replace(root, filled(b, poison(b, op.acc.type), lambda *place: totals[place], len(kept) - 1))


def contract_unit_reductions(op: vector.Contract, b: Rewriter) -> bool:
    """A contraction whose reductions have one step -> elementwise arithmetic"""
    (*along, kept), dims = op.operand_iterators(), op.iteration_dims()
    summed = [at for at in range(len(dims)) if at not in kept]
    if any(dims[at] != vector.UNIT_DIM for at in summed):
        return False
    if op.is_masked or op.lhs.type.element is not op.acc.type.scalar or any(dim.scalable for dim in dims):
        return contract_by_steps(op, b)
    repeated: list[tuple[Value, _Along]] = []
    for factor, own in zip(op.operands, along, strict=False):
        if missing := [at for at in kept if at not in own]:
            factor = broadcast(b, factor, vector_of([dims[at] for at in missing + own], factor.type.scalar))
        repeated.append((factor, missing + own))
    ordered = [_ordered(b, factor, own, summed + kept) for factor, own in repeated]
    lhs, rhs = (extract(b, each, *[0] * (each.type.rank - len(kept))) for each in ordered)
    return b.replace(op, _multiply_into(b, op.kind, lhs, rhs, op.acc, None))


def _slice_at(b: Rewriter, value: Value[Any], dim: int | None, step: int) -> Value[Any]:
    """The vector without one dimension, at an index along it."""
    if not dim:
        return value if dim is None else extract(b, value, step)
    dims = dims_of(value.type)
    whole = zeros(b, vector_or_scalar(dims[:dim] + dims[dim + 1 :], value.type.element))
    return filled(b, whole, lambda at: _slice_at(b, extract(b, value, at), dim - 1, step))


def _with_slice(b: Rewriter, part: Value, whole: Value[Any], dim: int, step: int) -> Value:
    """The reverse of `_slice_at`."""
    if dim == 0:
        return insert(b, part, whole, step)
    for at in range(whole.type.shape[0]):
        row = extract(b, whole, at)
        whole = insert(b, _with_slice(b, extract(b, part, at), row, dim - 1, step), whole, at)
    return whole


def peel_contraction(op: vector.Contract, b: Rewriter) -> bool:
    """A sum of products -> one for each step of an iterator: a batch, else a free one, else a reduction"""
    lhs, rhs, acc = along = op.operand_iterators()
    dims, kinds = op.iteration_dims(), op.iterator_types
    if not _is_plain_sum(op):
        return False
    if len(dims) == 1:
        root, mask = lift_mask(op, b)
        reduction = vector.Reduction(build.combine(b, "mul", op.lhs, op.rhs), op.acc, kind="add")
        return b.replace(root, under_mask(b, reduction, mask))
    shared = [at for at in range(len(dims)) if at in lhs and at in rhs]
    batch = [at for at in shared if kinds[at] == "parallel"]
    peeled = [*batch, *(at for at in lhs + rhs if at not in shared), *shared][0]
    cut = [own.index(peeled) if peeled in own else None for own in along]
    if any(dim.scalable for dim in dims[: peeled + 1]) or any(
        dims[at].scalable for own, dim in zip(along, cut, strict=True) for at in own[: dim or 0]
    ):
        return False
    traits: dict[str, Any] = {
        "indexing_maps": [
            AffineMap.selecting(len(dims) - 1, [at - (at > peeled) for at in own if at != peeled]) for own in along
        ],
        "iterator_types": kinds[:peeled] + kinds[peeled + 1 :],
    }
    root, mask = lift_mask(op, b)
    total = op.acc if peeled not in acc else zeros(b, op.acc.type)
    for step in range(dims[peeled].size):
        operands = op.lhs, op.rhs, op.acc if peeled in acc else total
        parts = [_slice_at(b, value, dim, step) for value, dim in zip(operands, cut, strict=True)]
        part = under_mask(b, vector.Contract(*parts, **traits), mask and _slice_at(b, mask, peeled, step))
        total = _with_slice(b, part, total, acc.index(peeled), step) if peeled in acc else part
    return b.replace(root, total)


CONTRACTION_STRATEGIES: dict[str, Callable[[vector.Contract, Rewriter], bool]] = {
    "dot": contract_by_dots,
    "outerproduct": contract_by_outer_products,
    "parallelarith": contract_unit_reductions,
}


def lower_contraction(op: vector.Contract, b: Rewriter, strategy: str = "dot") -> bool:
    """By one of `CONTRACTION_STRATEGIES`, after peeling the iterators that it cannot take."""
    return CONTRACTION_STRATEGIES[strategy](op, b) or peel_contraction(op, b) or contract_by_steps(op, b)
