"""Buffers whose contents are formulas: what they held at first, under layers of writes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pyopt.algebra.formulas import integers
from pyopt.algebra.formulas.nodes import Bool, Int, NoEncoding, either, every, identity, negated, some
from pyopt.execute.symbolic.values import Point, Scalar, Tensor, chosen, inside, looked_up, merged
from pyopt.ir import Type


class Layout(NamedTuple):
    offset: Int
    sizes: Point
    strides: Point
    # Whether each stride is known to be positive, and to step over all that the later ones reach.
    is_nested: bool = False

    @staticmethod
    def dense(sizes: Point) -> Layout:
        return Layout(0, sizes, [math.prod(sizes[dim + 1 :]) for dim in range(len(sizes))], is_nested=True)

    @staticmethod
    def of(offset: Int, sizes: Point, strides: Point) -> Layout:
        pairs = zip(strides, sizes[1:], strides[1:], strict=False)
        is_nested = every([*(outer >= size * inner for outer, size, inner in pairs), *(each > 0 for each in strides)])
        is_dense = every(a == b for a, b in zip(strides, Layout.dense(sizes).strides, strict=True))
        return Layout(offset, sizes, strides, is_nested is True or is_dense is True)

    def position(self, point: Point) -> Int:
        return sum([at * stride for at, stride in zip(point, self.strides, strict=True)], self.offset)

    def point_at(self, position: Int) -> tuple[Bool, Point]:
        """Whether an element of a nested layout lies at a position, and its indices."""
        rest, point = position - self.offset, []
        is_after = rest >= 0
        for stride in self.strides:
            at, rest = (0, 0) if isinstance(stride, int) and not stride else (rest // stride, rest % stride)
            point.append(at)
        return is_after & (rest == 0) & inside(point, self.sizes), point

    def extent(self) -> tuple[Int, Int]:
        """The lowest and the highest position, unless it is empty."""
        reaches = [(stride < 0, (size - 1) * stride) for size, stride in zip(self.sizes, self.strides, strict=True)]
        below = sum(integers.choose(goes_down, reach, 0) for goes_down, reach in reaches)
        return self.offset + below, self.offset + sum(reach for _, reach in reaches) - below

    @property
    def is_empty(self) -> Bool:
        return some(size == 0 for size in self.sizes)

    def is_same(self, other: Layout) -> bool:
        ours, theirs = ([*map(identity, (each.offset, *each.sizes, *each.strides))] for each in (self, other))
        return ours == theirs


# Gives the element of a layout at a point.
Contents = Callable[[Layout, Point], Scalar]


class _Writes:
    """Single elements, written at known distances from one `base`."""

    def __init__(self, below: Contents, base: Int) -> None:
        self.below, self.base, self.elements = below, base, dict[int, Scalar]()

    def __call__(self, layout: Layout, point: Point) -> Scalar:
        return looked_up(layout.position(point) - self.base, self.elements, lambda: self.below(layout, point))


class Memory:
    """An allocation, or all those of the arguments that may overlap. `kind` is as for the interpreter's buffers."""

    def __init__(self, contents: Contents, element: Type, kind: str, exists: Bool = True) -> None:
        self._contents, self.element, self.kind, self.exists = contents, element, kind, exists
        self._open: _Writes | None = None
        self.is_freed: Bool = False
        self.is_constant = self.is_written = self.is_shared = self.is_reinterpreted = False

    def snapshot(self) -> Contents:
        """What it holds now, whatever is written later."""
        self._open = None
        return self._contents

    def load(self, layout: Layout, point: Point) -> Scalar:
        return self._contents(layout, point)

    def store(self, layout: Layout, point: Point, value: Scalar, when: Bool) -> None:
        value, self.is_written = chosen(when, lambda: value, lambda: self.load(layout, point)), True
        base, distance = integers.without_constant(layout.position(point))
        if self._open is None or identity(self._open.base) != identity(base):
            self._contents = self._open = _Writes(self._contents, base)
        self._open.elements[distance] = value

    def fill(self, written: Layout, values: Tensor, when: Bool) -> None:
        """All of a nested layout at once."""
        below, self.is_written = self.snapshot(), True

        def contents(layout: Layout, point: Point) -> Scalar:
            is_hit, own = (True, point) if layout.is_same(written) else written.point_at(layout.position(point))
            return chosen(when & is_hit, lambda: values[own], lambda: below(layout, point))

        self._contents = contents


