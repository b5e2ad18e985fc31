"""Builds index computations in their simplest form, and simplifies maps together with their operands.

    d0, d1 = affine_dims(2)
    offset = compose.apply(builder, d0 + d1 * 4, [start, 3])

gives an int if the result is constant, an operand if it is one, and otherwise the result of one new `affine.apply`
into which the applies behind the operands are merged. Operands are the dimensions, then the symbols.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from pyopt.affine.expressions import OPERATORS, AffineVariable, affine
from pyopt.affine.simplify import simplify_map, summands
from pyopt.analysis import LONGEST_SEARCH
from pyopt.dialects.affine.expand import expand_extremum
from pyopt.dialects.affine.indices import Apply, DelinearizeIndex, MapOp, Max, Min
from pyopt.dialects.affine.operands import Applied, Role, Roles
from pyopt.ir import (
    DYNAMIC,
    AffineBinary,
    AffineDim,
    AffineExpr,
    AffineMap,
    AffineSymbol,
    Builder,
    Mixed,
    Value,
    affine_dims,
    affine_symbols,
    constant_int,
)
from pyopt.memo import cache

# A chain of applies can double an expression at each link. Merging stops at this many operators and operands.
_LARGEST_EXPRESSION = 200

Expressions = AffineMap | Sequence[AffineExpr | int]


def apply(b: Builder, expr: AffineExpr | AffineMap, operands: Sequence[Mixed]) -> Mixed:
    """The value of an expression, or of a map's only result."""
    applied = composed(_with_numbers(expr if isinstance(expr, AffineMap) else [expr], operands))
    value = plain_value(applied)
    # In a list of sizes, that one number would stand for an operand.
    return _build(b, Apply, applied) if value is None or value == DYNAMIC else value


def add(b: Builder, terms: Sequence[Mixed]) -> Mixed:
    return apply(b, sum(affine_dims(len(terms)), affine(0)), terms)


def multiply(b: Builder, factors: Sequence[Mixed]) -> Mixed:
    return apply(b, math.prod(affine_symbols(len(factors)), start=affine(1)), factors)


def minimum(b: Builder, exprs: Expressions, operands: Sequence[Mixed]) -> Mixed:
    return _extremum(b, Min, _with_numbers(exprs, operands))


def maximum(b: Builder, exprs: Expressions, operands: Sequence[Mixed]) -> Mixed:
    return _extremum(b, Max, _with_numbers(exprs, operands))


def _extremum(b: Builder, kind: type[MapOp], applied: Applied) -> Mixed:
    map, operands = applied
    applied = canonical(concatenated(composed(Applied(map.with_results([expr]), operands)) for expr in map.results))
    numbers = [expr.constant for expr in applied.map.results if expr.constant is not None]
    if len(numbers) == len(map.results):
        return max(numbers) if kind is Max else min(numbers)
    value = plain_value(applied)
    return _build(b, kind, applied) if value is None else value


def _build(b: Builder, kind: type[MapOp], applied: Applied) -> Value:
    if is_well_formed(applied.map) and (kind is not Apply or is_legal(applied)):
        return b(kind.of(*applied))
    return expand_extremum(b, applied, greatest=kind is Max)


def is_legal(applied: Applied) -> bool:
    """Whether `affine.apply` would take it: no symbol is a loop counter."""
    return Role.DIMENSION not in roles_of(applied.operands[applied.map.dims :])


def plain_value(applied: Applied) -> Mixed | None:
    """The number or the operand that a map's only result is."""
    if len(applied.map.results) == 1 and isinstance(leaf := applied.map.results[0], AffineVariable):
        return applied.operand(leaf)
    return applied.constant


def is_well_formed(map: AffineMap) -> bool:
    """Whether it never multiplies or divides by a dimension, which could be printed but not read back."""
    parts = (part for expr in map.results if not expr.is_pure_affine for part in expr.walk())
    return all(part.kind == "+" or part.right.is_symbolic for part in parts if isinstance(part, AffineBinary))


def _with_numbers(exprs: Expressions, operands: Sequence[Mixed]) -> Applied:
    """Moves the static operands into the map. Plain expressions have as many dimensions as they use."""
    if isinstance(exprs, AffineMap):
        map = exprs
    else:
        used = [leaf.position for expr in exprs for leaf in affine(expr).walk() if isinstance(leaf, AffineDim)]
        dims = max(used, default=-1) + 1
        map = AffineMap.of(dims, exprs, len(operands) - dims)
    inputs = _Inputs()
    return inputs.rename(
        map, [each if isinstance(each, int) else inputs.add(each, at >= map.dims) for at, each in enumerate(operands)]
    )


class _Inputs:
    """The operands of a map that is being made."""

    def __init__(self) -> None:
        self.dims: list[Value] = []
        self.symbols: list[Value] = []

    def add(self, value: Value, is_symbol: bool, reuse: bool = False) -> AffineExpr:
        values = self.symbols if is_symbol else self.dims
        if not reuse or value not in values:
            values.append(value)
        return (AffineSymbol if is_symbol else AffineDim)(values.index(value) if reuse else len(values) - 1)

    def adopt(self, applied: Applied) -> list[AffineExpr]:
        """Adds a map's operands, and gives its results in terms of them."""
        map = applied.map
        leaves = [self.add(value, at >= map.dims) for at, value in enumerate(applied.operands)]
        return [expr.substitute(leaves[: map.dims], leaves[map.dims :]) for expr in map.results]

    def applied(self, results: Iterable[AffineExpr]) -> Applied:
        return Applied(AffineMap.of(len(self.dims), results, len(self.symbols)), [*self.dims, *self.symbols])

    def rename(self, map: AffineMap, replacements: Sequence[AffineExpr | int]) -> Applied:
        dims, symbols = replacements[: map.dims], replacements[map.dims :]
        if (len(self.dims), len(self.symbols)) == (map.dims, map.symbols) and replacements == leaves_of(map):
            return Applied(map, [*self.dims, *self.symbols])
        return self.applied(map.substitute(dims, symbols, len(self.dims), len(self.symbols)).results)


