"""`affine.apply`, `affine.min` and `affine.max`."""

from __future__ import annotations

from pyopt.dialects import ub
from pyopt.dialects.affine import Applied, Apply, ExtremumOp, MapOp, Max, Min
from pyopt.dialects.affine.canonicalize.counters import Counters
from pyopt.dialects.affine.compose import canonical, composed, concatenated, is_legal, leaves_of, plain_value, trimmed
from pyopt.ir import AffineBinary, AffineExpr, IntegerAttr, Value, constant_int, index
from pyopt.rewrite import Folded, Rewriter, fed_by, fold, pattern

# Merging a chain of minima stops at this many results.
_MOST_RESULTS = 32


def simplest(applied: Applied) -> Applied | None:
    """The composed and simplified form; None if the map is in it already."""
    result = trimmed(composed(applied))
    if result.map.has_division:
        result = Applied(Counters(result).simplified(), result.operands)
    return None if result.map is applied.map and [*result.operands] == [*applied.operands] else result


def with_constants(applied: Applied) -> list[AffineExpr]:
    """The results, after the constant operands are put in."""
    map = applied.map
    numbers = [constant_int(value) for value in applied.operands]
    if numbers.count(None) == len(numbers):
        return [*map.results]
    leaves = [leaf if number is None else number for leaf, number in zip(leaves_of(map), numbers, strict=True)]
    return [expr.substitute(leaves[: map.dims], leaves[map.dims :]) for expr in map.results]


def _replace(op: MapOp, rewriter: Rewriter, applied: Applied, kind: type[MapOp] | None = None) -> bool:
    return rewriter.replace(op, (kind or type(op)).create(applied.operands, (index,), {**op.attrs, "map": applied.map}))


def _is_undefined(expr: AffineExpr) -> bool:
    """Whether it divides a number by zero."""
    return isinstance(expr, AffineBinary) and expr.left.constant is not None and expr.right.constant == 0


@fold(Apply)
def apply_that_is_known(op: Apply) -> Folded:
    """An expression that is one operand, or has only constants, needs no op."""
    if isinstance(value := plain_value(op.applied), Value):
        return value
    (expr,) = with_constants(op.applied)
    if expr.constant is not None:
        return IntegerAttr(expr.constant, index)
    return ub.POISON if _is_undefined(expr) else None


@fold(ExtremumOp)
def extremum_of_constants(op: ExtremumOp) -> Folded:
    """min(2, 3) is 2, and min(x) is x. Otherwise the constant results become numbers."""
    if isinstance(value := plain_value(op.applied), Value):
        return value
    results = with_constants(op.applied)
    numbers = [expr.constant for expr in results if expr.constant is not None]
    if len(numbers) == len(results):
        return IntegerAttr(max(numbers) if isinstance(op, Max) else min(numbers), index)
    old = op.map
    op.map = old.with_results(
        each if new.constant is None else new for each, new in zip(old.results, results, strict=True)
    )
    return op.map is not old


@pattern(Min, Max)
def extremum_of_one(op: ExtremumOp, rewriter: Rewriter) -> bool:
    """min(e) -> apply(e)"""
    if len(op.map.results) > 1:
        return False
    applied = op.applied if is_legal(op.applied) else canonical(op.applied)
    return is_legal(applied) and _replace(op, rewriter, applied, Apply)


@pattern(Min, Max)
def drop_repeated_results(op: ExtremumOp, rewriter: Rewriter) -> bool:
    """min(a, b, a) -> min(a, b)"""
    map = op.map.with_results(dict.fromkeys(op.map.results))
    return map is not op.map and _replace(op, rewriter, Applied(map, op.operands))


@pattern(Min, Max)
@fed_by(ExtremumOp)
def merge_nested_extrema(op: ExtremumOp, rewriter: Rewriter) -> bool:
    """min(min(a, b), c) -> min(c, a, b)"""
    sources = dict(zip(leaves_of(op.map), [value.defined_by(type(op)) for value in op.operands], strict=True))
    nested = [source.applied for expr in op.map.results if (source := sources.get(expr)) and source is not op]
    if not nested or sum(len(each.map.results) for each in (op.applied, *nested)) > _MOST_RESULTS:
        return False
    own = op.map.with_results(expr for expr in op.map.results if sources.get(expr) in (None, op))
    return _replace(op, rewriter, concatenated([Applied(own, op.operands), *nested]))


@pattern(Apply, Min, Max)
def compose_map(op: MapOp, rewriter: Rewriter) -> bool:
    """f(g(x)) -> (f . g)(x), in its simplest form."""
    applied = simplest(op.applied)
    return applied is not None and _replace(op, rewriter, applied)


@pattern(Min, Max)
def sort_results(op: ExtremumOp, rewriter: Rewriter) -> bool:
    """Linear results are listed in the order of their coefficients."""
    map = op.map
    if map.has_division or not all(expr.is_pure_affine for expr in map.results):
        return False
    constants = map.evaluate([0] * map.inputs)
    units = [map.evaluate([int(at == each) for each in range(map.inputs)]) for at in range(map.inputs)]
    order = sorted(range(len(constants)), key=lambda at: [*(unit[at] - constants[at] for unit in units), constants[at]])
    ordered = map.with_results(map.results[at] for at in order)
    return ordered is not map and _replace(op, rewriter, Applied(ordered, op.operands))
