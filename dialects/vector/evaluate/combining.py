"""Reductions and products. They use the scalar ops' arithmetic, and go from the first element to the last."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import accumulate
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.dialects import vector
from pyopt.dialects.arith.reductions import combining_op, neutral_value
from pyopt.dialects.math import Fma
from pyopt.dialects.vector.evaluate.moving import as_value, poison_vector
from pyopt.execute import Array, CannotRun, Machine, as_array, evaluate, fit_array
from pyopt.execute.rules import in_lanes, reorders
from pyopt.ir import AffineMap, FloatType, Type

_Combine = Callable[[Any, Any], Any]


def _combiner(kind: str, element: Type, machine: Machine, fastmath: frozenset[str] = frozenset()) -> _Combine:
    return machine.combiner(combining_op(kind, element), element, fastmath)


def _accumulate(combine: _Combine, acc: Array, terms: Iterable[Array], active: Data | None) -> Array:
    """`active` has a row for each term."""
    for at, term in enumerate(terms):
        combined = combine(acc, term)
        acc = combined if active is None else Array.choose(active[at], combined, acc)
    return acc


def _reduced_first(data: Data, reduced: Sequence[int], kept: Sequence[int]) -> Data:
    """With the `reduced` dimensions joined into a first one."""
    return data.transpose([*reduced, *kept]).reshape(-1, *[data.shape[at] for at in kept])


@evaluate(vector.Reduction)
@in_lanes
def _reduction(op: vector.Reduction, machine: Machine, source: Array, acc: Any, active: Data | None = None) -> Any:
    source, element = source if active is None else source.map(lambda data: data[active]), op.result.type
    terms = source.map(lambda data: data.reshape(*machine.lanes, -1).T).rows() if machine.lanes else source.items()
    terms = terms if acc is None else [acc, *terms]
    if not terms:
        return neutral_value(op.kind, element).value
    return reduce(_combiner(op.kind, element, machine, op.fastmath), terms)


@evaluate(vector.MultiReduction)
def _multi_reduction(
    op: vector.MultiReduction, machine: Machine, source: Array, acc: Any, active: Data | None = None
) -> Any:
    dims, element = range(len(source.shape)), op.source.type.element
    split = [at for at in dims if at in op.reduction_dims], [at for at in dims if at not in op.reduction_dims]
    terms = source.map(lambda data: _reduced_first(data, *split))
    machine.spend(terms.shape[0])
    active = None if active is None else _reduced_first(active, *split)
    total = _accumulate(_combiner(op.kind, element, machine), as_array(acc, element), terms.rows(), active)
    return as_value(total, op.result.type)


@evaluate(vector.Scan)
def _scan(op: vector.Scan, machine: Machine, source: Array, initial: Array) -> Sequence[Array]:
    dim, element = op.reduction_dim, op.source.type.element
    if op.initial_value.type.element is not element:
        raise CannotRun("cannot be run: its source and initial value have different element types")
    rows = source.map(lambda data: np.moveaxis(data, dim, 0)).rows()
    totals = [*accumulate(rows if op.inclusive else [initial, *rows[:-1]], _combiner(op.kind, element, machine))]
    return Array.combine(lambda *each: np.stack(each, axis=dim), *totals), totals[-1]


@evaluate(vector.OuterProduct)
def _outer_product(
    op: vector.OuterProduct, machine: Machine, lhs: Array, rhs: Any, acc: Array | None, active: Data | None = None
) -> Array:
    element = op.lhs.type.element
    if op.rhs.type.scalar is not op.rhs.type and not vector.dims_of(op.rhs.type):
        raise CannotRun(f"cannot be run on '{op.rhs.type}'")
    column = lhs.map(lambda data: data[:, None]) if isinstance(rhs, Array) else lhs
    if acc is not None and op.kind == "add" and isinstance(element, FloatType):
        computed = machine.combiner(Fma, element)(column, rhs, acc)
    else:
        computed = _combiner("mul", element, machine)(column, rhs)
        computed = computed if acc is None else _combiner(op.kind, element, machine)(acc, computed)
    result = as_array(computed, element)
    if active is None:
        return result
    return Array.choose(active, result, acc or poison_vector(op, machine, element, "the lane is masked off"))


def _over_iterators(operand: Array, indexing_map: AffineMap, extents: Sequence[int], element: Type) -> Array:
    """The operand at each point of the iteration space, extended to the accumulator's element type."""
    positions = [at for at in indexing_map.positions if at is not None]
    shape = [size if at in positions else 1 for at, size in enumerate(extents)]
    widened = Array(fit_array(operand.data, element), operand.marks)
    return widened.map(lambda data: np.broadcast_to(data.transpose(np.argsort(positions)).reshape(shape), extents))


@evaluate(vector.Contract)
def _contract(
    op: vector.Contract, machine: Machine, lhs: Array, rhs: Array, acc: Any, active: Data | None = None
) -> Any:
    element, extents = op.result.type.scalar, [dim.size for dim in op.iteration_dims()]
    kept = [at for at in op.indexing_maps[2].positions if at is not None]
    reduced = [at for at in range(len(extents)) if at not in kept]
    machine.spend(math.prod(extents[at] for at in reduced))
    left, right = (
        _over_iterators(operand, each, extents, element).map(lambda data: _reduced_first(data, reduced, kept)).rows()
        for operand, each in zip((lhs, rhs), op.indexing_maps, strict=False)
    )
    products = map(_combiner("mul", element, machine), left, right)
    active = None if active is None else _reduced_first(active, reduced, kept)
    total = _accumulate(_combiner(op.kind, element, machine), as_array(acc, element), products, active)
    return as_value(total, op.result.type)


reorders(vector.Reduction, vector.MultiReduction, vector.Scan, vector.OuterProduct, vector.Contract)(lambda op: True)
