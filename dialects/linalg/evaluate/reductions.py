"""Bodies that fold a term into their output, so that the reduction loops too can run as array operations."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.algebra.meanings import meaning_of
from pyopt.dialects.linalg import Structured
from pyopt.dialects.linalg.evaluate.boxes import Box, point_count
from pyopt.dialects.linalg.roles import combiner_of
from pyopt.execute import Array, Kernel, dtype_of, fit_array
from pyopt.ir import AffineDim, IntegralType, Op, Type, Value, f32, f64

# A float contraction up to this size is summed in the order of its loops.
EXACT_POINTS = 1 << 24
MAX_FACTOR_POINTS = 1 << 24
# The order of the terms matters to these combiners, and to no others.
_ROUNDING = {"arith.addf": np.add, "arith.mulf": np.multiply}
_PRODUCT_OF = {"arith.addf": "arith.mulf", "arith.addi": "arith.muli"}


def _is_total(op: Op) -> bool:
    """Whether it is defined for all operands, as it is not with flags that promise something."""
    described = meaning_of(op)
    return described is not None and not described.guards


class Reduction(NamedTuple):
    """The body yields `combiner(output, term)`, and uses the output nowhere else."""

    combiner: Op
    term: Value

    @staticmethod
    def of(op: Structured) -> Reduction | None:
        if len(op.outputs) != 1 or not op.indexing_maps[-1].is_projected_permutation(allow_zeros=True):
            return None
        found = combiner_of(op)
        if found is None or not _is_total(found.op):
            return None
        return (
            None
            if found.op.name in _ROUNDING and found.term.type not in (f32, f64)
            else Reduction(found.op, found.term)
        )

    def fold(self, kernel: Kernel, start: Array, terms: Array, box: Box, loops: Sequence[int]) -> Array:
        """`start` combined with the terms along `loops`, in the order of the nest."""
        shape, count = [*map(len, box)], point_count(box, loops)
        kept = [1 if loop in loops else size for loop, size in enumerate(shape)]
        last = range(-len(loops), 0)
        rows = terms.map(lambda data: np.moveaxis(np.broadcast_to(data, shape), loops, last).reshape(-1, count))
        rows = Array.combine(lambda first, rest: np.hstack([first.reshape(-1, 1), rest]), start, rows)
        if operator := _ROUNDING.get(self.combiner.name):
            marks = None if rows.marks is None else rows.marks.max(axis=1)
            rows = Array(operator.accumulate(rows.data, axis=1)[:, -1], marks)
        while len(rows.shape) == 2 and rows.shape[1] > 1:
            rows = _folded_in_half(kernel, rows)
        return rows.map(lambda data: data.reshape(kept))

    @property
    def product(self) -> Op | None:
        """The op that gives the term, if this is a sum of products of machine numbers."""
        product, total = self.term.op, self.combiner
        if product is None or product.name != _PRODUCT_OF.get(total.name) or product.parent is not total.parent:
            return None
        return (
            product if self.term.has_one_use and _is_total(product) and dtype_of(self.term.type).kind != "O" else None
        )


def _folded_in_half(kernel: Kernel, rows: Array) -> Array:
    half = rows.shape[1] // 2
    (pairs,) = kernel(rows.map(lambda data: data[:, :half]), rows.map(lambda data: data[:, half : 2 * half]))
    return Array.combine(lambda done, data: np.hstack([done, data[:, 2 * half :]]), pairs, rows)


def varying_loops(op: Structured) -> dict[Value, frozenset[int]]:
    """The loops along which each value of the body varies."""
    found = {
        arg: frozenset(each.position for each in map.variables if isinstance(each, AffineDim))
        for arg, map in zip(op.body.args, op.indexing_maps, strict=True)
    }
    found.update({each.result: frozenset([each.dim]) for each in op.index_ops})
    for inner in op.body.block.ops:
        loops = frozenset[int]().union(*[found.get(each, ()) for each in inner.operands])
        found.update({result: loops for result in inner.results if result not in found})
    return found


def widest_loop(box: Box, extents: Sequence[frozenset[int]]) -> int | None:
    """The loop to halve, while a value that varies along one of `extents` would take too much memory."""
    largest = max(extents, key=lambda loops: point_count(box, loops))
    return max(largest, key=lambda loop: len(box[loop])) if point_count(box, largest) > MAX_FACTOR_POINTS else None


def sum_of_products(left: Array, right: Array, box: Box, loops: Sequence[int], element: Type) -> Array:
    """The products of two arrays over the box, summed along `loops` as one batch of matrix products."""
    data = _matrix_product(left.data, right.data, box, loops, element)
    if left.marks is None and right.marks is None:
        return Array(data)
    marks = [each.all_marks.max(axis=tuple(loops) if each.shape else (), keepdims=True) for each in (left, right)]
    return Array(data, np.broadcast_to(np.maximum(*marks), data.shape))


def _matrix_product(left: Data, right: Data, box: Box, loops: Sequence[int], element: Type) -> Data:
    groups: dict[str, list[int]] = {"batch": [], "rows": [], "columns": [], "summed": [*loops]}
    shapes = [each.shape or (1,) * len(box) for each in (left, right)]
    for loop in range(len(box)):
        if loop not in loops:
            groups["rows" if shapes[1][loop] == 1 else "columns" if shapes[0][loop] == 1 else "batch"].append(loop)

    def matrices(data: Data, *names: str) -> Data:
        order = [loop for name in names for loop in groups[name]]
        spread = np.broadcast_to(data, [len(each) if loop in order else 1 for loop, each in enumerate(box)])
        return np.moveaxis(spread, order, range(len(order))).reshape([point_count(box, groups[name]) for name in names])

    factors = [matrices(left, "batch", "rows", "summed"), matrices(right, "batch", "summed", "columns")]
    if isinstance(element, IntegralType):
        # Floats are much quicker, and exact while every partial sum is small enough.
        bound = point_count(box, loops) * math.prod(max(int(each.max()), -int(each.min())) for each in (left, right))
        total = np.matmul(*[each.astype(np.float64 if bound < 1 << 53 else np.int64) for each in factors])
        total = fit_array(total.astype(np.int64), element)
    else:
        total = np.matmul(*factors)
    order = [*groups["batch"], *groups["rows"], *groups["columns"], *loops]
    sizes = [1 if loop in loops else len(box[loop]) for loop in order]
    return np.moveaxis(total.reshape(sizes), range(len(order)), order)
