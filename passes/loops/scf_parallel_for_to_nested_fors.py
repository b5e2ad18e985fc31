from __future__ import annotations

from pyopt.dialects import scf
from pyopt.ir import Op
from pyopt.passes.loops.forms import parallel_to_for
from pyopt.pipeline import Pass


class ScfParallelForToNestedFors(Pass, name="scf-parallel-for-to-nested-fors"):
    """Turns each `scf.parallel` into a nest of `scf.for`, which carry its reductions."""

    example = """
        func.func @f(%m: memref<?xindex>) {
          %c0 = arith.constant 0 : index
          %c4 = arith.constant 4 : index
          %n = memref.dim %m, %c0 : memref<?xindex>
          scf.parallel (%i) = (%c0) to (%n) step (%c4) {
            memref.store %i, %m[%i] : memref<?xindex>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        for loop in op.find(scf.Parallel):
            parallel_to_for(loop)
