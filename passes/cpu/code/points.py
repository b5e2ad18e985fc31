"""The code of an expression at one point of its axes, or at a row of points as a vector."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import NamedTuple

from pyopt.dialects import arith, build, cf, memref, vector
from pyopt.ir import DenseAttr, FloatType, Type, Value, VectorType, i1, index
from pyopt.passes.cpu.code.kernel import Kernel
from pyopt.passes.cpu.code.loops import Span
from pyopt.passes.cpu.graph.expressions import (
    Access,
    Apply,
    Check,
    Constant,
    Expr,
    Index,
    Load,
    NumberAttr,
    Reduce,
    Scalar,
    Store,
    find,
    nodes,
)
from pyopt.passes.cpu.graph.numbers import Axis, Number, Positions, likely, stride, substituted

# So many vectors are summed side by side, since each step has to wait for the one before.
CHAINS = 4
WIDEST_WINDOW = 7


class Lanes(NamedTuple):
    axis: Axis
    width: int


class Point:
    """An expression that depends on the axis of the `lanes` is a vector, and any other a scalar."""

    def __init__(self, kernel: Kernel, positions: Positions, lanes: Lanes | None = None) -> None:
        self._kernel, self._b, self._positions = kernel, kernel.b, positions
        self._lanes = lanes if lanes and lanes.width > 1 else None
        self.values: dict[Expr, Value] = {}
        self._broadcasts: dict[Expr, Value] = {}

    def run(self, roots: Sequence[Expr]) -> None:
        for root in roots:
            if isinstance(root, Store):
                self._store(root)
            elif isinstance(root, Check):
                self._b.insert(cf.Assert(self.value(root.operands[0]), message=root.message, loc=root.loc))

    def value(self, expr: Expr) -> Value:
        if expr not in self.values:
            self.values[expr] = self._computed(expr)
        return self.values[expr]

    def wide(self, expr: Expr) -> Value:
        """In every lane."""
        if not self._lanes or self._varies(expr):
            return self.value(expr)
        if isinstance(expr, Constant):
            return self.splat(expr.value)
        if expr not in self._broadcasts:
            self._broadcasts[expr] = self._broadcast(self.value(expr))
        return self._broadcasts[expr]

    def splat(self, number: NumberAttr) -> Value:
        type = self._wide_type(number.type)
        return self._kernel.constant(DenseAttr.of_attrs(type, [number]) if isinstance(type, VectorType) else number)

    def address(self, access: Access, lane: int = 0) -> list[Value]:
        step = access.stride(self._lanes.axis) if self._lanes else 0
        return [self._kernel.index(substituted(access.number, self._positions) + step * lane)]

    def _varies(self, expr: Expr) -> bool:
        return self._lanes is not None and self._lanes.axis in expr.axes

    def _wide_type(self, element: Type) -> Type:
        return VectorType((self._lanes.width,), element) if self._lanes else element

    def _broadcast(self, value: Value) -> Value:
        return self._b(vector.Broadcast(value, result=self._wide_type(value.type)))

    def _computed(self, expr: Expr) -> Value:
        match expr:
            case Constant():
                return self._kernel.constant(expr.value)
            case Scalar():
                return self._kernel.visible(expr.value)
            case Index():
                return self._index(expr)
            case Load():
                return self._load(expr)
            case Reduce():
                return self._reduce(expr)
        assert isinstance(expr, Apply)
        is_wide = self._varies(expr)
        operands = [*map(self.wide if is_wide else self.value, expr.operands)]
        type = self._wide_type(expr.type) if is_wide else expr.type
        return self._b.insert(expr.kind.create(operands, [type], dict(expr.attrs))).results[0]

    def _index(self, expr: Index) -> Value:
        first = self._kernel.index(substituted(expr.number, self._positions))
        if not self._lanes or not self._varies(expr):
            return first
        step = self._broadcast(self._kernel.index(stride(expr.number, self._lanes.axis)))
        steps = self._b(arith.MulI(self._b(vector.Step(result=self._wide_type(index))), step))
        return self._b(arith.AddI(self._broadcast(first), steps))

    def _load(self, expr: Load) -> Value:
        b, memory = self._b, self._kernel.memory(expr.buffer)

        def address(lane: int = 0) -> list[Value]:
            known = self.address(expr, lane)
            if not expr.operands:
                return known
            looked_up = self.value(expr.operands[0])
            return [b(arith.AddI(*known, self._lane(looked_up, lane) if self._varies(expr.operands[0]) else looked_up))]

        if not self._lanes or not self._varies(expr):
            return build.load(b, memory, address())
        if is_one_vector(expr, self._lanes.axis):
            return b(vector.Load(memory, address(), result=self._wide_type(expr.type)))
        return b(vector.FromElements.of([build.load(b, memory, address(lane)) for lane in range(self._lanes.width)]))

    def _store(self, expr: Store) -> None:
        value, memory = self.wide(expr.operands[0]), self._kernel.memory(expr.buffer)
        if not self._lanes:
            self._b.insert(memref.Store(value, memory, self.address(expr)))
        elif is_one_vector(expr, self._lanes.axis):
            self._b.insert(vector.Store(value, memory, self.address(expr)))
        else:
            for lane in range(self._lanes.width):
                self._b.insert(memref.Store(self._lane(value, lane), memory, self.address(expr, lane)))

    def _lane(self, value: Value, lane: int) -> Value:
        return self._b(vector.Extract(value, [lane], result=value.type.scalar))

    def _reduce(self, expr: Reduce) -> Value:
        """Across the lanes if it has any. Else perhaps with lanes of its own, which are combined in the end."""
        kernel, lanes = self._kernel, self._lanes if self._varies(expr) else None
        count = lane_count(kernel, expr)
        inner = None if lanes else axis_to_reduce_along(expr, count)
        runs = [*vector_runs(kernel, inner.size, count, CHAINS)] if inner else []
        own: list[Lanes | None] = [Lanes(inner, run.step) for run in runs if inner] or [lanes]

        def innermost(positions: Positions, totals: Sequence[Value]) -> Sequence[Value]:
            if inner is None:
                return [Point(kernel, positions, lanes).accumulate(expr, totals[0])]
            results: list[Value] = []
            for run, each, total in zip(runs, own, totals, strict=True):
                with kernel.loop(run, [total]) as trip:
                    point = Point(kernel, {**positions, inner: trip.counter}, each)
                    trip.carried = [point.accumulate(expr, trip.carried[0])]
                results += trip.carried
            return results

        outer = [(axis, Span(0, axis.size)) for axis in expr.over if axis is not inner]
        starts = [Point(kernel, {}, each).splat(expr.start) for each in own]
        totals = kernel.fold(outer, self._positions, starts, innermost)
        return totals[0] if inner is None else self._across_lanes(expr, totals, count)

    def reduce_with_neighbours(self, expr: Reduce, along: Axis, count: int) -> list[Point]:
        """The points from here on, with the reduction done for all in one loop, so that they share its loads."""
        kernel, first = self._kernel, self._positions[along]
        *loops, last = expr.over
        # Neighbouring windows overlap, which shows only if a row of them is spelled out.
        unrolled = range(last.size) if isinstance(last.size, int) and last.size <= WIDEST_WINDOW else None

        def points(positions: Positions) -> list[Point]:
            return [Point(kernel, {**positions, along: first + at}, self._lanes) for at in range(count)]

        def innermost(positions: Positions, totals: Sequence[Value]) -> Sequence[Value]:
            for each in [{**positions, last: at} for at in unrolled] if unrolled else [positions]:
                totals = [point.accumulate(expr, total) for point, total in zip(points(each), totals, strict=True)]
            return totals

        spans = [(axis, Span(0, axis.size)) for axis in (loops if unrolled else expr.over)]
        totals = kernel.fold(spans, self._positions, [self.splat(expr.start)] * count, innermost)
        neighbours = points(self._positions)
        for point, total in zip(neighbours, totals, strict=True):
            point.values[expr] = total
        return neighbours

    def accumulate(self, expr: Reduce, total: Value) -> Value:
        if expr.is_sum_of_products:
            left, right = map(self.wide, expr.term.operands)
            return multiply_add(self._kernel, left, right, total)
        return build.combine(self._b, expr.kind, total, self.wide(expr.term))

    def _across_lanes(self, expr: Reduce, totals: Sequence[Value], count: int) -> Value:
        """By halves, since LLVM would take the extreme of floats one lane after another."""

        def part(whole: Value, start: int, width: int) -> Value:
            size = whole.type.expect(VectorType).shape[0]
            filler = Point(self._kernel, {}, Lanes(expr.over[0], size)).splat(expr.start)
            return self._b(vector.Shuffle(whole, filler, mask=[min(at, size) for at in range(start, start + width)]))

        combine = partial(build.combine, self._b, expr.kind)
        vectors = [(each, each.type.shape[0]) for each in totals if isinstance(each.type, VectorType)]
        scalars = [each for each in totals if not isinstance(each.type, VectorType)]
        if vectors:
            total = reduce(combine, [part(each, at, count) for each, size in vectors for at in range(0, size, count)])
            while count := count // 2:
                total = combine(part(total, 0, count), part(total, count, count))
            scalars.append(self._lane(total, 0))
        return reduce(combine, scalars)


def multiply_add(kernel: Kernel, left: Value, right: Value, total: Value) -> Value:
    if isinstance(total.type, VectorType) and isinstance(total.type.element, FloatType):
        return kernel.b(vector.FMA(left, right, total))
    return build.combine(kernel.b, "add", total, build.combine(kernel.b, "mul", left, right))


def is_one_vector(access: Access, axis: Axis) -> bool:
    """Whether its elements along the axis lie in memory as those of a vector do. A vector of i1 is packed."""
    is_looked_up = isinstance(access, Load) and any(axis in each.axes for each in access.operands)
    return access.stride(axis) == 1 and access.type is not i1 and not is_looked_up


def scattered(axis: Axis, *roots: Expr) -> list[Access]:
    """Those that take one instruction for each lane."""
    return [each for each in find(Access, *roots) if _moves(each, axis) and not is_one_vector(each, axis)]


def _moves(access: Access, axis: Axis) -> bool:
    return axis in access.axes or isinstance(access, Store)


def lane_count(kernel: Kernel, *roots: Expr) -> int:
    """As many as fill a register with the widest of the numbers."""
    types = [each.type for each in nodes(*roots) if each.type not in (index, i1) and each.axes]
    return min(map(kernel.processor.lanes, types), default=kernel.processor.lanes(index))


def axis_to_reduce_along(expr: Reduce, lanes: int) -> Axis | None:
    fitting = [axis for axis in expr.over if likely(axis.size) >= lanes and not scattered(axis, expr.term)]
    return fitting[-1] if fitting else None


def vector_runs(kernel: Kernel, size: Number, lanes: int, vectors: int) -> Iterator[Span]:
    """Covers a size with steps of several vectors, then of one, and then with what is left.

    LLVM takes a vector apart unless it fits a register or has a power of two of lanes.
    """
    start: Number = 0
    for step in dict.fromkeys((lanes * vectors, lanes)):
        end = kernel.floor_div(size, step) * step
        if end != start:
            yield Span(start, end, step)
        start = end
    if (rest := size - start) != 0:
        yield Span(start, size, rest if isinstance(rest, int) else 1)
