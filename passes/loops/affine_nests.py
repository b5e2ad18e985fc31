"""Perfect nests of `affine.for`s, and the arithmetic on their bounds that the affine transformations share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import takewhile

from pyopt.dialects import affine
from pyopt.dialects.affine import Applied
from pyopt.dialects.affine.compose import composed, concatenated, trimmed
from pyopt.ir import AffineExpr, AffineMap, Op, Value
from pyopt.passes.loops.accesses import Aliases
from pyopt.passes.loops.counted import gaps, perfect_nest
from pyopt.passes.loops.dependences import require_permutable
from pyopt.rewrite import Declined, transformation
from pyopt.rewrite.changes import require_kind


def of_value(value: Value) -> Applied:
    return Applied(AffineMap.identity(1), [value])


def computed(formula: Callable[..., Sequence[AffineExpr]], *parts: Applied) -> Applied:
    """The simplest form of a formula, which is given the results of all the parts."""
    map, operands = concatenated(parts)
    return trimmed(composed(Applied(map.with_results(formula(*map.results)), operands)))


def trip_counts(lower: Applied, upper: Applied, step: int) -> Applied:
    """A loop with one lower bound makes the least of these numbers of trips, if that is positive."""
    map, operands = trimmed(gaps(lower, upper))
    return Applied(map.with_results(span.ceildiv(step) for span in map.results), operands)


def set_bounds(loop: affine.For, lower: Applied, upper: Applied) -> None:
    (loop.lower_map, loop.lower_operands), (loop.upper_map, loop.upper_operands) = lower, upper


def plain_nest(loop: affine.For) -> list[affine.For]:
    """The loop's perfect nest, down to the first inner loop that carries values."""
    return [loop, *takewhile(lambda inner: not inner.results, perfect_nest(loop)[1:])]


def band_of(loop: Op, depth: int) -> list[affine.For]:
    """The outermost loops of a perfect nest; declines if there are not so many."""
    outermost = require_kind(loop, affine.For)
    if loop.results:
        raise Declined(loop, "carries values from one trip to the next")
    nest = plain_nest(outermost)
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
