"""Bounds of index values and of sizes: `upper_bound(size)`, `is_at_most(a, b)`, `are_equal(a, b)`.

A quantity is written as a sum of unknowns. The last unknown to be defined is then replaced by what bounds it, until a
number is left. That is quick and never wrong, but it proves less than an integer-set solver would: None and False mean
"not known". Bounds are inclusive, and index arithmetic is taken not to overflow, as in an affine map.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from pyopt.affine.expressions import AffineVariable, affine
from pyopt.dialects import affine as affine_ops
from pyopt.dialects import arith, build, memref, scf, tensor
from pyopt.dialects.affine import Applied
from pyopt.dialects.affine.compose import canonical, is_legal
from pyopt.ir import (
    AffineBinary,
    AffineExpr,
    AffineSymbol,
    Builder,
    DestinationStyle,
    ForLike,
    Mixed,
    Op,
    RankedType,
    Value,
    constant_int,
    index,
)
from pyopt.ir.interfaces.slices import DimOp, with_values, without_dims
from pyopt.rewrite import Rewriter

# One question looks at this many values, and tries this many replacements, so that it takes constant time.
_MOST_VALUES, _MOST_STEPS = 64, 400


class Size(NamedTuple):
    """The size of a ranked tensor or buffer along one dimension."""

    shaped: Value
    dim: int


# An `Applied` has one result here.
Quantity = Mixed | Size | Applied

_numbers = count()


@dataclass(eq=False)
class _Unknown:
    """An integer. It is made after those that bound it, so it has a greater `number`."""

    lowers: Sequence[_Sum] = ()
    uppers: Sequence[_Sum] = ()
    # If there are any, it is one of these.
    cases: Sequence[_Sum] = ()
    # It is the first, divided by the second and rounded down.
    quotient: tuple[_Sum, int] | None = None
    number: int = field(default_factory=_numbers.__next__)


# The coefficient of each unknown, and under None the constant.
_Sum = dict[_Unknown | None, int]


def _total(*terms: tuple[_Sum, int], plus: int = 0) -> _Sum:
    total: _Sum = {None: plus}
    for term, factor in terms:
        for unknown, coefficient in term.items():
            total[unknown] = total.get(unknown, 0) + coefficient * factor
    return {unknown: coefficient for unknown, coefficient in total.items() if coefficient}


def _number(total: _Sum) -> int | None:
    return None if any(total) else total.get(None, 0)


def counter_range(value: Value) -> tuple[Sequence[Quantity], Sequence[Quantity], Mixed] | None:
    """The lower bounds, the upper bounds and the step of the signed loop whose counter a value is."""
    loop, at = None if value.op else value.block.parent_op, value.index
    if isinstance(loop, scf.For) and at == 0 and not loop.unsigned:
        return [loop.lower], [loop.upper], loop.step
    if isinstance(loop, scf.Parallel | scf.Forall) and at < len(loop.steps):
        return [loop.lower[at]], [loop.upper[at]], loop.steps[at]
    if isinstance(loop, affine_ops.For) and at == 0:
        return entries(loop.lower), entries(loop.upper), loop.step
    if isinstance(loop, affine_ops.Parallel):
        return entries(loop.lowers[at]), entries(loop.uppers[at]), loop.steps[at]
    return None


def entries(applied: Applied) -> list[Applied]:
    """Each result of a map, by itself."""
    return [Applied(applied.map.with_results([expr]), applied.operands) for expr in applied.map.results]


def same_shaped(shaped: Value, depth: int = 8) -> Value | None:
    """The tensor or buffer, one step back, whose sizes a value has at run time."""
    op = shaped.op or shaped.block.parent_op
    if isinstance(op, ForLike | scf.Forall):
        at = shaped.index - (0 if shaped.op else len(op.induction_variables))
        kept = op.yielded[at] if isinstance(op, ForLike) else op.iter_args[at]
        for _ in range(_MOST_VALUES if depth else 0):
            if kept is op.iter_args[at]:
                return op.inits[at]
            if not op.contains(kept) or not kept.op or (earlier := same_shaped(kept, depth - 1)) is None:
                break
            kept = earlier
    elif shaped.op and isinstance(op, DestinationStyle):
        return op.init_operands[shaped.index]
    elif isinstance(op, tensor.Cast | memref.Cast) and isinstance(op.operands[0].type, RankedType):
        return op.operands[0]
    return None


def _size_terms(shaped: Value, dim: int) -> Sequence[Quantity] | None:
    """What a dynamic size is the sum of."""
    op, type = shaped.op, shaped.type.expect(RankedType)
    if isinstance(op, tensor.ExtractSlice | memref.SubView):
        return [without_dims(op.sizes, op.dropped_dims)[dim]]
    if isinstance(op, tensor.Empty | tensor.Generate | memref.Alloc | memref.Alloca | memref.View):
        return [with_values(type.shape, op.dynamic_sizes)[dim]]
    if isinstance(op, tensor.ExpandShape | memref.ExpandShape):
        return [op.output_shape[dim]]
    if isinstance(op, tensor.Pad):
        return [Size(op.source, dim), op.low[dim], op.high[dim]]
    source = same_shaped(shaped)
    return [Size(source, dim)] if source and isinstance(source.type, RankedType) else None


_OPERATORS: dict[type[Op], str] = {arith.AddI: "+", arith.SubI: "-", arith.MulI: "*"}


class Bounds:
    """Answers questions for as long as the IR does not change. It does not look behind the values that `is_given`."""

    def __init__(self, is_given: Callable[[Value], bool] = lambda value: False) -> None:
        self._is_given = is_given
        self._sums: dict[object, _Sum] = {}
        self._given: dict[_Unknown, Value | Size] = {}
        self._visited = self._steps = 0

    def assume(self, value: Value, at_least: Iterable[Quantity] = (), at_most: Iterable[Quantity] = ()) -> None:
        """Takes these bounds for a value, in place of any others. Call it before asking."""
        self._sums[value] = {_Unknown([*map(self._sum, at_least)], [*map(self._sum, at_most)]): 1}

    def upper(self, quantity: Quantity, minus: Quantity = 0) -> int | None:
        """A number that `quantity - minus` never exceeds."""
        self._visited = self._steps = 0
        return self._greatest(_total((self._sum(quantity), 1), (self._sum(minus), -1)))

    def is_at_most(self, left: Quantity, right: Quantity) -> bool:
        excess = self.upper(left, right)
        return excess is not None and excess <= 0

    def deciding_entry(self, applied: Applied, greatest: bool) -> Applied | None:
        """The result of a map that is always its least, or its greatest. A number is preferred."""
        choices = entries(applied)
        for entry in sorted(choices, key=lambda each: _number(self._sum(each)) is None):
            pairs = [(other, entry) if greatest else (entry, other) for other in choices if other is not entry]
            if all(self.is_at_most(*pair) for pair in pairs):
                return entry
        return None

    def build_upper(self, b: Builder, quantity: Quantity) -> Mixed | None:
        """Computes a bound from given values alone."""
        total, operands = self._in_given_terms(self._sum(quantity)), list[Value | Size]()

        def expression(total: _Sum) -> AffineExpr:
            return sum((leaf(unknown) * factor for unknown, factor in total.items()), affine(0))

        def leaf(unknown: _Unknown | None) -> AffineExpr:
            if unknown is None or unknown.quotient:
                return (
                    expression(unknown.quotient[0]) // unknown.quotient[1]
                    if unknown and unknown.quotient
                    else affine(1)
                )
            operands.append(self._given[unknown])
            return AffineSymbol(len(operands) - 1)

        if total is None:
            return None
        expr = expression(total)
        return build.apply(b, expr, [build.size(b, *each) if isinstance(each, Size) else each for each in operands])

    # From the IR to sums.

    def _sum(self, quantity: Quantity) -> _Sum:
        if isinstance(quantity, Applied):
            return self._expression(quantity.map.results[0], quantity)
        if isinstance(quantity, int):
            return _total(plus=quantity)
        if quantity not in self._sums:
            # In a graph region the search may come back here.
            self._sums[quantity] = {(unknown := _Unknown()): 1}
            self._visited += 1
            value = quantity.shaped if isinstance(quantity, Size) else quantity
            number = (
                value.type.expect(RankedType).shape[quantity.dim] if isinstance(quantity, Size) else constant_int(value)
            )
            if number is not None:
                self._sums[quantity] = _total(plus=number)
            elif self._is_given(value):
                self._given[unknown] = quantity
            elif self._visited < _MOST_VALUES:
                self._sums[quantity] = self._size(quantity) if isinstance(quantity, Size) else self._value(quantity)
        return self._sums[quantity]

    def _size(self, size: Size) -> _Sum:
        terms = _size_terms(*size)
        return {_Unknown([{}]): 1} if terms is None else _total(*((self._sum(term), 1) for term in terms))

    def _value(self, value: Value) -> _Sum:
        op = value.op
        if value.type is not index:
            return {_Unknown(): 1}
        if counted := counter_range(value):
            return self._counter([*map(self._sum, counted[0])], [*map(self._sum, counted[1])], counted[2])
        if isinstance(op, affine_ops.Apply):
            return self._sum(op.applied)
        if isinstance(op, DimOp) and op.constant_dim is not None:
            return self._sum(Size(op.operands[0], op.constant_dim))
        if op and type(op) in _OPERATORS:
            return self._operator(_OPERATORS[type(op)], *map(self._sum, op.operands))
        if isinstance(op, affine_ops.ExtremumOp | arith.MinSI | arith.MaxSI):
            cases = [*map(self._sum, entries(op.applied) if isinstance(op, affine_ops.MapOp) else op.operands)]
            is_least = isinstance(op, affine_ops.Min | arith.MinSI)
            return {_Unknown((), cases, cases) if is_least else _Unknown(cases, (), cases): 1}
        if isinstance(op, arith.Select):
            return {_Unknown(cases=[*map(self._sum, op.operands[1:])]): 1}
        return {_Unknown(): 1}

    def _counter(self, lowers: list[_Sum], uppers: list[_Sum], step: Mixed) -> _Sum:
        stride = constant_int(step) or 0
        if stride < 2 or len(lowers) > 1:
            return {_Unknown(lowers, [_total((upper, 1), plus=-1) for upper in uppers]): 1}
        lasts = [self._quotient(_total((upper, 1), (lowers[0], -1), plus=-1), stride) for upper in uppers]
        return _total((lowers[0], 1), ({_Unknown([{}], lasts): 1}, stride))

    def _expression(self, expr: AffineExpr, applied: Applied) -> _Sum:
        if isinstance(expr, AffineBinary):
            return self._operator(
                expr.kind, self._expression(expr.left, applied), self._expression(expr.right, applied)
            )
        return self._sum(applied.operand(expr) if isinstance(expr, AffineVariable) else expr.constant or 0)

    def _operator(self, kind: str, left: _Sum, right: _Sum) -> _Sum:
        if kind in ("+", "-"):
            return _total((left, 1), (right, 1 if kind == "+" else -1))
        if kind == "*" and _number(left) is not None:
            left, right = right, left
        number = _number(right)
        if kind == "*" and number is not None:
            return _total((left, number))
        if number is not None and number > 0:
            quotient = self._quotient(_total((left, 1), plus=number - 1 if kind == "ceildiv" else 0), number)
            return _total((left, 1), (quotient, -number)) if kind == "mod" else quotient
        unknown = _Unknown([{}], [_total((right, 1), plus=-1)]) if kind == "mod" else _Unknown()
        return self._sums.setdefault((kind, frozenset(left.items()), frozenset(right.items())), {unknown: 1})

    def _quotient(self, total: _Sum, divisor: int) -> _Sum:
        whole = {unknown: n // divisor for unknown, n in total.items() if unknown is None or n % divisor == 0}
        rest = _total((total, 1), (whole, -divisor))
        if _number(rest) is not None:
            return _total((whole, 1))
        fresh: _Sum = {_Unknown(quotient=(rest, divisor)): 1}
        return _total((whole, 1), (self._sums.setdefault((frozenset(rest.items()), divisor), fresh), 1))

    # From sums to bounds.

    def _greatest(self, total: _Sum) -> int | None:
        last = max(filter(None, total), key=lambda unknown: unknown.number, default=None)
        self._steps += 1
        if last is None or self._steps > _MOST_STEPS:
            return _number(total)
        offset, common = total.get(None, 0), math.gcd(*(n for unknown, n in total.items() if unknown))
        if offset or common > 1:
            bound = self._greatest({unknown: n // common for unknown, n in total.items() if unknown})
            return None if bound is None else bound * common + offset
        factor, rest = total[last], {unknown: n for unknown, n in total.items() if unknown is not last}
        if last.quotient:
            dividend, divisor = last.quotient
            slack = 0 if factor > 0 else factor * (1 - divisor)
            bound = self._greatest(_total((rest, divisor), (dividend, factor), plus=slack))
            return None if bound is None else bound // divisor
        limits = last.uppers if factor > 0 else last.lowers
        found = [self._greatest(_total((rest, 1), (limit, factor))) for limit in limits or last.cases]
        known = [bound for bound in found if bound is not None]
        return min(known, default=None) if limits else None if None in found else max(known, default=None)

    def _in_given_terms(self, total: _Sum) -> _Sum | None:
        """A sum that is no less, and whose unknowns are given values and quotients of them."""

        def is_given(unknown: _Unknown | None) -> bool:
            return (
                unknown is None
                or unknown in self._given
                or bool(unknown.quotient and all(map(is_given, unknown.quotient[0])))
            )

        last = max((each for each in total if each and not is_given(each)), key=lambda each: each.number, default=None)
        self._steps += 1
        if last is None or self._steps > _MOST_STEPS:
            return None if last else total
        factor, rest = total[last], {unknown: n for unknown, n in total.items() if unknown is not last}
        limits = last.uppers if factor > 0 else last.lowers
        if last.quotient and factor > 0 and (dividend := self._in_given_terms(last.quotient[0])) is not None:
            limits = [self._quotient(dividend, last.quotient[1])]
        found = [self._in_given_terms(_total((rest, 1), (limit, factor))) for limit in limits]
        return min((each for each in found if each is not None), key=lambda each: _number(each) is None, default=None)


def upper_bound(quantity: Quantity) -> int | None:
    return Bounds().upper(quantity)


def lower_bound(quantity: Quantity) -> int | None:
    bound = Bounds().upper(0, quantity)
    return None if bound is None else -bound


def is_at_most(left: Quantity, right: Quantity) -> bool:
    return Bounds().is_at_most(left, right)


def difference(left: Quantity, right: Quantity) -> int | None:
    """`left - right`, if that is always the same."""
    bounds = Bounds()
    most, least = bounds.upper(left, right), bounds.upper(right, left)
    return most if most is not None and least == -most else None


def are_equal(left: Quantity, right: Quantity) -> bool:
    return difference(left, right) == 0


def upper_bound_outside(b: Builder, quantity: Quantity, loop: Op) -> Mixed | None:
    """Computes, from values that are defined outside a loop, a bound that holds in all its trips."""
    return Bounds(lambda value: not loop.contains(value)).build_upper(b, quantity)


def simplify_extremum(op: affine_ops.ExtremumOp, rewriter: Rewriter, bounds: Bounds | None = None) -> bool:
    """A pattern: an `affine.min` or `affine.max` that always picks the same entry is that entry."""
    entry = (bounds or Bounds()).deciding_entry(op.applied, isinstance(op, affine_ops.Max))
    if entry is None or not is_legal(entry := canonical(entry)):
        return False
    return rewriter.replace(op, rewriter.at(op).folded(affine_ops.Apply.of(*entry)))
