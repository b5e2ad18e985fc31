"""Perfect nests of `affine.for`s, and the arithmetic on their bounds that the affine transformations share."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyopt.affine.simplify import simplify_map
from pyopt.dialects import affine, build
from pyopt.dialects.affine import Applied
from pyopt.dialects.affine.compose import canonical, composed, concatenated, plain_value, trimmed
from pyopt.ir import AffineExpr, AffineMap, AffineScope, Builder, Op, Value
from pyopt.passes.loops.accesses import Aliases
from pyopt.passes.loops.dependences import require_permutable
from pyopt.rewrite import Declined, Rewriter, transformation


def of_value(value: Value) -> Applied:
    return Applied(AffineMap.identity(1), [value])


def computed(formula: Callable[..., Sequence[AffineExpr]], *parts: Applied) -> Applied:
    """The simplest form of a formula, which is given the results of all the parts."""
    map, operands = concatenated(parts)
    return trimmed(composed(Applied(map.with_results(formula(*map.results)), operands)))


def spans(lower: Applied, upper: Applied) -> Applied:
    """How far each upper bound is above the only lower bound."""
    return computed(lambda *ends: [end - ends[-1] for end in ends[:-1]], upper, lower)


def trip_counts(lower: Applied, upper: Applied, step: int) -> Applied:
    """A loop with one lower bound makes the least of these numbers of trips, if that is positive."""
    map, operands = spans(lower, upper)
    return Applied(map.with_results(span.ceildiv(step) for span in map.results), operands)


def constant_trips(lower: Applied, upper: Applied, step: int) -> int | None:
    if len(lower.map.results) > 1:
        return None
    counts = [count.constant for count in simplify_map(trip_counts(lower, upper, step).map).results]
    return None if None in counts else max(0, min(count or 0 for count in counts))


def trips_of(loop: affine.For) -> int | None:
    """Also known if the bounds are not, as from `%i` to `%i + 4`."""
    return constant_trips(loop.lower, loop.upper, loop.step) if loop.trip_count is None else loop.trip_count


def set_bounds(loop: affine.For, lower: Applied, upper: Applied) -> None:
    (loop.lower_map, loop.lower_operands), (loop.upper_map, loop.upper_operands) = lower, upper


def inline_only_trip(loop: affine.For, rewriter: Rewriter) -> None:
    """Replaces a loop of one trip with its body."""
    counter, lower = loop.induction_variable, canonical(loop.lower)
    start = plain_value(lower)
    if isinstance(start, int) and counter.users:
        scope = loop.enclosing(AffineScope)
        home = next(each for each in scope.regions if each.contains(loop)).block if scope else loop.block
        counter = build.constant(Builder(loop.loc).at_start(home), start)
    elif counter.users:
        counter = start if isinstance(start, Value) else rewriter.at(loop)(affine.Apply.of(*lower))
    rewriter.replace(loop, rewriter.at(loop).inline(loop.body, [counter, *loop.inits]))


def perfect_nest(loop: affine.For) -> list[affine.For]:
    """The loop, and those inside that are each all that the one before holds. None of those carries values."""
    nest = [loop]
    while isinstance(inner := nest[-1].body.first, affine.For) and inner.next is nest[-1].body.last:
        if inner.results:
            break
        nest.append(inner)
    return nest


def band_of(loop: Op, depth: int) -> list[affine.For]:
    """The outermost loops of a perfect nest; declines if there are not so many."""
    if not isinstance(loop, affine.For):
        raise Declined(loop, "is not an 'affine.for'")
    if loop.results:
        raise Declined(loop, "carries values from one trip to the next")
    nest = perfect_nest(loop)
    if not 0 < depth <= len(nest):
        raise Declined(loop, f"starts a perfect nest of {len(nest)} loops, not of {depth}")
    return nest[:depth]


def move_body(source: affine.For, target: affine.For) -> None:
    for op in source.body.ops[:-1]:
        target.body.insert(op.detach(), target.body.last)


@transformation
def interchange_affine(loop: affine.For, order: Sequence[int], aliases: Aliases | None = None) -> list[affine.For]:
    """Reorders a perfect nest, so that its loop number `order[0]` is the outermost. Returns the loops in that order."""
    band = band_of(loop, len(order))
    if sorted(order) != [*range(len(band))]:
        raise Declined(loop, f"cannot be permuted by {[*order]}, which is not a permutation")
    permuted = [band[at] for at in order]
    if permuted == band:
        return band
    for at, outer in enumerate(permuted):
        if any(inner.induction_variable in outer.operands for inner in permuted[at:]):
            raise Declined(loop, "cannot be permuted: a bound would come before the counter that it uses")
    require_permutable(band, order, aliases)
    block, anchor = loop.block, loop.next
    for each in band:
        each.detach()
    if permuted[-1] is not band[-1]:
        move_body(band[-1], permuted[-1])
    for each in permuted:
        block.insert(each, anchor)
        block, anchor = each.body, each.body.last
    return permuted