def concatenated(parts: Iterable[Applied]) -> Applied:
    """One map with the results, and the operands, of them all."""
    inputs = _Inputs()
    return inputs.applied([expr for part in parts for expr in inputs.adopt(part)])


@cache
def leaves_of(map: AffineMap) -> list[AffineExpr]:
    """The dimension or symbol that stands for each operand."""
    return [*affine_dims(map.dims), *affine_symbols(map.symbols)]


def roles_of(values: Sequence[Value]) -> list[Role]:
    roles = Roles(LONGEST_SEARCH)
    return [roles.of(value, value.block) for value in values]


def canonical(applied: Applied) -> Applied:
    """The same results with no operand that is unused, repeated or constant, and as symbols all that can be."""
    map, operands = applied
    if not operands:
        return applied
    was_symbol = [at >= map.dims for at in range(len(operands))]
    is_symbol = [
        role is Role.SYMBOL or (was and role is Role.NONE)
        for role, was in zip(roles_of(operands), was_symbol, strict=True)
    ]
    renamed = _renamed(applied, was_symbol, is_symbol)
    if is_symbol == was_symbol or is_well_formed(renamed.map):
        return renamed
    return _renamed(applied, was_symbol, was_symbol)


def _renamed(applied: Applied, was_symbol: list[bool], is_symbol: list[bool]) -> Applied:
    map, operands = applied
    inputs, leaves = _Inputs(), leaves_of(map)
    replacements: list[AffineExpr | int] = [0] * len(operands)
    # Those that change sides go last.
    for at in sorted(range(len(operands)), key=lambda at: is_symbol[at] != was_symbol[at]):
        if leaves[at] in map.variables:
            number = constant_int(operands[at])
            replacements[at] = inputs.add(operands[at], is_symbol[at], reuse=True) if number is None else number
    return inputs.rename(map, replacements)


def composed(applied: Applied) -> Applied:
    """The canonical, simplified form, with the applies that define its operands merged in."""
    for _ in range(LONGEST_SEARCH):
        steps = (_merge_operand(applied, at) for at in range(len(applied.operands)))
        merged = next(filter(None, steps), None)
        if merged is None:
            break
        applied = merged
    map, operands = canonical(applied)
    return Applied(simplify_map(map), operands)


def trimmed(applied: Applied) -> Applied:
    """`canonical`, for a map that was so until its results were simplified."""
    return canonical(applied) if len(applied.map.variables) < applied.map.inputs else applied


def _merge_operand(applied: Applied, at: int) -> Applied | None:
    map, operands = applied
    source = operands[at].op
    if isinstance(source, DelinearizeIndex) and operands[at] is source.results[-1]:
        return _undo_delinearize(applied, source)
    if not isinstance(source, Apply):
        return None
    if max((expr.size for expr in map.results), default=0) + source.map.results[0].size > _LARGEST_EXPRESSION:
        return None
    inputs = _Inputs()
    replacements = [inputs.add(value, each >= map.dims) for each, value in enumerate(operands) if each != at]
    replacements[at:at] = inputs.adopt(canonical(source.applied))
    merged = inputs.rename(map, replacements)
    fits = all(expr.size <= _LARGEST_EXPRESSION for expr in merged.map.results)
    return merged if fits and is_well_formed(merged.map) else None


def _undo_delinearize(applied: Applied, split: DelinearizeIndex) -> Applied | None:
    """The sum of all the digits of x, each times its stride, is x."""
    map, operands = applied
    leaves = dict(zip(operands, leaves_of(map), strict=True))
    if not leaves.keys() >= set(split.results) or len(split.operands) > 1:
        return None
    wanted, stride = [], 1
    for digit, bound in zip(split.results[::-1], split.bounds[::-1], strict=True):
        wanted.append(leaves[digit] * stride)
        stride *= bound if isinstance(bound, int) else 1
    inputs = _Inputs()
    results = inputs.adopt(applied)
    whole = inputs.add(split.linear_index, any(term.is_symbolic for term in wanted))

    def rewritten(expr: AffineExpr) -> AffineExpr:
        if not isinstance(expr, AffineBinary):
            return expr
        terms = summands(expr)
        if len(terms) == 1 or not set(terms) >= set(wanted):
            left, right = rewritten(expr.left), rewritten(expr.right)
            return expr if (left, right) == (expr.left, expr.right) else OPERATORS[expr.kind](left, right)
        for term in wanted:
            terms.remove(term)
        return sum([rewritten(term) for term in terms], whole)

    changed = inputs.applied([rewritten(expr) for expr in results])
    return canonical(changed) if list(changed.map.results) != results and is_well_formed(changed.map) else None