class Region(NamedTuple):
    """The `length` elements of a memory from `start` on, if `when` holds."""

    memory: Memory
    length: Int
    start: Int = 0
    when: Bool = True

    def holding(self, layout: Layout) -> Layout:
        return layout._replace(offset=layout.offset + self.start)


@dataclass(frozen=True, eq=False)
class View:
    """A memref, of the one among `regions` whose condition holds. To use one that is not valid is undefined."""

    regions: Sequence[Region]
    layout: Layout
    is_valid: Bool = True
    # Whether indices within the sizes are all that an access needs.
    is_inside: bool = True

    @property
    def shape(self) -> Point:
        return self.layout.sizes

    @property
    def element(self) -> Type:
        return self.regions[0].memory.element

    def derived(self, layout: Layout, is_valid: Bool = True) -> View:
        return replace(self, layout=layout, is_valid=self.is_valid & is_valid)

    def is_usable(self, writes: bool = False) -> Bool:
        """Neither freed nor, for a write, constant."""
        faults = [each.when & (each.memory.is_freed | (writes and each.memory.is_constant)) for each in self.regions]
        return self.is_valid & negated(some(faults))

    def has(self, point: Point) -> Bool:
        is_within = inside(point, self.shape)
        for each in () if self.is_inside else self.regions:
            is_within &= negated(each.when) | inside([self.layout.position(point)], [each.length])
        return is_within

    def has_all(self) -> Bool:
        if self.is_inside:
            return True
        low, high = self.layout.extent()
        return self.layout.is_empty | every(negated(r.when) | ((low >= 0) & (high < r.length)) for r in self.regions)

    def _among_regions(self, elements: Sequence[Scalar]) -> Scalar:
        found = elements[0]
        for region, element in zip(self.regions[1:], elements[1:], strict=True):
            found = merged(region.when, element, found)
        return found

    def load(self, point: Point) -> Scalar:
        """Like `store` and `read`, it checks nothing."""
        return self._among_regions([each.memory.load(each.holding(self.layout), point) for each in self.regions])

    def store(self, point: Point, value: Scalar, when: Bool) -> None:
        for each in self.regions:
            each.memory.store(each.holding(self.layout), point, value, when & each.when)

    def read(self) -> Tensor:
        held = [(each.memory.snapshot(), each.holding(self.layout)) for each in self.regions]
        return Tensor(self.shape, self.element, lambda at: self._among_regions([old(where, at) for old, where in held]))

    def may_share(self, other: View) -> bool:
        return self.has_memory_of(other) is not False

    def has_memory_of(self, other: View) -> Bool:
        return some(
            ours.when & theirs.when for ours in self.regions for theirs in other.regions if ours.memory is theirs.memory
        )

    def is_same(self, other: Any) -> bool:
        if not isinstance(other, View) or len(self.regions) != 1 or len(other.regions) != 1:
            return self is other
        return self.may_share(other) and self.regions[0].holding(self.layout).is_same(
            other.regions[0].holding(other.layout)
        )

    def merged(self, condition: Bool, other: View) -> View:
        if len(self.shape) != len(other.shape):
            raise NoEncoding("has no encoding: the rank of a buffer depends on the input")
        regions: dict[Any, Region] = {}
        for side, view in ((condition, self), (negated(condition), other)):
            for each in view.regions:
                key = each.memory, identity(each.start)
                regions[key] = each._replace(when=(side & each.when) | (key in regions and regions[key].when))
        a, b = self.layout, other.layout
        sizes, strides = (
            [integers.choose(condition, *pair) for pair in zip(x, y, strict=True)]
            for x, y in ((a.sizes, b.sizes), (a.strides, b.strides))
        )
        layout = Layout(integers.choose(condition, a.offset, b.offset), sizes, strides, a.is_nested and b.is_nested)
        is_valid = either(condition, self.is_valid, other.is_valid)
        return View([*regions.values()], layout, is_valid, self.is_inside and other.is_inside)
