from __future__ import annotations

from contextlib import suppress

from pyopt.dialects import affine
from pyopt.dialects.affine import Applied
from pyopt.ir import AffineMap, Op, Value
from pyopt.passes.loops.affine_nests import computed, of_value, set_bounds, trip_counts
from pyopt.passes.loops.counted import inline_only_trip, trip_count
from pyopt.passes.loops.integer_sets import ranges_of
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Declined, Rewriter, transformation


class LoopNormalize(Pass, name="affine-loop-normalize"):
    """Makes affine loops count from 0 in steps of 1. One with several lower bounds stays as it is."""

    promote_single_iter = Option(False, "Replace an `affine.for` of one trip with its body.")

    example = """
        func.func @f(%m: memref<16xf32>, %x: f32) {
          affine.for %i = 1 to 16 step 3 {
            affine.store %x, %m[%i] : memref<16xf32>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        for loop in op.walk(parents_last=True):
            if self.promote_single_iter and isinstance(loop, affine.For) and trip_count(loop) == 1:
                inline_only_trip(loop, Rewriter())
            elif isinstance(loop, affine.For | affine.Parallel):
                with suppress(Declined):
                    normalize_affine(loop)


@transformation
def normalize_affine(loop: affine.For | affine.Parallel) -> affine.For | affine.Parallel:
    """Makes the loop count from 0 in steps of 1."""
    if not isinstance(loop, affine.For | affine.Parallel):
        raise Declined(loop, "is not an affine loop")
    ranges = ranges_of(loop)
    if any(len(lower.map.results) > 1 or step < 1 for _, lower, _, step in ranges):
        raise Declined(loop, "needs one lower bound and a positive step to be normalized")
    if all(lower.constant == 0 and step == 1 for _, lower, _, step in ranges):
        return loop
    counts = [trip_counts(lower, upper, step) for _, lower, upper, step in ranges]
    rewriter = Rewriter(loop.loc).at_start(loop.body)
    for counter, lower, _, step in ranges:
        old = rewriter(affine.Apply.of(*_old_counter(counter, lower, step)))
        counter.replace_uses(old, lambda user, old=old: user is not old.op)  # type: ignore[misc]
    if isinstance(loop, affine.For):
        set_bounds(loop, Applied(AffineMap.of(0, [0])), counts[0])
        loop.step = 1
        return loop
    count = len(counts)
    normal = affine.Parallel.of(
        [0] * count, counts, [1] * count, loop.reductions, loop.result_types, loop.region.take()
    )
    normal.attrs.update(loop.discardable_attrs)
    rewriter.at(loop).replace(loop, normal)
    return normal


def _old_counter(counter: Value, lower: Applied, step: int) -> Applied:
    return computed(lambda start, trip: [start + trip * step], lower, of_value(counter))
