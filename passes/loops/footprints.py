"""The box of elements that an access touches, for loops and subscripts that need not be affine.

`dependences` is exact, but for affine nests alone. Here `Bounds` must show that two boxes lie apart.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from pyopt.affine.expressions import affine
from pyopt.dialects import memref, scf, vector
from pyopt.dialects.affine import AccessOp, Applied
from pyopt.ir import AffineExpr, AffineMap, AffineSymbol, Builder, MemRefType, Mixed, Op, Value, constant_int
from pyopt.ir.interfaces.slices import Slice, SliceOp, with_dims, without_dims
from pyopt.passes.loops.accesses import Access, Aliases, accesses_in, repeats_elements, uncast
from pyopt.passes.loops.bounds import Bounds
from pyopt.passes.loops.dependences import Dependence

# The first position along one dimension, and the one past the last. None is anywhere.
_Span = tuple[AffineExpr, AffineExpr] | None


class Box:
    """A span along each dimension of `whole`, in terms of symbols that stand for `operands`."""

    def __init__(self, whole: Value) -> None:
        self.whole = whole
        self.operands: list[Value] = []
        self.spans: list[_Span] = []

    @classmethod
    def of(cls, op: Op, whole: Value, sees_through: Callable[[Op], bool] = lambda view: False) -> Box:
        """What an op touches of a tensor or buffer, or of what that is a view of."""
        box = cls(uncast(whole))
        box.spans = box._own_spans(op, whole)
        while isinstance(view := box.whole.op, memref.SubView) and sees_through(view):
            box._leave(view)
        return box

    def _term(self, entry: Mixed) -> AffineExpr:
        if isinstance(entry, int):
            return affine(entry)
        self.operands.append(entry)
        return AffineSymbol(len(self.operands) - 1)

    def _own_spans(self, op: Op, whole: Value) -> list[_Span]:
        if isinstance(op, SliceOp):
            return self._placed([(affine(0), self._term(size)) for size in op.sizes], op.slice)
        if isinstance(op, AccessOp) and op.moved.type is whole.type.scalar:
            map, terms = op.subscripts.map, [*(self._term(each) for each in op.subscripts.operands)]
            starts = [expr.substitute(terms[: map.dims], terms[map.dims :]) for expr in map.results]
            return [(start, start + 1) for start in starts]
        if isinstance(op, memref.ElementAccessOp | vector.AccessOp) and (sizes := _extents(op)) is not None:
            starts = [self._term(each) for each in op.indices]
            return [(start, start + size) if size else None for start, size in zip(starts, sizes, strict=True)]
        return []

    def _placed(self, spans: Sequence[_Span], slice: Slice) -> list[_Span]:
        """From positions in a slice to those in what it is cut from."""
        rows = zip(spans, map(self._term, slice.offsets), map(constant_int, slice.strides), strict=True)
        return [
            (offset + span[0] * stride, offset + (span[1] - 1) * stride + 1) if span and stride and stride > 0 else None
            for span, offset, stride in rows
        ]

    def _leave(self, view: memref.SubView) -> None:
        all_of_it: list[_Span] = [(affine(0), self._term(size)) for size in view.sizes]
        inner = with_dims(self.spans or without_dims(all_of_it, view.dropped_dims), view.dropped_dims, None)
        self.spans = self._placed([own or other for own, other in zip(inner, all_of_it, strict=True)], view.slice)
        self.whole = uncast(view.view_source)

    def _applied(self, expr: AffineExpr) -> Applied:
        return Applied(AffineMap.of(0, [expr], len(self.operands)), self.operands)

    def is_apart(self, other: Box, bounds: Bounds) -> bool:
        """Of two boxes in one whole."""
        return any(
            bounds.is_at_most(self._applied(one[1]), other._applied(another[0]))
            or bounds.is_at_most(other._applied(another[1]), self._applied(one[0]))
            for one, another in zip(self.spans, other.spans, strict=False)
            if one and another
        )


def _extents(op: memref.ElementAccessOp | vector.AccessOp) -> Sequence[int | None] | None:
    if isinstance(op, memref.ElementAccessOp):
        return [1] * len(op.indices)
    if isinstance(op, vector.TransferOp):
        return [None if dim.scalable else dim.size for dim in op.extents]
    moved, shape = op.vector_type, op.base.type.shape
    if not isinstance(op, vector.Load | vector.Store) or moved.is_scalable or moved.element is not op.base.type.element:
        return None
    # A vector that is longer than a row runs on into the next.
    sizes = [1] * (len(shape) - moved.rank) + [*moved.shape]
    return sizes if all(whole is None or size <= whole for size, whole in zip(sizes, shape, strict=True)) else None


def are_apart(first: Access, second: Access, bounds: Bounds, sees_through: Callable[[Op], bool]) -> bool:
    """Whether two accesses are known to touch different elements of one buffer."""
    if first.buffer is None or second.buffer is None:
        return False
    one, other = Box.of(first.op, first.buffer, sees_through), Box.of(second.op, second.buffer, sees_through)
    is_one_buffer = one.whole is other.whole and isinstance(one.whole.type, MemRefType)
    return is_one_buffer and not repeats_elements(one.whole) and one.is_apart(other, bounds)


class Counters(NamedTuple):
    """Two counters that go through the same values, by this step."""

    first: Value
    second: Value
    step: Mixed


def _other_trips(counters: Sequence[Counters]) -> Iterator[Bounds]:
    """Each way in which the second counters can differ from the first."""
    moved = AffineMap.of(0, [AffineSymbol(0) + 1], 1), AffineMap.of(0, [AffineSymbol(0) - 1], 1)
    for at, (first, second, step) in enumerate(counters):
        for sign, by_one in zip((1, -1), moved, strict=True):
            bounds = Bounds()
            for earlier in counters[:at]:
                bounds.assume(earlier.second, [earlier.first], [earlier.first])
            stride = affine(step) if isinstance(step, int) else AffineSymbol(1)
            by_step = AffineMap.of(0, [AffineSymbol(0) + stride * sign], 2)
            limits = [Applied(by_one, [first]), Applied(by_step, [first, first if isinstance(step, int) else step])]
            bounds.assume(second, *((limits, ()) if sign > 0 else ((), limits)))
            yield bounds


def clashes(
    firsts: Sequence[Access], seconds: Sequence[Access], may_overlap: Callable[[Value | None, Value | None], bool]
) -> Iterator[tuple[Access, Access]]:
    """The pairs that may be on one buffer, and of which at least one writes."""
    for one, other in product(firsts, seconds):
        if (one.is_write or other.is_write) and may_overlap(one.buffer, other.buffer):
            yield one, other


def clash_between_trips(
    pairs: Iterable[tuple[Access, Access]], counters: Sequence[Counters], sees_through: Callable[[Op], bool]
) -> str | None:
    """Says why a trip of one loop may depend on a different trip of another, if it may."""
    cases = [*_other_trips(counters)]
    for one, other in pairs:
        if not all(are_apart(one, other, bounds, sees_through) for bounds in cases):
            return describe(one, other)
    return None


def clash_within(loop: scf.For) -> str | None:
    """The same for two trips of one loop. A copy of the loop stands for the second while it is asked about."""
    other = Builder().after(loop).clone(loop)
    try:
        pairs = clashes(accesses_in(loop), accesses_in(other), Aliases().may_overlap)
        counters = Counters(loop.induction_variable, other.induction_variable, loop.step)
        return clash_between_trips(pairs, [counters], lambda view: True)
    finally:
        other.erase()


def describe(one: Access, other: Access) -> str:
    return str(Dependence(one, other, None))
