"""Builds loops and index arithmetic from polynomials."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from pyopt.dialects import arith, build, scf
from pyopt.ir import Builder, Op, Value
from pyopt.passes.convert_scf_to_openmp import share_among_threads
from pyopt.passes.cpu.graph.numbers import Axis, Known, Number, Positions, Symbol, product, terms_of


class Span(NamedTuple):
    lower: Number
    upper: Number
    step: int = 1


class Trip:
    """The body reads `carried`, and sets it for the next trip. After the loop it holds the results."""

    def __init__(self, counter: Number, carried: Sequence[Value]) -> None:
        self.counter, self.carried = counter, carried


class Loops:
    """Each number is computed once, where it is first needed. The insertion point may only move forward."""

    def __init__(self, b: Builder) -> None:
        self.b = b
        self._values: dict[Number, Value] = {}

    def visible(self, value: Value) -> Value:
        """What stands for a value of the program here."""
        return value

    def index(self, number: Number) -> Value:
        if number not in self._values:
            self._values[number] = self._computed(number)
        return self._values[number]

    def _computed(self, number: Number) -> Value:
        if isinstance(number, int):
            return build.constant(self.b, number)
        if isinstance(number, Known):
            return self.visible(number.value)
        assert not isinstance(number, Symbol), "an axis has no position"
        # The counters of inner loops and the constant come last, so that neighbouring addresses share the rest.
        *others, (symbols, factor) = sorted(terms_of(number).items(), key=lambda term: _lateness(term[0]))
        last = product([factor, *symbols])
        if others:
            return self.b(arith.AddI(self.index(number - last), self.index(last)))
        return self.b(arith.MulI(self.index(symbols[-1]), self.index(product([factor, *symbols[:-1]]))))

    def named(self, value: Value) -> Known:
        symbol = Known(value)
        self._values[symbol] = value
        return symbol

    def _apply(self, kind: type[Op], static: Callable[[int, int], int], left: Number, right: Number) -> Number:
        if isinstance(left, int) and isinstance(right, int):
            return static(left, right)
        return self.named(self.b(kind(self.index(left), self.index(right))))

    def least(self, left: Number, right: Number) -> Number:
        return self._apply(arith.MinSI, min, left, right)

    def greatest(self, left: Number, right: Number) -> Number:
        return self._apply(arith.MaxSI, max, left, right)

    def floor_div(self, dividend: Number, divisor: Number) -> Number:
        return dividend if divisor == 1 else self._apply(arith.DivUI, int.__floordiv__, dividend, divisor)

    def ceil_div(self, dividend: Number, divisor: int) -> Number:
        return self.floor_div(dividend + (divisor - 1), divisor)

    def unflatten(self, number: Number, axes: Sequence[Axis]) -> dict[Axis, Number]:
        """The inverse of `flat`."""
        positions = {}
        for axis in reversed(axes[1:]):
            rest = self.floor_div(number, axis.size)
            positions[axis], number = number - rest * axis.size, rest
        return positions | dict.fromkeys(axes[:1], number)

    def is_less(self, left: Number, right: Number) -> bool | Value:
        if isinstance(difference := left - right, int):
            return difference < 0
        return self.b(arith.CmpI(self.index(left), self.index(right), predicate="slt"))

    @contextmanager
    def scope(self) -> Iterator[None]:
        outer = {**self._values}
        yield
        self._values = outer

    @contextmanager
    def loop(self, span: Span, inits: Sequence[Value] = ()) -> Iterator[Trip]:
        """There is no loop where there is just one trip."""
        if isinstance(length := span.upper - span.lower, int) and 0 < length <= span.step:
            yield Trip(span.lower, inits)
            return
        with build.loop_nest(self.b, [build.Range(*map(self.index, span))], inits) as nest, self.scope():
            trip = Trip(self.named(nest.counters[0]), nest.carried)
            yield trip
            nest.carried = trip.carried
        trip.carried = nest.results

    def fold(
        self,
        loops: Sequence[tuple[Axis, Span]],
        positions: Positions,
        inits: Sequence[Value],
        body: Callable[[Positions, Sequence[Value]], Sequence[Value]],
    ) -> Sequence[Value]:
        """What a nest of loops carries out, each of which adds a position."""
        if not loops:
            return body(positions, inits)
        (axis, span), *inner = loops
        with self.loop(span, inits) as trip:
            trip.carried = self.fold(inner, {**positions, axis: trip.counter}, trip.carried, body)
        return trip.carried

    def each(self, span: Span) -> Iterator[Number]:
        """The body of a `for` over this is built inside the loop."""
        if not isinstance(length := span.upper - span.lower, int) or length > 0:
            with self.loop(span) as trip:
                yield trip.counter

    def points(self, axes: Sequence[Axis]) -> Iterator[Positions]:
        if not axes:
            yield {}
        for counter in self.each(Span(0, axes[0].size)) if axes else ():
            for inner in self.points(axes[1:]):
                yield {axes[0]: counter, **inner}

    def each_in_parallel(self, count: int) -> Iterator[Number]:
        if count == 1:
            yield 0
            return
        loop = self.b.insert(scf.Parallel.over([self.index(0)], [self.index(count)], [self.index(1)]))
        with self.b.inside(loop.body.block), self.scope():
            yield self.named(loop.body.args[0])
        share_among_threads(loop, [], count)

    def share(self, count: Number, part: Number, parts: int) -> Span:
        """Those of `count` things that fall to one of several threads."""
        return Span(self.floor_div(count * part, parts), self.floor_div(count * (part + 1), parts))

    def choose(
        self,
        condition: bool | Value,
        then: Callable[[], Sequence[Value] | None],
        otherwise: Callable[[], Sequence[Value] | None],
    ) -> Sequence[Value]:
        def scoped(branch: Callable[[], Sequence[Value] | None]) -> Sequence[Value]:
            with self.scope():
                return branch() or ()

        if isinstance(condition, bool):
            return (then if condition else otherwise)() or ()
        return build.if_else(self.b, condition, lambda: scoped(then), lambda: scoped(otherwise))


def _lateness(symbols: Sequence[Symbol]) -> tuple[bool, list[int]]:
    return not symbols, [each.age for each in reversed(symbols)]
