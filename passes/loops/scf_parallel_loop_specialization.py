from __future__ import annotations

from pyopt.dialects import scf
from pyopt.ir import Op
from pyopt.passes.loops.specializing import specialize_loops
from pyopt.pipeline import Pass


class ScfParallelLoopSpecialization(Pass, name="scf-parallel-loop-specialization"):
    """Copies an `scf.parallel` that ends at an `affine.min`, for the case that this picks its constant."""

    example = """
        func.func @f(%m: memref<?xindex>) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %n = memref.dim %m, %c0 : memref<?xindex>
          %upper = affine.min affine_map<()[n] -> (4, n)>()[%n]
          scf.parallel (%i) = (%c0) to (%upper) step (%c1) {
            memref.store %i, %m[%i] : memref<?xindex>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        specialize_loops(op, scf.Parallel)
