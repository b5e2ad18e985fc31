"""Finds the matrix product in a job, be it written as one, as a convolution or as any generic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.integers import ceil_div
from pyopt.ir import i1
from pyopt.passes.cpu.graph.constants import is_weight
from pyopt.passes.cpu.graph.expressions import Expr, Load, Reduce, Store, find, first_store, merged, reduction_in
from pyopt.passes.cpu.graph.jobs import in_memory_order
from pyopt.passes.cpu.graph.numbers import Axis, extent, likely

# With fewer rows, rearranging the right side costs more than it saves.
_ROWS_WORTH_PACKING = 3


class Product(NamedTuple):
    """`total[batch, rows, columns] = sum of left[batch, rows, depth] * right[batch, depth, columns]`, and the roots
    that use it. Vectors run along the columns.
    """

    roots: Sequence[Expr]
    batch: list[Axis]
    rows: list[Axis]
    columns: Axis
    # Which factor is the right one.
    side: int

    @property
    def total(self) -> Reduce:
        return find(Reduce, *self.roots)[0]

    @property
    def depth(self) -> tuple[Axis, ...]:
        return self.total.over

    @property
    def left(self) -> Expr:
        return self.total.term.operands[1 - self.side]

    @property
    def right(self) -> Expr:
        return self.total.term.operands[self.side]

    @property
    def is_right_in_rows(self) -> bool:
        """Whether vectors can be loaded from the right side as it lies."""
        return is_contiguous(self.right, self.columns)

    @property
    def is_left_along_depth(self) -> bool:
        """Whether a row of the left side can be read as it lies."""
        left = self.left
        return isinstance(left, Load) and not left.operands and any(left.stride(each) in (0, 1) for each in self.depth)


def is_contiguous(expr: Expr, axis: Axis) -> bool:
    return isinstance(expr, Load) and not expr.operands and expr.stride(axis) == 1


def product_in(roots: Sequence[Expr], axes: Sequence[Axis], lanes: int) -> Product | None:
    """Of the two ways to see it, the quicker."""
    total = reduction_in(*roots)
    if total is None or total.type is i1 or not total.is_sum_of_products:
        return None
    ways = [_with_right(side, roots, total, in_memory_order(axes, first_store(roots))) for side in (1, 0)]
    worthwhile = [
        way
        for way in ways
        if way and (likely(extent(way.rows)) >= _ROWS_WORTH_PACKING or is_weight(way.right) or way.is_right_in_rows)
    ]
    return min(worthwhile, key=lambda way: _cycles_per_element(way, lanes), default=None)


def axes_of_one_factor(total: Reduce, side: int, axes: Sequence[Axis]) -> list[Axis]:
    own, other = total.term.operands[side].axes, total.term.operands[1 - side].axes
    return [axis for axis in axes if axis in own and axis not in other]


def _with_right(side: int, roots: Sequence[Expr], total: Reduce, axes: list[Axis]) -> Product | None:
    columns, rows = (axes_of_one_factor(total, each, axes) for each in (side, 1 - side))
    right = total.term.operands[side]
    # A weight that is the same all along the depth would be packed once for each step of it.
    if not columns or (is_weight(right) and not right.axes >= {*total.over}):
        return None
    batch = [axis for axis in axes if axis not in columns and axis not in rows]
    roots, rows = merged(roots, rows)
    roots, columns = merged(roots, columns)
    return Product(roots, batch + columns[:-1], rows, columns[-1], side)


def _cycles_per_element(way: Product, lanes: int) -> float:
    depth, rows, columns = likely(extent(way.depth)), likely(extent(way.rows)), likely(way.columns.size)
    # Two multiply-adds a cycle, if there are eight that do not wait for each other.
    vectors = ceil_div(columns, lanes)
    multiplying = depth * max(rows * vectors, 8) / 2 / (rows * columns)
    packing = 0 if is_weight(way.right) else depth / rows / lanes * (2 if way.is_right_in_rows else 8)
    packing += 0 if way.is_left_along_depth or is_weight(way.left) else depth / columns
    scattering = sum(each.stride(way.columns) != 1 for each in way.roots if isinstance(each, Store))
    return multiplying + packing + 2 * scattering
