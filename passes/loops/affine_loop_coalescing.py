from __future__ import annotations

from contextlib import suppress

from pyopt.ir import Op
from pyopt.passes.loops.coalescing import coalesce
from pyopt.passes.loops.counted import Counted, perfect_nest
from pyopt.pipeline import Pass
from pyopt.rewrite import Declined


class AffineLoopCoalescing(Pass, name="affine-loop-coalescing"):
    """Makes one loop of each perfect nest of `scf.for` or `affine.for` whose bounds are known before it starts."""

    anchor = "func.func"

    example = """
        func.func @f(%m: memref<4x3xf32>, %x: f32) {
          affine.for %i = 0 to 4 {
            affine.for %j = 0 to 3 {
              affine.store %x, %m[%i, %j] : memref<4x3xf32>
            }
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        seen: set[Op] = set()
        for loop in op.walk():
            if isinstance(loop, Counted) and loop not in seen:
                seen.update(perfect_nest(loop))
                with suppress(Declined):
                    coalesce(loop)
