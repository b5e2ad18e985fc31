"""`affine.for`, `affine.parallel` and `affine.if`."""

from __future__ import annotations

from pyopt.dialects.affine import Applied, Apply, For, If, Parallel
from pyopt.dialects.affine.canonicalize.counters import Counters
from pyopt.dialects.affine.compose import canonical, composed, trimmed
from pyopt.ir import IntegerSet
from pyopt.rewrite import Folded, Rewriter, fold, pattern
from pyopt.rewrite.regions import drop_empty_else


def _simplest_bound(bound: Applied, greatest: bool) -> Applied:
    if bound.constant is not None and not bound.operands:
        return bound
    bound = trimmed(composed(bound))
    return trimmed(Applied(Counters(bound).contenders(greatest), bound.operands))


@fold(For)
def loop_that_computes_nothing(op: For) -> Folded:
    """A loop with no trips gives its inits. So does one that only yields, unless that changes them."""
    if not op.results:
        return None
    trips, end = op.trip_count, op.body.terminator
    if trips == 0:
        return op.inits
    if op.body.first is not end or op.induction_variable in end.operands:
        return None
    inits = dict(zip(op.iter_args, op.inits, strict=True))
    stays = [value is arg for value, arg in zip(end.operands, op.iter_args, strict=True)]
    settles = all(stay or value not in inits for stay, value in zip(stays, end.operands, strict=True))
    return (
        [inits.get(value, value) for value in end.operands] if all(stays) or trips == 1 or (trips and settles) else None
    )


@fold(For)
def compose_loop_bounds(op: For) -> Folded:
    """Each bound is in its simplest form, without the results that can never decide it."""
    before = op.lower_map, op.upper_map, op.operands
    if len(op.operands) == len(op.results) and len(before[0].results) == len(before[1].results) == 1:  # two numbers
        return None
    lower, upper = _simplest_bound(op.lower, greatest=True), _simplest_bound(op.upper, greatest=False)
    if before == (lower.map, upper.map, [*lower.operands, *upper.operands, *op.inits]):
        return None
    (op.lower_map, op.lower_operands), (op.upper_map, op.upper_operands) = lower, upper
    return True


@fold(Parallel)
def compose_parallel_bounds(op: Parallel) -> Folded:
    """The bounds are in their simplest form."""
    lower, upper = composed(op.lower), composed(op.upper)
    simplest = lower.map, upper.map, [*lower.operands, *upper.operands]
    if simplest == (op.lower_map, op.upper_map, op.operands):
        return None
    op.lower_map, op.upper_map, op.map_operands = simplest
    return True


@fold(If)
def compose_condition(op: If) -> Folded:
    """The applies behind the operands are merged into the set."""
    old, applied = op.condition, op.constraints
    map, operands = canonical(composed(applied) if any(value.defined_by(Apply) for value in op.operands) else applied)
    if map is applied.map and [*operands] == op.operands:
        return None
    op.condition, op.inputs = IntegerSet(map.dims, map.symbols, map.results, old.equalities), operands
    return True


pattern.add(If, drop_empty_else)


@pattern(If)
def take_known_branch(op: If, rewriter: Rewriter) -> bool:
    """The set `0 == 0` holds every point, and `1 == 0` none."""
    number = op.condition.constraints[0].constant
    if op.condition.equalities != (True,) or number not in (0, 1):
        return False
    region = op.else_region if number else op.then_region
    return rewriter.replace(op, rewriter.inline(region.block) if region.blocks else [])
