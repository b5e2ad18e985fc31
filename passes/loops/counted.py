"""What the transformations of `scf.for` and `affine.for` share: counting trips, and editing a loop in place."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TypeVar

from pyopt.affine.simplify import simplify_map
from pyopt.dialects import affine, arith, build, scf
from pyopt.dialects.affine import Applied
from pyopt.dialects.affine.compose import canonical, composed, concatenated, plain_value
from pyopt.dialects.affine.expand import expand_extremum
from pyopt.dialects.scf import counting
from pyopt.ir import AffineScope, Block, Builder, IntegerSet, IntegralType, Op, Region, Value
from pyopt.ir.values import OpT
from pyopt.passes.loops.bounds import Bounds, difference, entries, is_at_most
from pyopt.rewrite import Declined, Rewriter

Counted = scf.For | affine.For
CountedT = TypeVar("CountedT", bound=Counted)

# A transformation that would copy more ops than this declines.
MOST_COPIED_OPS = 200_000


def require_counted(op: Op) -> Counted:
    if not isinstance(op, Counted):
        raise Declined(op, "is neither an 'scf.for' nor an 'affine.for'")
    return op


def require_room(loop: Op, copies: int) -> None:
    if copies * len(loop.walk()) > MOST_COPIED_OPS:
        raise Declined(loop, f"is too large to be copied {copies} times: the limit is {MOST_COPIED_OPS:,} ops")


def counter_type(loop: Counted) -> IntegralType:
    return loop.induction_variable.type.expect(IntegralType)


def body_of(loop: Op) -> Block:
    return loop.regions[0].block


def is_invariant(loop: Op, values: Sequence[Value]) -> bool:
    return not any(map(loop.contains, values))


def bound_operands(loop: Counted) -> list[Value]:
    return loop.operands[: len(loop.operands) - len(loop.results)]


def perfect_nest(loop: CountedT) -> list[CountedT]:
    """The loop, and those of its kind inside it that are each all that the one before holds."""
    nest = [loop]
    while isinstance(inner := body_of(nest[-1]).first, type(loop)) and inner.next is inner.block.last:
        nest.append(inner)
    return nest


# Trips.


def gaps(lower: Applied, upper: Applied) -> Applied:
    """Each upper bound less each lower bound."""
    map, operands = concatenated([upper, lower])
    uppers, lowers = map.results[: len(upper.map.results)], map.results[len(upper.map.results) :]
    return composed(Applied(map.with_results([high - low for high in uppers for low in lowers]), operands))


def distances(loop: affine.For) -> Applied:
    return gaps(loop.lower, loop.upper)


def constant_trips(lower: Applied, upper: Applied, step: int) -> int | None:
    """Also known if the bounds are not, as from `%i` to `%i + 4`."""
    numbers = [expr.constant for expr in simplify_map(gaps(lower, upper).map).results]
    return None if None in numbers else counting.trip_count(0, min(number or 0 for number in numbers), step)


def trip_count(loop: Counted) -> int | None:
    """How often it runs, if that is always the same."""
    if isinstance(loop, scf.For):
        trips = counting.trip_count(loop.lower, loop.upper, loop.step, loop.lower.type if loop.unsigned else None)
        if trips is None and not loop.unsigned and (distance := difference(loop.upper, loop.lower)) is not None:
            return counting.trip_count(0, distance, loop.step)
        return trips
    return constant_trips(loop.lower, loop.upper, loop.step)


def _spans_at_least(loop: Counted, least: int) -> bool:
    if isinstance(loop, affine.For):
        return all(is_at_most(least, each) for each in entries(distances(loop)))
    if trip_count(loop):
        return True
    if loop.unsigned:
        return False
    excess = Bounds().upper(loop.lower, minus=loop.upper)
    return excess is not None and excess <= -least


def always_runs(loop: Counted) -> bool:
    return _spans_at_least(loop, 1)


def is_never_backwards(loop: Counted) -> bool:
    """Whether its upper bound is never below its lower one. Only then does their distance give its trip count."""
    return _spans_at_least(loop, 0)


def is_below(b: Builder, loop: scf.For, left: Value, right: Value) -> Value:
    """Compares as the loop does."""
    return b(arith.CmpI(left, right, predicate="ult" if loop.unsigned else "slt"))


def all_of(b: Builder, tests: Sequence[Value]) -> Value:
    return reduce(lambda left, right: b(arith.AndI(left, right)), tests)


def whether_it_runs(b: Builder, loop: Counted) -> Value:
    if isinstance(loop, scf.For):
        return is_below(b, loop, loop.lower, loop.upper)
    return b(arith.CmpI(build.constant(b, 0), expand_extremum(b, distances(loop), greatest=False), predicate="slt"))


# Editing.


def carry(loop: Counted, init: Value) -> tuple[Value, Value]:
    """Adds a carried value, which is yielded as it is. Gives its argument and its result."""
    body = body_of(loop)
    argument = body.add_arg(init.type, loop.loc)
    loop.inits = [*loop.inits, init]
    body.terminator.set_operands([*loop.yielded, argument])
    return argument, loop.add_result(init.type)


def copy_after(loop: CountedT) -> CountedT:
    """Puts a copy behind the loop, which goes on with what that carries and takes over the users of its results."""
    copy = Builder().after(loop).clone(loop)
    for old, new in zip(loop.results, copy.results, strict=True):
        old.replace_uses(new)
    copy.inits = loop.results
    return copy


def inline_only_trip(loop: Counted, b: Rewriter) -> None:
    """Replaces a loop of one trip with its body."""
    counter = loop.induction_variable
    if counter.users:
        counter = loop.lower if isinstance(loop, scf.For) else _first_counter(loop, b)
    b.replace(loop, b.at(loop).inline(body_of(loop), [counter, *loop.inits]))


def _first_counter(loop: affine.For, b: Rewriter) -> Value:
    """Of a loop with a constant trip count. An `affine.max` would be no dimension for the ops inside."""
    lower = canonical(min(entries(loop.lower), key=lambda each: constant_trips(each, loop.upper, 1) or 0))
    start, scope = plain_value(lower), loop.enclosing(AffineScope)
    if start is None:
        return b.at(loop)(affine.Apply.of(*lower))
    home = next(each for each in scope.regions if each.contains(loop)).block if scope else loop.block
    return build.index_value(Builder(loop.loc).at_start(home), start)


def _set_branch(choice: scf.If | affine.If, at: int, values: Sequence[Value]) -> None:
    if values:
        end = scf.Yield if isinstance(choice, scf.If) else affine.Yield
        Builder(choice.loc).at_end(choice.regions[at].block).insert(end.create(values))


def put_under(loop: Counted, choice: scf.If | affine.If) -> None:
    """Moves a loop into a new conditional with its result types, whose other branch gives the inits."""
    Builder(loop.loc).before(loop).insert(choice)
    for old, new in zip(loop.results, choice.results, strict=True):
        old.replace_uses(new)
    then = body_of(choice)
    then.insert(loop.detach(), then.first)
    _set_branch(choice, 0, loop.results)
    _set_branch(choice, 1, loop.inits)


def skip_if_backwards(loop: Counted) -> None:
    """Makes `is_never_backwards` hold where the loop stands."""
    if is_never_backwards(loop):
        return
    if isinstance(loop, scf.For):
        put_under(loop, scf.If.on(whether_it_runs(Builder(loop.loc).before(loop), loop), loop.result_types))
    else:
        put_under(loop, if_not_negative(distances(loop), loop))


def if_not_negative(amounts: Applied, loop: Op, with_else: bool = False) -> affine.If:
    map, operands = amounts
    condition = IntegerSet(map.dims, map.symbols, map.results, (False,) * len(map.results))
    return affine.If.of(condition, operands, loop.result_types, with_else=with_else)


def guard_body(loop: scf.For, condition: Value) -> None:
    """Makes a trip do nothing unless the condition holds, which is computed before the loop or first in its body."""
    body = body_of(loop)
    choice = Builder(loop.loc).after(condition if loop.contains(condition) else loop.induction_variable)
    guard = choice.insert(scf.If.on(condition, loop.result_types))
    then = body_of(guard)
    while guard.next is not None and guard.next is not body.terminator:
        then.insert(guard.next.detach(), None if loop.results else then.last)
    _set_branch(guard, 0, loop.yielded)
    _set_branch(guard, 1, loop.iter_args)
    body.terminator.set_operands(guard.results)


def keep_branch(choice: Op, region: Region) -> None:
    """Runs one region of a conditional in its place."""
    b = Rewriter().at(choice)
    b.replace(choice, b.inline(region.block) if region.blocks else [])


def innermost(root: Op, kind: type[OpT]) -> list[OpT]:
    """The loops of a kind that hold no other."""
    loops = root.find(kind)
    outer = {loop.enclosing(kind) for loop in loops}
    return [loop for loop in loops if loop not in outer]
