from __future__ import annotations

from contextlib import suppress

from pyopt.dialects import affine
from pyopt.ir import Op
from pyopt.passes.loops.unrolling import unroll_and_jam
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Declined


class AffineLoopUnrollJam(Pass, name="affine-loop-unroll-jam"):
    """Unrolls the affine loop that starts a function, and lets the copies of each loop inside it share that loop.

    A loop is left alone if that could change its results.
    """

    anchor = "func.func"
    unroll_jam_factor = Option(4, "How many trips become one.")

    assumes_distinct_arguments = True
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
        for loop in op.child_ops[:1]:
            if isinstance(loop, affine.For):
                with suppress(Declined):
                    unroll_and_jam(loop, self.unroll_jam_factor)
