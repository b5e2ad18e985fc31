from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from pyopt.analysis import is_effect_free, is_speculatable
from pyopt.dialects import affine
from pyopt.ir import Op, Value
from pyopt.ir.blocks import inputs_of
from pyopt.ir.effects import OUTPUT
from pyopt.passes.loops.accesses import Access, Aliases, accesses_in
from pyopt.passes.loops.counted import trip_count
from pyopt.pipeline import Pass
from pyopt.rewrite import Rewriter, transformation
from pyopt.rewrite.changes import require_kind


class AffineLoopInvariantCodeMotion(Pass, name="affine-loop-invariant-code-motion"):
    """Moves out of each `affine.for` the ops that do the same on every trip.

    If the loop is known to run, that includes affine loads and stores that nothing else in it clashes with.
    """

    assumes_distinct_arguments = True
    example = """
        func.func @f(%m: memref<8xf32>, %scale: memref<f32>) {
          affine.for %i = 0 to 8 {
            %0 = affine.load %scale[] : memref<f32>
            %1 = arith.mulf %0, %0 : f32
            affine.store %1, %m[%i] : memref<8xf32>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        aliases = Aliases()
        for loop in op.walk(parents_last=True):
            if isinstance(loop, affine.For):
                hoist_affine_invariants(loop, aliases)


@transformation
def hoist_affine_invariants(loop: affine.For, aliases: Aliases | None = None) -> list[Op]:
    """Moves the ops that do the same on every trip to before the loop, and returns them."""
    require_kind(loop, affine.For)
    aliases, rewriter, hoisted = aliases or Aliases(), Rewriter().before(loop), []
    accesses = {op: accesses_in(op) for op in loop.body.ops[:-1]}
    counts = Counter((each.buffer, each.is_write) for own in accesses.values() for each in own)
    is_reached = bool(trip_count(loop))
    for op, own in accesses.items():
        is_invariant = not any(value.block is loop.body for value in inputs_of(op))
        if is_invariant and (is_speculatable(op) or (is_reached and _may_run_once(op, own, counts, aliases))):
            rewriter.move(op)
            hoisted.append(op)
        elif any(each.buffer is None or each.buffer is OUTPUT for each in own):
            is_reached = False  # it may end the program, as an assertion does
    return hoisted


def _may_run_once(op: Op, own: Sequence[Access], counts: Counter[tuple[Value | None, bool]], aliases: Aliases) -> bool:
    is_affine = affine.AccessOp | affine.For | affine.If | affine.Parallel
    if not all(isinstance(each, is_affine) or is_effect_free(each) for each in op.walk()) or op.depends_on_parent():
        return False
    return not isinstance(op, affine.Prefetch) and not any(
        (access.is_write or is_write) and aliases.may_overlap(access.buffer, buffer)
        for access in own
        for (buffer, is_write), count in counts.items()
        if count > 1 or (buffer, is_write) != (access.buffer, access.is_write)
    )
