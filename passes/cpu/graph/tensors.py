"""Tensors that are not computed until a job needs them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyopt.passes.cpu.graph.expressions import Buffer, Expr, load, merged, placed
from pyopt.passes.cpu.graph.numbers import Axis, Number, extent, flat, product, quotient

Dim = tuple[Axis, ...]


class Lazy(NamedTuple):
    """A dimension counts through its axes, the last fastest. It has several if it was collapsed from parts that lie
    apart in memory, and none if its size is 1.
    """

    dims: tuple[Dim, ...]
    element: Expr

    @staticmethod
    def row_major(buffer: Buffer, sizes: Iterable[Number]) -> Lazy:
        dims = dims_of(sizes)
        return Lazy(dims, load(buffer, flat(axes_of(dims))))

    @property
    def sizes(self) -> list[Number]:
        return [extent(dim) for dim in self.dims]

    @property
    def axes(self) -> list[Axis]:
        return axes_of(self.dims)

    @property
    def is_linear(self) -> bool:
        """Whether `at` can take any subscripts."""
        return all(len(dim) < 2 for dim in self.dims)

    def simplified(self) -> Lazy:
        """With as few axes as its expression allows."""
        roots, dims = [self.element], []
        for dim in self.dims:
            roots, axes = merged(roots, dim) if len(dim) > 1 else (roots, [*dim])
            dims.append(tuple(axes))
        return Lazy(tuple(dims), roots[0])

    def at(self, subscripts: Iterable[Number | Dim]) -> Expr:
        """The element there. A dimension of several axes takes axes that cut it at least as finely."""
        positions: dict[Axis, Number] = {}
        for dim, subscript in zip(self.dims, subscripts, strict=True):
            if isinstance(subscript, tuple):
                positions.update(zip(dim, map(flat, grouped(subscript, sizes_of(dim))), strict=True))
            else:
                positions.update(dict.fromkeys(dim, subscript))
        return placed([self.element], positions)[0]


def dims_of(sizes: Iterable[Number]) -> tuple[Dim, ...]:
    return tuple(new_axes([size]) for size in sizes)


def new_axes(sizes: Iterable[Number]) -> Dim:
    return tuple(Axis(size) for size in sizes if size != 1)


def axes_of(dims: Iterable[Dim]) -> list[Axis]:
    return [axis for dim in dims for axis in dim]


def sizes_of(dim: Dim) -> list[Number]:
    return [axis.size for axis in dim]


def common_factors(first: Sequence[Number], second: Sequence[Number]) -> list[Number] | None:
    """Cuts a size at all the places where either list of factors does, if those nest. Outermost factors come first."""
    left, right = ([size for size in each if size != 1] for each in (first, second))
    inner: list[Number] = []
    while len(left) > 1 and len(right) > 1:
        small, large = (left, right) if quotient(right[-1], left[-1]) is not None else (right, left)
        if (rest := quotient(large[-1], small[-1])) is None:
            return None
        inner.insert(0, small.pop())
        large[-1:] = [] if rest == 1 else [rest]
    # Where one list has a single factor left, the op's own rules say that it is the product of the other's.
    is_right_better = len(right) > len(left) or (len(right) == len(left) and isinstance(product(right), int))
    return [*(right if is_right_better and left else left if right else []), *inner]


def grouped(axes: Dim, sizes: Sequence[Number]) -> list[Dim]:
    """The axes that make up each size. They come from `common_factors` of these sizes."""
    outermost = next((at for at, size in enumerate(sizes) if size != 1), 0)
    groups: list[Dim] = []
    for at, size in reversed([*enumerate(sizes)]):
        starts = (start for start in range(len(axes), -1, -1) if extent(axes[start:]) == size)
        start = 0 if at == outermost else next(starts, 0)
        axes, groups = axes[:start], [axes[start:], *groups]
    return groups
