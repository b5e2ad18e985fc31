from __future__ import annotations

from pyopt.dialects import scf
from pyopt.ir import Op
from pyopt.passes.loops.forms import forall_to_for
from pyopt.pipeline import Pass


class ScfForallToFor(Pass, name="scf-forall-to-for"):
    """Turns each `scf.forall` into a nest of `scf.for`, which carry its shared outputs."""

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
            forall_to_for(loop)
