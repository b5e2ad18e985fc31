from __future__ import annotations

from contextlib import suppress

from pyopt.analysis import is_effect_free
from pyopt.dialects import scf
from pyopt.ir import Op
from pyopt.passes.loops.counted import innermost
from pyopt.passes.loops.siblings import fuse_parallel
from pyopt.pipeline import Pass
from pyopt.rewrite import Declined


class ScfParallelLoopFusion(Pass, name="scf-parallel-loop-fusion"):
    """Fuses neighbouring innermost `scf.parallel` loops with the same bounds, where no trip needs another's work.

    Two arguments of a function may be one buffer.
    """

    example = """
        func.func @f(%m: memref<4xf32>, %x: f32) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c4 = arith.constant 4 : index
          scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
            memref.store %x, %m[%i] : memref<4xf32>
          }
          scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
            %old = memref.load %m[%i] : memref<4xf32>
            %new = arith.mulf %old, %old : f32
            memref.store %new, %m[%i] : memref<4xf32>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        loops = innermost(op, scf.Parallel)
        candidates = set[Op](loops)
        for block in dict.fromkeys(loop.block for loop in loops):
            previous: Op | None = None
            for each in block.ops:
                if each in candidates:
                    with suppress(Declined):
                        each = fuse_parallel(previous, each) if previous else each
                    previous = each
                elif isinstance(each, scf.Parallel) or not is_effect_free(each):
                    previous = None
