from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from pyopt.dialects import scf
from pyopt.ir import Op
from pyopt.passes.loops.counted import MOST_COPIED_OPS
from pyopt.passes.loops.peeling import peel, peel_front
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Declined, apply_patterns


class ScfForLoopPeeling(Pass, name="scf-for-loop-peeling"):
    """Gives the last trip of an `scf.for` a loop of its own where it may be less than a whole step."""

    peel_front = Option(False, "Peel the first trip instead.")
    skip_partial = Option(True, "Do not peel the loops inside a last trip that has been peeled.")

    example = """
        func.func @f(%m: memref<?xindex>) {
          %c0 = arith.constant 0 : index
          %c4 = arith.constant 4 : index
          %n = memref.dim %m, %c0 : memref<?xindex>
          scf.for %i = %c0 to %n step %c4 {
            %size = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%n]
            memref.store %size, %m[%i] : memref<?xindex>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        pending, added = _outermost(op), 0
        while pending:
            loop = pending.pop()
            parts: Sequence[Op] = [loop]
            with suppress(Declined):
                parts = peel_front(loop) if self.peel_front else peel(loop)
                added += len(loop.walk())
            if added > MOST_COPIED_OPS:
                loop.warn(f"peeling stops at this loop, having copied more than {MOST_COPIED_OPS:,} ops")
                break
            for part in parts[: 1 if self.skip_partial and not self.peel_front else 2]:
                pending += _outermost(part)
        apply_patterns(op)


def _outermost(root: Op) -> list[Op]:
    """The loops inside it that are in no other."""
    ops = root.child_ops
    for op in ops:
        ops += [] if isinstance(op, scf.For) else op.child_ops
    return [op for op in ops if isinstance(op, scf.For)]
