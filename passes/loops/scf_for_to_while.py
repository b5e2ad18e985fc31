from __future__ import annotations

from pyopt.dialects import scf
from pyopt.ir import Op
from pyopt.passes.loops.forms import for_to_while
from pyopt.pipeline import Pass


class ScfForToWhile(Pass, name="scf-for-to-while"):
    """Turns each `scf.for` into an `scf.while` that carries the counter."""

    example = """
        func.func @f(%m: memref<?xindex>) {
          %c0 = arith.constant 0 : index
          %c4 = arith.constant 4 : index
          %n = memref.dim %m, %c0 : memref<?xindex>
          scf.for %i = %c0 to %n step %c4 {
            memref.store %i, %m[%i] : memref<?xindex>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        for loop in op.find(scf.For):
            for_to_while(loop)
