from __future__ import annotations

from pyopt.dialects import scf
from pyopt.ir import Op
from pyopt.passes.loops.forms import forall_to_parallel
from pyopt.pipeline import Pass


class ScfForallToParallel(Pass, name="scf-forall-to-parallel"):
    """Turns each `scf.forall` on buffers into an `scf.parallel`."""

    example = """
        func.func @f(%m: memref<4xindex>) {
          scf.forall (%i) in (4) {
            memref.store %i, %m[%i] : memref<4xindex>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        for loop in op.find(scf.Forall):
            forall_to_parallel(loop)
