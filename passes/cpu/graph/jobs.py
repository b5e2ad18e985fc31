"""The unit of work that becomes one call of a kernel."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyopt.ir import Location
from pyopt.passes.cpu.graph.expressions import Access, Apply, Expr, Load, Reduce, Store, find, reduction_in
from pyopt.passes.cpu.graph.numbers import Axis, extent, likely


class Job(NamedTuple):
    """Stores and checks, at each point of the axes, in any order. It has at most one Reduce, and reads no buffer
    that it writes, so a point may be done twice.
    """

    axes: Sequence[Axis]
    roots: Sequence[Expr]
    loc: Location

    @property
    def stores(self) -> list[Store]:
        return [each for each in self.roots if isinstance(each, Store)]

    @property
    def reduction(self) -> Reduce | None:
        return reduction_in(*self.roots)

    @property
    def work(self) -> int:
        """Roughly, in operations on one element. Checks are too few to count."""
        if not self.stores:
            return 0
        terms = likely(extent(self.reduction.over)) if self.reduction else 0
        return likely(extent(self.axes)) * (terms + len(find(Apply, *self.roots)) + len(find(Access, *self.roots)))


def in_memory_order(axes: Iterable[Axis], access: Access | None) -> list[Axis]:
    """Those with the longest steps first, after any along which it does not move."""
    steps = {axis: likely(access.stride(axis)) if access else 0 for axis in axes}
    return sorted(steps, key=lambda axis: (bool(steps[axis]), -steps[axis]))


def main_load(expr: Expr, axes: Iterable[Axis]) -> Load | None:
    """The one that moves along the most of these axes. That of a constant comes last: its data can be rearranged."""
    axes = [*axes]
    ranks = {
        each: (each.buffer.data is None, likely(extent(axis for axis in axes if axis in each.axes)))
        for each in find(Load, expr)
    }
    return max(ranks, key=ranks.__getitem__, default=None)
